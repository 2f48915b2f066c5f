"""Where a name is defined, and where it is used. Uses are found by the name alone, so a namesake's are among them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import islice

from councilkit.briefing.explored import Explored
from councilkit.briefing.hits import Hits, hit_rows, whole_word
from councilkit.briefing.sources import part_of
from councilkit.model.source import Source
from councilkit.repository.languages import is_code
from councilkit.repository.map import is_aside
from councilkit.repository.outlines import Definition, holder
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


def definitions_of(symbol: Symbol, hits: Hits, explored: Explored) -> list[str]:
    """The place of each definition that fits the symbol best, as `file:first-last`, the likeliest first."""
    naming = dict.fromkeys([*hits.declaring[symbol.word], *hits.naming[symbol.word]])
    *owners, own = symbol.parts

    def defined(owner: str) -> list[tuple[str, Definition]]:
        files = explored.text_files(name for name in naming if name.endswith(symbol.file))
        likely = islice((file.name for file in files if owner in file.text or owner in file.name), FILES_PARSED)
        return [(name, part) for name in likely for part in explored.outline(name) if part.own_name == own]

    # Parsing is slow, so the files that name its class come first. It may also be inherited from another.
    candidates = (defined(owners[-1]) if owners else []) or defined("")
    candidates.sort(key=lambda pair: (is_aside(pair[0]), pair[1].sort == "value", "." in pair[1].name))
    best = max((symbol.fit(name, part) for name, part in candidates), default=0)
    return [f"{name}:{part.first}-{part.last}" for name, part in candidates if symbol.fit(name, part) == best]


def uses_of(word: str, hits: Hits, explored: Explored, known: Callable[[str, int], bool]) -> Iterator[Use]:
    """The first use of a word in each function, tests last. Imports, comments and `known` lines are skipped."""
    pattern = whole_word(word)
    for file in explored.text_files(sorted(hits.naming[word], key=is_aside)):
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
    """The rows that show the first `most` uses and name the places of some more, and the excerpts shown."""
    shown = list(islice(uses, most))
    rows = [hit_rows(use.excerpt, word, use.inside) for use in shown]
    if others := [f"{use.file.name}:{use.line}" for use in islice(uses, USES_NAMED)]:
        rows.append(f"Also at {', '.join(others)}{', and more' if next(uses, None) else ''}")
    return rows, tuple(use.excerpt for use in shown)
