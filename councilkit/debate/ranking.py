"""From score sheets to a ranking, and how far the scorers agree on it."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from councilkit.debate.forms import CRITERIA
from councilkit.model.debate import Review, Standing

LOW_AGREEMENT = 0.6  # four members who score at random come to 0.4 on average


def _mean(values: Iterable[float]) -> float:
    numbers = list(values)
    return sum(numbers) / len(numbers)


def places(scores: Mapping[str, float]) -> dict[str, float]:
    """Each answer's place, 1 for the highest. Tied answers share the mean of their places."""
    values = list(scores.values())
    return {
        name: sum(other > score for other in values) + (values.count(score) + 1) / 2 for name, score in scores.items()
    }


def concordance(sheets: Sequence[Mapping[str, float]]) -> float | None:
    """Kendall's W when each judge ranks only k of the n answers, from Durbin's statistic T with ties allowed for.

    W = T (k + 1) / (λ (n² - 1)), where λ is the number of judges who see any one pair. Where every judge sees
    every answer, this is the usual W with its tie correction. With a sheet missing, λ is the mean over the pairs.
    """
    totals: dict[str, float] = defaultdict(float)
    spread = 0.0
    for sheet in sheets:
        for name, place in places(sheet).items():
            centred = place - (len(sheet) + 1) / 2
            totals[name] += centred
            spread += centred**2
    if len(sheets) < 2 or not spread:
        return None  # one judge, one answer each, or nothing but ties: there is no order to agree on
    n, k = len(totals), len(sheets[0])
    durbin = (n - 1) * sum(total**2 for total in totals.values()) / spread
    together = len(sheets) * k * (k - 1) / (n * (n - 1))
    return round(min(durbin * (k + 1) / (together * (n**2 - 1)), 1.0), 4)


def rank(sheets: Mapping[str, Mapping[str, Mapping[str, float]]], disputes: Sequence[str]) -> Review:
    """Order the answers by mean place, then score. Nobody scores its own, so raw scores would reward harshness."""
    scores = {
        scorer: {author: _mean(marks.values()) for author, marks in sheet.items()} for scorer, sheet in sheets.items()
    }
    standings = []
    for author in dict.fromkeys(author for sheet in sheets.values() for author in sheet):
        scorers = [scorer for scorer in sheets if author in sheets[scorer]]
        standings.append(
            Standing(
                role=author,
                place=round(_mean(places(scores[scorer])[author] for scorer in scorers), 2),
                score=round(_mean(scores[scorer][author] for scorer in scorers), 2),
                criteria={
                    name: round(_mean(sheets[scorer][author][name] for scorer in scorers), 2) for name in CRITERIA
                },
            )
        )
    agreement = concordance(list(scores.values()))
    return Review(
        standings=tuple(sorted(standings, key=lambda standing: (standing.place, -standing.score))),
        agreement=agreement,
        low=agreement is not None and agreement < LOW_AGREEMENT,
        scores=scores,
        disputes=tuple(dict.fromkeys(disputes)),
    )
