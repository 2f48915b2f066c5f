"""A request to continue a packet, made whole from that packet."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from councilkit.briefing.diff import take_diff
from councilkit.briefing.sources import read_file
from councilkit.calls.journal import Journal
from councilkit.decisions.decisions import Decisions
from councilkit.engine.deciding import Deciding
from councilkit.engine.memory import Memory
from councilkit.model.brief import Brief, Earlier
from councilkit.model.modes import MODES, Mode
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.model.seat import CHAIR
from councilkit.packets import continuing as packets
from councilkit.packets.packet import Packet
from councilkit.packets.store import Destination, check_writable
from councilkit.repository.sending import SendRules
from councilkit.secrets.guard import Guard
from councilkit.secrets.screening import Screen
from councilkit.support.errors import BadInput, TooLarge, in_field
from councilkit.support.messages import FieldName, Message, say
from councilkit.support.text import one_line, plain, text_hash

MAX_ANSWER = 20_000
_FIXED = ("topic", "goal", "options", "mode", "members", "preset", "rounds", "follow", "supersedes")
_FIXED_PLACE = ("slug", "out", "force")
_EVIDENCE = ("context", "context_files", "attachments", "images", "urls", "git_ref", "explore", "explore_in", "search")
_ALWAYS_NEW = ("urls", "explore", "explore_in", "search", "search_query", "criteria")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


class Continuing(Deciding):
    """The council of a proposed packet hears the owner's answers, and decides again in the same file."""

    rewrites: Packet

    def complete(self) -> None:
        self._only_files = not any(getattr(self.request, name) for name in _ALWAYS_NEW)
        self.request = replace(self.request, explore=bool(self.request.explore))
        super().complete()
        self.request, self.rewrites, self._answers = _begin(self.request, self.decisions, self.warnings)

    def protocol(self, mode: Mode) -> str:
        return "continued"

    def brief(self, guard: Guard, memory: Memory) -> Brief:
        brief = super().brief(guard, memory)
        packet, screen = self.rewrites, Screen(guard, allow=self.request.allow_secrets)
        given = {each.sha256 for each in brief.sources if each.kind != "decisions"} | {
            each.sha256 for each in brief.images
        }
        recorded = {row.get("sha256") for row in packet.entries("context")}
        if self._only_files and len(self._answers) == len(packet.rows("answers")) and given <= recorded:
            raise BadInput(f"{packet.name} already has all of this, and the verdict that followed it.", field="answers")
        with in_field("answers"):
            for _, answer in self._answers:
                screen.text("The answer", answer)
        heard = packets.last_round(packet)
        with in_field("continues"):
            screen.text(packet.name, packet.body)
        answers = tuple((question, guard.mask(answer)) for question, answer in self._answers)
        decision = packet.front.get("decision")
        earlier = Earlier(
            decision=decision and str(decision), verdict=packets.verdict(packet), last_round=heard, answers=answers
        )
        return replace(brief, earlier=earlier)

    def destination(self, topic: str, memory: Memory, resumed: Sequence[Journal]) -> Destination:
        return _in_place(self.rewrites)

    def hints(self, brief: Brief) -> Iterator[str]:
        return iter(())

    def to_file(self, record: Record, destination: Destination | None) -> tuple[Record, Destination | None]:
        """Into the packet as it is now. If it was decided meanwhile, or an edit would be lost, into a new one."""
        if record.lacks_verdict:
            return replace(record, degraded=(*record.degraded, f"{self.rewrites.name} is left as it was.")), None
        try:
            now = open_proposed(self.decisions, str(self.rewrites.path))
            return replace(record, markdown=packets.merge(now, record)), _in_place(now)
        except BadInput as error:
            line = f"This is a new packet, since the one that it continues changed during the run: {error.cause}"
            return replace(record, degraded=(*record.degraded, line)), replace(_in_place(self.rewrites), drafts={})


def _in_place(packet: Packet) -> Destination:
    assert packet.path
    return Destination(packet.path, named=True, force=False, drafts={packet.path: packet.text})


def open_proposed(decisions: Decisions, typed: str, *, anywhere: bool = True) -> Packet:
    packet = decisions.library.find(typed, anywhere=anywhere)
    if packet.status != "proposed":
        cause = f"{packet.name} is {packet.status}, and a decision that was made is not rewritten."
        raise BadInput(cause, say("to reopen it, hold a new debate with {supersedes} {name}", name=packet.name))
    seats = packet.rows("seats")
    if not (packet.front.get("topic") and seats and all(isinstance(seat, dict) and seat.get("role") for seat in seats)):
        raise BadInput(f"{packet.name} has lost its topic or its seats, so it cannot be continued.")
    if key := packets.edit_at_risk(packet):
        raise BadInput(
            f"{packet.name} has been edited: `{key}` in its front matter is not what its text says, and continuing"
            " would overwrite that. Nothing was spent.",
            "move the edit into a section of your own",
            say("write a new packet with {follow}"),
        )
    assert packet.path
    check_writable(packet.path)
    return packet


def _begin(
    request: Request, decisions: Decisions, warnings: list[str]
) -> tuple[Request, Packet, list[tuple[str, str]]]:
    if given := next((name for name in _FIXED + _FIXED_PLACE if getattr(request, name)), None):
        cause = Message(FieldName(given), " cannot be given when continuing: the packet settles it.")
        raise BadInput(cause, say("for another question, use {follow}"), field=given)
    with in_field("continues"):
        packet = open_proposed(decisions, str(request.continues), anywhere=request.confine_to is None)
    front = packet.front
    if len(packets.owner_context(packet)) >= packets.LONGEST_CONTEXT - 100:
        warnings.append("The packet holds only the start of your context. Give the rest again if it matters.")
    evidence = _evidence(packet, decisions, request, warnings)
    seats = {str(seat["role"]): seat for seat in packet.rows("seats")}
    chair = {CHAIR: front["chair"]} if isinstance(front.get("chair"), dict) else {}
    models = {role: f"{seat.get('family')}:{seat.get('model')}" for role, seat in (seats | chair).items()}
    weights = front["criteria"].get("weights") if isinstance(front.get("criteria"), dict) else None
    mode = MODES.get(str(front.get("mode")), MODES["debate"])
    links: dict[str, Any] = {"follow": packet.link("follows"), "supersedes": packet.link("supersedes")}
    whole = replace(
        request,
        topic=str(front["topic"]),
        goal=str(front.get("goal") or ""),
        options=[str(option) for option in packet.rows("options")],
        current=request.current or str(front.get("current") or ""),
        criteria=request.criteria or [f"{name}={weight}" for name, weight in _as_written(weights, packet).items()],
        language=request.language or str(front.get("language") or ""),
        context="\n\n".join(filter(None, [packets.owner_context(packet), request.context])),
        mode=mode.name,
        members=list(seats),
        no_chair=mode.chair == "optional" and not chair,
        tier=request.tier or front.get("tier"),
        assign=request.assign if request.tier else models | dict(request.assign),
        needs_goal=False,
        **{key: link for key, link in links.items() if (path := decisions.library.inside(link)) and path.is_file()},
        **evidence,
    )
    return whole, packet, _answers(packet, request)


def _as_written(weights: Any, packet: Packet) -> dict[str, Any]:
    """Front matter is read with its keys in lower case, and these keys are names."""
    names = {name: re.search(rf"(?is)\ncriteria:.*?({re.escape(name)})", packet.text) for name in weights or ()}
    return {found[1] if found else name: weights[name] for name, found in names.items()}


def _evidence(packet: Packet, decisions: Decisions, request: Request, warnings: list[str]) -> dict[str, Any]:
    """A packet comes with the repository, so it can name only the repository's own files, and no address."""
    files, images, git_ref, lost = list[str](), list[str](), request.git_ref, []
    library, rules = decisions.library, SendRules(decisions.library.root)

    for row in packet.rows("context"):
        entry = row if isinstance(row, dict) else {"path": row}
        name = str(entry.get("path"))
        path = None if entry.get("outside") else decisions.library.inside(name)
        if path and path.is_file() and not rules.why_not_on_disk(library.name_of(path), records=True):
            ranged = f"{path}:{entry['lines']}" if _has_lines(path, entry.get("lines")) else str(path)
            (images if path.suffix.lower() in _IMAGES else files).append(ranged)
        elif not git_ref and _is_unchanged_diff(name, entry.get("sha256"), decisions):
            git_ref = name.removeprefix("git diff ")
        elif name != "the owner's context" and name not in request.urls:
            lost.append(name)
    if lost:
        names = one_line(", ".join(lost), 400)
        warnings.append(
            f"Not carried over, since the repository lacks or ignores them: {names}. Give them again if they matter."
        )
    warnings += [f"Since the debate, {change}" for change in decisions.changes(packet)]
    return {"context_files": [*files, *request.context_files], "images": [*images, *request.images], "git_ref": git_ref}


def _has_lines(path: Path, lines: object) -> bool:
    """Of a file that has been cut short, all is sent."""
    first = re.match(r"\d{1,9}", str(lines))
    return bool(first and int(first[0]) <= read_file(path, path.name).count(b"\n") + 1)


def _is_unchanged_diff(name: str, sha256: object, decisions: Decisions) -> bool:
    with suppress(BadInput):
        ref = name.removeprefix("git diff ")
        return ref != name and text_hash(take_diff(ref, decisions.library.root).text) == sha256
    return False


def _answers(packet: Packet, request: Request) -> list[tuple[str, str]]:
    """In order, unless one starts with its question's number. An empty one skips a question."""
    questions, at = packets.open_questions(packet), 0
    rows = packet.entries("answers")
    earlier, new = [(str(row.get("question") or ""), str(row.get("answer"))) for row in rows], list[tuple[str, str]]()
    for answer in map(plain, request.answers):
        if len(answer) > MAX_ANSWER:
            raise TooLarge(f"An answer is over {MAX_ANSWER:,} characters.", "attach it as a file", field="answers")
        if (numbered := re.match(r"\s*[Qq]?([1-9]):\s+", answer)) and int(numbered[1]) <= len(questions):
            at, answer = int(numbered[1]) - 1, answer[numbered.end() :]
        if answer.strip() and at < len(questions) and questions[at] in dict(new):
            raise BadInput(f"Two answers are for question {at + 1}.", field="answers")
        if answer.strip():
            new.append((questions[at] if at < len(questions) else "", answer.strip()))
        at += 1
    brings = any(getattr(request, name) for name in (*_EVIDENCE, "search_query"))
    if not (new or brings or request.criteria):
        listed = "".join(f"\n  {number}. {question}" for number, question in enumerate(questions, 1))
        cause = say(
            "There is nothing new for the council. Give {answers} for each question, or more evidence.{listed}",
            listed=listed,
        )
        raise BadInput(cause, field="answers")
    # The same command again. Only a word or two, such as "Yes", may well be the answer to a new question too.
    last = earlier[-len(new) :] if new else []
    is_long = any(len(answer.split()) > 2 for _, answer in new)
    if new and (last == new or (is_long and [pair[1] for pair in last] == [pair[1] for pair in new])):
        if not brings:
            repeated = f"{packet.name} already has these answers, and the verdict that followed them."
            raise BadInput(repeated, field="answers")
        return earlier
    return earlier + new
