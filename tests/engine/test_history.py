"""`council history`, and `council show` for a run."""

import os
import subprocess
import time

import pytest
from harness import QUESTION, key_of
from provider import Error, Hang


def runs(council):
    return council("history", "--json").json["runs"]


def age(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def test_an_empty_history(council):
    assert council("history").out == "Total: $0.00 in 0 runs.\n"
    assert "There is no run" in council("show", "20260101-120000-abcdef").err


def test_history_lists_every_run_with_its_cost_and_a_total(council, provider):
    finished = council.debate("--json").json
    council.debate("--dry-run")
    provider.on(Error(401), phase="verdict")
    assert council.debate("--context", "A second question").code == 1

    listing = council("history", "--json", cwd=council.home).json
    table = council("history").out.splitlines()

    by_state = {run["state"]: run for run in listing["runs"]}
    assert (by_state["finished"]["id"], by_state["finished"]["cost_usd"]) == (finished["run"], finished["cost_usd"])
    assert by_state["unfinished"]["saved_calls"] == 8 and by_state["unfinished"]["cost_usd"] > 0
    assert listing["total_usd"] == pytest.approx(sum(run["cost_usd"] for run in listing["runs"]), abs=2e-6)
    assert table[-1] == f"Total: ${listing['total_usd']:.2f} in 2 runs."
    assert {tuple(row.split()[:2]) for row in table[1:3]} == {(run["id"], state) for state, run in by_state.items()}


def test_show_opens_a_run_whose_packet_was_never_written(council):
    printed = council.debate("--stdout").out
    (run,) = runs(council)

    assert printed.endswith(council("show", run["id"], "--full").out)
    assert "Appendix" not in council("show", run["id"]).out


@pytest.mark.slow
def test_an_unfinished_run_shows_the_command_that_finishes_it(council, provider):
    folder = council.write("it's here/notes.md", "Notes.\n").parent
    provider.on(Error(401), phase="verdict")
    council.debate("--fresh", "--context", "Costs $5; `really`\n'so'", "--context-files", "notes.md", cwd=folder)
    provider.reset()
    (run,) = runs(council)

    shown = council("show", run["id"]).out
    command = shown.partition("To finish it:\n")[2]
    env = council.env | {"COUNCIL_GATEWAY_TOKEN": key_of("gateway")}
    subprocess.run(["/bin/sh", "-c", command], cwd=council.home, env=env, check=True, capture_output=True)

    assert "8 finished calls saved" in shown and key_of("gateway") not in shown
    assert [seen.phase for seen in provider.requests] == ["verdict"]
    assert [(after["id"], after["state"]) for after in runs(council)] == [(run["id"], "finished")]


def test_prune_removes_old_runs_and_no_packet(council, provider):
    council.debate("--slug", "old")
    provider.on(Error(401), phase="verdict", times=1)
    council.debate("--context", "Left unfinished")
    for path in council.journals():
        age(path, 40)
    recent = council.debate("--slug", "recent", "--json").json["run"]

    assert council("history", "--prune", "60", "--json").json == {"removed": 0}
    assert council("history", "--prune", "-1").code == 2
    assert council("history", "--prune").out == "Removed 2 runs older than 30 days.\n"
    assert [run["id"] for run in runs(council)] == [recent]
    assert len(council("list", "--json").json) == 2


def test_a_run_in_progress_is_shown_as_running_and_is_not_pruned(council, provider):
    provider.on(Hang(), phase="verdict")
    process = council.start(*QUESTION, *council.gateway, "--yes")
    try:
        provider.wait_for(phase="verdict")
        assert council("history", "--prune", "0", "--json").json == {"removed": 0}
        assert [(run["state"], run["finish_with"]) for run in runs(council)] == [("running", None)]
    finally:
        process.kill()
        council.finish(process)

    assert [run["state"] for run in runs(council)] == ["unfinished"]


def test_a_journal_that_cannot_be_read_is_named_and_the_rest_are_listed(council):
    council.debate()
    council.write("runs/20260101-120000-aaaaaa.jsonl", b"\0\xff junk\n[]\n", under=council.state)
    council.write("runs/20260101-120000-bbbbbb.jsonl", '{"kind": "run", "format": 2}\n', under=council.state)

    listing = council("history", "--json")

    assert len(listing.json["runs"]) == 1
    assert "aaaaaa.jsonl holds no line" in listing.err and "bbbbbb.jsonl has journal format 2" in listing.err


def test_the_command_that_finishes_a_run_says_what_it_lacks(council, provider):
    provider.on(Error(400), role="chair")
    secret = "password: Tr0ub" + "4dor!x"
    council.debate("--context-files", "-", "--context", secret, "--allow-secrets", stdin=b"Forty jobs a second.")
    said = council("show", council("history", "--json").json["runs"][0]["id"]).out
    assert said.endswith("Pipe the same text into it.\nPut your own text back in place of [secret removed].\n")
