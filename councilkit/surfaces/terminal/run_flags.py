"""The flags of a run, and the Request that they make. Most of them are the options in model/request.py."""

import sys
from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from councilkit.model.choices import SEVERITIES
from councilkit.model.request import ACCESS, MONEY, OPTIONS, QUESTION, RESULT, Request, default_of, options_for
from councilkit.support.errors import BadInput
from councilkit.support.text import listed, role_name
from councilkit.support.values import positive
from councilkit.surfaces.terminal.commands import ENV_FILE, YES, Flag
from councilkit.surfaces.wording import flag


class _Takes(NamedTuple):
    """What a command takes."""

    options: str  # of a Request, by name
    flags: Sequence[Flag] = ()  # its own
    usage: str | None = None


def _all_but(names: str) -> str:
    return " ".join(name for name in options_for("terminal") if name not in names.split())


_CALLING = (
    "tier assign effort temperature language allow_secrets keys backend gateway_url gateway_token gateway_agent"
    " timeout max_cost allow_unpriced fresh"
)
_SETTLED_BY_THE_PACKET = (
    "topic goal options mode members preset rounds no_chair follow supersedes amends slug out force"
)
_FORMAT = Flag("--format", "of a review: text, json, github, markdown or sarif", "FORM")
_FAIL_ON: dict[str, Any] = {"action": "store", "type": str.lower, "choices": (*SEVERITIES, "never"), "default": "high"}
_ARMS = "single, vote, a mode, or a mode with +explore or +experiments (default single,vote,debate)"
_TAKES = {
    None: _Takes(_all_but(""), usage="council --goal TEXT --topic TEXT [options]\n       council COMMAND [options]"),
    "ask": _Takes(_all_but("topic"), usage='council ask "QUESTION" [options]'),
    "continue": _Takes(
        f"answers {_all_but(_SETTLED_BY_THE_PACKET)}",
        [Flag("continues", "a path or a slug", "PACKET")],
        "council continue PACKET [--answer TEXT ...] [options]",
    ),
    "review": _Takes(
        f"members {_CALLING} explore_rounds explore_tokens explore explore_in experiments",
        [
            Flag("--base", "the branch that the change is to go into", "REF", required=True, dest="review_base"),
            Flag("--fail-on", "exit 6 at this severity or above (default high)", **_FAIL_ON),
            _FORMAT,
        ],
    ),
    "rules": _Takes(
        f"context context_files {_CALLING}",
        [Flag("rules_for", "a packet or an ADR: its path or its slug", "DECISION", nargs="+")],
        "council rules DECISION... [options]",
    ),
    "eval": _Takes(
        f"members {_CALLING} explore_rounds explore_tokens preset rounds",
        [
            Flag("cases", "a file with one case a line", "CASES", nargs="?"),
            Flag("--from-packets", "make cases of this repository's accepted decisions"),
            Flag("--arms", _ARMS, "A,B", action="append", default=[]),
            Flag("--seed", "for the order of the options", "N", type=int, default=0),
            Flag("--repeat", "ask each case N times, in other orders", "N", type=int, default=1),
            Flag("--report", "also write the figures as one page", "FILE.html"),
        ],
        "council eval CASES.jsonl [options]\n       council eval --from-packets [options]",
    ),
    "resume": _Takes(
        "assign gateway_token timeout max_cost", [Flag("run", "as `council history` lists it", "ID"), _FORMAT]
    ),
}
# A switch, a text and an amount need no entry. An amount stays as typed, so that $2 and 90s are taken.
_READING: dict[str, dict[str, Any]] = {
    "count": {"type": int},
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


def add_run_flags(parser: ArgumentParser, command: str | None) -> None:
    options, own_flags, parser.usage = _TAKES[command]
    for own in own_flags:
        own.add_to(parser)
    groups = {name: parser.add_argument_group(name) for name in dict.fromkeys(o.group for o in OPTIONS.values())}
    if command == "ask":
        Flag("topic", "what you want to know", "QUESTION", nargs="?").add_to(groups[QUESTION])
    for name in options.split():
        _flag_of(name, command).add_to(groups[OPTIONS[name].group])
    ENV_FILE.add_to(groups[ACCESS])
    Flag("--dry-run", "show the plan and its cost, and call nothing").add_to(groups[MONEY])
    YES.add_to(groups[MONEY])
    if command not in ("review", "rules", "eval"):
        Flag("--stdout", "print the packet; write it only if --out is given").add_to(groups[RESULT])
    Flag("--json", "print the whole record, or the plan, as JSON").add_to(groups[RESULT])


def _flag_of(name: str, command: str | None) -> Flag:
    option = OPTIONS[name]
    about = option.help + (f": {', '.join(option.choices)}" if option.choices else "") + _MORE_HELP.get(name, "")
    if name == "mode":
        about += f" (default {'auto' if command == 'ask' else 'debate'})"
    reading = _READING.get("texts" if name == "context" else option.kind, {})
    if option.kind == "switch" and default_of(name) is None:  # the user's defaults may turn it on
        reading = {"action": BooleanOptionalAction}
    return Flag(flag(name), about, option.placeholder, dest=name, default=None, **reading)


def to_request(args: Namespace, cwd: Path) -> Request:
    given: dict[str, Any] = {"topic": ""} | given_options(args)
    if given.get("out") == "-":
        raise BadInput("To print the packet, use --stdout.")
    if "-" in listed(given.get("context_files", ())) and sys.stdin:  # read once, for every attempt of the run
        from councilkit.briefing.sources import read_stream

        given["piped"] = read_stream(sys.stdin.buffer, "standard input")
    if args.command == "eval":
        return Request(**given, write_packet=False, needs_goal=False, no_prior=True, cwd=cwd)
    deciding = args.command in (None, "continue")
    return Request(
        **given,
        write_packet=deciding and not args.stdout,
        needs_goal=deciding,
        default_mode="auto" if args.command == "ask" else "debate",
        command=_to_finish(args.words),
        cwd=cwd,
    )


def given_options(args: Namespace) -> dict[str, Any]:
    """The fields of a Request that were typed."""
    fields = (*OPTIONS, "review_base", "fail_on", "rules_for")
    given = {name: value for name, value in vars(args).items() if name in fields and value is not None}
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
