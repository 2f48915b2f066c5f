"""The text of a PDF, page by page."""

import logging
import re
from collections import Counter
from io import BytesIO
from typing import Any

from pypdf import PdfReader
from pypdf.errors import LimitReachedError

from councilkit.briefing.documents import NoText, Reading, ocr
from councilkit.briefing.documents.layout import Overflow
from councilkit.briefing.documents.pdf_page import Page, entry
from councilkit.briefing.limits import (
    MAX_DOCUMENT_BYTES,
    MAX_PAGE_BYTES,
    MAX_PAGES,
    MAX_SCANNED_PAGES,
    MAX_TOTAL_BYTES,
    MB,
)
from councilkit.support import install
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.messages import say
from councilkit.support.text import count, one_line, plain

_DRAWS_FORM = re.compile(rb"(/[^\s/]++)\s++Do\b")


def read(data: bytes, name: str) -> Reading:
    """The text, with form feeds between the pages, so that a quote can be given its page."""
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        reader = PdfReader(BytesIO(data))
        pages = _pages(reader, name)
    except LimitReachedError as error:
        raise TooLarge(f"{name} unpacks to more than can be read ({one_line(str(error), 120)}).") from None
    scans = [at for at, page in enumerate(pages) if page.is_scan]
    obstacle = _obstacle(len(scans))
    by_ocr = ocr.recognise(data, scans) if scans and not obstacle else {}
    # If OCR finds no more than the scanner's stamp, it has not read the page.
    recognised = {at: plain(text) for at, text in by_ocr.items() if _letters(text) > _letters(pages[at].text)}
    unread = [at for at in scans if at not in recognised]
    if not recognised and _only_stamps(pages):
        why = f" {obstacle[0].upper()}{obstacle[1:]}." if scans and obstacle else ""
        remedies = [f"install it with: {install.install_command('ocr')}"] if scans and install.missing("ocr") else []
        raise NoText(f"{name} has no text; it may be a scan.{why}", say("attach its pages with {images}"), *remedies)

    texts = []
    left_out = Counter({"attachment": len(reader.attachments)})
    left_out["XFA form"] += entry(entry(reader.root_object, "/AcroForm"), "/XFA") is not None
    for at, page in enumerate(pages):
        body = [page.text]
        if at in recognised:
            body = ["[recognised by OCR; it may hold errors]", recognised[at]]
        elif page.is_scan:
            body = ["[a picture, which was not read]", page.text]
        texts.append(f"[page {at + 1}]\n" + "\n".join(filter(None, [*body, *page.additions])) + "\n")
        left_out.update({noun: n for noun, n in page.left_out.items() if not (page.is_scan and noun == "picture")})
    blank = [at for at, page in enumerate(pages) if not (page.text or page.additions or page.is_scan)]
    gaps = [_listed(blank, "with no text")] if blank else []
    gaps += [_listed(unread, "in the form of a picture") + (f"; {obstacle}" if obstacle else "")] if unread else []
    remark = _listed(list(recognised), "recognised by OCR") if recognised else ""
    return Reading("\f".join(texts), left_out, gaps, remark)


def _obstacle(scans: int) -> str:
    """Why that many scanned pages cannot be recognised, if they cannot."""
    if scans > MAX_SCANNED_PAGES:
        return f"OCR has a limit of {MAX_SCANNED_PAGES} pages a file"
    return "the ocr extra reads scans" if scans and install.missing("ocr") else ""


def _only_stamps(pages: list[Page]) -> bool:
    """Whether the pages' text is only a stamp: the same on each page, but for its numbers."""
    if any(page.additions or (page.text and not page.is_scan) for page in pages):
        return False
    return len({re.sub(r"\d+", "", page.text) for page in pages if page.text}) <= 1


def _letters(text: str) -> int:
    return sum(map(str.isalnum, text))


def _listed(indexes: list[int], what: str) -> str:
    return f"{count(len(indexes), 'page')} {what} ({one_line(', '.join(str(at + 1) for at in indexes), 100)})"


def _pages(reader: PdfReader, name: str) -> list[Page]:
    if reader.is_encrypted and not reader.decrypt(""):
        raise BadInput(f"{name} needs a password. Save a copy without one.")
    if len(reader.pages) > MAX_PAGES:
        raise TooLarge(f"{name} has {len(reader.pages):,} pages; the limit is {MAX_PAGES:,}.")
    _check_unpacked_size(reader, name)
    pages, size = [], 0
    for page in reader.pages:
        pages.append(Page(page))
        size += len(pages[-1].text.encode())
        if size > MAX_TOTAL_BYTES:
            raise Overflow
    return pages


def _check_unpacked_size(reader: PdfReader, name: str) -> None:
    """Refuse a PDF that unpacks past the limits. Measuring is far quicker than parsing, and skips pictures."""
    total = 0
    forms: dict[int, int] = {}
    for number, page in enumerate(reader.pages, 1):
        contents = page.get_contents()
        size = 0 if contents is None else _drawn_bytes(contents.get_data(), page, forms)
        if size > MAX_PAGE_BYTES:
            raise TooLarge(f"{name}, page {number}, unpacks to more than the limit of {MAX_PAGE_BYTES // MB} MB.")
        total += size
        if total > MAX_DOCUMENT_BYTES:
            raise TooLarge(f"{name} unpacks to more than the limit of {MAX_DOCUMENT_BYTES // MB} MB.")


def _drawn_bytes(content: bytes, owner: Any, forms: dict[int, int]) -> int:
    """The content's size, with each form as often as it is drawn. `forms` remembers their sizes."""
    size = len(content)
    objects = entry(entry(owner, "/Resources"), "/XObject")
    for key, times in Counter(_DRAWS_FORM.findall(content)).items():
        form = entry(objects, key.decode(errors="replace"))
        if size > MAX_PAGE_BYTES or entry(form, "/Subtype") != "/Form":
            continue
        if id(form) not in forms:
            forms[id(form)] = 0  # a form may draw itself
            forms[id(form)] = _drawn_bytes(form.get_data(), form, forms)
        size += times * forms[id(form)]
    return size
