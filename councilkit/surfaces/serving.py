"""What the two servers share: their flags as the engine's limits, and errors that are safe to send."""

from argparse import Namespace

from councilkit.engine.engine import ServerEngine
from councilkit.engine.limits import ServerLimits
from councilkit.engine.workspaces import Workspaces
from councilkit.model.choices import BACKENDS, KEY_SOURCES
from councilkit.secrets.guard import environment_guard
from councilkit.support.errors import CouncilError
from councilkit.support.messages import Wording, worded
from councilkit.support.text import plain
from councilkit.support.values import choose, positive


def start_engine(args: Namespace, wording: Wording, workspaces: Workspaces) -> ServerEngine:
    limits = ServerLimits(
        workspaces=workspaces,
        ceiling=positive("max_cost", args.max_cost),
        total=None if args.total_cost is None else positive("total_cost", args.total_cost),
        at_once=int(positive("max_runs", args.max_runs)),
        keys=choose("--keys value", args.keys, KEY_SOURCES),
        backend=args.backend and choose("backend", args.backend, BACKENDS),
        allow_unpriced=args.allow_unpriced,
        allow_secrets=getattr(args, "allow_secrets", False),
        allow_urls=args.allow_urls,
        repo_access=getattr(args, "repo_access", False),
    )
    return ServerEngine(wording, limits)


def explain(error: CouncilError, wording: Wording) -> str:
    return environment_guard().mask(plain(worded(error.message, wording)))
