"""The repository's files on disk, reached without leaving it. Plain strings: `Path` would double the time."""

import os
import stat
from collections.abc import Iterable
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from typing import Any

from councilkit.repository.commits import git_folder
from councilkit.repository.disk import read_start
from councilkit.repository.snapshot import MAX_FILE_BYTES, Snapshot, at_or_below
from councilkit.support.errors import BadInput
from councilkit.support.programs import git_fields

_REPARSE_POINT = 0x400  # how Windows marks a junction, which is a link in all but name


class WorkTree:
    """The files on disk, and from git those that a sparse checkout omits. It caches, so use it for one pass only."""

    commit = None

    def __init__(self, root: Path) -> None:
        self.root = root
        self.top = str(root).rstrip(os.sep) + os.sep
        self._direct = {"": True}

    def place(self, recorded: Any) -> str | None:
        """The real path of what a packet names, unless that leads out of the repository."""
        if not isinstance(recorded, str | int | float) or "\0" in str(recorded):
            return None
        name = str(recorded).replace("\\", "/")
        if self.is_direct(name):
            return self.top + name.replace("/", os.sep)
        place = os.path.realpath(os.path.join(self.top, name))  # noqa: PTH118
        # At a loop of links `realpath` stops following them, and may leave one in the rest of the path.
        settled = os.path.realpath(place) == place
        return place if settled and (place + os.sep).startswith(self.top) else None

    @cached_property
    def listed(self) -> list[str] | None:
        """What git tracks or would track, sorted, even if just deleted. None where git is absent or distrusts it."""
        with suppress(BadInput):
            if (self.root / ".git").exists():
                return sorted(dict.fromkeys(git_fields(self.root, "ls-files", "-z", "-co", "--exclude-standard")))
        return None

    @cached_property
    def names(self) -> list[str]:
        """Those of the listed files that are there."""
        return [name for name in self.listed or () if self._is_there(name)]

    @cached_property
    def omitted(self) -> Snapshot:
        """The files that a sparse checkout leaves off the disk."""
        if not (git_folder(self.root) / "info" / "sparse-checkout").exists() or self.listed is None:
            return Snapshot(self.root, {})
        rows = git_fields(self.root, "ls-files", "-tz")
        names = {row[2:] for row in rows if row.startswith("S ") and not os.path.lexists(self.top + row[2:])}
        entries = Snapshot.of_index(self.root).entries
        return Snapshot(self.root, {name: entries[name] for name in names})

    def exists(self, name: str) -> bool:
        """Whether there is such a file or folder. A folder that holds only what git ignores does not count."""
        if self.listed is None or not os.path.isdir(self.top + name):  # noqa: PTH112
            return os.path.lexists(self.top + name) or self.omitted.exists(name)
        return name in ("", ".") or any(map(self._is_there, at_or_below(name.rstrip("/"), self.listed)))

    def _is_there(self, name: str) -> bool:
        return os.path.lexists(self.top + name) or name in self.omitted.entries

    def read(self, name: str, limit: int = MAX_FILE_BYTES) -> bytes | None:
        with suppress(OSError):
            if place := self.place(name):
                return read_start(place, limit)
        return self.omitted.read(name)

    def fetch(self, names: Iterable[str]) -> None:
        """Read ahead those that are not on disk."""
        self.omitted.fetch(names)

    def is_direct(self, name: str) -> bool:
        """Whether the path goes straight down from the root to something that is there, through no link."""
        folder, _, last = name.rpartition("/")
        if name.startswith("/") or name.count("/") > 100 or last in ("", ".", ".."):
            return False
        if folder not in self._direct:
            self._direct[folder] = self.is_direct(folder)
        if not self._direct[folder]:
            return False
        try:
            facts = os.lstat(self.top + name)
        except OSError:
            return False
        if os.name == "nt" and getattr(facts, "st_file_attributes", 0) & _REPARSE_POINT:
            return os.path.realpath(self.top + name) == os.path.normpath(self.top + name)  # as OneDrive's files are
        return not stat.S_ISLNK(facts.st_mode)


Tree = WorkTree | Snapshot
