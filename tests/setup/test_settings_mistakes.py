"""Mistakes in settings are named, and an import calls out whatever moves a brief or a limit."""

from pathlib import Path

import pytest

from councilkit.planning.config import load_settings
from councilkit.planning.own_prompts import own_prompts
from councilkit.setup import settings
from councilkit.setup.settings_import import MAX_BYTES, only_lineups, plan_import
from councilkit.support.errors import BadInput

THEIRS = Path("theirs.yaml")
WORK = "endpoints: {work: {url: 'http://127.0.0.1:9/v1'}}"

pytestmark = pytest.mark.usefixtures("environment")


@pytest.mark.parametrize(
    ("ours", "theirs", "caution"),
    [
        (WORK, "defaults: {mode: panel}", "The endpoint work is removed."),
        (WORK, WORK.replace("'}", "', local: true}"), "no ceiling or budget counts its calls"),
        ("", "aliases: {opus: glm}", "The name opus will seat glm."),
        ("defaults: {assign: {chair: glm}}", "disabled: []", "chair will be as its tier has it"),
        ("disabled: [xai]", "disabled: []", "xai is no longer disabled."),
        ("", "prices: {opus: {input: 0, output: 0}}", "will use its prices for opus"),
        ("", "defaults: {explore: true}", "any file in the repository"),
        ("", "defaults: {experiments: true}", "will run on this machine"),
        ("defaults: {tier: local}", "defaults: {tier: cheap}", "no longer local"),
        ("not: valid", "defaults: {max_cost: 9}", "default ceiling goes from unset to $9.00"),
    ],
)
def test_an_import_calls_out(council, ours, theirs, caution):
    council.configure(ours)
    assert caution in plan_import(THEIRS, theirs.encode()).cautions[-1]


@pytest.mark.parametrize(
    ("data", "cause"),
    [(b"# nothing", "no settings"), (b"council_settings: 2", "newer council"), (b" " * (MAX_BYTES + 1), "over the")],
    ids=["empty", "newer", "large"],
)
def test_a_file_that_cannot_be_imported_is_refused(data, cause):
    with pytest.raises(BadInput, match=cause):
        plan_import(THEIRS, data)


def test_a_remote_import_does_not_undo_an_edit_made_since_it_was_planned(council):
    config = council.configure("monthly_budget: 20")
    planned = only_lineups(plan_import(THEIRS, b"defaults: {tier: cheap}\npresets: {a: {mode: panel}}"), council.cwd)
    config.write_text("monthly_budget: 1")

    with pytest.raises(BadInput, match="Nothing was imported"):
        planned.apply()
    assert config.read_text() == "monthly_budget: 1" and not (council.state / "presets").exists()


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("defaults: {members: [skeptic, chair]}", "not the chair"),
        ("defaults: {monthly_budget: 3}", "beside `defaults:`"),
        ("defaults: {assign: 'chair=opus, chair=glm'}", "two models"),
        ("- a list", "keys with values"),
    ],
)
def test_a_config_with_a_mistake_is_not_edited(council, text, cause):
    config = council.configure(text)
    with pytest.raises(BadInput, match=cause):
        settings.set_value("tier", "cheap")
    assert config.read_text() == text


def test_an_alias_named_after_a_maker_does_not_hide_it_from_disabled(council):
    council.configure("disabled: [gemini]\naliases: {google: opus}")
    registry = load_settings(council.cwd).registry
    assert registry.disabling(registry.find("openrouter:google/gemini-4-neon")) == "gemini"


def test_two_files_for_one_preset_or_prompt_are_both_named(council):
    for name in ("presets/a.yaml", "presets/a.yml", "prompts/paper.j2", "prompts/paper.md"):
        council.write(name, "mode: panel", under=council.state)

    assert "a.yaml and a.yml are both" in load_settings(council.cwd).unusable_presets["a"]
    with pytest.raises(BadInput, match=r"paper\.j2 and paper\.md are both"):
        own_prompts()


def test_config_shows_its_keys_and_an_export_overwrites_nothing(council):
    council.configure("defaults: {members: [skeptic, builder], adr: true}")

    shown = council("config").out.split()
    assert {"defaults.members", "skeptic,builder", "defaults.adr", "true"} <= set(shown)
    assert [council("config", "export", "mine.yaml").code for _ in range(2)] == [0, 2]
    assert council("config", "import", "mine.yaml").out == "Nothing would change.\n"
    assert "cannot be read" in council("config", "import", "missing.yaml").err
