"""Parts of a file, as seats are shown them."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

from councilkit.briefing.sources import part_of
from councilkit.model.source import Source
from councilkit.repository.outlines import Definition
from councilkit.support.text import one_line, split_lines

LONGEST_LINE = 240


def contains(source: Source, file: Source) -> bool:
    """Whether a seat that was shown `source` has all of `file`."""
    if source.name != file.name or not source.lines:
        return source.name == file.name and (file.kind == "text" or source.text == file.text)
    return bool(file.lines and source.lines[0] <= file.lines[0] and file.lines[1] <= source.lines[1])


def around_hits(file: Source, hits: list[int]) -> Iterator[Source]:
    """Those lines, each with the line on either side. Lines that are close come as one excerpt."""
    while hits:
        first = last = hits.pop(0)
        while hits and hits[0] <= last + 3:
            last = hits.pop(0)
        part = part_of(file, max(first - 1, 1), last + 1)
        yield part if file.kind == "text" else replace(part, sha256=file.sha256, lines=None, paged=False)


def hit_rows(excerpt: Source, term: str, inside: Definition | None = None) -> str:
    """The excerpt under its place, with each long line cut to the part that holds the term."""

    def clipped(line: str) -> str:
        start = max(line.casefold().find(term.casefold()) - LONGEST_LINE // 2, 0) if len(line) > LONGEST_LINE else 0
        return ("…" if start else "") + one_line(line[start:], LONGEST_LINE)

    lines = enumerate(split_lines(excerpt.text), excerpt.lines[0] if excerpt.lines else 0)
    rows = (f"{f'{number}|' if excerpt.lines else '|'} {clipped(line)}" for number, line in lines if line.strip())
    where = f" in {one_line(inside.name, 100)} ({inside.first}-{inside.last})" if inside else ""
    return "\n".join([excerpt.label + where, *rows])


def names_more_files(listing: str) -> bool:
    """Whether a search's listing names files besides those whose lines it shows."""
    return bool(re.search(r"(?m)^(?:Also in|Also at|Defined at) ", listing))


def outline_rows(definitions: Sequence[Definition]) -> str:
    return "\n".join(f"{part.first}-{part.last} {one_line(part.name, 100)}" for part in definitions)
