"""Reading the tripwires that can be measured."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from councilkit.decisions.rules.breaches import Versions
from councilkit.decisions.rules.matching import Content, matching_lines
from councilkit.decisions.rules.rulebook import InForce, MeasuredTripwire


@dataclass(frozen=True)
class TripwireReading:
    decision: str
    file: str  # the rules file
    tripwire: MeasuredTripwire
    value: float | None  # None: nobody gave its metric
    uncounted: tuple[str, ...] = ()  # files that are past the limit, or cannot be read

    @property
    def crossed(self) -> str:
        """The limit that it is past, in words, or nothing."""
        wire, value = self.tripwire, self.value
        if value is not None and wire.above is not None and value > wire.above:
            return f"above {figure(wire.above)}"
        if value is not None and wire.below is not None and value < wire.below:
            return f"below {figure(wire.below)}"
        return ""

    @property
    def said(self) -> str:
        what = self.tripwire.metric or f"the count of lines that match {self.tripwire.count}"
        if self.value is None:
            return f"{what} has no value"
        return f"{what} is {figure(self.value)}" + (f", {self.crossed}" if self.crossed else "")


def figure(value: float) -> str:
    return f"{value:.15g}"


def take_reading(
    in_force: InForce,
    wire: MeasuredTripwire,
    metrics: Mapping[str, float],
    paths: Sequence[str],
    read: Callable[[str], bytes | None],
) -> TripwireReading:
    """A tripwire's value: its metric, or its count over the repository's sorted `paths`."""
    if wire.metric:
        return TripwireReading(in_force.decision, in_force.file, wire, metrics.get(wire.metric))
    total, uncounted = 0, []
    for path in in_force.reach(wire, paths):
        data = read(path)
        content = Content(path, data or b"")
        total += _count(wire, content)
        if data is None or content.is_too_large:
            uncounted.append(path)
    return TripwireReading(in_force.decision, in_force.file, wire, total, tuple(uncounted))


def moved_by(in_force: InForce, wire: MeasuredTripwire, edits: Sequence[Versions]) -> int:
    """How much a change adds to a count."""

    def total(side: Iterable[Content | None]) -> int:
        by_path = {content.path: content for content in side if content}
        return sum(_count(wire, by_path[path]) for path in in_force.reach(wire, sorted(by_path)))

    return total(edit.new for edit in edits) - total(edit.old for edit in edits)


def _count(wire: MeasuredTripwire, content: Content) -> int:
    return sum(1 for _ in matching_lines(wire.count, content))
