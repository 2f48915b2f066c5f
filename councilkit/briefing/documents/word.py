"""The text of a Word file: paragraphs and tables in their order, then footnotes, headers and comments."""

from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from docx import Document
from docx.oxml import parse_xml

from councilkit.briefing.documents import Reading
from councilkit.briefing.limits import MAX_DOCUMENT_BYTES, MAX_WORD_TAGS, MB
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.text import one_line, plain

_ASIDES = ("footnotes", "endnotes", "header", "footer", "comments")
_NOT_TEXT = {"image": "picture", "chart": "chart", "diagramData": "diagram", "aFChunk": "embedded file"}
_NOT_TEXT |= {"oleObject": "embedded file", "package": "embedded file"}
_MARKS = {"tab": "\t", "br": "\n", "cr": "\n", "noBreakHyphen": "-"}
# Settings, what was deleted or moved away, and the second copy of a text box that is kept for old readers.
_UNSEEN = ("pPr", "trPr", "tblPrEx", "del", "moveFrom", "Fallback")


def read(data: bytes, name: str) -> Reading:
    """The text, and a note of what is not text."""
    try:
        document = Document(_unpacked(data, name))
        lines = list(_blocks(document.element.body))
        related = [(link.reltype.rpartition("/")[2], link) for link in document.part.rels.values()]
        for kind, link in related:
            if kind in _ASIDES and (aside := list(_blocks(parse_xml(link.target_part.blob)))):
                lines += [f"[{kind}]", *aside]
    except BadInput:
        raise
    except Exception as error:  # zipfile, lxml and python-docx each have their own
        cause = one_line(str(error), 120)
        raise BadInput(f"{name} is not a readable Word file ({cause}). Save it as .docx, with no password.") from None
    if not lines:
        raise BadInput(f"{name} has no text.")
    others = Counter(_NOT_TEXT[kind] for kind, _ in related if kind in _NOT_TEXT)
    return Reading(plain("\n".join(lines)), others)


def _unpacked(data: bytes, name: str) -> BytesIO:
    """The archive, uncompressed. python-docx would inflate a part in full, whatever size it claims to have."""
    copy, tags = BytesIO(), 0
    with ZipFile(BytesIO(data)) as packed, ZipFile(copy, "w") as unpacked:
        entries = {entry.filename: entry for entry in packed.infolist()}.values()
        if sum(entry.file_size for entry in entries) > MAX_DOCUMENT_BYTES:
            raise TooLarge(f"{name} unpacks to more than the limit of {MAX_DOCUMENT_BYTES // MB} MB.")
        for entry in entries:
            if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile("it is not compressed as Word does it")
            with packed.open(entry) as file:
                part = file.read(entry.file_size)
            tags += part.count(b"<")  # parsed, each takes many times its size
            if tags > MAX_WORD_TAGS:
                raise TooLarge(f"{name} unpacks to more than the limit of {MAX_WORD_TAGS:,} XML tags.")
            unpacked.writestr(entry.filename, part)
    return copy


def _children(element: Any) -> Iterator[tuple[str, Any]]:
    for child in element.iterchildren("*"):
        if (tag := child.tag.rpartition("}")[2]) not in _UNSEEN:
            yield tag, child


def _blocks(element: Any) -> Iterator[str]:
    for tag, child in _children(element):
        if tag == "p":
            if text := "".join(_pieces(child)).strip():
                yield text
        elif tag == "tr":
            yield " | ".join(" ".join(_blocks(cell)) for _, cell in _children(child))
        else:
            yield from _blocks(child)


def _pieces(element: Any) -> Iterator[str]:
    """python-docx's own `text` passes over tracked insertions, content controls, formulas and text boxes."""
    for tag, child in _children(element):
        if tag == "t":
            yield child.text or ""
        elif tag in _MARKS:
            yield _MARKS[tag]
        elif tag == "txbxContent":
            yield "\n".join(["", *_blocks(child), ""])
        else:
            yield from _pieces(child)
