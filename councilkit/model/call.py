"""What comes of asking a seat."""

import time
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from decimal import Decimal
from typing import Any, Literal

from councilkit.model.experiments import Experiment
from councilkit.model.plan import Prompt
from councilkit.model.seat import ZERO, Seat, Usage


@dataclass(kw_only=True)
class Charge:
    """One try of one call, whether or not it worked."""

    role: str
    phase: str
    model: str
    usage: Usage
    seconds: float
    cost_usd: Decimal
    basis: Literal["reported", "computed", "estimated", "free", "relay", "unknown"]
    failure: str = ""


@dataclass(kw_only=True)
class CallResult:
    """A seat's reply after all its tries, or why there is none."""

    role: str
    text: str = ""
    model: str = ""  # the one that answered, which may be the seat's fallback
    failure: str = ""  # with the remedy
    cut: bool = False
    flaw: str = ""  # the text is kept, but something is wrong with it
    note: str = ""


Ask = Callable[[Seat, Prompt], Awaitable[CallResult]]


@dataclass(kw_only=True, slots=True)
class Event:
    """Progress. `text` is the next piece of the reply for kind `text`, and a message otherwise."""

    kind: Literal["waiting", "started", "text", "retry", "done", "reused", "lost", "note", "found", "ended"]
    role: str = ""
    phase: str = ""
    text: str = ""
    tokens: int = 0
    spent_usd: Decimal = ZERO
    reply: str = field(default="", repr=False)  # for kinds `done` and `reused`: the whole of it
    refused: bool = False  # for kind `found`: the seat was not given what it asked for
    experiment: Experiment | None = None  # for kind `found`: once as it starts, and once with its result
    form: str = ""  # this and the authors are the prompt's
    authors: tuple[str, ...] = ()
    at: float = field(default_factory=time.time, compare=False)

    @classmethod
    def of(cls, kind: Any, seat: Seat, prompt: Prompt, text: str, tokens: int, spent: Decimal, reply: str) -> "Event":
        """An event about one call."""
        call: dict[str, Any] = {"role": seat.role, "phase": prompt.phase, "form": prompt.form, "reply": reply}
        return cls(kind=kind, text=text, tokens=tokens, spent_usd=spent, authors=prompt.authors, **call)


OnEvent = Callable[[Event], None]
