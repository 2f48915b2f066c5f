"""A repository's decisions: listing, accepting and checking them."""

import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import date
from pathlib import Path
from typing import Any

import yaml

from councilkit.briefing.sources import as_evidence
from councilkit.decisions import evidence
from councilkit.decisions.decision import Decision, as_decisions, without_copies
from councilkit.decisions.evidence import Evidence, Finding
from councilkit.decisions.library import ADR_STATUSES, STATUSES, Adr, Library, Packet, parse_packet
from councilkit.decisions.lifecycle import decide, linked, record_objection
from councilkit.decisions.scope import covered, tidy, typed_scope
from councilkit.decisions.signoffs import backers
from councilkit.decisions.snapshot import Snapshot, commit_of, merge_base
from councilkit.decisions.transaction import changing, require_whole
from councilkit.engine import history
from councilkit.planning.config import PACKET_FOLDER, load_repository, load_settings
from councilkit.planning.config_files import Repository
from councilkit.repository.worktree import WorkTree
from councilkit.secrets.guard import MASK, Guard, environment_guard
from councilkit.support.errors import BadInput
from councilkit.support.files import real, typed_path
from councilkit.support.messages import say
from councilkit.support.programs import git, git_line
from councilkit.support.text import fold, listed, one_line, text_hash
from councilkit.support.values import choose


@dataclass
class Decided:
    """What came of accepting or rejecting a packet."""

    packet: Packet  # as it now is
    others: list[Path]  # the further files that were changed
    notices: list[str]  # for the person who decided


class Outdated(BadInput):
    """The packet is not the one that the person read."""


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
            paths += covered(folders, self._files())
        found, problems = self.governing(paths)
        rows = [
            {"path": one.path, "kind": one.kind, "title": one.title, "decision": one.decision}
            | {"date": one.source.front.get("date"), "scope": one.scope, "governs": governed}
            for one, governed in found
        ]
        return rows, list(problems.values())

    def _files(self) -> list[str]:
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

    def decide(
        self,
        typed: str,
        status: str,
        *,
        by: str | None = None,
        note: str = "",
        option: str | None = None,
        scope: Sequence[str] | None = None,
        anywhere: bool = True,
        version: str | None = None,
    ) -> Decided:
        """Accept or reject; or, with the status "objected", record a dissent. `version` is the one that was read."""
        path = self._packet(typed, anywhere).path
        assert path
        mask = _own_keys(self.library.cwd).mask
        name = (git_line(self.library.root, "config", "user.name") or "") if by is None else by
        masked = any(mask(one_line(text)) != one_line(text) for text in (name, note, option or "", *(scope or ())))
        globs = typed_scope([mask(one_line(entry)) for entry in scope], self.library.root) if scope else None
        if not (name := one_line(mask(one_line(name)), 100)):
            why = "git has no user.name here to go by" if by is None else "the name is empty"
            raise BadInput(say("Say who decides with {by} NAME; {why}.", why=why), field="by")
        note, option = mask(one_line(note)), None if option is None else one_line(mask(one_line(option)), 200)
        if status == "objected" and not note:
            raise BadInput(say("Say what the objection is with {note} TEXT."), field="note")
        try:
            with changing(self.library.root, path.parent):
                packet, files = self.library.read(path), self._evidence()  # another command may have just changed it
                if version not in (None, version_of(packet)):
                    who = f" by {one_line(str(last), 100)}" if (last := packet.front.get("decided_by")) else ""
                    now = packet.status + who * (packet.status in ("accepted", "rejected"))
                    cause = f"{packet.name} has changed since you read it, and is {now}. Nothing was written."
                    raise Outdated(cause, "read it again", field="version")
                if status == "objected":
                    changed = record_objection(
                        packet, self.library, by=name, note=note, option=option, approvals=self.approvals
                    )
                else:
                    changed = decide(
                        packet,
                        self.library,
                        files,
                        status=status,
                        by=name,
                        note=note,
                        option=option,
                        scope=globs,
                        approvals=self.approvals,
                    )
                after = self.library.read(path)
        except OSError as error:
            raise BadInput(f"{self.library.name_of(path)} cannot be changed: {error.strerror}.") from None
        notices = [f"Warning: what you typed held a secret. The packet has {MASK} in its place."] if masked else []
        return Decided(after, changed[1:], [*notices, *self._notices(packet, after, status)])

    def _packet(self, typed: str, anywhere: bool) -> Packet:
        """The one that is meant, also where its ADR was named."""
        found = self.speaking_for(self.library.find(typed, anywhere=anywhere))
        if not isinstance(found, Adr):
            return found
        raise BadInput(f"{found.name} is an ADR without a packet. Change its status in the file.")

    def _idle_globs(self, packet: Packet) -> Iterator[str]:
        if not (packet.rows("scope") and (files := self._files())):
            return
        for entry in self.as_decisions([packet])[0].scope:
            if not entry.startswith("!") and not covered([entry], files):
                yield f"Warning: no file matches {entry}. A scope starts at the repository's root."

    def _notices(self, before: Packet, after: Packet, status: str) -> Iterator[str]:
        if status != "accepted":
            return
        signed = after.entries("signoffs")
        if after.status != "accepted" or str(signed[-1]["option"]) != str(after.choice):
            so_far = len(backers(signed, signed[-1]["option"]))
            yield f"{so_far} of the {self.approvals} approvals that council.yaml asks for. Until then it is as it was."
            return
        if signed[-1].get("scope") not in (None, after.rows("scope")):
            yield f"The new scope needs {self.approvals} approvals. Until others accept with it too, the old one holds."
        for name, row in {str(row.get("by")): row for row in signed}.items():
            if row.get("action") == "object":
                yield f"Warning: {one_line(name)} has objected: {one_line(str(row.get('note')), 200)}"
        yield from self._reversal(after)
        if not self.library.lists(after):
            yield (
                f"Warning: `council list`, `check` and later debates will not see {after.name}. They look for .md files"
                " in the repository that git does not ignore."
            )
        yield from self._idle_globs(after)
        left = self.changes(after)
        if before.status != "accepted":
            if left:
                changes = "; ".join(left)
                yield f"Warning: since the debate, {changes}. `council check` reports this until you accept again."
            return
        if recorded := [change for change in self.changes(before) if change not in left]:
            yield f"Recorded as today's evidence: {'; '.join(recorded)}."
        for was, now in zip(before.rows("context"), after.rows("context"), strict=True):
            if isinstance(was, dict) and was.get("lines") and not now.get("lines"):
                yield f"{was['path']}:{was['lines']} cannot be located any more, so the whole file is now watched."
        if left:
            yield f"Warning: {'; '.join(left)}. Write its entry as {{path: PATH, sha256: null}}, and accept again."

    def check(self) -> tuple[int, list[Finding]]:
        """How many packets are accepted, and all that needs a look."""
        packets, problems = self.library.all()
        by_name, files, today = {packet.name: packet for packet in packets}, self._evidence(), date.today()
        findings = [evidence.Finding(name, "broken", problem) for name, problem in problems.items()]
        files.follow(packet for packet in packets if packet.status == "accepted")
        for packet in packets:
            if packet.status == "accepted":
                findings += [*files.changes(packet), *evidence.due(packet, today)]
            if packet.stands:
                findings += evidence.broken_links(packet, by_name, self.library)
        return sum(packet.status == "accepted" for packet in packets), findings

    def changed_evidence(self, packet: Packet) -> list[str]:
        return [one.path for one in self._evidence().changes(packet) if one.kind == "changed" and one.path]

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
        return [finding.message for finding in self._evidence().changes(packet)]

    def _reversal(self, packet: Packet) -> Iterator[str]:
        """Whether two answers are to the same question is for a person to say, so this only warns."""
        with suppress(BadInput):
            parent = linked(packet, "follows", self.library)
            if parent and parent.status == "accepted" and fold(parent.choice or "") != fold(packet.choice or ""):
                yield (
                    f"Warning: this follows {parent.name}, which is still accepted, with another decision:"
                    f" {one_line(parent.choice or 'none', 80)}. If this one reverses it, change `follows` to"
                    f" `supersedes` in {packet.name} and accept again."
                )

    def _evidence(self) -> Evidence:
        return Evidence(self.library, as_evidence)


def front_matter(packet: Packet) -> dict[str, Any]:
    return {**packet.front, "path": packet.name}


def version_of(packet: Packet) -> str:
    return text_hash(packet.text)[:16]


def _own_keys(cwd: Path) -> Guard:
    try:
        variables = list(load_settings(cwd).registry.key_variables)
    except BadInput:  # a broken config must not stop a decision, so go by what such variables are called
        variables = [name for name in os.environ if re.search("KEY|TOKEN|SECRET|PASS", name.upper())]
    guard = environment_guard()
    guard.learn(os.environ.get(name, "") for name in variables)
    return guard
