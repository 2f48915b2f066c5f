"""Superseding a team's ADR changes its status and nothing else, and rejecting the successor undoes that."""

import random

import pytest
from markdown_it import MarkdownIt
from sample import day, front
from test_adr_reading import HEADS, REST, WHOLE, headed

from councilkit.decisions import adr_edit
from councilkit.decisions.adr import next_path
from councilkit.decisions.adr_text import AdrText

WORDS, LINKED = "superseded by docs/adr/0009-x.md", "superseded by [9. X](0009-x.md)"
PROSE = [
    "Status codes are kept.",
    "The old advice was\nsuperseded by the handbook, and its\nstatus: accepted, meant little.",
    "```yaml\nstatus: accepted\n\n## Status\n```",
    "````\n```\n# Status\n\nRejected\n````",
    "~~~\n| Status | Rejected |\n~~~",
    "<!--\n## Status\n\nRejected\n-->",
    "    ## Status\n\n    Rejected",
    "| Option | Status |\n|-|-|\n| Kafka | Rejected |",
    "### Kafka\n\n#### Status\n\nRejected",
    "Notes\n-----",
    "- one\n- two\n\n---",
    "£1200, naïve, 日本語  ",
]


def superseded(text, name="0001-a.md"):
    return adr_edit.with_status(AdrText(text, name), WORDS, linked=LINKED, keeping=True)


@pytest.mark.parametrize(
    ("before", "after"),
    [
        (
            "| Status | Date | Author |\n|---|---|---|\n| Accepted | 2024-03-01 | Platform |",
            "| Status | Date | Author |\n|---|---|---|\n| Superseded by [9. X](0009-x.md) | 2024-03-01 | Platform |",
        ),
        ("**Status: Accepted**", "**Status: Superseded by [9. X](0009-x.md)**"),
        ("Status: accepted | Date: 2024-03-01", f"Status: {LINKED} | Date: 2024-03-01"),
        ("Status: agreed by the board", f"Status: {LINKED} (was agreed by the board)"),
        ("Status: provisional", f"Status: {LINKED} (was provisional)"),
        ("| Status | Owner |\n|-|-|\n| Green | Us |", f"Status: {LINKED}\n\n| Status | Owner |\n|-|-|\n| Green | Us |"),
        ("## Status\n\nAsk the platform team.", f"Status: {LINKED}\n\n## Status\n\nAsk the platform team."),
    ],
)
def test_only_a_status_that_is_certain_is_overwritten(before, after):
    assert superseded(headed(before)) == headed(after)


def records(count):
    chance = random.Random(20)
    heads = [head for status in ("accepted", "proposed", "unknown") for head in HEADS[status] if "<<<" not in head]
    for head in [*heads, *chance.choices([*heads, *[""] * 9], k=count)]:
        opening = chance.choice(["", "", "\ufeff", "---\nid: 1\n---\n", "---\nid: 1 # kept\n---\n\n"])
        text = opening + headed(head) + "\n" + "\n\n".join(chance.sample(PROSE, 4)) + chance.choice(["", "\n"])
        yield "0001-a.md", text.replace("\n", chance.choice(["\n", "\r\n", "\r"]))
    yield from ((name, text) for name, text in WHOLE if isinstance(text, str))
    yield from (
        ("1.md", text) for text in ("Prose.", REST, f"---\nstatus: accepted\n---\n{headed('Status: Accepted')}")
    )


@pytest.mark.slow
def test_superseding_changes_only_the_status_and_can_be_undone():
    for name, text in records(200):
        old, new = AdrText(text, name), AdrText(superseded(text, name), name)
        before, after = text.splitlines(), new.text.splitlines()
        changed = [line for line in before if line not in after]

        assert new.status == "superseded", text
        assert (new.title, new.date, new.decision) == (old.title, old.date, old.decision), text
        assert len(changed) <= len(old.slots) and len(after) - len(before) in (0, 1, 2), text
        assert all(any(slot.words.text in line.replace("\xa0", " ") for slot in old.slots) for line in changed), text
        assert adr_edit.put_back(new, adr_edit.status_words(old)) == text


def test_a_line_on_what_amends_it_leaves_the_status_and_can_be_undone():
    for name, text in records(50):
        old = AdrText(text, name)
        new = AdrText(adr_edit.with_amender(old, "[9. X](0009-x.md)"), name)

        assert new.status == old.status and "Amended by [9. X](0009-x.md)" in new.text, text
        assert adr_edit.without_amender(new, ["0009-x.md"]) == text


def test_the_outline_has_the_headings_that_a_markdown_parser_finds():
    parser = MarkdownIt().enable("table")
    for name, text in records(200):
        if name == "0001-a.md" and "\xa0" not in text:
            tokens = parser.parse(AdrText(text).body)
            found = [
                (int(one.tag[1]), tokens[at + 1].content) for at, one in enumerate(tokens) if one.type == "heading_open"
            ]

            assert [(one.level, one.name) for one in AdrText(text).outline.headings] == found, text


@pytest.mark.parametrize(
    ("others", "topic", "slug", "expected"),
    [
        (["0002-use-postgres.md", "0006-b.md"], "2. Use Postgres", "2-use-postgres", "0007-use-postgres.md"),
        (["0002-a.md"], "[ADR-2] Use Postgres", "adr-2-use-postgres", "0003-use-postgres.md"),
        (["0002-a.md"], "2) Use Postgres", "2-use-postgres", "0003-use-postgres.md"),
        (["ADR-002-a.md"], "ADR-002: Use Postgres", "adr-002-use-postgres", "ADR-003-use-postgres.md"),
        (["0006-b.md"], "2 regions or 3?", "2-regions-or-3", "0007-2-regions-or-3.md"),
        (["0006-b.md"], "2. Use Postgres", "2024-plan", "0007-2024-plan.md"),
        (["ARCH-003-a.md", "ARCH-004-x.md", "GEN-009-b.md"], "Queue?", "queue", "ARCH-005-queue.md"),
        (["0003-a.md", "0004-b.md", "ADR-0009-c.md"], "Queue?", "queue", "0010-queue.md"),
        (["http-2-only.md"], "Queue?", "queue", "0001-queue.md"),
    ],
)
def test_the_next_record_has_one_number_in_the_folders_style(tmp_path, others, topic, slug, expected):
    for name in others:
        (tmp_path / name).touch()

    assert next_path(tmp_path, tmp_path / "packets" / f"{slug}.md", topic).name == expected


def test_a_successor_stays_in_its_series(tmp_path):
    for name in ("ARCH-001-a.md", "ARCH-002-b.md", "GEN-001-c.md"):
        (tmp_path / name).touch()

    assert next_path(tmp_path, tmp_path / "queue.md", "Queue?", "adrs/GEN-001-c.md").name == "GEN-002-queue.md"


def test_a_record_is_filed_beside_those_of_another_tool_and_they_stay_in_force(council):
    council.write(".archgate/adrs/ARCH-004-x.md", f'---\nid: ARCH-004\ntitle: X\nfiles: ["src/**"]\n---{REST}')
    council.commit()

    name = council.debate("--adr", "--slug", "queue").front["adr"]

    assert name == ".archgate/adrs/ARCH-005-queue.md" and front(council.cwd / name)["id"] == "ARCH-005"
    assert [row["path"] for row in council("for", "src/a.py", "--json").json] == [".archgate/adrs/ARCH-004-x.md"]


def test_a_record_is_filed_beside_dated_ones_that_have_no_status(council):
    council.write("handbook/decisions/2024-03-01-redis.md", headed(""))
    council.commit()

    assert council.debate("--adr", "--slug", "queue").front["adr"] == f"handbook/decisions/{day()}-queue.md"


def test_superseding_a_numbered_record_with_a_table(council):
    text = f"# 2. Use Postgres\n\n| Status | Date | Author |\n|-|-|-|\n| Accepted | 2024-03-01 | Us |{REST}"
    old = council.write("docs/adr/0002-use-postgres.md", text)
    council.commit()

    result = council(
        "--goal", "Fewer stores", "--topic", "2. Use Postgres", "--supersedes", "2", *council.gateway, "--yes"
    )
    assert result.front["adr"] == "docs/adr/0003-use-postgres.md"
    assert council("accept", "2-use-postgres").code == 0
    assert old.read_text() == text.replace("Accepted", "Superseded by [3. Use Postgres](0003-use-postgres.md)")
    assert council("reject", "2-use-postgres").code == 0 and old.read_text() == text
