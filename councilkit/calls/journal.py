"""The journal: one JSON line for each thing that happened in a run, on disk before the run goes on.

An unfinished run is `runs/unfinished/<digest>.<id>.jsonl`, and a run with the same digest can continue it.
Once its result is delivered it moves to `runs/<id>.jsonl`, where it is history. Only a review reuses its answers.
docs/format.md has the lines.
"""

import os
import re
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import asdict, dataclass, field
from datetime import datetime
from decimal import Decimal
from hashlib import sha256
from pathlib import Path
from typing import Any

from filelock import BaseFileLock, FileLock, Timeout

from councilkit.calls import json_lines
from councilkit.model.call import CallResult, Charge
from councilkit.model.exploring import Found, Served
from councilkit.model.plan import Prompt
from councilkit.model.seat import CHAIR, ZERO, Seat, Usage
from councilkit.support.errors import BadInput
from councilkit.support.files import state_dir
from councilkit.support.jsonable import read_as

FORMAT = 1
RUN_ID = re.compile(r"\d{8}-\d{6}-[0-9a-f]{6}")


def new_run_id() -> str:
    return f"{datetime.now():%Y%m%d-%H%M%S}-{os.urandom(3).hex()}"


def digest(parts: Iterable[object]) -> str:
    return sha256("\0".join(map(str, parts)).encode(errors="replace")).hexdigest()[:32]


def lineup(seats: Sequence[Seat]) -> dict[str, str]:
    return {seat.role: f"{seat.model.full_name} {seat.effort or ''}".strip() for seat in seats}


def call_key(seat: Seat, prompt: Prompt) -> str:
    """A digest of all that shapes a call's answer. Not the token cap, which moves with the money that is left."""
    who = [] if prompt.interim else [seat.model.family, seat.model.id, seat.effort, seat.route.wire_model]
    who += [] if prompt.interim or seat.temperature is None else [str(seat.temperature)]
    return digest([seat.role, *who, seat.route.repository, prompt.system, prompt.shared_hash, prompt.task])


@dataclass
class Filing:
    """The files that an attempt set out to write."""

    packet: str
    markdown: str
    adr: str | None = None
    adr_markdown: str | None = None  # None if the ADR was left as a person had edited it


@dataclass
class Journal:
    """What a run has on disk. A new one has no path until `open`."""

    digest: str
    path: Path | None = None
    about: dict[str, Any] = field(default_factory=dict)
    results: dict[str, CallResult] = field(default_factory=dict)
    search: list[dict[str, str]] | None = None
    ending: dict[str, Any] | None = None
    kept: dict[str, Any] = field(default_factory=dict)
    waiting: list[dict[str, str]] = field(default_factory=list)  # the relay seats that the last attempt stopped for
    settled_losses: set[str] = field(default_factory=set)  # relay prompts were written without these calls
    trouble: str = ""  # why it could no longer be written
    _filings: list[Filing] = field(default_factory=list)
    _charges: dict[int, Charge] = field(default_factory=dict)
    _at_most: dict[int, Decimal] = field(default_factory=dict)
    _in_flight: set[int] = field(default_factory=set)  # sent by this process, and not settled yet
    _lock: BaseFileLock | None = None

    @property
    def id(self) -> str:
        assert self.path
        return run_id(self.path)

    @property
    def answers(self) -> int:
        return sum(not result.failure for result in self.results.values())

    def is_of(self, seats: Sequence[Seat]) -> bool:
        """Whether every role that has answered in this journal is one of these seats."""
        return {result.role for result in self.results.values() if not result.failure} <= {seat.role for seat in seats}

    def has_lineup(self, seats: Sequence[Seat]) -> bool:
        """Whether the run had exactly these seats. An early journal lists none, so its charges are compared."""
        if "lineup" in self.about:
            return bool(self.about["lineup"] == lineup(seats))
        called = {(charge.role, charge.model) for charge in self.charges if charge.role != CHAIR}
        return called == {(seat.role, seat.model.id) for seat in seats if seat.role != CHAIR}

    @property
    def charges(self) -> tuple[Charge, ...]:
        return tuple(self._charges.values())

    @property
    def spent(self) -> Decimal:
        return sum((charge.cost_usd for charge in self._ended_tries().values()), ZERO)

    @property
    def spent_at_most(self) -> Decimal:
        """The most that the run may have spent. A try with no reported usage counts at its worst case."""
        uncounted = ((entry, charge) for entry, charge in self._ended_tries().items() if charge.basis == "estimated")
        return self.spent + sum(max(self._at_most.get(at, ZERO) - charge.cost_usd, ZERO) for at, charge in uncounted)

    def _ended_tries(self) -> dict[int, Charge]:
        return {entry: charge for entry, charge in self._charges.items() if entry not in self._in_flight}

    def open(self, about: Mapping[str, Any], new_id: str) -> "Journal":
        """Take the run for this process. Another process may have taken or advanced it since the plan was made."""
        try:
            # `is_running` holds the lock for an instant, so a look at the history must not be taken for a run.
            lock = _take(self.path, patience=0.2) if self.path else None
            if lock and self.path and self.path.exists():
                journal = read(self.path)
                journal.forget_losses(but=self.results)
                borrowed = {}
            else:
                if lock:
                    lock.release()
                for folder in (state_dir(), _runs(), _runs() / "unfinished"):
                    folder.mkdir(mode=0o700, parents=True, exist_ok=True)
                path = _runs() / "unfinished" / f"{self.digest}.{new_id}.jsonl"
                journal, borrowed, lock = Journal(self.digest, path, results=self.results), self.results, _take(path)
        except OSError as error:
            raise BadInput(_cannot_save(error)) from None
        journal._lock = lock
        started = datetime.now().isoformat(timespec="seconds")
        journal._append(kind="run", format=FORMAT, started=started, digest=self.digest, **about)
        for name, value in self.kept.items():
            if name not in journal.kept:
                journal.keep(name, value)
        for key, result in borrowed.items():
            journal._append(kind="borrowed", key=key, turn=asdict(result))
        if journal.trouble:
            journal.close()
            raise BadInput(journal.trouble)
        return journal

    @property
    def own_packet(self) -> tuple[Path, str] | None:
        """The packet of an earlier attempt and its text, if it is on disk as it was written."""
        written = ((Path(filing.packet), filing.markdown) for filing in reversed(self._filings))
        return next((packet for packet in written if _holds(*packet)), None)

    def own_adr(self, packet: Path) -> Path | None:
        """The ADR that an earlier attempt filed with the packet that is now at this path."""
        for filing in reversed(self._filings):
            if filing.adr and _holds(packet, filing.markdown) and Path(filing.adr).is_file():
                return Path(filing.adr)
        return None

    def wrote(self, adr: Path) -> bool:
        """Whether this ADR is on disk as an earlier attempt wrote it."""
        return any(_holds(adr, filing.adr_markdown) for filing in self._filings if filing.adr_markdown)

    def files(self, filing: Filing) -> None:
        """Note the files that are about to be written, so that after a kill the next attempt recognises them."""
        self._filings.append(filing)
        self._append(kind="filing", files=asdict(filing))

    def forget_losses(self, but: Container[str] = ()) -> None:
        """Drop the saved failures, so that the seats which an earlier attempt lost are asked again."""
        self.results = {key: result for key, result in self.results.items() if not result.failure or key in but}

    def searched(self, results: list[dict[str, str]]) -> None:
        self.search = results
        self._append(kind="search", results=results)

    def served(self, name: str) -> Served:
        """What seats were given in the round that was kept under this name."""
        return tuple(read_as(Found, row) for row in self.kept[name])

    def keep(self, name: str, value: Any) -> None:
        """Save something that later prompts are built from, and that could differ if it were fetched again."""
        self.kept[name] = value
        self._append(kind="kept", name=name, value=value)

    @property
    def cleared(self) -> set[str]:
        """The files that what is kept may tell of."""
        return {file for name, files in self.kept.items() if name.startswith("cleared ") for file in files}

    def keep_cleared(self, files: set[str]) -> None:
        if new := sorted(files - self.cleared):
            self.keep(f"cleared {digest(new)}", new)

    def waits_for(self, seats: list[dict[str, str]]) -> None:
        self._append(kind="waiting", seats=seats)

    def sent(self, provisional: Charge, at_most: Decimal) -> int:
        entry = max(self._charges, default=0) + 1
        self._charges[entry] = provisional
        self._at_most[entry] = at_most
        self._in_flight.add(entry)
        self._append(kind="sent", entry=entry, charge=asdict(provisional), at_most_usd=at_most)
        return entry

    def settled(self, entry: int, charge: Charge, key: str, step: int, result: CallResult | None) -> None:
        self._charges[entry] = charge
        self._in_flight.discard(entry)
        self._append(
            kind="settled", entry=entry, charge=asdict(charge), key=key, step=step, turn=result and asdict(result)
        )

    def lost(self, key: str, step: int, result: CallResult) -> None:
        self._append(kind="lost", key=key, step=step, turn=asdict(result))

    def finish(self, record: Mapping[str, Any], markdown: str, redo: Sequence[str]) -> None:
        """Save the result. Until `retire`, the run can be resumed, and then makes the calls in `redo` again."""
        self._append(kind="finished", record=record, markdown=markdown, redo=redo)

    def retire(self) -> None:
        assert self.path
        with suppress(OSError):
            self.path.replace(_runs() / self.path.name.partition(".")[2])

    def close(self) -> None:
        if self._lock:
            self._lock.release()
            self._lock = None
        if self.path and not self.path.exists():
            remove_lock(self.path)

    def _append(self, **line: Any) -> None:
        assert self.path
        try:
            json_lines.append(self.path, line, sync=line["kind"] in ("settled", "filing", "finished"))
        except OSError as error:  # going on is the best chance left for what has been paid for
            self.trouble = _cannot_save(error)


def _holds(path: Path, text: str) -> bool:
    with suppress(OSError):
        return path.is_file() and path.read_bytes() == text.encode()
    return False


def _cannot_save(error: OSError) -> str:
    return f"Paid work cannot be saved in the state folder ({error.strerror}). Set COUNCIL_HOME to another."


def read(path: Path) -> Journal:
    journal = Journal(path.name.partition(".")[0], path)
    losses: list[tuple[int, str, CallResult]] = []
    for line in json_lines.read(path):
        with suppress(*json_lines.TORN):
            if line["kind"] == "run":
                if line["format"] > FORMAT:
                    raise BadInput(
                        f"{path} has journal format {line['format']}, from a newer council. Upgrade to open it."
                    )
                journal.about = line | {"started": journal.about.get("started", line["started"])}
                losses.clear()  # nothing was built on them, so this attempt asked those seats again
                journal.waiting = []
            elif line["kind"] == "kept":
                journal.kept[line["name"]] = line["value"]
            elif line["kind"] == "waiting":
                journal.waiting = line["seats"]
                journal.results |= {key: result for _, key, result in losses}
                journal.settled_losses |= {key for _, key, _ in losses}
            elif line["kind"] == "search":
                journal.search = line["results"]
            elif line["kind"] == "filing":
                journal._filings.append(Filing(**line["files"]))
            elif line["kind"] == "finished":
                journal.ending = line
                if not journal._filings and (packet := line["record"].get("packet")):  # from before `filing` lines
                    journal._filings.append(Filing(packet, line["markdown"]))
                for key in line.get("redo", ()):
                    journal.results.pop(key, None)
            elif line["kind"] == "borrowed":
                journal.results[line["key"]] = CallResult(**line["turn"])
            elif line["kind"] == "lost":
                losses.append((line["step"], line["key"], CallResult(**line["turn"])))
            else:  # `sent` or `settled`
                paid = line["charge"]
                exact = {"usage": Usage(**paid["usage"]), "cost_usd": Decimal(paid["cost_usd"])}
                journal._charges[line["entry"]] = Charge(**paid | exact)
                if "at_most_usd" in line:
                    journal._at_most[line["entry"]] = Decimal(line["at_most_usd"])
                if line.get("turn"):
                    journal.results[line["key"]] = CallResult(**line["turn"])
                    # A seat stays lost once a later phase was paid for without it: its return would void that phase.
                    journal.results |= {key: result for step, key, result in losses if step < line["step"]}
    return journal


def unfinished(digest: str) -> Iterator[Journal]:
    """The runs that can be continued. One that another process is working on is not ours."""
    paths = sorted((_runs() / "unfinished").glob(f"{digest}.*.jsonl"))
    return _readable(path for path in paths if not is_running(path))


def last_answered(digest: str, seats: Sequence[Seat]) -> Journal | None:
    """The newest finished run in which these seats were asked this, and nothing went wrong."""
    newest_first = sorted(_runs().glob("*.jsonl"), key=_age, reverse=True)
    for run in _readable(_begun_with(newest_first, digest=digest, lineup=lineup(seats))):
        if run.ending and not run.ending["record"].get("degraded"):
            run.digest = digest  # a finished run's file name no longer has it
            return run
    return None


def last_unfinished(topic: str, cwd: Path) -> Journal | None:
    """The newest unfinished run on this topic in this folder that has answers, whatever its brief."""
    paths = sorted((_runs() / "unfinished").glob("*.jsonl"), key=run_id, reverse=True)
    idle = (path for path in _begun_with(paths, topic=topic, cwd=str(cwd)) if not is_running(path))
    return next((run for run in _readable(idle) if (run.answers or run.waiting) and not run.ending), None)


def _begun_with(paths: Iterable[Path], **about: Any) -> Iterator[Path]:
    """The journals whose first line has these values. No more of them is read."""
    for path in paths:
        with suppress(OSError, *json_lines.TORN), closing(json_lines.read(path)) as lines:
            first: Any = next(lines, {})
            if all(first[key] == value for key, value in about.items()):
                yield path


def _readable(paths: Iterable[Path]) -> Iterator[Journal]:
    for path in paths:
        with suppress(OSError, BadInput):
            yield read(path)


def every_run() -> list[Path]:
    """The journal of every run, the newest first."""
    paths = [*_runs().glob("*.jsonl"), *(_runs() / "unfinished").glob("*.jsonl")]
    return sorted(paths, key=_age, reverse=True)


def _age(path: Path) -> tuple[str, float]:
    """A sort key: the second in which the run began, and then when it was last written."""
    second = run_id(path).rpartition("-")[0]
    with suppress(OSError):
        return second, path.stat().st_mtime
    return second, 0


def run_id(path: Path) -> str:
    return path.stem.rpartition(".")[2]


def is_running(path: Path) -> bool:
    if not path.with_suffix(".lock").exists():
        return False
    try:
        lock = _take(path)
    except OSError:  # a state folder that cannot be written; `open` says so
        return False
    if lock:
        lock.release()
    return lock is None


def _runs() -> Path:
    return state_dir() / "runs"


def _take(path: Path, patience: float = 0) -> BaseFileLock | None:
    """Lock a journal, or return None if another process has. The lock ends with its process, however that ends."""
    lock = FileLock(path.with_suffix(".lock"), mode=0o600, thread_local=False)
    try:
        lock.acquire(timeout=patience)
    except Timeout:
        return None
    return lock


def remove_lock(path: Path) -> None:
    """Delete a journal's lock file. Call it only once the journal has gone from `path`."""
    with suppress(OSError):
        path.with_suffix(".lock").unlink()
