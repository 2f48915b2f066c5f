"""A chair needs evidence to go against every seat."""

import pytest
from provider import ballot, verdict

FACT = "The licence forbids running Postgres in this region."
OPTIONS = ["Postgres", "Redis", "Kafka"]


@pytest.fixture
def debate(council, inside, provider):
    council.provision("anthropic")
    council.write("notes.md", FACT)

    def hold(chair, skeptic="Postgres", options=OPTIONS):
        provider.on(ballot(skeptic), role="skeptic")
        provider.on(chair, role="chair")
        return inside.run(tier="cheap", members=["skeptic", "builder"], options=options, context_files=["notes.md"])

    return hold


@pytest.mark.parametrize("quotes", [[], ["Postgres has failed us twice."], ["Redis"], ["Halve on-call pages"]])
def test_the_vote_stands_against_a_chair_with_no_evidence(debate, quotes):
    record = debate(verdict("Redis", quotes=quotes, recommendation="Redis is quicker.", scope=["redis/**"]))

    assert (record.decision, record.against_majority, record.dissents) == ("Postgres", False, ())
    assert "**Decision: Postgres.** The vote stands: the chair chose Redis" in record.markdown
    assert record.recommendation.index("for Postgres") < record.recommendation.index("Redis is quicker.")
    assert "redis/**" not in record.markdown and not record.tripwires


def test_a_chair_whose_quote_is_found_overrules_every_seat(debate):
    record = debate(verdict("Redis", quotes=[FACT]))

    assert (record.decision, record.against_majority, len(record.dissents)) == ("Redis", True, 2)


def test_a_chair_needs_no_quote_to_side_with_one_seat(debate):
    assert debate(verdict("Redis"), skeptic="Redis").decision == "Redis"


def test_a_tied_vote_against_such_a_chair_decides_nothing(debate):
    record = debate(verdict("Kafka"), skeptic="Redis")

    assert (record.decision, len(record.dissents)) == (None, 2)
    assert "The vote is tied, so nothing is decided: the chair chose Kafka" in record.markdown


@pytest.mark.parametrize(
    ("chair", "decision"),
    [
        (verdict("Move it to the database"), "Move it to the database"),
        (verdict("Redis", options=[{"name": "Redis"}, {"name": "Postgres"}]), "Postgres"),
    ],
)
def test_with_no_options_given_other_words_are_not_taken_for_another_choice(debate, chair, decision):
    assert debate(chair, options=[]).decision == decision
