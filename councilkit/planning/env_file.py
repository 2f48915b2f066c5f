"""Variables from a file that the user names. No file is ever looked for."""

import io
import os
import re
from pathlib import Path

from dotenv.parser import parse_stream

from councilkit.support.errors import BadInput
from councilkit.support.files import read_text


def load_env_file(path: Path) -> None:
    """Set the file's variables, over the shell's. Values are taken as written, since a key may hold a `$`."""
    variables = {}
    for entry in parse_stream(io.StringIO(read_text(path))):
        if entry.key is None and not entry.error:
            continue
        if entry.value is None or "\0" in entry.value or not re.fullmatch(r"[A-Za-z_][\w.-]*", entry.key or ""):
            text = entry.original.string  # it may be a key, so only its place is named
            line = entry.original.line + text.count("\n", 0, len(text) - len(text.lstrip()))
            raise BadInput(f"{path}:{line} is not NAME=value.")
        if entry.value:  # a blank that was left in a template must not wipe out a key
            variables[str(entry.key)] = _as_meant(entry.value, entry.original.string)
    os.environ.update(variables)


def _as_meant(value: str, line: str) -> str:
    """A variable's value with a leading `~` expanded, and the backslashes of a quoted Windows path kept."""
    if windows := re.match(r'[^=]*=\s*"([A-Za-z]:\\[^"]*)"', line):
        return windows[1]
    return str(Path(value).expanduser()) if value.startswith("~/") else value
