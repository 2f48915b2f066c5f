"""Ending while the embedded engine works. If its thread comes back while Python shuts down, the process aborts."""

import atexit
import os
import sys
import threading
from contextlib import suppress

ENGINE = threading.Lock()  # held while a thread is inside the engine: one reply at a time, across a server's runs

atexit.register(ENGINE.acquire)  # an abandoned reply stops at its next token


def without_waiting(code: int) -> int:
    """For the command: the engine's next token can be minutes away, so end with `code` in place of the shutdown."""
    if ENGINE.locked():
        for stream in filter(None, (sys.stdout, sys.stderr)):
            with suppress(OSError):
                stream.flush()
        atexit.register(os._exit, code)  # the last one registered runs first
    return code
