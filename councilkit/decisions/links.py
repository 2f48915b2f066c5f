"""Whether records agree with each other: their links, and their numbers."""

from collections.abc import Iterator

from councilkit.decisions.adr_folders import twins
from councilkit.decisions.adr_record import Adr
from councilkit.decisions.catalog import Catalog
from councilkit.decisions.finding import Finding
from councilkit.packets.packet import Packet
from councilkit.repository.worktree import WorkTree


def links_of(packet: Packet) -> list[tuple[str, str]]:
    """Each key with a path that it names."""
    front = packet.front
    links = {
        "follows": front.follows,
        "supersedes": front.supersedes,
        "superseded_by": front.superseded_by,
        "amends": front.amends,
        "adr": front.adr,
    }
    return [*((key, name) for key, name in links.items() if name), *(("amended_by", name) for name in front.amended_by)]


def broken_links(packet: Packet, catalog: Catalog) -> Iterator[Finding]:
    for key, target in links_of(packet):
        if other := catalog.by_name.get(target):
            problem = _disagreement(packet, key, other)
        elif WorkTree(catalog.tree.root).place(target):
            problem = "" if catalog.tree.exists(target) else "is gone"
        else:
            problem = "is outside the repository"
        if problem:
            yield Finding(packet.name, "link", f"broken link: {key} names {target}, which {problem}", target)


def _disagreement(packet: Packet, key: str, other: Packet) -> str:
    if key == "amends" and packet.status == "accepted":
        if other.status != "accepted":
            return f"is {other.status}"
        return (
            "" if {packet.name, packet.front.adr} & {*other.front.amended_by} else "does not link back to this packet"
        )
    if key == "amended_by" and not other.stands:
        return f"is {other.status}"
    if key == "amended_by" and packet.status == other.status == "accepted" and not isinstance(other, Adr):
        return "" if other.front.amends == packet.name else "does not amend this decision"
    if isinstance(other, Adr):
        withdrawn = other.status in ("superseded", "deprecated", "rejected")
        return f"is {other.status}" if key == "adr" and packet.status == "accepted" and withdrawn else ""
    if key == "supersedes" and packet.status == "accepted" and other.front.superseded_by != packet.name:
        return "does not link back to this packet"
    if key == "supersedes" and packet.status == "accepted" and other.status != "superseded":
        return f"is still {other.status}"
    if key == "superseded_by" and not other.stands:
        return f"is {other.status}"
    return ""


def lost_amendments(catalog: Catalog) -> Iterator[Finding]:
    """A warning for each `Amends` or `Amended by` line of a team's own ADR that leads nowhere."""
    filed = {packet.front.adr for packet in catalog.packets}
    for adr in catalog.adrs:
        if adr.status == "accepted" and adr.name not in filed and "Amend" in adr.text:
            for target in (adr.front.amends, *adr.front.amended_by):
                if target and not catalog.tree.exists(target):
                    message = f"broken link: an amendment's line names {target}, which is gone"
                    yield Finding(adr.name, "link", message, target, level="warning")


def twin_adrs(catalog: Catalog) -> Iterator[Finding]:
    for first, *others in twins(adr.name for adr in catalog.adrs):
        for other in others:
            yield Finding(other, "twins", f"it has the same number as {first}; renumber one", first, level="warning")
