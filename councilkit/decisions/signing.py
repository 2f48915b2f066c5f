"""A person accepts, rejects or objects: what they typed is checked, recorded, and answered with notices."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from councilkit.decisions.adr_record import Adr
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.lifecycle import decide, linked, record_objection
from councilkit.decisions.scope import covered, typed_scope
from councilkit.decisions.signoffs import backers
from councilkit.decisions.transaction import changing
from councilkit.packets.packet import Packet
from councilkit.secrets.guard import MASK
from councilkit.secrets.own_keys import own_guard
from councilkit.support.errors import BadInput
from councilkit.support.messages import say
from councilkit.support.programs import git_line
from councilkit.support.text import fold, one_line, text_hash


@dataclass
class Decided:
    """What came of accepting or rejecting a packet."""

    packet: Packet  # as it now is
    others: list[Path]  # the further files that were changed
    notices: list[str]  # for the person who decided


class Outdated(BadInput):
    """The packet is not the one that the person read."""


def sign(
    decisions: Decisions,
    typed: str,
    status: str,
    *,
    by: str | None = None,
    note: str = "",
    option: str | None = None,
    scope: Sequence[str] | None = None,
    anywhere: bool = True,
    version: str | None = None,
) -> Decided:
    """Accept or reject; or, with the status "objected", record a dissent. `version` is the one that was read."""
    path = _packet(decisions, typed, anywhere).path
    assert path
    mask = own_guard().mask
    name = (git_line(decisions.library.root, "config", "user.name") or "") if by is None else by
    masked = any(mask(one_line(text)) != one_line(text) for text in (name, note, option or "", *(scope or ())))
    globs = typed_scope([mask(one_line(entry)) for entry in scope], decisions.library.root) if scope else None
    if not (name := one_line(mask(one_line(name)), 100)):
        why = "git has no user.name here to go by" if by is None else "the name is empty"
        raise BadInput(say("Say who decides with {by} NAME; {why}.", why=why), field="by")
    note, option = mask(one_line(note)), None if option is None else one_line(mask(one_line(option)), 200)
    if status == "objected" and not note:
        raise BadInput(say("Say what the objection is with {note} TEXT."), field="note")
    try:
        with changing(decisions.library.root, path.parent):
            packet, files = (
                decisions.library.read(path),
                decisions.evidence(),
            )  # another command may have just changed it
            if version not in (None, version_of(packet)):
                who = f" by {one_line(str(last), 100)}" if (last := packet.front.get("decided_by")) else ""
                now = packet.status + who * (packet.status in ("accepted", "rejected"))
                cause = f"{packet.name} has changed since you read it, and is {now}. Nothing was written."
                raise Outdated(cause, "read it again", field="version")
            if status == "objected":
                changed = record_objection(
                    packet, decisions.library, by=name, note=note, option=option, approvals=decisions.approvals
                )
            else:
                changed = decide(
                    packet,
                    decisions.library,
                    files,
                    status=status,
                    by=name,
                    note=note,
                    option=option,
                    scope=globs,
                    approvals=decisions.approvals,
                )
            after = decisions.library.read(path)
    except OSError as error:
        raise BadInput(f"{decisions.library.name_of(path)} cannot be changed: {error.strerror}.") from None
    notices = [f"Warning: what you typed held a secret. The packet has {MASK} in its place."] if masked else []
    return Decided(after, changed[1:], [*notices, *_notices(decisions, packet, after, status)])


def _packet(decisions: Decisions, typed: str, anywhere: bool) -> Packet:
    """The one that is meant, also where its ADR was named."""
    found = decisions.speaking_for(decisions.library.find(typed, anywhere=anywhere))
    if not isinstance(found, Adr):
        return found
    raise BadInput(f"{found.name} is an ADR without a packet. Change its status in the file.")


def _idle_globs(decisions: Decisions, packet: Packet) -> Iterator[str]:
    if not (packet.rows("scope") and (files := decisions.files())):
        return
    for entry in decisions.as_decisions([packet])[0].scope:
        if not entry.startswith("!") and not covered([entry], files):
            yield f"Warning: no file matches {entry}. A scope starts at the repository's root."


def _notices(decisions: Decisions, before: Packet, after: Packet, status: str) -> Iterator[str]:
    if status != "accepted":
        return
    signed = after.entries("signoffs")
    if after.status != "accepted" or str(signed[-1]["option"]) != str(after.choice):
        so_far = len(backers(signed, signed[-1]["option"]))
        yield f"{so_far} of the {decisions.approvals} approvals that council.yaml asks for. Until then it is as it was."
        return
    if signed[-1].get("scope") not in (None, after.rows("scope")):
        yield f"The new scope needs {decisions.approvals} approvals. Until then the old one holds."
    for name, row in {str(row.get("by")): row for row in signed}.items():
        if row.get("action") == "object":
            yield f"Warning: {one_line(name)} has objected: {one_line(str(row.get('note')), 200)}"
    yield from _reversal(decisions, after)
    if not decisions.library.lists(after):
        yield (
            f"Warning: `council list`, `check` and later debates will not see {after.name}. They look for .md files"
            " in the repository that git does not ignore."
        )
    yield from _idle_globs(decisions, after)
    left = decisions.changes(after)
    if before.status != "accepted":
        if left:
            changes = "; ".join(left)
            yield f"Warning: since the debate, {changes}. `council check` reports this until you accept again."
        return
    if recorded := [change for change in decisions.changes(before) if change not in left]:
        yield f"Recorded as today's evidence: {'; '.join(recorded)}."
    for was, now in zip(before.rows("context"), after.rows("context"), strict=True):
        if isinstance(was, dict) and was.get("lines") and not now.get("lines"):
            yield f"{was['path']}:{was['lines']} cannot be located any more, so the whole file is now watched."
    if left:
        yield f"Warning: {'; '.join(left)}. Write its entry as {{path: PATH, sha256: null}}, and accept again."


def _reversal(decisions: Decisions, packet: Packet) -> Iterator[str]:
    """Whether two answers are to the same question is for a person to say, so this only warns."""
    with suppress(BadInput):
        parent = linked(packet, "follows", decisions.library)
        if parent and parent.status == "accepted" and fold(parent.choice or "") != fold(packet.choice or ""):
            yield (
                f"Warning: this follows {parent.name}, which is still accepted, with another decision:"
                f" {one_line(parent.choice or 'none', 80)}. If this one reverses it, change `follows` to"
                f" `supersedes` in {packet.name} and accept again."
            )


def version_of(packet: Packet) -> str:
    return text_hash(packet.text)[:16]
