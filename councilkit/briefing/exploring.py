"""Serving one round of the seats' requests, within the tokens that are left and fairly among them."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import islice

from councilkit.briefing.explored import Explored
from councilkit.briefing.hits import ENOUGH_FILES, Hits, around_hits, hit_rows, search
from councilkit.briefing.sources import part_of
from councilkit.briefing.symbols import Symbol, definitions_of, use_rows, uses_of
from councilkit.model.brief import Brief
from councilkit.model.exploring import VERBS, Found, Served, Wanted
from councilkit.model.source import Source
from councilkit.model.tokens import tokens
from councilkit.support.errors import BadInput
from councilkit.support.text import count, one_line, split_lines

MAX_REQUESTS = 16  # from one seat in one round
MAX_SEARCHES = 5  # of those; and as many histories
LONGEST_REQUEST = 300
FILES_SHOWN, FILES_NAMED, HITS_IN_A_FILE = 8, 15, 3
DEFINITIONS_SHOWN, USES_SHOWN = 3, 10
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


def contains(source: Source, file: Source) -> bool:
    """Whether a seat that was shown `source` has all of `file`."""
    if source.name != file.name or not source.lines:
        return source.name == file.name and (file.kind == "text" or source.text == file.text)
    return bool(file.lines and source.lines[0] <= file.lines[0] and file.lines[1] <= source.lines[1])


def serve(explored: Explored, brief: Brief, asked: Mapping[str, Sequence[Wanted]]) -> Served:
    """What comes of each request that is new. It is empty if none is."""
    return _Round(explored, brief, asked).serve()


class _Round:
    def __init__(self, explored: Explored, brief: Brief, asked: Mapping[str, Sequence[Wanted]]) -> None:
        assert brief.exploring
        earlier = [found for served in brief.served for found in served]
        self._explored, self._mask = explored, explored.mask
        self._left = brief.exploring.tokens - sum(map(cost, earlier))
        # Leads that this round turns up are worth more than each seat's tenth request.
        self._reserve = self._left // 3 if brief.asks_again else 0
        self._may_ask_again = brief.asks_again
        self._have = [*brief.sources, *(found.file for found in earlier if found.file)]
        self._found: list[Found] = []
        self._used = Counter[str]()  # tokens, by seat
        self._queues: dict[str, list[Wanted]] = {}  # by seat
        settled = {_key(found.request) for found in earlier if found.final}
        for role, wanted in asked.items():
            tidy = dict.fromkeys(Wanted(each.verb, one_line(each.text, LONGEST_REQUEST)) for each in wanted)
            self._queues[role] = self._bounded(role, [each for each in tidy if _key(str(each)) not in settled])
        self._asked = {each for queue in self._queues.values() for each in queue}
        for role, queue in self._queues.items():
            self._queues[role] = list(dict.fromkeys(part for each in queue for part in (*self._defining(each), each)))

    def _bounded(self, role: str, wanted: list[Wanted]) -> list[Wanted]:
        """The requests within a seat's limits, with the verbs in turn: its first search comes before its tenth file."""
        for key in dict.fromkeys(each.text if each.verb == "key" else each.verb for each in wanted):
            if key not in VERBS:
                request = self._mask(f'use the key "{one_line(key, 40)}"')
                note = f"it is not known here; the keys are {', '.join(VERBS)}"
                self._found.append(Found(request=request, asked_by=(role,), note=note, refused=True))
        wanted = [each for each in wanted if each.verb in VERBS]
        most = dict.fromkeys(("grep", "history"), MAX_SEARCHES)
        lists = [[each for each in wanted if each.verb == verb][: most.get(verb)] for verb in VERBS]
        kept = [queue[at] for at in range(MAX_REQUESTS) for queue in lists if at < len(queue)][:MAX_REQUESTS]
        if over := len(wanted) - len(kept):
            note = f"a seat may make {MAX_REQUESTS} in a round, with {MAX_SEARCHES} each of grep and history"
            self._found.append(Found(request=count(over, "more request"), asked_by=(role,), note=note, refused=True))
        return kept

    def serve(self) -> Served:
        """Serve whatever fits whole in its askers' share, and then the rest in short."""
        put_off: dict[str, list[Wanted]] = {role: [] for role in self._queues}
        for wanted, roles, room in self._turns(self._queues, put_off):
            if (found := self._fetch(wanted, roles)) and cost(found) > room:
                for role in roles:
                    put_off[role].append(wanted)
            elif found:
                self._give(found)
        for wanted, roles, room in self._turns(put_off, {}):
            if found := self._fetch(wanted, roles):
                for each in [found] if cost(found) <= room else self._shortened(found, room):
                    self._give(each)
        return tuple(self._found)

    def _shortened(self, found: Found, room: int) -> list[Found]:
        """The outline of a file that does not fit; and its start too, if the seat cannot ask again."""
        outlined = self._outlined(found, room if self._may_ask_again else room // 3)
        if not outlined:
            return [_cut(found, room)]
        return [outlined] if self._may_ask_again else [outlined, _cut(found, room - cost(outlined))]

    def _outlined(self, found: Found, room: int) -> Found | None:
        """A file's parts with their lines: all, or else the outermost. None if they do not fit or there is but one."""
        if not (file := found.file):
            return None
        first, last = file.lines or (1, len(split_lines(file.text)))
        inside = [part for part in self._explored.outline(file.name) if first <= part.line and part.last <= last]
        note = f"there is no room for its {cost(found):,} tokens, so these are its parts, with their lines"
        outlined = replace(found, request=f"outline {file.label}", file=None, note=note, about=file.name)
        for kept in (inside, [part for part in inside if "." not in part.name]):
            outlined.listing = "\n".join(f"{part.first}-{part.last} {one_line(part.name, 100)}" for part in kept)
            if len(kept) > 1 and cost(outlined) <= room:
                return outlined
        return None

    def _turns(
        self, queues: dict[str, list[Wanted]], later: Mapping[str, Sequence[Wanted]]
    ) -> Iterator[tuple[Wanted, tuple[str, ...], int]]:
        """Yield each request with its askers and their room in tokens. The seat that has had least goes next."""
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
        found = Found(request=self._mask(str(wanted)), asked_by=roles, final=True)
        listers = {"list": self._list, "grep": self._search, "symbol": self._symbol, "history": self._history}
        lists_a_file = wanted.verb == "list" and wanted.text in self._explored.offered.rank  # as small models do
        try:
            if wanted.verb in listers and not lists_a_file:
                return listers[wanted.verb](wanted.text, found)
            file = self._read(wanted.text)
        except BadInput as error:
            return replace(found, note=self._mask(one_line(error.cause).rstrip(".")), refused=True)
        if not any(contains(source, file) for source in self._have):
            return replace(found, file=file, note=file.remark)
        for at, given in enumerate(self._found):  # another seat asked for it in other words
            if given.file and contains(given.file, file):
                self._found[at] = replace(given, asked_by=tuple(dict.fromkeys(given.asked_by + roles)))
        return None

    def _read(self, typed: str) -> Source:
        """The file, or the range of it, that a seat named."""
        ranged = None if typed in self._explored.offered.rank else _RANGE.fullmatch(typed)
        file = self._explored.read(self._explored.offered.find(ranged[1] if ranged else typed))
        if not ranged or file.kind != "text":
            return file
        first, length = max(int(ranged[2]), 1), len(split_lines(file.text))
        last = length if ranged[4] else int(ranged[3] or first)
        if first > min(last, length):
            raise BadInput(f"it has {count(length, 'line')}")
        return part_of(file, first, last)

    @cached_property
    def _hits(self) -> Hits:
        """The hits for all of this round's `grep` and `symbol` requests, found in one search."""
        symbols = (Symbol.typed(each.text) for each in self._asked if each.verb == "symbol")
        terms = {each.text for each in self._asked if each.verb == "grep" and each.text}
        return search(self._explored, terms, {symbol.word for symbol in symbols if symbol})

    def _defining(self, wanted: Wanted) -> list[Wanted]:
        """Turn a `symbol` request into `read` requests for its definitions, so that none is shown twice."""
        symbol = Symbol.typed(wanted.text) if wanted.verb == "symbol" else None
        places = definitions_of(symbol, self._hits, self._explored) if symbol else []
        return [Wanted("read", place) for place in places[:DEFINITIONS_SHOWN]]

    def _list(self, folder: str, found: Found) -> Found:
        return replace(found, listing=self._mask(self._explored.offered.map(LISTING_TOKENS, folder)))

    def _symbol(self, typed: str, found: Found) -> Found:
        if not (symbol := Symbol.typed(typed)):
            raise BadInput('it is not a name, such as "Worker.claim"; "grep" finds other text')
        places = definitions_of(symbol, self._hits, self._explored)
        more = f", and {len(places) - FILES_NAMED} more" if len(places) > FILES_NAMED else ""
        uses = uses_of(symbol.word, self._hits, self._explored, lambda name, line: False)
        rows, excerpts = use_rows(symbol.word, uses, USES_SHOWN)
        if not (places or rows):
            return replace(found, note='no code that may be read has this name; "grep" looks in every file')
        defined = f"Defined at {', '.join(places[:FILES_NAMED])}{more}" if places else "No definition was found."
        listing = "\n".join([defined, f"Uses of the name {symbol.word}:" if rows else "No use was found.", *rows])
        return replace(found, listing=self._mask(listing), excerpts=excerpts)

    def _history(self, typed: str, found: Found) -> Found:
        file = self._read(typed)
        listing = self._explored.history(file)
        quotable = Source(name=found.request, kind="search", text=listing, sha256="")
        return replace(found, listing=listing, excerpts=(quotable,), about=file.name)

    def _search(self, term: str, found: Found) -> Found:
        names, rows, excerpts = self._hits.files[term], list[str](), list[Source]()
        readable = self._holding(names, term)
        for file, numbers in islice(readable, FILES_SHOWN):
            shown = list(around_hits(file, numbers[:HITS_IN_A_FILE]))
            excerpts += shown
            rows += [hit_rows(excerpt, term) for excerpt in shown]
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
        listing, note = self._mask("\n".join(rows)), self._mask("; ".join(notes))
        return replace(found, listing=listing, excerpts=tuple(excerpts), note=note)

    def _holding(self, names: Sequence[str], term: str) -> Iterator[tuple[Source, list[int]]]:
        """Each of the files that may be shown, with the numbers of its lines that hold the term."""
        key = term.casefold()
        for file in self._explored.readable(names):
            if numbers := [at for at, line in enumerate(split_lines(file.text.casefold()), 1) if key in line]:
                yield file, numbers


def _key(request: str) -> str:
    """A key by which to tell repeated requests. Only a search ignores letter case."""
    return request.casefold() if request.startswith("grep ") else request


def _cut(found: Found, room: int) -> Found:
    """As many of a result's first lines as fit. A seat may ask for the rest in a later round."""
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
        return replace(found, file=part_of(file, start, start + number - 1), note=note)

    fits = bisect_right(range(1, len(lines)), room, key=lambda number: cost(first(number))) if room >= _LEAST else 0
    if not fits:
        note = f"there is no room for its {cost(found):,} tokens"
        return Found(request=found.request, asked_by=found.asked_by, note=note, refused=True)
    return first(fits)
