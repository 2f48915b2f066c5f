"""What a value of `context_files` or `images` points at, as people type it."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from councilkit.support.errors import BadInput, in_field
from councilkit.support.files import typed_path
from councilkit.support.messages import FieldName, Message
from councilkit.support.text import listed

_RANGE = re.compile(r"(.+?)(?::|#(?=L))L?(\d{1,9})(?: ?[-–] ?L?(\d{1,9}))?")


@dataclass
class File:
    path: Path
    lines: tuple[int, int] | None = None


@dataclass
class Folder:
    path: Path
    glob: tuple[str, ...] = ()  # a pattern for each level below it


def split_entries(field: str, values: Iterable[str], cwd: Path) -> Iterator[tuple[str, str]]:
    """The typed values as (field, entry). Commas separate entries, unless the whole value is a file's name."""
    for at, value in enumerate([values] if isinstance(values, str) else map(str, values)):
        place, ranged = f"{field}[{at}]", _RANGE.fullmatch(value)
        with in_field(place):
            if not listed([value]):  # most often a shell variable that was not set
                raise BadInput(Message(FieldName(field), " was given an empty name."))
            is_one = _exists(value, cwd) or (ranged and _exists(ranged[1], cwd))
            if not is_one and re.search(r"\{[^{},]*,[^{}]*\}", value):
                raise BadInput(f"{value}: braces are not expanded. Give each name or glob in full.")
        yield from ((place, entry) for entry in ([value] if is_one else listed([value])))


def interpret(entry: str, cwd: Path) -> File | Folder:
    """The file or folder that an entry means. A name that exists is never taken for a range or a glob."""
    path = typed_path(entry, cwd)
    if os.path.lexists(path):
        return Folder(path) if _is_folder(path) else File(path)
    if ranged := _RANGE.fullmatch(entry):
        return File(typed_path(ranged[1], cwd), (int(ranged[2]), int(ranged[3] or ranged[2])))
    if unfinished := re.fullmatch(r"(.+?)(?::|#(?=L))L?(\d{1,9}) ?[-–]", entry):
        name, first = unfinished.groups()
        raise BadInput(f"{entry}: a range needs its end, as in {name}:{first}-{int(first) + 50}.")
    if re.search(r"[*?\[]", entry):
        start = next(filter(_is_folder, path.parents))  # which may have brackets in its own name
        return Folder(start, path.relative_to(start).parts)
    return File(path)


def _exists(typed: str, cwd: Path) -> bool:
    return os.path.lexists(typed_path(typed, cwd))


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  (Path.is_dir raises on a name that is too long)
