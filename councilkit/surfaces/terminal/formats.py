"""Findings in the forms that people and CI systems read. Their words come from files and models, and stay text."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import quote

from councilkit import __version__
from councilkit.packets.markdown import cell, code, literal
from councilkit.support.errors import BadInput
from councilkit.support.text import one_line
from councilkit.support.values import choose
from councilkit.surfaces.terminal.output import out, out_json

FORMATS = ("text", "json", "github", "markdown", "sarif")
_MARKDOWN_LIMIT = 60_000  # a comment on GitHub holds 65,536 characters


@dataclass(frozen=True, kw_only=True)
class Remark:
    level: Literal["error", "warning", "note"]
    file: str  # from the repository's root
    line: int | None
    message: str
    rule: str  # its kind, in a word


@dataclass(kw_only=True)
class Report:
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


def _place(remark: Remark) -> str:
    return one_line(f"{remark.file}:{remark.line}" if remark.line else remark.file)


def _inert(line: str) -> str:
    """A CI runner obeys `::name::` at the start of a line, and `##[name]` anywhere in one."""
    return re.sub(r"^:(?=:)", ": ", one_line(line)).replace("##[", "## [")


def _text(report: Report) -> list[str]:
    lines = [f"{_place(remark)}: {remark.level}: {remark.message}" for remark in report.remarks]
    return list(map(_inert, [*lines, report.summary]))


def _github(report: Report) -> list[str]:
    lines = []
    for remark in report.remarks:
        facts = {"file": remark.file, "line": remark.line, "title": f"{report.title} ({remark.rule})"}
        given = ",".join(f"{name}={_escaped(str(value), ':,')}" for name, value in facts.items() if value)
        level = "notice" if remark.level == "note" else remark.level
        lines.append(f"::{level} {given}::{_escaped(one_line(remark.message))}")
    return [*lines, _inert(report.summary) if report.complete else f"::error::{_escaped(one_line(report.summary))}"]


def _escaped(text: str, also: str = "") -> str:
    return re.sub(f"[%\r\n{also}]", lambda found: f"%{ord(found[0]):02X}", text)


def _markdown(report: Report) -> list[str]:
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
    """In a comment, `@name` would call somebody, so a word joiner follows the sign."""
    return literal(re.sub(r"(?<!\w)@(?=\w)", "@\u2060", one_line(text, 2000)))


def _sarif(report: Report) -> dict[str, Any]:
    rules = [{"id": rule} for rule in dict.fromkeys(remark.rule for remark in report.remarks)]
    told = {"level": "note" if report.complete else "error", "message": {"text": report.summary}}
    run = {
        "tool": {"driver": {"name": report.title, "version": __version__, "rules": rules}},
        "invocations": [{"executionSuccessful": report.complete, "toolExecutionNotifications": [told]}],
        "results": list(map(_result, report.remarks)),
    }
    return {"$schema": "https://json.schemastore.org/sarif-2.1.0.json", "version": "2.1.0", "runs": [run]}


def _result(remark: Remark) -> dict[str, Any]:
    place = {
        "artifactLocation": {"uri": quote(remark.file, errors="surrogateescape")},
        "region": {"startLine": max(remark.line or 1, 1)},  # GitHub shows no result without a line
    }
    return {
        "ruleId": remark.rule,
        "level": remark.level,
        "message": {"text": re.sub(r"[\[\]]", r"\\\g<0>", one_line(remark.message))},  # brackets would make a link
        "locations": [{"physicalLocation": place}] if remark.file else [],
    }
