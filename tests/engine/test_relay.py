"""Seats that are answered through files."""

import json
from pathlib import Path

import pytest
from harness import QUESTION
from provider import ballot, verdict

from councilkit.model.modes import MODES

OPTIONS = ("--option", "Postgres", "--option", "Redis")
MARKS = dict.fromkeys(("accuracy", "completeness", "practicality", "insight"), 7)
# One reply that fits every form.
ANY = {
    **json.loads(verdict()),
    "option": "Postgres",
    "ranking": ["Postgres"],
    "options": [{"name": "Postgres"}],
    "scores": dict.fromkeys("ABC", MARKS),
}


def answer(council, waiting, reply=lambda seat: verdict() if seat["role"] == "chair" else ballot()):
    assert waiting.code == 5, waiting.err
    for seat in waiting.json["waiting"]:
        council.write(seat["reply"], reply(seat))
    council.env["COUNCIL_GATEWAY_TOKEN"] = council.gateway[-1]  # it is never stored
    return council("resume", waiting.json["run"], "--json")


def finish(council, result, reply):
    while result.code == 5:
        result = answer(council, result, lambda seat: reply)
        assert "cannot be read" not in result.err
    return result


def begin(council, *words):
    return council(*QUESTION, *OPTIONS, "--tier", "relay", "--yes", "--json", *words)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("mode", MODES)
def test_every_mode_is_held_with_no_key(council, provider, mode):
    result = finish(council, begin(council, "--mode", mode), f"My case.\n\n```json\n{json.dumps(ANY)}\n```")
    assert (result.code, result.json["cost_usd"], provider.requests) == (0, 0, [])
    assert "relay" in (council.cwd / result.json["packet"]).read_text().split("## TL;DR")[1].split("\n## ")[0]
    assert not list((council.state / "pending").iterdir())


def test_a_person_sits_among_paid_seats_and_no_call_is_paid_twice(council, provider):
    result = council.debate(*OPTIONS, "--assign", "operator=relay:person", "--json")
    assert "JSON" not in Path(result.json["waiting"][0]["prompt"]).read_text()
    words = "Vacuum will hurt.\r\n\r\nVote: redis\r\nObjection: <b>Nobody</b> has tried it.\r\n"
    result = finish(council, result, words.encode("utf-16"))
    assert (result.code, len(provider.requests)) == (0, 7)
    assert [(one["role"], one["option"]) for one in result.json["dissents"]] == [
        ("skeptic", "Redis"),
        ("operator", "Redis"),
    ]
    assert "<b>" not in (council.cwd / result.json["packet"]).read_text()


@pytest.mark.parametrize(
    ("reply", "why"), [("I like Postgres.", "with one vote"), ("x" * 2_000_000, "over the limit")], ids="ab"
)
def test_a_reply_that_cannot_be_used_is_left_and_explained(council, reply, why):
    result = answer(council, begin(council, "--mode", "quick"), lambda seat: reply)
    assert result.code == 5 and why in result.err
    assert Path(result.json["waiting"][0]["reply"]).read_text() == reply


def test_a_secret_in_a_reply_is_not_stored(council):
    token = "ghp_" + "q7Zr" * 9
    result = answer(council, begin(council, "--mode", "quick"), lambda seat: ballot(prose=f"Use {token}."))
    assert result.code == 0 and token not in council.everything_stored()


def test_a_reply_to_a_brief_that_has_changed_is_not_used(council):
    council.write("notes.md", "Forty jobs.\n")
    waiting = begin(council, "--mode", "quick", "--context-files", "notes.md")
    council.write("notes.md", "Nine hundred jobs.\n")
    result = answer(council, waiting)
    assert result.code != 0 and "changed" in result.err and not list(council.cwd.glob("council-packets/*"))


def test_a_run_whose_request_was_not_kept_is_resumed_from_its_command_line(council):
    waiting = begin(council, "--mode", "quick")
    [kept] = (council.state / "pending").glob("*/request*")
    kept.unlink()
    result = finish(council, waiting, json.dumps(ANY))
    assert (result.code, result.json["run"]) == (0, waiting.json["run"])
