"""Office files are ZIP archives of XML. This opens them within the limits."""

from collections import Counter
from collections.abc import Iterator
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZIP_STORED, BadZipFile, ZipFile

from lxml import etree

from councilkit.briefing.limits import MAX_DOCUMENT_BYTES, MAX_XML_TAGS, MB
from councilkit.support.errors import TooLarge

_NOT_TEXT = {"image": "picture", "chart": "chart", "chartEx": "chart", "diagramData": "diagram", "video": "video"}
_NOT_TEXT |= {"audio": "recording"} | dict.fromkeys(("aFChunk", "oleObject", "package"), "embedded file")


def unpacked(data: bytes, name: str) -> BytesIO:
    """The archive, uncompressed. A library would inflate a part in full, whatever size it claims to have."""
    copy, tags = BytesIO(), 0
    with ZipFile(BytesIO(data)) as packed, ZipFile(copy, "w") as loose:
        entries = {entry.filename: entry for entry in packed.infolist()}.values()
        if sum(entry.file_size for entry in entries) > MAX_DOCUMENT_BYTES:
            raise TooLarge(f"{name} unpacks to more than the limit of {MAX_DOCUMENT_BYTES // MB} MB.")
        for entry in entries:
            if entry.compress_type not in (ZIP_STORED, ZIP_DEFLATED):
                raise BadZipFile("it is not compressed as office programs do it")
            with packed.open(entry) as file:
                part = file.read(entry.file_size)
            tags += part.count(b"<")  # parsed, each takes many times its size
            if tags > MAX_XML_TAGS:
                raise TooLarge(f"{name} unpacks to more than the limit of {MAX_XML_TAGS:,} XML tags.")
            loose.writestr(entry.filename, part)
    return copy


def xml(part: bytes) -> Any:
    return etree.fromstring(part, etree.XMLParser(resolve_entities=False, remove_comments=True, remove_pis=True))


def tag(element: Any) -> str:
    """An XML element's tag without its namespace, which differs between the editions of a format."""
    return str(element.tag).rpartition("}")[2]


def children(element: Any, unseen: tuple[str, ...] = ()) -> Iterator[tuple[str, Any]]:
    """The element's children as (tag, child), less those whose tag is in `unseen`."""
    for child in element.iterchildren("*"):
        if (kind := tag(child)) not in unseen:
            yield kind, child


def attribute(element: Any, name: str, default: str = "") -> str:
    pairs = () if element is None else element.attrib.items()
    return next((value for key, value in pairs if key.rpartition("}")[2] == name), default)


def find(element: Any, path: str) -> Any:
    """The first element at a path such as `pPr/numPr`, or None."""
    return None if element is None else element.find("{*}" + path.replace("/", "/{*}"))


def value(element: Any, path: str, default: str = "") -> str:
    return attribute(find(element, path), "val", default)


def related(part: Any) -> Iterator[tuple[str, Any]]:
    """The links of a part of an Open XML package, as (kind, target). An external link's target is None."""
    for link in part.rels.values():
        yield link.reltype.rpartition("/")[2], None if link.is_external else link.target_part


def not_text(part: Any) -> Counter[str]:
    return Counter(_NOT_TEXT[kind] for kind, _ in related(part) if kind in _NOT_TEXT)
