"""Merging a new verdict into the packet that was continued."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from councilkit.model.record import Record
from councilkit.packets import frontmatter
from councilkit.packets.handover import QUESTIONS, without_handover
from councilkit.packets.head import after_continuing
from councilkit.packets.markdown import cell, inline, literal
from councilkit.packets.packet import Packet
from councilkit.packets.render import front_matter
from councilkit.packets.sections import Section, joined, sections, text_under

_OURS = ("TL;DR", "Answer", "Answers", "Recommendation", "Criteria", "Dissents", "The owner's answers", QUESTIONS)
_FINDINGS = re.compile(r"(?m)^\| *Severity *\| *Where *\|")  # a person may give a section that title too
_RENEWED = ["run", "decision", "vote", "seats", "chair", "tier", "asked", "degraded", "context", "quotes", "commit"]
_RENEWED += ["tripwires", "needs", "criteria", "current", "language", "answers", "relay", "scope"]
_EVIDENCE_KEYS = ("path", "sha256", "lines", "size", "remark", "asked_by", "fetched", "outside")


def edit_at_risk(packet: Packet) -> str | None:
    """The key that a person has edited and that continuing would overwrite, if any. The body says what it was."""
    stated = re.search(r"\*\*Decision: (.*?)\.\*\*", text_under(sections(packet.body), "TL;DR"))
    if stated and stated[1] != literal(str(packet.front.decision)):
        return "decision"
    body = " ".join(packet.body.split())
    for wire in packet.front.tripwires:
        texts = [str(text or "") for text in (wire.values() if isinstance(wire, dict) else [wire])]
        if any(cell(inline(text)) not in body and text not in body for text in texts):
            return "tripwires"
    if any(" ".join(inline(need).split()) not in body and need not in body for need in packet.front.needs):
        return "needs"
    return None


def merge(packet: Packet, record: Record) -> str:
    """The packet with the new verdict on top. People's keys, comments and sections stay where they are."""
    editor, new = frontmatter.Editor(packet.text, packet.name), front_matter(record)
    new["context"] = _with_additions(new["context"], frontmatter.as_list(packet.front.raw.get("context")))
    for key in _RENEWED:
        if key in new:
            editor.set(key, new[key])
        else:
            editor.remove(key)
    front = packet.front
    if front.run:
        editor.set("earlier_runs", [*front.earlier_runs, front.run])
    for key, before in (("calls", front.calls), ("cost_usd", front.cost_usd), ("estimate_usd", front.estimate_usd)):
        editor.set(key, round(new[key] + (before or 0), 6))

    title, ours, theirs, appendix = _parted(without_handover(sections(packet.body)))
    _, verdict, _, (*speeches, handover) = _parted(sections(frontmatter.split(record.markdown, packet.name)[1]))
    heading = Section(3, "The verdict before these answers", f"\nIt stood until {record.date}.\n")
    earlier = [heading, *(replace(part, level=min(part.level + 2, 6)) for part in ours)]
    if appendix and appendix[0].text.strip():
        heading.text += appendix[0].text
    body = joined([*title, *verdict, *theirs, *speeches, *earlier, *appendix[1:], handover])
    text = frontmatter.split(editor.text, packet.name)[0][0] + body.replace("\n", editor.newline)
    return after_continuing(text, front, record.date, record.revisit)


def _with_additions(rows: list[dict[str, Any]], before: list[Any]) -> list[Any]:
    """The new evidence, with what people added to the old: keys of their own, and entries that have no hash."""
    old = [row if isinstance(row, dict) else {"path": row} for row in before]
    theirs = {str(row.get("path")): {key: row[key] for key in row if key not in _EVIDENCE_KEYS} for row in old}
    sent = {row["path"] for row in rows}
    unsent = [row for row in old if "sha256" not in row and str(row.get("path")) not in sent]
    return [*(row | theirs.get(row["path"], {}) for row in rows), *unsent]


def _is_ours(part: Section) -> bool:
    return part.title in _OURS or (part.title.startswith("Findings") and bool(_FINDINGS.search(part.text)))


def _parted(parts: Sequence[Section]) -> tuple[list[Section], list[Section], list[Section], list[Section]]:
    """The title; above the appendix, our sections and people's; and the appendix."""
    head, ours, theirs, appendix = groups = list[Section](), list[Section](), list[Section](), list[Section]()
    group = head
    for part in parts:
        if part.level == 2 and group is not appendix:
            group = appendix if part.title == "Appendix" else ours if _is_ours(part) else theirs
        group.append(part)
    return groups
