"""Going on with a packet: what its debate had come to, and the same file with a new verdict on top."""

import html
import re
from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation

from councilkit.model.debate import Ballot, Round, Speech
from councilkit.model.record import Record
from councilkit.packets import frontmatter
from councilkit.packets.markdown import cell, inline, literal
from councilkit.packets.packet import Packet
from councilkit.packets.render import front_matter, role_title
from councilkit.packets.sections import Section, joined, sections
from councilkit.support.text import one_line

QUESTIONS = "Open questions for the decision owner"
LONGEST_CONTEXT = 20_000  # characters; the appendix clips it there
AFTER = "after the answers"
_OURS = ("TL;DR", "Answer", "Answers", "Recommendation", "Criteria", "Dissents", "The owner's answers", QUESTIONS)
_RENEWED = [
    "decision",
    "vote",
    "seats",
    "chair",
    "degraded",
    "context",
    "quotes",
    "commit",
    "tripwires",
    "needs",
    "criteria",
    "answers",
    "relay",
]


def _plain(markdown: str) -> str:
    return html.unescape(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", markdown)).strip()


def _text_under(packet: Packet, title: str) -> str:
    return next((part.text for part in sections(packet.body) if part.title == title), "")


def open_questions(packet: Packet) -> list[str]:
    items = re.split(r"(?m)^(?:[-*+]|\d+[.)]) +", _text_under(packet, QUESTIONS))[1:]
    return [one_line(_plain(item.partition("\n\n")[0])) for item in items]


def owner_context(packet: Packet) -> str:
    found = re.search(r"(?s)\*\*The owner's context:\*\* (.*?)(?:\n\n|\Z)", _text_under(packet, "The brief"))
    return _plain(found[1]) if found else ""


def verdict(packet: Packet) -> str:
    """Without the count and the dissents, which name models."""
    reasons = _text_under(packet, "Recommendation").strip()
    return f"Decision: {packet.front.get('decision') or 'none'}\n\n{html.unescape(reasons)}" if reasons else ""


def last_round(packet: Packet) -> Round:
    """The votes are the front matter's. The words are from the appendix, as far as people have left them there."""
    parts, speeches = sections(packet.body), []
    for seat in packet.rows("seats"):
        role = str(seat["role"])
        named = re.compile(rf"{re.escape(literal(role_title(role)))}(?:, .*| \(.*)?")
        own = [part for part in parts if named.fullmatch(part.title)]
        voted = [part for part in own if "> **Vote:**" in part.text]
        # A packet that was continued has its newest round first.
        last = next((part for part in voted if AFTER in part.title), voted[-1] if voted else Section(0, "", ""))
        prose, _, ballot = last.text.rpartition("> **Vote:**")
        prose = prose.strip() or (own[0].text if own else _text_under(packet, "Answer"))
        said = dict(re.findall(r"(?m)^> \*\*([^*]+):\*\* (.*)", ballot))
        vote = Ballot(
            option=str(seat.get("final")),
            objection=_plain(said.get("Objection") or said.get("Against the rest", "")),
            would_change=_plain(said.get("Would change if", "")),
        )
        speeches.append(
            Speech(role=role, prose=html.unescape(prose).strip(), ballot=vote if seat.get("final") else None)
        )
    return Round(phase="before the answers", speeches=tuple(speeches), voted=True)


def edit_at_risk(packet: Packet) -> str | None:
    """Text moves whole into the appendix, but these keys are written afresh. The body says what they were."""
    stated = re.search(r"\*\*Decision: (.*?)\.\*\*", _text_under(packet, "TL;DR"))
    if stated and stated[1] != literal(str(packet.front.get("decision"))):
        return "decision"
    body = " ".join(packet.body.split())
    for wire in packet.rows("tripwires"):
        texts = [str(text or "") for text in (wire.values() if isinstance(wire, dict) else [wire])]
        if any(cell(inline(text)) not in body and text not in body for text in texts):
            return "tripwires"
    if any(" ".join(inline(str(need)).split()) not in body and str(need) not in body for need in packet.rows("needs")):
        return "needs"
    return None


def earlier_cost(packet: Packet) -> Decimal:
    try:
        return Decimal(str(packet.front.get("cost_usd")))
    except InvalidOperation:
        return Decimal(0)


def merge(packet: Packet, record: Record) -> str:
    """People's keys, comments and sections stay where they are, and so does a revisit date or a scope."""
    editor, new = frontmatter.Editor(packet.text, packet.name), front_matter(record)
    for key in _RENEWED:
        if key in new:
            editor.set(key, new[key])
        else:
            editor.remove(key)
    for key in ("revisit", "scope"):
        if new.get(key) and not packet.front.get(key):
            editor.set(key, new[key])
    for key in ("calls", "cost_usd", "estimate_usd"):
        earlier = packet.front.get(key)
        editor.set(key, round(new[key] + (earlier if isinstance(earlier, int | float) else 0), 6))

    head, ours, theirs, appendix = _parted(sections(packet.body))
    _, now, _, latest = _parted(sections(frontmatter.split(record.markdown, packet.name)[1]))
    heading = Section(3, "The verdict before these answers", f"\nIt stood until {record.date}.\n")
    earlier = [heading, *(replace(part, level=min(part.level + 2, 6)) for part in ours)]
    if appendix and appendix[0].text.strip():
        heading.text += appendix[0].text
    body = joined([*head, *now, *theirs, *latest, *earlier, *appendix[1:]])
    return frontmatter.split(editor.text, packet.name)[0][0] + body.replace("\n", editor.newline)


def _parted(parts: Sequence[Section]) -> tuple[list[Section], list[Section], list[Section], list[Section]]:
    """The title; above the appendix, our sections and people's; and the appendix."""
    head, ours, theirs, appendix = groups = list[Section](), list[Section](), list[Section](), list[Section]()
    group = head
    for part in parts:
        if part.level == 2 and group is not appendix:
            group = appendix if part.title == "Appendix" else ours if part.title in _OURS else theirs
        group.append(part)
    return groups
