"""Reading the command line, and its help. Only the standard library is imported here, so that `--help` is quick."""

import re
from argparse import ArgumentParser, Namespace, RawDescriptionHelpFormatter
from typing import Any, NoReturn

from councilkit import __version__
from councilkit.support.errors import BadInput
from councilkit.support.text import did_you_mean, nearest
from councilkit.surfaces.terminal.commands import COMMANDS, RUNS

_OVERVIEW = """\
Models of several families argue a decision and write a packet that you commit.
Later changes are then held to what was decided. The cost is shown first.

examples:
  council "Postgres or Redis for a job queue?"
  council --goal "Halve on-call pages" --topic "Move the queue?" --explore
  council check --base main

a first run:
  --goal TEXT             what the decision is meant to achieve
  --topic TEXT            the question to decide
  --option TEXT           a choice to vote on; repeat it for each
  --context-files PATH    files, file:10-80, folders or globs, as evidence
  --explore               let the seats ask for any file in the repository
  --tier TIER             cheap, standard, expensive, local, or relay (no key)
  --max-cost USD          the ceiling (default 5)
  --dry-run               show the plan and its cost, and call nothing
  --yes, -y               do not ask before spending

decide:
  ask                     a question in, the answer on standard output
  continue                answer a packet's open questions, and decide again
  resume, history         finish a run that stopped; list your runs
  accept, reject, object  record what a person decides
  list, show              read the packets

uphold:
  for                     the decisions that govern these paths
  check                   hold the code, or a change, to decisions and rules
  hook                    hold a coding agent to them; init --agents sets it up
  rules                   draft the rules of a packet or an ADR
  review                  ask models whether a change breaks a decision

set up:
  init, doctor            which models this machine reaches, and what it lacks
  config, key             your settings and keys
  models, roles, eval     who can sit, and how well they do
  serve, mcp, completion  the web console, the server for agents, the shell

`council --help` lists every flag, and `council COMMAND --help` a command's."""
_EXITS = """exit codes:
  0 complete   1 failed, with paid work saved   2 bad input   3 refused
  4 written, but degraded   5 waiting for a relay seat   6 a review has findings
  130 interrupted, with paid work saved"""


class Parser(ArgumentParser):
    """argparse, with errors that are ours."""

    def __init__(self, **options: Any) -> None:
        # An abbreviation that works today would break when a later flag shares it.
        super().__init__(allow_abbrev=False, formatter_class=RawDescriptionHelpFormatter, **options)
        self.set_defaults(env_file=None)

    def error(self, message: str) -> NoReturn:
        raise BadInput(f"{message}\nSee `{self.prog} --help`.")


def parser_for(command: str | None) -> Parser:
    """The parser of a command, or with None of a debate."""
    if command is None:
        listing = "\n".join(f"  {name:<12}{row.help}" for name, row in COMMANDS.items())
        parser = Parser(
            prog="council",
            description="Models of several families argue a decision in fixed roles, and write a packet to commit.",
            epilog=f"commands:\n{listing}\n\n{_EXITS}",
            add_help=False,
        )
        about = "examples, a first run's flags, and the commands"
        parser.add_argument("-h", action="version", version=_OVERVIEW, help=about)  # it prints any text, and exits
        parser.add_argument("--help", action="help", help="this page")
        parser.add_argument("--version", action="version", version=f"council {__version__}")
    else:
        about = COMMANDS[command].help
        parser = Parser(prog=f"council {command}", description=f"{about[0].upper()}{about[1:]}.")
        for flag in COMMANDS[command].flags:
            flag.add_to(parser)
    if command is None or command in RUNS:
        from councilkit.surfaces.terminal.run_flags import add_run_flags  # `for` must start quickly

        add_run_flags(parser, command)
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
    unspaced = not word.isascii() and re.search("[\u0e00-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff]", word)
    return not word.startswith("-") and (len(word.split()) > 1 or bool(unspaced))
