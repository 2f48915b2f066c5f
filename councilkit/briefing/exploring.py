"""Serving one round of the seats' requests, within the tokens that are left and fairly among them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice

from councilkit.briefing.explored import Explored
from councilkit.model.brief import Brief
from councilkit.model.exploring import Found, Served, Wanted
from councilkit.model.source import Source
from councilkit.model.tokens import tokens
from councilkit.repository.search import ENOUGH_FILES, Hits
from councilkit.secrets.guard import Guard
from councilkit.support.errors import BadInput
from councilkit.support.text import count, one_line, split_lines, text_hash

MAX_REQUESTS = 16  # from one seat in one round
MAX_SEARCHES = 5  # of those
LONGEST_REQUEST = 300
FILES_SHOWN, FILES_NAMED, HITS_IN_A_FILE = 8, 15, 3
LONGEST_LINE = 240
LISTING_TOKENS = 1200
_FENCE = 60  # tokens around each thing that is shown
_LEAST = 150  # a smaller piece of a file is of no use
_RANGE = re.compile(r"(.+?)(?::|#(?=L))L?(\d{1,9})(?: ?[-–:] ?L?(\d{1,9})|(-))?")


def cost(found: Found) -> int:
    """The tokens that it adds to the brief, with its fence and its line numbers. Experiments have their own room."""
    if not found.shown or found.experiment:
        return 0
    text = found.file.text if found.file else found.listing
    numbers = 0
    if found.file and found.file.kind == "text":
        last = found.file.lines[1] if found.file.lines else text.count("\n")
        numbers = (text.count("\n") + 1) * tokens(f"{last}| ")
    return tokens(text) + numbers + tokens(found.request + found.note) + _FENCE


def serve(explored: Explored, brief: Brief, asked: Mapping[str, Sequence[Wanted]], guard: Guard) -> Served:
    """What comes of each request that is new. It is empty if none is."""
    return _Round(explored, brief, asked, guard).serve()


class _Round:
    def __init__(self, explored: Explored, brief: Brief, asked: Mapping[str, Sequence[Wanted]], guard: Guard) -> None:
        assert brief.exploring
        earlier = [found for served in brief.served for found in served]
        self._explored, self._guard = explored, guard
        self._left = brief.exploring.tokens - sum(map(cost, earlier))
        # Leads that this round turns up are worth more than each seat's tenth request.
        self._reserve = self._left // 3 if len(brief.served) + 1 < brief.exploring.rounds else 0
        self._have = [*brief.sources, *(found.file for found in earlier if found.file)]
        self._found: list[Found] = []
        self._used = Counter[str]()
        self._queues: dict[str, list[Wanted]] = {}
        settled = {found.request.casefold() for found in earlier if found.final}
        for role, wanted in asked.items():
            tidy = dict.fromkeys(Wanted(each.verb, one_line(each.text, LONGEST_REQUEST)) for each in wanted)
            self._queues[role] = self._bounded(role, [each for each in tidy if str(each).casefold() not in settled])
        self._askers = {role: set(queue) for role, queue in self._queues.items()}

    def _bounded(self, role: str, wanted: list[Wanted]) -> list[Wanted]:
        """The requests within a seat's limits, with the verbs in turn: its first search comes before its tenth file."""
        lists = [[each for each in wanted if each.verb == verb] for verb in ("read", "grep", "list")]
        lists[1] = lists[1][:MAX_SEARCHES]
        kept = [queue[at] for at in range(MAX_REQUESTS) for queue in lists if at < len(queue)][:MAX_REQUESTS]
        if over := len(wanted) - len(kept):
            note = f"a seat may make {MAX_REQUESTS} in a round, of which {MAX_SEARCHES} searches"
            self._found.append(Found(request=count(over, "more request"), asked_by=(role,), note=note, refused=True))
        return kept

    def serve(self) -> Served:
        """Serve whatever fits whole in its askers' share, and then the start of the rest."""
        put_off: dict[str, list[Wanted]] = {role: [] for role in self._queues}
        for wanted, roles, room in self._turns(self._queues, put_off):
            if (found := self._fetch(wanted, roles)) and cost(found) > room:
                for role in roles:
                    put_off[role].append(wanted)
            elif found:
                self._give(found)
        for wanted, roles, room in self._turns(put_off, {}):
            if found := self._fetch(wanted, roles):
                self._give(found if cost(found) <= room else _cut(found, room))
        return tuple(self._found)

    def _turns(
        self, queues: dict[str, list[Wanted]], later: Mapping[str, Sequence[Wanted]]
    ) -> Iterator[tuple[Wanted, tuple[str, ...], int]]:
        """The seat that has had least goes next. Each request comes with its askers, and the room that they have."""
        while waiting := [role for role in queues if queues[role]]:
            role = min(waiting, key=lambda role: self._used[role])
            wanted = queues[role][0]
            roles = tuple(other for other in queues if wanted in queues[other])
            sharing = {*waiting, *(other for other in later if later[other])}
            for other in roles:
                queues[other].remove(wanted)
            left = self._left - (self._reserve if self._used[role] or not later else 0)
            yield wanted, roles, left * len(roles) // len(sharing)

    def _give(self, found: Found) -> None:
        self._found.append(found)
        self._left -= cost(found)
        self._used.update(dict.fromkeys(found.asked_by, cost(found) // len(found.asked_by)))
        if found.file:
            self._have.append(found.file)

    def _fetch(self, wanted: Wanted, roles: tuple[str, ...]) -> Found | None:
        """What comes of one request, or None if the brief already has it."""
        found = Found(request=self._guard.mask(str(wanted)), asked_by=roles, final=True)
        try:
            if wanted.verb == "list" and wanted.text not in self._explored.offered.rank:  # small models "list" a file
                return replace(found, listing=self._explored.map(LISTING_TOKENS, wanted.text))
            if wanted.verb == "grep":
                return self._search(wanted.text, found)
            file = self._read(wanted.text)
        except BadInput as error:
            return replace(found, note=self._guard.mask(one_line(error.cause).rstrip(".")), refused=True)
        if not any(_holds(source, file) for source in self._have):
            return replace(found, file=file, note=file.remark)
        for at, given in enumerate(self._found):  # another seat asked for it in other words
            if given.file and _holds(given.file, file):
                self._found[at] = replace(given, asked_by=tuple(dict.fromkeys(given.asked_by + roles)))
        return None

    def _read(self, typed: str) -> Source:
        ranged = None if typed in self._explored.offered.rank else _RANGE.fullmatch(typed)
        file = self._explored.read(self._explored.offered.find(ranged[1] if ranged else typed))
        if not ranged or file.kind != "text":
            return file
        first, length = max(int(ranged[2]), 1), len(split_lines(file.text))
        last = length if ranged[4] else int(ranged[3] or first)
        if first > min(last, length):
            raise BadInput(f"it has {count(length, 'line')}")
        return _part(file, first, last)

    @cached_property
    def _hits(self) -> Hits:
        wanted = (each for asked in self._askers.values() for each in asked)
        return self._explored.search({each.text for each in wanted if each.verb == "grep" and each.text})

    def _search(self, term: str, found: Found) -> Found:
        """A refused file is not mentioned: whether it holds the words would let a seat spell out a secret."""
        names, rows, excerpts = self._hits.files.get(term, []), list[str](), list[Source]()
        readable = self._readable(names, term)
        for file, numbers in islice(readable, FILES_SHOWN):
            shown = list(_around(file, numbers[:HITS_IN_A_FILE]))
            excerpts += shown
            rows += [_row(excerpt, term) for excerpt in shown]
            if len(numbers) > HITS_IN_A_FILE:
                rows.append(f"({len(numbers) - HITS_IN_A_FILE} more in {file.name})")
        if others := [f"{file.name}:{numbers[0]}" for file, numbers in islice(readable, FILES_NAMED)]:
            more = f", and up to {len(names) - FILES_SHOWN - FILES_NAMED} more" if next(readable, None) else ""
            rows.append(f"Also in {', '.join(others)}{more}")
        notes = [] if rows else ["no file that may be read holds these words"]
        if len(names) == ENOUGH_FILES:
            notes.append("these words are too common, so the search stopped early")
        if missed := self._hits.unsearched:
            more = f" and {len(missed) - FILES_SHOWN:,} more" if len(missed) > FILES_SHOWN else ""
            notes.append(f"not searched: {', '.join(missed[:FILES_SHOWN])}{more}")
        listing, note = self._guard.mask("\n".join(rows)), self._guard.mask("; ".join(notes))
        return replace(found, listing=listing, excerpts=tuple(excerpts), note=note)

    def _readable(self, names: Sequence[str], term: str) -> Iterator[tuple[Source, list[int]]]:
        """Each of the files that may be shown, with the numbers of its lines that hold the term."""
        key = term.casefold()
        for name in names:
            with suppress(BadInput):
                file = self._explored.read(name)
                if numbers := [at for at, line in enumerate(split_lines(file.text.casefold()), 1) if key in line]:
                    yield file, numbers


def _holds(source: Source, file: Source) -> bool:
    if source.name != file.name or not source.lines:
        return source.name == file.name and (file.kind == "text" or source.text == file.text)
    return bool(file.lines and source.lines[0] <= file.lines[0] and file.lines[1] <= source.lines[1])


def _part(file: Source, first: int, last: int) -> Source:
    """Those lines, as if that range had been attached. The numbers count from the start of the whole file."""
    start = file.lines[0] if file.lines else 1
    lines = split_lines(file.text)[first - start : last - start + 1]
    text = "".join(lines).removesuffix("\n") + "\n"
    return replace(file, text=text, sha256=text_hash(text), lines=(first, first + len(lines) - 1))


def _around(file: Source, hits: list[int]) -> Iterator[Source]:
    """Those lines, each with the line on either side. Lines that are close come as one excerpt."""
    while hits:
        first = last = hits.pop(0)
        while hits and hits[0] <= last + 3:
            last = hits.pop(0)
        part = _part(file, max(first - 1, 1), last + 1)
        yield part if file.kind == "text" else replace(part, sha256=file.sha256, lines=None, paged=False)


def _row(excerpt: Source, term: str) -> str:
    def clipped(line: str) -> str:
        start = max(line.casefold().find(term.casefold()) - LONGEST_LINE // 2, 0) if len(line) > LONGEST_LINE else 0
        return ("…" if start else "") + one_line(line[start:], LONGEST_LINE)

    lines = enumerate(split_lines(excerpt.text), excerpt.lines[0] if excerpt.lines else 0)
    rows = (f"{f'{number}|' if excerpt.lines else '|'} {clipped(line)}" for number, line in lines if line.strip())
    return "\n".join([excerpt.label, *rows])


def _cut(found: Found, room: int) -> Found:
    """As many of its first lines as fit. A seat may ask for the rest in a later round."""
    file = found.file
    lines = split_lines(file.text if file else found.listing)

    def first(number: int) -> Found:
        text = "".join(lines[:number])
        if not file:
            excerpts = tuple(excerpt for excerpt in found.excerpts if f"{excerpt.label}\n" in text)
            return replace(found, listing=text, excerpts=excerpts, note="cut short, for want of room")
        if file.kind != "text":
            return replace(found, file=replace(file, text=text), note="only its start, for want of room")
        start = file.lines[0] if file.lines else 1
        note = f"cut short for want of room: what was asked for goes on to line {start + len(lines) - 1}"
        return replace(found, file=_part(file, start, start + number - 1), note=note)

    fits = bisect_right(range(1, len(lines)), room, key=lambda number: cost(first(number))) if room >= _LEAST else 0
    if not fits:
        note = f"there is no room for its {cost(found):,} tokens"
        return Found(request=found.request, asked_by=found.asked_by, note=note, refused=True)
    return first(fits)
