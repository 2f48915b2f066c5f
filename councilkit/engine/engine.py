"""The one way to plan and hold a run."""

from collections.abc import Callable
from functools import partial
from typing import Any

from councilkit.calls.allowance import Allowance
from councilkit.calls.journal import Journal, new_run_id
from councilkit.calls.pacing import RequestLimits
from councilkit.engine import pending
from councilkit.engine.execute import Deliver, execute
from councilkit.engine.fetching import fetch_pages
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
        """Plan a run. This spends nothing, but blocks: it reads files and may wait for 1Password."""
        return prepare(request, self.wording, dry_run=dry_run)

    async def execute(
        self,
        planned: PlannedRun,
        on_event: OnEvent = lambda event: None,
        deliver: Deliver = lambda record: None,
        *,
        allowance: Allowance | None = None,
        open_journal: Callable[[dict[str, Any]], Journal] | None = None,
    ) -> Record:
        """The debate, the packet, then `deliver`. Until that returns, another attempt reuses every finished call.

        `allowance` is the run's share of a larger one, and is charged what the run spends.
        """
        if planned.refusal:
            raise planned.refusal
        await fetch_pages(planned.plan.brief, planned.saved, planned.guard, on_event)
        open_journal = open_journal or partial(planned.saved.open, new_id=new_run_id())
        record = await execute(planned, allowance or Allowance(), self._request_limits, on_event, open_journal, deliver)
        pending.sweep()
        return record
