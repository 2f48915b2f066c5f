"""What this user has spent, by month and model: from the journals, and from a ledger of those that were pruned."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from datetime import datetime
from decimal import Decimal
from pathlib import Path
from typing import Any

from councilkit.calls import journal, json_lines
from councilkit.calls.allowance import Allowance
from councilkit.model.seat import ZERO
from councilkit.support.files import state_dir

Spend = dict[str, dict[str, Decimal]]  # by month, such as 2026-12, and then by model
Cost = tuple[str, str, Decimal]  # the month, the model, and dollars
_MAYBE = ""  # in place of a model: what a try whose count never came may have cost, beyond its estimate


def by_month() -> Spend:
    """The spend on each model in each month, the newest month first."""
    spend: Spend = defaultdict(lambda: defaultdict(Decimal))
    for costs, _ in _runs(since=""):
        for month, model, cost in costs:
            if model != _MAYBE:
                spend[month][model] += cost
    return {month: dict(sorted(spend[month].items(), key=lambda item: -item[1])) for month in sorted(spend)[::-1]}


def this_month() -> Allowance:
    """What is spent, and what the runs that are going on may still spend."""
    now, total = f"{datetime.now():%Y-%m}", Allowance()
    for costs, held in _runs(since=now):
        total.held += held
        for month, model, cost in costs:
            if month == now:
                total.charge(ZERO if model == _MAYBE else cost, cost)
    return total


def remember(path: Path) -> None:
    """Copy a journal's costs, and nothing else, to the ledger, so that pruning it frees none of the budget."""
    if costs := _read(path)[0]:
        json_lines.append(_ledger(), {"run": journal.run_id(path), "charges": costs})


def _runs(since: str) -> Iterable[tuple[list[Cost], Decimal]]:
    """Each run's costs, and what it holds. An ended journal that was last written before `since` is not opened."""
    runs = {}
    for line in _lines(_ledger()):
        with suppress(*json_lines.TORN):
            runs[line["run"]] = [(month, model, Decimal(cost)) for month, model, cost in line["charges"]], ZERO
    for path in _journals():
        running = path.parent.name == "unfinished" and journal.is_running(path)
        with suppress(FileNotFoundError):
            if running or f"{datetime.fromtimestamp(path.stat().st_mtime):%Y-%m}" >= since:
                costs, unspent = _read(path)
                if costs or running:
                    runs[journal.run_id(path)] = costs, unspent if running else ZERO
    return runs.values()


def _journals() -> Iterator[Path]:
    """Every journal. One that finishes while we read moves to another folder, so the folders are listed twice."""
    first = journal.every_run()
    yield from first
    yield from set(journal.every_run()) - set(first)


def _read(path: Path) -> tuple[list[Cost], Decimal]:
    """A journal's costs, each dated by its attempt's month, and what is left of the last attempt's ceiling."""
    month, ceiling, worst, tries = "", ZERO, dict[int, Decimal](), {}
    for line in _lines(path):
        with suppress(*json_lines.TORN):
            if line["kind"] == "run":
                month, ceiling = line["started"][:7], Decimal(line.get("may_spend_usd", 0))
            elif "charge" in line and month:
                entry, charge, cost = line["entry"], line["charge"], Decimal(line["charge"]["cost_usd"])
                worst.setdefault(entry, Decimal(line.get("at_most_usd", 0)))
                maybe = worst[entry] - cost if charge.get("basis") == "estimated" else ZERO
                tries[entry] = (month, charge["model"], cost), (month, _MAYBE, maybe)
    costs = [cost for both in tries.values() for cost in both if cost[2] > 0]
    return costs, max(ceiling - sum(cost for _, _, cost in costs), ZERO)


def _lines(path: Path) -> Iterator[Any]:
    with suppress(OSError):
        yield from json_lines.read(path)


def _ledger() -> Path:
    return state_dir() / "spend.ledger"
