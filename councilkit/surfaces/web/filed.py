"""Which of the repository's packets each run wrote."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from councilkit.engine.history import HistoryEntry
from councilkit.packets.packet import Packet
from councilkit.support.files import real


@dataclass
class Filed:
    packet: Packet
    latest: bool  # false once a later run has continued it


def filed_packets(runs: Sequence[HistoryEntry], packets: Sequence[Packet]) -> dict[str, Filed]:
    """By the run's id. `runs` are newest first. A packet of an earlier release names no run, so it goes by its path."""
    named = {run: packet for packet in packets for run in (packet.front.run, *packet.front.earlier_runs)}
    by_place, found = {packet.path: packet for packet in packets}, dict[str, Filed]()
    for run in runs:
        there = by_place.get(real(Path(run.packet))) if run.packet else None
        if there and not there.front.run and there.front.topic == run.topic:
            found[run.id] = Filed(by_place.pop(there.path), latest=True)
        elif packet := there if there and there.front.run == run.id else named.get(run.id):  # not a copy of it
            found[run.id] = Filed(packet, latest=packet.front.run == run.id)
    return found
