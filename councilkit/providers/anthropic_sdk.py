"""Claude, and Anthropic-compatible endpoints, through the `anthropic` SDK, streamed."""

from collections.abc import Mapping
from typing import Any

import anthropic
import httpx2

from councilkit.model.seat import Route
from councilkit.providers.http import NO_CONNECTION, async_client, unreachable
from councilkit.providers.wire import (
    Call,
    Fault,
    ReplyStream,
    anthropic_images,
    anthropic_usage,
    classify,
    ending,
    mapping,
    parsed,
    string,
)


def connection(route: Route) -> dict[str, Any]:
    """For any of the SDK's clients."""
    client = async_client(route)
    return {"base_url": route.url, "max_retries": 0, "timeout": client.timeout, "http_client": client}


async def send(call: Call, reply: ReplyStream) -> None:
    """Key and address are always given, or the SDK would look for them in the environment."""
    route = call.seat.route
    await exchange(anthropic.AsyncAnthropic(api_key=route.key or "none", **connection(route)), call, reply)


async def exchange(client: anthropic.AsyncAnthropic, call: Call, reply: ReplyStream) -> None:
    # ANTHROPIC_CUSTOM_HEADERS often holds another service's credential, and the SDK has no switch to ignore it.
    client._custom_headers = {}
    prompt = call.prompt
    content: list[Any] = [*anthropic_images(prompt), *call.blocks]
    effort: Any = {"effort": call.seat.effort} if call.seat.effort else anthropic.omit
    try:
        async with client:
            stream = await client.messages.create(
                model=call.seat.model.id,
                max_tokens=call.max_tokens,
                system=prompt.system,
                messages=[{"role": "user", "content": content}],
                output_config=effort,
                stream=True,
                extra_headers=dict(call.seat.route.headers),
            )
            async with stream:
                await _read(stream, reply)
    except anthropic.APIStatusError as error:
        status = None if error.response.is_success else error.status_code  # Bedrock's come inside its stream, too
        raise classify(status, error.body or "", error.response.headers) from None
    except (anthropic.APIError, httpx2.HTTPError) as error:
        cause = error.__cause__ or error
        if isinstance(cause, NO_CONNECTION):
            raise unreachable(call.seat.route, cause) from None
        if reply.stop is None:  # after the stop reason the answer is whole, and paid for
            raise Fault("transient", f"the connection broke: {str(cause) or type(cause).__name__}") from None


async def _read(stream: anthropic.AsyncStream[Any], reply: ReplyStream) -> None:
    """Raw events, because the SDK's typed ones are slow to build and a compatible server may not fit them."""
    response = stream.response
    reply.received = lambda: response.num_bytes_downloaded
    counts: dict[str, Any] = {}
    if "amazon.eventstream" in response.headers.get("content-type", ""):  # binary frames, which only the SDK reads
        reply.accepted = True
        async for typed in stream:
            _take(typed.to_dict(warnings=False), counts, reply)
        return
    if "text/event-stream" not in response.headers.get("content-type", ""):  # a server that ignores `stream`
        message = parsed((await response.aread()).decode(errors="replace"))
        blocks = message.get("content")
        if not isinstance(blocks, list):
            raise classify(None, message)
        for block in blocks:
            _take({"content_block": block}, counts, reply)
        _take({"type": "message_delta", "delta": message, "usage": message.get("usage")}, counts, reply)
        return
    reply.accepted = True
    async for event in stream.raw_events(response):
        if event.event == "error":
            raise classify(None, event.data)
        if event.event == "message_stop":
            return
        if event.data.strip() not in ("", "[DONE]") and event.event != "ping":
            _take(parsed(event.data), counts, reply)


def _take(event: Mapping[str, Any], counts: dict[str, Any], reply: ReplyStream) -> None:
    if event.get("error"):
        raise classify(None, event)
    delta = mapping(event.get("delta") or event.get("content_block"))
    reply.add(string(delta.get("text")), str(delta.get("thinking") or ""))
    # Counts are cumulative, and a null means "as before".
    usage = mapping(event.get("usage") or mapping(event.get("message")).get("usage"))
    counts |= {name: value for name, value in usage.items() if value is not None}
    if usage and (counted := anthropic_usage(counts)).input:
        reply.usage = counted
        reply.usage_is_final = event.get("type") == "message_delta" and "output_tokens" in usage
    if reason := string(delta.get("stop_reason")):
        if (stop := ending(reason)) == "refusal":
            details = mapping(delta.get("stop_details"))
            raise Fault("refusal", str(details.get("explanation") or details.get("category") or ""))
        reply.stop = stop
