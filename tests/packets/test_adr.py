"""`--adr`."""

import pytest
from provider import verdict
from sample import QUEUE, day, edit, findings, front, packet_text, plant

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
