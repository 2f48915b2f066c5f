"""Finding the offered files that hold some words in any letter case, or a name in code exactly."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from councilkit.repository.languages import grammar_of
from councilkit.repository.offered import OfferedFiles
from councilkit.support.errors import BadInput

ENOUGH_FILES = 500  # for one term. Words as common as that are not looked for further.
DECLARING = r"\b(?:def|class|fn|fun|func|function|interface|struct|enum|trait|type|module) +(?:\([^()\n]{0,80}\) *)?"


@dataclass
class Hits:
    files: dict[str, list[str]]  # for each term, the likeliest first
    naming: dict[str, list[str]]  # the same for each name
    declaring: dict[str, list[str]]  # those of them that seem to define it, however common the name is
    unsearched: list[str] = field(default_factory=list)


def whole_word(name: str) -> re.Pattern[str]:
    word = re.escape(name)
    return re.compile(rf"{word}(?<![\w$]{word})(?![\w$])")  # a pattern that starts with text is much quicker


def is_code(name: str) -> bool:
    return grammar_of(name) not in (None, "html", "json", "css")


def search(
    offered: OfferedFiles, terms: Iterable[str], names: Iterable[str], load: Callable[[str], tuple[bytes, str]]
) -> Hits:
    """One pass serves them all. `load` gives a file's bytes and its text, or raises BadInput.

    `git grep` passes over documents, other encodings and tracked files that git ignores.
    """
    import re2  # its time does not grow with the number of terms

    wanted = {term: term.casefold() for term in terms}
    words = {name: (whole_word(name), re.compile(rf"{DECLARING}{re.escape(name)}(?![\w$])")) for name in names}
    hits = Hits({term: [] for term in wanted}, {name: [] for name in words}, {name: [] for name in words})
    hits.unsearched += offered.submodules
    beginnings = (re2.escape(term[:40].encode(errors="replace")) for term in [*wanted.values(), *words])
    may_hold = re2.compile(b"(?i)" + b"|".join(beginnings)).search
    for file in offered.rank:
        if not (wanted or words):
            break
        if not (wanted or is_code(file)):  # a document is slow to read, and calls nothing
            continue
        try:
            data, text = load(file)
        except BadInput:
            hits.unsearched.append(file)
            continue
        if text.isascii() and not may_hold(text.encode()):  # one pass rules out nearly every file
            continue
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
