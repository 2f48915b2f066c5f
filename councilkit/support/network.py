"""One proxy policy and one trust store, the system's, for every request that we make."""

import os
import ssl
from contextlib import suppress
from functools import cache
from ipaddress import ip_address, ip_network
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit
from urllib.request import getproxies

import httpx2

from councilkit.support.errors import BadInput

CONNECT_SECONDS = 15


def client_options(url: str, *, local: bool = False) -> dict[str, Any]:
    """The options of an `httpx2` client for this address. Raises BadInput for an unusable proxy or certificate file.

    Redirects are off, so that a key goes only to the host that the plan showed. The proxy is chosen here because
    httpx2 parses all of them, and so fails on one that this address does not need, quoting its password.
    """
    variable, typed = proxy_for(url, local=local)
    secure = urlsplit(url).scheme == "https"
    return {
        "verify": _trust_store() if secure else ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT),
        "proxy": _proxy(variable, typed) if typed else None,
        "trust_env": False,
        "follow_redirects": False,
    }


def proxy_for(url: str, *, local: bool = False) -> tuple[str, str]:
    """The variable that names this address's proxy, and its value, which may hold a password. Or two empty strings."""
    parts, proxies = urlsplit(url), getproxies()
    host, port = (parts.hostname or "").rstrip("."), parts.port or (443 if parts.scheme == "https" else 80)
    exempt = ["localhost", "127.0.0.1", "::1", *proxies.get("no", "").lower().replace(",", " ").split()]
    if not (local or any(_covers(entry, host, port) for entry in exempt)):
        for scheme in (parts.scheme, "all"):
            if typed := proxies.get(scheme, "").strip():
                name = f"{scheme}_proxy"
                return name if name in os.environ else name.upper(), typed
    return "", ""


def _covers(entry: str, host: str, port: int) -> bool:
    """Whether an entry of NO_PROXY covers the host. It may be a domain, an address or a range, and have a port."""
    name = entry.rpartition("://")[2].rstrip("/")
    if name.count(":") == 1 or "]:" in name:
        name = name.removesuffix(f":{port}")
    with suppress(ValueError):
        return ip_address(host) in ip_network(name.replace("[", "").replace("]", ""), strict=False)
    return name == "*" or f".{host}".endswith("." + name.lstrip("*").strip("."))


def _proxy(variable: str, typed: str) -> httpx2.Proxy:
    """Parse a proxy's address, whose password may hold a bare `#`, `/` or `@`. No message repeats any part of it."""
    scheme, _, rest = typed.partition("://") if "://" in typed else ("http", "", typed)
    scheme = {"socks": "socks5"}.get(scheme.lower(), scheme.lower())  # GNOME's spelling
    login, at, address = rest.rpartition("@")
    with suppress(ValueError, httpx2.InvalidURL):
        url = httpx2.URL(f"{scheme}://{quote(unquote(login), safe=':')}{at}{address}")
        if url.host and url.path == "/" and not (url.query or url.fragment) and (url.port or 0) < 2**16:
            return httpx2.Proxy(url, ssl_context=_trust_store() if scheme == "https" else None)
    raise BadInput(
        f"{variable} is not the address of an HTTP or SOCKS5 proxy.",
        "write it as http://user:password@host:port or socks5://host:port",
        "unset it",
    )


def _trust_store() -> ssl.SSLContext:
    """The certificates to trust. SSL_CERT_FILE and SSL_CERT_DIR are obeyed, also for a local server."""
    return _load_trust_store(os.environ.get("SSL_CERT_FILE", ""), os.environ.get("SSL_CERT_DIR", ""))


@cache
def _load_trust_store(file: str, folders: str) -> ssl.SSLContext:
    if folders and not file and not any(Path(folder).is_dir() for folder in folders.split(os.pathsep)):
        raise BadInput(f"SSL_CERT_DIR names {folders}, which is not a folder.", "correct it", "unset it")
    try:
        return httpx2.create_ssl_context()
    except OSError as error:
        why = "holds no certificate in PEM form" if isinstance(error, ssl.SSLError) else "cannot be read"
        source = f"SSL_CERT_FILE names {file}, which" if file else "The system's list of certificates"
        raise BadInput(f"{source} {why}.", "correct SSL_CERT_FILE", "unset it") from None
