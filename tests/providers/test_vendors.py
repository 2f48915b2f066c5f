"""Each vendor's own ways: how it ends a reply, words an error, and limits a request."""

import json

import pytest
from harness import key_of
from provider import Error, Raw, Say

from councilkit.calls.caller import usual_timeout
from councilkit.model.seat import FREE
from councilkit.planning.logins import without_shim
from councilkit.support.claude import claude_environment

COUNT = {"choices": [], "usage": {"prompt_tokens": 9, "completion_tokens": 2}}
OWN_PROVIDER = """model_provider = "ours"
[model_providers.ours]
base_url = "http://127.0.0.1:9/v1"
env_key = "OURS_KEY"
env_http_headers = { "X-Team" = "TEAM_TOKEN" }
"""


def stream(text, *more, finish=None, done=True):
    chunks = [{"choices": [{"delta": {"content": text}, "finish_reason": finish}]}, *more]
    return Raw("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks) + "data: [DONE]\n\n" * done)


@pytest.fixture(autouse=True)
def keys(council):
    council.provision("anthropic", "moonshot", "xai", "groq", "mistral", "openrouter")


def test_a_key_that_spans_workspaces_is_sent_its_workspace_or_told_how(council, inside, provider):
    provider.on(Error(400, "anthropic-workspace-id is required"), times=1)
    assert "ANTHROPIC_WORKSPACE_ID" in inside.failure("sonnet")

    council.env["ANTHROPIC_WORKSPACE_ID"] = "wrkspc_01"
    inside.ask("sonnet")
    assert [seen.headers.get("anthropic-workspace-id") for seen in provider.requests] == [None, "wrkspc_01"]


@pytest.mark.parametrize(
    ("finish", "words", "tries"),
    [
        ("aborted", "ended with 'aborted'", 3),
        ("some_new_reason", "ended with 'some_new_reason'", 3),
        ("content_filter: RECITATION", "refusal", 1),
        ("SAFETY", "refusal", 1),
    ],
)
def test_only_a_normal_end_is_an_answer(inside, provider, finish, words, tries):
    provider.on(stream("Half", finish=finish))
    assert words in inside.failure("kimi")
    assert len(provider.requests) == tries


@pytest.mark.parametrize("reply", [stream("Yes.", finish="eos"), stream("Yes.", finish="STOP"), stream("Yes.", COUNT)])
def test_other_normal_ends_count_in_one_call(inside, provider, reply):
    provider.on(reply)
    assert (inside.ask("kimi").degraded, len(provider.requests)) == ((), 1)


@pytest.mark.parametrize("reply", [stream("Half"), stream("Half", COUNT, done=False)])
def test_a_stream_with_no_reason_and_no_count_or_no_end_fails(inside, provider, reply):
    provider.on(reply)
    assert "ended before the reply did" in inside.failure("kimi")


def test_openclaws_failure_in_plain_text_is_no_answer(inside, provider):
    claw = {"gateway_url": provider.url, "gateway_agent": "advisor"}
    provider.on(stream("Error: internal error", finish="stop"))
    assert "internal error" in inside.failure("kimi", **claw)


@pytest.mark.parametrize("status", [400, 422])
def test_a_server_that_does_not_know_stream_options_is_asked_without(inside, provider, status):
    provider.on(lambda seen: Error(status, "Unknown field: stream_options") if "stream_options" in seen.body else Say())
    assert not inside.ask("kimi").degraded
    assert ["stream_options" in seen.body for seen in provider.requests] == [True, False]


def test_groqs_free_plan_gets_a_cap_that_fits_or_is_named(inside, provider):
    def free_plan(prompt):
        def answer(seen):
            words = f"Request too large on tokens per minute (TPM): Limit 8000, Requested {prompt + seen.cap}"
            over = Error(413, {"error": {"message": words, "code": "rate_limit_exceeded"}})
            return over if prompt + seen.cap > 8000 else Say()

        return answer

    provider.on(free_plan(500))
    assert not inside.ask("groq:openai/gpt-oss-120b").degraded
    assert [seen.cap for seen in provider.requests] == [16_000, 7500]

    provider.on(free_plan(7900))
    assert "Groq plan" in inside.failure("groq:openai/gpt-oss-120b")


def wrapped(words):
    metadata = {"raw": json.dumps({"error": {"message": words}})}
    return {"error": {"message": "Provider returned error", "metadata": metadata}}


@pytest.mark.parametrize(
    ("error", "said", "unsaid"),
    [
        (Error(400, wrapped(f"This region is not served for {key_of('openrouter')}")), "region is not served", "dummy"),
        (Error(403, "Your input was flagged for violence"), "refusal", "check the key"),
        (Error(403, "missing scope: operator.admin"), "give the token that scope", "check the key"),
        (Error(400, "Model 'x' is not allowed for agent 'a'."), "modelpolicy.allow", "check its settings"),
        (Error(429, "You've hit your usage limit."), "wait for it to reset", "top it up"),
    ],
)
def test_the_remedy_fits_the_cause(inside, provider, error, said, unsaid):
    provider.on(error)
    words = inside.failure("openrouter:x-ai/grok-4.7").lower()
    assert (said in words, unsaid in words, len(provider.requests)) == (True, False, 1), words


def test_a_model_that_is_sent_no_level_is_estimated_and_capped_by_its_own(inside, provider):
    def output(model, **more):
        return inside.plan(mode="quick", assign={"advisor": model}, **more).planned[0].usage.output

    assert output("mistral") > output("mistral:mistral-small-latest") + 2000
    assert output("gateway:ours", gateway_url=provider.url) > output("mistral:mistral-small-latest") + 1000
    assert inside.seat("kimi", gateway_url=provider.url).token_cap == 64_000
    assert inside.seat("openrouter:some/new-model").effort == "medium"


def test_the_cap_and_the_deadline_grow_with_effort(inside):
    usual, hardest = inside.seat("opus"), inside.seat("opus", effort="max")
    assert (usual.token_cap, usual_timeout(usual)) == (16_000, 300)
    assert (hardest.token_cap, usual_timeout(hardest)) == (64_000, 1200)
    assert usual_timeout(inside.seat("grok", effort="low")) >= 900


def test_fable_is_priced_on_a_subscription_and_the_plan_says_why(council, inside):
    council.fake_claude()
    assert inside.seat("claude-cli:opus").model.price == FREE

    plan = inside.plan(mode="quick", assign={"advisor": "claude-cli:fable"})
    assert plan.estimate_usd > 0
    assert "usage credits" in " ".join(plan.warnings)


def test_the_claude_command_cannot_move_to_a_cloud_that_the_plan_does_not_show(council, inside):
    council.env |= {"CLAUDE_CODE_USE_BEDROCK": "1", "CLAUDE_CODE_USE_GATEWAY": "1"}
    with inside.environment():
        assert not [name for name in claude_environment(()) if "_USE_" in name]
    council.fake_claude(apiProvider="bedrock")
    assert "choose a cloud provider" in inside.failure("claude-cli:opus")


def test_codexs_own_provider_keeps_its_variables_and_needs_no_login(council, inside, provider):
    council.fake_codex("Not logged in")
    council.write(".codex/config.toml", OWN_PROVIDER, under=council.home)
    assert "set OURS_KEY" in inside.plan().credentials["codex"]

    council.env |= {"OURS_KEY": "dummy-ours", "TEAM_TOKEN": "dummy-team"}
    assert inside.ask("gpt").cost_usd > 0
    [seen] = provider.requests
    assert {name for name, value in seen.body["environment"].items() if "dummy" in value} == {"OURS_KEY", "TEAM_TOKEN"}
    assert 'service_tier="default"' in seen.body["arguments"]


@pytest.mark.parametrize(("line", "program"), [(r'"%dp0%\pkg\tool.exe"   %*', "pkg/tool.exe"), ("tool %*", None)])
def test_a_batch_file_is_never_started(council, line, program):
    council.write("pkg/tool.exe", "")
    shim = council.write("tool.cmd", f"@ECHO off\r\n{line}\r\n")
    assert without_shim(str(shim)) == ([str(council.cwd / program)] if program else [])


def test_an_item_without_the_field_is_named_and_later_families_are_still_read(council, inside):
    council.env["COUNCIL_OP_VAULT"] = "V"
    council.fake_op({"op://V/Anthropic API Key/credential": None, "op://V/Z.ai API Key/credential": "dummy-glm"})
    record = inside.run(mode="panel", members=["a", "b"], assign={"a": "sonnet", "b": "glm"})
    assert "COUNCIL_ANTHROPIC_OP_REF" in " ".join(record.warnings)
    assert [charge.model for charge in record.bill].count("glm-5.4") == 1
