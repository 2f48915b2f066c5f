"""A person accepts, rejects or objects: what they typed is checked, recorded, and answered with notices."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from councilkit.decisions import signoffs
from councilkit.decisions.accepting_rules import readings_to_keep, shown_on_accepting
from councilkit.decisions.adr_record import Adr
from councilkit.decisions.decision import Decision
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.evidence_diff import keep_uncommitted
from councilkit.decisions.instructions import keep_current
from councilkit.decisions.lifecycle import Revision, Signing
from councilkit.decisions.rules.rulebook import rules_path
from councilkit.decisions.scope import covered, typed_scope
from councilkit.decisions.succession import linked
from councilkit.decisions.transaction import changing
from councilkit.packets.packet import Packet
from councilkit.repository.worktree import WorkTree
from councilkit.secrets.own_keys import keyring_keys_for, own_guard
from councilkit.support.errors import BadInput
from councilkit.support.messages import FieldName, Message, say
from councilkit.support.programs import git_line
from councilkit.support.text import fold, one_line, text_hash

NOTHING = "!**"  # a scope that covers no path. With no scope at all, a packet governs its evidence


@dataclass
class Decided:
    """What came of accepting or rejecting a packet."""

    packet: Packet  # as it now is
    others: list[Path]  # the further files that were changed
    notices: list[str]  # for the person who decided
    in_effect: bool  # false for an objection, and for an approval that others must still join


class Outdated(BadInput):
    """The packet is not the one that the person read."""


def sign(
    decisions: Decisions,
    typed: str,
    action: str,
    *,
    by: str | None = None,
    note: str = "",
    option: str | None = None,
    scope: Sequence[str] | None = None,
    metrics: Mapping[str, float] | None = None,
    anywhere: bool = True,
    version: str | None = None,
) -> Decided:
    """Record a person's `action`: accept, reject or object.

    An empty `scope` governs nothing, and None leaves it as it is. `version` is from when the person read the packet.
    """
    library, metrics, accepting = decisions.library, metrics or {}, action == "accept"
    named = decisions.speaking_for(library.find(typed, anywhere=anywhere))
    if isinstance(named, Adr):
        raise BadInput(f"{named.name} is an ADR without a packet. Change its status in the file.")
    path = named.path
    assert path
    name = (git_line(library.root, "config", "user.name") or "") if by is None else by
    words = {"by": name, "note": note, "option": option or "", "scope": " ".join(scope or ())}
    words["metric"] = " ".join(metrics)
    guard = own_guard(*keyring_keys_for(" ".join(words.values())))
    for field, text in words.items():
        if secret := guard.first(one_line(text)):
            cause = Message(FieldName(field), f" holds what looks like {secret.kind}. Nothing was written.")
            raise BadInput(cause, "take it out", field=field)
    globs = None
    if scope is not None:
        globs = typed_scope([one_line(entry) for entry in scope], library.root) if scope else [NOTHING]
    signing = Signing(action, one_line(name, 100), one_line(note), option and one_line(option, 200), globs)
    if not signing.by:
        why = "git has no user.name here to go by" if by is None else "the name is empty"
        raise BadInput(say("Say who decides with {by} NAME; {why}.", why=why), field="by")
    if action == "object" and not signing.note:
        raise BadInput(say("Say what the objection is with {note} TEXT."), field="note")

    try:
        with changing(library.root, path.parent):
            before = library.read(path)  # another command may have just changed it
            if version is not None:
                _require_version(version, before, decisions, accepting=accepting)
            if accepting:
                signing.readings = readings_to_keep(decisions, before, metrics)
            revision = Revision(before, decisions, signing)
            revision.write()
            after = library.read(path)
            if accepting:
                keep_uncommitted(after, library.root, guard)
    except OSError as error:
        raise BadInput(f"{library.name_of(path)} cannot be changed: {error.strerror}.") from None

    notices, others = list[str](), list(reversed(revision.others))
    if revision.waiting:
        notices += _still_needed(after, revision.waiting, decisions.approvals)
    elif accepting:
        notices += [*_on_accepting(decisions, before, after), *shown_on_accepting(decisions, after, metrics)]
    try:
        with changing(library.root):
            others += keep_current(library)
    except (BadInput, OSError) as error:  # the decision is recorded all the same, and `check` reports the file
        notices.append(f"The files for coding agents were not brought up to date. {error}")
    return Decided(after, others, notices, in_effect=action != "object" and not revision.waiting)


def version_of(packet: Packet, decisions: Decisions) -> str:
    """A hash of the packet, and one of what accepting would take on: its rules, and any evidence that it renews."""
    own, taken = text_hash(packet.text)[:16], list[object]()
    if packet.path:
        tree = WorkTree(decisions.library.root)
        taken += map(tree.read, filter(tree.exists, map(rules_path, Decision(packet, tree).files)))
    if packet.status == "accepted" and packet.path:
        with suppress(BadInput):  # accepting would be refused, with the cause
            taken.append(decisions.evidence().today(packet))
    return f"{own}-{text_hash(repr(taken))[:16]}" if taken else own


def _require_version(version: str, packet: Packet, decisions: Decisions, *, accepting: bool) -> None:
    now = version_of(packet, decisions)
    if version.partition("-")[0] != now.partition("-")[0]:
        by = packet.front.decided_by if packet.status in ("accepted", "rejected") else ""
        state = f"{packet.status} by {one_line(by, 100)}" if by else packet.status
        cause = f"{packet.name} has changed since you read it, and is {state}. Nothing was written."
        raise Outdated(cause, "read it again", field="version")
    if accepting and version != now:
        cause = f"The evidence or the rules of {packet.name} have changed since you read it. Nothing was written."
        raise Outdated(cause, "read it again", field="version")


def _still_needed(packet: Packet, agreeing: signoffs.Approvals, needed: int) -> Iterator[str]:
    yield f"{len(agreeing.by)} of the {needed} approvals that council.yaml asks for. Until then it is as it was."
    for other in signoffs.approvals(packet):
        is_in_force = packet.stands and other.is_of(packet.choice, packet.front.scope)
        if other != agreeing and not is_in_force:
            yield f"Approvals count together only with the same option and scope: {other}, and {agreeing}."
    if earlier := [row.by for row in signoffs.lapsed(packet)]:
        yield f"{one_line(' and '.join(earlier), 200)} approved an earlier verdict, which does not count for this one."


def _on_accepting(decisions: Decisions, before: Packet, after: Packet) -> Iterator[str]:
    for row in signoffs.last_words(after):
        if row.action == "object":
            yield f"Warning: {one_line(row.by)} has objected: {one_line(row.note, 200)}"
    with suppress(BadInput):
        yield from _left_standing(decisions, after)
    if not decisions.library.lists(after):
        yield (
            f"Warning: `council list`, `check` and later debates will not see {after.name}. They look for .md files"
            " in the repository that git does not ignore."
        )
    if after.front.scope and (files := decisions.files()):
        for entry in decisions.as_decisions([after])[0].scope:
            if not entry.startswith("!") and not covered([entry], files):
                yield f"Warning: no file matches {entry}. A scope starts at the repository's root."
    changed = decisions.changes(after)
    if before.status == "accepted":
        if recorded := [change for change in decisions.changes(before) if change not in changed]:
            yield f"Recorded as today's evidence: {'; '.join(recorded)}."
        for was, now in zip(before.front.context, after.front.context, strict=True):
            if was.lines and not now.lines:
                yield f"{was.path}:{was.lines} cannot be located any more, so the whole file is now watched."
    if changed:
        yield f"Warning: since the debate, {'; '.join(changed)}. `council check` reports this until you accept again."


def _left_standing(decisions: Decisions, packet: Packet) -> Iterator[str]:
    """Decisions that this one may contradict. That is for a person to say, so this only warns."""
    parent = linked(packet, packet.front.follows, decisions.library)
    if parent and parent.status == "accepted" and fold(parent.choice or "") != fold(packet.choice or ""):
        yield (
            f"Warning: this follows {parent.name}, which is still accepted, with another decision:"
            f" {one_line(parent.choice or 'none', 80)}. If this one reverses it, change `follows` to"
            f" `supersedes` in {packet.name} and accept again."
        )
    if replaced := linked(packet, packet.front.supersedes, decisions.library):
        for name in replaced.front.amended_by:
            if (amendment := linked(replaced, name, decisions.library)) and amendment.status == "accepted":
                yield (
                    f"Warning: {name} amends the decision that this one replaces, and is still accepted."
                    f" Reject it, or name {packet.name} in its `amends` line and accept it again."
                )
