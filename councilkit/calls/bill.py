"""What one try cost, and how we know."""

from dataclasses import replace
from decimal import Decimal
from typing import Any

from councilkit.model.call import Charge
from councilkit.model.plan import Prompt
from councilkit.model.seat import FREE, ZERO, Usage
from councilkit.model.tokens import MOST_IMAGE_TOKENS, most_tokens
from councilkit.providers.wire import Call, ReplyStream

INTERRUPTED = "interrupted"
FRAMING_TOKENS = 200  # what a provider puts around the messages


def charge(call: Call, reply: ReplyStream, seconds: float, failure: str = "") -> Charge:
    """The charge for one try: nothing if it was turned away, and an estimate if it was taken but never counted."""
    usage, price = reply.usage, call.seat.model.price
    counted = usage is not None and reply.usage_is_final
    heard = min(-(-reply.characters // 3), call.max_tokens)
    if usage is None:
        usage = Usage(input=call.prompt.input_tokens, output=heard) if reply.accepted else Usage()
    elif not counted:
        usage = replace(usage, output=max(usage.output, heard))

    basis: Any
    if price == FREE:
        cost, basis = ZERO, "free"
    elif reply.cost is not None:
        cost, basis = reply.cost, "reported"
    elif usage == Usage():
        cost, basis = ZERO, "computed"
    elif price is None:
        cost, basis = ZERO, "unknown"
    else:
        cost, basis = price.of(usage), "computed" if counted else "estimated"
    return Charge(
        role=call.seat.role,
        phase=call.prompt.phase,
        model=call.seat.model.id,
        usage=usage,
        seconds=round(seconds, 2),
        cost_usd=cost,
        basis=basis,
        failure=failure,
    )


def provisional(call: Call) -> Charge:
    """What stands in the journal while a try is in flight, and stays there if the process is killed."""
    return charge(call, ReplyStream(accepted=True, characters=call.prompt.reply_tokens * 3), 0, INTERRUPTED)


def most_input(prompt: Prompt) -> int:
    """The most tokens that a provider can count in this prompt."""
    text = most_tokens(prompt.system) + sum(map(most_tokens, prompt.parts)) + most_tokens(prompt.task)
    return max(text + MOST_IMAGE_TOKENS * len(prompt.images) + FRAMING_TOKENS, prompt.input_tokens)


def at_full_cap(call: Call) -> Decimal:
    """What a try may have cost, should its end never be heard: reasoning is billed, but often not streamed."""
    return call.seat.worst_case(most_input(call.prompt), call.max_tokens, cache=call.cache)
