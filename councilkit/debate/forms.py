"""The shape of each kind of reply, as a JSON schema for the engines that can enforce one."""

from collections.abc import Sequence
from typing import Any, Literal

from councilkit.model.brief import Brief
from councilkit.model.choices import SEVERITIES
from councilkit.model.experiments import MAX_RUNS
from councilkit.model.exploring import VERBS

Form = Literal[
    "prose",
    "requests",
    "ballot",
    "findings",
    "rules",
    "scores",
    "ranking",
    "options",
    "verdict",
    "comparison",
    "synthesis",
    "report",
]
VERDICTS = ("verdict", "comparison", "synthesis", "report")
CRITERIA = ("accuracy", "completeness", "practicality", "insight")
MARKS = range(1, 6)  # for the owner's criteria
COMPARISON = ("agreement", "complement", "conflict")


def must_decide(form: Form, brief: Brief) -> bool:
    """Whether the chair must name a winner. A Delphi report never must, nor a synthesis with no options."""
    return form == "verdict" or (form != "report" and bool(brief.options))


def _object(**properties: Any) -> dict[str, Any]:
    return {"type": "object", "properties": properties, "required": list(properties), "additionalProperties": False}


def schema(
    form: Form,
    brief: Brief,
    word_limit: int | None,
    labels: Sequence[str] = (),
    *,
    with_prose: bool = True,
    may_ask: bool = False,
) -> dict[str, Any]:
    """The JSON schema of a reply. A `word_limit` bounds every string and list, since small models do not stop."""

    def text(share: float, least: int = 0) -> dict[str, Any]:
        bound = {"maxLength": int(word_limit * 6 * share)} if word_limit else {}
        return {"type": "string", "minLength": least, **bound}

    def some(item: dict[str, Any], most: int, least: int = 0) -> dict[str, Any]:
        return {"type": "array", "items": item, "minItems": least, "maxItems": max(1, least) if word_limit else most}

    line = text(0.3)
    option = {"type": "string", "enum": list(brief.options)} if brief.options else text(0.1, least=2)
    # Held to a list of options with no word of its own first, a small model votes against its own paper.
    position = {} if with_prose else {"position": text(0.12)}
    if form in ("prose", "rules"):
        return {}
    verbs = VERBS[:3] if word_limit else VERBS
    asking = {verb: {"type": "array", "items": text(0.25), "maxItems": 4} for verb in verbs}
    probe = _object(claim=line, files=some(_object(name=text(0.1), text=text(2)), 3), command=line)
    run = {"run": some(probe, MAX_RUNS)} if brief.may_run else {}
    if form == "requests":
        return _object(**asking, **run, **({} if word_limit else {"done": {"type": "boolean"}}))
    against = {"decision": line, "quote": line} if form == "findings" else {}
    against |= {"experiment": text(0.1)} if brief.may_reproduce else {}
    severity = {"type": "string", "enum": list(SEVERITIES)}
    findings = some(_object(file=line, line={"type": "integer"}, severity=severity, **against, message=line), 10)
    if form == "findings":
        return _object(findings=findings)
    more: dict[str, Any] = {} if word_limit else {"ready": {"type": "boolean"}, "needs": some(line, 3)}
    if brief.is_code_review and not word_limit:
        more["findings"] = findings
    if may_ask and not word_limit:
        more |= asking | run
    if brief.criteria:
        sheet = _object(**{name: {"type": "integer", "enum": list(MARKS)} for name in brief.criteria})
        any_option = {"type": "object", "additionalProperties": sheet}
        more["scores"] = _object(**dict.fromkeys(brief.options, sheet)) if brief.options else any_option
    if form == "ballot":
        quotes = {"quotes": some(line, 3)} if brief.evidence else {}
        moved = {} if word_limit else {"moved_by": line}
        return _object(**position, option=option, objection=line, would_change=line, **quotes, **moved, **more)
    if form == "ranking":
        ranking = {"type": "array", "items": option, "minItems": 1, "maxItems": 3}
        return _object(ranking=ranking, objection=line, would_change=line, **more)
    if form == "scores":
        marks = _object(**{name: {"type": "integer", "enum": list(range(1, 11))} for name in CRITERIA})
        return _object(scores=_object(**dict.fromkeys(labels, marks)), disputes=some(line, 4))
    if form == "options":
        row = _object(name=option, also_called=some(option, 8), pros=some(line, 5), cons=some(line, 5))
        return _object(options=some(row, 16, least=max(len(brief.options), 2)))

    verdict = {name: some(line, 6) for name in COMPARISON} if form == "comparison" else {}
    verdict |= {
        **position,
        "decision": option if must_decide(form, brief) else {"anyOf": [option, {"type": "null"}]},
        "tldr": text(0.5, least=10),
        **({"recommendation": text(1, least=20)} if with_prose else {}),
        "next_step": line,
        "open_questions": some(line, 4),
    }
    if not word_limit:
        verdict |= {
            "options": some(
                _object(name=option, also_called=some(line, 8), pros=some(line, 3), cons=some(line, 3), why_not=line),
                16,
            ),
            "situation": line,
            "drivers": some(line, 4),
            "consequences": some(line, 4),
            "answers": some(_object(role=line, answer=line), 16),
            "quotes": some(line, 3),
            "reversibility": line,
            "tripwires": some(_object(signal=line, threshold=line, action=line), 3),
            "revisit_in_days": {"type": "integer"},
        }
    return _object(**verdict)
