"""What a provider can do wrong. Each fault is one seat of a large council, so that one process shows many."""

import asyncio
import json
import socket
import threading
import time
from dataclasses import dataclass
from email.utils import formatdate
from itertools import pairwise

import pytest
from harness import QUESTION, Council, Result, key_of
from hypothesis import given
from hypothesis import strategies as st
from inside import Inside
from provider import Error, Hang, Provider, Raw, Say, ballot

from councilkit.calls.listening import SafeStream
from councilkit.providers.wire import classify
from councilkit.secrets.guard import MASK, Guard

MODELS = {"openai": "kimi", "anthropic": "sonnet", "ollama": "ollama:llama3.1:8b"}
HOSTED = ("openai", "anthropic")
NO_WAIT = {"retry-after": "0"}
HALF = "The first half. " * 20 + "The second half."
SEPARATED = "One\u2028two\u2029three"


@dataclass
class Hearing:
    result: Result
    provider: Provider
    stored: str

    def asked(self, role):
        return self.provider.seen(role=role)

    def trouble(self, role):
        return " ".join(line for line in self.result.json["degraded"] if line.startswith(f"{role} ("))

    def paper(self, role):
        return next(speech for speech in self.result.json["rounds"][0]["speeches"] if speech["role"] == role)

    def charges(self, role):
        return [charge for charge in self.result.json["bill"] if (charge["role"], charge["phase"]) == (role, "papers")]

    @property
    def tldr(self):
        packet = (self.result.cwd / self.result.json["packet"]).read_text(encoding="utf-8")
        return packet.split("\n## TL;DR\n")[1].split("\n## ")[0]


def hear(folder, transport, *words, always=(), once=()):
    """A debate in which each seat is named after what befalls it. Two more seats meet no fault."""
    provider = Provider()
    try:
        council = Council(folder.resolve(), provider)
        council.provision("moonshot", "anthropic")
        council.env["COUNCIL_OLLAMA_BASE_URL"] = provider.url
        for role, action in dict(always).items():
            provider.on(action, role=role)
        for role, action in dict(once).items():
            provider.on(action, role=role, times=1)
        members = ["builder", "operator", *always, *once]
        seating = ",".join(f"{role}={MODELS[transport]}" for role in [*members, "chair"])
        result = council.direct("--members", ",".join(members), "--assign", seating, "--json", *words)
        assert result.code in (0, 4), result.err
        return Hearing(result, provider, council.everything_stored())
    finally:
        provider.close()


def events(*payloads):
    return Raw("".join(f"data: {json.dumps(payload)}\n\n" for payload in payloads))


def echo_key(seen):
    return Error(401, f"Incorrect API key provided: {seen.headers.get('authorization')}")


@pytest.fixture(scope="module", params=list(MODELS))
def lasting(request, tmp_path_factory):
    faults = {
        "broke": Error(429, {"error": {"type": "insufficient_quota", "message": "Check your plan"}}),
        "unpaid": Error(402, "Insufficient Balance"),
        "locked": echo_key,
        "retired": Error(404, "model: gone"),
        "failing": Error(500, "Out of order", NO_WAIT),
        "disguised": Raw(json.dumps({"error": {"message": "Upstream fell over"}}), 200, "application/json"),
        "interrupted": Say(HALF, error={"type": "overloaded_error", "message": "Overloaded just now"}),
        "empty": Say("", usage=(1000, 500)),
        "exhausted": Say("", stop="length", usage=(1000, 4000)),
        "verbose": Say(ballot(prose="A long case"), stop="length"),
        "postponed": Error(429, "Come back tomorrow", {"retry-after": "86400"}),
        "overfull": Error(400, {"error": "the input length exceeds the context length"}),
    }
    return hear(tmp_path_factory.mktemp("lasting"), request.param, always=faults)


@pytest.fixture(scope="module", params=[pytest.param(way, marks=pytest.mark.slow) for way in MODELS])
def passing(request, tmp_path_factory):
    """Slow, since the run waits as long as each Retry-After says."""
    faults = {
        "limited": Error(429, "Slow down", {"retry-after": "1"}),
        "dated": lambda seen: Error(503, "Back soon", {"retry-after": formatdate(time.time() + 2.1, usegmt=True)}),
        "dropped": Say(ballot(prose=HALF), break_off=True),
        "unfinished": Say(ballot(prose=HALF), stop=None),
        "separated": Say(ballot(prose=SEPARATED)),
        "uncounted": Say(usage=False),
    }
    return hear(tmp_path_factory.mktemp("passing"), request.param, once=faults)


@pytest.mark.parametrize(
    ("role", "cause", "remedy"),
    [
        ("broke", "out of credit", "Top it up"),
        ("unpaid", "out of credit", "Top it up"),
        ("locked", "rejected the key", "Check the key"),
        ("retired", "does not offer this model", "--assign retired="),
        ("exhausted", "reasoning used up the token cap", "--effort"),
        ("postponed", "a wait of 86400 s", "later"),
        ("overfull", "too long", "less context"),
    ],
)
def test_a_fault_that_no_retry_can_mend_is_named_at_once(lasting, role, cause, remedy):
    assert len(lasting.asked(role)) == 1
    assert cause in lasting.trouble(role)
    assert remedy in lasting.trouble(role)


@pytest.mark.parametrize(
    ("role", "words"),
    [
        ("failing", "Out of order"),
        ("disguised", "Upstream fell over"),
        ("interrupted", "Overloaded"),
        ("empty", "empty"),
    ],
)
def test_a_seat_that_keeps_failing_gets_three_tries_and_no_later_phase(lasting, role, words):
    assert [seen.phase for seen in lasting.asked(role)] == ["paper"] * 3
    assert words in lasting.trouble(role)


def test_the_other_seats_finish_and_the_exit_code_tells_of_the_loss(lasting):
    assert (lasting.result.code, lasting.result.json["decision"]) == (4, "Postgres")
    assert [seen.phase for seen in lasting.asked("builder")] == ["paper", "rebuttal"]
    assert "first half" not in lasting.stored


def test_a_key_that_a_401_repeats_appears_nowhere(lasting):
    assert "Incorrect API key provided" in lasting.trouble("locked")
    for family in ("moonshot", "anthropic"):
        assert key_of(family) not in lasting.result.out + lasting.result.err + lasting.stored


def test_an_empty_reply_is_still_on_the_bill(lasting):
    assert [charge["usage"]["output"] for charge in lasting.charges("empty")] == [500] * 3
    (charge,) = lasting.charges("exhausted")
    assert (charge["basis"], charge["cost_usd"]) in [("computed", 0.042), ("free", 0)]


def test_text_cut_at_the_cap_is_kept_and_marked(lasting):
    assert lasting.paper("verbose")["cut"]
    assert "A long case" in lasting.paper("verbose")["prose"]
    assert "cut at the cap" in lasting.trouble("verbose")


def test_a_fault_that_passes_leaves_a_complete_run(passing):
    assert (passing.result.code, passing.result.json["degraded"]) == (0, [])


@pytest.mark.parametrize("role", ["limited", "dated"])
def test_retry_after_is_obeyed(passing, role):
    refused, retried, _rebuttal = passing.asked(role)
    assert retried.at - refused.at >= 1


@pytest.mark.parametrize("role", ["dropped", "unfinished"])
def test_half_an_answer_is_retried_and_never_used(passing, role):
    assert passing.paper(role)["prose"] == f"The paper of the {role}."
    failed, _answered = passing.charges(role)
    assert failed["failure"]
    assert failed["usage"]["output"] > 0


def test_unicode_line_separators_do_not_break_a_stream(passing):
    assert passing.paper("separated")["prose"] == SEPARATED


def test_a_reply_without_usage_is_estimated(passing):
    (charge,) = passing.charges("uncounted")
    assert charge["usage"]["input"] > 0 < charge["usage"]["output"]
    assert (charge["basis"], charge["cost_usd"] > 0) in [("estimated", True), ("free", False)]


@pytest.mark.slow
@pytest.mark.parametrize("transport", HOSTED)
def test_a_hung_seat_is_waited_for_once_and_a_refusal_is_named(tmp_path, transport):
    faults = {"silent": Hang(), "idling": Hang(keep_alives=True), "prim": Say("I will not.", stop="refusal")}
    hearing = hear(tmp_path, transport, "--timeout", "9", always=faults)
    assert hearing.result.code == 4
    assert [len(hearing.asked(role)) for role in faults] == [1, 1, 1]
    assert "nothing arrived in 5 s" in hearing.trouble("silent")
    assert "no complete answer in 9 s" in hearing.trouble("idling")
    assert "refusal" in hearing.trouble("prim")
    assert "Raise --timeout" in hearing.tldr
    assert hearing.charges("silent")[0]["basis"] == "estimated"


@pytest.mark.slow
def test_a_hung_local_seat_has_the_whole_deadline_and_its_queue_has_none(tmp_path):
    hearing = hear(tmp_path, "ollama", "--timeout", "4", once={"silent": Hang(), "queued": Say()})
    assert "no complete answer in 4 s" in hearing.trouble("silent")
    assert not hearing.trouble("queued")


@pytest.mark.slow
def test_the_chair_has_twice_the_deadline(council, provider):
    provider.on(Hang(keep_alives=True), role="chair")
    result = council.debate("--timeout", "3")
    assert result.code == 1
    assert "no complete answer in 6 s" in result.err


def test_a_lost_seat_is_in_the_tldr_with_its_cause_and_remedy(council, provider):
    provider.on(Error(500, "Out of order"), role="skeptic")
    result = council.debate()
    assert result.code == 4
    for words in ("skeptic", "500", "Out of order", "--assign skeptic=MODEL"):
        assert words in result.section("TL;DR")


def test_the_pause_between_tries_starts_at_a_second_and_doubles(council, provider, monkeypatch):
    pauses, sleep = [], asyncio.sleep
    monkeypatch.setattr(asyncio, "sleep", lambda seconds: pauses.append(seconds) or sleep(0))
    provider.on(Error(500, "Out of order"))
    council.provision("moonshot")
    assert "3 tries" in Inside(council).failure("kimi")
    assert list(filter(None, pauses)) == [pytest.approx(1, rel=0.25), pytest.approx(2, rel=0.25)]


def test_a_short_key_that_a_401_repeats_appears_nowhere(council, provider):
    provider.on(echo_key, role="skeptic")
    council.env["COUNCIL_GATEWAY_TOKEN"] = "dummy7"
    result = council(*QUESTION, "--gateway-url", provider.url, "--yes")
    assert "Incorrect API key" in result.err
    assert "dummy7" not in result.err + council.everything_stored()


@pytest.mark.parametrize("way", ["gateway", "anthropic"])
@pytest.mark.slow
def test_seats_take_turns_at_a_provider_that_serves_one_request_at_a_time(council, provider, way):
    lock, serving = threading.Lock(), []

    def one_at_a_time(seen):
        with lock:
            if serving and not serving[-1].answered:
                return Error(429, "Max concurrency: 1", NO_WAIT)
            serving.append(seen)
        return Say(seconds=0.15)

    provider.on(one_at_a_time)
    council.provision("anthropic")
    result = council.debate() if way == "gateway" else council.direct("--tier", "cheap")
    assert result.code == 0, result.err
    assert len(serving) == 9 < len(provider.requests)


def test_a_seat_that_is_always_rate_limited_is_given_up(council, provider):
    provider.on(Error(429, "Slow down", NO_WAIT), role="skeptic")
    result = council.debate()
    assert result.code == 4
    assert "rate limiting" in result.section("TL;DR")
    assert len(provider.seen(role="skeptic")) in (3, 4)  # the fourth only to try it without company


def test_fewer_than_two_members_stop_the_run_before_the_chair(council, provider):
    provider.on(Error(401))
    provider.on(Say(), role="builder")
    result = council.debate()
    assert (result.code, result.out) == (1, "")
    assert "Only 1 of 4" in result.err
    assert [seen.phase for seen in provider.requests] == ["paper"] * 4


@pytest.mark.parametrize("family", ["moonshot", "anthropic"])
def test_an_address_where_nothing_listens_is_named(council, family):
    council.provision(family)
    with socket.socket() as unheard:
        unheard.bind(("127.0.0.1", 0))
        host = f"127.0.0.1:{unheard.getsockname()[1]}"
        council.env[f"COUNCIL_{family.upper()}_BASE_URL"] = f"http://{host}"
        result = council.direct("--mode", "quick")
    assert result.code == 1
    assert f"could not be reached at {host}" in result.err
    assert "$0.00 was spent" in result.err


def test_a_prompt_that_the_server_cut_is_reported(council, provider):
    provider.on(Say(usage=(4096, 50)), role="skeptic")
    result = council.debate("--context", "word " * 12_000)
    assert result.code == 4
    assert "truncated prompt" in result.section("TL;DR")


def test_ollama_is_given_room_for_the_prompt_and_told_not_to_cut_it(tmp_path):
    hearing = hear(tmp_path, "ollama", "--context", "word " * 12_000)
    for seen in hearing.provider.requests:
        assert seen.body["truncate"] is False
        assert seen.body["options"]["num_ctx"] > len(seen.prompt) / 4 + seen.body["options"]["num_predict"]


def error(**fields):
    return {"error": {"message": "No", **fields}}


def gemini_quota(name):
    details = [{"violations": [{"quotaId": f"GenerateRequests{name}PerProject"}]}, {"retryDelay": "0s"}]
    return Error(429, [error(message="You exceeded your current quota", status="RESOURCE_EXHAUSTED", details=details)])


# Each vendor's ways of saying "no money", and what looks like them but is worth a retry.
MONEY = {
    "anthropic": (
        [
            Error(400, error(type="invalid_request_error", message="Your credit balance is too low")),
            Error(400, "You have reached your specified workspace API usage limits."),
            Error(403, error(type="billing_error")),
            Error(429, error(type="rate_limit_error", details={"error_code": "enforced_spend_limit_reached"})),
            Say(error={"type": "billing_error", "message": "No"}),
        ],
        [Error(429, error(type="rate_limit_error")), Error(529, error(type="overloaded_error"))],
    ),
    "moonshot zai xai": (
        [
            Error(429, error(type="exceeded_current_quota_error")),
            Error(403, error(type="exceeded_current_quota_error")),
            *(Error(429, error(code=code)) for code in ("1113", "1308", "1311", "1313", "1321")),
            Error(403, {"code": "Forbidden", "error": "Your team has used all available credits"}),
            Error(429, {"code": "Exhausted", "error": "Your team has used all available credits"}),
        ],
        [
            Error(429, error(type="rate_limit_reached_error")),
            Error(429, error(type="engine_overloaded_error")),
            Error(429, error(code="1302")),
            Error(429, error(code="1305")),
            Error(429, {"code": "Exhausted", "error": "Too many requests for your team"}),
        ],
    ),
    "deepseek openrouter gemini openai litellm": (
        [
            Error(402, "Insufficient Balance"),
            Error(402, error(code=402, message="This request requires more credits")),
            gemini_quota("PerDay"),
            Error(429, error(code="insufficient_quota")),
            Error(429, error(code="credit_balance_exhausted")),
            Error(429, error(code="project_spend_limit_exceeded")),
            Error(422, "Budget has been exceeded! Current cost: 11, Max budget: 10"),
            Error(429, "Budget has been exceeded!"),
        ],
        [
            Error(503, "Server overloaded"),
            Error(402, error(code=402, message="Insufficient credits for the requests in flight"), NO_WAIT),
            gemini_quota("PerMinute"),
            Error(429, error(code="rate_limit_exceeded")),
        ],
    ),
}


@pytest.mark.parametrize("vendors", MONEY)
def test_no_money_is_told_from_a_rate_limit(tmp_path, vendors):
    broke = {f"broke-{number}": action for number, action in enumerate(MONEY[vendors][0])}
    busy = {f"busy-{number}": action for number, action in enumerate(MONEY[vendors][1])}
    hearing = hear(tmp_path, "anthropic" if vendors == "anthropic" else "openai", always=broke, once=busy)
    for role in broke:
        assert (len(hearing.asked(role)), "out of credit" in hearing.trouble(role)) == (1, True), role
    for role in busy:
        assert (len(hearing.asked(role)), hearing.trouble(role)) == (3, ""), role


class Bytes(bytes):
    """A body that is sent as it is."""

    def encode(self):
        return self


MALFORMED = {
    "scalars": events(None, 7, "text", [], {"choices": 7, "delta": 7, "usage": [], "message": 7}),
    "mistyped": events(
        {"choices": [{"delta": {"content": {"a": 1}}, "finish_reason": "stop"}]}
        | {"delta": {"text": {"a": 1}, "stop_reason": "end_turn"}}
    ),
    "unstoppable": events(
        {
            "choices": [{"delta": {"content": "Hi"}, "finish_reason": {"a": 1}}],
            "delta": {"text": "Hi", "stop_reason": []},
        }
    ),
    "miscounted": Raw(
        'data: {"usage": {"prompt_tokens": NaN, "input_tokens": "x", "cost": 1e999, "total_tokens": -1}}\n\n'
    ),
    "garbled": Raw(Bytes(b"data: \xff\xfe{\x00\n\n")),
    "nested": Raw("data: " + "[" * 100_000 + "\n\n"),
    "page": Raw("<html>Please sign in</html>", 200, "text/html"),
    "charset": Raw("data: {}\n\n", 200, "text/event-stream; charset=hex"),  # a codec that raises
    "compressed": Raw("not gzip", headers={"content-encoding": "gzip"}),
    "contentless": Raw("", 204),
    "unheard-of": Raw(Bytes(b"\xff\xfe"), 599, "application/json", {"retry-after": "soon"}),
    "negative": Error(503, [], {"retry-after": "-5", "retry-after-ms": "nan"}),
    "far-off": Error(503, None, {"retry-after": "Fri, 31 Dec 99999999999999 23:59:59 GMT"}),
    "blank": Say(" \x1b[2J\x00 "),
}


@pytest.mark.slow_after_first
@pytest.mark.parametrize("transport", MODELS)
def test_no_malformed_reply_is_used_or_ends_the_run(tmp_path, transport):
    hearing = hear(tmp_path, transport, once=MALFORMED)
    assert hearing.result.code == 0
    for role in MALFORMED:
        assert hearing.paper(role)["prose"] == f"The paper of the {role}."
        assert hearing.charges(role)[0]["failure"], role


@pytest.mark.parametrize("transport", HOSTED)
def test_an_answer_is_kept_when_the_connection_breaks_after_its_stop_reason(tmp_path, transport):
    text = ballot(prose="All of it.")
    whole = events(
        {"choices": [{"delta": {"content": text}, "finish_reason": "stop"}]}
        | {"delta": {"text": text, "stop_reason": "end_turn"}}
    )

    class ThenGarbage(bytes):
        """Its length, as the chunk's header gives it, leaves bytes over that are no chunk."""

        def __len__(self):
            return len(whole.body)

        def encode(self):
            return self

    hearing = hear(tmp_path, transport, once={"abrupt": Raw(ThenGarbage(whole.body.encode() + b"\r\nnot a chunk\r\n"))})
    assert hearing.paper("abrupt")["prose"] == "All of it."
    assert [charge["basis"] for charge in hearing.charges("abrupt")] == ["estimated"]


def test_an_effort_that_is_refused_is_dropped_and_the_packet_says_so(council, provider):
    provider.on(lambda seen: Error(400, "Unknown field reasoning_effort") if "reasoning_effort" in seen.body else None)
    result = council.debate("--effort", "high")
    assert result.code == 0
    assert "did not take effort high" in result.packet
    assert len(provider.requests) == 9 + 5  # each seat learns it once


ANY_JSON = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["error", "message", "code", "detail"]), inner),
    max_leaves=6,
)


@given(st.none() | st.integers(100, 999), ANY_JSON, st.text())
def test_any_error_can_be_sorted(status, body, wait):
    fault = classify(status, body, {"retry-after": wait})
    assert isinstance(fault.words, str)
    assert fault.wait is None or fault.wait >= 0


@given(st.lists(st.integers(0, 4000)), st.sampled_from(["Use ", "x" * 1590, "x" * 3000, "密钥"]))
def test_a_key_is_masked_however_the_stream_splits_it(cuts, before):
    key = key_of("gateway")
    text = f"{before}{key} now {key}"
    edges = sorted({0, len(text), *(len(text) - cut % 70 for cut in cuts if cut % 70 < len(text))})
    stream = SafeStream(Guard([key]).mask)
    heard = "".join(stream.take(text[start:end]) for start, end in pairwise(edges))
    assert heard + stream.rest() == f"{before}{MASK} now {MASK}"


@given(st.integers(1, 12), st.sampled_from(["password: %s", "Authorization: Bearer %s", "ENV API_TOKEN %s"]))
def test_a_value_is_masked_in_a_stream_that_sent_its_name_earlier(size, form):
    text = f"First {form} and then {form} again."
    said = text.replace("%s", "q7Zk2" + "Lm9xV4rT8wPb3Nc")
    stream = SafeStream(Guard().mask)
    heard = "".join(stream.take(said[at : at + size]) for at in range(0, len(said), size))
    assert heard + stream.rest() == text.replace("%s", MASK)
