"""Serving on loopback. A server here spends money and reads files, so every request is checked first."""

import hmac
import os
import re
import secrets
import socket
from collections.abc import Awaitable, Callable

from starlette.datastructures import Headers
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from councilkit import __version__
from councilkit.briefing import limits
from councilkit.support.errors import BadInput

# The largest document and all the text that a brief may hold, as base64.
MAX_BODY_BYTES = (limits.MAX_DOCUMENT_BYTES + limits.MAX_TOTAL_BYTES) * 4 // 3
HEALTH_REPLY = {"status": "ok", "version": __version__}
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?", re.IGNORECASE)


def find_token() -> tuple[str, bool]:
    """The token, and whether it was made just now. One that the user chose is never printed."""
    if chosen := os.environ.get("COUNCIL_HTTP_TOKEN", "").strip():
        if not re.fullmatch(r"[!-~]+", chosen):
            raise BadInput("COUNCIL_HTTP_TOKEN may hold only printable ASCII, without spaces.")
        return chosen, False
    # In the environment the secret guard knows it, so the server's own log cannot carry it into a brief.
    token = os.environ["COUNCIL_HTTP_TOKEN"] = secrets.token_urlsafe(24)
    return token, True


class AccessCheck:
    """ASGI middleware: a foreign Host or Origin gets 403, a missing token 401, and too large a body 413."""

    def __init__(self, app: ASGIApp, token: str, is_public: Callable[[str], bool]) -> None:
        self._app = RequestBodyLimitMiddleware(app, MAX_BODY_BYTES)  # for a chunked body, which states no length
        self._token = token.encode()
        self._is_public = is_public

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "http" and (refusal := self._refusal(scope)):
            status, detail = refusal
            await JSONResponse({"detail": detail, "field": None}, status)(scope, receive, send)
        elif scope["type"] in ("http", "lifespan"):
            await self._app(scope, receive, send)

    def _refusal(self, scope: Scope) -> tuple[int, str] | None:
        headers = Headers(scope=scope)
        host = headers.get("host", "")
        # A foreign Host is DNS rebinding; a foreign Origin is another site's page, even one on this machine.
        if not _LOOPBACK.fullmatch(host) or headers.get("origin", f"http://{host}") != f"http://{host}":
            return 403, "This server answers only its own pages, and programs on this machine."
        scheme, _, token = headers.get("authorization", "").partition(" ")
        known = scheme.lower() == "bearer" and hmac.compare_digest(token.strip().encode("latin-1"), self._token)
        if not (known or self._is_public(scope["path"])):
            return 401, "Send the server's token as `Authorization: Bearer TOKEN`."
        if int(headers.get("content-length", 0)) > MAX_BODY_BYTES:
            return 413, f"The request is over the limit of {MAX_BODY_BYTES // limits.MB} MB."
        return None


def listen(port: int) -> socket.socket:
    """Bind the port before the server starts, so that a taken one is a clear error and port 0 can be announced."""
    try:
        return socket.create_server(("127.0.0.1", port), backlog=256)
    except (OSError, OverflowError) as error:
        raise BadInput(f"Port {port} cannot be used: {error}. Choose another --port.") from None


async def serve_until_stopped(app: ASGIApp, listener: socket.socket, on_stop: Callable[[], Awaitable[None]]) -> None:
    """Serve the app until a signal. `on_stop` runs before the wait for open responses, so that it can end them."""
    import uvicorn

    class Server(uvicorn.Server):
        async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
            await on_stop()
            await super().shutdown(sockets)

    config = uvicorn.Config(app, log_level="warning", access_log=False, timeout_graceful_shutdown=2, ws="none")
    await Server(config).serve([listener])
