"""An amendment changes part of a decision. Both stay in force, and whoever is shown one is shown both."""

import json

import pytest
from provider import verdict
from sample import EVIDENCE, QUEUE, RANGED, edit, findings, front, plant

from councilkit.decisions.decisions import Decisions

MAIL = "council-packets/mail.md"
ADR = "doc/adr/0001-use-postgres.md"
ADR_TEXT = "# 1. Use Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\nAll of `src/worker.txt` uses Postgres.\n"


@pytest.fixture
def amended(council):
    """The two govern different paths."""
    plant(council, status="accepted", scope="[src]")
    plant(council, MAIL, amends=QUEUE, scope="[mail]", topic="May mail use Redis?", decision="Redis")
    council.write("mail/send.py", "send()\n")
    assert council("accept", "mail").code == 0
    council.commit()
    return council.cwd / QUEUE, council.cwd / MAIL


def test_a_debate_amends_a_packet_and_rejecting_it_takes_the_links_away(council, provider):
    old = plant(council, status="accepted", scope="[src]")
    before = old.read_text()
    result = council.debate("--amends", "queue", "--slug", "mail")
    assert (result.front["amends"], result.front["scope"], old.read_text()) == (QUEUE, ["src"], before)
    assert all("to change part of the following decision" in seen.shared for seen in provider.requests)

    council("accept", "mail")
    assert (front(old)["status"], front(old)["amended_by"], findings(council)) == ("accepted", [MAIL], [])
    assert (
        "by [mail](mail.md)." in old.read_text() and "It amends [queue](queue.md)." in (council.cwd / MAIL).read_text()
    )
    council("reject", "mail")
    assert old.read_text() == before


def test_a_teams_adr_is_amended_by_an_adr_beside_it(council):
    plant(council)
    old = council.write(ADR, ADR_TEXT)
    new = council.cwd / council.debate("--amends", "1", "--slug", "mail").front["adr"]
    council("accept", "mail")

    assert "(0002-mail.md)" in old.read_text().partition("Amended by")[2]
    assert "Amends [1. Use Postgres](0001-use-postgres.md)" in new.read_text() and findings(council) == []
    rows = {row["path"]: row for row in council("for", RANGED, "--json").json}
    assert (rows[ADR]["amended_by"], rows[MAIL]["amends"], len(rows)) == ([MAIL], [ADR], 2)
    assert "One database" in council("show", "1").out
    council("reject", "mail")
    assert old.read_text() == ADR_TEXT


@pytest.mark.parametrize("path", [RANGED, "mail/send.py"])
def test_for_and_the_reviewers_get_both_whichever_governs_the_file(council, provider, amended, path):
    said = council("for", path).out
    assert f"Amended by: {MAIL}" in said and f"Amends: {QUEUE}" in said

    council.write(path, "changed\n")
    provider.on(json.dumps({"findings": []}))
    assert council("review", "--base", "HEAD", *council.gateway, "--yes").code == 0
    shared = provider.requests[0].shared
    assert f"is amended by {MAIL}" in shared and f"amends {QUEUE}" in shared


@pytest.mark.parametrize(("name", "other", "relation"), [("queue", MAIL, "amended_by"), ("mail", QUEUE, "amends")])
def test_reading_one_gives_the_other(council, amended, name, other, relation):
    assert f"Read it together with `{other}`" in council("show", name).out
    assert [row["path"] for row in council("show", name, "--json").json["read_with"]] == [other]
    decisions = Decisions(council.cwd)
    assert [row["relation"] for row in decisions.relatives(decisions.library.find(name))] == [relation]


def test_a_new_debate_is_told_of_both(council, provider, amended):
    council.debate("--mode", "quick")
    assert 'Redis [amends part of "Move the job queue to Postgres?"]' in provider.requests[-1].shared
    council.debate("--mode", "quick", "--follow", "queue")
    assert "in force together with the one above" in provider.requests[-1].shared


@pytest.mark.parametrize(
    ("name", "old", "new", "reported"),
    [
        (QUEUE, f"amended_by:\n- {MAIL}\n", "", [QUEUE]),
        (QUEUE, "status: accepted", "status: rejected", [QUEUE]),
        (MAIL, "status: accepted", "status: proposed", [MAIL]),
        (MAIL, f"amends: {QUEUE}\n", "", [MAIL]),
    ],
)
def test_check_holds_the_links(council, amended, name, old, new, reported):
    edit(council.cwd / name, old, new)
    assert findings(council) == [("link", path) for path in reported]


def test_accepting_a_renamed_amendment_again_mends_the_links(council, amended):
    amended[1].rename(amended[1].with_name("post.md"))
    assert ("link", MAIL) in findings(council)
    council("accept", "post")
    assert findings(council) == [] and "mail.md" not in amended[0].read_text()


def test_the_successor_of_an_amendment_is_one_and_that_of_the_amended_is_warned(council, amended):
    second = plant(council, "council-packets/post.md", supersedes=MAIL)
    council("accept", "post")
    assert (front(second)["amends"], front(second)["scope"], findings(council)) == (QUEUE, ["mail"], [])
    plant(council, "council-packets/anew.md", supersedes=QUEUE)
    assert "post.md amends the decision that this one replaces" in council("accept", "anew").err
    assert findings(council) == [("link", QUEUE)]


@pytest.mark.parametrize(
    ("words", "cause"),
    [((), "only an accepted decision can be amended"), (("--follow", "queue"), "Use only one of --follow")],
)
def test_what_cannot_be_amended_is_refused_before_any_call(council, provider, words, cause):
    plant(council)
    refused = council.debate("--amends", "queue", *words)
    assert (refused.code, provider.requests) == (2, []) and cause in refused.err


@pytest.mark.parametrize(
    ("old", "given", "scope"),
    [
        ({"scope": "[src/**]"}, (), ["src/**"]),
        ({"scope": "[src/**]"}, ("--scope", "docs"), ["docs"]),
        ({}, (), [EVIDENCE, RANGED, "lib/**"]),
    ],
)
def test_a_successor_inherits_the_scope_unless_one_is_given(council, provider, old, given, scope):
    plant(council, status="accepted", **old)
    provider.on(verdict(scope=["lib/**"]), role="chair")
    assert council.debate("--supersedes", "queue", "--slug", "anew", *given).front["scope"] == scope
    council("accept", "anew")
    assert [row["path"] for row in council("for", RANGED, EVIDENCE, "--json").json] == ["council-packets/anew.md"]
