"""A provider on loopback that speaks Anthropic's, OpenAI's and Ollama's protocols, and misbehaves on request.

    provider.on(Error(500), role="skeptic", phase="paper", times=1)

A rule's action is one of the classes here, a reply's text, or a function from the request to either.
"""

import base64
import gzip
import json
import re
import struct
import threading
import time
import zlib
from contextlib import suppress
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

# Words that only one task's template has.
PHASES = {
    "could not read that reply": "repair",
    "ask for the evidence that could settle": "explore",
    "the owner has answered, and the brief": "continued",
    "Write your position paper": "paper",
    "Write your rebuttal": "rebuttal",
    "address only what is still in conflict": "conflicts",
    "defend your pick": "defence",
    "Score each answer": "scores",
    "Write your answer again": "revision",
    "Pool these answers": "pool",
    "Reconsider your answer": "reconsider",
    "List each distinct option": "options",
    "Rank your top three": "ranking",
    "Answer the question on your own": "answer",
    '"tldr"': "verdict",
}
CRITERIA = ("accuracy", "completeness", "practicality", "insight")


def ballot(option="Postgres", prose="My case.", **more):
    fields = {"option": option, "objection": f"Objection for {option}", "would_change": "A load test", **more}
    return f"{prose}\n\n```json\n{json.dumps(fields)}\n```"


def verdict(decision="Postgres", **more):
    return json.dumps(
        {
            "decision": decision,
            "tldr": "One database is less to run.",
            "recommendation": "Move the queue, one job type at a time.",
            "next_step": "Move the email jobs.",
            "open_questions": ["Who owns the migration?"],
            "reversibility": "Point the workers back at Redis.",
            "tripwires": [{"signal": "Queue latency", "threshold": "over 2 s", "action": "Roll back"}],
            "revisit_in_days": 90,
            **more,
        }
    )


def score_sheet(seen, mark):
    """`mark` is given the text of each answer that the scorer was shown."""
    answers = re.findall(r"<<<(\w+): answer (\w)>>>\n(.*?)\n<<<end \1>>>", seen.task, re.DOTALL)
    scores = {label: dict.fromkeys(CRITERIA, mark(text)) for _, label, text in answers}
    return "Scored.\n" + json.dumps({"scores": scores, "disputes": ["Whether Postgres keeps up"]})


def usual_reply(seen):
    """The skeptic votes Redis and the rest Postgres, which the chair chooses."""
    option = "Redis" if seen.role == "skeptic" else "Postgres"
    if seen.phase in ("verdict", "repair"):
        return verdict(answers=[{"role": "skeptic", "answer": "The load is low."}])
    if seen.phase == "explore":
        return "{}"
    if seen.phase == "scores":
        return score_sheet(seen, lambda text: 1 + sum(text.partition("\n")[0].encode()) % 10)
    if seen.phase == "options":
        return json.dumps({"options": [{"name": n, "pros": ["Good"], "cons": ["Bad"]} for n in ("Postgres", "Redis")]})
    if seen.phase == "ranking":
        return ballot(option, ranking=[option, "Postgres" if option == "Redis" else "Redis"])
    if '"option"' not in seen.task and "no JSON" not in seen.task:  # a local model may give its ballot unasked
        return f"The {seen.phase} of the {seen.role}."
    return ballot(option, f"The {seen.phase} of the {seen.role}.")


@dataclass
class Seen:
    path: str
    headers: dict
    body: dict
    at: float = field(default_factory=time.monotonic)
    answered: bool = False
    billed: tuple = (0, 0)  # the input and output tokens that the reply reported

    def __post_init__(self):
        content = self.body["messages"][-1]["content"]
        self.blocks = [{"type": "text", "text": content}] if isinstance(content, str) else content
        self.prompt = "".join(block.get("text", "") for block in self.blocks)
        self.shared, _, self.task = self.prompt.rpartition("# Your seat: ")
        self.role = self.task.partition("\n")[0]
        instructions = self.task.rpartition("# Your task")[2]
        self.phase = next((phase for words, phase in PHASES.items() if words in instructions), "quick")
        self.model = self.body.get("model")
        self.cap = self.body.get("max_tokens") or self.body.get("max_completion_tokens")


@dataclass
class Say:
    text: str | None = None  # None: the usual reply
    stop: str | None = "end"  # or length, refusal; None closes the stream with no stop reason
    usage: tuple | bool = True  # (input, output); True counts four characters a token; False sends none
    seconds: float = 0  # spread over the stream, after its first event
    break_off: bool = False  # drop the connection halfway
    error: dict | None = None  # an error event halfway


@dataclass
class Error:
    status: int
    body: object = "Something went wrong"  # a string is wrapped as the message
    headers: dict = field(default_factory=dict)


@dataclass
class Raw:
    body: str
    status: int = 200
    content_type: str = "text/event-stream"
    headers: dict = field(default_factory=dict)


@dataclass
class Hang:
    keep_alives: bool = False


class Provider(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.requests = []
        self.pages = {}  # path -> JSON, for whatever is not a chat request
        self.visits = []
        self.closing = threading.Event()
        self._rules = []
        self._lock = threading.Lock()
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()

    def on(self, action, *, times=None, **match):
        """Later rules come first."""
        self._rules.insert(0, {"action": action, "times": times, "match": match})

    def reset(self):
        self._rules.clear()
        self.requests.clear()

    def seen(self, **match):
        return [seen for seen in self.requests if all(getattr(seen, key) == value for key, value in match.items())]

    def wait_for(self, number=1, **match):
        deadline = time.monotonic() + 60
        while len(self.seen(**match)) < number:
            assert time.monotonic() < deadline, f"no {number} requests with {match}"
            time.sleep(0.01)

    def close(self):
        self.closing.set()
        self.shutdown()
        self.server_close()

    def action_for(self, seen):
        action = None
        with self._lock:
            self.requests.append(seen)
            if (marks := sum("cache_control" in block for block in seen.blocks)) > 4:
                return Error(400, f"A maximum of 4 blocks with cache_control may be provided. Found {marks}.")
            for rule in self._rules:
                if rule["times"] != 0 and all(getattr(seen, key) == value for key, value in rule["match"].items()):
                    rule["times"] = rule["times"] and rule["times"] - 1
                    action = rule["action"]
                    break
        action = action(seen) if callable(action) else action
        return Say(action) if action is None or isinstance(action, str) else action


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def log_message(self, *_):
        pass

    def handle(self):
        with suppress(ConnectionError):  # the client gave up, or was killed
            super().handle()

    def do_GET(self, body=None):
        self.server.visits.append((self.path, {name.lower(): value for name, value in self.headers.items()}, body))
        page = self.server.pages.get(self.path.partition("?")[0], Error(404))
        self._act(page if isinstance(page, Raw | Error) else Raw(json.dumps(page), 200, "application/json"), None)

    def do_POST(self):
        length = int(self.headers.get("content-length", 0))
        data = self.rfile.read(length)
        if len(data) < length:
            raise ConnectionError
        if not self.path.partition("?")[0].endswith(tuple(DIALECTS)):
            return self.do_GET((gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode())
        seen = Seen(self.path, {name.lower(): value for name, value in self.headers.items()}, json.loads(data))
        self._act(self.server.action_for(seen), seen)

    def _act(self, action, seen):
        if isinstance(action, Error):
            body = {"error": {"message": action.body}} if isinstance(action.body, str) else action.body
            action = Raw(json.dumps(body), action.status, "application/json", action.headers)
        if isinstance(action, Raw):
            self._begin(action.status, action.content_type, action.headers)
            self._send(action.body)
        elif isinstance(action, Hang):
            if action.keep_alives:
                self._begin(200, "text/event-stream")
            while not self.server.closing.wait(0.2):
                if action.keep_alives:
                    self._send(": keep-alive\n\n")
            return
        elif not self._say(action, seen):
            return
        self.wfile.write(b"0\r\n\r\n")

    def _say(self, say, seen):
        text = usual_reply(seen) if say.text is None else say.text
        usage = (len(seen.prompt) // 4, len(text) // 4 + 1) if say.usage is True else say.usage
        dialect = next(dialect for end, dialect in DIALECTS.items() if seen.path.partition("?")[0].endswith(end))
        pieces = [text[at : at + len(text) // 4 + 1] for at in range(0, len(text), len(text) // 4 + 1)]
        opening, middle, failure, ending = dialect(pieces, say, usage)
        self._begin(200, CONTENT_TYPES.get(dialect, "text/event-stream"))
        self._send(opening)
        for number, piece in enumerate(middle):
            self.server.closing.wait(say.seconds / len(middle))
            self._send(piece)
            if number == len(middle) // 2 and (say.break_off or say.error):
                self._send(failure if say.error else "")
                return not say.break_off
        if say.stop:
            seen.answered, seen.billed = True, usage or (0, 0)
            self._send(ending)
        return True

    def _begin(self, status, content_type, headers=None):
        self.send_response(status)
        fixed = {"content-type": content_type, "transfer-encoding": "chunked", "connection": "close"}
        for name, value in {**fixed, **(headers or {})}.items():
            self.send_header(name, value)
        self.end_headers()

    def _send(self, text):
        if data := text if isinstance(text, bytes) else text.encode():
            self.wfile.write(b"%x\r\n%s\r\n" % (len(data), data))


def _line(data):
    return json.dumps(data, ensure_ascii=False) + "\n"


def _anthropic(pieces, say, usage):
    def event(kind, **data):
        return f"event: {kind}\ndata: {_line({'type': kind, **data})}\n"

    first = {"input_tokens": usage[0], "output_tokens": 1} if usage else None
    message = {"id": "msg_1", "type": "message", "role": "assistant", "model": "m", "content": [], "usage": first}
    stop = {"end": "end_turn", "length": "max_tokens"}.get(say.stop, say.stop)
    return (
        event("message_start", message=message)
        + event("content_block_start", index=0, content_block={"type": "text", "text": ""}),
        [event("content_block_delta", index=0, delta={"type": "text_delta", "text": piece}) for piece in pieces],
        event("error", error=say.error),
        event("content_block_stop", index=0)
        + event("message_delta", delta={"stop_reason": stop}, usage={"output_tokens": usage[1]} if usage else None)
        + event("message_stop"),
    )


def _bedrock(pieces, say, usage):
    """Anthropic's events, each in one of AWS's binary frames."""

    def frame(body, headers):
        head = b"".join(
            bytes([len(name)]) + name.encode() + struct.pack(">BH", 7, len(value)) + value.encode()
            for name, value in headers.items()
        )
        payload = json.dumps(body).encode()
        start = struct.pack(">II", len(head) + len(payload) + 16, len(head))
        whole = start + struct.pack(">I", zlib.crc32(start)) + head + payload
        return whole + struct.pack(">I", zlib.crc32(whole))

    def frames(events):
        encoded = (base64.b64encode(data.encode()).decode() for data in re.findall(r"(?m)^data: (.*)$", events))
        return b"".join(frame({"bytes": data}, {":message-type": "event", ":event-type": "chunk"}) for data in encoded)

    opening, middle, _, ending = _anthropic(pieces, say, usage)
    error = dict(say.error or {})
    kind = error.pop("exception", "modelStreamErrorException")
    failure = frame(error, {":message-type": "exception", ":exception-type": kind})
    return frames(opening), list(map(frames, middle)), failure, frames(ending)


def _openai(pieces, say, usage):
    def chunk(delta, finish=None):
        return f"data: {_line({'choices': [{'index': 0, 'delta': delta, 'finish_reason': finish}]})}\n"

    counts = usage and {"prompt_tokens": usage[0], "completion_tokens": usage[1], "total_tokens": sum(usage)}
    return (
        chunk({"role": "assistant", "content": None}),
        [chunk({"content": piece}) for piece in pieces],
        f"data: {_line({'error': say.error})}\ndata: [DONE]\n\n",
        chunk({}, {"end": "stop", "refusal": "content_filter"}.get(say.stop, say.stop))
        + (f"data: {_line({'choices': [], 'usage': counts})}\n" if usage else "")
        + "data: [DONE]\n\n",
    )


def _ollama(pieces, say, usage):
    counts = {"prompt_eval_count": usage[0], "eval_count": usage[1]} if usage else {}
    return (
        "",
        [_line({"message": {"content": piece}, "done": False}) for piece in pieces],
        _line({"error": (say.error or {}).get("message")}),
        _line({"done": True, "done_reason": "length" if say.stop == "length" else "stop", **counts}),
    )


def _codex(pieces, say, usage):
    """The events that the fake `codex` passes on."""
    counts = {"input_tokens": usage[0], "cached_input_tokens": 0, "output_tokens": usage[1]} if usage else {}
    return (
        _line({"type": "thread.started", "thread_id": "t"}) + _line({"type": "turn.started"}),
        [_line({"type": "item.completed", "item": {"type": "agent_message", "text": "".join(pieces)}})],
        _line({"type": "turn.failed", "error": say.error}),
        _line({"type": "turn.completed", "usage": counts}),
    )


DIALECTS = {  # by how the path ends
    "/messages": _anthropic,
    ":streamRawPredict": _anthropic,
    "/invoke-with-response-stream": _bedrock,
    "/chat/completions": _openai,
    "/api/chat": _ollama,
    "/codex": _codex,
}
CONTENT_TYPES = {
    _ollama: "application/x-ndjson",
    _codex: "application/x-ndjson",
    _bedrock: "application/vnd.amazon.eventstream",
}
