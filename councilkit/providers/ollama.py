"""Ollama's own `/api/chat`. Its OpenAI-compatible route cuts a long prompt silently; this one can be told not to."""

from collections.abc import AsyncIterator, Mapping
from functools import partial
from typing import Any
from urllib.parse import urlsplit

from councilkit.model.seat import Route, Usage
from councilkit.providers import http
from councilkit.providers.two_steps import Messages, converse, token_cap
from councilkit.providers.wire import Call, ReplyStream, classify, encoded, ending, mapping, parsed, string, whole


async def send(call: Call, reply: ReplyStream) -> None:
    await converse(call, reply, partial(_chat, call, reply), images=[encoded(image) for image in call.prompt.images])


async def _chat(call: Call, reply: ReplyStream, messages: Messages, schema: Mapping[str, Any]) -> None:
    prompt = call.prompt
    # A new size makes Ollama load the model again, so sizes go up in powers of two.
    window = max(8192, 1 << (prompt.input_tokens + call.max_tokens).bit_length())
    sampling = {} if call.seat.temperature is None else {"temperature": call.seat.temperature}
    body = {
        "model": call.seat.model.id,
        "messages": messages,
        "format": dict(schema) or None,
        "options": {
            "num_ctx": min(window, call.seat.model.window or window),
            "num_predict": token_cap(call, schema),
            **sampling,
        },
        "truncate": False,
        "shift": False,
    }
    async with http.post(call.seat.route, "/api/chat", body) as response:
        async for line in _lines(response.aiter_bytes()):
            chunk = parsed(line.decode(errors="replace"))
            if chunk.get("error"):
                raise classify(None, chunk)
            message = mapping(chunk.get("message"))
            reply.add(string(message.get("content")), string(message.get("thinking")))
            if chunk.get("done"):
                if given := whole(chunk.get("prompt_eval_count")):
                    reply.usage = Usage(input=given, output=whole(chunk.get("eval_count")))
                reply.stop = ending(string(chunk.get("done_reason")) or "stop")


async def _lines(chunks: AsyncIterator[bytes]) -> AsyncIterator[bytes]:
    """Split at line feeds only. httpx's own reader also splits at U+2028, which JSON may hold."""
    rest = b""
    async for chunk in chunks:
        *lines, rest = (rest + chunk).split(b"\n")
        for line in filter(bytes.strip, lines):
            yield line
    if rest.strip():
        yield rest


def offered(route: Route) -> tuple[list[str], list[str]]:
    models = http.listing(route, "/api/tags", "models")
    remote = [str(model.get("name")) for model in models if model.get("remote_host")]
    return [name for model in models if (name := str(model.get("name"))) not in remote], remote


def describe(route: Route, model: str) -> dict[str, Any]:
    if route.guessed:
        offered(route)  # raises if something else has the port
    shown = mapping(http.look_up(route, "/api/show", {"model": model}))
    facts: dict[str, Any] = {}
    if remote := str(shown.get("remote_host") or ""):
        facts["forwards_to"] = urlsplit(remote).hostname or remote
    for key, value in mapping(shown.get("model_info")).items():
        if key.count(".") == 1 and key.endswith(".context_length") and whole(value):
            facts["window"] = whole(value)
    if isinstance(shown.get("capabilities"), list):
        facts["vision"] = "vision" in shown["capabilities"]
    return facts
