"""The lines under a packet's title: its status and its sign-offs, since many renderers hide front matter.

People write there too. Only words that are known to be ours are ever replaced.
"""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import date
from html import unescape
from pathlib import Path

from councilkit.packets import frontmatter
from councilkit.packets.front import Front, Signoff
from councilkit.packets.markdown import inline, literal
from councilkit.packets.packet import Packet
from councilkit.packets.render import page, relative_link

_STATUS = r"> \*\*(?:(Accepted|Rejected)\*\* by|(Proposed)\.\*\*)"
_PROPOSED = r"> \*\*Proposed\.\*\*(?: No person has accepted it yet\.| \d+ of \d+ approvals\.)?"
_LINK_TEXT = r"\[(?:\\.|[^\]\\])*\]"
_LINK = rf"{_LINK_TEXT}\([^()\s]*\)"
_SUPERSEDED = r"> \*\*Superseded\*\* on ", rf"> \*\*Superseded\*\* on [-\d]+ by {_LINK}\."  # its start, and all of it
_AMENDED = r"> \*\*Amended\*\* on [-\d]+ by "
# Earlier releases counted the approvals after this title.
_SIGNOFFS = r"(\*\*Sign-offs:\*\*)(?: it stays proposed until \d+ more \w+ accepts?\.)?"
_LIST = re.compile(r"(?m)^[-*+] [^\r\n]*(?:\r?\n[^\r\n]+|(?:\r?\n)+(?:[-*+] |  )[^\r\n]*)*")
_REVISIT = r"(Debated on [-\d]+\.)(?: The chair asks that it be revisited by ([-\d]+)\.)?"


def stated_status(packet: Packet) -> str | None:
    """What the line under the title says: proposed, accepted or rejected."""
    line = re.search(f"(?m)^{_STATUS}", _parts(packet.text)[1])
    return (line[1] or line[2]).lower() if line else None


def written_by_people(packet: Packet) -> str:
    """What stands above the first section, less our own words."""
    front, head = packet.front, re.split(r"(?m)^## ", packet.body, maxsplit=1)[0]
    listed = map(re.escape, _listing(front.signoffs, "\n").splitlines())
    ours = "|".join([_status_lines(front), _SUPERSEDED[1], rf"{_AMENDED}{_LINK}\.", _SIGNOFFS, _REVISIT, *listed])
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


def with_decision(text: str, before: Front, **values: object) -> str:
    """The text with the status line of today's decision. `before` is the front matter that the old line came from."""
    line = page("status", today=date.today(), decision=before.decision, **values)
    return without_successor(_swap(text, _STATUS, _status_lines(before), line))


def with_approvals(text: str, before: Front, given: int, needed: int) -> str:
    """The text with the status line of a proposed packet. One that has none gets it with its first approval."""
    if not (given or re.search(f"(?m)^{_PROPOSED}", _parts(text)[1])):
        return text
    return _swap(text, _STATUS, _status_lines(before), page("status", status="proposed", given=given, needed=needed))


def with_successor(text: str, path: Path, successor: Path) -> str:
    return _swap(text, *_SUPERSEDED, _linking_line("superseded", path, successor))


def without_successor(text: str) -> str:
    return _swap(text, *_SUPERSEDED, "")


def with_amendment(text: str, path: Path, amendment: Path, *, in_force: bool) -> str:
    """The text with the "Amended" line that links to this amendment or, if it is not in force, without that line."""
    ours = rf"{_AMENDED}{_LINK_TEXT}\({re.escape(relative_link(path, amendment))}\)\."
    return _swap(text, ours, ours, _linking_line("amended", path, amendment) if in_force else "")


def _linking_line(status: str, path: Path, other: Path) -> str:
    return page("status", status=status, today=date.today(), name=other.stem, link=relative_link(path, other))


def with_signoffs(text: str, signoffs: Sequence[Signoff], new: int) -> str:
    """The text with the last `new` sign-offs added to its list, or with a list of them all if it has none."""
    front, head, rest = _parts(text)
    newline = frontmatter.newline_of(text)
    if title := re.search(rf"(?m)^{_SIGNOFFS}([^\r\n]*)", head):
        head = head[: title.start()] + title[1] + title[2] + head[title.end() :]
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
    """The text of a continued packet with its approvals reset, and a new revisit date unless a person set that."""
    editor = frontmatter.Editor(with_approvals(text, before, 0, 0), "")
    stated = re.search(f"(?m)^{_REVISIT}", _parts(editor.text)[1])
    if not before.revisit or (stated and stated[2] == before.revisit):
        editor.set("revisit", revisit)
        if revisit and today.isoformat() != before.date:  # or accepting again would count from the first debate
            editor.set("revisit_in_days", (revisit - today).days)
    front, head, rest = _parts(editor.text)
    asks = f" The chair asks that it be revisited by {revisit}." if revisit else ""
    return front + re.sub(f"(?m)^{_REVISIT}", rf"\1{asks}", head, count=1) + rest


def _parts(text: str) -> tuple[str, str, str]:
    """The front matter, the head, and the rest. No model's text stands in the head."""
    block, body = frontmatter.split(text, "")
    section = re.search(r"(?m)^## TL;DR", body) or re.search(r"(?m)^## ", body)
    end = section.start() if section else len(body)
    return block[0], body[:end], body[end:]


def _listing(signoffs: Sequence[Signoff], newline: str) -> str:
    return page("signoffs", signoffs=signoffs).strip().replace("\n", newline)


def _status_lines(front: Front) -> str:
    """A pattern for each status line that we can have written from this front matter."""

    def any_of(texts: Iterable[str | None], shown: Callable[[str], str] = literal) -> str:
        longest_first = sorted({shown(text) for text in texts if text}, key=len, reverse=True)
        return f"(?:{'|'.join(map(re.escape, longest_first)) or '(?!)'})"

    rows = front.signoffs
    who = any_of([front.decided_by, *(row.by for row in rows)])
    day = any_of([front.decided_on, *(row.date for row in rows)])
    option = any_of([front.decision, front.accepted_option, *(row.option for row in rows)])
    note = any_of([*front.notes, *(row.note for row in rows)], inline)
    return (
        rf"{_PROPOSED}|> \*\*(?:Accepted|Rejected)\*\* by {who} on {day}"
        rf"(?:: {option}(?: \(the chair chose {option}\))?)?\.(?: It (?:supersedes|amends) {_LINK}\.)*(?: {note})?"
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
