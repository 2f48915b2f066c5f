"""Claude at Anthropic, Bedrock, Vertex, Foundry and compatible endpoints, through the `anthropic` SDK, streamed."""

from collections.abc import Mapping
from typing import Any

import anthropic
import httpx2

from councilkit.model.seat import Route
from councilkit.providers.http import async_client, connection_fault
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

_SIGN_IN_ERRORS = ("botocore.exceptions", "google.auth.exceptions")


def _client(route: Route) -> Any:
    """The SDK's client for a route. Key and address are always given, or it would look in the environment."""
    http, place = async_client(route), dict(route.place)
    options: dict[str, Any] = {"base_url": route.url, "max_retries": 0, "timeout": http.timeout, "http_client": http}
    client: Any
    if route.transport.name == "vertex":
        client = anthropic.AsyncAnthropicVertex(region=place["region"], project_id=place["project"], **options)
    elif route.transport.name == "foundry":
        client = anthropic.AsyncAnthropicFoundry(api_key=route.key, **options)
    elif route.transport.name == "bedrock":
        client = anthropic.AsyncAnthropicBedrock(aws_region=place["region"], **options)
        client.api_key = route.key or None  # given none, it takes even an empty variable over AWS's credentials
    else:
        client = anthropic.AsyncAnthropic(api_key=route.key or "none", **options)
    # ANTHROPIC_CUSTOM_HEADERS often holds another service's credential, and the SDK has no switch to ignore it.
    client._custom_headers = {}
    return client


async def send(call: Call, reply: ReplyStream) -> None:
    seat = call.seat
    try:
        async with _client(seat.route) as client:
            stream = await client.messages.create(
                model=seat.model.id,
                max_tokens=call.max_tokens,
                system=call.prompt.system,
                messages=[{"role": "user", "content": [*anthropic_images(call.prompt), *call.blocks]}],
                output_config={"effort": seat.effort} if seat.effort else anthropic.omit,
                stream=True,
                extra_headers=dict(seat.route.headers),
            )
            async with stream:
                await _read(stream, reply)
    except anthropic.APIStatusError as error:
        status = None if error.response.is_success else error.status_code  # Bedrock's come inside its stream, too
        raise classify(status, error.body or "", error.response.headers) from None
    except (anthropic.APIError, httpx2.HTTPError) as error:
        if reply.stop is None:  # after the stop reason the answer is whole, and paid for
            raise connection_fault(seat.route, error.__cause__ or error) from None
    except Exception as error:
        if type(error).__module__ in _SIGN_IN_ERRORS and not reply.accepted:
            passing = type(error).__name__ == "TransportError"
            raise Fault("transient" if passing else "auth", str(error.args[0] if error.args else error)) from None
        raise


async def _read(stream: anthropic.AsyncStream[Any], reply: ReplyStream) -> None:
    """Fill in `reply` from the raw events. The SDK's typed ones are slow, and a compatible server may not fit them."""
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
