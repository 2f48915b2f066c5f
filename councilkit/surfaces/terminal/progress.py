"""Progress on standard error: a live line for each seat on a terminal, and a few plain lines anywhere else."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

from councilkit.model.call import Event
from councilkit.model.plan import Plan
from councilkit.support.text import one_line, usd
from councilkit.surfaces.terminal.output import console, err, is_terminal

if TYPE_CHECKING:
    from rich.console import Console, ConsoleOptions, RenderResult

_SPINNER = "⠋⠙⠹⠸⠼⠴⠦⠧⠇⠏"
# State -> its mark and its style. A state without a mark spins.
_LOOKS = {
    "waiting": ("·", "dim"),
    "thinking": ("", "cyan"),
    "writing": ("", "cyan"),
    "retrying": ("↻", "yellow"),
    "done": ("✓", "green"),
    "reused": ("✓", "green"),
    "flawed": ("!", "yellow"),
    "lost": ("✗", "red"),
    "stopped": ("-", "dim"),
}
_STATES = {"started": "thinking", "retry": "retrying"}
_STATE_WIDTH = max(map(len, _LOOKS))


@contextmanager
def watch(plan: Plan) -> Iterator[Callable[[Event], None]]:
    if not is_terminal(sys.stderr):
        yield _plain_lines()
        return
    from rich.live import Live
    from rich.text import Text

    board = _Board(plan)
    live = Live(board, console=console(stderr=True), refresh_per_second=10, redirect_stdout=False)

    def on_event(event: Event) -> None:
        board.take(event)
        with suppress(OSError):  # a terminal that has gone must not end a run that is being paid for
            if not live.is_started:  # until the first call, a download may be drawing its own progress
                live.console.line()
                live.start(refresh=True)
            if event.kind in ("retry", "lost", "note", "found"):
                live.console.print(Text(_sentence(event), style="red" if event.kind == "lost" else "dim"))

    try:
        yield on_event
    finally:
        with suppress(OSError):
            if live.is_started:
                live.stop()
                live.console.line()


def _sentence(event: Event) -> str:
    if not event.role:
        return one_line(event.text)
    subject = f"{event.role} was lost" if event.kind == "lost" else event.role
    return one_line(f"{subject}: {event.text}")


def _plain_lines() -> Callable[[Event], None]:
    phases: set[str] = set()

    def on_event(event: Event) -> None:
        if event.phase and event.phase not in phases:
            phases.add(event.phase)
            err(f"{event.phase.capitalize()}... ({usd(event.spent_usd)} spent so far)")
        if event.kind in ("retry", "lost", "note", "found"):
            err(f"  {_sentence(event)}")

    return on_event


@dataclass
class _SeatLine:
    """A seat's latest call."""

    role: str
    model: str
    phase: str = ""
    state: str = "waiting"
    started: float | None = None  # while its clock runs
    stopped_at: float = 0
    tokens: int = 0

    @property
    def seconds(self) -> float:
        started = self.started  # read once: the display has a thread of its own
        return self.stopped_at if started is None else time.monotonic() - started

    def stop(self, state: str) -> None:
        self.stopped_at, self.started, self.state = self.seconds, None, state


class _Board:
    def __init__(self, plan: Plan) -> None:
        self._ceiling = plan.ceiling_usd
        self._lines = {seat.role: _SeatLine(one_line(seat.role), one_line(seat.model.id)) for seat in plan.seats}
        self._phase_width = max(len(call.prompt.phase) for call in plan.planned)
        self._by_relay = {seat.role for seat in plan.seats if seat.route.transport.by_relay}
        self._spent = plan.spent_usd
        self._started = time.monotonic()

    def take(self, event: Event) -> None:
        if event.kind in ("note", "found"):
            return
        self._spent = event.spent_usd
        if event.kind == "ended":
            for line in self._lines.values():
                if line.state in ("waiting", "thinking", "writing", "retrying") and line.role not in self._by_relay:
                    line.stop("stopped")
            return
        line = self._lines[event.role]
        if event.phase != line.phase:
            line.phase, line.started, line.stopped_at, line.tokens = event.phase, None, 0, 0
        if event.kind == "text":
            line.tokens = event.tokens
            if event.text:
                line.state = "writing"
        elif event.kind == "done":
            line.tokens = event.tokens
            line.stop("flawed" if event.text else "done")
        elif event.kind in ("lost", "reused"):
            line.stop(event.kind)
        else:
            line.state, line.tokens = _STATES.get(event.kind, event.kind), 0
            if event.kind == "started" and line.started is None:  # the clock runs on through a retry
                line.started = time.monotonic()

    def __rich_console__(self, console: "Console", options: "ConsoleOptions") -> "RenderResult":
        from rich.text import Text

        widths = self._widths(options.max_width)
        gap = "  " if widths["model"] else " "
        spinner = _SPINNER[int(time.monotonic() * 10) % len(_SPINNER)]
        for line in self._lines.values():
            mark, style = _LOOKS[line.state]
            unit = " tokens" if widths["model"] else " tok"
            cells = {
                "role": Text(line.role, "bold"),
                "model": Text(line.model, "dim"),
                "phase": Text(line.phase),
                "state": Text(line.state, style),
                "time": Text(_clock(line.seconds).rjust(widths["time"]) if line.seconds else ""),
                "tokens": Text(f"{line.tokens:,}{unit}".rjust(widths["tokens"]) if line.tokens else "", "dim"),
            }
            for name, cell in cells.items():
                cell.truncate(max(widths[name], 1), overflow="ellipsis", pad=True)
            row = Text(gap).join(cell for name, cell in cells.items() if widths[name])
            yield Text.assemble((mark or spinner, style), " ", row, no_wrap=True, overflow="crop")
        elapsed = _clock(time.monotonic() - self._started)
        rest = f" spent, ceiling {usd(self._ceiling)}, {elapsed}"
        yield Text.assemble("  ", (usd(self._spent), "bold"), (rest, "dim"), no_wrap=True, overflow="ellipsis")

    def _widths(self, room: int) -> dict[str, int]:
        """The columns' widths, fixed for the run so that nothing jumps. A narrow terminal loses the model first."""
        from rich.cells import cell_len

        widths = {
            "role": min(max(cell_len(line.role) for line in self._lines.values()), 24, max(room // 4, 10)),
            "model": min(max(cell_len(line.model) for line in self._lines.values()), 28),
            "phase": self._phase_width,
            "state": _STATE_WIDTH,
            "time": len("10:00"),
            "tokens": len("16,000 tokens"),
        }
        if sum(width + 2 for width in widths.values()) <= room:
            return widths
        widths |= {"model": 0, "tokens": len("16,000 tok")}
        for spared in ("tokens", "phase"):
            if sum(width + 1 for width in widths.values() if width) + 1 > room:
                widths[spared] = 0
        return widths


def _clock(seconds: float) -> str:
    return f"{int(seconds) // 60}:{int(seconds) % 60:02}"
