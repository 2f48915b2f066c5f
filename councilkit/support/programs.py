"""Running other programs without handing them a key, and git without trusting the repository."""

import os
import re
import subprocess
import sys
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from threading import Thread
from typing import IO

from councilkit.support.errors import BadInput, NotUtf8, TooLarge

_SECRET_NAME = re.compile(r"KEY|TOKEN|SECRET|PASSW|CREDENTIAL|CUSTOM_HEADERS|^OP_|^COUNCIL_", re.IGNORECASE)
# All that git is given, but for its own variables.
_FOR_GIT = re.compile(
    r"PATH(?:EXT)?|HOME\w*|USER\w*|LANG\w*|TZ|TE?MP(?:DIR)?|SYSTEM\w+|\w*APPDATA|PROGRAMDATA|SUDO_UID|DEVELOPER_DIR"
    r"|(?:GIT|XDG|LC|LD|DYLD)_\w+",
    re.IGNORECASE,
)


def child_environment(withheld: Collection[str] = (), keep: tuple[str, ...] = ()) -> dict[str, str]:
    """Our environment less every credential, except the program's own: those that start as in `keep`.

    `withheld` names the variables that hold keys although their names do not say so.
    """
    return {
        name: value
        for name, value in os.environ.items()
        if name.startswith(keep) or not (_SECRET_NAME.search(name) or name in withheld)
    }


def ask_program(command: list[str], seconds: int, environment: Mapping[str, str]) -> "subprocess.CompletedProcess[str]":
    return subprocess.run(
        command,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        encoding="utf-8",
        errors="replace",
        timeout=seconds,
        env=environment,
        check=False,
    )


def git(
    root: Path, *arguments: str, settings: Iterable[tuple[str, str]] = (), limit: int = 64_000_000, feed: bytes = b""
) -> bytes:
    """What a read-only git command prints. No hook, monitor or transport that the repository names can run."""
    environment = _git_environment(settings)
    command = ["git", "--no-pager", "-C", str(root), "--work-tree", str(root), *arguments]
    with _as_input(feed) as given:
        try:
            process = subprocess.Popen(
                command, stdin=given, stdout=subprocess.PIPE, stderr=subprocess.PIPE, env=environment
            )
        except (OSError, ValueError) as error:
            raise BadInput(f"git could not be run: {error}.") from None
    with process:
        assert process.stdout and process.stderr
        complaints = list[bytes]()
        listener = Thread(target=complaints.extend, args=[process.stderr], daemon=True)  # or that pipe could fill up
        listener.start()
        output = None
        try:
            output = process.stdout.read(limit + 1)
        finally:
            if output is None or len(output) > limit:
                process.kill()
            listener.join()
    if len(output) > limit:
        raise TooLarge(f"git {arguments[0]} gives more than the limit of {limit / 2**20:.0f} MB.")
    if process.returncode:
        raise BadInput("git says: " + b"".join(complaints[:1]).decode(errors="replace").strip())
    lists_names = any(re.fullmatch(r"-[a-z]*z[a-z]*", word) for word in arguments)
    if lists_names and sys.getfilesystemencoding() != "utf-8" and not output.isascii():
        raise NotUtf8
    return output


@contextmanager
def _as_input(feed: bytes) -> Iterator[IO[bytes] | int]:
    if not feed:
        yield subprocess.DEVNULL
        return
    from tempfile import TemporaryFile  # slow to import, and the agents' hook feeds git nothing

    with TemporaryFile() as file:
        file.write(feed)
        file.seek(0)
        yield file


def _git_environment(settings: Iterable[tuple[str, str]]) -> dict[str, str]:
    """The environment for git, with our settings. `-c` would not do: it cannot name a filter that has "=" in it."""
    pairs = [("core.fsmonitor", ""), ("core.hooksPath", os.devnull), ("core.quotePath", "false"), *settings]
    environment = {name: value for name, value in child_environment().items() if _FOR_GIT.fullmatch(name)}
    for name in ("GIT_CONFIG_PARAMETERS", "GIT_CONFIG"):  # one would beat our settings, the other hide the repository's
        environment.pop(name, None)
    environment |= {"GIT_ALLOW_PROTOCOL": "none", "GIT_NO_LAZY_FETCH": "1", "GIT_OPTIONAL_LOCKS": "0"}
    environment["GIT_CONFIG_COUNT"] = str(len(pairs))
    for index, (key, value) in enumerate(pairs):
        environment |= {f"GIT_CONFIG_KEY_{index}": key, f"GIT_CONFIG_VALUE_{index}": value}
    return environment


def git_fields(root: Path, *arguments: str, settings: Iterable[tuple[str, str]] = (), feed: bytes = b"") -> list[str]:
    """What a command prints under `-z`, split at its NULs. A name that is not UTF-8 can be handed back as it came."""
    return os.fsdecode(git(root, *arguments, settings=settings, feed=feed)).split("\0")[:-1]


def git_line(root: Path, *arguments: str) -> str | None:
    """What a git command prints, stripped, or None if it fails or prints nothing."""
    try:
        return git(root, *arguments).decode(errors="replace").strip() or None
    except BadInput:
        return None
