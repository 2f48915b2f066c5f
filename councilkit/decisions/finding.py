"""One thing that `check` reports."""

from dataclasses import dataclass, field
from typing import Any, Literal

Kind = Literal[
    "changed", "gone", "unrecorded", "quote", "revisit", "link", "broken", "twins", "governed", "edited", "scope",
    "shallow", "unread",
]  # fmt: skip
_ABOUT_THE_RECORD = ("unrecorded", "link", "broken", "twins", "shallow")


@dataclass(frozen=True)
class Finding:
    packet: str  # the decision, whether a packet or an ADR
    kind: Kind
    message: str
    path: str | None = None
    tripwires: list[Any] = field(default_factory=list)
    level: Literal["error", "warning"] = "error"
    line: int | None = None  # in `path`, or without one in the decision

    @property
    def place(self) -> str:
        """The file to show it on."""
        return self.path if self.path and self.kind not in _ABOUT_THE_RECORD else self.packet
