"""Which of a server's runs may start, and with how much of the money that it may spend in all."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import replace
from decimal import Decimal

from councilkit.calls.caller import CeilingReached, CeilingTooLow
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.plan import Plan
from councilkit.model.seat import ZERO
from councilkit.server.runs import Run
from councilkit.support.errors import Refused
from councilkit.support.messages import say
from councilkit.support.text import usd

RAISE_THE_CAP = say("a person can start it again, with a higher {server.total_cost}")


class RunQueue:
    def __init__(self, at_once: int, total: Decimal | None) -> None:
        self.spent = ZERO
        self.counted = ZERO  # what the cap counts: a call that was cut off may still be billed in full
        self._at_once = at_once
        self._total = total
        self._granted: dict[Run, Decimal] = {}  # what each running run may still spend
        self._freed = asyncio.Event()

    def refusal(self, plan: Plan) -> Refused | None:
        if self._total is None or not plan.estimate_usd or self.counted + plan.estimate_usd <= self._total:
            return None
        return Refused(
            f"This server has spent up to {usd(self.counted)} of its total cap of {usd(self._total)}, and the"
            f" estimate is {usd(plan.estimate_usd)}.",
            RAISE_THE_CAP,
        )

    @asynccontextmanager
    async def admit(self, run: Run, planned: PlannedRun) -> AsyncIterator[PlannedRun]:
        """Wait for room. Gives the run with a ceiling no higher than what is left."""
        plan = planned.plan
        while (granted := self._grant(plan)) is None:
            self._freed.clear()
            await self._freed.wait()
        if refusal := self.refusal(plan):
            raise refusal
        self._granted[run] = granted
        ceiling = min(plan.ceiling_usd, planned.saved.spent_at_most + granted) if granted else plan.ceiling_usd
        try:
            yield replace(planned, plan=replace(plan, ceiling_usd=ceiling))
        except (CeilingReached, CeilingTooLow) as error:
            if ceiling < plan.ceiling_usd:
                error.cause += " That is what was left of this server's total cap."
                error.remedies, error.field = (RAISE_THE_CAP,), None
            raise
        finally:
            self.spent += run.spent_usd - run.spent_before
            self.counted += run.at_most_usd
            del self._granted[run]
            self._freed.set()

    def _grant(self, plan: Plan) -> Decimal | None:
        """What a run may spend if it starts now, or None if it must wait for others to end."""
        wanted = max(plan.ceiling_usd - plan.spent_usd, ZERO) if plan.estimate_usd else ZERO
        left = wanted if self._total is None else max(self._total - self.counted - sum(self._granted.values()), ZERO)
        must_wait = len(self._granted) >= self._at_once or (self._granted and left < wanted)
        return None if must_wait else min(wanted, left)
