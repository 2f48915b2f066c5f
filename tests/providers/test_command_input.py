"""A prompt far larger than a pipe holds reaches a command whole, and does not hold up one that never reads it."""

import asyncio
import os
import sys

import pytest

from councilkit.providers.process import converse


@pytest.mark.parametrize(
    ("program", "ending", "events"),
    [
        ("print('chatter'); print('{\"read\": %d}' % len(sys.stdin.read()))", (0, ""), [{"read": 1_000_000}]),
        ("sys.stderr.write('Bad flag'); sys.exit(3)", (3, "Bad flag"), []),
    ],
)
def test_a_large_prompt_goes_in_on_standard_input(tmp_path, program, ending, events):
    heard, command = [], [sys.executable, "-S", "-c", f"import sys; {program}"]
    talk = converse(command, "x" * 1_000_000, tmp_path, {"PATH": os.defpath}, heard.append)
    assert (asyncio.run(talk), heard) == (ending, events)
