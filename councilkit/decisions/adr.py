"""The decision as a record in the repository's own ADR folder and form, kept in step with its packet."""

import re
from collections import Counter
from contextlib import suppress
from datetime import date
from pathlib import Path
from urllib.parse import quote, unquote

from councilkit.decisions import adr_edit
from councilkit.decisions.adr_folders import DATED, NUMBERED, USUAL, package_of
from councilkit.decisions.adr_record import Adr
from councilkit.decisions.adr_text import AdrText
from councilkit.decisions.library import Library
from councilkit.model.debate import Option
from councilkit.model.record import Record
from councilkit.packets import frontmatter
from councilkit.packets.markdown import Safe, literal
from councilkit.packets.packet import Packet, editable
from councilkit.packets.render import page, relative_link, title
from councilkit.packets.store import check_writable, free_name
from councilkit.support.errors import BadInput
from councilkit.support.files import real
from councilkit.support.text import fold

_PACKET_LINK = re.compile(r"(?<=\[decision packet\]\()[^()\s]+(?=\))")
_CHOSEN = re.compile(r'(?m)^Chosen option: ".*?"(?: \(the chair chose ".*?"\))?(?=[.,]|\r?$)')
_NUMBERED_TITLE = re.compile(r"((?:(?i:adr)[- ]?|[A-Z]{2,10}-)?)(\d{1,6})([.:]? (?:[-–—] )?)")
# The number of the record that a question was copied from. "3 regions or 2?" and "TLS-13 only?" have none.
_OLD_NUMBER = re.compile(
    r"[\[(]?(?:(?i:adr)[- ]?\d{1,6}[\])]?[.:]?|(?:[A-Z]{2,10}-)?(?:0\d{2,5}[.:\])]?|\d{1,4}(?:[.:\])]| [-–—](?= ))))"
    r"(?: [-–—])? +(?=\S)"
)


def find_folder(library: Library) -> Path:
    if library.inside(".adr-dir") is None:
        raise BadInput(".adr-dir is a link that leads out of the repository.")
    name = _nearest_folder(library)
    if (folder := library.inside(name)) is None or ".git" in Path(library.name_of(folder).lower()).parts:
        raise BadInput(f"The ADR folder, {name}, is outside the repository's work tree.")
    check_writable(folder / "0001.md")
    return folder


def _nearest_folder(library: Library) -> str:
    """The ADR folder of the package we are in, else the repository's. A configured one beats one that was found."""
    here = real(library.cwd)
    records = Counter(library.adr_names().values())
    named, usual = library.adr_folders, [name for name in USUAL if (library.root / name).is_dir()]
    around = [home for home in (*named, *records, *usual) if here.is_relative_to(library.root / package_of(home))]
    below = [home for home in records if (library.root / home).is_relative_to(here)]
    if below and not named and not any(records[home] for home in around):  # rather than start a second folder
        return max(below, key=records.__getitem__)
    if not set(around) & set(named):
        around += named[:1]

    def rank(home: str) -> tuple[int, bool, int]:
        return len(package_of(home)), home in named, 0 if home in named else records[home]

    return max(around, key=rank, default=USUAL[0])


def next_path(folder: Path, packet: Path, topic: str, replaces: str | None = None) -> Path:
    """A new record's path, named as the others there are: by today's date, or by the next number with as many digits.

    Of several series, it takes that of the record which it `replaces`, else the commonest.
    """
    slug = packet.stem
    if old := _OLD_NUMBER.match(topic):
        slug = slug.removeprefix(re.sub(r"\W+", "-", old[0].lower()).lstrip("-")) or slug
    names = [path.name for path in folder.glob("*") if path != packet]
    dated = [match for name in names if (match := DATED.match(name))]
    numbered = [match for name in names if not DATED.match(name) and (match := NUMBERED.match(name))]
    if len(dated) > len(numbered):
        last = max(dated, key=lambda match: match[0])
        stem = f"{date.today().isoformat().replace('-', last[1])}{last.string[last.end()]}{slug}"
        return free_name(folder / f"{stem}.md")
    if not numbered:
        return folder / f"0001-{slug}.md"
    peers = [match for match in numbered if match.string == Path(replaces or "").name] or numbered
    series = Counter(match[1] for match in sorted(peers, key=lambda match: match[0])).most_common(1)[0][0]
    numbers = [match[2] for match in numbered if match[1] == series or (match[1] or "adr").lower().startswith("adr")]
    highest = max(numbers, key=int)
    return folder / f"{series or ''}{int(highest) + 1:0{len(highest)}}-{slug}.md"


def compose(record: Record, path: Path, packet: Path, library: Library) -> str:
    """A new ADR's text, in the form of the newest record in its folder, so that the folder's own tool reads it."""
    others = [other.parsed for other in library.adrs() if other.path and other.path.parent == path.parent]
    model = next((other for other in reversed(others) if other.form), None)
    form = model.form if model else "section" if (library.root / ".adr-dir").exists() else "front matter"
    form = "line" if form in ("cell", "aside") else form
    style = _NUMBERED_TITLE.match(model.heading if model else "1. " if form == "section" else "")
    own, lead = None if DATED.match(path.name) else NUMBERED.match(path.name), ""
    if style and own:  # the title opens with the record's number, written as the model's is
        series = own[1] if own[1] and re.fullmatch(r"(?!ADR)[A-Z]+-", style[1]) else style[1]
        lead = f"{series}{int(own[2]):0{len(style[2]) if style[2].startswith('0') else 1}}{style[3]}"
    heading = title(record)
    heading = heading[old.end() :] if (old := _OLD_NUMBER.match(heading)) else heading
    amended = library.inside(record.amends)
    amends = reference(library.read(amended), library, path)[1] if amended and amended.is_file() else ""
    values = {"form": form, "lead": Safe(lead), "title": heading, "link": relative_link(path, packet)}
    body = page("adr", r=record, options=_options(record), amends=Safe(amends), **values)
    if form != "front matter":
        return body
    known = {"id": own and own[0], "title": heading}  # for a tool that needs them, as the others there show
    front = {key: value for key, value in known.items() if value and model and key in model.keys}
    return f"---\n{frontmatter.dump({**front, 'status': record.status, 'date': record.date})}---\n{body}"


def _options(record: Record) -> list[Option]:
    """Every option that was given, weighed or voted for, with what the chair said of it."""
    weighed = {fold(option.name): option for option in (record.verdict.options if record.verdict else ())}
    voted = [speech.vote for heard in record.rounds for speech in heard.speeches if speech.vote]
    options: dict[str, Option] = {}
    for name in (*record.options, *(one.name for one in weighed.values()), *voted, *filter(None, [record.decision])):
        options.setdefault(fold(name), weighed.get(fold(name), Option(name)))
    return list(options.values())


def to_edit(path: Path, library: Library) -> AdrText:
    """The record in a file, exactly as it is on disk."""
    name = library.name_of(path)
    try:
        return AdrText(editable(path.read_bytes(), name), name)
    except OSError as error:
        raise BadInput(f"{name} cannot be read: {error.strerror}.") from None


def origin_of(record: Packet, library: Library, *, anywhere: bool) -> Packet:
    """The packet that an ADR links to, even if that no longer names it. Anything else is its own origin."""
    if isinstance(record, Adr) and record.path and (link := _PACKET_LINK.search(record.text)):
        with suppress(BadInput):
            return library.find(str(record.path.parent / unquote(link[0])), anywhere=anywhere)
    return record


def filed_with(packet: Packet, library: Library) -> tuple[Path, str] | None:
    """The packet's ADR and its text, if it has one."""
    assert packet.path
    path = library.inside(packet.front.adr)
    if path is None or path == packet.path or not path.is_file():
        return None  # `check` reports a link that is broken
    text = to_edit(path, library).text
    if path.suffix != ".md" or not (_PACKET_LINK.search(text) or quote(packet.path.name) in text):
        # A packet must not be able to have just any file rewritten.
        remedy = "Restore the link, or remove the packet's `adr` line."
        raise BadInput(f"{library.name_of(path)} does not link to {packet.name}. {remedy}")
    return path, text


def follow(
    packet: Packet, library: Library, status: str, *, by: str = "", option: str | None = None, linked: str | None = None
) -> dict[Path, str]:
    """The packet's ADR with a new status, which `linked` gives as Markdown. `option` is the owner's own, if any."""
    assert packet.path
    if not (filed := filed_with(packet, library)):
        return {}
    path, text = filed
    record = AdrText(text, library.name_of(path))
    if record.form != "front matter" or record.slots[1:]:
        updated = adr_edit.with_status(record, status, linked=linked)
    else:
        editor = frontmatter.Editor(text, record.name)
        editor.update(status=status, date=date.today())
        if by and editor.get("decision-makers") in (None, packet.front.decided_by):  # names put there by hand stay
            editor.set("decision-makers", by)
        updated = editor.text
    if packet.path.is_relative_to(library.root):
        updated = _PACKET_LINK.sub(relative_link(path, packet.path), updated, count=1)  # either file may have moved
    if by and option != packet.front.accepted_option:
        updated = _CHOSEN.sub(lambda _: _chosen(option, packet.front.decision), updated, count=1)
    return {} if updated == text else {path: updated}


def reference(decision: Packet, library: Library, source: Path) -> tuple[str, str]:
    """The name of a decision's ADR, or else of the decision itself, and a link to it from `source`."""
    assert decision.path
    filed = (decision.path, decision.text) if isinstance(decision, Adr) else filed_with(decision, library)
    target, heading = (filed[0], AdrText(filed[1], filed[0].name).heading) if filed else (decision.path, "")
    shown = re.sub(r"[\[\]<>]", "", heading) or literal(target.stem)
    return library.name_of(target), f"[{shown}]({relative_link(source, target)})"


def _chosen(option: str | None, decision: object) -> str:
    line = f'Chosen option: "{literal(str(option or decision or "none yet"))}"'
    return f'{line} (the chair chose "{literal(str(decision))}")' if option and decision else line
