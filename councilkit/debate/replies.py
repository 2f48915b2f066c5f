"""Reading what a seat wrote. Only the last JSON object counts; prose is never searched for a vote."""

import re
from collections.abc import Mapping, Sequence
from math import isfinite
from typing import Any

from councilkit.debate.forms import COMPARISON, CRITERIA, MARKS, Form, must_decide
from councilkit.debate.objects import STATES_A_VOTE, VOTE_KEYS, key_name, last_object
from councilkit.debate.tally import match_option
from councilkit.model.brief import Brief
from councilkit.model.debate import Ballot, Option, Tripwire, Verdict
from councilkit.model.exploring import VERBS
from councilkit.support.text import fold, one_line, plain, role_name

MAX_OPTION = 200
MAX_NEEDS = 5
MAX_GLOBS = 20
NOTHING = ("none", "nothing", "n/a")
_WRAPPERS = ("ballot", "verdict", "vote", "response", "result")


def split_reply(text: str, *, cut: bool = False) -> tuple[str, dict[str, Any]]:
    """The prose, and the last JSON object, whatever its keys. In a reply that was cut, nothing is mended."""
    found = last_object(text, mend=not cut)
    if found is None:
        return text, {}
    start, end, data = found
    left, right = text[:start].rpartition("\n")[2].strip(), text[end:].partition("\n")[0].strip()
    in_a_sentence = left and right and not left.startswith(("```", "~~~")) and re.search(r"\w", right)
    if in_a_sentence or STATES_A_VOTE.search(text, end):
        return text, {}
    before, fenced = re.subn(r"(?:```|~~~)[`~]{0,8}[ \t]*\w{0,10}\Z", "", text[:start].rstrip()[-30:])
    before, after = text[:start].rstrip()[:-30] + before, text[end:].strip()
    after = after.lstrip("`~").strip() if fenced else after
    if cut and after:  # the reply went on past this object, and was cut before its ballot
        return text, {}
    data = _unwrapped(_named(data))
    prose = "\n\n".join(filter(None, [before.rstrip(), _text(data.get("paper")), after]))
    return prose, data


def _named(data: Mapping[str, Any]) -> dict[str, Any]:
    return {key_name(key): value for key, value in data.items()}


def _unwrapped(data: dict[str, Any]) -> dict[str, Any]:
    """A form that was sent under one key, such as `{"ballot": {...}}`, with at most its paper beside it."""
    keys = data.keys() - {"paper"}
    if len(keys) != 1 or not isinstance(data[key := keys.pop()], dict) or key in (*VOTE_KEYS, "scores"):
        return data
    inner = _named(data[key])
    if key in _WRAPPERS or inner.keys() & {*VOTE_KEYS, *VERBS, "options", "scores", "tldr"}:
        return {name: value for name, value in data.items() if name != key} | inner
    return data


def _text(value: Any) -> str:
    return plain(value).strip() if isinstance(value, str) else ""


def as_list(value: Any) -> list[Any]:
    """The value as a list. A model may send a list's only item bare."""
    return value if isinstance(value, list) else [value]


def texts(value: Any) -> tuple[str, ...]:
    """A list of strings, also where a model sent one string, or wrapped each in an object."""
    items = (item.values() if isinstance(item, dict) else [item] for item in as_list(value))
    lines = (" ".join(filter(None, map(_text, parts))) for parts in items)
    return tuple(filter(None, lines))


def _name(value: Any) -> str:
    """An option's name from a reply. A list of one gives its item, and a longer list gives ""."""
    return one_line(_text(value[0] if isinstance(value, list) and len(value) == 1 else value), MAX_OPTION)


def _rows(value: Any) -> list[dict[str, Any]]:
    return [row for row in value if isinstance(row, dict)] if isinstance(value, list) else []


def _items(value: Any) -> list[tuple[Any, Any]]:
    return list(value.items()) if isinstance(value, dict) else []


def spell_numbers(data: Mapping[str, Any], options: Sequence[str]) -> dict[str, Any]:
    """The reply with short votes written out: `16` as the option "16", and `B` as "B: Redis".

    Any other number may be a place in the list, so is no vote.
    """

    def spelled(value: Any) -> Any:
        if isinstance(value, list):
            return [item if isinstance(item, list) else spelled(item) for item in value]
        if isinstance(value, str):
            option = match_option(value, options)
            return option if option and fold(option) != fold(value) else value
        same = [name for name in options if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", name) and float(name) == value]
        if not same and isinstance(value, int) and 0 <= value < 100 and (option := match_option(str(value), options)):
            same = [option]
        return same[0] if len(same) == 1 and not isinstance(value, bool) else value

    return {key: spelled(value) if key in VOTE_KEYS else value for key, value in data.items()}


def read_ballot(data: Mapping[str, Any], brief: Brief, *, ranked: bool = False) -> Ballot | None:
    data = spell_numbers(data, brief.options)
    ranking = [_name(name) for entry in texts(data.get("ranking")) for name in entry.split(" > ")] if ranked else []
    choices = ranking or [_name(data.get("option"))]
    if not choices[0]:
        return None
    needs = [one_line(need, 300) for need in texts(data.get("needs")) if need.lower().rstrip(".") not in NOTHING]
    return Ballot(
        option=choices[0],
        objection=_text(data.get("objection")),
        would_change=_text(data.get("would_change")),
        quotes=texts(data.get("quotes")),
        moved_by=_text(data.get("moved_by")),
        ranking=tuple(choices) if ranked else (),
        ready=str(data.get("ready")).strip().lower() not in ("false", "no"),
        needs=tuple(needs[:MAX_NEEDS]),
        scores=_marks(data.get("scores"), brief),
    )


def _marks(given: Any, brief: Brief) -> dict[str, dict[str, float]]:
    """The scores that can be read, under the owner's names for the options and the criteria."""
    criteria = {fold(name): name for name in brief.criteria}
    sheet: dict[str, dict[str, float]] = {}
    for typed, row in _items(given):
        option = match_option(typed, brief.options) if brief.options else one_line(typed, MAX_OPTION)
        for name, value in _items(row):
            mark = re.fullmatch(r"\s*([0-9](?:\.[0-9]+)?)(?:\s*/\s*5)?\s*", str(value))
            if option and mark and fold(name) in criteria and MARKS[0] <= float(mark[1]) <= MARKS[-1]:
                sheet.setdefault(option, {})[criteria[fold(name)]] = float(mark[1])
    return sheet


def read_options(data: Mapping[str, Any]) -> tuple[Option, ...]:
    return tuple(
        Option(
            _name(row["name"]),
            tuple(map(_name, texts(row.get("also_called")))),
            _text(row.get("why_not")),
            texts(row.get("pros")),
            texts(row.get("cons")),
        )
        for row in _rows(data.get("options"))
        if _name(row.get("name"))
    )


def read_verdict(data: Mapping[str, Any], brief: Brief, form: Form) -> Verdict | None:
    data, may_abstain = spell_numbers(data, brief.options), not must_decide(form, brief)
    decision, tldr = _name(data.get("decision")), _text(data.get("tldr"))
    if may_abstain and decision.lower() in ("null", "none", "n/a"):
        decision = ""
    recommendation = "\n\n".join(texts(data.get("recommendation")))
    if not (tldr and recommendation and (decision or may_abstain)):
        return None
    days = str(data.get("revisit_in_days")).removesuffix(".0")
    return Verdict(
        decision=decision or None,
        tldr=tldr,
        recommendation=recommendation,
        next_step=_text(data.get("next_step")),
        options=read_options(data),
        answers=_answers(data.get("answers")),
        open_questions=texts(data.get("open_questions")),
        quotes=texts(data.get("quotes")),
        needs=tuple(one_line(need, 300) for need in texts(data.get("needs"))),
        situation=_text(data.get("situation")),
        drivers=texts(data.get("drivers")),
        consequences=texts(data.get("consequences")),
        reversibility=_text(data.get("reversibility")),
        tripwires=_tripwires(data.get("tripwires")),
        revisit_in_days=int(days) if re.fullmatch(r"[1-9][0-9]{0,3}", days) else None,
        comparison={name: texts(data.get(name)) for name in COMPARISON if texts(data.get(name))},
        title=one_line(" ".join(texts(data.get("title"))), 80),
        scope=tuple(map(one_line, texts(data.get("scope"))[:MAX_GLOBS])),
        proposal=read_proposal(data) or {},
    )


def _answers(value: Any) -> dict[str, str]:
    """The chair's answers to the dissenters, by role. `The Skeptic (Redis)` is read as `skeptic`."""
    pairs = _items(value) or [(row.get("role"), row.get("answer")) for row in _rows(value)]
    return {
        role_name(_text(role).partition("(")[0]).removeprefix("the-"): _text(answer)
        for role, answer in pairs
        if _text(answer)
    }


def _tripwires(value: Any) -> tuple[Tripwire, ...]:
    rows = [row if isinstance(row, dict) else {"signal": row} for row in as_list(value)]
    return tuple(
        Tripwire(_text(row["signal"]), _figure(row.get("threshold")), _text(row.get("action")))
        for row in rows
        if _text(row.get("signal"))
    )


def _figure(value: Any) -> str:
    return str(value) if isinstance(value, int | float) else _text(value)


def read_proposal(data: Mapping[str, Any]) -> dict[str, Any] | None:
    """The proposed rules, not yet proved. None if the reply says nothing of rules, not even that there are none."""
    if not data.keys() & {"directives", "rules"} and not data.get("tripwires"):
        return None
    return {key: _frozen(data[key], 5) for key in ("scope", "directives", "rules", "tripwires") if key in data}


def _frozen(value: Any, depth: int) -> Any:
    """A JSON value fit for a record: lists become tuples, and what is nested deeper than `depth` is cut off."""
    if isinstance(value, dict):
        return {key: _frozen(item, depth - 1) for key, item in value.items() if depth}
    if isinstance(value, float) and not isfinite(value):  # JSON could not hold it
        return str(value)
    return tuple(_frozen(item, depth - 1) for item in value if depth) if isinstance(value, list) else value


def read_scores(data: Mapping[str, Any], labels: Sequence[str]) -> dict[str, dict[str, float]] | None:
    """Every answer with all its marks, or nothing: half a sheet would tilt the ranking."""
    given = {label.upper().removeprefix("ANSWER").strip(): marks for label, marks in _items(data.get("scores"))}
    try:
        named = {label: {name.lower(): mark for name, mark in given[label].items()} for label in labels}
        sheet = {label: {name: float(str(marks[name])) for name in CRITERIA} for label, marks in named.items()}
    except (KeyError, AttributeError, ValueError):
        return None
    return sheet if all(1 <= mark <= 10 for marks in sheet.values() for mark in marks.values()) else None
