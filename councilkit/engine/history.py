"""This user's runs, finished or not, from the journal."""

import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from councilkit.calls import journal, spend
from councilkit.decisions.decisions import Decisions
from councilkit.engine import pending
from councilkit.model.request import Request
from councilkit.packets.packet import Packet, parse_packet
from councilkit.secrets.guard import MASK
from councilkit.support.errors import BadInput
from councilkit.support.jsonable import jsonable


@dataclass(kw_only=True)
class HistoryEntry:
    id: str
    started: str
    state: str  # finished, degraded, running, waiting (for relay seats), unfinished, or replaced (by a fresh run)
    topic: str
    mode: str
    decision: str | None
    saved_calls: int
    cost_usd: Decimal
    cwd: str
    packet: str | None
    finish_with: str | None  # for an unfinished run that began on a command line
    finish_needs: list[str]  # what that command lacks, because it is never stored
    waiting: list[dict[str, str]]
    conclusion: str = field(repr=False)  # its decision, TL;DR and recommendation, for a search
    command: list[str] = field(repr=False)
    record: dict[str, Any] | None = field(repr=False)
    markdown: str | None = field(repr=False)
    unfinished: bool = field(default=False, repr=False)  # also a degraded run whose chair can be asked again

    def to_json(self) -> dict[str, Any]:
        """The run's summary, without the debate itself."""
        private = ("conclusion", "command", "record", "markdown", "unfinished")
        return {key: jsonable(value) for key, value in vars(self).items() if key not in private}


def open_packet(decisions: Decisions, typed: str, *, anywhere: bool = True) -> Packet:
    """A packet or an ADR by its path or slug, or the packet of a finished run by the run's id."""
    if not is_run_id(typed):
        return decisions.library.find(typed, anywhere=anywhere)
    run = find(typed)
    if run.markdown is None:
        raise BadInput(f"Run {run.id} is {run.state}, so it has no result yet.")
    return parse_packet(run.markdown, f"run {run.id}")


def is_run_id(typed: str) -> bool:
    return bool(journal.RUN_ID.fullmatch(typed.strip()))


def runs() -> tuple[list[HistoryEntry], list[str]]:
    """Newest first, and a message for each that cannot be read. `find` gives a run's record and packet."""
    found, problems = [], []
    for path in journal.every_run():
        try:
            found.append(_read(path, whole=False))
        except FileNotFoundError:  # it finished, and moved, just now
            continue
        except (BadInput, OSError) as error:
            problems.append(str(error))
    return found, problems


def find(run_id: str) -> HistoryEntry:
    for path in journal.every_run():
        if journal.run_id(path) == run_id.strip():
            return _read(path, whole=True)
    raise BadInput(f"There is no run {run_id}. `council history` lists them.")


class NotKept(BadInput):
    """The run's request was not saved: it could have held a secret, or an older council began it."""


def saved_request(run_id: str) -> Request:
    """What an unfinished run was asked."""
    run = find(run_id)
    if run.state == "running":
        raise BadInput(f"Run {run.id} is running in another process.")
    if not run.unfinished:
        raise BadInput(f"Run {run.id} is {run.state}, so there is nothing to resume. See `council show {run.id}`.")
    if not Path(run.cwd).is_dir():
        raise BadInput(f"Run {run.id} began in {run.cwd}, which is gone.")
    if request := pending.kept_request(run.id):
        return request
    how = " ".join([f"To finish it: {run.finish_with}", *run.finish_needs]) if run.finish_with else "Make it again."
    raise NotKept(f"The request of run {run.id} was not kept. {how}")


def prune(days: int) -> int:
    """Remove the runs that have not been touched for so many days. Packets are never removed."""
    cutoff, removed = (datetime.now() - timedelta(days=days)).timestamp(), 0
    for path in journal.every_run():
        try:
            if path.stat().st_mtime <= cutoff and not journal.is_running(path):
                spend.remember(path)
                path.unlink()
                journal.remove_lock(path)
                removed += 1
        except FileNotFoundError:
            continue
        except OSError as error:
            raise BadInput(f"{path} cannot be removed: {error.strerror}.") from None
    pending.sweep()
    return removed


def _state(path: Path, result: dict[str, Any]) -> str:
    if result:
        return "degraded" if result["record"].get("degraded") else "finished"
    if journal.is_running(path):
        return "running"
    return "unfinished" if path.parent.name == "unfinished" else "replaced"


def _lacking(about: dict[str, Any]) -> Iterator[str]:
    if about.get("piped"):
        yield "Pipe the same text into it."
    if any(MASK in word for word in about["command"]):
        yield f"Put your own text back in place of {MASK}."


def _read(path: Path, *, whole: bool) -> HistoryEntry:
    saved = journal.read(path)
    about, result = saved.about, saved.ending or {}
    record = result.get("record") or {}
    if not (about or result or saved.charges):
        raise BadInput(f"{path} holds no line of a journal.")
    state = _state(path, result)
    state = "waiting" if state == "unfinished" and saved.waiting else state
    command = about.get("command") if state in ("unfinished", "waiting") else None
    return HistoryEntry(
        id=saved.id,
        started=about.get("started", ""),
        state=state,
        topic=about.get("topic", ""),
        mode=about.get("mode", ""),
        decision=record.get("decision"),
        saved_calls=saved.answers,
        cost_usd=saved.spent,
        cwd=about.get("cwd", ""),
        packet=record.get("packet"),
        finish_with=f"cd {shlex.quote(about['cwd'])} && {shlex.join(command)}" if command else None,
        finish_needs=list(_lacking(about)) if command else [],
        waiting=saved.waiting if state == "waiting" else [],
        conclusion=" ".join(record.get(key) or "" for key in ("decision", "tldr", "recommendation")),
        command=about.get("command") or [],
        record=record if whole and result else None,
        markdown=result.get("markdown") if whole else None,
        unfinished=path.parent.name == "unfinished" and state != "running",
    )
