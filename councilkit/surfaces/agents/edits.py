"""A tool call as the files that it would leave. Nothing is written."""

import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from councilkit.repository.disk import read_start
from councilkit.repository.snapshot import MAX_FILE_BYTES
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.files import real, typed_path
from councilkit.support.text import unix_lines

_SECTION = re.compile(r"(?m)^[ \t]*\*\*\* (?:(Add|Update|Delete) File: (.+)|End Patch\s*)$\n?")
_MOVE = re.compile(r"\*\*\* Move to: (.+)\n?")
# Both hosts find what a model typed in ASCII where the file has typeset quotes; Codex also dashes and spaces.
_QUOTES = str.maketrans("‘’“”", "''\"\"")
_TYPESET = {
    **_QUOTES,
    **str.maketrans("‚‛„‟", "''\"\""),
    **dict.fromkeys([*range(0x2010, 0x2016), 0x2212], ord("-")),
    **dict.fromkeys([0xA0, *range(0x2002, 0x200B), 0x202F, 0x205F, 0x3000], ord(" ")),
}


class Rewrite(NamedTuple):
    path: Path
    old: str | None  # None for a new file
    target: Path | None  # where the new text goes; None if the file is removed
    new: str | None  # None if it cannot be worked out. The host then refuses the edit, or the stop sees the result


def _write(given: Mapping[str, Any], cwd: Path) -> Iterator[Rewrite]:
    path = _place(given["file_path"], cwd)
    yield Rewrite(path, _read(path), path, given["content"])


def _edit(given: Mapping[str, Any], cwd: Path) -> Iterator[Rewrite]:
    path = _place(given["file_path"], cwd)
    text: str | None = (old := _read(path)) or ""
    for step in given.get("edits", [given]):
        find, put = unix_lines(step["old_string"]), unix_lines(step["new_string"])
        text = None if text is None else _replaced(text, find, put, -1 if step.get("replace_all") else 1)
    yield Rewrite(path, old, path, text)


def _replaced(text: str, find: str, put: str, times: int) -> str | None:
    if not find:
        return None if text.strip() else put
    if find not in text:
        if (at := text.translate(_QUOTES).find(find.translate(_QUOTES))) < 0:
            return None
        find = text[at : at + len(find)]
    return text.replace(find, put, times)


def _patch(given: Mapping[str, Any], cwd: Path) -> Iterator[Rewrite]:
    """The files that a patch in Codex's format rewrites. It has a section for each, and hunks without line numbers."""
    parts = _SECTION.split(unix_lines(given["command"]))
    done: dict[Path, Rewrite] = {}
    for verb, name, body in zip(parts[1::3], parts[2::3], parts[3::3], strict=True):
        if not verb:
            break
        path = _place(name.strip(), cwd)
        so_far = done.pop(path, None) or Rewrite(path, old := _read(path), path, old)
        if verb == "Delete":
            done[path] = so_far._replace(target=None, new=None)
        elif verb == "Add":
            done[path] = so_far._replace(target=path, new=re.sub(r"(?m)^\+", "", body))
        else:
            target = _place(move[1].strip(), cwd) if (move := _MOVE.match(body)) else path
            hunks = body[move.end() :] if move else body
            done[target] = so_far._replace(
                target=target, new=None if so_far.new is None else _patched(so_far.new, hunks)
            )
    yield from done.values()


def _patched(text: str, hunks: str) -> str | None:
    lines, at = text.removesuffix("\n").split("\n") if text else [], 0
    for hunk in filter(str.strip, re.split(r"(?m)^(?=@@)", hunks)):
        rows = hunk.rstrip("\n").split("\n")
        if heading := rows.pop(0)[2:].removeprefix(" ") if rows[0].startswith("@@") else "":
            if (found := _find(lines, [heading], at)) is None:
                return None
            at = found + 1
        at_end = "*** End of File" in rows
        rows = [row for row in rows if not row.startswith("***")]
        old, new = ([row[1:] for row in rows if not row.startswith(other)] for other in "+-")
        if old[1:] and not old[-1] and _find(lines, old, at) is None:  # it stands for the file's last line end
            old, new = old[:-1], new[:-1] if new[-1:] == [""] else new
        if not old:
            lines += new
        elif (found := _find(lines, old, max(len(lines) - len(old), 0) if at_end else at)) is None:
            return None
        else:
            lines[found : found + len(old)], at = new, found + len(new)
    return "".join(f"{line}\n" for line in lines)


def _find(lines: Sequence[str], wanted: Sequence[str], start: int) -> int | None:
    """Where a hunk's lines start. As Codex does, it tries an exact match, then ignores white space and typesetting."""
    for tidy in (str, str.rstrip, str.strip, lambda line: line.strip().translate(_TYPESET)):
        have, want = list(map(tidy, lines)), list(map(tidy, wanted))
        for at in range(start, len(have) - len(want) + 1):
            if have[at] == want[0] and have[at : at + len(want)] == want:
                return at
    return None


def _place(typed: str, cwd: Path) -> Path:
    return real(typed_path(typed, cwd))


def _read(path: Path) -> str | None:
    with suppress(OSError):
        if (data := read_start(str(path), MAX_FILE_BYTES)) is not None:
            with suppress(BadInput):
                return unix_lines(decode_any(data, path.name)[0])
            return unix_lines(data.decode(errors="replace"))
    return None


TOOLS: dict[str, Callable[[Mapping[str, Any], Path], Iterator[Rewrite]]] = {
    "Write": _write,
    "Edit": _edit,
    "MultiEdit": _edit,
    "apply_patch": _patch,
}
