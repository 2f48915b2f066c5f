"""The decision as a record in the repository's own ADR folder and form, kept in step with its packet."""

import os
import re
from collections import Counter
from datetime import date
from itertools import count
from pathlib import Path
from urllib.parse import quote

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
from councilkit.packets.render import page, title
from councilkit.packets.store import check_writable
from councilkit.support.errors import BadInput
from councilkit.support.files import real
from councilkit.support.text import fold, one_line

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
    """That of the package we are in, else the repository's. One that is named beats one that is only found."""
    here = real(library.cwd)
    records = Counter(library.adr_names().values())
    named, usual = library.adr_folders, [name for name in USUAL if (library.root / name).is_dir()]
    ours = [home for home in (*named, *records, *usual) if here.is_relative_to(library.root / package_of(home))]
    below = [home for home in records if (library.root / home).is_relative_to(here)]
    if below and not named and not any(records[home] for home in ours):  # rather than start a second folder
        return max(below, key=records.__getitem__)

    def rank(home: str) -> tuple[int, bool, int]:
        return len(package_of(home)), home in named, 0 if home in named else records[home]

    return max([*ours, *named[:1]] if not set(ours) & set(named) else ours, key=rank, default=USUAL[0])


def link(source: Path, target: Path) -> Safe:
    return Safe(quote(Path(os.path.relpath(target, source.parent)).as_posix()))


def next_path(folder: Path, packet: Path, topic: str, replaces: str | None = None) -> Path:
    """Named as the others there are: by today's date, or by the next number, and as wide.

    Of several series, it takes that of the record which it `replaces`, else the commonest.
    """
    slug = packet.stem
    if old := _OLD_NUMBER.match(topic):
        slug = slug.removeprefix(re.sub(r"\W+", "-", old[0].lower()).lstrip("-")) or slug
    names = [path.name for path in folder.glob("*") if path != packet]
    dated = [found for name in names if (found := DATED.match(name))]
    numbered = [found for name in names if not DATED.match(name) and (found := NUMBERED.match(name))]
    if len(dated) > len(numbered):
        last = max(dated, key=lambda found: found[0])
        stem = f"{date.today().isoformat().replace('-', last[1])}{last.string[last.end()]}{slug}"
        paths = (folder / (f"{stem}-{number}.md" if number > 1 else f"{stem}.md") for number in count(1))
        return next(path for path in paths if not os.path.lexists(path))
    if not numbered:
        return folder / f"0001-{slug}.md"
    peers = [found for found in numbered if found.string == Path(replaces or "").name] or numbered
    series = Counter(found[1] for found in sorted(peers, key=lambda found: found[0])).most_common(1)[0][0]
    counted = [found for found in numbered if found[1] == series or (found[1] or "adr").lower().startswith("adr")]
    number = max(counted, key=lambda found: int(found[2]))[2]
    return folder / f"{series or ''}{int(number) + 1:0{len(number)}}-{slug}.md"


def compose(record: Record, path: Path, packet: Path, library: Library) -> str:
    """In the form of the newest record in its folder, so that the folder's own tool reads it."""
    others = [one.read for one in library.adrs() if one.path and one.path.parent == path.parent]
    model = next((one for one in reversed(others) if one.form), None)
    form = model.form if model else "section" if (library.root / ".adr-dir").exists() else "front matter"
    form = "line" if form in ("cell", "aside") else form
    style = _NUMBERED_TITLE.match(model.heading if model else "1. " if form == "section" else "")
    own, lead = None if DATED.match(path.name) else NUMBERED.match(path.name), ""
    if style and own:
        series = own[1] if own[1] and re.fullmatch(r"(?!ADR)[A-Z]+-", style[1]) else style[1]
        lead = f"{series}{int(own[2]):0{len(style[2]) if style[2].startswith('0') else 1}}{style[3]}"
    heading = title(record)
    heading = heading[old.end() :] if (old := _OLD_NUMBER.match(heading)) else heading
    values = {"form": form, "lead": Safe(lead), "title": heading, "link": link(path, packet)}
    amended = library.inside(record.amends)
    values["amends"] = (
        Safe(_reference(library.read(amended), library, path)[1]) if amended and amended.is_file() else ""
    )
    body = page("adr", r=record, options=_options(record), **values)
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


def text_of(path: Path, library: Library) -> str:
    name = library.name_of(path)
    try:
        return editable(path.read_bytes(), name)
    except OSError as error:
        raise BadInput(f"{name} cannot be read: {error.strerror}.") from None


def filed_with(packet: Packet, library: Library) -> tuple[Path, str] | None:
    """The packet's ADR and its text, if it has one."""
    assert packet.path
    path = library.inside(packet.front.adr)
    if path is None or path == packet.path or not path.is_file():
        return None  # `check` reports a link that is broken
    text = text_of(path, library)
    if path.suffix != ".md" or not (_PACKET_LINK.search(text) or quote(packet.path.name) in text):
        # A packet must not be able to have just any file rewritten.
        remedy = "Restore the link, or remove the packet's `adr` line."
        raise BadInput(f"{library.name_of(path)} does not link to {packet.name}. {remedy}")
    return path, text


def follow(
    packet: Packet, library: Library, status: str, *, by: str = "", option: str | None = None, linked: str | None = None
) -> dict[Path, str]:
    """The packet's ADR with its new status. `option` is the owner's, where it is not the chair's."""
    assert packet.path
    if not (filed := filed_with(packet, library)):
        return {}
    (path, text), read = filed, AdrText(filed[1], library.name_of(filed[0]))
    if read.form != "front matter" or read.slots[1:]:
        updated = adr_edit.with_status(read, status, linked=linked)
    else:
        name = library.name_of(path)
        editor = frontmatter.Editor(text, name)
        makers = frontmatter.parse(frontmatter.split(text, name)[0], name).get("decision-makers")
        editor.set("status", status)
        editor.set("date", date.today())
        if by and makers in (None, packet.front.decided_by):  # names put there by hand stay
            editor.set("decision-makers", by)
        updated = editor.text
    if packet.path.is_relative_to(library.root):
        updated = _PACKET_LINK.sub(link(path, packet.path), updated, count=1)  # either file may have moved
    if by and option != packet.front.accepted_option:
        updated = _CHOSEN.sub(lambda _: _chosen(option, packet.front.decision), updated, count=1)
    return {} if updated == text else {path: updated}


def superseded_by(successor: Packet, library: Library, source: Path) -> tuple[str, str]:
    """The status of the record in `source`, as words and with a link: to the successor's ADR, if it has one."""
    name, linked = _reference(successor, library, source)
    return f"superseded by {name}", f"superseded by {linked}"


def supersede(path: Path, successor: Packet, library: Library) -> dict[Path, str]:
    """A team's own ADR, marked as superseded."""
    words, linked = superseded_by(successor, library, path)
    return {path: adr_edit.with_status(_read(path, library), words, linked=linked, keeping=True)}


def put_back(path: Path, was: str, library: Library) -> dict[Path, str]:
    """A team's own ADR, as it was before `supersede`."""
    return {path: adr_edit.put_back(_read(path, library), one_line(was))}


def amended(target: Packet, by: Packet, library: Library, *, linked: bool) -> dict[Path, str]:
    """The target, or the ADR filed with it, with a line that says what amends it; or, if not `linked`, without."""
    path = target.path if isinstance(target, Adr) else (filed := filed_with(target, library)) and filed[0]
    if not path:
        return {}
    read, (name, shown) = _read(path, library), _reference(by, library, path)
    text = adr_edit.without_amender(read, [name, link(path, library.root / name)])
    if linked and text == read.text:
        text = adr_edit.with_amender(read, shown if read.outline.markup == "markdown" else name)
    elif linked:
        return {}
    return {} if text == read.text else {path: text}


def _read(path: Path, library: Library) -> AdrText:
    return AdrText(text_of(path, library), library.name_of(path))


def _reference(decision: Packet, library: Library, source: Path) -> tuple[str, str]:
    """The name of a decision's ADR, or else of the decision itself, and a link to it from `source`."""
    assert decision.path
    filed = (decision.path, decision.text) if isinstance(decision, Adr) else filed_with(decision, library)
    target, heading = (filed[0], AdrText(filed[1], filed[0].name).heading) if filed else (decision.path, "")
    shown = re.sub(r"[\[\]<>]", "", heading) or literal(target.stem)
    return library.name_of(target), f"[{shown}]({link(source, target)})"


def _chosen(option: str | None, decision: object) -> str:
    line = f'Chosen option: "{literal(str(option or decision or "none yet"))}"'
    return f'{line} (the chair chose "{literal(str(decision))}")' if option and decision else line
