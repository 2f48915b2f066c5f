"""One packet, read from its text."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from councilkit.model.own_files import PACKET_FORMAT
from councilkit.packets import frontmatter
from councilkit.packets.front import Front
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.text import did_you_mean, unix_lines

STATUSES = ("proposed", "accepted", "rejected", "superseded")
MAX_PACKET_BYTES = 32 * 2**20
_NUMBERS = ("format", "calls", "cost_usd", "estimate_usd", "revisit_in_days")
_VERSION = re.compile(r"(\d{1,9})(?:\.0)?")
_DETAIL = re.compile(  # a key that an outline can do without
    r"(?!format|status|date|revisit:|decided_on|title|topic|decision|accepted_option|scope|adr|amend|supersede)"
    r"[a-z_]+:(?=[ \r\n]|\Z)"
)
CONFLICT = re.compile(r"(?m)^\ufeff?<{7}(?: |\r?$)")


class Packet:
    def __init__(self, name: str, front: Front, text: str, path: Path | None = None) -> None:
        self.name = name  # its path from the repository's root, or a run's id
        self.front = front
        self.text = text  # exactly as it is on disk
        self.path = path

    @property
    def status(self) -> str:
        return self.front.status

    @property
    def title(self) -> str:
        return self.front.title or self.front.topic or self.name

    @property
    def stands(self) -> bool:
        """Whether it was accepted, and so displaces the packet that it supersedes."""
        return self.status in ("accepted", "superseded")

    @property
    def choice(self) -> str | None:
        """What was decided: the owner's option if they named one, else the chair's."""
        return self.front.accepted_option or self.front.decision

    @property
    def body(self) -> str:
        return unix_lines(frontmatter.split(self.text, self.name)[1])

    @property
    def summary(self) -> str:
        """The part above the appendix."""
        return re.split(r"(?m)^## Appendix[ \t]*$", self.body, maxsplit=1)[0].strip()

    def without_models(self, text: str) -> str:
        """The text without the names of the seats' models, which no prompt may show."""
        for seat in self.front.seats:
            text = text.replace(f" ({seat.model})", "")
        return text


def parse_packet(text: str, name: str, path: Path | None = None, *, outline: bool = False) -> Packet:
    """Parse a packet, or raise BadInput. `outline` reads only what it decides and governs, which is far quicker."""
    if "<<<<<<<" in text and (marker := CONFLICT.search(text)):  # the pattern alone is slow
        line = text.count("\n", 0, marker.start()) + 1
        raise BadInput(f"{name}:{line}: a merge conflict is not resolved.")
    block, _ = frontmatter.split(text, name)
    front = (outline and _outline(block[2])) or frontmatter.parse(block, name)

    def broken(key: str, problem: str) -> BadInput:
        place = re.search(rf"(?im)^[\"']?{key}\b", block[0])
        line = block[0].count("\n", 0, place.start()) + 1 if place else 1
        return BadInput(f"{name}:{line}: {problem}")

    version = _VERSION.fullmatch(str(front.get("format")).strip())
    if not version:
        raise broken("format", "the front matter needs `format: 1`.")
    if int(version[1]) > PACKET_FORMAT:
        raise broken("format", f"format {version[1]} is from a newer council; this one reads {PACKET_FORMAT}. Upgrade.")
    front["status"] = status = str(front.get("status") or "").strip().lower()
    if status not in STATUSES:
        raise broken("status", f"unknown status '{status}'. {did_you_mean(status, STATUSES)}")
    for key in ("date", "revisit", "decided_on"):
        if front.get(key) is not None:
            if not (day := frontmatter.as_date(front[key])):
                raise broken(key, f"write {key} as year-month-day, such as 2027-03-25, not '{front[key]}'.")
            front[key] = day.isoformat()
    sizes = [(row, "size") for row in frontmatter.as_list(front.get("context")) if isinstance(row, dict)]
    for holder, key in (*((front, key) for key in _NUMBERS), *sizes):
        if isinstance(holder.get(key), str):  # some formatters quote every value
            holder[key] = frontmatter.typed(holder[key].strip())
    return Packet(name, Front(front), text, path)


def _outline(source: str) -> dict[str, Any] | None:
    """The front matter without its details; None if its keys do not each start a line, or a detail may be broken."""
    has_scope = re.search(r"(?m)^scope:", source)
    parts = re.split(r"\n(?=[^\s#-])", source)
    kept = [part for part in parts if not _DETAIL.match(part) or (part.startswith("context:") and not has_scope)]
    names = [part.partition(":")[0].strip("\"' ").lower() for part in parts]
    if len(set(names)) < len(names) or not frontmatter.surely_read([part for part in parts if part not in kept]):
        return None
    with suppress(BadInput):
        front = frontmatter.read("\n".join(["---", *kept, "---"]))
        if front.get("scope") or not has_scope:  # without one, its evidence is its scope
            return front
    return None


def packet_from(data: bytes, name: str, path: Path | None, *, outline: bool = False) -> Packet:
    if len(data) > MAX_PACKET_BYTES:
        raise BadInput(f"{name} is over the limit of {MAX_PACKET_BYTES // 2**20} MB for a packet.")
    return parse_packet(editable(data, name), name, path, outline=outline)


def editable(data: bytes, name: str) -> str:
    """The text with its BOM, so that an update leaves that in place."""
    text, encoding = decode_any(data, name)
    if encoding:  # writing it back would change every other character
        raise BadInput(f"{name} is {encoding}, not UTF-8 text. Save it as UTF-8.")
    return "\ufeff" + text if data.startswith(b"\xef\xbb\xbf") else text
