"""A change, and the decisions that govern it. `check` and `review` both start from here."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from urllib.parse import quote

from councilkit.decisions.adr_folders import number_of, stem_of
from councilkit.decisions.adr_record import Adr
from councilkit.decisions.catalog import Catalog
from councilkit.decisions.decision import Decision
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.scope import anchor, covered, moved
from councilkit.packets.packet import Packet
from councilkit.repository import renames
from councilkit.repository.changes import ChangedFile, Comparison
from councilkit.repository.departures import takes_over
from councilkit.repository.snapshot import Snapshot, at_or_below


@dataclass
class Governed:
    decision: Decision
    files: list[ChangedFile]
    on_base: bool  # False if only the change, or its branch, has the decision in force


class Change(Comparison):
    """A change, and the decisions that govern it. It is untrusted, so it can add decisions but not remove any."""

    def __init__(self, decisions: Decisions, ref: str | None, *, staged: bool = False) -> None:
        library = decisions.library
        super().__init__(library.root, ref, staged=staged)
        self.touched = {name: file for file in self.files for name in file.names}
        self._names = sorted(self.touched)
        self.records_now = library.catalog(self.now)

        def records(earlier: Snapshot) -> Catalog:
            known = [packet for packet in self.records_now.packets if self.is_same(packet.name, earlier)]
            return library.catalog(earlier, known=known)

        self.records_on_base = records(self.base)
        self.records_before = self.records_on_base if self.before is self.base else records(self.before)

    @property
    def standing(self) -> list[Decision]:
        """The accepted decisions, as the base has them."""
        return self.records_on_base.accepted

    def in_scope(self, scope: Sequence[str]) -> list[ChangedFile]:
        """The files that these globs cover under any of their names, before or after the change moved a folder."""
        names = {*covered(scope, self._names), *covered(moved(scope, self.moved_folders), self._names)}
        return sorted({file for name in names for file in self._called[name]}, key=lambda file: file.path)

    @cached_property
    def _called(self) -> dict[str, list[ChangedFile]]:
        called: dict[str, list[ChangedFile]] = {}
        for file in self.files:
            for name in file.names:
                called.setdefault(name, []).append(file)
        return called

    @cached_property
    def moved_folders(self) -> renames.Moves:
        return self.moves_of(entry for one in self.standing for entry in one.scope)

    def moves_of(self, globs: Iterable[str]) -> renames.Moves:
        """Where the change takes what these globs name, also if it leaves a few files behind under the old name."""
        anchors = set(map(anchor, globs))
        renamed = (file for file in self.files if file.old and file.new and file.old != file.new)
        moves = {name: file.path for file in renamed for name in file.names[1:]}

        def has_left(folder: str, place: str) -> bool:
            files = at_or_below(folder, self.base.names)
            is_most = not self.now.exists(folder) or 2 * sum(name in moves for name in files) > len(files)
            return is_most and takes_over(place, files, moves, self.before)

        return {old: new for old, new in renames.destinations(moves, anchors).items() if has_left(old, new)}

    @cached_property
    def governed(self) -> list[Governed]:
        """Each decision that governs a changed file, on the base or once the change is made."""
        now, found = {one.path: one for one in self.records_now.accepted}, []
        for decision in self.standing:
            today = now.pop(self.name_now(decision.path), None)
            files = {*self.in_scope(decision.scope), *(self.in_scope(today.scope) if today else ())}
            if decision.path not in self.superseded:
                found.append(Governed(decision, sorted(files, key=lambda file: file.path), on_base=True))
        found += [Governed(one, self.in_scope(one.scope), on_base=False) for one in now.values()]
        own = {one.decision.path: one.files for one in found}
        for one in found:  # a decision and its amendments are shown together
            amendments = (self.records_on_base if one.on_base else self.records_now).amendments
            shared = [file for other in amendments.read_with(one.decision.source) for file in own.get(other.name, ())]
            one.files = sorted({*one.files, *shared}, key=lambda file: file.path)
        return [one for one in found if one.files]

    def name_now(self, name: str) -> str:
        return self.touched[name].path if name in self.touched else name

    @cached_property
    def superseded(self) -> dict[str, str]:
        """The decisions that the change replaces with a new one, each with its successor."""
        now, known = self.records_now.by_name, {self.name_now(name) for one in self.standing for name in one.files}
        newly = [
            now[name] for name in sorted(self.touched.keys() & now.keys() - known) if now[name].status == "accepted"
        ]
        return {
            decision.path: new.name
            for decision in (self.standing if newly else ())
            for name in decision.files
            if (old := now.get(self.name_now(name))) and old.status == "superseded"
            for new in newly
            if _says_supersedes(old, new) or _says_supersedes(new, old)
        }

    def edited(self) -> Iterator[tuple[str, str]]:
        """Each accepted record that the change alters or removes, with what it does. Accepting again is neither."""
        for name, old in self.records_before.by_name.items():
            if old.status != "accepted":
                continue
            if (new := self.records_now.by_name.get(self.name_now(name))) is None:
                yield name, "removes an accepted decision"
            elif new.status != "accepted":  # an edit to another ADR can do that too
                yield new.name, f"makes it {new.status}"
            elif name not in self.touched:
                continue
            elif new.front.scope != old.front.scope:
                yield new.name, "alters what it governs"
            elif _wording(new) != _wording(old):
                yield new.name, "alters what it says"


def _wording(record: Packet) -> list[str]:
    """What reviewers are shown of it, less the sign-offs and dates that accepting again renews."""
    text = record.summary if isinstance(record, Adr) else record.summary.partition("\n## ")[2]
    return re.findall(
        r"\w+", re.sub(r"\d{4}-\d\d-\d\d", "", f"{record.title} {record.front.decision} {record.choice} {text}")
    )


def _says_supersedes(record: Packet, other: Packet) -> bool:
    """Whether `record` names `other` where it speaks of superseding."""
    said = " ".join(re.findall(r"(?im)super[sc]ede[sd].*", record.text))
    file = other.name.rpartition("/")[2]
    number = number_of(stem_of(file))
    by_number = number and re.search(rf"(?i)ede[sd](?: by)?\W+(?:[a-z]{{2,10}}\W*)?0*{number[1]}\b", said)
    return file in said or quote(file) in said or bool(by_number)
