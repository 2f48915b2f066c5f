"""`council rules`."""

import json
from pathlib import Path

import pytest
from provider import Error

from councilkit.decisions.rules.reading import read_rulebook

QUEUE, CLOCK = "docs/adr/0001-queue.md", "docs/adr/0002-clock.md"
RULE = {"id": "no-redis", "message": "Use Postgres.", "forbid": r"^\s*import redis\b"}
RULE["examples"] = {"bad": ["import redis"], "good": ["import redistribute"]}


def reply(*rules, **more):
    return f"Thoughts.\n```json\n{json.dumps({'scope': ['src/**'], 'directives': [], 'rules': rules, **more})}\n```"


def adr(text):
    return f"# Title\n\n## Status\n\nAccepted\n\n## Decision\n\n{text}\n"


def book(council, decision):
    return read_rulebook((council.cwd / decision).with_suffix(".rules.yaml").read_bytes())


@pytest.fixture
def repo(council):
    council.write(QUEUE, adr("Use Postgres, never `redis`."))
    council.write(CLOCK, adr("Keep time in UTC."))
    council.write("docs/adr/0001-queue.rules.ts", "redis")
    council.write("src/cache.py", "import redis  # private words\n")
    council.write("hidden/plan.py", "redis")
    council.write(".councilignore", "hidden/\n")
    council.commit()
    council.draft = lambda *words: council("rules", *words, *council.gateway, "--yes")
    return council


def test_each_decision_gets_one_call_and_its_own_file(repo, provider):
    provider.on(
        lambda seen: reply(RULE, {**RULE, "id": "bad", "forbid": "("}) if "Postgres" in seen.task else reply(scope=[])
    )
    result = repo.draft(QUEUE, CLOCK, QUEUE)
    assert (result.code, len(provider.requests)) == (0, 2), result.err
    assert "rule no-redis: Use Postgres. (1 match today)" in result.out and "dropped rule bad" in result.out
    assert f"{CLOCK}: nothing to add" in result.out
    assert (book(repo, QUEUE).scope, [one.pattern for one in book(repo, QUEUE).rules]) == (
        ("src/**",),
        [RULE["forbid"]],
    )
    assert repo.git("status", "--short") == "?? docs/adr/0001-queue.rules.yaml\n"

    (prompt,) = [seen.prompt for seen in provider.requests if "never `redis`" in seen.prompt]
    assert "`redis` is in 1 file: src/cache.py" in prompt
    assert not any(words in prompt for words in ("UTC", "private words", "rules.ts", "hidden/"))


def test_what_is_there_stays_as_it_is(repo, provider):
    mine = '# Ours\r\nrules:\r\n  - id: no-redis  # keep\r\n    message: "Mine."\r\n    forbid: x\r\n'
    file = repo.write("docs/adr/0001-queue.rules.yaml", mine)
    provider.on(reply(RULE, {**RULE, "id": "another"}, {**RULE, "id": "twin"}))
    assert repo.draft(QUEUE).out.count("is there already") == 2
    assert file.read_bytes().startswith(mine.encode())
    assert [one.id for one in book(repo, QUEUE).rules] == ["no-redis", "another"]


def test_a_rule_that_todays_code_keeps_breaking_is_a_warning(repo, provider):
    repo.write("src/many.py", "import redis\n" * 11)
    provider.on(reply(RULE))
    assert "made a warning" in repo.draft(QUEUE).out
    assert book(repo, QUEUE).rules[0].level == "warning"


def test_one_failure_loses_no_other_draft(repo, provider):
    provider.on(lambda seen: reply(RULE) if "Postgres" in seen.task else Error(400))
    result = repo.draft(QUEUE, CLOCK, "--json")
    assert result.code == 4 and f"No rules were written for {CLOCK}" in result.err
    assert [one["file"] for one in result.json["rules"]] == ["docs/adr/0001-queue.rules.yaml", None]


def test_nothing_is_sent_over_the_ceiling_or_with_a_secret_or_a_broken_file(repo, provider):
    assert repo.draft(QUEUE, CLOCK, "--max-cost", "0.0001").code == 3
    repo.write(CLOCK, adr(f"The token is {repo.gateway[-1]}"))
    assert f"{CLOCK}:9 holds" in repo.draft(CLOCK).err
    repo.write("docs/adr/0001-queue.rules.yaml", "rule: []\n")
    assert "0001-queue.rules.yaml:1: " in repo.draft(QUEUE).err
    assert provider.requests == []


def test_relay_lists_every_prompt_at_once(repo):
    waiting = repo("rules", QUEUE, CLOCK, "--tier", "relay", "--yes", "--json")
    assert (waiting.code, len(waiting.json["waiting"])) == (5, 2)
    first, second = (Path(seat["reply"]) for seat in waiting.json["waiting"])
    assert repo("rules", QUEUE, "--tier", "relay", "--yes", "--json").json["run"] != waiting.json["run"]
    first.write_text(reply(RULE))
    second.write_text("None, I think.")
    assert '"directives" and "rules"' in repo("resume", waiting.json["run"]).err
    second.write_text(reply(directives=["Use UTC."]))
    assert repo("resume", waiting.json["run"]).code == 0
    assert (len(book(repo, QUEUE).rules), book(repo, CLOCK).directives) == (1, ("Use UTC.",))
