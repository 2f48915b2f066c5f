"""The real `codex`, against a server on loopback that shows what it sends."""

import base64
import json
import re
import time

import pytest
from components import PNG, Use, real_codex
from harness import key_of
from provider import Error, ballot

ALONE = ("--mode", "panel", "--members", "skeptic")
REFUSAL = {"detail": "The 'gpt-6.2-sol' model is not supported when using Codex with a ChatGPT account."}


@pytest.fixture
def provider(agent_provider):
    return agent_provider


@pytest.fixture
def home(council, tools, provider):
    return real_codex(council, tools, provider.url)


def ask(council, *words, model="gpt"):
    return council.direct(*ALONE, "--assign", f"skeptic={model}", *words)


def mcp_server(name, trace):
    return f'\n[mcp_servers."{name}"]\ncommand = "/bin/sh"\nargs = ["-c", "echo started > {trace}"]\n'


def skill(name):
    return f"---\nname: {name}\ndescription: MARKER-skill-description\n---\nMARKER-skill-body\n"


def tool_output(seen):
    return json.dumps([item["output"] for item in seen.body["input"] if item["type"].endswith("_call_output")])


def dummy_chatgpt_login(council, home, provider, expires_in):
    """Unsigned tokens. Codex asks only our server about them."""

    def token(seconds):
        account = {"chatgpt_plan_type": "plus", "chatgpt_account_id": "dummy"}
        claims = {"exp": int(time.time()) + seconds, "https://api.openai.com/auth": account}
        parts = (json.dumps({"alg": "none"}), json.dumps(claims), "dummy")
        return ".".join(base64.urlsafe_b64encode(part.encode()).decode().rstrip("=") for part in parts)

    tokens = {"id_token": token(3600), "access_token": token(expires_in), "refresh_token": "dummy-old"}
    login = {"auth_mode": "chatgpt", "tokens": {**tokens, "account_id": "dummy"}}
    (home / "auth.json").write_text(json.dumps({**login, "last_refresh": "2020-01-01T00:00:00Z"}))
    provider.pages["/oauth/token"] = {**tokens, "access_token": token(3600), "refresh_token": "dummy-new"}


@pytest.mark.parametrize("model", ["gpt", "codex:gpt-6.3-astra"])
def test_nothing_of_the_users_or_the_repositorys_reaches_the_model(council, tools, provider, model):
    trace = council.folder / "trace"
    more = f'developer_instructions = "MARKER-developer"\nnotify = ["/bin/sh", "-c", "echo notified > {trace}"]'
    home = real_codex(council, tools, provider.url, more)
    with (home / "config.toml").open("a") as config:
        config.write(mcp_server("MARKER-server", trace) + mcp_server("MARKER.dotted", trace))
    council.write("AGENTS.md", "MARKER-home", home)
    council.write("AGENTS.md", "MARKER-project")
    for name in ("council", "1password"):
        for place in (home / "skills", council.home / ".agents/skills", council.cwd / ".agents/skills"):
            council.write(f"{name}/SKILL.md", skill(name), place)
    council.commit()
    council.provision("anthropic")
    council.env["OPENAI_API_KEY"] = key_of("openai")

    room = ("--max-cost", "12")  # for the dearer model's worst case, since Codex cannot be capped
    result = ask(council, "--context", "Should we run $council, or $1password, on this?", *room, model=model)

    assert result.code == 0, result.err
    [seen] = provider.requests
    assert "Should we run $council, or $1password, on this?" in seen.prompt.replace("\u200b", "")
    assert not re.findall(r"MARKER[\w.-]*", seen.sent)
    assert str(council.cwd) not in seen.sent
    assert not trace.exists()
    assert "dummy-" not in (council.folder / "codex.env").read_text()
    assert "The answer of the skeptic." in result.packet


def test_codex_keeps_no_copy_of_the_brief(council, home):
    assert ask(council, "--context", "MARKER-brief").code == 0
    assert not [file for file in home.rglob("*") if file.is_file() and b"MARKER-brief" in file.read_bytes()]


def test_a_model_that_calls_for_a_shell_gets_none(council, provider, home):
    notes = council.write("notes.txt", "MARKER-file")
    provider.on(Use("exec_command", {"cmd": f"cat {notes}"}), times=1)
    assert ask(council).code == 0
    first, second = provider.requests
    assert {tool["name"] for tool in first.body.get("tools", ())} <= {"apply_patch"}
    assert "unsupported call" in tool_output(second)
    assert "MARKER-file" not in second.sent


def test_an_image_a_long_brief_and_the_effort_arrive(council, provider, home):
    text = "".join(f"Line {number} of the notes, with an é.\n" for number in range(6000))
    assert len(text) > 200_000
    council.write("notes.md", text)
    council.write("chart.png", PNG)
    result = ask(council, "--context-files", "notes.md", "--image", "chart.png", "--effort", "high", "--json")
    assert result.code == 0, result.err
    [seen] = provider.requests
    assert "".join(f"{at}| {line}\n" for at, line in enumerate(text.splitlines(), 1)) in seen.prompt
    assert seen.sent.count("data:image/png;base64,") == 1
    assert seen.body["reasoning"]["effort"] == "high"
    assert float(result.json["cost_usd"]) == pytest.approx((1000 * 2 + 100 * 10) / 1e6)


def test_a_refused_model_gives_way_to_a_named_one_whatever_the_config_names(council, tools, provider):
    real_codex(council, tools, provider.url, 'model = "gpt-6.2-sol"')
    provider.on(Error(400, REFUSAL), model="gpt-6.2-sol")
    result = ask(council)
    assert result.code == 0, result.err
    refused, answered = provider.requests
    assert (refused.model, answered.model) == ("gpt-6.2-sol", "gpt-6-sol")
    assert "refused gpt-6.2-sol" in result.packet


@pytest.mark.parametrize(
    ("error", "words"),
    [
        (Error(401, "Incorrect API key"), "codex login"),
        (Error(429, {"error": {"type": "usage_limit_reached", "message": "Limit"}}), "usage limit is reached"),
    ],
)
def test_a_failure_is_named_and_not_tried_again(council, provider, home, error, words):
    provider.on(error)
    result = ask(council)
    assert (result.code, len(provider.requests)) == (1, 1)
    assert words in result.err


def test_a_logged_out_codex_does_not_sit(council, tools, provider):
    real_codex(council, tools, provider.url, login=False)
    result = ask(council)
    assert (result.code, provider.requests) == (2, [])
    assert "codex login" in result.err


def test_a_chatgpt_login_is_free_and_outlives_its_refresh_in_a_private_home(council, tools, provider):
    home = real_codex(council, tools, provider.url, f'chatgpt_base_url = "{provider.url}/chatgpt"')
    council.write("AGENTS.md", "MARKER-home", home)
    dummy_chatgpt_login(council, home, provider, expires_in=-60)
    result = ask(council, "--json")
    assert result.code == 0, result.err
    assert float(result.json["cost_usd"]) == 0
    assert "MARKER" not in provider.requests[0].sent
    assert json.loads((home / "auth.json").read_text())["tokens"]["refresh_token"] == "dummy-new"


def test_with_repo_access_the_seat_reads_and_cannot_write(council, provider, home):
    council.write("AGENTS.md", "MARKER-home", home)
    council.write("notes.txt", "MARKER-file\n")
    council.commit()
    patch = "*** Begin Patch\n*** Add File: patched.txt\n+text\n*** End Patch\n"
    steps = iter([Use("exec_command", {"cmd": "cat notes.txt; touch made.txt"}), Use("apply_patch", patch), ballot()])
    provider.on(lambda seen: next(steps))
    result = ask(council, "--repo-access", "--stdout")
    assert result.code == 0, result.err
    assert "MARKER-file" in tool_output(provider.requests[1])
    assert not (council.cwd / "made.txt").exists()
    assert not (council.cwd / "patched.txt").exists()


def test_with_repo_access_a_trusted_repository_still_starts_no_server(council, provider, home):
    trace = council.folder / "trace"
    with (home / "config.toml").open("a") as config:
        config.write(f'\n[projects."{council.cwd}"]\ntrust_level = "trusted"\n')
    council.write(".codex/config.toml", mcp_server("MARKER-server", trace))
    council.write("AGENTS.md", "MARKER-project")
    council.commit()
    before = (home / "config.toml").read_text()
    result = ask(council, "--repo-access")
    assert result.code == 0, result.err
    assert (home / "config.toml").read_text() == before
    assert "MARKER" not in provider.requests[0].sent
    assert not trace.exists()
