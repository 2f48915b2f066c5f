"""Accepting, rejecting and superseding. Only the lines that must change do, and every file is checked first."""

import re
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from councilkit.decisions import adr, adr_edit, signoffs
from councilkit.decisions.adr_record import Adr
from councilkit.decisions.evidence import Evidence
from councilkit.decisions.library import Library
from councilkit.decisions.transaction import apply
from councilkit.model.modes import MODES
from councilkit.packets import frontmatter
from councilkit.packets.packet import Packet
from councilkit.packets.render import page
from councilkit.packets.store import check_writable
from councilkit.support.errors import BadInput
from councilkit.support.files import repository_root
from councilkit.support.messages import say
from councilkit.support.text import did_you_mean, fold, unix_lines

USUAL_REVISIT_DAYS = 90
_DECIDED = r"(?m)^> \*\*(?:(?:Accepted|Rejected)\*\* by|Proposed\.\*\*) [^\r\n]*"
_SUPERSEDED = r"(?m)^> \*\*Superseded\*\* on [^\r\n]*"


def decide(
    packet: Packet,
    library: Library,
    evidence: Evidence,
    *,
    status: str,
    by: str,
    note: str,
    option: str | None,
    scope: list[str] | None,
    approvals: int = 1,
) -> list[Path]:
    """For a packet that was read within `changing`. Returns its file, then the others that were changed."""
    assert packet.path
    _check_place(packet.path, library)
    if successor := standing_successor(packet, library):
        raise BadInput(f"{packet.name} is superseded by {successor.name}. Reject that one first.")
    today, accepting = date.today(), status == "accepted"
    choice = _choice(packet, option) if accepting else None

    editor = frontmatter.Editor(packet.text, packet.name)
    meant = choice or (accepting and packet.front.get("decision")) or None
    meant = None if meant is None else str(meant)
    # With several approvers, what they agree on includes the scope.
    rescopes = approvals > 1 and scope and scope != packet.rows("scope")
    terms = {"scope": scope} if rescopes else {}
    signed = signoffs.add(packet, editor, "accept" if accepting else "reject", by, meant, note, **terms)
    if note:
        editor.append("notes", packet.rows("notes"), {"date": today, "by": by, "note": note})
    is_renewal = packet.status == "accepted" and meant == packet.choice and not rescopes
    backing = signoffs.backers(signed, meant, scope if rescopes and packet.stands else None)
    lacking = approvals - len(backing) if accepting and not is_renewal else 0
    if scope and not (lacking > 0 and packet.stands):
        editor.set("scope", scope)
    if lacking > 0:
        _write(
            {
                packet.path: signoffs.shown(
                    editor.text, signed, editor.newline, still_needed=0 if packet.stands else lacking
                )
            },
            library,
        )
        return [packet.path]

    editor.set("status", status)
    editor.remove("superseded_by")
    if choice:
        editor.set("accepted_option", choice)
    else:
        editor.remove("accepted_option")
    editor.set("decided_on", today)
    editor.set("decided_by", by)
    if accepting and packet.status == "accepted":
        _renew(packet, editor, evidence, today)
    if accepting and (followed := _moved(packet, "follows", library)):
        editor.set("follows", followed.name)

    updates: dict[Path, str] = {}
    replaces = link = ""
    if accepting and (old := _predecessor(packet, library)):
        assert old.path
        editor.set("supersedes", old.name)
        replaces, link = old.path.stem, adr.link(packet.path, old.path)
        if isinstance(old, Adr) and old.status != "superseded":
            editor.set("superseded_was", adr_edit.status_words(old.read))
        updates |= _supersede(old, packet, library, today)
    elif not accepting and packet.stands:
        updates |= reinstate(packet, library)
    updates |= adr.follow(packet, library, status, by=by, option=choice)
    banner = page(
        "status",
        status=status,
        by=by,
        today=today,
        note=note,
        option=choice,
        decision=packet.front.get("decision"),
        replaces=replaces,
        link=link,
    )
    text = _with_banner(editor, banner, replacing=_DECIDED, dropping=_SUPERSEDED)
    updates[packet.path] = signoffs.shown(text, signed, editor.newline)
    _write(updates, library)
    return list(reversed(updates))


def record_objection(
    packet: Packet, library: Library, *, by: str, note: str, option: str | None, approvals: int = 1
) -> list[Path]:
    """It changes no status: only accepting and rejecting do."""
    assert packet.path
    _check_place(packet.path, library)
    editor = frontmatter.Editor(packet.text, packet.name)
    preferred = None if option is None else _choice(packet, option) or str(packet.front.get("decision"))
    signed = signoffs.add(packet, editor, "object", by, preferred, note)
    options = [row.get("option") for row in signed if row.get("action") == "accept"]
    lacking = approvals - len(signoffs.backers(signed, options[-1])) if options and packet.status == "proposed" else 0
    _write({packet.path: signoffs.shown(editor.text, signed, editor.newline, still_needed=lacking)}, library)
    return [packet.path]


def standing_successor(packet: Packet, library: Library) -> Packet | None:
    """The accepted packet that has taken this one's place."""
    if packet.status != "superseded":
        return None
    successor = linked(packet, "superseded_by", library)
    if successor is None:  # it may have been renamed
        successor = next((other for other in _standing(library) if other.link("supersedes") == packet.name), None)
    return successor if successor and successor.stands else None


def _standing(library: Library) -> list[Packet]:
    return [packet for packet in library.all()[0] if packet.stands]


def _check_place(path: Path, library: Library) -> None:
    """A packet's paths start at its own repository's root; from another they would name the wrong files."""
    home = repository_root(path.parent)
    if home != library.root and (home / ".git").exists():
        raise BadInput(f"{path.name} belongs to the repository at {home}. Run this command there.")


def _write(updates: dict[Path, str], library: Library) -> None:
    """The packet comes last, so that even with no note of a crash the same command finishes the job."""
    for path in updates:
        check_writable(path)
    try:
        apply(library.root, updates)
    except OSError as error:
        raise BadInput(f"{library.name_of(Path(error.filename))} cannot be written: {error.strerror}.") from None


def _choice(packet: Packet, typed: str | None) -> str | None:
    """The owner's option, where it is not the chair's. Accepting again keeps the one chosen before."""
    decision = packet.front.get("decision")
    if typed is None:
        if packet.choice is None and not ((mode := MODES.get(str(packet.front.get("mode")))) and mode.alone):
            remedy = say("name the one that you accept with {option}")
            raise BadInput(f"{packet.name} records no decision.", remedy, field="option")
        return packet.choice if packet.front.get("accepted_option") else None
    given = [str(option) for option in packet.rows("options")]
    seats = packet.entries("seats")
    voted = [seat.get(when) for seat in seats for when in ("first", "final")]
    known = {fold(str(option)): str(option) for option in (*voted, *given, decision) if option is not None}
    if fold(typed) not in known and (given or not typed):
        hint = did_you_mean(typed, known.values())
        raise BadInput(f"'{typed}' is not one of this packet's options. {hint}", field="option")
    return None if decision and fold(typed) == fold(str(decision)) else known.get(fold(typed), typed)


def _renew(packet: Packet, editor: frontmatter.Editor, evidence: Evidence, today: date) -> None:
    """Accepting again says that the decision holds on today's evidence, for as long again as it first did."""
    changes = evidence.today(packet)
    if isinstance(packet.front.get("context"), list):
        _record_context(editor, packet.rows("context"), changes["context"])
    if isinstance(packet.front.get("quotes"), list):
        editor.set_in_items("quotes", changes["quotes"])
    revisit, since = (frontmatter.as_date(packet.front.get(key)) for key in ("revisit", "date"))
    if revisit is None:
        return
    days = packet.front.get("revisit_in_days") or (since and (revisit - since).days)
    if not (isinstance(days, int) and 0 < days < 10_000):
        days = USUAL_REVISIT_DAYS
    if revisit != today + timedelta(days=days):
        editor.set("revisit_in_days", days)
        editor.set("revisit", today + timedelta(days=days))


def _record_context(editor: frontmatter.Editor, rows: list[Any], changes: dict[int, dict[str, Any]]) -> None:
    """An item added by hand needs new keys, so the list is written afresh, but only if that changes no other line."""
    hashed = {at: values for at, values in changes.items() if isinstance(rows[at], dict) and "sha256" in rows[at]}
    if len(hashed) < len(changes) and frontmatter.dump({"context": rows}) in unix_lines(editor.text):
        updated = list(rows)
        for at, values in changes.items():
            updated[at] = (rows[at] if isinstance(rows[at], dict) else {"path": rows[at]}) | values
        editor.set("context", updated)
    else:
        editor.set_in_items("context", hashed)


def linked(packet: Packet, key: str, library: Library) -> Packet | None:
    path = library.inside(packet.link(key))
    return library.read(path) if path and path != packet.path and path.is_file() else None


def _moved(packet: Packet, key: str, library: Library) -> Packet | None:
    """Where a key names a file that is gone, the one packet of that name in another folder."""
    path = library.inside(packet.link(key))
    if path is None or path.exists():
        return None
    found = [other for other in library.called(path.stem)[0] if other.path != packet.path]
    return found[0] if len(found) == 1 else None


def _predecessor(packet: Packet, library: Library) -> Packet | None:
    """The packet that this one supersedes, even if it has moved. Without it, both would stand as accepted."""
    assert packet.path
    if (target := packet.link("supersedes")) is None:
        return None
    if not packet.path.is_relative_to(library.root):
        raise BadInput(f"{packet.name} supersedes {target}, so move it into the repository first.")
    old = linked(packet, "supersedes", library) or _moved(packet, "supersedes", library)
    old = old or next((other for other in _standing(library) if other.link("superseded_by") == packet.name), None)
    if old is None:
        raise BadInput(
            f"{packet.name} supersedes {target}, which is not another packet in this repository."
            " Correct its `supersedes` line, or remove it."
        )
    return old


def _supersede(old: Packet, new: Packet, library: Library, today: date) -> dict[Path, str]:
    assert old.path and new.path
    if old.status == "superseded" and old.link("superseded_by") == new.name:
        return {}
    rival = standing_successor(old, library)
    if rival and rival.path != new.path:
        raise BadInput(
            f"{old.name} is already superseded by {rival.name}."
            f" Reject that one, or name it in the `supersedes` line of {new.name}."
        )
    if isinstance(old, Adr):
        if rival:  # by this very packet, which is accepted again
            return {}
        return adr.supersede(old.path, new, library)
    editor = frontmatter.Editor(old.text, old.name)
    editor.set("status", "superseded")
    editor.set("superseded_by", new.name)
    link = adr.link(old.path, new.path)
    banner = page("status", status="superseded", today=today, successor=new.path.stem, link=link)
    words, linked = adr.superseded_by(new, library, library.inside(old.link("adr")) or old.path)
    updates = adr.follow(old, library, words, linked=linked)
    return updates | {old.path: _with_banner(editor, banner, replacing=_SUPERSEDED)}


def reinstate(successor: Packet, library: Library) -> dict[Path, str]:
    """A rejected packet supersedes nothing, so the decision that it displaced is again what it was."""
    old = linked(successor, "supersedes", library) or _moved(successor, "supersedes", library)
    if not (old and old.path and old.status == "superseded"):
        return {}
    if isinstance(old, Adr):
        was = successor.front.get("superseded_was")
        return {} if was is None else adr.put_back(old.path, str(was), library)
    if old.link("superseded_by") != successor.name:
        return {}
    decided = re.search(_DECIDED, old.body)
    status = (
        decided[0].split("**")[1].rstrip(".").lower()
        if decided
        else "accepted"
        if old.front.get("decided_by")
        else "proposed"
    )
    editor = frontmatter.Editor(old.text, old.name)
    editor.set("status", status)
    editor.remove("superseded_by")
    restored = re.sub(_SUPERSEDED + r"(?:\r?\n){0,2}", "", editor.text, count=1)
    return adr.follow(old, library, status) | {old.path: restored}


def _with_banner(editor: frontmatter.Editor, banner: str, *, replacing: str, dropping: str | None = None) -> str:
    """The status as a line under the title, since many renderers hide front matter. No model text stands up there."""
    front, head, rest = frontmatter.around_head(editor.text)
    banner, gap = banner.strip(), editor.newline * 2
    if dropping:
        head = re.sub(dropping + r"(?:\r?\n){0,2}", "", head)
    if old := re.search(replacing, head):
        head = head[: old.start()] + banner + head[old.end() :]
    elif title := re.search(r"(?m)^# [^\r\n]*", head):
        head = head[: title.end()] + gap + banner + head[title.end() :]
    else:
        head = banner + gap + head
    return front + head + rest
