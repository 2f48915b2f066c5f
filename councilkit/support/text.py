"""Small rules about text that every layer must apply in the same way."""

import re
import unicodedata
from collections.abc import Iterable, Mapping
from hashlib import sha256
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from decimal import Decimal

_ANSI = re.compile(r"\x1b\][^\x07\x1b\n]*(?:\x07|\x1b\\)|\x1b\[[0-?]*[ -/]*[@-~]")
# Control characters, the overrides that reorder text on screen, and what UTF-8 or YAML cannot hold.
_CONTROL = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufeff\ufffe\uffff]")
_QUOTATION_MARKS = re.compile("[\"'‘’‚‛“”„‟«»‹›′″]")


def unix_lines(text: str) -> str:
    return text.replace("\r\n", "\n").replace("\r", "\n")


def split_lines(text: str) -> list[str]:
    """Lines with their ends, as an editor counts them: `splitlines` also breaks at form feeds and U+2028."""
    return re.findall(r"[^\n]*\n|[^\n]+", text)


def plain(text: str) -> str:
    """Text that cannot drive a terminal."""
    return _CONTROL.sub("", _ANSI.sub("", unix_lines(text)))


def one_line(text: str, limit: int | None = None) -> str:
    line = " ".join(plain(text).split())
    return line if limit is None or len(line) <= limit else line[: limit - 1].rstrip() + "…"


def untagged(text: str) -> str:
    """Escape what could close or forge one of the tags that frame an agent's context. `List<int>` stays."""
    return re.sub(r"(?i)<(?=\s*(?:[/|!]|\w+[-_:]|system\b))", "&lt;", text)


def squash(text: str) -> str:
    """The form in which quotes are compared: no white space, no quotation marks."""
    return _QUOTATION_MARKS.sub("", "".join(text.split()))


def fold(option: str) -> str:
    """The form in which options are compared: no case, spacing, quotation marks, emphasis or final punctuation."""
    bare = squash(unicodedata.normalize("NFC", option).casefold()).replace("\\_", "_").rstrip(".,;。")
    while len(bare) > 2 and bare[0] == bare[-1] and bare[0] in "*_`":
        bare = bare[1:-1].rstrip(".,;。")
    return bare or option.strip()


def tallied(counts: Mapping[str, int]) -> str:
    """Votes in a line: `Postgres 3, Redis 1`, but `Postgres 16: 3, Redis: 1`."""
    gap = ": " if any(option[-1:].isdigit() for option in counts) else " "
    return ", ".join(f"{option}{gap}{number}" for option, number in counts.items())


def role_name(typed: str) -> str:
    """`User Advocate`, `user_advocate` and `user-advocate` are one role."""
    return "-".join(typed.lower().replace("_", " ").split())


def listed(values: Iterable[str]) -> list[str]:
    """The items of comma-separated lists as people type them: with spaces and trailing commas."""
    return [item.strip() for value in values for item in value.split(",") if item.strip()]


def split_globs(text: str) -> list[str]:
    """Split a list of globs at its commas, except those inside braces, as in `*.{ts,tsx}`."""
    return [glob.strip() for glob in re.findall(r"(?:\{[^{}]*+\}|[^,])++", text) if glob.strip()]


def nearest(typed: str, valid: Iterable[str]) -> str:
    """A suggestion, or nothing when no name is close."""
    from difflib import get_close_matches

    close = get_close_matches(typed.lower(), list(valid), n=1, cutoff=0.5)
    return f"Did you mean {close[0]}?" if close else ""


def did_you_mean(typed: str, valid: Iterable[str]) -> str:
    names = list(valid)
    return nearest(typed, names) or f"Choose from: {', '.join(names)}."


def sentences(parts: Iterable[str]) -> str:
    """Join the parts into one line, adding a full stop to each that lacks an ending."""
    return " ".join(part if part.endswith(tuple(".?!…。？！")) else f"{part}." for part in parts)


def count(number: int, noun: str, plural: str = "") -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def usd(amount: "Decimal | float") -> str:
    """Dollars and cents, with more places where cents would show a real cost as nothing."""
    return f"${max(float(amount), 0.0001):.4f}" if 0 < amount < 0.01 else f"${amount:,.2f}"


def text_hash(text: str) -> str:
    """The same as `sha256sum` gives for the file saved as UTF-8 with Unix line ends."""
    return sha256(text.encode(errors="replace")).hexdigest()
