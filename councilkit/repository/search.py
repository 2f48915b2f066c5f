"""Finding the offered files that hold some words, in any letter case."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field

from councilkit.repository.offered import OfferedFiles
from councilkit.support.errors import BadInput

ENOUGH_FILES = 500  # for one term. Words as common as that are not looked for further.


@dataclass
class Hits:
    files: dict[str, list[str]]  # for each term, the likeliest first
    unsearched: list[str] = field(default_factory=list)


def search(offered: OfferedFiles, terms: Iterable[str], load: Callable[[str], tuple[bytes, str]]) -> Hits:
    """One pass serves all the terms. `load` gives a file's bytes and its text, or raises BadInput.

    `git grep` would be quicker, but passes over documents, other encodings and tracked files that git ignores.
    """
    wanted = {term: term.casefold() for term in terms}
    hits = Hits({term: [] for term in wanted}, list(offered.submodules))
    for name in offered.rank:
        if not wanted:
            break
        try:
            data, text = load(name)
        except BadInput:
            hits.unsearched.append(name)
            continue
        text = text.casefold()
        found = [term for term, key in wanted.items() if key in text]
        for term in found if found and not offered.why_not(name, data) else ():
            hits.files[term].append(name)
            if len(hits.files[term]) == ENOUGH_FILES:
                del wanted[term]
    return hits
