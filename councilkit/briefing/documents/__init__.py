"""The kinds of document that can be read. Each is a row here, and a file with `read(content, name) -> Reading`."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from importlib import import_module

from councilkit.briefing.documents.layout import Overflow
from councilkit.briefing.limits import MAX_TOTAL_BYTES, MB
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.text import count, one_line, plain


class NoText(BadInput):
    """A sound document in which there is nothing that can be read."""


@dataclass(frozen=True)
class Reading:
    """A document's text, and an account of whatever in the document is not in it."""

    text: str
    left_out: Counter[str] = field(default_factory=Counter)  # how many of each thing, such as "picture"
    gaps: Sequence[str] = ()  # what a count cannot say
    remark: str = ""  # as in `Source`

    def note(self, name: str) -> str:
        counts = [count(number, noun) for noun, number in self.left_out.items() if number]
        return f"{name}: {', '.join([*counts, *self.gaps])}" if counts or self.gaps else ""


@dataclass(frozen=True)
class Reader:
    kind: str
    module: str
    noun: str
    suffixes: tuple[str, ...]
    media_type: str | None = None
    paged: bool = False
    textual: bool = False  # the file is itself text: it is hashed as text, and a range of its lines can be sent
    decoded: bool = False  # its `read` takes text, not bytes
    office: bool = False  # an older format or a password may be why it cannot be read

    def read(self, content: bytes | str, name: str) -> Reading:
        """The document's text. Its module is imported only now, since each brings a large library."""
        module = import_module(f".{self.module}", __name__)
        try:
            reading: Reading = module.read(content, name)
            if len(reading.text) > MAX_TOTAL_BYTES:
                raise Overflow
        except Overflow:
            raise TooLarge(f"{name} holds more than the limit of {MAX_TOTAL_BYTES // MB} MB of text.") from None
        except BadInput:
            raise
        except Exception as error:  # a damaged file can make a library raise almost anything
            remedy = f" Save it as {self.suffixes[0]}, with no password." if self.office else ""
            raise BadInput(f"{name} is not a readable {self.noun} ({one_line(str(error), 120)}).{remedy}") from None
        text = reading.text if self.paged else plain(reading.text)  # which would take the form feeds
        if not text.strip():
            raise NoText(f"{name} has no text.")
        return replace(reading, text=text.removesuffix("\n") + "\n")


_OOXML = "application/vnd.openxmlformats-officedocument."
_ODT = "application/vnd.oasis.opendocument.text"
PDF = Reader("pdf", "pdf", "PDF", (".pdf",), paged=True)
HTML = Reader("html", "html", "web page", (".html", ".htm", ".xhtml"), textual=True, decoded=True)
READERS = (
    PDF,
    Reader("docx", "word", "Word file", (".docx",), _OOXML + "wordprocessingml.document", office=True),
    Reader("xlsx", "workbook", "Excel file", (".xlsx", ".xlsm"), _OOXML + "spreadsheetml.sheet", office=True),
    Reader("pptx", "slides", "PowerPoint file", (".pptx",), _OOXML + "presentationml.presentation", office=True),
    Reader("odt", "opendocument", "OpenDocument text", (".odt",), _ODT, office=True),
    Reader("ipynb", "notebook", "notebook", (".ipynb",), textual=True, decoded=True),
    Reader("eml", "mail", "mail", (".eml",), "message/rfc822", textual=True),
    HTML,
)
_BY_SUFFIX = {suffix: reader for reader in READERS for suffix in reader.suffixes}
_PDF_START = re.compile(rb"%PDF-\d\.\d")
# Formats that have no reader, each with the one to save it as.
SAVE_AS = {".doc": ".docx", ".pages": ".docx", ".xls": ".xlsx", ".xlsb": ".xlsx", ".ods": ".xlsx", ".numbers": ".xlsx"}
SAVE_AS |= {".ppt": ".pptx", ".odp": ".pptx", ".msg": ".eml"}


def reader_for(name: str, head: bytes = b"") -> Reader | None:
    """The reader for a file's suffix, if any. A PDF is also known by its first bytes, since a pipe has no name."""
    return PDF if _PDF_START.match(head) else _BY_SUFFIX.get(name[name.rfind(".") :].lower())
