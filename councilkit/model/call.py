"""What comes of asking a seat."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass
from decimal import Decimal
from typing import Literal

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
    """What came of asking a seat: its words, or why there are none."""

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
    at_most_usd: Decimal = ZERO  # for kind `ended`: the most that this attempt can be billed


OnEvent = Callable[[Event], None]
