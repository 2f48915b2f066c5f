"""`--follow`, `--supersedes`, and the accepted decisions that every new debate is told of."""

import pytest
from sample import EVIDENCE, QUEUE, day, edit, findings, front, packet_text, plant


def go_on(council, *words, **options):
    return council("--topic", "And the mail queue?", *council.gateway, "--yes", *words, **options)


def brief(provider):
    """The one brief that every seat was sent."""
    (shared,) = {seen.shared for seen in provider.requests}
    return shared


def chain(council):
    """b.md is proposed, and supersedes a.md."""
    return plant(council, "a.md", status="accepted"), plant(council, "b.md", supersedes="a.md")


def test_follow_shows_the_decision_its_dissents_questions_and_notes(council, provider):
    old = plant(council)
    council("accept", "queue", "--note", "Not before March")
    council("accept", "queue", "--note", "Too risky", "--option", "Redis")
    before = old.read_bytes()

    result = go_on(council, "--follow", "queue", cwd=council.cwd / "docs")

    told = brief(provider)
    for words in ("Decision: Postgres", "Objection for Redis", "Who owns the migration?", "note: Not before March"):
        assert words in told
    assert "accepted this option: Redis" in told and "note: Too risky" in told
    assert "The paper of the skeptic" not in told and "claude-" not in told
    assert (result.front["goal"], result.front["follows"], result.front["context"]) == (
        "Halve on-call pages",
        QUEUE,
        [],
    )
    council("accept", "and-the-mail-queue")
    assert old.read_bytes() == before


def test_a_goal_that_is_given_beats_the_inherited_one(council):
    plant(council)

    assert go_on(council, "--follow", QUEUE, "--goal", "Spend less", "--dry-run", "--json").json["goal"] == "Spend less"


def test_supersedes_says_so_when_no_evidence_has_changed(council, provider):
    plant(council, status="accepted")

    assert go_on(council, "--supersedes", "queue").front["supersedes"] == QUEUE
    assert "None of the evidence that it recorded has changed" in brief(provider)
    assert front(council.cwd / QUEUE)["status"] == "accepted"


def test_following_a_packet_from_elsewhere_leaves_no_broken_link(council, provider):
    plant(council)
    elsewhere = council.write("theirs.md", packet_text(), under=council.folder)

    assert "follows" not in go_on(council, "--follow", elsewhere).front
    assert "Decision: Postgres" in brief(provider)


def test_a_run_can_be_followed_by_its_id(council, provider):
    run = council.debate("--json").json["run"]
    provider.reset()

    assert go_on(council, "--follow", run).front["follows"] == f"run {run}"
    assert "Who owns the migration?" in brief(provider)
    assert "use --follow" in go_on(council, "--supersedes", run).err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (("--follow", "absent"), "There is no packet 'absent'"),
        (("--follow", "", "--goal", "Spend less"), "There is no packet ''"),
        (("--follow", "a", "--supersedes", "b"), "only one of"),
        (("--supersedes", "a"), "a.md is already superseded by b.md"),
        (("--supersedes", "b", "--stdout"), "need a packet on disk"),
    ],
)
def test_a_debate_that_cannot_go_on_from_a_packet_costs_nothing(council, provider, words, cause):
    plant(council, "a.md", status="superseded", superseded_by="b.md")
    plant(council, "b.md", status="accepted", supersedes="a.md")

    refused = go_on(council, *words)

    assert (refused.code, provider.requests) == (2, []) and cause in refused.err


def test_a_key_pasted_into_a_packet_is_not_sent(council, provider):
    key = "sk-ant-api03-" + "aB3dE5gH7j" * 9
    edit(plant(council), "One database", f"{key} One database")

    result = go_on(council, "--follow", "queue")

    assert (result.code, provider.requests) == (2, [])
    assert QUEUE in result.err and key not in result.err


def test_a_chain_leaves_one_decision_standing(council):
    a, b = chain(council)
    c = plant(council, "c.md", supersedes="b.md")

    assert council("accept", "b").out.splitlines()[1:] == ["a.md: updated"]
    council("accept", "c")

    assert [(front(path)["status"], front(path).get("superseded_by")) for path in (a, b, c)] == [
        ("superseded", "b.md"),
        ("superseded", "c.md"),
        ("accepted", None),
    ]
    assert "**Superseded**" in b.read_text() and "**Accepted** by Test Owner" in b.read_text()
    assert findings(council) == []
    assert "a.md is superseded by b.md" in council("accept", "a").err


def test_rejecting_a_proposal_leaves_the_old_decision_alone(council):
    a, _ = chain(council)

    assert council("reject", "b").err == ""
    assert a.read_text() == packet_text(status="accepted")


def test_rejecting_a_successor_leaves_the_old_decision_as_it_was(council):
    a, _ = chain(council)
    council("accept", "b")

    assert "a.md: updated" in council("reject", "b").out
    assert findings(council) == []
    assert "superseded" not in a.read_text().lower()


def test_of_two_rival_successors_only_one_is_accepted(council):
    chain(council)
    rival = plant(council, "c.md", supersedes="a.md")
    council("accept", "b")

    assert "a.md is already superseded by b.md" in council("accept", "c").err
    assert front(rival)["status"] == "proposed"


def test_a_packet_that_moved_to_another_folder_is_still_superseded(council):
    a, b = chain(council)
    plant(council, "archive/start.md")
    edit(b, "goal:", "follows: start.md\ngoal:")
    moved = a.rename(council.cwd / "archive/a.md")

    council("accept", "b")

    assert (front(b)["supersedes"], front(b)["follows"]) == ("archive/a.md", "archive/start.md")
    assert "by [b](../b.md)" in moved.read_text()
    assert findings(council) == []


@pytest.mark.parametrize(("renamed", "successor"), [("a.md", "b"), ("b.md", "new-name")])
def test_accepting_again_mends_the_links_to_a_renamed_packet(council, renamed, successor):
    chain(council)
    council("accept", "b")
    (council.cwd / renamed).rename(council.cwd / "new-name.md")
    assert ("link", renamed) in findings(council)

    council("accept", successor)

    assert findings(council) == []
    assert council("show", "a" if renamed == "b.md" else "new-name").out.count("**Superseded**") == 1


@pytest.mark.parametrize("target", ["lost.md", "b.md", "../a.md", EVIDENCE, "newer.md"])
def test_a_packet_is_not_accepted_if_what_it_supersedes_cannot_be_marked(council, target):
    plant(council, "b.md", supersedes=target)
    plant(council, "newer.md", format=2)
    outside = plant(council, "../a.md", status="accepted")
    council.commit()

    refused = council("accept", "b")

    assert refused.code == 2 and target in refused.err
    assert council.git("status", "--short") == "" and front(outside)["status"] == "accepted"


def test_accepted_decisions_go_into_each_brief_and_the_plan_shows_them(council, provider):
    plant(council, status="accepted", accepted_option="Redis")
    for status in ("proposed", "rejected", "superseded"):
        plant(council, f"{status}.md", status=status, topic=f"Only {status}")

    result = go_on(council, "--goal", "Spend less", cwd=council.cwd / "src")

    line = f"{day(-10)}: Move the job queue to Postgres? -> Redis"
    assert f"\n{line}\n" in brief(provider) and "contradict" in brief(provider) and "Only " not in brief(provider)
    assert line in result.err


def test_no_prior_leaves_them_out(council, provider):
    plant(council, status="accepted")

    result = go_on(council, "--goal", "Spend less", "--no-prior")

    assert result.code == 0 and "job queue" not in brief(provider) + result.err


def test_prior_decisions_are_bounded_and_a_broken_packet_is_only_a_warning(council):
    for age in range(25):
        plant(council, f"p{age}.md", status="accepted", date=day(-age), topic=f'"Q{age}\\n{"long " * 500}"')
    plant(council, "broken.md", status="[")

    plan = go_on(council, "--goal", "Spend less", "--dry-run", "--json").json

    assert [line.split()[1] for line in plan["prior"]] == [f"Q{age}" for age in range(20)]
    assert all(len(line) < 300 and "\n" not in line for line in plan["prior"])
    assert "Of 25 accepted decisions, the seats see the 20" in str(plan["warnings"]) and "broken.md:3" in str(
        plan["warnings"]
    )
