"""Findings in the forms that people and CI systems read. Their words come from files and models, and stay text."""

import os
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any, Literal, NamedTuple
from urllib.parse import quote

from councilkit import __version__
from councilkit.support.errors import BadInput
from councilkit.support.text import one_line, plain
from councilkit.support.values import choose
from councilkit.surfaces.terminal.output import out, out_json

FORMATS = ("text", "json", "github", "markdown", "sarif")
_MARKDOWN_LIMIT = 60_000  # a comment on GitHub holds 65,536 characters
_MEANINGS = {
    "changed": "A file that an accepted decision rests on has changed.",
    "gone": "A file that an accepted decision rests on is gone.",
    "quote": "A passage that an accepted decision quotes is gone.",
    "governed": "An accepted decision governs this file.",
    "edited": "The change alters or removes an accepted decision.",
    "scope": "A decision's scope has lost its files.",
    "rule": "The code breaks a rule of an accepted decision.",
    "outdated": "A file that tells coding agents of the decisions is not current.",
    "waiver": "The change waives a rule or a decision.",
    "tripwire": "A reading is past the limit at which a decision is to be reopened.",
    "against-decision": "Reviewers find that the change goes against an accepted decision.",
    "unverified": "A reviewer's finding whose place or quote could not be confirmed.",
    "left-out": "A governed file was not shown to the reviewers.",
}
_HELP = "Read the decision with `council show`. Follow it, accept it again if it still holds, or supersede it."


class Remark(NamedTuple):
    """One finding of `check` or `review`, ready to print."""

    level: Literal["error", "warning", "note"]
    rule: str  # its kind, in a word
    file: str  # from the repository's root
    message: str
    line: int | None = None


class Report(NamedTuple):
    title: str  # the command, such as "council check"
    remarks: Sequence[Remark]
    summary: str  # one sentence, said also when there are no remarks
    data: Mapping[str, Any]  # what JSON gives
    complete: bool = True  # False if part of the work failed, so that no remarks do not mean a clean result


def choose_format(typed: str | None, *, as_json: bool = False) -> str:
    form = choose("format", typed, FORMATS, "format") if typed is not None else "json" if as_json else "text"
    if as_json and form != "json":
        raise BadInput(f"Use --json or --format {form}, not both.")
    return form


def print_report(report: Report, form: str) -> None:
    if form in ("json", "sarif"):
        out_json(report.data if form == "json" else _sarif(report))
    else:
        out("\n".join({"text": _text, "github": _github, "markdown": _markdown}[form](report)))
    # GitHub shows ten annotations of each level, so all of them also go on the job's page.
    if form == "github" and (page := os.environ.get("GITHUB_STEP_SUMMARY")):
        with suppress(OSError), Path(page).open("a", encoding="utf-8", errors="replace") as file:
            file.write(plain("\n".join(_markdown(report))) + "\n\n")


def _place(remark: Remark) -> str:
    """FILE:LINE, on one line. Not by `one_line`, since two spaces in a row may be part of the name."""
    return re.sub(r"[^\S ]", " ", plain(f"{remark.file}:{remark.line}" if remark.line else remark.file)).strip()


def _inert(line: str) -> str:
    """The line with a CI runner's commands broken up: `::name::` at its start, and `##[name]` anywhere."""
    return re.sub(r"^:(?=:)", ": ", line).replace("##[", "## [")


def _text(report: Report) -> list[str]:
    lines = [f"{_place(remark)}: {remark.level}: {one_line(remark.message)}" for remark in report.remarks]
    return list(map(_inert, [*lines, one_line(report.summary)]))


def _github(report: Report) -> list[str]:
    """The report as GitHub's annotations.

    GitHub shows ten of a level, and only logs the messages of the rest. So a message has its place too, and an
    incomplete report says so first.
    """
    summary = one_line(report.summary)
    lines = [] if report.complete else [f"::error::{_escaped(summary)}"]
    for remark in report.remarks:
        facts = {"file": remark.file, "line": remark.line, "title": f"{report.title} ({remark.rule})"}
        given = ",".join(f"{name}={_escaped(str(value), ':,')}" for name, value in facts.items() if value)
        level = "notice" if remark.level == "note" else remark.level
        message = f"{_place(remark)}: {one_line(remark.message)}"
        lines.append(f"::{level} {given}::{_escaped(message)}")
    return [*lines, _inert(summary)] if report.complete else lines


def _escaped(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", text)


def _markdown(report: Report) -> list[str]:
    from councilkit.packets.markdown import cell, code  # its parser is slow to import

    lines, room = [f"### {report.title}", "", _words(report.summary)], _MARKDOWN_LIMIT
    if report.remarks:
        lines += ["", "| Level | Where | Finding |", "| --- | --- | --- |"]
    for at, remark in enumerate(report.remarks):
        row = f"| {remark.level} | {cell(code(_place(remark) or '-'))} | {cell(_words(remark.message))} |"
        if (room := room - len(row) - 1) < 0:
            return [*lines, "", f"And {len(report.remarks) - at} more."]
        lines.append(row)
    return lines


def _words(text: str) -> Any:
    """Text escaped for a Markdown comment. A word joiner follows each `@`, so that nobody is notified."""
    from councilkit.packets.markdown import literal

    return literal(re.sub(r"(?<!\w)@(?=\w)", "@\u2060", one_line(text, 2000)))


def _sarif(report: Report) -> dict[str, Any]:
    rules = [_described(rule) for rule in dict.fromkeys(remark.rule for remark in report.remarks)]
    told = {"level": "note" if report.complete else "error", "message": {"text": report.summary}}
    run = {
        "tool": {"driver": {"name": report.title, "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": report.complete, "toolExecutionNotifications": [told]}],
        "results": list(map(_result, report.remarks)),
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _described(rule: str) -> dict[str, Any]:
    meaning = {"text": _MEANINGS.get(rule.partition("/")[0], f"A recorded decision needs a look ({rule}).")}
    return {"id": rule, "shortDescription": meaning, "fullDescription": meaning, "help": {"text": _HELP}}


def _result(remark: Remark) -> dict[str, Any]:
    place = {
        "artifactLocation": {"uri": quote(remark.file, errors="surrogateescape")},
        "region": {"startLine": max(remark.line or 1, 1)},  # GitHub shows no result without a line
    }
    identity = "\0".join([remark.rule, remark.file, remark.message]).encode(errors="replace")  # the same if lines move
    return {
        "ruleId": remark.rule,
        "level": remark.level,
        "message": {"text": re.sub(r"[\[\]]", r"\\\g<0>", one_line(remark.message))},  # brackets would make a link
        "locations": [{"physicalLocation": place}],
        "partialFingerprints": {"council/v1": sha256(identity).hexdigest()},
    }
