"""The text of a PDF, page by page."""

import logging
import re
from collections import Counter
from io import BytesIO
from typing import Any

from pypdf import PdfReader
from pypdf.errors import LimitReachedError

from councilkit.briefing.documents import Reading
from councilkit.briefing.limits import MAX_DOCUMENT_BYTES, MAX_PAGE_BYTES, MAX_PAGES, MAX_TOTAL_BYTES, MB
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.messages import say
from councilkit.support.text import count, one_line, plain

# Typesetters join these letters, and nobody quotes them joined.
_LIGATURES = str.maketrans({"ﬀ": "ff", "ﬁ": "fi", "ﬂ": "fl", "ﬃ": "ffi", "ﬄ": "ffl"})
_DRAWS_FORM = re.compile(rb"(/[^\s/]++)\s++Do\b")


def read(data: bytes, name: str) -> Reading:
    """The text, and a note of the pages that have none. Form feeds part the pages, so that a quote can get its own."""
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    try:
        pages = _pages(PdfReader(BytesIO(data)), name)
    except BadInput:
        raise
    except LimitReachedError as error:
        raise TooLarge(f"{name} unpacks to more than can be read ({one_line(str(error), 120)}).") from None
    except Exception as error:  # a damaged PDF can make pypdf raise almost anything
        raise BadInput(f"{name} is not a readable PDF ({one_line(str(error), 120)}).") from None
    blank = [str(number) for number, text in enumerate(pages, 1) if not text]
    if len(blank) == len(pages):
        remedies = "run OCR on it", say("attach its pages with {images}")
        raise BadInput(f"{name} has no text; it may be a scan.", *remedies)
    gaps = [f"{count(len(blank), 'page')} with no text ({one_line(', '.join(blank), 100)})"] if blank else []
    return Reading("\f".join(f"[page {number}]\n{text}\n" for number, text in enumerate(pages, 1)), gaps=gaps)


def _pages(reader: PdfReader, name: str) -> list[str]:
    if reader.is_encrypted and not reader.decrypt(""):
        raise BadInput(f"{name} needs a password. Save a copy without one.")
    if len(reader.pages) > MAX_PAGES:
        raise TooLarge(f"{name} has {len(reader.pages):,} pages; the limit is {MAX_PAGES:,}.")
    _check_unpacked_size(reader, name)
    pages, size = [], 0
    for page in reader.pages:
        pages.append(plain(page.extract_text()).translate(_LIGATURES).strip())
        size += len(pages[-1].encode())
        if size > MAX_TOTAL_BYTES:
            raise TooLarge(f"{name} holds more than the limit of {MAX_TOTAL_BYTES // MB} MB of text.")
    return pages


def _check_unpacked_size(reader: PdfReader, name: str) -> None:
    """Unpacking is far quicker than parsing, so all of it is measured first. Pictures are never unpacked."""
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
    """With each form that the content draws, as often as it draws it. `forms` remembers their sizes."""
    size = len(content)
    objects = _entry(_entry(owner, "/Resources"), "/XObject")
    for key, times in Counter(_DRAWS_FORM.findall(content)).items():
        form = _entry(objects, key.decode(errors="replace"))
        if size > MAX_PAGE_BYTES or _entry(form, "/Subtype") != "/Form":
            continue
        if id(form) not in forms:
            forms[id(form)] = 0  # a form may draw itself
            forms[id(form)] = _drawn_bytes(form.get_data(), form, forms)
        size += times * forms[id(form)]
    return size


def _entry(dictionary: Any, key: str) -> Any:
    """pypdf follows a reference on indexing, but not in `get`."""
    return dictionary[key] if isinstance(dictionary, dict) and key in dictionary else None
