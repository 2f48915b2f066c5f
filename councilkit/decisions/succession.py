"""What accepting or rejecting a packet does to the decision that it supersedes or amends."""

from collections.abc import Sequence
from pathlib import Path
from typing import Literal

from councilkit.decisions import adr, adr_edit
from councilkit.decisions.adr_record import Adr
from councilkit.decisions.decision import Decision
from councilkit.decisions.library import Library
from councilkit.packets import frontmatter, head
from councilkit.packets.packet import Packet
from councilkit.packets.render import relative_link
from councilkit.support.errors import BadInput
from councilkit.support.text import one_line


def inherited_scope(earlier: Decision, own: Sequence[str]) -> list[str]:
    """The scope of a packet that supersedes or amends `earlier`, and was given none. `own` is what it would govern.

    A scope that was only worked out, from evidence or from an ADR's prose, is added to `own`.
    """
    return earlier.scope if earlier.declared_scope else list(dict.fromkeys([*earlier.scope, *own]))


def linked(packet: Packet, target: str | None, library: Library) -> Packet | None:
    """The record that one of the packet's links names. If it is gone, the one packet of that name elsewhere."""
    path = library.inside(target)
    if path is None or path == packet.path:
        return None
    if path.exists():
        return library.read(path) if path.is_file() else None
    namesakes = [other for other in library.called(path.stem)[0] if other.path != packet.path]
    return namesakes[0] if len(namesakes) == 1 else None


def standing_successor(packet: Packet, library: Library) -> Packet | None:
    """The accepted packet that has taken this one's place."""
    if packet.status != "superseded":
        return None
    successor = linked(packet, packet.front.superseded_by, library)
    if successor is None:  # it may have been renamed
        successor = next((other for other in _standing(library) if other.front.supersedes == packet.name), None)
    return successor if successor and successor.stands else None


def _standing(library: Library) -> list[Packet]:
    return [packet for packet in library.all()[0] if packet.stands]


def target_of(packet: Packet, key: Literal["supersedes", "amends"], library: Library) -> Packet | None:
    """The decision that the key names, even if it was moved or renamed. It is an error if that cannot be found."""
    assert packet.path
    if (target := packet.front.amends if key == "amends" else packet.front.supersedes) is None:
        return None
    if not packet.path.is_relative_to(library.root):
        raise BadInput(f"{packet.name} {key} {target}, so move it into the repository first.")

    def links_back(other: Packet) -> bool:
        return packet.name in (other.front.amended_by if key == "amends" else [other.front.superseded_by])

    if old := linked(packet, target, library) or next(filter(links_back, _standing(library)), None):
        return old
    raise BadInput(
        f"{packet.name} {key} {target}, which is not another packet in this repository."
        f" Correct its `{key}` line, or remove it."
    )


def to_amend(packet: Packet, library: Library) -> Packet | None:
    """The decision that the packet amends. It is an error if that one cannot be amended."""
    amended = target_of(packet, "amends", library)
    if amended and amended.status != "accepted":
        raise BadInput(
            f"{packet.name} amends {amended.name}, which is {amended.status}."
            " Name an accepted decision in its `amends` line, or remove the line."
        )
    if amended and amended.name == packet.front.supersedes:
        raise BadInput(f"{packet.name} both amends and supersedes {amended.name}. Remove one of the two lines.")
    return amended


def supersede(old: Packet, new: Packet, library: Library) -> dict[Path, str]:
    """The new texts of `old` and of its ADR, marked as superseded by `new`."""
    assert old.path and new.path
    if old.status == "superseded" and old.front.superseded_by == new.name:
        return {}
    rival = standing_successor(old, library)
    if rival and rival.path != new.path:
        raise BadInput(
            f"{old.name} is already superseded by {rival.name}."
            f" Reject that one, or name it in the `supersedes` line of {new.name}."
        )
    if rival and isinstance(old, Adr):  # the rival is this packet, accepted again
        return {}
    name, link = adr.reference(new, library, library.inside(old.front.adr) or old.path)
    words, marked = f"superseded by {name}", f"superseded by {link}"
    if isinstance(old, Adr):
        return {old.path: adr_edit.with_status(adr.to_edit(old.path, library), words, linked=marked, keeping=True)}
    editor = frontmatter.Editor(old.text, old.name)
    editor.update(status="superseded", superseded_by=new.name)
    text = head.with_successor(editor.text, old.path, new.path)
    return adr.follow(old, library, words, linked=marked) | {old.path: text}


def status_to_restore(old: Packet) -> str:
    """Its status in its own words, to put back if its successor is rejected."""
    return adr_edit.status_words(old.parsed) if isinstance(old, Adr) else old.status


def reinstate(successor: Packet, library: Library) -> dict[Path, str]:
    """Undo what accepting `successor` did to other decisions, since it is rejected or overwritten."""
    amended = linked(successor, successor.front.amends, library)
    updates = amend(amended, successor, library, in_force=False) if amended else {}
    old, was = linked(successor, successor.front.supersedes, library), successor.front.superseded_was
    if not (old and old.path and old.status == "superseded"):
        return updates
    if isinstance(old, Adr):
        if was is not None:
            updates[old.path] = adr_edit.put_back(adr.to_edit(old.path, library), one_line(was))
        return updates
    if old.front.superseded_by != successor.name:
        return updates
    if was not in ("proposed", "accepted", "rejected"):  # earlier releases did not record it for a packet
        was = head.stated_status(old) or ("accepted" if old.front.decided_by else "proposed")
    editor = frontmatter.Editor(old.text, old.name)
    editor.update(status=was, superseded_by=None)
    return updates | adr.follow(old, library, was) | {old.path: head.without_successor(editor.text)}


def amend(old: Packet, new: Packet, library: Library, *, in_force: bool = True) -> dict[Path, str]:
    """The new text of each file of `old`, with its link to the amendment, or without it."""
    assert old.path and new.path
    updates = _amend_adr(old, new, library, in_force=in_force)
    if isinstance(old, Adr) or (new.name in old.front.amended_by) == in_force:
        return updates
    editor = frontmatter.Editor(old.text, old.name)
    others = [name for name in old.front.amended_by if name != new.name]
    # A link that leads nowhere is to an amendment that was renamed. Accepting that one again puts its new name here.
    gone = [name for name in others if in_force and new.stands and not (library.root / name).exists()]
    names = [name for name in others if name not in gone] + ([new.name] if in_force else [])
    editor.update(amended_by=names or None)
    text = editor.text
    for name in gone:
        text = head.with_amendment(text, old.path, library.root / name, in_force=False)
    return updates | {old.path: head.with_amendment(text, old.path, new.path, in_force=in_force)}


def _amend_adr(old: Packet, new: Packet, library: Library, *, in_force: bool) -> dict[Path, str]:
    """`old` if it is an ADR, or else the ADR filed with it, with its `Amended by` line or without it."""
    path = old.path if isinstance(old, Adr) else (filed := adr.filed_with(old, library)) and filed[0]
    if not path:
        return {}
    record = adr.to_edit(path, library)
    name, link = adr.reference(new, library, path)
    without = adr_edit.without_amender(record, [name, relative_link(path, library.root / name)])
    if (without != record.text) == in_force:  # it has the line that it should have
        return {}
    shown = link if record.outline.markup == "markdown" else name
    return {path: adr_edit.with_amender(record, shown) if in_force else without}
