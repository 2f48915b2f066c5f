"""One proxy policy and one trust store, the system's, for every request that we make."""

import ssl
from functools import cache
from typing import Any
from urllib.parse import urlsplit

import httpx2

CONNECT_SECONDS = 15


def client_options(url: str, *, local: bool = False) -> dict[str, Any]:
    """For an `httpx2` client. Redirects are off, so that a key goes only to the host that the plan showed."""
    # A proxy named in the environment is for the internet: a local server is reached directly.
    proxied = not local and urlsplit(url).hostname not in ("localhost", "127.0.0.1", "::1")
    return {"verify": _trust_store(), "trust_env": proxied, "follow_redirects": False}


@cache
def _trust_store() -> ssl.SSLContext:
    """It obeys SSL_CERT_FILE and SSL_CERT_DIR, also for a local server."""
    return httpx2.create_ssl_context()
