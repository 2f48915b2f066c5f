"""GitHub on loopback, with a private repository and its comments, and a runner for the steps of action.yml."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from base64 import b64encode
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import parse_qs

import yaml
from harness import PROJECT

ACTION = yaml.safe_load((PROJECT / "action.yml").read_text())
TOKEN, BOT = "dummy-workflow-token-0451", "github-actions[bot]"
ADR, RULES, CODE = "docs/adr/0001-use-postgres.md", "docs/adr/0001-use-postgres.rules.yaml", "src/jobs/queue.py"
DECIDED = "Jobs are kept in Postgres, and no second broker is added."
LINES = "".join(f"step_{at} = {at}\n" for at in range(9))
_RULES = """\
rules:
- {id: no-redis, message: Jobs go through Postgres., forbid: '^import redis'}
- {id: no-sleep, message: Do not poll., forbid_code: 'sleep($$$)', language: python, level: warning,
   examples: {bad: ['sleep(1)']}}
"""


class GitHub(ThreadingHTTPServer):
    """The repository team/app is the harness's folder."""

    def __init__(self, council):
        super().__init__(("127.0.0.1", 0), _GitHubHandler)
        self.council, self.url = council, f"http://127.0.0.1:{self.server_port}"
        self.comments, self.writes, self.head, self.login = [], [], None, BOT
        self.refuses = {}  # a status for a method of the API
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def comment(self, body, login):
        self.comments.append({"id": len(self.comments) + 1, "body": body, "user": login and {"login": login}})
        return self.comments[-1]


class _GitHubHandler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def do_GET(self):
        path, _, query = self.path.partition("?")
        sent = self.rfile.read(int(self.headers["content-length"] or 0))
        if path.startswith("/team/app/"):
            return self._git(path.removeprefix("/team/app"), query, sent)
        status, answer = self._api(path, parse_qs(query), json.loads(sent or "{}"))
        self._answer(status, "application/json", json.dumps(answer).encode())

    do_POST = do_PATCH = do_GET

    def _api(self, path, query, sent):
        hub, route = self.server, f"{self.command} {path.removeprefix('/api/repos/team/app')}"
        if self.headers["authorization"] != f"Bearer {TOKEN}":
            return 401, {"message": "Bad credentials"}
        if route == "POST /graphql":
            return 200, {"data": {"viewer": {"login": hub.login}}}
        if self.command in hub.refuses:
            return hub.refuses[self.command], {"message": "Resource not accessible by integration"}
        if route == "GET /pulls/7":
            return 200, {"head": {"sha": hub.head}}
        if route == "GET /issues/7/comments":
            size, page = min(int(query.get("per_page", [30])[0]), 100), int(query.get("page", [1])[0])
            return 200, hub.comments[size * (page - 1) : size * page]
        if len(sent.get("body", "")) > 65_536:
            return 422, {"message": "Body is too long"}
        hub.writes.append(route)
        if route == "POST /issues/7/comments":
            return 201, hub.comment(sent["body"], hub.login)
        if found := re.fullmatch(r"PATCH /issues/comments/(\d+)", route):
            hub.comments[int(found[1]) - 1]["body"] = sent["body"]
            return 200, hub.comments[int(found[1]) - 1]
        return 404, {"message": "Not Found"}

    def _git(self, path, query, sent):
        if self.headers.get_all("authorization") != [f"Basic {b64encode(f'x-access-token:{TOKEN}'.encode()).decode()}"]:
            return self._answer(403, "text/plain", b"Repository not found.")
        council = self.server.council
        env = council.env | {
            "GIT_PROJECT_ROOT": str(council.cwd),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers["git-protocol"] or "",
            "PATH_INFO": f"/.git{path}",
            "QUERY_STRING": query,
            "REQUEST_METHOD": self.command,
            "CONTENT_TYPE": self.headers["content-type"] or "",
            "HTTP_CONTENT_ENCODING": self.headers["content-encoding"] or "",
        }
        served = subprocess.run(["git", "http-backend"], input=sent, env=env, capture_output=True, check=False)
        headers, _, body = served.stdout.partition(b"\r\n\r\n")
        self._answer(200, re.search(r"Content-Type: (\S+)", headers.decode())[1], body)

    def _answer(self, status, content_type, body):
        self.send_response(status)
        self.send_header("content-type", content_type)
        self.send_header("content-length", str(len(body)))
        self.end_headers()
        self.wfile.write(body)


def start_branch(council):
    """A decision with rules is on main, and the work goes on in a branch."""
    council.write(ADR, f"# 1. Use Postgres\n\n## Status\n\nAccepted\n\n## Decision\n\n{DECIDED} See `src/jobs/`.\n")
    council.write(RULES, _RULES)
    council.write(CODE, LINES)
    council.commit()
    council.git("checkout", "-qb", "work")


def sha(council, ref="HEAD"):
    return council.git("rev-parse", ref).strip()


def pull_request(head, base, base_ref="main", source=1, author="owner", title="Work"):
    sides = {
        "head": {"sha": head, "ref": "work", "repo": source and {"id": source}},
        "base": {"sha": base, "ref": base_ref, "repo": {"id": 1}},
    }
    return {"pull_request": {"number": 7, "title": title, "user": {"login": author}, **sides}}


def push(ref, before, **flags):
    flags = {"created": False, "deleted": False, **flags}
    return {"ref": ref, "before": before, "repository": {"default_branch": "main"}, **flags}


@dataclass
class Ran:
    code: int
    log: str
    summary: str

    @property
    def commands(self):
        """The lines that a runner would obey."""
        heeded = re.sub(r"(?ms)^::stop-commands::(\w+)$.*?^::\1::$", "", self.log)
        return [line for line in heeded.split("\n") if line.lstrip().startswith("::") or "##[" in line]


class Runner:
    def __init__(self, hub):
        self.hub, self.council = hub, hub.council
        self.workspace, self.temp = hub.council.folder / "workspace", hub.council.folder / "runner temp"
        self.workspace.mkdir()
        self.temp.mkdir()
        self.action_path, self.steps, self.env = PROJECT, ACTION["runs"]["steps"], {}

    def skip_install(self):
        """The tests' own Python takes the place of the one that the first step makes."""
        script = f'#!/bin/sh\nexec {shlex.quote(sys.executable)} "$@"\n'
        self.council.write("council-python/bin/python", script, self.temp).chmod(0o755)
        self.steps = self.steps[1:]

    def check_out_merge(self):
        """As actions/checkout does by default: the merge commit alone."""
        git = self.council.git
        git("checkout", "-qb", "merge", "main")
        git("merge", "-q", "--no-ff", "--no-edit", "work")
        git("checkout", "-q", "work")
        git("clone", "-q", "--depth=1", "--branch=merge", self.council.cwd.as_uri(), str(self.workspace))

    def on_pull_request(self, inputs=None, name="pull_request", **facts):
        facts = {"head": sha(self.council, "work"), "base": sha(self.council, "main"), **facts}
        self.hub.head = sha(self.council, "work")
        return self.on(name, pull_request(**facts), inputs)

    def on(self, name, event, inputs=None):
        assert set(inputs or ()) <= ACTION["inputs"].keys()
        given = {key: about.get("default", "") for key, about in ACTION["inputs"].items()} | (inputs or {})
        values = {f"${{{{ inputs.{key} }}}}": text.replace("${{ github.token }}", TOKEN) for key, text in given.items()}
        env = self.council.env | {
            "GITHUB_ACTION_PATH": str(self.action_path),
            "GITHUB_API_URL": f"{self.hub.url}/api",
            "GITHUB_EVENT_NAME": name,
            "GITHUB_EVENT_PATH": str(self.council.write("event.json", json.dumps(event), self.temp)),
            "GITHUB_GRAPHQL_URL": f"{self.hub.url}/graphql",
            "GITHUB_REPOSITORY": "team/app",
            "GITHUB_RUN_ID": "99",
            "GITHUB_SERVER_URL": self.hub.url,
            "GITHUB_SHA": sha(self.council),
            "GITHUB_WORKSPACE": str(self.workspace),
            "RUNNER_TEMP": str(self.temp),
        }
        ran = Ran(0, "", "")
        for step in self.steps:
            assert step.keys() <= {"name", "shell", "env", "run"} and step["shell"] == "bash"
            folder = Path(tempfile.mkdtemp(dir=self.temp))
            summary, script = self.council.write("summary", "", folder), self.council.write("sh", step["run"], folder)
            own = {key: values[value] for key, value in step.get("env", {}).items()}
            done = subprocess.run(
                [shutil.which("bash", path=os.defpath), "--noprofile", "--norc", "-eo", "pipefail", script],
                cwd=self.workspace,
                env=env | self.env | own | {"GITHUB_STEP_SUMMARY": str(summary)},
                stdin=subprocess.DEVNULL,
                stdout=subprocess.PIPE,
                stderr=subprocess.STDOUT,
                text=True,
                timeout=900,
                check=False,
            )
            ran = Ran(done.returncode, ran.log + done.stdout, ran.summary + summary.read_text())
            if ran.code:
                break
        return ran
