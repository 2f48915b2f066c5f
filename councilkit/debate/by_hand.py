"""A reply that comes by relay. It costs nothing to correct, so one that cannot be read is sent back with the reason.

A person writes labelled lines, such as `Vote: Postgres`, where a model writes JSON.
"""

import json
import re
from collections.abc import Mapping, Sequence
from typing import Any, cast

from councilkit.debate.findings import read_findings
from councilkit.debate.forms import CRITERIA, VERDICTS, Form, must_decide
from councilkit.debate.replies import (
    NOTHING,
    read_ballot,
    read_options,
    read_proposal,
    read_scores,
    read_verdict,
    split_reply,
)
from councilkit.debate.requests import asks_readably
from councilkit.debate.tally import match_option
from councilkit.model.brief import Brief
from councilkit.model.choices import SEVERITIES
from councilkit.model.exploring import VERBS
from councilkit.model.plan import Prompt
from councilkit.support.errors import BadInput

_LABELS = {
    "ballot": "vote|objection|would change if|needs|quote|scores? [^:]+",
    "ranking": "ranking|objection|would change if|needs|scores? [^:]+",
    "scores": "scores? [^:]+",
    "findings": "findings?",
    "requests": "read|search|list|symbol|history",
    "options": "option|for|against",
    "verdict": "decision|summary|next step|question",
}
_RUNS_ON = ("objection", "would change if", "summary", "next step")  # an editor may have wrapped these
Lines = Sequence[tuple[str, str]]


def read_by_hand(text: str, prompt: Prompt, brief: Brief, *, from_person: bool) -> str:
    """The reply as a model would have written it. BadInput says what is wrong with it."""
    if not text.strip():
        raise BadInput("It is empty.")
    lacking = _lacking(text, prompt, brief)
    if lacking and from_person and prompt.form != "rules":
        prose, lines = _labelled(text, "verdict" if prompt.form in VERDICTS else prompt.form)
        data = json.dumps(_as_object(prose, lines, prompt, brief), ensure_ascii=False)
        text = data if prompt.form in VERDICTS else f"{prose}\n\n```json\n{data}\n```"
        lacking = _lacking(text, prompt, brief)
    if lacking:
        raise BadInput(f"It must end with one whole JSON object that has {lacking}.")
    return text


def _lacking(text: str, prompt: Prompt, brief: Brief) -> str:
    """What the reply's JSON must have and does not. Empty if the reply can be read."""
    data, form = split_reply(text)[1], cast(Form, prompt.form)
    if form in VERDICTS and not read_verdict(data, brief, form):
        return '"decision", "tldr" and "recommendation"'
    if form in ("ballot", "ranking") and not read_ballot(data, brief, ranked=form == "ranking"):
        return '"ranking"' if form == "ranking" else '"option", with one vote'
    if form == "scores" and not read_scores(data, prompt.labels):
        return f'"scores", with four marks from 1 to 10 for each of {", ".join(prompt.labels)}'
    if form == "findings" and read_findings(data) is None:
        return '"findings", each with its "severity" and "message"; [] is none'
    if form == "rules" and read_proposal(data) is None:
        return '"directives" and "rules"; [] is none'
    if form == "options" and not read_options(data):
        return '"options", each with its "name"'
    if form == "requests" and not asks_readably(text, data):
        return '"read", "grep" or "list"; {} asks for nothing'
    return ""


def _labelled(text: str, form: str) -> tuple[str, Lines]:
    """The prose, and each labelled line as its label and its value."""
    pattern = re.compile(rf"[ \t]{{0,3}}(?:[-*] )?[*_]*({_LABELS[form]})[*_]* ?[:：][*_]*(.*)", re.IGNORECASE)
    prose, lines, runs_on = [], list[tuple[str, str]](), False
    for line in text.split("\n"):
        if match := pattern.fullmatch(line):
            first, _, rest = match[1].partition(" ")
            label = f"score {rest.strip('*_ ')}" if first.lower().startswith("score") else match[1].lower()
            lines.append((label, match[2].strip()))
            runs_on = label in _RUNS_ON
        elif runs_on := runs_on and bool(line.strip()):
            lines[-1] = (lines[-1][0], f"{lines[-1][1]} {line.strip()}".strip())
        else:
            prose.append(line)
    return "\n".join(prose).strip(), [(label, value) for label, value in lines if value]


def _as_object(prose: str, lines: Lines, prompt: Prompt, brief: Brief) -> Mapping[str, Any]:
    def every(label: str) -> list[str]:
        return [value for name, value in lines if name == label]

    def only(label: str) -> str:
        if len(values := set(every(label))) != 1:
            raise BadInput(f'It needs one line that starts "{label.capitalize()}:", and has {len(values) or "none"}.')
        return values.pop()

    if prompt.form == "requests":
        return {verb: every("search" if verb == "grep" else verb) for verb in VERBS}
    if prompt.form == "findings":
        return {"findings": _findings(lines)}
    if prompt.form == "scores":
        sheet = {label.upper(): marks for label, marks in _marks(lines, CRITERIA, 10).items()}
        if missing := [label for label in prompt.labels if label not in sheet]:
            raise BadInput(f'It needs a line that starts "Score {missing[0]}:".')
        return {"scores": sheet}
    if prompt.form == "options":
        return {"options": _options(lines)}
    if prompt.form in VERDICTS:
        decides = every("decision") or must_decide(cast(Form, prompt.form), brief)
        reasons = prose or only("summary")
        return {
            "decision": _option(only("decision"), brief) if decides else None,
            "tldr": " ".join(every("summary")) or reasons.partition("\n\n")[0],
            "recommendation": reasons,
            "next_step": " ".join(every("next step")),
            "open_questions": every("question"),
        }
    if prompt.form == "ranking":
        vote: dict[str, Any] = {"ranking": [_option(name, brief) for name in only("ranking").split(">")]}
    else:
        vote = {"option": _option(only("vote"), brief)}
    return vote | {
        "objection": " ".join(every("objection")),
        "would_change": " ".join(every("would change if")),
        "quotes": every("quote"),
        "ready": all(need.lower().rstrip(".") in NOTHING for need in every("needs")),
        "needs": every("needs"),
        "scores": _marks(lines, list(brief.criteria), 5) if brief.criteria else {},
    }


def _findings(lines: Lines) -> list[dict[str, str]]:
    rows = [[part.strip() for part in value.split("|", 4)] for _, value in lines if value.lower().strip(".") != "none"]
    if not lines or any(len(row) != 5 or row[1].lower() not in SEVERITIES for row in rows):
        raise BadInput('It needs "Findings: none", or lines like "Finding: FILE:LINE | high | DECISION | QUOTE | WHY".')
    keys = ("file", "line", "severity", "decision", "quote", "message")
    return [dict(zip(keys, (*place.rpartition(":")[::2], *rest), strict=True)) for place, *rest in rows]


def _option(typed: str, brief: Brief) -> str:
    option = match_option(typed.strip(), brief.options) if brief.options else typed.strip()
    if not option:
        raise BadInput(f"'{typed.strip()}' is not one of the options: {'; '.join(brief.options)}.")
    return option


def _marks(lines: Lines, names: Sequence[str], most: int) -> dict[str, dict[str, int]]:
    sheet = {}
    for label, value in lines:
        if subject := label.partition("score ")[2]:
            marks = re.split(r"[\s,;]+", value.rstrip("."))
            if len(marks) != len(names) or not set(marks) <= set(map(str, range(1, most + 1))):
                raise BadInput(
                    f'"Score {subject}:" needs a whole number from 1 to {most} for each of {", ".join(names)}.'
                )
            sheet[subject] = dict(zip(names, map(int, marks), strict=True))
    return sheet


def _options(lines: Lines) -> list[dict[str, Any]]:
    rows: list[dict[str, Any]] = []
    for label, value in lines:
        if label == "option":
            rows.append({"name": value, "pros": [], "cons": []})
        elif rows:
            rows[-1]["pros" if label == "for" else "cons"].append(value)
    if not rows:
        raise BadInput('It needs a line that starts "Option:" for each option.')
    return rows
