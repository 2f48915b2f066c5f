"""`council check`, and accepting again."""

import os

import docx
import pytest
from provider import ballot
from sample import EVIDENCE, QUEUE, RANGED, day, edit, findings, front, packet_text, plant


@pytest.fixture
def packet(council):
    return plant(council, status="accepted")


def test_only_accepted_packets_are_checked(council):
    for status in ("proposed", "rejected", "superseded"):
        plant(council, f"{status}.md", status=status, revisit=day(-1))
    (council.cwd / EVIDENCE).unlink()

    assert council("check", "--json").json == {"ok": True, "accepted": 0, "findings": []}


def test_changed_evidence_is_reported_from_any_folder(council, packet):
    assert findings(council, cwd=council.cwd / "src") == []
    edit(council.cwd / EVIDENCE, "40 jobs", "4,000 jobs")
    edit(council.cwd / RANGED, "take a job", "take two jobs")

    checked = council("check", cwd=council.cwd / "src")

    assert checked.code == 1
    assert checked.out == f"{QUEUE}: {EVIDENCE} has changed\n{QUEUE}: {RANGED}:3-5 has changed\n"


def test_evidence_that_is_gone_takes_its_quotes_with_it(council, packet):
    (council.cwd / EVIDENCE).unlink()

    assert findings(council) == [("gone", EVIDENCE), ("quote", EVIDENCE)]


def test_a_quote_that_was_only_wrapped_again_still_appears(council, packet):
    edit(council.cwd / EVIDENCE, "drops jobs", "drops\n  jobs")

    assert findings(council) == [("changed", EVIDENCE)]


def test_a_windows_checkout_changes_nothing(council, packet):
    council.commit()
    council.git("clone", "-q", "-c", "core.autocrlf=true", ".", "../windows")
    clone = council.folder / "windows"
    assert all(b"\r\n" in (clone / name).read_bytes() for name in (QUEUE, EVIDENCE, RANGED))
    council.write(EVIDENCE, b"\xef\xbb\xbf" + (clone / EVIDENCE).read_bytes(), under=clone)
    edit(clone / QUEUE, f"{{path: {RANGED}, sha", "{path: src\\worker.txt, sha")

    assert council("check", "--json", cwd=clone).json == {"ok": True, "accepted": 1, "findings": []}


def test_a_range_that_only_moved_has_not_changed(council, packet):
    edit(council.cwd / RANGED, "connect\n", "log in\nconnect twice\n")
    edit(council.cwd / RANGED, "\nclose\n", "")
    assert findings(council) == []

    council("accept", "queue")
    assert front(packet)["context"][2]["lines"] == "4-6"


def test_an_image_is_checked_by_its_bytes(council):
    council.write("plan.png", b"\x89PNG\r\n\x1a\n\0one")
    council.commit()
    council.debate("--image", "plan.png", "--slug", "plan", "--tier", "cheap")
    council("accept", "plan")
    assert findings(council) == []

    council.write("plan.png", b"\x89PNG\r\n\x1a\n\0two")
    assert findings(council) == [("changed", "plan.png")]
    council("accept", "plan")
    assert findings(council) == []


def test_a_word_file_is_checked_by_its_bytes_and_its_quotes_by_its_text(council, provider):
    def save(*paragraphs):
        document = docx.Document()
        for paragraph in paragraphs:
            document.add_paragraph(paragraph)
        document.save(council.cwd / "plan.docx")

    save("Redis drops jobs.", "We have two days.")
    provider.on(ballot(quotes=["Redis drops jobs", "We have two days"]), role="builder")
    council.debate("--context-files", "plan.docx", "--slug", "plan")
    council("accept", "plan", "--by", "Finance")
    save("Redis drops jobs.", "We have a week.")

    assert findings(council) == [("changed", "plan.docx"), ("quote", "plan.docx")]
    council("accept", "plan", "--by", "Finance")
    assert findings(council) == []


def test_evidence_given_from_a_subfolder_is_recorded_from_the_root(council):
    council.write("mail/notes.md", "We send a lot.\n")
    outside = council.write("private.md", "Not in the repository.\n", under=council.folder)
    council.commit()
    council.debate("--context-files", "notes.md", outside, "--slug", "mail", cwd=council.cwd / "mail")
    council("accept", "mail")
    outside.unlink()
    assert findings(council) == []

    council.write("mail/notes.md", "We send little.\n")
    assert findings(council) == [("changed", "mail/notes.md")]


def test_a_revisit_date_that_has_come_is_reported_with_its_tripwires(council):
    plant(council, status="accepted", revisit=day())
    plant(council, "later.md", status="accepted", revisit=day(2))

    checked = council("check")

    assert checked.code == 1
    assert checked.out.splitlines() == [
        f"{QUEUE}: the revisit date, {day()}, has come",
        "  tripwire: Queue latency; over 2 s; Roll back",
        "  tripwire: Free disk, on the primary; < 10%; Don't wait: archive",
    ]
    assert council("check", "--json").json["findings"][0]["tripwires"][1]["threshold"] == "< 10%"


def test_accepting_again_records_todays_evidence_and_a_new_date(council):
    packet = plant(council, status="accepted", date=day(-40), revisit=day(-10), decided_on=day(-39))
    edit(council.cwd / EVIDENCE, "drops jobs", "keeps jobs")
    edit(council.cwd / RANGED, "acknowledge", "confirm")

    assert f"Recorded as today's evidence: {EVIDENCE} has changed" in council("accept", "queue").err
    assert findings(council) == []
    council("accept", "queue")
    assert [front(packet)[key] for key in ("date", "decided_on", "revisit")] == [day(-40), day(), day(30)]

    edit(council.cwd / EVIDENCE, "keeps jobs", "loses jobs")
    edit(council.cwd / RANGED, "confirm", "forget")
    assert findings(council) == [("changed", EVIDENCE), ("changed", RANGED)]


def test_evidence_that_was_accepted_as_gone_is_tracked_again_once_it_is_back(council, packet):
    (council.cwd / EVIDENCE).unlink()
    council.write(RANGED, "short\n")
    council("accept", "queue")
    assert findings(council) == []

    council.write(EVIDENCE, "Back.\n")
    council("accept", "queue")
    council.write(EVIDENCE, "Changed.\n")
    assert findings(council) == [("changed", EVIDENCE)]


def test_a_first_acceptance_warns_of_evidence_that_changed_since_the_debate(council):
    plant(council)
    edit(council.cwd / EVIDENCE, "40 jobs", "4,000 jobs")

    assert f"since the debate, {EVIDENCE} has changed" in council("accept", "queue").err
    assert findings(council) == [("changed", EVIDENCE)]


def test_broken_links_are_reported(council):
    plant(council, "a.md", status="accepted", follows="lost.md", supersedes="b.md", adr="../0001.md")
    plant(council, "b.md", status="accepted", follows="run 20260101-120000-abcdef")
    plant(council, "c.md", status="superseded", superseded_by=".\\d.md")
    plant(council, "d.md", status="rejected")

    assert council("check").out.splitlines() == [
        "a.md: broken link: follows names lost.md, which is gone",
        "a.md: broken link: supersedes names b.md, which does not link back to this packet",
        "a.md: broken link: adr names ../0001.md, which is outside the repository",
        "c.md: broken link: superseded_by names d.md, which is rejected",
    ]


@pytest.mark.parametrize("way", ["dots", "absolute", "file link", "folder link", "loop"])
def test_a_path_in_a_packet_cannot_read_outside_the_repository(council, packet, way):
    # The same bytes, so that a command which read them would find nothing wrong.
    outside = council.write("outside/queue.md", (council.cwd / EVIDENCE).read_bytes(), under=council.folder)
    (council.cwd / "file.md").symlink_to(outside)
    (council.cwd / "folder").symlink_to(outside.parent)
    (council.cwd / "loop").symlink_to("loop")
    paths = {"dots": "docs/../../outside/queue.md", "absolute": str(outside), "file link": "file.md"}
    path = (paths | {"folder link": "folder/queue.md", "loop": "loop/../file.md"})[way]
    packet.write_text(packet.read_text().replace(f"path: {EVIDENCE}", f"path: {path}"))

    assert f"{path} is outside the repository, and was not read" in council("check").out
    council("accept", "queue")
    assert front(packet)["context"][1]["sha256"] is None


def test_a_link_that_stays_in_the_repository_is_followed(council, packet):
    (council.cwd / "docs").rename(council.cwd / "manual")
    (council.cwd / "docs").symlink_to("manual")

    assert findings(council) == []


def test_a_packet_that_is_a_link_out_of_the_repository_is_neither_read_nor_written(council, packet):
    outside = council.write("outside.md", packet_text(topic="Private"), under=council.folder)
    (packet.parent / "linked.md").symlink_to(outside)

    for words in (("show", "linked"), ("accept", "council-packets/linked.md"), ("list", "--json"), ("check",)):
        result = council(*words)
        assert "council-packets/linked.md is a link that leads out" in result.out + result.err
        assert "Private" not in result.out
    assert outside.read_text() == packet_text(topic="Private")


def test_evidence_that_is_no_longer_a_text_file_is_reported(council, packet):
    (council.cwd / EVIDENCE).unlink()
    os.mkfifo(council.cwd / EVIDENCE)
    council.write(RANGED, b"\0\1\2")

    report = council("check").out

    assert f"{EVIDENCE} is no longer a regular file" in report and f"{RANGED} can no longer be read" in report


def test_a_range_that_is_no_range_is_named(council, packet):
    edit(packet, "lines: 3-5", "lines: 5-3")

    assert f"{QUEUE}: the lines of {RANGED} must be a range" in council("check").out
    assert f"{QUEUE}: the lines of {RANGED} must be a range" in council("accept", "queue").err


def test_a_range_that_cannot_be_located_becomes_the_whole_file(council, packet):
    edit(council.cwd / RANGED, "connect\n", "filler\n" * 20)
    edit(council.cwd / RANGED, "acknowledge", "confirm")

    assert f"{RANGED}:3-5 cannot be located any more, so the whole file" in council("accept", "queue").err
    assert findings(council) == []
    edit(council.cwd / RANGED, "confirm", "forget")
    assert findings(council) == [("changed", RANGED)]


@pytest.mark.parametrize("entry", ["x.md", "{path: x.md}", "{path: x.md, lines: 1-1}"])
def test_evidence_added_by_hand_is_reported_until_it_is_recorded(council, packet, entry):
    council.write("x.md", "One.\n")
    edit(packet, "\ncontext:\n", f"\ncontext:\n- {entry}\n")
    assert findings(council) == [("unrecorded", "x.md")]

    council("accept", "queue")
    assert findings(council) == []
    council.write("x.md", "Two.\n")
    assert findings(council) == [("changed", "x.md")]


def test_recording_added_evidence_never_costs_a_comment(council, packet):
    council.write("x.md", "One.\n")
    edit(packet, "\ncontext:\n", "\ncontext:\n- x.md  # from Finance\n")

    said = council("accept", "queue").err

    assert "Recorded" in said
    assert "# from Finance" in packet.read_text() and findings(council) == []
