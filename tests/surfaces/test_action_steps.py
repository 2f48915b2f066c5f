"""The steps of action.yml, run by bash against GitHub on loopback. tests/real has the step that installs."""

import json
import sys

import pytest
from github import ACTION, ADR, BOT, CODE, DECIDED, LINES, RULES, TOKEN, GitHub, Runner, push, sha, start_branch
from harness import key_of
from provider import Error

KEY = {"anthropic-api-key": key_of("anthropic")}
FINDING = {"file": CODE, "line": 10, "severity": "high", "decision": ADR, "quote": DECIDED, "message": "A broker."}
slow = pytest.mark.slow


@pytest.fixture
def hub(council):
    start_branch(council)
    with GitHub(council) as hub:
        yield hub


@pytest.fixture
def runner(hub):
    runner = Runner(hub)
    runner.skip_install()
    return runner


def add(council, line):
    council.write(CODE, f"{LINES}{line}\n")
    council.commit()


def errors(ran):
    return [line.partition(",title")[0] for line in ran.commands if line.startswith("::error")]


def test_no_expression_reaches_a_shell():
    assert not any("${{" in step["run"] for step in ACTION["runs"]["steps"])


@pytest.mark.slow
def test_a_broken_rule_fails_on_the_heads_line_though_the_merge_moved_it(runner, council, hub):
    left_at = sha(council)
    add(council, "import redis")
    council.git("checkout", "-q", "main")
    council.write(CODE, f"# Five\n# more\n# lines\n# on\n# main\n{LINES}")
    council.commit()
    runner.check_out_merge()

    ran = runner.on_pull_request(base=left_at)

    assert (ran.code, errors(ran)) == (1, [f"::error file={CODE},line=10"]), ran.log
    assert "Jobs go through Postgres." in ran.summary and "was given no key" in ran.summary
    [comment] = hub.comments
    assert ran.summary in comment["body"] and f"runs/99) at {sha(council)}" in comment["body"]
    assert (runner.workspace / ".git/shallow").exists()
    kept = b"".join(path.read_bytes() for path in (runner.temp / "council-clone").rglob("*") if path.is_file())
    assert TOKEN not in ran.log and b"Authorization" not in kept


@slow
def test_a_change_that_complies_gets_no_comment_and_a_mended_one_has_its_comment_updated(runner, council, hub):
    add(council, "import psycopg")
    ran = runner.on_pull_request()
    assert (ran.code, hub.comments) == (0, []) and "nothing needs a look" in ran.summary

    add(council, "import redis")
    broken = sha(council)
    assert runner.on_pull_request().code == 1
    add(council, "import psycopg")
    assert runner.on_pull_request().code == 0
    assert runner.on_pull_request(head=broken).code == 1  # the old run, repeated

    [comment] = hub.comments
    assert "[Passed]" in comment["body"] and "no-redis" not in comment["body"]


@slow
def test_a_warning_gets_a_comment_and_fails_only_if_strict(runner, council, hub):
    add(council, "sleep(5)")
    assert runner.on_pull_request().code == 0 and "Do not poll." in hub.comments[0]["body"]
    assert runner.on_pull_request({"strict": "True"}).code == 1


@slow
def test_rules_come_from_the_tip_of_the_base_and_a_merged_change_is_still_seen(runner, council):
    left_at = sha(council)
    add(council, "import kafka")
    council.git("checkout", "-q", "main")
    council.write(RULES, "rules: [{id: no-kafka, message: No., forbid: kafka}]\n")
    council.commit()
    assert errors(runner.on_pull_request(base=left_at)) == [f"::error file={CODE},line=10"]

    before = sha(council)
    council.git("merge", "-q", "--no-edit", "work")
    assert errors(runner.on_pull_request(base=before)) == [f"::error file={CODE},line=10"]


@slow
@pytest.mark.parametrize("family", ["anthropic", "openrouter"])
def test_with_a_key_it_reviews_and_uses_no_other_key_of_the_job(runner, council, hub, provider, family):
    add(council, "import kafka")
    council.provision("anthropic", "moonshot", "gemini")
    provider.on(json.dumps({"findings": [FINDING]}))

    ran = runner.on_pull_request({f"{family}-api-key": key_of(family) + "\n"})

    assert (ran.code, errors(ran)) == (1, [f"::error file={CODE},line=10"]), ran.log
    assert [seen.path.split("/")[1] for seen in provider.requests] == [family] * 3
    assert "Estimate:" in ran.log and "A broker." in hub.comments[0]["body"]


@slow
def test_fail_on_sets_what_fails_and_a_kept_history_spares_a_second_review(runner, council, provider):
    add(council, "import kafka")
    provider.on(json.dumps({"findings": [FINDING]}))
    ran = runner.on_pull_request(KEY | {"fail-on": "never"})
    assert ran.code == 0 and "A broker." in ran.summary
    assert (runner.on_pull_request(KEY | {"fail-on": "never"}).summary, len(provider.requests)) == (ran.summary, 3)


@slow
@pytest.mark.parametrize("line, code", [("import psycopg", 0), ("import redis", 1)])
def test_a_fork_is_only_checked_and_a_refused_comment_is_normal(runner, council, hub, provider, line, code):
    add(council, line)
    hub.comment("<!-- council -->", BOT)
    hub.refuses = {"POST": 403, "PATCH": 403}

    ran = runner.on_pull_request(KEY, "pull_request_target", source=2)

    assert (ran.code, provider.requests) == (code, [])
    assert "comes from a fork" in ran.summary and "GitHub refused (403)" in ran.log
    assert not any(line.startswith("::warning") for line in ran.commands)


@slow
def test_when_the_api_is_down_the_result_stands(runner, council, hub):
    add(council, "sleep(5)")
    hub.refuses = {"GET": 502}
    ran = runner.on_pull_request()
    assert (ran.code, hub.writes) == (0, []) and "GitHub answered 502" in ran.commands[-1]


@slow
@pytest.mark.parametrize(
    "inputs, facts, cause",
    [
        ({"token": "dummy-expired"}, {}, "contents: read"),
        ({}, {"base_ref": "gone"}, "refs/heads/gone"),
        ({}, {"head": "1" * 40}, "git fetch failed"),
        ({"strict": "yes please"}, {}, "must be true or false"),
        (KEY | {"max-cost": "0.0001"}, {}, "ceiling"),
        (KEY | {"max-cost": ""}, {}, "max-cost is empty"),
        (KEY | {"max-cost": "1 --allow-secrets"}, {}, "max-cost"),
        (KEY | {"fail-on": "severe"}, {}, "severe"),
    ],
)
def test_it_fails_and_says_why_when_it_could_not_look(runner, council, provider, inputs, facts, cause):
    add(council, "import psycopg")
    ran = runner.on_pull_request(inputs, **facts)
    assert (ran.code, provider.requests, len(errors(ran))) == (1, [], 1), ran.log
    assert "could not look" in ran.summary and cause in ran.summary


@slow
def test_a_key_that_is_refused_fails_the_job_and_is_shown_nowhere(runner, council, hub, provider):
    add(council, "import psycopg")
    provider.on(Error(401, f"Bad key {key_of('anthropic')}"))
    ran = runner.on_pull_request(KEY)
    assert ran.code == 1 and "401" in ran.summary and "[Failed]" in hub.comments[0]["body"], ran.log
    assert key_of("anthropic") not in ran.log + ran.summary + hub.comments[0]["body"]


@slow
def test_a_crash_still_leaves_a_summary(runner):
    ran = runner.on("pull_request", {"pull_request": {"number": 7}})
    assert ran.code == 1 and "Nothing was checked" in ran.summary


@pytest.mark.parametrize(
    "script, cause",
    [
        ("exit 1", "needs Python 3.11"),
        ('[ "$2" = -c ]', "cannot make a virtual environment"),
        ("exit 0", "could not be installed"),
    ],
)
def test_a_failed_install_fails_the_job_and_leaves_a_summary(hub, council, script, cause):
    council.write("python3", f"#!/bin/sh\n{script}\n", council.bin).chmod(0o755)
    ran = Runner(hub).on_pull_request()
    assert ran.code == 1 and cause in ran.summary and cause in ran.commands[0]


@slow
def test_pushes_and_the_merge_queue_are_checked_and_neither_reviewed_nor_commented(runner, council, hub, provider):
    start = sha(council)
    add(council, "import redis")
    broken, found = sha(council), [f"::error file={CODE},line=10"]
    council.write("README.md", "Later.\n")
    council.commit()

    queued = {"merge_group": {"base_sha": start, "head_sha": sha(council)}}
    assert errors(runner.on("merge_group", queued, KEY)) == found
    assert errors(runner.on("push", push("refs/heads/work", broken), KEY)) == found
    council.git("branch", "-f", "main")
    assert errors(runner.on("push", push("refs/heads/main", start), KEY)) == found
    assert runner.on("push", push("refs/heads/main", broken), KEY).code == 0
    nightly = runner.on("schedule", {}, KEY)
    assert nightly.code == 0 and "Jobs go through Postgres." in nightly.summary  # debt is a warning
    assert (provider.requests, hub.writes) == ([], [])


@slow
def test_nothing_from_the_pull_request_is_run_or_obeyed(runner, council, hub, provider):
    mark = council.folder / "ran"
    program = f"#!{sys.executable}\nopen({str(mark)!r}, 'w')\n"
    for name in ("council.py", "councilkit/__init__.py", "sitecustomize.py", "yaml.py", "hooks/post-checkout"):
        council.write(name, program).chmod(0o755)
    council.write("src/jobs/a\n::error::forged ##[error]x.py", "import psycopg\n")
    council.write(".gitattributes", "*.py filter=own\n")
    add(council, "import psycopg")
    branch = f"$(>{mark});`>{mark}`'\""
    council.git("branch", branch, "main")
    runner.check_out_merge()
    council.git("config", "--global", "core.hooksPath", "hooks")
    council.git("config", "--global", "filter.own.smudge", f": > {mark}")
    runner.env = {"PYTHONPATH": f".:{runner.workspace}"}
    provider.on(json.dumps({"findings": []}))

    ran = runner.on_pull_request(KEY, base_ref=branch, title=branch)

    assert (ran.code, errors(ran), len(provider.requests)) == (0, [], 3), ran.log
    assert not mark.exists()
