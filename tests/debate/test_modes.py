"""Every way to deliberate, on the one engine."""

import json
import time
from collections import Counter

import pytest
from harness import QUESTION
from provider import Error, Hang, ballot, score_sheet, verdict

from councilkit.debate.auto import pick_mode
from councilkit.debate.ranking import concordance

ROLES = ("skeptic", "builder", "strategist", "operator")
# mode -> the calls planned, the calls made when no vote moves, and the last phase in which members speak
MODES = {
    "quick": (1, 1, "quick"),
    "panel": (4, 4, "answer"),
    "compare": (5, 5, "answer"),
    "debate": (9, 9, "rebuttal"),
    "review": (9, 9, "scores"),
    "delphi": (10, 10, "reconsider"),
    "converge": (13, 9, "conflicts"),
    "dialectic": (14, 14, "defence"),
}


@pytest.mark.parametrize("mode", MODES)
def test_each_mode_plans_and_makes_its_calls(council, provider, mode):
    planned, made, _ = MODES[mode]

    assert council.debate("--mode", mode, "--dry-run", "--json").json["calls"] == planned
    result = council.debate("--mode", mode, "--json")

    assert (result.code, len(provider.requests), result.json["calls"], result.json["mode"]) == (0, made, made, mode)
    packet = (council.cwd / result.json["packet"]).read_text()
    assert ("## Dissents" in packet) == (mode not in ("quick", "panel"))
    assert council("show", result.json["packet"]).code == 0


@pytest.mark.parametrize("mode", [mode for mode in MODES if mode != "quick"])
def test_each_mode_goes_on_without_a_seat_that_is_lost_midway(council, provider, mode):
    provider.on(Error(401), role="builder", phase=MODES[mode][2])

    result = council.debate("--mode", mode)

    assert result.code == 4
    assert "builder (gpt-6.2-sol) was lost" in result.section("TL;DR")
    assert provider.seen(role="builder")[-1].phase == MODES[mode][2]


def test_quick_fails_when_its_one_seat_is_lost(council, provider):
    provider.on(Error(401))

    result = council.debate("--mode", "quick")

    assert (result.code, result.out) == (1, "")
    assert "advisor (claude-sonnet-5-6)" in result.err


@pytest.mark.slow_after_first
@pytest.mark.parametrize("mode", MODES)
def test_each_mode_resumes_after_a_kill(council, provider, mode):
    _, made, phase = MODES[mode]
    role = "advisor" if mode == "quick" else "builder"
    provider.on(Hang(), role=role, phase=phase)
    process = council.start(*QUESTION, *council.gateway, "--yes", "--mode", mode)
    provider.wait_for(1 if mode == "quick" else 4, phase=phase)
    finished = len(provider.requests) - 1
    while sum(path.read_text().count('"settled"') for path in council.journals()) < finished:
        time.sleep(0.02)
    process.kill()
    process.communicate()
    provider.reset()

    result = council.debate("--mode", mode)

    assert (result.code, len(provider.requests)) == (0, made - finished)


def test_a_panel_sets_the_answers_side_by_side_and_decides_nothing(council):
    result = council.debate("--mode", "panel")

    assert (result.front["decision"], result.front["chair"]) == (None, None)
    assert all(f"The answer of the {role}." in result.section("Answers") for role in ROLES)


def test_compare_shows_agreement_complement_and_conflict(council, provider):
    provider.on(verdict(agreement=["Pages hurt"], complement=["Soak first"], conflict=["The load"]), role="chair")

    text = council.debate("--mode", "compare").section("Recommendation")

    for heading, point in (("Agreement", "Pages hurt"), ("Complement", "Soak first"), ("Conflict", "The load")):
        assert f"**{heading}:**\n\n- {point}" in text


def by_author(seen):
    marks = {"operator": 9, "builder": 7, "skeptic": 5, "strategist": 3}
    return score_sheet(seen, lambda text: next(mark for role, mark in marks.items() if role in text))


def by_position(seen):
    marks = iter((9, 6, 3))
    return score_sheet(seen, lambda text: next(marks))


def test_review_is_scored_blind_and_ranked_by_code(council, provider):
    for role in ROLES:
        provider.on(ballot(prose=f"Answer number {ROLES.index(role)}."), role=role, phase="answer")
    provider.on(lambda seen: score_sheet(seen, lambda text: (5, 7, 3, 9)[int(text[14])]), phase="scores")

    record = council.debate("--mode", "review", "--rounds", "3", "--json").json

    assert len(provider.requests) == 9
    (review,) = record["reviews"]
    assert [standing["role"] for standing in review["standings"]] == ["operator", "builder", "skeptic", "strategist"]
    assert review["agreement"] == 1
    for at, role in enumerate(ROLES):
        shown = provider.seen(role=role, phase="scores")[0].task.partition("# The answers to score")[2]
        assert [line[14] for line in shown.split("\n") if line.startswith("Answer number")] == [
            str((at + step) % 4) for step in (1, 2, 3)
        ]
        assert not any(name in shown for name in ROLES)
    assert "- operator: 9.0 of 10" in provider.seen(role="chair")[0].task


def test_low_agreement_sends_the_disputes_back_and_is_shown(council, provider):
    provider.on(by_position, phase="scores")
    words = ("--mode", "review", "--rounds", "3")

    assert council.debate(*words, "--dry-run", "--json").json["calls"] == 25
    result = council.debate(*words)

    assert (result.code, len(provider.requests)) == (0, 25)
    assert "Whether Postgres keeps up" in provider.seen(phase="revision")[0].task
    assert "agreement 0.00 of 1, **which is low:**" in result.section("TL;DR")


def test_an_unreadable_score_sheet_is_left_out_and_no_chair_stops_at_the_ranking(council, provider):
    provider.on(by_author, phase="scores")
    provider.on('All fine. {"scores": {"A": {"accuracy": 99}}}', role="skeptic", phase="scores")

    result = council.debate("--mode", "review", "--no-chair", "--json")

    assert (result.code, len(provider.requests), result.json["decision"]) == (4, 8, None)
    assert list(result.json["reviews"][0]["scores"]) == ["builder", "strategist", "operator"]
    assert result.json["reviews"][0]["standings"][0]["role"] == "operator"
    assert "unreadable score sheet" in result.json["degraded"][0]


def test_agreement_matches_conovers_ice_cream_example():
    """Seven tasters each rank three of seven varieties: T = 12, so W = 1.

    W. J. Conover, Practical Nonparametric Statistics (1999), p. 391, as given in R's agricolae::durbin.test.
    """
    varieties = ["124", "235", "346", "457", "156", "267", "137"]
    places = ["231", "312", "213", "123", "312", "312", "312"]
    sheets = [
        dict(zip(names, (-int(p) for p in row), strict=True)) for names, row in zip(varieties, places, strict=True)
    ]

    assert concordance(sheets) == 1
    # With one taster's order reversed, the rank sums go from 8 9 4 3 5 6 7 to 8 7 4 5 5 6 7: S = 12 of a possible 28.
    sheets[0] = {name: -mark for name, mark in sheets[0].items()}
    assert concordance(sheets) == round(12 / 28, 4)


def test_agreement_with_complete_sheets_is_kendalls_w_corrected_for_ties():
    sheets = [dict(zip("abcd", marks, strict=True)) for marks in ((4, 3, 2, 1), (4, 4, 2, 1), (3, 4, 1, 1))]
    # Rank sums 4.5, 4.5, 9.5 and 11.5 give S = 38; two tied pairs give ΣT = 12. W = 12S / (m²(n³ - n) - mΣT).
    assert concordance(sheets) == round(12 * 38 / (9 * 60 - 3 * 12), 4)
    assert concordance([{"a": 5, "b": 5}, {"a": 5, "b": 5}]) is None


def test_delphi_pools_without_names_and_forces_no_winner(council, provider):
    for role in ROLES:
        provider.on(ballot("Redis" if role in ROLES[:2] else "Postgres", f"View {ROLES.index(role)}."), role=role)
    provider.on("There are two views.", phase="pool")
    provider.on(verdict(None, tldr="The members still differ."), phase="verdict")

    result = council.debate("--mode", "delphi")

    assert (result.code, result.front["decision"]) == (0, None)
    assert not any(role in provider.seen(phase="pool")[0].task for role in ROLES)
    second = provider.seen(role="builder", phase="reconsider")[0].task
    assert "There are two views." in second and "View 1." in second and "View 0." not in second
    assert "**No winner was named.** The members still differ." in result.section("TL;DR")


@pytest.mark.parametrize(
    ("later", "calls", "resolved"),
    [
        (["PPPP"], 9, 1),  # unanimous
        (["RPPP", "RPPP"], 13, 0.5),  # then no vote moves
        (["RPPP", "RRPP", "RPPP"], 17, 0.5),  # out of rounds
    ],
)
def test_converge_stops_when_settled_and_reports_what_was_resolved(council, provider, later, calls, resolved):
    rounds, asked = ["RRPP", *later], Counter()

    def vote(seen):
        asked[seen.role] += 1
        return ballot({"R": "Redis", "P": "Postgres"}[rounds[asked[seen.role] - 1][ROLES.index(seen.role)]])

    for role in ROLES:
        provider.on(vote, role=role)

    result = council.debate("--mode", "converge", "--rounds", "4")

    assert len(provider.requests) == calls
    assert f"**Disagreement resolved:** {resolved:.0%}" in result.section("TL;DR")
    assert f"| Papers | {' | '.join(f'Rebuttals {n + 1}' for n in range(len(later)))} |" in result.section("Appendix")
    assert provider.seen(role="skeptic", phase="conflicts")[0].task.count("Postgres: Objection for Postgres") == 1


def test_dialectic_counts_the_rankings_in_code(council, provider):
    options = [{"name": "Postgres", "also_called": ["PG"], "pros": ["One system"]}, {"name": "Redis"}, {"name": "SQS"}]
    provider.on(json.dumps({"options": options}), phase="options")
    provider.on('Ranked. {"ranking": ["pg", "SQS", "Redis", "Kafka"]}', phase="ranking")
    provider.on('Ranked. {"ranking": ["Redis", "redis", "Postgres"]}', role="skeptic", phase="ranking")

    record = council.debate("--mode", "dialectic", "--json").json

    assert record["points"] == {"Postgres": 11, "Redis": 6, "SQS": 6}
    assert "For: One system" in provider.seen(phase="ranking")[0].task
    assert "Postgres: 11" in provider.seen(phase="verdict")[0].task


@pytest.mark.parametrize(
    ("question", "options", "mode"),
    [
        ("What does EINTR mean?", 0, "quick"),
        ("What are the trade-offs of event sourcing?", 0, "compare"),
        ("Should we move the queue to Postgres?", 0, "debate"),
        ("Postgres or Redis for the job queue?", 0, "debate"),
        ("The queue", 2, "debate"),
    ],
)
def test_auto_picks_by_rules(question, options, mode):
    assert pick_mode(question, options)[0] == mode


def test_ask_prints_the_answer_and_its_reason_and_writes_no_packet(council, provider):
    provider.on('It means `{"errno": 4}`: a <signal> came.')

    result = council("ask", "What does EINTR mean?", *council.gateway, "--yes")

    assert (result.code, result.out) == (0, 'It means `{"errno": 4}`: a <signal> came.\n')
    assert "Mode quick (auto: the question is short" in result.err
    assert list(council.cwd.iterdir()) == []


def test_ask_relays_the_dissents_of_a_debate_and_writes_with_out(council):
    result = council("ask", "Should we move to Postgres?", *council.gateway, "--yes", "--out", "queue.md")

    assert "## Dissents" in result.out and "## Appendix" not in result.out
    assert "## Appendix" in (council.cwd / "queue.md").read_text()


def test_a_conversation_goes_on_from_a_runs_id(council, provider):
    run = None
    for number in range(3):
        provider.on(f"Answer {number}.")
        follow = ("--follow", run) if run else ()
        record = council("ask", f"Question {number}?", *council.gateway, "--yes", "--json", *follow).json
        run = record["run"]

    assert (record["recommendation"], record["packet"]) == ("Answer 2.", None)
    assert all(words in provider.requests[-1].shared for words in ("Question 0?", "Answer 0.", "Answer 1."))
    assert run in council("history").out


@pytest.mark.parametrize("mode", ["compare", "review"])
@pytest.mark.parametrize("nothing", [None, "null"])
def test_a_synthesis_of_an_open_question_needs_no_winner(council, provider, mode, nothing):
    provider.on(verdict(nothing), role="chair")

    result = council.debate("--mode", mode)

    assert (result.code, result.front["decision"], len(provider.seen(role="chair"))) == (0, None, 1)
    assert "named no winner" in result.section("Dissents")
    key = "A was the builder, B was the strategist, C was the operator"
    assert (key in result.section("Appendix")) == (mode == "review")


@pytest.mark.parametrize(("mode", "phase"), [("delphi", "pool"), ("dialectic", "options")])
def test_another_chair_finishes_in_one_call_whatever_the_first_one_compiled(council, provider, mode, phase):
    provider.on(lambda seen: json.dumps({"options": [{"name": "Postgres", "pros": [seen.model]}]}), phase=phase)
    provider.on(Error(401), phase="verdict")
    assert council.debate("--mode", mode).code == 1
    provider.reset()

    result = council.debate("--mode", mode, "--assign", "chair=kimi")

    assert (result.code, len(provider.requests), result.front["chair"]["model"]) == (0, 1, "kimi-k3.1-pro")


def test_dialectic_links_the_verdicts_wording_to_the_option_that_was_ranked(council, provider):
    provider.on(verdict("PostgreSQL", options=[{"name": "PostgreSQL", "also_called": ["Postgres"]}]), phase="verdict")
    provider.on('Ranked.\n{"ranking": "Postgres > Redis"}', phase="ranking")

    record = council.debate("--mode", "dialectic", "--json").json

    assert (record["decision"], record["against_majority"]) == ("Postgres", False)
    assert record["points"] == {"Postgres": 12, "Redis": 8}


@pytest.mark.parametrize("question_first", [True, False])
def test_ask_takes_every_file_that_a_shell_expands(council, question_first):
    files = ["--context-files", *(council.write(name, name).name for name in ("a.py", "b.py"))]
    words = ["Review these", *files] if question_first else [*files, "Review these"]

    plan = council("ask", *council.gateway, "--dry-run", "--json", *words).json

    assert (plan["topic"], [source["name"] for source in plan["sources"]]) == ("Review these", ["a.py", "b.py"])
    assert council("ask", "Why?", "--members", "skeptic,", "builder", *council.gateway, "--yes").code == 2


def test_assigning_the_advisor_makes_auto_ask_only_that_model(council):
    words = ("ask", "Should we move?", "--assign", "advisor=glm", *council.gateway, "--dry-run", "--json")

    assert [seat["model"] for seat in council(*words).json["seats"]] == ["glm-5.4"]


def test_a_tie_in_a_review_names_no_winner(council, provider):
    provider.on(lambda seen: score_sheet(seen, lambda text: 7), phase="scores")
    tldr = council.debate("--mode", "review", "--no-chair", "--members", "skeptic,builder").section("TL;DR")
    assert "The answers of the builder and the skeptic tied for first." in tldr
    assert "**Ranking:** builder and skeptic (tied)" in tldr
