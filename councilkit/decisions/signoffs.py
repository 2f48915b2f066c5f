"""Who accepted, rejected or objected. The list only grows."""

import re
from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any

from councilkit.packets import frontmatter
from councilkit.packets.packet import Packet
from councilkit.packets.render import page
from councilkit.support.jsonable import jsonable
from councilkit.support.text import fold

Signoff = Mapping[str, Any]
_SHOWN = re.compile(r"(?m)^\*\*Sign-offs:\*\*[^\r\n]*(?:\r?\n)+(?:- [^\r\n]*(?:\r?\n|\Z))*(?:\r?\n)*")


def add(
    packet: Packet, editor: frontmatter.Editor, action: str, by: str, option: str | None, note: str, **terms: Any
) -> list[Signoff]:
    """Returns them all. Whoever decided a packet before it had the list becomes its first entry."""
    rows, front = packet.rows("signoffs"), packet.front
    new = [{"date": date.today(), "by": by, "action": action, "option": option, "note": note, **terms}]
    if not rows and front.get("decided_by") and packet.status != "proposed":
        rejected = packet.status == "rejected"
        earlier = {"date": frontmatter.as_date(front.get("decided_on")), "by": str(front["decided_by"])}
        earlier |= {"action": "reject" if rejected else "accept", "option": None if rejected else packet.choice}
        new.insert(0, earlier | {"note": ""})
    for row in [] if jsonable(rows[-1:]) == jsonable(new) else new:  # the same command again says nothing new
        editor.append("signoffs", rows, row)
        rows = [*rows, row]
    return [row for row in rows if isinstance(row, dict)]


def backers(signoffs: Sequence[Signoff], option: str | None, scope: Sequence[str] | None = None) -> list[str]:
    """Those whose last word, since the last rejection, was to accept this option. A person counts once."""
    standing: dict[str, str] = {}
    for row in signoffs:
        name = " ".join(str(row.get("by")).casefold().split())
        standing.pop(name, None)
        if row.get("action") == "reject":
            standing.clear()
        elif (
            row.get("action") == "accept"
            and fold(str(row.get("option") or "")) == fold(option or "")
            and scope in (None, row.get("scope"))
        ):
            standing[name] = str(row.get("by"))
    return list(standing.values())


def shown(text: str, signoffs: Sequence[Signoff], newline: str, *, still_needed: int = 0) -> str:
    """The packet with the list above its first section, unless its status line already says all of it."""
    front, head, rest = frontmatter.around_head(text)
    if len(signoffs) == 1 and signoffs[0].get("action") != "object" and not still_needed:
        return text
    listing = page("signoffs", signoffs=signoffs, still_needed=still_needed).replace("\n", newline)
    return front + _SHOWN.sub("", head).rstrip("\r\n") + newline * 2 + listing + (newline + rest if rest else "")
