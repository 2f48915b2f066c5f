"""The half of a run that spends: from a plan to a record and a packet."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial
from typing import Any

from councilkit import providers
from councilkit.briefing import search
from councilkit.calls import journal as journals
from councilkit.calls.allowance import Allowance
from councilkit.calls.caller import CeilingReached, CeilingTooLow
from councilkit.calls.journal import Journal
from councilkit.calls.pacing import RequestLimits
from councilkit.engine import monthly
from councilkit.engine.deliberate import about, deliberate
from councilkit.engine.filing import file_packet
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.call import Event, OnEvent
from councilkit.model.record import Record
from councilkit.model.seat import ZERO
from councilkit.support.errors import Failed
from councilkit.support.messages import Message
from councilkit.support.text import count, usd
from councilkit.support.threads import in_thread

Deliver = Callable[[Record], None]


async def execute(
    planned: PlannedRun,
    allowance: Allowance,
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

    with _opened(planned, allowance, open_journal) as (planned, journal):
        with _accounted(journal, allowance, on_event):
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
def _opened(
    planned: PlannedRun, allowance: Allowance, open_journal: Callable[[dict[str, Any]], Journal]
) -> Iterator[tuple[PlannedRun, Journal]]:
    """The run, with the ceiling that its allowance and the month leave it now, and its journal, which holds that."""
    with monthly.locked(planned.monthly_budget) as month:
        if refusal := planned.refusal_by(month):
            raise refusal
        tightest, wanted = min(month, allowance, key=lambda one: one.left), planned.may_spend
        ceiling = planned.plan.ceiling_usd - max(wanted - tightest.left, ZERO)
        planned = replace(planned, plan=replace(planned.plan, ceiling_usd=ceiling))
        journal = open_journal(about(planned) | {"may_spend_usd": ceiling if wanted else ZERO})
    try:
        with closing(journal):
            yield planned, journal
    except (CeilingReached, CeilingTooLow) as error:
        if tightest.name and tightest.left <= wanted:
            error.cause = Message(error.cause, f" That is what was left of {tightest.name}.")
            error.remedies, error.field = (tightest.remedy,), None
        raise


@contextmanager
def _accounted(journal: Journal, allowance: Allowance, on_event: OnEvent) -> Iterator[None]:
    """However the attempt ends, say what it spent."""
    spent, before = journal.spent, journal.spent_at_most
    try:
        yield
    except Failed as error:
        error.aftermath = _what_is_saved(journal)
        raise
    finally:
        allowance.charge(journal.spent - spent, journal.spent_at_most - before)
        if journal.trouble:
            on_event(Event(kind="note", text=journal.trouble))
        on_event(Event(kind="ended", spent_usd=journal.spent))


async def _outlast_interrupt() -> None:
    """Swallow a Ctrl-C that came while the packet was written, so that a finished run is reported as finished."""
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
