"""Accepting, rejecting and objecting. Only the lines that must change do, and every file is checked first."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from councilkit.decisions import adr, signoffs, succession
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.library import Library
from councilkit.decisions.transaction import apply
from councilkit.model.modes import MODES
from councilkit.packets import frontmatter, head
from councilkit.packets.packet import Packet, parse_packet
from councilkit.packets.render import page
from councilkit.packets.store import check_writable
from councilkit.repository.commits import commit_of
from councilkit.support.errors import BadInput
from councilkit.support.files import repository_root
from councilkit.support.jsonable import jsonable
from councilkit.support.messages import say
from councilkit.support.text import did_you_mean, fold

USUAL_REVISIT_DAYS = 90


@dataclass
class Signing:
    """What a person says of a packet."""

    action: str  # accept, reject or object
    by: str
    note: str
    option: str | None
    scope: list[str] | None
    readings: dict[str, float] = field(default_factory=dict)  # of its tripwires, when it is accepted


@dataclass
class Signed:
    texts: dict[Path, str]  # the new text of each file, the packet's last
    waiting: signoffs.Approvals | None = None  # an approval that others must join before it changes anything


def record(packet: Packet, decisions: Decisions, signing: Signing) -> Signed:
    """Write the sign-off, and all that follows from it. The packet must have been read within `changing`."""
    assert packet.path
    library = decisions.library
    # A packet's paths start at its own repository's root; from another they would name the wrong files.
    if (home := repository_root(packet.path.parent)) != library.root and (home / ".git").exists():
        raise BadInput(f"{packet.path.name} belongs to the repository at {home}. Run this command there.")
    if signing.action != "object" and (successor := succession.standing_successor(packet, library)):
        raise BadInput(f"{packet.name} is superseded by {successor.name}. Reject that one first.")

    editor = frontmatter.Editor(packet.text, packet.name)
    signed = {"accept": _accept, "reject": _reject, "object": _object}[signing.action](
        packet, editor, decisions, signing
    )
    after = parse_packet(editor.text, packet.name)
    text, rows = editor.text, after.front.signoffs
    if after.status == "proposed":
        leading = signoffs.pending(after)
        text = head.with_approvals(text, packet.front, len(leading.by) if leading else 0, decisions.approvals)
    if len(rows) > 1 or signing.action == "object" or signed.waiting:
        text = head.with_signoffs(text, rows, len(rows) - len(packet.front.signoffs))
    # The packet comes last, so that even with no note of a crash the same command finishes the job.
    signed.texts[packet.path] = text
    for path in signed.texts:
        check_writable(path)
    try:
        apply(library.root, signed.texts)
    except OSError as error:
        raise BadInput(f"{library.name_of(Path(error.filename))} cannot be written: {error.strerror}.") from None
    return signed


def _object(packet: Packet, editor: frontmatter.Editor, decisions: Decisions, signing: Signing) -> Signed:
    preferred = None if signing.option is None else _own_option(packet, signing.option) or packet.front.decision
    _add_signoff(packet, editor, signing, option=preferred)
    return Signed({})


def _reject(packet: Packet, editor: frontmatter.Editor, decisions: Decisions, signing: Signing) -> Signed:
    _add_signoff(packet, editor, signing, option=None)
    texts = succession.reinstate(packet, decisions.library) if packet.stands else {}
    return Signed(texts | _set_status(packet, editor, decisions.library, signing, "rejected", None, {}))


def _accept(packet: Packet, editor: frontmatter.Editor, decisions: Decisions, signing: Signing) -> Signed:
    library, own_option = decisions.library, _own_option(packet, signing.option)
    option = own_option or packet.front.decision
    replaced, amended = succession.target_of(packet, "supersedes", library), _amended(packet, library)
    scope = signing.scope or packet.front.scope
    if not (scope or packet.stands) and (earlier := replaced or amended):
        theirs, own = decisions.as_decisions([earlier, packet])
        scope = succession.inherited_scope(theirs, own.scope)

    waiting = None
    if decisions.approvals > 1:
        waiting = _approve(packet, editor, signing, option, scope, decisions.approvals)
    else:
        _add_signoff(packet, editor, signing, option=option)
    if scope != packet.front.scope and not (waiting and packet.stands):
        editor.set("scope", scope)
    if waiting:
        return Signed({}, waiting)

    texts, links = dict[Path, str](), dict[str, Packet]()
    if packet.status == "accepted":
        _renew(packet, editor, decisions)
    with suppress(BadInput):  # that one is broken, which `check` reports
        if followed := succession.linked(packet, packet.front.follows, library):
            editor.set("follows", followed.name)  # it may have moved
    if replaced:
        if replaced.status != "superseded":
            editor.set("superseded_was", succession.status_to_restore(replaced))
        texts, links["supersedes"] = succession.supersede(replaced, packet, library), replaced
        theirs_too = succession.linked(replaced, replaced.front.amends, library)  # an amendment's successor is one
        amended = amended or (theirs_too if theirs_too and theirs_too.status == "accepted" else None)
    if amended:
        texts, links["amends"] = texts | succession.amend(amended, packet, library), amended
    for key, other in links.items():
        editor.set(key, other.name)
    return Signed(texts | _set_status(packet, editor, library, signing, "accepted", own_option, links))


def _amended(packet: Packet, library: Library) -> Packet | None:
    amended = succession.target_of(packet, "amends", library)
    if amended and amended.status != "accepted":
        raise BadInput(
            f"{packet.name} amends {amended.name}, which is {amended.status}."
            " Name an accepted decision in its `amends` line, or remove the line."
        )
    if amended and amended.name == packet.front.supersedes:
        raise BadInput(f"{packet.name} both amends and supersedes {amended.name}. Remove one of the two lines.")
    return amended


def _approve(
    packet: Packet, editor: frontmatter.Editor, signing: Signing, option: str | None, scope: list[str], needed: int
) -> signoffs.Approvals | None:
    """Add one of several approvals. Returns those that agree with it, if they are still too few."""
    front = packet.front
    if scope != front.scope:  # an approval that names no scope was of the one that is about to change
        unnamed = [row for row in signoffs.last_words(packet) if row.action == "accept" and row.scope is None]
        editor.set_in_items("signoffs", {row.at: {"scope": front.scope} for row in unnamed})
    _add_signoff(packet, editor, signing, option=option, verdict=signoffs.verdict_mark(packet), scope=scope)
    groups = signoffs.approvals(parse_packet(editor.text, packet.name))
    agreeing = next(group for group in groups if group.is_of(option, scope))
    is_renewal = packet.status == "accepted" and agreeing.is_of(packet.choice, front.scope)
    return None if is_renewal or len(agreeing.by) >= needed else agreeing


def _add_signoff(
    packet: Packet, editor: frontmatter.Editor, signing: Signing, option: str | None, **terms: Any
) -> None:
    front, today = packet.front, date.today()
    # `decided_by` is about to be replaced. An early release, or a person, may have written it without a sign-off.
    if front.decided_by and packet.status != "proposed" and all(row.by != front.decided_by for row in front.signoffs):
        action, chosen = ("reject", None) if packet.status == "rejected" else ("accept", packet.choice)
        day = frontmatter.as_date(front.decided_on)
        editor.append("signoffs", {"date": day, "by": front.decided_by, "action": action, "option": chosen, "note": ""})
    row = {"date": today, "by": signing.by, "action": signing.action, "option": option, "note": signing.note, **terms}
    row |= {"readings": signing.readings} if signing.readings else {}
    if frontmatter.as_list(editor.get("signoffs"))[-1:] != [jsonable(row)]:  # the same command again says nothing new
        editor.append("signoffs", row)
        if signing.note and signing.action != "object":
            editor.append("notes", {"date": today, "by": signing.by, "note": signing.note})


def _set_status(
    packet: Packet,
    editor: frontmatter.Editor,
    library: Library,
    signing: Signing,
    status: str,
    own_option: str | None,
    links: dict[str, Packet],
) -> dict[Path, str]:
    """Set the status in the front matter and under the title. Returns the packet's ADR with the same status."""
    assert packet.path
    editor.set("status", status)
    editor.remove("superseded_by")
    if own_option:
        editor.set("accepted_option", own_option)
    else:
        editor.remove("accepted_option")
    editor.set("decided_on", date.today())
    editor.set("decided_by", signing.by)
    line = page(
        "status",
        status=status,
        by=signing.by,
        today=date.today(),
        note=signing.note,
        option=own_option,
        decision=packet.front.decision,
        links=[(verb, old.path.stem, adr.link(packet.path, old.path)) for verb, old in links.items() if old.path],
    )
    editor.text = head.with_successor(head.with_status(editor.text, packet.front, line), "")
    return adr.follow(packet, library, status, by=signing.by, option=own_option)


def _own_option(packet: Packet, typed: str | None) -> str | None:
    """The owner's option, where it is not the chair's. Accepting again keeps the one chosen before."""
    front = packet.front
    if typed is None:
        if packet.choice is None and not ((mode := MODES.get(front.mode)) and mode.alone):
            remedy = say("name the one that you accept with {option}")
            raise BadInput(f"{packet.name} records no decision.", remedy, field="option")
        return front.accepted_option
    voted = [vote for seat in front.seats for vote in (seat.first, seat.final)]
    known = {fold(option): option for option in (*voted, *front.options, front.decision) if option is not None}
    if fold(typed) not in known and (front.options or not typed):
        hint = did_you_mean(typed, known.values())
        raise BadInput(f"'{typed}' is not one of this packet's options. {hint}", field="option")
    return None if front.decision and fold(typed) == fold(front.decision) else known.get(fold(typed), typed)


def _renew(packet: Packet, editor: frontmatter.Editor, decisions: Decisions) -> None:
    """Accepting again says that the decision holds on today's evidence, for as long again as it first did."""
    front, today = packet.front, date.today()
    for key, changes in decisions.evidence().today(packet).items():
        editor.set_in_items(key, changes)
    if editor.get("context") != front.raw.get("context") and (commit := commit_of(decisions.library.root, "HEAD")):
        editor.set("renewed_commit", commit)
    revisit, since = frontmatter.as_date(front.revisit), frontmatter.as_date(front.date)
    if revisit is None:
        return
    days = front.revisit_in_days or (since and (revisit - since).days)
    if not (isinstance(days, int) and 0 < days < 10_000):
        days = USUAL_REVISIT_DAYS
    if revisit != today + timedelta(days=days):
        editor.set("revisit_in_days", days)
        editor.set("revisit", today + timedelta(days=days))
