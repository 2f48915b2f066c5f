"""Paid work is kept: the same command pays only for what had not finished."""

import json
import os
import re
import shutil
import signal
import stat
import subprocess
import threading
import time
from functools import partial
from pathlib import Path

import pytest
from harness import QUESTION, key_of
from provider import Error, Hang, Say


def start(council, *words, **options):
    return council.start(*QUESTION, *council.gateway, "--yes", *words, **options)


def asked(provider):
    return sorted((seen.role, seen.phase) for seen in provider.requests)


def wait_until_saved(council, words):
    deadline = time.monotonic() + 60
    while not any(words in path.read_text() for path in council.journals()):
        assert time.monotonic() < deadline
        time.sleep(0.02)


def fail_at_the_chair(council, provider, *words):
    provider.on(Error(400, "Not today"), role="chair")
    result = council.debate(*words)
    assert result.code == 1, result.err
    provider.reset()
    return result


@pytest.mark.parametrize(("stop", "code"), [("SIGKILL", -9), ("SIGTERM", 130), ("SIGINT", 130), ("SIGHUP", 130)])
def test_a_stopped_run_pays_only_for_the_calls_that_had_not_finished(council, provider, stop, code):
    provider.on(Hang(), phase="rebuttal")
    provider.on(Say(), phase="rebuttal", role="builder")
    process = start(council, preexec_fn=partial(signal.signal, signal.SIGHUP, signal.SIG_DFL))
    provider.wait_for(4, phase="rebuttal")
    wait_until_saved(council, "The rebuttal of the builder")
    process.send_signal(getattr(signal, stop))
    assert council.finish(process).code == code
    assert not list(council.cwd.rglob("*.md"))

    provider.reset()
    result = council.debate("--json")
    assert result.code == 0
    assert "5 saved calls reused" in result.err
    assert asked(provider) == [("chair", "verdict"), *((r, "rebuttal") for r in ("operator", "skeptic", "strategist"))]
    cut_off = [charge for charge in result.json["bill"] if charge["failure"]]
    assert [(charge["basis"], charge["cost_usd"] > 0) for charge in cut_off] == [("estimated", True)] * 3


@pytest.mark.parametrize(("words", "chair"), [((), "claude-opus-5-5"), (("--assign", "chair=kimi"), "kimi-k3.1-pro")])
def test_a_failed_chair_costs_one_call_to_finish(council, provider, words, chair):
    failed = fail_at_the_chair(council, provider)
    assert "8 finished calls" in failed.err
    assert council.debate(*words).code == 0
    assert [(seen.role, seen.model) for seen in provider.requests] == [("chair", chair)]


def test_a_failed_claude_chair_costs_one_call_to_finish(council, provider):
    council.provision("anthropic")
    provider.on(Error(529, "Overloaded", {"retry-after": "0"}), role="chair", times=3)
    assert council.direct("--tier", "cheap").code == 1
    assert len(provider.seen(role="chair")) == 3  # the SDK adds no retries of its own
    provider.reset()
    assert council.direct("--tier", "cheap").code == 0
    assert asked(provider) == [("chair", "verdict")]
    assert key_of("anthropic") not in council.everything_stored()


def test_a_changed_brief_is_not_answered_from_the_journal(council, provider):
    notes = council.write("notes.md", "Forty jobs a second.")
    fail_at_the_chair(council, provider, "--context-files", "notes.md")
    notes.write_text("Fifty jobs a second.")
    result = council.debate("--context-files", "notes.md")
    assert (result.code, len(provider.requests)) == (0, 9)
    assert "do not fit this brief" in result.err


@pytest.mark.parametrize("change", ["prompt", "model"])
def test_a_changed_seat_is_asked_again_and_so_is_all_that_read_it(council, provider, change):
    fail_at_the_chair(council, provider)
    if change == "prompt":
        council.write("roles/skeptic.md", "Doubt every number.", under=council.state)
    provider.on(Say('New doubts.\n{"option": "Redis"}'), role="skeptic")
    assert council.debate(*(["--assign", "skeptic=glm"] if change == "model" else [])).code == 0
    assert [seen.role for seen in provider.seen(phase="paper")] == ["skeptic"]
    assert len(provider.requests) == 1 + 4 + 1


def test_a_finished_run_is_not_replayed(council, provider):
    for _ in range(2):
        assert council.debate("--no-prior").code == 0
    assert len(provider.requests) == 18


def test_fresh_ignores_saved_calls_and_retires_them(council, provider):
    fail_at_the_chair(council, provider, "--no-prior")
    assert "Resuming" not in council.debate("--no-prior", "--fresh").err
    assert "Resuming" not in council.debate("--no-prior").err
    assert len(provider.requests) == 18


def test_a_torn_last_record_costs_that_one_call(council, provider):
    fail_at_the_chair(council, provider)
    (path,) = council.journals()
    text = path.read_bytes()
    path.write_bytes(text[: text.rindex(b"The rebuttal of the")])
    provider.on(Error(400), role="chair", times=1)
    assert council.debate().code == 1
    assert council.debate().code == 0  # what was written after the tear is whole
    assert [seen.phase for seen in provider.requests] == ["rebuttal", "verdict", "verdict"]


def test_a_journal_from_a_newer_version_is_left_alone(council, provider):
    fail_at_the_chair(council, provider)
    (path,) = council.journals()
    newer = path.read_text().replace('"format": 1', '"format": 99', 1)
    path.write_text(newer)
    assert council.debate().code == 0
    assert (len(provider.requests), path.read_text()) == (9, newer)


def test_the_journal_is_private_numbered_and_holds_no_key(council, provider):
    provider.on(Say(f'The token is {key_of("gateway")}.\n{{"option": "Redis"}}'), role="skeptic")
    assert council.finish(start(council, umask=0)).code == 0
    (path,) = council.journals()
    assert json.loads(path.read_text().partition("\n")[0])["format"] == 1
    for place in [council.state, *council.state.rglob("*")]:
        assert stat.S_IMODE(place.stat().st_mode) == (0o700 if place.is_dir() else 0o600), place
    assert "The token is" in path.read_text()
    assert key_of("gateway") not in council.everything_stored()


def test_a_state_folder_that_cannot_be_written_stops_the_run_before_any_call(council, provider):
    council.write("runs", "a file in the way", under=council.state)
    result = council.debate()
    assert (result.code, provider.requests) == (2, [])
    assert "COUNCIL_HOME" in result.err


def test_a_state_folder_that_is_lost_midway_does_not_lose_the_packet(council, provider):
    provider.on(lambda seen: shutil.rmtree(council.state), role="chair")
    result = council.debate()
    assert result.front["decision"] == "Postgres"
    assert "cannot be saved" in result.err


@pytest.mark.parametrize("resuming", [False, True])
def test_two_runs_at_once_both_finish_in_two_packets(council, provider, resuming):
    if resuming:
        fail_at_the_chair(council, provider)
    both = threading.Barrier(2, timeout=60)

    def when_both_have_come(seen):
        both.wait()

    provider.on(when_both_have_come, role="chair")
    results = [council.finish(process) for process in [start(council), start(council)]]
    assert [result.front["decision"] for result in results] == ["Postgres"] * 2
    assert results[0].out != results[1].out
    assert [path.parent.name for path in council.journals()] == ["runs"] * 2


def test_a_packet_that_cannot_be_written_is_printed_and_costs_nothing_to_write_later(council, provider):
    def block_the_folder(seen):
        shutil.rmtree(council.cwd / "council-packets", ignore_errors=True)
        council.write("council-packets", "a file in the way")

    provider.on(block_the_folder, role="chair")
    result = council.debate()
    assert result.code == 1
    assert "## TL;DR" in result.out
    assert "printed instead" in result.err
    provider.reset()
    assert council.debate("--out", "decision.md").front["decision"] == "Postgres"
    assert provider.requests == []


def test_a_seat_stays_lost_once_later_work_was_paid_for_without_it(council, provider):
    provider.on(Error(401), role="skeptic")
    fail_at_the_chair(council, provider)
    result = council.debate()
    assert result.code == 4
    assert "skeptic" in result.section("TL;DR")
    assert asked(provider) == [("chair", "verdict")]


def test_a_lost_seat_is_asked_again_while_nothing_was_built_without_it(council, provider):
    provider.on(Error(401), role="skeptic", phase="rebuttal")
    fail_at_the_chair(council, provider)
    assert council.debate().code == 0
    assert asked(provider) == [("chair", "verdict"), ("skeptic", "rebuttal")]


@pytest.mark.parametrize("how", ["reader gone", "never open"])
@pytest.mark.slow
def test_a_closed_standard_error_does_not_end_the_run(council, how):
    reader, writer = os.pipe()
    os.close(reader)
    options = {"preexec_fn": lambda: os.close(2)} if how == "never open" else {}
    with start(council, stderr=writer, stdout=subprocess.PIPE, **options) as process:
        os.close(writer)
        printed = process.stdout.read().decode()
    assert process.returncode == 0
    assert (council.cwd / printed.strip()).is_file()


def test_the_plan_says_that_a_seat_stays_lost_and_asks_it_again_when_nothing_rests_on_that(council, provider):
    provider.on(Error(401), role="skeptic")
    provider.on(Error(401), role="chair")
    assert council.debate().code == 1
    provider.reset()

    same = council.debate("--dry-run", "--json").json
    fewer = council.debate("--members", "skeptic,builder")

    assert (same["calls"], same["reused"]) == (7, 6)
    assert any(warning.startswith("skeptic stays out") for warning in same["warnings"])
    assert (fewer.code, len(provider.requests)) == (0, 4)


def test_accepting_another_packet_does_not_void_the_saved_calls(council, provider):
    council.debate("--slug", "other", "--topic", "Drop the nightly batch?")
    fail_at_the_chair(council, provider)
    assert council("accept", "other", "--by", "Platform team").code == 0

    result = council.debate()

    assert (result.code, len(provider.requests)) == (0, 1)
    assert "keeps those it began with" in result.err


def test_another_chair_does_not_reseat_the_members_that_stand_in(council, provider):
    council.provision("anthropic", "zai")
    words = ("--assign", "skeptic=glm,operator=glm")
    provider.on(Error(400), role="chair")
    assert council.direct(*words).code == 1
    provider.reset()
    assert council.direct(*words, "--assign", "chair=glm").code == 0
    assert asked(provider) == [("chair", "verdict")]


@pytest.mark.parametrize("mode", ["debate", "delphi"])
@pytest.mark.parametrize("chairs", [("opus", "zai:small"), ("zai:small", "opus")])
def test_a_chair_with_another_window_finishes_in_one_call(council, provider, mode, chairs):
    council.configure("prices:\n  zai:small: {input: 1, output: 1, window: 16000}\n")
    first, second = (("--mode", mode, "--assign", f"chair={chair}") for chair in chairs)
    provider.on(Error(400), phase="verdict")
    assert council.debate(*first).code == 1
    provider.reset()
    result = council.debate(*second)
    assert (result.code, asked(provider)) == (0, [("chair", "verdict")])
    assert "to about 125 words" in result.err


@pytest.mark.parametrize(("chairs", "limit"), [(("opus", "zai:small"), 64), (("zai:small", "opus"), 400)])
def test_one_saved_call_does_not_set_the_word_limit_for_the_rest(council, provider, chairs, limit):
    council.configure("prices:\n  zai:small: {input: 1, output: 1, window: 8192}\n")
    provider.on(Error(400))
    provider.on(Say(), role="skeptic")
    assert council.debate("--assign", f"chair={chairs[0]}").code == 1
    provider.reset()
    assert council.debate("--assign", f"chair={chairs[1]}").code == 0
    assert all(f"{limit} words" in seen.task for seen in provider.seen(phase="paper"))


def test_an_unreadable_verdict_costs_one_call_to_mend(council, provider):
    provider.on("Postgres, I think.", role="chair")
    assert council.debate("--adr").code == 4
    fail_at_the_chair(council, provider)
    assert "Postgres, I think." in council("show", council("history", "--json").json["runs"][0]["id"]).out
    mended = council.debate("--adr")
    assert "/0001-" in mended.front["adr"]
    assert (mended.code, mended.front["decision"], asked(provider)) == (0, "Postgres", [("chair", "verdict")])
    (run,) = council("history", "--json").json["runs"]
    assert (run["state"], run["cost_usd"]) == ("finished", mended.front["cost_usd"])
    assert council.debate("--dry-run", "--json").json["reused"] == 0


def test_another_line_up_leaves_an_unfinished_run_for_its_own_command(council, provider):
    fail_at_the_chair(council, provider)
    other = council.debate("--members", "security,economist")
    assert "is unfinished, with 8 saved calls" in other.err
    assert "unfinished" not in other.packet
    provider.reset()
    assert (council.debate().code, asked(provider)) == (0, [("chair", "verdict")])


@pytest.mark.parametrize(("more", "calls"), [((), 4), (("--fresh",), 5)])
def test_a_line_up_that_shares_a_seat_does_not_use_up_the_unfinished_run(council, provider, more, calls):
    fail_at_the_chair(council, provider)
    assert (council.debate("--members", "skeptic,economist", *more).code, len(provider.requests)) == (0, calls)
    provider.reset()
    assert (council.debate().code, asked(provider)) == (0, [("chair", "verdict")])


def test_a_borrowed_call_is_kept_by_the_run_that_borrowed_it(council, provider):
    fail_at_the_chair(council, provider)
    fail_at_the_chair(council, provider, "--members", "skeptic,economist")
    assert council.debate().code == 0
    provider.reset()
    assert (council.debate("--members", "skeptic,economist").code, asked(provider)) == (0, [("chair", "verdict")])


def test_asking_a_seat_again_does_not_bring_back_one_that_was_lost_before_it(council, provider):
    provider.on(Error(401), role="skeptic")
    provider.on(Error(401), role="builder", phase="rebuttal")
    provider.on("Postgres, I think.", role="chair")
    assert council.debate().code == 4
    provider.reset()
    assert council.debate().front["decision"] == "Postgres"
    assert asked(provider) == [("builder", "rebuttal"), ("chair", "verdict")]


def test_of_two_unfinished_runs_the_one_that_fits_is_continued(council, provider):
    fail_at_the_chair(council, provider)
    fail_at_the_chair(council, provider, "--members", "security,economist")
    assert council.debate("--members", "security,economist").code == 0
    assert asked(provider) == [("chair", "verdict")]


@pytest.mark.slow
def test_a_result_that_cannot_be_printed_is_a_clear_error_with_the_runs_id(council):
    if not Path("/dev/full").exists():
        pytest.skip("this system has no /dev/full")
    with Path("/dev/full").open("w") as full, start(council, "--stdout", stdout=full) as process:
        said = process.stderr.read().decode()
    assert process.returncode == 1
    assert said.endswith("Standard output cannot be written: No space left on device.\n")
    assert "## TL;DR" in council("show", re.search(r"; run (\S+)", said)[1]).out


@pytest.mark.parametrize(
    "other", [("--assign", "skeptic=haiku"), ("--members", "skeptic,builder,strategist,operator,dba")]
)
def test_fresh_leaves_the_unfinished_run_of_another_line_up(council, provider, other):
    fail_at_the_chair(council, provider, "--no-prior")
    assert council.debate("--no-prior", "--fresh", *other).code == 0
    provider.reset()
    assert (council.debate("--no-prior").code, asked(provider)) == (0, [("chair", "verdict")])


@pytest.mark.parametrize("place", [(), ("--out", "queue.md")])
def test_a_mended_verdict_replaces_the_packet_that_lacked_one(council, provider, place):
    provider.on("Postgres, I think.", role="chair", times=2)
    degraded = council.debate(*place)
    mended = council.debate(*place)
    assert (degraded.code, mended.code, mended.out, mended.front["decision"]) == (4, 0, degraded.out, "Postgres")
    assert len(list(council.cwd.rglob("*.md"))) == 1


def test_a_packet_without_a_verdict_stays_once_somebody_has_edited_it(council, provider):
    provider.on("Postgres, I think.", role="chair", times=2)
    degraded = council.debate()
    edited = council.write(degraded.out.strip(), degraded.packet + "A note of ours.\n")
    assert council.debate().out != degraded.out
    assert edited.read_text().endswith("A note of ours.\n")


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    ("words", "packets"),
    [((*QUESTION, "--stdout"), 0), ((*QUESTION, "--json"), 1), (QUESTION, 1), (("ask", "Redis or Postgres?"), 0)],
)
@pytest.mark.slow
def test_a_result_lost_in_a_broken_pipe_is_given_again_at_no_cost(council, provider, words, packets):
    words = (*words, *council.gateway, "--yes")
    reader, writer = os.pipe()
    os.close(reader)
    with council.start(*words, stdout=writer) as process:
        os.close(writer)
        process.stderr.read()
    assert process.returncode == 1 and provider.requests
    provider.reset()

    again = council(*words)

    assert (again.code, provider.requests) == (0, []) and "postgres" in again.out.lower()
    assert len(list(council.cwd.rglob("*.md"))) == packets
    assert [path.parent.name for path in council.journals()] == ["runs"]
