"""The subcommands and their flags. A handler is imported only when it runs, so that `--help` needs no packages."""

from argparse import Namespace
from collections.abc import Sequence
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from councilkit.support.files import typed_path
from councilkit.support.install import require
from councilkit.surfaces.terminal.parser import Parser

Flag = tuple[str, str, dict[str, Any]]


def _flag(name: str, help: str, metavar: str = "", **options: Any) -> Flag:
    """A switch, unless it has a `metavar`."""
    return name, help, {"metavar": metavar, **options} if metavar else {"action": "store_true"}


@dataclass(frozen=True)
class Subcommand:
    help: str
    handler: str  # module:function, from this package. It returns the exit code, or None for 0.
    flags: Sequence[Flag] = ()
    extra: str = ""  # the packages that it needs

    def add_flags(self, parser: Parser) -> None:
        for names, about, options in self.flags:
            parser.add_argument(*names.split(), help=about, **options)


JSON = _flag("--json", "print JSON")
YES = _flag("--yes -y", "do not ask before spending")
KEYS = _flag("--keys", "auto (default), op, env or keyring", "FROM", default="auto")
ENV_FILE = _flag("--env-file", "read variables, such as keys, from this file", "PATH", action="append")
_METRICS = (
    _flag(
        "--metric", "a reading for the tripwires; repeat the flag for each", "NAME=VALUE", action="append", default=[]
    ),
    _flag("--metrics", "readings, as one JSON object", "FILE"),
)
_DECIDING = (
    _flag("packet", "a path or a slug", "PACKET"),
    _flag("--by", "who decides (default: git's user.name)", "NAME"),
    _flag("--note", "why; later debates that follow this one see it", "TEXT", default=""),
    JSON,
)


def _serving(port: int, total: str | None) -> tuple[Flag, ...]:
    return (
        _flag("--port", f"on 127.0.0.1 (default {port}; 0 picks a free one)", "N", type=int, default=port),
        _flag("--max-cost", "the ceiling for a run; a request can only lower it (default 5)", "USD", default="5"),
        _flag(
            "--total-cost", f"the most that this server may spend (default {total or 'no limit'})", "USD", default=total
        ),
        _flag("--max-runs", "how many run at once; the rest wait (default 20)", "N", type=int, default=20),
        _flag("--allow-experiments", "let a caller have the seats run commands, in a sandbox"),
        _flag("--allow-unpriced", "seat models whose price is not known"),
        _flag("--allow-urls", "let a caller have pages fetched, from any address that this machine can reach"),
        KEYS,
        ENV_FILE,
        _flag("--backend", "api (default), or gateway with the COUNCIL_GATEWAY_ variables", "KIND"),
    )


SUBCOMMANDS = {
    "list": Subcommand(
        "the repository's packets",
        ".packets:list_packets",
        [
            _flag("terms", "only packets whose topic, goal, decision or path has all of these", "WORD", nargs="*"),
            _flag("--status", "proposed, accepted, rejected or superseded", "A,B", action="append", default=[]),
            _flag("--adrs", "also the ADRs that council did not write"),
            JSON,
        ],
    ),
    "show": Subcommand(
        "a packet, or a run from the history",
        ".packets:show",
        [_flag("packet", "a path, a slug, or a run's id", "PACKET"), _flag("--full", "with the appendix"), JSON],
    ),
    "accept": Subcommand(
        "record that a person accepts a decision",
        ".packets:decide",
        [
            *_DECIDING,
            _flag("--option", "accept this option, not the chair's", "TEXT"),
            _flag("--scope", "the paths that it governs, from the root", "GLOB", action="extend", nargs="+"),
            *_METRICS,
        ],
    ),
    "reject": Subcommand("record that a person rejects a decision", ".packets:decide", _DECIDING),
    "object": Subcommand(
        "record a person's dissent",
        ".packets:decide",
        [*_DECIDING, _flag("--option", "the option that they would take", "TEXT")],
    ),
    "for": Subcommand(
        "the accepted decisions that govern these paths",
        ".governing:decisions_for",
        [_flag("paths", "files or folders", "PATH", nargs="+"), JSON],
    ),
    "check": Subcommand(
        "hold the code, or one change, to the accepted decisions and their rules",
        ".checking:check",
        [
            _flag("--base", "look only at what changed since the merge base with REF", "REF"),
            _flag("--staged", "look only at what is staged"),
            *_METRICS,
            _flag("--strict", "fail on warnings too"),
            _flag("--format", "text (default), json, github, markdown or sarif", "FORM"),
            JSON,
        ],
    ),
    "hook": Subcommand("answer one event of Claude Code or Codex, from standard input", "...agents.hook:hook"),
    "history": Subcommand(
        "your runs, finished or not, and their cost",
        ".history:list_runs",
        [_flag("--prune", "remove runs older than this (default 30)", "DAYS", nargs="?", type=int, const=30), JSON],
    ),
    "init": Subcommand(
        "see which council this machine makes, and save it as your default",
        ".init:init",
        [
            _flag(
                "--agents",
                "instead, tell these of the decisions: claude, codex, cursor, copilot",
                "A,B",
                action="extend",
                nargs="+",
            ),
            _flag("--tier", "the tier to start from", "TIER"),
            _flag("--yes -y", "save it without asking"),
            KEYS,
            ENV_FILE,
        ],
    ),
    "config": Subcommand(
        "show, set, export or import your settings",
        ".config:config",
        [
            _flag("action", "show (default), set KEY VALUE, export [FILE] or import FILE", "ACTION", nargs="?"),
            _flag("values", "such as: tier cheap. An empty VALUE removes its KEY", "WORD", nargs="*"),
            _flag("--yes -y", "import without asking"),
            JSON,
        ],
    ),
    "doctor": Subcommand(
        "how each family would be reached, and what is missing",
        ".setup:doctor",
        [_flag("--live", "make one tiny call to each family, after showing the cost"), YES, KEYS, ENV_FILE, JSON],
    ),
    "key": Subcommand(
        "keep a family's key in the system's keyring",
        ".keys:key",
        [
            _flag("action", "list (default), set FAMILY or remove FAMILY", "ACTION", nargs="?"),
            _flag("family", "such as anthropic. The key is asked for, or piped in", "FAMILY", nargs="?"),
            _flag("--all", "remove every key"),
            JSON,
        ],
    ),
    "models": Subcommand(
        "models, prices, windows, and what is provisioned",
        ".setup:models",
        [
            _flag("--refresh", "read current prices and windows from a public catalogue"),
            _flag("--all", "also the models that a refresh added"),
            ENV_FILE,
            JSON,
        ],
    ),
    "roles": Subcommand("the roles and presets", ".setup:roles", [JSON]),
    "completion": Subcommand(
        "print the script that completes council's words in a shell",
        "..completion:print_script",
        [_flag("shell", "bash, zsh or fish", "SHELL")],
        extra="completion",
    ),
    "mcp": Subcommand(
        "serve the council to agents over MCP",
        "...mcp.server:serve",
        [
            *_serving(8766, "25"),
            _flag("--http", "serve Streamable HTTP, not standard input and output"),
            _flag(
                "--root", "a folder that tools may read; repeatable (default: this repository)", "PATH", action="append"
            ),
            _flag("--allow-secrets", "let a tool call lift the secret guard"),
            _flag("--repo-access", "let a tool call give seats repository access"),
        ],
        extra="mcp",
    ),
    "serve": Subcommand(
        "the web console and its REST API",
        "...web.server:serve",
        [*_serving(8765, None), _flag("--no-open", "do not open the console in a browser")],
        extra="web",
    ),
}


def read_env_files(args: Namespace) -> None:
    for typed in args.env_file or ():
        from councilkit.planning.env_file import load_env_file

        load_env_file(typed_path(typed, Path.cwd()))


def run(args: Namespace) -> int:
    command = SUBCOMMANDS[args.command]
    require(command.extra, f"`council {args.command}`")
    module, _, function = command.handler.partition(":")
    return getattr(import_module(module, __name__), function)(args) or 0
