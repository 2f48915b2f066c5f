"""Where a name is defined, and where it is used. Uses are found by the name alone, so a namesake's are among them."""

import re
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from councilkit.briefing.excerpts import hit_rows, part_of
from councilkit.briefing.explored import Explored
from councilkit.model.source import Source
from councilkit.repository.map import is_aside
from councilkit.repository.outlines import Definition, holder
from councilkit.repository.search import Hits, is_code, whole_word
from councilkit.support.errors import BadInput
from councilkit.support.text import split_lines

FILES_PARSED = 30  # for one name
USES_NAMED = 6  # besides those that are shown
_NAME = re.compile(r"[\w$]+(?:(?:\.|::|#)[\w$]+)*[?!]?")
_NO_USE = re.compile(r"\s*(?:import |from \S+ import |use |using |#|//|/?\* |>>> )")


@dataclass(frozen=True)
class Symbol:
    """A name as a seat may write it: `claim`, `Worker.claim`, `jobs.Worker::claim()` or `src/worker.py:claim`."""

    file: str
    parts: tuple[str, ...]

    @classmethod
    def typed(cls, text: str) -> "Symbol | None":
        name = text.partition("(")[0].strip("` ").rpartition(" ")[2]
        file, _, rest = name.partition(":")
        file, name = (file, rest.lstrip(":")) if rest and is_code(file) else ("", name)
        return cls(file, tuple(re.split(r"\.|::|#", name))) if _NAME.fullmatch(name) else None

    @property
    def word(self) -> str:
        """The word to search for. A constructor is called by the name of its class."""
        is_constructor = self.parts[-1] in ("__init__", "__new__", "constructor", "initialize")
        return self.parts[-2 if is_constructor and len(self.parts) > 1 else -1]

    def fit(self, file: str, definition: Definition) -> int:
        """How many of its qualifiers name what holds the definition: a class, a module or a folder."""
        holders = definition.name.split(".")[:-1]
        in_path = sum(part in re.split(r"[/.]", file) for part in self.parts[:-1])
        return 2 * sum(part in holders for part in self.parts[:-1]) + in_path


@dataclass
class Use:
    file: Source
    line: int
    inside: Definition | None

    @property
    def excerpt(self) -> Source:
        return part_of(self.file, max(self.line - 1, 1), self.line + 1)


def definitions_of(symbol: Symbol, hits: Hits, explored: Explored) -> list[tuple[Source, Definition]]:
    """The definitions that fit the symbol best, the likeliest first."""
    names = dict.fromkeys([*hits.declaring[symbol.word], *hits.naming[symbol.word]])

    def defined(owner: str) -> list[tuple[Source, Definition]]:
        files = _readable([name for name in names if name.endswith(symbol.file)], explored)
        likely = islice((file for file in files if owner in file.text or owner in file.name), FILES_PARSED)
        return [(file, one) for file in likely for one in explored.outline(file.name) if one.own_name == own]

    # Parsing is slow, so the files that name its class come first. It may also be inherited from another.
    *owners, own = symbol.parts
    found = (defined(owners[-1]) if owners else []) or defined("")
    best = max((symbol.fit(file.name, one) for file, one in found), default=0)
    fitting = [(file, one) for file, one in found if symbol.fit(file.name, one) == best]
    return sorted(fitting, key=lambda pair: (is_aside(pair[0].name), pair[1].sort == "value", "." in pair[1].name))


def uses_of(word: str, hits: Hits, explored: Explored, known: Callable[[str, int], bool]) -> Iterator[Use]:
    """The first in each function, with tests last. Imports, remarks and `known` lines are passed over."""
    pattern = whole_word(word)
    for file in _readable(sorted(hits.naming[word], key=is_aside), explored):
        seen = set[Definition]()
        for number, line in enumerate(split_lines(file.text), 1):
            if not pattern.search(line) or _NO_USE.match(line) or f"{word}`" in line or known(file.name, number):
                continue
            inside = holder(explored.outline(file.name), number)
            defines = inside and inside.own_name == word and inside.first <= number <= inside.line
            if inside not in seen and not defines and line.strip(" \t\n,\"'") != word:
                seen.update([inside] if inside else [])
                yield Use(file, number, inside)


def use_rows(word: str, uses: Iterator[Use], most: int) -> tuple[list[str], tuple[Source, ...]]:
    """The first uses with their lines and then some by their places, and the excerpts that were shown."""
    shown = list(islice(uses, most))
    rows = [hit_rows(use.excerpt, word, use.inside) for use in shown]
    if others := [f"{use.file.name}:{use.line}" for use in islice(uses, USES_NAMED)]:
        rows.append(f"Also at {', '.join(others)}{', and more' if next(uses, None) else ''}")
    return rows, tuple(use.excerpt for use in shown)


def _readable(names: Sequence[str], explored: Explored) -> Iterator[Source]:
    """A refused file is not mentioned: whether it holds the name would let a seat spell out a secret."""
    for name in names:
        with suppress(BadInput):
            if (file := explored.read(name)).kind == "text":
                yield file
