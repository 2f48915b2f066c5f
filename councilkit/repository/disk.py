"""Reading a file that may turn out to be a FIFO or a device."""

import os
import stat

_READING = os.O_RDONLY | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)  # opening a FIFO must not wait


def read_start(place: str, limit: int) -> bytes | None:
    """Up to `limit` bytes, or None for a folder, a FIFO or a device."""
    descriptor = os.open(place, _READING)
    try:
        facts = os.fstat(descriptor)
        return os.read(descriptor, min(limit, facts.st_size)) if stat.S_ISREG(facts.st_mode) else None
    finally:
        os.close(descriptor)
