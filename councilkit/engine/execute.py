"""The half of a run that spends: from a plan to a record and a packet."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

from councilkit import providers
from councilkit.briefing import search
from councilkit.calls import journal as journals
from councilkit.calls.journal import Journal
from councilkit.calls.pacing import RequestLimits
from councilkit.engine import monthly
from councilkit.engine.deliberate import deliberate
from councilkit.engine.filing import file_packet
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.call import Event, OnEvent
from councilkit.model.record import Record
from councilkit.support.errors import Failed
from councilkit.support.text import count, usd
from councilkit.support.threads import in_thread

Deliver = Callable[[Record], None]


async def execute(
    planned: PlannedRun,
    limits: RequestLimits,
    on_event: OnEvent,
    open_journal: Callable[[dict[str, Any]], Journal],
    deliver: Deliver = lambda record: None,
) -> Record:
    plan = planned.plan
    await providers.warm_up([call.seat for call in plan.planned if not call.saved])
    results = planned.saved.search
    if plan.brief.search and results is None:
        found = await in_thread(partial(search.run_search, plan.brief.search))
        results = [{key: planned.guard.mask(text) for key, text in row.items()} for row in found]

    with monthly.opened(planned, open_journal) as (planned, journal):
        with _accounted(journal, on_event):
            if results and journal.search is None:
                journal.searched(results)
            record, verdicts = await deliberate(planned, journal, limits, on_event)
            record = file_packet(planned, record, journal)
            redo = verdicts if record.lacks_verdict else []
            journal.finish(record.to_json(), record.markdown, redo)
        for earlier in journals.unfinished(journal.digest) if planned.request.fresh else ():
            if earlier.has_lineup(plan.seats):
                earlier.retire()
                earlier.close()
        deliver(record)
        if not redo:
            journal.retire()
    await _outlast_interrupt()
    return record


@contextmanager
def _accounted(journal: Journal, on_event: OnEvent) -> Iterator[None]:
    """However the attempt ends, say what it spent."""
    before = journal.spent_at_most
    try:
        yield
    except Failed as error:
        error.aftermath = _what_is_saved(journal)
        raise
    finally:
        if journal.trouble:
            on_event(Event(kind="note", text=journal.trouble))
        on_event(Event(kind="ended", spent_usd=journal.spent, at_most_usd=journal.spent_at_most - before))


async def _outlast_interrupt() -> None:
    """A Ctrl-C that came while the packet was being written must not report a finished run as one to resume."""
    try:
        await asyncio.sleep(0)
    except asyncio.CancelledError:
        if task := asyncio.current_task():
            task.uncancel()


def _what_is_saved(journal: Journal) -> str:
    answered = sum(not charge.failure for charge in journal.charges)
    if journal.trouble or not answered:
        return f"{usd(journal.spent)} was spent."
    saved = count(answered, "finished call")
    return f"Saved: {saved}, {usd(journal.spent)} spent. The same command pays only for the rest."
