"""This user's runs, finished or not, from the journal."""

import shlex
from datetime import datetime, timedelta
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

_SUMMARY = ("id", "started", "state", "topic", "mode", "decision", "saved_calls", "cost_usd", "cwd", "packet")
_SUMMARY_OF_UNFINISHED = ("finish_with", "finish_needs", "waiting")


class HistoryEntry:
    """One run, as its journal has it. Only a `whole` entry keeps the record and the packet's text."""

    def __init__(self, path: Path, *, whole: bool) -> None:
        saved = journal.read(path)
        about, ending = saved.about, saved.ending or {}
        if not (about or ending or saved.charges):
            raise BadInput(f"{path} holds no line of a journal.")
        record: dict[str, Any] = ending.get("record") or {}
        self.id = saved.id
        self.started: str = about.get("started", "")
        self.state = _state(path, saved)
        # This is also true of a degraded run whose chair can be asked again.
        self.unfinished = path.parent.name == "unfinished" and self.state != "running"
        self.topic: str = about.get("topic", "")
        self.mode: str = about.get("mode", "")
        self.cwd: str = about.get("cwd", "")
        self.command: list[str] = about.get("command") or []
        self.saved_calls = saved.answers
        self.cost_usd = saved.spent
        self.waiting = saved.waiting if self.state == "waiting" else []
        self.decision: str | None = record.get("decision")
        self.conclusion = " ".join(record.get(key) or "" for key in ("decision", "tldr", "recommendation"))
        self.packet: str | None = record.get("packet")
        self.record = record if whole and ending else None
        self.markdown: str | None = ending.get("markdown") if whole else None
        self.finish_with: str | None = None  # for an unfinished run that began on a command line
        self.finish_needs: list[str] = []  # what that command lacks, because it is never stored
        if self.command and self.state in ("unfinished", "waiting"):
            self.finish_with = f"cd {shlex.quote(self.cwd)} && {shlex.join(self.command)}"
            if about.get("piped"):
                self.finish_needs.append("Pipe the same text into it.")
            if any(MASK in word for word in self.command):
                self.finish_needs.append(f"Put your own text back in place of {MASK}.")

    def to_json(self) -> dict[str, Any]:
        """The run's summary, without the debate itself."""
        return {name: jsonable(getattr(self, name)) for name in _SUMMARY + _SUMMARY_OF_UNFINISHED}


def _state(path: Path, saved: journal.Journal) -> str:
    if saved.ending:
        return "degraded" if saved.ending["record"].get("degraded") else "finished"
    if journal.is_running(path):
        return "running"
    if path.parent.name != "unfinished":
        return "replaced"  # by a fresh run
    return "waiting" if saved.waiting else "unfinished"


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
    """Every run, newest first, and a message for each that cannot be read. `find` gives a run's record and packet."""
    entries, problems = [], []
    for path in journal.every_run():
        try:
            entries.append(HistoryEntry(path, whole=False))
        except FileNotFoundError:  # it finished, and moved, just now
            continue
        except (BadInput, OSError) as error:
            problems.append(str(error))
    return entries, problems


def find(run_id: str) -> HistoryEntry:
    for path in journal.every_run():
        if journal.run_id(path) == run_id.strip():
            return HistoryEntry(path, whole=True)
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
