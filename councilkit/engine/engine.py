"""The one way to plan and hold a run."""

from collections.abc import Callable
from functools import partial
from typing import Any

from councilkit.calls.journal import Journal, new_run_id
from councilkit.calls.pacing import RequestLimits
from councilkit.engine import pending
from councilkit.engine.execute import Deliver, execute
from councilkit.engine.finding import fetch_pages
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.prepare import prepare
from councilkit.model.call import OnEvent
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.support.messages import Wording


class Engine:
    """`wording` is the surface's, for the warnings and degraded lines in plans, events and records."""

    def __init__(self, wording: Wording) -> None:
        self.wording = wording
        self._request_limits = RequestLimits()

    def plan(self, request: Request, *, dry_run: bool) -> PlannedRun:
        """It spends nothing, but blocks: it reads files and may wait for 1Password."""
        return prepare(request, self.wording, dry_run=dry_run)

    async def execute(
        self, planned: PlannedRun, on_event: OnEvent = lambda event: None, deliver: Deliver = lambda record: None
    ) -> Record:
        """The debate, the packet, then `deliver`. Until that returns, another attempt reuses every finished call."""
        if planned.refusal:
            raise planned.refusal
        open_journal = partial(planned.saved.open, new_id=new_run_id())
        return await self._execute(planned, on_event, open_journal, deliver)

    async def _execute(
        self,
        planned: PlannedRun,
        on_event: OnEvent,
        open_journal: Callable[[dict[str, Any]], Journal],
        deliver: Deliver,
    ) -> Record:
        await fetch_pages(planned.plan.brief, planned.saved, planned.guard, on_event)
        record = await execute(planned, self._request_limits, on_event, open_journal, deliver)
        pending.sweep()
        return record
