"""Code counts the votes and names the dissenters, whatever the chair says."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st
from provider import Error, ballot, verdict

from councilkit.debate.replies import read_ballot, read_scores, read_verdict, split_reply
from councilkit.model.brief import Brief
from councilkit.support.text import one_line

OPEN = Brief(goal="", topic="")


def votes(provider, **options):
    for role, option in options.items():
        provider.on(ballot(option), role=role)


def test_a_dissenter_is_listed_although_the_chair_says_that_all_agreed(council, provider):
    provider.on(verdict(tldr="The council agreed unanimously."), role="chair")

    result = council.debate()

    assert result.code == 0
    assert "Postgres 3, Redis 1" in result.section("TL;DR")
    assert "majority" not in result.section("TL;DR")
    assert result.section("Dissents").strip().split("\n") == [
        "**Skeptic** (claude-sonnet-5-6) voted Redis: Objection for Redis.",
        "",
        "- *Chair:* unanswered.",
        "- *Would change if:* A load test",
    ]


def test_a_chair_against_the_majority_is_flagged(council, provider):
    provider.on(verdict("Redis", answers=[{"role": "The Builder", "answer": "Too soon."}]), role="chair")

    result = council.debate()

    assert "against the majority" in result.section("TL;DR")
    assert result.section("Dissents").count("voted Postgres") == 3
    assert result.section("Dissents").count("unanswered") == 2
    assert "*Chair:* Too soon." in result.section("Dissents")


def test_breaking_a_tie_is_not_against_the_majority(council, provider):
    votes(provider, operator="Redis")

    record = council.debate("--json").json

    assert record["against_majority"] is False
    assert [dissent["role"] for dissent in record["dissents"]] == ["skeptic", "operator"]


@pytest.mark.slow_after_first
@pytest.mark.parametrize(
    "reply",
    [
        "There are no critical failures. Postgres is the worst; I vote Redis.",
        'My case.\n```json\n{"option": null}\n```',
        'My case.\n{"option": 2}',
        'The builder sent {"option": "Postgres"}, which is wrong. I vote Redis.',
        'Such as\n{"option": "Kafka"}\nMine:\n```json\n{\n  // my vote\n  "option": "Redis"\n\n```',
        'My case.\n{"option": "Redis", "objection": "a "quote"", "other":\n{"option": "Postgres"}\n}',
        'For example {"option": "Redis"}. My ballot:\n```json\n{"option": "Postgres", "objection": }\n```',
        'My case.\n{"option": "Redis"}\nAnd a setting: {"pool": 5}',
    ],
)
def test_an_unreadable_ballot_is_an_abstention_and_never_a_guess(council, provider, reply):
    provider.on(reply, role="builder", phase="rebuttal")

    result = council.debate()

    assert result.code == 4
    assert (result.front["seats"][1]["first"], result.front["seats"][1]["final"]) == ("Postgres", None)
    assert "builder (gpt-6.2-sol) gave no readable ballot" in result.section("TL;DR")
    assert "Postgres 2, Redis 1, 1 abstained" in result.section("TL;DR")


@pytest.mark.parametrize(
    "reply",
    [
        '{"option": "A"} or\n```json\n{"a": {"option": "B"}}\n```\nMine:\n```json\n{"option": "Postgres"}\n```',
        'My case.\n```json\n{"option": "Postgres", "quotes": ["a, }",],}\n```',
        'My case.\r\n~~~JSON\r\n{"Option": " Postgres ", "sure": 0.9, "objection": 7, "quotes": "one"}\r\n~~~\r\n',
        'An unclosed {"example": [1, 2\n\n{"option": "Postgres", "objection": "two\nlines {"} Thank you.',
    ],
)
def test_the_last_object_is_the_ballot(reply):
    assert read_ballot(split_reply(reply)[1], OPEN).option == "Postgres"


def test_an_example_in_a_cut_reply_is_not_its_ballot():
    assert split_reply('One might write {"option": "Redis"}, but I th', cut=True)[1] == {}


def test_given_options_match_in_any_case_and_spacing_and_the_chair_cannot_regroup_them(council, provider):
    votes(provider, builder="POST GRES", strategist="postgres", operator="Kafka")
    merged = [{"name": "Postgres", "also_called": ["Redis", "Kafka", "PostgreSQL"]}]
    provider.on(verdict("PostgreSQL", options=merged), role="chair")

    result = council.debate("--option", "Postgres", "--option", "Redis")

    assert result.front["decision"] == "Postgres"
    assert [seat["final"] for seat in result.front["seats"]] == ["Redis", "Postgres", "Postgres", "Kafka"]
    assert "- Postgres\n- Redis" in provider.requests[0].shared


def test_the_chair_groups_wordings_and_the_packet_shows_each_seats_own(council, provider):
    votes(provider, skeptic="SQLite", builder="Postgres", operator="PostgreSQL")
    provider.on(verdict(options=[{"name": "Postgres", "also_called": ["PostgreSQL"]}]), role="chair")

    result = council.debate("--members", "skeptic,builder,operator")

    assert "Postgres 2, SQLite 1" in result.section("TL;DR")
    assert 'The chair grouped "PostgreSQL" under Postgres.' in result.section("TL;DR")
    assert "| PostgreSQL (as Postgres) |" in result.section("Appendix")
    assert result.section("Dissents").count("voted") == 1


def test_punctuation_does_not_split_a_vote(council, provider):
    votes(provider, skeptic="Don't move", builder="**Don’t move**", strategist='"don\'t move."', operator="`Dont move`")
    provider.on(verdict("Don't move."), role="chair")

    record = council.debate("--option", "Don’t move", "--option", "Move", "--json").json

    assert (record["decision"], record["against_majority"], record["dissents"]) == ("Don’t move", False, [])


@pytest.mark.parametrize("answers", [{"skeptic": "Low load."}, [{"role": "Skeptic (Redis)", "answer": "Low load."}]])
def test_the_chairs_words_are_kept_in_the_shapes_that_models_use(answers):
    loose = verdict(answers=answers, open_questions=[{"question": "Who?"}], tripwires=["Pages rise"])

    read = read_verdict(split_reply(loose)[1], OPEN, "verdict")

    assert (read.answers, read.open_questions) == ({"skeptic": "Low load."}, ("Who?",))
    assert read.tripwires[0].signal == "Pages rise"


def test_a_verdict_in_prose_gets_one_repair_call(council, provider):
    provider.on("I think that Postgres is right.", phase="verdict")

    result = council.debate()

    assert (result.code, result.front["calls"], result.front["decision"]) == (0, 10, "Postgres")
    assert "I think that Postgres is right." in provider.seen(phase="repair")[0].task
    assert "one repair call" in result.section("TL;DR")
    assert "| chair | repair |" in result.section("Appendix")


@pytest.mark.parametrize("repair", ["Still prose.", Error(400)])
def test_an_unrepaired_verdict_keeps_its_text_and_degrades_the_packet(council, provider, repair):
    provider.on("I think that Postgres is right.", phase="verdict")
    provider.on(repair, phase="repair")

    result = council.debate()

    assert (result.code, len(provider.requests), result.front["decision"]) == (4, 10, None)
    assert result.section("TL;DR").strip().startswith("**Degraded:** The verdict")
    assert "I think that Postgres is right." in result.section("Recommendation")
    assert "**Skeptic**" in result.section("Dissents")


def test_a_dissenter_who_is_lost_in_the_rebuttals_keeps_its_objection(council, provider):
    provider.on(Error(401), role="skeptic", phase="rebuttal")

    result = council.debate()

    assert (result.code, result.front["seats"][0]["final"]) == (4, None)
    assert "Postgres 3 (Postgres 3, Redis 1 before rebuttals) · 3 of 4 seats" in result.section("TL;DR")
    assert "voted Redis in its last readable ballot" in result.section("Dissents")


JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8),
    lambda inner: (
        st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["name", "role", "answer", "signal", "A"]), inner)
    ),
    max_leaves=8,
)
KEYS = "option ranking quotes objection decision tldr recommendation options answers tripwires revisit_in_days scores"
SCRAPS = st.lists(
    st.sampled_from(["{", "}", '"', '{"option":', '"x"', ",", "[", "]", "```", "\n", "\\", " word "])
).map("".join)


def named(value):
    """Only text names an option, alone or as a list of one."""
    value = value[0] if isinstance(value, list) and len(value) == 1 else value
    return one_line(value) if isinstance(value, str) else ""


@given(st.dictionaries(st.sampled_from(KEYS.split()), JSON))
def test_any_json_gives_exactly_the_option_that_it_names_or_none(data):
    _, read = split_reply(json.dumps({"decision": "A", "tldr": "B", "recommendation": "C"} | data))
    cast, decided = read_ballot(read, OPEN), read_verdict(read, OPEN, "verdict")

    option, decision = named(data.get("option")), named(data.get("decision", "A"))
    assert (cast.option if cast else "") == option
    if decided:
        assert decided.decision == decision != ""
        assert decided.revisit_in_days is None or decided.revisit_in_days == float(data["revisit_in_days"]) > 0
    else:  # only a field that a verdict must have can spoil it
        assert not decision or data.keys() & {"tldr", "recommendation"}
    assert read_scores(read, ["A"]) is None


@given(
    SCRAPS,
    st.text(min_size=1, max_size=30).filter(one_line),
    st.sampled_from(["{}", "```json\n{}\n```"]),
    st.booleans(),
)
def test_a_ballot_is_read_after_any_prose(prose, option, wrapping, indented):
    written = json.dumps({"option": option}, indent=2 if indented else None)

    kept, data = split_reply(f"{prose}.\n\n{wrapping.format(written)}")

    assert read_ballot(data, OPEN).option == one_line(option)
    assert kept == f"{prose}."


def test_options_that_are_numbers_are_counted_and_stay_apart_from_their_counts(council, provider):
    provider.on(ballot(16))
    provider.on(ballot(9.6), role="skeptic")
    provider.on(ballot(2), role="builder")
    provider.on(verdict(16), role="chair")

    front = council.debate("--option", "16", "--option", "9.6").front

    assert (front["decision"], front["vote"]) == ("16", "16: 2, 9.6: 1, 1 abstained (2-1 before rebuttals)")


def test_a_verdict_with_unescaped_backslashes_needs_no_repair_call(council, provider):
    typed = r"Clear C:\Data\Queue if $\frac{a}{b} \times 2$ is large."
    provider.on(verdict(recommendation="HERE").replace("HERE", typed + r"\nThen stop."), role="chair")
    provider.on("My case.\n{'ballot': {'option': 'Option B'}}", role="skeptic")

    result = council.debate("--option", "A: Postgres", "--option", "B: Redis")

    assert (result.code, result.front["calls"], result.front["decision"]) == (0, 9, "A: Postgres")
    assert result.front["seats"][0]["final"] == "B: Redis"
    assert "C:\\Data\\Queue if `$\\frac{a}{b} \\times 2$` is large.\nThen stop." in result.section("Recommendation")
