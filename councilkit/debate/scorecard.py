"""From the seats' scores against the owner's criteria to a weighted table."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import fmean

from councilkit.debate.tally import Names
from councilkit.model.brief import Brief
from councilkit.model.debate import Scorecard, Speech, Tipping

Means = Mapping[str, Mapping[str, float]]  # option -> criterion -> the seats' mean


def score(speeches: Sequence[Speech], brief: Brief, names: Names) -> Scorecard:
    weights = brief.criteria
    marks: dict[str, dict[str, dict[str, float]]] = {option: {} for option in brief.options}
    for speech in speeches:
        for option, row in speech.ballot.scores.items() if speech.ballot else ():
            for criterion, mark in row.items():
                marks.setdefault(names.of(option), {}).setdefault(criterion, {})[speech.role] = mark
    means = {
        option: {criterion: fmean(given.values()) for criterion, given in row.items()}
        for option, row in marks.items()
        if row.keys() == weights.keys()
    }
    totals = {option: fmean([row[name] for name in weights], list(weights.values())) for option, row in means.items()}
    totals = {option: round(totals[option], 6) for option in sorted(totals, key=lambda option: -totals[option])}
    winners = tuple(option for option, total in totals.items() if total == max(totals.values()))
    return Scorecard(
        marks=marks,
        totals=totals,
        winners=winners,
        tipping=_tipping(means, weights, winners[0]) if len(winners) == 1 else None,
        left_out=tuple(_left_out(marks, weights, [speech.role for speech in speeches])),
    )


def _tipping(means: Means, weights: Mapping[str, float], winner: str) -> Tipping | None:
    """The smallest change, in proportion, to one weight that lets another option draw level."""
    found = []
    for rival, row in means.items():
        gaps = {name: means[winner][name] - row[name] for name in weights}
        lead = sum(weights[name] * gap for name, gap in gaps.items())
        for name, gap in gaps.items():
            if abs(gap) > 1e-9 and (weight := weights[name] - lead / gap) > 1e-9:
                change = max(weight / weights[name], weights[name] / weight)
                found.append((change, Tipping(criterion=name, weight=round(weight, 2), winner=rival)))
    return min(found, key=lambda pair: pair[0])[1] if found else None


def _left_out(
    marks: Mapping[str, Mapping[str, Mapping[str, float]]], weights: Mapping[str, float], roles: Sequence[str]
) -> Iterator[str]:
    cells = [(option, criterion) for option in marks for criterion in weights]
    for role in roles:
        missing = [f"{option} on {name}" for option, name in cells if role not in marks[option].get(name, {})]
        if len(missing) == len(cells):
            yield f"{role}: every score"
        elif missing:
            yield f"{role}: {', '.join(missing)}"
