"""Starting and stopping `council serve`."""

import asyncio
import threading
import webbrowser
from argparse import Namespace
from contextlib import suppress
from pathlib import Path

from councilkit.server.engine import ServerEngine
from councilkit.server.workspaces import Workspaces
from councilkit.support.files import real, repository_root
from councilkit.support.text import usd
from councilkit.surfaces.loopback import find_token, listen, serve_until_stopped
from councilkit.surfaces.serving import start_engine
from councilkit.surfaces.terminal.output import err, out
from councilkit.surfaces.web.app import build_app
from councilkit.surfaces.web.problems import WORDING


def engine_for(args: Namespace, cwd: Path) -> ServerEngine:
    return start_engine(args, WORDING, Workspaces([str(repository_root(cwd))], cwd, whole_history=True))


def serve(args: Namespace) -> None:
    cwd = real(Path.cwd())
    engine = engine_for(args, cwd)
    token, made_now = find_token()
    app = build_app(engine, cwd, token)
    with listen(args.port) as listener, suppress(KeyboardInterrupt):  # a signal is how a server is meant to end
        # A browser never sends the fragment, so the token is in no request line.
        address = f"http://127.0.0.1:{listener.getsockname()[1]}/" + (f"#token={token}" if made_now else "")
        err(f"The console is at this address, with a ceiling of {usd(engine.limits.ceiling)} a run. Ctrl-C stops it.")
        if not made_now:
            err("It will ask for the token in COUNCIL_HTTP_TOKEN.")
        out(address)
        if not args.no_open:
            threading.Thread(target=webbrowser.open, args=(address,), daemon=True).start()
        asyncio.run(serve_until_stopped(app, listener, engine.close))
    spent = usd(engine.allowance.spent)
    err(f"Stopped, with {spent} spent. Finished calls are saved: the same request pays only for the rest.")
