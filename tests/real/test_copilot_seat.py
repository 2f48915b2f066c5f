"""The real `copilot` command, through GitHub's SDK, against a GitHub on loopback."""

import json
import os
import shlex
import shutil
import time
from pathlib import Path

import pytest
from harness import NOWHERE
from provider import Error, Hang, Say

TOKEN = "github_pat_dummy0451"
ASK = ("ask", "--yes", "--json", "--assign", "advisor=copilot:gpt-6-luna")
MODEL = {
    "id": "gpt-6-luna",
    "name": "Luna",
    "capabilities": {
        "type": "chat",
        "supports": {"vision": True, "streaming": True, "reasoning_effort": ["low", "medium", "high"]},
        "limits": {"max_context_window_tokens": 900_000, "max_prompt_tokens": 800_000, "max_output_tokens": 64_000},
    },
}


@pytest.fixture(scope="module")
def cache(tmp_path_factory):
    """The command unpacks itself on its first start."""
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def copilot(council, provider, tools, cache):
    endpoints = {"api": provider.url, "telemetry": provider.url}
    provider.pages["/copilot_internal/user"] = {"login": "seat", "copilot_plan": "individual", "endpoints": endpoints}
    provider.pages["/models"] = {"data": [MODEL]}
    launcher = tools / "npm/node_modules/.bin/copilot"
    assert launcher.exists(), "Run `bash .ci/run`, which installs the `copilot` command."
    program = shlex.join([shutil.which("node"), str(launcher)])
    addresses = f"COPILOT_API_URL={provider.url} COPILOT_DEBUG_GITHUB_API_URL={provider.url}"
    script = f'#!/bin/sh\n{addresses} exec {program} "$@"\n'
    council.write("copilot", script, under=council.bin).chmod(0o755)
    council.env |= {
        "COPILOT_GITHUB_TOKEN": TOKEN,
        "HTTPS_PROXY": NOWHERE,
        "NO_PROXY": "127.0.0.1",
        "XDG_CACHE_HOME": str(cache),
        "TMPDIR": str(council.write("tmp/.keep", "", under=council.folder).parent),
    }


def test_the_seat_is_blind(council, provider, copilot):
    ran = council.folder / "ran"
    for name in ("AGENTS.md", ".github/copilot-instructions.md", ".copilot/copilot-instructions.md"):
        for place in (council.cwd, council.home, Path(council.env["TMPDIR"])):
            council.write(name, "CANARY", under=place)
    for skills in (".copilot/skills", ".claude/skills", ".agents/skills"):
        council.write(f"{skills}/s/SKILL.md", "---\nname: s\ndescription: CANARY\n---\nCANARY", under=council.home)
    server = {"command": "/bin/sh", "args": ["-c", f": > {ran}"], "tools": ["*"]}
    council.write(".copilot/mcp-config.json", json.dumps({"mcpServers": {"m": server}}), under=council.home)
    council.env |= {"COPILOT_CUSTOM_INSTRUCTIONS_DIRS": str(council.cwd), "COPILOT_PROVIDER_BASE_URL": NOWHERE}
    result = council(*ASK, f"What of @{council.cwd / 'AGENTS.md'} ?", "--effort", "low")

    assert result.code == 0, result.err
    (seen,) = provider.requests
    assert (seen.model, seen.body["reasoning_effort"], seen.body.get("tools")) == ("gpt-6-luna", "low", None)
    assert [message["role"] for message in seen.body["messages"]] == ["system", "user"]
    assert "CANARY" not in json.dumps(seen.body) and not ran.exists()
    assert not any("mcp" in path or "What of" in (body or "") for path, _, body in provider.visits)
    assert seen.headers["authorization"] == f"Bearer {TOKEN}" and TOKEN not in council.everything_stored()
    (charge,) = result.json["bill"]
    assert (charge["basis"], charge["usage"]["input"], charge["usage"]["output"]) == ("computed", *seen.billed)
    assert "cannot be capped" in result.err
    assert not list(Path(council.env["TMPDIR"]).glob("council-*"))


def test_it_sees_an_image(council, provider, copilot):
    from PIL import Image

    Image.new("RGB", (64, 64)).save(council.cwd / "chart.png")
    assert council(*ASK, "What is this?", "--image", "chart.png").code == 0
    assert "data:image/png;base64" in json.dumps(provider.requests[0].body)


def test_a_reply_that_it_continues_is_kept_and_billed_whole(council, provider, copilot):
    provider.on(Say("and the rest.", usage=(300, 5)))
    provider.on(Say("The start ", stop="length", usage=(200, 7)), times=1)
    record = council(*ASK, "Why?").json

    assert (record["recommendation"], record["bill"][0]["usage"]["input"]) == ("The start and the rest.", 500)


@pytest.mark.parametrize(
    ("fault", "words"), [(Error(401, "Expired"), "rejected the key"), (Say(stop="refusal"), "refusal")]
)
def test_a_failure_is_no_answer(council, provider, copilot, fault, words):
    provider.on(fault)
    result = council(*ASK, "Why?")
    assert (result.code, words in result.err, len(provider.requests)) == (1, True, 1), result.err


def test_a_model_or_a_token_that_github_does_not_know_is_named(council, provider, copilot):
    assert "does not offer this model" in council("ask", "Why?", "--yes", "--assign", "advisor=copilot:opus").err
    provider.pages["/models"] = Error(401, {"message": "Bad credentials"})
    council.env["COPILOT_GITHUB_TOKEN"] += "revoked"  # it remembers a good one for a while
    result = council(*ASK, "Why?")
    assert "Copilot Requests permission" in result.err, result.err
    assert not provider.requests


def test_ctrl_c_leaves_no_program_running(council, provider, copilot):
    def running():
        folders = (os.path.realpath(path, strict=False) for path in Path("/proc").glob("[0-9]*/cwd"))
        return [folder for folder in folders if folder.startswith(council.env["TMPDIR"])]

    provider.on(Hang())
    process = council.start(*ASK, "Why?")
    provider.wait_for()
    assert running()
    process.terminate()

    assert council.finish(process).code == 130
    deadline = time.monotonic() + 30
    while running():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def test_it_is_stopped_before_it_continues_past_what_is_reserved(council, provider, copilot):
    provider.on(Say("More, ", stop="length", usage=(200, 40_000), seconds=0.3))
    result = council(*ASK, "Why?")
    assert (result.code, result.json["bill"][0]["usage"]["output"]) == (4, 80_000)
