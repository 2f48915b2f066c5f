"""Counting approvals. An approval is of one verdict, one option and one scope."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from councilkit.packets.front import Signoff
from councilkit.packets.packet import Packet
from councilkit.support.text import fold, one_line, text_hash

_RECOMMENDATION = re.compile(r"(?ms)^## (?:Recommendation|Answers?)[ \t]*$(.*?)(?=^## |\Z)")
_LAYOUT = re.compile(r"[\s*_\\|:`-]+")  # what a Markdown formatter may change


@dataclass
class Approvals:
    """The people who approve of the present verdict with this option and this scope."""

    option: str | None
    scope: list[str]
    by: list[str]

    def is_of(self, option: str | None, scope: Sequence[str]) -> bool:
        return fold(self.option or "") == fold(option or "") and _comparable(self.scope) == _comparable(scope)

    def __str__(self) -> str:
        scope = f"the scope {', '.join(self.scope)}" if self.scope else "no scope"
        return one_line(f"{' and '.join(self.by)} approved {self.option or 'it'} with {scope}", 400)


def verdict_mark(packet: Packet) -> str:
    """A hash that changes when the debate is continued, or its decision or recommendation is edited."""
    recommendation = _LAYOUT.sub("", "".join(_RECOMMENDATION.findall(packet.summary)))
    return "v" + text_hash(f"{packet.front.calls} {packet.front.decision} {recommendation}")[:11]


def last_words(packet: Packet) -> list[Signoff]:
    """Each person's last sign-off since the last rejection, oldest first."""
    last: dict[str, Signoff] = {}
    for row in packet.front.signoffs:
        last.pop(name := " ".join(row.by.casefold().split()), None)
        last = {} if row.action == "reject" else last | {name: row}
    return list(last.values())


def lapsed(packet: Packet) -> list[Signoff]:
    """The approvals of a verdict that has since changed. One with no mark may be older than any continuation."""
    rows = [row for row in last_words(packet) if row.action == "accept"]
    if not rows:
        return []
    mark, continued = verdict_mark(packet), "\n## The owner's answers" in packet.text
    return [row for row in rows if (row.verdict != mark if row.verdict else continued)]


def approvals(packet: Packet) -> list[Approvals]:
    """One entry for each option and scope that has any, in the order in which they were first given."""
    groups, gone = list[Approvals](), lapsed(packet)
    for row in last_words(packet):
        if row.action == "accept" and row not in gone:
            scope = packet.front.scope if row.scope is None else row.scope
            if group := next((group for group in groups if group.is_of(row.option, scope)), None):
                group.by.append(row.by)
            else:
                groups.append(Approvals(row.option, scope, [row.by]))
    return groups


def pending(packet: Packet) -> Approvals | None:
    """For a packet that is not accepted, the option and scope that have the most approvals so far."""
    return None if packet.stands else max(approvals(packet), key=lambda group: len(group.by), default=None)


def _comparable(scope: Sequence[str]) -> list[str]:
    """A scope in a form to compare: sorted, unless it has a `!` entry, which makes its order matter."""
    return list(scope) if any(glob.startswith("!") for glob in scope) else sorted(set(scope))
