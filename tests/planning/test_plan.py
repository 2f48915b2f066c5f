"""Who sits, what it will cost, and what is refused before anything is spent."""

import pytest
from harness import QUESTION

SONNET, OPUS, GPT, KIMI, GROK = "claude-sonnet-5-6", "claude-opus-5-5", "gpt-6.2-sol", "kimi-k3.1-pro", "grok-4.7"


def plan(council, *words):
    return council(*QUESTION, "--dry-run", "--json", *words).json


def models(planned):
    return [seat["model"] for seat in [*planned["seats"], planned["chair"]]]


@pytest.mark.parametrize(
    ("tier", "expected"),
    [
        ("cheap", [SONNET] * 5),
        (" Standard", [SONNET, GPT, KIMI, SONNET, OPUS]),
        ("expensive", [OPUS, GPT, KIMI, OPUS, OPUS]),
        ("GAUNTLET", [OPUS, GPT, KIMI, GROK, OPUS]),
    ],
)
def test_each_tier_has_its_seats(council, tier, expected):
    council.provision("anthropic", "codex", "moonshot", "xai")

    planned = plan(council, "--tier", tier)

    assert (models(planned), planned["calls"]) == (expected, 9)
    assert 0.1 < planned["estimate_usd"] < 0.6
    assert any("cannot be capped" in warning for warning in planned["warnings"]) == (GROK in expected)


def test_a_dry_run_shows_everything_and_does_nothing(council, provider):
    council.provision("anthropic", "codex")

    result = council(*QUESTION, "--dry-run")

    assert (result.code, result.err, provider.requests) == (0, "", [])
    for words in (
        "skeptic",
        SONNET,
        "9 calls",
        "Estimate: $0.",
        "MOONSHOT_API_KEY",
        "XAI_API_KEY",
        "Prompt preview",
        "Warning:",
    ):
        assert words in result.out
    assert "dummy" not in result.out
    assert not any(council.cwd.iterdir())
    assert not any(council.home.iterdir())


def test_the_tier_is_cycled_and_assignments_win(council):
    council.provision("anthropic", "codex", "moonshot", "zai")

    planned = plan(council, "--members", "a,b,c,d,e,f", "--assign", " A = GLM , Chair=codex:gpt-6.2-sol,")

    assert models(planned) == ["glm-5.4", GPT, KIMI, SONNET, SONNET, GPT, "gpt-6.2-sol"]
    assert planned["calls"] == 13


def test_a_missing_family_goes_to_the_least_used_one(council):
    council.provision("anthropic", "zai", "xai")

    planned = plan(council)

    assert models(planned) == [SONNET, "glm-5.4", GROK, SONNET, OPUS]
    assert sum("is substituted" in warning for warning in planned["warnings"]) == 2


def test_an_assignment_does_not_spread_to_the_seats_that_are_substituted(council):
    council.provision("anthropic")

    assert models(plan(council, "--assign", "skeptic=haiku")) == ["claude-haiku-5-5", SONNET, SONNET, SONNET, OPUS]


def test_one_family_alone_runs_with_a_warning(council):
    council.provision("moonshot")

    result = council.direct()

    assert (result.code, result.front["degraded"], result.front["chair"]["model"]) == (0, [], KIMI)
    assert "single family" in result.err
    assert "4 seats, 1 model family" in result.section("TL;DR")


@pytest.mark.parametrize("words", [["--yes"], ["--dry-run"]])
def test_with_no_family_the_ways_in_are_named(council, words):
    result = council(*QUESTION, *words)

    assert (result.code, result.out) == (2, "")
    ways = ("--tier relay", "OPENROUTER_API_KEY", "ANTHROPIC_API_KEY", "claude auth login", "council doctor")
    assert sorted(ways, key=result.err.index) == list(ways)


def test_codex_is_free_on_a_subscription_priced_on_a_key_and_absent_when_logged_out(council):
    council.provision("anthropic", "moonshot")
    council.fake_codex()
    subscription = plan(council)
    council.fake_codex("API key configured - sk-dummy***00000")
    keyed = plan(council)
    council.fake_codex("Not logged in")
    absent = plan(council)

    assert keyed["estimate_usd"] > subscription["estimate_usd"] + 0.04
    assert "sk-dummy" not in str(keyed)
    assert GPT not in models(absent)
    assert "codex login" in absent["credentials"]["codex"]


def test_the_plan_names_the_host_that_codexs_own_config_sends_it_to(council):
    council.provision("codex")
    config = 'model_provider = "ours"\nmodel_providers.ours.base_url = "http://127.0.0.1:9/v1"\n'
    council.write(".codex/config.toml", config, under=council.home)

    assert plan(council)["hosts"] == ["127.0.0.1:9"]


def test_the_estimate_comes_from_the_real_prompts(council):
    council.provision("anthropic")
    council.write("big.md", "word " * 60_000)  # 100,000 tokens, read nine times at $2 a million

    extra = plan(council, "--tier", "cheap", "--context-files", "big.md")["estimate_usd"]
    extra -= plan(council, "--tier", "cheap")["estimate_usd"]

    assert extra == pytest.approx(1.80, abs=0.01)


def test_a_plan_over_the_ceiling_is_refused(council, provider):
    council.provision("anthropic")
    council.write("big.md", "word " * 200_000)

    usual = council.direct("--context-files", "big.md")
    dry = council(*QUESTION, "--dry-run", "--json", "--max-cost", "$0.05")

    assert (usual.code, dry.code, provider.requests) == (3, 3, [])
    assert "over the ceiling of $5.00" in usual.err
    assert dry.json["estimate_usd"] > 0.05


def test_a_model_without_a_price_needs_consent(council, provider):
    council.provision("moonshot")
    words = ("--assign", "chair=moonshot:kimi-k9")

    refused = council.direct(*words)
    assert (refused.code, provider.requests) == (3, [])
    assert "moonshot:kimi-k9" in refused.err and "--allow-unpriced" in refused.err

    allowed = council.direct(*words, "--allow-unpriced")
    assert "plus calls of unknown cost" in allowed.section("TL;DR")


def test_without_a_terminal_or_yes_the_cost_is_shown_and_nothing_is_spent(council, provider):
    result = council(*QUESTION, *council.gateway, stdin=b"y\n")

    assert (result.code, result.out, provider.requests) == (3, "", [])
    assert "Estimate: $" in result.err and "--yes" in result.err


def test_a_local_seat_is_never_replaced_by_a_hosted_one(council, provider):
    council.provision("anthropic")

    result = council.direct("--assign", "skeptic=ollama:llama3.1:8b")

    assert (result.code, provider.requests) == (2, [])
    assert "Start Ollama" in result.err


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["--tier", "standrd"], "Did you mean standard?"),
        (["--assign", "chair=opsu"], "Did you mean opus?"),
        (["--assign", "chair=antropic:claude-opus-5-5"], "Did you mean anthropic?"),
        (["--assign", "chair=moonshot:"], "needs a model id"),
        (["--assign", "sceptic=opus"], "not sitting. Did you mean skeptic?"),
        (["--assign", "chair=anthropic:claude-opus-5.5"], "Did you mean anthropic:claude-opus-5-5?"),
        (["--members", "skeptic builder operator"], "skeptic,builder,operator"),
        (["--assign", "opus"], "role=model"),
        (["--assign", "chair=opus,chair=kimi"], "two models"),
        (["--members", "skeptic,Skeptic"], "2 times"),
        (["--members", "skeptic,chair"], "not a member"),
        (["--members", " , "], "1 to 16"),
        (["--members", ",".join("abcdefghijklmnopq")], "1 to 16"),
        (["--members", "../../etc"], "cannot name a role"),
        (["--context-files", "nowhere.md"], "nowhere.md does not exist"),
        (["--goal", "  "], "goal is empty"),
        (["--topic", ""], "topic is empty"),
        (["--option", "Postgres, Redis"], "Give --option for each"),
        *((["--max-cost", value], "positive number") for value in ("0", "-1", "nan", "inf", "five", "1,50", "")),
        (["--timeout", "0"], "positive number"),
        (["--out", "file/packet.md"], "cannot be written"),
        (["--out", "/proc/packet.md"], "cannot be written"),
        (["--keys", "vault"], "--keys"),
        (["--backend", "gateway"], "COUNCIL_GATEWAY_URL"),
        (["--gateway-url", "localhost:4000"], "http://"),
        (["--stdout", "--adr"], "need a packet"),
        (["--dryrun"], "Did you mean --dry-run?"),
        (["--mode", "debat"], "Did you mean debate?"),
        (["--effort", "hihg"], "Did you mean high?"),
        (["--preset", "advisor"], "Did you mean advisors?"),
        (["--rounds", "2"], "converge or review"),
        (["--mode", "review", "--rounds", "4"], "from 1 to 3"),
        (["--mode", "converge", "--rounds", "11"], "from 1 to 10"),
        (["--no-chair"], "needs its chair"),
    ],
)
def test_bad_input_is_named_before_any_call_or_prompt(council, provider, words, cause):
    council.write("file", "in the way")
    council.env["COUNCIL_OP_VAULT"] = "Private"
    council.fake_op({"op://Private/Anthropic API Key/credential": "dummy-from-the-vault"})

    result = council.direct(*words)

    assert (result.code, result.out, provider.requests, council.op_reads()) == (2, "", [], [])
    assert cause in result.err


@pytest.mark.parametrize("case", ["kep-2221-remove-dockershim.md", "pep-0582.rst", "pep-0690.rst", "pep-0703.rst"])
def test_real_proposals_plan_under_the_ceiling(council, shared, case):
    council.provision("anthropic", "codex", "moonshot")

    planned = plan(council, "--context-files", shared / "cases" / case)

    assert planned["refusal"] is None
    assert [source["name"] for source in planned["sources"]] == [case]
