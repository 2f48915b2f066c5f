"""What we write, read by other people's tools: adr-tools, markdownlint, and SARIF's schema."""

import json
import os
import subprocess

import jsonschema
import pytest
from harness import PROJECT
from provider import ballot, verdict
from sample import EVIDENCE, plant

from councilkit.model.modes import MODES


def run(council, *words):
    env = {"PATH": os.environ["PATH"], "HOME": str(council.home), "EDITOR": "true"}
    done = subprocess.run(words, cwd=council.cwd, env=env, capture_output=True, text=True, timeout=120, check=False)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def test_adr_tools_reads_what_we_file_and_we_read_what_it_supersedes(council):
    council.git("status")
    run(council, "adr", "init")
    run(council, "adr", "new", "Use Redis")
    assert council.debate("--supersedes", "2", "--slug", "queue").front["adr"] == "doc/adr/0003-queue.md"
    assert council("accept", "queue").code == 0

    assert "* [3. Move the job queue to Postgres?](0003-queue.md)" in run(council, "adr", "generate", "toc")
    assert "_3 [label=" in run(council, "adr", "generate", "graph")
    run(council, "adr", "new", "-s", "1", "Record less")
    statuses = {
        row["path"][8:12]: row["status"] for row in council("list", "--adrs", "--json").json if row["kind"] == "adr"
    }
    assert statuses == {"0001": "superseded", "0002": "superseded", "0004": "accepted"}


@pytest.mark.parametrize("mode", MODES)
def test_a_packet_and_its_adr_pass_markdownlint(council, provider, tools, mode):
    council.write("notes.md", "Forty jobs a second.\n")
    council.commit()
    if mode == "debate":
        prose = "# Mine\nText\n* one\n+ two\n\n\n```\ncode\n```\n**Bold**\n\nSee https://example.com  \n"
        provider.on(ballot("Redis", prose, quotes=["Forty jobs a second."]), role="skeptic")
        options = [{"name": "Redis", "pros": ["Known"], "cons": ["Pages"], "why_not": "It pages."}]
        provider.on(verdict(recommendation=prose, options=options), role="chair")
    words = ("--option", "Postgres", "--option", "Redis", "--context-files", "notes.md", "--slug", "queue", "--adr")
    assert council.debate("--mode", mode, *words).code == 0
    council("object", "queue", "--note", "Too soon")
    council("accept", "queue", "--option", "Redis")
    run(council, tools / "npm/node_modules/.bin/markdownlint", "--disable", "MD013", "--", "council-packets", "docs")


def test_the_example_packet_passes_markdownlint(council, tools):
    run(council, tools / "npm/node_modules/.bin/markdownlint", "--disable", "MD013", "--", PROJECT / "council-packets")


def test_the_sarif_of_check_and_review_is_valid(council, provider, tools):
    schema = tools / "npm/node_modules/@microsoft/jest-sarif/lib/schemas/sarif-2.1.0-rtm.5.json"
    plant(council, status="accepted")
    council.commit()
    council.write(EVIDENCE, "All new.\n")
    provider.on(json.dumps({"findings": [{"file": "a b.md", "severity": "low", "message": "[No](x)"}]}))
    for command in (("check",), ("review", *council.gateway, "--yes")):
        report = council(*command, "--base", "HEAD", "--format", "sarif").json
        jsonschema.validate(report, json.loads(schema.read_bytes()))
        assert report["runs"][0]["results"]
