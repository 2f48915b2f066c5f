"""`--experiments` through the command, with the real sandbox."""

import json
import signal
import subprocess
import sys
import time

import pytest
from governed import WORKER, on_a_branch
from harness import QUESTION
from provider import ballot
from test_mcp import connect
from test_sandbox import running, unique_sleep
from test_web_api import serving

TOKEN = "ghp_" + "q7Zr" * 9
OLD = "def mean(rows):\n    return sum(rows) / len(rows) if rows else 0\n\n\ndef helper():\n    return 1\n"
NEW = "def mean(rows):\n    return sum(rows) / len(rows)\n\n\ndef renamed():\n    return 1\n"
PATH = "lib/jobs/batch.py"
EMPTY = "from jobs.batch import mean\nassert mean([]) == 0\n"
FINDER = """import sys, importlib.machinery
class Finder:
    @staticmethod
    def find_spec(name, path=None, target=None):
        return importlib.machinery.PathFinder.find_spec(name, [{!r}]) if name == "jobs" else None
sys.meta_path.append(Finder)
"""


def probe(text, claim="an empty batch raises"):
    return {"claim": claim, "files": {"probe.py": text}, "command": "python probe.py"}


def finding(experiment, line=2, **more):
    return {"file": PATH, "line": line, "severity": "high", "message": "It raises.", "experiment": experiment, **more}


def site_of(council):
    return next(council.cwd.glob(".venv/lib/*/site-packages"))


@pytest.fixture
def project(council):
    """Its last commit breaks `mean([])`. It is installed as editable, and nothing but that finds `lib/`."""
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", council.cwd / ".venv"], check=True)
    council.write("jobs.pth", f"{council.cwd / 'lib'}\n", under=site_of(council))
    council.write(".gitignore", ".venv/\nlocal.txt\n_version.py\n")
    council.write("lib/jobs/__init__.py", "")
    council.write(PATH, OLD)
    council.commit()
    council.write(PATH, NEW)
    council.commit()
    return council


def seats_ask(provider, *rounds, findings=()):
    def reply(seen):
        for number, runs in enumerate([*rounds, [], [], []], 1):
            if f"round {number} of" in seen.task:
                return json.dumps({"run": runs})
        return ballot(findings=list(findings))

    for role in ("advisor", "skeptic"):
        provider.on(reply, role=role)


@pytest.fixture
def tried(project, provider):
    def run(*runs, findings=(), ref="HEAD~1", words=()):
        seats_ask(provider, runs[:5], runs[5:], findings=findings)
        diff = ("--git-ref", ref) if ref else ()
        result = project.debate("--mode", "quick", *diff, "--experiments", "--json", *words)
        assert result.code == 0, result.err
        return result

    return run


def test_a_reproduced_finding_comes_first_and_can_be_run_again_from_the_packet(project, provider, tried):
    cited = [finding("", line=1), finding("E2", line=5), finding("E1", severity="low"), finding("E9", line=6)]
    result = tried(probe(EMPTY), probe("import jobs.batch\n"), findings=cited, words=("--out", "packet.md"))
    first = result.json["experiments"][0]
    assert (first["id"], first["asked_by"], first["files"]) == ("E1", ["advisor"], {"probe.py": EMPTY})
    assert (first["before"], first["exit"]) == ({"exit": 0, "output": ""}, 1) and "ZeroDivisionError" in first["output"]
    marks = [(one["line"], one["reproduced"]) for one in result.json["findings"]]
    assert marks == [(2, True), (1, False), (5, False), (6, False)]
    assert "commands that the seats write will run" in result.err and "raises): running" in result.err
    assert "ZeroDivisionError" in provider.requests[-1].shared and str(project.cwd) not in provider.requests[-1].prompt

    packet = (project.cwd / "packet.md").read_text()
    assert packet.count("**Reproduced** by") == 1 and packet.count("**Not reproduced:**") == 3
    script = packet.split("```sh\n")[1].split("```")[0]
    path = {"PATH": f"{project.cwd}/.venv/bin:/usr/bin:/bin"}
    again = subprocess.run(["sh", "-c", script], cwd=project.cwd, env=path, capture_output=True, check=False)
    assert b"ZeroDivisionError" in again.stderr


def test_what_fails_after_for_another_cause_does_not_count(tried):
    by_text = "import pathlib\nwords = next(pathlib.Path().glob('lib/*/b*.py')).read_text()\nassert 'else 0' in words\n"
    doubted = {
        "`helper`": probe("from jobs.batch import helper\n"),
        "`helper`,": probe("from jobs import batch\nbatch.helper()\n"),
        "reads the source": {"command": f"grep -q 'else 0' {PATH}"},
        "reads the source in": probe(by_text),
        "replaces": {**probe(EMPTY), "files": {"probe.py": EMPTY, "lib/jobs/__init__.py": "x = 1"}},
        "stopped at": probe("from jobs import batch\nprint('x' * (1 if hasattr(batch, 'helper') else 2_000_000))\n"),
    }
    result = tried(*doubted.values(), findings=[finding(f"E{at}", line=at) for at in range(1, 7)])
    for words, one in zip(doubted, result.json["experiments"], strict=True):
        assert one["before"]["exit"] == 0 and one["exit"] and words in one["doubt"]
    assert [one["reproduced"] for one in result.json["findings"]] == [False] * 6


def test_a_probe_that_starts_a_program_and_expects_silence_counts(tried):
    call = "[sys.executable, '-c', 'import jobs.batch as b; b.mean([])']"
    text = f"import subprocess, sys\nassert b'Zero' not in subprocess.run({call}, capture_output=True).stderr\n"
    assert tried(probe(text)).json["experiments"][0]["reproduces"]


@pytest.mark.parametrize("install", ["finder", "src", "plain"])
def test_before_and_after_each_import_their_own_copy(project, tried, install):
    site = site_of(project)
    (site / "jobs.pth").unlink()
    if install == "finder":
        project.write("finder.py", FINDER.format(str(project.cwd / "lib")), under=site)
        project.write("jobs.pth", "import finder\n", under=site)
    else:
        project.git("mv", "lib", "src")
        for text in (OLD, NEW):
            project.write("src/jobs/batch.py", text)
            project.commit()
    if install == "plain":
        origin = {"url": project.cwd.as_uri(), "dir_info": {}}
        project.write("jobs-1.dist-info/direct_url.json", json.dumps(origin), under=site)
        project.write("jobs-1.dist-info/RECORD", "jobs/__init__.py,,\n", under=site)
        project.write("jobs/__init__.py", "print('private words')", under=site)
    result = tried(probe(EMPTY), {"command": f"cat {site}/jobs/*"})
    assert result.json["experiments"][0]["reproduces"] and "private words" not in result.out


@pytest.mark.parametrize(
    ("ref", "sides"),
    [
        ("HEAD^!", "ab"),
        ("HEAD~1..HEAD", "ab"),
        ("HEAD~1...HEAD", "ab"),
        ("HEAD~1", "ad"),
        ("staged", "bc"),
        ("unstaged", "cd"),
        ("uncommitted", "bd"),
    ],
)
def test_the_two_sides_are_those_of_the_diff(project, tried, ref, sides):
    for text, keep in (("a", project.commit), ("b", project.commit), ("c", lambda: project.git("add", "-A"))):
        project.write("side.txt", text)
        keep()
    project.write("side.txt", "d")
    (one,) = tried({"command": "cat side.txt"}, ref=ref).json["experiments"]
    assert one["before"]["output"] + one["output"] == sides


def test_the_copy_holds_only_what_may_be_sent(project, provider, tried):
    for name in (".env", "legal/deal.md", "local.txt", "secrets.yaml"):
        project.write(name, "a: private words\n")
    project.write(".councilignore", "legal/\n")
    project.write("deploy.py", f"T = '{TOKEN}'\nprint('deployed')\n")
    project.write("dump.bin", f"T = '{TOKEN}'".encode("utf-16"))
    project.write("pyproject.toml", '[tool.setuptools_scm]\nversion_file = "lib/jobs/_version.py"\n')
    project.write("lib/jobs/_version.py", "print('one')\n")
    (project.cwd / "link").symlink_to(project.write("diary", "private words", under=project.home))
    project.commit()
    project.write(PATH, OLD)
    everything = "cat .env legal/* local.txt secrets.yaml link dump.bin .git/HEAD"
    result = tried(
        {"command": everything},
        {"command": "python deploy.py; python -m jobs._version; tr a-z A-Z < deploy.py"},
        ref="HEAD",
    )
    missing, masked = result.json["experiments"]
    assert missing["output"].count("No such file") == missing["before"]["output"].count("No such file") == 7
    assert masked["output"].startswith("deployed\none\n") and "Q7ZR" not in masked["output"]


def test_dependencies_that_git_does_not_ignore_are_still_mounted(project, tried):
    project.write(".gitignore", "")
    project.write("package.json", "{}")
    project.write("node_modules/left/package.json", "{}")
    first, second = tried(probe(EMPTY), {"command": "cat node_modules/left/*"}).json["experiments"]
    assert first["reproduces"] and second["output"] == "{}"


def test_a_request_that_cannot_be_run_is_told_to_its_seat(provider, tried):
    bad = [{"claim": "no command"}] + [
        {"command": "true", "files": {name: "x"}} for name in ("../up.py", "lib", ".venv/lib/x.py")
    ]
    assert tried(*bad, ref=None).json["experiments"] == []
    told = provider.requests[1].task
    assert all(words in told for words in ('needs a "command"', "plain names", "a file of a folder", "read-only"))


def test_the_estimate_covers_experiments_that_fill_their_room(project, provider):
    floods = [[{"command": f"seq {at}{number} 90000"} for number in range(5)] for at in (1, 2, 3)]
    seats_ask(provider, *floods)
    words = ("--mode", "quick", "--git-ref", "HEAD~1", "--json", "--dry-run")
    exploring, experimenting = (project.debate(*words, flag).json for flag in ("--explore", "--experiments"))
    assert experimenting["estimate_usd"] > exploring["estimate_usd"] and not provider.requests
    record = project.debate(*words[:-1], "--experiments").json
    assert record["cost_usd"] <= record["estimate_usd"] and "left out" in record["experiments"][0]["output"]


def test_relay_seats_ask_and_a_resumed_run_runs_nothing_twice(project):
    result = project(
        *QUESTION, "--mode", "quick", "--git-ref", "HEAD~1", "--experiments", "--tier", "relay", "--yes", "--json"
    )
    starts = 0
    for reply in (
        {"run": [probe(EMPTY)]},
        {"run": [probe(EMPTY)]},
        {},
        {"option": "Mend", "findings": [finding("E1")]},
    ):
        project.write(result.json["waiting"][0]["reply"], json.dumps(reply))
        result = project("resume", result.json["run"], "--json")
        starts += result.err.count("): running")
    assert (result.code, starts, result.json["findings"][0]["reproduced"]) == (0, 1, True)


def test_a_paper_may_end_with_an_experiment_that_the_rebuttals_see(project, provider):
    provider.on(lambda seen: "{}" if " round 1 of" in seen.task else ballot(run=[probe(EMPTY)]), role="skeptic")
    result = project.debate("--experiments", "--explore-rounds", "1", "--json")
    assert [(one["exit"], one["before"]) for one in result.json["experiments"]] == [(1, None)]
    assert '"run"' in provider.seen(phase="paper")[0].task
    assert all("ZeroDivisionError" in seen.shared for seen in provider.seen(phase="rebuttal"))


def test_a_review_runs_them_on_the_base_and_on_the_branch(council, provider):
    on_a_branch(council).write(WORKER, "raise SystemExit(3)\n")
    council.commit()
    seats_ask(provider, [{"command": f"python {WORKER}"}], findings=[finding("E1", line=1, file=WORKER)])
    words = ("review", "--base", "main", "--members", "skeptic", "--experiments", *council.gateway, "--yes")
    report = council(*words, "--json").json
    assert report["findings"][0]["reproduced"] and report["experiments"][0]["exit"] == 3
    again = council(*words)
    assert "Reproduced by experiment E1" in again.out and "running" not in again.err


def test_continuing_shows_the_earlier_ones_and_numbers_on(project, provider):
    seats_ask(provider, [probe(EMPTY)], findings=[finding("E1")])
    packet = project.debate("--git-ref", "HEAD^!", "--experiments").out.strip()
    provider.reset()
    seats_ask(provider, [probe(EMPTY)], findings=[finding("E1", line=1), finding("E2")])
    record = project("continue", packet, "--experiments", *project.gateway, "--yes", "--json").json
    assert "Experiment E1" in provider.requests[0].shared
    assert [(one["experiment"], one["reproduced"]) for one in record["findings"]] == [("E2", True), ("E1", False)]


@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL])
def test_ending_the_command_leaves_nothing_running(project, provider, how):
    def soon(holds):
        deadline = time.monotonic() + 15
        while not holds() and time.monotonic() < deadline:
            time.sleep(0.02)
        return holds()

    mark = unique_sleep()
    seats_ask(provider, [{"command": f"setsid sleep {mark} & sleep {mark}"}])
    process = project.start(*QUESTION, *project.gateway, "--yes", "--mode", "quick", "--experiments")
    assert soon(lambda: len(running(f"sleep\0{mark}")) == 2)
    process.send_signal(how)
    assert project.finish(process, seconds=10).code in (130, -9) and soon(lambda: not running(mark))


def test_the_users_config_turns_them_on_and_doctor_tries_the_sandbox(project):
    project.configure("defaults: {experiments: true}")
    plans = [project.debate("--dry-run", "--json", *words).json["explore"] for words in ([], ["--no-experiments"])]
    assert plans[0]["experiments"]["limits"]["seconds"] == 60 and plans[1] is None
    assert project("doctor", "--json").json["sandbox"]["works"]


def test_an_evaluation_has_an_arm_for_them(project, provider):
    case = {"id": "one", "topic": "Which?", "goal": "Speed", "options": ["Postgres", "Redis"], "answer": "Postgres"}
    project.write("cases.jsonl", json.dumps(case | {"repo": "."}))
    seats_ask(provider, [{"command": "echo $((6 * 7))00; cat cases.jsonl"}])
    result = project("eval", "cases.jsonl", "--arms", "quick+experiments", *project.gateway, "--yes")
    assert result.code == 0, result.err
    assert "commands that the seats write" in result.err
    assert "4200\ncat: cases.jsonl: No such file" in provider.requests[-1].shared


@pytest.fixture
def anyio_backend():
    return "asyncio"


@pytest.mark.anyio
async def test_mcp_needs_to_be_allowed(project, provider):
    seats_ask(provider, [probe(EMPTY)], findings=[finding("E1")])
    project.env |= {"COUNCIL_GATEWAY_URL": provider.url, "COUNCIL_GATEWAY_TOKEN": project.gateway[-1]}
    asked = {"mode": "quick", "git_ref": "HEAD~1", "experiments": True}
    async with connect(project) as agent:
        assert "--allow-experiments" in await agent.refused(**asked)
    async with connect(project, "--allow-experiments") as agent:
        result = await agent.ask(**asked)
    assert result["findings"][0]["reproduced"] and result["experiments"][0]["id"] == "E1"


def test_rest_needs_to_be_allowed_and_streams_each(project, provider):
    seats_ask(provider, [probe(EMPTY)])
    project.configure("defaults: {experiments: true}")
    asked = {"goal": "Speed", "topic": "Is it right?", "mode": "quick"}
    with serving(project) as server:
        assert server.post("/api/plan", json=asked).json()["explore"] is None
        assert "--allow-experiments" in server.post("/api/plan", json=asked | {"experiments": True}).text
    with serving(project, "--allow-experiments") as server:
        run = server.run(**asked, experiments=True)
        lines = server.get(f"/api/runs/{run['id']}/events").text.splitlines()
    events = [json.loads(line.removeprefix("data:")) for line in lines if line.startswith("data:")]
    assert [event["experiment"]["exit"] for event in events if "experiment" in event] == [None, 1]
    assert run["record"]["experiments"][0]["exit"] == 1
