"""One try: hearing a reply out under a deadline, and judging whether it is an answer."""

import asyncio
import re
from typing import Protocol

from councilkit import providers
from councilkit.calls.budget import largest_cap
from councilkit.providers.wire import Call, Fault, ReplyStream
from councilkit.support.messages import Message, say
from councilkit.support.reasoning import AnswerStream
from councilkit.support.text import plain

SILENT_SHARE = 0.6  # of the deadline
SHORTEST_SILENCE = 5.0
LONGEST_KEY = 400
LONGEST_LEAD = 200  # from the name that marks a value as a secret, to that value
LONGEST_BLOCK = 8000  # a private key
# The others have models whose chat template opens the reasoning, so that only its closing tag is in the reply.
_NEVER_OPEN_IN_REASONING = ("anthropic", "openai", "google", "xai", "meta", "mistral", "huggingface")
_OPEN_BLOCK = r"(?s)-----BEGIN (?!.*-----END [A-Z0-9 ]*-----\s)"


async def listen(call: Call, reply: ReplyStream, seconds: float, deadline: float) -> None:
    """Send, with `seconds` left of a wall-clock `deadline`: keep-alives would defeat a read timeout."""
    route, loop = call.seat.route, asyncio.get_running_loop()
    silence = max(SHORTEST_SILENCE, SILENT_SHARE * deadline)
    complaint = f"no complete answer in {deadline:g} s"
    limit = asyncio.timeout(seconds)

    def drop_if_silent() -> None:
        nonlocal complaint
        # Local engines and commands are silent while they work. A hosted stream without one byte is dead.
        if not (route.local or not route.transport.keeps_alive or reply.received() or limit.expired()):
            complaint = f"nothing arrived in {silence:.0f} s"
            limit.reschedule(loop.time())

    watch = loop.call_later(silence, drop_if_silent)
    try:
        async with limit:
            await providers.send(call, reply)
    except Fault:
        raise
    except Exception as error:
        if not limit.expired():  # whatever one provider does, the other seats go on
            raise Fault("transient", f"its reply could not be read ({type(error).__name__}: {error})") from None
        if reply.stop is None:  # otherwise the answer is whole, and only the connection lingers
            reply.accepted = True  # it may well be working on, and billing
            raise Fault("timeout", complaint) from None
    finally:
        watch.cancel()


def check(reply: ReplyStream) -> None:
    """Raise a Fault unless the reply has a stop reason and some text."""
    if reply.stop is None:
        raise Fault("transient", "the stream ended before the reply did")
    if reply.stop == "refusal":
        raise Fault("refusal", reply.text)
    if not plain(reply.text).strip():
        raise Fault("exhausted") if reply.stop == "length" else Fault("transient", "the reply is empty")


def flaw(call: Call, reply: ReplyStream) -> str:
    """What is wrong with an answer that is still worth keeping."""
    # Ollama's compatible routes keep as much of a prompt as fills the window, a power of two, and answer 200.
    guess = call.prompt.input_tokens
    counted = reply.usage.input if reply.usage and not call.prompt.images else 0
    fills_a_window = counted >= 1024 and counted.bit_count() == 1
    if fills_a_window and guess > counted * (1.2 if call.seat.route.local else 1.6):
        return (
            f"answered a truncated prompt: the server cut about {guess:,} tokens to {counted:,}."
            " Raise its context length (Ollama: OLLAMA_CONTEXT_LENGTH)"
        )
    if reply.stop == "length":
        why = say(" that {max_cost} left") if is_lowered(call) else ""
        return Message(f"was cut at the cap of {call.max_tokens:,} tokens", why)
    return ""


def is_lowered(call: Call) -> bool:
    return not call.held_by_plan and call.max_tokens < largest_cap(call.seat, call.prompt)


class Mask(Protocol):
    def __call__(self, text: str, lead: str = "") -> str: ...


class SafeStream:
    """Text as it arrives, masked. The last word, or an open key block, is held back: half a key cannot be known."""

    def __init__(self, mask: Mask) -> None:
        self._mask = mask
        self._held = ""
        self._lead = ""  # the end of what has gone out, as it came

    def take(self, text: str) -> str:
        text = self._held + plain(text)
        last_word = re.match(r"[!-~]*", text[::-1])
        cut = len(text) - (last_word.end() if last_word else 0)
        block = "-----BEGIN " in text and re.search(_OPEN_BLOCK, text)
        if block and len(text) - block.start() < LONGEST_BLOCK:
            cut = block.start()
        elif len(text) - cut > 4 * LONGEST_KEY:  # no word: let most of it go, masked as a whole
            text = self._mask(text, self._lead)
            cut = max(len(text) - LONGEST_KEY, 0)
        ready, self._held = text[:cut], text[cut:]
        return self._release(ready)

    def rest(self) -> str:
        return self._release(self._held)

    def _release(self, text: str) -> str:
        lead, self._lead = self._lead, (self._lead + text)[-LONGEST_LEAD:]
        return text and self._mask(text, lead)


class LiveText:
    """What may be shown of a reply while it arrives: no reasoning, and no key."""

    def __init__(self, call: Call, reply: ReplyStream, mask: Mask) -> None:
        self._reply = reply
        self._doubtful = call.seat.model.maker not in _NEVER_OPEN_IN_REASONING
        self._answer = AnswerStream()
        self._safe = SafeStream(mask)

    def take(self, text: str) -> str:
        doubt = self._doubtful and not self._reply.reasons_apart
        return self._safe.take(self._answer.take(text, may_be_reasoning=doubt))

    def rest(self) -> str | None:
        """The text that is still to be shown, or None if what was shown must be taken back."""
        rest = self._answer.rest()
        return None if rest is None else self._safe.take(rest) + self._safe.rest()
