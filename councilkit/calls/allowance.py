"""Money that may still be spent. Allowances nest: a run's lies inside an evaluation's, a server's or the month's."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from decimal import Decimal

from councilkit.model.seat import ZERO
from councilkit.support.errors import Refused
from councilkit.support.text import usd

UNLIMITED = Decimal("Infinity")


@dataclass(eq=False)
class Allowance:
    limit: Decimal = UNLIMITED
    name: str = ""  # for messages, such as "the monthly budget"
    remedy: str = ""  # how to raise it
    outer: "Allowance | None" = None
    spent: Decimal = ZERO
    counted: Decimal = ZERO  # what is spent, with each call whose count never came taken at its worst case
    held: Decimal = ZERO  # for runs that are going on
    _shares: int = 0
    _freed: asyncio.Event = field(default_factory=asyncio.Event)

    @property
    def left(self) -> Decimal:
        """What remains of its own limit. An outer one may leave less: see `tightest`."""
        return max(self.limit - self.counted - self.held, ZERO)

    @property
    def tightest(self) -> "Allowance":
        """The allowance with least left, among this one and those that it is inside."""
        return min(self.outer.tightest, self, key=lambda allowance: allowance.left) if self.outer else self

    def refusal(self, needed: Decimal, why: str, *, may_wait: bool = False) -> Refused | None:
        """A refusal if `needed` does not fit here or in an outer allowance, else None.

        `why` says what needs the money. A run that `may_wait` for its share can count on what others hold.
        """
        held = ZERO if may_wait else self.held
        left = self.limit - self.counted - held
        if needed <= left and left > 0:
            return self.outer.refusal(needed, why) if self.outer else None
        spent = f"Up to {usd(self.counted)}" if self.counted > self.spent else usd(self.spent)
        others = f", runs that are going on may spend {usd(held)} more," if held else ""
        cause = f"{spent} of {self.name} of {usd(self.limit)} is spent{others} and {why}."
        return Refused(cause, *(["wait for those runs to end"] if held else []), self.remedy)

    def charge(self, spent: Decimal, counted: Decimal) -> None:
        self.spent += spent
        self.counted += counted

    @asynccontextmanager
    async def share(self, wanted: Decimal) -> AsyncIterator["Allowance"]:
        """An allowance for one run. It waits while other shares stand in the way, and then takes what there is."""
        while self._shares and self.tightest.left < wanted:
            self._freed.clear()
            await self._freed.wait()
        share, tightest = Allowance(wanted), self.tightest
        if tightest.left < wanted:
            share = Allowance(tightest.left, tightest.name, tightest.remedy)
        self._shares += 1
        self._hold(share.limit, ZERO, ZERO)
        try:
            yield share
        finally:
            self._shares -= 1
            self._hold(-share.limit, share.spent, share.counted)
            self._freed.set()

    def _hold(self, more: Decimal, spent: Decimal, counted: Decimal) -> None:
        self.held += more
        self.charge(spent, counted)
        if self.outer:
            self.outer._hold(more, spent, counted)
