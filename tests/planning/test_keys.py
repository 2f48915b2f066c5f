"""Where keys come from, and where they never go."""

from itertools import pairwise

import pytest
from harness import QUESTION, key_of

KIMI = "op://Team Vault/Moonshot API Key/credential"
GLM = "op://Team Vault/Z.ai API Key/credential"
ALL_KIMI = ("--members", "a,b", "--assign", "a=kimi,b=kimi,chair=kimi")


@pytest.fixture(autouse=True)
def vault(council):
    council.env["COUNCIL_OP_VAULT"] = "Team Vault"
    council.fake_op({KIMI: "dummy-vault-kimi", GLM: "dummy-vault-glm", "op://Other/Kimi/key": "dummy-by-reference"})


def keys_used(provider):
    return {seen.headers["authorization"].removeprefix("Bearer ") for seen in provider.requests}


def test_each_needed_key_is_read_once_one_at_a_time_and_never_kept(council, provider):
    council.provision("moonshot", "xai")

    result = council.direct("--members", "a,b,c", "--assign", "a=kimi,b=glm,c=kimi,chair=glm")

    reads = council.op_reads()
    assert [read["reference"] for read in reads] == [KIMI, GLM]
    assert all(one["to"] <= following["from"] for one, following in pairwise(reads))
    assert keys_used(provider) == {"dummy-vault-kimi", "dummy-vault-glm"}
    assert "dummy-" not in result.out + result.err + council.everything_stored() + str(reads[1]["env"])
    assert "Team Vault" not in result.packet


@pytest.mark.parametrize(
    ("setting", "words", "key"),
    [
        ({"COUNCIL_MOONSHOT_OP_REF": "op://Other/Kimi/key"}, [], "dummy-by-reference"),
        ({"COUNCIL_OP_VAULT": "Empty"}, [], key_of("moonshot")),
        ({}, ["--keys", "env"], key_of("moonshot")),
        ({"MOONSHOT_API_KEY": " dummy-pasted-key\r\n"}, ["--keys", "env"], "dummy-pasted-key"),
    ],
)
def test_the_order_is_reference_then_vault_then_variable(council, provider, setting, words, key):
    council.provision("moonshot")
    council.env |= setting

    assert council.direct(*ALL_KIMI, *words).code == 0
    assert keys_used(provider) == {key}
    assert bool(council.op_reads()) == (not words)


def test_keys_op_never_uses_the_variable(council, provider):
    council.provision("moonshot")
    council.env["COUNCIL_OP_VAULT"] = "Empty"

    assert council.direct(*ALL_KIMI, "--keys", "op").code == 2
    assert provider.requests == []


def test_a_locked_vault_is_an_error_and_never_a_smaller_panel(council, provider):
    council.fake_op({}, locked=True)
    council.provision("moonshot")

    result = council.direct("--members", "a,b", "--assign", "a=kimi,b=glm,chair=kimi")

    assert (result.code, provider.requests, len(council.op_reads())) == (2, [], 1)
    assert "Z.ai" in result.err and "not currently signed in" in result.err


def test_a_locked_vault_falls_back_on_the_variable_and_says_so(council, provider):
    council.fake_op({}, locked=True)
    council.provision("moonshot")

    result = council.direct(*ALL_KIMI)

    assert (result.code, keys_used(provider)) == (0, {key_of("moonshot")})
    assert "1Password could not be read" in result.err


def test_a_dry_run_reads_no_key_and_says_where_each_would_come_from(council):
    result = council(*QUESTION, "--dry-run")

    assert (result.code, council.op_reads()) == (0, [])
    assert KIMI in result.out


def test_keys_are_read_before_the_confirmation(council):
    assert council(*QUESTION, *ALL_KIMI).code == 3
    assert len(council.op_reads()) == 1


def test_the_gateway_reads_no_provider_key(council, provider):
    council.provision("anthropic")

    result = council.debate()

    assert (council.op_reads(), keys_used(provider)) == ([], {key_of("gateway")})
    assert "dummy-" not in result.err + council.everything_stored()


def test_anthropics_own_address_variable_never_redirects_a_key_from_the_vault(council, provider):
    del council.env["COUNCIL_ANTHROPIC_BASE_URL"]
    council.env["ANTHROPIC_BASE_URL"] = provider.url
    council.provision("anthropic")
    council.fake_op({"op://Team Vault/Anthropic API Key/credential": "dummy-vault-claude"})
    here = provider.url.removeprefix("http://")

    # Neither run is confirmed, so neither calls anything.
    from_vault = council(*QUESTION, "--tier", "cheap")
    from_variable = council(*QUESTION, "--tier", "cheap", "--keys", "env")

    assert (from_vault.code, from_variable.code) == (3, 3)
    assert "Sent to api.anthropic.com:" in from_vault.err
    assert f"Sent to {here}:" in from_variable.err and "not its default host" in from_variable.err


def test_a_key_that_cannot_be_a_header_is_refused_without_being_shown(council):
    council.env["MOONSHOT_API_KEY"] = "dummy-first\ndummy-second"

    result = council.direct(*ALL_KIMI, "--keys", "env")

    assert result.code == 2
    assert "MOONSHOT_API_KEY" in result.err and "dummy" not in result.err
