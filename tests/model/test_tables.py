"""Each row of a table has its other half, and every surface follows the tables."""

import ast
import inspect
import re

import pytest
from harness import PROJECT

from councilkit import providers
from councilkit.debate import protocols
from councilkit.model.modes import MODES
from councilkit.model.request import OPTIONS
from councilkit.model.transports import TRANSPORTS
from councilkit.surfaces.mcp.asking import Asking
from councilkit.surfaces.terminal import flags
from councilkit.surfaces.web.bodies import Question

ON_THE_SERVER = {"keys", "backend", "gateway_url", "gateway_token", "gateway_agent", "allow_unpriced", "out", "force"}
WITHHELD = {
    "terminal": {"attachments", "continues", "answers", "questions"},
    "mcp": ON_THE_SERVER | {"questions"},
    "rest": ON_THE_SERVER | {"allow_secrets", "repo_access"},
}
MCP_NAMES = {"question": "topic", "reasoning_effort": "effort", "files": "context_files", "documents": "attachments"}


def test_every_surface_offers_every_option_but_those_withheld_on_purpose():
    offered = {
        "terminal": set(vars(flags.parse(["--topic", "Why?"]))),
        "mcp": {MCP_NAMES.get(name, name) for name in inspect.signature(Asking.ask_council).parameters},
        "rest": set(Question.model_fields),
    }

    assert {surface: OPTIONS.keys() - names for surface, names in offered.items()} == WITHHELD


@pytest.mark.parametrize("mode", MODES.values(), ids=MODES)
def test_a_mode_makes_the_calls_that_its_row_states(council, mode):
    rounds = mode.rounds[1] if mode.rounds else 1
    stated = eval(re.sub(r"(?<=[\dN])(?=[NR])", "*", mode.calls), {"N": 4, "R": rounds})

    assert inspect.iscoroutinefunction(getattr(protocols, mode.name))
    assert council.debate("--mode", mode.name, "--dry-run", "--json").json["calls"] == stated


@pytest.mark.parametrize("module", sorted({row.module for row in TRANSPORTS.values() if not row.by_relay}))
def test_a_transport_loads_and_can_be_sent_a_call(module):
    send = providers.load(next(row for row in TRANSPORTS.values() if row.module == module)).send
    assert inspect.iscoroutinefunction(send) and list(inspect.signature(send).parameters) == ["call", "reply"]


def test_no_flag_of_ours_is_named_outside_the_surfaces(council):
    ours = set(re.findall(r"--[a-z][a-z-]+", council("--help").out + council("mcp", "--help").out))
    for file in (PROJECT / "councilkit").rglob("*.py"):
        if "surfaces" not in file.parts:
            texts = [node.value for node in ast.walk(ast.parse(file.read_text())) if isinstance(node, ast.Constant)]
            # A flag that stands alone is an argument for another program.
            sentences = " ".join(text for text in texts if isinstance(text, str) and " " in text)
            assert not ours & set(re.findall(r"--[a-z][a-z-]+", sentences)), file
