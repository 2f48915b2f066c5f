"""Where a run starts: at the beginning, or from the unfinished run that has paid for most of its calls."""

import asyncio
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from councilkit.calls import journal as journals
from councilkit.calls.journal import Journal, call_key
from councilkit.debate.prompts import shared_brief, word_limit
from councilkit.debate.rehearsal import Rehearsed, rehearse
from councilkit.engine.fetching import rehearsing, with_fetched
from councilkit.engine.memory import prior_sources
from councilkit.experiments.laboratory import with_stand_ins
from councilkit.model.brief import Brief
from councilkit.model.call import CallResult
from councilkit.model.plan import PlannedCall, Prompt
from councilkit.model.request import Request
from councilkit.model.seat import CHAIR, Seat
from councilkit.planning import estimate
from councilkit.support.errors import Failed, TooLarge
from councilkit.support.messages import Message, say
from councilkit.support.text import count

_PRIOR_KEPT = "The accepted decisions have changed. To reuse its calls, this run keeps those it began with."


@dataclass
class Start:
    """A journal to go on with, or an empty one, and the run as it would be from there."""

    saved: Journal
    brief: Brief
    prior: list[str]
    seats: list[Seat]
    planned: list[PlannedCall]  # each call that the mode may make
    warnings: list[str]

    @property
    def reused(self) -> int:
        return sum(call.saved for call in self.planned)


def _without_prior(brief: Brief, prior: Sequence[str]) -> Brief:
    """The brief without the accepted decisions, so that accepting a packet does not void a run's paid calls."""
    accepted = prior_sources(prior)
    return replace(brief, sources=tuple(source for source in brief.sources if source not in accepted))


def debate_digest(protocol: str, brief: Brief, prior: Sequence[str]) -> str:
    """A hash of what is asked, whoever sits. Journals are named by it, so changing it orphans unfinished runs."""
    images = (image.sha256 for image in brief.images)
    fetching = [brief.search, brief.addresses, brief.exploring and (brief.exploring.rounds, brief.exploring.folder)]
    return journals.digest(
        [
            protocol,
            shared_brief(replace(_without_prior(brief, prior), today="")),
            *fetching,
            *images,
            *(source.name for source in brief.sources if source.kind == "drafted"),  # not in the shared brief
            *filter(None, [brief.earlier, brief.may_run]),
        ]
    )


def find_start(
    request: Request, protocol: str, rounds: int, brief: Brief, prior: list[str], seats: Sequence[Seat]
) -> Start:
    """Rehearse the run against each journal of the same debate, and take the one that saves most."""
    own, digest = _without_prior(brief, prior), debate_digest(protocol + request.trial, brief, prior)
    words = word_limit(seats)

    def planned_from(saved: Journal, members_words: int | None) -> Start:
        begun = saved.answers or saved.waiting
        shown = saved.about.get("prior", prior) if begun and not request.no_prior else prior
        today = saved.about.get("today", own.today) if begun else own.today
        whole = replace(own, sources=(*own.sources, *prior_sources(shown)), today=today)
        sitting = [replace(seat, words=words if seat.role == CHAIR else members_words) for seat in seats]
        planned, warnings = _plan_calls(protocol, with_fetched(whole, saved), sitting, rounds, saved)
        if shown != prior:
            warnings.append(_PRIOR_KEPT)
        return Start(saved, whole, shown, sitting, planned, warnings)

    def start_from(saved: Journal) -> Start:
        # The word limit is in every prompt. When another model takes the chair, the members keep the one that they
        # began with, if that saves a whole phase and the windows hold it.
        if (kept := saved.about.get("words", words)) != words:
            start = planned_from(saved, kept)
            with suppress(TooLarge):
                estimate.check_windows(start.planned, start.brief)
                if start.reused >= sum(seat.role != CHAIR for seat in seats):
                    return start
        return planned_from(saved, words)

    # A review runs on every push, and its answer must not change or cost again while its question stays the same.
    answered = journals.last_answered(digest, seats) if protocol == "audit" and not request.fresh else None
    if answered and (start := start_from(answered)).reused == len(start.planned):
        again = say(
            "These seats reviewed this in run {id}, whose answers are reused. {fresh} asks again.", id=answered.id
        )
        return _borrowing(replace(start, warnings=[again]))
    starts = map(start_from, () if request.fresh else journals.unfinished(digest))
    useful = (start for start in starts if start.reused or _is_free(start.saved, seats))
    best = max(useful, key=lambda start: _merit(start, seats, request.resumes), default=None)
    if best is None:
        return planned_from(Journal(digest), words)
    return best if best.saved.is_of(seats) else _borrowing(best)


def _is_free(saved: Journal, seats: Sequence[Seat]) -> bool:
    """Whether the journal can be taken over: it has no answers, and no other line-up's relay seats hold prompts."""
    return not saved.answers and (not saved.waiting or saved.has_lineup(seats))


def _merit(start: Start, seats: Sequence[Seat], named: str | None) -> tuple[bool, int, bool, bool, str]:
    """A sort key: the run that was named, then the most calls reused, then the same seats, then the newest."""
    saved = start.saved
    return saved.id == named, start.reused, saved.is_of(seats), saved.has_lineup(seats), saved.id


def _borrowing(start: Start) -> Start:
    """A new run, with a copy of the answers that it can use. The other stays whole, for its own line-up to finish."""
    keys = [call_key(call.seat, call.prompt) for call in start.planned if call.saved]
    results = {key: start.saved.results[key] for key in keys}
    return replace(
        start, saved=Journal(start.saved.digest, results=results, search=start.saved.search, kept=start.saved.kept)
    )


def passed_over(request: Request, start: Start) -> list[str]:
    """A warning if an unfinished run on this topic is not the one that this request goes on with."""
    going_on = start.reused or start.saved.waiting
    if request.trial or going_on or not (other := journals.last_unfinished(start.brief.topic, request.cwd)):
        return []
    if request.fresh:
        again = say("Run {id} on this topic waits for relay seats, and {fresh} begins another.", id=other.id)
        return [Message(again, f" To go on with it, use `council resume {other.id}`.")] if other.waiting else []
    replies = " Replies to its prompts are not used either." if other.waiting else ""
    return [
        f"Run {other.id} on this topic is unfinished, with {count(other.answers, 'saved call')}. They do not fit this"
        " brief or line-up: the evidence, the seats or the prompts have changed. They cannot be reused, so this run"
        f" pays for its own.{replies} See `council show {other.id}`."
    ]


def _plan_calls(
    protocol: str, brief: Brief, seats: Sequence[Seat], rounds: int, saved: Journal
) -> tuple[list[PlannedCall], list[str]]:
    """The calls, and a warning for each seat that an earlier attempt went on without."""

    def answer(seat: Seat, prompt: Prompt) -> CallResult | None:
        return saved.results.get(call_key(seat, prompt)) if saved.results else None

    def rehearsed() -> list[Rehearsed]:
        return asyncio.run(rehearse(protocol, brief, seats, rounds, answer, with_stand_ins(rehearsing(saved), saved)))

    calls: list[Rehearsed] = []
    with suppress(Failed):  # with these members, the seats that were lost would leave too few
        calls = rehearsed()
    last_reused = max((call.prompt.step for call in calls if call.saved and not call.saved.failure), default=0)
    lost = [call for call in calls if call.saved and call.saved.failure]
    # Leaving a seat out is worth it only while it lets a later phase be reused.
    staying = [
        call
        for call in lost
        if call.prompt.step < last_reused or call_key(call.seat, call.prompt) in saved.settled_losses
    ]
    saved.forget_losses(but={call_key(call.seat, call.prompt) for call in staying})
    if not calls or staying != lost:
        calls = rehearsed()
    planned = [
        estimate.planned_call(call.seat, call.prompt, saved=call.saved is not None)
        for call in calls
        if not (call.saved and call.saved.failure)
    ]
    again = say("stays out: the saved debate went on without it. {fresh} seats it again, and pays for every call.")
    return planned, [Message(f"{call.seat.role} ", again) for call in staying]
