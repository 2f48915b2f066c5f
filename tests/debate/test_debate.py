"""The default protocol, and the packet that it leaves."""

import datetime
import threading

from harness import QUESTION, front_matter
from provider import ballot, verdict

ROLES = ("skeptic", "builder", "strategist", "operator")


def test_a_debate_across_three_families_leaves_a_packet(council, provider):
    council.provision("anthropic", "codex", "moonshot")
    council.write("docs/queue.md", "Redis pages us twice a week.\n")
    council.commit()
    provider.on(ballot("Redis"), role="operator", phase="paper")

    result = council.direct("--context-files", "docs/queue.md")

    assert (result.code, result.out) == (0, "council-packets/move-the-job-queue-to-postgres.md\n")
    assert [seen.phase for seen in provider.requests] == ["paper"] * 4 + ["rebuttal"] * 4 + ["verdict"]
    front, today = result.front, datetime.date.today()
    assert front["seats"] == [
        {"role": "skeptic", "model": "claude-sonnet-5-6", "family": "anthropic", "first": "Redis", "final": "Redis"},
        {"role": "builder", "model": "gpt-6.2-sol", "family": "codex", "first": "Postgres", "final": "Postgres"},
        {
            "role": "strategist",
            "model": "kimi-k3.1-pro",
            "family": "moonshot",
            "first": "Postgres",
            "final": "Postgres",
        },
        {
            "role": "operator",
            "model": "claude-sonnet-5-6",
            "family": "anthropic",
            "first": "Redis",
            "final": "Postgres",
        },
    ]
    expected = {
        "format": 1,
        "status": "proposed",
        "date": today,
        "goal": "Halve on-call pages",
        "topic": "Move the job queue to Postgres?",
        "mode": "debate",
        "tier": "standard",
        "decision": "Postgres",
        "chair": {"model": "claude-opus-5-5", "family": "anthropic"},
        "calls": 9,
        "degraded": [],
        "commit": council.git("rev-parse", "HEAD").strip(),
        "revisit": today + datetime.timedelta(days=90),
        "tripwires": [{"signal": "Queue latency", "threshold": "over 2 s", "action": "Roll back"}],
    }
    assert {key: front[key] for key in expected} == expected
    assert 0 < front["cost_usd"] < front["estimate_usd"]
    assert [line for line in result.packet.split("\n") if line.startswith(("# ", "## "))] == [
        "# Move the job queue to Postgres?",
        "## TL;DR",
        "## Recommendation",
        "## Dissents",
        "## Open questions for the decision owner",
        "## Appendix",
    ]
    vote = "**Vote:** Postgres 3, Redis 1 (2-2 before rebuttals) · 4 seats, 3 model families · $"
    assert vote in result.section("TL;DR")
    assert "Who owns the migration?" in result.section("Open questions for the decision owner")
    assert all(f"The rebuttal of the {role}." in result.section("Appendix") for role in ROLES)


def test_the_members_of_a_phase_are_asked_at_once(council, provider):
    everyone = threading.Barrier(4, timeout=30)

    def answer_when_all_have_asked(seen):
        everyone.wait()

    for phase in ("paper", "rebuttal"):
        provider.on(answer_when_all_have_asked, phase=phase)

    assert council.debate().code == 0
    assert not everyone.broken


def test_papers_are_blind_and_rebuttals_read_the_others_in_rotation(council, provider):
    council.write("notes.md", "The queue holds 40 jobs a second.\n")
    council.debate("--context-files", "notes.md")

    assert len({seen.shared for seen in provider.requests}) == 1
    assert "40 jobs a second" in provider.requests[0].shared
    assert not any("paper of the" in seen.prompt for seen in provider.seen(phase="paper"))
    for at, role in enumerate(ROLES):
        task = provider.seen(role=role, phase="rebuttal")[0].task
        order = sorted(ROLES, key=lambda author: task.index(f"The paper of the {author}."))
        assert tuple(order) == ROLES[at:] + ROLES[:at]
    chair = provider.seen(role="chair")[0].task
    assert all(f"The {phase} of the {role}." in chair for role in ROLES for phase in ("paper", "rebuttal"))
    for seen in provider.requests:
        assert not any(name in str(seen.body["messages"]).lower() for name in ("claude", "gpt", "kimi", "anthropic"))


def test_each_role_gets_its_own_method_and_any_other_name_works(council, provider):
    result = council.debate("--members", " Skeptic, Data Steward ,builder,")

    assert (result.code, len(provider.requests)) == (0, 7)
    assert "Price what is left out" in provider.seen(role="skeptic")[0].task
    assert "Price what is left out" not in provider.seen(role="builder")[0].task
    assert "You are the council's data steward." in provider.seen(role="data-steward")[0].task


def test_json_prints_the_whole_record_and_the_path(council):
    record = council.debate("--json").json

    front = front_matter((council.cwd / record["packet"]).read_text())
    assert front.keys() <= record.keys()
    assert (record["decision"], record["seats"], record["cost_usd"]) == ("Postgres", front["seats"], front["cost_usd"])
    assert [dissent["role"] for dissent in record["dissents"]] == ["skeptic"]
    assert [heard["phase"] for heard in record["rounds"]] == ["papers", "rebuttals"]


def test_stdout_prints_the_packet_and_writes_it_only_with_out(council):
    printed = council.debate("--stdout")
    assert front_matter(printed.out)["decision"] == "Postgres"
    assert list(council.cwd.iterdir()) == []

    both = council.debate("--stdout", "--out", "a.md")
    assert both.out == (council.cwd / "a.md").read_text()


def test_a_taken_name_gets_a_number_but_a_taken_out_is_refused(council, provider):
    assert council.debate("--slug", "Job Queue").out == "council-packets/job-queue.md\n"
    assert council.debate("--slug", "job-queue").out == "council-packets/job-queue-2.md\n"
    assert council.debate("--slug", "job-queue", "--out", "docs/").out == "docs/job-queue.md\n"
    mine = council.write("mine.md", "My own words")
    provider.reset()

    refused = council.debate("--out", "mine.md")
    assert (refused.code, provider.requests, mine.read_text()) == (2, [], "My own words")
    assert "--force" in refused.err
    assert council.debate("--out", "mine.md", "--force").front["decision"] == "Postgres"


def test_the_packet_holds_no_home_path(council, provider):
    notes = council.write("notes.md", "Outside the repository.\n", under=council.home)
    provider.on(ballot(prose=f"See {council.home}/notes.md."), phase="paper")

    result = council.debate("--context-files", notes)

    assert str(council.home) not in result.packet
    assert "See ~/notes.md." in result.packet
    assert result.front["context"][0]["path"] == "notes.md"


def test_a_long_recommendation_is_whole_in_the_appendix_only(council, provider):
    paragraphs = [f"Reason {number}. " + "More words follow here. " * 20 for number in range(30)]
    provider.on(verdict(recommendation="\n\n".join(paragraphs)), role="chair")

    result = council.debate()

    assert "Reason 0." in result.section("Recommendation")
    assert "Reason 29." not in result.section("Recommendation")
    assert "Reason 29." in result.section("Appendix")


def test_one_member_and_a_chair_make_three_calls(council, provider):
    result = council(*QUESTION, *council.gateway, "--yes", "--members", "builder")

    assert (result.code, len(provider.requests)) == (0, 3)
    assert "1 seat, 1 model family" in result.section("TL;DR")


def test_force_never_overwrites_the_packet_that_is_being_superseded(council):
    before = council.debate("--slug", "queue").packet

    result = council.debate("--slug", "queue", "--supersedes", "queue", "--force")

    assert (result.code, (council.cwd / "council-packets/queue.md").read_text()) == (2, before)
