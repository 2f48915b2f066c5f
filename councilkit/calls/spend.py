"""What this user has spent, by month and model: from the journals, and from a ledger of those that were pruned."""

import json
import os
from collections import defaultdict
from collections.abc import Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from councilkit.calls import journal
from councilkit.model.seat import ZERO
from councilkit.support.files import state_dir

Spend = dict[str, dict[str, Decimal]]  # by month, such as 2026-12, and then by model
_TORN = (ValueError, LookupError, TypeError, ArithmeticError)


def this_month() -> str:
    return f"{datetime.now():%Y-%m}"


def by_month(since: str = "") -> Spend:
    """Newest first. A journal that was last written before the month `since` is not opened."""
    runs = {}
    for line in _lines(_ledger()):
        with suppress(*_TORN):
            runs[line["run"]] = [(month, model, Decimal(cost)) for month, model, cost in line["charges"]]
    for path in _journals():
        with suppress(FileNotFoundError):
            if f"{datetime.fromtimestamp(path.stat().st_mtime):%Y-%m}" >= since and (charges := _charges(path)):
                runs[journal.run_id(path)] = charges
    spend: Spend = defaultdict(lambda: defaultdict(Decimal))
    for month, model, cost in (charge for charges in runs.values() for charge in charges):
        if cost and month >= since:
            spend[month][model] += cost
    return {month: dict(sorted(spend[month].items(), key=lambda item: -item[1])) for month in sorted(spend)[::-1]}


def held_by_running() -> Decimal:
    """What the runs that are going on may still spend."""
    held = ZERO
    for path in journal.every_run():
        if path.parent.name == "unfinished" and journal.is_running(path):
            with suppress(FileNotFoundError):
                running = journal.read(path)
                held += max(Decimal(running.about.get("may_spend_usd", 0)) - running.spent, ZERO)
    return held


def remember(path: Path) -> None:
    """Before a journal is removed, so that pruning never frees a month's budget. No topic or reply is kept."""
    if charges := [charge for charge in _charges(path) if charge[2]]:
        with open(_ledger(), "a", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write("\n" + json.dumps({"run": journal.run_id(path), "charges": charges}, default=str))


def _journals() -> Iterator[Path]:
    """A run that finishes while we read moves to another folder, so look twice."""
    first = journal.every_run()
    yield from first
    yield from set(journal.every_run()) - set(first)


def _charges(path: Path) -> list[tuple[str, str, Decimal]]:
    """Each belongs to the month in which its attempt began."""
    month, charges = "", {}
    for line in _lines(path):
        with suppress(*_TORN):
            if line["kind"] == "run":
                month = line["started"][:7]
            elif "charge" in line and month:
                charges[line["entry"]] = month, line["charge"]["model"], Decimal(line["charge"]["cost_usd"])
    return list(charges.values())


def _lines(path: Path) -> Iterator[Any]:
    with suppress(OSError), path.open("rb") as file:
        for raw in file:
            with suppress(ValueError):
                yield json.loads(raw)


def _ledger() -> Path:
    return state_dir() / "spend.ledger"
