"""The kind of run that continues a proposed packet."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from councilkit.briefing import search
from councilkit.briefing.diff import take_diff
from councilkit.briefing.hits import names_more_files
from councilkit.briefing.sources import read_file
from councilkit.calls.journal import Journal
from councilkit.decisions.decisions import Decisions
from councilkit.engine import routing
from councilkit.engine.deciding import Deciding
from councilkit.model.brief import Brief, Earlier
from councilkit.model.debate import Round
from councilkit.model.exploring import Found, Served
from councilkit.model.modes import MODES
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.model.seat import CHAIR, Seat
from councilkit.model.source import Source
from councilkit.packets import continuing as packets
from councilkit.packets.handover import Lookup, open_questions, read_handover
from councilkit.packets.packet import Packet
from councilkit.packets.store import Destination, check_writable
from councilkit.repository.ignoring import may_keep_out_more
from councilkit.repository.sending import SendRules
from councilkit.secrets.screening import Screen
from councilkit.support.errors import BadInput, TooLarge, in_field
from councilkit.support.messages import FieldName, Message, say
from councilkit.support.text import listed, one_line, plain, role_name, text_hash

MAX_ANSWER = 20_000
# Fields of a request: those that the packet settles, those that bring evidence, and those that count as new each time.
_FIXED = ("topic", "goal", "options", "mode", "members", "preset", "rounds", "follow", "supersedes", "amends")
_FIXED_PLACE = ("slug", "out", "force")
_EVIDENCE = ("context", "context_files", "attachments", "images", "urls", "git_ref", "explore", "explore_in", "search")
_ALWAYS_NEW = ("urls", "explore", "explore_in", "search", "search_query", "criteria")
_IMAGES = (".png", ".jpg", ".jpeg", ".gif", ".webp")


class Continuing(Deciding):
    """The council of a proposed packet hears the owner's answers, and decides again in the same file."""

    protocol = "continued"
    rewrites: Packet

    def complete(self) -> None:
        given, self._rules = self.given, SendRules(self.decisions.library.root)
        if fixed := next((name for name in _FIXED + _FIXED_PLACE if getattr(given, name)), None):
            raise _settled(fixed)
        with in_field("continues"):
            self.rewrites = packet = open_proposed(
                self.decisions, str(given.continues), anywhere=given.confine_to is None
            )
            self.earlier, self.carried = routing.asked_in([packet])[0], read_handover(packet)
            by_gateway = routing.goes_by_gateway(given, self.earlier, packet.name)
        if given.no_chair and packet.front.chair:
            raise _settled("no_chair")
        new = _new_answers(packet, given)
        self._answers = _all_answers(packet, given, new)
        # If the packet is continued elsewhere before this run is resumed, each answer must keep its question.
        self.given = replace(given, questions=[asked for asked, _ in new], answers=[answer for _, answer in new])
        # The packet, and not the user's defaults, says what is sent and filed.
        explore = bool(given.explore_in) if given.explore is None else given.explore
        backend = "gateway" if by_gateway else given.backend
        self.request = replace(given, backend=backend, explore=explore, adr=bool(given.adr))
        self.take_defaults()
        self.origins = [origin for origin in self.origins if origin["setting"] != "language"]
        self.request = self._with_evidence(self._as_it_was_asked(self.request))

    def _as_it_was_asked(self, request: Request) -> Request:
        front, earlier = self.rewrites.front, self.earlier
        seats = {seat.role: seat for seat in front.seats} | ({CHAIR: front.chair} if front.chair else {})
        models = {role: f"{seat.family}:{seat.model}" for role, seat in seats.items()}
        mode = MODES.get(front.mode, MODES["debate"])
        if self.carried.from_text and self.carried.context:
            self.warnings.append("This packet has your context only as its appendix shows it, on one line.")

        def present(link: str | None) -> str | None:
            return link if (path := self.decisions.library.inside(link)) and path.is_file() else None

        return replace(
            request,
            topic=front.topic,
            goal=front.goal,
            needs_goal=False,
            options=front.options,
            current=request.current or front.current,
            criteria=request.criteria or [f"{name}={weight}" for name, weight in front.weights.items()],
            language=self.given.language or front.language,
            context="\n\n".join(filter(None, [self.carried.context, request.context])),
            no_prior=request.no_prior or earlier.no_prior,
            mode=mode.name,
            members=[seat.role for seat in front.seats],
            no_chair=mode.chair == "optional" and not front.chair,
            tier=request.tier or front.tier or None,
            assign=request.assign if request.tier else models | {role_name(k): v for k, v in request.assign.items()},
            effort=request.effort or earlier.effort,
            temperature=earlier.temperature if request.temperature is None else request.temperature,
            follow=present(front.follows),
            supersedes=present(front.supersedes),
            amends=present(front.amends),
        )

    def _with_evidence(self, request: Request) -> Request:
        """The request with the packet's evidence. Only the repository's own files count, since the packet is in it."""
        rows = self.rewrites.front.context
        files, images, git_ref, lost = list[str](), list[str](), request.git_ref, []
        carried = ["the owner's context", *request.urls, *(["web search"] if self.carried.web else [])]
        for row in rows:
            if not row.outside and (path := self._sendable(row.path)) and _still_has(path, row.lines):
                ranged = f"{path}:{row.lines}" if row.lines else str(path)
                (images if path.suffix.lower() in _IMAGES else files).append(ranged)
            elif not git_ref and _is_unchanged_diff(row.path, row.sha256, self.decisions):
                git_ref = row.path.removeprefix("git diff ")
            elif row.path not in carried:
                lost.append(row.path)
        attached = {row.path for row in rows if not row.asked_by} | set(listed(request.context_files))
        self.browsed = {row.path: row.asked_by for row in rows if row.path not in attached}
        lookups = tuple(lookup for lookup in self.carried.lookups if all(map(self._sendable, lookup.files)))
        lost += [lookup.request for lookup in self.carried.lookups if lookup not in lookups]
        searches_again = request.search or request.search_query
        self.carried = replace(self.carried, lookups=lookups, web=() if searches_again else self.carried.web)
        if lost:
            self.warnings.append(
                f"Not carried over, since the repository lacks or ignores them: {one_line(', '.join(lost), 400)}."
                " Give them again if they matter."
            )
        self._drop_untraced()
        self.warnings += [f"Since the debate, {change}" for change in self.decisions.changes(self.rewrites)]
        explores = request.explore or request.explore_rounds or request.explore_tokens
        if explores and request.explore_in is None and (name := self.earlier.explore_in):
            if not (folder := self._sendable(name)):
                cause = "The debate explored a folder that this repository lacks or ignores."
                raise BadInput(cause, say("name it with {explore_in}"), field="explore")
            request = replace(request, explore_in=str(folder))
        return replace(
            request, context_files=[*files, *request.context_files], images=[*images, *request.images], git_ref=git_ref
        )

    def _drop_untraced(self) -> None:
        """Drop listings and experiments if `.councilignore` may have grown: they do not say which files they show."""
        lookups = self.carried.lookups
        traced = tuple(lookup for lookup in lookups if lookup.files and not names_more_files(lookup.listing))
        untraced = self.carried.experiments or traced != lookups
        if untraced and may_keep_out_more(self.decisions.library.root, self.rewrites.front.commit):
            self.carried = replace(self.carried, lookups=traced, experiments=())
            self.warnings.append(
                "The earlier folder listings and experiments are not carried over, since .councilignore is not as"
                " the debate's commit has it, and they may tell of what it keeps out."
            )

    def _sendable(self, name: str) -> Path | None:
        """Its path, if it is in the repository and may be sent."""
        library = self.decisions.library
        path = library.inside(name)
        return None if not path or self._rules.why_not_on_disk(library.name_of(path), records=True) else path

    def brief(self) -> Brief:
        brief, packet, handover, guard = super().brief(), self.rewrites, self.carried, self.guard
        only_files = not any(getattr(self.given, name) for name in _ALWAYS_NEW)
        given = {source.sha256 for source in brief.sources if source.kind != "decisions"}
        given |= {image.sha256 for image in brief.images}
        recorded = {row.sha256 for row in packet.front.context}
        if only_files and self._answers == packet.front.answers and given <= recorded:
            raise BadInput(f"{packet.name} already has all of this, and the verdict that followed it.", field="answers")
        screen = Screen(guard, allow=self.request.allow_secrets)
        with in_field("answers"):
            for asked, answer in self._answers:
                screen.text("The answer", f"{answer}\n{asked}")
        with in_field("continues"):
            screen.text(packet.name, packet.body)
        decision, roles = packet.front.decision, {seat.role for seat in packet.front.seats}
        speeches = tuple(speech for speech in handover.positions if speech.role in roles)
        earlier = Earlier(
            decision=decision,
            verdict=handover.recommendation and f"Decision: {decision or 'none'}\n\n{handover.recommendation}",
            last_round=Round(phase="before the answers", speeches=speeches, voted=True),
            answers=tuple((guard.mask(asked), guard.mask(answer)) for asked, answer in self._answers),
        )
        web = [search.as_source(list(map(vars, handover.web)))] if handover.web else []
        served: tuple[Served, ...] = (tuple(map(_as_found, handover.lookups)),) if handover.lookups else ()
        served += handover.experiments_served
        needs = tuple(guard.mask(one_line(need, 300)) for need in packet.front.needs)
        return replace(brief, earlier=earlier, sources=(*brief.sources, *web), served=served, needs=needs)

    def check_seats(self, seats: Sequence[Seat]) -> None:
        front, earlier, name = self.rewrites.front, self.earlier, self.rewrites.name
        families = {seat.family for seat in (*front.seats, front.chair) if seat}
        for seat in [] if self.request.backend else routing.leaving(seats, self.given):
            if earlier.backend is None and seat.route.host not in earlier.hosts:
                why = f"{name} is from an older council, and does not say whether it went through a gateway."
                raise routing.somewhere_new(seat, why, model_is_open=False)
            known = seat.model.family in families and seat.route.host in ("", *(earlier.hosts or [seat.route.host]))
            if not (known or routing.is_chosen(seat, self.given)):
                went = one_line(", ".join(earlier.hosts or sorted(families)), 200)
                raise routing.somewhere_new(seat, f"{name} went to {went}, and its {seat.role} cannot sit as it did.")

    def destination(self, topic: str, resumed: Sequence[Journal]) -> Destination | None:
        return _in_place(self.rewrites) if self.request.write_packet else None

    def hints(self, brief: Brief) -> Iterator[str]:
        if requests := ", ".join(lookup.request for lookup in self.carried.lookups):
            yield f"The seats are shown again what they looked up: {one_line(requests, 400)}."

    def to_file(self, record: Record, destination: Destination | None) -> tuple[Record, Destination | None]:
        """Merge the verdict into the packet. Write a new one if it was decided meanwhile, or an edit would be lost."""
        if record.lacks_verdict:
            return replace(record, degraded=(*record.degraded, f"{self.rewrites.name} is left as it was.")), None
        try:
            now = open_proposed(self.decisions, str(self.rewrites.path))
            if now.front.answers != self.rewrites.front.answers or now.front.calls != self.rewrites.front.calls:
                raise BadInput("It was continued elsewhere.")
            if not self.request.scope and now.front.scope:
                record = replace(record, scope=tuple(now.front.scope))
            return replace(record, markdown=packets.merge(now, record)), destination and _in_place(now)
        except BadInput as error:
            line = f"This is a new packet, since the one that it continues changed during the run: {error.cause}"
            return replace(record, degraded=(*record.degraded, line)), destination and replace(destination, drafts={})


def _settled(name: str) -> BadInput:
    cause = Message(FieldName(name), " cannot be given when continuing: the packet settles it.")
    return BadInput(cause, say("for another question, use {follow}"), field=name)


def _as_found(lookup: Lookup) -> Found:
    """An earlier lookup, to show again. It can be quoted, though a quote no longer leads to a line."""
    hits = Source(name=lookup.request, kind="search", text=lookup.listing, sha256="")
    return Found(request=lookup.request, asked_by=lookup.asked_by, listing=lookup.listing, excerpts=(hits,))


def _in_place(packet: Packet) -> Destination:
    assert packet.path
    return Destination(packet.path, named=True, force=False, drafts={packet.path: packet.text})


def open_proposed(decisions: Decisions, typed: str, *, anywhere: bool = True) -> Packet:
    """The packet of this name, or BadInput if it cannot be continued."""
    packet = decisions.library.find(typed, anywhere=anywhere)
    if packet.status != "proposed":
        cause = f"{packet.name} is {packet.status}, and a decision that was made is not rewritten."
        raise BadInput(cause, say("to reopen it, hold a new debate with {supersedes} {name}", name=packet.name))
    if not (packet.front.topic and packet.front.seats and all(seat.role for seat in packet.front.seats)):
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


def _still_has(path: Path, lines: str) -> bool:
    """Whether the file is there, and the range, if there is one, still starts inside it."""
    if not (path.is_file() and lines):
        return path.is_file()
    first = re.fullmatch(r"(\d{1,9})(?:-\d{1,9})?", lines)
    return bool(first and int(first[1]) <= read_file(path, path.name).count(b"\n") + 1)


def _is_unchanged_diff(name: str, sha256: str, decisions: Decisions) -> bool:
    with suppress(BadInput):
        ref = name.removeprefix("git diff ")
        return ref != name and text_hash(take_diff(ref, decisions.library.root).text) == sha256
    return False


def _new_answers(packet: Packet, request: Request) -> list[tuple[str, str]]:
    """Pair questions with answers: in order, unless an answer starts with a number. An empty one skips a question."""
    if any(len(text) > MAX_ANSWER for text in (*request.answers, *request.questions)):
        raise TooLarge(f"An answer is over {MAX_ANSWER:,} characters.", "attach it as a file", field="answers")
    if request.questions:
        if len(request.questions) != len(request.answers):
            raise BadInput(say("{questions} needs one entry for each of {answers}."), field="questions")
        pairs = zip(map(one_line, request.questions), map(plain, request.answers), strict=True)
        return [(asked, answer.strip()) for asked, answer in pairs if answer.strip()]
    questions, at, new = open_questions(packet), 0, list[tuple[str, str]]()
    for answer in map(plain, request.answers):
        if (numbered := re.match(r"\s*[Qq]?([1-9]):\s+", answer)) and int(numbered[1]) <= len(questions):
            at, answer = int(numbered[1]) - 1, answer[numbered.end() :]
        if answer.strip() and at < len(questions) and questions[at] in dict(new):
            raise BadInput(f"Two answers are for question {at + 1}.", field="answers")
        if answer.strip():
            new.append((questions[at] if at < len(questions) else "", answer.strip()))
        at += 1
    return new


def _all_answers(packet: Packet, request: Request, new: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """The earlier answers and the new ones. A request that brings nothing new is refused."""
    earlier = packet.front.answers
    brings = any(getattr(request, name) for name in (*_EVIDENCE, "search_query"))
    if not (new or brings or request.criteria):
        lines = "".join(f"\n  {number}. {question}" for number, question in enumerate(open_questions(packet), 1))
        cause = say(
            "There is nothing new for the council. Give {answers} for each question, or more evidence.{lines}",
            lines=lines,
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
