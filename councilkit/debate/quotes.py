"""Looking quotes up in the brief, whatever their white space and quotation marks."""

import re
import unicodedata
from collections.abc import Iterable, Iterator

from councilkit.model.brief import Brief
from councilkit.model.debate import Quote
from councilkit.model.places import place
from councilkit.model.source import Source
from councilkit.support.text import one_line, squash

SHORTEST_QUOTE = 4  # letters and digits; fewer are found in almost any text


def check_quotes(claimed: Iterable[tuple[str, str]], brief: Brief) -> tuple[Quote, ...]:
    """Each distinct quote once, with the roles that gave it. One too short to be evidence is left out."""
    wordings: dict[str, str] = {}
    roles: dict[str, dict[str, None]] = {}
    for role, text in claimed:
        if _is_evidence(key := squash(text)):
            wordings.setdefault(key, one_line(text))
            roles.setdefault(key, {})[role] = None
    if not wordings:
        return ()
    readings = [(source, text, squash(text)) for source in brief.sources for text in _readings(source)]
    question = [squash(text) for text in (brief.goal, brief.topic, *brief.options)]

    def look_up(key: str) -> tuple[str | None, str | None]:
        for source, text, squashed in readings:
            if (offset := squashed.find(key)) >= 0:
                return place(source, _line_at(text, offset)), source.path
        return "the question" if any(key in part for part in question) else None, None

    checked = []
    for key, wording in wordings.items():
        found, path = look_up(key)
        checked.append(Quote(text=wording, roles=tuple(roles[key]), found=found, path=path))
    return tuple(checked)


def _is_evidence(quote: str) -> bool:
    """A Chinese, Japanese or Korean character says more than a letter, and counts as two."""
    letters = [character for character in quote if unicodedata.category(character)[0] in "LMN"]
    wide = [letter for letter in letters if unicodedata.east_asian_width(letter) == "W"]
    return len(letters) + len(wide) >= SHORTEST_QUOTE


def _readings(source: Source) -> Iterator[str]:
    """The forms in which a source may be quoted. Each has the same lines."""
    yield source.text
    if source.kind == "diff":  # the code after the change and before it, without the patch's marks
        yield re.sub(r"(?m)^(?:\+|-.*)", "", source.text)
        yield re.sub(r"(?m)^(?:-|\+.*)", "", source.text)


def _line_at(text: str, offset: int) -> int:
    """`offset` counts the characters that `squash` keeps."""
    lines = text.split("\n")
    low, high = 0, len(lines)
    while high - low > 1:  # halving squashes the text once over; line by line is far slower
        middle = (low + high) // 2
        before = len(squash("".join(lines[low:middle])))
        if offset < before:
            high = middle
        else:
            low, offset = middle, offset - before
    return low
