"""`council: allow ID -- reason`, in a comment."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname, splitext
from typing import NamedTuple

from councilkit.support.text import one_line

_WAIVER = re.compile(r"council:[ \t]*allow[ \t]+([\w./-]+(?:, ?[\w./-]+)*)", re.IGNORECASE)
_OPENS_COMMENT = re.compile(r"#|//|/\*|\(\*|\{-|--|;|%|^\s*(?:[*'!]|\.\. |::|(?i:rem) )")
_STRING = re.compile(r""""(?:[^"\\]|\\.)*+"|(?<=[^\s\w])\s*+'(?:[^'\\]|\\.)*+'|`[^`]*+`""")
_OPEN_STRING = re.compile(r"""["`]|[=(,\[]\s*'""")
_REASON = re.compile(r"[ \t]*(?:--(?!>)|[—–])(.*?)(?:-->|\*/|\*\)|#\}|-\}|%>|$)")
_LONGEST_LINE = 2000


class Waiver(NamedTuple):
    id: str  # a rule's, or a decision's name
    reason: str  # without one, it waives nothing
    file: str
    line: int

    @property
    def said(self) -> str:
        if self.reason:
            return f"this change waives {self.id}: {self.reason}"
        return f"the waiver of {self.id} gives no reason after --, so it does not count"


def read_waivers(path: str, text: str) -> Iterator[Waiver]:
    if not _WAIVER.search(text):
        return
    for number, line in enumerate(text.split("\n"), 1):
        if (match := _WAIVER.search(line)) and _in_comment(line[: match.start()][-_LONGEST_LINE:]):
            after = _REASON.match(line[match.end() :][:_LONGEST_LINE])
            reason = one_line(after[1], 300) if after and re.search(r"\w", after[1]) else ""
            yield from (Waiver(name.strip(), reason, path, number) for name in match[1].split(","))


def _in_comment(before: str) -> bool:
    """Whether a comment, in any common language, has begun outside a string."""
    code = _STRING.sub(" ", before)
    opened = _OPENS_COMMENT.search(code)
    return bool(opened and not _OPEN_STRING.search(code[: opened.start()]))


def decision_names(path: str) -> set[str]:
    """What a waiver may call a decision: its path, its file's name or stem, its slug or its number."""
    stem = splitext(basename(path))[0]
    stem = basename(dirname(path)) if stem.lower() in ("readme", "index") else stem
    if dated := re.match(r"\d{4}-\d\d-\d\d-(.+)", stem):
        return {path, basename(path), stem, dated[1]}
    if not (numbered := re.match(r"([A-Za-z]+-)?(\d+)(?:[-_](.+)|$)", stem)):
        return {path, basename(path), stem}
    own, digits, slug = numbered.groups()
    prefixes = (own, own.upper(), own.lower()) if own else ("", "ADR-", "adr-")
    numbers = {prefix + number for prefix in prefixes for number in (digits, digits.lstrip("0") or "0")}
    return {path, basename(path), stem, slug or stem, *numbers}
