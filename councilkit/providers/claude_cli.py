"""Claude on a subscription, through the `claude` command, as a blind seat: no tools, settings, memory or hooks."""

import json
from collections.abc import Mapping
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from councilkit.model.seat import FREE, Seat
from councilkit.providers.process import converse
from councilkit.providers.wire import (
    Call,
    Fault,
    ReplyStream,
    anthropic_images,
    anthropic_usage,
    classify,
    ending,
    mapping,
    whole,
)
from councilkit.support.claude import WITHOUT_SETTINGS, claude_environment

_BLIND = (
    *("--print", "--input-format", "stream-json", "--output-format", "stream-json", "--verbose"),
    *("--include-partial-messages", *WITHOUT_SETTINGS, "--strict-mcp-config", "--disable-slash-commands"),
    *("--no-session-persistence", "--permission-mode", "dontAsk"),
)
# It asks three times for the rest of a cut reply, and reads the reply so far again. Fifths leave room for all that.
_PARTS_OF_A_REPLY = 5
_SETTINGS = {
    "CLAUDE_CODE_DISABLE_ATTACHMENTS": "1",  # `@path` in the brief would attach that file
    # One request, to the model in the plan. Left alone, Claude Code tries again by itself and moves to other models.
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_MODEL_ACCESS_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_REFUSAL_RETRY": "1",
}


async def send(call: Call, reply: ReplyStream) -> None:
    seat, events = call.seat, _ClaudeEvents(reply)
    content = [*anthropic_images(call.prompt), {"type": "text", "text": call.text}]
    message = json.dumps({"type": "user", "message": {"role": "user", "content": content}}) + "\n"
    with TemporaryDirectory(prefix="council-claude-", ignore_cleanup_errors=True) as name:
        instructions = Path(name, "instructions.md")
        instructions.write_text(call.prompt.system, encoding="utf-8")
        command = [*seat.route.command, *_BLIND, "--model", seat.model.id, "--system-prompt-file", str(instructions)]
        command += ["--tools", "Read,Grep,Glob" if seat.route.repository else ""]
        if seat.effort:
            command += ["--effort", seat.effort]
        folder = seat.route.repository or Path(name)
        code, complaints = await converse(command, message, folder, _environment(seat), events.take)
    events.finish(code, complaints)


def _environment(seat: Seat) -> dict[str, str]:
    environment = claude_environment(seat.route.withheld) | _SETTINGS
    if seat.model.price != FREE:
        environment["CLAUDE_CODE_MAX_OUTPUT_TOKENS"] = str(seat.longest_reply // _PARTS_OF_A_REPLY)
    environment.pop("CLAUDE_CODE_EFFORT_LEVEL", None)  # it would beat --effort
    # Always set, so that a value which we inherited cannot send the brief to a host that the plan did not show.
    environment["ANTHROPIC_BASE_URL"] = seat.route.url
    return environment


class _ClaudeEvents:
    """The answer is the last message, without what was said between reads of the repository."""

    def __init__(self, reply: ReplyStream) -> None:
        self.reply = reply
        self.result: Mapping[str, Any] = {}
        self.message: list[str] = []
        self.continued = ""  # messages cut at the cap: Claude Code asks for the rest, and reports only the rest
        self.cut = False  # the last message too

    def take(self, event: Mapping[str, Any]) -> None:
        if event.get("type") == "result":
            self.result = event
        elif event.get("type") == "stream_event":
            delta = mapping(mapping(event.get("event")).get("delta"))
            self.message.append(str(delta.get("text") or ""))
            self.reply.add(self.message[-1], str(delta.get("thinking") or ""))
            if stop := delta.get("stop_reason"):
                self.cut = stop == "max_tokens"
                if self.cut:
                    self.continued += "".join(self.message)
                self.message = []

    def finish(self, code: int, complaints: str) -> None:
        text, stop = str(self.result.get("result") or ""), self.result.get("stop_reason")
        if (usage := anthropic_usage(mapping(self.result.get("usage")))).input:
            self.reply.usage = usage
        if stop == "refusal":
            raise Fault("refusal", text)
        if self.result and self.cut:  # it gave up asking for the rest, and calls that an error
            self.reply.parts, self.reply.stop = [self.continued], "length"
            return
        if not self.result and not self.reply.accepted:  # it did not like its flags, and will not next time
            raise Fault("rejected", complaints.strip() or f"claude exited with {code}")
        if code or not self.result or self.result.get("is_error"):
            words = text or complaints.strip() or f"claude exited with {code}"
            raise classify(whole(self.result.get("api_error_status")) or None, words)
        self.reply.parts, self.reply.stop = [self.continued, text], ending(str(stop or "end_turn"))
