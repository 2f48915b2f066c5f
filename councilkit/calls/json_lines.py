"""Files of JSON lines that are only ever added to: the journals, and the ledger of pruned runs."""

import json
import os
from collections.abc import Generator, Mapping
from contextlib import suppress
from pathlib import Path
from typing import Any

TORN = (ValueError, LookupError, TypeError, ArithmeticError)  # what a damaged line raises in its reader


def read(path: Path) -> Generator[Any, None, None]:
    """Each line that is whole."""
    with path.open("rb") as file:
        for raw in file:
            with suppress(ValueError):
                yield json.loads(raw)


def append(path: Path, line: Mapping[str, Any], *, sync: bool = False) -> None:
    """Add a line to a file that only this user can read. After a torn line, it starts a new one."""
    with open(path, "a+b", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
        file.seek(max(file.tell() - 1, 0))
        start = b"" if file.read(1) in (b"", b"\n") else b"\n"
        file.write(start + json.dumps(line, default=str).encode() + b"\n")
        file.flush()
        if sync:
            os.fsync(file.fileno())
