"""How every reader writes what plain text has no form for: merged cells, and raised, lowered or struck text."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from itertools import groupby

from councilkit.briefing.limits import MAX_TOTAL_BYTES

Piece = tuple[str, str]  # a look, which is one that `marked` takes or none, and its text
_ROMAN = dict(m=1000, cm=900, d=500, cd=400, c=100, xc=90, l=50, xl=40, x=10, ix=9, v=5, iv=4, i=1)  # noqa: C408


class Overflow(Exception):
    """A document's text is past the limit. Merged or repeated cells can make much text of few bytes."""


@dataclass(frozen=True)
class Cell:
    text: str
    across: int = 1
    down: int = 1


def marked(look: str, text: str) -> str:
    """Text with its look shown in plain marks: `10^6`, `H_2` and `~~90,000~~`."""
    if not look or not (core := text.strip()):
        return text
    if look == "struck":
        return text.replace(core, f"~~{core}~~", 1)
    return text.replace(core, ("^" if look == "superscript" else "_") + grouped(core), 1)


def grouped(term: str) -> str:
    """The term in brackets, unless it is one number or one word."""
    return term if re.fullmatch(r"\d+(?:\.\d+)?|[^\W\d]+|.|\([^()]*\)|\[[^\[\]]*\]", term) else f"({term})"


def line_of(pieces: Iterable[Piece]) -> str:
    """Runs of text as one line. Editors split words at will, so neighbours that look alike are marked as one."""
    runs = groupby((piece for piece in pieces if piece[1]), key=lambda piece: piece[0])
    parts = [(look, "".join(text for _, text in run)) for look, run in runs]
    line = []
    for at, (look, text) in enumerate(parts):
        runs_on = look.endswith("script") and at + 1 < len(parts) and (text[-1] + parts[at + 1][1][0]).isalnum()
        line.append(marked(look, f"({text})" if runs_on else text))  # H_(2)O
    return "".join(line)


def visible_line(pieces: Iterable[Piece], left_out: Counter[str]) -> str:
    """`line_of` without the pieces whose look is `hidden`, which are counted as one passage."""
    pieces = list(pieces)
    left_out["hidden passage"] += any(look == "hidden" and text.strip() for look, text in pieces)
    return line_of(piece for piece in pieces if piece[0] != "hidden")


def label(number: int, form: str) -> str:
    """A list item's number in the form `1`, `01`, `a`, `A`, `i` or `I`."""
    text = str(number).zfill(len(form))
    if form in ("a", "A") and 0 < number < 800:
        text = chr(ord("a") + (number - 1) % 26) * ((number - 1) // 26 + 1)
    elif form in ("i", "I") and 0 < number < 4000:
        text = ""
        for numeral, value in _ROMAN.items():
            times, number = divmod(number, value)
            text += numeral * times
    return text.upper() if form.isupper() else text


def table(rows: Iterable[Iterable[Cell]]) -> Iterator[str]:
    """A line for each row. A merged cell is repeated wherever it reaches, so each value stays under its heading."""
    above: dict[int, tuple[str, int]] = {}  # by column: a cell's text, and the last row that it reaches
    size = 0
    for number, row in enumerate(rows):
        texts = {column: text for column, (text, last) in above.items() if last >= number}
        above = {column: above[column] for column in texts}
        column = 0
        for cell in row:
            text = " ".join(cell.text.split()).replace("|", r"\|")
            if column + cell.across > MAX_TOTAL_BYTES // 64:
                raise Overflow
            while column in texts:
                column += 1
            for _ in range(cell.across):
                texts[column] = text
                if cell.down > 1:
                    above[column] = text, number + cell.down - 1
                column += 1
        width = max(texts, default=-1) + 1
        if (size := size + width + sum(map(len, texts.values()))) > MAX_TOTAL_BYTES:
            raise Overflow
        if any(texts.values()):
            yield " | ".join(texts.get(column, "") for column in range(width))
