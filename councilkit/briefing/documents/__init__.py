"""The kinds of document that can be read. Each is a row here, and a file with `read(data, name) -> (text, note)`.

The note names whatever in the document is not in the text.
"""

import re
from dataclasses import dataclass
from importlib import import_module
from pathlib import PurePath


@dataclass(frozen=True)
class Reader:
    kind: str
    module: str
    suffixes: tuple[str, ...]
    signature: bytes = b""  # a pattern for its first bytes: downloads and pipes often have no suffix
    paged: bool = False

    def read(self, data: bytes, name: str) -> tuple[str, str]:
        """Imported late, since each brings a large library."""
        text, note = import_module(f".{self.module}", __name__).read(data, name)
        return text, note


READERS = (
    Reader("pdf", "pdf", (".pdf",), rb"%PDF-\d\.\d", paged=True),
    Reader("docx", "word", (".docx",)),
)


def reader_for(name: str, head: bytes = b"") -> Reader | None:
    suffix = PurePath(name).suffix.lower()
    for reader in READERS:
        if suffix in reader.suffixes or (reader.signature and re.match(reader.signature, head)):
            return reader
    return None
