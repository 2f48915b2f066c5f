"""A page or a PDF at an address that the user names, as readable text."""

import re
import socket
from dataclasses import dataclass, replace
from hashlib import sha256
from ipaddress import IPv6Address, ip_address
from time import monotonic
from typing import Any

import httpx2

from councilkit import __version__
from councilkit.briefing.documents import HTML, READERS, Reader, reader_for
from councilkit.briefing.limits import MAX_DOCUMENT_BYTES, MAX_FETCH_SECONDS, MAX_HTML_BYTES, MAX_REDIRECTS, MB
from councilkit.briefing.sources import document_source, image_type, remarked, text_source
from councilkit.model.source import Source
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.network import CONNECT_SECONDS, client_options
from councilkit.support.text import one_line
from councilkit.support.threads import in_background

_HEADERS = {
    "User-Agent": f"council/{__version__}",
    "Accept": "text/html, application/pdf, text/*;q=0.9, */*;q=0.5",
    "Accept-Encoding": "gzip",
}
_HTML_TYPES = ("text/html", "application/xhtml+xml")


@dataclass
class _Download:
    data: bytes
    address: httpx2.URL  # where the redirects ended
    media_type: str
    charset: str | None


def check_address(url: str) -> None:
    """Refuse what cannot be fetched, without using the network. No message repeats a password."""
    if re.match(r"\s*(?:[^/?#]*//)?[^/?#]*@", url):
        raise BadInput("An address must not hold a user name or a password.", "save the page, and attach the file")
    try:
        address = httpx2.URL(url)
        valid = address.scheme in ("http", "https") and address.host and 0 <= (address.port or 0) < 2**16
    except (httpx2.InvalidURL, ValueError):
        valid = False
    if not valid or "%" in address.host:
        shown = "That" if "@" in url else f"'{one_line(url, 200)}'"
        raise BadInput(f"{shown} is not an address that starts with http:// or https://.")


def fetch_page(url: str) -> tuple[Source, str]:
    """The page, and a note of anything in it that could not be taken. Its hash is that of the bytes that came."""
    check_address(url)
    page = _download_in_time(url)
    if image_type(page.data):
        raise BadInput(f"{url} is an image.", "save it, and attach the file")
    if reader := _reader(page):
        source, note = document_source(reader, page.data, url, page.charset)
    else:
        source, note = text_source(page.data, url, encoding=page.charset), ""
    if not source.text.strip():
        raise BadInput(f"{url} has no text.")
    moved = page.address.copy_with(query=None, fragment=None)  # a query may hold a signature
    remark = f"redirected to {one_line(str(moved), 200)}" if page.address != httpx2.URL(url) else ""
    return remarked(replace(source, kind="page", sha256=sha256(page.data).hexdigest()), remark), note


def check_redirect(named: httpx2.URL, target: httpx2.URL, *, from_inside: bool) -> None:
    """Refuse a redirect from the internet to this machine or its network. `from_inside`: `named` is itself there."""
    try:
        check_address(str(target))
    except BadInput:
        raise BadInput(
            f"{named} redirects to an address that is not http or https, or that holds a password."
        ) from None
    if from_inside or target.host == named.host:
        return
    if not (numbers := _resolve(target.host)):
        raise BadInput(f"{named} redirects to {target.host}, which cannot be found.")
    if any(map(_is_inside, numbers)):
        raise _led_inside(named, target)


def _led_inside(named: httpx2.URL, target: httpx2.URL) -> BadInput:
    return BadInput(f"{named} leads to {target.host}, a local or private address, so it was not fetched.")


def _resolve(host: str) -> list[str]:
    try:
        return [str(row[4][0]) for row in socket.getaddrinfo(host, None, type=socket.SOCK_STREAM)]
    except (OSError, UnicodeError):
        return []


def _is_inside(number: str) -> bool:
    address = ip_address(number)
    if isinstance(address, IPv6Address):
        address = address.ipv4_mapped or address.sixtofour or address
    return not address.is_global or address.is_multicast


def _download_in_time(url: str) -> _Download:
    """Download within the time limit. A client's timeouts bound only each read, so a thread is waited for."""
    download = in_background(lambda: _download(httpx2.URL(url), monotonic() + MAX_FETCH_SECONDS))
    try:
        return download.result(MAX_FETCH_SECONDS)
    except (TimeoutError, httpx2.ReadTimeout):
        raise BadInput(f"{url} did not arrive within {MAX_FETCH_SECONDS} seconds.") from None
    except (httpx2.HTTPError, httpx2.InvalidURL, OSError, ValueError) as error:
        raise BadInput(f"{url} could not be fetched ({one_line(str(error), 120) or type(error).__name__}).") from None


def _download(named: httpx2.URL, deadline: float) -> _Download:
    numbers = _resolve(named.host)
    from_inside = bool(numbers) and all(map(_is_inside, numbers))
    address, cookies = named, httpx2.Cookies()
    timeout = httpx2.Timeout(MAX_FETCH_SECONDS, connect=CONNECT_SECONDS)
    for _ in range(MAX_REDIRECTS + 1):
        extensions = {} if from_inside else {"trace": _PeerCheck(named, address)}
        with (
            httpx2.Client(headers=_HEADERS, cookies=cookies, timeout=timeout, **client_options(str(address))) as client,
            client.stream("GET", address, extensions=extensions) as response,
        ):
            if response.next_request is None:
                return _body(named, response, deadline)
            address, cookies = response.next_request.url, client.cookies
        check_redirect(named, address, from_inside=from_inside)
    raise BadInput(f"{named} redirects more than {MAX_REDIRECTS} times.")


@dataclass
class _PeerCheck:
    """Checks the address that was reached before anything is sent: a name can resolve differently the second time."""

    named: httpx2.URL
    target: httpx2.URL
    direct: bool = False  # or else the peer is a proxy

    def __call__(self, event: str, facts: dict[str, Any]) -> None:
        if event == "connection.connect_tcp.started":
            self.direct = facts["host"] == self.target.raw_host.decode()
        elif event == "connection.connect_tcp.complete" and self.direct:
            stream = facts["return_value"]
            if _is_inside(stream.get_extra_info("server_addr")[0]):
                stream.close()
                raise _led_inside(self.named, self.target)


def _body(named: httpx2.URL, response: httpx2.Response, deadline: float) -> _Download:
    if response.status_code not in (200, 203):
        remedies = ["save the page from a browser, and attach the file"] if response.status_code in (401, 403) else []
        raise BadInput(f"{named} answered with HTTP {response.status_code}.", *remedies)
    if "," in response.headers.get("content-encoding", ""):  # one read of it could unpack to gigabytes
        raise BadInput(f"{named} is compressed more than once.")
    media_type = response.headers.get("content-type", "").partition(";")[0].strip().lower()
    limit = MAX_HTML_BYTES if media_type.startswith("text/") else MAX_DOCUMENT_BYTES
    too_large = TooLarge(f"{named} is over the limit of {limit // MB} MB for a page of its kind.")
    if int(response.headers.get("content-length", 0)) > limit:
        raise too_large
    data = bytearray()
    for chunk in response.iter_bytes():
        data += chunk
        if len(data) > limit:
            raise too_large
        if monotonic() > deadline:
            raise TimeoutError
    return _Download(bytes(data), response.url, media_type, response.charset_encoding)


def _reader(page: _Download) -> Reader | None:
    """The reader for a download: by its bytes, else its media type, else its name (`a.pdf` may be a web page)."""
    if reader := reader_for("", page.data):
        return reader
    unlabelled = page.media_type in ("", "application/octet-stream")
    if page.media_type in _HTML_TYPES or (unlabelled and re.match(rb"(?i)\s*<(?:!doctype )?html", page.data)):
        return HTML
    if reader := next((reader for reader in READERS if page.media_type == reader.media_type), None):
        return reader
    reader = reader_for(page.address.path)
    return None if reader is HTML else reader
