"""What was said in a debate, and what code made of it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

FindingPlace = tuple[str, int | None, str | None]  # a file, a line, and the decision that it goes against


@dataclass(kw_only=True)
class Ballot:
    option: str
    objection: str = ""
    would_change: str = ""
    quotes: tuple[str, ...] = ()
    moved_by: str = ""
    ranking: tuple[str, ...] = ()
    ready: bool = True  # false: the seat would not decide before it had what it `needs`
    needs: tuple[str, ...] = ()
    scores: Mapping[str, Mapping[str, float]] = field(default_factory=dict)  # option -> criterion -> 1 to 5


@dataclass(kw_only=True)
class DiffFinding:
    """Something that seats hold to be wrong with a change."""

    file: str
    line: int | None
    severity: str
    message: str
    decision: str | None = None  # the path of the one that it goes against
    quote: str = ""  # from that decision
    seats: tuple[str, ...] = ()
    verified: bool = False  # code found its line in the diff, and its quote in the decision
    why_unverified: str = ""
    experiment: str | None = None  # the id of the one that it cites
    reproduced: bool = False  # that experiment passes before the change and fails after it
    why_not_reproduced: str = ""  # in a run with experiments

    @property
    def place(self) -> FindingPlace:
        return self.file, self.line, self.decision


@dataclass(kw_only=True)
class Speech:
    role: str
    prose: str
    ballot: Ballot | None = None
    vote: str | None = None  # the ballot's option as it was counted
    cut: bool = False
    unfound: tuple[str, ...] = ()  # its quotes that are not in the brief
    labels: Mapping[str, str] = field(default_factory=dict)  # for a score sheet: whose answer each letter was
    findings: tuple[DiffFinding, ...] = ()


@dataclass(kw_only=True)
class Round:
    phase: str
    speeches: tuple[Speech, ...]
    voted: bool  # whether the seats were asked for a ballot


@dataclass
class Option:
    name: str
    also_called: tuple[str, ...] = ()
    why_not: str = ""
    pros: tuple[str, ...] = ()
    cons: tuple[str, ...] = ()


@dataclass
class Tripwire:
    signal: str
    threshold: str = ""
    action: str = ""


@dataclass(kw_only=True)
class Verdict:
    decision: str | None
    tldr: str
    recommendation: str
    next_step: str = ""
    options: tuple[Option, ...] = ()
    answers: Mapping[str, str] = field(default_factory=dict)
    open_questions: tuple[str, ...] = ()
    needs: tuple[str, ...] = ()  # the seats', with those that mean the same merged
    quotes: tuple[str, ...] = ()
    reversibility: str = ""
    tripwires: tuple[Tripwire, ...] = ()
    revisit_in_days: int | None = None
    title: str = ""
    situation: str = ""  # these three are for the ADR
    drivers: tuple[str, ...] = ()
    consequences: tuple[str, ...] = ()
    scope: tuple[str, ...] = ()
    proposal: Mapping[str, Any] = field(default_factory=dict)  # its directives, rules and tripwires, not yet proved
    comparison: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # agreement, complement, conflict


@dataclass(kw_only=True)
class SeatVotes:
    role: str
    model: str
    family: str
    first: str | None
    final: str | None


@dataclass(kw_only=True)
class Dissent:
    role: str
    model: str
    option: str
    objection: str
    would_change: str
    answer: str | None  # the chair's; None when it gave none
    earlier: bool = False  # the seat cast no final vote, so this is its last readable one


@dataclass(kw_only=True)
class Quote:
    text: str
    roles: tuple[str, ...]
    found: str | None  # `file:line`, or a page
    path: str | None = None


@dataclass(kw_only=True)
class Standing:
    role: str
    place: float  # the mean over those who scored it
    score: float
    criteria: Mapping[str, float]


@dataclass(kw_only=True)
class Review:
    standings: tuple[Standing, ...]
    agreement: float | None
    low: bool  # too little agreement for the order to mean much
    scores: Mapping[str, Mapping[str, float]]  # scorer -> author -> mean of the criteria
    disputes: tuple[str, ...]

    @property
    def order(self) -> list[list[str]]:
        """The roles, best first, with those that are tied together."""
        levels = groupby(self.standings, lambda standing: (standing.place, standing.score))
        return [[standing.role for standing in level] for _, level in levels]


@dataclass(kw_only=True)
class Tipping:
    """With this criterion's weight past `weight`, and no other changed, `winner` would come first."""

    criterion: str
    weight: float
    winner: str


@dataclass(kw_only=True)
class Scorecard:
    """The seats' last scores against the owner's criteria."""

    marks: Mapping[str, Mapping[str, Mapping[str, float]]]  # option -> criterion -> role -> 1 to 5
    totals: Mapping[str, float]  # best first. An option that nobody scored on some criterion has none.
    winners: tuple[str, ...]
    tipping: Tipping | None
    left_out: tuple[str, ...]


@dataclass(kw_only=True)
class Outcome:
    """What was said, and what code made of it."""

    decision: str | None
    tldr: str
    recommendation: str
    vote: str
    against_majority: bool
    families: int
    seats: tuple[SeatVotes, ...]
    chair: Mapping[str, str] | None
    dissents: tuple[Dissent, ...]
    open_questions: tuple[str, ...]
    grouped: Mapping[str, tuple[str, ...]]  # option -> the other wordings that the chair counted as it
    quotes: tuple[Quote, ...]
    verdict: Verdict | None
    rounds: tuple[Round, ...]
    reviews: tuple[Review, ...]
    points: Mapping[str, int]
    resolved: float | None
    ready: bool  # false when half the seats or more are not
    not_ready: tuple[str, ...]  # roles
    needs: tuple[str, ...]
    scorecard: Scorecard | None
    findings: tuple[DiffFinding, ...] = ()
    calls: int
    degraded: tuple[str, ...]
    notes: tuple[str, ...]
