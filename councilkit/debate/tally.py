"""Counting votes. Code does this, never the chair."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from itertools import combinations

from councilkit.model.debate import Option, Round
from councilkit.support.text import fold, tallied

_WORD = r"(?:option|choice|alternative)\s+"
_LABEL = rf"(?:{_WORD})?[(\[#]?(?P<label>[a-z]|\d{{1,2}})"
_LABELLED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"{_LABEL}[)\].:]?(?P<name>)",  # B
        rf"{_LABEL}(?:[)\]][.:]?|[.:](?=\s)|(?<!\d)[:：])\s*(?P<name>.+)",  # B: Redis
        rf"(?!\d){_LABEL}(?: ?[–—]| -+ )\s*(?P<name>.+)",  # B - Redis, but not the range 2 - 3
        rf"{_LABEL} \((?P<name>.+)\)",  # B (Redis)
        rf"(?P<name>.+) \({_WORD}(?P<label>[a-z]|\d{{1,2}})\)",  # Redis (option B)
        rf"(?:{_WORD}|option:\s*)(?P<label>)(?P<name>.+)",  # Option: Redis
    )
]


def match_option(text: str, options: Sequence[str]) -> str | None:
    """The one option that a text names: in full, by the label that the option carries, or by its name without one.

    A label is never taken for a place in the list, and a label and a name that disagree name nothing.
    """
    if same := [option for option in options if fold(option) == fold(text)]:
        return same[0]
    label, name = _label_and_name(text)
    known = {option: _label_and_name(option) for option in options}
    named = [
        option
        for option, (its_label, its_name) in known.items()
        if (name == its_name if name else label and label == its_label)
        and (label == its_label or not (label and its_label))
    ]
    return named[0] if len(named) == 1 else None


def _label_and_name(text: str) -> tuple[str, str]:
    bare = " ".join(text.replace("**", "").split()).strip("\"'“”‘’`*_").removesuffix(".")
    for pattern in _LABELLED:
        if found := pattern.fullmatch(bare):
            return found["label"].casefold(), fold(found["name"])
    return "", fold(text)


class Names:
    """The name under which each wording of an option is counted.

    Where the user gave the options, the chair cannot regroup them, and any other vote stands as it was written.
    """

    def __init__(self, given: Sequence[str], chairs: Sequence[Option] = ()) -> None:
        self._names = {fold(option): option for option in given}
        self._given = given
        self._chairs = chairs
        self._aliases: dict[str, str] = {}
        self.grouped: dict[str, list[str]] = {}
        if not given:
            self._names = {fold(option.name): option.name for option in reversed(chairs)}
            claims: dict[str, set[str]] = {}
            for option in chairs:
                for wording in option.also_called:
                    claims.setdefault(fold(wording), set()).add(self._names[fold(option.name)])
            # A wording that is an option in its own right, or that two options claim, is left alone.
            self._aliases = {
                key: min(names) for key, names in claims.items() if len(names) == 1 and key not in self._names
            }

    def of(self, wording: str) -> str:
        if option := match_option(wording, self._given):
            return option
        if name := self._aliases.get(fold(wording)):
            if wording not in self.grouped.setdefault(name, []):
                self.grouped[name].append(wording)
            return name
        return self._names.setdefault(fold(wording), wording)

    def of_decision(self, wording: str) -> str:
        """The counted name of the chair's decision, which may be any of the names that the chair listed for it."""
        if given := match_option(wording, self._given):
            return given
        if fold(wording) not in self._names:
            for option in self._chairs:
                keys = [fold(name) for name in (option.name, *option.also_called)]
                if fold(wording) in keys and (known := [key for key in keys if key in self._names]):
                    return self._names[known[0]]
        return self._names.get(fold(wording), wording)


def votes(heard: Round) -> dict[str, str]:
    return {speech.role: speech.vote for speech in heard.speeches if speech.vote}


def is_settled(before: Round, after: Round) -> bool:
    """Whether the later round is unanimous or moved no vote. An abstention is not agreement."""
    earlier, later = (
        {speech.role: speech.ballot and fold(speech.ballot.option) for speech in heard.speeches}
        for heard in (before, after)
    )
    unanimous = len(set(later.values())) == 1 and all(later.values())
    return unanimous or all(earlier[role] == vote for role, vote in later.items())


def resolved_share(first: Round, last: Round) -> float | None:
    """Of the pairs of seats that disagreed at first, the share that now agree. A lost seat resolves nothing."""
    start, end = votes(first), votes(last)
    pairs = [(one, other) for one, other in combinations(start, 2) if start[one] != start[other]]
    return sum(one in end and end[one] == end.get(other) for one, other in pairs) / len(pairs) if pairs else None


def borda(heard: Round, names: Names) -> dict[str, int]:
    """Three points for a first place, two for a second, one for a third."""
    points: Counter[str] = Counter()
    for speech in heard.speeches:
        ranked = dict.fromkeys(map(names.of, speech.ballot.ranking)) if speech.ballot else {}
        points.update(dict(zip(ranked, (3, 2, 1), strict=False)))
    return dict(points.most_common())


def vote_line(rounds: Sequence[Round], first_vote: str) -> str:
    """`Postgres 3, Redis 1 (2-2 before rebuttals)`. The earlier counts are in the same order as the final ones."""
    if not rounds:
        return ""
    final, first = Counter(votes(rounds[-1]).values()), Counter(votes(rounds[0]).values())
    line = tallied(dict(final.most_common())) or "no readable ballot"
    if final and (abstained := len(rounds[-1].speeches) - final.total()):
        line += f", {abstained} abstained"
    if len(rounds) == 1 or not first:
        return line
    if first.keys() <= final.keys():
        earlier = "-".join(str(first[option]) for option, _ in final.most_common())
        earlier += "-0" if len(final) == 1 else ""
    else:
        earlier = tallied(dict(first.most_common()))
    return f"{line} ({earlier} {first_vote})"


def leader(support: Mapping[str, int]) -> str | None:
    """The option with the most votes or points, or None in a tie."""
    leaders = [option for option, number in support.items() if number == max(support.values())]
    return leaders[0] if len(leaders) == 1 else None
