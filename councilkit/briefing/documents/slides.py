"""A PowerPoint file, slide by slide, each with its speaker's notes and its comments."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from docx.opc.package import OpcPackage  # the container is Word's too, and python-pptx would bring Pillow with it

from councilkit.briefing.documents import Reading
from councilkit.briefing.documents.archive import attribute, children, find, not_text, related, tag, unpacked, xml
from councilkit.briefing.documents.equations import from_omml
from councilkit.briefing.documents.layout import Cell, Piece, label, line_of, table

_FORMS = {"alphaLc": "a", "alphaUc": "A", "romanLc": "i", "romanUc": "I"}
_YES = ("1", "true")


def read(data: bytes, name: str) -> Reading:
    deck = OpcPackage.open(unpacked(data, name)).main_document_part
    if tag(root := xml(deck.blob)) != "presentation":
        raise ValueError("it holds no presentation")
    lines: list[str] = []
    left_out: Counter[str] = Counter()
    has_text = False
    links = (next(link for key, link in entry.items() if key.endswith("}id")) for entry in root.iterfind("*/{*}sldId"))
    for number, link in enumerate(dict.fromkeys(links), 1):
        part = deck.related_parts[link]
        if (slide := xml(part.blob)).get("show") in ("0", "false"):
            left_out["hidden slide"] += 1
            continue
        left_out += not_text(part)
        text = list(_blocks(slide, left_out))
        for kind, other in related(part):
            if kind in ("notesSlide", "comments") and (aside := list(_blocks(xml(other.blob), left_out))):
                text += ["[notes]" if kind == "notesSlide" else "[comments]", *aside]
        lines += [f"[slide {number}]", *text]
        has_text = has_text or bool(text)
    return Reading("\n".join(lines) if has_text else "", left_out)


def _blocks(element: Any, left_out: Counter[str]) -> Iterator[str]:
    """The text of a slide's shapes: the title first, then the others in the order in which they are stacked."""
    for child in sorted(element.iterchildren("*"), key=lambda shape: _role(shape) not in ("title", "ctrTitle")):
        kind = tag(child)
        if kind == "Fallback" or _role(child) in ("sldNum", "sldImg"):
            continue
        if attribute(find(child, "*/cNvPr"), "hidden") in _YES:
            left_out["hidden shape"] += 1
        elif kind == "txBody":
            yield from _paragraphs(child)
        elif kind == "tbl":
            yield from table(_cells(row, left_out) for row in child.iterchildren("{*}tr"))
        elif kind == "text" and child.text:  # a comment of the older sort
            yield child.text
        else:
            yield from _blocks(child, left_out)


def _role(shape: Any) -> str:
    return attribute(find(shape, "nvSpPr/nvPr/ph"), "type") if tag(shape) == "sp" else ""


def _cells(row: Any, left_out: Counter[str]) -> list[Cell]:
    return [
        Cell(" ".join(_blocks(cell, left_out)), int(cell.get("gridSpan", 1)), int(cell.get("rowSpan", 1)))
        for cell in row.iterchildren("{*}tc")
        if cell.get("hMerge") not in _YES and cell.get("vMerge") not in _YES
    ]


def _paragraphs(body: Any) -> Iterator[str]:
    counts: dict[int, int] = {}
    for paragraph in body.iterchildren("{*}p"):
        if not (text := line_of(_pieces(paragraph)).strip()):
            continue
        level = min(int(attribute(find(paragraph, "pPr"), "lvl", "0")), 8)
        numbering = find(paragraph, "pPr/buAutoNum")
        counts = {at: count for at, count in counts.items() if at < level + (numbering is not None)}
        if numbering is not None:
            counts[level] = counts.get(level, 0) + 1
            scheme = numbering.get("type", "")
            number = label(int(numbering.get("startAt", 1)) + counts[level] - 1, _FORMS.get(scheme[:7], "1"))
            text = f"{'(' if 'Both' in scheme else ''}{number}{')' if 'Paren' in scheme else '.'} {text}"
        yield "  " * level + text


def _pieces(element: Any) -> Iterator[Piece]:
    for kind, child in children(element, ("Fallback",)):
        if kind in ("r", "fld"):
            style = find(child, "rPr")
            rise = float(attribute(style, "baseline", "0").removesuffix("%"))
            look = "superscript" if rise > 0 else "subscript" if rise < 0 else ""
            yield "struck" if attribute(style, "strike", "noStrike") != "noStrike" else look, child.findtext("{*}t", "")
        elif kind == "br":
            yield "", "\n"
        elif kind == "oMath":
            yield "", from_omml(child)
        else:
            yield from _pieces(child)
