"""The one way to plan a run and carry it out. `prepare` is the half that spends nothing, and this is the other."""

import asyncio
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cache, partial
from typing import Any

from councilkit import providers
from councilkit.briefing import search
from councilkit.calls import journal as journals
from councilkit.calls.allowance import Allowance
from councilkit.calls.caller import Caller, CeilingReached, CeilingTooLow
from councilkit.calls.journal import Journal, call_key, new_run_id
from councilkit.calls.pacing import RequestLimits
from councilkit.debate.floor import Floor
from councilkit.debate.protocols import hold
from councilkit.debate.sandbox import BrokenPrompt
from councilkit.engine import monthly, pending
from councilkit.engine.fetching import fetch_pages, keep_first_look, serving, with_fetched
from councilkit.engine.filing import file_packet
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.prepare import prepare
from councilkit.engine.recording import make_record
from councilkit.engine.relay import Relay, Waiting
from councilkit.experiments.laboratory import with_experiments
from councilkit.model.call import CallResult, Event, OnEvent
from councilkit.model.plan import Prompt
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.model.seat import CHAIR, ZERO, Seat
from councilkit.packets.render import load_templates
from councilkit.support.errors import Failed
from councilkit.support.messages import Message, Wording, worded
from councilkit.support.text import count, usd
from councilkit.support.threads import in_background, in_thread

OpenJournal = Callable[[dict[str, Any]], Journal]  # it is given what the journal keeps of the attempt


class Engine:
    """Plans and carries out runs. `wording` is the surface's, for the warnings in plans, events and records."""

    def __init__(self, wording: Wording) -> None:
        self.wording = wording
        self._request_limits = RequestLimits()

    def plan(self, request: Request, *, dry_run: bool) -> PlannedRun:
        """Plan a run. This spends nothing, but blocks: it reads files and may wait for 1Password."""
        return prepare(request, self.wording, dry_run=dry_run)

    async def execute(
        self,
        planned: PlannedRun,
        on_event: OnEvent = lambda event: None,
        deliver: Callable[[Record], None] = lambda record: None,
        *,
        allowance: Allowance | None = None,
        open_journal: OpenJournal | None = None,
    ) -> Record:
        """The debate, the packet, then `deliver`. Until that returns, another attempt reuses every finished call.

        `allowance` is the run's share of a larger one, and is charged what the run spends.
        """
        if planned.refusal:
            raise planned.refusal
        plan, allowance = planned.plan, allowance or Allowance()
        await fetch_pages(plan.brief, planned.saved, planned.guard, on_event)
        await providers.warm_up([call.seat for call in plan.planned if not call.saved])
        results = planned.saved.search
        if plan.brief.search and results is None:
            found = await in_thread(partial(search.run_search, plan.brief.search))
            results = [{key: planned.guard.mask(text) for key, text in row.items()} for row in found]

        open_journal = open_journal or partial(planned.saved.open, new_id=new_run_id())
        with _opened(planned, allowance, open_journal) as (planned, journal):
            with _accounted(journal, allowance, on_event):
                if results and journal.search is None:
                    journal.searched(results)
                record, verdict_calls = await self._deliberate(planned, journal, on_event)
                record = file_packet(planned, record, journal)
                redo = verdict_calls if record.lacks_verdict else []
                journal.finish(record.to_json(), record.markdown, redo)
            for earlier in journals.unfinished(journal.digest) if planned.request.fresh else ():
                if earlier.has_lineup(plan.seats):
                    earlier.retire()
                    earlier.close()
            deliver(record)
            if not redo:
                journal.retire()
        await _outlast_interrupt()
        pending.sweep()
        return record

    async def _deliberate(self, planned: PlannedRun, journal: Journal, on_event: OnEvent) -> tuple[Record, list[str]]:
        """The record, and the keys of the calls that asked for the verdict."""
        plan, request, guard = planned.plan, planned.request, planned.guard
        load_templates_once = cache(partial(in_background, load_templates))

        def tell(event: Event) -> None:
            if event.kind == "text":  # the calls are out, so there is time to spare
                load_templates_once()
            on_event(replace(event, text=worded(event.text, planned.wording)))

        timeout = None if request.timeout is None else float(request.timeout)
        caller = Caller(plan, journal, self._request_limits, timeout, guard.mask, tell)
        relay = Relay(journal, guard, tell, planned.kind.given)
        verdict_calls: list[str] = []

        async def ask(seat: Seat, prompt: Prompt) -> CallResult:
            if seat.role == CHAIR and not prompt.interim:
                verdict_calls.append(call_key(seat, prompt))
            if seat.route.transport.by_relay:
                return relay.ask(seat, prompt, floor.brief)
            return await caller.ask(seat, prompt)

        if not (request.allow_secrets or request.trial):  # no secret is stored; `eval` resumes its own
            pending.keep_request(journal.id, planned.kind.given)
        keep_first_look(plan.brief, planned.repository, journal)
        floor = Floor(with_fetched(plan.brief, journal), plan.seats, ask, planned.rounds)
        fetch = with_experiments(serving(planned.repository, journal, tell), planned.laboratory, journal, tell)
        try:
            await hold(planned.protocol, floor, fetch)
        except Waiting:
            raise relay.stop() from None
        except BrokenPrompt as error:  # on a real reply, where the rehearsal's went through
            raise Failed(error.cause, *error.remedies) from None
        floor.notes += relay.notes
        await asyncio.wrap_future(load_templates_once())
        return make_record(planned, floor, journal, relay.late), verdict_calls


@contextmanager
def _opened(
    planned: PlannedRun, allowance: Allowance, open_journal: OpenJournal
) -> Iterator[tuple[PlannedRun, Journal]]:
    """Lower the run's ceiling to what its allowance and the month leave it now, and open its journal with that."""
    with monthly.locked(planned.monthly_budget) as month:
        if refusal := planned.refusal_by(month):
            raise refusal
        tightest, wanted = min(month, allowance, key=lambda limit: limit.left), planned.may_spend
        ceiling = planned.plan.ceiling_usd - max(wanted - tightest.left, ZERO)
        planned = replace(planned, plan=replace(planned.plan, ceiling_usd=ceiling))
        journal = open_journal(_about(planned) | {"may_spend_usd": ceiling if wanted else ZERO})
    try:
        with closing(journal):
            yield planned, journal
    except (CeilingReached, CeilingTooLow) as error:
        if tightest.name and tightest.left <= wanted:
            error.cause = Message(error.cause, f" That is what was left of {tightest.name}.")
            error.remedies, error.field = (tightest.remedy,), None
        raise


def _about(planned: PlannedRun) -> dict[str, Any]:
    """What the journal keeps of each attempt."""
    plan, mask = planned.plan, planned.guard.mask
    return {
        "topic": plan.brief.topic,
        "mode": plan.mode,
        "cwd": str(planned.request.cwd),
        "command": list(map(mask, planned.request.command)),
        "piped": plan.brief.piped,
        "prior": list(map(mask, plan.prior)),
        "today": plan.brief.today,
        "words": plan.members[0].words,
        "lineup": journals.lineup(plan.seats),
        "hosts": plan.hosts,
    }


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
