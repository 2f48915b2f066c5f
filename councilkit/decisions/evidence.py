"""Whether what a packet rested on is still there: its files, its quotes, its date and its links."""

import os
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from datetime import date
from functools import cached_property, partial
from hashlib import sha256
from itertools import accumulate
from typing import Any, Literal

from councilkit.decisions.adr_folders import twins
from councilkit.decisions.library import Library
from councilkit.decisions.snapshot import Snapshot
from councilkit.packets.frontmatter import typed
from councilkit.packets.packet import Packet
from councilkit.repository import renames
from councilkit.repository.worktree import WorkTree, read_start
from councilkit.support.errors import BadInput
from councilkit.support.quoting import Quotable
from councilkit.support.text import one_line, text_hash

Reader = Callable[[bytes, str], tuple[str, str]]  # a file's bytes and name -> its text and hash, as a brief takes them
LINKS = ("follows", "supersedes", "superseded_by", "adr")
MAX_FILE_BYTES = 50 * 2**20  # no brief takes a larger file


@dataclass(frozen=True)
class Finding:
    packet: str
    kind: Literal["changed", "gone", "unrecorded", "quote", "revisit", "link", "broken", "twins", "governed", "edited"]
    message: str
    path: str | None = None
    tripwires: list[Any] = field(default_factory=list)
    level: Literal["error", "warning"] = "error"


class _Unread(Exception):
    """Why a file cannot serve as evidence, in words that follow its name."""


class _File:
    """Most evidence has not changed, so its text is made only when the hash of its bytes does not settle that."""

    def __init__(self, path: str, load: Callable[[str], bytes], reader: Reader) -> None:
        self._name = path.rpartition("/")[2]
        self._bytes = partial(load, path)
        self._reader = reader
        self._raw_hash = ""

    def hashes_to(self, recorded: Any) -> bool:
        self._raw_hash = self._raw_hash or sha256(self._bytes()).hexdigest()
        return self._raw_hash == (wanted := str(recorded).lower()) or self.content[1] == wanted

    @cached_property
    def content(self) -> tuple[str, str]:
        """Its text and its hash."""
        data = self._bytes()
        try:
            return self._reader(data, self._name)
        except BadInput as error:
            raise _Unread(f"can no longer be read: {error}") from None

    @cached_property
    def lines(self) -> list[str]:
        """Without their ends."""
        text = self.content[0]
        return text.removesuffix("\n").split("\n") if text else []

    def stretch(self, first: int, last: int) -> str:
        return "\n".join(self.lines[first - 1 : last]) + "\n"

    def locate(self, entry: dict[str, Any]) -> tuple[int, int] | None:
        """Where a quoted range now stands. Only stretches of the recorded size need to be hashed."""
        (first, last), wanted = line_range(entry), str(entry.get("sha256")).lower()
        if text_hash(self.stretch(first, last)) == wanted:
            return first, last
        length, ends = last - first + 1, [0, *accumulate(len(line) + 1 for line in self.lines)]
        size = typed(str(entry.get("size")))
        for at in range(len(self.lines) - length + 1):
            if ends[at + length] - ends[at] == size and text_hash(self.stretch(at + 1, at + length)) == wanted:
                return at + 1, at + length
        return None

    def holds(self, quote: str) -> bool:
        try:
            return quote in self.content[0] or self._quotable.holds(quote)
        except _Unread:
            return False

    @cached_property
    def _quotable(self) -> Quotable:
        return Quotable(self.content[0], self._name)


def line_range(entry: dict[str, Any]) -> tuple[int, int]:
    first, _, last = str(entry.get("lines")).replace(" ", "").partition("-")
    numbers = [int(word) for word in (first, last or first) if word.isdecimal() and len(word) < 10]
    if len(numbers) < 2 or not 1 <= numbers[0] <= numbers[1]:
        raise BadInput(f"the lines of {entry['path']} must be a range such as 10-80.")
    return numbers[0], numbers[1]


class Evidence:
    """In the work tree, or in a `snapshot`. A file is hashed once, however many packets rest on it."""

    def __init__(self, library: Library, reader: Reader, snapshot: Snapshot | None = None) -> None:
        self._root, self._tree = library.root, WorkTree(library.root)
        self._reader = reader
        self._snapshot = snapshot
        self._files: dict[str, _File] = {}
        self._names: dict[str, str] = {}  # each recorded path, as it is called now

    def follow(self, packets: Iterable[Packet]) -> None:
        """Find what was renamed. For many packets at once, git is asked only once."""
        paths = {path for one in packets for key in ("context", "quotes") for _, path, _ in tracked(one, key)}
        if paths := paths - self._names.keys():
            exists, commit = (self._snapshot or self._tree).exists, self._snapshot.commit if self._snapshot else None
            self._names |= {path: path for path in paths} | renames.follow(self._root, paths, exists, commit)

    def name_of(self, recorded: str) -> str:
        return self._names.get(recorded, recorded)

    def _tracked(self, packet: Packet, key: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
        self.follow([packet])
        return ((index, self.name_of(path), entry) for index, path, entry in tracked(packet, key))

    def changes(self, packet: Packet) -> Iterator[Finding]:
        intact = set()  # a file that is as it was still holds its quotes
        for _, path, entry in self._tracked(packet, "context"):
            if not entry.get("sha256"):  # null if it was gone when the packet was last accepted
                if "sha256" not in entry:
                    yield Finding(packet.name, "unrecorded", f"{path} has no sha256 to be checked by", path)
                continue
            try:
                if entry.get("lines"):
                    if not self._file(path).locate(entry):
                        yield Finding(packet.name, "changed", f"{path}:{entry['lines']} has changed", path)
                elif self._file(path).hashes_to(entry["sha256"]):
                    intact.add(path)
                else:
                    yield Finding(packet.name, "changed", f"{path} has changed", path)
            except _Unread as why:
                yield Finding(packet.name, "gone", f"{path} {why}", path)
            except BadInput as error:
                yield Finding(packet.name, "broken", str(error), path)
        for _, path, quote in self._tracked(packet, "quotes"):
            if path not in intact and self._is_lost(path, quote):
                words = one_line(str(quote["text"]), 120)
                yield Finding(packet.name, "quote", f'a quote no longer appears in {path}: "{words}"', path)

    def today(self, packet: Packet) -> dict[str, dict[int, dict[str, Any]]]:
        """The values that would record the evidence as it is now, by list and position. What is gone becomes null."""
        context: dict[int, dict[str, Any]] = {}
        for index, path, entry in self._tracked(packet, "context"):
            try:
                now = self._now(path, entry) | ({} if path == entry["path"] else {"path": path})
            except _Unread:
                now = {"sha256": None}
            except BadInput as error:
                raise BadInput(f"{packet.name}: {error}") from None
            context[index] = {key: value for key, value in now.items() if key not in entry or entry[key] != value}
        quotes: dict[int, dict[str, Any]] = {
            index: {"path": None if lost else path}
            for index, path, quote in self._tracked(packet, "quotes")
            if (lost := self._is_lost(path, quote)) or path != quote["path"]
        }
        return {"context": context, "quotes": quotes}

    def _now(self, path: str, entry: dict[str, Any]) -> dict[str, Any]:
        file = self._file(path)
        if not entry.get("lines"):
            return {"sha256": file.content[1]}
        found = file.locate(entry) if "sha256" in entry else line_range(entry)
        if found is None or found[0] > len(file.lines):  # other text may stand at the old line numbers
            return {"sha256": file.content[1], "lines": None, "size": None}
        first, last = found
        text = file.stretch(first, last)
        return {"sha256": text_hash(text), "lines": f"{first}-{min(last, len(file.lines))}", "size": len(text)}

    def _is_lost(self, path: str, quote: dict[str, Any]) -> bool:
        return bool(quote.get("text")) and not self._file(path).holds(str(quote["text"]))

    def _file(self, path: str) -> _File:
        if path not in self._files:
            self._files[path] = _File(path, self._load, self._reader)
        return self._files[path]

    def _load(self, path: str) -> bytes:
        if (place := self._tree.place(path)) is None:
            raise _Unread("is outside the repository, and was not read")
        try:
            if self._snapshot and not self._snapshot.exists(path):
                raise FileNotFoundError
            data = self._snapshot.read(path) if self._snapshot else read_start(place, MAX_FILE_BYTES + 1)
        except (FileNotFoundError, NotADirectoryError):
            raise _Unread("is gone") from None
        except OSError as error:
            raise _Unread(f"can no longer be read: {error.strerror}") from None
        if data is None:
            raise _Unread("is no longer a regular file")
        return data


def tracked(packet: Packet, key: str) -> Iterator[tuple[int, str, dict[str, Any]]]:
    """The entries of a list that name a file in the repository, each with its position and its path."""
    for index, entry in enumerate(packet.rows(key)):
        if isinstance(entry, dict) and entry.get("path") is not None and not entry.get("outside"):
            yield index, str(entry["path"]), entry
        elif key == "context" and isinstance(entry, str):  # added by hand
            yield index, entry, {"path": entry}


def due(packet: Packet, today: date) -> Iterator[Finding]:
    if (revisit := packet.front.get("revisit")) and revisit <= today.isoformat():
        yield Finding(
            packet.name, "revisit", f"the revisit date, {revisit}, has come", tripwires=packet.rows("tripwires")
        )


def broken_links(
    packet: Packet, others: dict[str, Packet], library: Library, snapshot: Snapshot | None = None
) -> Iterator[Finding]:
    for key in LINKS:
        target = packet.link(key)
        if target is None:
            continue
        if other := others.get(target):
            problem = _disagreement(packet, key, other)
        elif place := WorkTree(library.root).place(target):
            is_there = snapshot.exists(target) if snapshot else os.path.isfile(place)  # noqa: PTH113
            problem = "" if is_there else "is gone"
        else:
            problem = "is outside the repository"
        if key == "adr" and not (problem or snapshot) and packet.status == "accepted":
            filed = library.adr_at(library.root / target)
            problem = f"is {filed.status}" if filed and filed.status in ("superseded", "deprecated", "rejected") else ""
        if problem:
            yield Finding(packet.name, "link", f"broken link: {key} names {target}, which {problem}", target)


def _disagreement(packet: Packet, key: str, other: Packet) -> str:
    if key == "supersedes" and packet.status == "accepted" and other.link("superseded_by") != packet.name:
        return "does not link back to this packet"
    if key == "supersedes" and packet.status == "accepted" and other.status != "superseded":
        return f"is still {other.status}"
    if key == "superseded_by" and not other.stands:
        return f"is {other.status}"
    return ""


def twin_adrs(names: Iterable[str]) -> Iterator[Finding]:
    for first, *others in twins(names):
        for other in others:
            yield Finding(other, "twins", f"it has the same number as {first}; renumber one", first, level="warning")
