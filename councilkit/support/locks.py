"""One writer at a time in a folder, with nothing left there for git to see."""

import errno
import os
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from hashlib import sha256
from pathlib import Path

from councilkit.support.files import real, state_dir

PATIENCE = 60  # seconds; a holder needs a fraction of one
_BUSY = "another command is still changing files there"


def place_key(place: Path) -> str:
    """A name for what the state folder keeps about a place."""
    return sha256(os.fsencode(real(place))).hexdigest()[:32]


@contextmanager
def locked(*places: Path) -> Iterator[None]:
    """Lock these places against other processes and threads. The system frees a lock when its process dies."""
    with ExitStack() as held:
        for place in sorted(set(map(real, places))):  # in one order, so that no two wait for each other
            if not _lock_itself(place, held):
                _lock_by_file(place, held)
        yield


def _lock_itself(place: Path, held: ExitStack) -> bool:
    """Lock the file or folder itself, which writes nothing and holds between users. False where that cannot be done."""
    if sys.platform == "win32":
        return False
    import fcntl

    deadline = time.monotonic() + PATIENCE
    try:
        descriptor = os.open(place, os.O_RDONLY | os.O_NONBLOCK)
        held.callback(os.close, descriptor)
        while time.monotonic() < deadline:
            with suppress(BlockingIOError):
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
                return True
            time.sleep(0.01)
    except OSError:
        return False
    raise OSError(errno.EBUSY, _BUSY)


def _lock_by_file(place: Path, held: ExitStack) -> None:
    from filelock import FileLock, Timeout

    for folder in (state_dir(), state_dir() / "locks"):
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
    try:
        held.enter_context(FileLock(folder / place_key(place), timeout=PATIENCE, mode=0o600))
    except Timeout:
        raise OSError(errno.EBUSY, _BUSY) from None
