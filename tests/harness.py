"""Runs the real command in a folder of its own: a clean environment, a private home, every address on loopback."""

import json
import os
import shlex
import shutil
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path

import forking
import yaml

PROJECT = Path(__file__).resolve().parent.parent
SHARED = PROJECT.parent / "shared"
QUESTION = ("--goal", "Halve on-call pages", "--topic", "Move the job queue to Postgres?")
HOSTED = ("anthropic", "moonshot", "zai", "xai", "deepseek", "gemini", "groq", "mistral", "openrouter", "nvidia")
HOSTED += ("openai", "opencode", "bedrock", "vertex", "foundry")
NOWHERE = "http://127.0.0.1:9"


def key_of(family):
    return f"dummy-{family}-key-0451"


@dataclass
class Result:
    code: int
    out: str
    err: str
    cwd: Path

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def packet(self):
        """The text of the packet whose path was printed."""
        assert self.out.strip(), self.err
        return (self.cwd / self.out.strip()).read_text(encoding="utf-8")

    @property
    def front(self):
        return front_matter(self.packet)

    def section(self, heading):
        return self.packet.split(f"\n## {heading}\n")[1].split("\n## ")[0]


def front_matter(text):
    return yaml.safe_load(text.split("\n---\n")[0])


class Council:
    """No family is provisioned until a test says so."""

    def __init__(self, folder, provider):
        self.folder, self.provider = folder, provider
        self.cwd, self.home, self.bin = folder / "work", folder / "home", folder / "bin"
        for place in (self.cwd, self.home, self.bin):
            place.mkdir(parents=True)
        self.state = self.home / "council"
        (self.bin / "git").symlink_to(shutil.which("git"))
        self.env = {
            "PATH": str(self.bin),  # so that no `op`, `codex` or `claude` of the machine's can be found
            "HOME": str(self.home),
            "COUNCIL_HOME": str(self.state),
            "LANG": "C.UTF-8",
            "GIT_CONFIG_NOSYSTEM": "1",
            "HF_HUB_OFFLINE": "1",
            "HF_ENDPOINT": NOWHERE,
            "AWS_EC2_METADATA_DISABLED": "true",  # neither cloud's library may look for the machine's own credentials
            "NO_GCE_CHECK": "true",
            "COUNCIL_CATALOGUE_URL": f"{provider.url}/catalogue.json",
            **{f"COUNCIL_{name.upper()}_BASE_URL": f"{provider.url}/{name}" for name in HOSTED},
            **{
                f"COUNCIL_{name}_BASE_URL": NOWHERE for name in ("OLLAMA", "LMSTUDIO", "VLLM", "LLAMACPP", "CLAUDE_CLI")
            },
            **{f"COUNCIL_{name}_BASE_URL": provider.url for name in ("TAVILY", "BRAVE", "DUCKDUCKGO")},
        }
        self.gateway = ("--backend", "gateway", "--gateway-url", provider.url, "--gateway-token", key_of("gateway"))

    def command(self, *words):
        return [sys.executable, str(PROJECT / "council.py"), *map(str, words)]

    def start(self, *words, cwd=None, **options):
        options = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        command = self.command(*words)
        begin = forking.Fork if forking.suits(command, self.env, options) else subprocess.Popen
        return begin(command, cwd=cwd or self.cwd, env=self.env, **options)

    def finish(self, process, stdin=None, cwd=None, seconds=120):
        try:
            out, err = process.communicate(stdin, timeout=seconds)
        except subprocess.TimeoutExpired:
            process.kill()
            process.communicate()
            raise
        result = Result(process.returncode, out.decode(), err.decode(), cwd or self.cwd)
        assert "Traceback" not in result.err, result.err
        return result

    def __call__(self, *words, stdin=None, cwd=None, seconds=120):
        process = self.start(*words, cwd=cwd, stdin=subprocess.DEVNULL if stdin is None else subprocess.PIPE)
        return self.finish(process, stdin, cwd, seconds)

    def debate(self, *words, **options):
        """The usual question, confirmed, through the gateway: the quickest way in."""
        return self(*QUESTION, *self.gateway, "--yes", *words, **options)

    def direct(self, *words, **options):
        """The same, through each family's own API."""
        return self(*QUESTION, "--yes", *words, **options)

    def provision(self, *families):
        for family in families:
            if family == "codex":
                self.fake_codex()
            else:
                self.env[f"{family.upper()}_API_KEY"] = key_of(family)

    def fake_codex(self, login="Logged in using ChatGPT", **settings):
        self._fake("codex", {"login": login, "url": self.provider.url, **settings})

    def fake_claude(self, **status):
        """It only says whether it is logged in."""
        answer = json.dumps({"loggedIn": True, "authMethod": "claude.ai", **status})
        self.write("claude", f"#!/bin/sh\necho {shlex.quote(answer)}\n", under=self.bin).chmod(0o755)

    def fake_op(self, items, locked=False):
        self._fake("op", {"items": items, "locked": locked, "log": str(self.folder / "op.log")})

    def op_reads(self):
        log = self.folder / "op.log"
        return [json.loads(line) for line in log.read_text().splitlines()] if log.exists() else []

    def _fake(self, name, settings):
        (self.bin / f"{name}.json").write_text(json.dumps(settings))
        words = [sys.executable, "-S", str(PROJECT / "tests" / "fakes" / f"{name}.py"), str(self.bin / f"{name}.json")]
        (self.bin / name).write_text(f'#!/bin/sh\nexec {shlex.join(words)} "$@"\n')
        (self.bin / name).chmod(0o755)

    def write(self, name, content, under=None):
        path = (under or self.cwd) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    def configure(self, text):
        return self.write("config.yaml", text, under=self.state)

    def git(self, *words):
        if not (self.cwd / ".git").exists() and words[0] != "init":
            self.git("init", "-q", "-b", "main")
            with (self.cwd / ".git" / "config").open("a") as config:
                config.write("[user]\nname = Test Owner\nemail = owner@example.com\n[maintenance]\nauto = false\n")
        env = {**self.env, "PATH": os.defpath + os.pathsep + self.env["PATH"]}
        return subprocess.run(["git", *words], cwd=self.cwd, env=env, check=True, capture_output=True, text=True).stdout

    def commit(self):
        self.git("add", "-A")
        self.git("commit", "-q", "-m", "Work")

    def journals(self):
        return sorted(self.state.rglob("*.jsonl"))

    def everything_stored(self):
        files = [path for place in (self.cwd, self.home) for path in place.rglob("*") if path.is_file()]
        return "\n".join(f"{path}\n{path.read_text(errors='replace')}" for path in files)
