"""The application: the API's routes and the console's files, behind the access check and under one set of headers."""

import mimetypes
from pathlib import Path

from fastapi import APIRouter, Depends, FastAPI
from fastapi.responses import FileResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from councilkit import __version__
from councilkit.server.engine import ServerEngine
from councilkit.surfaces.loopback import HEALTH_REPLY, AccessCheck
from councilkit.surfaces.terminal.output import err
from councilkit.surfaces.web import problems
from councilkit.surfaces.web.file_routes import file_routes
from councilkit.surfaces.web.packet_routes import packet_routes
from councilkit.surfaces.web.responses import JsonAnswer
from councilkit.surfaces.web.run_routes import run_routes
from councilkit.surfaces.web.setting_routes import setting_routes

STATIC = Path(__file__).with_name("static")
_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self'; base-uri 'none';"
    " form-action 'none'; frame-ancestors 'none'; require-trusted-types-for 'script'; trusted-types rendered"
)
_ABOUT = (
    "Every route but `/api/health` needs `Authorization: Bearer TOKEN`. The token is what follows `#token=` in the"
    " address that `council serve` printed, or `COUNCIL_HTTP_TOKEN` if you set that."
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cross-origin-resource-policy", b"same-origin"),
    (b"cache-control", b"no-store"),
]


def build_app(engine: ServerEngine, cwd: Path, token: str) -> ASGIApp:
    app = FastAPI(
        title="council",
        version=__version__,
        description=_ABOUT,
        openapi_url="/api/openapi.json",
        docs_url=None,  # both of FastAPI's pages load from a CDN
        redoc_url=None,
        default_response_class=JsonAnswer,
        exception_handlers=problems.HANDLERS,
        # OTEL_ variables that were meant for another program must not send requests anywhere.
        telemetry={"tracing": False, "metrics": False, "logs": False, "auto_configure": False},
    )

    @app.get("/api/health", tags=["Server"], summary="Whether the server is up")
    async def health() -> dict[str, str]:
        """The one route that needs no token."""
        return HEALTH_REPLY

    # `AccessCheck` checks the token. This only tells readers of the OpenAPI document so.
    api = APIRouter(prefix="/api", dependencies=[Depends(HTTPBearer(auto_error=False))], responses=problems.DOCUMENTED)
    api.include_router(run_routes(engine, cwd))
    for routes in (packet_routes, file_routes, setting_routes):
        api.include_router(routes(engine.limits, cwd))
    app.include_router(api)

    @app.get("/", include_in_schema=False)
    @app.get("/docs", include_in_schema=False)
    async def console() -> FileResponse:
        return FileResponse(STATIC / "index.html")

    mimetypes.add_type("text/javascript", ".js")  # Windows' registry may say text/plain, which no browser would run
    app.mount("/static", StaticFiles(directory=STATIC))
    return _with_headers(AccessCheck(app, token, _is_public))


def _is_public(path: str) -> bool:
    return path in ("/", "/docs", "/api/health") or path.startswith("/static/")


def _with_headers(app: ASGIApp) -> ASGIApp:
    async def answer(scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        try:
            await app(scope, receive, send_with_headers)
        except Exception as error:  # already answered with 500; uvicorn would log its words, which could hold a key
            err(f"council: a request failed with an unexpected {type(error).__name__}.")

    return answer
