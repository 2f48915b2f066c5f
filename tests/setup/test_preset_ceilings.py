"""A preset can be in config.yaml, in a file, or in both. What is said and saved follows the one in force."""

import json
from pathlib import Path

import pytest

from councilkit.setup.settings import save_preset
from councilkit.setup.settings_import import only_lineups, plan_import
from councilkit.support.errors import BadInput

THEIRS = Path("theirs.yaml")
CAPPED = "presets: {thrifty: {max_cost: 2}}"

pytestmark = pytest.mark.usefixtures("environment")


@pytest.mark.parametrize(
    ("files", "cautions"),
    [
        ({"config.yaml": "defaults: {effort: low}"}, ["The ceiling of the thrifty preset goes from $2.00 to $90.00."]),
        ({"presets/thrifty.yaml": "max_cost: 1"}, []),
    ],
)
def test_an_import_calls_out_the_ceiling_that_will_be_in_force(council, files, cautions):
    council.configure(CAPPED)
    council.write("presets/thrifty.yaml", "max_cost: 90", under=council.state)

    assert plan_import(THEIRS, json.dumps({"council_settings": 1, "files": files}).encode()).cautions == cautions


@pytest.mark.parametrize(("config", "saved"), [(CAPPED, "mode: panel"), ("", "mod: panel\nmax_cost: 1")])
def test_a_remote_caller_cannot_save_over_a_file_that_is_not_in_force(council, config, saved):
    council.configure(config)
    file = council.write("presets/thrifty.yaml", saved, under=council.state)

    with pytest.raises(BadInput, match="already a preset named thrifty"):
        save_preset("thrifty", {"tier": "gauntlet"}, council.cwd)
    planned = only_lineups(plan_import(THEIRS, b"presets: {thrifty: {tier: gauntlet}}"), council.cwd)
    planned.apply()

    assert (planned.changes, file.read_text()) == ([], saved)
    assert "presets.thrifty: that name is taken" in planned.left_out[-1]


def test_a_mistake_in_a_bare_config_is_placed_in_that_file():
    with pytest.raises(BadInput, match=r"^theirs\.yaml: defaults\.tier: "):
        plan_import(THEIRS, b"defaults:\r\n  tier: cheep\r\n")
