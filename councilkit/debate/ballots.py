"""A reply's JSON as the form that was asked for: a whole ballot, a whole verdict, or requests for evidence."""

import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, cast

from councilkit.debate.forms import Form, must_decide
from councilkit.debate.probes import runs_in
from councilkit.debate.proposals import proposal_in
from councilkit.debate.replies import read_ballot, read_verdict, spell_numbers, texts
from councilkit.debate.scorecard import read_marks
from councilkit.model.brief import Brief
from councilkit.model.debate import Ballot, Verdict
from councilkit.model.exploring import VERBS, Wanted
from councilkit.support.text import one_line

MAX_NEEDS = 5
MAX_GLOBS = 20
MAX_UNKNOWN_KEYS = 3
NOTHING = ("none", "nothing", "n/a")


def ballot_in(data: Mapping[str, Any], brief: Brief, *, ranked: bool = False) -> Ballot | None:
    if not (ballot := read_ballot(spell_numbers(data, brief.options), ranked=ranked)):
        return None
    needs = [one_line(need, 300) for need in texts(data.get("needs")) if need.lower().rstrip(".") not in NOTHING]
    return replace(
        ballot,
        ready=str(data.get("ready")).strip().lower() not in ("false", "no"),
        needs=tuple(needs[:MAX_NEEDS]),
        scores=read_marks(data.get("scores"), brief),
    )


def verdict_in(data: Mapping[str, Any], brief: Brief, form: Form) -> Verdict | None:
    if not (verdict := read_verdict(spell_numbers(data, brief.options), must_decide=must_decide(form, brief))):
        return None
    title = one_line(" ".join(texts(data.get("title"))), 80)
    scope = tuple(one_line(glob) for glob in texts(data.get("scope"))[:MAX_GLOBS])
    return replace(verdict, title=title, scope=scope, proposal=proposal_in(data) or {})


def asks_readably(text: str, data: Mapping[str, Any]) -> bool:
    """An empty object, or empty lists, ask for nothing. Prose alone may have asked for something that we missed."""
    return bool(requests_in(data) or data.keys() & {*VERBS, "run", "done"} or re.search(r"\{\s*\}[\s`]*\Z", text))


def requests_in(data: Mapping[str, Any]) -> list[Wanted]:
    wanted = (Wanted(cast(Any, verb), text) for verb in VERBS for text in texts(data.get(verb)))
    return list(dict.fromkeys([*wanted, *runs_in(data)]))


def unknown_keys(data: Mapping[str, Any]) -> list[Wanted]:
    """The keys of a reply that look like requests, but are none that is served."""
    keys = [key for key, value in data.items() if value and key not in (*VERBS, "run", "done")]
    return [Wanted("key", key) for key in keys[:MAX_UNKNOWN_KEYS]]


def asks_again(text: str, data: Mapping[str, Any]) -> bool:
    """Whether the seat wants another round: it asked for something, or tried to, and did not say that it is done."""
    misspelt = any(isinstance(data[key.text], list) for key in unknown_keys(data))
    if misspelt or runs_in(data) or not asks_readably(text, data):  # a probe may need mending
        return True
    return bool(requests_in(data)) and str(data.get("done")).strip().lower() not in ("true", "yes")
