"""Accepting, rejecting and objecting. Only the lines that must change do, and every file is checked first."""

from contextlib import suppress
from dataclasses import dataclass, field
from datetime import date, timedelta
from pathlib import Path
from typing import Any

from councilkit.decisions import adr, signoffs, succession
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.transaction import apply
from councilkit.model.modes import MODES
from councilkit.packets import frontmatter, head
from councilkit.packets.packet import Packet, parse_packet
from councilkit.packets.render import relative_link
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


class Revision:
    """All that one sign-off changes. The packet must have been read within `changing`."""

    def __init__(self, packet: Packet, decisions: Decisions, signing: Signing) -> None:
        self._packet, self._decisions, self._signing = packet, decisions, signing
        self._editor = frontmatter.Editor(packet.text, packet.name)
        self.others: dict[Path, str] = {}  # the new text of each file but the packet
        self.waiting: signoffs.Approvals | None = None  # an approval that others must join before it changes anything

    def write(self) -> None:
        packet, library, action = self._packet, self._decisions.library, self._signing.action
        assert packet.path
        # A packet's paths start at its own repository's root; from another they would name the wrong files.
        if (home := repository_root(packet.path.parent)) != library.root and (home / ".git").exists():
            raise BadInput(f"{packet.path.name} belongs to the repository at {home}. Run this command there.")
        if action != "object" and (successor := succession.standing_successor(packet, library)):
            raise BadInput(f"{packet.name} is superseded by {successor.name}. Reject that one first.")

        {"accept": self._accept, "reject": self._reject, "object": self._object}[action]()
        after = parse_packet(self._editor.text, packet.name)
        text, rows = after.text, after.front.signoffs
        if after.status == "proposed":
            leading = signoffs.pending(after)
            text = head.with_approvals(text, packet.front, len(leading.by) if leading else 0, self._decisions.approvals)
        if len(rows) > 1 or action == "object" or self.waiting:
            text = head.with_signoffs(text, rows, len(rows) - len(packet.front.signoffs))
        # The packet comes last, so that even with no note of a crash the same command finishes the job.
        texts = self.others | {packet.path: text}
        for path in texts:
            check_writable(path)
        try:
            apply(library.root, texts)
        except OSError as error:
            raise BadInput(f"{library.name_of(Path(error.filename))} cannot be written: {error.strerror}.") from None

    def _object(self) -> None:
        packet, typed = self._packet, self._signing.option
        self._add_signoff(None if typed is None else _own_option(packet, typed) or packet.front.decision)

    def _reject(self) -> None:
        self._add_signoff(None)
        if self._packet.stands:
            self.others = succession.reinstate(self._packet, self._decisions.library)
        self._set_status("rejected", None, {})

    def _accept(self) -> None:
        packet, editor, library = self._packet, self._editor, self._decisions.library
        own_option = _own_option(packet, self._signing.option)
        replaced, amended = succession.target_of(packet, "supersedes", library), succession.to_amend(packet, library)
        scope = self._signing.scope or packet.front.scope
        if not (scope or packet.stands) and (earlier := replaced or amended):
            theirs, own = self._decisions.as_decisions([earlier, packet])
            scope = succession.inherited_scope(theirs, own.scope)

        self._approve(own_option or packet.front.decision, scope)
        if scope != packet.front.scope and not (self.waiting and packet.stands):
            editor.set("scope", scope)
        if self.waiting:
            return

        if packet.status == "accepted":
            self._renew()
        with suppress(BadInput):  # that one is broken, which `check` reports
            if followed := succession.linked(packet, packet.front.follows, library):
                editor.set("follows", followed.name)  # it may have moved
        if replaced:
            if replaced.status != "superseded":
                editor.set("superseded_was", succession.status_to_restore(replaced))
            self.others |= succession.supersede(replaced, packet, library)
            inherited = succession.linked(replaced, replaced.front.amends, library)
            if not amended and inherited and inherited.status == "accepted":
                amended = inherited  # an amendment's successor amends the same decision
        if amended:
            self.others |= succession.amend(amended, packet, library)
        links = {key: other for key, other in (("supersedes", replaced), ("amends", amended)) if other}
        editor.update(**{key: other.name for key, other in links.items()})
        self._set_status("accepted", own_option, links)

    def _approve(self, option: str | None, scope: list[str]) -> None:
        """Add the sign-off. Where several people must approve, set `waiting` if those who agree are still too few."""
        packet, front, needed = self._packet, self._packet.front, self._decisions.approvals
        if needed <= 1:
            return self._add_signoff(option)
        if scope != front.scope:  # an approval that names no scope was of the one that is about to change
            unnamed = [row for row in signoffs.last_words(packet) if row.action == "accept" and row.scope is None]
            self._editor.set_in_items("signoffs", {row.at: {"scope": front.scope} for row in unnamed})
        self._add_signoff(option, verdict=signoffs.verdict_mark(packet), scope=scope)
        groups = signoffs.approvals(parse_packet(self._editor.text, packet.name))
        agreeing = next(group for group in groups if group.is_of(option, scope))
        is_renewal = packet.status == "accepted" and agreeing.is_of(packet.choice, front.scope)
        self.waiting = None if is_renewal or len(agreeing.by) >= needed else agreeing

    def _add_signoff(self, option: str | None, **terms: Any) -> None:
        packet, editor, signing, today = self._packet, self._editor, self._signing, date.today()
        # `decided_by` is about to be replaced. An early release, or a person, may have written it without a sign-off.
        decider = packet.front.decided_by
        if decider and packet.status != "proposed" and all(row.by != decider for row in packet.front.signoffs):
            action, chosen = ("reject", None) if packet.status == "rejected" else ("accept", packet.choice)
            day = frontmatter.as_date(packet.front.decided_on)
            editor.append("signoffs", {"date": day, "by": decider, "action": action, "option": chosen, "note": ""})
        row = {"date": today, "by": signing.by, "action": signing.action, "option": option, "note": signing.note}
        row |= terms | ({"readings": signing.readings} if signing.readings else {})
        if frontmatter.as_list(editor.get("signoffs"))[-1:] != [jsonable(row)]:  # the same command again adds nothing
            editor.append("signoffs", row)
            if signing.note and signing.action != "object":
                editor.append("notes", {"date": today, "by": signing.by, "note": signing.note})

    def _set_status(self, status: str, own_option: str | None, links: dict[str, Packet]) -> None:
        """Write the new status in the front matter, under the title, and in the packet's ADR."""
        packet, editor, by, note = self._packet, self._editor, self._signing.by, self._signing.note
        assert packet.path
        editor.update(status=status, superseded_by=None, accepted_option=own_option)
        editor.update(decided_on=date.today(), decided_by=by)
        linked = [
            (verb, old.path.stem, relative_link(packet.path, old.path)) for verb, old in links.items() if old.path
        ]
        editor.text = head.with_decision(
            editor.text, packet.front, status=status, by=by, note=note, option=own_option, links=linked
        )
        self.others |= adr.follow(packet, self._decisions.library, status, by=by, option=own_option)

    def _renew(self) -> None:
        """On accepting again, record today's evidence, and count the period to the revisit anew from today."""
        front, editor, root = self._packet.front, self._editor, self._decisions.library.root
        for key, changes in self._decisions.evidence().today(self._packet).items():
            editor.set_in_items(key, changes)
        if editor.get("context") != front.raw.get("context") and (commit := commit_of(root, "HEAD")):
            editor.set("renewed_commit", commit)
        revisit, since = frontmatter.as_date(front.revisit), frontmatter.as_date(front.date)
        if revisit is None:
            return
        days = front.revisit_in_days or (since and (revisit - since).days)
        if not (isinstance(days, int) and 0 < days < 10_000):
            days = USUAL_REVISIT_DAYS
        if revisit != (next_revisit := date.today() + timedelta(days=days)):
            editor.update(revisit_in_days=days, revisit=next_revisit)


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
