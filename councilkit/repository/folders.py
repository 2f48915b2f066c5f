"""The files in a folder, or that match a glob, less what git ignores."""

import os
from collections.abc import Iterator
from contextlib import suppress
from fnmatch import fnmatch
from pathlib import Path

from councilkit.repository.commits import shared_folder
from councilkit.repository.ignoring import RuleFiles, is_ignored, parse_rules
from councilkit.support.errors import BadInput
from councilkit.support.files import repository_root
from councilkit.support.programs import git_line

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
    name = _with_slash(folder)
    return _descend(folder, [rule for rule in rules if rule[0] == name or not is_ignored(name, [rule])], {glob})


def _global_ignore_file(root: Path) -> Path:
    if named := git_line(root, "config", "--path", "--get", "core.excludesFile"):
        return root / named
    return Path(os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config") / "git" / "ignore"


def _excluded(folder: Path) -> RuleFiles:
    """The rules in `info/exclude`, if a repository starts here."""
    is_repository = os.path.exists(folder / ".git")  # noqa: PTH110  (Path.exists raises in a closed folder)
    return _rules(folder, shared_folder(folder) / "info" / "exclude") if is_repository else []


def _descend(folder: Path, rules: RuleFiles, globs: Globs) -> Iterator[Path]:
    rules = [*rules, *_rules(folder, folder / ".gitignore")]
    try:
        entries = sorted(os.scandir(folder), key=lambda entry: entry.name)
    except OSError as error:
        raise BadInput(f"{folder} cannot be read: {error.strerror}.") from None
    for entry in entries:
        path, is_folder = folder / entry.name, entry.is_dir(follow_symlinks=False)
        remaining = {rest for glob in globs for rest in _after(glob, entry.name)}
        name = _with_slash(path) if is_folder else path.as_posix()
        if not remaining or entry.name == ".git" or is_ignored(name, rules):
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


def _rules(folder: Path, file: Path) -> RuleFiles:
    """The file's rules, if it is there. Their patterns start from `folder`."""
    if not file.is_file():
        return []
    try:
        text = file.read_text("utf-8-sig", errors="replace")
    except OSError as error:
        raise BadInput(f"{file} cannot be read, so what it leaves out is not known: {error.strerror}.") from None
    if "\0" in text:
        raise BadInput(f"{file} is not UTF-8 text, so what it leaves out is not known. Save it as UTF-8.")
    well_formed = []
    for line in text.split("\n"):
        with suppress(ValueError):  # to git, a malformed line such as `bin\` matches nothing
            parse_rules([line])
            well_formed.append(line)
    return [(_with_slash(folder), parse_rules(well_formed))]


def _with_slash(folder: Path) -> str:
    return folder.as_posix().removesuffix("/") + "/"
