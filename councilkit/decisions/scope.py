"""Which paths a decision governs. A scope is a list of paths and globs from the repository's root."""

import re
from bisect import bisect_left
from collections.abc import Callable, Iterable, Sequence
from functools import cache, lru_cache
from pathlib import Path
from posixpath import join, normpath
from urllib.parse import unquote

from pathspec import GitIgnoreSpec

from councilkit.support.errors import BadInput

_URL = re.compile(r"://[^\s)>`]*")
_TOKEN = re.compile(r"[\w.*@%+/\\-]++")
_CODE = re.compile(r"`([^`\n]{1,200})`")
_SURELY_A_PATH = re.compile(r"[\w.@-]+(?:/[\w.@*-]+)*/(?:[\w.*-]*\.[A-Za-z]\w*|\*{1,2})?")
_WILD = re.compile(r"[*?\[{]")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")


def covered(scope: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Those of the sorted `paths` that are in the scope.

    A plain path covers itself and all below it. A glob is read as in .gitignore, and `!` takes paths out again.
    """
    found: set[str] = set()
    for entry in scope:
        matching = {path for pattern in _expanded(entry.removeprefix("!")) for path in _matching(pattern, paths)}
        found = found - matching if entry.startswith("!") else found | matching
    return sorted(found)


def anchor(entry: str) -> str:
    """The file or folder that an entry names before its first wildcard."""
    start, *wild = _WILD.split(entry.removeprefix("!").lstrip("/"), maxsplit=1)
    return start.rpartition("/")[0] if wild else start.rstrip("/")


def _expanded(pattern: str) -> list[str]:
    patterns = [pattern]
    for pair in list(_BRACES.finditer(pattern))[:4]:
        patterns += [one.replace(pair[0], word, 1) for one in patterns for word in pair[1].split(",")[:10]]
    return patterns


def _matching(pattern: str, paths: Sequence[str]) -> list[str]:
    """A name such as `app/[id]/page.tsx` is also taken as it stands. A glob is tried only below its anchor."""
    if pattern in (".", "/", "**"):
        return list(paths)
    named = _below(pattern.removesuffix("/**").strip("/"), paths)
    if not _WILD.search(pattern.removesuffix("/**")):
        return named
    near = _below(folder, paths) if (folder := anchor(pattern)) else paths
    return [*named, *filter(_matcher(pattern), near)] if near else named


def _below(name: str, paths: Sequence[str]) -> list[str]:
    start = bisect_left(paths, name)
    inside = paths[bisect_left(paths, name + "/", start) : bisect_left(paths, name + "0", start)]  # "0" follows "/"
    return [name, *inside] if name in paths[start : start + 1] else list(inside)


@lru_cache(maxsize=4096)
def _matcher(pattern: str) -> Callable[[str], bool]:
    try:
        return cache(GitIgnoreSpec.from_lines([pattern]).match_file)
    except (ValueError, re.error):  # no glob, so it was a name
        return lambda path: False


def tidy(entry: str) -> str:
    """As it would be typed on Windows, or by a shell's completion."""
    return re.sub(r"^(!?)(?:\./)+(?=.)", r"\1", entry.strip().replace("\\", "/"))


def split_scope(text: str) -> list[str]:
    """At its commas, except those of `*.{ts,tsx}`."""
    return list(filter(None, map(tidy, re.split(r",(?![^{]*\})", text))))


def typed_scope(entries: Iterable[str], root: Path) -> list[str]:
    scope = []
    for entry in (glob for typed in entries for glob in split_scope(typed)):
        entry = entry.removeprefix(root.as_posix() + "/")
        if ".." in entry.split("/") or entry.startswith("~"):
            raise BadInput(f"'{entry}' leaves the repository. Give a path or a glob from its root.", field="scope")
        scope.append("." if entry in ("./", root.as_posix()) else entry)
    if not scope:
        raise BadInput("The scope is empty. Give a path or a glob, such as src/jobs/**.", field="scope")
    return list(dict.fromkeys(scope))


def named_paths(text: str, bases: Sequence[str], exists: Callable[[str], bool]) -> list[str]:
    """What a text names, from the first of the `bases` where it is there. A plain word is a path only as code."""
    text, paths = _URL.sub(" ", text), []
    code = dict.fromkeys(_CODE.findall(text))
    words = [unquote(word).rstrip(".").replace("\\_", "_") for word in _TOKEN.findall(text) if len(word) < 300]
    for word in dict.fromkeys([*code, *(word for word in words if re.search(r"\w[/\\]|\.\w", word))]):
        name = tidy(word.strip("*") if word.startswith("**") and word.endswith("**") else word)
        if not re.search(r"\w", name) or "\0" in name:
            continue
        for base in bases:
            path = normpath(join(base, name.lstrip("/")))
            if exists(path.partition("*")[0].rpartition("/")[0] if "*" in path else path):
                paths.append(path)
                break
        else:
            if word in code and _SURELY_A_PATH.fullmatch(name) and ".." not in name:  # since moved, or still to come
                paths.append(normpath(name))
    return list(dict.fromkeys(paths))
