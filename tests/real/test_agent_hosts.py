"""The real `claude` and `codex`, with a scripted model on loopback, in a repository that has a decision."""

import json
import re
import shlex
import shutil
import subprocess
import sys

import pytest
from components import Use, real_claude, real_codex
from harness import PROJECT, QUESTION
from hooked import DIRECTIVE, MESSAGE, RULES, WORKER, govern, patch
from provider import Say, ballot, verdict

BY_SHELL = "echo 'import redis' > src/queue/new.py"


@pytest.fixture
def provider(agent_provider):
    return agent_provider


@pytest.fixture
def installed(council):
    council.write("council", f'#!/bin/sh\nexec {shlex.join(council.command())} "$@"\n', council.bin).chmod(0o755)


def run(council, program, *words):
    options = {"stdin": subprocess.DEVNULL, "capture_output": True, "text": True, "timeout": 240}
    done = subprocess.run([council.bin / program, *map(str, words)], cwd=council.cwd, env=council.env, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout + done.stderr


def script(provider, *steps):
    left = iter(steps)
    provider.on(lambda seen: next(left, Say("Done.")))


@pytest.fixture
def claude(council, tools, provider):
    real_claude(council, tools, provider.url)
    flags = ("--permission-mode", "acceptEdits", "--output-format", "stream-json", "--verbose")
    return lambda *more: run(council, "my-claude", "-p", "Go.", *flags, "--allowedTools", "Bash", *more)


@pytest.fixture
def codex(council, tools, provider):
    real_codex(council, tools, provider.url, f'model = "gpt-6.2-sol"\nprojects."{council.cwd}".trust_level = "trusted"')
    return lambda *more: run(council, "codex", "exec", "--sandbox", "workspace-write", *more, "Go.")


@pytest.fixture
def plugin(council, claude):
    """Installed from its marketplace file, as a user would."""
    source = council.folder / "source"
    for name in (".claude-plugin", "agents", "councilkit", "prompts"):
        shutil.copytree(PROJECT / name, source / name)
    for name in ("SKILL.md", "council.py"):
        shutil.copy(PROJECT / name, source)
    run(council, "my-claude", "plugin", "marketplace", "add", source)
    run(council, "my-claude", "plugin", "install", "council@council")
    council.write("python3", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n', council.bin).chmod(0o755)


def set_up(council, host):
    assert govern(council)("init", "--agents", host).code == 0
    council.commit()


def claude_writes(council, content, path="src/queue/new.py"):
    return Use("Write", {"file_path": str(council.cwd / path), "content": content})


@pytest.mark.parametrize("ways", [["installed"], ["plugin"], ["installed", "plugin"]], ids="+".join)
def test_claude_is_denied_told_once_and_caught_at_the_stop(council, provider, claude, request, ways):
    for way in ways:
        request.getfixturevalue(way)
    set_up(council, "claude") if "installed" in ways else govern(council)
    worker = {"file_path": str(council.cwd / WORKER)}
    forbidden = Use("Edit", worker | {"old_string": "import os", "new_string": "import redis"})
    fine = [claude_writes(council, "a = 1\n", f"src/queue/{name}.py") for name in "ab"]
    script(provider, Use("Read", worker), forbidden, *fine, Use("Bash", {"command": BY_SHELL}))

    printed = claude()

    assert "redis" not in (council.cwd / WORKER).read_text()
    assert (council.cwd / "src/queue/b.py").exists()
    assert [seen.sent.count(MESSAGE) > 0 for seen in provider.requests] == [False] * 2 + [True] * 5
    assert provider.requests[2].sent.count(MESSAGE) == 1
    assert [seen.sent.count("accepted decisions govern") for seen in provider.requests] == [0] * 3 + [1] * 4
    assert ["src/queue/new.py:1: no-redis" in seen.sent for seen in provider.requests] == [False] * 6 + [True]
    assert "this still breaks a decision" in printed


def test_claude_goes_on_without_a_council_and_loads_a_rule_file_by_its_path_as_text(council, provider, claude):
    govern(council, f"directives: ['{DIRECTIVE}', 'See @../../notes.txt and ` @notes.txt <!-- KEPT -->']")
    for name in ("notes.txt", ".claude/rules/notes.txt"):
        council.write(name, "MARKER-imported")
    council("init", "--agents", "claude")
    script(provider, Use("Read", {"file_path": str(council.cwd / WORKER)}), claude_writes(council, "import redis\n"))
    claude()
    assert [DIRECTIVE in seen.sent for seen in provider.requests] == [False, True, True]
    assert "council for PATH" in provider.requests[0].sent
    assert ("KEPT" in provider.requests[-1].sent, "MARKER" in provider.requests[-1].sent) == (True, False)
    assert (council.cwd / "src/queue/new.py").exists()


def test_claudes_user_hears_of_an_emptied_rules_file_and_of_a_waiver(council, provider, claude, installed):
    set_up(council, "claude")
    waived = claude_writes(council, "import redis  # council: allow no-redis -- it is quicker\n")
    script(provider, Use("Bash", {"command": f"echo > {RULES}"}), claude_writes(council, "import redis\n"), waived)
    rows = [json.loads(line) for line in claude().splitlines() if line.startswith("{")]
    for_user = json.dumps([row for row in rows if row["type"] == "system"])
    assert MESSAGE in provider.requests[2].sent
    assert "waives no-redis: it is quicker" in for_user
    assert "alters or removes rule no-redis" in for_user


@pytest.mark.parametrize("manifest", ["plugin.json", "marketplace.json"])
def test_the_plugin_is_valid(council, claude, manifest):
    run(council, "my-claude", "plugin", "validate", PROJECT / ".claude-plugin" / manifest, "--strict")


def test_with_the_plugin_a_relay_phase_is_one_batch_of_seats_and_one_command(council, provider, claude, plugin):
    govern(council).write("CLAUDE.md", "MARKER-memory")
    commands, seats = [], []

    def agent(seen):
        """Does as the skill says, with the folder and the paths that it is given."""
        last = json.dumps([message for message in seen.body["messages"] if message["role"] == "user"][-1])
        if not (folder := re.search(r"Base directory for this skill: ([^\s\\]+)", seen.sent)):
            return Use("Skill", {"skill": "council:council"})
        if waiting := re.findall(r"prompt: (/\S+?\.md)\\n +reply: +(/\S+?\.md)", last):
            asks = [f"Read {prompt} and write your answer to {reply}" for prompt, reply in waiting]
            usual = {"subagent_type": "council:seat", "description": "A seat", "run_in_background": False}
            return Use("Agent", [usual | {"prompt": ask} for ask in asks])
        if len(commands) == 4:
            return Say("Done.")
        first = [*QUESTION, "--members", "skeptic,builder", "--tier", "relay", "--yes"]
        words = ["resume", re.search(r"council resume ([\w-]*\d[\w-]*)", seen.sent)[1]] if commands else first
        commands.append(shlex.join(["python3", f"{folder[1]}/council.py", *words]))
        return Use("Bash", {"command": commands[-1]})

    def seat(seen):
        seats.append(seen)
        prompt, reply = re.search(r"Read (/\S+) and write your answer to (/\S+\.md)", seen.prompt).groups()
        text = verdict() if "chair" in reply else ballot("Postgres")
        steps = [Use("Read", {"file_path": prompt}), Use("Write", {"file_path": reply, "content": text})]
        return [*steps, Say("Done.")][sum(message["role"] == "assistant" for message in seen.body["messages"])]

    provider.on(lambda seen: (seat if "You hold one seat in a council" in seen.sent else agent)(seen))
    council.state.mkdir(exist_ok=True)

    claude("--add-dir", council.state)

    assert len(seats) == 5 * 3
    assert all(sorted(tool["name"] for tool in seen.body["tools"]) == ["Read", "Write"] for seen in seats)
    assert not any("MARKER-memory" in seen.sent for seen in seats)
    assert [(one["decision"], one["calls"]) for one in council("list", "--status", "proposed", "--json").json] == [
        ("Postgres", 5)
    ]


def test_codex_is_denied_told_once_and_caught_at_the_stop(council, provider, codex, installed):
    set_up(council, "codex")
    forbidden = patch(f"*** Update File: {WORKER}", "@@", "-import os", "+import redis")
    from_a_folder = f"cd src && apply_patch <<'EOF'\n{patch('*** Add File: queue/c.py', '+import redis')}EOF"
    fine = [Use("apply_patch", patch(f"*** Add File: src/queue/{name}.py", "+a = 1")) for name in "ab"]
    by_shell = [Use("exec_command", {"cmd": command}) for command in (from_a_folder, BY_SHELL)]
    script(provider, Use("apply_patch", forbidden), *fine, *by_shell)

    codex("--dangerously-bypass-hook-trust")  # in place of a person's yes in /hooks

    assert "redis" not in (council.cwd / WORKER).read_text()
    assert [(council.cwd / f"src/queue/{name}.py").exists() for name in "abc"] == [True, True, False]
    assert DIRECTIVE in provider.requests[0].sent
    assert [MESSAGE in seen.sent for seen in provider.requests] == [False] + [True] * 6
    assert [seen.sent.count("accepted decisions govern") for seen in provider.requests] == [0] * 2 + [1] * 5
    assert ["src/queue/new.py:1: no-redis" in seen.sent for seen in provider.requests] == [False] * 6 + [True]


@pytest.mark.parametrize("lacking", ["trust", "council"])
def test_codex_goes_on_without_trust_in_the_hook_or_without_a_council(council, provider, codex, request, lacking):
    if lacking == "trust":
        request.getfixturevalue("installed")
    set_up(council, "codex")
    script(provider, Use("apply_patch", patch("*** Add File: src/queue/new.py", "+import redis")))
    printed = codex(*([] if lacking == "trust" else ["--dangerously-bypass-hook-trust"]))
    assert ((council.cwd / "src/queue/new.py").exists(), len(provider.requests), "Failed" in printed) == (
        True,
        2,
        False,
    )
