"""Which paths a decision governs. A scope is a list of paths and globs from the repository's root."""

import re
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cache, lru_cache
from pathlib import Path

from councilkit.repository.snapshot import at_or_below
from councilkit.support.errors import BadInput
from councilkit.support.text import split_globs

_WILD = re.compile(r"[*?\[{]")
# Web frameworks name folders and files `[id]` or `[[...rest]]`. `[0-9]`, `*.[ch]` and `[Mm]akefile` are sets.
_BRACKETED_NAME = re.compile(r"(?<![^/@+(\-])\[\[?(?!(?:\w-\w)+\])(?:\.\.\.)?[^\W\d][\w=-]*\]\]?(?![\w*?\[])")
_BRACES = re.compile(r"\{([^{}]*,[^{}]*)\}")
REGEXES: dict[str, str] = {}  # each glob as pathspec translates it, which takes long to import


def covered(scope: Sequence[str], paths: Sequence[str]) -> list[str]:
    """Those of the sorted `paths` that are in the scope.

    A plain path covers itself and all below it. A glob is read as in .gitignore, and `!` takes paths out again.
    """
    inside: set[str] = set()
    for entry in scope:
        matching = {path for pattern in _expanded(entry.removeprefix("!")) for path in _matching(pattern, paths)}
        inside = inside - matching if entry.startswith("!") else inside | matching
    return sorted(inside)


def anchor(entry: str) -> str:
    """The file or folder that an entry names before its first wildcard."""
    entry = entry.removeprefix("!").lstrip("/")
    wild = _first_wildcard(entry)
    return entry.rstrip("/") if wild is None else entry[:wild].rpartition("/")[0]


def moved(scope: Sequence[str], moves: Mapping[str, str]) -> list[str]:
    """The scope, with each renamed file or folder under its new name."""
    return [entry.replace(old, moves[old], 1) if (old := anchor(entry)) in moves else entry for entry in scope]


def portable(scope: Sequence[str]) -> list[str]:
    """Plain globs that cover at least as much, for tools that have no `!`, no braces and no way to escape."""
    globs = []
    for pattern in (one for entry in scope if entry[:1] != "!" for one in _expanded(entry) if not _BRACES.search(one)):
        if pattern in (".", "/", "**", "*"):
            return ["**"]
        anywhere = "/" not in pattern.rstrip("/") and _first_wildcard(pattern) is not None
        glob = _BRACKETED_NAME.sub(lambda name: re.sub(r"[\[\]]", "?", name[0]), pattern.strip("/"))
        glob = ("**/" if anywhere else "") + re.sub(r"[^\w./*?\[\]@+-]|(?<=--)-", "?", glob)
        may_be_folder = not re.search(r"(?:\*\*|[^/]\.[A-Za-z][\w\[\]]+|\*\.\S+)$", pattern)
        globs += [*(() if pattern.endswith("/") else [glob]), *([f"{glob}/**"] if may_be_folder else ())]
    return list(dict.fromkeys(globs))


def _first_wildcard(pattern: str) -> int | None:
    if "[" in pattern:
        pattern = _BRACKETED_NAME.sub(lambda name: "_" * len(name[0]), pattern)
    return match.start() if (match := _WILD.search(pattern)) else None


def _expanded(pattern: str) -> list[str]:
    """The pattern, and each form that its braces give it."""
    patterns = [pattern]
    for pair in list(_BRACES.finditer(pattern))[:4]:
        patterns += [form.replace(pair[0], word, 1) for form in patterns for word in pair[1].split(",")[:10]]
    return patterns


def _matching(pattern: str, paths: Sequence[str]) -> list[str]:
    """The sorted `paths` that one pattern matches, as a glob or as a plain name that holds a wildcard."""
    if pattern in (".", "/", "**"):
        return list(paths)
    named = at_or_below(pattern.removesuffix("/**").strip("/"), paths)
    if _first_wildcard(pattern.removesuffix("/**")) is None:
        return named
    near = at_or_below(folder, paths) if (folder := anchor(pattern)) else paths
    return [*named, *filter(_matcher(pattern), near)] if near else named


@lru_cache(maxsize=4096)
def _matcher(pattern: str) -> Callable[[str], bool]:
    try:
        with warnings.catch_warnings(action="ignore", category=FutureWarning):  # of a set such as `[[a]`
            search = re.compile(_as_regex(pattern)).search
    except re.error:  # no glob, so it was a name
        return lambda path: False
    return cache(lambda path: bool(search(path)))


def _as_regex(pattern: str) -> str:
    if pattern not in REGEXES:
        from pathspec.patterns.gitignore.spec import GitIgnoreSpecPattern

        escaped = _BRACKETED_NAME.sub(lambda name: re.sub(r"[\[\]]", r"\\\g<0>", name[0]), pattern)
        try:
            regex, includes = GitIgnoreSpecPattern.pattern_to_regex(escaped)
        except ValueError:  # no glob, so it was a name
            regex = includes = None
        REGEXES[pattern] = regex if regex and includes else "(?!)"
    return REGEXES[pattern]


def regexes_of(entries: Iterable[str]) -> dict[str, str]:
    """Each glob in these entries as a regular expression, for a later process to add to REGEXES."""
    patterns = {pattern for entry in entries for pattern in _expanded(entry.removeprefix("!"))}
    return {glob: _as_regex(glob) for glob in patterns if _first_wildcard(glob.removesuffix("/**")) is not None}


def tidy(entry: str) -> str:
    """A scope's entry with forward slashes, and without a leading `./`."""
    return re.sub(r"^(!?)(?:\./)+(?=.)", r"\1", entry.strip().replace("\\", "/"))


def split_scope(text: str) -> list[str]:
    return list(filter(None, map(tidy, split_globs(text))))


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
