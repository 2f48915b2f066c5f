"""A finished run."""

import datetime
from collections.abc import Mapping
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any, Literal

from councilkit.model.call import Charge
from councilkit.model.debate import Outcome, Tripwire
from councilkit.model.experiments import Experiment, Experimenting
from councilkit.model.own_files import PACKET_FORMAT
from councilkit.model.proposals import ProposedRules
from councilkit.model.seat import ZERO
from councilkit.support.jsonable import jsonable


@dataclass(kw_only=True)
class Asked:
    """What a run chose to send, and where it went. It stands in the front matter, so that continuing keeps to it.

    Read from a packet, this is untrusted: it can narrow what is sent, and never supplies an address.
    """

    backend: Literal["api", "gateway"] | None = None  # None: an older packet does not say
    hosts: tuple[str, ...] = ()
    gateway_agent: str = ""
    local: bool = False  # every seat was a local model
    no_prior: bool = False
    explore_in: str | None = None  # from the repository's root
    effort: str | None = None
    temperature: float | None = None


@dataclass(kw_only=True)
class Record(Outcome):
    """A finished run. `markdown` is the packet, and `packet` its path when it was written."""

    format: int = PACKET_FORMAT
    status: str = "proposed"
    run: str
    date: datetime.date
    goal: str
    topic: str
    mode: str
    tier: str
    options: tuple[str, ...]
    cost_usd: Decimal
    estimate_usd: Decimal
    bill: tuple[Charge, ...]
    context: tuple[Mapping[str, Any], ...]
    owner_context: str
    prior: tuple[str, ...]
    searched: tuple[Mapping[str, str], ...]
    warnings: tuple[str, ...]
    commit: str | None
    revisit: datetime.date | None
    tripwires: tuple[Tripwire, ...]
    asked: Asked = field(default_factory=Asked)
    language: str = ""
    current: str = ""
    scope: tuple[str, ...] = ()
    criteria: Mapping[str, Mapping[str, float]] | None = None  # the weights, and each option's total
    explored: tuple[Mapping[str, Any], ...] = ()  # each request, who made it, and what came of it
    experiments: tuple[Experiment, ...] = ()
    laboratory: Experimenting | None = None  # where they ran
    relay: tuple[Mapping[str, str], ...] = ()  # the seats that were answered so, and who was declared to answer
    answers: tuple[Mapping[str, str], ...] = ()  # the owner's, each with its question
    earlier_decision: str | None = None  # this and the cost are those of the packet that was continued
    earlier_cost_usd: Decimal = ZERO
    follows: str | None = None
    supersedes: str | None = None
    amends: str | None = None
    adr: str | None = None
    rules: tuple[ProposedRules, ...] = ()  # the chair's, or one for each decision whose rules were drafted
    packet: Path | None = None
    markdown: str = field(default="", repr=False)

    @property
    def lacks_verdict(self) -> bool:
        """Whether the chair's verdict could not be read. The run can then be resumed, as after a failed chair."""
        return self.chair is not None and self.verdict is None

    def totals(self, by: Literal["role", "phase"]) -> dict[str, Decimal]:
        sums: dict[str, Decimal] = {}
        for charge in self.bill:
            sums[getattr(charge, by)] = sums.get(getattr(charge, by), ZERO) + charge.cost_usd
        return sums

    def to_json(self) -> dict[str, Any]:
        data: dict[str, Any] = jsonable(self)
        del data["markdown"]
        return data | {"cost_by_seat": jsonable(self.totals("role")), "cost_by_phase": jsonable(self.totals("phase"))}
