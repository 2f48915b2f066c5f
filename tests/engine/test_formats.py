"""Files that format 1 wrote, which every later version must open whole.

Never make the fixtures again, and never edit them to pass a test: people have files like them. A new format gets a
folder of its own beside this one. The real command made them, against the loopback provider; only the folder that it
ran in was then renamed to /srv/shop.
"""

import json
import re
import shutil
from decimal import Decimal

import pytest
from harness import PROJECT, front_matter
from sample import EVIDENCE, FORMAT_1, QUEUE, RANGED, edit, findings

from councilkit.calls import journal

PACKET = (FORMAT_1 / "packet.md.txt").read_text(encoding="utf-8")  # not .md, or it would be one of our own decisions
BODY = PACKET.split("\n---\n", 1)[1]
(FINISHED,) = (FORMAT_1 / "runs").glob("*.jsonl")
(UNFINISHED,) = (FORMAT_1 / "runs" / "unfinished").glob("*.jsonl")


def lines_of(path):
    return [json.loads(line) for line in path.read_text().splitlines()]


def paid(path):
    return sum(Decimal(line["charge"]["cost_usd"]) for line in lines_of(path) if line["kind"] == "settled")


@pytest.fixture
def kept(council):
    shutil.copytree(FORMAT_1 / "repository", council.cwd, dirs_exist_ok=True)
    shutil.copytree(FORMAT_1 / "runs", council.state / "runs")
    council.write(QUEUE, PACKET)
    return council


def test_a_format_1_packet_opens_whole(kept):
    every_key = json.loads(json.dumps(front_matter(PACKET), default=str))

    assert kept("list", "--json").json == [every_key | {"path": QUEUE}]
    assert kept("show", "queue", "--full").out == BODY


def test_the_hashes_of_a_format_1_packet_keep_their_meaning(kept):
    kept.write(QUEUE, re.sub(r"(?m)^revisit: .*", "revisit: null", PACKET))
    assert kept("accept", "queue", "--by", "Platform team").err.startswith("It governs ")
    edit(kept.cwd / RANGED, "connect\n", "")
    assert findings(kept) == []

    edit(kept.cwd / EVIDENCE, "drops", "keeps")
    edit(kept.cwd / RANGED, "acknowledge", "forget")
    assert findings(kept) == [("changed", EVIDENCE), ("changed", RANGED), ("quote", EVIDENCE)]


def test_a_finished_format_1_journal_opens_whole(kept):
    listing = kept("history", "--json")

    run = listing.json["runs"][1]
    assert (run["id"], run["state"], run["decision"], run["saved_calls"]) == (FINISHED.stem, "finished", "Postgres", 9)
    assert (run["cost_usd"], listing.err) == (front_matter(PACKET)["cost_usd"], "")
    assert kept("show", run["id"], "--full").out == BODY


def test_an_unfinished_format_1_journal_opens_whole(kept):
    run = kept("history", "--json").json["runs"][0]

    assert (run["state"], run["saved_calls"], run["cost_usd"]) == ("unfinished", 8, float(paid(UNFINISHED)))
    question = "--goal 'Halve on-call pages' --topic 'Drop the nightly batch?'"
    assert kept("show", run["id"]).out.endswith(f"cd /srv/shop && council {question} --yes --backend gateway\n")


@pytest.mark.parametrize("path", [FINISHED, UNFINISHED], ids=["finished", "unfinished"])
def test_no_reply_or_charge_of_a_format_1_journal_is_taken_for_a_torn_line(path):
    settled = [line for line in lines_of(path) if line["kind"] == "settled"]

    saved = journal.read(path)

    assert {key: turn.text for key, turn in saved.results.items()} == {
        line["key"]: line["turn"]["text"] for line in settled if line["turn"]
    }
    assert (len(saved.charges), saved.spent) == (9, paid(path))


def test_the_format_page_names_every_key_that_is_written_today(kept):
    kept.commit()
    evidence = ("--context-files", f"{RANGED}:3-5", "--context", "Notes", "--option", "Postgres", "--option", "Redis")
    kept.debate("--supersedes", "queue", "--adr", "--slug", "next", *evidence)
    kept("accept", "next", "--option", "Redis", "--note", "Cheaper")
    keys = set()
    for packet in kept("list", "--json").json:
        keys |= {*packet, *packet["seats"][0], *(key for entry in packet["context"] for key in entry)}
    for line in (line for path in kept.journals() for line in lines_of(path)):
        keys |= {line["kind"], *line, *line.get("charge", ()), *(line.get("turn") or ())}

    assert keys - set(re.findall(r"`(\w+)`", (PROJECT / "docs/format.md").read_text())) == set()
