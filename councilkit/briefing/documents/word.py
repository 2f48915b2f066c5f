"""The text of a Word file: paragraphs and tables in their order, then footnotes, headers and comments."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from docx import Document

from councilkit.briefing.documents import Reading
from councilkit.briefing.documents.archive import attribute, children, find, not_text, related, unpacked, value, xml
from councilkit.briefing.documents.equations import from_omml
from councilkit.briefing.documents.layout import Cell, Piece, table, visible_line
from councilkit.briefing.documents.word_styles import Lists, Styles

_ASIDES = ("footnotes", "endnotes", "header", "footer", "comments")
_MARKS = {"tab": "\t", "ptab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
_NOTES = {"footnote": "", "endnote": "e"}
# Settings, what was deleted or moved away, and the second copy of a text box that is kept for old readers.
_UNSEEN = ("pPr", "rPr", "trPr", "tblPrEx", "del", "moveFrom", "Fallback")
# By font, the signs that Insert > Symbol stores as a code.
_SIGNS = {
    "Symbol": {0x2D: "−", 0x44: "Δ", 0x6D: "µ", 0xA3: "≤", 0xAE: "→", 0xB1: "±", 0xB3: "≥", 0xB4: "×", 0xB9: "≠"},
    "Wingdings": {0x6F: "☐", 0xA8: "☐", 0xE0: "→", 0xFB: "✗", 0xFC: "✓", 0xFD: "☒", 0xFE: "☑"},
}


def read(data: bytes, name: str) -> Reading:
    main = Document(unpacked(data, name)).part
    parts = [(kind, xml(part.blob)) for kind, part in related(main) if kind in (*_ASIDES, "styles", "numbering")]
    styles = Styles(dict(parts).get("styles"))
    text = _WordText(styles, Lists(dict(parts).get("numbering"), styles), not_text(main))
    lines = list(text.blocks(main.element.body))
    for kind, root in parts:
        if kind in _ASIDES and (aside := list(text.blocks(root))):
            lines += [f"[{kind}]", *aside]
    return Reading("\n".join(lines), text.left_out)


def _nearest(element: Any, wanted: str) -> Iterator[Any]:
    """The nearest elements of that kind, also where content controls wrap them."""
    for kind, child in children(element, _UNSEEN):
        yield from [child] if kind == wanted else _nearest(child, wanted)


class _WordText:
    """Reads a document's text. python-docx's passes over insertions, content controls, equations and text boxes."""

    def __init__(self, styles: Styles, lists: Lists, left_out: Counter[str]) -> None:
        self._styles = styles
        self._lists = lists
        self.left_out = left_out

    def blocks(self, element: Any) -> Iterator[str]:
        for kind, child in children(element, _UNSEEN):
            if kind == "p":
                yield from self._paragraph(child)
            elif kind == "tbl":
                yield from table(self._rows(child))
            elif kind in (*_NOTES, "comment"):
                lead = f"[^{_NOTES[kind]}{attribute(child, 'id')}]" if kind in _NOTES else attribute(child, "author")
                if text := " ".join(self.blocks(child)):
                    yield f"{lead}: {text}" if lead else text
            else:
                yield from self.blocks(child)

    def _paragraph(self, paragraph: Any) -> Iterator[str]:
        if text := visible_line(self._pieces(paragraph, value(paragraph, "pPr/pStyle"), ""), self.left_out).strip():
            yield (self._lists.label(paragraph) + text).lstrip()
        elif all(find(paragraph, f"pPr/rPr/{gone}") is None for gone in ("del", "moveFrom", "vanish")):
            self._lists.label(paragraph)  # an empty item takes a number, unless its mark is gone too

    def _rows(self, element: Any) -> Iterator[list[Cell]]:
        above: dict[int, str] = {}
        for row in _nearest(element, "tr"):
            if find(row, "trPr/del") is not None:
                continue
            column = int(value(row, "trPr/gridBefore", "0"))
            cells = [Cell("", column)]
            for cell in _nearest(row, "tc"):
                text = " ".join(self.blocks(cell))
                for merge, source in (("vMerge", above.get(column, "")), ("hMerge", cells[-1].text)):
                    if find(cell, f"tcPr/{merge}") is not None and value(cell, f"tcPr/{merge}") != "restart":
                        text = text or source
                above[column] = text
                cells.append(Cell(text, int(value(cell, "tcPr/gridSpan", "1"))))
                column += cells[-1].across
            yield cells

    def _pieces(self, element: Any, style: str, look: str) -> Iterator[Piece]:
        for kind, child in children(element, _UNSEEN):
            unmarked = "hidden" if look == "hidden" else ""
            if kind == "r":
                yield from self._pieces(child, style, unmarked or self._styles.look(child, style))
            elif kind == "t":
                yield look, child.text or ""
            elif kind in _MARKS:
                yield unmarked, _MARKS[kind]
            elif kind == "sym":
                sign = _SIGNS.get(attribute(child, "font"), {}).get(int(attribute(child, "char", "0"), 16) & 0xFF)
                self.left_out["symbol"] += not sign
                yield look, sign or "[symbol]"
            elif kind == "checkBox":
                ticked = find(child, "checked") if find(child, "checked") is not None else find(child, "default")
                yield unmarked, "☐" if ticked is None or attribute(ticked, "val") in ("0", "false") else "☒"
            elif kind == "oMath":
                yield unmarked, from_omml(child)
            elif (note := kind.removesuffix("Reference")) in _NOTES:
                yield unmarked, f"[^{_NOTES[note]}{attribute(child, 'id')}]"
            elif kind == "txbxContent":
                yield unmarked, "\n".join(["", *self.blocks(child), ""])
            else:
                yield from self._pieces(child, style, look)
