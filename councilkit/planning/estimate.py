"""What the calls of a rehearsed run will use and cost, and whether they fit."""

from collections.abc import Sequence
from datetime import date
from decimal import Decimal

from councilkit.model.brief import Brief
from councilkit.model.plan import PlannedCall, Prompt
from councilkit.model.seat import FREE, ZERO, Seat, Usage
from councilkit.support.errors import Refused, TooLarge
from councilkit.support.messages import say
from councilkit.support.text import usd

STALE_DAYS = 90
# Reasoning tokens in a usual call. They are billed as output.
_REASONING = {None: 0, "low": 600, "medium": 2000, "high": 4000, "xhigh": 8000, "max": 12_000}


def planned_call(seat: Seat, prompt: Prompt, *, saved: bool) -> PlannedCall:
    """No cache hit is assumed."""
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
    return list(dict.fromkeys(f"{model.family}:{model.id}" for model in models))


def refusal(calls: Sequence[PlannedCall], spent: Decimal, ceiling: Decimal, allow_unpriced: bool) -> Refused | None:
    if (unknown := unpriced(calls)) and not allow_unpriced:
        return Refused(
            f"No price is known for {', '.join(unknown)}, so the ceiling cannot hold.",
            "check the spelling with `council models`",
            "add it under `prices` in config.yaml",
            say("pass {server.allow_unpriced}"),
        )
    estimate = sum((call.cost for call in calls), ZERO)
    if estimate and spent + estimate > ceiling:
        already = f", with {usd(spent)} already spent on this debate," if spent else ""
        return Refused(
            f"The estimate of {usd(estimate)}{already} is over the ceiling of {usd(ceiling)}.",
            say("raise {max_cost}"),
            "send less context",
            "choose a cheaper tier",
            field="max_cost",
        )
    return None
