"""`/chat/completions`, streamed: Kimi, GLM, Grok, gateways, and most other hosted and local servers."""

from collections.abc import Mapping
from contextlib import aclosing
from hashlib import sha256
from typing import Any, cast

import httpx2

from councilkit.model.seat import Route, Usage
from councilkit.providers import http
from councilkit.providers.wire import (
    Call,
    Fault,
    ReplyStream,
    amount,
    classify,
    encoded,
    ending,
    mapping,
    parsed,
    string,
    whole,
)

_OPENCLAW_FAILED = ("No response from OpenClaw.", "Error: internal error")  # sent as the text of a normal reply


async def send(call: Call, reply: ReplyStream) -> None:
    async with http.post(call.seat.route, "/chat/completions", _request(call)) as response:
        reply.received = lambda: response.num_bytes_downloaded
        # LiteLLM sends this header before a stream has cost anything, so zero there means "not known".
        reply.cost = amount(response.headers.get("x-litellm-response-cost")) or None
        if "text/event-stream" in response.headers.get("content-type", ""):
            reply.accepted = True
            done = await _stream(response, reply)
        else:  # some servers ignore `stream`, and some put their errors in a plain 200
            await response.aread()
            _take(parsed(response.text), reply)
            done = True
    if reply.text in _OPENCLAW_FAILED:
        raise Fault("transient", reply.text)
    if done and reply.stop is None and reply.text and reply.usage:  # some servers give no reason, only their count
        reply.stop = "length" if reply.usage.output >= call.max_tokens else "end"


async def _stream(response: httpx2.Response, reply: ReplyStream) -> bool:
    """Read the event stream into `reply`, and return whether the server said that it was done."""
    try:
        async with aclosing(cast(Any, aiter(httpx2.EventSource(response, max_event_size=None)))) as events:
            async for event in events:
                if event.data.strip() == "[DONE]":
                    return True
                if event.event == "error":
                    raise classify(None, event.data)
                if event.data.strip() and event.event != "ping":
                    _take(parsed(event.data), reply)
    except httpx2.TransportError:
        if reply.stop is None:  # after the stop reason the answer is whole, and paid for
            raise
    return False


def _request(call: Call) -> dict[str, Any]:
    """The request's body. It has no sampling parameter that was not asked for, since several providers reject them."""
    seat, route, wire = call.seat, call.seat.route, call.seat.route.transport
    content: str | list[dict[str, Any]] = call.blocks if call.cache else call.text
    if call.prompt.images:
        urls = [f"data:{image.media_type};base64,{encoded(image)}" for image in call.prompt.images]
        text = [{"type": "text", "text": content}] if isinstance(content, str) else content
        content = [*({"type": "image_url", "image_url": {"url": url}} for url in urls), *text]
    body: dict[str, Any] = {
        "model": route.wire_model or seat.model.id,
        "messages": [{"role": "system", "content": call.prompt.system}, {"role": "user", "content": content}],
        "stream": True,
        wire.token_parameter: call.max_tokens,
    }
    if wire.stream_usage:
        body["stream_options"] = {"include_usage": True}
    if wire.sticky:  # or each seat's call may go to another provider than the one that holds the cache
        body["session_id"] = sha256(call.prompt.parts[0].encode()).hexdigest()
    if seat.temperature is not None:
        body["temperature"] = seat.temperature
    if seat.effort:
        body |= {"reasoning": {"effort": seat.effort}} if wire.nested_effort else {"reasoning_effort": seat.effort}
    return body


def _take(chunk: Mapping[str, Any], reply: ReplyStream) -> None:
    choices = chunk.get("choices")
    choice = mapping(choices[0] if isinstance(choices, list) and choices else None)
    groq = mapping(chunk.get("x_groq"))
    error = chunk.get("error") or choice.get("error") or groq.get("error")
    finish = string(choice.get("finish_reason"))
    # Totals, wherever they are and however often they come: the last one stands.
    if counts := mapping(chunk.get("usage") or choice.get("usage") or groq.get("usage")):
        _take_usage(counts, reply, final=bool(finish or error or reply.stop or not choice))
    if error:
        fault = classify(None, {"error": error})
        if fault.kind == "overflow" and reply.stop == "length" and not reply.text:  # OpenRouter's "Token limit reached"
            fault.kind = "exhausted"
        raise fault
    if not choice:
        return

    delta = mapping(choice.get("delta") or choice.get("message"))
    content = delta.get("content")
    if isinstance(content, list):  # Mistral: text and thinking chunks
        content = "".join(string(part.get("text")) for part in map(mapping, content) if part.get("type") == "text")
    reasoning = delta.get("reasoning_content") or delta.get("reasoning") or ""
    reply.add(string(content) or string(delta.get("refusal")), str(reasoning))
    stop = ending(finish) if finish else None
    if delta.get("refusal") or stop == "refusal":
        reply.stop = "refusal"
    reply.stop = reply.stop or stop


def _take_usage(counts: Mapping[str, Any], reply: ReplyStream, *, final: bool) -> None:
    given, said = whole(counts.get("prompt_tokens")), whole(counts.get("completion_tokens"))
    if given:  # zeros are a gateway's way of not knowing
        output = max(said, whole(counts.get("total_tokens")) - given)  # xAI counts reasoning only in the total
        details = mapping(counts.get("prompt_tokens_details"))
        cached = details.get("cached_tokens") or counts.get("cached_tokens") or counts.get("prompt_cache_hit_tokens")
        reasoning = whole(mapping(counts.get("completion_tokens_details")).get("reasoning_tokens"))
        reply.usage = Usage(
            input=given,
            output=output,
            cached=min(whole(cached), given),
            cache_written=min(whole(details.get("cache_write_tokens")), given),
            reasoning=reasoning or (output - said if said else 0),
        )
        reply.usage_is_final = final and output > 0
    if not final:
        return
    if ticks := amount(counts.get("cost_in_usd_ticks")):  # xAI
        reply.cost = ticks / 10**10
    elif (cost := amount(counts.get("cost"))) is not None and (cost or given):  # OpenRouter
        # With the user's own key behind it, `cost` is only OpenRouter's fee.
        upstream = amount(mapping(counts.get("cost_details")).get("upstream_inference_cost"))
        reply.cost = cost + upstream if upstream and counts.get("is_byok") else cost


def offered(route: Route) -> tuple[list[str], list[str]]:
    return [str(model.get("id")) for model in http.listing(route, "/models", "data")], []


def describe(route: Route, model: str) -> dict[str, Any]:
    """The model's window, if the server lists it, as vLLM does. The others refuse a prompt that is too long."""
    try:
        rows = http.listing(route, "/models", "data")
    except Fault as fault:
        if route.guessed or fault.kind not in ("rejected", "auth"):
            raise
        rows = []  # the user says that it is a model server, and not all of them have a list
    window = next((whole(row.get("max_model_len")) for row in rows if row.get("id") == model), 0)
    return {"window": window} if window else {}
