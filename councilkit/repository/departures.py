"""Where the contents of a folder went, also if it was split, left a few files behind, or its name came back."""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from posixpath import basename

from councilkit.repository import renames
from councilkit.repository.commits import commit_of, is_partial
from councilkit.repository.snapshot import Snapshot, at_or_below
from councilkit.repository.worktree import Tree
from councilkit.support.errors import BadInput
from councilkit.support.programs import git_line

_SAMPLE = 25  # of a folder's files, enough to tell whether most may be off the disk


class Departure:
    """A file or folder that lost most of its files at one time, and where they are now."""

    def __init__(self, name: str, file_names: set[str], *, untraceable: bool = False) -> None:
        self.name = name
        self.file_names = file_names  # of all the repository, without their folders, just before it left
        self.places: list[str] = []  # where it is now, if most of it went to one place
        self.merged = False  # one of those was there already, so it holds other files too
        self.strays: dict[str, str] = {}  # its files that went elsewhere, with their names now
        self.untraceable = untraceable  # a partial clone lacks what it would take to tell


def departures(tree: Tree, names: Collection[str], since: str | None = None) -> list[Departure]:
    """Each time that one of these lost most of its files. `since` bounds the history."""
    if not (plain := sorted(filter(renames.is_plain, names))) or not (tree.root / ".git").exists():
        return []
    try:
        losses = list(_losses(tree, plain, since))
    except BadInput:  # no git, no commit yet, or a clone without its old trees
        unknown = plain if is_partial(tree.root) else []
        return [Departure(name, set(map(basename, tree.names)), untraceable=True) for name in unknown]
    return [departure for commit, lost in losses for departure in _traced(tree, commit, lost)]


def commit_before(tree: Tree, folders: Collection[str]) -> str | None:
    """A commit that has none of these folders yet, found in a few long strides. Older history need not be read."""
    commit, stride = tree.commit or ("HEAD" if (tree.root / ".git").exists() else None), 32
    while commit and (commit := commit_of(tree.root, f"{commit}~{stride}")):
        if git_line(tree.root, "--literal-pathspecs", "ls-tree", commit, "--", *folders) is None:
            break
        stride *= 2
    return commit


def _traced(tree: Tree, commit: str | None, lost: Sequence[str]) -> Iterator[Departure]:
    """Follow the `lost` paths from `commit` (None for what is not committed) through all later moves."""
    before = Snapshot.of_commit(tree.root, f"{commit}^" if commit else "HEAD")
    file_names = set(map(basename, before.names))
    try:
        moves = renames.of_commit(tree.root, commit) if commit else renames.uncommitted(tree, lost)
    except BadInput:
        yield from (Departure(name, file_names, untraceable=True) for name in lost)
        return
    for name in lost:
        held, departure = at_or_below(name, before.names), Departure(name, file_names)
        went = {file: moves[file] for file in held if file in moves and not at_or_below(name, [moves[file]])}
        place = renames.destinations(went, [name]).get(name)
        if place and takes_over(place, held, went, before):
            departure.places = list(_names_now(tree, [place], commit).values())
            departure.merged = any(map(before.exists, departure.places))
            for later in departures(tree, [place], commit) if commit else ():
                departure.places += later.places
                departure.strays |= {name + old.removeprefix(place): new for old, new in later.strays.items()}
                departure.merged |= later.merged
                departure.untraceable |= later.untraceable
            went = {file: then for file, then in went.items() if not at_or_below(place, [then])}
        now = _names_now(tree, went.values(), commit)
        departure.strays |= {file: now[then] for file, then in went.items() if then in now}
        yield departure


def takes_over(place: str, held: Sequence[str], moves: renames.Moves, before: Snapshot) -> bool:
    """Whether `place` replaces the folder that had the files `held`. If it already existed, it must get them all."""
    return not before.exists(place) or all(at_or_below(place, [moves.get(file, "")]) for file in held)


def _names_now(tree: Tree, names: Collection[str], since: str | None) -> renames.Moves:
    return {name: name for name in names if tree.exists(name)} | renames.follow(tree, names, since)


def _losses(tree: Tree, names: Sequence[str], since: str | None) -> Iterator[tuple[str | None, list[str]]]:
    """Each commit that removed most files of some of these, and None if what is not committed does.

    Finding renames is dear, so the history is first played backwards by names alone.
    """
    last = tree if isinstance(tree, Snapshot) and tree.commit else Snapshot.of_commit(tree.root, "HEAD")
    held = {name: set(at_or_below(name, last.names)) for name in names}
    if last is not tree and (lost := [name for name in names if _mostly_gone(tree, sorted(held[name]))]):
        yield None, lost
    history = _history(tree, names, since)
    while history and "D" not in history[-1][1].values():  # nothing before the oldest removal matters
        history.pop()
    for commit, changes in history:
        gone = Counter[str]()
        for file, change in changes.items():
            for name in filter(held.__contains__, renames.upwards(file)):
                if change == "D":
                    gone[name] += 1
                    held[name].add(file)
                else:
                    held[name].discard(file)
        if lost := [name for name, number in gone.items() if 2 * number > len(held[name])]:
            yield commit, lost


def _mostly_gone(tree: Tree, files: Sequence[str]) -> bool:
    sample = files[:: len(files) // _SAMPLE + 1]
    return not all(map(tree.exists, sample)) and 2 * sum(map(tree.exists, files)) < len(files)


def _history(tree: Tree, names: Sequence[str], since: str | None) -> list[tuple[str, dict[str, str]]]:
    """Newest first, each commit with the files that it added ("A") and removed ("D")."""
    commits: list[tuple[str, dict[str, str]]] = []
    options = ("--diff-filter=AD", "--name-status", "--format=%H")
    fields = iter(renames.log(tree.root, renames.tips_of(tree, since), names, *options))
    for word in map(str.strip, fields):
        if word in ("A", "D"):
            commits[-1][1][next(fields)] = word
        else:
            commits.append((word, {}))
    return commits
