"""The structure of an ADR in Markdown, reStructuredText or AsciiDoc: its headings, statements, tables and fields.

Every ADR is outlined on every edit, and a full Markdown parser takes longer to import than a hundred of them may take
to read. Tests hold this outline to markdown-it's, and markdown-it checks each edit before it is made.
"""

import re
from collections.abc import Iterator
from itertools import pairwise
from typing import Literal, NamedTuple

from councilkit.decisions.adr_words import label_of

Markup = Literal["markdown", "rst", "asciidoc"]
_MARKUPS: dict[str, Markup] = {"rst": "rst", "adoc": "asciidoc", "asciidoc": "asciidoc"}  # by a file's ending


class _Syntax(NamedTuple):
    """Patterns that begin at a line's `\\n`, which is far quicker to search for than `^`."""

    hidden: str  # code and comments
    heading: str  # group 1 or 3 gives the level, and group 2 is the name


_SYNTAX: dict[Markup, _Syntax] = {
    "markdown": _Syntax(
        r"\n[ \t>]*+(?:[-*+] +)?(?:(`{3,}+)[^`\n]*+(?=\n)(?s:.*?)(?:\n[ \t>]*\1`* *(?=\n)|\Z)"
        r"|(~{3,}+)(?s:.*?)(?:\n[ \t>]*\2~* *(?=\n)|\Z)|<!--(?s:.*?)(?:-->|\Z))",
        r"\n {0,3}+(?:(#{1,6}+)(?:[ \t]++|(?=[^\W\d]))|(?![-*+>|] ))(\S.*+)(?(1)|\n {0,3}(={2,}|-{2,})[ \t]*(?=\n))",
    ),
    "rst": _Syntax(
        r"\n(?:\.\. (?!(?:note|warning|attention|important|admonition)::).*+|(?<=::\n)|(?<=:: \n))"
        r"(?:\n(?:[ \t].*+)?(?=\n))*+",
        r"\n(?:([-=~^#*+\"'`])\1{2,} *\n *)?(\S.*+)\n([-=~^#*+\"'`])\3{2,} *(?=\n)",
    ),
    "asciidoc": _Syntax(
        r"\n(?:(-{4,}+|\.{4,}+|/{4,}+|```)\w* *(?=\n)(?s:.*?)(?:\n\1 *(?=\n)|\Z)|//.*+|\[.*\] *(?=\n))",
        r"\n(={1,6}|#{1,6})[ \t]+(\S.*+)()",
    ),
}
_INLINE_COMMENT = re.compile(r"(?<!`)<!--(?:[^\n<]|\n(?! *\n))*?-->")
_LINE = re.compile(r"(?m)^([ \t>]*+(?:(?:[-*+•]|\d{1,3}[.)])[ \t]++(?:\[[ xX]\][ \t]++)?|#{1,6}[ \t]++)?)(.*\S)")
_FIELD = re.compile(r"[^\w|\[(<]*+_*+([^\W_][\w -]{0,29}+)[*_ ]*+(?:::?|：)(?!//)(?:[*_]++(?=\s|$))?[ \t]*+")
_NEXT_FIELD = re.compile(
    r"<br ?/?>|(?<! ) ++(?:[|·•—–] +(?=[*_]*\w[\w ]{0,29}[*_]*:)|(?=\*\*\w[\w ]{0,29}(?::\*\*|\*\*:)))"
)
_CELL = re.compile(r"(?:(?<=\|)(?!$)|^(?!\|))(?:\\.|[^|\\])*+")
_RULE = re.compile(r"[-:|+= ]+")
_LONGEST_LINE = 2000
_MOST_LINES = 200  # that are read of the head or of a section


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    name: str
    label: str | None  # the part of a record that it names, such as `status`
    below: tuple[int, int]  # where its own text starts, and where the next heading of any level does


class Span(NamedTuple):
    """Some words, and where in the record they start."""

    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def part(self, start: int, end: int | None = None) -> "Span":
        """A slice, without the space around it."""
        text = self.text[start:end]
        return Span(self.start + start + len(text) - len(text.lstrip()), text.strip())


class Line(NamedTuple):
    words: Span
    marker: str  # what stands before them: indentation, a quotation's `>`, a bullet, a check box
    opens: bool  # a paragraph or an item, as against carrying on the line above


class Paragraph(NamedTuple):
    marker: str  # that of its first line
    text: str


def plain_spaces(text: str) -> str:
    """The text with ordinary spaces and line ends. Its length is kept, so that offsets hold for the original."""
    for odd, plain in (("\r\n", " \n"), ("\r", "\n"), ("\xa0", " "), ("\u202f", " "), ("\ufeff", "\n")):
        text = text.replace(odd, plain)
    return text


def _blank(match: re.Match[str]) -> str:
    return ("\n" if match[0][0] == "\n" else " ") + " " * (len(match[0]) - 1)


class Outline:
    def __init__(self, text: str, start: int, file_name: str) -> None:
        """The outline of `plain_spaces` text, from `start` on."""
        self.markup = markup = _MARKUPS.get(file_name.lower().rpartition(".")[2], "markdown")
        seen = re.sub(_SYNTAX[markup].hidden, _blank, f"\n{text[start:]}\n")
        if markup == "markdown" and "<!--" in seen:
            seen = _INLINE_COMMENT.sub(_blank, seen)
        self.seen = " " * (start - 1) + seen if start else seen[1:]  # the text, with code and comments blanked
        self.headings: list[Heading] = []
        underlines: dict[tuple[str, str], int] = {}
        matches = list(re.finditer(_SYNTAX[markup].heading, seen))
        starts = [*(start + match.start() for match in matches), len(self.seen)]
        for match, (own_start, next_start) in zip(matches, pairwise(starts), strict=True):
            if markup == "rst":  # levels go by the order in which the underlines first appear
                level = underlines.setdefault((match[1], match[3]), len(underlines) + 1)
            else:
                level = len(match[1]) if match[1] else 1 if match[3][0] == "=" else 2
            name, end = match[2].strip(), start + match.end() - 1
            if name.rstrip("#").endswith(" "):
                name = name.rstrip("#").rstrip()
            self.headings.append(Heading(own_start, end, level, name, label_of(name), (end, next_start)))
        self._names = {heading.name for heading in self.headings}

    def labelled(self, label: str) -> list[Heading]:
        return [heading for heading in self.headings if heading.label == label]

    def text_below(self, heading: Heading) -> str:
        return self.seen[slice(*heading.below)]

    def with_subsections(self, heading: Heading) -> tuple[int, int]:
        later = (other.start for other in self.headings if other.start > heading.start and other.level <= heading.level)
        return heading.end, next(later, len(self.seen))

    def lines(self, start: int, end: int, most: int | None = _MOST_LINES) -> list[Line]:
        """The lines between two offsets that have words on them."""
        lines, last = list[Line](), -1
        for match in _LINE.finditer(self.seen, start, end):
            marker, words = match.groups()
            if not words.strip("-=~^#*+_> ") or (words.startswith("[!") and words[2:-1].isalpha()):  # a rule, an alert
                continue
            apart = last < 0 or self.seen.find("\n", last) + 1 < match.start()
            is_code = apart and marker.isspace() and len(marker.expandtabs(4)) > 3 and self.markup == "markdown"
            if not is_code:
                last = -1 if "#" in marker else match.end()
                opens = apart or bool(marker.strip(" \t>"))
                lines.append(Line(Span(match.start(2), words[:_LONGEST_LINE]), marker, opens))
            if len(lines) == most:
                break
        return lines

    def paragraphs(self, start: int, end: int, most: int | None = _MOST_LINES) -> list[Paragraph]:
        """Each paragraph and item, on one line. Headings and tables are passed over."""
        paragraphs, marker, words = [], "", list[str]()
        for line in self.lines(start, end, most):
            if words and line.opens:
                paragraphs.append(Paragraph(marker, " ".join(words)))
                words = []
            marker = marker if words else line.marker
            if "#" not in line.marker and line.words.text[0] != "|" and line.words.text.lstrip("= ") not in self._names:
                words.append(line.words.text)
        return [*paragraphs, Paragraph(marker, " ".join(words))] if words else paragraphs


def fields(lines: list[Line]) -> Iterator[tuple[str, Span]]:
    """Each `Label: value`, of which a line may hold several. A line of wrapped prose holds none."""
    after_prose = False
    for at, (words, _, opens) in enumerate(lines):
        if not _FIELD.match(words.text) or (after_prose and not opens and words.text[0].islower()):
            after_prose = True
            continue
        after_prose, start = False, 0
        for end, after in [*(gap.span() for gap in _NEXT_FIELD.finditer(words.text)), (len(words.text), 0)]:
            if label := _FIELD.match(words.text, start, end):
                value = words.part(label.end(), end)
                if not value.text and lines[at + 1 :] and not _FIELD.match(lines[at + 1].words.text):
                    value = lines[at + 1].words  # the label has a line to itself
                yield label[1], value
            start = after


def is_field(text: str) -> bool:
    return bool(_FIELD.match(text))


def tables(lines: list[Line]) -> Iterator[list[list[Span]]]:
    """Each table's rows of cells, without the rule under its header."""
    blocks: list[list[Span]] = [[]]
    for words, _, opens in lines:
        is_row = "|" in words.text or _RULE.fullmatch(words.text)
        if opens or not is_row:
            blocks.append([])
        if is_row:
            blocks[-1].append(words)
    for block in filter(None, blocks):
        rows = [row for row in block if not _RULE.fullmatch(row.text)]
        if rows and (len(rows) < len(block) or rows[0].text[0] == "|"):
            yield [[row.part(*cell.span()) for cell in _CELL.finditer(row.text)] for row in rows]
