"""Seating whatever the machine has, and telling a local model from one that only looks local."""

import re

import pytest
from harness import QUESTION
from provider import Error, Raw

from councilkit.model.seat import FREE
from councilkit.planning.config import load_settings
from councilkit.planning.endpoints import base_url
from councilkit.planning.registry import built_in
from councilkit.run import BadInput


def seated(plan):
    return [f"{seat.model.family}:{seat.model.id}" for seat in plan.seats]


@pytest.fixture
def ollama(council, provider):
    council.env["COUNCIL_OLLAMA_BASE_URL"] = provider.url
    names = ("llama3.1:8b", "nomic-embed-text:latest", "gpt-oss:120b-cloud")
    remote = {"name": "mine:latest", "remote_host": "https://ollama.com:443"}
    provider.pages["/api/tags"] = {"models": [*({"name": name} for name in names), remote]}


def test_one_openrouter_key_seats_the_tiers_own_models(council, provider):
    council.provision("openrouter")

    result = council.direct()

    assert (result.code, "Seated through OpenRouter" in result.err) == (0, True), result.err
    assert {seen.model for seen in provider.requests} == {
        "anthropic/claude-sonnet-5.6",
        "openai/gpt-6.2-sol",
        "moonshotai/kimi-k3.1-pro",
        "anthropic/claude-opus-5.5",
    }
    assert "3 model families" in result.section("TL;DR") and result.front["cost_usd"] > 0


def test_the_order_is_the_makers_key_then_openrouter_then_claude(council, inside):
    council.fake_claude()
    alone = inside.plan()
    assert set(seated(alone)) == {"claude-cli:claude-sonnet-5-6", "claude-cli:claude-opus-5-5"}
    assert alone.estimate_usd == 0 and "Seated through Claude Code" in alone.warnings[0]

    council.provision("openrouter")
    assert {seat.model.family for seat in inside.plan().seats} == {"openrouter"}

    council.provision("anthropic", "codex")
    assert [seat.model.family for seat in inside.plan().members] == ["anthropic", "codex", "openrouter", "anthropic"]


def test_a_chore_goes_through_openrouter_too(council, inside):
    council.provision("openrouter")
    assert seated(inside.plan(mode="quick", chore=True)) == ["openrouter:anthropic/claude-haiku-5.5"]


def test_only_claude_is_sent_cache_marks_through_openrouter(council, inside, provider):
    council.provision("openrouter")
    inside.run(context="A long brief. " * 600)
    marked = {seen.model for seen in provider.requests if any("cache_control" in block for block in seen.blocks)}
    assert marked == {"anthropic/claude-sonnet-5.6"}


def test_ollama_alone_is_offered_and_not_seated(council, provider, ollama):
    result = council(*QUESTION, "--yes")

    assert (result.code, provider.requests) == (2, [])
    assert "Ollama is running here, with llama3.1:8b. To seat it, use --assign skeptic=ollama:llama3.1:8b" in result.err


@pytest.mark.parametrize("name", ["gpt-oss:120b-cloud", "glm:CLOUD", "mine:latest"])
def test_an_ollama_model_that_runs_elsewhere_is_hosted_and_unpriced(inside, provider, ollama, name):
    provider.pages["/api/show"] = {"remote_host": "https://ollama.com:443"} if name == "mine:latest" else {}
    assert "No price is known" in inside.failure(f"ollama:{name}")

    plans = []
    inside.ask(f"ollama:{name}", allow_unpriced=True, confirm=lambda plan: not plans.append(plan))
    assert plans[0].hosts == ["ollama.com"] and "Ollama's cloud" in " ".join(plans[0].warnings)
    assert provider.requests[0].body["format"] is None


def test_a_model_that_is_merely_called_cloud_is_local(inside):
    assert inside.seat("ollama:cloud-coder:7b").model.price == FREE


@pytest.mark.parametrize(
    ("typed", "url"),
    [
        ("0.0.0.0", "http://127.0.0.1:11434"),
        (":5000", "http://127.0.0.1:5000"),
        ("box", "http://box:11434"),
        ("::1", "http://[::1]:11434"),
        ("[::]:5000", "http://127.0.0.1:5000"),
        ("https://box/ollama/", "https://box/ollama"),
    ],
)
def test_ollama_host_is_read_as_ollama_reads_it(council, inside, typed, url):
    del council.env["COUNCIL_OLLAMA_BASE_URL"]
    council.env["OLLAMA_HOST"] = typed
    with inside.environment():
        assert base_url(load_settings(council.cwd).registry.families["ollama"], False) == url


@pytest.mark.parametrize("page", [Raw("<h1>My app</h1>", content_type="text/html"), {"ok": True}, Error(404)])
@pytest.mark.parametrize(("family", "path"), [("llamacpp", "/v1/models"), ("ollama", "/api/tags")])
def test_a_usual_port_is_taken_only_if_it_answers_as_a_model_server(
    council, inside, provider, monkeypatch, family, path, page
):
    monkeypatch.setitem(built_in()["families"][family], "url", provider.url)
    del council.env[f"COUNCIL_{family.upper()}_BASE_URL"]
    provider.pages[path] = page

    with pytest.raises(BadInput, match="does not list models"):
        inside.ask(f"{family}:x")
    assert provider.requests == []


def test_doctor_live_tries_the_models_of_a_default_run_and_names_a_dead_one(council, provider):
    council.provision("anthropic")
    provider.on(Error(404, "model: not found"), model="claude-opus-5-5")

    result = council("doctor", "--live", "--yes")

    assert {seen.model for seen in provider.requests} == {"claude-sonnet-5-6", "claude-opus-5-5"}
    assert result.code == 1 and re.search(r"claude-opus-5-5.*Anthropic does not offer", result.out)
