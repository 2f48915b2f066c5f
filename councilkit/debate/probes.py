"""The experiments that a reply asks for."""

import shlex
from collections.abc import Mapping
from typing import Any

from councilkit.model.experiments import Probe
from councilkit.model.exploring import Wanted
from councilkit.support.text import one_line, plain


def runs_in(data: Mapping[str, Any]) -> list[Wanted]:
    """One that is ill-formed is kept with no command, so that its seat is told what is wrong."""
    rows = data.get("run") or []
    return [_wanted(row) for row in (rows if isinstance(rows, list) else [rows]) if row]


def _wanted(row: Any) -> Wanted:
    row = {str(key).lower(): value for key, value in row.items()} if isinstance(row, dict) else {"command": row}
    command, files = row.get("command"), _files(row.get("files") or {})
    if isinstance(command, list):
        command = shlex.join(map(str, command))
    probe = Probe(plain(command).strip(), files) if isinstance(command, str) and files is not None else Probe("")
    return Wanted("run", one_line(str(row.get("claim") or probe.command or "an experiment"), 300), probe)


def _files(given: Any) -> tuple[tuple[str, str], ...] | None:
    """An engine that enforces a schema gives a list of names and texts, since it can have no free keys."""
    if isinstance(given, list) and all(isinstance(row, dict) for row in given):
        given = {str(row.get("name") or row.get("path")): row.get("text", row.get("content")) for row in given}
    if not isinstance(given, dict) or not all(isinstance(text, str) for text in given.values()):
        return None
    # As plain text, so that what runs is what the packet shows.
    return tuple(
        (str(name).strip().removeprefix("./"), plain(text).removesuffix("\n") + "\n") for name, text in given.items()
    )
