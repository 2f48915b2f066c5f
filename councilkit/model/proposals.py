"""The rules that a model proposed for a decision, and what code made of them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, Literal


@dataclass(kw_only=True)
class ProposedEntry:
    id: str
    section: Literal["rules", "tripwires"]
    fields: Mapping[str, Any] = field(default_factory=dict)  # as a rules file has them
    dropped: str = ""  # why it is not kept
    matches: int | None = None  # in the repository today, where that can be counted
    note: str = ""


@dataclass(kw_only=True)
class ProposedRules:
    decision: str | None = None  # its path, once it has one
    file: str | None = None  # the rules file, if it was written
    unwritten: str = ""  # why it was not
    scope: tuple[str, ...] = ()
    directives: tuple[str, ...] = ()
    entries: tuple[ProposedEntry, ...] = ()

    @property
    def kept(self) -> list[ProposedEntry]:
        return [entry for entry in self.entries if not entry.dropped]

    @property
    def is_empty(self) -> bool:
        return not (self.scope or self.directives or self.kept)
