"""Building prompts from the templates in `prompts/phases`."""

import re
from collections.abc import Sequence
from typing import Any

from councilkit.debate.forms import VERDICTS, Form, must_decide, schema
from councilkit.debate.sandbox import render_own
from councilkit.model.brief import Brief
from councilkit.model.debate import Speech
from councilkit.model.places import patch_rows
from councilkit.model.plan import Prompt
from councilkit.model.seat import CHAIR, Seat
from councilkit.model.source import Source
from councilkit.model.tokens import IMAGE_TOKENS, tokens
from councilkit.support.templates import environment
from councilkit.support.text import one_line, split_lines, text_hash

WORDS = 400
SEARCH_WORDS = 60
RULES_WORDS = 800
PROBE_TOKENS = 1200  # of the experiments that a seat usually writes in a round
SMALL_WINDOW = 16_384


def fence(name: str, text: str) -> str:
    """Mark text as material. The tag comes from its hash, so the text cannot hold the line that ends it."""
    tag = text_hash(text)[:24]
    return f"<<<{tag}: {one_line(name)}>>>\n{text.rstrip()}\n<<<end {tag}>>>"


def fenced(text: str) -> list[tuple[str, str]]:
    """The name and the text of each piece of material in it."""
    return [(name, inside) for _, name, inside in re.findall(r"(?ms)^<<<(\w+): ([^\n]*)>>>\n(.*?)\n<<<end \1>>>", text)]


def word_limit(seats: Sequence[Seat]) -> int | None:
    """The most words for each reply, if a seat has a small window or a slow engine."""
    windows = (seat.model.window for seat in seats)
    limits = [max(window // 128, 32) for window in windows if window and window <= SMALL_WINDOW]
    return min(filter(None, [*limits, *(seat.route.transport.most_words for seat in seats)]), default=None)


def numbered(source: Source) -> str:
    """A file's lines, each after its number, so that a seat can point at one or ask for those around it."""
    if source.kind == "diff":
        rows = patch_rows(source.text.rstrip("\n").split("\n"))
        return "\n".join(f"{row.line}| {row.text}" if row.is_code else row.text for row in rows)
    if source.kind != "text":
        return source.text
    lines = enumerate(split_lines(source.text), source.lines[0] if source.lines else 1)
    return "".join(f"{number}| {line}" for number, line in lines)


def method_for(method: str, brief: Brief, *, with_steps: bool) -> str:
    """The parts of a role's prompt that a phase needs. Given its numbered steps again, a seat repeats its paper.

    Its paragraph for a code review, if it has one, takes their place there, and is left out elsewhere.
    """
    parts = method.split("\n\n")
    for_code = [part for part in parts if part.startswith("In a code review")]
    if for_code and brief.is_code_review:
        return "\n\n".join(dict.fromkeys([parts[0], *for_code]))
    kept = (part for part in parts if part not in for_code and (with_steps or not part.startswith("1. ")))
    return "\n\n".join(kept) or method


def render(template: str, /, **values: Any) -> str:
    return environment("phases").get_template(f"{template}.j2").render(_HELPERS | values).strip()


def said(speech: Speech) -> str:
    """A speech as another seat reads it."""
    return render("speech", speech=speech)


_HELPERS = {"fence": fence, "said": said, "numbered": numbered, "method_for": method_for}


def shared_brief(brief: Brief) -> str:
    return render("brief", brief=brief)


class Prompter:
    def __init__(self, brief: Brief, seats: Sequence[Seat]) -> None:
        self._brief = brief
        self._members_words = seats[0].words
        self._system = render("system")
        added = [render("map", brief=brief), render("laboratory", brief=brief)]
        added += [render("served", served=served) for served in brief.served]
        self._parts = (shared_brief(brief), *(f"\n\n{part}" for part in added if part))
        shared = "".join(self._parts)
        self._shared_hash = text_hash(shared + "".join(image.sha256 for image in brief.images))
        self._shared_tokens = tokens(self._system) + tokens(shared) + IMAGE_TOKENS * len(brief.images)

    def prompt(self, seat: Seat, phase: str, step: int, template: str, form: Form, **values: Any) -> Prompt:
        limit = seat.words if form in VERDICTS else self._members_words  # interim work must outlast its chair
        words = limit or {"requests": SEARCH_WORDS, "rules": RULES_WORDS}.get(form, WORDS)
        enforced = seat.route.transport.enforces_schema
        reply = "person" if seat.is_person and form != "rules" else "verdict" if form in VERDICTS else form
        values = {"chore": False, "unserved": (), "opening": True, "may_ask": False, **values}
        values |= {"brief": self._brief, "seat": seat, "words": words, "short": bool(limit), "enforced": enforced}
        values |= {"template": template, "form": form, "must_decide": must_decide(form, self._brief)}
        # Asked for prose inside a JSON string, a small model writes scraps of JSON.
        apart = enforced and form not in ("prose", "requests", "options", "rules") and template != "repair"
        own = self._brief.own_prompts.get(template)
        values["own_task"] = own and render_own(own, _HELPERS | values | {"apart": apart})
        task = render("task", **values, apart=apart, reply="prose" if apart else reply)
        follow_up = render(f"reply-{reply}", **values, apart=True) if apart else ""
        labels = list(values["answers"]) if form == "scores" else []
        probes = (words * 2 if limit else PROBE_TOKENS) if form == "requests" and self._brief.may_run else 0
        return Prompt(
            phase=phase,
            form=form,
            labels=tuple(labels),
            authors=tuple(values["answers"][label].role for label in labels),
            step=step,
            may_ask=values["may_ask"],
            interim=seat.role == CHAIR and form not in VERDICTS,
            system=self._system,
            parts=self._parts,
            shared_hash=self._shared_hash,
            task=task,
            follow_up=follow_up,
            own_prompt=own.path.name if own else "",
            images=self._brief.images,
            schema=schema(form, self._brief, limit, labels, with_prose=not apart, may_ask=values["may_ask"]),
            input_tokens=self._shared_tokens + tokens(task + follow_up),
            # Two tokens a word, and then the ballot or the rest of the verdict.
            reply_tokens=words * 2 + (100 if limit else 200) * (4 if seat.role == CHAIR else 1) + probes,
        )
