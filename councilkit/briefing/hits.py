"""Searching the offered files for words in any letter case, or for a name in code exactly; and showing the hits."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace

from councilkit.briefing.explored import Explored
from councilkit.briefing.sources import part_of
from councilkit.model.source import Source
from councilkit.repository.languages import is_code
from councilkit.repository.outlines import Definition
from councilkit.support.errors import BadInput
from councilkit.support.text import one_line, split_lines

LONGEST_LINE = 240
ENOUGH_FILES = 500  # for one term. Words as common as that are not looked for further.
_BATCH_BYTES = 2**18
_Loaded = tuple[str, bytes, str]  # a file's name, bytes and text
DECLARING = r"\b(?:def|class|fn|fun|func|function|interface|struct|enum|trait|type|module) +(?:\([^()\n]{0,80}\) *)?"


@dataclass
class Hits:
    files: dict[str, list[str]]  # for each term, the likeliest first
    naming: dict[str, list[str]]  # the same for each name
    declaring: dict[str, list[str]]  # those of them that seem to define it, however common the name is
    unsearched: list[str]


def whole_word(name: str) -> re.Pattern[str]:
    word = re.escape(name)
    return re.compile(rf"{word}(?<![\w$]{word})(?![\w$])")  # a pattern that starts with text is much quicker


def search(explored: Explored, terms: Iterable[str], names: Iterable[str]) -> Hits:
    """Search the offered files for all the terms and names in one pass.

    A file that it finds may still hold a secret: only `Explored.read` can tell. `git grep` would pass over
    documents, other encodings and tracked files that git ignores.
    """
    wanted = {term: term.casefold() for term in terms}
    words = {name: (whole_word(name), re.compile(rf"{DECLARING}{re.escape(name)}(?![\w$])")) for name in names}
    offered = explored.offered
    hits = Hits(defaultdict(list), defaultdict(list), defaultdict(list), list(offered.submodules))

    def loaded() -> Iterator[_Loaded]:
        for file in offered.rank:
            if wanted or (words and is_code(file)):  # a document is slow to read, and calls nothing
                try:
                    yield file, *explored.load(file)
                except BadInput:
                    hits.unsearched.append(file)

    for file, data, text in _that_may_hold([*wanted.values(), *words], loaded()):
        folded = text.casefold() if wanted else ""
        lists = [hits.files[term] for term, key in wanted.items() if key in folded]  # those that the file belongs in
        for name in (name for name in words if name in text and is_code(file)):
            used, declared = words[name]
            if len(hits.naming[name]) < ENOUGH_FILES and used.search(text):
                lists.append(hits.naming[name])
            starts = (use.start() for use in used.finditer(text))
            if any(declared.search(text, max(at - 100, 0), at + len(name) + 1) for at in starts):
                lists.append(hits.declaring[name])
        if lists and not offered.why_not(file, data):
            for files in lists:
                files.append(file)
            wanted = {term: key for term, key in wanted.items() if len(hits.files[term]) < ENOUGH_FILES}
    return hits


def _that_may_hold(terms: list[str], files: Iterator[_Loaded]) -> Iterator[_Loaded]:
    """Rule out nearly every ASCII file in one pass. A batch is scanned on another thread while the next is read."""
    import re2  # its time does not grow with the number of terms

    scan = re2.compile(b"(?i)" + b"|".join(re2.escape(term[:40].encode(errors="replace")) for term in terms)).search
    with ThreadPoolExecutor(1) as thread:
        following = _next_batch(files)
        while batch := following:
            any_hit = thread.submit(scan, "".join(text for _, _, text in batch if text.isascii()).encode())
            following = _next_batch(files)
            has_hit = bool(any_hit.result())
            for file, data, text in batch:
                if not text.isascii() or (has_hit and scan(text.encode())):
                    yield file, data, text


def _next_batch(files: Iterator[_Loaded]) -> list[_Loaded]:
    batch, size = [], 0
    for file, data, text in files:
        batch.append((file, data, text))
        size += len(data) + len(text)
        if size >= _BATCH_BYTES:
            break
    return batch


def around_hits(file: Source, hits: list[int]) -> Iterator[Source]:
    """Excerpts of the `hits` lines, with a line on either side. Lines that are close share an excerpt."""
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
