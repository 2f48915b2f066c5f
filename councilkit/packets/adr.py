"""The decision as a MADR record in the repository's own ADR folder, kept in step with its packet."""

import os
import re
from datetime import date
from pathlib import Path
from urllib.parse import quote

from councilkit.model.record import Record
from councilkit.packets import frontmatter
from councilkit.packets.library import Library, Packet, editable
from councilkit.packets.markdown import Safe, literal
from councilkit.packets.render import page
from councilkit.packets.store import check_writable
from councilkit.support.errors import BadInput
from councilkit.support.files import read_text
from councilkit.support.text import fold

_USUAL = (
    *("docs/decisions", "docs/adr", "docs/adrs", "doc/adr", "doc/decisions", "docs/architecture/decisions"),
    *("doc/architecture/decisions", "docs/architecture/adr", "adr", "adrs", "decisions"),
)

# `0007-title.md` or `ADR-007-title.md`, but not a date.
_NUMBERED = re.compile(r"(?i)(adr[-_]?)?(\d{1,6})(?!\d|-\d\d-\d\d)")
_PACKET_LINK = re.compile(r"(?<=\[decision packet\]\()[^()\s]+(?=\))")
_CHOSEN = re.compile(r'(?m)^Chosen option: ".*?"(?: \(the chair chose ".*?"\))?(?=[.,]|\r?$)')


def find_folder(library: Library) -> Path:
    name = next((name for name in _USUAL if (library.root / name).is_dir()), _USUAL[0])
    if (pointer := library.inside(".adr-dir")) is None:
        raise BadInput(".adr-dir is a link that leads out of the repository.")
    if pointer.is_file():
        name = read_text(pointer).strip() or name
    if (folder := library.inside(name)) is None or ".git" in Path(library.name_of(folder).lower()).parts:
        raise BadInput(f"The ADR folder, {name}, is outside the repository's work tree.")
    check_writable(folder / "0001.md")
    return folder


def link(source: Path, target: Path) -> Safe:
    return Safe(quote(Path(os.path.relpath(target, source.parent)).as_posix()))


def next_path(folder: Path, packet: Path) -> Path:
    return folder / f"{_next_number(folder, packet)}-{packet.stem}.md"


def compose(record: Record, path: Path, packet: Path) -> str:
    named = [option.name for option in record.verdict.options] if record.verdict else []
    voted = [speech.vote for heard in record.rounds for speech in heard.speeches if speech.vote]
    options: dict[str, str] = {}
    for option in (*record.options, *named, *voted, *([record.decision] if record.decision else [])):
        options.setdefault(fold(option), option)
    front = frontmatter.dump({"status": record.status, "date": record.date})
    body = page("adr", r=record, options=list(options.values()), link=link(path, packet))
    return f"---\n{front}---\n{body}"


def _next_number(folder: Path, packet: Path) -> str:
    """Written as the highest before it is: as wide, and with any prefix."""
    taken = [found for path in folder.glob("*") if path != packet and (found := _NUMBERED.match(path.name))]
    if not taken:
        return "0001"
    prefix, last = max(taken, key=lambda found: int(found[2])).groups("")
    return f"{prefix}{int(last) + 1:0{len(last)}}"


def follow(
    packet: Packet, library: Library, status: str, *, by: str = "", option: str | None = None
) -> dict[Path, str]:
    """The packet's ADR with its new status, if it has one. `option` is the owner's, where it is not the chair's."""
    assert packet.path
    path = library.inside(packet.link("adr"))
    if path is None or path == packet.path or not path.is_file():
        return {}  # `check` reports a link that is broken
    name = library.name_of(path)
    try:
        text = editable(path.read_bytes(), name)
    except OSError as error:
        raise BadInput(f"{name} cannot be read: {error.strerror}.") from None
    if path.suffix != ".md" or not (_PACKET_LINK.search(text) or quote(packet.path.name) in text):
        # A packet must not be able to have just any file rewritten.
        raise BadInput(f"{name} does not link to {packet.name}. Restore the link, or remove the packet's `adr` line.")
    editor = frontmatter.Editor(text, name)
    makers = frontmatter.parse(frontmatter.split(text, name)[0], name).get("decision-makers")
    editor.set("status", status)
    editor.set("date", date.today())
    if by and makers in (None, packet.front.get("decided_by")):  # names put there by hand stay
        editor.set("decision-makers", by)
    updated = editor.text
    if packet.path.is_relative_to(library.root):
        updated = _PACKET_LINK.sub(link(path, packet.path), updated, count=1)  # either file may have moved
    if by and option != packet.front.get("accepted_option"):
        updated = _CHOSEN.sub(lambda _: _chosen(option, packet.front.get("decision")), updated, count=1)
    return {} if updated == text else {path: updated}


def _chosen(option: str | None, decision: object) -> str:
    line = f'Chosen option: "{literal(str(option or decision or "none yet"))}"'
    return f'{line} (the chair chose "{literal(str(decision))}")' if option and decision else line
