"""A repository's decisions: listing and checking them."""

import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Any

import yaml

from councilkit.briefing.sources import as_evidence
from councilkit.decisions import evidence
from councilkit.decisions.adr_record import ADR_STATUSES, Adr
from councilkit.decisions.decision import Decision, as_decisions, without_copies
from councilkit.decisions.evidence import Evidence, Finding
from councilkit.decisions.library import Library
from councilkit.decisions.scope import covered, tidy
from councilkit.decisions.snapshot import Snapshot, commit_of, merge_base
from councilkit.decisions.transaction import require_whole
from councilkit.engine import history
from councilkit.packets.packet import STATUSES, Packet, parse_packet
from councilkit.planning.config import PACKET_FOLDER, load_repository
from councilkit.planning.config_files import Repository
from councilkit.repository.worktree import WorkTree
from councilkit.support.errors import BadInput
from councilkit.support.files import real, typed_path
from councilkit.support.programs import git
from councilkit.support.text import listed, one_line
from councilkit.support.values import choose


class Decisions:
    def __init__(self, cwd: Path, repository: Repository | None = None) -> None:
        repository = repository or load_repository(cwd)
        self.folder = repository.packets or cwd / PACKET_FOLDER
        self.approvals = repository.approvals
        self.library = Library(
            repository.root, cwd, list({self.folder, repository.root / PACKET_FOLDER}), repository.adrs
        )
        require_whole(repository.root)

    def every(self, ref: str | None = None) -> tuple[list[Decision], dict[str, str]]:
        """Each packet, and each ADR that no packet speaks for, newest first; and by name why a packet is broken.

        With `ref`, all is read as that commit has it.
        """
        root = self.library.root
        if ref is None:
            packets, problems = self.library.all()
            return self.as_decisions(without_copies(packets, self.library.adrs())), problems
        if not (commit := commit_of(root, ref)):
            raise BadInput(f"'{ref}' is not a branch, tag or commit here.")
        snapshot = Snapshot(root, commit)
        packets, adrs, problems = snapshot.records(self.adr_folders(snapshot))
        return as_decisions(without_copies(packets, adrs), root, snapshot.exists, commit), problems

    def governing(
        self, paths: Iterable[str], ref: str | None = None
    ) -> tuple[list[tuple[Decision, list[str]]], dict[str, str]]:
        """The accepted decisions that govern any of these paths from the root, each with those that it governs."""
        (decisions, problems), ordered = self.every(ref), sorted(set(paths))
        return [(one, governed) for one in decisions if (governed := one.governed(ordered))], problems

    def governing_typed(self, typed: Sequence[str]) -> tuple[list[dict[str, Any]], list[str]]:
        """For paths as a person types them, which need not exist yet. A folder stands for all that is in it."""
        root, paths = self.library.root, []
        for one in typed:
            place = Path(os.path.normpath(typed_path(tidy(one), self.library.cwd)))
            if not (inside := next((path for path in (place, real(place)) if path.is_relative_to(root)), None)):
                raise BadInput(f"{one_line(one)} is outside this repository.", field="paths")
            paths.append(inside.relative_to(root).as_posix())
        if folders := [path for path in paths if (root / path).is_dir() or "*" in path]:
            paths += covered(folders, self.files())
        found, problems = self.governing(paths)
        rows = [
            {"path": one.path, "kind": one.kind, "title": one.title, "decision": one.decision}
            | {"date": one.source.front.get("date"), "scope": one.scope, "governs": governed}
            for one, governed in found
        ]
        return rows, list(problems.values())

    def files(self) -> list[str]:
        """Sorted. Outside git there is no cheap way to list them, so there are none."""
        with suppress(BadInput):
            listing = git(self.library.root, "ls-files", "-z", "-co", "--exclude-standard")
            return sorted(os.fsdecode(listing).split("\0")[:-1])
        return []

    def merge_base(self, ref: str) -> str:
        """The commit at which this branch left `ref`. In a shallow clone the error names the cure."""
        return merge_base(self.library.root, ref)

    def as_decisions(self, sources: Sequence[Packet]) -> list[Decision]:
        return as_decisions(sources, self.library.root, WorkTree(self.library.root).exists)

    def adr_folders(self, snapshot: Snapshot) -> list[str]:
        """Also those that council.yaml named then, so that a change cannot hide a folder by dropping its name."""
        for name in ("council.yaml", "council.yml"):
            with suppress(yaml.YAMLError, KeyError, TypeError, ValueError, RecursionError):
                named = yaml.safe_load(snapshot.read(name) or b"")["adrs"]
                folders = [named] if isinstance(named, str) else [one for one in named if isinstance(one, str)]
                return [*self.library.configured, *folders]
        return list(self.library.configured)

    def search(
        self, statuses: Sequence[str] = (), words: Sequence[str] = (), *, adrs: bool = False
    ) -> tuple[list[Packet], list[str]]:
        """The packets that have one of the statuses and all of the words, and a message for each broken one."""
        wanted = [choose("status", status, ADR_STATUSES if adrs else STATUSES, "status") for status in listed(statuses)]
        terms = " ".join(words).casefold().split()

        def matches(packet: Packet) -> bool:
            about = " ".join(
                str(packet.front.get(key) or "") for key in ("title", "topic", "goal", "decision", "accepted_option")
            )
            return all(term in f"{packet.name} {about}".casefold() for term in terms)

        packets, problems = self.library.all()
        packets = without_copies(packets, self.library.adrs()) if adrs else packets
        found = [packet for packet in packets if not wanted or packet.status in wanted]
        return list(filter(matches, found)) if terms else found, list(problems.values())

    def open(self, typed: str, *, anywhere: bool = True) -> Packet:
        """A packet or an ADR by its path or slug, or the packet of a finished run by the run's id."""
        if not history.is_run_id(typed):
            return self.library.find(typed, anywhere=anywhere)
        run = history.find(typed)
        if run.markdown is None:
            raise BadInput(f"Run {run.id} is {run.state}, so it has no result yet.")
        return parse_packet(run.markdown, f"run {run.id}")

    def check(self) -> tuple[int, list[Finding]]:
        """How many packets are accepted, and all that needs a look."""
        packets, problems = self.library.all()
        by_name, files, today = {packet.name: packet for packet in packets}, self.evidence(), date.today()
        findings = [evidence.Finding(name, "broken", problem) for name, problem in problems.items()]
        files.follow(packet for packet in packets if packet.status == "accepted")
        for packet in packets:
            if packet.status == "accepted":
                findings += [*files.changes(packet), *evidence.due(packet, today)]
            if packet.stands:
                findings += evidence.broken_links(packet, by_name, self.library)
        return sum(packet.status == "accepted" for packet in packets), findings

    def changed_evidence(self, packet: Packet) -> list[str]:
        return [one.path for one in self.evidence().changes(packet) if one.kind == "changed" and one.path]

    def twins(self) -> list[Finding]:
        return list(evidence.twin_adrs(self.library.adr_names()))

    def relatives(self, packet: Packet) -> list[dict[str, Any]]:
        """The decisions that it names, and those that name it. Each has its `relation`."""
        every = without_copies(self.library.all()[0], self.library.adrs())
        own = {packet.name, packet.link("adr")} - {None}
        found = []
        for other in every:
            theirs = {other.name, other.link("adr")} - {None}
            replaces = other.link("supersedes") in own
            relations = {
                "follows": packet.link("follows") in theirs,
                "supersedes": packet.link("supersedes") in theirs,
                "superseded_by": packet.link("superseded_by") in theirs or (replaces and other.stands),
                "challenged_by": replaces,
                "followed_by": other.link("follows") in own,
            }
            if relation := next((name for name, holds in relations.items() if holds), None):
                about = {"path": other.name, "title": other.title, "status": other.status, "decision": other.choice}
                found.append({"relation": relation, **about})
        return found

    def speaking_for(self, found: Packet) -> Packet:
        """An ADR that was filed with a packet is that packet."""
        packets = self.library.all()[0] if isinstance(found, Adr) else []
        return next((packet for packet in packets if packet.link("adr") == found.name), found)

    def changes(self, packet: Packet) -> list[str]:
        return [finding.message for finding in self.evidence().changes(packet)]

    def evidence(self) -> Evidence:
        return Evidence(self.library, as_evidence)


def front_matter(packet: Packet) -> dict[str, Any]:
    return {**packet.front.raw, "path": packet.name}
