"""A branch's change, or a staged one, and what it does to the decisions."""

from collections.abc import Iterator
from dataclasses import replace
from datetime import date
from functools import cached_property

from councilkit.briefing.diff import changed_files, last_commit
from councilkit.briefing.sources import as_evidence
from councilkit.decisions import evidence
from councilkit.decisions.decision import as_decisions, without_copies
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.evidence import Evidence, Finding
from councilkit.decisions.snapshot import Snapshot, require_git
from councilkit.packets.packet import Packet
from councilkit.repository.worktree import WorkTree
from councilkit.support.text import one_line


class Change:
    """From the merge base with `ref`, or else from the last commit; to the index if `staged`, else the work tree."""

    def __init__(self, decisions: Decisions, ref: str | None, *, staged: bool = False) -> None:
        self._decisions, self._library = decisions, decisions.library
        root = self._library.root
        require_git(root)
        self.base = last_commit(root) if ref is None else decisions.merge_base(ref)
        self.files = changed_files(root, self.base, staged=staged)
        self._touched = set(self.files)
        self._index = Snapshot(root, None) if staged else None
        if self._index:
            self.packets, self.adrs, self._problems = self._index.records(self._library.configured)
        else:
            (self.packets, self._problems), self.adrs = self._library.all(), self._library.adrs()

    @cached_property
    def _before(self) -> Snapshot:
        return Snapshot(self._library.root, self.base)

    def findings(self) -> list[Finding]:
        """An error is something that this change broke. What was stale before it is not its fault."""
        found = [Finding(name, "broken", why) for name, why in self._problems.items() if name in self._touched]
        found += [*self._links(), *self._records_changed()]
        twins = evidence.twin_adrs(adr.name for adr in self.adrs)
        found += [twin for twin in twins if self._touched & {twin.packet, twin.path}]

        root, now = self._library.root, Evidence(self._library, as_evidence, self._index)
        was = Evidence(self._library, as_evidence, self._before)
        accepted = [one for one in without_copies(self.packets, self.adrs) if one.status == "accepted"]
        now.follow(accepted)
        for decision in as_decisions(accepted, root, (self._index or WorkTree(root)).exists):
            stale = list(self._stale(decision.source, now, was))
            governed = decision.governed(self.files)
            if rest := [path for path in governed if path not in {one.path for one in stale}]:
                more = f" and {len(rest) - 1} more" * (len(rest) > 1)
                said = one_line(decision.decision or decision.title, 200)
                message = f"it governs {rest[0]}{more}, which this change touches: {said}"
                stale.append(Finding(decision.path, "governed", message, rest[0], level="warning"))
            if stale:
                stale += [replace(due, level="warning") for due in evidence.due(decision.source, date.today())]
            found += stale
        return sorted(found, key=lambda finding: finding.level)

    def _stale(self, packet: Packet, now: Evidence, was: Evidence) -> Iterator[Finding]:
        paths = {path for key in ("context", "quotes") for _, path, _ in evidence.tracked(packet, key)}
        if not any(self._touched & {path, now.name_of(path)} for path in paths):
            return
        found = [one for one in now.changes(packet) if one.path in self._touched]
        if any(one.kind in ("gone", "quote") for one in found):
            earlier = list(was.changes(packet))
            renamed = {was.name_of(path): now.name_of(path) for path in paths}
            known = {one.message.replace(one.path, renamed[one.path], 1) for one in earlier if one.path}
            found = [one for one in found if one.kind not in ("gone", "quote") or one.message not in known]
        yield from (one if one.kind in ("gone", "quote") else replace(one, level="warning") for one in found)

    @cached_property
    def _changed_records(self) -> dict[str, Packet]:
        """The packets and ADRs that it touches, as they were."""
        packets, adrs, _ = self._before.records(self._decisions.adr_folders(self._before), only=self.files)
        return {one.name: one for one in (*packets, *adrs)}

    def _links(self) -> Iterator[Finding]:
        by_name = {packet.name: packet for packet in self.packets}
        for packet in (packet for packet in self.packets if packet.stands):
            for broken in evidence.broken_links(packet, by_name, self._library, self._index):
                old = self._changed_records.get(packet.name)
                had_it = old and old.stands and broken.path in map(old.link, evidence.LINKS)
                if broken.path in self._touched or (packet.name in self._touched and not had_it):
                    yield broken

    def _records_changed(self) -> Iterator[Finding]:
        """A decision that a change takes out of force governs nothing in it, so that has to be said."""
        now = {one.name: one for one in (*self.packets, *self.adrs)}
        moved = {name.rpartition("/")[2] for name in now if name in self._touched}
        for name, old in self._changed_records.items():
            if old.status != "accepted" or name in self._problems:
                continue
            if name in now and now[name].status != "accepted":
                yield Finding(name, "edited", f"this change makes it {now[name].status}", level="warning")
            elif name in now and now[name].rows("scope") != old.rows("scope"):
                yield Finding(name, "edited", "this change alters what it governs", level="warning")
            elif name not in now and (self._index or WorkTree(self._library.root)).exists(name):
                yield Finding(name, "broken", "it was accepted, and can no longer be read as a packet")
            elif name not in now and name.rpartition("/")[2] not in moved:
                yield Finding(name, "edited", "this change removes an accepted decision", level="warning")
