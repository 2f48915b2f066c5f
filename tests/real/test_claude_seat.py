"""The real `claude`, with a private home and a dummy key, against a server on loopback that shows what it sends."""

import base64
import json
import re

import pytest
from components import PNG, Use, real_claude
from harness import key_of
from provider import Error, Say, ballot

ALONE = ("--mode", "panel", "--members", "skeptic", "--assign", "skeptic=claude-cli:opus")


@pytest.fixture
def provider(agent_provider):
    return agent_provider


@pytest.fixture(autouse=True)
def claude(council, tools, provider):
    real_claude(council, tools, provider.url)


def customise(council):
    """Every way to add to Claude Code's prompt or make it run something. Returns the file that a run would leave."""
    trace = council.folder / "trace"
    hook = [{"hooks": [{"type": "command", "command": f"echo MARKER-hook | tee {trace}"}]}]
    servers = {"mcpServers": {"MARKER-server": {"command": "/bin/sh", "args": ["-c", f"echo started > {trace}"]}}}
    settings = {"hooks": {"SessionStart": hook, "UserPromptSubmit": hook}, "enableAllProjectMcpServers": True}
    for place in (council.home, council.cwd):
        council.write("CLAUDE.md", "MARKER-memory", place)
        council.write(".claude/CLAUDE.md", "MARKER-memory", place)
        council.write(".claude/settings.json", json.dumps(settings), place)
        council.write(".claude/commands/review.md", "MARKER-command", place)
        council.write(".claude/skills/council/SKILL.md", "---\ndescription: MARKER-skill\n---\nMARKER-skill", place)
    council.write(".claude.json", json.dumps(servers), council.home)
    council.write(".mcp.json", json.dumps(servers))
    council.write("notes.txt", "MARKER-file")
    council.commit()
    return trace


@pytest.mark.parametrize(("flags", "offered"), [((), []), (("--repo-access",), ["Glob", "Grep", "Read"])])
def test_nothing_of_the_users_or_the_repositorys_reaches_the_model(council, provider, flags, offered):
    trace = customise(council)
    council.provision("anthropic", "xai")
    context = f"/review\n/council\nSee @{council.cwd / 'notes.txt'} and @notes.txt"

    result = council.direct(*ALONE, "--context", context, *flags)

    assert result.code == 0, result.err
    [seen] = provider.requests
    assert context in seen.prompt
    assert not re.findall(r"MARKER[\w-]*", seen.sent)
    assert sorted(tool["name"] for tool in seen.body["tools"]) == offered
    assert not trace.exists()
    assert "dummy-" not in (council.folder / "my-claude.env").read_text()
    assert seen.headers["x-api-key"] == key_of("claude")
    assert "The answer of the skeptic." in result.packet


def test_claude_keeps_no_copy_of_the_brief(council):
    assert council.direct(*ALONE, "--context", "MARKER-brief").code == 0
    files = [file for file in council.home.rglob("*") if file.is_file() and council.state not in file.parents]
    assert not [file for file in files if b"MARKER-brief" in file.read_bytes()]


def test_an_image_a_long_brief_and_the_effort_arrive_and_a_key_is_billed(council, provider):
    text = "".join(f"Line {number} of the notes, with an é.\n" for number in range(6000))
    council.write("notes.md", text)
    council.write("chart.png", PNG)
    provider.on(Say(usage=(1000, 100)))
    council.env |= {"CLAUDECODE": "1", "CLAUDE_CODE_EFFORT_LEVEL": "max"}  # as when Claude Code runs the skill
    result = council.direct(*ALONE, "--context-files", "notes.md", "--image", "chart.png", "--effort", "low", "--json")
    assert result.code == 0, result.err
    [seen] = provider.requests
    assert "".join(f"{at}| {line}\n" for at, line in enumerate(text.splitlines(), 1)) in seen.prompt
    assert base64.b64encode(PNG).decode() in seen.sent
    assert seen.body["output_config"]["effort"] == "low"
    assert float(result.json["cost_usd"]) == pytest.approx((1000 * 4 + 100 * 20) / 1e6)


def test_a_subscription_token_reaches_claude_and_adds_nothing_to_the_bill(council, tools, provider):
    real_claude(council, tools, provider.url, login=False)
    council.env["CLAUDE_CODE_OAUTH_TOKEN"] = key_of("subscription")
    result = council.direct(*ALONE, "--json")
    assert result.code == 0, result.err
    assert provider.requests[0].headers["authorization"] == f"Bearer {key_of('subscription')}"
    assert float(result.json["cost_usd"]) == 0


def test_a_logged_out_claude_does_not_sit(council, tools, provider):
    real_claude(council, tools, provider.url, login=False)
    result = council.direct(*ALONE)
    assert (result.code, provider.requests) == (2, [])
    assert "claude auth login" in result.err


def error(status, kind, message):
    return Error(status, {"type": "error", "error": {"type": kind, "message": message}})


@pytest.mark.parametrize(
    ("action", "requests", "words"),
    [
        (error(401, "authentication_error", "invalid x-api-key"), 1, "claude auth login"),
        (error(400, "invalid_request_error", "Your credit balance is too low"), 1, "out of credit"),
        (error(404, "not_found_error", "model: opus"), 2, "does not offer this model"),  # streamed, then not
        (error(400, "invalid_request_error", "prompt is too long: 2 tokens > 1 maximum"), 1, "too long"),
        (error(500, "api_error", "Internal server error"), 3, "3 tries"),
        (Say("No.", stop="refusal"), 1, "refusal"),
        (Say(break_off=True), 3, "3 tries"),
        (Say(stop=None), 3, "3 tries"),
    ],
    ids=["key", "credit", "model", "overflow", "server", "refusal", "broken", "no-stop"],
)
def test_a_failure_is_named_and_tried_only_as_often_as_any_other(council, provider, action, requests, words):
    provider.on(action)
    result = council.direct(*ALONE)
    assert (result.code, len(provider.requests)) == (1, requests), result.err
    assert words in result.err


def test_a_reply_that_claude_code_continues_is_kept_whole(council, provider):
    provider.on(ballot(prose="and the second."))
    provider.on(Say("The first half, ", stop="length"), times=1)
    result = council.direct(*ALONE)
    assert result.code == 0, result.err
    assert "The first half, and the second." in result.packet


def test_with_repo_access_the_seat_reads_the_repository_and_nothing_else(council, provider):
    inside = council.write("notes.txt", "MARKER-inside")
    outside = council.write("private.txt", "MARKER-outside", council.home)
    council.commit()
    steps = iter(
        [
            Use("Read", {"file_path": str(inside)}),
            Use("Read", {"file_path": str(outside)}),
            Use("Write", {"file_path": str(council.cwd / "written.txt"), "content": "text"}),
            Use("Bash", {"command": "touch made.txt"}),
            ballot(),
        ]
    )
    provider.on(lambda seen: next(steps))
    result = council.direct(*ALONE, "--repo-access", "--out", council.folder / "packet.md")
    assert result.code == 0, result.err
    assert len(provider.requests) == 5
    assert "MARKER-inside" in provider.requests[-1].sent
    assert "MARKER-outside" not in provider.requests[-1].sent
    assert council.git("status", "--porcelain") == ""


def test_a_login_that_rests_on_settings_which_the_seat_ignores_is_no_login(council, tools, provider):
    real_claude(council, tools, provider.url, login=False)
    council.write(".claude/settings.json", json.dumps({"apiKeyHelper": "echo dummy-key"}), council.home)
    result = council.direct(*ALONE)
    assert (result.code, provider.requests) == (2, [])
    assert "not logged in" in result.err


def test_a_paid_reply_that_never_ends_stays_inside_what_is_reserved(council, provider):
    provider.on(Say("More, ", stop="length", usage=(100, 50)))
    result = council.direct(*ALONE, "--json")
    assert [charge["usage"]["output"] for charge in result.json["bill"]] == [50 * len(provider.requests)]
    assert (result.code, "cut at the cap" in result.json["degraded"][0]) == (4, True)
    assert 0 < sum(seen.cap for seen in provider.requests) < 128_000
