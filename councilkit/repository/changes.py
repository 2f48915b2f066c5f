"""What changed: the files between a base and the index or the work tree, with their renames and their content."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from councilkit.repository import renames
from councilkit.repository.commits import being_merged, commit_of, empty_tree, merge_base, require_git
from councilkit.repository.snapshot import Entry, Snapshot
from councilkit.repository.worktree import Tree, WorkTree
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.programs import git_line


@dataclass(frozen=True)
class ChangedFile:
    old: str | None  # None for a new file
    new: str | None  # None for one that is removed
    also: tuple[str, ...] = ()  # what it is called on the base, which may have moved it since the branch left

    @property
    def path(self) -> str:
        return self.new or self.old or ""

    @property
    def names(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (self.new, self.old, *self.also))))


@dataclass
class Edit:
    """A changed file with its content. A side is None where the file does not exist."""

    file: ChangedFile
    before: bytes | None
    after: bytes | None
    merged: Sequence[bytes] = ()  # as the other sides of a merge in progress have it
    is_link: bool = False  # or a submodule: `after` only says what it points to

    @cached_property
    def old_text(self) -> str | None:
        return _text(self.before)

    @cached_property
    def new_text(self) -> str | None:
        return _text(self.after)

    @property
    def is_binary(self) -> bool:
        return (self.before is not None and self.old_text is None) or (self.after is not None and self.new_text is None)

    @cached_property
    def added(self) -> list[tuple[int, str]]:
        """Each new line, with its number. One that only moved within the file, or came with a merge, is not new."""
        new = lines_of(self.new_text)
        fresh = set(range(len(new)))
        for old in map(lines_of, (self.old_text, *map(_text, self.merged))):
            start, end = common_ends(old, new)
            left, unmatched = Counter(old[start : len(old) - end]), set()
            for at in range(start, len(new) - end):
                left[new[at]] -= 1
                if left[new[at]] < 0:
                    unmatched.add(at)
            fresh &= unmatched
        return [(at + 1, new[at]) for at in sorted(fresh)]

    @property
    def first_line(self) -> int | None:
        """The first line that it adds, or else the place of what it removes."""
        if self.added:
            return self.added[0][0]
        old, new = lines_of(self.old_text), lines_of(self.new_text)
        return min(common_ends(old, new)[0] + 1, len(new)) if new and old != new else None


def _text(data: bytes | None) -> str | None:
    with suppress(BadInput):
        return None if data is None else decode_any(data, "")[0].replace("\r\n", "\n")
    return None


def lines_of(text: str | None) -> list[str]:
    """The text's lines without their ends, split as git splits them."""
    return text.removesuffix("\n").split("\n") if text else []


def common_ends(old: Sequence[str], new: Sequence[str]) -> tuple[int, int]:
    """How many lines the two share at their start, and then at their end."""
    most = min(len(old), len(new))
    start = next((at for at in range(most) if old[at] != new[at]), most)
    return start, next((at for at in range(most - start) if old[-1 - at] != new[-1 - at]), most - start)


class Comparison:
    """From the merge base with `ref`, or else from the last commit; to the index if `staged`, else to the work tree.

    `before` is where the change starts, and `now` is where it ends. `base` is what it is to go into: the tip of `ref`.
    """

    def __init__(self, root: Path, ref: str | None, *, staged: bool = False) -> None:
        require_git(root)
        self.start = merge_base(root, ref) if ref is not None else commit_of(root, "HEAD") or empty_tree(root)
        self.before = self.base = Snapshot.of_commit(root, self.start)
        self._after = Snapshot.of_index(root) if staged else Snapshot.of_work_tree(root)
        self.now: Tree = self._after if staged else WorkTree(root)
        self.merging = [] if ref is not None else [Snapshot.of_commit(root, side) for side in being_merged(root)]
        if self.merging:
            self.before = self.base = self._with_merged()
        elif ref is not None and (tip := commit_of(root, ref)) and tip != self.start:
            self.base = Snapshot.of_commit(root, tip)
        self.files = self._files()

    def is_same(self, name: str, earlier: Snapshot) -> bool:
        """Whether git knows the file to be now as it is in `earlier`."""
        return name in earlier.entries and earlier.entries[name] == self._after.entries.get(name)

    def edits(self, files: Iterable[ChangedFile]) -> list[Edit]:
        files = list(files)
        self.before.fetch(file.old for file in files if file.old)
        for side in (self._after, *self.merging):
            side.fetch(file.new for file in files if file.new)
        return [
            Edit(
                file,
                self.before.content(file.old) if file.old else None,
                self._after.content(file.new) if file.new else None,
                [side.content(file.path) for side in self.merging if file.new in side.entries],
                file.new is not None and not self._after.is_file(file.new),
            )
            for file in files
        ]

    def _with_merged(self) -> Snapshot:
        """The last commit, with all that only the other side changed. That is not this change's doing."""
        root, ours = self.before.root, self.before.entries
        entries: dict[str, Entry | None] = dict(ours)
        for side in self.merging:
            shared = git_line(root, "merge-base", "HEAD", str(side.commit))
            was = Snapshot.of_commit(root, shared).entries if shared else {}
            for name in was.keys() | side.entries.keys():
                theirs = side.entries.get(name)
                if theirs != was.get(name) and (
                    ours.get(name) == was.get(name) or theirs == self._after.entries.get(name)
                ):
                    entries[name] = theirs
        return Snapshot(root, {name: entry for name, entry in entries.items() if entry})

    def _files(self) -> list[ChangedFile]:
        before, after = self.before, self._after
        gone, new = sorted(before.entries.keys() - after.entries), sorted(after.entries.keys() - before.entries)
        edited = [name for name, entry in after.entries.items() if before.entries.get(name, entry) != entry]
        before.fetch(name for name in edited if not after.entries[name].blob)
        moves = self._moves(gone, set(new))
        pairs: list[tuple[str | None, str | None]] = [(name, name) for name in edited if not self._is_undone(name)]
        pairs += [(name, moves.get(name)) for name in gone]
        pairs += [(None, name) for name in set(new).difference(moves.values())]
        on_base = self._names_on_base({name for pair in pairs for name in pair if name})
        files = [
            ChangedFile(*pair, tuple(on_base[name] for name in pair if name and name in on_base)) for pair in pairs
        ]
        return sorted(files, key=lambda file: file.path)

    def _is_undone(self, name: str) -> bool:
        """Whether an edit on disk has brought a file back to what it was. Git may check it out with CRLF."""
        mode, blob = self._after.entries[name]
        if blob or mode != self.before.entries[name].mode:
            return False
        was, now = self.before.content(name), self._after.content(name)
        return was in (now, now.replace(b"\r\n", b"\n"))

    def _moves(self, gone: list[str], new: set[str]) -> renames.Moves:
        """The renames: by the history, which knows a file that was moved and then rewritten, or else by content."""
        followed = renames.follow(self.now, gone, self.start) if new else {}
        came_from = {name: old for old, name in followed.items() if name in new}
        moves = {old: name for name, old in came_from.items()}
        rest = [name for name in gone if name not in moves]
        return moves | renames.by_content(self.before, rest, self._after, sorted(new - came_from.keys()))

    def _names_on_base(self, names: set[str]) -> renames.Moves:
        """The base's name for each of these files, where it has renamed one or its folder since the branch left it."""
        if self.base is self.before:
            return {}
        known = {place for name in names for place in renames.upwards(name) if self.before.exists(place)}
        moves = renames.follow(self.base, known, self.start)
        return {
            name: moves[place] + name.removeprefix(place)
            for name in names
            if (place := next((place for place in renames.upwards(name) if place in moves), None))
        }
