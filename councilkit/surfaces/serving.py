"""What the two servers share: their flags as the engine's limits, and answers and errors that are safe to send."""

import json
import re
from argparse import Namespace
from typing import Any

from councilkit.engine.history import HistoryEntry
from councilkit.model.choices import BACKENDS, KEY_SOURCES
from councilkit.secrets.own_keys import own_guard
from councilkit.server.engine import ServerEngine
from councilkit.server.limits import ServerLimits
from councilkit.server.workspaces import Workspaces
from councilkit.support.errors import BadInput, CouncilError
from councilkit.support.messages import Wording, worded
from councilkit.support.text import plain
from councilkit.support.values import choose, positive
from councilkit.surfaces.wording import flag


def start_engine(args: Namespace, wording: Wording, workspaces: Workspaces, **allowed: bool) -> ServerEngine:
    """The engine of a server, with the limits from its flags. `allowed` has those that only one server offers."""
    limits = ServerLimits(
        workspaces=workspaces,
        ceiling=positive("max_cost", args.max_cost),
        total=None if args.total_cost is None else positive("total_cost", args.total_cost),
        at_once=int(positive("max_runs", args.max_runs)),
        keys=choose("--keys value", args.keys, KEY_SOURCES),
        backend=args.backend and choose("backend", args.backend, BACKENDS),
        allow_unpriced=args.allow_unpriced,
        allow_urls=args.allow_urls,
        allow_experiments=args.allow_experiments,
        **allowed,
    )
    return ServerEngine(wording, limits)


def why_not_resumable(run: HistoryEntry, limits: ServerLimits) -> str | None:
    try:
        limits.take_over(run.id)
    except BadInput as error:
        return own_guard().mask(plain(worded(error.cause, flag)))
    return None


def unicode_json(data: Any) -> str:
    """JSON that every client can read. A file name that is not UTF-8 has U+FFFD for each byte that is at fault."""
    return re.sub("[\ud800-\udfff]", "\ufffd", json.dumps(data, ensure_ascii=False, allow_nan=False))


def explain(error: CouncilError, wording: Wording) -> str:
    return own_guard().mask(plain(worded(error.message, wording)))
