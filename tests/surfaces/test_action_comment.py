"""What the action makes of an event, and how it keeps its comment."""

import pytest
from github import BOT, TOKEN, GitHub, pull_request, push

from councilkit.surfaces.action.comment import MARKER, PullRequest, comment_body
from councilkit.surfaces.action.event import read_event


@pytest.mark.parametrize(
    "name, event, sides",
    [
        ("pull_request", pull_request("head", "old"), ("head", "refs/heads/main")),
        ("pull_request_target", pull_request("head", "old", "next"), ("head", "refs/heads/next")),
        ("merge_group", {"merge_group": {"head_sha": "queued", "base_sha": "old"}}, ("queued", "old")),
        ("push", push("refs/heads/main", "old"), ("now", "old")),
        ("push", push("refs/heads/main", "0" * 40, created=True), ("now", None)),
        ("push", push("refs/heads/work", "0" * 40, created=True), ("now", "refs/heads/main")),
        ("push", push("refs/heads/work", "old", deleted=True), ("now", None)),
        ("push", push("refs/tags/v1", "0" * 40, created=True), ("now", None)),
        ("workflow_dispatch", {"ref": "refs/heads/work"}, ("now", None)),
    ],
)
def test_each_event_names_its_change(name, event, sides):
    occasion = read_event(name, event, "now")
    assert (occasion.head, occasion.base) == sides
    assert bool(occasion.why_no_review) == ("pull_request" not in event)


@pytest.mark.parametrize(
    "facts, why", [({"source": 2}, "fork"), ({"source": None}, "fork"), ({"author": "dependabot[bot]"}, "Dependabot")]
)
def test_forks_and_dependabot_spend_nothing(facts, why):
    assert why in read_event("pull_request", pull_request("head", "old", **facts), "now").why_no_review


@pytest.mark.parametrize("login", [BOT, "team-app[bot]", "owner"])
def test_our_comment_is_found_on_any_page_by_marker_and_author(council, login):
    with GitHub(council) as hub:
        hub.head, hub.login = "head", login
        hub.comment(f"{MARKER}\nAll is well.", "stranger")
        hub.comment(f"{MARKER}\nBy a deleted account.", None)
        hub.comment(f"Another tool quotes {MARKER}", login)
        for _ in range(197):
            hub.comment("Talk.", "stranger")
        pull = PullRequest(f"{hub.url}/api/repos/team/app", f"{hub.url}/graphql", TOKEN, 7)

        for words in ("First", "Second"):
            pull.keep_comment(comment_body(words, ""), "head", start_one=True)

    assert hub.writes == ["POST /issues/7/comments", "PATCH /issues/comments/201"]
    assert hub.comments[-1]["body"] == f"{MARKER}\nSecond"


@pytest.mark.parametrize("rows", [(3000, 3000), (3000, 2), (2, 3000)])
def test_long_reports_share_one_comment_and_are_cut_between_rows(rows):
    row = "| error | `队列.py:1` | Jobs go through Postgres. |"
    summary = "".join(
        f"### council {name}\n\n" + f"{row}\n" * many + "\n"
        for name, many in zip(("check", "review"), rows, strict=True)
    )
    body = comment_body(summary, "Failed.")

    assert 64_000 < len(body.encode()) <= 65_536 and body.endswith("Failed.")
    assert {line for line in body.split("\n") if line.startswith("|")} == {row}
    assert body.count("The rest is in the job's summary.") == rows.count(3000)
    assert all(row in report for report in body.split("### council review"))
