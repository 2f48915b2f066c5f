"""Where several people must approve, an approval is of one verdict, option and scope."""

import pytest
from provider import verdict
from sample import EVIDENCE, day, edit, front, plant

from councilkit.decisions.decisions import Decisions
from councilkit.decisions.signing import Outdated, sign, version_of


@pytest.fixture
def path(council):
    planted = plant(council, scope="[src]")
    council.write("council.yaml", "approvals: 2\n")
    return planted


def test_one_of_two_shows_in_the_file_and_the_list(council, path):
    edit(path, "\n## TL;DR", "\n> **Proposed.** No person has accepted it yet.\n\n## TL;DR")
    council("accept", "queue", "--by", "Platform")
    assert "> **Proposed.** 1 of 2 approvals.\n" in path.read_text() and "No person" not in path.read_text()
    assert "proposed (1 of 2)" in council("list").out


def test_an_approval_does_not_outlast_its_verdict(council, provider):
    council.write("council.yaml", "approvals: 2\n")
    path = council.cwd / council.debate("--slug", "queue").out.strip()
    council("accept", "queue", "--by", "Platform")
    provider.on(verdict("Postgres", recommendation="Move in one night.", revisit_in_days=7), role="chair")
    assert council("continue", "queue", "--answer", "We have no staging.", *council.gateway, "--yes").code == 0
    assert "No person has accepted it yet" in path.read_text() and "of 2" not in council("list").out
    assert front(path)["revisit"] == day(7) and f"be revisited by {day(7)}.\n" in path.read_text()

    second = council("accept", "queue", "--by", "Finance")
    assert front(path)["status"] == "proposed" and "Platform approved an earlier verdict" in second.err
    council("accept", "queue", "--by", "Platform")
    assert front(path)["status"] == "accepted"


@pytest.mark.parametrize(
    ("old", "new", "status"),
    [
        ("## Recommendation\n", "## Recommendation\n\nDrop the backups too.\n", "proposed"),
        ("scope: [src]", "scope: [src, docs]", "proposed"),
        ("## Recommendation\n", "## Recommendation  \r\n\r\n\r\n", "accepted"),
        ("\n## TL;DR", "\nRead it by Friday.\n\n## TL;DR", "accepted"),
    ],
)
def test_an_edit_between_approvals_counts_only_if_it_changes_what_was_approved(council, path, old, new, status):
    council("accept", "queue", "--by", "Platform")
    edit(path, old, new)
    council("accept", "queue", "--by", "Finance")
    assert front(path)["status"] == status


def test_approvals_with_different_scopes_do_not_add_up(council, path):
    council("accept", "queue", "--by", "Platform", "--scope", "docs", "src")
    second = council("accept", "queue", "--by", "Finance", "--scope", "docs")
    assert front(path)["status"] == "proposed"
    assert "Platform approved Postgres with the scope docs, src, and Finance approved Postgres with" in second.err

    council("accept", "queue", "--by", "Finance", "--scope", "src", "docs")
    assert (front(path)["status"], front(path)["scope"]) == ("accepted", ["src", "docs"])


@pytest.mark.parametrize(("scope", "status"), [((), "accepted"), (("--scope", "docs"), "proposed")])
def test_an_approval_from_an_earlier_release_is_of_the_scope_that_the_packet_had(council, path, scope, status):
    edit(path, "\ngoal:", f"\nsignoffs:\n- {{date: {day()}, by: Platform, action: accept, option: Postgres}}\ngoal:")
    council("accept", "queue", "--by", "Finance", *scope)
    council("accept", "queue", "--by", "Finance")
    assert front(path)["status"] == status


def test_accepting_again_records_no_edit_that_the_person_has_not_seen(council):
    path, decisions = plant(council, status="accepted"), Decisions(council.cwd)
    council.write(EVIDENCE, "Seen.\n")
    seen, before = version_of(decisions.library.find("queue"), decisions), path.read_text()
    council.write(EVIDENCE, "Not seen.\n")

    with pytest.raises(Outdated, match="The evidence"):
        sign(Decisions(council.cwd), "queue", "accept", by="Platform", version=seen)
    assert path.read_text() == before
    assert sign(decisions, "queue", "object", by="DBA", note="No.", version=seen).packet.front.signoffs


def test_an_emptied_scope_governs_nothing(council):
    plant(council, scope="[docs]")
    sign(Decisions(council.cwd), "queue", "accept", by="Platform", scope=[])
    assert "queue.md:" not in council("for", EVIDENCE).out and not council("for", EVIDENCE, "--json").out.count("title")
