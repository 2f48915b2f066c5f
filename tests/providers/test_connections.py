"""The connection itself: TLS, proxies, and servers that hang up."""

import datetime
import ipaddress
import select
import socket
import socketserver
import ssl
import threading
from base64 import b64decode
from contextlib import suppress

import pytest
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from harness import key_of
from provider import Provider

from councilkit.run import BadInput
from councilkit.support.network import client_options

ASK = ("ask", "Why?", "--yes", "--gateway-token", key_of("gateway"), "--gateway-url")


@pytest.fixture
def secure(council):
    """A provider behind a certificate for 127.0.0.1 that nobody trusts yet."""
    key, now = ec.generate_private_key(ec.SECP256R1()), datetime.datetime.now(datetime.UTC)
    name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "test")])
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, now, now + datetime.timedelta(days=1))
    hosts = x509.SubjectAlternativeName([x509.IPAddress(ipaddress.ip_address("127.0.0.1"))])
    pem = serialization.Encoding.PEM
    public = builder.add_extension(hosts, critical=False).sign(key, hashes.SHA256()).public_bytes(pem)
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(council.write("server.pem", public + private, under=council.folder))
    council.write("trusted.pem", public, under=council.folder)
    server = Provider(context)
    yield server
    server.close()


def test_a_key_goes_over_tls_only_to_a_trusted_certificate_for_that_host(council, secure):
    untrusted = council(*ASK, f"https://127.0.0.1:{secure.server_port}")
    council.env["SSL_CERT_FILE"] = str(council.folder / "trusted.pem")
    misnamed = council(*ASK, f"https://localhost:{secure.server_port}")
    assert (untrusted.code, misnamed.code, secure.requests) == (1, 1, [])
    assert "certificate verify failed" in untrusted.err and "Hostname mismatch" in misnamed.err

    trusted = council(*ASK, f"https://127.0.0.1:{secure.server_port}")
    assert (trusted.code, trusted.out) == (0, "The quick of the advisor.\n")


def test_a_proxy_in_the_environment_carries_a_remote_request(council, provider):
    council.env["HTTP_PROXY"] = provider.url

    result = council(*ASK, "http://127.0.0.2:9")  # loopback too, but not one of the names for this machine

    assert (result.code, provider.requests[0].path) == (0, "http://127.0.0.2:9/v1/chat/completions")


@pytest.mark.parametrize("answer", [b"", b"Not HTTP\r\n\r\n"])
def test_a_server_that_hangs_up_is_tried_three_times(council, answer):
    tries = []
    with socket.create_server(("127.0.0.1", 0)) as listener:

        def hang_up():
            for number in range(3):
                with listener.accept()[0] as connection:
                    tries.append(number)
                    connection.recv(1_000_000)
                    connection.sendall(answer)

        threading.Thread(target=hang_up, daemon=True).start()
        result = council(*ASK, f"http://127.0.0.1:{listener.getsockname()[1]}")

    assert (result.code, len(tries)) == (1, 3)
    assert "the connection broke" in result.err


@pytest.fixture
def socks(provider):
    """A SOCKS5 proxy that takes every connection to the provider, and the ports that were asked for."""
    ports = []

    class Relay(socketserver.BaseRequestHandler):
        def handle(self):
            self.request.recv(100)
            self.request.sendall(b"\x05\x00")
            ports.append(int.from_bytes(self.request.recv(300)[-2:]))
            self.request.sendall(b"\x05\x00\x00\x01" + bytes(6))
            with socket.create_connection(("127.0.0.1", provider.server_port)) as far, suppress(OSError):
                other = {far: self.request, self.request: far}
                while data := (ready := select.select(list(other), [], [])[0][0]).recv(65_536):
                    other[ready].sendall(data)

    with socketserver.ThreadingTCPServer(("127.0.0.1", 0), Relay) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"socks5://127.0.0.1:{server.server_address[1]}", ports
        server.shutdown()


@pytest.mark.parametrize(("family", "model"), [("anthropic", "sonnet"), ("moonshot", "kimi")])
@pytest.mark.slow
def test_a_socks_proxy_carries_every_familys_calls(council, socks, family, model):
    council.provision(family)
    council.env |= {"ALL_PROXY": socks[0], f"COUNCIL_{family.upper()}_BASE_URL": f"http://127.0.0.2:9/{family}"}

    result = council("ask", "Why?", "--yes", "--assign", f"advisor={model}")

    assert (result.code, socks[1]) == (0, [9])


def test_claude_trusts_the_same_certificates_as_the_rest(council, secure):
    council.provision("anthropic")
    council.env["COUNCIL_ANTHROPIC_BASE_URL"] = f"https://127.0.0.1:{secure.server_port}/anthropic"
    council.env["SSL_CERT_FILE"] = str(council.folder / "trusted.pem")

    assert council("ask", "Why?", "--yes").code == 0


@pytest.mark.parametrize(
    ("exempt", "url", "direct"),
    [
        ("fd00::/8,[::1]", "https://api.example.com", False),
        ("fd00::/8", "http://[fd00::7]:4000", True),
        ("10.0.0.0/8, .corp.example", "http://10.2.3.4", True),
        ("*.corp.example", "https://llm.corp.example", True),
        ("corp.example", "https://notcorp.example", False),
        ("corp.example:8443", "https://corp.example", False),
        ("corp.example:8443", "https://corp.example:8443", True),
        ("*", "https://api.example.com", True),
    ],
)
def test_no_proxy_is_read_as_people_write_it(council, inside, exempt, url, direct):
    council.env |= {"ALL_PROXY": "socks://127.0.0.1:9", "NO_PROXY": exempt}
    with inside.environment():
        assert (client_options(url)["proxy"] is None) == direct


def test_a_proxys_password_works_as_typed_and_is_never_shown(council, inside, provider):
    council.env["HTTP_PROXY"] = provider.url.replace("//", "//me:hunter#two/3@")
    inside.ask("kimi", gateway_url="http://127.0.0.2:9")
    assert b64decode(provider.requests[0].headers["proxy-authorization"].split()[1]) == b"me:hunter#two/3"

    for address in ("http://me:hunter#two@127.0.0.1:9", "http://me:hunter#two", "ftp://me:hunter#two@127.0.0.1:9"):
        council.env["HTTP_PROXY"] = address
        words = inside.failure("kimi", gateway_url="http://127.0.0.2:9")
        assert "HTTP_PROXY" in words and "hunter" not in words and "two" not in words


@pytest.mark.parametrize("name", ["gone.pem", "empty.pem"])
def test_a_stale_certificate_file_is_named_before_any_call(council, inside, provider, name):
    council.write("empty.pem", "")
    council.env["SSL_CERT_FILE"] = str(council.cwd / name)
    with pytest.raises(BadInput, match="SSL_CERT_FILE names"):
        inside.plan(gateway_url="https://127.0.0.1:9")
    assert not inside.ask("kimi", gateway_url=provider.url).degraded
