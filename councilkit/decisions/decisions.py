"""A repository's decisions: searching them, and how they relate."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from councilkit.decisions.adr_record import ADR_STATUSES, Adr, left_out_lines
from councilkit.decisions.decision import Decision, as_decisions, without_copies
from councilkit.decisions.library import Library
from councilkit.decisions.transaction import require_whole
from councilkit.packets.packet import STATUSES, Packet
from councilkit.repository.settings import PACKET_FOLDER, RepositorySettings, repository_settings
from councilkit.repository.worktree import WorkTree
from councilkit.support.errors import BadInput
from councilkit.support.text import listed

if TYPE_CHECKING:
    from councilkit.decisions.evidence import Evidence

_GOES_ON = "The recommendation goes on"
_CONCLUSIONS = re.compile(r"(?ms)^## (?:TL;DR|Recommendation|Answers?)[ \t]*$(.*?)(?=^## |\Z)")


class Decisions:
    def __init__(self, cwd: Path, repository: RepositorySettings | None = None) -> None:
        repository = repository or repository_settings(cwd)
        self.folder = repository.packets or cwd / PACKET_FOLDER
        self.approvals = repository.approvals
        self.library = Library(
            repository.root, cwd, list({self.folder, repository.root / PACKET_FOLDER}), repository.adrs
        )
        require_whole(repository.root)

    def files(self) -> list[str]:
        """The repository's files, sorted. Empty outside git, where there is no cheap way to list them."""
        return WorkTree(self.library.root).names

    def as_decisions(self, sources: Sequence[Packet]) -> list[Decision]:
        return as_decisions(sources, WorkTree(self.library.root))

    def search(
        self, statuses: Sequence[str] = (), words: Sequence[str] = (), *, adrs: bool = False
    ) -> tuple[list[Packet], list[str]]:
        """The packets that have one of the statuses and all of the words, and messages on what could not be read."""
        from councilkit.support.values import choose  # `for` must start quickly

        wanted = [choose("status", status, ADR_STATUSES if adrs else STATUSES, "status") for status in listed(statuses)]
        terms = " ".join(words).casefold().split()

        def matches(packet: Packet) -> bool:
            about = searched_text(packet).casefold()
            return all(term in about for term in terms)

        packets, problems = self.library.all()
        packets = without_copies(packets, self.library.adrs()) if adrs else packets
        found = [packet for packet in packets if not wanted or packet.status in wanted]
        left_out = left_out_lines(one for one in packets if isinstance(one, Adr))
        return list(filter(matches, found)) if terms else found, [*problems.values(), *left_out]

    def relatives(self, packet: Packet) -> list[dict[str, Any]]:
        """The decisions that it names, and those that name it. Each has its `relation`."""
        catalog = self.library.catalog()
        every = without_copies(catalog.packets, catalog.adrs)
        own = {packet.name, packet.front.adr} - {None}
        found = []
        for other in every:
            theirs = {other.name, other.front.adr} - {None}
            replaces = other.front.supersedes in own
            relations = {
                "follows": packet.front.follows in theirs,
                "supersedes": packet.front.supersedes in theirs,
                "superseded_by": packet.front.superseded_by in theirs or (replaces and other.stands),
                "amends": packet.front.amends in theirs or other.name in catalog.amendments.amends(packet.name),
                "amended_by": other.name in catalog.amendments.amended_by(packet.name),
                "challenged_by": replaces or other.front.amends in own,
                "followed_by": other.front.follows in own,
            }
            if relation := next((name for name, holds in relations.items() if holds), None):
                about = {"path": other.name, "title": other.title, "status": other.status, "decision": other.choice}
                found.append({"relation": relation, **about})
        return found

    def read_with(self, packet: Packet) -> list[dict[str, Any]]:
        """The decisions that it amends or that amend it, which are shown wherever it is."""
        if not (isinstance(packet, Adr) or packet.front.amends or packet.front.amended_by):
            return []
        return [
            {"path": one.name, "title": one.title, "decision": one.choice, "markdown": one.summary}
            for one in self.library.catalog().amendments.read_with(packet)
        ]

    def speaking_for(self, found: Packet) -> Packet:
        """The packet that an ADR was filed with, if there is one; otherwise the record itself."""
        packets = self.library.all()[0] if isinstance(found, Adr) else []
        return next((packet for packet in packets if packet.front.adr == found.name), found)

    def changes(self, packet: Packet) -> list[str]:
        return [finding.message for finding in self.evidence().changes(packet)]

    def evidence(self) -> "Evidence":
        from councilkit.decisions.evidence import Evidence  # `for` must start quickly

        return Evidence(WorkTree(self.library.root))


def searched_text(packet: Packet) -> str:
    """What a search looks in: the question, the options chosen and the recommendation; or the whole of an ADR."""
    front = packet.front
    said = [packet.name, front.title, front.topic, front.goal, front.decision, front.accepted_option]
    prose = [packet.body] if isinstance(packet, Adr) else _CONCLUSIONS.findall(packet.summary)
    if _GOES_ON in packet.summary:
        from councilkit.packets.handover import read_handover  # it loads the templates, which `check` does not need

        with suppress(BadInput):
            prose.append(read_handover(packet).recommendation)
    return " ".join(filter(None, [*said, *(row.option for row in front.signoffs), *prose]))


def front_matter(packet: Packet) -> dict[str, Any]:
    return {**packet.front.raw, "path": packet.name}
