"""What an unfinished run keeps beside its journal: the request, so that it can be resumed, and its relay files.

These hold the user's own text, so they go when the run ends.
"""

import json
import shutil
from base64 import b64decode, b64encode
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import fields
from pathlib import Path
from typing import Any

from councilkit.calls import journal as journals
from councilkit.model.request import Request
from councilkit.model.source import Attachment
from councilkit.support.files import state_dir, write_atomically

_NOT_KEPT = ("gateway_token", "fresh", "resumes")


def folder(run_id: str) -> Path:
    return state_dir() / "pending" / run_id


def keep_request(run_id: str, request: Request) -> None:
    """Save the request, without its token. If that fails, the same request made again still finds the journal."""
    values = {name: value for name, value in vars(request).items() if name not in _NOT_KEPT}
    values["attachments"] = [[each.name, b64encode(each.data).decode(), each.is_text] for each in request.attachments]
    values["backend"] = "gateway" if request.gateway_token else request.backend  # the token alone may have chosen it
    values["piped"] = request.piped and b64encode(request.piped).decode()
    with suppress(OSError):
        folder(run_id).parent.mkdir(mode=0o700, exist_ok=True)
        write_atomically(folder(run_id) / "request.json", json.dumps(values, default=_plain), replace=True)


def _plain(value: Any) -> Any:
    return dict(value) if isinstance(value, Mapping) else str(value)


def kept_request(run_id: str) -> Request | None:
    """The saved request, or None if there is none or it is damaged."""
    try:
        values = json.loads((folder(run_id) / "request.json").read_bytes())
        values["attachments"] = [Attachment(name, b64decode(data), text) for name, data, text in values["attachments"]]
        values["piped"] = values["piped"] and b64decode(values["piped"])
        values["confine_to"] = values["confine_to"] and list(map(Path, values["confine_to"]))
        known = {item.name for item in fields(Request)}
        return Request(**{name: value for name, value in values.items() if name in known}, resumes=run_id)
    except (OSError, ValueError, KeyError, TypeError):
        return None


def sweep() -> None:
    """Remove the folders of runs that have ended. They are listed first, so a run that is starting is spared."""
    if folders := list((state_dir() / "pending").glob("*")):
        unfinished = {journals.run_id(path) for path in (state_dir() / "runs" / "unfinished").glob("*.jsonl")}
        for each in folders:
            if journals.RUN_ID.fullmatch(each.name) and each.name not in unfinished:
                shutil.rmtree(each, ignore_errors=True)
