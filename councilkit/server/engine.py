"""An engine that serves many callers at once: their runs wait in a queue, and go on while clients come and go."""

import asyncio
from contextlib import nullcontext
from dataclasses import replace
from functools import partial
from typing import Any

from councilkit.calls.allowance import UNLIMITED, Allowance
from councilkit.calls.journal import Journal, new_run_id
from councilkit.engine import history
from councilkit.engine.engine import Engine
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.prepare import prepare
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.server.limits import ServerLimits
from councilkit.server.runs import Run
from councilkit.server.sameness import request_digest
from councilkit.support.errors import BadInput, Refused, in_field
from councilkit.support.messages import Wording, say, worded
from councilkit.support.threads import in_thread

WHOLE_RUNS = 20  # ended runs that keep their plan and their events
KNOWN_RUNS = 2000  # ended runs that can still be asked for; each keeps a few hundred bytes
RAISE_THE_CAP = say("a person can start it again, with a higher {server.total_cost}")
STOPPING = "The server is stopping. No call was made."


class ServerEngine(Engine):
    def __init__(self, wording: Wording, limits: ServerLimits) -> None:
        super().__init__(wording)
        self.limits = limits
        self.allowance = Allowance(limits.total or UNLIMITED, "this server's total cap", RAISE_THE_CAP)
        self._queue = asyncio.Semaphore(limits.at_once)
        self.runs: list[Run] = []  # those that have ended are in the order of ending
        self._planning: set[asyncio.Future[PlannedRun]] = set()
        self._reading_keys = asyncio.Lock()  # in turn, the first of a burst starts at once; together, all start late
        self.closed = False

    def plan(self, request: Request, *, dry_run: bool) -> PlannedRun:
        request, taken = self.limits.confine(request)
        planned = prepare(request, self.wording, dry_run=dry_run, limit=self.limits.ceiling)
        hints = [worded(warning, self.wording) for warning in taken]
        plan = replace(planned.plan, warnings=(*planned.plan.warnings, *hints))
        return replace(planned, plan=plan).refused(planned.refusal or self._over_cap(planned))

    def _over_cap(self, planned: PlannedRun) -> Refused | None:
        return planned.refusal_by(self.allowance, may_wait=True)

    async def plan_async(self, request: Request, *, dry_run: bool) -> PlannedRun:
        """Plan on a thread that nothing joins, so that stopping need not wait for a 1Password prompt."""
        async with nullcontext() if dry_run else self._reading_keys:
            if self.closed:
                raise Refused(STOPPING)
            planning = in_thread(partial(self.plan, request, dry_run=dry_run))
            self._planning.add(planning)
            try:
                return await planning
            except asyncio.CancelledError:
                if self.closed:
                    raise Refused(STOPPING) from None
                raise
            finally:
                self._planning.discard(planning)

    def start(self, planned: PlannedRun) -> Run:
        if self.closed:
            raise Refused(STOPPING)
        if planned.refusal:
            raise planned.refusal
        resumes = planned.saved.path and not self.going_as(planned.saved.id)
        run = next((run for run in self.runs if resumes and run.waiting and run.id == planned.saved.id), None)
        if run:
            self.runs.remove(run)
            run.go_on(planned)
        else:
            run = Run(planned, planned.saved.id if resumes else new_run_id())
        run.task = asyncio.create_task(self._work(run, planned, new_run_id() if resumes else run.id))
        run.task.add_done_callback(partial(self._end, run))
        self.runs.append(run)
        return run

    async def start_or_join(self, request: Request) -> tuple[Run, bool]:
        """The run that answers this request, and whether an earlier call began it."""
        while True:
            going = self.going()
            planned = await self.plan_async(request, dry_run=False)
            if run := self.same_as(planned, or_settled=True):
                return run, True
            # If the same run was stopped while we planned, the plan has not seen the calls that it saved.
            if request_digest(planned) not in [run.digest for run in going]:
                return self.start(planned), False

    async def resume(self, run_id: str) -> Run:
        """Go on with an unfinished run from its saved request, if that is still what was agreed to."""
        request = await asyncio.to_thread(self.limits.take_over, run_id)
        planned = await self.plan_async(request, dry_run=False)
        if run := self.going_as(run_id):
            return run
        if not planned.confirmed:
            raise Refused(
                f"The brief or the seats of run {run_id} have changed, so its calls and replies are not used."
                " Nothing was spent. Ask again for a new plan."
            )
        return self.start(planned)

    async def answer(
        self, name: str, role: str, text: str, *, phase: str | None = None, from_person: bool = False
    ) -> Run:
        """Take a relay seat's reply. Once the last is in, the run goes on."""
        run = self.find(name)
        if run is None and history.is_run_id(name) and history.find(name).state == "waiting":  # from before a restart
            run = await self.resume(name.strip())
            await run.wait()
        if run is None:
            raise BadInput("This server has no such run.", field="run")
        seat = run.seat_waiting(role, phase)
        assert run.planned
        with in_field("text"):
            seat.answer(text, run.planned.guard, from_person=from_person)
        if len(run.waiting) > 1:
            run.waiting.remove(seat)
            return run
        return await self.resume(run.id)

    def same_as(self, planned: PlannedRun, *, or_settled: bool = False) -> Run | None:
        """The run that is answering the same request."""
        wanted = request_digest(planned)
        usable = (run for run in self.runs if not run.ended or (or_settled and run.settled))
        return next((run for run in usable if run.digest == wanted), None)

    def going(self) -> list[Run]:
        return [run for run in self.runs if not run.ended]

    def going_as(self, run_id: str) -> Run | None:
        """The run that is queued or running under this id in the history."""
        return next((run for run in self.going() if run.id == run_id), None)

    def find(self, name: str) -> Run | None:
        """The run with this attempt's id, or the latest attempt of the run with this id in the history."""
        return next((run for run in (*self.going(), *reversed(self.runs)) if name.strip() in run.names), None)

    async def close(self) -> None:
        self.closed = True
        for planning in self._planning:
            planning.cancel()
        await asyncio.gather(*(run.cancel() for run in self.going()))

    async def _work(self, run: Run, planned: PlannedRun, new_id: str) -> Record:
        def open_journal(about: dict[str, Any]) -> Journal:
            journal = planned.saved.open(about, new_id)
            run.id = journal.id  # not the one planned, if another process has taken that
            run.names.add(run.id)
            return journal

        async with self._queue, self.allowance.share(planned.may_spend) as share:
            if refusal := self._over_cap(planned):  # the runs that it waited for have spent too much
                raise refusal
            run.state = "running"
            return await self.execute(planned, run.take, allowance=share, open_journal=open_journal)

    def _end(self, run: Run, task: "asyncio.Task[Record]") -> None:
        run.end(task)
        self.runs.remove(run)
        self.runs.append(run)  # so that a slow run is not the first to go
        ended = [other for other in self.runs if other.ended and not other.waiting]
        for old in ended[:-WHOLE_RUNS]:
            old.trim()
        for old in ended[:-KNOWN_RUNS]:
            self.runs.remove(old)
