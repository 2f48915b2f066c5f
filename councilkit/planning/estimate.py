"""What the calls of a rehearsed run will use and cost, and whether they fit."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from councilkit.model.brief import Brief
from councilkit.model.plan import PlannedCall, Prompt, least_ceiling
from councilkit.model.seat import FREE, ZERO, Seat, Usage
from councilkit.support.errors import Refused, TooLarge
from councilkit.support.messages import say
from councilkit.support.text import usd

STALE_DAYS = 90
# Reasoning tokens in a usual call. They are billed as output.
_REASONING = {None: 0, "low": 600, "medium": 2000, "high": 4000, "xhigh": 8000, "max": 12_000}


def planned_call(seat: Seat, prompt: Prompt, *, saved: bool) -> PlannedCall:
    """A call with its usual size of reply and of reasoning, and no cache hit."""
    reasoning = _REASONING[seat.reasons_at]
    output = min(prompt.reply_tokens + reasoning, seat.token_cap)
    return PlannedCall(seat, prompt, Usage(input=prompt.input_tokens, output=output), saved)


def check_windows(calls: Sequence[PlannedCall], brief: Brief) -> None:
    for call in sorted(calls, key=lambda call: -call.usage.input):
        seat, needed = call.seat, call.usage.input + call.usage.output
        if seat.model.window and needed > seat.model.window:
            problem = f"about {needed:,} tokens in its {call.prompt.phase} call, and holds {seat.model.window:,}"
        elif (most := seat.route.transport.most_characters) and len(call.prompt.shared + call.prompt.task) > most:
            problem = f"more than the {most:,} characters that {seat.route.label} takes"
        else:
            continue
        largest = sorted(brief.sources, key=lambda source: -len(source.text))[:3]
        sizes = ", ".join(f"{source.label} ({source.tokens:,} tokens)" for source in largest)
        raise TooLarge(
            f"The brief does not fit {seat.role} ({seat.model.id}): its window would need {problem}."
            + (f" The largest sources: {sizes}." if sizes else ""),
            "send less (a line range, such as file:10-80)",
            "seat fewer members",
            say("{assign} {role}=MODEL", role=seat.role),
        )


def prices_dated(seats: Sequence[Seat]) -> str:
    """The day of the oldest price that the estimate rests on, if it rests on any of ours."""
    return min(filter(None, (seat.model.priced_on for seat in seats if seat.model.price != FREE)), default="")


def stale_prices(seats: Sequence[Seat]) -> list[str]:
    dated = prices_dated(seats)
    if not dated or (age := (date.today() - date.fromisoformat(dated)).days) <= STALE_DAYS:
        return []
    names = ", ".join(dict.fromkeys(seat.model.id for seat in seats if prices_dated([seat]) == dated))
    return [
        f"The prices of {names} are {age} days old, and the estimate and the ceiling rest on them."
        " `council models --refresh` reads current ones."
    ]


def unpriced(calls: Sequence[PlannedCall]) -> list[str]:
    models = (call.seat.model for call in calls if call.seat.model.price is None)
    return list(dict.fromkeys(model.full_name for model in models))


def need(calls: Sequence[PlannedCall]) -> str:
    """Why these calls need money, as a clause."""
    if not (estimate := sum(call.cost for call in calls)):
        return f"{', '.join(unpriced(calls))} may cost money"
    if not (dearest := max(calls, key=lambda call: call.reserve)).reserve:
        return f"the estimate is {usd(estimate)}"
    return (
        f"the estimate is {usd(estimate)}, or {usd(least_ceiling(calls))} with room for the worst case of one call"
        f" to {dearest.seat.model.id}, which cannot be capped"
    )


def reserves(calls: Sequence[PlannedCall]) -> list[str]:
    """A warning for each model whose bill cannot be capped."""
    dearest = {call.seat.model.id: call for call in sorted(calls, key=lambda call: call.reserve) if call.reserve}
    return [
        f"{model}: its bill cannot be capped, so each call waits until its worst case of"
        f" {usd(call.cost + call.reserve)} fits under the ceiling."
        for model, call in dearest.items()
    ]


def refusal(
    calls: Sequence[PlannedCall], spent: Decimal, ceiling: Decimal, allow_unpriced: bool, *, by_server: bool = False
) -> Refused | None:
    """A refusal if a model has no price or the calls do not fit the ceiling, else None.

    `by_server` says that the ceiling is a server's own, which no request can raise.
    """
    if (unknown := unpriced(calls)) and not allow_unpriced:
        return Refused(
            f"No price is known for {', '.join(unknown)}, so the ceiling cannot hold.",
            "check the spelling with `council models`",
            "add it under `prices` in config.yaml",
            say("pass {server.allow_unpriced}"),
        )
    estimate, least = sum((call.cost for call in calls), ZERO), least_ceiling(calls)
    if not estimate or spent + least <= ceiling:
        return None
    already = f", with {usd(spent)} already spent," if spent else ""
    if spent + estimate > ceiling:
        cause = f"The estimate of {usd(estimate)}{already} is over the ceiling of {usd(ceiling)}."
        remedies = ["send less context", "choose a cheaper tier"]
    else:
        cause = f"The ceiling of {usd(ceiling)}{already} is too low: {need(calls)}."
        remedies = [say("use {assign} {role}=MODEL", role=max(calls, key=lambda call: call.reserve).seat.role)]
    if by_server:
        return Refused(cause, *remedies, say("start the server with a higher {server.max_cost}"), field="max_cost")
    return Refused(cause, say("raise {max_cost}"), *remedies, field="max_cost")
