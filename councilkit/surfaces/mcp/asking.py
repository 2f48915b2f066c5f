"""The tools that call models. Each docstring is the description that an agent reads."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from mcp.server.mcpserver import Context

from councilkit.model.request import Request
from councilkit.model.seat import ADVISOR
from councilkit.server.engine import ServerEngine
from councilkit.server.runs import Run
from councilkit.support.errors import BadInput
from councilkit.support.templates import environment
from councilkit.support.text import listed
from councilkit.surfaces.mcp import parameters as p
from councilkit.surfaces.mcp import results
from councilkit.surfaces.mcp.heartbeat import Heartbeat
from councilkit.surfaces.mcp.results import ToolResult

_ONE_CALL = ("model", "workspace_root", "dry_run", "wait_seconds", "context_files", "max_cost", "allow_secrets")
_TEXT = ("context", "attachments")


class Asking:
    def __init__(self, engine: ServerEngine) -> None:
        self._engine = engine

    @p.taking("workspace_root", "verbose", "dry_run", "wait_seconds", *(name for name in p.NAMES if name != "topic"))
    async def ask_council(
        self,
        ctx: Context,
        question: p.Question = "",
        constraints: p.Constraints = (),
        prior_decisions: p.PriorDecisions = (),
        success_criteria: p.SuccessCriteria = (),
        **given: Any,
    ) -> ToolResult:
        """Have models of several families argue a decision in fixed roles, and write a decision packet.

        Use it when a choice is contentious or costly to undo; for a second opinion, use consult. It spends the user's
        money (dry_run shows how much) and can take minutes: if your calls time out, set wait_seconds and use poll_run.
        The same call again joins the run or returns its result, at no cost; reword it to get a new run.
        Returns the TL;DR, decision, vote, dissents, open questions, cost and the packet's path: advice to verify.
        """
        request = Request(topic=question, **p.to_fields(given))
        lists = {"constraints": constraints, "prior_decisions": prior_decisions, "success_criteria": success_criteria}
        context = environment("mcp").get_template("context.j2").render(context=request.context, **lists)
        return await self._run(ctx, replace(request, context=context), given)

    @p.taking(*_ONE_CALL, *_TEXT, "images", "git_ref", "effort", "search", "language", "explore", "urls", "experiments")
    async def consult(self, ctx: Context, role: p.Role, question: p.Question, **given: Any) -> ToolResult:
        """Ask one role one question: a single paid call, with no debate and no packet.

        Use it for a second opinion through one lens, such as a security look at a diff or a skeptic's view of a plan.
        """
        if len(listed([role])) != 1:
            raise BadInput("role names one role. For several, use ask_council with members.")
        return await self._run(ctx, _one_seat(question, role, given), given)

    @p.taking(*_ONE_CALL, *_TEXT)
    async def offload_task(self, ctx: Context, task: p.Task, **given: Any) -> ToolResult:
        """Hand a small piece of work to a cheap model, in one paid call. It returns text, and changes no file.

        Use it for work that is easy to check and needs little judgement: drafting, reformatting, sorting, boilerplate.
        """
        return await self._run(ctx, _chore(task, given), given)

    @p.taking(*_ONE_CALL, "git_ref")
    async def read_context(self, ctx: Context, question: p.Question, **given: Any) -> ToolResult:
        """Have a cheap model read files, logs or a diff, in one paid call, and return only its answer to a question.

        Use it in place of reading something large yourself: the text never enters your context.
        """
        request = _chore(question, given)
        if not (listed(request.context_files) or request.git_ref):
            raise BadInput("There is nothing to read. Give files or git_ref.")
        return await self._run(ctx, request, given)

    async def poll_run(
        self, ctx: Context, run: p.Run, wait_seconds: p.PollWait = 45, verbose: p.Verbose = False
    ) -> ToolResult:
        """Get the result of a run, or its progress if it has not ended. It costs nothing.

        Use it when a result's state is queued or running, or to fetch a finished run's transcript.
        """
        live = self._find(run)
        async with Heartbeat(ctx, results.progress(live)) as heartbeat:
            await heartbeat.wait_for(live, wait_seconds)
        return await results.of_run(live, verbose=verbose)

    async def answer_seat(
        self, ctx: Context, run: p.Run, role: p.Seat, text: p.Reply, phase: p.Phase = None, wait_seconds: p.Wait = None
    ) -> ToolResult:
        """Give the reply of a relay seat that a run waits for. Once the last is in, the run goes on, and may spend.

        Use it when a result's state is waiting. Have one fresh subagent, or the person named, answer each prompt
        from that prompt alone. Never answer a seat yourself, and do not edit a reply.
        """
        async with Heartbeat(ctx, "Going on") as heartbeat:
            live = await self._engine.answer(run, role, text, phase=phase)
            same_prompts = live.ended  # it still waits for seats whose prompts the caller has
            await heartbeat.wait_for(live, wait_seconds)
            return await results.of_run(live, prompts=not same_prompts)

    async def resume_run(self, ctx: Context, run: p.Run, wait_seconds: p.Wait = None) -> ToolResult:
        """Go on with an unfinished run, even one from before a restart. It pays only for the calls that are left.

        Use it when the user wants a run finished that failed, was cancelled, or waits for relay seats.
        """
        async with Heartbeat(ctx, "Planning") as heartbeat:
            live = await self._engine.resume(run.strip())
            await heartbeat.wait_for(live, wait_seconds)
            return await results.of_run(live)

    async def cancel_run(self, run: p.Run) -> ToolResult:
        """Stop a run. Its finished calls are saved, so the same request later pays only for the rest.

        Use it when the answer is no longer wanted: a run goes on, and spends, even if the call that began it was
        cancelled. council_status lists the runs that are going.
        """
        live = self._find(run)
        await live.cancel()
        return await results.of_run(live)

    def _find(self, name: str) -> Run:
        if run := self._engine.find(name):
            return run
        raise BadInput("This server has no such run. If it was restarted, make the first call again to resume it.")

    async def _run(self, ctx: Context, request: Request, given: Mapping[str, Any]) -> ToolResult:
        async with Heartbeat(ctx, "Planning") as heartbeat:
            folder = await asyncio.to_thread(self._engine.limits.workspaces.folder, given["workspace_root"])
            request = replace(request, cwd=folder, needs_goal=False)
            if given["dry_run"]:
                return results.of_plan((await self._engine.plan_async(request, dry_run=True)).plan)
            run, repeated = await self._engine.start_or_join(request)
            await heartbeat.wait_for(run, given["wait_seconds"])
            return await results.of_run(run, verbose=given.get("verbose", False), repeated=repeated)


def _one_seat(question: str, role: str, given: Mapping[str, Any]) -> Request:
    assign = {role: given["model"]} if given["model"] else {}
    return Request(
        topic=question, mode="quick", members=[role], assign=assign, write_packet=False, **p.to_fields(given)
    )


def _chore(task: str, given: Mapping[str, Any]) -> Request:
    return replace(_one_seat(task, ADVISOR, given), chore=True, tier="cheap", no_prior=True)
