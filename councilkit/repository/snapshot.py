"""The repository's files as a commit or the index has them, or as they would be if all were staged."""

import os
from bisect import bisect_left
from collections.abc import Iterable, Sequence
from functools import cached_property
from io import BytesIO
from pathlib import Path
from typing import NamedTuple

from councilkit.repository.commits import UNFILTER, is_partial
from councilkit.repository.disk import read_start
from councilkit.support.errors import BadInput
from councilkit.support.programs import git, git_fields

MAX_FILE_BYTES = 50 * 2**20  # no brief takes a larger file
_MOST_BYTES = 2**30
FILE, PROGRAM, LINK, SUBMODULE, _ABSENT = "100644", "100755", "120000", "160000", "000000"  # git's modes


class NotFetched(BadInput):
    """A partial clone has the file's name and not its content."""


class Entry(NamedTuple):
    mode: str
    blob: str  # empty for content that is only on disk


class Snapshot:
    def __init__(self, root: Path, entries: dict[str, Entry], commit: str | None = None) -> None:
        self.root, self.entries, self.commit = root, entries, commit
        self._blobs: dict[str, bytes | None] = {}

    @classmethod
    def of_commit(cls, root: Path, commit: str) -> "Snapshot":
        entries = {name: Entry(mode, blob) for name, (mode, _, blob) in _rows(root, "ls-tree", "-rz", commit)}
        return cls(root, entries, commit)

    @classmethod
    def of_index(cls, root: Path) -> "Snapshot":
        """A snapshot of what is staged. A file with an unresolved conflict is there as our side has it."""
        rows = _rows(root, "ls-files", "-sz")
        return cls(root, {name: Entry(mode, blob) for name, (mode, blob, stage) in rows if stage in ("0", "2")})

    @classmethod
    def of_work_tree(cls, root: Path) -> "Snapshot":
        """The index, with the edits and the new files that are not staged. What a sparse checkout omits is kept."""
        entries = cls.of_index(root).entries
        # Unlike `git diff`, `git status` compares the content of a file whose timestamp alone has changed.
        words = ("--porcelain=v2", "-z", "--no-renames", "--untracked-files=all", "--ignore-submodules=dirty")
        for row in git_fields(root, "status", *words, settings=without_filters(root)):
            if row[0] == "?" and not row.endswith("/"):  # with a slash, it is another repository
                entries[row[2:]] = Entry(LINK if (root / row[2:]).is_symlink() else FILE, "")
            elif row[0] == "u" or (row[0] == "1" and row[3] != "."):  # in conflict, or edited since it was staged
                fields = row.split(" ", 10 if row[0] == "u" else 8)
                entries[fields[-1]] = Entry(fields[6 if row[0] == "u" else 5], "")
        return cls(root, {name: entry for name, entry in entries.items() if entry.mode != _ABSENT})

    @cached_property
    def names(self) -> list[str]:
        """Every file's name, sorted."""
        return sorted(self.entries)

    def exists(self, name: str) -> bool:
        """Whether it has such a file or folder."""
        return name in self.entries or name in ("", ".") or bool(at_or_below(name.rstrip("/"), self.names))

    def is_file(self, name: str) -> bool:
        """Whether it has a regular file of this name: no link, and no submodule."""
        return name in self.entries and self.entries[name].mode.startswith("100")

    def read(self, name: str) -> bytes | None:
        """A regular file's content. Links and submodules have none."""
        return self.content(name) if self.is_file(name) else None

    def content(self, name: str) -> bytes:
        """An entry's bytes as a diff shows them: for a link its target, and for a submodule its commit."""
        mode, blob = self.entries[name]
        if mode == SUBMODULE:
            return f"Subproject commit {blob or 'not staged'}\n".encode()
        if blob:
            self.fetch([name])
            if (data := self._blobs[blob]) is None:
                raise NotFetched(f"This clone lacks the content of {name}. {UNFILTER}")
            return data
        try:
            if mode == LINK and (self.root / name).is_symlink():
                return os.fsencode((self.root / name).readlink())
            return read_start(str(self.root / name), MAX_FILE_BYTES + 1) or b""
        except OSError as error:
            raise BadInput(f"{name} cannot be read: {error.strerror}.") from None

    def fetch(self, names: Iterable[str]) -> None:
        """Read these ahead, with one git command."""
        known = filter(None, map(self.entries.get, names))
        wanted = {blob for mode, blob in known if blob and mode != SUBMODULE and blob not in self._blobs}
        if not wanted:
            return
        try:
            self._load(wanted)
        except BadInput:  # git gives up at the first blob that a partial clone lacks
            if not is_partial(self.root):
                raise
            words = ("--batch-check=%(objectname)", "--batch-all-objects", "--unordered")
            here = set(git(self.root, "cat-file", *words, limit=_MOST_BYTES).decode().split())
            self._blobs |= dict.fromkeys(wanted - here)
            self._load(wanted & here)

    def _load(self, blobs: set[str]) -> None:
        answers = BytesIO(git(self.root, "cat-file", "--batch", feed="\n".join(blobs).encode(), limit=_MOST_BYTES))
        for blob in blobs:
            size = answers.readline().split()[-1]  # or the word "missing"
            self._blobs[blob] = answers.read(int(size) + 1)[:-1] if size.isdigit() else None


def at_or_below(name: str, paths: Sequence[str]) -> list[str]:
    """Those of the sorted `paths` that are this file, or are in this folder."""
    start = bisect_left(paths, name)
    inside = paths[bisect_left(paths, name + "/", start) : bisect_left(paths, name + "0", start)]  # "0" follows "/"
    return [name, *inside] if name in paths[start : start + 1] else list(inside)


def without_filters(root: Path) -> list[tuple[str, str]]:
    """Settings that turn off the repository's clean filters, which git would run to compare the work tree."""
    keys = git_fields(root, "config", "-z", "--name-only", "--list", settings=[("council.disarmed", "true")])
    if "council.disarmed" not in keys:
        raise BadInput("Reading a change needs git 2.31 or newer, which can be told not to run a repository's filters.")
    filters = [(key, "false" if key.endswith(".required") else "") for key in keys if key.startswith("filter.")]
    return [*filters, ("diff.autoRefreshIndex", "false")]


def _rows(root: Path, *command: str) -> Iterable[tuple[str, list[str]]]:
    """Each file that the git command lists, with the words before its name."""
    for row in git_fields(root, *command):
        facts, _, name = row.partition("\t")
        yield name, facts.split()
