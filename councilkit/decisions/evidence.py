"""Whether what a packet rested on is still there: its files, its quotes and its date."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from datetime import date
from functools import cached_property, partial
from hashlib import sha256
from itertools import accumulate
from typing import Any

from councilkit.decisions.finding import Finding
from councilkit.packets.front import ContextRow, QuoteRow
from councilkit.packets.packet import Packet
from councilkit.repository import renames
from councilkit.repository.disk import read_start
from councilkit.repository.snapshot import MAX_FILE_BYTES, Snapshot
from councilkit.repository.worktree import Tree
from councilkit.support.errors import BadInput
from councilkit.support.text import one_line, text_hash


class _Unread(Exception):
    """Why a file cannot serve as evidence, in words that follow its name."""


class _File:
    """Most evidence has not changed, so its text is made only when the hash of its bytes does not settle that."""

    def __init__(self, path: str, load: Callable[[str], bytes]) -> None:
        self._name = path.rpartition("/")[2]
        self._bytes = partial(load, path)
        self._raw_hash = ""

    def hashes_to(self, recorded: str) -> bool:
        self._raw_hash = self._raw_hash or sha256(self._bytes()).hexdigest()
        return recorded == self._raw_hash or recorded == self.content[1]

    @cached_property
    def content(self) -> tuple[str, str]:
        """Its text and its hash."""
        from councilkit.briefing.sources import as_evidence  # it loads the readers of documents

        data = self._bytes()
        try:
            return as_evidence(data, self._name)
        except BadInput as error:
            raise _Unread(f"can no longer be read: {error}") from None

    @cached_property
    def lines(self) -> list[str]:
        """Without their ends."""
        text = self.content[0]
        return text.removesuffix("\n").split("\n") if text else []

    def stretch(self, first: int, last: int) -> str:
        return "\n".join(self.lines[first - 1 : last]) + "\n"

    def locate(self, row: ContextRow) -> tuple[int, int] | None:
        """Where a quoted range now stands. Only stretches of the recorded size need to be hashed."""
        (first, last), wanted = line_range(row), row.sha256
        if text_hash(self.stretch(first, last)) == wanted:
            return first, last
        length, ends = last - first + 1, [0, *accumulate(len(line) + 1 for line in self.lines)]
        for at in range(len(self.lines) - length + 1):
            if ends[at + length] - ends[at] == row.size and text_hash(self.stretch(at + 1, at + length)) == wanted:
                return at + 1, at + length
        return None

    def holds(self, quote: str) -> bool:
        try:
            return quote in self.content[0] or self._holds_loosely(quote)
        except _Unread:
            return False

    @cached_property
    def _holds_loosely(self) -> Callable[[str], bool]:
        from councilkit.support.quoting import Quotable  # slow to import

        return Quotable(self.content[0], self._name).holds


def line_range(row: ContextRow) -> tuple[int, int]:
    first, _, last = row.lines.replace(" ", "").partition("-")
    numbers = [int(word) for word in (first, last or first) if word.isdecimal() and len(word) < 10]
    if len(numbers) < 2 or not 1 <= numbers[0] <= numbers[1]:
        raise BadInput(f"the lines of {row.path} must be a range such as 10-80.")
    return numbers[0], numbers[1]


def as_recorded(data: bytes, row: ContextRow) -> tuple[str, tuple[int, int] | None] | None:
    """If these bytes are the evidence that the row records: their text, and where in it the row's lines are."""
    file = _File(row.path, lambda _: data)
    with suppress(_Unread):
        lines = file.locate(row) if row.lines else None
        if lines or (not row.lines and file.hashes_to(row.sha256)):
            return file.content[0], lines
    return None


class Evidence:
    """Compares packets' evidence with one tree. A file is hashed once, however many packets rest on it."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._files: dict[str, _File] = {}
        self._names: dict[str, str] = {}  # each recorded path, as it is called now
        self._untraceable: dict[str, str] = {}

    def follow(self, packets: Iterable[Packet]) -> None:
        """Find what was renamed. For many packets at once, git is asked only once."""
        if paths := {path for packet in packets for path in watched_paths(packet)} - self._names.keys():
            moves = renames.follow(self._tree, paths)
            self._names |= {path: path for path in paths} | moves
            self._untraceable |= renames.untraceable(self._tree, paths - moves.keys())

    def name_of(self, recorded: str) -> str:
        return self._names.get(recorded, recorded)

    def text_of(self, changed: str) -> str:
        """The present text of a file that `changes` reports as changed."""
        return self._file(changed).content[0]

    def untraceable(self, packet: Packet) -> list[Finding]:
        """The files of which this clone cannot tell whether they were removed or renamed."""
        self.follow([packet])
        given_up = {row.path for row in packet.front.context if row.recorded and not row.sha256}
        unknown = (path for path in watched_paths(packet) if path in self._untraceable and path not in given_up)
        return [Finding(packet.name, "shallow", self._untraceable[path], path) for path in unknown]

    def changes(self, packet: Packet) -> Iterator[Finding]:
        unknown = self.untraceable(packet)
        yield from unknown
        settled = {finding.path for finding in unknown}  # and a file that is as it was still holds its quotes
        for row in watched_files(packet):
            path = self.name_of(row.path)
            if not row.recorded:
                yield Finding(packet.name, "unrecorded", f"{path} has no sha256 to be checked by", path)
            if not row.sha256 or path in self._untraceable:
                continue
            try:
                if row.lines:
                    if not self._file(path).locate(row):
                        yield Finding(packet.name, "changed", f"{path}:{row.lines} has changed", path)
                elif self._file(path).hashes_to(row.sha256):
                    settled.add(path)
                else:
                    yield Finding(packet.name, "changed", f"{path} has changed", path)
            except _Unread as why:
                yield Finding(packet.name, "gone", f"{path} {why}", path)
            except BadInput as error:
                yield Finding(packet.name, "broken", str(error), path)
        for quote in packet.front.quotes:
            path = self.name_of(quote.path)
            if path and path not in settled and self._is_lost(path, quote):
                words = one_line(quote.text, 120)
                yield Finding(packet.name, "quote", f'a quote no longer appears in {path}: "{words}"', path)

    def today(self, packet: Packet) -> dict[str, dict[int, dict[str, Any]]]:
        """The values that would record the evidence as it is now, by list and position. What is gone becomes null."""
        if unknown := self.untraceable(packet):
            raise BadInput(f"{packet.name}: {unknown[0].message}")
        context: dict[int, dict[str, Any]] = {}
        for row in watched_files(packet):
            path = self.name_of(row.path)
            try:
                now = self._now(path, row) | {"path": path}
            except _Unread:
                now = {"sha256": None}
            except BadInput as error:
                raise BadInput(f"{packet.name}: {error}") from None
            was = {"path": row.path, "lines": row.lines or None, "size": row.size}
            was |= {"sha256": row.sha256 or None} if row.recorded else {}
            context[row.at] = {key: value for key, value in now.items() if key not in was or was[key] != value}
        quotes: dict[int, dict[str, Any]] = {}
        for quote in packet.front.quotes:
            path = self.name_of(quote.path)
            if path and ((lost := self._is_lost(path, quote)) or path != quote.path):
                quotes[quote.at] = {"path": None if lost else path}
        return {"context": context, "quotes": quotes}

    def _now(self, path: str, row: ContextRow) -> dict[str, Any]:
        file = self._file(path)
        if not row.lines:
            return {"sha256": file.content[1]}
        lines = file.locate(row) if row.recorded else line_range(row)
        if lines is None or lines[0] > len(file.lines):  # other text may stand at the old line numbers
            return {"sha256": file.content[1], "lines": None, "size": None}
        first, last = lines
        text = file.stretch(first, last)
        return {"sha256": text_hash(text), "lines": f"{first}-{min(last, len(file.lines))}", "size": len(text)}

    def _is_lost(self, path: str, quote: QuoteRow) -> bool:
        return bool(quote.text) and not self._file(path).holds(quote.text)

    def _file(self, path: str) -> _File:
        if path not in self._files:
            self._files[path] = _File(path, self._load)
        return self._files[path]

    def _load(self, path: str) -> bytes:
        tree = self._tree
        if isinstance(tree, Snapshot):
            return _stored(tree, path)
        if (place := tree.place(path)) is None:
            raise _Unread("is outside the repository, and was not read")
        try:
            data = read_start(place, MAX_FILE_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            return _stored(tree.omitted, path)
        except OSError as error:
            raise _Unread(f"can no longer be read: {error.strerror}") from None
        if data is None:
            raise _Unread("is no longer a regular file")
        return data


def _stored(snapshot: Snapshot, path: str) -> bytes:
    if (data := snapshot.read(path)) is None:
        raise _Unread("is no longer a regular file" if snapshot.exists(path) else "is gone")
    return data


def watched_files(packet: Packet) -> list[ContextRow]:
    """What the user attached from the repository. A file that a seat only browsed is watched by its quotes."""
    return [row for row in packet.front.context if row.path and not row.outside and not row.asked_by]


def watched_paths(packet: Packet) -> list[str]:
    rows: list[ContextRow | QuoteRow] = [*watched_files(packet), *packet.front.quotes]
    return list(dict.fromkeys(row.path for row in rows if row.path))


def due(packet: Packet, today: date) -> Iterator[Finding]:
    if (revisit := packet.front.revisit) and revisit <= today.isoformat():
        message = f"the revisit date, {revisit}, has come"
        yield Finding(packet.name, "revisit", message, tripwires=packet.front.tripwires)
