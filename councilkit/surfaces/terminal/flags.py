"""The command line. Only the standard library is imported here, so that `--help` is quick."""

import sys
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from typing import Any, NoReturn

from councilkit import __version__
from councilkit.model.request import MONEY, OPTIONS, RESULT, Request, options_for
from councilkit.support.errors import BadInput
from councilkit.support.text import did_you_mean, listed, nearest, role_name
from councilkit.support.values import positive
from councilkit.surfaces.wording import flag

COMMANDS = {
    "ask": "a question in, the answer on standard output",
    "list": "the repository's packets",
    "show": "a packet, or a run from the history",
    "accept": "record that a person accepts a decision",
    "reject": "record that a person rejects a decision",
    "check": "report accepted decisions that have gone stale",
    "history": "your runs, finished or not, and their cost",
    "doctor": "how each family would be reached, and what is missing",
    "models": "models, prices, windows, and what is provisioned",
    "roles": "the roles and presets",
    "mcp": "serve the council to agents over MCP",
    "serve": "the web console and its REST API",
}
_EXITS = """exit codes:
  0 complete   1 failed, with paid work saved   2 bad input   3 refused
  4 written, but degraded   130 interrupted, with paid work saved"""

_READING: dict[str, dict[str, Any]] = {
    "text": {},
    "amount": {},  # as typed, so that $2 and 90s are taken
    "count": {"type": int},
    "switch": {"action": "store_true"},
    "texts": {"action": "append"},
    "pairs": {"action": "append"},
    "paths": {"action": "extend", "nargs": "+"},
}
_MORE_HELP = {
    "topic": " (required)",
    "goal": " (a debate needs one, or inherits it)",
    "options": "; repeat the flag for each",
    "context_files": ", or - for standard input",
}


class _Parser(ArgumentParser):
    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later flag shares it.
        super().__init__(allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter, **options)

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}\nSee `{self.prog} --help`.")

    def flag(self, name: str, help: str, group: Any = None, **options: Any) -> None:
        """A switch, unless the options give it a value."""
        (group or self).add_argument(name, help=help, **(options or {"action": "store_true"}))


def parse(words: list[str]) -> Namespace:
    command = words[0].lower() if words and not words[0].startswith("-") else None
    if command is None:
        listing = "\n".join(f"  {name:<9}{about}" for name, about in COMMANDS.items())
        parser = _Parser(
            prog="council",
            usage="council --goal TEXT --topic TEXT [options]\n       council COMMAND [options]",
            description="Models of several families argue a decision in fixed roles, and write a packet to commit.",
            epilog=f"commands:\n{listing}\n\n{_EXITS}",
        )
        parser.add_argument("--version", action="version", version=f"council {__version__}")
    elif command in COMMANDS:
        parser = _Parser(
            prog=f"council {command}", description=f"{COMMANDS[command][0].upper()}{COMMANDS[command][1:]}."
        )
    else:
        raise BadInput(
            f"Unknown command '{words[0]}'. {did_you_mean(command, COMMANDS)} For a question: council ask \"...\""
        )
    if command in (None, "ask"):
        _run_flags(parser, asking=command == "ask")
    else:
        _subcommand_flags(parser, str(command))

    args, unknown = parser.parse_known_intermixed_args(words[1:] if command else words)
    if unknown:  # its value may be a key, so only a flag's name is repeated
        name = unknown[0].partition("=")[0]
        if name.startswith("-"):
            parser.error(f"Unknown flag {name}. {nearest(name, parser._option_string_actions)}".strip())
        if command not in (None, "ask"):
            parser.error(f"There are more words than `council {command}` takes.")
        parser.error("There are words that belong to no flag. Put text, and a list with spaces, in quotes.")
    if command == "ask" and args.topic is None:
        # A question that comes last, after a list of files, is at first taken for one of them.
        taker = next((paths for paths in (args.context_files, args.images) if paths and paths[-2:] == words[-2:]), None)
        if taker is None:
            parser.error("The question is missing.")
        args.topic = taker.pop()
    if command is None and args.topic is None:
        inherits = args.follow or args.supersedes
        parser.error(
            "--goal and --topic are required." if args.goal is None and not inherits else "--topic is required."
        )
    args.command, args.words = command, words
    return args


def _run_flags(parser: _Parser, *, asking: bool) -> None:
    groups = {name: parser.add_argument_group(name) for name in dict.fromkeys(o.group for o in OPTIONS.values())}
    for name, option in options_for("terminal").items():
        if name == "topic" and asking:
            parser.usage = 'council ask "QUESTION" [options]'
            groups[option.group].add_argument("topic", metavar="QUESTION", nargs="?", help="what you want to know")
            continue
        about = option.help + (f": {', '.join(option.choices)}" if option.choices else "") + _MORE_HELP.get(name, "")
        if name == "mode":
            about += f" (default {'auto' if asking else 'debate'})"
        value = {"metavar": option.placeholder} if option.placeholder else {}
        reading = _READING["texts" if name == "context" else option.kind]
        parser.flag(flag(name), about, groups[option.group], dest=name, default=None, **value, **reading)
    parser.flag("--dry-run", "show the plan and its cost, and call nothing", groups[MONEY])
    groups[MONEY].add_argument("--yes", "-y", action="store_true", help="do not ask before spending")
    printing = groups[RESULT].add_mutually_exclusive_group()
    parser.flag("--stdout", "print the packet; write it only if --out is given", printing)
    parser.flag("--json", "print the whole record, or the plan, as JSON", printing)


def _subcommand_flags(parser: _Parser, command: str) -> None:
    add = parser.flag
    match command:
        case "list":
            add("terms", "only packets whose topic, goal, decision or path has all of these", metavar="WORD", nargs="*")
            add("--status", "proposed, accepted, rejected or superseded", metavar="A,B", action="append", default=[])
        case "show":
            add("packet", "a path, a slug, or a run's id", metavar="PACKET")
            add("--full", "with the appendix")
        case "accept" | "reject":
            add("packet", "a path or a slug", metavar="PACKET")
            add("--by", "who decides (default: git's user.name)", metavar="NAME")
            add("--note", "why; later debates that follow this one see it", metavar="TEXT", default="")
            if command == "accept":
                add("--option", "accept this option, not the chair's", metavar="TEXT")
        case "history":
            add("--prune", "remove runs older than this (default 30)", metavar="DAYS", nargs="?", type=int, const=30)
        case "doctor":
            add("--live", "make one tiny call to each family, after showing the cost")
            parser.add_argument("--yes", "-y", action="store_true", help="do not ask before spending")
            add("--keys", "auto (default), op or env", metavar="FROM", default="auto")
        case "mcp" | "serve":
            return _server_flags(parser, mcp=command == "mcp")
    add("--json", "print JSON")


def _server_flags(parser: _Parser, *, mcp: bool) -> None:
    add, port = parser.flag, 8766 if mcp else 8765
    add("--port", f"on 127.0.0.1 (default {port}; 0 picks a free one)", metavar="N", type=int, default=port)
    add("--max-cost", "the ceiling for a run; a request can only lower it (default 5)", metavar="USD", default="5")
    add(
        "--total-cost",
        f"the most that this server may spend (default {25 if mcp else 'no limit'})",
        metavar="USD",
        default="25" if mcp else None,
    )
    add("--max-runs", "how many run at once; the rest wait (default 20)", metavar="N", type=int, default=20)
    add("--allow-unpriced", "seat models whose price is not known")
    add("--keys", "auto (default), op or env", metavar="FROM", default="auto")
    add("--backend", "api (default), or gateway with the COUNCIL_GATEWAY_ variables", metavar="KIND")
    if not mcp:
        return add("--no-open", "do not open the console in a browser")
    add("--http", "serve Streamable HTTP, not standard input and output")
    add(
        "--root", "a folder that tools may read; repeatable (default: this repository)", metavar="PATH", action="append"
    )
    add("--allow-secrets", "let a tool call lift the secret guard")
    add("--repo-access", "let a tool call give seats repository access")


def to_request(args: Namespace) -> Request:
    asking = args.command == "ask"
    if args.out == "-":
        raise BadInput("To print the packet, use --stdout.")
    given = {name: value for name in options_for("terminal") if (value := getattr(args, name)) is not None}
    given |= {"assign": _assignments(args.assign or []), "context": "\n\n".join(args.context or [])}
    if args.timeout is not None:
        given["timeout"] = float(positive("timeout", args.timeout.strip().removesuffix("s")))
    return Request(
        **given,
        write_packet=not (asking or args.stdout),
        needs_goal=not asking,
        default_mode="auto" if asking else "debate",
        command=_to_finish(args.words),
    )


def _assignments(values: list[str]) -> dict[str, str]:
    assigned: dict[str, str] = {}
    for pair in listed(values):
        role, equals, model = (part.strip() for part in pair.partition("="))
        if not (role and equals and model):
            raise BadInput(f"--assign takes role=model, such as chair=opus, not '{pair}'.")
        if assigned.setdefault(role_name(role), model) != model:
            raise BadInput(f"--assign gives {role} two models: {assigned[role_name(role)]} and {model}.")
    return assigned


def _to_finish(words: list[str]) -> list[str]:
    """The command that continues this run: the same one, less --fresh and less the token, which is never stored."""
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word != "--fresh" and before != "--gateway-token" and not word.startswith("--gateway-token")
    ]
    return [*([sys.executable, sys.argv[0]] if sys.argv[0].endswith(".py") else ["council"]), *kept]
