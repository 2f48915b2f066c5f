"""Requests to a provider, and what their failures mean."""

from collections.abc import AsyncIterator, Mapping
from contextlib import asynccontextmanager
from typing import Any

import httpx2

from councilkit.model.seat import Route
from councilkit.providers.wire import Fault, classify
from councilkit.support.network import CONNECT_SECONDS, client_options


def async_client(route: Route, **more: Any) -> httpx2.AsyncClient:
    """Only connecting has a time limit here. The caller keeps the deadline."""
    timeout = httpx2.Timeout(None, connect=CONNECT_SECONDS)
    return httpx2.AsyncClient(timeout=timeout, **client_options(route.url, local=route.local), **more)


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
    except (httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError) as error:
        raise Fault("unreachable", str(error) or "no connection") from None
    except httpx2.HTTPError as error:
        raise Fault("transient", f"the connection broke: {str(error) or type(error).__name__}") from None


def look_up(route: Route, path: str, body: Mapping[str, Any] | None = None) -> Any:
    """A fact from a local server, or None when it has none to give. Raises Fault when nothing is listening."""
    try:
        with httpx2.Client(
            timeout=3, headers=_headers(route), **client_options(route.url, local=route.local)
        ) as client:
            response = client.post(route.url + path, json=body) if body else client.get(route.url + path)
            return response.json() if response.is_success else None
    except httpx2.ConnectError as error:
        raise Fault("unreachable", str(error)) from None
    except (httpx2.HTTPError, ValueError):
        return None
