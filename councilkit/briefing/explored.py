"""The offered files as seats are shown them: read as attached files are, and through the secret guard."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from time import monotonic

from councilkit.briefing.documents import reader_for
from councilkit.briefing.sources import image_type, read_file, to_source
from councilkit.model.source import Source
from councilkit.repository.offered import OfferedFiles
from councilkit.repository.search import Hits, search
from councilkit.secrets.guard import Guard
from councilkit.secrets.screening import Screen, SecretFound
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput

SEARCHED_DOCUMENTS, DOCUMENT_SECONDS = 200, 30  # in a whole run: a document, and above all a scan, is slow to read


class Explored:
    def __init__(self, offered: OfferedFiles, guard: Guard) -> None:
        self.offered = offered
        self._guard = guard
        self._documents: dict[str, str | None] = {}  # the text of each that a search opened, if it has any
        self._seconds = 0.0
        self.read = lru_cache(maxsize=32)(self._read)

    def fingerprint(self) -> str:
        """A hash of all that may be read, so that a change to any of it can be noticed."""
        whole = sha256()
        for name in sorted(self.offered.rank):
            whole.update(os.fsencode(name))
            with suppress(BadInput):
                whole.update(sha256(read_file(self.offered.base / name, name)).digest())
        return whole.hexdigest()

    def map(self, room: int, folder: str = ".") -> str:
        return self._guard.mask(self.offered.map(room, folder))

    def search(self, terms: Iterable[str]) -> Hits:
        """A file that it finds may still hold a secret: only `read` says whether it may be shown."""
        return search(self.offered, terms, self._load)

    def _read(self, name: str) -> Source:
        """The whole file, through the guard: a key block may begin outside the lines that are shown."""
        if self.offered.links_out(name):
            raise BadInput("it is a link to something that may not be read")
        data = read_file(self.offered.base / name, name)
        if cause := self.offered.why_not(name, data):
            raise BadInput(f"it {cause}")
        source, note = to_source(data, name, name if self.offered.in_project else None)
        try:
            Screen(self._guard, allow=False).source(source)
        except SecretFound as error:
            raise BadInput(error.finding) from None
        return replace(source, remark=", ".join(filter(None, [source.remark, note])))

    def _load(self, name: str) -> tuple[bytes, str]:
        path = self.offered.base / name
        if path.is_symlink() and self.offered.links_out(name):
            return b"", ""
        data = read_file(path, name)
        if reader_for(name, data):
            return data, self._document(name, data)
        with suppress(BadInput):  # a binary has no words to miss
            return data, "" if image_type(data) else decode_any(data, name)[0]
        return data, ""

    def _document(self, name: str, data: bytes) -> str:
        may_open = len(self._documents) < SEARCHED_DOCUMENTS and self._seconds < DOCUMENT_SECONDS
        if may_open and name not in self._documents:
            self._documents[name], began = None, monotonic()
            with suppress(BadInput):
                self._documents[name] = to_source(data, name)[0].text
            self._seconds += monotonic() - began
        if (text := self._documents.get(name)) is not None:
            return text
        if (reader := reader_for(name)) and reader.decoded:  # a web page or a notebook has its words in its source
            return decode_any(data, name)[0]
        raise BadInput(f"{name} was not searched.")
