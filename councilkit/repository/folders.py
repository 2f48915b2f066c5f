"""The files in a folder, or that match a glob, less what git ignores."""

import os
from collections.abc import Iterator, Sequence
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path
from typing import Any

from pathspec import GitIgnoreSpec

from councilkit.repository.commits import git_folder
from councilkit.support.errors import BadInput
from councilkit.support.files import read_text, repository_root
from councilkit.support.programs import git_line

Rules = Sequence[tuple[Path, GitIgnoreSpec]]  # each with the folder that its patterns start from
Globs = set[tuple[str, ...]]  # what remains to be matched, level by level; () takes everything below


def walk(folder: Path, glob: tuple[str, ...], project: Path) -> Iterator[Path]:
    """The files, by name and one at a time, so that a huge tree is refused as soon as it passes a limit."""
    root = repository_root(folder)
    if not (root / ".git").exists() and folder.is_relative_to(project):
        root = project
    rules = _rules(root, _global_ignore_file(root)) + _excluded(root)
    for parent in reversed(folder.parents):
        if parent.is_relative_to(root):
            rules += _rules(parent, parent / ".gitignore")
    # Naming an ignored folder is asking for it.
    rules = [rule for rule in rules if rule[0] == folder or not _ignored(folder, [rule], is_folder=True)]
    return _descend(folder, rules, {glob})


def _global_ignore_file(root: Path) -> Path:
    if named := git_line(root, "config", "--path", "--get", "core.excludesFile"):
        return root / named
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git" / "ignore"


def _excluded(folder: Path) -> list[tuple[Path, GitIgnoreSpec]]:
    """The rules in `info/exclude`, if a repository starts here. Linked work trees and submodules point to theirs."""
    store = git_folder(folder)
    if os.path.isfile(shared := store / "commondir"):  # noqa: PTH113  (Path.is_file raises in a closed folder)
        store /= read_text(shared).strip()
    return _rules(folder, store / "info" / "exclude") if os.path.isdir(store) else []  # noqa: PTH112


def _descend(folder: Path, rules: Rules, globs: Globs) -> Iterator[Path]:
    rules = [*rules, *_rules(folder, folder / ".gitignore")]
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise BadInput(f"{folder} cannot be read: {error.strerror}.") from None
    for entry in entries:
        path, is_folder = folder / entry.name, entry.is_dir(follow_symlinks=False)
        remaining = {rest for glob in globs for rest in _after(glob, entry.name)}
        if not remaining or entry.name == ".git" or _ignored(path, rules, is_folder=is_folder):
            continue
        if is_folder:
            yield from _descend(path, [*rules, *_excluded(path)], remaining)
        elif () in remaining:
            yield path


def _after(glob: tuple[str, ...], name: str) -> Iterator[tuple[str, ...]]:
    """What can remain of a glob past this name. As when a shell expands it, a folder that matches is taken whole."""
    if not glob:
        yield ()
    elif glob[0] == "**":
        yield glob
        yield from _after(glob[1:], name)
    elif fnmatch(name, glob[0]):
        yield glob[1:]


def _rules(base: Path, file: Path) -> list[tuple[Path, GitIgnoreSpec]]:
    if not file.is_file():
        return []
    try:
        lines = file.read_text("utf-8-sig", errors="replace").split("\n")
    except OSError as error:
        raise BadInput(f"{file} cannot be read, so what it leaves out is not known: {error.strerror}.") from None
    if any("\0" in line for line in lines):
        raise BadInput(f"{file} is not UTF-8 text, so what it leaves out is not known. Save it as UTF-8.")
    patterns: list[Any] = []
    for line in lines:
        with suppress(ValueError):  # to git, a malformed line such as `bin\` matches nothing
            patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
    return [(base, GitIgnoreSpec(patterns, backend="simple"))]  # with RE2, a name that is not UTF-8 would raise


def _ignored(path: Path, rules: Rules, *, is_folder: bool) -> bool:
    """Whether git would ignore it. The nearest ignore file with a matching rule decides."""
    for base, spec in reversed(rules):
        name = path.relative_to(base).as_posix()
        verdict = spec.check_file(f"{name}/" if is_folder else name).include
        if verdict is not None:
            return verdict
    return False
