"""The GitHub Action: installed by its own first step, and read by actionlint and zizmor."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import yaml
from github import ACTION, CODE, LINES, GitHub, Runner, start_branch
from harness import PROJECT, key_of

SHIPPED = ("action.yml", "pyproject.toml", "constraints.txt", "council.py", "README.md", "LICENSE")


def documented_workflow():
    page = (PROJECT / "docs/pull-requests.md").read_text().partition("\n## In CI\n")[2]
    return re.search(r"(?s)```yaml\n(.*?)```", page)[1]


def lint(council, *words):
    done = subprocess.run(words, cwd=council.cwd, env=council.env, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stdout + done.stderr


def test_it_installs_from_its_own_folder_and_runs_nothing_of_the_checkout(council, provider, download_settings):
    mark = council.folder / "ran"
    start_branch(council)
    for name in ("venv.py", "pip.py", "setup.py", "council.py", "councilkit/__init__.py"):
        council.write(name, f"open({str(mark)!r}, 'w')\n")
    council.write(CODE, f"{LINES}import redis\nsleep(5)\n")
    council.commit()
    (council.bin / "python3").symlink_to(Path(sys.executable).resolve())
    provider.on('{"findings": []}')

    with GitHub(council) as hub:
        runner = Runner(hub)
        runner.check_out_merge()
        runner.action_path, runner.env = council.folder / "the action", download_settings
        for name in ("councilkit", "prompts"):
            shutil.copytree(PROJECT / name, runner.action_path / name, ignore=shutil.ignore_patterns("__pycache__"))
        for name in SHIPPED:
            shutil.copy(PROJECT / name, runner.action_path)
        ran = runner.on_pull_request({"anthropic-api-key": key_of("anthropic")})

    found = [line.partition(",title")[0] for line in ran.commands if not line.startswith("::notice")]
    assert (ran.code, found) == (1, [f"::error file={CODE},line=10", f"::warning file={CODE},line=11"]), ran.log
    assert "0 findings" in hub.comments[0]["body"] and len(provider.requests) == 3
    assert not mark.exists()


def test_actionlint_passes_the_documented_workflow_and_the_steps(council, tools):
    """It checks a local action's inputs and metadata, but reads steps only in a workflow."""
    council.git("status")
    council.write("council/action.yml", (PROJECT / "action.yml").read_text())
    council.write(".github/workflows/decisions.yml", documented_workflow().replace("OWNER/council@COMMIT", "./council"))
    steps = {
        "on": {"workflow_call": {"inputs": {name: {"type": "string"} for name in ACTION["inputs"]}}},
        "jobs": {"steps": {"runs-on": "ubuntu-latest", "steps": ACTION["runs"]["steps"]}},
    }
    council.write(".github/workflows/steps.yml", yaml.safe_dump(steps))
    lint(council, tools / "actionlint/bin/actionlint")


def test_zizmor_passes_the_action_and_the_documented_workflow(council):
    workflow = council.write(".github/workflows/decisions.yml", documented_workflow().replace("COMMIT", "a" * 40))
    zizmor = (Path(sys.executable).parent / "zizmor", "--offline", "--strict-collection")
    lint(council, *zizmor, "--persona=auditor", PROJECT / "action.yml")
    lint(council, *zizmor, workflow)
