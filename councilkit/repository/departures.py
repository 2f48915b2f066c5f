"""Files and folders that moved although their name is there: it came back, or a few files stayed behind."""

import os
from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from posixpath import basename

from councilkit.repository import renames
from councilkit.repository.commits import commit_of
from councilkit.repository.snapshot import Snapshot, at_or_below
from councilkit.repository.worktree import Tree
from councilkit.support.errors import BadInput
from councilkit.support.programs import git

_SAMPLE = 25  # of a folder's files, enough to tell whether most may be off the disk


@dataclass
class Departure:
    name: str
    places: list[str] | None  # where it is now; None if a partial clone cannot tell
    file_names: set[str]  # of all the repository, without their folders, just before it left


def departures(tree: Tree, names: Collection[str], since: str | None = None) -> list[Departure]:
    """Each time that one of these lost most of its files to one other place. `since` bounds the history."""
    if not (plain := sorted(filter(renames.is_plain, names))) or not (tree.root / ".git").exists():
        return []
    found = []
    with suppress(BadInput):  # no git, or no commit yet
        for commit, lost in _losses(tree, plain, since):
            parent = commit_of(tree.root, f"{commit}^" if commit else "HEAD")
            before = Snapshot.of_commit(tree.root, str(parent))
            files = set(map(basename, before.names))
            try:
                moves = renames.of_commit(tree.root, commit) if commit else renames.uncommitted(tree, lost)
            except BadInput:
                found += [Departure(name, None, files) for name in lost]
                continue
            for name, place in renames.destinations(moves, lost).items():
                held = at_or_below(name, before.names)
                moved = sum(file in moves for file in held)
                # A folder that was there already has other contents, and takes only the whole of this one's place.
                if moved == len(held) or (2 * moved > len(held) and not before.exists(place)):
                    found.append(Departure(name, _places(tree, place, commit), files))
    return found


def _places(tree: Tree, place: str, since: str | None) -> list[str] | None:
    """Where something that came to `place` is now."""
    later = departures(tree, [place], since) if since else []
    if any(one.places is None for one in later):
        return None
    now = place if tree.exists(place) else renames.follow(tree, [place], since).get(place)
    return list(dict.fromkeys([*([now] if now else []), *(name for one in later for name in one.places or ())]))


def _losses(tree: Tree, names: Sequence[str], since: str | None) -> Iterator[tuple[str | None, list[str]]]:
    """Each commit that removed most files of some of these, and None if what is not committed does.

    Finding renames is dear, so the history is first played backwards by names alone.
    """
    last = tree if isinstance(tree, Snapshot) and tree.commit else Snapshot.of_commit(tree.root, "HEAD")
    held = {name: set(at_or_below(name, last.names)) for name in names}
    if last is not tree and (lost := [name for name in names if _mostly_gone(tree, sorted(held[name]))]):
        yield None, lost
    for commit, added, removed in _history(tree, names, since):
        gone = Counter[str]()
        for file in (*added, *removed):
            for name in filter(held.__contains__, renames.upwards(file)):
                gone[name] += file in removed
                held[name].add(file) if file in removed else held[name].discard(file)
        if lost := [name for name, number in gone.items() if 2 * number > len(held[name])]:
            yield commit, lost


def _mostly_gone(tree: Tree, files: Sequence[str]) -> bool:
    sample = files[:: len(files) // _SAMPLE + 1]
    return 3 * sum(not tree.exists(file) for file in sample) > len(sample)


def _history(tree: Tree, names: Sequence[str], since: str | None) -> list[tuple[str, set[str], set[str]]]:
    """Newest first, each commit with the files that it added and removed."""
    words = ("--no-show-signature", "--no-follow", "--no-renames", "--diff-filter=AD", "--name-status", "-z")
    asked = os.fsencode("\n".join([*renames.tips_of(tree, since), "--", *names]) + "\n")
    listing = git(tree.root, "--literal-pathspecs", "log", *words, "--date-order", "--format=%H", "--stdin", feed=asked)
    commits: list[tuple[str, set[str], set[str]]] = []
    fields = iter(os.fsdecode(listing).split("\0")[:-1])
    for field in map(str.strip, fields):
        if field in ("A", "D"):
            commits[-1][1 if field == "A" else 2].add(next(fields))
        else:
            commits.append((field, set(), set()))
    return commits
