"""People in the record, and what a change of mind does to other records."""

from provider import verdict
from sample import QUEUE, day, edit, front, plant


def signed(path):
    return [(row["by"], row["action"], row["option"]) for row in front(path)["signoffs"]]


def test_everyone_who_decided_or_objected_is_kept_and_shown_above_the_fold(council):
    path = plant(council)
    council("accept", "queue", "--by", "Platform")
    assert council("object", "queue", "--by", "DBA").code == 2
    assert council("object", "queue", "--by", "DBA", "--note", "<b>Vacuum</b> will hurt", "--option", "redis").code == 0
    assert "DBA has objected" in council("accept", "queue", "--by", "Finance").err

    assert signed(path) == [
        ("Platform", "accept", "Postgres"),
        ("DBA", "object", "Redis"),
        ("Finance", "accept", "Postgres"),
    ]
    assert (front(path)["status"], front(path)["decided_by"]) == ("accepted", "Finance")
    head = path.read_text().split("\n---\n")[1].split("\n## ")[0]
    assert head.count("**Sign-offs:**") == 1 and f"by Platform on {day()}" in head and "<b>" not in head
    assert "- **Objected to** by DBA" in head


def test_whoever_decided_an_older_packet_becomes_its_first_signoff(council):
    path = plant(council, status="accepted", decided_by="Platform", decided_on=day(-5))
    council("reject", "queue", "--by", "Finance")
    assert signed(path) == [("Platform", "accept", "Postgres"), ("Finance", "reject", None)]


def test_approvals_are_by_different_people_of_one_option(council):
    path = plant(council)
    council.write("council.yaml", "approvals: 2\n")
    for words in (["Platform"], ["platform"], ["Finance", "--option", "Redis"]):
        result = council("accept", "queue", "--by", *words)
        assert "still proposed" in result.out and "1 of the 2 approvals" in result.err
    assert "decided_by" not in front(path) and "1 of 2 approvals" in path.read_text()
    assert "accepted by Security" in council("accept", "queue", "--by", "Security").out
    assert "1 of 2" not in path.read_text() and len(signed(path)) == 4
    for name, governs in (("Security", None), ("Finance", ["docs"])):
        council("accept", "queue", "--by", name, "--scope", "docs")
        assert front(path).get("scope") == governs


def test_rejecting_a_successor_puts_the_old_decision_back(council):
    old = plant(council)
    council("accept", "queue")
    plant(council, "council-packets/again.md", supersedes=QUEUE)
    council("accept", "again")
    council("reject", "again")
    assert front(old)["status"] == "accepted" and "uperseded" not in old.read_text()


def test_accepting_a_follow_up_that_differs_from_its_parent_warns(council):
    plant(council, status="accepted")
    plant(council, "council-packets/again.md", follows=QUEUE)
    assert "is still accepted" not in council("accept", "again").err
    assert "is still accepted, with another decision" in council("accept", "again", "--option", "Redis").err


def test_force_warns_before_it_replaces_an_accepted_packet_and_its_adr_follows(council, provider):
    council.git("status")
    adr = council.cwd / council.debate("--adr", "--slug", "queue").front["adr"]
    council("accept", "queue")
    provider.on(verdict("Redis"), role="chair")
    result = council.debate("--slug", "queue", "--force")
    assert f"--force replaces {QUEUE}, which is accepted" in result.err
    assert front(adr)["status"] == "deprecated"


def test_a_packet_that_an_earlier_release_superseded_gets_back_the_status_under_its_title(council):
    old = plant(council)
    council("reject", "queue", "--by", "Finance")
    edit(old, "status: rejected", "status: superseded\nsuperseded_by: council-packets/again.md")
    plant(council, "council-packets/again.md", status="accepted", supersedes=QUEUE)

    assert council("reject", "again", "--by", "Finance").code == 0
    assert front(old)["status"] == "rejected"
