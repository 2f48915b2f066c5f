"""The command line. Only the standard library is imported here, so that `--help` is quick."""

import re
from argparse import Namespace
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from councilkit import __version__
from councilkit.support.errors import BadInput
from councilkit.support.text import did_you_mean, nearest
from councilkit.surfaces.terminal.commands import SUBCOMMANDS
from councilkit.surfaces.terminal.overview import ShowOverview
from councilkit.surfaces.terminal.parser import Parser

if TYPE_CHECKING:
    from councilkit.model.request import Request

RUNS = {
    "ask": "a question in, the answer on standard output",
    "continue": "answer a packet's open questions, and have its council decide again",
    "review": "ask whether a change goes against the decisions that govern it",
    "rules": "draft the rules of packets or ADRs, for a person to read and commit",
    "eval": "measure, on cases with known answers, whether the council beats one model",
    "resume": "finish a run that was stopped, or that waits for relay seats",
}
COMMANDS = RUNS | {name: row.help for name, row in SUBCOMMANDS.items()}
_EXITS = """exit codes:
  0 complete   1 failed, with paid work saved   2 bad input   3 refused
  4 written, but degraded   5 waiting for a relay seat   6 a review has findings
  130 interrupted, with paid work saved"""


def parser_for(command: str | None) -> Parser:
    if command is None:
        listing = "\n".join(f"  {name:<12}{about}" for name, about in COMMANDS.items())
        parser = Parser(
            prog="council",
            usage="council --goal TEXT --topic TEXT [options]\n       council COMMAND [options]",
            description="Models of several families argue a decision in fixed roles, and write a packet to commit.",
            epilog=f"commands:\n{listing}\n\n{_EXITS}",
            add_help=False,
        )
        parser.add_argument("-h", action=ShowOverview, nargs=0, help="examples, a first run's flags, and the commands")
        parser.add_argument("--help", action="help", help="this page")
        parser.add_argument("--version", action="version", version=f"council {__version__}")
    else:
        parser = Parser(
            prog=f"council {command}", description=f"{COMMANDS[command][0].upper()}{COMMANDS[command][1:]}."
        )
    parser.set_defaults(env_file=None)
    if command is None or command in RUNS:
        from councilkit.surfaces.terminal.run_flags import add_run_flags  # `for` must start quickly

        add_run_flags(parser, command)
    else:
        SUBCOMMANDS[str(command)].add_flags(parser)
    return parser


def parse(words: list[str]) -> Namespace:
    if words and _is_question(words[0]):
        words = ["ask", *words]
    command = words[0].lower() if words and not words[0].startswith("-") else None
    if command is not None and command not in COMMANDS:
        raise BadInput(
            f"Unknown command '{words[0]}'. {did_you_mean(command, COMMANDS)} For a question: council ask \"...\""
        )
    parser = parser_for(command)
    args, unknown = parser.parse_known_intermixed_args(words[1:] if command else words)
    if command is None and args.topic is args.goal is None and len(unknown) == 1 and _is_question(unknown[0]):
        return parse(["ask", *words])  # after its flags
    if unknown:  # its value may be a key, so only a flag's name is repeated
        name = unknown[0].partition("=")[0]
        if name.startswith("-"):
            parser.error(f"Unknown flag {name}. {nearest(name, parser._option_string_actions)}".strip())
        if command is None and name.lower() in COMMANDS and args.topic is args.goal is None:
            parser.error(f"The command comes before its flags: council {name.lower()} ...")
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
        inherits = args.follow or args.supersedes or args.amends
        parser.error(
            "--goal and --topic are required." if args.goal is None and not inherits else "--topic is required."
        )
    args.command, args.words = command, words
    return args


def _is_question(word: str) -> bool:
    """Whether the word is a question and no command: it has a space, or a letter of a script without spaces."""
    unspaced = re.search("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]", word)
    return not word.startswith("-") and (len(word.split()) > 1 or bool(unspaced))


def to_resumed(args: Namespace) -> "Request":
    from councilkit.engine import history
    from councilkit.surfaces.terminal.run_flags import given_options, to_request

    try:
        request = history.saved_request(args.run)
    except history.NotKept:
        run = history.find(args.run)
        if not run.finish_with or run.finish_needs:
            raise
        words = run.command[1 if run.command[0] == "council" else 2 :]
        request = replace(to_request(parse(words), Path(run.cwd)), resumes=run.id)
    given = given_options(args)
    given["assign"] = {**request.assign, **given.get("assign", {})}
    return replace(request, **given)
