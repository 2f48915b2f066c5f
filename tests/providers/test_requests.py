"""What each family is sent, and what it is never sent."""

import pytest
from harness import QUESTION, key_of
from provider import Error, Provider, Raw

# Family -> a model, and all that its request holds beyond the model, the messages and `stream`.
USAGE = {"stream_options": {"include_usage": True}}
FAMILIES = {
    "moonshot": ("kimi", {"max_completion_tokens": 16_000, "reasoning_effort": "high", **USAGE}),
    "zai": ("glm", {"max_tokens": 16_000, "reasoning_effort": "high", **USAGE}),
    "xai": ("grok", {"max_completion_tokens": 16_000, "reasoning_effort": "high", **USAGE}),
    "deepseek": ("deepseek", {"max_tokens": 16_000, "reasoning_effort": "high", **USAGE}),
    "gemini": ("gemini", {"max_tokens": 16_000, "reasoning_effort": "high", **USAGE}),
    "groq": ("groq:openai/gpt-oss-120b", {"max_completion_tokens": 16_000, "reasoning_effort": "high", **USAGE}),
    "mistral": ("mistral", {"max_tokens": 16_000}),
    "openrouter": ("openrouter:x-ai/grok-4.7", {"max_tokens": 16_000, "reasoning": {"effort": "high"}, **USAGE}),
    "anthropic": ("sonnet", {"max_tokens": 16_000, "output_config": {"effort": "high"}}),
}


def test_each_family_gets_its_own_key_and_parameters_and_nothing_else(council, provider):
    council.provision(*FAMILIES)
    council.env |= {
        "ANTHROPIC_CUSTOM_HEADERS": "X-Other-Service: dummy-stray-header\nAuthorization: Bearer dummy-stray-bearer",
        "ANTHROPIC_AUTH_TOKEN": "dummy-stray-token",
        "ANTHROPIC_LOG": "debug",
    }
    seating = ",".join(f"{family}={model}" for family, (model, _) in FAMILIES.items())
    result = council.direct("--mode", "panel", "--members", ",".join(FAMILIES), "--assign", seating, "--effort", "high")
    assert result.code == 0, result.err
    for family, (_, parameters) in FAMILIES.items():
        (seen,) = provider.seen(role=family)
        assert seen.path == ("/anthropic/v1/messages" if family == "anthropic" else f"/{family}/chat/completions")
        rest = {name: value for name, value in seen.body.items() if name not in ("model", "messages", "system")}
        assert bool(rest.pop("session_id", None)) == (family == "openrouter")
        assert rest == {"stream": True, **parameters}, family
        assert [value for value in seen.headers.values() if "dummy" in value] == [f"Bearer {key_of(family)}"]
        assert key_of(family) not in result.err


def test_models_that_would_reason_at_length_are_always_sent_an_effort(council, provider):
    council.provision("moonshot", "zai")
    council.direct("--mode", "panel", "--members", "skeptic,builder", "--assign", "skeptic=kimi,builder=glm")
    assert [seen.body["reasoning_effort"] for seen in provider.requests] == ["low", "low"]


@pytest.mark.parametrize("family", ["moonshot", "anthropic"])
def test_a_redirect_is_not_followed(council, provider, family):
    elsewhere = Provider()
    try:
        council.provision(family)
        provider.on(lambda seen: Raw("", 307, headers={"location": elsewhere.url + seen.path}))
        result = council.direct("--mode", "quick")
    finally:
        elsewhere.close()
    assert (result.code, len(provider.requests), elsewhere.requests) == (1, 1, [])
    assert "redirect" in result.err


@pytest.mark.parametrize("ending", ["", "/", "/v1", "/v1/chat/completions"])
def test_the_gateway_url_is_taken_in_any_form(council, provider, ending):
    assert council(*QUESTION, "--gateway-url", provider.url + ending, "--mode", "quick", "--yes").code == 0
    assert [seen.path for seen in provider.requests] == ["/v1/chat/completions"]


def test_a_plain_gateway_is_sent_each_seats_model_and_only_its_own_token(council, provider):
    council.provision("anthropic", "moonshot")
    assert council.debate().code == 0
    assert {seen.model for seen in provider.requests} == {
        "claude-sonnet-5-6",
        "gpt-6.2-sol",
        "kimi-k3.1-pro",
        "claude-opus-5-5",
    }
    for seen in provider.requests:
        assert set(seen.body) == {"model", "messages", "stream", "stream_options", "max_tokens"}
        assert seen.headers["authorization"] == f"Bearer {key_of('gateway')}"
        assert not [name for name in seen.headers if "openclaw" in name]


def test_openclaw_is_sent_the_agent_as_the_model_and_no_conversation_to_share(council, provider):
    assert council.debate("--gateway-agent", "advisor").code == 0
    for seen in provider.requests:
        assert (seen.model, seen.headers["x-openclaw-agent-id"]) == ("openclaw/advisor", "advisor")
        assert "user" not in seen.body
        assert "x-openclaw-session-key" not in seen.headers
    assert provider.seen(role="builder")[0].headers["x-openclaw-model"] == "openai/gpt-6.2-sol"
    assert provider.seen(role="chair")[0].headers["x-openclaw-model"] == "anthropic/claude-opus-5-5"


def test_an_empty_openclaw_run_is_a_failure_not_a_paper(council, provider):
    provider.on("No response from OpenClaw.", role="skeptic")
    result = council.debate("--gateway-agent", "advisor")
    assert result.code == 4
    assert "No response from OpenClaw" in result.section("TL;DR")
    assert not [seen for seen in provider.requests if "No response" in seen.prompt]


def test_openclaw_with_its_endpoint_off_names_the_setting(council, provider):
    provider.on(Error(404, "Not Found"))
    result = council.debate("--gateway-agent", "advisor")
    assert result.code == 1
    assert "chatCompletions.enabled" in result.err
