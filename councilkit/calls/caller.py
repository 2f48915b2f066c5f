"""`ask`: one seat, one prompt, one CallResult. A failure comes back as data, so that the other seats go on."""

import asyncio
import random
import time
from collections import Counter, defaultdict
from collections.abc import AsyncIterator, Callable
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from councilkit import providers
from councilkit.calls import bill, listening
from councilkit.calls.budget import USEFUL_TOKENS, Budget, OutOfMoney
from councilkit.calls.journal import Journal, call_key
from councilkit.calls.pacing import CacheGate, RequestLimits
from councilkit.calls.remedies import explain
from councilkit.model.call import CallResult, Event
from councilkit.model.plan import Plan, Prompt
from councilkit.model.seat import CHAIR, Seat
from councilkit.model.tokens import tokens
from councilkit.model.transports import Transport
from councilkit.providers.wire import Call, Fault, ReplyStream
from councilkit.support.errors import Failed, Refused
from councilkit.support.messages import say
from councilkit.support.text import one_line, plain, usd
from councilkit.support.threads import in_thread

TRIES = 3
BACKOFF = 1.0  # seconds before the second try; it doubles
TIMEOUT = 300.0
LOCAL_TIMEOUT = 1800.0  # a laptop reads a long prompt at tens of tokens a second
GROK_TIMEOUT = 1620.0  # as xAI's own SDK: Grok can reason for a long time before its first byte
EFFORT_FACTORS = {"high": 2, "xhigh": 4, "max": 4}
CHAIR_FACTOR = 2
CACHE_FROM_TOKENS = 1024  # a shorter prefix is not cached
CACHE_PATIENCE = 30.0


class CeilingReached(Failed):
    """The ceiling stopped a run that had begun."""


class CeilingTooLow(Refused):
    """The ceiling has no room for the first call."""


@dataclass
class _Attempts:
    """One call, across its tries."""

    seat: Seat
    prompt: Prompt
    key: str
    seconds_left: float
    failures: int = 0
    most_tokens: int | None = None  # the cap that the provider's plan has room for
    crowded_out: int = 0  # rate limits met beside other requests

    @property
    def alone(self) -> bool:
        """Whether to wait until no other request is out. Two rate limits in company suggest a limit of one."""
        return self.crowded_out >= 2


class Caller:
    def __init__(
        self,
        plan: Plan,
        journal: Journal,
        limits: RequestLimits,
        timeout: float | None,
        mask: listening.Mask,
        emit: Callable[[Event], None],
    ) -> None:
        self._journal = journal
        self._timeout = timeout
        self._mask = mask
        self._emit = emit
        self._ceiling = plan.ceiling_usd
        self._budget = Budget(plan.ceiling_usd, journal, plan.planned)
        self._limits = limits
        self._imports: dict[Transport, asyncio.Future[Any]] = {}
        self._cached = _worth_caching(plan)
        self._gates: dict[tuple[str, str], CacheGate] = defaultdict(CacheGate)
        self._revised: dict[str, Seat] = {}  # seats whose model or effort the provider would not take
        self._notes: dict[str, str] = {}
        self._called = False

    async def ask(self, seat: Seat, prompt: Prompt) -> CallResult:
        key = call_key(seat, prompt)
        if saved := self._journal.results.get(key):
            self._tell("lost" if saved.failure else "reused", seat, prompt, saved.failure, reply=saved.text)
            return saved
        await self._import(seat.route.transport)
        attempts = _Attempts(self._revised.get(seat.role, seat), prompt, key, deadline(seat, self._timeout))
        try:
            return await self._ask_with_retries(attempts)
        except OutOfMoney:
            stop = CeilingReached if self._called else CeilingTooLow
            spent, doubt = self._journal.spent, self._journal.spent_at_most - self._journal.spent
            maybe = f", and up to {usd(doubt)} more by calls that were cut off or not counted" if doubt else ""
            what = "no useful answer fits"
            if seat.model.uncapped:
                worst = usd(seat.worst_case(bill.most_input(prompt), seat.token_cap))
                what = f"a call to {seat.model.id}, which cannot be capped and may cost {worst}, does not fit"
            raise stop(
                f"Stopped in the {prompt.phase} phase: with {usd(spent)} spent{maybe}, {what}"
                f" under the ceiling of {usd(self._ceiling)}.",
                say("run it again with a higher {max_cost}"),
                field="max_cost",
            ) from None

    async def _import(self, transport: Transport) -> None:
        """Load a provider's module on a thread, outside the deadline, so that other seats' calls go out meanwhile."""
        if transport not in self._imports:
            self._imports[transport] = in_thread(partial(providers.load, transport))
        await self._imports[transport]

    def _gate(self, seat: Seat, prompt: Prompt) -> CacheGate | None:
        """The gate for this model and shared text, or None if the text is not to be cached."""
        if seat.route.transport.marks_cache and seat.model.id in self._cached:
            return self._gates[seat.model.id, prompt.shared_hash]
        return None

    async def _ask_with_retries(self, attempts: _Attempts) -> CallResult:
        """The one retry policy. The deadline covers all the tries and the pauses between them, but not queueing."""
        while True:
            async with self._admitted(attempts) as (call, had_company):
                tried = await self._try(attempts, call)
                if isinstance(tried, CallResult):
                    return tried
                crowded = tried.kind == "busy" and had_company()
            if self._revise(attempts, tried) or _fit_to_plan(attempts, call, tried):
                continue
            attempts.crowded_out += crowded
            if not (crowded and attempts.alone):  # learning to take turns does not use up a try
                attempts.failures += 1
            pause = _pause(tried, attempts.failures)
            hopeful = tried.kind in ("transient", "unreachable", "busy") and not tried.final
            if not hopeful or attempts.failures >= TRIES or pause >= attempts.seconds_left:
                return self._lose(attempts, call, tried)
            why = f"{self._summary(tried, call.seat)}; trying again in {pause:.1f} s"
            self._tell("retry", call.seat, call.prompt, why)
            await asyncio.sleep(pause)
            attempts.seconds_left -= pause

    @asynccontextmanager
    async def _admitted(self, attempts: _Attempts) -> AsyncIterator[tuple[Call, Callable[[], bool]]]:
        """Wait for the cache, for room at the provider, and for money."""
        seat, prompt = attempts.seat, attempts.prompt
        gate, request_limit = self._gate(seat, prompt), self._limits.of(seat.route)
        if (gate and gate.holds_back) or not request_limit.has_room(alone=attempts.alone):
            self._tell("waiting", seat, prompt)
        async with AsyncExitStack() as stack:
            if gate:
                await stack.enter_async_context(gate.admit(min(CACHE_PATIENCE, attempts.seconds_left / 4)))
            had_company = await stack.enter_async_context(request_limit.admit(alone=attempts.alone))
            cap = await stack.enter_async_context(self._budget.claim(seat, prompt, cache=bool(gate)))
            fitted = min(cap, attempts.most_tokens or cap)
            yield Call(seat, prompt, fitted, cache=bool(gate), held_by_plan=fitted < cap), had_company

    def _revise(self, attempts: _Attempts, fault: Fault) -> bool:
        """Change the seat, for the rest of the run, where that answers the provider's complaint."""
        seat = attempts.seat
        if fault.kind == "model" and seat.fallbacks:
            revised = replace(seat, model=seat.fallbacks[0], fallbacks=seat.fallbacks[1:])
            why = f"{seat.route.label} refused {seat.model.id}, so {revised.model.id} sat instead."
        elif seat.temperature is not None and fault.status in (400, 422) and "temperature" in fault.words.lower():
            revised = replace(seat, temperature=None)
            why = f"{seat.model.id} did not take temperature {seat.temperature:g}, so it used its own default."
        elif fault.kind == "effort" and seat.effort:
            revised = replace(seat, effort=None)
            why = f"{seat.model.id} did not take effort {seat.effort}, so it used its own default."
        elif fault.kind == "usage_field" and seat.route.transport.stream_usage:  # the bill shows what is estimated
            route = replace(seat.route, transport=replace(seat.route.transport, stream_usage=False))
            attempts.seat = self._revised[seat.role] = replace(seat, route=route)
            return True
        else:
            return False
        attempts.seat = self._revised[seat.role] = revised
        self._notes[seat.role] = f"{self._notes.get(seat.role, '')} {why}".strip()
        self._tell("note", revised, attempts.prompt, why)
        return True

    def _lose(self, attempts: _Attempts, call: Call, fault: Fault) -> CallResult:
        seat = call.seat
        why = explain(fault, seat, self._words(fault, seat), attempts.failures, lowered=listening.is_lowered(call))
        result = CallResult(role=seat.role, failure=why)
        self._journal.lost(attempts.key, call.prompt.step, result)
        self._budget.dismiss(seat.role)
        self._tell("lost", seat, call.prompt, why)
        return result

    async def _try(self, attempts: _Attempts, call: Call) -> CallResult | Fault:
        """One request. What it cost, and what it said, are on disk before this returns."""
        seat, prompt, reply = call.seat, call.prompt, ReplyStream()
        self._tell("started", seat, prompt)
        entry = self._journal.sent(bill.provisional(call), bill.at_full_cap(call))
        self._called = True
        started = time.monotonic()
        result, failure = None, bill.INTERRUPTED
        try:
            await self._hear(call, reply, attempts.seconds_left)
            result, failure = self._result(call, reply), ""
        except Fault as fault:
            failure = self._summary(fault, seat)
            return fault
        except asyncio.CancelledError:
            reply.accepted = True  # the request may have arrived
            with suppress(Fault):  # or even the whole answer, with only its count still to come
                listening.check(reply)
                result, failure = self._result(call, reply), ""
            raise
        finally:
            seconds = time.monotonic() - started
            attempts.seconds_left -= seconds
            charge = bill.charge(call, reply, seconds, failure)
            self._journal.settled(entry, charge, attempts.key, prompt.step, result)
            self._budget.learn(seat, prompt, charge.usage.input)
        self._tell("done", seat, prompt, result.flaw, charge.usage.output, result.text)
        return result

    async def _hear(self, call: Call, reply: ReplyStream, seconds: float) -> None:
        stream, gate = listening.LiveText(call, reply, self._mask), self._gate(call.seat, call.prompt)

        def on_event(text: str) -> None:
            if gate:
                gate.open()
            self._tell("text", call.seat, call.prompt, stream.take(text), reply.characters // 3)

        reply.on_event = on_event
        await listening.listen(call, reply, seconds, deadline(call.seat, self._timeout))
        listening.check(reply)
        if (rest := stream.rest()) is None:
            self._tell("started", call.seat, call.prompt)  # as for a new try, a surface clears what it shows
            rest = self._mask(plain(reply.text))
        if rest:
            self._tell("text", call.seat, call.prompt, rest, reply.characters // 3)

    def _result(self, call: Call, reply: ReplyStream) -> CallResult:
        return CallResult(
            role=call.seat.role,
            text=self._mask(plain(reply.text)),
            model=call.seat.model.id,
            cut=reply.stop == "length",
            flaw=listening.flaw(call, reply),
            note=self._notes.get(call.seat.role, ""),
        )

    def _words(self, fault: Fault, seat: Seat) -> str:
        words = self._mask(plain(fault.words))
        if fault.kind == "auth" and len(seat.route.key) >= 4:  # too short for `mask`, which spares ordinary words
            words = words.replace(seat.route.key, "[key]")
        return one_line(words, 300)

    def _summary(self, fault: Fault, seat: Seat) -> str:
        return one_line(f"{fault.status or ''} {self._words(fault, seat) or fault.kind}", 80)

    def _tell(self, kind: Any, seat: Seat, prompt: Prompt, text: str = "", tokens: int = 0, reply: str = "") -> None:
        self._emit(Event.of(kind, seat, prompt, text, tokens, self._journal.spent, reply))


def deadline(seat: Seat, timeout: float | None) -> float:
    """The seconds that one of its calls may take."""
    return (timeout or usual_timeout(seat)) * (CHAIR_FACTOR if seat.role == CHAIR else 1)


def usual_timeout(seat: Seat) -> float:
    if seat.route.local:
        return LOCAL_TIMEOUT
    seconds = TIMEOUT * EFFORT_FACTORS.get(seat.reasons_at or "", 1)
    return max(seconds, GROK_TIMEOUT) if seat.model.maker == "xai" else seconds


def _fit_to_plan(attempts: _Attempts, call: Call, fault: Fault) -> bool:
    """Lower the token cap, once, to fit the account's rate limit. False if no useful reply would fit.

    Groq counts the cap against a minute's tokens before it starts.
    """
    room = call.max_tokens - fault.excess
    if fault.kind != "plan" or attempts.most_tokens or room < USEFUL_TOKENS:
        return False
    attempts.most_tokens = room
    return True


def _pause(fault: Fault, failures: int) -> float:
    """The provider's wait, or our backoff; with jitter, so that seats which failed together do not return together."""
    if fault.wait is not None:
        return fault.wait + random.uniform(0, 0.25)
    return BACKOFF * 2.0 ** (failures - 1) * random.uniform(0.75, 1.25)


def _worth_caching(plan: Plan) -> list[str]:
    """The models that will read the brief more than once. Only for them does the cache's dearer write pay."""
    largest = max((call.prompt.shared for call in plan.planned), key=len)
    if not plan.brief.images and tokens(largest) < CACHE_FROM_TOKENS:
        return []
    ahead = [call.seat for call in plan.planned if not call.saved]
    uses = Counter(seat.model.id for seat in ahead if seat.route.transport.marks_cache)
    return [model for model, times in uses.items() if times > 1]
