"""Markdown to HTML that can neither run nor load anything: raw HTML and images stay as typed, and links are text."""

import re
from collections.abc import Mapping, Sequence
from functools import cache
from html import escape
from typing import Any, cast

from markdown_it import MarkdownIt
from markdown_it.token import Token

from councilkit.debate.forms import VERDICTS, Form
from councilkit.debate.prompts import render
from councilkit.debate.replies import read_ballot, read_options, read_scores, read_verdict, split_reply
from councilkit.debate.requests import read_requests
from councilkit.decisions.adr_record import Adr
from councilkit.model.brief import Brief
from councilkit.model.call import Event
from councilkit.packets import handover
from councilkit.packets.head import written_by_people
from councilkit.packets.markdown import block, literal
from councilkit.packets.packet import Packet
from councilkit.packets.sections import sections
from councilkit.support.text import plain

_JSON = re.compile(r'(?:```\w*\s*)?\{\s*"')
_AGAINST = "**The chair decided against the majority:**"


@cache
def _parser() -> MarkdownIt:
    parser = MarkdownIt("commonmark", {"html": False, "maxNesting": 40}).enable("table")
    parser.add_render_rule("link_open", lambda *_: "")
    parser.add_render_rule("link_close", _address)
    return parser.disable(["image", "reference", "autolink"])


def _address(renderer: object, tokens: Sequence[Token], at: int, *_: object) -> str:
    """Close a link: a web address is written out after its text, and a path in the repository is left off."""
    target = str(next(token for token in reversed(tokens[:at]) if token.type == "link_open").attrs["href"])
    return f" ({escape(target)})" if ":" in target else ""


def page_html(markdown: str) -> str:
    parser = _parser()
    tokens = parser.parse(markdown)
    for token in tokens:
        if style := token.attrs.pop("style", None):  # a column's alignment; the page's policy allows no inline style
            token.attrSet("class", str(style).replace("text-align:", "align-"))
    return plain(parser.renderer.render(tokens, parser.options, {}))


def model_html(text: str) -> str:
    """A model's text as HTML, escaped as in a packet so that its headings cannot pass for ours."""
    return page_html(block(text))


def packet_html(packet: Packet, record: Mapping[str, Any] | None) -> dict[str, Any]:
    """The parts of the result page. All but the speeches come from the file as it now is."""
    parts: list[list[str]] = []
    for section in sections(packet.summary):
        if section.level == 2:
            parts.append([section.title, section.text])
        elif parts:
            parts[-1][1] += str(section)
    tldr = next((text for title, text in parts if title == "TL;DR"), "")
    paragraphs = re.split(r"\n\n+", tldr.strip())
    against = next((text.removeprefix(_AGAINST).strip() for text in paragraphs if text.startswith(_AGAINST)), "")
    # The page shows these apart, above the rest.
    apart = (_AGAINST, "**Degraded:**") if packet.front.degraded else _AGAINST
    named = f"**Decision: {literal(str(packet.front.decision))}.** "
    lead = [text.removeprefix(named) for text in paragraphs if not text.startswith(apart)]
    whole = "".join(str(section) for section in sections(packet.body) if section.title != handover.TITLE)
    html: dict[str, Any] = {
        "preface": "" if isinstance(packet, Adr) else page_html(written_by_people(packet)),
        "lead": page_html("\n\n".join(lead)),
        "against_majority": against and page_html(against[0].upper() + against[1:]),
        "sections": [{"title": title, "html": page_html(text)} for title, text in parts],
        "whole": page_html(re.sub(r"\A\s*# .*", "", whole)),  # the page has the title already
    }
    if record:
        html["speeches"] = [[_speech_html(speech, phase) for speech in phase["speeches"]] for phase in record["rounds"]]
    return html


def _speech_html(speech: Mapping[str, Any], phase: Mapping[str, Any]) -> str:
    unreadable = phase["voted"] and not speech["ballot"]
    return model_html(_before_json(speech["prose"]) if unreadable else speech["prose"])


def _before_json(text: str) -> str:
    """The prose of a reply whose JSON could not be read."""
    return _JSON.split(text, maxsplit=1)[0]


def earlier_reply(text: str) -> dict[str, Any]:
    """A relay seat's reply to a prompt that has since changed: as HTML, and as values for the reply form."""
    prose, data = split_reply(text)
    values = {name: value for name, value in data.items() if isinstance(value, str)}
    values |= {"prose": prose, "option": values.get("option") or values.get("decision", "")}
    words = (values.get(name) for name in ("prose", "tldr", "recommendation"))
    return {"html": model_html("\n\n".join(filter(None, words)) or text), "values": values}


def reply(event: Event, brief: Brief) -> dict[str, Any]:
    """A finished reply for the live view: its prose, and in words what its JSON states, read as the debate reads it."""
    text, form, more = event.reply, cast(Form, event.form), dict[str, Any]()
    prose, data = split_reply(text)
    vote: str | None = None
    shown: str | None = text
    if form in ("ballot", "ranking"):
        ballot = read_ballot(data, brief, ranked=form == "ranking")
        shown, vote = (prose, ballot.option) if ballot else (None, None)
        more = {"ready": ballot.ready, "needs": ballot.needs} if ballot else {}
    elif form in VERDICTS:
        verdict = read_verdict({"recommendation": prose, **data}, brief, form)
        shown, vote = (f"{verdict.tldr}\n\n{verdict.recommendation}", verdict.decision) if verdict else (None, None)
    elif form == "scores":
        labels = [chr(ord("A") + at) for at in range(len(event.authors))]
        shown = prose if read_scores(data, labels) else None
    elif form == "requests":
        asked = "\n".join(f"- {literal(str(wanted))}" for wanted in read_requests(data))  # escaped already
        return {"html": page_html(asked or "Asks for nothing more."), "vote": None, "readable": True}
    elif form == "options":
        shown = render("options", options=read_options(data)) or None
    elif form == "findings":
        shown = prose
    html = model_html(_before_json(text) if shown is None else shown)
    return {"html": html, "vote": vote, "readable": shown is not None, **more}
