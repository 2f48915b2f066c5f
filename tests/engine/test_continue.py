"""Readiness, criteria, and the owner's answers."""

import pytest
from provider import ballot, verdict
from sample import QUEUE, edit, front

OPTIONS = ("--option", "Postgres", "--option", "Redis", "--slug", "queue")
ASKED = "How many jobs a second?"


def test_a_council_that_is_not_ready_says_so_first(council, provider):
    for role in ("skeptic", "operator"):
        provider.on(ballot(ready=False, needs=["The peak load"]), role=role)
    summary = council.debate().section("TL;DR").strip()
    assert summary.startswith("**Not ready to decide:** 2 of 4 seats") and "- The peak load" in summary


def test_criteria_are_tabled_and_an_unreadable_score_is_named(council, provider):
    marks = {"Postgres": {"cost": 2, "speed": 3}, "Redis": {"cost": 4, "speed": 5}}
    for role in ("builder", "strategist", "operator"):
        provider.on(ballot(scores=marks), role=role)
    provider.on(ballot(scores=marks | {"Redis": {"cost": "cheap", "speed": 9}}), role="skeptic")
    result = council.debate(*OPTIONS, "--criterion", "cost=3", "--criterion", "speed")
    assert result.front["criteria"]["totals"] == {"Redis": 4.25, "Postgres": 2.25}
    assert "The criteria favour another option:** Redis" in result.packet
    assert "skeptic" in result.section("Criteria").lower()


@pytest.fixture
def go_on(council, provider):
    council.write("notes.md", "Jobs are lost on restart.\n")
    council.commit()
    provider.on(verdict(open_questions=[ASKED]), role="chair")
    council.debate(*OPTIONS, "--context-files", "notes.md", "--adr")
    provider.reset()
    provider.on(ballot("Redis"))
    provider.on(verdict("Redis"), role="chair")
    return lambda: council("continue", "queue", "--answer", "Nine thousand", *council.gateway, "--yes")


def test_the_answers_reach_the_seats_and_the_same_packet_and_its_adr_show_the_move(go_on, council, provider):
    path = council.cwd / QUEUE
    edit(path, "\ngoal:", "\nticket: OPS-7\ngoal:")
    council("object", "queue", "--by", "DBA", "--note", "Vacuum")
    before, calls = front(path), len(provider.requests)
    result = go_on()

    assert (result.code, result.out.strip(), len(provider.requests) - calls) == (0, QUEUE, 5), result.err
    assert all(words in provider.requests[-1].prompt for words in ("Nine thousand", "Jobs are lost on restart."))
    assert ASKED in result.section("The owner's answers") and "| Redis (moved) |" in result.packet
    assert (result.front["decision"], result.front["ticket"]) == ("Redis", "OPS-7")
    assert result.front["cost_usd"] > before["cost_usd"] and "by DBA" in result.packet
    assert 'Chosen option: "Redis"' in (council.cwd / result.front["adr"]).read_text()


def test_an_edit_that_would_be_lost_stops_it_before_it_spends(go_on, council, provider):
    edit(council.cwd / QUEUE, "decision: Postgres", "decision: SQS")
    calls, result = len(provider.requests), go_on()
    assert (result.code, len(provider.requests)) == (2, calls) and "has been edited" in result.err


def test_a_decided_packet_is_refused(go_on, council):
    council("accept", "queue")
    assert (result := go_on()).code == 2 and "--supersedes" in result.err


def test_following_names_what_it_does_not_carry_over(go_on, council):
    plan = council.debate("--follow", "queue", "--dry-run").out
    assert "notes.md" in plan and "Redis" in plan


def test_the_same_answers_and_files_are_not_paid_for_twice_and_an_ignored_file_stays_home(go_on, council, provider):
    council.write(".councilignore", "notes.md\n")
    council.write("load.md", "Load.\n")
    provider.on(verdict("Redis", open_questions=[ASKED]), role="chair")
    words = (
        "continue",
        "queue",
        "--answer",
        "1. Mail. 2. Bills.",
        "--context-files",
        "load.md",
        *council.gateway,
        "-y",
    )
    assert council(*words).front["answers"] == [{"question": ASKED, "answer": "1. Mail. 2. Bills."}]
    assert (council(*words).code, len(provider.requests)) == (2, 5)
    assert "Jobs are lost on restart." not in provider.requests[0].prompt
