"""Each way to install and start council, from a clone of the last commit, with real downloads."""

import os
import re
import shlex
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from components import SMALL_MODEL
from harness import PROJECT, QUESTION, front_matter

BIN = Path(sys.executable).parent
PYTHON = str(Path(sys.executable).resolve())  # outside our environment


@pytest.fixture(scope="module")
def caches(tmp_path_factory):
    """One home for all the installs, so that each package is downloaded once."""
    return tmp_path_factory.mktemp("home")


@pytest.fixture
def run(caches, download_settings):
    def run(*command, cwd=None, check=True, **variables):
        env = {**download_settings, "PATH": os.defpath, "HOME": str(caches), "LANG": "C.UTF-8", **variables}
        done = subprocess.run(command, cwd=cwd, env=env, stdin=subprocess.DEVNULL, capture_output=True, text=True)
        assert not (check and done.returncode), done.stdout + done.stderr
        return done

    return run


@pytest.fixture
def clone(run, tmp_path):
    folder = tmp_path / "a clone" / "council"
    run("git", "clone", "--quiet", PROJECT, folder)
    return folder


@pytest.fixture
def venv(run, tmp_path):
    """The bin folder of an environment that holds only pip."""
    run(PYTHON, "-m", "venv", tmp_path / "venv")
    return tmp_path / "venv" / "bin"


def assert_runs_the_job(council, *command):
    """From the test's own folder, far from the clone."""
    council.command = lambda *words: [str(word) for word in (*command, *words)]
    result = council.debate(seconds=600)
    assert result.code == 0, result.err
    assert result.front["decision"] == "Postgres"
    assert "hunt for the cost" in council.provider.seen(role="skeptic")[0].task


@pytest.mark.every_core
def test_make_demo_downloads_the_model_writes_a_packet_and_leaves_the_tree_clean(run, clone, tmp_path):
    done = run(
        "make",
        "demo",
        f"PYTHON={PYTHON}",
        f"DEMO_MODEL={SMALL_MODEL}",
        cwd=clone,
        HF_HUB_CACHE=str(tmp_path / "no models yet"),
    )
    packet = (clone / "demo/job-queue.md").read_text()
    front = front_matter(packet)
    assert (front["calls"], front["degraded"], front["cost_usd"]) == (5, [], 0)
    assert front["decision"] in front["options"]
    assert {seat["model"] for seat in front["seats"]} == {SMALL_MODEL}
    assert "will be downloaded" in done.stderr
    assert "cannot give advice" in done.stderr
    assert "cannot give advice" in packet and "council-packets/" in done.stdout
    assert run("git", "status", "--porcelain", cwd=clone).stdout == ""


def test_uv_runs_the_script_from_its_header(council, clone, caches, download_settings):
    council.env |= {**download_settings, "UV_CACHE_DIR": str(caches / "uv"), "UV_PYTHON": PYTHON}
    council.env["UV_PYTHON_DOWNLOADS"] = "never"
    assert_runs_the_job(council, BIN / "uv", "run", clone / "council.py")


def test_a_wheel_gives_a_council_command(council, run, clone, venv, tmp_path):
    run(sys.executable, "-m", "build", "--outdir", tmp_path / "dist", clone)  # the wheel is built from the sdist
    [wheel] = (tmp_path / "dist").glob("*.whl")
    run(venv / "pip", "install", "-c", clone / "constraints.txt", wheel)
    tracked = run("git", "ls-files", "councilkit", cwd=clone).stdout.splitlines()
    shutil.rmtree(clone)
    [packages] = venv.parent.glob("lib/*/site-packages")
    assert not [file for file in tracked if not (packages / file).is_file()]
    assert_runs_the_job(council, venv / "council")

    # An extra is installed by its packages' names: `council` on a package index is not ours.
    advice = shlex.split(council("mcp").err.splitlines()[-1])
    assert advice[1:4] == ["-m", "pip", "install"]
    assert [re.match(r"[\w-]+", name)[0] for name in advice[4:]] == ["mcp", "starlette", "typing-extensions", "uvicorn"]


def test_pip_installs_a_council_command_from_git(council, run, clone, venv):
    run(venv / "pip", "install", f"git+{clone.as_uri()}")
    shutil.rmtree(clone)
    assert_runs_the_job(council, venv / "council")


def test_a_python_without_the_packages_prints_one_command_that_installs_them(council, run, clone, venv):
    done = run(venv / "python", clone / "council.py", *QUESTION, check=False)
    assert (done.returncode, done.stdout) == (2, "")
    _, command = done.stderr.splitlines()
    run("sh", "-c", command)
    assert_runs_the_job(council, venv / "python", clone / "council.py")


def test_the_skill_is_valid(run, clone):
    assert "Valid skill" in run(BIN / "agentskills", "validate", clone).stdout


def test_skills_add_gives_a_skill_that_runs(council, run, clone, tools):
    command = (shutil.which("node"), tools / "npm/node_modules/.bin/skills", "add", clone, "--agent", "codex", "--yes")
    run(*command, cwd=council.cwd, DISABLE_TELEMETRY="1", DO_NOT_TRACK="1")
    shutil.rmtree(clone)
    skill = council.cwd / ".agents/skills/council"
    assert (skill / "SKILL.md").is_file()
    assert_runs_the_job(council, sys.executable, skill / "council.py")
