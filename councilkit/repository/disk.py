"""Reading a file that may turn out to be a FIFO or a device."""

import os
import stat

_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)  # opening a FIFO must not wait
_NO_LINK = getattr(os, "O_NOFOLLOW", 0)
_SMALL = 2**16


def read_small(place: str) -> bytes | None:
    """A small file that is no link, in the fewest system calls. None for anything else, and for any failure."""
    try:
        if not _NO_LINK and os.path.islink(place):  # noqa: PTH114
            return None
        descriptor = os.open(place, _READING | _NO_LINK)
        try:
            data = os.read(descriptor, _SMALL)
        finally:
            os.close(descriptor)
    except OSError:
        return None
    return data if 0 < len(data) < _SMALL else None


def read_start(place: str, limit: int) -> bytes | None:
    """Up to `limit` bytes, or None for a folder, a FIFO or a device."""
    descriptor = os.open(place, _READING)
    try:
        facts = os.fstat(descriptor)
        return os.read(descriptor, min(limit, facts.st_size)) if stat.S_ISREG(facts.st_mode) else None
    finally:
        os.close(descriptor)
