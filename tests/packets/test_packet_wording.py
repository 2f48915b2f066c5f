"""A packet says each thing once, and warns only of what happened."""

import json

import pytest
from provider import ballot, verdict

from councilkit.debate.needs import distinct


@pytest.mark.parametrize(
    ("needs", "kept"),
    [
        (["Peak job rate", "The job rate at peak.", "peak rate of jobs"], [0]),
        (["Peak job rate", "The peak job rate per second"], [1]),
        (["Read latency at peak load", "Write latency at peak load"], [0, 1]),
        (["Support for C", "Support for C++"], [0, 1]),
        (["Cost", "Cost of a migration"], [0, 1]),
        (["峰值速率", "峰值速率。", "预算"], [0, 2]),
    ],
)
def test_only_needs_that_are_surely_the_same_are_merged_by_code(needs, kept):
    assert distinct(needs) == tuple(needs[at] for at in kept)


def test_the_chair_merges_needs_that_differ_in_their_words(council, provider):
    provider.on(ballot(ready=False, needs=["Solo false-block rate"]))
    provider.on(ballot(ready=False, needs=["How often one seat blocks wrongly"]), role="skeptic")
    provider.on(verdict(needs=["The false-block rate of one seat"]), role="chair")

    result = council.debate()

    assert '- "needs": ' in provider.seen(role="chair")[0].task
    assert result.front["needs"] == ["The false-block rate of one seat"]
    assert "Solo" not in result.section("TL;DR") and "Solo false-block rate" in result.packet


def test_a_chair_cannot_add_needs_that_no_seat_has(council, provider):
    provider.on(verdict(needs=["Anything"]), role="chair")
    assert "needs" not in council.debate().front and '- "needs": ' not in provider.seen(role="chair")[0].task


@pytest.mark.parametrize(("decision", "against"), [("SQS", False), ("Postgres", True)])
def test_dialectic_measures_the_chair_against_the_points(council, provider, decision, against):
    provider.on(json.dumps({"options": [{"name": name} for name in ("Postgres", "Redis", "SQS")]}), phase="options")
    provider.on('{"ranking": ["Postgres", "SQS", "Redis"]}', phase="ranking")
    provider.on('{"ranking": ["SQS", "Redis"]}', role="skeptic", phase="ranking")
    provider.on('{"ranking": ["Redis", "SQS"]}', role="builder", phase="ranking")
    provider.on(verdict(decision), phase="verdict")

    tldr = council.debate("--mode", "dialectic").section("TL;DR")

    assert "SQS 9" in tldr and "Postgres 6" in tldr
    assert ("against the majority" in tldr) == ("has more points" in tldr) == against


@pytest.mark.parametrize("options", [(), ("--option", "Postgres", "--option", "Redis")])
def test_a_quick_answer_has_its_first_paragraph_once(council, provider, options):
    provider.on(ballot(prose="One system is enough.\n\nAnd more."))
    assert council.debate("--mode", "quick", *options).packet.partition("## Appendix")[0].count("is enough") == 1
