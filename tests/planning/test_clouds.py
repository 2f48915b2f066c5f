"""The families that sit only where they are assigned: the clouds' real clients and libraries, against loopback."""

import json
from decimal import Decimal

import pytest
from cryptography.hazmat.primitives import serialization
from cryptography.hazmat.primitives.asymmetric import rsa
from harness import NOWHERE, PROJECT, key_of
from provider import Error, Say

from councilkit.support.errors import BadInput

AWS = {"AWS_ACCESS_KEY_ID": "dummy-id", "AWS_SECRET_ACCESS_KEY": "dummy-aws-secret-0451"}


@pytest.fixture(scope="module")
def key():
    return rsa.generate_private_key(65537, 2048).private_bytes(
        serialization.Encoding.PEM, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )


@pytest.fixture
def clouds(council, provider, key):
    account = {"type": "service_account", "client_email": "seat@example.com", "private_key": key.decode()}
    file = council.write("google.json", json.dumps(account | {"token_uri": f"{provider.url}/token"}), council.folder)
    provider.pages["/token"] = {"access_token": key_of("vertex"), "expires_in": 3600}
    council.provision("openai", "opencode")
    council.env |= {
        "HTTPS_PROXY": NOWHERE,  # whatever else a library might want stays on this machine
        "AWS_REGION": "eu-west-1",
        "AWS_BEARER_TOKEN_BEDROCK": key_of("bedrock"),
        "CLOUD_ML_REGION": "global",
        "ANTHROPIC_VERTEX_PROJECT_ID": "our-project",
        "GOOGLE_APPLICATION_CREDENTIALS": str(file),
        "ANTHROPIC_FOUNDRY_API_KEY": key_of("foundry"),
    }


def test_one_debate_across_them_all(council, provider, clouds):
    council.env["ANTHROPIC_CUSTOM_HEADERS"] = "x-other: another-services-token"
    seats = "skeptic=bedrock:opus,builder=vertex:sonnet,strategist=openai:gpt,operator=opencode:glm-5.2"
    result = council.direct("--assign", f"{seats},chair=foundry:opus", "--json")

    assert (result.code, result.json["decision"]) == (0, "Postgres"), result.err
    assert {seen.role: seen.path for seen in provider.requests} == {
        "skeptic": "/bedrock/model/global.anthropic.claude-opus-5-5/invoke-with-response-stream",
        "builder": "/vertex/projects/our-project/locations/global/publishers/anthropic/models/"
        "claude-sonnet-5-5:streamRawPredict",
        "strategist": "/openai/chat/completions",
        "operator": "/opencode/chat/completions",
        "chair": "/foundry/v1/messages",
    }
    for seen in provider.requests:
        assert set(_keys(seen)) == {key_of(seen.path.split("/")[1])}
        assert "x-other" not in seen.headers
    assert {charge["basis"] for charge in result.json["bill"]} == {"computed"}
    assert "max_completion_tokens" in provider.seen(role="strategist")[0].body
    assert "dummy-" not in council.everything_stored()


def _keys(seen):
    return [value.removeprefix("Bearer ") for value in seen.headers.values() if "dummy-" in value]


def test_they_never_stand_in_and_nothing_stands_in_for_them(council, inside, clouds):
    council.provision("moonshot")
    assert {seat.model.family for seat in inside.plan().seats} == {"moonshot"}
    assert inside.seat("gpt").model.family == inside.seat("gpt-6.2-sol").model.family == "moonshot"

    for name in ("AWS_REGION", "CLOUD_ML_REGION", "OPENAI_API_KEY", "OPENCODE_API_KEY", "ANTHROPIC_FOUNDRY_API_KEY"):
        family = {"AWS": "bedrock", "CLO": "vertex", "ANT": "foundry"}.get(name[:3], name.split("_")[0].lower())
        del council.env[name]
        assert name in inside.failure(f"{family}:claude-opus-5-5")


def test_bedrock_signs_with_awss_credentials_where_there_is_no_key(council, inside, provider, clouds):
    council.env["AWS_BEARER_TOKEN_BEDROCK"] = ""
    assert "no credentials" in inside.failure("bedrock:haiku")

    council.env |= AWS
    assert council("ask", "Why?", "--yes", "--assign", "advisor=bedrock:haiku").code == 0
    assert "/eu-west-1/bedrock/aws4_request" in provider.requests[0].headers["authorization"]
    assert "council key set bedrock" in inside.failure("bedrock:haiku", keys="keyring")
    assert "your own keys" in inside.failure("bedrock:haiku", context=AWS["AWS_SECRET_ACCESS_KEY"])


@pytest.mark.parametrize(
    ("fault", "words"),
    [
        (Say(error={"message": "The model broke off"}), "The model broke off"),
        (Say(stop=None), "Bedrock failed"),
        (Error(403, {"message": "Not allowed to invoke"}), "may invoke this model"),
    ],
)
def test_a_failure_on_bedrock_is_no_answer(inside, provider, clouds, fault, words):
    provider.on(fault)
    assert words in inside.failure("bedrock:haiku")


def test_a_google_sign_in_that_is_refused_or_absent_says_what_to_run(council, inside, provider, clouds):
    provider.pages["/token"] = Error(400, {"error": "invalid_grant", "error_description": "Expired"})
    assert "gcloud auth application-default login" in inside.failure("vertex:haiku")

    council.env["GOOGLE_APPLICATION_CREDENTIALS"] += ".gone"
    with pytest.raises(BadInput, match="gcloud auth"):
        inside.ask("vertex:haiku")
    assert not provider.requests


@pytest.mark.parametrize(
    ("model", "setting", "host", "price"),
    [
        ("bedrock:opus", {}, "bedrock-runtime.eu-west-1.amazonaws.com", "4"),
        ("bedrock:eu.anthropic.claude-opus-5-5", {}, "bedrock-runtime.eu-west-1.amazonaws.com", "4.4"),
        ("bedrock:us-gov.anthropic.claude-opus-5-5", {}, "bedrock-runtime.eu-west-1.amazonaws.com", "4.8"),
        ("vertex:opus", {}, "aiplatform.googleapis.com", "4"),
        (
            "vertex:claude-opus-5-5@default",
            {"CLOUD_ML_REGION": "us-east5"},
            "us-east5-aiplatform.googleapis.com",
            "4.4",
        ),
        ("foundry:opus", {"ANTHROPIC_FOUNDRY_RESOURCE": "ours"}, "ours.services.ai.azure.com", "4"),
        ("openai:gpt", {}, "api.openai.com", "2"),
    ],
)
def test_the_plan_names_the_host_and_the_price(council, inside, clouds, model, setting, host, price):
    """A plan makes no connection."""
    del council.env[f"COUNCIL_{model.partition(':')[0].upper()}_BASE_URL"]
    council.env |= setting
    plan = inside.plan(mode="quick", assign={"advisor": model})
    seat = plan.members[0]

    assert (plan.hosts, seat.model.price.input, seat.effort) == ([host], Decimal(price), "medium")
    assert seat.model.window >= 922_000
    assert not any("default host" in warning for warning in plan.warnings)


def test_a_region_cannot_name_another_host(council, inside, clouds):
    council.env["AWS_REGION"] = "localhost/"
    with pytest.raises(BadInput, match="AWS_REGION must be"):
        inside.seat("bedrock:opus")


def test_zen_is_spoken_to_in_each_models_protocol(inside, provider, clouds):
    inside.ask("opencode:claude-sonnet-5")
    (seen,) = provider.requests

    assert (seen.path, seen.headers["x-api-key"]) == ("/opencode/v1/messages", key_of("opencode"))
    assert "does not speak" in inside.failure("opencode:gpt-5.5")


def test_doctor_and_models_list_them_and_ask_no_cloud(council, provider, clouds):
    new = {"openai", "opencode", "bedrock", "vertex", "foundry"}
    ready = {row["family"] for row in council("doctor", "--json").json["families"] if row["provisioned"]}
    rows = [row for row in council("models", "--json").json["models"] if row["family"] in new]

    assert ready - {"local"} == {row["family"] for row in rows} == new
    assert all(row["input_usd"] and row["window"] for row in rows)
    assert not provider.visits
    assert council("doctor", "--live", "--yes").code == 0
    assert {seen.path.split("/")[1] for seen in provider.requests} == new


def test_the_settings_in_the_docs_keep_a_council_on_one_cloud(council, inside, clouds):
    council.provision("anthropic", "openrouter", "gemini")
    council.configure((PROJECT / "docs" / "models.md").read_text().split("```yaml")[1].split("```")[0])

    assert {seat.model.family for seat in inside.plan().seats} == {"bedrock"}
    assert inside.plan(mode="quick").members[0].model.family == "bedrock"
    with pytest.raises(BadInput, match="disable"):
        inside.plan(members=["skeptic", "security"])


@pytest.mark.own_process
@pytest.mark.slow
def test_copilot_needs_its_own_token_and_cannot_be_moved(council, inside):
    council.write("copilot", "#!/bin/sh\nexit 1\n", under=council.bin).chmod(0o755)
    council.env["GH_TOKEN"] = key_of("github")
    assert "set COPILOT_GITHUB_TOKEN" in inside.failure("copilot:opus")

    council.env["COPILOT_GITHUB_TOKEN"] = key_of("copilot")
    model = inside.seat("copilot:opus").model
    assert (model.id, model.maker, model.price.input, model.uncapped) == ("claude-opus-5.5", "anthropic", 4, True)
    assert "Copilot failed" in council("ask", "Why?", "--yes", "--assign", "advisor=copilot:opus").err

    council.env["COUNCIL_COPILOT_BASE_URL"] = NOWHERE
    assert "picks its own host" in inside.failure("copilot:opus")


@pytest.mark.parametrize("typed", ["claude-opus-5.5", "claude-sonnet-5", "global.anthropic.claude-opus-5-5"])
def test_a_bare_id_never_chooses_a_reseller(inside, clouds, typed):
    assert "Unknown model" in inside.failure(typed)


def test_an_alias_is_never_sent_as_an_id(inside, clouds):
    assert inside.seat("opencode:kimi").model.id == "kimi-k3"
    for typed in ("bedrock:fable", "openai:opus", "opencode:haiku"):
        assert "names no model there" in inside.failure(typed)


def test_the_plan_claims_no_temperature_that_the_wire_does_not_send(inside, provider, clouds):
    record = inside.ask("opencode:qwen3.6-plus", temperature=0.5, allow_unpriced=True)
    assert "temperature" not in provider.requests[0].body and "none is taken by qwen3.6-plus" in record.markdown


def throttled(words):
    return Say(error={"exception": "throttlingException", "message": words})


@pytest.mark.parametrize(
    ("reply", "tries", "words"),
    [
        (Error(400, {"message": "The provided model identifier is invalid."}), 1, "in this region"),
        (Error(400, {"message": "Input is too long for requested model."}), 1, "end less context"),
        (Error(400, {"message": "Invoking it with on-demand throughput isn't supported."}), 1, "in this region"),
        (Error(400, {"message": "input length and `max_tokens` exceed context limit"}), 1, "end less context"),
        (throttled("Too many tokens per day, please wait before trying again."), 3, "is rate limiting"),
        (Error(400, {"message": "Invalid API version: 2026-10-21"}), 1, "Opus 4.6 and earlier"),
        (throttled("Slow down."), 3, "is rate limiting"),
        (throttled("Too many tokens, please wait before trying again."), 3, "is rate limiting"),
    ],
)
def test_bedrocks_errors_get_their_own_remedies(inside, provider, clouds, reply, tries, words):
    provider.on(reply)
    assert words in inside.failure("bedrock:opus")
    assert len(provider.requests) == tries
