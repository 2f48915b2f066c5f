"""What a run will ask, and what that will cost."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from decimal import Decimal
from pathlib import Path
from typing import Any

from councilkit.model.brief import Brief
from councilkit.model.seat import ZERO, Seat, Usage
from councilkit.model.source import Image
from councilkit.model.tokens import IMAGE_TOKENS
from councilkit.support.jsonable import jsonable


@dataclass(kw_only=True)
class Prompt:
    phase: str
    form: str = "prose"  # the kind of reply that it asks for
    labels: tuple[str, ...] = ()  # of the answers to score
    authors: tuple[str, ...] = ()  # the role behind each label, which the scorer is not told
    step: int  # phases in the order that they run
    interim: bool = False  # the chair's work on the way, which stands even if another model takes the chair
    may_ask: bool = False  # the reply may end with requests for evidence
    system: str
    # The brief, then what was added to it. Each part ends a prefix that other prompts share, and so can be cached.
    parts: tuple[str, ...] = field(repr=False)
    shared_hash: str  # of the brief and its images
    task: str = field(repr=False)
    follow_up: str = field(default="", repr=False)  # for an engine that enforces the schema: asks for the JSON apart
    own_prompt: str = ""  # the name of the user's file that gave the task
    images: tuple[Image, ...] = ()
    schema: Mapping[str, Any] = field(default_factory=dict, repr=False)
    input_tokens: int = 0
    reply_tokens: int = 0  # a usual reply, without reasoning

    @property
    def shared(self) -> str:
        return "".join(self.parts)


@dataclass
class PlannedCall:
    seat: Seat
    prompt: Prompt
    usage: Usage
    saved: bool  # an earlier, unfinished run already paid for it

    @property
    def cost(self) -> Decimal:
        price = self.seat.model.price
        return ZERO if self.saved or price is None else price.of(self.usage)

    @property
    def reserve(self) -> Decimal:
        """What must be free beyond its estimate before it can start: nothing, unless its bill cannot be capped."""
        uncapped = self.cost and self.seat.model.uncapped
        return self.seat.worst_case(self.usage.input, self.usage.output) - self.cost if uncapped else ZERO


def least_ceiling(calls: Sequence[PlannedCall]) -> Decimal:
    """The estimate, and room for one call at a time to reserve its worst case."""
    return sum((call.cost for call in calls), ZERO) + max((call.reserve for call in calls), default=ZERO)


@dataclass(kw_only=True)
class Plan:
    """What a run will do and cost. `refusal` says why it may not go ahead."""

    brief: Brief
    mode: str
    reason: str  # why `auto` chose the mode
    tier: str
    members: tuple[Seat, ...]
    chair: Seat | None
    planned: tuple[PlannedCall, ...]
    ceiling_usd: Decimal
    spent_usd: Decimal  # by the unfinished run that this one continues
    prices_dated: str
    credentials: Mapping[str, str]
    prior: tuple[str, ...]
    destination: Path | None
    warnings: tuple[str, ...]
    refusal: str | None = None
    origins: tuple[Mapping[str, str], ...] = ()  # a `setting` that was left open, its `value`, and where `from`

    @property
    def seats(self) -> tuple[Seat, ...]:
        return (*self.members, self.chair) if self.chair else self.members

    @property
    def calls(self) -> int:
        return len(self.planned)

    @property
    def reused(self) -> int:
        return sum(call.saved for call in self.planned)

    @property
    def estimate_usd(self) -> Decimal:
        return sum((call.cost for call in self.planned), ZERO)

    @property
    def hosts(self) -> list[str]:
        return list(dict.fromkeys(seat.route.host for seat in self.seats if seat.route.host))

    def cost_of(self, seat: Seat) -> Decimal:
        return sum((call.cost for call in self.planned if call.seat.role == seat.role), ZERO)

    def to_json(self) -> dict[str, Any]:
        brief = self.brief
        simple = "mode reason tier calls reused estimate_usd spent_usd ceiling_usd prices_dated hosts prior credentials"
        sources = [
            {"name": source.label, "kind": source.kind, "tokens": source.tokens}
            | ({"remark": source.remark} if source.remark else {})
            for source in brief.sources
        ]
        images = [{"name": image.name, "kind": "image", "tokens": IMAGE_TOKENS} for image in brief.images]
        answers = brief.earlier.answers if brief.earlier else ()
        return {
            "goal": brief.goal,
            "topic": brief.topic,
            "options": list(brief.options),
            "seats": [seat.to_json() for seat in self.members],
            "chair": self.chair and self.chair.to_json(),
            **{name: jsonable(getattr(self, name)) for name in simple.split()},
            "sources": sources + images,
            "left_out": list(brief.left_out),
            "search": jsonable(brief.search),
            "urls": list(brief.addresses),
            "explore": jsonable(brief.exploring),
            "criteria": dict(brief.criteria),
            "answers": [{"question": asked, "answer": answer} for asked, answer in answers],
            "packet": jsonable(self.destination),
            "warnings": list(self.warnings),
            "origins": [dict(origin) for origin in self.origins],
            "refusal": self.refusal,
        }
