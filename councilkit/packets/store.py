"""Where a new packet goes. The place is checked before any call; the name is settled only when it is written."""

import os
import re
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass
from itertools import chain, count
from pathlib import Path
from tempfile import TemporaryFile

from councilkit.support.errors import BadInput
from councilkit.support.files import real, typed_path
from councilkit.support.messages import say

MAX_SLUG = 60  # at four bytes a letter, it still fits a file name
_DANGLING = re.compile(r"(?:-(?:a|an|the|and|or|of|to|in|on|at|by|as|for|from|with|that|our|its|is|are|we))+$")
_RESERVED = re.compile(r"con|prn|aux|nul|(?:com|lpt)\d")  # Windows cannot check these names out


def slugify(text: str) -> str:
    """Lower-case words in any script, joined by hyphens. Latin letters lose their accents."""
    slug = _hyphenated(text)
    if len(slug) > MAX_SLUG:  # at a space in the text, where there is one: "at-least-once" and "3.11" are one word each
        starts = (text[: space.start()] for space in re.finditer(r"(?<=\S)\s", text[: 4 * MAX_SLUG]))
        fitting = [words for start in starts if len(words := _hyphenated(start)) <= MAX_SLUG]
        at_hyphen = slug[: MAX_SLUG + 1].rpartition("-")[0] or slug[:MAX_SLUG]
        slug = _DANGLING.sub("", fitting[-1] if fitting and len(fitting[-1]) > MAX_SLUG // 2 else at_hyphen)
    return f"{slug}-decision" if _RESERVED.fullmatch(slug) else slug or "decision"


def _hyphenated(text: str) -> str:
    letters = unicodedata.normalize("NFKD", re.sub("['’]", "", text)).casefold()
    letters = unicodedata.normalize("NFC", re.sub("(?<=[a-z])[\u0300-\u036f]+", "", letters))
    spaced = "".join(letter if unicodedata.category(letter)[0] in "LNM" else " " for letter in letters)
    # Marks belong to the letter before them. Those after an emoji would make a name that cannot be seen or typed.
    return "-".join(re.findall(r"\w\S*", re.sub("[\ufe00-\ufe0f\u20e3]", "", spaced)))


@dataclass(kw_only=True)
class Placing:
    """Where the user wants the packet."""

    slug: str | None
    out: Path | str | None
    force: bool
    cwd: Path


@dataclass
class Destination:
    path: Path
    named: bool  # the user gave the file's name
    force: bool
    drafts: Mapping[Path, str]  # packets that earlier attempts of the run wrote, each as it was written

    @property
    def likely(self) -> Path:
        """Where it would be written now."""
        return self.path if self.force else self.draft or free_name(self.path)

    @property
    def draft(self) -> Path | None:
        """The packet of an earlier attempt, if it has this name and nobody has edited or decided it."""
        name = re.escape(self.path.stem) + ("" if self.named else r"(?:-\d+)?") + re.escape(self.path.suffix)
        for path, text in self.drafts.items():
            with suppress(OSError):
                is_ours = real(path.parent) == real(self.path.parent) and re.fullmatch(name, path.name)
                if is_ours and path.read_bytes() == text.encode():
                    return path
        return None

    def replaces(self, path: Path) -> bool:
        return self.force or path == self.draft

    def file(self, path: Path) -> Path:
        """The file to write: a symbolic link's target only if the user named the link, else the path itself."""
        return real(path) if self.force and self.named else path


def free_name(path: Path) -> Path:
    """The path itself or, if that is taken, the first free one of `name-2`, `name-3` and so on."""
    numbered = (path.with_stem(f"{path.stem}-{number}") for number in count(2))
    return next(name for name in chain([path], numbered) if not os.path.lexists(name))


def choose_destination(placing: Placing, topic: str, folder: Path, drafts: Mapping[Path, str]) -> Destination:
    if placing.slug is not None and not re.search(r"[^\W_]", placing.slug):
        raise BadInput(say("{slug} needs at least one letter or digit."), field="slug")
    name = slugify(topic if placing.slug is None else placing.slug.strip().removesuffix(".md")) + ".md"
    path, named = folder / name, False
    if placing.out is not None:
        path = typed_path(placing.out, placing.cwd)
        named = not (os.path.isdir(path) or str(placing.out).endswith(("/", os.sep)))  # noqa: PTH112
        path = path if named else path / name
    destination = Destination(path, named, placing.force, drafts)
    if named and os.path.lexists(path) and not destination.draft:
        if not placing.force:
            remedies = say("choose another {out}"), say("pass {force} to replace it")
            raise BadInput(f"{placing.out} already exists.", *remedies, field="out")
        if not path.is_file():
            remedy = say("to print the packet, use {write_packet}")
            raise BadInput(f"{placing.out} is not a regular file.", remedy, field="out")
    check_writable(path)
    return destination


def check_writable(path: Path) -> None:
    """Raise BadInput unless a file can be made there. It tries, since permission bits miss read-only mounts."""
    folder = next(place for place in path.parents if os.path.lexists(place))
    try:
        if any(len(os.fsencode(part)) > 250 for part in path.parts):
            raise OSError(0, "the name is too long")
        TemporaryFile(dir=folder).close()
    except OSError as error:
        raise BadInput(f"{path} cannot be written: {error.strerror} ({folder}).") from None
