"""A call to an engine that can enforce a schema: the prose is written freely, and only then the JSON, under it."""

import json
import re
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from typing import Any

from councilkit.model.seat import Usage
from councilkit.providers.wire import Call, ReplyStream
from councilkit.support.text import plain

Messages = list[dict[str, Any]]
Step = Callable[[Messages, Mapping[str, Any]], Awaitable[None]]  # with a schema, or {}; it adds to the reply


async def converse(call: Call, reply: ReplyStream, step: Step, **with_question: Any) -> None:
    prompt = call.prompt
    schema = prompt.schema if call.seat.route.transport.enforces_schema else {}
    messages: Messages = [
        {"role": "system", "content": prompt.system},
        {"role": "user", "content": call.text, **with_question},
    ]
    await step(messages, {} if prompt.follow_up else schema)
    prose, cut = reply.text, " […]" if reply.stop == "length" else ""
    if not prompt.follow_up or not plain(prose).strip() or reply.stop is None or _is_whole(prose, schema):
        if cut and not schema and token_cap(call, {}) < call.max_tokens and prose.strip():
            reply.add(cut)  # it ran past its word limit, which is no failure of the call
            reply.stop = "end"
        return
    first = reply.usage
    # The answer alone, so that reasoning is not looked for again across the two.
    reply.parts[:] = [prose]
    closing = "\n```" if prose.count("```") % 2 else ""
    reply.add(f"{cut}{closing}\n\n")
    reply.stop, reply.usage = None, None
    await step(
        [*messages, {"role": "assistant", "content": prose}, {"role": "user", "content": prompt.follow_up}], schema
    )
    if first and (second := reply.usage):
        reply.usage = Usage(input=first.input + second.input, output=first.output + second.output)


def token_cap(call: Call, schema: Mapping[str, Any]) -> int:
    """The cap for one step. Free prose is held near its word limit, since the smallest models do not stop."""
    return min(call.max_tokens, 3 * call.seat.words) if call.seat.words and not schema else call.max_tokens


def _is_whole(text: str, schema: Mapping[str, Any]) -> bool:
    """Whether the prose already ends with its JSON, which some models add unasked."""
    with suppress(ValueError):
        data = json.loads(re.split(r"```(?:json)?", text.strip().removesuffix("```"))[-1])
        return isinstance(data, dict) and any(key in data for key in schema["required"])
    return False
