"""Requests to a provider, and what their failures mean."""

import ssl
from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any
from urllib.parse import urlsplit

import httpx2

from councilkit.model.seat import Route
from councilkit.providers.wire import Fault, classify, mapping
from councilkit.support.network import CONNECT_SECONDS, client_options, proxy_for


def async_client(route: Route, **more: Any) -> httpx2.AsyncClient:
    """A client for this route, with a time limit only on connecting. The caller keeps the deadline."""
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
    return httpx2.AsyncClient(timeout=timeout, **client_options(route.url, local=route.direct), **more)


def _headers(route: Route) -> dict[str, str]:
    return dict(route.headers) | ({"Authorization": f"Bearer {route.key}"} if route.key else {})


@asynccontextmanager
async def post(route: Route, path: str, body: Mapping[str, Any]) -> AsyncIterator[httpx2.Response]:
    """A successful response, still streaming."""
    try:
        async with (
            async_client(route, headers=_headers(route)) as client,
            client.stream("POST", route.url + path, json=body) as response,
        ):
            if not response.is_success:
                await response.aread()
                raise classify(response.status_code, response.text, response.headers)
            yield response
    except httpx2.HTTPError as error:
        raise connection_fault(route, error) from None


def connection_fault(route: Route, error: BaseException) -> Fault:
    """Tell a connection that broke from one that was never made, and that from a certificate that is not trusted."""
    if not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout | httpx2.ProxyError):
        return Fault("transient", f"the connection broke: {str(error) or type(error).__name__}")
    words = str(error) or "no connection"
    cause: BaseException | None = error
    while cause and not isinstance(cause, ssl.SSLCertVerificationError):
        cause = cause.__cause__ or cause.__context__
    if variable := proxy_for(route.url, local=route.direct)[0]:
        words += f", through the proxy in {variable}"
    return Fault("certificate" if cause else "unreachable", words)


def listing(route: Route, path: str, key: str) -> list[Mapping[str, Any]]:
    """The models on a local server. Raises Fault if what listens there does not answer as a model server does."""
    page = look_up(route, path)
    if isinstance(page, dict) and isinstance(page.get(key), list):
        return list(map(mapping, page[key]))
    raise Fault("rejected", f"what answers at {urlsplit(route.url).netloc} does not list models as {route.label} does")


def look_up(route: Route, path: str, body: Mapping[str, Any] | None = None) -> Any:
    """A fact from a local server, or None when it has none to give. Raises Fault when it cannot be asked."""
    try:
        with httpx2.Client(
            timeout=3, headers=_headers(route), **client_options(route.url, local=route.direct)
        ) as client:
            response = client.post(route.url + path, json=body) if body else client.get(route.url + path)
            if response.status_code == 401:
                raise Fault("auth", f"what answers at {urlsplit(route.url).netloc} wants a key")
            return response.json() if response.is_success else None
    except httpx2.ConnectError as error:
        fault = connection_fault(route, error)
        if fault.kind == "unreachable":
            fault.words = f"nothing answers at {urlsplit(route.url).netloc}"
        raise fault from None
    except (httpx2.HTTPError, ValueError):
        return None
