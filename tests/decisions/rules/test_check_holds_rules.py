"""`check`, `for` and `accept` with rules files, through the command."""

import json

import pytest
from harness import front_matter
from provider import verdict

ADR = "docs/adr/0001-queue.md"
RULES = "docs/adr/0001-queue.rules.yaml"
BOOK = r"""scope: [src/**]
directives: [Enqueue only through queue.enqueue().]
rules:
- {id: no-redis, message: Jobs go through Postgres., forbid: '^import redis', examples: {bad: import redis}}
tripwires:
- {id: workers, count: 'class \w+Worker', above: 1, action: Reopen it.}
- {id: slow, metric: p99_ms, above: 50, action: Roll back.}
"""


@pytest.fixture
def repo(council):
    council.write(ADR, "# 1. Queue\n\n## Status\n\nAccepted\n\n## Decision\n\nUse Postgres.\n")
    council.write(RULES, BOOK)
    council.write("src/old.py", "x = 1\nimport redis\nclass AWorker: ...\n")
    council.commit()
    return council


def found(result, *kinds):
    every = [*result.json["findings"], *result.json.get("warnings", ())]
    return [(one["level"], one["rule"], one["file"], one["line"]) for one in every if one["kind"] in kinds]


def test_a_change_that_complies_gets_one_note_even_when_strict(repo):
    repo.git("mv", "src/old.py", "src/moved.py")
    repo.write("src/new.py", "import psycopg\n")
    result = repo("check", "--base", "main", "--strict")
    note, summary = result.out.splitlines()
    assert result.code == 0
    assert note.endswith(f": note: {ADR}: 1. Queue (this file and 1 more). Enqueue only through queue.enqueue().")
    assert "nothing needs a look" in summary


def test_a_change_cannot_switch_off_its_own_rule(repo):
    repo.write(RULES, "scope: [src/**]\n")
    repo.write("src/new.py", "\nimport redis\n")
    repo.git("add", "-A")
    result = repo("check", "--staged", "--json")
    assert (result.code, found(result, "rule")) == (1, [("error", "no-redis", "src/new.py", 2)])
    assert any("removes rule no-redis" in one["message"] for one in result.json["findings"])


def test_every_format_has_the_file_the_line_and_the_new_waivers(repo):
    repo.write("src/new.py", "\nimport redis\nimport redis  # council: allow no-redis -- only a cache\n")
    for form, place in [
        ("text", "src/new.py:2: error: no-redis: Jobs go through Postgres."),
        ("github", "::error file=src/new.py,line=2,"),
        ("markdown", "| error | `src/new.py:2` |"),
        ("sarif", '"ruleId": "rule/no-redis"'),
    ]:
        result = repo("check", "--base", "main", "--format", form)
        assert result.code == 1 and place in result.out and "only a cache" in result.out


def test_rules_follow_a_folder_that_is_renamed(repo):
    repo.write(RULES, BOOK.replace("forbid:", "in: [src/**], forbid:"))
    repo.commit()
    repo.git("mv", "src", "lib")
    repo.write("lib/new.py", "import redis\n")
    assert found(repo("check", "--base", "main", "--json"), "rule") == [("error", "no-redis", "lib/new.py", 1)]
    repo.commit()
    repo.write("lib/later.py", "import redis\n")
    assert found(repo("check", "--base", "main", "--json"), "rule") == [("error", "no-redis", "lib/later.py", 1)]


def test_plain_check_lists_debt_and_what_is_unwatched(repo):
    result = repo("check", "--json")
    assert result.code == 0
    assert found(result, "rule", "tripwire", "unwatched") == [
        ("warning", "no-redis", "src/old.py", 2),
        ("note", "slow", RULES, 7),
    ]
    assert "src/old.py:2: warning: no-redis" in repo("check").out


def test_outside_git_the_rules_still_see_the_files(repo):
    (repo.cwd / ".git").rename(repo.folder / "git")
    assert found(repo("check", "--json"), "rule") == [("warning", "no-redis", "src/old.py", 2)]


def test_a_broken_file_fails_until_a_change_mends_it(repo):
    repo.write(RULES, BOOK.replace("bad: import redis", "bad: import radish"))
    assert found(repo("check", "--base", "main", "--json"), "broken") == [("error", None, RULES, 4)]
    repo.commit()
    repo.write("src/new.py", "import redis\n")
    for words in (["check"], ["check", "--base", "main"]):
        result = repo(*words)
        assert result.code == 1 and f"{RULES}:4: " in result.out and "import radish" in result.out
    repo.write(RULES, BOOK)
    assert found(repo("check", "--base", "main", "--json"), "broken", "rule") == [
        ("error", "no-redis", "src/new.py", 1)
    ]


def test_a_rules_file_that_nothing_reads_is_reported(repo):
    repo.git("mv", RULES, RULES.replace(".yaml", ".yml"))
    repo.write("monitoring/alerts.rules.yaml", "groups: []\n")
    assert found(repo("check", "--json"), "broken") == [("error", None, RULES.replace(".yaml", ".yml"), None)]


def test_a_tripwire_fires_on_a_reading(repo):
    repo.write("m.json", '{"p99_ms": 80, "other": null}')
    result = repo("check", "--metrics", "m.json")
    assert result.code == 1
    assert "p99_ms is 80, above 50. Roll back." in result.out and f"council --supersedes {ADR}" in result.out
    assert repo("check", "--metrics", "m.json", "--metric", "p99_ms=50").code == 0


def test_a_count_fires_only_on_the_change_that_raises_it(repo):
    repo.write("src/b.py", "class BWorker: ...\n")
    assert found(repo("check", "--base", "main", "--json"), "tripwire") == [("error", "workers", RULES, 6)]
    repo.commit()
    repo.write("src/b.py", "class BWorker: pass\n")
    assert repo("check", "--base", "main", "--strict").code == 0


def test_for_prints_the_directives(repo):
    assert "  - Enqueue only through queue.enqueue()." in repo("for", "src/new.py").out


RULE = {
    "id": "no-redis",
    "message": "Use Postgres.",
    "forbid": r"^import redis\b",
    "examples": {"bad": ["import redis"]},
}
PROPOSAL = {
    "scope": ["src/**"],
    "directives": ["Enqueue in Postgres."],
    "rules": [RULE, {**RULE, "id": "wrong", "forbid": "celery"}],
    "tripwires": [{"signal": "Latency", "action": "Roll back", "id": "slow", "metric": "p99_ms", "above": 50}],
}
PACKET, PROPOSED = "council-packets/q.md", "council-packets/q.rules.yaml"


@pytest.fixture
def proposed(council, provider):
    council.write("src/old.py", "import redis\n")
    council.commit()
    provider.on(verdict(**PROPOSAL), phase="verdict")
    council.result = council.debate("--out", PACKET)
    return council


def test_the_chair_proposes_code_proves_and_accept_shows(proposed, provider):
    assert len(provider.requests) == 2 * len(proposed.result.front["seats"]) + 1
    assert "`no-redis` (1 match)" in proposed.result.packet and "`wrong` was dropped" in proposed.result.packet
    assert "celery" not in (proposed.cwd / PROPOSED).read_text()
    assert found(proposed("check", "--json"), "rule") == []

    accepted = proposed("accept", PACKET, "--metric", "p99_ms=60.5")
    assert "rule no-redis (error; 1 match today)" in accepted.err and "directive: Enqueue" in accepted.err
    assert "p99_ms is 60.5, above 50" in accepted.err and "skeptic voted Redis" in accepted.err
    assert front_matter((proposed.cwd / PACKET).read_text())["signoffs"][0]["readings"] == {"p99_ms": 60.5}
    assert found(proposed("check", "--json"), "rule") == [("warning", "no-redis", "src/old.py", 1)]


def test_the_chairs_rules_are_not_in_force_for_another_option(proposed):
    assert "not in force" in proposed("accept", PACKET, "--option", "Redis").err
    assert found(proposed("check", "--json"), "rule") == []


def test_a_later_verdict_replaces_the_proposal_but_never_an_edit(proposed, provider):
    file = proposed.cwd / PROPOSED
    provider.on(verdict("Redis"), phase="verdict")
    proposed("continue", PACKET, "--answer", "Nobody", *proposed.gateway, "--yes")
    assert "no-redis" not in file.read_text()

    file.write_text(edited := file.read_text() + "directives: [Mine.]\n")
    provider.on(verdict(**PROPOSAL), phase="verdict")
    assert "a person has edited it" in proposed.debate("--out", PACKET, "--force").err
    assert file.read_text() == edited


def test_a_verdict_without_usable_rules_is_whole(council, provider):
    provider.on(verdict(rules=[{"id": 3, "forbid": {"a": []}}, "none", None], directives=7), phase="verdict")
    assert council.debate("--out", PACKET).code == 0
    assert not (council.cwd / PROPOSED).exists()


def test_a_file_that_a_seat_only_browsed_is_watched_by_its_quotes(council, provider):
    council.write("notes.md", "The peak is forty jobs a second.\nOther words.\n")
    council.commit()
    provider.on('{"read": ["notes.md"]}', phase="explore")
    provider.on(verdict(quotes=["The peak is forty jobs a second."]), phase="verdict")
    assert council.debate("--explore", "--out", PACKET).front["context"][0]["asked_by"]
    council("accept", PACKET)
    council.write("notes.md", "The peak is forty jobs a second.\nNew words.\n")
    assert council("check").code == 0
    council.write("notes.md", "The peak is unknown.\n")
    assert [one["kind"] for one in council("check", "--json").json["findings"]] == ["quote"]


def test_a_waiver_with_the_decisions_name_and_a_reason_waives_a_review(repo, provider):
    finding = {"file": "src/new.py", "line": 1, "severity": "high", "decision": ADR, "quote": "Use Postgres."}
    provider.on(json.dumps({"findings": [finding | {"message": "It adds a broker."}]}))
    for reason, code in (("", 6), ("-- a trial", 0)):
        repo.write("src/new.py", f"import celery  # council: allow 0001-queue {reason}\n")
        result = repo("review", "--base", "main", *repo.gateway, "--yes", "--json")
        assert (result.code, result.json["findings"][0]["waived"]) == (code, not code)
        assert [one["id"] for one in result.json["waivers"]] == ["0001-queue"]
