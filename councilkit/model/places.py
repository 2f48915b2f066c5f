"""Naming a place in a source, as `file:line` or a page: for a quote, or for a secret."""

import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from councilkit.model.source import Source

# A name may hold " b/", so a header that names one file twice is read as that first.
_FILE_HEADER = re.compile(r'^diff --git "?a/(?:(.{1,1000}?)"? "?b/\1|(.{1,1000}?)"? "?b/(.*?))"?$', re.MULTILINE)
_RENAMED = re.compile(
    r'\n(?:[a-z][^\n]*\n){0,4}?(?:rename|copy) from "?(.*?)"?\n(?:rename|copy) to "?(.*?)"?$', re.MULTILINE
)
_NAME_PAIR = r'^--- "?(?:[abciow]/)?([^\t\n]*?)"?(?:\t.*)?\n\+\+\+ "?(?:[abciow]/)?([^\t\n]*?)"?(?:\t.*)?\n(?=@@)'
_COLOUR = r"\x1b\[[0-9;]*m"
_HUNK_HEADER = re.compile(r"@@ -(\d{1,9})\S* \+(\d{1,9})")


def place(source: Source, line: int) -> str:
    """Where a line of a source is, such as `a.py:12` or `a.pdf, page 3`. `line` counts from 0 in its text."""
    if source.paged:
        page = "\n".join(source.text.split("\n")[: line + 1]).count("\f") + 1
        return f"{source.name}, page {page}"
    if source.kind == "diff":
        return _place_in_patch(source.text.split("\n")[: line + 1])
    if source.kind == "text":
        return f"{source.name}:{line + (source.lines[0] if source.lines else 1)}"
    return source.name


def patched_files(text: str) -> Iterator[tuple[str, str, str]]:
    """For each file in a patch: its old name, its new name and its changes. One that is named twice comes twice."""
    if "\x1b[" in text:
        text = re.sub(_COLOUR, "", text)
    if "diff --git " in text:  # a rename or a binary change has only this header
        parts = _FILE_HEADER.split(text)
        for same, old, new, changes in zip(*(parts[at::4] for at in range(1, 5)), strict=True):
            renamed = None if same else _RENAMED.match(changes)
            old, new = (renamed[1], renamed[2]) if renamed else (same or old, same or new)
            yield _unquoted(old), _unquoted(new), changes
    if "\n+++ " in text:
        parts = re.split(_NAME_PAIR, text, flags=re.MULTILINE)
        yield from zip(parts[1::3], parts[2::3], parts[3::3], strict=True)


class PatchRow(NamedTuple):
    text: str
    file: str
    line: int | None  # None outside a hunk. A removed line has the number that it had before the change.

    @property
    def is_code(self) -> bool:
        return self.line is not None and self.text.startswith((" ", "+", "-"))


def patch_rows(rows: Iterable[str]) -> Iterator[PatchRow]:
    name, old, new, in_hunk = "", 0, 0, False
    for row in rows:
        if header := _FILE_HEADER.match(row):
            name, in_hunk = header[1] or header[3], False
            name = _unquoted(name) if row.endswith('"') else name
        elif not in_hunk and (renamed := re.fullmatch(r'(?:rename|copy) to "?(.*?)"?', row)):
            name = _unquoted(renamed[1]) if row.endswith('"') else renamed[1]
        elif hunk := _HUNK_HEADER.match(row):
            old, new, in_hunk = int(hunk[1]) - 1, int(hunk[2]) - 1, True
        else:
            old += not row.startswith(("+", "\\"))
            new += not row.startswith(("-", "\\"))
        yield PatchRow(row, name, (old if row.startswith("-") else max(new, 1)) if in_hunk else None)


def _unquoted(name: str) -> str:
    """A file's name without the C escapes in which git writes an unusual one."""
    with suppress(UnicodeError):
        return name.encode().decode("unicode_escape").encode("latin-1").decode()
    return name


def _place_in_patch(rows: list[str]) -> str:
    *_, last = patch_rows(rows)
    if last.line is None:
        return f"{last.file} (in the diff)"
    return f"{last.file}:{last.line} ({'removed in' if last.text.startswith('-') else 'in'} the diff)"
