"""Holding the debate of a planned run."""

from dataclasses import replace
from typing import Any

from councilkit.calls import journal as journals
from councilkit.calls.caller import Caller
from councilkit.calls.journal import Journal, call_key
from councilkit.calls.pacing import RequestLimits
from councilkit.debate.floor import Floor
from councilkit.debate.protocols import hold
from councilkit.debate.sandbox import BrokenPrompt
from councilkit.engine import pending
from councilkit.engine.fetching import keep_first_look, serving, with_fetched
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.recording import make_record
from councilkit.engine.relay import Relay, Waiting
from councilkit.experiments.laboratory import with_experiments
from councilkit.model.call import CallResult, Event, OnEvent
from councilkit.model.plan import Prompt
from councilkit.model.record import Record
from councilkit.model.seat import CHAIR, Seat
from councilkit.support.errors import Failed
from councilkit.support.messages import worded


def about(planned: PlannedRun) -> dict[str, Any]:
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


async def deliberate(
    planned: PlannedRun, journal: Journal, limits: RequestLimits, on_event: OnEvent
) -> tuple[Record, list[str]]:
    """The record, and the keys of the calls that asked for the verdict."""
    plan, timeout = planned.plan, planned.request.timeout

    def tell(event: Event) -> None:
        on_event(replace(event, text=worded(event.text, planned.wording)))

    caller = Caller(plan, journal, limits, None if timeout is None else float(timeout), planned.guard.mask, tell)
    relay = Relay(journal, planned.guard, tell, planned.kind.given)
    verdicts: list[str] = []

    async def ask(seat: Seat, prompt: Prompt) -> CallResult:
        if seat.role == CHAIR and not prompt.interim:
            verdicts.append(call_key(seat, prompt))
        if seat.route.transport.by_relay:
            return relay.ask(seat, prompt, floor.brief)
        return await caller.ask(seat, prompt)

    if not (planned.request.allow_secrets or planned.request.trial):  # no secret is stored; `eval` resumes its own
        pending.keep_request(journal.id, planned.kind.given)
    keep_first_look(plan.brief, planned.repository, journal)
    floor = Floor(with_fetched(plan.brief, journal), plan.seats, ask, planned.rounds)
    fetch = serving(planned.repository, journal, planned.guard, tell)
    try:
        await hold(planned.protocol, floor, with_experiments(fetch, planned.laboratory, journal, tell))
    except Waiting:
        raise relay.stop() from None
    except BrokenPrompt as error:  # on a real reply, where the rehearsal's went through
        raise Failed(error.cause, *error.remedies) from None
    floor.notes += relay.notes
    record = make_record(planned, floor, journal, relay.late)
    record, planned.destination = planned.kind.to_file(record, planned.destination)
    return record, verdicts
