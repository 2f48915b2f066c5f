"""One ADR as people write them: reading its title, date and status, and changing the status where it stands."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal

from councilkit.packets import frontmatter
from councilkit.support.errors import BadInput
from councilkit.support.text import one_line

Form = Literal["front matter", "line", "section"]  # MADR 3 and later; MADR 2 and log4brains; adr-tools
UNKNOWN = "unknown"
_WORDS = {
    "accepted": "accepted|approved|adopted|decided|agreed|active|implemented",
    "proposed": "proposed|draft|pending|(?:in|under) review|in progress",
    "rejected": "rejected|declined|withdrawn|abandoned",
    "superseded": "super[sc]eded|replaced",
    "deprecated": "deprecated|obsolete|retired|reverted",
}
_WORD = re.compile(r"(?i)[\W\d_]*+(?:" + "|".join(f"(?P<{name}>{words})" for name, words in _WORDS.items()) + r")\b")
_STATES = re.compile(r"(?i)[\W_]*$|\W*(?:\d|(?:by|on|in|as of)\b)")  # after a word that is a status and not prose
_DOUBT = re.compile(r"(?i)[*_]*(?:\?|\s*(?:\||/|or\b))|\s+(?:if|once|when|unless)\b")
_STRUCK = re.compile(r"~~[^~]*~~|<(s|del)>[^<]*</\1>|^\W*\[ \].*")
_HIDDEN = re.compile(r"(?ms)<!--.*?(?:-->|\Z)|^ {0,3}(`{3,}+|~{3,}+).*?(?:^ {0,3}\1|\Z)")
_HEADING = re.compile(r"(?m)^\ufeff?(?:#{1,6}[ \t]++([^\r\n]*+)|(\w[^\r\n]*+)\r?\n(?:={3,}|-{3,})[ \t]*\r?$)")
_ABOUT_ITSELF = re.compile(r"(?i)[\W\d_]*(?:status|date|meta|authors?|deciders)")
_DAY = re.compile(r"\d{4}-\d\d-\d\d")
_LINE = re.compile(r"\S(?:[^\r\n]*\S)?")


@dataclass
class _Slot:
    """Where a status is written."""

    form: Form
    start: int
    end: int
    status: str


class AdrText:
    def __init__(self, text: str) -> None:
        self.text = text
        self.front: dict[str, Any] = {}
        self._start = 0  # of the body
        with suppress(BadInput):
            block, _ = frontmatter.split(text, "")
            self._start = block.end()
            self.front = frontmatter.parse(block, "")
        self.body = text[self._start :].removeprefix("\ufeff")
        # Blanked and not removed, so that a place in this is a place in the text.
        self._seen = _blank(text[: self._start]) + _HIDDEN.sub(lambda found: _blank(found[0]), text[self._start :])
        self._headings = list(_HEADING.finditer(self._seen))

    @property
    def status(self) -> str:
        """Unknown where it is missing or unclear, or where two places disagree."""
        said = {slot.status for slot in self._slots}
        return said.pop() if len(said) == 1 else UNKNOWN

    @property
    def status_words(self) -> str:
        return self.text[self._slots[0].start : self._slots[0].end] if self._slots else ""

    @property
    def form(self) -> Form | None:
        return self._slots[0].form if self._slots else "front matter" if self._start else None

    @property
    def heading(self) -> str:
        first = _name(self._headings[0]) if self._headings else ""
        return "" if first.lower() in ("status", "context") else first

    @property
    def title(self) -> str:
        return one_line(str(self.front.get("title") or self.heading), 300)

    @property
    def date(self) -> str | None:
        line = self.labelled("date")
        day = frontmatter.as_date(self.front.get("date") or (line and line[1]) or self._section("date").strip())
        return day.isoformat() if day else None

    @property
    def decision(self) -> str:
        """The chosen option, or else how the section on the decision opens."""
        section = self._section("(?:the )?decisions?(?: outcome)?|outcome")
        if chosen := re.search(r'(?i)chosen option\W{0,6}["“]([^"”\n]+)', section or self._seen):
            return one_line(chosen[1], 300)
        return one_line(" ".join(re.split(r"(?<!:)\r?\n\s*\n", section.strip().replace(":\r\n", ":\n"))[:1]), 300)

    def labelled(self, label: str) -> re.Match[str] | None:
        """`Label: value` above the prose, as a line, an item or a table's row. Group 1 is the value."""
        later = (found for found in self._headings[bool(self.heading) :] if not _ABOUT_ITSELF.match(_name(found)))
        end = next((found.start() for found in later), len(self._seen))
        value = r"[ \t]*+((?:[^\r\n]*[^\s|])?)"
        line = rf"(?im)^[-+*>#_ \t]*+(?:{label})[*_ ]*+:(?:[*_]++(?=\s))?{value}"
        row = rf"(?im)^\|[*_ ]*+(?:{label})[*_: ]*+\|{value}"
        return re.compile(line).search(self._seen, 0, end) or re.compile(row).search(self._seen, 0, end)

    def with_status(self, words: str, *, linked: str | None = None, keeping: bool = False) -> str:
        """`linked` is the same as Markdown. With `keeping`, whatever stood beside the old status stays."""
        text = self.text
        for slot in reversed(self._slots):
            old, new = text[slot.start : slot.end], words if slot.form == "front matter" else linked or words
            if keeping and re.search(r"\w\W+\w", old):
                new += f" (was {old})"
            first = next((letter for letter in old if letter.isalpha()), "A" if slot.form == "section" else "a")
            new = new[0].upper() + new[1:] if first.isupper() else new
            text = text[: slot.start] + ("" if old else " ") + new + text[slot.end :]
        if self._slots:
            return text
        editor = frontmatter.Editor(text, "The ADR")
        if self._start:
            editor.set("status", words)
            return editor.text
        line, gap = f"Status: {linked or words}", editor.newline * 2
        at = len(text[: self._headings[0].end()].rstrip("\r")) if self.heading else 0
        return text[:at] + (gap + line if at else line + gap) + text[at:]

    @cached_property
    def _slots(self) -> list[_Slot]:
        slots = []
        key = r"""(?im)^status:[ \t]++(?:"([^"\r\n]+)"|'([^'\r\n]+)'|([^\s"'#\[{|>](?:(?! +#)[^\r\n])*))"""
        if found := re.search(key, self.text[: self._start]):
            slots.append(_Slot("front matter", *found.span(found.lastindex or 0), _read(found[found.lastindex or 0])))
        line = self.labelled("status")
        if line and line[1]:
            slots.append(_Slot("line", *line.span(1), _read(line[1])))
        elif span := self._span("status"):
            lines = [(line, _read(line[0], first=not at)) for at, line in enumerate(_LINE.finditer(self._seen, *span))]
            if lines:
                line, status = _in_force(lines)
                slots.append(_Slot("section", *line.span(), status))
        return slots

    def _span(self, name: str) -> tuple[int, int] | None:
        for at, found in enumerate(self._headings):
            if re.fullmatch(rf"(?i)[\W\d_]*(?:{name})[\W_]*", _name(found)):
                return found.end(), self._headings[at + 1].start() if self._headings[at + 1 :] else len(self._seen)
        return None

    def _section(self, name: str) -> str:
        start, end = self._span(name) or (0, 0)
        return self._seen[start:end]


def _blank(text: str) -> str:
    return "\n".join(" " * len(line) for line in text.split("\n"))


def _name(heading: re.Match[str]) -> str:
    return (heading[1] or heading[2] or "").strip().removesuffix(" #")


def _read(line: str, *, first: bool = True) -> str:
    """The status that a line gives. Only the `first` may go on in prose: "Accepted with changes"."""
    line = re.sub(r"(?i)^\W*\[x\]", "", _STRUCK.sub("", line[:1000])).replace("_", " ")
    opening, *later = re.split(r"[,;(]|\. | [-–—] |→|->", re.sub(r"^\W*\d{4}-\d\d-\d\d\W*", "", line))
    word = _WORD.match(opening)
    if not word or _DOUBT.match(opening, word.end()) or not (first or _STATES.match(opening, word.end())):
        return UNKNOWN
    said = [str(word.lastgroup), *_stated(later)]
    if len(set(said)) > 2:  # a template's list
        return UNKNOWN
    if "→" in line or "->" in line:
        return said[-1]
    return next((status for status in said if status not in ("accepted", "proposed")), said[0])


def _stated(clauses: list[str]) -> Iterator[str]:
    for clause in clauses:
        clause = re.sub(r"(?i)^\s*(?:(?:but|and|then|later|now|since) )+", "", clause)
        if (word := _WORD.match(clause)) and _STATES.match(clause, word.end()):
            yield str(word.lastgroup)


def _in_force(lines: list[tuple[re.Match[str], str]]) -> tuple[re.Match[str], str]:
    """Of a section's lines, which may be a history, or a status with links below it."""
    known = [(line, status) for line, status in lines if status != UNKNOWN]
    said = {status for _, status in known}
    if len(said) == 1:
        return known[0]
    dated = [(day[0], at) for at, (line, _) in enumerate(known) if (day := _DAY.search(line[0]))]
    if known and len(dated) == len(known):
        return known[max(dated)[1]]
    ended = [pair for pair in known if pair[1] in ("superseded", "deprecated")]
    return ended[-1] if ended and len(said) == 2 else (lines[0][0], UNKNOWN)
