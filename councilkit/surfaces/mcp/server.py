"""Starting and stopping the MCP server, on standard input and output or on loopback."""

import asyncio
import os
from argparse import Namespace
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from starlette.requests import Request
from starlette.responses import JSONResponse

from councilkit.server.engine import ServerEngine
from councilkit.server.workspaces import NO_ROOT, Workspaces
from councilkit.support.errors import BadInput
from councilkit.support.messages import worded
from councilkit.support.text import usd
from councilkit.surfaces import loopback
from councilkit.surfaces.mcp.parameters import NAMES
from councilkit.surfaces.mcp.toolbox import Toolbox
from councilkit.surfaces.serving import start_engine
from councilkit.surfaces.terminal.output import err
from councilkit.surfaces.wording import flag, server_wording

HEALTH = "/api/health"


def serve(args: Namespace) -> None:
    if not args.http and any(word.partition("=")[0] == "--port" for word in args.words):
        raise BadInput("--port goes with --http.")
    with TemporaryDirectory(prefix="council-") as empty:
        workspaces = Workspaces(args.root or (), Path(empty))
        allowed = {"allow_secrets": args.allow_secrets, "repo_access": args.repo_access}
        engine = start_engine(args, server_wording(NAMES), workspaces, **allowed)
        toolbox = Toolbox(engine)
        err(f"Workspace: {', '.join(map(str, workspaces.roots))}" if workspaces.roots else worded(NO_ROOT, flag))
        err(f"Ceiling {usd(engine.limits.ceiling)} a run, and {usd(engine.limits.total or 0)} in all.")
        with suppress(KeyboardInterrupt):  # the usual way to stop a server
            if args.http:
                asyncio.run(_over_http(toolbox, engine, args.port))
            else:
                asyncio.run(_over_stdio(toolbox, engine, tidy=Path(empty).rmdir))


async def _over_stdio(toolbox: Toolbox, engine: ServerEngine, tidy: Callable[[], None]) -> None:
    """Serve on standard input and output. Meanwhile the SDK keeps both to itself, so nothing else can use them."""
    serving = asyncio.create_task(toolbox.run_stdio_async())
    try:
        await asyncio.shield(serving)
    finally:
        await engine.close()
        if not serving.done():  # a signal; the SDK's thread that reads standard input cannot be interrupted
            tidy()
            os._exit(0)


async def _over_http(toolbox: Toolbox, engine: ServerEngine, port: int) -> None:
    token, made = loopback.find_token()
    toolbox.custom_route(HEALTH, methods=["GET"])(_health)
    # A run belongs to the server and not to a session, so there are no sessions to expire or to pile up.
    app = toolbox.streamable_http_app(stateless_http=True, max_request_body_size=loopback.MAX_BODY_BYTES)
    with loopback.listen(port) as listener:
        err(f"Serving MCP at http://127.0.0.1:{listener.getsockname()[1]}/mcp")
        err(f"Authorization: Bearer {token}" if made else "The token is the one in COUNCIL_HTTP_TOKEN.")
        checked = loopback.AccessCheck(app, token, is_public=lambda path: path == HEALTH)
        await loopback.serve_until_stopped(checked, listener, on_stop=engine.close)


async def _health(request: Request) -> JSONResponse:
    return JSONResponse(loopback.HEALTH_REPLY)
