"""Pages fetched from a server on loopback."""

import gzip
import threading
from hashlib import sha256
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from unittest.mock import Mock

import httpx2
import pytest
from test_documents import pdf, shown

from councilkit.briefing import pages
from councilkit.briefing.pages import check_address, check_redirect, fetch_page
from councilkit.support.errors import BadInput

HTML = {"Content-Type": "text/html"}


@pytest.fixture
def serve():
    """`serve(path, body, headers, status)` gives the address. With no body, the answer never ends."""
    answers, done = {}, threading.Event()

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            body, headers, status = answers[self.path]
            self.send_response(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            done.wait() if body is None else self.wfile.write(body)

        def log_message(self, *_):
            pass

    def add(path, body=b"", headers=HTML, status=200):
        answers[path] = body, headers, status
        return f"http://127.0.0.1:{server.server_port}{path}"

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield add
        done.set()
        server.shutdown()


def refusal(call, *arguments, **options):
    with pytest.raises(BadInput) as caught:
        call(*arguments, **options)
    return str(caught.value)


def test_a_page_comes_as_readable_text_with_what_was_left_out(serve):
    body = b"<script>track()</script><h1>Prices</h1><p>Now <s>$90</s> $40, caf\xe9.<img src=a.png>"
    url = serve("/prices.pdf", body, {"Content-Type": "text/html; charset=windows-1252"})
    source, note = fetch_page(url)
    assert (source.kind, source.name, source.sha256) == ("page", url, sha256(body).hexdigest())
    assert source.text == "# Prices\n\nNow ~~$90~~ $40, café.\n"
    assert note == f"{url}: 1 script, 1 picture"


def test_a_pdf_keeps_its_pages_and_text_stays_as_it_is(serve):
    source, _ = fetch_page(serve("/download", pdf(shown(b"Terms")), {}))
    assert (source.text, source.paged) == ("[page 1]\nTerms\n", True)
    assert fetch_page(serve("/raw/a.html", b"<b>code</b>", {"Content-Type": "text/plain"}))[0].text == "<b>code</b>"


def test_a_redirect_is_followed_and_remarked_on(serve):
    target = serve("/new", b"<p>Here")
    source, _ = fetch_page(serve("/old", headers={"Location": "/new"}, status=301))
    assert (source.text, source.remark) == ("Here\n", f"redirected to {target}")


REFUSALS = {
    "answered with HTTP 404": (b"Not here", HTML, 404),
    "redirects more than 5 times": (b"", {"Location": "/a"}, 302),
    "is not http or https": (b"", {"Location": "ftp://127.0.0.1/a"}, 302),
    "over the limit of 10 MB": (gzip.compress(b" " * 11 * 2**20, 1), HTML | {"Content-Encoding": "gzip"}, 200),
    "over the limit of 50 MB": (b"", {"Content-Length": "60000000"}, 200),
    "could not be fetched": (b"<p>Cut", HTML | {"Content-Length": "100"}, 200),
    "has no text": (b"<div id=app></div><script>start()</script>", HTML, 200),
    "is an image": (b"GIF89a", {}, 200),
    "is binary": (b"\0\1\2\3\xff\0\0\0" * 40, {}, 200),
}


@pytest.mark.parametrize("cause", REFUSALS)
def test_what_cannot_be_read_is_refused_with_its_cause(serve, cause):
    url = serve("/a", *REFUSALS[cause])
    message = refusal(fetch_page, url)
    assert message.startswith(url) and cause in message


def test_an_answer_that_never_ends_is_given_up(serve, monkeypatch):
    monkeypatch.setattr(pages, "MAX_FETCH_SECONDS", 0.1)
    assert "did not arrive within" in refusal(fetch_page, serve("/a", None))


@pytest.mark.parametrize(
    "url",
    ["", "example.com/a", "file:///a", "https://", "http://a b/", "http://a:99999/", "http://[", "http://a\n/"]
    + [f"https://me:{password}@example.com/" for password in ("hunter2", "hunter2#x", "hunter2/x")],
)
def test_only_a_web_address_without_a_password_is_taken(url):
    assert "hunter2" not in refusal(check_address, url)


def test_an_at_sign_in_the_path_is_no_password():
    assert check_address("https://example.com/@team/post?by=a@b") is None


@pytest.mark.parametrize("number", ["127.0.0.1", "10.1.2.3", "169.254.0.9", "100.64.0.1", "::1", "::ffff:10.0.0.1"])
def test_a_redirect_from_outside_does_not_lead_inside(monkeypatch, number):
    named, target = httpx2.URL("https://vendor.example/"), httpx2.URL("http://other.example/")
    monkeypatch.setattr(pages, "_resolve", lambda host: ["93.184.216.34"])
    check_redirect(named, target, from_inside=False)
    monkeypatch.setattr(pages, "_resolve", lambda host: ["93.184.216.34", number])
    check_redirect(named, target, from_inside=True)
    assert "a local or private address" in refusal(check_redirect, named, target, from_inside=False)


def test_a_name_that_gives_an_outside_number_and_then_an_inside_one_is_sent_nothing(serve, monkeypatch):
    monkeypatch.setattr(pages, "_resolve", Mock(return_value=["93.184.216.34"]))  # the connection goes to loopback
    assert "a local or private address" in refusal(fetch_page, serve("/a", b"<p>Private"))
