"""Only the user turns experiments on, and only where there is a sandbox."""

import json

import pytest
from provider import ballot

from councilkit.repository import sandbox
from councilkit.support.errors import BadInput


@pytest.fixture(autouse=True)
def repository(council):
    council.write("app.py", "x = 1\n")
    council.commit()


@pytest.mark.parametrize(
    ("bwrap", "words"), [(None, "not installed"), ("echo 'bwrap: No permissions'", "No permissions")]
)
def test_without_a_working_sandbox_they_are_refused(council, inside, provider, monkeypatch, bwrap, words):
    for name in ("bwrap", "prlimit", "setpriv") if bwrap else ():
        council.write(name, f"#!/bin/sh\n{bwrap}; exit 1\n", under=council.bin).chmod(0o755)
    monkeypatch.setattr(sandbox, "SYSTEM_PATH", str(council.bin))
    with pytest.raises(BadInput, match=rf"{words}.*apt install bubblewrap|only on Linux") as refused:
        inside.run(experiments=True)
    assert refused.value.field == "experiments" and not provider.requests


@pytest.mark.parametrize(
    "text", ["experiments: true", "defaults: {experiments: true}", "presets: {mine: {experiments: true}}"]
)
def test_a_repository_cannot_turn_them_on(council, inside, text):
    council.write("council.yaml", text)
    with pytest.raises(BadInput, match=r"experiments|defaults"):
        inside.plan()


def test_a_seat_that_asks_for_one_unbidden_is_told_that_it_cannot(council, provider):
    asking = json.dumps({"run": [{"command": "echo $((6 * 7))00"}]})
    provider.on(lambda seen: asking if seen.phase == "explore" else ballot(), role="advisor")
    assert council.debate("--mode", "quick", "--explore", "--json").json["experiments"] == []
    assert "could not be shown" in provider.requests[1].task and "## Experiments" not in provider.requests[1].prompt


def test_one_seat_that_explores_a_diff_gives_findings(council, provider):
    council.write("app.py", "x = 2\n")
    finding = {"file": "app.py", "line": 1, "severity": "high", "message": "Wrong.", "experiment": "E1"}
    provider.on(lambda seen: "{}" if seen.phase == "explore" else ballot(findings=[finding]), role="advisor")
    (found,) = council.debate("--mode", "quick", "--git-ref", "HEAD", "--explore", "--json").json["findings"]
    assert (found["verified"], found["reproduced"], found["experiment"]) == (True, False, None)


@pytest.mark.parametrize("mode", ["quick", "debate"])
def test_a_plan_with_no_evidence_suggests_exploring(council, mode):
    for more, suggests in (((), True), (("--context-files", "app.py"), False)):
        warnings = council.debate("--mode", mode, "--dry-run", "--json", *more).json["warnings"]
        assert any("--explore lets them" in warning for warning in warnings) == suggests
