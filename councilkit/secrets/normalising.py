"""Undoing what editors and mailers do to text, such as curly quotes and soft line breaks."""

import re
import unicodedata
from bisect import bisect_right

_QUOTES = dict.fromkeys("“”„‟«»″", '"') | dict.fromkeys("‘’‚‛‹›′", "'") | dict.fromkeys("‐‑‒–−", "-")
_INVISIBLE = "\u00ad\u200b\u200c\u200d\u200e\u200f\u2060\ufeff"
_WIDE_OR_SPACE = "\u00a0\u2000-\u200a\u202f\u205f\u3000\uff01-\uff5e"
_ESCAPES = {"=3D": "=", "&quot;": '"', "&#34;": '"', "&#39;": "'", "&apos;": "'", "&nbsp;": " "}
_SOFT_BREAK = r"=(?<!==)\r?\n"  # quoted-printable
_COLOUR = r"\x1b\[[0-9;]{0,40}+[mK]"
_CHANGED = re.compile(f"[{''.join(_QUOTES)}{_INVISIBLE}{_WIDE_OR_SPACE}]|{'|'.join(_ESCAPES)}|{_SOFT_BREAK}|{_COLOUR}")


def _plain(piece: str) -> str:
    if piece in _INVISIBLE or piece.endswith("\n") or piece.startswith("\x1b"):
        return ""
    return _QUOTES.get(piece) or _ESCAPES.get(piece) or unicodedata.normalize("NFKC", piece)


class Normalised:
    """`text` is the plain form; `original` takes a place in it back to the text that was given."""

    def __init__(self, given: str) -> None:
        self._places, self._shifts = [0], [0]
        self.text = _CHANGED.sub(self._replace, given)

    def _replace(self, match: re.Match[str]) -> str:
        plain = _plain(match[0])
        if lost := len(match[0]) - len(plain):
            self._shifts.append(self._shifts[-1] + lost)
            self._places.append(match.end() - self._shifts[-1])
        return plain

    def original(self, start: int, end: int) -> tuple[int, int]:
        return self._back(start), self._back(end - 1) + 1

    def _back(self, place: int) -> int:
        return place + self._shifts[bisect_right(self._places, place) - 1]
