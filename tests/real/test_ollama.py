"""Whole runs on a real Ollama that serves SmolLM2-135M. The model is too small to argue, so only the flow is judged."""

import socket
import subprocess
import time

import pytest
from components import real_codex
from harness import key_of

OPTIONS = ("--option", "Postgres", "--option", "Redis")
PAIR = ("--members", "skeptic,builder")
SLOW = 1800  # seconds; a busy machine makes a few tokens a second
PATIENT = ("--timeout", SLOW)  # for seats that council takes to be hosted, and so quick


@pytest.fixture(scope="module")
def ollama(tools, weights, tmp_path_factory):
    """The server's address. `smol` has Ollama's default context, and `narrow` one of 1,024 tokens."""
    home, program = tmp_path_factory.mktemp("ollama"), tools / "ollama/bin/ollama"
    with socket.create_server(("127.0.0.1", 0)) as probe:
        host = f"127.0.0.1:{probe.getsockname()[1]}"
    env = {"HOME": str(home), "PATH": "/usr/bin:/bin", "OLLAMA_HOST": host, "OLLAMA_NO_CLOUD": "1"}
    for file in weights.iterdir():  # Ollama will not follow the cache's links
        (home / file.name).write_bytes(file.read_bytes())

    def create(name, source, *flags):
        (home / "Modelfile").write_text(source)
        made = subprocess.run([program, "create", name, *flags], cwd=home, env=env, capture_output=True, text=True)
        assert made.returncode == 0, made.stderr

    with (
        (home / "log").open("w") as log,
        subprocess.Popen([program, "serve"], env=env, stderr=log, stdout=log) as server,
    ):
        try:
            deadline = time.monotonic() + 60
            while subprocess.run([program, "list"], env=env, capture_output=True).returncode:
                assert server.poll() is None and time.monotonic() < deadline, (home / "log").read_text()
                time.sleep(0.2)
            # Two threads wait for each other, and crawl when anything else runs. Codex sends no cap, so we set one.
            create(
                "smol", "FROM .\nPARAMETER num_thread 1\nPARAMETER num_predict 120\nPARAMETER seed 1\n", "-q", "q8_0"
            )
            create("narrow", "FROM smol\nPARAMETER num_ctx 1024\n")
            yield f"http://{host}"
        finally:
            server.terminate()


def facts(*models, window=4096, max_output=120):
    rows = (f'  "{model}": {{input: 1, output: 2, window: {window}, max_output: {max_output}}}\n' for model in models)
    return "prices:\n" + "".join(rows)


def assign(**seats):
    return [word for role, model in seats.items() for word in ("--assign", f"{role}={model}")]


def finished(result, calls):
    """The record of a run in which every call was answered and counted by the server.

    Where no schema is enforced, this model writes no readable ballot or verdict: exit 4, after one repair call.
    """
    assert result.code in (0, 4), result.err
    record = result.json
    asked = [charge for charge in record["bill"] if charge["phase"] != "repair" and not charge["failure"]]
    assert len(asked) == calls, result.err
    assert all(charge["usage"]["input"] > 0 and charge["usage"]["output"] > 0 for charge in asked)
    assert "was lost" not in result.err
    assert (result.code == 4) == bool(record["degraded"])
    assert "## TL;DR" in (result.cwd / record["packet"]).read_text()
    return record


def test_the_anthropic_sdk_codex_and_the_openai_path_each_hold_a_seat(council, tools, ollama):
    council.provision("anthropic", "moonshot")
    council.env |= {"COUNCIL_ANTHROPIC_BASE_URL": ollama, "COUNCIL_MOONSHOT_BASE_URL": f"{ollama}/v1"}
    real_codex(council, tools, ollama)
    council.configure(facts("anthropic:smol", "codex:smol", "moonshot:smol"))
    seats = assign(skeptic="anthropic:smol", builder="codex:smol", operator="moonshot:smol", chair="anthropic:smol")
    result = council.direct("--members", "skeptic,builder,operator", *seats, *OPTIONS, *PATIENT, "--json", seconds=SLOW)
    record = finished(result, calls=7)
    assert [seat["family"] for seat in record["seats"]] == ["anthropic", "codex", "moonshot"]
    assert {charge["basis"] for charge in record["bill"]} == {"computed"}


def test_a_debate_through_the_gateway(council, ollama):
    council.configure(facts("gateway:smol"))
    gateway = ("--backend", "gateway", "--gateway-url", ollama, "--gateway-token", key_of("gateway"))
    seats = assign(skeptic="gateway:smol", builder="gateway:smol", chair="gateway:smol")
    finished(council.direct(*gateway, *PAIR, *seats, *OPTIONS, *PATIENT, "--json", seconds=SLOW), calls=5)


@pytest.fixture
def native(council, ollama):
    council.env["COUNCIL_OLLAMA_BASE_URL"] = ollama
    council.configure('aliases: {local: "ollama:smol"}\nprices: {"ollama:smol": {window: 4096}}\n')
    return council


@pytest.mark.parametrize(
    ("mode", "words", "calls"),
    [
        ("quick", (), 1),
        ("auto", PAIR, 5),
        ("panel", PAIR, 2),
        ("compare", PAIR, 3),
        ("debate", PAIR, 5),
        ("review", ("--members", "skeptic,builder,operator"), 7),
        ("delphi", PAIR, 6),
        ("converge", (*PAIR, "--rounds", "2"), 5),
        ("dialectic", PAIR, 8),
    ],
)
def test_each_mode_runs_on_ollamas_own_route_with_every_reply_readable(native, mode, words, calls):
    result = native.direct("--tier", "local", "--mode", mode, *words, *OPTIONS, "--json", seconds=SLOW)
    assert finished(result, calls)["degraded"] == []
    assert result.json["cost_usd"] == 0


def test_the_window_comes_from_ollama_and_a_brief_past_it_is_refused_before_any_call(council, ollama):
    council.env["COUNCIL_OLLAMA_BASE_URL"] = ollama
    council.write("long.md", "The queue is long. " * 2000)
    words = ("--mode", "panel", "--members", "skeptic", *assign(skeptic="ollama:smol"))
    result = council.direct(*words, "--context-files", "long.md")
    assert result.code == 2
    assert "holds 8,192" in result.err


def test_a_prompt_that_only_ollama_can_tell_is_too_long_is_refused_not_cut(native):
    native.write("ogham.md", "ᚁᚂᚃᚄᚅᚆᚇ " * 240)  # a token for each byte: three times our guess
    result = native.direct("--tier", "local", "--mode", "quick", "--context-files", "ogham.md", seconds=SLOW)
    assert result.code == 1
    assert "too long" in result.err


def test_a_prompt_that_ollamas_compatible_route_cuts_is_reported(council, ollama):
    council.configure(f'endpoints: {{box: {{url: "{ollama}/v1", local: true}}}}\n' + facts("box:narrow", window=32768))
    council.write("long.md", "The queue is long. " * 400)
    words = ("--mode", "panel", "--members", "skeptic", *assign(skeptic="box:narrow"))
    result = council.direct(*words, "--context-files", "long.md", seconds=SLOW)
    assert result.code == 4, result.err
    assert "truncated prompt" in result.section("TL;DR")


def test_a_model_that_ollama_lacks_is_named_with_the_way_to_get_it(native):
    result = native.direct("--mode", "panel", "--members", "skeptic", *assign(skeptic="ollama:absent"))
    assert result.code in (1, 2)
    assert "ollama pull absent" in result.err


def test_council_models_lists_what_ollama_offers(native):
    assert "ollama:smol:latest" in native("models").out
