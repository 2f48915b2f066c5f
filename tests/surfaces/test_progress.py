"""Progress and the confirmation: piped, and on a real pseudo-terminal."""

import os
import re
import select
import subprocess
import time
from contextlib import contextmanager
from functools import partial

import pytest
from harness import QUESTION
from provider import Error, Hang, Say, ballot, verdict

pty, termios, fcntl = (pytest.importorskip(name) for name in ("pty", "termios", "fcntl"))

ESCAPE = re.compile(r"\x1b\[[0-9;?]*[A-Za-z]")
STYLE = re.compile(r"\x1b\[[0-9;]*m")
HIDE_CURSOR, SHOW_CURSOR = "\x1b[?25l", "\x1b[?25h"
ROLES = ("skeptic", "builder", "strategist", "operator", "chair")


class Screen:
    def __init__(self, process, device):
        self.process, self.device, self._bytes = process, device, b""

    @property
    def raw(self):
        return self._bytes.decode(errors="replace")

    @property
    def text(self):
        """Every frame of the board, one after another."""
        return re.sub("\r\n?", "\n", ESCAPE.sub("", self.raw))

    def last_line_of(self, role):
        return re.findall(rf"^\S {role} .*", self.text, re.MULTILINE)[-1].rstrip()

    def type(self, keys):
        os.write(self.device, keys.encode())

    def wait_for(self, pattern):
        deadline = time.monotonic() + 60
        while not re.search(pattern, self.text):
            assert self._read() and time.monotonic() < deadline, self.text

    def finish(self):
        deadline = time.monotonic() + 60
        while self._read():
            assert time.monotonic() < deadline, self.text
        assert "Traceback" not in self.text
        return self.process.wait(60)

    def _read(self):
        """False once the command has closed the terminal."""
        if not select.select([self.device], [], [], 0.1)[0]:
            return True
        try:
            data = os.read(self.device, 65536)
        except OSError:
            return False
        self._bytes += data
        return bool(data)


@contextmanager
def terminal(council, *words, columns=100, stdin=None):
    council.env.setdefault("TERM", "xterm-256color")
    device, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, columns))
    process = council.start(
        *QUESTION,
        *council.gateway,
        *words,
        stdin=theirs if stdin is None else subprocess.PIPE,
        stdout=theirs,
        stderr=theirs,
        start_new_session=True,
        preexec_fn=partial(fcntl.ioctl, 2, termios.TIOCSCTTY, 0),
    )
    os.close(theirs)
    with process:
        try:
            if stdin is not None:
                process.stdin.write(stdin)
                process.stdin.close()
            yield Screen(process, device)
        finally:
            process.kill()
            os.close(device)


def test_a_pipe_gets_a_few_plain_lines(council, provider):
    council.env |= {"TERM": "xterm-256color", "FORCE_COLOR": "1"}
    provider.on(Error(503, "Busy", {"retry-after": "0"}), role="builder", times=1)
    result = council.debate()
    progress = result.err.partition("Estimate:")[2].partition("Decision:")[0].splitlines()[1:]
    assert [line.split()[0] for line in progress] == ["Papers...", "builder:", "Rebuttals...", "Verdict..."]
    assert not re.search("[\x1b\r]", result.err)
    assert result.out == "council-packets/move-the-job-queue-to-postgres.md\n"


def test_a_terminal_gets_a_live_line_for_each_seat_and_then_the_result(council, provider):
    provider.on(Say(usage=(1000, 1234)))
    provider.on(Error(401), role="builder")
    with terminal(council, "--yes") as screen:
        assert screen.finish() == 4
    assert re.fullmatch(
        r"✓ skeptic +claude-sonnet-5-6 +rebuttals +done +0:\d\d +1,234 tokens", screen.last_line_of("skeptic")
    )
    assert re.match(r"✗ builder +gpt-6.2-sol +papers +lost", screen.last_line_of("builder"))
    ending = screen.text.rpartition("$0.11 spent, ceiling $5.00")[2]
    assert "Decision: Postgres. One database is less to run." in ending
    assert ending.endswith("council-packets/move-the-job-queue-to-postgres.md\n")
    assert "$0.11 spent" in screen.text
    assert STYLE.search(screen.raw)


@pytest.mark.parametrize("columns", [30, 50, 72])
def test_a_narrow_terminal_keeps_each_seat_on_one_line(council, columns):
    with terminal(council, "--yes", columns=columns) as screen:
        assert screen.finish() == 0
    for role in ROLES:
        assert len(screen.last_line_of(role)) <= columns
        assert re.search(r"done +0:\d\d", screen.last_line_of(role))


def test_no_color_leaves_the_board_without_any_style(council):
    council.env["NO_COLOR"] = "1"
    with terminal(council, "--yes") as screen:
        assert screen.finish() == 0
    assert "done" in screen.last_line_of("chair")
    assert not STYLE.search(screen.raw)


def test_a_dumb_terminal_gets_the_plain_lines(council):
    council.env["TERM"] = "dumb"
    with terminal(council, "--yes") as screen:
        assert screen.finish() == 0
    assert "Rebuttals..." in screen.raw
    assert "\x1b" not in screen.raw


@pytest.mark.slow
def test_ctrl_c_stops_the_board_and_gives_the_cursor_back(council, provider):
    provider.on(Hang())
    provider.on(Say("Many words. " * 100, seconds=600), role="builder")
    with terminal(council, "--yes") as screen:
        screen.wait_for(r"operator .* thinking +0:01")
        screen.type("\x03")
        assert screen.finish() == 130
    assert screen.raw.rindex(SHOW_CURSOR) > screen.raw.rindex(HIDE_CURSOR)
    assert "stopped" in screen.last_line_of("builder")
    assert "\ncouncil: interrupted" in screen.text


@pytest.mark.parametrize(
    ("keys", "code"), [("y\n", 0), (" Yes \n", 0), ("n\n", 3), ("\n", 3), ("\x04", 3), ("\x03", 130)]
)
def test_only_a_yes_spends_money(council, provider, keys, code):
    with terminal(council) as screen:
        screen.wait_for(r"Estimate: .*\n.*\[y/N\]")
        assert provider.requests == []
        screen.type(keys)
        assert screen.finish() == code
    assert len(provider.requests) == (9 if code == 0 else 0)


@pytest.mark.parametrize(("keys", "code"), [("y\n", 0), ("n\n", 3)])
def test_the_keyboard_confirms_when_the_context_is_on_standard_input(council, provider, keys, code):
    with terminal(council, "--context-files", "-", stdin=b"y\nForty jobs a second.\n") as screen:
        screen.wait_for(r"\[y/N\]")
        screen.type(keys)
        assert screen.finish() == code
    assert sum("Forty jobs" in seen.prompt for seen in provider.requests) == (9 if code == 0 else 0)


def test_a_model_cannot_drive_the_terminal(council, provider):
    hostile = "\x1b[2J\x1b]0;title\x07\x1b]52;c;aGk=\x07\x9b31m\x08\u202e[blink]seen[/blink]"
    provider.on(Error(400, hostile), role="builder")
    provider.on(ballot(f"Redis{hostile}", hostile), role="skeptic")
    provider.on(verdict(tldr=hostile), role="chair")
    with terminal(council, "--yes") as screen:
        assert screen.finish() == 4
    assert "[blink]seen[/blink]" in screen.text
    assert "\x1b[2J" not in screen.raw
    assert not re.search("[\x1b\x07\x08\x9b\u202e]", screen.text)
