"""One ADR as people write them: its title, date, status, decision and links. Each is read only when asked for."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import dropwhile, islice, pairwise, takewhile
from typing import Any, Literal, NamedTuple

from councilkit.decisions.adr_outline import (
    Heading,
    Line,
    Outline,
    Span,
    fields,
    is_field,
    markup_of,
    plain_spaces,
    tables,
)
from councilkit.decisions.adr_words import ENDED, SUPERSEDES, UNKNOWN, WAS, is_bare, label_of, outcome, status_in
from councilkit.packets import frontmatter
from councilkit.support.errors import BadInput
from councilkit.support.text import one_line

# MADR 3 and later; MADR 2 and log4brains; adr-tools; a table's cell; a banner, a badge or a tag in the title
Form = Literal["front matter", "line", "section", "cell", "aside"]
_FRONT = re.compile(r"\s*+(?:<!--[^>]*+>\s*+)?(---|\+\+\+) *\n((?:.*+\n)*?)(?:\1|\.\.\.) *(?:\n|\Z)")
_KEY = re.compile(r"""(?m)^["']?([\w-]+)["']? *[:=][ \t]*(.*+(?:\n(?:[ \t\]-].*+)?(?=\n))*+)""")
_SCALAR = re.compile(r"""(?m)^[ \t-]*+(?:\[(?!.*\]\())? *(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#>|](?:(?! +#|\] *$).)*))""")
_DAY = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_EMPTY = re.compile(r"(?i)[\W_]*(?:n/?a|none|nothing|null|no|false|tbd)?[\W_]*|.*(?:xxx|nnn|\{).*")
_TAG = re.compile(r"^[\[(](\w+)[\])]|[\[(]((?:[A-Z]|super)\w+(?: by [^\])]+)?)[\])]$|^([A-Z]+):")
_BADGE = re.compile(r"(?i)/badge/(?:status|adr)-([a-z_]+)-|>\s*status:?\s*(?:</?\w+>\s*)+([^<>]+)<")
_BANNER = re.compile(
    r"(?i)[\W_]*(?:(?:note|warning|important|update)[\W_]+)?"
    r"(?:this (?:adr|decision|record|document) (?:is|was|has been) (?:now )?)?"
)
_CHOSEN = re.compile(r"""(?im)chosen option[:*_ ]{0,6}(?:["“](.+?)["”]|'(.+?)')(?=[*_]*(?:[,.;]| \(| because| *$))""")
_NO_SENTENCE = re.compile(
    r"(\*\*|__)[^*_]*[^*_.!]\1:?|(?:\S+ )?\S+:|\[?!\[.*\)|<[^>]*>|image::.*"
)  # a label or picture
_SUPERSEDES = re.compile(
    r"(?i)(?:^[\W_]*+(?:(?:accepted|approved)[\W\d_]*+)?|[.,;(] *|\b(?:this|it|this \w+) )super[sc]edes\b[*_: ]*(.*)"
)
_NEAR_A_LABEL = re.compile(r"(?m)^\W*(?:Status|status|STATUS)\W+(\w+)\W*$")
_MOST_LINES = 200  # of the head or of a section


class Slot(NamedTuple):
    """Where a status is written."""

    form: Form
    words: Span
    status: str


class AdrText:
    def __init__(self, text: str, name: str = "") -> None:
        self.text, self.name = text, name
        self._plain = plain_spaces(text)
        block = _FRONT.match(self._plain)
        self._block = block if block and (_KEY.search(block[2]) or not block[2].strip()) else None
        self.body_start = self._block.end() if self._block else 0

    @property
    def body(self) -> str:
        return self.text[self.body_start :].removeprefix("\ufeff")

    @cached_property
    def outline(self) -> Outline:
        return Outline(self._plain, self.body_start, markup_of(self.name))

    @cached_property
    def keys(self) -> dict[str, Span]:
        """The front matter's values as written, by key. It need not be valid: `globs: *.ts` is common, and no YAML."""
        found = _KEY.finditer(self._plain, *self._block.span(2)) if self._block else ()
        return {key[1].lower(): Span(key.start(2), key[2]) for key in found}

    @property
    def has_yaml(self) -> bool:
        return bool(self._block and self._block[1] == "---")

    @property
    def status(self) -> str:
        """Unknown where it is missing or unclear, or where two places disagree."""
        said = {slot.status for slot in self.slots}
        ended = [slot.status for slot in self.slots if slot.status in ENDED and slot.form in ("aside", "line")]
        return said.pop() if len(said) == 1 else ended[0] if ended else UNKNOWN

    @property
    def form(self) -> Form | None:
        return self.slots[0].form if self.slots else "front matter" if self._block else None

    @cached_property
    def title_heading(self) -> Heading | None:
        """The first heading, unless that is one of several sections, such as `Status`."""
        if not (headings := self.outline.headings):
            return None
        first = headings[0]
        is_alone = first.level == 1 and all(one.level > 1 for one in headings[1:]) and bool(headings[1:])
        return first if is_alone or label_of(first.name.partition(":")[0]) in (None, "title") else None

    @property
    def heading(self) -> str:
        name = self.title_heading.name if self.title_heading else ""
        return name[2:-2] if name.startswith("**") and name.find("**", 2) == len(name) - 2 else name

    @property
    def title(self) -> str:
        if "title" in self.keys:
            return one_line(" ".join(self._values("title")), 300)
        first = next(iter(self.outline.headings), None)
        if first and label_of(first.name) == "title":  # Nygard's own template, taken literally
            return one_line(next(self._paragraphs(*self.outline.below(0)), ""), 300)
        return one_line(self.heading or next((value.text for value in self._labelled("title")), ""), 300)

    @property
    def date(self) -> str | None:
        for value in self._said("date"):
            if day := _day(value):
                return day
        return None

    @property
    def decision(self) -> str:
        """The chosen option, or else the first sentences of the section on the decision."""
        labels = [label_of(one.name) for one in self.outline.headings]
        named = (labels.index(label) for label in ("decision", "proposal") if label in labels)
        span = next((self.outline.below(at, deep=True) for at in named), None)
        if chosen := _CHOSEN.search(self.outline.seen, *(span or (0,))):
            return one_line(chosen[1] or chosen[2], 300)
        if not span:
            return one_line(next(self._said("decision"), ""), 300)
        blocks = dropwhile(lambda block: _NO_SENTENCE.fullmatch(block[1]), self._blocks(*span))
        opening = next(blocks, ("", ""))[1]
        if opening.rstrip("*_").endswith(":"):  # it leads into a list, or into a table or code, which are not shown
            items = [text for _, text in takewhile(lambda block: block[0].strip(), blocks)]
            opening = f"{opening} {'; '.join(item.rstrip('.,;') for item in items)}".strip()
        return one_line(opening, 300)

    @property
    def scope(self) -> list[str]:
        """As declared in the front matter, or in a field above the prose that holds only paths."""
        if declared := [value for key in self.keys if label_of(key) == "scope" for value in self._values(key)]:
            return declared
        values = [value.text for value in self._labelled("scope")]
        return [
            value.replace("`", "") for value in values if re.fullmatch(r"(?:`?[^\s`]*[/*][^\s`]*`?(?:, *|$))+", value)
        ]

    @property
    def supersedes(self) -> list[str]:
        """The words after each statement that it supersedes something."""
        lower = self.text.lower()
        if not any(word in lower for word in SUPERSEDES):
            return []
        said = list(self._said("supersedes"))
        if "edes" in lower:
            paragraphs = self._paragraphs(0, len(self.outline.seen), most=None)
            said += [found[1] for paragraph in paragraphs if (found := _SUPERSEDES.search(paragraph))]
        return said

    @cached_property
    def slots(self) -> list[Slot]:
        """Each place that gives the record's own status."""
        slots = [
            Slot("front matter", words, status_in(words.text))
            for key, value in self.keys.items()
            if label_of(key) == "status" and (words := next(_scalars(value), None))
        ]
        for form, label, values in self._fields:
            # A later table's `Status` column is about something else, such as approvals.
            if label == "status" and not (form == "cell" and any(slot.form == "cell" for slot in slots)):
                slots += filter(None, [_latest(form, values)])
        for at, heading in enumerate(self.outline.headings):
            if label_of(heading.name) == "status" and heading != self.title_heading and self._is_its_own(at):
                if heading.name.lower() == "state" and not is_bare(self.outline.seen[slice(*self.outline.below(at))]):
                    continue  # the program's, not the record's
                if not any(heading.end <= slot.words.start < self.outline.below(at)[1] for slot in slots):
                    slots += filter(None, [self._section_slot(at)])
                break
        slots = [slot for slot in slots if slot.words.text != "published"]  # a site generator's word
        return slots + [slot for slot in self._asides() if not slots or slot.status in ENDED]

    @property
    def may_hide_a_status(self) -> bool:
        """Of a record without one: whether something looks like a status, in a place or a language that is not read."""
        outline = self.outline
        opening = re.sub(r"<[^<>]*>", " ", self._plain[: self.body_start + 1500].partition("```")[0])
        said = [*re.findall(r"\n[-*_> ]*+Status[*_ ]*+:(.*)", outline.seen), *_NEAR_A_LABEL.findall(opening)]
        if any(status_in(words) != UNKNOWN for words in said):
            return True
        if any(label_of(one.name) in ("context", "decision") for one in outline.headings):
            return False
        sections = [
            at for at, one in enumerate(outline.headings[:4]) if one != self.title_heading and not label_of(one.name)
        ]
        values = [outline.seen[slice(*outline.below(at))] for at in sections] + [
            value.text for value in self._labelled(None)
        ]
        return any(value.strip("*_. \n").isalpha() for value in values)

    def _is_its_own(self, at: int) -> bool:
        """A `Status` heading under an option is that option's."""
        headings = self.outline.headings
        parent = next((one for one in reversed(headings[:at]) if one.level < headings[at].level), None)
        return parent in (None, self.title_heading) or bool(parent and label_of(parent.name) in ("about", "decision"))

    def _lines(self, start: int, end: int, most: int | None = _MOST_LINES) -> list[Line]:
        return list(islice(self.outline.lines(start, end), most))

    @cached_property
    def _head(self) -> list[Line]:
        """What stands above the prose, and in sections that are about the record itself."""
        about = ("status", "date", "about")
        later = (
            one.start
            for one in self.outline.headings
            if one != self.title_heading and label_of(one.name.partition(":")[0]) not in about
        )
        return self._lines(0, next(later, len(self.outline.seen)))

    @cached_property
    def _fields(self) -> list[tuple[Form, str | None, list[tuple[Span, str]]]]:
        """Each label in the head with its values, of which a table's column has several, each with its row."""
        head = self._head
        found: list[tuple[Form, str | None, list[tuple[Span, str]]]] = [
            ("line", label_of(label), [(value, "")]) for label, value in fields(head)
        ]
        for label, value in pairwise(head):  # a bold line in place of a heading
            if label.words.text[-2:] in ("**", "__") and "#" not in label.marker and ":" not in label.words.text:
                found.append(("line", label_of(label.words.text), [(value.words, "")]))
        for rows in tables(head):
            first = rows[0]
            # `| Status | Date |` heads two columns, and `| Status | Accepted |` does not.
            down = len(first) == 2 and (
                status_in(first[1].text) != UNKNOWN
                or len(rows) == 1
                or (not label_of(first[1].text) and any(row and label_of(row[0].text) for row in rows[1:]))
            )
            if down or len(rows) == 1:
                found += [("cell", label_of(one.text), [(two, "")]) for row in rows for one, two in pairwise(row[:2])]
            elif not any(label_of(cell.text) == "title" for cell in first) or len(rows) == 2:  # else it lists others
                for at, cell in enumerate(first):
                    column = [(row[at], " ".join(one.text for one in row)) for row in rows[1:] if row[at:]]
                    found.append(("cell", label_of(cell.text), column))
        return found

    def _labelled(self, label: str | None) -> Iterator[Span]:
        return (value for _, name, values in self._fields if name == label for value, _ in values)

    def _said(self, label: str) -> Iterator[str]:
        """What the front matter, the head's fields and a section of that name give for a label."""
        yield from (one.text for key, value in self.keys.items() if label_of(key) == label for one in _scalars(value))
        yield from (value.text for value in self._labelled(label))
        for at, heading in enumerate(self.outline.headings):
            if label_of(heading.name) == label:
                yield from self._paragraphs(*self.outline.below(at))

    def _values(self, key: str) -> list[str]:
        """A key's text, or the items of its list."""
        written = self.keys[key].text.strip()
        if re.fullmatch(r"\[(?:\s*\"[^\"\\]*\"\s*,?)*+\s*\]|(?:\s*- +\"[^\"\\]*\")++", written):
            return re.findall(r'"([^"]*)"', written)
        with suppress(BadInput):
            block, _ = frontmatter.split(f"---\n{key}: {self.keys[key].text}\n---\n".replace(": -", ":\n-", 1), "")
            value: Any = frontmatter.parse(block, "")[key]
            if not isinstance(value, dict):
                return [str(one) for one in (value if isinstance(value, list) else [value]) if one is not None]
        return [one.text for one in _scalars(self.keys[key])]

    def _paragraphs(self, start: int, end: int, most: int | None = _MOST_LINES) -> Iterator[str]:
        return (text for _, text in self._blocks(start, end, most))

    def _blocks(self, start: int, end: int, most: int | None = _MOST_LINES) -> Iterator[tuple[str, str]]:
        """Each paragraph and item on one line, after its marker. Headings and tables are passed over."""
        names, marker, words = self.outline.names, "", list[str]()
        for line in self._lines(start, end, most):
            if words and line.opens:
                yield marker, " ".join(words)
                words = []
            marker = marker if words else line.marker
            if "#" not in line.marker and line.words.text[0] != "|" and line.words.text.lstrip("= ") not in names:
                words.append(line.words.text)
        if words:
            yield marker, " ".join(words)

    def _section_slot(self, at: int) -> Slot | None:
        """A section may hold a status with links or prose below it, a history, or boxes to tick."""
        statements: list[list[Span]] = []
        for words, marker, opens in self._lines(*self.outline.below(at)):
            if "[ ]" not in marker:
                if opens or not statements or _stands_alone(words.text, statements[-1][-1].text):
                    statements.append([])
                statements[-1].append(words)
        slots = []
        for number, lines in enumerate(statements):
            whole = " ".join(line.text for line in lines)
            words = lines[0]
            if lines[1:] and (
                opening := WAS.match(words.text) or re.match(r"(?:\[[^\]]*\]\([^)]*\)|[^.,;(])+", words.text)
            ):
                words = words.part(0, opening.end())
            slots.append((Slot("section", words, status_in(whole, labelled=not number)), whole))
        return _in_force(slots)

    def _may_name_a_record(self, value: Span) -> bool:
        """The line below a label that was left blank is not its value, unless it opens with a link or a number."""
        before = self._plain[self._plain.rfind("\n", 0, value.start) + 1 : value.start]
        return bool(before.strip(" \t>*+-") or re.match(r"\[|\S*\d|(?i:adr)\b|\S+\.md\b", value.text))

    def _asides(self) -> Iterator[Slot]:
        """What else says that a record has ended or, where nothing else does, what its status is."""
        successors = (value for key, value in self.keys.items() if label_of(key) == "successor")
        labelled = filter(self._may_name_a_record, self._labelled("successor"))
        for value in (*(one for written in successors for one in _scalars(written)), *labelled):
            if not _EMPTY.fullmatch(value.text) and status_in(f"superseded by {value.text}") == "superseded":
                yield Slot("aside", value, "superseded")
        if "draft" in self.keys and self.keys["draft"].text.strip() == "true":
            yield Slot("aside", self.keys["draft"], "proposed")
        if (tag := _TAG.search(self.heading)) and self.title_heading:
            words = Span(self.title_heading.start, tag[tag.lastindex or 0])
            if (status := status_in(words.text, labelled=False)) != UNKNOWN:
                yield Slot("aside", words, status)
        for at, heading in enumerate(self.outline.headings):
            for words, _, opens in self._lines(*self.outline.below(at)) if label_of(heading.name) == "links" else ():
                names_one = re.match(r"(?i)\W*super[sc]eded by\b.*\d", words.text) and not _EMPTY.fullmatch(words.text)
                if opens and names_one and status_in(words.text) == "superseded":
                    yield Slot("aside", words, "superseded")
        sections = (one.start for one in self.outline.headings if one != self.title_heading)
        end = next(sections, len(self.outline.seen))
        for words, marker, opens in self._head:
            if words.start >= end:
                break
            if is_field(words.text) and label_of(words.text.partition(":")[0]):
                continue
            if badge := _BADGE.search(words.text):
                yield Slot("aside", words, status_in(badge[1] or badge[2]))
            elif (opens or ">" in marker) and "#" not in marker and not re.search(r"(?i)\bby[*_]*:", words.text):
                said = _BANNER.sub("", words.text, count=1)
                status = status_in(said, labelled=False)
                if (status in ENDED and (opens or said != words.text) and not _EMPTY.fullmatch(said)) or (
                    status != UNKNOWN and opens and is_bare(said) and ":" not in said
                ):
                    yield Slot("aside", words, status)


def _day(text: str) -> str | None:
    """A date that can be read in only one way: the year first, or the month in English."""
    if found := _DAY.search(text):
        day = frontmatter.as_date(found[0])
    elif found := re.search(
        r"(?i)(?:(\d\d?)\w{0,2}[ -])?\b([a-z]{3})[a-z]{0,6}\.?[ -](?:(\d\d?)\w{0,2},? )?(\d{4})", text
    ):
        month = _MONTHS.index(found[2].lower()) + 1 if found[2].lower() in _MONTHS else 0
        day = frontmatter.as_date(f"{found[4]}-{month}-{found[1] or found[3]}")
    else:
        return None
    return day.isoformat() if day else None


def _scalars(value: Span) -> Iterator[Span]:
    """A value of the front matter without its quotes and comment; of a list, each line's."""
    for found in _SCALAR.finditer(value.text):
        if (words := value.part(*found.span(found.lastindex or 0))).text.strip("]~,"):
            yield words


def _stands_alone(line: str, above: str) -> bool:
    """Whether a line right under another begins a statement, or is the same sentence, wrapped."""
    if is_bare(above):
        return not line[0].islower() or status_in(line) != UNKNOWN
    return not line[0].islower() and (above[-1] in ".)\\" or above[-1].isdigit() or is_field(above))


def _latest(form: Form, values: list[tuple[Span, str]]) -> Slot | None:
    slots = []
    for words, row in values:
        if words.text.strip("*_- "):
            slots.append((Slot(form, words, status_in(words.text)), row))
    return _in_force(slots)


def _in_force(slots: list[tuple[Slot, str]]) -> Slot | None:
    """Of several statuses, each with the text around it: the last by date, or the one that ends the others."""
    known = [(slot, text) for slot, text in slots if slot.status != UNKNOWN]
    if len(known) < 2:
        return next((slot for slot, _ in known or slots), None)
    days = [_day(re.sub(r"(?i)\bby\b.*", "", text)) for _, text in known]
    last = known[max((day or "", at) for at, day in enumerate(days))[1]][0]
    if all(day or slot.status == last.status for day, (slot, _) in zip(days, known, strict=True)):
        return last if any(days) else known[0][0]
    status = outcome(slot.status for slot, _ in known)
    return next((slot for slot, _ in known if slot.status == status), known[0][0]._replace(status=UNKNOWN))
