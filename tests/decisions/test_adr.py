"""`--adr`."""

import pytest
from provider import verdict
from sample import QUEUE, day, edit, findings, front, packet_text, plant

from councilkit.decisions.adr_text import AdrText

ADR = "docs/decisions/0001-queue.md"


def filed(council, *words, slug="queue", **options):
    council.git("status")  # makes the repository
    result = council.debate("--adr", "--slug", slug, *words, **options)
    assert result.code == 0, result.err
    return council.cwd / result.front["adr"]


def test_the_record_is_madr_and_links_to_its_packet(council):
    adr = filed(council, "--option", "Postgres", "--option", "Redis", "--option", "SQS")

    text = adr.read_text()
    assert adr == council.cwd / ADR
    assert front(adr) == {"status": "proposed", "date": day()}
    assert [line for line in text.splitlines() if line.startswith("## ")] == [
        "## Context and Problem Statement",
        "## Decision Drivers",
        "## Considered Options",
        "## Decision Outcome",
        "## More Information",
    ]
    assert "## Considered Options\n\n- Postgres\n- Redis\n- SQS\n" in text
    assert 'Chosen option: "Postgres"' in text and f"[decision packet](../../{QUEUE})" in text


@pytest.mark.parametrize(
    ("files", "expected"),
    [
        (["doc/adr/0001-a.md", "doc/adr/0009-b.md", "doc/adr/README.md", "doc/adr/template.md"], "doc/adr/0010"),
        (["docs/adr/ADR-041-a.md", "docs/adr/2024-05-01-minutes.md"], "docs/adr/ADR-042"),
        (["adr/7-a.rst"], "adr/8"),
    ],
)
def test_it_takes_the_next_number_in_a_folder_kept_by_hand(council, files, expected):
    for name in files:
        council.write(name, "# A record\n\n## Status\n\nAccepted\n")
    inside = (council.cwd / files[0]).parent

    assert filed(council, cwd=inside) == council.cwd / f"{expected}-queue.md"
    assert len(council("list", "--json").json) == 1


def test_adr_dir_names_the_folder(council):
    council.write("docs/adr/0001-a.md", "# A record\n")
    council.write(".adr-dir", "\ufeffdesign notes\\records/\r\n")

    assert filed(council) == council.cwd / "design notes/records/0001-queue.md"


@pytest.mark.parametrize("folder", ["../elsewhere", ".git/hooks", "linked", "file"])
def test_a_folder_that_cannot_take_it_is_refused_before_any_call(council, provider, folder):
    council.write(".adr-dir", folder)
    council.write("file", "")
    (council.cwd / "linked").symlink_to(council.home)
    council.commit()

    refused = council.debate("--adr")

    assert (refused.code, provider.requests) == (2, []) and folder in refused.err


def test_it_follows_the_packets_status(council):
    adr = filed(council)

    assert council("accept", "queue", "--option", "Redis").out.splitlines()[1] == f"{ADR}: updated"
    assert front(adr) == {"status": "accepted", "decision-makers": "Test Owner", "date": day()}
    assert 'Chosen option: "Redis" (the chair chose "Postgres").' in adr.read_text()

    council("reject", "queue", "--by", "Finance")
    assert (front(adr)["status"], front(adr)["decision-makers"]) == ("rejected", "Finance")
    assert 'Chosen option: "Postgres".' in adr.read_text()

    successor = filed(council, "--supersedes", "queue", slug="again")
    council("accept", "again")
    assert front(adr)["status"] == "superseded by docs/decisions/0002-again.md"
    assert front(successor)["status"] == "accepted" and findings(council) == []


def test_hand_edits_to_the_record_survive_and_its_link_follows_a_moved_packet(council):
    adr = filed(council)
    edit(adr, "\ndate:", "\ndecision-makers: [Platform, Finance]\ndate:")
    edit(adr, '"Postgres".', '"Postgres", because "boring", in short.')
    before = adr.read_text().replace("\n", "\r\n")
    adr.write_bytes(before.encode())
    (council.cwd / QUEUE).rename(council.cwd / "docs/the queue.md")

    council("accept", "the queue", "--option", "Redis")

    after = before.replace("proposed", "accepted").replace(f"../../{QUEUE}", "../the%20queue.md")
    assert adr.read_bytes().decode() == after.replace('"Postgres",', '"Redis" (the chair chose "Postgres"),')


def test_a_packet_cannot_have_another_record_rewritten(council):
    text = '---\nstatus: rejected\n---\n# Ours\n\nChosen option: "None".\n'
    theirs = council.write(ADR, text)
    packet = plant(council, adr=ADR)

    assert f"{ADR} does not link to {QUEUE}" in council("accept", "queue").err
    assert (theirs.read_text(), packet.read_text()) == (text, packet_text(adr=ADR))


def test_a_models_text_stays_text_in_the_record(council, provider):
    hostile = "Fine.\n## Considered Options\n<script>x</script> ![i](x.png)"
    provider.on(verdict(tldr=hostile, reversibility=hostile), phase="verdict")

    text = filed(council).read_text()

    assert text.count("\n## Considered Options") == 1 and "<script>" not in text and "![i](" not in text


def test_a_folder_leaves_out_packets_and_their_records_unless_they_are_named(council):
    council.write("docs/notes.md", "---\nstatus: draft\n---\nPeak is 40.\n")
    filed(council, "--context-files", "docs")
    council("accept", "queue", "--by", "Finance")

    back = council.debate("--supersedes", "queue", "--context-files", ".", "--adr", "--slug", "back")
    council("accept", "back", "--by", "Finance")

    assert [entry["path"] for entry in back.front["context"] if not entry.get("outside")] == ["docs/notes.md"]
    assert f"{ADR} is council's own record" in back.err and f"{QUEUE} is council's own record" in back.err
    assert findings(council) == []
    named = council.debate("--context-files", ADR, QUEUE, "--slug", "named")
    assert {ADR, QUEUE} <= {entry["path"] for entry in named.front["context"]}


NYGARD = "# 8. Use Redis\n\nDate: 2024-03-01\n\n## Status\n\nAccepted\n\n## Decision\n\nJobs go through Redis.\n"


@pytest.mark.parametrize("theirs", [NYGARD, "# Use Redis\n\n- Status: accepted\n\n## Decision\n\nRedis.\n"])
def test_a_folder_leaves_out_a_record_that_was_filed_in_the_teams_form(council, theirs):
    council.write("docs/adr/0008-redis.md", theirs)
    council.write("docs/README.md", "# Shop\n\n## Status\n\nBeta. See the [decision packet](a.md).\n")
    assert not filed(council).read_text().startswith("---")

    again = council.debate("--context-files", "docs", "--slug", "again")

    assert {entry["path"] for entry in again.front["context"]} == {"docs/adr/0008-redis.md", "docs/README.md"}


def test_the_record_stands_alone(council, provider):
    options = [{"name": "Postgres", "pros": ["One store"], "cons": ["Vacuum"]}]
    more = {"situation": "Jobs get lost.", "drivers": ["Two engineers"], "consequences": ["Redis goes"]}
    provider.on(verdict(options=options, **more), role="chair")
    text = filed(council).read_text()
    for words in (
        "Jobs get lost.",
        "- Two engineers",
        "\n### Consequences\n\n- Redis goes",
        "- Good: One store\n- Bad: Vacuum",
    ):
        assert words in text


@pytest.mark.parametrize(
    ("existing", "text", "name", "opening"),
    [
        ("src/adr/0002-a.md", "---\nstatus: accepted\n---\n# A\n", "src/adr/0003-queue.md", "---\nstatus: proposed"),
        ("docs/adr/20200926-a.md", "# A\n\n- Status: accepted\n", f"docs/adr/{day():%Y%m%d}-queue.md", "# Move"),
        (
            "doc/adr/0008-use-redis.md",
            NYGARD,
            "doc/adr/0009-queue.md",
            "# 9. Move the job queue to Postgres?\n\nDate: ",
        ),
    ],
)
def test_it_is_written_and_accepted_in_the_folders_own_naming_and_form(council, existing, text, name, opening):
    council.write(existing, text)
    adr = filed(council)
    assert adr == council.cwd / name and adr.read_text().startswith(opening)
    assert council("accept", "queue").code == 0
    assert (AdrText(adr.read_text()).form, AdrText(adr.read_text()).status) == (AdrText(text).form, "accepted")


def test_an_adr_is_heard_superseded_in_its_own_style_and_put_back(council, provider):
    old = council.write("doc/adr/0008-use-redis.md", NYGARD)
    council.commit()
    assert "Use Redis -> Jobs go through Redis." in council.debate("--dry-run").out
    new = council.debate("--supersedes", "8", "--slug", "queue").front["adr"]
    assert new == "doc/adr/0009-queue.md" and old.read_text() == NYGARD

    assert council("accept", "queue").code == 0
    link = "Superseded by [9. Move the job queue to Postgres?](0009-queue.md)"
    assert old.read_text() == NYGARD.replace("Accepted", link) and findings(council) == []
    assert council("accept", "queue").code == council("reject", "queue").code == 0
    assert old.read_text() == NYGARD


def test_among_hundreds_the_seats_hear_the_decisions_that_bear_on_the_question(council):
    council.write("doc/adr/0001-jobs.md", NYGARD.replace("Use Redis", "Queues run on Redis").replace("2024", "2019"))
    for number in range(2, 200):
        council.write(f"doc/adr/{number:04}-x.md", NYGARD.replace("Redis", f"font {number}").replace("Jobs", "Texts"))
    council.commit()
    prior = council.debate("--dry-run", "--json").json["prior"]
    assert len(prior) == 20 and "Queues run on Redis" in prior[-1]


def test_a_superseding_debate_is_told_how_the_evidence_changed(council, provider):
    council.write("limits.md", "Forty jobs a second.\n")
    council.commit()
    filed(council, "--context-files", "limits.md")
    council.write("limits.md", "Nine hundred jobs a second.\n")
    result = council.debate("--supersedes", "queue", "--slug", "again")
    assert "-Forty jobs a second.\n+Nine hundred" in provider.requests[-1].prompt
    assert "with the changes since to limits.md" in result.err and result.front["adr"].endswith("0002-again.md")
