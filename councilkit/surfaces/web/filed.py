"""Which of the repository's packets each run wrote."""

from collections.abc import Sequence
from pathlib import Path

from councilkit.decisions.decisions import Decisions
from councilkit.engine.history import HistoryEntry
from councilkit.packets.packet import Packet
from councilkit.support.files import real


def filed_packets(runs: Sequence[HistoryEntry], decisions: Decisions) -> dict[str, Packet]:
    """The packet that each run wrote, by the run's id. `runs` are newest first.

    A packet of an earlier release names no run, so it goes by its path.
    """
    packets = decisions.library.all()[0]
    by_run = {run: packet for packet in packets for run in (packet.front.run, *packet.front.earlier_runs)}
    by_path, filed = {packet.path: packet for packet in packets}, dict[str, Packet]()
    for run in runs:
        there = by_path.get(real(Path(run.packet))) if run.packet else None
        if there and not there.front.run and there.front.topic == run.topic:
            filed[run.id] = by_path.pop(there.path)
        elif there and there.front.run == run.id:  # rather than a copy of it
            filed[run.id] = there
        elif run.id in by_run:
            filed[run.id] = by_run[run.id]
    return filed
