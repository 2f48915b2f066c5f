"""A relay reply that is changed, or whose brief is."""

from pathlib import Path

import pytest
from provider import ballot, verdict

from councilkit.run import Waiting


@pytest.fixture
def attempt(inside):
    """The seats that wait, by role; or the record."""

    def run(**more):
        try:
            return inside.run(tier="relay", members=["skeptic", "builder"], options=["Postgres", "Redis"], **more)
        except Waiting as waiting:
            return {seat.role: seat for seat in waiting.waiting}

    return run


def finish(attempt):
    while isinstance(waiting := attempt(), dict):
        for role, seat in waiting.items():
            seat.reply.write_text(verdict() if role == "chair" else ballot())
    return waiting


def test_a_correction_counts_until_another_seat_has_been_shown_the_reply(attempt):
    reply = attempt()["skeptic"].reply
    reply.write_text(ballot("Postgres"))
    assert list(attempt()) == ["builder"]
    reply.write_text("No ballot.")
    assert "with one vote" in attempt()["skeptic"].problem
    reply.write_text(ballot("Redis"))
    record = finish(attempt)
    assert (record.seats[0].first, record.calls) == ("Redis", 5) and "late corrections" not in record.markdown


def test_a_later_correction_is_named_and_kept(attempt):
    papers = attempt()
    for seat in papers.values():
        seat.reply.write_text(ballot("Postgres"))
    assert attempt()["skeptic"].phase == "rebuttals"
    papers["skeptic"].reply.write_text(ballot("Redis", "On second thoughts."))
    record = finish(attempt)
    assert record.seats[0].first == "Postgres" and "On second thoughts." in record.markdown
    assert "The skeptic changed its reply in the papers" in record.markdown.partition("## Appendix")[0]


def test_a_reply_to_a_brief_that_has_changed_is_offered_again(attempt, council):
    council.write("notes.md", "Forty jobs.\n")
    Path(attempt(context_files=["notes.md"])["skeptic"].reply).write_text(ballot("Redis"))
    council.write("notes.md", "Nine hundred jobs.\n")
    waiting = attempt(context_files=["notes.md"])
    assert waiting["skeptic"].as_text()["earlier_reply"] == ballot("Redis")
    assert not (waiting["builder"].earlier_reply or attempt(topic="Another question?")["skeptic"].earlier_reply)
