"""The table of commands. A handler is imported only when it runs, so that `--help` needs no packages."""

from argparse import Namespace, _ActionsContainer
from importlib import import_module
from pathlib import Path
from typing import Any

from councilkit.support.files import typed_path
from councilkit.support.install import require


class Flag:
    """An argument of a command, as argparse takes it. Without a `placeholder` for its value, it is a switch."""

    def __init__(self, names: str, help: str, placeholder: str = "", **options: Any) -> None:
        value = {"metavar": placeholder} if placeholder else {"action": "store_true"}
        self._names, self._options = names.split(), {"help": help, **value, **options}

    def add_to(self, parser: _ActionsContainer) -> None:
        parser.add_argument(*self._names, **self._options)


class Command:
    """`handler` is module:function, from this package; it returns the exit code, or None for 0.

    `extra` names the optional packages that the command needs.
    """

    def __init__(self, help: str, handler: str = "", *flags: Flag, extra: str = "") -> None:
        self.help, self.handler, self.flags, self.extra = help, handler, flags, extra


JSON = Flag("--json", "print JSON")
YES = Flag("--yes -y", "do not ask before spending")
KEYS = Flag("--keys", "auto (default), op, env or keyring", "FROM", default="auto")
ENV_FILE = Flag("--env-file", "read variables, such as keys, from this file", "PATH", action="append")
_METRICS = (
    Flag(
        "--metric", "a reading for the tripwires; repeat the flag for each", "NAME=VALUE", action="append", default=[]
    ),
    Flag("--metrics", "readings, as one JSON object", "FILE"),
)
_DECIDING = (
    Flag("packet", "a path or a slug", "PACKET"),
    Flag("--by", "who decides (default: git's user.name)", "NAME"),
    Flag("--note", "why; later debates that follow this one see it", "TEXT", default=""),
    JSON,
)


def _serving(port: int, total: str | None) -> tuple[Flag, ...]:
    return (
        Flag("--port", f"on 127.0.0.1 (default {port}; 0 picks a free one)", "N", type=int, default=port),
        Flag("--max-cost", "the ceiling for a run; a request can only lower it (default 5)", "USD", default="5"),
        Flag(
            "--total-cost", f"the most that this server may spend (default {total or 'no limit'})", "USD", default=total
        ),
        Flag("--max-runs", "how many run at once; the rest wait (default 20)", "N", type=int, default=20),
        Flag("--allow-experiments", "let a caller have the seats run commands, in a sandbox"),
        Flag("--allow-unpriced", "seat models whose price is not known"),
        Flag("--allow-urls", "let a caller have pages fetched, from any address that this machine can reach"),
        KEYS,
        ENV_FILE,
        Flag("--backend", "api (default), or gateway with the COUNCIL_GATEWAY_ variables", "KIND"),
    )


# Their flags are in run_flags.py, which `for` has no time to import. council.py holds those that have no handler.
RUNS = {
    "ask": Command("a question in, the answer on standard output"),
    "continue": Command("answer a packet's open questions, and have its council decide again"),
    "review": Command("ask whether a change goes against the decisions that govern it"),
    "rules": Command("draft the rules of packets or ADRs, for a person to read and commit"),
    "eval": Command(
        "measure, on cases with known answers, whether the council beats one model", "..evaluating:evaluate"
    ),
    "resume": Command("finish a run that was stopped, or that waits for relay seats"),
}
COMMANDS = RUNS | {
    "list": Command(
        "the repository's packets",
        ".packets:list_packets",
        Flag("terms", "only packets whose topic, goal, decision or path has all of these", "WORD", nargs="*"),
        Flag("--status", "proposed, accepted, rejected or superseded", "A,B", action="append", default=[]),
        Flag("--adrs", "also the ADRs that council did not write"),
        JSON,
    ),
    "show": Command(
        "a packet, or a run from the history",
        ".packets:show",
        Flag("packet", "a path, a slug, or a run's id", "PACKET"),
        Flag("--full", "with the appendix"),
        JSON,
    ),
    "accept": Command(
        "record that a person accepts a decision",
        ".packets:decide",
        *_DECIDING,
        Flag("--option", "accept this option, not the chair's", "TEXT"),
        Flag("--scope", "the paths that it governs, from the root", "GLOB", action="extend", nargs="+"),
        *_METRICS,
    ),
    "reject": Command("record that a person rejects a decision", ".packets:decide", *_DECIDING),
    "object": Command(
        "record a person's dissent",
        ".packets:decide",
        *_DECIDING,
        Flag("--option", "the option that they would take", "TEXT"),
    ),
    "for": Command(
        "the accepted decisions that govern these paths",
        ".governing:decisions_for",
        Flag("paths", "files or folders", "PATH", nargs="+"),
        JSON,
    ),
    "check": Command(
        "hold the code, or one change, to the accepted decisions and their rules",
        ".checking:check",
        Flag("--base", "look only at what changed since the merge base with REF", "REF"),
        Flag("--staged", "look only at what is staged"),
        *_METRICS,
        Flag("--strict", "fail on warnings too"),
        Flag("--format", "text (default), json, github, markdown or sarif", "FORM"),
        JSON,
    ),
    "hook": Command("answer one event of Claude Code or Codex, from standard input", "...agents.hook:hook"),
    "history": Command(
        "your runs, finished or not, and their cost",
        ".history:list_runs",
        Flag("--prune", "remove runs older than this (default 30)", "DAYS", nargs="?", type=int, const=30),
        JSON,
    ),
    "init": Command(
        "see which council this machine makes, and save it as your default",
        ".init:init",
        Flag(
            "--agents",
            "instead, tell these of the decisions: claude, codex, cursor, copilot",
            "A,B",
            action="extend",
            nargs="+",
        ),
        Flag("--tier", "the tier to start from", "TIER"),
        Flag("--yes -y", "save it without asking"),
        KEYS,
        ENV_FILE,
    ),
    "config": Command(
        "show, set, export or import your settings",
        ".config:config",
        Flag("action", "show (default), set KEY VALUE, export [FILE] or import FILE", "ACTION", nargs="?"),
        Flag("values", "such as: tier cheap. An empty VALUE removes its KEY", "WORD", nargs="*"),
        Flag("--yes -y", "import without asking"),
        JSON,
    ),
    "doctor": Command(
        "how each family would be reached, and what is missing",
        ".setup:doctor",
        Flag("--live", "make one tiny call to each family, after showing the cost"),
        YES,
        KEYS,
        ENV_FILE,
        JSON,
    ),
    "key": Command(
        "keep a family's key in the system's keyring",
        ".keys:key",
        Flag("action", "list (default), set FAMILY or remove FAMILY", "ACTION", nargs="?"),
        Flag("family", "such as anthropic. The key is asked for, or piped in", "FAMILY", nargs="?"),
        Flag("--all", "remove every key"),
        JSON,
    ),
    "models": Command(
        "models, prices, windows, and what is provisioned",
        ".setup:models",
        Flag("--refresh", "read current prices and windows from a public catalogue"),
        Flag("--all", "also the models that a refresh added"),
        ENV_FILE,
        JSON,
    ),
    "roles": Command("the roles and presets", ".setup:roles", JSON),
    "completion": Command(
        "print the script that completes council's words in a shell",
        "..completion:print_script",
        Flag("shell", "bash, zsh or fish", "SHELL"),
        extra="completion",
    ),
    "mcp": Command(
        "serve the council to agents over MCP",
        "...mcp.server:serve",
        *_serving(8766, "25"),
        Flag("--http", "serve Streamable HTTP, not standard input and output"),
        Flag("--root", "a folder that tools may read; repeatable (default: this repository)", "PATH", action="append"),
        Flag("--allow-secrets", "let a tool call lift the secret guard"),
        Flag("--repo-access", "let a tool call give seats repository access"),
        extra="mcp",
    ),
    "serve": Command(
        "the web console and its REST API",
        "...web.server:serve",
        *_serving(8765, None),
        Flag("--no-open", "do not open the console in a browser"),
        extra="web",
    ),
}


def read_env_files(args: Namespace) -> None:
    for typed in args.env_file or ():
        from councilkit.planning.env_file import load_env_file

        load_env_file(typed_path(typed, Path.cwd()))


def run(args: Namespace) -> int:
    command = COMMANDS[args.command]
    require(command.extra, f"`council {args.command}`")
    module, _, function = command.handler.partition(":")
    return getattr(import_module(module, __name__), function)(args) or 0
