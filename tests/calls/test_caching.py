"""Anthropic's prompt cache: the brief is marked, and one call for each model goes ahead to write it."""

import json
import threading

import pytest
from harness import QUESTION
from provider import Error, Hang, Raw, Say, usual_reply

from councilkit.calls.caller import CACHE_PATIENCE
from councilkit.model.plan import Prompt
from councilkit.providers.wire import Call

LARGE = ("--context", "The queue holds forty jobs a second. " * 1000)


@pytest.fixture(autouse=True)
def claude(council):
    council.provision("anthropic")


def marked(seen):
    return [block["text"] for block in seen.blocks if block.get("cache_control") == {"type": "ephemeral"}]


def stream(seen, **counts):
    events = {
        "message_start": {"message": {"usage": {"input_tokens": 100, **counts}}},
        "content_block_delta": {"delta": {"type": "text_delta", "text": usual_reply(seen)}},
        "message_delta": {"delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 100, "input_tokens": None}},
    }
    return Raw("".join(f"event: {kind}\ndata: {json.dumps({'type': kind, **e})}\n\n" for kind, e in events.items()))


def test_the_brief_is_written_once_and_read_at_the_cache_price_even_when_the_first_leader_fails(council, provider):
    written = set()

    def caching(seen):
        entry = (seen.model, seen.body["system"], *marked(seen))
        if entry in written:
            return stream(seen, cache_read_input_tokens=10_000)
        provider.closing.wait(0.5)  # any request that arrives now misses too
        written.add(entry)
        return stream(seen, cache_creation_input_tokens=10_000)

    provider.on(caching)
    provider.on(Error(529, "Overloaded"), times=1)
    record = council.direct("--tier", "cheap", "--json", *LARGE).json
    assert all(LARGE[1].strip() in "".join(marked(seen)) for seen in provider.requests)
    paid = [charge for charge in record["bill"] if not charge["failure"]]
    assert [charge["usage"]["input"] for charge in paid] == [10_100] * 9
    assert [charge["cost_usd"] for charge in paid] == [0.0262] + [0.0032] * 8


def test_the_others_start_at_the_leaders_first_event_and_a_model_used_once_is_not_marked(council, provider):
    provider.on(Say(seconds=600))
    process = council.start(*QUESTION, "--yes", "--assign", "operator=haiku", "--mode", "panel", *LARGE)
    provider.wait_for(4)
    process.kill()
    council.finish(process)
    assert not provider.seen(answered=True)
    assert provider.requests[-1].at - provider.requests[0].at < CACHE_PATIENCE - 1  # not by losing patience
    assert {seen.role for seen in provider.requests if not marked(seen)} == {"operator"}


@pytest.mark.slow
def test_a_leader_that_hangs_does_not_take_the_others_with_it(council, provider):
    provider.on(Hang(keep_alives=True), times=1)
    result = council.direct("--tier", "cheap", "--timeout", "5", *LARGE)
    assert (result.code, len(result.front["degraded"])) == (4, 1)
    assert len(provider.seen(phase="paper")) == 4


def test_a_small_brief_is_not_marked_and_its_seats_start_together(council, provider):
    together = threading.Barrier(4, timeout=20)

    def when_all_have_come(seen):
        together.wait()

    provider.on(when_all_have_come, phase="paper")
    assert council.direct("--tier", "cheap").code == 0
    assert not together.broken
    assert not any(map(marked, provider.requests))


def test_each_part_of_the_shared_text_has_a_mark_of_its_own():
    prompt = Prompt(phase="paper", step=0, system="", parts=("Brief.", "", " Files."), shared_hash="", task="Go.")
    call = Call(None, prompt, 100, cache=True)
    assert [block["text"] for block in call.blocks if "cache_control" in block] == ["Brief.", " Files."]
    assert "".join(block["text"] for block in call.blocks) == call.text


@pytest.mark.parametrize("parts", range(1, 9))
def test_the_brief_and_the_last_three_parts_are_marked(parts):
    texts = tuple(map(str, range(parts)))
    call = Call(None, Prompt(phase="paper", step=0, system="", parts=texts, shared_hash="", task="Go."), 100, True)
    assert {block["text"] for block in call.blocks if "cache_control" in block} == {texts[0], *texts[-3:]}


def test_four_rounds_of_exploring_send_no_fifth_mark(council, provider):
    for number in range(4):
        council.write(f"notes{number}.md", f"Note {number}.\n")
    council.commit()
    provider.on(lambda seen: json.dumps({"read": [f"notes{seen.prompt.count('Note ')}.md"]}), phase="explore")
    result = council.direct("--tier", "cheap", "--explore", "--explore-rounds", "4", *LARGE)
    assert result.code == 0, result.err
    last = provider.requests[-1]
    assert (len(last.blocks) > 5, len(marked(last))) == (True, 4)


def test_openrouter_alone_is_told_which_calls_share_a_cache(council, inside, provider):
    council.provision("openrouter", "zai")
    resold = "openrouter:anthropic/claude-opus-5.5"
    for topic in ("One?", "Two?"):
        inside.run(
            topic=topic, members=["skeptic", "builder"], assign={"skeptic": resold, "builder": "glm", "chair": resold}
        )
    sessions = [seen.body.get("session_id") for seen in provider.requests if "openrouter" in seen.path]
    assert sessions == [sessions[0]] * 3 + [sessions[-1]] * 3 and len({*sessions, None}) == 3
    assert not any("session_id" in seen.body for seen in provider.seen(role="builder"))
