"""The offered files as seats are shown them: read as attached files are, and through the secret guard."""

import os
import re
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import lru_cache
from hashlib import sha256
from time import monotonic

from councilkit.briefing.documents import reader_for
from councilkit.briefing.sources import image_type, read_file, remarked, to_source
from councilkit.model.source import Source
from councilkit.repository.commits import is_shallow
from councilkit.repository.disk import read_small
from councilkit.repository.offered import OfferedFiles
from councilkit.repository.outlines import Definition, outline
from councilkit.secrets.guard import Guard
from councilkit.secrets.screening import Screen, SecretFound
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.files import repository_root
from councilkit.support.text import plain

SEARCHED_DOCUMENTS, DOCUMENT_SECONDS = 200, 30  # in a whole run: a document, and above all a scan, is slow to read
_ADDRESS = re.compile(r"(?<![\w.+%\[\]-])[\w.+%\[\]-]+@[\w-]+(?:\.[\w-]+)+|<[^<>\s@]+@[^<>\s]+>")
_CREDIT = re.compile(r"(?im)^(?:[a-z-]+-by|cc|author): .*\n?")  # a trailer that names a person


class Explored:
    def __init__(self, offered: OfferedFiles, guard: Guard) -> None:
        self.offered = offered
        self._guard = guard
        self._documents: dict[str, str | None] = {}  # the text of each that a search opened, if it has any
        self._seconds = 0.0
        self._base = f"{offered.base}/"
        self.mask = guard.mask
        self.read = lru_cache(maxsize=32)(self._read)
        self.outline = lru_cache(maxsize=256)(self._outline)

    def fingerprint(self) -> str:
        """A hash of all that may be read, so that a change to any of it can be noticed."""
        whole = sha256()
        for name in sorted(self.offered.rank):
            whole.update(os.fsencode(name))
            with suppress(BadInput):
                whole.update(sha256(read_file(self.offered.base / name, name)).digest())
        return whole.hexdigest()

    def readable(self, names: Iterable[str]) -> Iterator[Source]:
        """Read the files that may be shown. Others are skipped in silence, or searches could spell out a secret."""
        for name in names:
            with suppress(BadInput):
                yield self.read(name)

    def text_files(self, names: Iterable[str]) -> Iterator[Source]:
        """`readable` without the documents, whose lines have no numbers."""
        return (file for file in self.readable(names) if file.kind == "text")

    def history(self, file: Source) -> str:
        """The commits that last changed what was read of a file, with no authors and no mail addresses."""
        rows = []
        for commit in self.offered.commits(file.name, file.lines):
            message = plain(commit.message)
            if self._guard.first(message):
                message = "(Its message is withheld: it holds what looks like a secret.)"
            message = _ADDRESS.sub("[address]", _CREDIT.sub("", message)).strip()
            rows.append(f"commit {commit.id[:10]}, {commit.date}\n{message}")
        if is_shallow(repository_root(self.offered.base)):
            rows.append("(This clone is shallow, so its oldest commit seems to have written all that came before.)")
        return "\n\n".join(rows)

    def _outline(self, name: str) -> list[Definition]:
        file = self.read(name)
        return outline(name, file.text) if file.kind == "text" else []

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
        return remarked(source, note)

    def load(self, name: str) -> tuple[bytes, str]:
        """A file's bytes and its text, to look in. Neither has passed the guard."""
        if (data := read_small(self._base + name)) is None:
            path = self.offered.base / name
            if path.is_symlink() and self.offered.links_out(name):
                return b"", ""
            data = read_file(path, name)
        if reader_for(name, data):
            return data, self._document(name, data)
        if data.isascii() and b"\0" not in data:
            return data, data.decode()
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
