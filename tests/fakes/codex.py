"""Stands in for `codex`. It hands its prompt, arguments and environment to the test's provider, which scripts it."""

import json
import os
import socket
import sys
from pathlib import Path


def post(url, body):
    """The status and the text of the provider's reply. Importing `urllib` would take longer than all the rest."""
    host, port = url.removeprefix("http://").split(":")
    with socket.create_connection((host.encode(), int(port))) as link, link.makefile("rb") as reply:
        link.sendall(b"POST /codex HTTP/1.1\r\ncontent-length: %d\r\n\r\n%s" % (len(body), body))
        status, data = reply.readline().decode().partition(" ")[2].strip(), b""
        while reply.readline().strip():
            pass
        while size := int(reply.readline(), 16):
            data += reply.read(size + 2)[:size]
    return status, data.decode()


settings, arguments = json.loads(Path(sys.argv[1]).read_text()), sys.argv[2:]
if arguments == ["login", "status"]:
    print(settings["login"], file=sys.stderr)
    sys.exit(settings["login"] == "Not logged in")
for key in settings.get("unknown", ()):
    if any(argument.startswith(f"{key}=") for argument in arguments):
        sys.exit(f"Error loading config.toml: unknown configuration field `{key}`")

images = [Path(arguments[at + 1]).read_bytes().hex() for at, word in enumerate(arguments) if word == "-i"]
child = settings.get("child") and os.posix_spawn("/bin/sleep", ["sleep", "600"], {})
body = {
    "model": arguments[arguments.index("-m") + 1] if "-m" in arguments else None,
    "messages": [{"content": sys.stdin.buffer.read().decode()}],
    "arguments": arguments,
    "environment": dict(os.environ),
    "folder": sorted(path.name for path in Path(arguments[arguments.index("-C") + 1]).iterdir()),
    "images": images,
    "pids": [os.getpid(), *([child] if child else [])],
}
status, events = post(settings["url"], json.dumps(body).encode())
if status != "200 OK":
    message = f"unexpected status {status}: {events}"
    events = json.dumps({"type": "turn.failed", "error": {"message": message}}) + "\n"
sys.stdout.buffer.write(events.encode())
sys.exit('"turn.completed"' not in events)
