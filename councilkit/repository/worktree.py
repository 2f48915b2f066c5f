"""Reaching the files that packets name without leaving the repository. Plain strings: `Path` would double the time."""

import os
import stat
from contextlib import suppress
from pathlib import Path
from typing import Any

_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)  # opening a FIFO must not wait
_REPARSE_POINT = 0x400  # how Windows marks a junction, which is a link in all but name


class WorkTree:
    """It remembers which folders are links, so it is for one pass over the files."""

    def __init__(self, root: Path) -> None:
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

    def exists(self, name: str) -> bool:
        return os.path.lexists(self.top + name)

    def read(self, name: str, limit: int = 50 * 2**20) -> bytes | None:
        with suppress(OSError):
            if place := self.place(name):
                return read_start(place, limit)
        return None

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


def read_start(place: str, limit: int) -> bytes | None:
    """Up to `limit` bytes, or None for a folder, a FIFO or a device."""
    descriptor = os.open(place, _READING)
    try:
        facts = os.fstat(descriptor)
        return os.read(descriptor, min(limit, facts.st_size)) if stat.S_ISREG(facts.st_mode) else None
    finally:
        os.close(descriptor)
