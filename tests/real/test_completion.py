"""Completion in the real shells."""

import os
import pty
import select
import shlex
import shutil
import subprocess

import pytest
from harness import PROJECT

CASES = {
    "council doc": "council doctor",
    "council show move-the": "move-the-job-queue-to-postgres",
    "council --follow move-the": "move-the-job-queue-to-postgres",
    "council --members skeptic,econ": "skeptic,economist",
    "council --assign chair=fab": "chair=fable",
    "council ask --assign advisor=xai:grok-4.7,chair=bedrock:global.anthropic.claude-o": "claude-opus-5-5",
    "council ask --tier gau": "gauntlet",
    "council ask --context-files not": "notes.txt",
    "council key set openr": "openrouter",
    "council config set monthly": "monthly_budget",
    "council config set tier gau": "gauntlet",
    "council config import not": "notes.txt",
}
STARTS = {
    "bash": (["--norc", "-i"], 'eval "$(council completion bash)"'),
    "zsh": (["-f", "-i"], 'autoload -U compinit; compinit -u; eval "$(council completion zsh)"'),
}


@pytest.fixture
def env(council):
    assert council.debate().code == 0
    council.provider.reset()
    council.write("notes.txt", "Notes")
    council.write("council", f'#!/bin/sh\nexec {shlex.join(council.command())} "$@"\n', under=council.bin).chmod(0o755)
    return council.env | {"PATH": f"{council.bin}:{os.defpath}", "TERM": "vt100", "PYTHONPATH": str(PROJECT)}


@pytest.mark.parametrize("shell", STARTS)
def test_a_tab_finishes_the_word(council, env, shell):
    flags, setup = STARTS[shell]
    ours, theirs = pty.openpty()
    streams = dict.fromkeys(("stdin", "stdout", "stderr"), theirs)
    process = subprocess.Popen(
        [shutil.which(shell), *flags], cwd=council.cwd, env=env, start_new_session=True, **streams
    )

    def enter(keys):
        os.write(ours, keys.encode() + b"; echo DO''NE\n")
        shown = b""
        while b"DONE" not in shown:
            assert select.select([ours], [], [], 60)[0], shown
            shown += os.read(ours, 4096)

    try:
        enter(setup)
        for typed in CASES:
            enter(f"{typed}\t\x01echo >> lines \x05")
    finally:
        process.kill()
        process.wait()
        os.close(ours)
        os.close(theirs)

    for line, ending in zip((council.cwd / "lines").read_text().splitlines(), CASES.values(), strict=True):
        assert line.endswith(ending)
    assert not (council.provider.requests or council.provider.visits)


def test_fish_is_offered_the_same(council, env):
    for typed, ending in CASES.items():
        script = f"council completion fish | source; complete -C {shlex.quote(typed)}"
        offered = subprocess.run(["fish", "-Nc", script], cwd=council.cwd, env=env, capture_output=True, check=True)
        assert offered.stdout.decode().split()[0].endswith(ending.split()[-1]), typed
