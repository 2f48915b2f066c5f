"""A seat that is another program: the prompt goes in on standard input, and JSON lines come out."""

import asyncio
import json
import os
import signal
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from councilkit.providers.wire import MAX_REPLY_CHARACTERS, Fault, mapping


async def converse(
    command: Sequence[str],
    prompt: str,
    cwd: Path,
    environment: Mapping[str, str],
    on_event: Callable[[Mapping[str, Any]], None],
) -> tuple[int, str]:
    """Run a program on a prompt, passing its JSON events to `on_event`. Returns its exit code and standard error.

    However this ends, nothing that the program started is left running.
    """
    pipe = subprocess.PIPE
    try:
        process = await asyncio.create_subprocess_exec(
            *command,
            stdin=pipe,
            stdout=pipe,
            stderr=pipe,
            cwd=cwd,
            env=environment,
            start_new_session=True,
            limit=MAX_REPLY_CHARACTERS * 8,
        )
    except OSError as error:
        raise Fault("rejected", f"{Path(command[0]).name} could not be started: {error.strerror}") from None
    assert process.stdin and process.stdout and process.stderr
    complaints = asyncio.create_task(process.stderr.read())
    try:
        process.stdin.write(prompt.encode(errors="replace"))  # sent as the program reads; dropped if it has exited
        process.stdin.close()  # Codex waits for this before it sends anything
        while line := await _read_line(process.stdout):
            try:
                event = mapping(json.loads(line))
            except (ValueError, RecursionError):
                continue  # a launcher's own chatter
            on_event(event)
        return await process.wait(), (await complaints).decode(errors="replace")
    finally:
        _kill_tree(process.pid)
        complaints.cancel()
        with suppress(TimeoutError):  # a child that has left the group can hold the pipes open
            await asyncio.wait_for(process.wait(), 5)


async def _read_line(output: asyncio.StreamReader) -> bytes:
    try:
        return await output.readline()
    except ValueError:
        raise Fault("rejected", "the reply ran far past the token cap") from None


def _kill_tree(pid: int) -> None:
    """Kill a program and its children. Killing npm's launcher alone would leave the real binary running."""
    if sys.platform == "win32":
        subprocess.run(["taskkill", "/T", "/F", "/PID", str(pid)], capture_output=True, check=False)
    else:
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(pid, signal.SIGKILL)
