"""No command that rewrites a packet erases what a person wrote in it."""

import pytest
from sample import EVIDENCE, QUEUE, day, edit, findings, front, plant

from councilkit.packets.frontmatter import Editor


@pytest.mark.slow_after_first
@pytest.mark.parametrize("newline", ["\n", "\r\n"])
@pytest.mark.parametrize("command", ["accept", "reject", "object"])
def test_words_in_and_around_our_lines_are_kept(council, command, newline):
    path = plant(council)
    council("accept", "queue", "--by", "Platform", "--note", "From *March*")
    council("accept", "queue", "--by", "Finance", "--option", "Redis", "--note", "Cheaper")
    edit(path, "Postgres). Cheaper", "Postgres). Cheaper Legal has yet to sign.")
    edit(path, "**Sign-offs:**", "## Minutes\n\n**Sign-offs:** (see OPS-7)")
    edit(path, "From *March*\n- ", "From *March* (by phone)\n  - and by mail\n- Security, in the meeting\n- ")
    path.write_bytes(path.read_bytes().replace(b"\n", newline.encode()))

    assert council(command, "queue", "--by", "DBA", "--note", "Seen").code == 0

    text = path.read_text()
    for words in ("Legal has yet to sign.", "(see OPS-7)", "(by phone)\n  - and by mail\n- Security, in the meeting\n"):
        assert text.count(words) == 1
    assert text.count("**Sign-offs:**") == text.count("> **Accepted**") + text.count("> **Rejected**") == 1
    assert "Redis. Cheaper\n- " in text and "by DBA" in text.partition("Redis. Cheaper\n- ")[2].partition("\n")[0]
    assert path.read_bytes().count(b"\n") == path.read_bytes().count(newline.encode())


def test_a_reworded_status_line_and_name_are_kept_as_history(council):
    path = plant(council)
    council("accept", "queue", "--by", "Platform")
    edit(path, "** by Platform", "** by Platform and the CTO")
    edit(path, "decided_by: Platform", "decided_by: The board")
    council("reject", "queue", "--by", "Finance")
    assert f"\nEarlier: Accepted by Platform and the CTO on {day()}.\n" in path.read_text()
    assert [row["by"] for row in front(path)["signoffs"]] == ["Platform", "The board", "Finance"]


def test_words_on_the_superseded_line_outlast_it(council):
    old = plant(council, status="accepted")
    plant(council, "council-packets/again.md", supersedes=QUEUE)
    council("accept", "again")
    edit(old, "(again.md).", "(again.md). Mail still uses this.")
    council("reject", "again")
    assert "\nMail still uses this.\n" in old.read_text() and "Superseded" not in old.read_text()
    assert front(old)["status"] == "accepted"


def test_comments_outlast_the_value_that_they_stood_in():
    editor = Editor("---\nscope:  # agreed\n- 'a #1'  # old\n# also\n- b\noption: x  # by phone\nz: 1\n---\n", "p")
    editor.set("scope", ["c"])
    editor.remove("option")
    assert editor.text == "---\n# agreed\n# old\n# also\nscope:\n- c\n# by phone\nz: 1\n---\n"


@pytest.mark.parametrize(
    "written",
    [
        f"context: {EVIDENCE}  # why",
        f"context: [{EVIDENCE}]  # why",
        f"context:\n  # why\n  - {EVIDENCE}",
        f"context:\n- {{path: {EVIDENCE}}}  # why",
        f"context:\n  - path: {EVIDENCE}  # why\n    owner: DBA",
    ],
)
def test_evidence_added_by_hand_in_any_layout_gets_its_hash(council, written):
    plant(council)
    path = council.write(QUEUE, f"---\nformat: 1\nstatus: accepted\ndecision: Redis\n{written}\n---\n# Queue\n")
    assert findings(council) == [("unrecorded", EVIDENCE)]
    council("accept", "queue")
    assert findings(council) == [] and "# why" in path.read_text() and len(front(path)["context"][0]["sha256"]) == 64


def test_continuing_keeps_what_was_added_to_the_evidence_and_at_the_end(council):
    council.write(EVIDENCE, "Redis drops jobs.\n")
    path = council.cwd / council.debate("--context-files", EVIDENCE, "--slug", "queue").out.strip()
    edit(
        path,
        f"- {{path: {EVIDENCE},",
        f"# why\n- {{path: the minutes, outside: true}}\n- {{owner: DBA, path: {EVIDENCE},",
    )
    path.write_text(path.read_text() + "\nSeen by Finance.\n\n```json\n{}\n```\n")

    for answer in ("We have no staging at all.", "The budget is ten days."):
        assert council("continue", "queue", "--answer", answer, *council.gateway, "--yes").code == 0

    assert [(row["path"], row.get("owner")) for row in front(path)["context"]] == [
        (EVIDENCE, "DBA"),
        ("the minutes", None),
    ]
    assert path.read_text().count("\nSeen by Finance.\n\n```json\n{}\n```\n") == path.read_text().count("# why") == 1
