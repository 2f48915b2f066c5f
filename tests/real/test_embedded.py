"""The embedded engine, with SmolLM2-135M. `make demo`, in test_setup.py, runs a whole debate on it."""

import json
import signal
import subprocess
import sys
import time

import pytest
from components import SMALL_MODEL
from harness import PROJECT, QUESTION

QUICK = ("--tier", "local", "--mode", "quick", "--option", "Postgres", "--option", "Redis")
SLOW = 900  # seconds; a busy machine makes a few tokens a second

pytestmark = pytest.mark.every_core


@pytest.fixture
def local(council, weights):
    council.env["COUNCIL_LOCAL_MODEL"] = str(weights)
    return council


def test_a_model_in_a_folder_answers_in_the_form_that_was_asked_for(local):
    result = local.direct(*QUICK, "--json", seconds=SLOW)
    assert result.code == 0, result.err
    assert result.json["decision"] in ("Postgres", "Redis")
    [charge] = result.json["bill"]
    assert charge["usage"]["input"] > 100 and charge["usage"]["output"] > 10
    assert charge["basis"] == "free"


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
def test_an_interrupt_while_the_engine_works_exits_130_cleanly(local, stop):
    process = local.start(*QUESTION, "--tier", "local", "--yes")
    deadline = time.monotonic() + SLOW
    while not any("skeptic" in journal.read_text() for journal in local.journals()):  # the first call is out
        assert process.poll() is None and time.monotonic() < deadline
        time.sleep(0.1)
    time.sleep(1)
    process.send_signal(stop)
    result = local.finish(process)
    assert (result.code, result.out) == (130, "")
    assert result.err.splitlines()[-1].startswith("council: interrupted")


# Each interrupts itself at the first token, so the next is only moments away.
AT_THE_FIRST_TOKEN = """
import os, signal, sys
from councilkit.providers.wire import ReplyStream

def add(self, text):
    ReplyStream.add = lambda self, text: None
    os.kill(os.getpid(), signal.SIGINT)

ReplyStream.add = add
signal.signal(signal.SIGINT, signal.default_int_handler)  # a background job starts with it ignored
"""
COMMAND = "import council; sys.exit(council.main())"
PROGRAM = """
from councilkit.run import Request, run
try:
    run(Request(goal="Fewer pages", topic="Postgres or Redis?", tier="local"), confirm=lambda plan: True)
except KeyboardInterrupt:
    sys.exit(130)
"""


@pytest.mark.parametrize("caller", [COMMAND, PROGRAM], ids=["command", "program"])
def test_an_interrupt_between_two_tokens_does_not_abort_the_process(local, caller):
    words = [sys.executable, "-c", AT_THE_FIRST_TOKEN + caller, *QUESTION, "--tier", "local", "--yes"]
    env = local.env | {"PYTHONPATH": str(PROJECT)}
    result = subprocess.run(words, cwd=local.cwd, env=env, capture_output=True, text=True, timeout=SLOW, check=False)
    assert result.returncode == 130, result.stderr


def test_a_deadline_that_passes_while_the_engine_works_is_a_clean_failure(local):
    result = local.direct(*QUICK, "--timeout", "0.2", seconds=SLOW)
    assert result.code == 1, result.err
    assert "timed out" in result.err


def test_a_prompt_that_only_the_engine_can_tell_is_too_long_is_refused_not_cut(local):
    local.write("digits.md", "".join(map(chr, range(0x4E00, 0x6000))))  # up to three tokens each, for this model
    result = local.direct(*QUICK, "--context-files", "digits.md", seconds=SLOW)
    assert result.code == 1, result.err
    assert "too long" in result.err


def test_a_model_that_is_not_here_is_announced_and_a_failed_download_is_explained(council):
    council.env["COUNCIL_LOCAL_MODEL"] = SMALL_MODEL  # the harness's Hugging Face cache is empty, and offline
    assert "will be downloaded" in council.direct(*QUICK, "--dry-run").out
    result = council.direct(*QUICK)
    assert result.code == 2
    assert "COUNCIL_LOCAL_MODEL" in result.err


def test_a_folder_without_weights_is_explained(council):
    council.write("model/config.json", json.dumps({"architectures": ["LlamaForCausalLM"]}))
    council.env["COUNCIL_LOCAL_MODEL"] = "./model"
    result = council.direct(*QUICK)
    assert result.code == 2
    assert "could not be loaded" in result.err
