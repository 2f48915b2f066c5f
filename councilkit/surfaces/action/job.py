"""The action's work: fetch, check, review, comment. Its settings are the variables of the runner and of action.yml."""

import json
import os
import secrets
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx2

from councilkit.support.errors import BadInput, CouncilError
from councilkit.support.files import PACKAGE
from councilkit.surfaces.action.clone import clone
from councilkit.surfaces.action.comment import PullRequest, comment_body
from councilkit.surfaces.action.event import read_event
from councilkit.surfaces.terminal.formats import Report, print_report
from councilkit.surfaces.terminal.output import out

_KEYS = ("ANTHROPIC_API_KEY", "OPENROUTER_API_KEY")
_REFUSALS = (401, 403, 404)


class ActionJob:
    def __init__(self) -> None:
        event = json.loads(Path(os.environ["GITHUB_EVENT_PATH"]).read_bytes())
        self._occasion = read_event(os.environ["GITHUB_EVENT_NAME"], event, os.environ["GITHUB_SHA"])
        self._repository = f"{os.environ['GITHUB_SERVER_URL']}/{os.environ['GITHUB_REPOSITORY']}"
        self._folder = Path(os.environ["RUNNER_TEMP"], "council-clone")
        self._summary = Path(os.environ["GITHUB_STEP_SUMMARY"])  # each command adds its report to it
        self._summary.touch()
        self._failed = self._warned = False

    def run(self) -> int:
        try:
            self._uphold()
        except (CouncilError, OSError) as error:
            self._could_not_look("council", str(error))
        except BaseException:
            self._could_not_look("council", "The action was stopped, or failed. The log has the reason.")
            raise
        if self._occasion.pull_request and _input("TOKEN"):
            self._comment(self._occasion.pull_request)
        return int(self._failed)

    def _uphold(self) -> None:
        strict = _input("STRICT").lower() or "false"
        if strict not in ("true", "false"):
            raise BadInput(f"The input strict is '{strict}', and must be true or false.")
        base = clone(self._folder, self._repository, _input("TOKEN"), self._occasion)
        change = [f"--base={base}"] if base else []
        self._council("check", [*change, *(["--strict"] if strict == "true" else [])], {})

        keys = {name: _input(name) for name in _KEYS if _input(name)}
        if why_not := self._occasion.why_no_review or ("" if keys else "the action was given no key"):
            _report("council review", f"Not run, since {why_not}.", complete=True)
        elif not _input("MAX_COST"):  # as from a variable that is not set. The command's own ceiling is higher
            self._could_not_look("council review", "The input max-cost is empty.")
        else:
            limits = [f"--max-cost={_input('MAX_COST')}", f"--fail-on={_input('FAIL_ON') or 'high'}"]
            self._council("review", [*change, *limits, "--keys=env", "--yes"], keys)

    def _council(self, command: str, flags: list[str], keys: dict[str, str]) -> None:
        """Run a command in the clone. It gets no token, and no key that the job has for another purpose."""
        env = {
            name: value
            for name, value in os.environ.items()
            if name.startswith("COUNCIL_") or not (name.startswith("INPUT_") or "_API_KEY" in name or "_TOKEN" in name)
        }
        words = [sys.executable, "-E", "-s", str(PACKAGE.parent / "council.py"), command, *flags, "--format=github"]
        written = self._summary.stat().st_size
        code, annotations, said = _run(words, self._folder, env | keys)
        if self._summary.stat().st_size == written:
            _, found, cause = f"\n{said}".rpartition("\ncouncil: ")
            self._could_not_look(f"council {command}", cause if found else "The log has the reason.")
        if annotations:
            out(annotations)
        self._failed |= code != 0
        self._warned |= "\n::warning " in f"\n{annotations}"

    def _could_not_look(self, title: str, cause: str) -> None:
        self._failed = True
        _report(title, f"It could not look at the change. {cause}", complete=False)

    def _comment(self, number: int) -> None:
        """Post or update our comment; a change that complies gets no new one. A failure here does not fail the job."""
        head, run = self._occasion.head, f"{self._repository}/actions/runs/{os.environ['GITHUB_RUN_ID']}"
        footer = f"[{'Failed' if self._failed else 'Passed'}]({run}) at {head}.\n"
        body = comment_body(self._summary.read_text(encoding="utf-8"), footer)
        api = f"{os.environ['GITHUB_API_URL']}/repos/{os.environ['GITHUB_REPOSITORY']}"
        pull = PullRequest(api, os.environ["GITHUB_GRAPHQL_URL"], _input("TOKEN"), number)
        try:
            pull.keep_comment(body, head, start_one=self._failed or self._warned)
        except httpx2.HTTPStatusError as error:
            if (status := error.response.status_code) in _REFUSALS:
                out(f"No comment: GitHub refused ({status}). It takes `pull-requests: write`, which a fork never has.")
            else:
                out(f"::warning::The comment is not up to date: GitHub answered {status}.")
        except (httpx2.HTTPError, CouncilError, LookupError, TypeError, ValueError) as error:
            out(f"::warning::The comment is not up to date: no usable answer from GitHub ({type(error).__name__}).")


def _input(name: str) -> str:
    return os.environ[f"INPUT_{name}"].strip()


def _report(title: str, sentence: str, *, complete: bool) -> None:
    print_report(Report(title, [], sentence, {}, complete), "github")


def _run(words: list[str], folder: Path, env: dict[str, str]) -> tuple[int, str, str]:
    """The exit code, the output and the errors. The errors, which have the plan and its cost, reach the log at once.

    They can name a pull request's files, so the runner is told to obey none of them.
    """
    pause, said = secrets.token_hex(16), []
    with tempfile.TemporaryFile() as output:
        out(f"::stop-commands::{pause}")
        try:
            with subprocess.Popen(
                words, cwd=folder, env=env, stdin=subprocess.DEVNULL, stdout=output, stderr=subprocess.PIPE
            ) as process:
                for line in process.stderr or ():
                    said.append(line.decode(errors="replace"))
                    out(said[-1])
        finally:
            out(f"::{pause}::")
        output.seek(0)
        return process.returncode, output.read().decode(errors="replace"), "".join(said)
