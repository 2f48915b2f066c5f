"""Planning, starting, watching and cancelling runs."""

import asyncio
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Header, Query
from fastapi.responses import JSONResponse, StreamingResponse

from councilkit.engine import history
from councilkit.engine.engine import ServerEngine
from councilkit.engine.identity import change_since, confirmation
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.runs import Run
from councilkit.support.errors import Unwritten
from councilkit.support.jsonable import jsonable
from councilkit.surfaces.serving import explain
from councilkit.surfaces.web.bodies import Order, Question, Reply, to_request
from councilkit.surfaces.web.events import stream
from councilkit.surfaces.web.problems import WORDING, Problem, hiding_keys


def run_routes(engine: ServerEngine, cwd: Path) -> APIRouter:
    routes = APIRouter(tags=["Runs"])

    def find(id: str, *, whole: bool = False) -> Run:
        run = engine.find(id)
        if run is None or (whole and not run.planned):
            raise Problem(404, "This server does not hold that run. Earlier runs are in the history.", field="id")
        return run

    async def prepare(question: Question, *, dry_run: bool) -> PlannedRun:
        return await engine.plan_async(await asyncio.to_thread(to_request, question, cwd), dry_run=dry_run)

    @routes.post("/plan", summary="Plan a run")
    async def plan(question: Question) -> JSONResponse:
        """The seats, the estimate, what would be sent and where. No key is read and no model is called."""
        with hiding_keys(question):
            return JSONResponse(_plan_json(await prepare(question, dry_run=True)))

    @routes.post("/runs", status_code=202, summary="Start a run")
    async def start(order: Order) -> JSONResponse:
        """This spends money. It answers at once with the run's `id`, 402 if the estimate is over the ceiling, or 409
        and the new `plan` if that is not the one confirmed. A confirmed order that is sent again while its run is going
        gets that run."""
        with hiding_keys(order):
            planned, run = await prepare(order, dry_run=False), None
            if order.confirmation is not None:
                change = change_since(order.confirmation, planned)
                run = engine.same_as(planned)  # a double click, or a client that tried again
                if change and not run:
                    detail = f"The plan has changed since it was confirmed. {change}. Nothing was spent."
                    raise Problem(409, detail, field="confirmation", plan=_plan_json(planned))
            run = run or engine.start(planned)
        return JSONResponse(await _whole(run), 202, {"Location": f"/api/runs/{run.attempt}"})

    @routes.get("/runs", summary="This server's runs")
    async def current() -> JSONResponse:
        """Those that are waiting or under way, and the latest that have ended."""
        return JSONResponse({"runs": [_brief(run) for run in engine.runs if run.planned]})

    @routes.get("/runs/{id}", summary="A run's state")
    async def state(id: str) -> JSONResponse:
        """`state` is queued, running, waiting, finished, failed or cancelled. A run that is `waiting` lists the
        prompts of its relay seats under that key. A finished run has its `record`, whose
        `degraded` lists anything that was lost on the way. A failed one has its `error`. Once 20 later runs have
        ended, its `plan` and its events are gone."""
        return JSONResponse(await _whole(find(id)))

    @routes.get(
        "/runs/{id}/events",
        summary="A run's events",
        response_class=StreamingResponse,
        responses={200: {"content": {"text/event-stream": {}}}},
    )
    async def events(
        id: str,
        last_event_id: Annotated[int, Header(ge=-1, description="Go on after this event.")] = -1,
        html: Annotated[bool, Query(description="Add each finished reply as HTML, with its vote.")] = False,
    ) -> StreamingResponse:
        """Server-sent events from the run's beginning. The last is `ended`, with the run's `state`."""
        return StreamingResponse(
            stream(find(id, whole=True), last_event_id + 1, html=html), media_type="text/event-stream"
        )

    @routes.post("/runs/{id}/replies", summary="Answer a relay seat")
    async def reply(id: str, body: Reply) -> JSONResponse:
        """For a run whose `state` is waiting. A reply that cannot be read gets 422 with the reason, and costs nothing.
        Once the last is in, the run goes on, and may spend."""
        if not history.is_run_id(id):
            find(id)
        run = await engine.answer(id, body.role, body.text, phase=body.phase, from_person=body.from_person)
        return JSONResponse(await _whole(run))

    @routes.post("/runs/{id}/resume", status_code=202, summary="Resume a run")
    async def resume(id: str) -> JSONResponse:
        """Any unfinished run in the history, from its saved request. It pays only for the calls that are left."""
        run = await engine.resume(id if history.is_run_id(id) else find(id).id)
        return JSONResponse(await _whole(run), 202, {"Location": f"/api/runs/{run.attempt}"})

    @routes.post("/runs/{id}/cancel", summary="Cancel a run")
    async def cancel(id: str) -> JSONResponse:
        """Finished calls are saved, and the same request pays only for the rest."""
        run = find(id)
        await run.cancel()
        return JSONResponse(await _whole(run))

    return routes


def _brief(run: Run) -> dict[str, Any]:
    return {
        "id": run.attempt,
        "run": run.id,
        "state": run.state,
        "topic": run.topic,
        "spent_usd": jsonable(run.spent_usd),
        "error": explain(run.error, WORDING) if run.error else None,
    }


async def _whole(run: Run) -> dict[str, Any]:
    whole = {**_brief(run), "plan": run.planned and _plan_json(run.planned), "record": await run.record_json()}
    if run.waiting:
        whole["waiting"] = [seat.as_text() for seat in run.waiting]
    if isinstance(run.error, Unwritten):  # paid for, and on no disk
        whole["markdown"] = run.error.markdown
    return whole


def _plan_json(planned: PlannedRun) -> dict[str, Any]:
    plan = planned.plan
    return {
        **plan.to_json(),
        "phases": list(dict.fromkeys(call.prompt.phase for call in plan.planned)),
        # A seat whose price is not known is absent.
        "cost_by_seat": {seat.role: jsonable(plan.cost_of(seat)) for seat in plan.seats if seat.model.price},
        "confirmation": confirmation(planned),
    }
