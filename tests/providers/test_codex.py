"""The Codex seat, with a stand-in for the program. tests/real/test_codex_seat.py runs the program itself."""

import json
import signal
import time
from pathlib import Path

import pytest
from harness import QUESTION, key_of
from provider import Error, Hang, Raw, Say, ballot

ALONE = ("--mode", "panel", "--members", "skeptic", "--assign", "skeptic=gpt")
API_KEY_LOGIN = "API key configured - sk-dummy***00000"
MOCK_USAGE = (100, 40, 20, 5)


def events(*lines):
    return Raw("".join(json.dumps(line) + "\n" for line in lines))


def message(text):
    return {"type": "item.completed", "item": {"type": "agent_message", "text": text}}


def failed(words):
    return {"type": "turn.failed", "error": {"message": words}}


def settings(seen):
    words = seen.body["arguments"]
    return dict(words[at + 1].split("=", 1) for at, word in enumerate(words) if word == "-c")


def running(pid):
    try:
        return Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[0] not in "ZX"
    except (FileNotFoundError, ProcessLookupError):
        return False


def assert_ended(pids):
    deadline = time.monotonic() + 30
    while any(map(running, pids)):
        assert time.monotonic() < deadline, "codex, or a child of it, is still running"
        time.sleep(0.02)


def test_the_seat_has_no_shell_no_repository_and_no_key(council, provider):
    council.provision("codex", "anthropic", "xai")
    council.env |= {"OPENAI_API_KEY": key_of("openai"), "CODEX_API_KEY": key_of("codex")}
    council.write("notes.md", "Not for Codex")
    assert council.direct(*ALONE).code == 0
    [seen] = provider.requests
    assert "dummy-" not in json.dumps(seen.body["environment"])
    assert seen.body["folder"] == []
    assert settings(seen)["features.shell_tool"] == "false"
    assert settings(seen)["web_search"] == '"disabled"'


def test_a_200_kb_prompt_goes_on_standard_input(council, provider):
    council.fake_codex()
    text = "".join(f"Line {number} of the notes, with an é.\n" for number in range(6000))
    council.write("notes.md", text)
    assert council.direct(*ALONE, "--context-files", "notes.md").code == 0
    [seen] = provider.requests
    assert "".join(f"{at}| {line}\n" for at, line in enumerate(text.splitlines(), 1)) in seen.prompt
    assert "of the notes" not in " ".join(seen.body["arguments"])


def test_a_skills_name_in_the_prompt_is_not_a_mention_and_comes_back_as_written(council, provider):
    council.fake_codex()
    text = "Run $council or $1password, for $400."
    provider.on(lambda seen: ballot(prose=next(line for line in seen.prompt.splitlines() if line.startswith("Run"))))
    result = council.direct(*ALONE, "--context", text, "--json")
    assert "Run $\u200bcouncil or $\u200b1password, for $400." in provider.requests[0].prompt
    assert result.json["rounds"][0]["speeches"][0]["prose"] == text


def test_a_preamble_and_then_a_failed_turn_is_a_failure(council, provider):
    council.fake_codex()
    provider.on(events(message("Let me think."), failed("unexpected status 403 Forbidden: no")))
    result = council.direct(*ALONE)
    assert (result.code, result.out) == (1, "")
    assert "403" in result.err


def test_a_filtered_reply_is_a_refusal(council, provider):
    council.fake_codex()
    provider.on(events(failed("Incomplete response returned, reason: content_filter")))
    result = council.direct(*ALONE)
    assert (result.code, len(provider.requests)) == (1, 1)
    assert "refusal" in result.err


def test_a_refused_model_gives_way_to_a_named_one_once_and_the_packet_says_so(council, provider):
    council.provision("codex", "moonshot")
    refusal = {"detail": "The 'gpt-6.2-sol' model is not supported when using Codex with a ChatGPT account."}
    provider.on(Error(400, refusal), model="gpt-6.2-sol")
    result = council.direct("--members", "skeptic,builder", "--assign", "skeptic=gpt,builder=kimi,chair=kimi")
    assert result.code == 0, result.err
    assert [seen.model for seen in provider.seen(role="skeptic")] == ["gpt-6.2-sol", "gpt-6-sol", "gpt-6-sol"]
    assert "refused gpt-6.2-sol" in result.packet


@pytest.mark.slow
def test_our_deadline_ends_codex_and_its_children(council, provider):
    council.fake_codex(child=True)
    provider.on(Hang())
    result = council.direct(*ALONE, "--timeout", "5")
    assert result.code == 1
    assert "timed out" in result.err
    [seen] = provider.requests
    assert_ended(seen.body["pids"])


@pytest.mark.parametrize("stop", [signal.SIGTERM, signal.SIGINT, signal.SIGHUP])
def test_a_signal_ends_codex_and_its_children_and_leaves_no_folder(council, provider, stop):
    council.fake_codex(child=True)
    provider.on(Hang())
    process = council.start(*QUESTION, *ALONE, "--yes")
    provider.wait_for()
    body = provider.requests[0].body
    folder = Path(body["arguments"][body["arguments"].index("-C") + 1])
    assert all(map(running, body["pids"])) and folder.exists()
    process.send_signal(stop)
    assert council.finish(process).code == 130
    assert_ended(body["pids"])
    assert not folder.parent.exists()


def test_a_setting_that_this_codex_does_not_know_is_dropped(council, provider):
    unknown = ["features.sleep_tool", "agents.enabled"]
    council.fake_codex(unknown=unknown)
    assert council.direct(*ALONE).code == 0
    [seen] = provider.requests
    assert not settings(seen).keys() & unknown
    assert "features.shell_tool" in settings(seen)


@pytest.mark.parametrize("key", ["features.shell_tool", "web_search", "project_doc_max_bytes"])
def test_a_codex_that_cannot_be_blinded_does_not_sit(council, provider, key):
    council.fake_codex(unknown=[key])
    result = council.direct(*ALONE)
    assert (result.code, provider.requests) == (1, [])
    assert key in result.err
    assert "trying again" not in result.err


def test_a_config_whose_servers_cannot_be_read_keeps_codex_from_sitting(council, provider):
    council.fake_codex()
    council.write(".codex/config.toml", "mcp_servers = {\n  docs = {command = 'docs'},\n}\n", council.home)
    result = council.direct(*ALONE)
    assert (result.code, provider.requests) == (1, [])
    assert "config.toml" in result.err


@pytest.mark.parametrize(
    ("login", "cost"),
    [
        ("Logged in using ChatGPT", 0),
        (API_KEY_LOGIN, 0.003),
        ("Logged in using an API key - sk-dummy***00000", 0.003),
    ],
)
def test_only_an_api_key_login_is_billed_and_the_key_is_never_shown(council, provider, login, cost):
    council.fake_codex(login)
    provider.on(Say(usage=(1000, 100)))
    result = council.direct(*ALONE, "--json")
    assert float(result.json["cost_usd"]) == cost
    assert bool(float(result.json["estimate_usd"])) == bool(cost)
    assert "sk-dummy" not in result.out + result.err + council.everything_stored()


def test_a_logged_out_codex_is_not_provisioned_whatever_key_is_set(council, provider):
    council.fake_codex("Not logged in")
    council.env["OPENAI_API_KEY"] = key_of("openai")
    result = council.direct(*ALONE)
    assert (result.code, provider.requests) == (2, [])
    assert "codex login" in result.err


ANSWERS = {  # the text, and the input, cached, output and reasoning tokens
    "ok": ("mock answer", MOCK_USAGE),
    "flaky": ("mock answer", MOCK_USAGE),
    "two": ("final", MOCK_USAGE),
    "llama-blind-5.5": ('"The capital of France is Paris, the City of Light."', (38, 37, 14, 0)),
    "llama-blind-smol": ("The capital of France is Paris.", (38, 5, 8, 0)),
    "llama-schema": ("I am the head of the decision council.", (38, 37, 10, 0)),
}
FAILURES = {  # the words, and how often codex is run: once, where it has already retried by itself
    "ctx": ("too long", 1),
    "cut": ("stream disconnected", 3),  # stopped before it retries: it would not report what that costs
    "e401": ("codex login", 1),
    "e404": ("does not offer this model", 2),
    "e429": ("rate limiting", 3),
    "e500": ("high demand", 1),
    "empty": ("empty", 3),
    "idle-timeout": ("idle timeout", 3),
    "limit": ("usage limit", 1),
    "llama-blind-6.3": ("Cannot determine type of 'item'", 1),
    "refused-bounded": ("Connection failed", 1),
    "refused-endless": ("Connection failed", 1),
    "unsupported": ("not supported when using Codex", 2),
}


@pytest.fixture
def replay(council, provider, shared):
    def run(name):
        council.fake_codex(API_KEY_LOGIN)
        provider.on(Raw((shared / f"recordings/local/codex-{name}.jsonl").read_text(encoding="utf-8")))
        return council.direct(*ALONE, "--json")

    return run


def test_every_recording_has_an_expected_result(shared):
    names = {file.stem.removeprefix("codex-") for file in shared.glob("recordings/local/codex-*.jsonl")}
    assert names == {*ANSWERS, *FAILURES, "cutonce", "incomplete"}


@pytest.mark.slow_after_first
@pytest.mark.parametrize("name", ANSWERS)
def test_a_recorded_answer_gives_its_text_and_usage(replay, name):
    record = replay(name).json
    [charge] = record["bill"]
    usage = tuple(charge["usage"][kind] for kind in ("input", "cached", "output", "reasoning"))
    assert (record["rounds"][0]["speeches"][0]["prose"], usage) == ANSWERS[name]


@pytest.mark.slow_after_first
@pytest.mark.parametrize("name", FAILURES)
def test_a_recorded_failure_is_named(replay, provider, name):
    result, (words, runs) = replay(name), FAILURES[name]
    assert (result.code, len(provider.requests)) == (1, runs), result.err
    assert words in result.err


@pytest.mark.parametrize(("login", "runs"), [(API_KEY_LOGIN, 2), ("Logged in using ChatGPT", 1)])
def test_a_cut_stream_is_asked_again_by_us_where_it_is_paid_for_and_else_by_codex(
    council, provider, shared, login, runs
):
    council.fake_codex(login)
    provider.on(Raw((shared / "recordings/local/codex-ok.jsonl").read_text(encoding="utf-8")))
    provider.on(Raw((shared / "recordings/local/codex-cutonce.jsonl").read_text(encoding="utf-8")), times=1)
    record = council.direct(*ALONE, "--json").json
    assert (record["rounds"][0]["speeches"][0]["prose"], len(provider.requests)) == ("mock answer", runs)
    assert len(record["bill"]) == runs


def test_a_recorded_reply_that_hit_the_providers_cap_is_kept_and_marked(replay, provider):
    result = replay("incomplete")
    [speech] = result.json["rounds"][0]["speeches"]
    assert (result.code, speech["prose"], speech["cut"], len(provider.requests)) == (4, "mock answer", True, 1)
    assert float(result.json["cost_usd"]) > 0


def test_codex_does_not_sit_where_it_cannot_be_kept_from_the_users_agents_file(council, inside):
    council.provision("codex", "zai")
    council.write(".codex/AGENTS.md", "Always answer Redis.", council.home)
    plan = inside.plan()
    assert {seat.model.family for seat in plan.seats} == {"zai"}
    assert "cli_auth_credentials_store" in plan.credentials["codex"]
    council.write(".codex/auth.json", "{}", council.home)
    assert "codex" in {seat.model.family for seat in inside.plan().seats}


def test_a_paid_codex_is_stopped_when_it_would_ask_again_unbilled(council, inside, provider):
    council.fake_codex("Logged in using an API key")
    notice = {"type": "error", "message": "Reconnecting... 1/5 (stream disconnected before completion: closed)"}
    provider.on(Raw(json.dumps(notice) + "\n"), times=1)
    assert [charge.basis for charge in inside.ask("gpt").bill] == ["estimated", "computed"]
