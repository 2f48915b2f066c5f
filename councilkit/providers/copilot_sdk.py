"""GitHub Copilot, through GitHub's SDK and the `copilot` command, as a blind seat: no tools, instructions or memory."""

import asyncio
import logging
import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple
from tempfile import TemporaryDirectory
from typing import Any

from copilot import CopilotClient, RuntimeConnection

from councilkit.model.seat import Route, Usage
from councilkit.providers.wire import Call, Fault, FaultKind, ReplyStream, classify, encoded, ending, string, whole
from councilkit.support.programs import child_environment

STOP_SECONDS = 10
PING_SECONDS = 5
# Each could name another provider, host or account, add instructions, or export the brief.
_ITS_SETTINGS = re.compile(r"COPILOT_|GITHUB_|GH_|OTEL_", re.IGNORECASE)
_SIGNS: dict[str, FaultKind] = {
    r"\b40[13]\b|not authenticated": "auth",
    "is not available": "model",
    "prompt budget": "overflow",
    "reasoning effort": "effort",
}

logging.getLogger("copilot").addHandler(logging.NullHandler())  # it would print a traceback for each error it raises


async def send(call: Call, reply: ReplyStream) -> None:
    route = call.seat.route
    with TemporaryDirectory(prefix="council-copilot-", ignore_cleanup_errors=True) as folder:
        client = CopilotClient(
            connection=RuntimeConnection.for_stdio(path=route.command[0], args=route.command[1:]),
            mode="empty",
            base_directory=folder,
            working_directory=folder,
            env=_environment(route),
            github_token=route.key,
            use_logged_in_user=False,
        )
        try:
            await client.start()
            await _converse(client, call, reply)
        except Fault:
            raise
        except Exception as error:  # the SDK's errors share no base
            raise _fault(None, str(error) or type(error).__name__) from None
        finally:
            with suppress(Exception):  # a kill reaches only npm's launcher, and the program would write on
                await asyncio.wait_for(client.stop(), STOP_SECONDS)
            with suppress(Exception):
                await client.force_stop()


def _environment(route: Route) -> dict[str, str]:
    inherited = child_environment(route.withheld)
    return {name: value for name, value in inherited.items() if not _ITS_SETTINGS.match(name)}


async def _converse(client: CopilotClient, call: Call, reply: ReplyStream) -> None:
    await client.list_models()  # so that a bad token fails before the brief is sent
    loop, events = asyncio.get_running_loop(), asyncio.Queue[Mapping[str, Any]]()

    def on_event(event: Any) -> None:
        loop.call_soon_threadsafe(events.put_nowait, event.to_dict())

    effort: Any = call.seat.effort
    session = await client.create_session(
        model=call.seat.model.id,
        reasoning_effort=effort,
        system_message={"mode": "replace", "content": call.prompt.system},
        available_tools=[],
        disabled_mcp_servers=["github-mcp-server"],
        infinite_sessions={"enabled": False},  # it would have the brief summarised
        capi={"enable_web_socket_responses": False},  # falling back from one would look like a failed call
        streaming=True,
        on_event=on_event,
    )
    images: Any = [{"type": "blob", "data": encoded(each), "mimeType": each.media_type} for each in call.prompt.images]
    await session.send(call.text, attachments=images or None)
    finish = ""
    while True:
        try:
            event = await asyncio.wait_for(events.get(), PING_SECONDS)
        except TimeoutError:
            await client.ping()  # no event says that the program has died
            continue
        if event["type"] == "session.idle":
            reply.stop = ending(finish) if finish else None
            return
        if said := _take(event["type"], event["data"], reply):
            finish, output = said, reply.usage.output if reply.usage else 0
            # It would go on asking for the rest of a cut reply, past what the ceiling holds for this call.
            if said == "length" and 2 * output > call.seat.longest_reply:
                reply.stop = "length"
                return


def _take(kind: str, data: Mapping[str, Any], reply: ReplyStream) -> str:
    """Add one event to `reply`, and return the stop reason if it ends a request.

    After a cut, Copilot asks for the rest by itself, so text and counts add up.
    """
    if kind in ("model.call_failure", "session.error"):  # the first ends the try, or it would retry unbilled
        raise _fault(whole(data.get("statusCode")) or None, str(data.get("errorMessage") or data.get("message") or ""))
    if kind == "assistant.message_delta":
        reply.add(string(data.get("deltaContent")))
    elif kind == "assistant.reasoning_delta":
        reply.add(reasoning=string(data.get("deltaContent")))
    elif kind == "assistant.message" and not reply.text:
        reply.add(string(data.get("content")))
    elif kind == "assistant.usage":
        names = ("inputTokens", "outputTokens", "cacheReadTokens", "cacheWriteTokens", "reasoningTokens")
        counts = zip(astuple(reply.usage or Usage()), names, strict=True)
        if data.get("inputTokens"):
            reply.usage = Usage(*(before + whole(data.get(name)) for before, name in counts))
        return string(data.get("finishReason")) or "stop"
    return ""


def _fault(status: int | None, words: str) -> Fault:
    """Classify an error. Copilot's own have no HTTP status, so those go by their words."""
    kind = next((kind for sign, kind in _SIGNS.items() if re.search(sign, words.lower())), None)
    return Fault(kind, words) if kind and status is None else classify(status, words)
