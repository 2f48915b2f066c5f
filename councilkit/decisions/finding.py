"""One thing that `check` reports."""

from dataclasses import dataclass, field
from typing import Any, Literal

from councilkit.decisions.rules.rulebook import ENDING

Kind = Literal[
    "changed", "gone", "unrecorded", "quote", "revisit", "link", "broken", "twins", "governed", "edited", "scope",
    "shallow", "unread", "rule", "waiver", "tripwire", "unwatched", "outdated",
]  # fmt: skip
_ABOUT_THE_RECORD = ("unrecorded", "link", "broken", "twins", "shallow")


@dataclass
class Finding:
    packet: str  # the decision, whether a packet or an ADR
    kind: Kind
    message: str
    path: str | None = None
    tripwires: list[Any] = field(default_factory=list)
    level: Literal["error", "warning", "note"] = "error"
    line: int | None = None  # in `path`, or without one in the decision
    rule: str | None = None  # the id of a rule or a tripwire
    value: float | None = None  # a tripwire's reading
    file: str = ""  # the one to show it on; it follows from the rest

    def __post_init__(self) -> None:
        on_path = self.kind not in _ABOUT_THE_RECORD or (self.path or "").endswith(ENDING)
        self.file = self.path if self.path and on_path else self.packet
