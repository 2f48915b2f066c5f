"""Where files and folders that are gone went, as git sees it."""

import os
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from councilkit.support.errors import BadInput
from councilkit.support.programs import git

_RENAMES = ("-r", "-M", "-z", "--name-status", "--diff-filter=R")
_REMOVALS = ("log", "--format=%H", "-s", "--no-show-signature", "--no-follow", "--no-renames", "--diff-filter=D")
_MOST_MOVES = 20

Moves = dict[str, str]


def follow(root: Path, paths: Iterable[str], exists: Callable[[str], bool], commit: str | None = None) -> Moves:
    """The new name of each path that is gone and was renamed, by `commit`, or else by HEAD and what is staged.

    Git is asked about all of them at once, and not at all if none is gone.
    """
    lost = {path: path for path in paths if _is_plain(path) and not exists(path)}
    found: Moves = {}
    if not (lost and (root / ".git").exists()):
        return found
    with suppress(BadInput):  # no git, or no commit yet
        staged = [] if commit else _moves(git(root, "diff-index", "--cached", *_RENAMES, "HEAD"))
        for _ in range(_MOST_MOVES):
            went: Moves = {}
            for moves in reversed([*staged, *_committed(root, set(lost.values()), commit or "HEAD")]):
                went |= destinations(moves, set(lost.values()))
            lost = {path: went[name] for path, name in lost.items() if name in went}
            found |= {path: name for path, name in lost.items() if exists(name)}
            if not (lost := {path: name for path, name in lost.items() if path not in found}):
                break
    return found


def destinations(moves: Mapping[str, str], names: Collection[str]) -> Moves:
    """A folder has gone where most of its files went."""
    votes: dict[str, Counter[str]] = {}
    for old, new in moves.items():
        while old and new:
            if old in names:
                votes.setdefault(old, Counter())[new] += 1
            (old, _, last), (new, _, same) = old.rpartition("/"), new.rpartition("/")
            if last != same:
                break
    return {name: places.most_common(1)[0][0] for name, places in votes.items()}


def _is_plain(path: str) -> bool:
    return not ({"", ".", ".."} & set(path.split("/")) or {"\0", "\n", "\r"} & set(path))


def _committed(root: Path, names: Iterable[str], commit: str) -> list[Moves]:
    """The renames of each commit that removed one of these, newest first."""
    paths = os.fsencode("\n".join([commit, "--", *names]) + "\n")
    commits = git(root, "--literal-pathspecs", *_REMOVALS, "--stdin", feed=paths)
    return _moves(git(root, "diff-tree", "--stdin", *_RENAMES, feed=commits)) if commits else []


def _moves(listing: bytes) -> list[Moves]:
    each: list[Moves] = [{}]
    fields = iter(os.fsdecode(listing).split("\0")[:-1])
    for field in fields:
        if field.startswith("R"):
            old = next(fields)
            each[-1][old] = next(fields)
        else:  # the next commit's id
            each.append({})
    return each
