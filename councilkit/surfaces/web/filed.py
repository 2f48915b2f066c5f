"""Which of the repository's packets each run wrote. A packet does not name its run, and people edit and move them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

from councilkit.engine.history import HistoryEntry
from councilkit.packets.packet import Packet
from councilkit.support.files import real


@dataclass
class Filed:
    packet: Packet
    latest: bool  # false once a later run has continued it


def filed_packets(runs: Sequence[HistoryEntry], packets: Sequence[Packet], root: Path) -> dict[str, Filed]:
    """By the run's id. `runs` are newest first, since a later run may take the name of a packet that was deleted."""
    places = {run.id: place for run in runs if run.packet and (place := real(Path(run.packet))).is_relative_to(root)}
    by_place = {packet.path: packet for packet in packets}
    free, found = dict(by_place), dict[str, Filed]()

    def claim(find: Callable[[HistoryEntry, Path], Packet | None]) -> None:
        for run in runs:
            if run.id in places and run.id not in found and (packet := find(run, places[run.id])):
                found[run.id] = Filed(free.pop(packet.path), latest=True)

    def in_place(run: HistoryEntry, place: Path) -> Packet | None:
        packet = free.get(place)
        return packet if packet and _likeness(run, packet) else None

    def moved(run: HistoryEntry, place: Path) -> Packet | None:
        same = [packet for packet in free.values() if _likeness(run, packet) == 2]
        named = [packet for packet in same if packet.path and packet.path.name == place.name]
        return (named or same)[0] if len(named or same) == 1 else None

    claim(in_place)
    claim(moved)
    for run in runs:
        packet = by_place.get(places[run.id]) if run.id in places and run.id not in found else None
        if packet and packet.front.get("topic") == run.mark[1] and "\n## The owner's answers" in packet.text:
            found[run.id] = Filed(packet, latest=False)
    return found


def _likeness(run: HistoryEntry, packet: Packet) -> int:
    """With the same cost, how many of the topic and the vote are the same too."""
    (cost, topic, vote), front = run.mark, packet.front
    if not (isinstance(front.get("cost_usd"), int | float) and abs(front["cost_usd"] - cost) < 1e-5):
        return 0
    return int(front.get("topic") == topic) + int((front.get("vote") or "") == (vote or ""))
