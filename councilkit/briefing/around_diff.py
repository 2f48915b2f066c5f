"""What a diff's reviewer would ask for first: the function around each hunk, and the callers of what changed."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import islice

from councilkit.briefing.explored import Explored
from councilkit.briefing.exploring import contains, cost
from councilkit.briefing.hits import DECLARING, search
from councilkit.briefing.sources import part_of
from councilkit.briefing.symbols import USES_NAMED, Symbol, use_rows, uses_of
from councilkit.model.exploring import THE_DIFF, Found, Served
from councilkit.model.places import patch_rows
from councilkit.model.source import Source
from councilkit.repository.languages import is_code
from councilkit.repository.map import is_aside
from councilkit.repository.outlines import Definition, holder
from councilkit.support.text import split_lines

MOST_FILES, MOST_NAMES, CALLERS = 40, 12, 4
SHORT_CALLER = 600  # tokens. A longer one comes as the lines of the call.
NEARBY = 20  # lines on either side of a hunk, where its function is too long to show
_DECLARED = re.compile(rf"-\s*(?:\w+ ){{0,3}}{DECLARING}([\w$]+)")


@dataclass
class PatchedFile:
    shown: dict[int, str] = field(default_factory=dict)  # the new version's lines that the diff has
    added: set[int] = field(default_factory=set)
    cut_after: set[int] = field(default_factory=set)  # the lines below which some were removed
    undeclared: list[str] = field(default_factory=list)  # the names that removed lines defined


def patched_in(sources: Sequence[Source]) -> dict[str, PatchedFile]:
    """By name, the files that the diffs change, with tests and the like last."""
    files = defaultdict[str, PatchedFile](PatchedFile)
    for source in (source for source in sources if source.kind == "diff"):
        above = 0
        for row in patch_rows(source.text.rstrip("\n").split("\n")):
            file = files[row.file]
            if row.line is None or not row.is_code:
                above = row.line if row.line and row.text.startswith("@@") else above
            elif row.text.startswith("-"):
                file.cut_after.add(above)
                file.undeclared += [declared[1]] if (declared := _DECLARED.match(row.text)) else []
            else:
                file.shown[above := row.line] = row.text[1:]
                file.added.update([row.line] if row.text.startswith("+") else [])
    return {name: files[name] for name in sorted(files, key=is_aside)}


def around_diff(explored: Explored, patched: dict[str, PatchedFile], have: Sequence[Source], room: int) -> Served:
    """The changed functions and their callers, within `room` tokens, less what the seats already `have`."""
    functions, words = list[tuple[Source, Definition, list[int]]](), list[str]()
    code = [name for name in patched if name in explored.offered.rank and is_code(name)]
    for file in explored.readable(([name for name in code if not is_aside(name)] or code)[:MOST_FILES]):
        change = patched[file.name]
        for part, lines in _touched(file, explored.outline(file.name), change).items():
            words.append(Symbol("", tuple(part.name.split("."))).word)
            if part.sort != "type" and not all(at in change.shown for at in range(part.line, part.last + 1)):
                functions.append((file, part, lines))
    words += [word for name in patched if not is_aside(name) for word in patched[name].undeclared]

    # The shortest functions go first, and a third of the room is kept for the callers.
    served, left = list[Found](), room * 2 // 3
    for at, (file, function, lines) in enumerate(sorted(functions, key=lambda row: row[1].last - row[1].first)):
        share = max(left // (len(functions) - at), left // 3)
        for found in _function(file, function, lines, share):
            if found.file and cost(found) <= left and not any(contains(source, found.file) for source in have):
                served.append(found)
                left -= cost(found)
    served.sort(key=lambda found: (found.file.name, found.file.lines) if found.file else ())

    given = [*have, *(found.file for found in served if found.file)]
    left = room - sum(map(cost, served))
    for found in _callers(explored, [word for word in dict.fromkeys(words) if word[:2] != "__"], patched, given):
        if cost(found) <= left:
            served.append(found)
            left -= cost(found)
    return tuple(served)


def changed_again(explored: Explored, patched: dict[str, PatchedFile]) -> list[str]:
    """The files that are not on disk as the diff left them."""
    files = explored.text_files([name for name in patched if name in explored.offered.rank][:MOST_FILES])
    return [file.name for file in files if _differs(_stripped(file), patched[file.name])]


def _stripped(file: Source) -> dict[int, str]:
    return {at: line.strip() for at, line in enumerate(split_lines(file.text), 1)}


def _differs(on_disk: dict[int, str], change: PatchedFile) -> bool:
    return any(on_disk.get(at) != text.lstrip("\ufeff").strip() for at, text in change.shown.items())


def _touched(file: Source, definitions: Sequence[Definition], change: PatchedFile) -> dict[Definition, list[int]]:
    """The definitions that the diff changes, each with its changed lines. Empty if the file was edited since."""
    on_disk, touched = _stripped(file), defaultdict[Definition, list[int]](list)
    if _differs(on_disk, change):
        return {}
    for at in sorted(change.added | {at for at in change.cut_after if at + 1 not in change.added}):
        if (definition := holder(definitions, at)) and on_disk[at]:
            touched[definition].append(at)
    return touched


def _function(file: Source, function: Definition, changed: Sequence[int], room: int) -> list[Found]:
    """A changed function, to show the seats: whole if it fits in `room` tokens, else the lines near its changes."""
    whole = Found(request=f"read {file.name}", asked_by=(THE_DIFF,), file=part_of(file, function.first, function.last))
    if cost(whole) <= room:
        return [whole]
    spans = list[list[int]]()
    for at in changed:
        if spans and at - NEARBY <= spans[-1][1]:
            spans[-1][1] = min(at + NEARBY, function.last)
        else:
            spans.append([max(at - NEARBY, function.first), min(at + NEARBY, function.last)])
    note = f"a part of {function.name}, which has lines {function.first}-{function.last}"
    return [replace(whole, file=part_of(file, first, last), note=note) for first, last in spans]


def _callers(
    explored: Explored, words: Sequence[str], patched: dict[str, PatchedFile], given: Sequence[Source]
) -> Iterator[Found]:
    """Where each changed name is used, and then the first calling functions whole, since room may run out."""

    def known(name: str, line: int) -> bool:
        spans = (source.lines or (1, line) for source in given if source.name == name)
        return (name in patched and line in patched[name].shown) or any(first <= line <= last for first, last in spans)

    hits, callers = search(explored, (), words[:MOST_NAMES]), dict[tuple[str, Definition], Found]()
    for word in words[:MOST_NAMES]:
        uses = list(islice(uses_of(word, hits, explored, known), CALLERS + USES_NAMED + 1))
        in_product = [use for use in uses if not is_aside(use.file.name)]
        for use in in_product[:2]:
            if (caller := use.inside) and caller.sort == "function":
                whole = part_of(use.file, caller.first, caller.last)
                found = Found(request=f"read {whole.label}", asked_by=(THE_DIFF,), file=whole, note=f"it uses {word}")
                if cost(found) <= SHORT_CALLER:
                    callers[use.file.name, caller] = found
        # Tests are only named, unless nothing else uses it.
        rows, excerpts = use_rows(word, iter(uses), min(len(in_product), CALLERS) or 1)
        if rows:
            listing = explored.mask("\n".join(rows))
            yield Found(request=f"uses of {word}", asked_by=(THE_DIFF,), listing=listing, excerpts=excerpts)
    yield from callers.values()
