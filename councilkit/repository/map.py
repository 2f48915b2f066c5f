"""Paths and sizes, within a number of tokens: the likeliest files first, then the folders in summary."""

import re
from collections import Counter, deque
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from math import log
from pathlib import Path
from posixpath import basename, dirname

from councilkit.model.tokens import tokens
from councilkit.support.files import size_on_disk
from councilkit.support.text import count

_PROSE = re.compile(r"\.(?:md|rst|txt|adoc|pdf|docx)$|(?:^|/)(?:readme|contributing|security|architecture)[^/]*$")
_NOISE = re.compile(
    r"(?:^|/)(?:tests?|testdata|fixtures|__snapshots__|vendor|third_party|node_modules|locales?|dist)/"
    r"|\.(?:png|jpe?g|gif|svg|ico|woff2?|ttf|mo|po|lock|snap|map|min\.js)$"
)
_TEST = re.compile(r"(?:^|/)(?:testing|specs?|__tests__|docs?|examples?)/|(?:^|/)test_|[._-](?:test|spec)s?\.\w+$")
_PLAIN = """about all also and any are best better but can could does for from has have how into its make may more most
need new not now one only our out over should than that the their them then there these they this use using was way
what when where whether which who why will with would you"""
_STEM = 5  # "queues" finds "queue", and "migrating" finds "migrations"
_FILES_IN_A_FOLDER = 12


def is_aside(name: str) -> bool:
    """Whether it is a test, an example, a document or somebody else's code, and so not the product itself."""
    return bool(_NOISE.search(name.lower()) or _TEST.search(name.lower()))


def word_stems(text: str) -> set[str]:
    """The starts of its words. A script with no spaces has pairs of characters instead."""
    words = re.findall(r"[^\W_]{3,}", text.casefold())
    return {word.removesuffix("s")[:6] for word in words} | set(re.findall("(?=([\u3040-\u9fff]{2}))", text))


_PLAIN_STEMS = word_stems(_PLAIN)


def telling_stems(text: str) -> set[str]:
    """`word_stems` without the common words that any question may have."""
    return word_stems(text) - _PLAIN_STEMS


def neighbours(changed: Sequence[str], names: Iterable[str]) -> list[str]:
    """Files that are named after a changed one, such as its tests, and then those that lie beside one."""

    def subject(name: str) -> str:
        return re.sub(r"^test_?|[_-]?(?:test|spec)s?$", "", basename(name).lower().partition(".")[0]).strip("_")

    if not (own := [name for name in changed if not is_aside(name) and not _PROSE.search(name.lower())]):
        return []
    subjects, folders = set(map(subject, own)) - {"", "init", "index", "main", "mod"}, set(map(dirname, own))
    others = sorted(set(names) - set(changed))
    beside = [name for name in others if dirname(name) in folders]
    return [*[name for name in others if subject(name) in subjects][:_FILES_IN_A_FOLDER], *beside]


def by_likelihood(names: Sequence[str], question: str) -> list[str]:
    """The names, sorted by the question's words in their paths. A word counts for more the fewer paths have it."""
    lowered = [name.lower() for name in names]
    scores = [
        1.5 * bool(_PROSE.search(name)) - 4 * bool(_NOISE.search(name)) - 0.5 * name.count("/") for name in lowered
    ]
    stems = dict.fromkeys(word[:_STEM] for word in re.findall(r"[^\W_]{3,}", question.lower()))
    for stem in list(stems)[:60]:
        starts_a_word = re.compile(rf"(?<![a-z]){re.escape(stem)}" + ("" if len(stem) > 3 else r"s?(?![a-z])"))
        having = [at for at, name in enumerate(lowered) if stem in name and starts_a_word.search(name)]
        for at in having:
            scores[at] += log(len(names) / len(having))
    return [names[at] for at in sorted(range(len(names)), key=lambda at: -scores[at])]


def draw(likeliest_first: Sequence[str], root: Path, room: int, under: str = "", *, folders_only: bool = False) -> str:
    """The map, within `room` tokens. `under` is the folder that holds all the files, with its slash.

    With `folders_only`, no file is named unless all fit.
    """
    line, total = partial(map_row, root), count(len(likeliest_first), "file")
    if len(every := within_tokens(map(line, likeliest_first), room - 10)) == len(likeliest_first):
        return "\n".join([f"{total}:", *sorted(every)])
    folders = within_tokens(_summary(likeliest_first, under), room * 2 // 5)
    if folders_only:
        return "\n".join([f"{total}. Folders, with their files:", *sorted(folders)])
    room -= tokens("\n".join(folders)) + 40
    first = within_tokens(map(line, _spread(likeliest_first)), room)
    return "\n".join(
        [f"{total}. Those that look likeliest:", *first, "", "Folders, with their files:", *sorted(folders)]
    )


def _spread(names: Iterable[str]) -> Iterator[str]:
    """The names, with all but the first few of each folder put last, so that one folder does not fill the map."""
    seen, later = Counter[str](), []
    for name in names:
        folder = name.rpartition("/")[0]
        seen[folder] += 1
        if seen[folder] <= _FILES_IN_A_FOLDER or not folder:
            yield name
        else:
            later.append(name)
    yield from later


def _summary(names: Sequence[str], under: str) -> Iterator[str]:
    """Each folder with its number of files, the shallowest first. Those of tests and the like are not opened."""
    waiting = deque([(under, names)])
    while waiting:
        folder, inside = waiting.popleft()
        children: dict[str, list[str]] = {}
        for name in inside:
            if (end := name.find("/", len(folder))) > 0:
                children.setdefault(name[: end + 1], []).append(name)
        for child in list(children)[: None if folder == under else 40]:
            yield f"{child} {len(children[child]):,}"
            if not _NOISE.search(child[len(under) :].lower()):
                waiting.append((child, children[child]))


def within_tokens(lines: Iterable[str], room: int) -> list[str]:
    """As many of the first lines as fit."""
    kept = []
    for line in lines:
        room -= tokens(line + "\n")
        if room < 0:
            break
        kept.append(line)
    return kept


def map_row(root: Path, name: str) -> str:
    size = size_on_disk(root / name)
    return f"{name} {size}B" if size < 1000 else f"{name} {round(size / 1000)}kB"
