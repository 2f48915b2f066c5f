"""A chair needs evidence to go against every seat."""

import pytest
from provider import ballot, verdict

from councilkit.debate.quotes import check_quotes
from councilkit.model.brief import Brief
from councilkit.model.experiments import Experiment
from councilkit.model.exploring import Found

FACT = "The licence forbids running Postgres in this region."
OPTIONS = ["Postgres", "Redis", "Kafka"]


@pytest.fixture
def debate(council, inside, provider):
    council.provision("anthropic")
    council.write("notes.md", FACT)

    def hold(chair, skeptic="Postgres", options=OPTIONS, **more):
        provider.on(ballot(skeptic), role="skeptic")
        provider.on(chair, role="chair")
        return inside.run(
            tier="cheap", members=["skeptic", "builder"], options=options, context_files=["notes.md"], **more
        )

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


def test_what_an_experiment_printed_can_be_quoted_and_its_claim_cannot():
    ran = Experiment(id="E1", asked_by=(), claim="Postgres is far too slow.", command="x", files={}, output=FACT)
    brief = Brief(goal="", topic="", served=((Found(request="run", asked_by=(), experiment=ran),),))
    quotes = check_quotes([("chair", FACT), ("chair", ran.claim)], brief)
    assert [quote.found for quote in quotes] == ["the output of experiment E1", None]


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


@pytest.mark.parametrize(("chosen", "decision"), [("Redis", "Postgres"), ("Use PostgreSQL", "Use PostgreSQL")])
def test_a_small_chair_cannot_overrule_a_unanimous_vote_with_no_options_given(debate, council, chosen, decision):
    council.provision("zai")
    council.configure("prices:\n  zai:small: {input: 1, output: 1, window: 8192}\n")
    assert debate(verdict(chosen), options=[], assign={"chair": "zai:small"}).decision == decision
