"""ADRs in the terms of a packet: each as its own text has it, and then as the others in its folder bear on it."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from pathlib import Path
from posixpath import dirname, join, normpath
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from councilkit.decisions.adr_folders import DATED, READ, home_of, number_of, package_of, stem_of
from councilkit.decisions.scope import split_scope
from councilkit.packets.front import Front
from councilkit.packets.packet import CONFLICT, STATUSES, Packet
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.text import unix_lines

if TYPE_CHECKING:
    from councilkit.decisions.adr_text import AdrText

ADR_STATUSES = (*STATUSES, "deprecated", "unknown")
MAX_ADR_BYTES = 2**20
# These are seldom needed, so they are compiled only then.
_AMENDMENT = r"(?<=[\r\n])(?:[-*] )?(Amends|Amended by):? (?:\[[^\]\n]*\]\(([^)#:\s]+)[^)\n]*\)|(\S+\.md\b))"
_REFERENCE = (
    r"(?i)[\s,&*_`]*+(?:and +)?(?:\[[^\]]*\]\(<?(?P<link>[^)#>]+)[^)]*\)"
    r"|(?::doc:`|xref:|link:)?(?P<file>[\w./%-]+\.(?:md|rst|adoc))"
    r"|\[?(?P<series>[a-z]{2,10}[-_ ]?)?#?(?P<number>\d{1,6})\b(?P<slug>(?:-[a-z]\w*)+)?\]?)[*_`]*"
)
_ONLY_A_PART = (
    r"(?i)\b(?:parts?|part(?:ial)?ly|partial|sections?|only|except|regarding|with respect)\b"
    r"|^(?:['’]s| +(?:for|on|where)\b)"
)


class Adr(Packet):
    """A record in an ADR folder. Nothing in it is read until it is asked for, since most questions need little."""

    def __init__(self, name: str, text: str, path: Path | None, home: str, unread: str | None = None) -> None:
        self.name, self.text, self.path = name, text, path
        self.home = home  # the ADR folder
        self.others = _Others([])
        self._unread = unread

    @cached_property
    def parsed(self) -> "AdrText":
        from councilkit.decisions.adr_text import AdrText  # a repository without ADRs does not wait for its patterns

        return AdrText(self.text, self.name)

    @cached_property
    def stated(self) -> tuple[str, str | None]:
        """The status that it gives itself; and why that is unknown, unless it simply gives none."""
        if self._unread:
            return "unknown", self._unread
        return self.parsed.status_under(self.name.removeprefix(self.home).split("/")[1:-1])

    @property
    def left_out(self) -> str | None:
        """Why it is not known whether it holds. In a folder that keeps no statuses, all hold."""
        if self.stated == ("unknown", None) and self.others.keep_statuses(self.home):
            return "there is no status, though other ADRs in the folder have one"
        return self.stated[1]

    @property
    def own_status(self) -> str:
        """Its status if no other record supersedes it."""
        return "accepted" if self.stated[0] == "unknown" and not self.left_out else self.stated[0]

    @property
    def successor(self) -> str | None:
        """A record that says it supersedes this one, which does not say so itself."""
        return self.others.successors.get(self.name)

    @property
    def status(self) -> str:
        return "superseded" if self.successor else self.own_status

    @cached_property
    def front(self) -> Front:  # type: ignore[override]
        """What could be read from it, wherever in the text that stood."""
        keys: dict[str, Any] = {"status": self.status, "date": self.date or None, "title": self.title}
        for verb, link, name in re.findall(_AMENDMENT, self.text):
            place = name or normpath(join(dirname(self.name), unquote(link)))
            if verb == "Amends":
                keys.setdefault("amends", place)
            else:
                keys.setdefault("amended_by", []).append(place)
        return Front(keys | {"decision": self.parsed.decision or None, "scope": self.declared_scope or None})

    @property
    def title(self) -> str:
        title = self.parsed.title
        is_from_a_template = re.search(r"(?i)(?:^|- )architectur\w+ decision record\W*$", title)
        return stem_of(self.name) if is_from_a_template or not title else title

    @cached_property
    def date(self) -> str:
        dated = DATED.match(self.name.rpartition("/")[2])
        return self.parsed.date or (re.sub(r"(\d{4})\D?(\d\d)\D?", r"\1-\2-", dated[0]) if dated else "")

    @property
    def body(self) -> str:
        return unix_lines(self.parsed.body)

    @property
    def summary(self) -> str:
        return self.body.strip()

    @property
    def remark(self) -> str | None:
        """A warning for `check` if another ADR supersedes this one, since this file alone does not show it."""
        if not self.successor:
            return None
        return f"{self.successor} says that it supersedes this ADR, which so governs nothing. Mark it as superseded."

    @cached_property
    def declared_scope(self) -> list[str]:
        """The globs that the ADR gives as its scope. Prose, such as `scope: the whole company`, is dropped."""
        entries = [glob for value in self.parsed.scope for glob in split_scope(value)]
        globs = [entry for entry in entries if " " not in entry or re.search(r"\*|/$|\.\w+$|^\S+/", entry)]
        return list(dict.fromkeys(globs))

    def named_scope(self, exists: Callable[[str], bool]) -> list[str]:
        """The paths in its prose. A link to another record, or to a picture beside it, is not what it is about."""
        from councilkit.decisions.adr_paths import named_paths

        bases = list(dict.fromkeys([package_of(self.home), "", dirname(self.name)]))
        prose = re.sub(_AMENDMENT, "", self.parsed.body) if "Amend" in self.text else self.parsed.body
        return [
            path
            for path in named_paths(prose, bases, exists)
            if not (path + "/").startswith(self.home + "/") and home_of(path, [self.home]) is None
        ]


def parse_adr(data: bytes | None, name: str, home: str, path: Path | None = None) -> Adr:
    """Read an ADR. One that cannot be read comes back with the cause. `data` is None if the file did not open."""
    if not name.lower().endswith(READ):
        return Adr(name, "", path, home, f".{name.rpartition('.')[2].lower()} files are not read")
    if data is None:
        return Adr(name, "", path, home, "the file cannot be opened")
    if len(data) >= MAX_ADR_BYTES:
        return Adr(name, "", path, home, f"the file is over the limit of {MAX_ADR_BYTES // 2**20} MB")
    try:
        text = decode_any(data, name)[0]
    except BadInput:
        return Adr(name, "", path, home, "the file is not text, or mixes encodings")
    if "<<<<<<<" in text and CONFLICT.search(text.replace("\r", "\n")):
        return Adr(name, text, path, home, "a merge conflict is not resolved")
    return Adr(name, text, path, home, None if text.strip() else "the file is empty")


def settled(adrs: Sequence[Adr]) -> list[Adr]:
    """Link each record to the others, which tell whether its folder keeps statuses and whether it is superseded."""
    others = _Others(adrs)
    for adr in adrs:
        adr.others = others
    return list(adrs)


class _Others:
    """What only a repository's ADRs together can tell about each."""

    def __init__(self, adrs: Sequence[Adr]) -> None:
        self._adrs = adrs
        self._keep: dict[str, bool] = {}

    def keep_statuses(self, home: str) -> bool:
        if home not in self._keep:
            self._keep[home] = any(_keeps_a_status(adr) for adr in self._adrs if adr.home == home)
        return self._keep[home]

    @cached_property
    def successors(self) -> dict[str, str]:
        """By the name of each record that still says it is accepted, that of one which says it supersedes it."""
        claims = [(adr, said) for adr in self._adrs for said in adr.parsed.supersedes]
        index = _Index(self._adrs if claims else [])
        pairs = {
            (old.name, new.name)
            for new, said in claims
            for old in index.named(said, new)
            if old.own_status == "accepted" and new.own_status in ("accepted", "superseded")
        }
        return {old: new for old, new in sorted(pairs) if (new, old) not in pairs}


def _keeps_a_status(adr: Adr) -> bool:
    """Whether this record shows that its team writes statuses.

    One that is only marked as ended does not, nor does one that we filed: all the others would lapse.
    """
    has_status = any(slot.form != "aside" or slot.status != "proposed" for slot in adr.parsed.slots)
    return has_status and adr.stated[0] not in ("superseded", "deprecated") and "[decision packet](" not in adr.text


class _Index:
    """Finds the records that a `Supersedes` statement names."""

    def __init__(self, adrs: Sequence[Adr]) -> None:
        self._by_name = {adr.name: adr for adr in adrs}
        self._by_number: dict[tuple[str, int], list[tuple[str, Adr]]] = defaultdict(list)
        for adr in adrs:
            if own := number_of(stem_of(adr.name)):
                self._by_number[adr.home, own[1]].append((own[0], adr))

    def named(self, said: str, source: Adr) -> Iterator[Adr]:
        """The records with which these words begin, if they are superseded whole and there is no doubt which."""
        references, at = [], 0
        while reference := re.compile(_REFERENCE).match(said, at):
            references.append(reference)
            at = reference.end()
        rest = said[at:]
        if re.search(_ONLY_A_PART, rest):
            return
        for reference in references:
            if target := reference["link"] or reference["file"]:
                places = (normpath(join(base, unquote(target).lstrip("/"))) for base in (dirname(source.name), ""))
                yield from [self._by_name[place] for place in places if place in self._by_name][:1]
                continue
            series = (reference["series"] or "").rstrip("-_ ").lower()
            if not series and re.match(r" *[a-z]|[-.]\d", rest):  # "3 cron jobs", or a date
                continue
            numbered = self._by_number.get((source.home, int(reference["number"])), [])
            same = [adr for own, adr in numbered if own == series] or (
                [adr for _, adr in numbered] if series in ("", "adr", "adrs", "decision") else []
            )
            same = [adr for adr in same if dirname(adr.name) == dirname(source.name)] or same
            if len(same) == 1:
                yield same[0]


def left_out_lines(adrs: Iterable[Adr]) -> list[str]:
    """A line for each cause, which counts the records that govern nothing for it and names the first few."""
    by_cause = defaultdict(list)
    for adr in adrs:
        if adr.left_out:
            by_cause[adr.left_out].append(adr.name)
    lines = []
    for cause, names in by_cause.items():
        how_many = "1 ADR is" if len(names) == 1 else f"{len(names)} ADRs are"
        more = f" and {len(names) - 3} more" if len(names) > 3 else ""
        lines.append(f"{how_many} left out, because {cause}: {', '.join(sorted(names)[:3])}{more}.")
    return lines
