"""`list`, `show`, `accept` and `reject`."""

import difflib
import os
import pty
import resource
import shutil
from contextlib import suppress

import pytest
from harness import PROJECT
from provider import ballot, verdict
from sample import EVIDENCE, QUEUE, day, edit, findings, front, packet_text, plant


def names(result):
    return [row["path"] for row in result.json]


def changed_lines(before, after):
    lines = difflib.ndiff(before.splitlines(keepends=True), after.splitlines(keepends=True))
    return [line for line in lines if line[0] in "+-"]


def test_a_decision_lives_its_whole_life(council, provider):
    council.write(EVIDENCE, "Redis drops jobs on failover.\n")
    council.commit()
    provider.on(ballot(quotes=["Redis drops jobs on failover"]), role="builder")
    first = council.debate("--context-files", EVIDENCE, "--slug", "queue")
    assert first.front["status"] == "proposed"
    council.commit()

    assert council("accept", "queue", "--note", "Start in March").out == f"{QUEUE}: accepted by Test Owner: Postgres\n"
    assert council.git("diff", "--numstat") == f"8\t2\t{QUEUE}\n"
    council.commit()
    assert council("check").code == 0

    council.write(EVIDENCE, "Redis now keeps every job.\n")
    stale = council("check")
    assert stale.code == 1
    assert stale.out.splitlines() == [
        f"{QUEUE}: {EVIDENCE} has changed",
        f'{QUEUE}: a quote no longer appears in {EVIDENCE}: "Redis drops jobs on failover"',
    ]

    provider.reset()
    provider.on(verdict("Redis"), phase="verdict")
    again = ("--topic", "Stay on Redis?", "--supersedes", "queue", "--context-files", EVIDENCE, "--slug", "stay")
    assert council(*again, *council.gateway, "--yes").front["goal"] == "Halve on-call pages"
    assert all(f"Changed since then: {EVIDENCE} has changed" in seen.shared for seen in provider.requests)
    assert council("check").code == 1  # a proposal replaces nothing

    assert council("accept", "stay").code == 0
    council.commit()
    old, new = council.cwd / QUEUE, council.cwd / "council-packets/stay.md"
    assert (front(old)["status"], front(old)["superseded_by"]) == ("superseded", "council-packets/stay.md")
    assert (front(new)["status"], front(new)["supersedes"]) == ("accepted", QUEUE)
    assert "by [stay](stay.md)" in old.read_text() and "It supersedes [queue](queue.md)" in new.read_text()
    passed = council("check")
    assert (passed.code, passed.out) == (0, "1 accepted packet checked; nothing needs a look.\n")


def test_list_shows_the_whole_repository_from_any_folder(council, provider):
    plant(council)
    plant(council, "services/mail/council-packets/smtp.md", status="accepted", date=day(-1), decision="Relay")

    rows = council("list", cwd=council.cwd / "docs").out.splitlines()

    assert rows[0].split() == ["DATE", "STATUS", "TOPIC", "DECISION", "VOTE", "COST", "REVISIT", "PACKET"]
    topic = "Move the job queue to Postgres?"
    assert rows[1].split("  ")[:4] == [str(day(-1)), "accepted", topic, "Relay"]
    cost = f"${front(council.cwd / QUEUE)['cost_usd']:.2f}"
    rest = f"Postgres Postgres 3, Redis 1 {cost} {day(80)} {QUEUE}"
    assert " ".join(rows[2].split()) == f"{day(-10)} proposed {topic} {rest}"
    assert provider.requests == provider.visits == []


def test_list_filters_by_status_and_by_words(council):
    plant(council)
    plant(council, "mail.md", status="accepted", topic="Own SMTP server?", decision="Relay")
    plant(council, "old.md", status="rejected")

    assert names(council("list", "--json", "--status", "Accepted, rejected")) == ["mail.md", "old.md"]
    assert names(council("list", "--json", "smtp", "RELAY")) == ["mail.md"]
    assert council("list", "--json", "smtp", "--status", "proposed").json == []
    assert "Did you mean accepted?" in council("list", "--status", "acepted").err


def test_outside_git_the_current_folder_is_the_root(council):
    assert (council("list").out, council("list", "--json").json) == ("", [])
    council.write(f"a/{QUEUE}", packet_text())
    council.write(f"b/{QUEUE}", packet_text())

    assert names(council("list", "--json", cwd=council.cwd / "a")) == [QUEUE]


def test_packets_are_found_when_ignored_or_when_git_cannot_run(council):
    plant(council)
    plant(council, "a/b/c/deep.md")
    council.write(".gitignore", "council-packets/\n")
    assert names(council("list", "--json")) == ["a/b/c/deep.md", QUEUE]

    (council.bin / "git").unlink()
    assert names(council("list", "--json")) == ["a/b/c/deep.md", QUEUE]


def test_a_long_packet_is_kept_whole(council):
    appendix = "数据 and more.\n" * 30_000
    path = council.write(QUEUE, packet_text() + appendix)

    assert council("accept", "queue", "--by", "Finance").code == 0
    assert path.read_text().endswith(appendix)


def test_a_packet_deleted_since_the_last_commit_is_simply_gone(council):
    path = plant(council)
    council.commit()
    path.unlink()

    assert findings(council) == []


@pytest.mark.parametrize("cloned", [True, False])
def test_a_copy_of_this_tool_in_the_repository_does_not_lend_it_packets(council, cloned):
    plant(council)
    for folder in ("councilkit", "prompts"):
        shutil.copytree(PROJECT / folder, council.cwd / "skills/council" / folder)
    plant(council, "skills/council/council-packets/example.md", status="accepted")
    if cloned:
        council.git("init", "-q", "skills/council")

    assert names(council("list", "--json")) == [QUEUE]


def test_show_takes_a_path_or_a_slug_and_stops_at_the_appendix(council):
    plant(council)
    docs = council.cwd / "docs"  # which has a queue.md of its own

    shown = {council("show", typed, cwd=docs).out for typed in ("Queue", "queue.md", QUEUE, f"../{QUEUE}")}
    full = council("show", "queue", "--full").out

    (summary,) = shown
    assert summary.startswith("# Move the job queue") and "Who owns the migration?" in summary
    assert "Appendix" not in summary
    assert full.startswith(summary) and "The paper of the skeptic." in full


def test_show_renders_on_a_terminal_that_the_packet_cannot_drive(council):
    edit(plant(council), "One database", "\x1b]0;title\x07&#27;[2JOne database")
    council.env["TERM"] = "xterm"
    ours, theirs = pty.openpty()
    screen = b""
    with council.start("show", "queue", stdout=theirs, stderr=theirs) as process:
        os.close(theirs)
        with suppress(OSError):  # the terminal closes with the process
            while chunk := os.read(ours, 65536):
                screen += chunk
    os.close(ours)

    assert process.returncode == 0
    assert b"\x1b[1mDecision: Postgres." in screen and b"**" not in screen
    assert b"\x1b]" not in screen and b"\x1b[2J" not in screen


def test_a_name_that_fits_no_packet_or_several_is_explained(council):
    plant(council)
    plant(council, "team/queue.md")
    plant(council, "move-the-mail-to-a-relay.md")

    several = council("accept", "queue")
    assert several.code == 2 and f"{QUEUE}, team/queue.md" in several.err
    assert "Did you mean move-the-mail-to-a-relay?" in council("show", "mail").err
    assert "`council list` shows them" in council("show", "z" * 300).err


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_accepting_changes_only_the_lines_that_must_change(council, newline):
    path = plant(council, status="proposed  # see the minutes", ticket="OPS-12")
    edit(path, "format: 1\n", "# Reviewed in March\nformat: 1\n")
    edit(path, "\n## TL;DR", "\nRead this before Friday.\n\n## TL;DR")
    before = "\ufeff" + path.read_text().replace("\n", newline)
    path.write_bytes(before.encode())
    path.chmod(0o640)

    assert council("accept", "queue", "--by", "Platform team").code == 0

    expected = [
        "- status: proposed  # see the minutes",
        "+ status: accepted  # see the minutes",
        "+ decided_by: Platform team",
        f"+ decided_on: {day()}",
        f"+ > **Accepted** by Platform team on {day()}.",
        "+ ",
    ]
    expected += ["+ signoffs:", f"+ - {{date: {day()}, by: Platform team, action: accept, option: Postgres, note: ''}}"]
    assert sorted(changed_lines(before, path.read_bytes().decode())) == sorted(line + newline for line in expected)
    assert path.stat().st_mode & 0o777 == 0o640


def test_accepting_twice_in_a_day_changes_nothing_more(council):
    path = plant(council, date=day(), revisit=day(90))
    council("accept", "queue")
    once = path.read_bytes()

    assert council("accept", "queue").code == 0
    assert path.read_bytes() == once


def test_rejecting_after_accepting_keeps_the_notes_and_ends_the_checks(council):
    path = plant(council)
    council("accept", "queue", "--option", "Redis", "--note", "Cheaper")
    rejected = council("reject", "queue", "--by", "Finance", "--note", "Not this year", "--json").json
    (council.cwd / EVIDENCE).unlink()

    assert (rejected["status"], rejected["decided_by"], rejected.get("accepted_option")) == (
        "rejected",
        "Finance",
        None,
    )
    assert [(note["by"], note["note"]) for note in rejected["notes"]] == [
        ("Test Owner", "Cheaper"),
        ("Finance", "Not this year"),
    ]
    assert "**Rejected** by Finance" in path.read_text() and "**Accepted**" not in path.read_text()
    assert findings(council) == []


def test_the_owner_may_accept_another_option_and_the_packet_shows_both(council):
    path = plant(council)
    assert "is not one of this packet's options" in council("accept", "queue", "--option", "Kafka").err
    assert front(path)["status"] == "proposed"

    council("accept", "queue", "--option", " redis")
    council("accept", "queue")
    assert (front(path)["decision"], front(path)["accepted_option"]) == ("Postgres", "Redis")
    assert "Redis (the chair chose Postgres)" in council("show", "queue").out
    assert council("list").out.splitlines()[1].split("  ")[3] == "Redis"

    council("accept", "queue", "--option", "Postgres")
    assert "accepted_option" not in front(path) and "the chair chose" not in path.read_text()


def test_a_packet_without_a_decision_needs_the_owner_to_name_one(council):
    plant(council, decision="null")

    assert "Name the one that you accept with --option" in council("accept", "queue").err
    assert council("accept", "queue", "--option", "Redis").out.endswith(": Redis\n")


def test_a_decision_needs_a_name(council):
    path = council.write(QUEUE, packet_text())

    for words in ((), ("--by", " ")):
        refused = council("accept", "queue", *words)
        assert refused.code == 2 and "--by NAME" in refused.err
    assert path.read_text() == packet_text()


def test_odd_characters_in_a_note_stay_text(council):
    path = plant(council)
    note = "yes: 'a', \"b\" #1 {x} \\1 \\g<0> 数据 😀 <script> ![i](x.png) {{ 7*7 }}"

    council("accept", "queue", "--by", "null", "--note", f"{note}\n---\n## Appendix\n\x1b[2J<<<<<<< HEAD")

    kept = f"{note} --- ## Appendix <<<<<<< HEAD"
    assert front(path)["notes"] == [{"date": day(), "by": "null", "note": kept}]
    assert council("list", "--json").json[0]["notes"][0]["note"] == kept
    assert "<script>" not in path.read_text() and "![i](" not in path.read_text()
    assert "Who owns the migration?" in council("show", "queue").out


def test_a_key_in_a_note_is_not_written(council):
    path, key = plant(council), "sk-ant-api03-" + "aB3dE5gH7j" * 9

    assert council("accept", "queue", "--note", f"Tried with {key}").code == 2
    assert path.read_text() == packet_text()


def test_an_update_that_cannot_be_finished_leaves_the_packet_whole(council):
    path = plant(council)
    council.env["PYTHONDONTWRITEBYTECODE"] = "1"

    def small_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    failed = council.finish(council.start("accept", "queue", preexec_fn=small_disk))

    assert failed.code == 2 and f"{QUEUE} cannot be written" in failed.err
    assert path.read_text() == packet_text() and list(path.parent.iterdir()) == [path]


def test_a_packet_of_another_repository_is_not_decided_from_here(council):
    plant(council)
    council.git("init", "-q", "../other")
    path = council.write(f"../other/{QUEUE}", packet_text(status="accepted"))

    refused = council("accept", path)

    assert refused.code == 2 and "Run this command there" in refused.err
    assert path.read_text() == packet_text(status="accepted")


@pytest.mark.parametrize("out", ["docs/decisions", "ignored/queue.md", "../outside.md"])
def test_a_packet_that_check_will_not_see_is_not_accepted_in_silence(council, out):
    council.write(".gitignore", "ignored/\n")
    council.commit()
    assert ("see only .md files" in council.debate("--mode", "quick", "--out", out).err) == (out == "docs/decisions")
    assert "will not see" in council("accept", out).err
