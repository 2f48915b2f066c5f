"""Seats that whoever runs council answers, through a prompt file and a reply file."""

import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from councilkit.calls.journal import Journal, call_key
from councilkit.debate.by_hand import read_by_hand
from councilkit.debate.prompts import render
from councilkit.engine import pending
from councilkit.model.brief import Brief
from councilkit.model.call import CallResult, Charge, Event, OnEvent
from councilkit.model.debate import Speech
from councilkit.model.plan import Prompt
from councilkit.model.request import Request
from councilkit.model.seat import CHAIR, RELAY, UNDECLARED, ZERO, Seat, Usage, makers
from councilkit.model.tokens import tokens
from councilkit.secrets.guard import Guard
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput, CouncilError, Failed
from councilkit.support.files import write_atomically
from councilkit.support.reasoning import without_reasoning
from councilkit.support.text import count, one_line, plain

MAX_REPLY_BYTES = 100_000


@dataclass(kw_only=True)
class WaitingSeat:
    """A relay seat that has been given a prompt."""

    seat: Seat = field(repr=False)
    asked: Prompt = field(repr=False)
    brief: Brief = field(repr=False)
    text: str = field(repr=False)  # what the prompt file holds
    prompt: Path
    reply: Path
    problem: str = ""  # with the reply that is there
    earlier_reply: str = field(default="", repr=False)  # what it answered before the brief changed

    @property
    def role(self) -> str:
        return self.seat.role

    @property
    def phase(self) -> str:
        return self.asked.phase

    def to_json(self) -> dict[str, str]:
        paths = {"role": self.role, "phase": self.phase, "prompt": str(self.prompt), "reply": str(self.reply)}
        return paths | self._remarks()

    def as_text(self) -> dict[str, str]:
        """The seat with its prompt as text, for a caller that cannot open our files."""
        about = {"role": self.role, "phase": self.phase, "declared": self.seat.model.id, "form": self.asked.form}
        return about | {"prompt": self.text} | self._remarks()

    def _remarks(self) -> dict[str, str]:
        return {name: text for name, text in (("problem", self.problem), ("earlier_reply", self.earlier_reply)) if text}

    def read(self, text: str, *, from_person: bool = False) -> str:
        """The reply as the debate takes it, or BadInput with what is wrong."""
        if len(text.encode(errors="replace")) > MAX_REPLY_BYTES:
            raise BadInput(f"It is over the limit of {MAX_REPLY_BYTES:,} bytes.")
        text = without_reasoning(plain(text))
        return read_by_hand(text, self.asked, self.brief, from_person=from_person or self.seat.is_person)

    def answer(self, text: str, guard: Guard, *, from_person: bool = False) -> None:
        write_atomically(self.reply, guard.mask(self.read(text, from_person=from_person)), replace=True)


class Waiting(CouncilError):
    """The run has made every call that it can. `waiting` has the seats whose replies it needs."""

    exit_code = 5

    def __init__(self, run: str = "", waiting: Sequence[WaitingSeat] = ()) -> None:
        super().__init__(f"Run {run} is waiting for {', '.join(seat.role for seat in waiting)}.")
        self.run = run
        self.waiting = tuple(waiting)

    def to_json(self) -> dict[str, Any]:
        return {"state": "waiting", "run": self.run, "waiting": [seat.to_json() for seat in self.waiting]}


class Relay:
    """Asks the relay seats during one attempt at a run."""

    def __init__(self, journal: Journal, guard: Guard, emit: OnEvent, request: Request) -> None:
        self.late: list[Speech] = []  # corrections that came after other seats had been shown the reply
        self.notes: list[str] = []  # one for each of those
        self._request = request
        self._open_phases = {seat["phase"] for seat in journal.waiting}  # nobody has been shown their replies yet
        self._journal = journal
        self._guard = guard
        self._emit = emit
        self._folder = pending.folder(journal.id)
        self._waiting: list[WaitingSeat] = []
        self._taken: set[str] = set()  # in this attempt; the journal's results are those of earlier ones

    def ask(self, seat: Seat, prompt: Prompt, brief: Brief) -> CallResult:
        """The seat's reply, from the journal or its file. Raises Waiting until there is one that can be read."""
        key = call_key(seat, prompt)
        saved, waiting = self._journal.results.get(key), self._put(seat, prompt, brief, key)
        written = text = None
        try:
            written = _written(waiting.reply)
            text = written and self._guard.mask(waiting.read(written))
        except BadInput as error:
            waiting.problem = self._guard.mask(one_line(error.cause, 500))
        changed = bool(saved and (waiting.problem or (text and text != saved.text)))
        if saved and not (changed and prompt.phase in self._open_phases):
            if changed and written:
                self._keep_late(seat, prompt, written)
            self._tell("reused", seat, prompt, reply=saved.text)
            return saved
        if text:
            return self._take(seat, prompt, key, text)
        if not waiting.problem:
            waiting.earlier_reply = self._guard.mask(self._earlier_reply(waiting.reply))
        self._waiting.append(waiting)
        self._tell("waiting", seat, prompt, waiting.problem)
        raise Waiting

    def _keep_late(self, seat: Seat, prompt: Prompt, written: str) -> None:
        self.late.append(Speech(role=seat.role, prose=plain(written)))
        self.notes.append(
            f"The {seat.role} changed its reply in the {prompt.phase} after other seats had been shown it. The first"
            " reply counts, and the packet's appendix keeps the new one."
        )
        self._emit(Event(kind="note", text=self.notes[-1]))

    def _earlier_reply(self, reply: Path) -> str:
        """This seat's newest reply in this phase, in any unfinished run of the same question."""
        pattern = f"*/{reply.parent.name}/{reply.name.partition('.')[0]}.*.reply.md"
        with suppress(OSError, BadInput):  # another process may finish its run meanwhile
            for file in sorted(self._folder.parent.glob(pattern), key=lambda file: -file.stat().st_mtime_ns):
                other = pending.kept_request(file.parent.parent.name)
                if other and _question(other) == _question(self._request):
                    return plain(_written(file) or "").strip()
        return ""

    def stop(self) -> Waiting:
        """Record which seats the phase waits for, and return one Waiting for them all."""
        self._journal.waits_for([replace(waiting, earlier_reply="").to_json() for waiting in self._waiting])
        known = {key[:8] for key in (*self._journal.results, *self._taken)}
        known |= {each.reply.name.split(".")[1] for each in self._waiting}
        for file in sorted(self._folder.glob("*/*.*.reply.md")):
            if file.name.split(".")[1] not in known:
                self._emit(Event(kind="note", text=f"{file} answers a prompt that has since changed, and is not used."))
        return Waiting(self._journal.id, self._waiting)

    def _put(self, seat: Seat, prompt: Prompt, brief: Brief, key: str) -> WaitingSeat:
        """Write the prompt file. The call's key is in the names, so that no reply is taken for another prompt's."""
        folder, stem = self._folder / _file_name(seat.role), f"{_file_name(prompt.phase)}.{key[:8]}"
        images = {folder / f"image-{at}.{each.media_type[6:]}": each.data for at, each in enumerate(prompt.images, 1)}
        text = render("relay", seat=seat, prompt=prompt, images=images) + "\n"
        file = folder / f"{stem}.prompt.md"
        try:
            self._folder.parent.mkdir(mode=0o700, exist_ok=True)
            write_atomically(file, text, replace=True)
            for path, data in images.items():
                path.write_bytes(data)
        except OSError as error:
            raise Failed(f"The prompt for {seat.role} cannot be written in {folder}: {error.strerror}.") from None
        return WaitingSeat(
            seat=seat, asked=prompt, brief=brief, text=text, prompt=file, reply=folder / f"{stem}.reply.md"
        )

    def _take(self, seat: Seat, prompt: Prompt, key: str, text: str) -> CallResult:
        result = CallResult(role=seat.role, text=text, model=seat.model.id)
        charge = Charge(
            role=seat.role,
            phase=prompt.phase,
            model=seat.model.id,
            usage=Usage(),
            seconds=0,
            cost_usd=ZERO,
            basis="relay",
        )
        self._journal.settled(self._journal.sent(charge, ZERO), charge, key, prompt.step, result)
        self._taken.add(key)
        self._tell("started", seat, prompt)
        self._tell("text", seat, prompt, text, tokens(text))
        self._tell("done", seat, prompt, "", tokens(text), text)
        return result

    def _tell(self, kind: Any, seat: Seat, prompt: Prompt, text: str = "", size: int = 0, reply: str = "") -> None:
        self._emit(Event.of(kind, seat, prompt, text, size, self._journal.spent, reply))


def _question(request: Request) -> tuple[object, ...]:
    return request.cwd, request.topic, str(request.continues), request.review_base


def _file_name(words: str) -> str:
    return re.sub(r"[\W_]", "-", words)


def _written(reply: Path) -> str | None:
    """The text of a reply file, or None if there is none yet. An empty file gives a space, so that it is refused."""
    if not reply.exists():
        return None
    if not reply.is_file() or reply.is_symlink():
        raise BadInput("It is not a regular file.")
    try:
        if reply.stat().st_size > 2 * MAX_REPLY_BYTES:  # it may be UTF-16
            raise BadInput(f"It is over the limit of {MAX_REPLY_BYTES:,} bytes.")
        return decode_any(reply.read_bytes(), "It")[0] or " "
    except OSError as error:
        raise BadInput(f"It cannot be read: {error.strerror}.") from None


def notice(seats: Sequence[Seat]) -> Iterator[str]:
    """The warning, for the plan and the packet, that names the relay seats and counts the families."""
    by_name: dict[str, list[str]] = {}
    for seat in seats:
        if seat.route.transport.by_relay:
            by_name.setdefault("nobody named" if seat.model.id == UNDECLARED else seat.model.id, []).append(seat.role)
    if by_name:
        who = "; ".join(f"{', '.join(roles)} ({name})" for name, roles in by_name.items())
        sat = makers(seat for seat in seats if seat.role != CHAIR)
        families = f"By those names, {count(len(sat), 'model family', 'model families')} sat."
        yield (
            f"Answered by relay: {who}. Who answers is declared, not verified, and council cannot keep those seats"
            f" blind. {'No model family is known to sit: count them as one.' if sat == {RELAY} else families}"
        )
