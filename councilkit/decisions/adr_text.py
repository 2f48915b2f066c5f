"""One ADR as people write them: its title, date, status, decision and links. Each is read only when asked for."""

import re
from collections.abc import Iterator
from contextlib import suppress
from functools import cached_property
from itertools import chain, dropwhile, pairwise, takewhile
from typing import Literal, NamedTuple

from councilkit.decisions.adr_outline import Heading, Line, Outline, Span, fields, is_field, plain_spaces, tables
from councilkit.decisions.adr_words import ENDED, SUPERSEDES, UNKNOWN, WAS, is_bare, label_of, outcome, status_in
from councilkit.packets import frontmatter
from councilkit.support.errors import BadInput
from councilkit.support.text import one_line

# MADR 3 and later; MADR 2 and log4brains; adr-tools; a table's cell; a banner, a badge or a tag in the title
Form = Literal["front matter", "line", "section", "cell", "aside"]
_FRONT = re.compile(r"\s*+(?:<!--[^>]*+>\s*+)?(---|\+\+\+) *\n((?:.*+\n)*?)(?:\1|\.\.\.) *(?:\n|\Z)")
_KEY = re.compile(r"""(?m)^["']?([\w-]+)["']? *[:=][ \t]*(.*+(?:\n(?:[ \t\]-].*+)?(?=\n))*+)""")
_SCALAR = re.compile(r"""(?m)^[ \t-]*+(?:\[(?!.*\]\())? *(?:"([^"\n]*)"|'([^'\n]*)'|([^\s#>|](?:(?! +#|\] *$).)*))""")
_QUOTED_LIST = re.compile(r'\[(?:\s*"[^"\\]*"\s*,?)*+\s*\]|(?:\s*- +"[^"\\]*")++')
_DAY = re.compile(r"\d{4}[-/.]\d\d?[-/.]\d\d?")
_DAY_IN_WORDS = re.compile(r"(?i)(?:(\d\d?)\w{0,2}[ -])?\b([a-z]{3})[a-z]{0,6}\.?[ -](?:(\d\d?)\w{0,2},? )?(\d{4})")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_BLANK = re.compile(r"(?i)[\W_]*(?:n/?a|none|nothing|null|no|false|tbd)?[\W_]*|.*(?:xxx|nnn|\{).*")  # not filled in
_TAG = re.compile(r"^[\[(](\w+)[\])]|[\[(]((?:[A-Z]|super)\w+(?: by [^\])]+)?)[\])]$|^([A-Z]+):")
_BADGE = re.compile(r"(?i)/badge/(?:status|adr)-([a-z_]+)-|>\s*status:?\s*(?:</?\w+>\s*)+([^<>]+)<")
_BANNER = re.compile(
    r"(?i)[\W_]*(?:(?:note|warning|important|update)[\W_]+)?"
    r"(?:this (?:adr|decision|record|document) (?:is|was|has been) (?:now )?)?"
)
_CHOSEN = re.compile(r"""(?im)chosen option[:*_ ]{0,6}(?:["“](.+?)["”]|'(.+?)')(?=[*_]*(?:[,.;]| \(| because| *$))""")
_LABEL_OR_PICTURE = re.compile(r"(\*\*|__)[^*_]*[^*_.!]\1:?|(?:\S+ )?\S+:|\[?!\[.*\)|<[^>]*>|image::.*")
_SUPERSEDES = re.compile(
    r"(?i)(?:^[\W_]*+(?:(?:accepted|approved)[\W\d_]*+)?|[.,;(] *|\b(?:this|it|this \w+) )super[sc]edes\b[*_: ]*(.*)"
)
_ONLY_PATHS = re.compile(r"(?>`?[^\s`]*[/*][^\s`]*`?(?:, *|$))+")
_NEAR_A_LABEL = re.compile(r"(?m)^\W*(?:Status|status|STATUS)\W+(\w+)\W*$")


class Slot(NamedTuple):
    """Where a status is written."""

    form: Form
    words: Span
    status: str


class _Field(NamedTuple):
    """A label above the prose. A table's column gives it several values, each with the text of its row."""

    form: Form
    label: str | None
    values: list[tuple[Span, str]]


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
        return Outline(self._plain, self.body_start, self.name)

    @cached_property
    def keys(self) -> dict[str, Span]:
        """The front matter's values as written, by key. It need not be valid: `globs: *.ts` is common, and no YAML."""
        keys = _KEY.finditer(self._plain, *self._block.span(2)) if self._block else ()
        return {key[1].lower(): Span(key.start(2), key[2]) for key in keys}

    @property
    def has_yaml(self) -> bool:
        return bool(self._block and self._block[1] == "---")

    @property
    def status(self) -> str:
        """The record's status. It is unknown if it is missing or unclear, or if two places disagree."""
        said = {slot.status for slot in self.slots}
        ended = [slot.status for slot in self.slots if slot.status in ENDED and slot.form in ("aside", "line")]
        return said.pop() if len(said) == 1 else ended[0] if ended else UNKNOWN

    @property
    def form(self) -> Form | None:
        return self.slots[0].form if self.slots else "front matter" if self._block else None

    @cached_property
    def title_heading(self) -> Heading | None:
        """The first heading, unless that is one of several sections, such as `Status`."""
        if not self.outline.headings:
            return None
        first, *rest = self.outline.headings
        is_alone = first.level == 1 and bool(rest) and all(heading.level > 1 for heading in rest)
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
        if first and first.label == "title":  # Nygard's own template, taken literally
            return one_line(next((text for _, text in self.outline.paragraphs(*first.below)), ""), 300)
        return one_line(self.heading or next((value.text for value in self._labelled("title")), ""), 300)

    @property
    def date(self) -> str | None:
        return next(filter(None, map(_day, self._said("date"))), None)

    @property
    def decision(self) -> str:
        """The chosen option, or else the first sentences of the section on the decision."""
        headings = self.outline.labelled("decision") or self.outline.labelled("proposal")
        span = self.outline.with_subsections(headings[0]) if headings else None
        if chosen := _CHOSEN.search(self.outline.seen, *(span or (0,))):
            return one_line(chosen[1] or chosen[2], 300)
        if not span:
            return one_line(next(self._said("decision"), ""), 300)
        paragraphs = dropwhile(lambda part: _LABEL_OR_PICTURE.fullmatch(part.text), self.outline.paragraphs(*span))
        opening = next((text for _, text in paragraphs), "")
        if opening.rstrip("*_").endswith(":"):  # it leads into a list, or into a table or code, which are not shown
            items = [text for _, text in takewhile(lambda part: part.marker.strip(), paragraphs)]
            opening = f"{opening} {'; '.join(item.rstrip('.,;') for item in items)}".strip()
        return one_line(opening, 300)

    @property
    def scope(self) -> list[str]:
        """As declared in the front matter, or in a field above the prose that holds only paths."""
        if declared := [value for key in self.keys if label_of(key) == "scope" for value in self._values(key)]:
            return declared
        values = (value.text for value in self._labelled("scope"))
        return [value.replace("`", "") for value in values if _ONLY_PATHS.fullmatch(value)]

    @property
    def supersedes(self) -> list[str]:
        """The words after each statement that it supersedes something."""
        lower = self.text.lower()
        if not any(word in lower for word in SUPERSEDES):
            return []
        said = list(self._said("supersedes"))
        if "edes" in lower:
            paragraphs = self.outline.paragraphs(0, len(self.outline.seen), most=None)
            said += [claim[1] for _, text in paragraphs if (claim := _SUPERSEDES.search(text))]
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
                filled = [(words, row) for words, row in values if words.text.strip("*_- ")]
                slots += _in_force([(Slot(form, words, status_in(words.text)), row) for words, row in filled])
        section = self._status_section()
        if section and not any(slot.words.start in range(*section.below) for slot in slots):
            slots += _in_force(_statements(self.outline.lines(*section.below)))
        slots = [slot for slot in slots if slot.words.text != "published"]  # a site generator's word
        return slots + [slot for slot in self._asides() if not slots or slot.status in ENDED]

    def status_under(self, folders: list[str]) -> tuple[str, str | None]:
        """Its status, which a folder such as `rejected` may give; and why that is unknown, unless there is none."""
        filed_as = next((status_in(folder) for folder in folders if is_bare(folder)), None)
        if filed_as and (filed_as in ENDED or not self.slots):
            return filed_as, None
        if not self.slots:
            return UNKNOWN, "what may be the status could not be read" if self.may_hide_a_status else None
        if (status := self.status) != UNKNOWN:
            return status, None
        if unclear := next((slot.words.text for slot in self.slots if slot.status == UNKNOWN), None):
            words = one_line(re.sub(r"[*_`]|\d{4}-\d\d-\d\d", "", unclear), 40)
            return UNKNOWN, f"the status '{words}' is not understood"
        return UNKNOWN, "two statuses disagree"

    @property
    def may_hide_a_status(self) -> bool:
        """Whether a record in which no status was found seems to have one, in a place or language that is not read."""
        outline = self.outline
        opening = re.sub(r"<[^<>]*>", " ", self._plain[: self.body_start + 1500].partition("```")[0])
        said = [*re.findall(r"\n[-*_> ]*+Status[*_ ]*+:(.*)", outline.seen), *_NEAR_A_LABEL.findall(opening)]
        if any(status_in(words) != UNKNOWN for words in said):
            return True
        if outline.labelled("context") or outline.labelled("decision"):
            return False
        strange = [heading for heading in outline.headings[:4] if heading != self.title_heading and not heading.label]
        values = [*map(outline.text_below, strange), *(value.text for value in self._labelled(None))]
        return any(value.strip("*_. \n").isalpha() for value in values)

    def _status_section(self) -> Heading | None:
        """The heading of the record's own status section: not `Status` under an option, nor `State` over prose."""
        parents: list[Heading] = []
        for heading in self._sections:
            parents = [parent for parent in parents if parent.level < heading.level]
            is_its_own = heading.label == "status" and (not parents or parents[-1].label in ("about", "decision"))
            if is_its_own and (heading.name.lower() != "state" or is_bare(self.outline.text_below(heading))):
                return heading
            parents.append(heading)
        return None

    @cached_property
    def _sections(self) -> list[Heading]:
        """The headings other than the title."""
        return self.outline.headings[1:] if self.title_heading else self.outline.headings

    @cached_property
    def _head(self) -> list[Line]:
        """What stands above the prose, and in sections that are about the record itself."""
        about = ("status", "date", "about")
        prose = (heading.start for heading in self._sections if label_of(heading.name.partition(":")[0]) not in about)
        return self.outline.lines(0, next(prose, len(self.outline.seen)))

    @cached_property
    def _fields(self) -> list[_Field]:
        in_lines = [_Field("line", label_of(label), [(value, "")]) for label, value in fields(self._head)]
        for label, value in pairwise(self._head):  # a bold line in place of a heading
            if label.words.text[-2:] in ("**", "__") and "#" not in label.marker and ":" not in label.words.text:
                in_lines.append(_Field("line", label_of(label.words.text), [(value.words, "")]))
        return [*in_lines, *(field for rows in tables(self._head) for field in _table_fields(rows))]

    def _labelled(self, label: str | None) -> Iterator[Span]:
        """The values of the head's fields that have this label."""
        return (value for field in self._fields if field.label == label for value, _ in field.values)

    def _keyed(self, label: str) -> Iterator[Span]:
        """The values of the front matter's keys that have this label."""
        return (words for key, value in self.keys.items() if label_of(key) == label for words in _scalars(value))

    def _said(self, label: str) -> Iterator[str]:
        """What the front matter, the head's fields and a section of that name give for a label."""
        yield from (value.text for value in chain(self._keyed(label), self._labelled(label)))
        for heading in self.outline.labelled(label):
            yield from (text for _, text in self.outline.paragraphs(*heading.below))

    def _values(self, key: str) -> list[str]:
        """A key's text, or the items of its list: as YAML has them or, if it is no YAML, line by line."""
        if _QUOTED_LIST.fullmatch(written := self.keys[key].text.strip()):  # even if a comma or a line break is missing
            return re.findall(r'"([^"]*)"', written)
        with suppress(BadInput):
            value = frontmatter.read(f"---\n{key}: {self.keys[key].text}\n---\n".replace(": -", ":\n-", 1))[key]
            if not isinstance(value, dict):
                return [str(item) for item in frontmatter.as_list(value) if item is not None]
        return [words.text for words in _scalars(self.keys[key])]

    def _may_name_a_record(self, value: Span) -> bool:
        """Whether a label's value can name a record. On a line of its own, it must start with a link or a number."""
        before = self._plain[self._plain.rfind("\n", 0, value.start) + 1 : value.start]
        return bool(before.strip(" \t>*+-") or re.match(r"\[|\S*\d|(?i:adr)\b|\S+\.md\b", value.text))

    def _asides(self) -> Iterator[Slot]:
        """Statuses that are given indirectly, as by a successor, `draft: true` or a tag in the title."""
        for value in (*self._keyed("successor"), *filter(self._may_name_a_record, self._labelled("successor"))):
            if not _BLANK.fullmatch(value.text) and status_in(f"superseded by {value.text}") == "superseded":
                yield Slot("aside", value, "superseded")
        if "draft" in self.keys and self.keys["draft"].text.strip() == "true":
            yield Slot("aside", self.keys["draft"], "proposed")
        if (tag := _TAG.search(self.heading)) and self.title_heading:
            words = Span(self.title_heading.start, tag[tag.lastindex or 0])
            if (status := status_in(words.text, labelled=False)) != UNKNOWN:
                yield Slot("aside", words, status)
        for heading in self.outline.labelled("links"):
            for words, _, opens in self.outline.lines(*heading.below):
                names_one = re.match(r"(?i)\W*super[sc]eded by\b.*\d", words.text) and not _BLANK.fullmatch(words.text)
                if opens and names_one and status_in(words.text) == "superseded":
                    yield Slot("aside", words, "superseded")
        yield from self._banners()

    def _banners(self) -> Iterator[Slot]:
        """Above the first section: a badge, a sentence that says the record has ended, or a bare status."""
        for words, marker, opens in self._head:
            if self._sections and words.start >= self._sections[0].start:
                break
            if is_field(words.text) and label_of(words.text.partition(":")[0]):
                continue
            if badge := _BADGE.search(words.text):
                yield Slot("aside", words, status_in(badge[1] or badge[2]))
            elif (opens or ">" in marker) and "#" not in marker and not re.search(r"(?i)\bby[*_]*:", words.text):
                said = _BANNER.sub("", words.text, count=1)
                status = status_in(said, labelled=False)
                has_ended = status in ENDED and (opens or said != words.text) and not _BLANK.fullmatch(said)
                if has_ended or (status != UNKNOWN and opens and is_bare(said) and ":" not in said):
                    yield Slot("aside", words, status)


def _table_fields(rows: list[list[Span]]) -> Iterator[_Field]:
    """A table's labels with their values. Labels may run down (`| Status | Accepted |`) or along the top."""
    top, *rest = rows
    labels_below = any(row and label_of(row[0].text) for row in rest)
    runs_down = len(top) == 2 and (status_in(top[1].text) != UNKNOWN or (labels_below and not label_of(top[1].text)))
    if runs_down or not rest:
        yield from (_Field("cell", label_of(row[0].text), [(row[1], "")]) for row in rows if row[1:])
    elif len(rest) == 1 or not any(label_of(cell.text) == "title" for cell in top):  # else it lists other records
        for at, label in enumerate(top):
            column = [(row[at], " ".join(cell.text for cell in row)) for row in rest if row[at:]]
            yield _Field("cell", label_of(label.text), column)


def _day(text: str) -> str | None:
    """A date that can be read in only one way: the year first, or the month in English."""
    day = None
    if numbers := _DAY.search(text):
        day = frontmatter.as_date(numbers[0])
    elif (words := _DAY_IN_WORDS.search(text)) and words[2].lower() in _MONTHS:
        day = frontmatter.as_date(f"{words[4]}-{_MONTHS.index(words[2].lower()) + 1}-{words[1] or words[3]}")
    return day.isoformat() if day else None


def _scalars(value: Span) -> Iterator[Span]:
    """A value of the front matter without its quotes and comment; of a list, each line's."""
    for match in _SCALAR.finditer(value.text):
        if (words := value.part(*match.span(match.lastindex or 0))).text.strip("]~,"):
            yield words


def _statements(section: list[Line]) -> list[tuple[Slot, str]]:
    """Split a status section into statements, as (slot, whole text). It may hold prose, a history or check boxes."""
    statements: list[list[Span]] = []
    for words, marker, opens in section:
        if "[ ]" not in marker:
            if opens or not statements or _stands_alone(words.text, statements[-1][-1].text):
                statements.append([])
            statements[-1].append(words)
    slots = []
    for number, (first, *rest) in enumerate(statements):
        whole = " ".join(line.text for line in (first, *rest))
        clause = rest and (WAS.match(first.text) or re.match(r"(?:\[[^\]]*\]\([^)]*\)|[^.,;(])+", first.text))
        words = first.part(0, clause.end()) if clause else first
        slots.append((Slot("section", words, status_in(whole, labelled=not number)), whole))
    return slots


def _stands_alone(line: str, above: str) -> bool:
    """Whether a line right under another begins a statement, or is the same sentence, wrapped."""
    if is_bare(above):
        return not line[0].islower() or status_in(line) != UNKNOWN
    return not line[0].islower() and (above[-1] in ".)\\" or above[-1].isdigit() or is_field(above))


def _in_force(slots: list[tuple[Slot, str]]) -> list[Slot]:
    """Of several (slot, text), at most the one that holds now: the last by date, or the one that ends the others."""
    known = [(slot, text) for slot, text in slots if slot.status != UNKNOWN]
    if len(known) < 2:
        return [slot for slot, _ in known or slots][:1]
    days = [_day(re.sub(r"(?i)\bby\b.*", "", text)) for _, text in known]
    first, last = known[0][0], known[max((day or "", at) for at, day in enumerate(days))[1]][0]
    if all(day or slot.status == last.status for day, (slot, _) in zip(days, known, strict=True)):
        return [last if any(days) else first]
    status = outcome(slot.status for slot, _ in known)
    return [next((slot for slot, _ in known if slot.status == status), first._replace(status=UNKNOWN))]
