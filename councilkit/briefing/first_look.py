"""What seats see of the repository before they ask for anything: a map, and the code around a diff."""

from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from math import log

from councilkit.briefing.around_diff import around_diff, changed_again, patched_in
from councilkit.briefing.explored import Explored
from councilkit.model.brief import Brief
from councilkit.model.exploring import TOKENS
from councilkit.model.tokens import tokens
from councilkit.repository.map import is_aside, map_row, neighbours, telling_stems, within_tokens
from councilkit.repository.outlines import PROSE_ENDINGS, sections
from councilkit.support.errors import BadInput
from councilkit.support.text import one_line

MAP_TOKENS, REVIEW_MAP_TOKENS = 6000, 600  # and no more than a sixteenth of the smallest window
AROUND_TOKENS = 4500  # and no more than a third of what exploring may add
DOCUMENTS_OPENED, DOCUMENTS_NAMED = 2000, 8
_CHANGED_AGAIN = (
    "Changed again since the diff, so the code around their hunks is not shown, and a read gives other text:"
)

# The question, and the files that it is about -> by path, a line on each decision that bears on it.
Bearing = Callable[[str, Sequence[str]], Mapping[str, str]]


def with_first_look(
    brief: Brief, explored: Explored, window: int, bearing: Bearing | None, *, tokens_given: bool
) -> Brief:
    """The brief with its map and the code around its diff, and with a limit for exploring that fits the `window`."""
    assert brief.exploring
    offered, most = explored.offered, brief.exploring.tokens if tokens_given else min(TOKENS, window // 4)
    patched = patched_in(brief.sources) if offered.in_project else {}
    changed = [name for name in patched if name in offered.rank]
    beside = neighbours(changed, offered.rank)
    offered.put_first([*changed, *beside])
    around = around_diff(explored, patched, brief.sources, min(AROUND_TOKENS, most // 3))
    carried = {found.listing for served in brief.served for found in served}
    around = tuple(found for found in around if found.file or found.listing not in carried)
    near = [*changed, *(hit.name for found in around for hit in found.excerpts), *beside]

    paths = sorted({*patched, *(source.path for source in brief.sources if source.path)})
    decided = bearing(brief.question, paths) if bearing and offered.in_project else {}
    decided = {name: about for name, about in decided.items() if name in offered.rank}
    documents = {} if brief.is_code_review else dict(islice(_by_headings(explored, brief.question), DOCUMENTS_NAMED))
    offered.put_first([*near, *decided, *documents])

    room, parts = min(REVIEW_MAP_TOKENS if brief.is_code_review else MAP_TOKENS, window // 16), list[str]()
    for heading, files in (
        (_CHANGED_AGAIN, dict.fromkeys(changed_again(explored, patched), "")),
        ("The changed files, and their neighbours:", dict.fromkeys(near, "")),
        ("Decisions that bear on the question:", decided),
        ("Documents whose headings bear on it:", {name: documents[name] for name in documents if name not in decided}),
    ):
        rows = [map_row(offered.base, name) + (about and f": {one_line(about, 160)}") for name, about in files.items()]
        if kept := within_tokens(rows, room // 3) or rows[:1]:
            parts.append("\n".join([heading, *kept]))
    left = max(room - tokens("\n\n".join(parts)), room // 3)
    rest = offered.map(left, folders_only=bool(near) and brief.is_code_review)
    drawn = explored.mask("\n\n".join([*parts, rest]))
    return replace(brief, exploring=replace(brief.exploring, tokens=most), map=drawn, around=around)


def _by_headings(explored: Explored, question: str) -> Iterator[tuple[str, str]]:
    """Documents whose headings share rare words with the question, each with its title and its nearest heading."""
    asked, headings = telling_stems(question), dict[str, list[tuple[str, set[str]]]]()
    prose = (name for name in explored.offered.rank if name.lower().endswith(PROSE_ENDINGS) and not is_aside(name))
    for name in islice(prose, DOCUMENTS_OPENED):
        with suppress(BadInput):
            parts = sections(explored.load(name)[1].replace("\r\n", "\n"))
            headings[name] = [(part.name, asked & telling_stems(part.name)) for part in parts]
    shared = {name: set[str]().union(*(stems for _, stems in rows)) for name, rows in headings.items()}
    holders = Counter(stem for stems in shared.values() for stem in stems)

    def weight(stems: set[str]) -> float:
        return sum(log(1 + len(shared) / holders[stem]) for stem in sorted(stems))

    scores = {name: weight(shared[name]) + weight(headings[name][0][1]) for name in shared if shared[name]}
    # A heading is content, so the whole file must pass the guard.
    for file in explored.readable(sorted(scores, key=lambda name: -scores[name])):
        title, nearest = headings[file.name][0], max(headings[file.name], key=lambda row: weight(row[1]))
        yield file.name, " > ".join(dict.fromkeys([title[0], nearest[0]]))
