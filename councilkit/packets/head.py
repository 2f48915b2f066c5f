"""The lines under a packet's title: its status and its sign-offs, since many renderers hide front matter.

People write there too. Only words that are known to be ours are ever replaced.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from html import unescape

from councilkit.packets import frontmatter
from councilkit.packets.front import Front, Signoff
from councilkit.packets.markdown import inline, literal
from councilkit.packets.packet import Packet
from councilkit.packets.render import page

_STATUS = r"> \*\*(?:(Accepted|Rejected)\*\* by|(Proposed)\.\*\*)"
_PROPOSED = r"> \*\*Proposed\.\*\*(?: No person has accepted it yet\.| \d+ of \d+ approvals\.)?"
_LINK = r"\[(?:\\.|[^\]\\])*\]\([^()\s]*\)"
_SIGNOFFS = re.compile(r"(?m)^(\*\*Sign-offs:\*\*)(?: it stays proposed until \d+ more \w+ accepts?\.)?([^\r\n]*)")
_LIST = re.compile(r"(?m)^[-*+] [^\r\n]*(?:\r?\n[^\r\n]+|(?:\r?\n)+(?:[-*+] |  )[^\r\n]*)*")
_REVISIT = re.compile(r"(?m)^(Debated on [-\d]+\.)(?: The chair asks that it be revisited by ([-\d]+)\.)?")


def stated_status(packet: Packet) -> str | None:
    """What the line under the title says: proposed, accepted or rejected."""
    found = re.search(f"(?m)^{_STATUS}", _parts(packet.text)[1])
    return (found[1] or found[2]).lower() if found else None


def written_by_people(packet: Packet) -> str:
    """What stands above the first section, less our own words."""
    front, head = packet.front, re.split(r"(?m)^## ", packet.body, maxsplit=1)[0]
    links = rf"> \*\*(?:Superseded|Amended)\*\* on [-\d]+ by {_LINK}\."
    counted = r"\*\*Sign-offs:\*\*(?: it stays proposed until \d+ more \w+ accepts?\.)?"
    listed = map(re.escape, _listing(front.signoffs, "\n").splitlines())
    ours = "|".join([_PROPOSED, _decided(front), links, counted, _REVISIT.pattern.removeprefix("(?m)"), *listed])
    repeats = {"# ": front.topic, "**Question:**": front.topic, "**Goal:**": front.goal}

    def is_repeated(line: str) -> bool:
        return any(
            line.startswith(start) and _letters(line.removeprefix(start)) in _letters(value)
            for start, value in repeats.items()
        )

    lines = re.sub(f"(?m)^(?:{ours}) ?", "", head).split("\n")
    return "\n".join(line for line in lines if not is_repeated(line)).strip()


def _letters(markdown: str) -> str:
    return "".join(filter(str.isalnum, unescape(markdown)))


def with_status(text: str, before: Front, line: str) -> str:
    """The text with a new status line. `before` is the front matter that the present one was written from."""
    return _swap(text, _STATUS, f"{_PROPOSED}|{_decided(before)}", line)


def with_approvals(text: str, before: Front, given: int, needed: int) -> str:
    """The status line of a proposed packet. One that has none gets it with its first approval."""
    if not (given or re.search(f"(?m)^{_PROPOSED}", _parts(text)[1])):
        return text
    return with_status(text, before, page("status", status="proposed", given=given, needed=needed))


def with_successor(text: str, line: str) -> str:
    """The text with a new "Superseded" line, or with none if `line` is empty."""
    return _swap(text, r"> \*\*Superseded\*\* on ", rf"> \*\*Superseded\*\* on [-\d]+ by {_LINK}\.", line)


def with_amendment(text: str, link: str, line: str) -> str:
    """The text with the "Amended" line that has this link, or without it if `line` is empty."""
    ours = rf"> \*\*Amended\*\* on [-\d]+ by \[(?:\\.|[^\]\\])*\]\({re.escape(link)}\)\."
    return _swap(text, ours, ours, line)


def with_signoffs(text: str, signoffs: Sequence[Signoff], new: int) -> str:
    """The text with the last `new` sign-offs added to its list, or with a list of them all if it has none."""
    front, head, rest = _parts(text)
    newline = frontmatter.newline_of(text)
    if title := _SIGNOFFS.search(head):
        head = head[: title.start()] + title[1] + title[2] + head[title.end() :]  # earlier releases counted here
        if new:
            listed = _LIST.search(head, title.start())
            at, gap = (listed.end(), newline) if listed else (title.start() + len(title[1] + title[2]), newline * 2)
            head = head[:at] + gap + _listing(signoffs[-new:], newline) + head[at:]
        return front + head + rest
    section = re.search(r"(?m)^## ", head)  # one that a person put above ours
    head, rest = (head[: section.start()], head[section.start() :] + rest) if section else (head, rest)
    listing = f"**Sign-offs:**{newline * 2}{_listing(signoffs, newline)}{newline}"
    return front + head.rstrip("\r\n") + newline * 2 + listing + (newline + rest if rest else "")


def after_continuing(text: str, before: Front, today: date, revisit: date | None) -> str:
    """A new verdict has no approvals yet, and has its own revisit date, unless a person set that."""
    editor = frontmatter.Editor(with_approvals(text, before, 0, 0), "")
    stated = _REVISIT.search(_parts(editor.text)[1])
    if not before.revisit or (stated and stated[2] == before.revisit):
        editor.set("revisit", revisit)
        if revisit and today.isoformat() != before.date:  # or accepting again would count from the first debate
            editor.set("revisit_in_days", (revisit - today).days)
    front, head, rest = _parts(editor.text)
    asks = f" The chair asks that it be revisited by {revisit}." if revisit else ""
    return front + _REVISIT.sub(lambda found: found[1] + asks, head, count=1) + rest


def _parts(text: str) -> tuple[str, str, str]:
    """The front matter, the head, and the rest. No model's text stands in the head."""
    block, body = frontmatter.split(text, "")
    section = re.search(r"(?m)^## TL;DR", body) or re.search(r"(?m)^## ", body)
    end = section.start() if section else len(body)
    return block[0], body[:end], body[end:]


def _listing(signoffs: Sequence[Signoff], newline: str) -> str:
    return page("signoffs", signoffs=signoffs).strip().replace("\n", newline)


def _decided(front: Front) -> str:
    """A pattern for each status line that we can have written from this front matter."""

    def any_of(texts: Iterable[str | None], shown: Callable[[str], str] = literal) -> str:
        longest_first = sorted({shown(text) for text in texts if text}, key=len, reverse=True)
        return f"(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})"

    rows = front.signoffs
    who, day = (
        any_of([front.decided_by, *(row.by for row in rows)]),
        any_of([front.decided_on, *(row.date for row in rows)]),
    )
    option = any_of([front.decision, front.accepted_option, *(row.option for row in rows)])
    note = any_of([*front.notes, *(row.note for row in rows)], inline)
    return (
        rf"> \*\*(?:Accepted|Rejected)\*\* by {who} on {day}(?:: {option}(?: \(the chair chose {option}\))?)?\."
        rf"(?: It (?:supersedes|amends) {_LINK}\.)*(?: {note})?"
    )


def _swap(text: str, start: str, ours: str, line: str) -> str:
    """Put `line` in place of the one that begins with the pattern `start`, or else under the title.

    Words that a person added after `ours` stay, as a paragraph. A line that they reworded stays whole, as history.
    """
    front, head, rest = _parts(text)
    line, gap = line.strip(), frontmatter.newline_of(text) * 2
    if old := re.search(rf"(?m)^(?:{start})[^\r\n]*", head):
        known = re.match(rf"(?:{ours})(?:\s+|$)", old[0])
        theirs = old[0][known.end() :].strip() if known else "Earlier: " + old[0][2:].replace("**", "", 2)
        new, after = gap.join(filter(None, [line, theirs])), head[old.end() :]
        head = head[: old.start()] + new + (after if new else re.sub(r"\A(?:\r?\n){1,2}", "", after))
    elif line and (title := re.search(r"(?m)^# [^\r\n]*", head)):
        head = head[: title.end()] + gap + line + head[title.end() :]
    elif line:
        head = line + gap + head
    return front + head + rest
