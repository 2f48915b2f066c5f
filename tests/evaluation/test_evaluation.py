"""`council eval`, with scripted seats of known skill."""

import json
import re
from pathlib import Path

import pytest
from provider import Error, Hang, Say, ballot, verdict

from councilkit.evaluation.cases import Case, read_cases
from councilkit.evaluation.statistics import paired_interval, sign_test, wilson
from councilkit.evaluation.trials import orders
from councilkit.support.errors import BadInput

CASE = {"topic": "Case 0?", "options": ["Wrong", "Right"], "answer": "Right"}
FACT = "The load is low."  # a chair that overrules every seat must quote the evidence


def test_the_statistics_match_published_values():
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)  # Newcombe 1998
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert [sign_test(6, 0), sign_test(1, 9), sign_test(3, 3), sign_test(0, 0)] == [2 / 64, 22 / 1024, 1, 1]
    assert paired_interval([1] * 150 + [-1] * 86 + [0] * 1364) == pytest.approx((0.0212, 0.0587), abs=1e-4)


def test_options_are_shuffled_evenly_and_repeats_take_other_orders():
    cases = [
        Case(id=str(at), where="", goal="", topic="", options="abc", answer="c", folder=Path()) for at in range(300)
    ]
    assert 75 < sum(next(orders(case, 0, 1))[-1] == "c" for case in cases) < 125
    assert len(set(map(tuple, orders(cases[0], 0, 6)))) == 6
    assert list(orders(cases[0], 1, 9)) == list(orders(cases[0], 1, 9)) != list(orders(cases[0], 2, 9))


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("{", "not JSON"),
        ("[]", "the line"),
        (CASE | {"answer": "Left"}, "not one of the options"),
        (CASE | {"options": ["Right"]}, "options"),
        (CASE | {"file": []}, "Did you mean files"),
        (CASE | {"repo": ".."}, "repo must be"),
        (CASE | {"id": "a"}, "also that of cases.jsonl:1"),
    ],
)
def test_a_bad_case_is_refused_by_line(tmp_path, line, words):
    lines = [json.dumps(CASE | {"id": "a"}), "", line if isinstance(line, str) else json.dumps(line)]
    (tmp_path / "cases.jsonl").write_bytes("\r\n".join(lines).encode("utf-16"))
    with pytest.raises(BadInput, match=f"cases.jsonl:3: .*{words}"):
        read_cases(tmp_path / "cases.jsonl")


def skilled(seen):
    """Kimi alone knows five cases and the others two. Papers know four, rebuttals eight, and the chair spoils one."""
    number, task = int(re.search(r"Case (\d+)\?", seen.prompt)[1]), seen.prompt.split("# Your seat")[-1]
    if seen.role == "chair":
        return Say(verdict("Right" if number < 7 else "Wrong", quotes=[FACT]), usage=(1000, 100))
    known = (5 if "kimi" in seen.model else 2) if seen.role == "advisor" else 8 if "moved_by" in task else 4
    return Say(ballot("Right" if number < known else "Wrong", ready=number < 9), usage=(1000, 100))


@pytest.fixture
def evaluate(council, provider):
    council.write(
        "cases.jsonl",
        "".join(json.dumps(CASE | {"topic": f"<b>Case {at}?", "context": FACT}) + "\n" for at in range(10)),
    )
    provider.on(skilled)
    return lambda *words: council("eval", "cases.jsonl", *council.gateway, "--yes", "--max-cost", "50", *words)


@pytest.mark.slow
def test_known_skill_is_measured_and_nothing_is_paid_twice(evaluate, council, provider):
    result = evaluate("--json", "--report", "report.html")
    arms, pair = result.json["arms"], result.json["pairs"][1]
    assert (result.code, {name: arm["right"] for name, arm in arms.items()}) == (
        0,
        {"single": 5, "vote": 4, "debate": 7},
    )
    assert "kimi" in arms["single"]["model"] and len(provider.requests) == 10 * (9 + 4)
    assert [arms[name]["cost_usd"] for name in arms] == pytest.approx([0.03, 0.12, 0.3])
    names = "wrong_to_right right_to_wrong chair_overruled_right not_ready_and_wrong"
    assert [arms["debate"][name] for name in names.split()] == [16, 0, 1, 1]
    assert (pair["arm"], pair["against"], pair["difference"], pair["distinguishable"]) == (
        "debate",
        "single",
        0.2,
        False,
    )
    page = (council.cwd / "report.html").read_text()
    assert "<svg" in page and "<b>" not in page and "http" not in page.replace("http-equiv", "")

    again = evaluate()
    assert len(provider.requests) == 130 and "picked after the fact" in again.out and "7 of 10" in again.out
    assert sorted(path.name for path in council.cwd.iterdir()) == ["cases.jsonl", "report.html"]


@pytest.mark.slow
def test_repeats_are_not_more_cases_and_failures_count_as_wrong_until_tried_again(evaluate, provider):
    provider.on(lambda seen: Error(400) if "Case 0?" in seen.prompt else skilled(seen))
    result = evaluate("--arms", "quick", "--repeat", "3", "--json")
    arm = result.json["arms"]["quick"]
    assert (result.code, arm["right"], arm["cases"], arm["failures"]) == (4, 1, 10, 3)
    provider.reset()
    provider.on(skilled)
    assert evaluate("--arms", "quick", "--repeat", "3").code == 0 and len(provider.requests) == 3


@pytest.mark.slow
def test_one_ceiling_holds_for_all_and_a_higher_one_pays_only_for_the_rest(evaluate, provider):
    assert evaluate("--max-cost", "1").code == 3 and not provider.requests
    ceiling = evaluate("--arms", "quick", "--dry-run", "--json").json["estimate_usd"] * 1.1
    provider.on(lambda seen: Say(ballot("Right"), usage=(500, seen.cap)))
    assert evaluate("--arms", "quick", "--max-cost", str(ceiling)).code == 1
    assert 0 < sum(500 * 2 + seen.cap * 10 for seen in provider.requests) / 1e6 <= ceiling
    assert evaluate("--arms", "quick").code == 0 and len(provider.requests) == 10


@pytest.mark.slow
def test_after_a_kill_no_finished_call_is_made_again(evaluate, council, provider):
    provider.on(Hang(), role="chair")
    process = council.start("eval", "cases.jsonl", *council.gateway, "--yes", "--max-cost", "50", "--arms", "compare")
    provider.wait_for(10, role="chair")
    process.kill()
    council.finish(process)
    provider.reset()
    provider.on(skilled)
    assert evaluate("--arms", "compare").code == 0 and {seen.role for seen in provider.requests} == {"chair"}


def test_relay_prompts_come_at_once_and_no_file_near_them_or_in_reach_has_the_answer(council):
    council.write("cases.jsonl", "".join(json.dumps(CASE | {"id": at, "repo": "."}) + "\n" for at in range(3)))
    council.write("notes.md", "Notes.\n")
    command = ("eval", "cases.jsonl", "--tier", "relay", "--arms", "quick+explore", "--yes", "--json")
    for reply in (json.dumps({"read": ["cases.jsonl"], "grep": ["answer"]}), "{}", ballot("Right")):
        waiting = council(*command)
        assert (waiting.code, len(waiting.json["waiting"])) == (5, 3), waiting.err
        assert not [path for path in council.state.rglob("*.*") if re.search(r"answer\W+Right", path.read_text())]
        for seat in waiting.json["waiting"]:
            council.write(seat["reply"], reply)
    assert council(*command).json["arms"]["quick+explore"]["right"] == 3


def test_packets_become_cases_with_the_evidence_as_it_was_and_no_verdict(council, provider):
    council.write("load.md", "Forty jobs.\n")
    council.commit()
    council.debate(
        "--option", "Postgres", "--option", "Redis", "--context-files", "load.md", "--slug", "queue", "--adr"
    )
    council("accept", "queue", "--option", "Redis")
    council.write("load.md", "We chose Redis.\n")
    council.commit()
    provider.reset()
    result = council("eval", "--from-packets", *council.gateway, "--yes", "--arms", "quick,quick+explore", "--json")
    assert result.json["cases"][0]["answer"] == "Redis" and "agreement with the team, not truth" in result.err
    for seen in provider.requests:
        assert "Forty jobs." in seen.prompt and not re.search("We chose|queue.md|accepted", seen.shared)


def test_a_changed_prompt_or_a_lost_seat_is_measured_again_and_a_failed_chair_spares_the_vote(council, provider):
    council.write("cases.jsonl", json.dumps(CASE))

    def evaluate():
        return council("eval", "cases.jsonl", *council.gateway, "--yes", "--arms", "vote,debate", "--json")

    provider.on(skilled)
    provider.on(Error(401), role="builder", times=1)
    assert evaluate().code == 4
    provider.on(Error(400), role="chair", times=1)
    arms = evaluate().json["arms"]
    assert (arms["vote"]["right"], arms["vote"]["failures"], arms["debate"]["failures"]) == (1, 0, 1)
    assert evaluate().code == 0
    calls = len(provider.requests)
    council.write("prompts/verdict.j2", "Decide.", under=council.state)
    assert evaluate().code == 0 and len(provider.requests) == calls + 9


def test_a_case_cannot_attach_the_answers(council):
    council.write("cases/cases.jsonl", json.dumps(CASE | {"files": ["."]}), under=council.folder)
    result = council("eval", "../cases/cases.jsonl", *council.gateway, "--yes")
    assert result.code == 2 and "holds the answers" in result.err


def test_a_local_engine_finishes_one_case_before_it_begins_the_next(council, provider):
    council.write("cases.jsonl", "".join(json.dumps(CASE | {"topic": f"Case {at}?"}) + "\n" for at in range(3)))
    council.env["COUNCIL_OLLAMA_BASE_URL"] = provider.url
    provider.pages |= {"/api/tags": {"models": [{"name": "small"}]}, "/api/show": {}}
    provider.on(lambda seen: Say(verdict("Right") if seen.role == "chair" else ballot("Right")))
    seats = [word for role in ("skeptic", "builder", "chair") for word in ("--assign", f"{role}=ollama:small")]
    result = council("eval", "cases.jsonl", "--arms", "debate", "--members", "skeptic,builder", *seats, "--yes")
    assert result.code == 0, result.err
    asked = [re.search(r"Case (\d)\?", json.dumps(seen.body))[1] for seen in provider.requests]
    assert asked == sorted(asked) and set(asked) == set("012")


def test_a_grok_that_reasons_long_is_held_to_the_whole_ceiling_and_not_to_a_share_of_it(evaluate, provider):
    provider.on(Say(usage=(1000, 200_000)))
    grok = ("--arms", "panel", "--members", "skeptic,builder", "--assign", "skeptic=grok,builder=grok")
    stopped = evaluate(*grok, "--max-cost", "5")
    assert (stopped.code, "The ceiling of $5.00" in stopped.err) == (1, True)
    assert len(provider.requests) * 1.202 <= 5
    assert evaluate(*grok, "--max-cost", "100").code == 0


@pytest.mark.slow
def test_a_packet_makes_a_case_only_from_evidence_that_its_commit_holds(council, provider):
    council.write("load.md", "Forty jobs.\nNot attached.\n")
    council.write("edited.md", "As committed.\n")
    council.commit()
    council.write("edited.md", "As debated.\n")
    council.write("new.md", "Never committed.\n")
    for slug, file in (("range", "load.md:1-1"), ("edited", "edited.md"), ("new", "new.md")):
        council.debate("--option", "Postgres", "--option", "Redis", "--context-files", file, "--slug", slug)
        council("accept", slug)
    provider.reset()
    result = council("eval", "--from-packets", *council.gateway, "--yes", "--arms", "quick", "--json")
    [seen] = provider.requests
    assert "Forty jobs." in seen.prompt and "Not attached." not in seen.prompt
    assert "edited.md had uncommitted changes" in result.err and "new.md was not committed" in result.err
