"""The embedded engine, with SmolLM2-135M. `make demo`, in test_setup.py, runs a whole debate on it."""

import json
import signal
import time

import pytest
from components import SMALL_MODEL
from harness import QUESTION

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
