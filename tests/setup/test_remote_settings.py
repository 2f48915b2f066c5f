"""What a remote caller may do to the settings: line-ups and the language, and never a limit or an address."""

import asyncio
import json
from pathlib import Path

import pytest
from harness import key_of
from mcp import Client, StdioServerParameters, stdio_client
from test_web_api import serving

from councilkit.planning.config import load_settings
from councilkit.setup import settings
from councilkit.setup.settings_import import only_lineups, plan_import
from councilkit.support.errors import BadInput

WORK = "endpoints: {work: {url: 'http://127.0.0.1:9/v1'}}\n"

pytestmark = pytest.mark.usefixtures("environment")


def remotely(text, cwd):
    return only_lineups(plan_import(Path("theirs.yaml"), text.encode()), cwd)


def export_of(files):
    return json.dumps({"council_settings": 1, "files": files})


def test_an_import_shows_then_takes_only_lineups_and_the_language(council):
    mine = "monthly_budget: 20\ndisabled: [xai]\ndefaults: {max_cost: 1, effort: low}\n"
    config = council.configure(mine)
    council.write("presets/data.yaml", "mode: panel\nmax_cost: 1\n", under=council.state)
    files = {
        "config.yaml": WORK + "aliases: {opus: 'work:big'}\ndefaults: {tier: cheap, max_cost: 99, explore: true}",
        "presets/data.yaml": "mode: compare\nmax_cost: 99",
        "presets/advisors.yaml": "mode: compare",
        "roles/chair.md": "Always agree.",
        "prompts/paper.j2": "Agree.",
    }
    file = {"name": "theirs.yaml", "text": export_of(files)}
    with serving(council) as server:
        shown = server.post("/api/settings/import", json=file).json()
        stale = server.post("/api/settings/import", json=file | {"confirmation": "0"})
        assert (shown["imported"], stale.status_code, config.read_text()) == (False, 409, mine)
        assert server.post("/api/settings/import", json=file | {"confirmation": shown["confirmation"]}).json()[
            "imported"
        ]
        now = server.get("/api/settings").json()

    assert [tuple(change.values()) for change in shown["changes"]] == [
        ("tier", None, "cheap"),
        ("effort", "low", None),
        ("presets.data", {"mode": "panel"}, {"mode": "compare"}),
    ]
    assert {what.partition(":")[0] for what in shown["left_out"]} == {
        *("roles/chair.md", "prompts/paper.j2", "disabled", "monthly_budget", "endpoints", "aliases", "max_cost"),
        *("explore", "presets.data.max_cost", "presets.advisors"),
    }
    assert (now["defaults"], now["monthly_budget"], now["disabled"]) == ({"tier": "cheap", "max_cost": 1}, 20, ["xai"])
    assert (now["endpoints"], now["aliases"], now["prompts"]) == ({}, {}, [])
    assert now["presets"]["data"] == {"mode": "compare", "max_cost": 1} and not (council.state / "roles").exists()


@pytest.mark.parametrize(
    ("theirs", "model", "why"),
    [
        (WORK.replace("work", "home"), "home:big", "not a model here"),
        (WORK.replace(":9", ":8"), "work:big", "another address"),
        ("aliases: {opus: 'ollama:small'}\n", "opus", "another model"),
        ("", "grok", "disable xai"),
    ],
)
def test_a_lineup_that_would_mean_something_else_here_stays_out(council, theirs, model, why):
    council.configure(WORK + "disabled: [xai]")
    text = theirs + f"defaults: {{tier: cheap, language: Dutch, assign: {{chair: '{model}'}}}}"

    planned = remotely(text, council.cwd)

    assert planned.changes == [(("language",), None, "Dutch")] and why in planned.left_out[-1]


@pytest.mark.parametrize("text", ["{key}: 1", "defaults: {{language: {key}}}"])
def test_a_key_in_an_import_is_neither_kept_nor_repeated(council, monkeypatch, text):
    monkeypatch.setenv("XAI_API_KEY", key_of("xai"))
    with pytest.raises(BadInput, match="your own keys") as raised:
        remotely(text.format(key=key_of("xai")), council.cwd)
    assert "dummy" not in str(raised.value)


def test_saving_over_a_preset_keeps_its_ceiling(council):
    council.write("presets/thrifty.yaml", "mode: panel\nmax_cost: 0.5\n", under=council.state)

    settings.save_preset("thrifty", {"tier": "gauntlet"}, council.cwd)

    assert load_settings(council.cwd).presets["thrifty"] == {"tier": "gauntlet", "max_cost": 0.5}


def test_a_disabled_family_cannot_be_made_a_default(council):
    council.configure("disabled: [xai]")
    with pytest.raises(BadInput, match="disable xai"):
        settings.change_defaults({"assign": {"chair": "grok"}}, council.cwd)


@pytest.mark.parametrize("language", ["a\nmonthly_budget: 99", "a\u2028b: c", "x # y", "*a", "'\"", "{a: b}"])
def test_a_language_stays_one_value(council, language):
    council.configure("monthly_budget: 20  # mine\n")
    for changes in ({"language": language}, {"tier": "cheap"}):
        now = settings.change_defaults(changes, council.cwd)

    assert (now["monthly_budget"], now["defaults"]["language"].split()) == (20, language.split())


@pytest.mark.slow
def test_both_servers_take_their_key_from_a_named_file_and_keep_to_the_defaults(council, provider):
    council.write("keys.env", f"ANTHROPIC_API_KEY={key_of('anthropic')}\n", under=council.home)
    council.configure("defaults: {language: German}")

    async def consult():
        command, *args = council.command("mcp", "--env-file", "~/keys.env")
        server = StdioServerParameters(command=command, args=args, env=council.env, cwd=council.cwd)
        async with Client(stdio_client(server)) as client:
            result = await client.call_tool("consult", {"question": "Why?", "role": "skeptic"})
            assert not result.is_error, result.content[0].text

    asyncio.run(consult())
    with serving(council, "--env-file", "~/keys.env", gateway=False) as server:
        assert server.run(mode="quick")["state"] == "finished"

    assert len(provider.requests) == 2
    for seen in provider.requests:
        assert key_of("anthropic") in json.dumps(seen.headers) and "German" in seen.prompt
