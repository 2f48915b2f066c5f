"""Planning, starting, watching and cancelling runs."""

import asyncio
from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any, cast

from fastapi import APIRouter, Header, Query
from fastapi.responses import StreamingResponse

from councilkit.debate.forms import Form, must_decide
from councilkit.debate.prompts import fenced
from councilkit.engine import history
from councilkit.engine.planned_run import PlannedRun
from councilkit.server.engine import ServerEngine
from councilkit.server.runs import Run
from councilkit.server.sameness import change_since, confirmation
from councilkit.support.errors import Unwritten
from councilkit.support.jsonable import jsonable
from councilkit.surfaces.serving import explain
from councilkit.surfaces.web import answers
from councilkit.surfaces.web.bodies import Changes, Order, Question, Reply, Resumption, to_request
from councilkit.surfaces.web.events import stream
from councilkit.surfaces.web.problems import WORDING, Problem, hiding_keys
from councilkit.surfaces.web.rendering import earlier_reply, model_html
from councilkit.surfaces.web.responses import JsonAnswer

_STARTS: dict[str, Any] = {
    "status_code": 202,
    "response_model": answers.RunJson,
    "responses": {409: {"model": answers.ChangedPlan}},
}


class _EventStream(StreamingResponse):
    media_type = "text/event-stream"


def run_routes(engine: ServerEngine, cwd: Path) -> APIRouter:
    routes = APIRouter(tags=["Runs"])

    def find(id: str, *, whole: bool = False) -> Run:
        run = engine.find(id)
        if run is None or (whole and not run.planned):
            raise Problem(404, "This server does not hold that run. Earlier runs are in the history.", field="id")
        return run

    async def prepare(question: Question, *, dry_run: bool) -> PlannedRun:
        return await engine.plan_async(await asyncio.to_thread(to_request, question, cwd), dry_run=dry_run)

    async def prepare_rest(id: str, changes: Changes, *, dry_run: bool) -> PlannedRun:
        saved = await asyncio.to_thread(engine.limits.take_over, id)
        limits = changes.model_dump(include={"max_cost", "timeout"}, exclude_none=True)
        request = replace(saved, assign={**saved.assign, **changes.assign}, **limits)
        return await engine.plan_async(request, dry_run=dry_run)

    def in_history(id: str) -> str:
        """A run's id in the history, from that or from the id of one start of it."""
        return id.strip() if history.is_run_id(id) else find(id).id

    def begin(planned: PlannedRun, confirmed: str | None) -> Run:
        if confirmed is not None:
            change = change_since(confirmed, planned)
            run = engine.same_as(planned)
            if run and run.planned and run.planned.request.max_cost == planned.request.max_cost:
                return run  # a double click, or a client that tried again
            if change:
                detail = f"The plan has changed since it was confirmed. {change}. Nothing was spent."
                raise Problem(409, detail, field="confirmation", plan=_plan_json(planned))
        return engine.start(planned)

    @routes.post("/plan", summary="Plan a run", response_model=answers.PlanJson)
    async def plan(question: Question) -> JsonAnswer:
        """The seats, the estimate, what would be sent and where. No key is read and no model is called."""
        with hiding_keys(question):
            return JsonAnswer(_plan_json(await prepare(question, dry_run=True)))

    @routes.post("/runs", summary="Start a run", **_STARTS)
    async def start(order: Order) -> JsonAnswer:
        """This spends money. It answers at once with the run's `id`, 402 if the estimate is over the ceiling, or 409
        and the new `plan` if that is not the one confirmed. A confirmed order that is sent again while its run is going
        gets that run."""
        with hiding_keys(order):
            run = begin(await prepare(order, dry_run=False), order.confirmation)
        return await _started(run)

    @routes.get("/runs", summary="This server's runs", response_model=answers.Runs)
    async def current() -> JsonAnswer:
        """Those that are waiting or under way, and the latest that have ended."""
        return JsonAnswer({"runs": [_summary(run) for run in engine.runs if run.planned]})

    @routes.get("/runs/{id}", summary="A run's state", response_model=answers.RunJson)
    async def state(id: str) -> JsonAnswer:
        """`state` is queued, running, waiting, finished, failed or cancelled. A run that is `waiting` lists the
        prompts of its relay seats under that key. A finished run has its `record`, whose
        `degraded` lists anything that was lost on the way. A failed one has its `error`. Once 20 later runs have
        ended, its `plan` and its events are gone."""
        return JsonAnswer(await _whole(find(id)))

    @routes.get(
        "/runs/{id}/events",
        summary="A run's events",
        response_class=_EventStream,
        # FastAPI would otherwise call each event a string.
        responses={200: {"model": answers.EventJson, "content": {"text/event-stream": {"schema": {"type": "object"}}}}},
    )
    async def events(
        id: str,
        last_event_id: Annotated[int, Header(ge=-1, description="Go on after this event.")] = -1,
        html: Annotated[bool, Query(description="Add each finished reply as HTML, with its vote.")] = False,
    ) -> StreamingResponse:
        """Server-sent events from the run's beginning. The last is `ended`, with the run's `state`."""
        return _EventStream(stream(find(id, whole=True), last_event_id + 1, lambda: engine.closed, html=html))

    @routes.post("/runs/{id}/replies", summary="Answer a relay seat", response_model=answers.RunJson)
    async def reply(id: str, body: Reply) -> JsonAnswer:
        """For a run whose `state` is waiting. A reply that cannot be read gets 422 with the reason, and costs nothing.
        Once the last is in, the run goes on, and may spend."""
        in_history(id)  # or 404
        run = await engine.answer(id, body.role, body.text, phase=body.phase, from_person=body.from_person)
        return JsonAnswer(await _whole(run))

    @routes.post("/runs/{id}/plan", summary="Plan the rest of a run", response_model=answers.PlanJson)
    async def plan_rest(id: str, changes: Changes | None = None) -> JsonAnswer:
        """For an unfinished run in the history, from its saved request, with these changes. It spends nothing."""
        with hiding_keys(changes := changes or Changes()):
            return JsonAnswer(_plan_json(await prepare_rest(in_history(id), changes, dry_run=True)))

    @routes.post("/runs/{id}/resume", summary="Resume a run", **_STARTS)
    async def resume(id: str, order: Resumption | None = None) -> JsonAnswer:
        """A run that the history calls `resumable`, from its saved request. It pays only for the calls that are
        left. To change anything, send the `confirmation` of the plan for the rest."""
        id, order = in_history(id), order or Resumption()
        if run := engine.going_as(id):
            return await _started(run)
        if order.confirmation is None:
            if order.model_dump(exclude_defaults=True):
                raise Problem(422, "A change needs the `confirmation` of the plan for the rest.", field="confirmation")
            return await _started(await engine.resume(id))
        with hiding_keys(order):
            run = begin(await prepare_rest(id, order, dry_run=False), order.confirmation)
        return await _started(run)

    @routes.post("/runs/{id}/cancel", summary="Cancel a run", response_model=answers.RunJson)
    async def cancel(id: str) -> JsonAnswer:
        """Finished calls are saved, and the same request pays only for the rest."""
        run = find(id)
        await run.cancel()
        return JsonAnswer(await _whole(run))

    return routes


async def _started(run: Run) -> JsonAnswer:
    return JsonAnswer(await _whole(run), 202, {"Location": f"/api/runs/{run.attempt}"})


def _summary(run: Run) -> dict[str, Any]:
    return {
        "id": run.attempt,
        "run": run.id,
        "state": run.state,
        "topic": run.topic,
        "spent_usd": jsonable(run.spent_usd),
        "error": explain(run.error, WORDING) if run.error else None,
    }


async def _whole(run: Run) -> dict[str, Any]:
    whole = {**_summary(run), "plan": run.planned and _plan_json(run.planned), "record": await run.record_json()}
    if run.waiting:
        whole["waiting"] = [
            seat.as_text()
            | {"labels": seat.asked.labels, "must_decide": must_decide(cast(Form, seat.asked.form), seat.brief)}
            | {"given": [{"name": name, "html": model_html(text)} for name, text in fenced(seat.asked.task)]}
            | ({"earlier": earlier_reply(seat.earlier_reply)} if seat.earlier_reply else {})
            for seat in run.waiting
        ]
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
        "deadlines": planned.deadlines(),
        "supersedes": planned.kind.memory.supersedes,
        "confirmation": confirmation(planned),
    }
