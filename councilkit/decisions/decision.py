"""A packet or an ADR, in the terms that the two share."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from councilkit.decisions.adr_folders import home_of, package_of
from councilkit.decisions.adr_record import Adr
from councilkit.decisions.scope import anchor, covered, named_paths, split_scope, tidy
from councilkit.packets.packet import Packet
from councilkit.repository import renames


@dataclass
class Decision:
    source: Packet  # an Adr, if council did not write it
    exists: Callable[[str], bool]  # whether the repository has such a file or folder
    moves: Mapping[str, str]  # the new names of those that were renamed

    @property
    def path(self) -> str:
        return self.source.name

    @property
    def kind(self) -> Literal["packet", "adr"]:
        return "adr" if isinstance(self.source, Adr) else "packet"

    @property
    def status(self) -> str:
        """An ADR may also be `deprecated` or `unknown`."""
        return self.source.status

    @property
    def title(self) -> str:
        return self.source.title

    @property
    def decision(self) -> str | None:
        return self.source.choice

    @property
    def text(self) -> str:
        """Without the front matter and a packet's appendix."""
        return self.source.summary

    @property
    def scope(self) -> list[str]:
        """As recorded, with each file or folder that was since renamed under its new name."""
        return [
            entry.replace(old, self.moves[old], 1) if (old := anchor(entry)) in self.moves else entry
            for entry in self.recorded_scope
        ]

    @cached_property
    def recorded_scope(self) -> list[str]:
        """Its own; else a packet's evidence, or the paths that an ADR names."""
        source = self.source
        own = split_scope(typed) if isinstance(typed := source.front.get("scope"), str) else source.rows("scope")
        if own := [tidy(str(entry)) for entry in own if entry and isinstance(entry, str | int)]:
            return own
        if isinstance(source, Adr):
            bases = dict.fromkeys([package_of(source.home), "", source.name.rpartition("/")[0]])
            named = named_paths(source.body, list(bases), self.exists)
            return [path for path in named if not _among_records(path, source.home)]
        return self.evidence

    @property
    def evidence(self) -> list[str]:
        """The repository's files that a packet rests on."""
        rows = [row if isinstance(row, dict) else {"path": row} for row in self.source.rows("context")]
        return list(dict.fromkeys(tidy(str(row["path"])) for row in rows if row.get("path") and not row.get("outside")))

    def governed(self, paths: Sequence[str]) -> list[str]:
        """Those of the sorted `paths` that it governs."""
        return covered(self.scope, paths) if self.status == "accepted" else []


def _among_records(path: str, home: str) -> bool:
    """A link to another record, or to a picture beside it, is not what the decision is about."""
    return (path + "/").startswith(home + "/") or home_of(path, [home]) is not None


def as_decisions(
    sources: Sequence[Packet], root: Path, exists: Callable[[str], bool], commit: str | None = None
) -> list[Decision]:
    """With the renames up to `commit`, or up to now, followed for those that are accepted."""
    moves: dict[str, str] = {}
    decisions = [Decision(source, exists, moves) for source in sources]
    standing = [one for one in decisions if one.status == "accepted"]
    named = {name for one in standing for name in (*map(anchor, one.recorded_scope), *one.evidence)}
    moves |= renames.follow(root, named, exists, commit)
    return decisions


def without_copies(packets: Sequence[Packet], adrs: Sequence[Adr]) -> list[Packet]:
    """Newest first. A packet speaks for the ADR that was filed with it."""
    filed = {packet.link("adr") for packet in packets}
    every = [*packets, *(adr for adr in reversed(adrs) if adr.name not in filed)]
    return sorted(every, key=lambda one: one.front.get("date") or "", reverse=True)
