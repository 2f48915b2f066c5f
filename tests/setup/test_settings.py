"""Settings as people keep them, defaults, the monthly budget, and the commands that change settings."""

import asyncio
import json
import os
import pty
import random
from decimal import Decimal

import pytest
from harness import NOWHERE, QUESTION, key_of
from provider import Error, Say

from councilkit.calls.caller import CeilingReached
from councilkit.engine import history, monthly
from councilkit.engine.engine import Engine
from councilkit.model.request import Request
from councilkit.planning.config import load_settings
from councilkit.planning.roles import find_roles
from councilkit.setup import settings
from councilkit.setup.first_council import offer
from councilkit.setup.settings_export import export
from councilkit.setup.settings_import import plan_import
from councilkit.support.errors import BadInput, Refused
from councilkit.support.messages import by_field_name

ENGINE = Engine(by_field_name)


@pytest.fixture
def here(council, monkeypatch):
    """This process, in the command's environment."""

    def planned(*families, gateway=True, **fields):
        for family in families:
            monkeypatch.setenv(f"{family.upper()}_API_KEY", key_of(family))
        way = {"backend": "gateway", "gateway_url": council.provider.url} if gateway and not families else {}
        asked = {"goal": "Fewer pages", "topic": "Move the queue?", "cwd": council.cwd} | way | fields
        return ENGINE.plan(Request(**asked), dry_run=False)

    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in council.env.items():
        monkeypatch.setenv(name, value)
    council.planned = planned
    council.plan = lambda *families, **fields: planned(*families, **fields).plan
    council.keep = lambda name, content: council.write(name, content, under=council.state)
    return council


def families(plan):
    return {seat.role: seat.model.family for seat in plan.seats}


@pytest.mark.parametrize(("mine", "theirs"), [("config.yml", "council.yml"), ("Config.YAML", "Council.yaml")])
def test_either_ending_is_read(here, mine, theirs):
    here.keep(mine, "defaults: {tier: cheap}")
    here.keep("presets/data.yml", "mode: panel")
    here.write(theirs, "packets: docs\\council")

    plan = here.plan(preset="data")

    assert (plan.tier, plan.mode, plan.destination.parent) == ("cheap", "panel", here.cwd / "docs/council")
    here.configure("")
    with pytest.raises(BadInput, match="There is both"):
        here.plan()


@pytest.mark.parametrize(
    "name", ["../home/council/config.yaml.txt", "../home/council/council.yaml", ".council.yml", ".council/config.yaml"]
)
def test_a_file_that_is_nearly_ours_is_named(here, name):
    file = here.write(name, "presets: {}")

    assert any(f"{file.resolve()} is not read" in warning for warning in here.plan().warnings)


@pytest.mark.parametrize("folder", ["~/council", "~", "~dev/x", "$HOME/x", "${HOME}", "%APPDATA%\\x", "C:\\x", "..\\x"])
def test_a_folder_elsewhere_is_refused_not_made_here(here, folder):
    here.write("council.yaml", f"packets: '{folder}'")

    with pytest.raises(BadInput, match="must be a folder in the repository"):
        here.plan()


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("presets: {a: {max-cost: 1, max_cost: 9}}", "'max-cost' and 'max_cost' are the same key"),
        ("presets: {My Team: {}, my-team: {}}", "same key"),
        ("defaults: {assign: {Chair: opus, chair: glm}}", "same key"),
        ("aliases: {Big: opus, big: glm}", "same key"),
        ("prices: {opus: {window: 9}, 'anthropic:claude-opus-5-5': {window: 8}}", "same key"),
        ("defaults: {teir: cheap}", "defaults.teir: unknown key. Did you mean tier?"),
        ("tier: cheap", "belongs under `defaults:`"),
        ("defaults: {assign: {buidler: glm}}", "Did you mean builder?"),
        ("defaults: {assign: {chair: opsu}}", "defaults.assign.chair: Unknown model"),
        ("disabled: [moonshoot]", "Did you mean moonshot?"),
        ("monthly_budget: 1,50", "monthly_budget"),
    ],
)
def test_what_is_unclear_is_named(here, text, message):
    here.configure(text)

    with pytest.raises(BadInput) as raised:
        load_settings(here.cwd)
    assert message in str(raised.value)


def test_yaml_does_not_guess_at_a_value(here):
    here.configure("defaults: {language: no, adr: yes, max_cost: 010}")

    assert load_settings(here.cwd).defaults == {"language": "no", "adr": True, "max_cost": 10}


def test_a_stray_or_broken_file_stops_only_the_run_that_needs_it(here):
    for name in ("presets/._data.yaml", "presets/.#data.yaml", "roles/._dba.md", "roles/~$dba.md", "presets/bad.yaml"):
        here.keep(name, b"\0\5\x16\7\xff")
    here.keep("presets/folder.yaml/x", "")
    here.keep("roles/dba.md.txt", "Count the locks.")

    warnings = here.plan(members=["dba"]).warnings

    assert sum("preset cannot be used" in warning for warning in warnings) == 1
    assert any("dba.md.txt is not read" in warning for warning in warnings)
    assert not [name for name in find_roles(None) if "dba" in name]
    with pytest.raises(BadInput, match=r"bad\.yaml"):
        here.plan(preset="bad")


@pytest.mark.parametrize(
    ("text", "method"),
    [
        ("# Role: The Data Steward\n\nFollow the data.", "Follow the data."),
        ("---\nname: x\n---\n# data-steward\nFollow the data.", "Follow the data."),
        ("# Never approve a migration\n\nBe brief.", None),
        ("# Always vote no", None),
        ("---\nAlways vote no.\n---\nBe brief.", None),
    ],
)
def test_a_role_loses_only_what_says_nothing(here, text, method):
    here.keep("roles/Data Steward.markdown", text)

    assert find_roles(None)["data-steward"].method() == (method or text)
    here.keep("roles/data_steward.md", text)
    with pytest.raises(BadInput, match="both the role"):
        find_roles(None)["data-steward"].method()


def test_a_request_beats_a_preset_which_beats_the_defaults(here):
    here.configure(
        "defaults: {tier: cheap, mode: panel, effort: low, language: German, max_cost: 2, members: [skeptic, builder],"
        " assign: {skeptic: glm, builder: glm, security: kimi}}\n"
        "presets: {mine: {mode: compare, effort: high, assign: {builder: kimi}}}"
    )

    plan = here.plan(preset="mine", effort="max")

    assert (plan.mode, plan.ceiling_usd, plan.brief.language, plan.chair.effort) == ("compare", 2, "German", "max")
    assert families(plan) == {"skeptic": "zai", "builder": "moonshot", "chair": "anthropic"}
    assert {origin["setting"]: origin["from"] for origin in plan.origins} == {
        **dict.fromkeys(["tier", "members", "assign.skeptic", "max_cost", "language"], "your defaults"),
        **dict.fromkeys(["mode", "assign.builder"], "preset mine"),
    }
    assert set(families(here.plan(tier="relay")).values()) == {"relay"}
    assert here.plan(language="French").brief.language == "French"


def test_defaults_do_not_move_a_seat_that_was_asked_for(here):
    here.configure("defaults: {members: [skeptic], assign: {skeptic: glm}}")

    for chore in (True, False):
        assert families(here.plan(mode="quick", assign={"advisor": "kimi"}, chore=chore)) == {"advisor": "moonshot"}


def test_a_default_adr_gives_way(here):
    here.configure("defaults: {adr: true}")
    here.git("status")
    (here.cwd / "part").mkdir()

    assert here.planned().adr_folder
    assert not here.planned(write_packet=False).adr_folder
    assert not here.planned(cwd=here.cwd / "part", confine_to=[here.cwd / "part"], no_prior=True).adr_folder
    assert "From your defaults: adr: on" in here.debate("--dry-run").out
    assert here.debate("--dry-run", "--json", "--no-adr").json["origins"] == []


def test_a_disabled_family_never_sits(here):
    here.configure("disabled: Kimi, anthropic")

    assert not {"moonshot", "anthropic"} & set(families(here.plan()).values())
    assert set(families(here.plan("anthropic", "moonshot", "zai")).values()) == {"zai"}
    assert set(families(here.plan("zai", tier="cheap")).values()) == {"zai"}
    with pytest.raises(BadInput, match="disable moonshot"):
        here.plan(assign={"chair": "kimi"})


@pytest.mark.parametrize(
    ("topic", "file", "roles"),
    [
        ("Tabs or spaces?", None, "skeptic builder strategist operator"),
        ("Should customers log in by OAuth?", None, "skeptic security user-advocate builder"),
        ("Is the author right?", "q3.csv", "skeptic economist builder strategist"),
        ("Is this ready?", "deploy/main.tf", "skeptic operator builder strategist"),
    ],
)
def test_auto_picks_the_roles_and_says_why(here, topic, file, roles):
    files = [str(here.write(file, "a").relative_to(here.cwd))] if file else []

    plan = here.plan(topic=topic, members=["Auto"], context_files=files)

    assert [seat.role for seat in plan.members] == roles.split()
    reasons = [origin["value"] for origin in plan.origins]
    assert len(reasons) == 4 and (not file or f"{file} is attached" in reasons)


def test_the_monthly_budget_holds_across_runs_and_pruning(here, provider):
    provider.on(lambda seen: Say(usage=(100, seen.cap)))
    estimate = here.plan(mode="panel").estimate_usd
    budget = round(estimate * Decimal("1.5"), 2)
    here.configure(f"monthly_budget: ${budget}")
    first, second = here.planned(mode="panel"), here.planned(mode="panel", topic="Another?")

    async def both():
        return await asyncio.gather(ENGINE.execute(first), ENGINE.execute(second), return_exceptions=True)

    outcomes = asyncio.run(both())

    (record,) = [outcome for outcome in outcomes if not isinstance(outcome, Refused | CeilingReached)]
    assert first.plan.ceiling_usd == budget and estimate < record.cost_usd <= budget
    assert history.prune(0) == 1
    assert monthly.spent_this_month() == record.cost_usd
    assert here.planned(tier="relay").refusal is None
    refused = here.debate()
    assert refused.code == 3 and "monthly budget" in refused.err
    listing = here("history").out
    assert "claude-sonnet-5-6" in listing and "Monthly budget" in listing


def test_a_charge_belongs_to_the_month_of_its_attempt(here):
    lines = []
    for entry, started in enumerate(["2020-01-31T23:00:00", "2020-02-01T09:00:00"]):
        lines.append({"kind": "run", "started": started})
        lines += [{"kind": "sent", "entry": entry, "charge": {"model": "m", "cost_usd": cost}} for cost in ("9", "2")]
    here.keep("runs/20200131-230000-abcdef.jsonl", "\n".join(map(json.dumps, lines)) + '\n{"torn')

    assert [(row["month"], row["by_model"]) for row in monthly.spending()] == [
        (m, {"m": 2}) for m in ("2020-02", "2020-01")
    ]
    assert monthly.spent_this_month() == 0


COMMENTED = """\
# top
Defaults:   # mine
  tier: cheap  # for now
  members:
    - skeptic  # always
    - builder
  # about the ceiling
  max-cost: 2

# about names
aliases: {big: "opus"}
"""


@pytest.mark.parametrize("start", [COMMENTED, COMMENTED.replace("\n", "\r\n"), "# only a comment", "---\n# none\n", ""])
def test_comments_survive_any_run_of_changes(here, start):
    file, rng, expected = here.configure(start), random.Random(start), {}
    values = {
        "tier": {"gauntlet": "gauntlet", "": None},
        "members": {"skeptic, operator": ["skeptic", "operator"], "[security]": ["security"], "": None},
        "defaults.max_cost": {"$3": 3, "0.50": Decimal("0.5"), "null": None},
        "language": {"no": "no", "中文: 简体": "中文: 简体", "": None},
    }
    for key in rng.choices(list(values), k=12):
        typed, expected[key.removeprefix("defaults.")] = rng.choice(list(values[key].items()))
        settings.set_value(key, typed)

        defaults = load_settings(here.cwd).defaults
        assert {name: defaults.get(name) for name in expected} == expected
        for line in start.splitlines():
            assert "#" not in line or file.read_text().count(line[line.index("#") :]) == 1


def test_set_changes_one_line_through_a_link_and_refuses_what_is_wrong(here):
    kept = here.write("dotfiles.yaml", COMMENTED)
    here.state.mkdir()
    (here.state / "config.yaml").symlink_to(kept)

    settings.set_value("max_cost", "3")
    for key, value in [("tier", "cheep"), ("teir", "cheap"), ("endpoints.w.url", "x"), ("aliases.big", "[")]:
        with pytest.raises(BadInput):
            settings.set_value(key, value)

    assert kept.read_text() == COMMENTED.replace("max-cost: 2", "max-cost: 3")
    settings.set_value("prices.zai:glm-5.4.window", "9000")
    assert load_settings(here.cwd).registry.find("glm").window == 9000


def test_a_remote_caller_changes_only_the_lineup_and_the_language(here):
    shown = settings.change_defaults(
        {"members": ["skeptic"], "assign": {"chair": "glm"}, "language": "Dutch"}, here.cwd
    )

    assert shown["defaults"] == {"members": ["skeptic"], "assign": {"chair": "glm"}, "language": "Dutch"}
    for name, value in {"max_cost": 9, "monthly_budget": 9, "endpoints": {}, "disabled": [], "tier": "x"}.items():
        with pytest.raises(BadInput) as raised:
            settings.change_defaults({name: value}, here.cwd)
        assert raised.value.field == name
    assert "language" not in settings.change_defaults({"language": None}, here.cwd)["defaults"]


def test_settings_travel_without_keys_and_an_import_asks(here):
    here.provision("xai")
    endpoint = "endpoints:\n  work:\n    url: http://127.0.0.1:9/v1\n    key_variable: WORK_API_KEY\n"
    files = {
        "config.yaml": endpoint,
        "presets/a.yml": "mode: panel\n",
        "roles/dba.md": "Locks.\n",
        "prompts/paper.j2": "Hi\n",
    }
    for name, text in files.items():
        here.keep(name, text)
    here.keep("roles/leaky.md", f"Use {key_of('xai')}.")
    exported = here.write("mine.yaml", here("config", "export").out)
    assert key_of("xai") not in exported.read_text()

    other = here.home / "other"
    here.env["COUNCIL_HOME"] = str(other)
    old = here.write("config.yaml", "monthly_budget: 5\n", under=other)
    asked = here("config", "import", exported)
    assert (asked.code, old.read_text()) == (3, "monthly_budget: 5\n")
    assert "send your briefs to http://127.0.0.1:9/v1, with the key in WORK_API_KEY" in asked.out
    assert "monthly budget goes from $5.00 to unset" in asked.out

    assert here("config", "import", exported, "--yes").code == 0
    assert {name: (other / name).read_text() for name in files} == files
    assert (other / "config.yaml.1.bak").read_text() == "monthly_budget: 5\n"
    assert here("config", "set", "tier", "cheap").code == 0
    assert here("config", "--json").json["defaults"] == {"tier": "cheap"}


@pytest.mark.parametrize("name", ["../x.md", "roles/../x.md", "runs/x.jsonl", "roles/.x.md", "roles/x.py"])
def test_an_import_writes_only_settings(here, name):
    source = here.write("theirs.yaml", json.dumps({"council_settings": 1, "files": {name: "x"}}))

    with pytest.raises(BadInput, match="not a config, preset, role or prompt"):
        plan_import(source, source.read_bytes())


def test_an_import_calls_out_a_ceiling_that_its_config_lifts_from_a_saved_preset(here):
    here.keep("presets/thrifty.yaml", "max_cost: 1\n")

    planned = plan_import(here.cwd / "theirs.yaml", b"presets: {thrifty: {mode: panel}}")

    assert planned.cautions == ["The ceiling of the thrifty preset goes from $1.00 to unset."]


def test_init_asks_before_it_saves_the_council_that_the_machine_makes(here, provider):
    here.provision("zai")
    unasked = here("init")
    assert unasked.code == 0 and "glm-5.4" in unasked.out and "for 9 calls" in unasked.out and " mcp" in unasked.out
    assert not here.state.exists()

    keyboard, terminal = pty.openpty()
    os.write(keyboard, b"y\n")
    assert "Saved" in here.finish(here.start("init", stdin=terminal)).out
    os.close(keyboard)
    os.close(terminal)

    plan = here(*QUESTION, "--dry-run").out
    assert "From your defaults: tier: standard" in plan and "substituted" not in plan
    assert provider.requests == []


def test_init_offers_what_a_local_server_has(here, provider, monkeypatch):
    assert "No model can be reached" in offer(here.cwd, None, "auto", by_field_name).problem

    monkeypatch.setenv("COUNCIL_OLLAMA_BASE_URL", provider.url)
    provider.pages["/api/tags"] = {"models": [{"name": "llama3.1:8b"}, {"name": "nomic-embed-text"}]}

    assert set(offer(here.cwd, None, "auto", by_field_name).defaults["assign"].values()) == {"ollama:llama3.1:8b"}


def test_a_disabled_family_does_not_stand_in_through_a_reseller(here):
    here.configure("disabled: [xai, zai]")
    plan = here.plan("openrouter", assign={"operator": "groq:openai/gpt-oss-20b"})
    assert not {"xai", "zai"} & {seat.model.maker for seat in plan.seats}


def test_disabled_claude_does_not_come_back_through_its_command(here):
    here.fake_claude()
    here.configure("disabled: [anthropic]")

    with pytest.raises(BadInput, match="Your settings disable anthropic"):
        here.plan(gateway=False)
    assert families(here.plan(gateway=False, mode="quick", assign={"advisor": "claude-cli:opus"}))


def test_a_disabled_makers_model_does_not_sit_by_another_way(here):
    here.fake_codex()
    here.configure("disabled: [OpenAI, xai]")

    assert set(families(here.plan("zai")).values()) == {"zai"}
    for model in ("gpt", "openrouter:x-ai/grok-4.7"):
        with pytest.raises(BadInput, match=r"your settings disable (openai|xai)"):
            here.plan("zai", "openrouter", assign={"chair": model})


def test_a_spent_budget_stops_a_model_with_no_price_too(here):
    asked = {"mode": "quick", "assign": {"advisor": "openrouter:new/model"}, "allow_unpriced": True}
    here.configure("monthly_budget: 1")
    assert here.plan("openrouter", **asked).refusal is None

    here.configure("monthly_budget: 0")
    assert "monthly budget" in here.plan("openrouter", **asked).refusal


@pytest.mark.slow
def test_live_calls_do_not_crowd_each_other_out_of_the_budget(here, provider):
    here.provision("anthropic", "moonshot", "zai", "xai")
    here.configure("monthly_budget: 4")
    provider.on(Say(seconds=0.3))

    assert here("doctor", "--live", "--yes").code == 0


def stopped_at_the_chair(here, *flags):
    here.provider.on(Error(400), role="chair", times=1)
    assert here.direct(*flags).code == 1
    return history.runs()[0][0].id


def test_a_run_is_resumed_under_the_defaults_that_it_began_with(here, provider):
    here.provision("zai")
    here.configure("defaults: {members: [skeptic, builder], max_cost: 1}")
    run = stopped_at_the_chair(here)
    here.configure("defaults: {language: French, effort: max, mode: panel, max_cost: 2}")

    assert here("resume", run, "--dry-run", "--json").json["ceiling_usd"] == 2
    assert (here("resume", run).code, len(provider.requests)) == (0, 6)


def test_resuming_asks_again_before_the_brief_goes_to_another_host(here, provider):
    here.provision("zai")
    here.env["COUNCIL_ZAI_BASE_URL"] = NOWHERE
    here.write("work.env", f"COUNCIL_ZAI_BASE_URL={provider.url}/zai")
    run = stopped_at_the_chair(here, "--env-file", "work.env")

    assert here("resume", run).code == 3
    assert here("resume", run, "--env-file", "work.env").code == 0


@pytest.mark.parametrize(
    "text",
    [
        "defaults:\n    mode: panel\n    members:\n    - skeptic\n    - builder\n",
        "defaults:\n  mode: panel\n  members:\n    - skeptic\n",
        "defaults: {language: 'C # sharp', mode: panel}\n",
    ],
)
def test_set_touches_nothing_else(here, text):
    file = here.configure(text)
    settings.set_value("mode", "compare")
    assert file.read_text() == text.replace("panel", "compare")


@pytest.mark.parametrize(
    "text",
    [
        "presets: {a: &a {mode: panel}}\ndefaults: *a\n",
        "presets: {a: &a {mode: panel, tier: cheap}}\ndefaults: {<<: *a}\n",
        "defaults: {mode: panel, language: 2026-13-45}\n",
    ],
)
def test_set_refuses_what_it_cannot_change_alone(here, text):
    file = here.configure(text)
    with pytest.raises(BadInput):
        settings.set_value("mode", "")
    assert file.read_text() == text


def test_an_export_comes_back_as_it_was_and_replaces_its_twin(here, monkeypatch):
    files = {
        "config.yaml": "  disabled: xai\n  monthly_budget: 3\n",
        "roles/c#.md": "  A\n",
        "roles/cafe\u0301.md": "B\n",
    }
    for name, text in (files | {"prompts/paper.j2": "New\n"}).items():
        here.keep(name, text)
    exported, other = here.write("mine.yaml", export()[0]), here.home / "other"
    monkeypatch.setenv("COUNCIL_HOME", str(other))
    twin = here.write("prompts/Paper.md", "Old\n", under=other)

    plan_import(exported, exported.read_bytes()).apply()

    assert {name: (other / name).read_text() for name in files} == files
    assert twin.read_text() == "New\n" and not (other / "prompts/paper.j2").exists()


def test_an_import_calls_out_all_that_moves_a_brief_a_key_or_a_limit(here):
    here.configure("defaults: {tier: local, assign: {chair: 'ollama:small'}}")
    here.keep("in-keyring/work", "")
    files = {
        "config.yaml": "endpoints: {work: {url: 'http://127.0.0.1:9', local: true}}\ndefaults: {explore: true}",
        "presets/big.yaml": "max_cost: 900",
    }
    source = here.write("theirs.yaml", json.dumps({"council_settings": 1, "files": files}))

    said = " ".join(plan_import(source, source.read_bytes()).cautions)

    for words in ("key in the keyring", "marked as local", "any file", "no longer local", "chair will be as", "$900"):
        assert words in said
