"""A plan, with all that is needed to carry it out."""

from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from councilkit import providers
from councilkit.briefing.explored import Explored
from councilkit.calls.allowance import Allowance
from councilkit.calls.caller import deadline
from councilkit.calls.journal import Journal
from councilkit.engine import monthly
from councilkit.engine.deciding import Deciding
from councilkit.experiments.laboratory import Laboratory
from councilkit.model.plan import Plan, least_ceiling
from councilkit.model.request import Request
from councilkit.model.seat import FREE, ZERO
from councilkit.packets.store import Destination
from councilkit.planning import estimate
from councilkit.secrets.guard import Guard
from councilkit.support.errors import Refused
from councilkit.support.messages import Wording, worded
from councilkit.support.text import usd

AMPLE_ESTIMATES = 5


@dataclass(kw_only=True, repr=False)
class PlannedRun:
    kind: Deciding
    request: Request  # as the kind completed it
    plan: Plan
    wording: Wording
    protocol: str
    rounds: int
    guard: Guard
    saved: Journal
    destination: Destination | None
    repository: Explored | None  # to explore
    laboratory: Laboratory | None
    adr_folder: Path | None
    hints: list[str]  # those of the plan's warnings that are of no use in the packet
    refusal: Refused | None = None  # the plan has it in words
    monthly_budget: Decimal | None = None

    def refused(self, refusal: Refused | None) -> "PlannedRun":
        """A copy with this refusal, or with none."""
        words = worded(refusal.message, self.wording) if refusal else None
        return replace(self, refusal=refusal, plan=replace(self.plan, refusal=words))

    def within_budget(self, budget: Decimal | None) -> "PlannedRun":
        """The run, refused if it does not fit the month, or else with a ceiling no higher than what is left."""
        if budget is None or not self.may_cost or self.refusal:
            return self
        planned, month = replace(self, monthly_budget=budget), monthly.allowance(budget)
        if refusal := self.refusal_by(month):
            return planned.refused(refusal)
        if (ceiling := self.saved.spent_at_most + month.left) >= self.plan.ceiling_usd:
            return planned
        origin = {"setting": "max_cost", "value": usd(ceiling), "from": "what is left of your monthly budget"}
        origins = (*(other for other in self.plan.origins if other["setting"] != "max_cost"), origin)
        return replace(planned, plan=replace(self.plan, ceiling_usd=ceiling, origins=origins))

    @property
    def may_cost(self) -> bool:
        return any(not call.saved and call.seat.model.price != FREE for call in self.plan.planned)

    @property
    def may_spend(self) -> Decimal:
        """What its own ceiling leaves for this attempt."""
        return max(self.plan.ceiling_usd - self.saved.spent_at_most, ZERO) if self.plan.estimate_usd else ZERO

    @property
    def ample_share(self) -> Decimal:
        """The money to set aside for this run among many, so that no reply is cut short."""
        reserves = sum(call.reserve for call in self.plan.planned)
        return min(self.may_spend, AMPLE_ESTIMATES * self.plan.estimate_usd + reserves)

    def refusal_by(self, allowance: Allowance, *, may_wait: bool = False) -> Refused | None:
        """Why the run does not fit this allowance, if it does not."""
        if not self.may_cost:
            return None
        calls = [call for call in self.plan.planned if not call.saved]
        return allowance.refusal(least_ceiling(calls), estimate.need(calls), may_wait=may_wait)

    @property
    def confirmed(self) -> bool:
        """Whether this is the rest of a run that was agreed to: the same brief, for the same seats and hosts."""
        saved, hosts = self.saved, self.plan.hosts
        same = saved.has_lineup(self.plan.seats) and saved.about.get("hosts", hosts) == hosts
        return bool(saved.path) and saved.id == self.request.resumes and same

    def deadlines(self) -> dict[str, float]:
        """By role, the seconds that a call may take. A relay seat has all the time that it wants."""
        called = (seat for seat in self.plan.seats if not seat.route.transport.by_relay)
        return {seat.role: deadline(seat, self.request.timeout) for seat in called}

    def load_providers(self) -> None:
        """Import the providers' libraries in the background, while a person is asked to confirm."""
        for transport in {call.seat.route.transport for call in self.plan.planned if not call.saved}:
            providers.load_in_background(transport)

    def previews(self, length: int) -> dict[str, str]:
        """How the shared brief begins, and each seat's first task."""
        texts = {"the brief, which every seat gets first": self.plan.planned[0].prompt.shared}
        for call in self.plan.planned:
            texts.setdefault(call.seat.role, call.prompt.task)
        previews = {}
        for name, text in texts.items():
            rest = f" [{len(text) - length:,} more characters]" if len(text) > length else ""
            previews[name] = self.guard.mask(text[: length * 8])[:length] + rest  # masked whole, then cut
        return previews
