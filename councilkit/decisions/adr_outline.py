"""The structure of an ADR in Markdown, reStructuredText or AsciiDoc: its headings, statements, tables and fields.

Every ADR is outlined on every edit, and a full Markdown parser takes longer to import than a hundred of them may take
to read. Tests hold this outline to markdown-it's, and markdown-it checks each edit before it is made.
"""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

Markup = Literal["markdown", "rst", "asciidoc"]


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
_UNDERLINE = re.compile(r"\n {0,3}+(?:==|--)")
_HASHES = re.compile(r"\n {0,3}+(#{1,6}+)(?:[ \t]++|(?=[^\W\d]))(\S.*+)")  # all that there are without it, and quicker
_INLINE_COMMENT = re.compile(r"(?<!`)<!--(?:[^\n<]|\n(?! *\n))*?-->")
_LINE = re.compile(r"(?m)^([ \t>]*+(?:(?:[-*+•]|\d{1,3}[.)])[ \t]++(?:\[[ xX]\][ \t]++)?|#{1,6}[ \t]++)?)(.*\S)")
_FIELD = re.compile(r"[^\w|\[(<]*+_*+([^\W_][\w -]{0,29}+)[*_ ]*+(?:::?|：)(?!//)(?:[*_]++(?=\s|$))?[ \t]*+")
_NEXT_FIELD = re.compile(
    r"<br ?/?>|(?<! ) ++(?:[|·•—–] +(?=[*_]*\w[\w ]{0,29}[*_]*:)|(?=\*\*\w[\w ]{0,29}(?::\*\*|\*\*:)))"
)
_CELL = re.compile(r"(?:(?<=\|)(?!$)|^(?!\|))(?:\\.|[^|\\])*+")
_RULE = re.compile(r"[-:|+= ]+")
_LONGEST_LINE = 2000


class Heading(NamedTuple):
    start: int
    end: int
    level: int
    name: str


class Span(NamedTuple):
    start: int
    text: str

    @property
    def end(self) -> int:
        return self.start + len(self.text)

    def part(self, start: int, end: int | None = None) -> "Span":
        """Without the space around it."""
        text = self.text[start:end]
        return Span(self.start + start + len(text) - len(text.lstrip()), text.strip())


class Line(NamedTuple):
    words: Span
    marker: str  # what stands before them: indentation, a quotation's `>`, a bullet, a check box
    opens: bool  # a paragraph or an item, as against carrying on the line above


def markup_of(name: str) -> Markup:
    ending = name.lower().rpartition(".")[2]
    return "rst" if ending == "rst" else "asciidoc" if ending in ("adoc", "asciidoc") else "markdown"


def plain_spaces(text: str) -> str:
    """With one kind of space and of line end. Its length is the same, so a place in it is a place in the text."""
    for odd, plain in (("\r\n", " \n"), ("\r", "\n"), ("\xa0", " "), ("\u202f", " "), ("\ufeff", "\n")):
        text = text.replace(odd, plain)
    return text


def _blank(found: re.Match[str]) -> str:
    return (found[0][0] if found[0][0] == "\n" else " ") + " " * (len(found[0]) - 1)


class Outline:
    def __init__(self, text: str, start: int, markup: Markup) -> None:
        """Of `plain_spaces` text, from `start` on."""
        seen = f"\n{text[start:]}\n"
        if markup != "markdown" or "```" in seen or "~~~" in seen or "<!--" in seen:
            seen = re.compile(_SYNTAX[markup].hidden).sub(_blank, seen)
        heading = (
            _HASHES if markup == "markdown" and not _UNDERLINE.search(seen) else re.compile(_SYNTAX[markup].heading)
        )
        if markup == "markdown" and "<!--" in seen:
            seen = _INLINE_COMMENT.sub(_blank, seen)
        self.markup = markup
        self.seen = " " * (start - 1) + seen if start else seen[1:]  # code and comments are blanked
        self.headings: list[Heading] = []
        underlines: dict[tuple[str, str], int] = {}
        for found in heading.finditer(seen):
            if markup == "rst":  # levels go by the order in which the underlines first appear
                level = underlines.setdefault((found[1], found[3]), len(underlines) + 1)
            else:
                level = len(found[1]) if found[1] else 1 if found[3][0] == "=" else 2
            name = found[2].strip()
            if name[-1] == "#" and name.rstrip("#").endswith(" "):
                name = name.rstrip("#").rstrip()
            self.headings.append(Heading(start + found.start(), start + found.end() - 1, level, name))

        self.names = {one.name for one in self.headings}

    def below(self, at: int, *, deep: bool = False) -> tuple[int, int]:
        """What stands under the heading at this index, up to the next. With `deep`, its subsections too."""
        own = self.headings[at]
        after = (self.headings[index] for index in range(at + 1, len(self.headings)))
        later = (one.start for one in after if not deep or one.level <= own.level)
        return own.end, next(later, len(self.seen))

    def lines(self, start: int, end: int) -> Iterator[Line]:
        """Those with words on them."""
        last = -1
        for found in _LINE.finditer(self.seen, start, end):
            marker, words = found.groups()
            if not words.strip("-=~^#*+_> ") or (words.startswith("[!") and words[2:-1].isalpha()):  # a rule, an alert
                continue
            apart = last < 0 or self.seen.find("\n", last) + 1 < found.start()
            is_code = apart and marker.isspace() and len(marker.expandtabs(4)) > 3 and self.markup == "markdown"
            if not is_code:
                last = -1 if "#" in marker else found.end()
                yield Line(Span(found.start(2), words[:_LONGEST_LINE]), marker, apart or bool(marker.strip(" \t>")))


def fields(lines: list[Line]) -> Iterator[tuple[str, Span]]:
    """Each `Label: value`, of which a line may hold several. A line of wrapped prose holds none."""
    above = ""  # the line above, if it was prose
    for at, (words, _, opens) in enumerate(lines):
        if not _FIELD.match(words.text) or (above and not opens and words.text[0].islower()):
            above = words.text
            continue
        above, start = "", 0
        for end, after in [*(found.span() for found in _NEXT_FIELD.finditer(words.text)), (len(words.text), 0)]:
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
