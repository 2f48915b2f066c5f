"""What a reply asks for: evidence from the repository, and experiments."""

import re
import shlex
from collections.abc import Mapping
from typing import Any, cast

from councilkit.debate.replies import as_list, texts
from councilkit.model.experiments import Probe
from councilkit.model.exploring import VERBS, Wanted
from councilkit.support.text import one_line, plain

MAX_UNKNOWN_KEYS = 3
_KEYS = (*VERBS, "run", "done")


def asks_readably(text: str, data: Mapping[str, Any]) -> bool:
    """Whether the reply lists its requests, or says with `{}` that it has none. Prose alone may hide one."""
    return bool(read_requests(data) or data.keys() & _KEYS or re.search(r"\{\s*\}[\s`]*\Z", text))


def read_requests(data: Mapping[str, Any]) -> list[Wanted]:
    wanted = (Wanted(cast(Any, verb), text) for verb in VERBS for text in texts(data.get(verb)))
    return list(dict.fromkeys([*wanted, *_experiments(data)]))


def unknown_keys(data: Mapping[str, Any]) -> list[Wanted]:
    """The keys of a reply that look like requests, but are none that is served."""
    keys = [key for key, value in data.items() if value and key not in _KEYS]
    return [Wanted("key", key) for key in keys[:MAX_UNKNOWN_KEYS]]


def asks_again(text: str, data: Mapping[str, Any]) -> bool:
    """Whether the seat wants another round: it asked for something, or tried to, and did not say that it is done."""
    misspelt = any(isinstance(data[key.text], list) for key in unknown_keys(data))
    if misspelt or _experiments(data) or not asks_readably(text, data):  # a probe may need mending
        return True
    return bool(read_requests(data)) and str(data.get("done")).strip().lower() not in ("true", "yes")


def _experiments(data: Mapping[str, Any]) -> list[Wanted]:
    return [_experiment(row) for row in as_list(data.get("run")) if row]


def _experiment(row: Any) -> Wanted:
    """Read a seat's request for an experiment. An ill-formed one gets no command, so that the seat is told of it."""
    row = {str(key).lower(): value for key, value in row.items()} if isinstance(row, dict) else {"command": row}
    command, files = row.get("command"), _files(row.get("files") or {})
    if isinstance(command, list):
        command = shlex.join(map(str, command))
    probe = Probe(plain(command).strip(), files) if isinstance(command, str) and files is not None else Probe("")
    return Wanted("run", one_line(str(row.get("claim") or probe.command or "an experiment"), 300), probe)


def _files(given: Any) -> tuple[tuple[str, str], ...] | None:
    """A probe's files as (name, text), or None if ill-formed. An engine that enforces a schema sends a list."""
    if isinstance(given, list) and all(isinstance(row, dict) for row in given):
        given = {str(row.get("name") or row.get("path")): row.get("text", row.get("content")) for row in given}
    if not isinstance(given, dict) or not all(isinstance(text, str) for text in given.values()):
        return None
    # As plain text, so that what runs is what the packet shows.
    return tuple(
        (str(name).strip().removeprefix("./"), plain(text).removesuffix("\n") + "\n") for name, text in given.items()
    )
