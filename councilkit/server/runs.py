"""A run that an engine has started. It goes on by itself while a server's clients come and go."""

import asyncio
import secrets
from collections.abc import AsyncIterator
from dataclasses import replace
from typing import Any, Literal

from councilkit.calls import journal
from councilkit.engine import history
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.relay import Waiting, WaitingSeat
from councilkit.model.call import Event
from councilkit.model.record import Record
from councilkit.server.sameness import request_digest
from councilkit.support.errors import BadInput, CouncilError, Failed
from councilkit.support.text import role_name

State = Literal["queued", "running", "waiting", "finished", "failed", "cancelled"]


class Run:
    def __init__(self, planned: PlannedRun, run_id: str) -> None:
        self.id = run_id  # as in the history, where a resumed run keeps its first
        self.attempt = secrets.token_hex(8)  # this start of it, to which its events belong
        self.names = {self.id, self.attempt}
        self.digest = request_digest(planned)
        self.topic = planned.plan.brief.topic
        self.chore = planned.protocol == "chore"
        self.state: State = "queued"
        self.spent_usd = planned.plan.spent_usd
        self.waiting: list[WaitingSeat] = []  # the relay seats whose replies it needs
        self.error: CouncilError | None = None
        self.settled = False  # it has a result that asking again would not add to
        self.task: asyncio.Task[Record] | None = None
        # `trim` lets these go.
        self.planned: PlannedRun | None = planned
        self.record: Record | None = None
        self.events: list[Event] = []
        self._heard: set[tuple[str, str]] = set()
        self._changed = asyncio.Event()

    @property
    def ended(self) -> bool:
        """Whether it is neither queued nor running. A run that waits for relay seats counts as ended."""
        return self.state not in ("queued", "running")

    def go_on(self, planned: PlannedRun) -> None:
        """Queue the run again after its relay seats have answered. It keeps its id and its events."""
        self.state, self.waiting, self.planned = "queued", [], planned

    def seat_waiting(self, role: str, phase: str | None) -> WaitingSeat:
        for seat in self.waiting:
            if seat.role == role_name(role) and phase in (None, seat.phase):
                return seat
        wanted = ", ".join(f"{seat.role} ({seat.phase})" for seat in self.waiting)
        raise BadInput(
            f"This run waits for {wanted}." if wanted else f"This run is {self.state}, and waits for nobody.",
            field="role",
        )

    def take(self, event: Event) -> None:
        """Keep an event for the run's followers. A reused reply comes to them as text first, as a new one does."""
        self.spent_usd = max(self.spent_usd, event.spent_usd)
        call = ("", event.text) if event.kind == "found" else (event.role, event.phase)
        if event.kind in ("done", "reused", "lost", "found"):
            if call in self._heard:  # it was told before the run waited for relay seats
                return
            self._heard.add(call)
        if event.kind == "reused" and event.reply:
            self.events.append(replace(event, kind="text", text=event.reply))
        if event.kind != "text" or event.text:
            self.events.append(event)
        self._changed.set()

    def end(self, task: "asyncio.Task[Record]") -> None:
        if task.cancelled():
            self.state = "cancelled"
        elif isinstance(error := task.exception(), Waiting):
            self.state, self.waiting = "waiting", list(error.waiting)
        elif error:
            # An unforeseen error's words could hold anything, so only its kind is passed on.
            self.state = "failed"
            self.error = error if isinstance(error, CouncilError) else Failed(f"Unexpected {type(error).__name__}.")
        else:
            self.state, self.record = "finished", task.result()
            self.settled = not self.record.lacks_verdict
        self._changed.set()

    def trim(self) -> None:
        """Keep only how it ended. The rest is in the history."""
        self.planned = self.record = self.task = None
        self.events = []
        if self.error:
            self.error.__traceback__ = self.error.__context__ = None

    async def record_json(self) -> dict[str, Any] | None:
        if self.record:
            return self.record.to_json()
        if self.state == "finished":  # and trimmed
            return (await asyncio.to_thread(history.find, self.id)).record
        return None

    async def follow(self, start: int = 0) -> AsyncIterator[tuple[int, Event]]:
        """Each event from position `start`, with its position, until the run has ended."""
        events = self.events
        while start < len(events) or not self.ended:
            if start < len(events):
                yield start, events[start]
                start += 1
            else:
                self._changed.clear()
                await self._changed.wait()

    async def wait(self, seconds: float | None = None) -> None:
        """Wait for the run to end. Giving up leaves it going, since a call that is cut off is paid for twice."""
        if self.task and not self.ended:
            await asyncio.wait([self.task], timeout=seconds)

    async def cancel(self) -> None:
        """Stop the run. Its finished calls stay in the journal, so the same request goes on from there."""
        if self.waiting:
            self.state, self.waiting = "cancelled", []
            for path in journal.every_run():
                if journal.run_id(path) == self.id and not journal.is_running(path):
                    journal.read(path).waits_for([])  # or the history would go on calling it waiting
        elif self.task and not self.ended:
            self.task.cancel()
            await self.wait()
