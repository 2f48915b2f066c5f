"""The flags of a run, and the Request that they make."""

import sys
from argparse import BooleanOptionalAction, Namespace
from pathlib import Path
from typing import Any

from councilkit.model.choices import SEVERITIES
from councilkit.model.request import ACCESS, MONEY, OPTIONS, RESULT, Request, RequestOption, default_of, options_for
from councilkit.support.errors import BadInput
from councilkit.support.text import listed, role_name
from councilkit.support.values import positive
from councilkit.surfaces.terminal.commands import ENV_FILE
from councilkit.surfaces.terminal.parser import Parser
from councilkit.surfaces.wording import flag

_SETTLED_BY_THE_PACKET = (
    "topic goal options mode members preset rounds no_chair follow supersedes amends slug out force"
)
_FOR_RESUMING = ("assign", "gateway_token", "timeout", "max_cost")
_FOR_REVIEWING = (
    "members tier assign effort temperature language allow_secrets keys backend gateway_url gateway_token"
    " gateway_agent timeout max_cost allow_unpriced fresh explore_rounds explore_tokens"
)
_FOR_EVALUATING = f"{_FOR_REVIEWING} preset rounds"
_FOR_DRAFTING = (
    "context context_files tier assign effort temperature language allow_secrets keys backend gateway_url"
    " gateway_token gateway_agent timeout max_cost allow_unpriced fresh"
)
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
    "criteria": "; repeat the flag for each",
    "answers": "; one that starts '2: ' answers the second",
    "context_files": ", or - for standard input",
}


def _offered(command: str | None) -> dict[str, RequestOption]:
    options = options_for("terminal")
    if command == "resume":
        return {name: options[name] for name in _FOR_RESUMING}
    if command in ("review", "eval"):
        names = f"{_FOR_REVIEWING} explore explore_in experiments" if command == "review" else _FOR_EVALUATING
        return {name: options[name] for name in names.split()}
    if command == "rules":
        return {name: options[name] for name in _FOR_DRAFTING.split()}
    if command == "continue":
        kept = {name: option for name, option in options.items() if name not in _SETTLED_BY_THE_PACKET.split()}
        return {"answers": OPTIONS["answers"]} | kept
    return options


def add_run_flags(parser: Parser, command: str | None) -> None:
    asking = command == "ask"
    if command == "resume":
        parser.add_argument("run", metavar="ID", help="as `council history` lists it")
    elif command == "continue":
        parser.usage = "council continue PACKET [--answer TEXT ...] [options]"
        parser.add_argument("continues", metavar="PACKET", help="a path or a slug")
    elif command == "review":
        parser.add_argument("--base", metavar="REF", required=True, help="the branch that the change is to go into")
        about = "exit 6 at this severity or above (default high)"
        parser.add_argument("--fail-on", type=str.lower, choices=(*SEVERITIES, "never"), default="high", help=about)
    elif command == "rules":
        parser.usage = "council rules DECISION... [options]"
        parser.add_argument("rules_for", metavar="DECISION", nargs="+", help="a packet or an ADR: its path or its slug")
    elif command == "eval":
        parser.usage = "council eval CASES.jsonl [options]\n       council eval --from-packets [options]"
        parser.add_argument("cases", metavar="CASES", nargs="?", help="a file with one case a line")
        parser.flag("--from-packets", "make cases of this repository's accepted decisions", parser)
        about = "single, vote, a mode, or a mode with +explore or +experiments (default single,vote,debate)"
        parser.add_argument("--arms", metavar="A,B", action="append", default=[], help=about)
        parser.add_argument("--seed", metavar="N", type=int, default=0, help="for the order of the options")
        parser.add_argument("--repeat", metavar="N", type=int, default=1, help="ask each case N times, in other orders")
        parser.add_argument("--report", metavar="FILE.html", help="also write the figures as one page")
    if command in ("review", "resume"):
        parser.add_argument("--format", metavar="FORM", help="of a review: text, json, github, markdown or sarif")
    groups = {name: parser.add_argument_group(name) for name in dict.fromkeys(o.group for o in OPTIONS.values())}
    for name, option in _offered(command).items():
        if name == "topic" and asking:
            parser.usage = 'council ask "QUESTION" [options]'
            groups[option.group].add_argument("topic", metavar="QUESTION", nargs="?", help="what you want to know")
            continue
        about = option.help + (f": {', '.join(option.choices)}" if option.choices else "") + _MORE_HELP.get(name, "")
        if name == "mode":
            about += f" (default {'auto' if asking else 'debate'})"
        value = {"metavar": option.placeholder} if option.placeholder else {}
        reading = _READING["texts" if name == "context" else option.kind]
        if option.kind == "switch" and default_of(name) is None:  # the user's defaults may turn it on
            reading = {"action": BooleanOptionalAction}
        parser.flag(flag(name), about, groups[option.group], dest=name, default=None, **value, **reading)
    parser.flag(*ENV_FILE[:2], groups[ACCESS], **ENV_FILE[2])
    parser.flag("--dry-run", "show the plan and its cost, and call nothing", groups[MONEY])
    groups[MONEY].add_argument("--yes", "-y", action="store_true", help="do not ask before spending")
    if command not in ("review", "rules", "eval"):
        parser.flag("--stdout", "print the packet; write it only if --out is given", groups[RESULT])
    parser.flag("--json", "print the whole record, or the plan, as JSON", groups[RESULT])


def to_request(args: Namespace, cwd: Path) -> Request:
    given = given_options(args)
    if given.get("out") == "-":
        raise BadInput("To print the packet, use --stdout.")
    if "-" in listed(given.get("context_files", ())) and sys.stdin:  # read once, for every attempt of the run
        from councilkit.briefing.sources import read_stream

        given["piped"] = read_stream(sys.stdin.buffer, "standard input")
    asking = args.command == "ask"
    if args.command == "continue":
        given |= {"topic": "", "continues": args.continues}
    if args.command == "eval":
        return Request(**given, topic="", write_packet=False, needs_goal=False, no_prior=True, cwd=cwd)
    if args.command == "rules":
        given |= {"topic": "", "rules_for": args.rules_for}
        return Request(**given, write_packet=False, needs_goal=False, command=_to_finish(args.words), cwd=cwd)
    if args.command == "review":
        given |= {"topic": "", "review_base": args.base, "fail_on": args.fail_on}
        return Request(**given, write_packet=False, needs_goal=False, command=_to_finish(args.words), cwd=cwd)
    return Request(
        **given,
        write_packet=not (asking or args.stdout),
        needs_goal=not asking,
        default_mode="auto" if asking else "debate",
        command=_to_finish(args.words),
        cwd=cwd,
    )


def given_options(args: Namespace) -> dict[str, Any]:
    given = {name: value for name in _offered(args.command) if (value := getattr(args, name)) is not None}
    if "assign" in given:
        given["assign"] = _assignments(args.assign)
    if "context" in given:
        given["context"] = "\n\n".join(args.context)
    if "timeout" in given:
        given["timeout"] = float(positive("timeout", args.timeout.strip().removesuffix("s")))
    return given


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
    """The command that finishes this run: the same one without --fresh and the token, which is never stored."""
    kept = [
        word
        for before, word in zip(["", *words], words, strict=False)
        if word != "--fresh" and before != "--gateway-token" and not word.startswith("--gateway-token")
    ]
    return [*([sys.executable, sys.argv[0]] if sys.argv[0].endswith(".py") else ["council"]), *kept]
