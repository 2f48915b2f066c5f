"""What passes between `calls/` and a provider, and how any provider's error is sorted."""

import base64
import json
import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from decimal import Decimal, InvalidOperation
from email.utils import parsedate_to_datetime
from typing import Any, Literal

from councilkit.model.plan import Prompt
from councilkit.model.seat import Seat, Usage
from councilkit.model.source import Image
from councilkit.support.reasoning import without_reasoning

MAX_REPLY_CHARACTERS = 2_000_000  # far past any token cap: only a broken server sends more
MAX_CACHE_MARKS = 4  # Claude answers 400 to a fifth

_ENDED = ("stop", "stop_sequence", "stop_word", "end", "end_turn", "eos", "eos_token", "complete", "completed")
_CUT = ("length", "max_tokens", "max_output_tokens", "model_length", "model_context_window_exceeded")
_REFUSED = ("content_filter", "content_filtered", "sensitive", "refusal", "safety", "recitation", "prohibited_content")

FaultKind = Literal[
    "transient",  # worth another try
    "unreachable",
    "busy",  # a rate limit
    "credit",
    "allowance",  # a subscription's, which comes back with time
    "plan",  # this one request is over the plan's tokens for a minute
    "certificate",
    "usage_field",  # the server does not know `stream_options`
    "auth",
    "model",
    "effort",
    "overflow",
    "rejected",
    "refusal",
    "exhausted",  # reasoning used up the token cap
    "timeout",
]


class Fault(Exception):
    def __init__(self, kind: FaultKind, words: str = "", status: int | None = None, wait: float | None = None) -> None:
        super().__init__(words)
        self.kind = kind
        self.words = words
        self.status = status
        self.wait = wait
        self.excess = 0  # of kind "plan": by how many tokens
        self.final = False  # a command seat has already retried by itself


@dataclass
class Call:
    seat: Seat
    prompt: Prompt
    max_tokens: int
    cache: bool = False
    held_by_plan: bool = False  # the provider's limit, not our ceiling, set `max_tokens`

    @property
    def text(self) -> str:
        return f"{self.prompt.shared}\n\n{self.prompt.task}"

    @property
    def blocks(self) -> list[dict[str, Any]]:
        """The same text in blocks. A cache entry ends at a mark: the brief has one, and so have the latest parts."""
        task = {"type": "text", "text": f"\n\n{self.prompt.task}"}
        if not self.cache:
            return [{"type": "text", "text": self.prompt.shared}, task]
        parts = filter(str.strip, self.prompt.parts)  # a blank block is an error
        shared: list[dict[str, Any]] = [{"type": "text", "text": part} for part in parts]
        for block in (*shared[:1], *shared[1 - MAX_CACHE_MARKS :]):
            block["cache_control"] = {"type": "ephemeral"}
        return [*shared, task]


@dataclass
class ReplyStream:
    """What a provider has sent so far in one try. A try that fails halfway can be billed from it."""

    on_event: Callable[[str], None] = lambda text: None
    received: Callable[[], int] = lambda: 0  # bytes of the response's body so far, keep-alives included
    parts: list[str] = field(default_factory=list)
    characters: int = 0  # reasoning included
    reasons_apart: bool = False  # reasoning has come in a field of its own, so the text is the answer
    accepted: bool = False  # the provider took the request, so it may charge for it
    stop: Literal["end", "length", "refusal"] | None = None
    usage: Usage | None = None
    usage_is_final: bool = True
    cost: Decimal | None = None

    def add(self, text: str = "", reasoning: str = "") -> None:
        self.accepted = True
        self.reasons_apart |= bool(reasoning)
        self.characters += len(text) + len(reasoning)
        if self.characters > MAX_REPLY_CHARACTERS:
            raise Fault("rejected", "the reply ran far past the token cap")
        self.parts.append(text)
        self.on_event(text)

    @property
    def text(self) -> str:
        return without_reasoning("".join(self.parts))


def ending(reason: str) -> Literal["end", "length", "refusal"]:
    """Sort a provider's stop reason. One that we do not know, such as `tool_calls`, is a Fault."""
    word = re.split(r"[:\s]", reason.strip().lower())[0]  # Gemini: "content_filter: RECITATION"
    if word in _ENDED:
        return "end"
    if word in _CUT:
        return "length"
    if word in _REFUSED:
        return "refusal"
    raise Fault("transient", f"the reply ended with '{reason}'")


def encoded(image: Image) -> str:
    return base64.b64encode(image.data).decode()


def anthropic_images(prompt: Prompt) -> list[dict[str, Any]]:
    return [
        {"type": "image", "source": {"type": "base64", "media_type": image.media_type, "data": encoded(image)}}
        for image in prompt.images
    ]


def mapping(value: Any) -> Mapping[str, Any]:
    """The value if it is an object, else an empty one: providers send null where an object is documented."""
    return value if isinstance(value, dict) else {}


def string(value: Any) -> str:
    """A piece of a reply. Anything but text or null is a broken reply, not an answer."""
    if value is None or isinstance(value, str):
        return value or ""
    raise Fault("transient", f"the reply is malformed: {type(value).__name__} where text belongs")


def parsed(data: str) -> Mapping[str, Any]:
    """One event of a stream, or a whole reply."""
    try:
        return mapping(json.loads(data))
    except (ValueError, RecursionError):
        raise Fault("transient", f"the reply is not JSON: {data}") from None


def whole(value: Any) -> int:
    """A count, or 0 where the provider sent none that makes sense."""
    return int(value) if isinstance(value, int | float) and 0 <= value < 10**9 else 0


def amount(value: Any) -> Decimal | None:
    """Dollars or seconds, or None where the provider sent none that make sense."""
    with suppress(InvalidOperation):
        if (number := Decimal(str(value))).is_finite() and 0 <= number < 10**15:
            return number
    return None


def anthropic_usage(counts: Mapping[str, Any]) -> Usage:
    """Anthropic's token counts as a Usage. Its `input_tokens` leaves out cache reads and writes, so they are added."""
    cached, written = whole(counts.get("cache_read_input_tokens")), whole(counts.get("cache_creation_input_tokens"))
    return Usage(
        input=whole(counts.get("input_tokens")) + cached + written,
        output=whole(counts.get("output_tokens")),
        cached=cached,
        cache_written=written,
        reasoning=whole(mapping(counts.get("output_tokens_details")).get("thinking_tokens")),
    )


# Several vendors say "no money" with a 429, which a retry can only make worse.
_NO_MONEY = re.compile(
    r"credit balance is too low|api usage limits|billing_error|spend_limit_(?:reached|exceeded)"
    r"|exceeded_current_quota|insufficient[_ ](?:quota|balance|credits)|credit_balance_exhausted"
    r"|used all available credits|budget has been exceeded"
    r'|"quotaid": "[^"]*perday|"code": "?(?:1113|130[89]|131[01]|131[3-9]|132[01])\b'
)
_ALLOWANCE = re.compile(r"usage[_ ]limit[_ ]reached|hit your (?:\w+ )?limit")
_OVER_PLAN = re.compile(r"\(tpm\): limit (\d{1,9}), requested (\d{1,9})")
_FLAGGED = re.compile(r"flagged_input|requires moderation|was flagged")
_THROTTLED = re.compile(r"rate_limit|throttl|too many (?:requests|tokens(?: per \w+)?, please wait)")
_OVERFLOW = re.compile(
    r"context[_ ](?:length|size|window|limit)|(?:prompt|input) is too long|too many tokens|token limit"
)
_NO_MODEL = re.compile(
    r"invalid model|model_not_found|not_found_error|model is not supported|model.{0,80}(?:not exist|not found)"
    r"|requires a newer version of codex|model identifier is invalid|with on-demand throughput"
)
_BAD_KEY = re.compile(
    r"authentication_error|(?:invalid|incorrect)[_ ](?:x-)?api[_ -]key|api key not valid|missing environment variable"
)


def classify(status: int | None, body: Any, headers: Mapping[str, str] | None = None) -> Fault:
    """Sort an error by its body first. `status` is None for an error that came inside a 200."""
    body = _decoded(body)
    text = (body if isinstance(body, str) else json.dumps(body)).lower()
    error, words = _cause(body)
    if inner := mapping(mapping(error).get("metadata")).get("raw"):  # OpenRouter wraps its upstream's error
        words = f"{words}: {_cause(_decoded(inner))[1]}"
    if status is None and 400 <= whole(mapping(error).get("code")) < 600:
        status = whole(mapping(error)["code"])
    wait = _retry_after(headers or {}, text)

    over = _OVER_PLAN.search(text)
    excess = int(over[2]) - int(over[1]) if over else 0

    kind: FaultKind
    if excess > 0:
        kind = "plan"
    elif status == 402:  # with a wait, OpenRouter is holding credit for requests in flight
        kind = "credit" if wait is None else "busy"
    elif _NO_MONEY.search(text):
        kind = "credit"
    elif _ALLOWANCE.search(text):
        kind = "allowance"
    elif status == 429 or (status is None and _THROTTLED.search(text)):
        kind = "busy"
    elif status and (status >= 500 or status in (408, 409)):
        kind = "transient"
    elif status == 403 and _FLAGGED.search(text):
        kind = "refusal"
    elif status in (400, 422) and re.search(r"stream_options|include_usage", text):
        kind = "usage_field"
    elif status in (401, 403) or _BAD_KEY.search(text):
        kind = "auth"
    elif status == 404 or _NO_MODEL.search(text):
        kind = "model"
    elif status == 413 or _OVERFLOW.search(text):
        kind = "overflow"
    elif status in (400, 422) and re.search(r"effort|reasoning|thinking|output_config", text):
        kind = "effort"
    elif status is None and not re.search(r"invalid_request_error|permission_error", text):
        kind = "transient"
    else:
        kind = "rejected"
    fault = Fault(kind, words, status, wait)
    fault.excess = excess
    return fault


def _decoded(body: Any) -> Any:
    if isinstance(body, str):
        with suppress(ValueError, RecursionError):
            return json.loads(body)
    return body


def _cause(body: Any) -> tuple[Any, str]:
    """The error in a body, and its words."""
    body = body[0] if isinstance(body, list) and body else body  # Gemini wraps its errors in a list
    error = mapping(body).get("error") or body
    words = mapping(error).get("message") or mapping(error).get("detail") or error or ""
    return error, words if isinstance(words, str) else json.dumps(words)


def _retry_after(headers: Mapping[str, str], body: str) -> float | None:
    if (milliseconds := amount(headers.get("retry-after-ms"))) is not None:
        return float(milliseconds) / 1000
    if value := headers.get("retry-after"):
        if (seconds := amount(value)) is not None:
            return float(seconds)
        with suppress(ValueError, OverflowError):
            return max(parsedate_to_datetime(value).timestamp() - time.time(), 0)
    delay = re.search(r'"retrydelay": "(\d{1,9}(?:\.\d+)?)s"', body)  # Gemini
    return float(delay[1]) if delay else None
