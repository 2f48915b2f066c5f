"""Where files and folders that are gone went."""

import os
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
from contextlib import suppress
from itertools import takewhile
from operator import eq
from pathlib import Path

from councilkit.repository.commits import DEEPEN, UNFILTER, being_merged, is_partial, is_shallow
from councilkit.repository.snapshot import Snapshot, at_or_below
from councilkit.repository.worktree import Tree, WorkTree
from councilkit.support.errors import BadInput
from councilkit.support.programs import git_fields

_RENAMES = ("-r", "-M", "-l5000", "-z", "--name-status", "--diff-filter=R")
_LOG = ("--literal-pathspecs", "log", "--no-show-signature", "--no-follow", "--no-renames", "--date-order", "-z")
_MOST_MOVES = 20
_COMPARED_BYTES = 2**18
_COMMON = 20  # a line that more new files than this have says nothing of where a file went

Moves = dict[str, str]  # old name -> new name


def follow(tree: Tree, paths: Iterable[str], since: str | None = None) -> Moves:
    """The name in `tree` of each path that it lacks and that was renamed, in any number of steps.

    Git is asked about all of them at once, and not at all if none is gone. `since` bounds the history.
    """
    latest = {path: path for path in paths if is_plain(path) and not tree.exists(path)}  # each one's last known name
    found: Moves = {}
    if not (latest and (tree.root / ".git").exists()):
        return found
    tips = tips_of(tree, since)
    with suppress(BadInput):  # no git, no commit yet, or a clone of which `untraceable` tells
        staged = Moves() if tree.commit else _staged(tree.root)
        for _ in range(_MOST_MOVES):
            names, went = set(latest.values()), Moves()
            for moves in reversed([_unstaged(tree, names), staged, *_committed(tree.root, names, tips)]):
                went |= destinations(moves, names)  # the newest move wins
            renamed = {path: went[name] for path, name in latest.items() if name in went}
            found |= {path: name for path, name in renamed.items() if tree.exists(name)}
            latest = {path: name for path, name in renamed.items() if path not in found}
            if not latest:
                break
    return found


def tips_of(tree: Tree, since: str | None) -> list[str]:
    """The history that leads to a tree, as `git log` is told it."""
    tips = [tree.commit] if tree.commit else ["HEAD", *being_merged(tree.root)]
    return [*tips, f"^{since}"] if since else tips


def log(root: Path, tips: Sequence[str], names: Iterable[str], *options: str) -> list[str]:
    """What `git log` says of these paths, newest first. They go by standard input, which holds any number."""
    return git_fields(root, *_LOG, *options, "--stdin", feed=_as_lines([*tips, "--", *names]))


def of_commit(root: Path, commit: str) -> Moves:
    return _renames(root, "diff-tree", commit)[-1]


def uncommitted(tree: Tree, names: Iterable[str]) -> Moves:
    """All that is staged, and what was moved on disk out of these."""
    return _staged(tree.root) | _unstaged(tree, names)


def upwards(name: str) -> Iterable[str]:
    """The path, and each folder above it."""
    while name:
        yield name
        name = name.rpartition("/")[0]


def cannot_follow(path: str, kind: str) -> str:
    cure = DEEPEN if kind == "shallow" else UNFILTER
    return f"This {kind} clone cannot tell whether {path} was renamed. {cure}"


def untraceable(tree: Tree, paths: Iterable[str]) -> dict[str, str]:
    """The missing paths whose renames this clone cannot follow, each with a message that gives the remedy."""
    shallow, partial = is_shallow(tree.root), is_partial(tree.root)
    lost = {path for path in paths if is_plain(path) and not tree.exists(path)} if shallow or partial else set()
    commit, unknown = tree.commit or "HEAD", {}
    if lost and partial:
        try:
            _committed(tree.root, lost, [commit])
        except BadInput:
            unknown = {path: cannot_follow(path, "partial") for path in lost}
    if lost and shallow:  # what its own history has held cannot have been renamed before that
        removed = log(tree.root, [commit], [], "--diff-filter=D", "--format=", "--name-only")
        ever_held = sorted({*removed, *Snapshot.of_commit(tree.root, commit).names})
        unknown |= {path: cannot_follow(path, "shallow") for path in lost if not at_or_below(path, ever_held)}
    return unknown


def destinations(moves: Mapping[str, str], names: Collection[str]) -> Moves:
    """Where each of these files or folders went. A folder has gone where most of its files went."""
    votes: dict[str, Counter[str]] = {}
    for old, new in moves.items():
        is_file = True  # it may get a new name as its folder moves
        while old and new:
            if old in names and old != new:
                votes.setdefault(old, Counter())[new] += 1
            (old, _, last), (new, _, same) = old.rpartition("/"), new.rpartition("/")
            if last != same and not is_file:
                break
            is_file = False
    return {name: places.most_common(1)[0][0] for name, places in votes.items()}


def by_content(before: Snapshot, gone: Sequence[str], after: Snapshot, new: Sequence[str]) -> Moves:
    """Pair removed files with new ones that share half their lines. Git does so only for files that it has stored."""
    if not (gone and new):
        return {}
    before.fetch(gone)
    after.fetch(new)
    lines = {name: _lines(after.content(name)) for name in new}
    holders, namesakes = defaultdict(list), defaultdict(list)
    for name, own in lines.items():
        namesakes[name.rpartition("/")[2]].append(name)
        for line in own:
            holders[line].append(name)
    pairs = []
    for old in gone:
        own, same_name = _lines(before.content(old)), namesakes[old.rpartition("/")[2]]
        near = Counter(name for line in own if len(holders[line]) <= _COMMON for name in holders[line])
        for name in {*(name for name, _ in near.most_common(_COMMON)), *same_name[:_COMMON]}:
            shared, most = len(own & lines[name]), max(len(own), len(lines[name]))
            if 2 * shared >= most and (shared or name in same_name):
                tail = list(takewhile(bool, map(eq, reversed(old), reversed(name))))  # to break ties
                pairs.append((shared / most if most else 1, len(tail), old, name))
    moves, taken = Moves(), set()
    for _, _, old, name in sorted(pairs, reverse=True):
        if old not in moves and name not in taken:
            moves[old] = name
            taken.add(name)
    return moves


def _lines(data: bytes) -> set[bytes]:
    return set(map(bytes.strip, data[:_COMPARED_BYTES].splitlines())) - {b""}


def is_plain(path: str) -> bool:
    """Whether the path is written as git lists one, and fits on a line."""
    return not ({"", ".", ".."} & set(path.split("/")) or {"\0", "\n", "\r"} & set(path))


def _staged(root: Path) -> Moves:
    return _renames(root, "diff-index", "--cached", "HEAD")[-1]


def _unstaged(tree: Tree, lost: Iterable[str]) -> Moves:
    """What was moved on disk, and git has not been told."""
    if not isinstance(tree, WorkTree):
        return {}
    if not (gone := {file for name in lost for file in at_or_below(name, tree.listed or ()) if not tree.exists(file)}):
        return {}
    index, now = Snapshot.of_index(tree.root), Snapshot.of_work_tree(tree.root)
    new = [name for name, entry in now.entries.items() if not entry.blob and name not in index.entries]
    return by_content(index, sorted(gone & index.entries.keys()), now, new)


def _committed(root: Path, names: Iterable[str], tips: Sequence[str]) -> list[Moves]:
    """The renames of each commit that removed one of these, newest first."""
    # Without --full-history, git passes over a merged branch that made and removed a file.
    commits = log(root, tips, names, "--diff-filter=D", "--full-history", "--format=%H", "-s")
    return _renames(root, "diff-tree", "--stdin", feed=_as_lines(commits)) if commits else []


def _as_lines(words: Iterable[str]) -> bytes:
    return os.fsencode("\n".join(words) + "\n")


def _renames(root: Path, command: str, *words: str, feed: bytes = b"") -> list[Moves]:
    """What one of git's diff commands finds renamed, in each commit."""
    each: list[Moves] = [{}]
    fields = iter(git_fields(root, command, *_RENAMES, *words, feed=feed))
    for field in fields:
        if field.startswith("R"):
            old = next(fields)
            each[-1][old] = next(fields)
        else:  # the next commit's id
            each.append({})
    return each
