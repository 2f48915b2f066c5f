"""What `accept` measures and shows of a decision's rules."""

from collections import Counter
from collections.abc import Iterator, Mapping

from councilkit.decisions.decisions import Decisions
from councilkit.decisions.enforcing import about_reading, files_of, proved, readings
from councilkit.decisions.rules.breaches import present
from councilkit.decisions.rules.rulebook import rules_path
from councilkit.packets.packet import Packet
from councilkit.support.text import count, one_line

_FEW = 20  # of more metrics than this, only those that a tripwire reads are kept


def readings_to_keep(decisions: Decisions, packet: Packet, metrics: Mapping[str, float]) -> dict[str, float]:
    """The metrics that were given, and each count by its tripwire's id."""
    (decision,) = decisions.as_decisions([packet])
    counts, read = {}, set[str]()
    if decision.rulebooks:
        standing, _ = proved([decision], decisions.library.catalog())
        counts = {one.tripwire.id: one.value for one in readings(standing, decision.tree, {}) if one.value is not None}
        read = {wire.metric for one in standing for wire in one.book.tripwires}
    kept = {one_line(name, 100): value for name, value in metrics.items() if len(metrics) <= _FEW or name in read}
    return {name: int(value) if value == int(value) else value for name, value in {**counts, **kept}.items()}


def shown_on_accepting(decisions: Decisions, packet: Packet, metrics: Mapping[str, float]) -> Iterator[str]:
    """Lines that list what comes into force with the packet, and warn of what is broken or already past its limit."""
    (decision,) = decisions.as_decisions([packet])
    tree, own = decision.tree, rules_path(packet.name)
    if tree.exists(own) and own not in decision.rulebooks:
        yield f"{own} was proposed for the chair's option, so it is not in force. `council rules` drafts another."
    if not decision.rulebooks:
        return
    standing, broken = proved([decision], decisions.library.catalog())
    yield from (f"Warning: {one_line(one.message)} `council check` fails until that is mended." for one in broken)
    for one in standing:
        today = Counter(breach.rule for breach in present([one], files_of(tree), tree.read) if not breach.unchecked)
        lines = [f"directive: {line}" for line in one.book.directives]
        for rule in one.book.rules:
            debt = f"; {count(today[rule.id], 'match', 'matches')} today" if rule.kind != "together_with" else ""
            lines.append(f"rule {rule.id} ({rule.level}{debt}): {rule.message}")
        taken = readings([one], tree, metrics)
        for reading in taken:
            unwatched = " (unwatched)" if reading.value is None else ""
            lines.append(f"tripwire {reading.tripwire.id}: {reading.said}{unwatched}")
        if lines:
            yield f"In force with it, from {one_line(one.file)}:"
            yield from (f"  {one_line(line, 400)}" for line in lines)
        fired = (finding for reading in taken if reading.crossed for finding in about_reading(reading, packet))
        yield from (f"Warning: {one_line(finding.message)}" for finding in fired)
