"""What each try cost, and how that is known."""

import json

import pytest
from provider import Error, Raw, Say, ballot

TOKENS = {"prompt_tokens": 1000, "completion_tokens": 100}  # $0.003 at Kimi's $2 and $10 a million


def answer(usage, headers=None, **more):
    chunks = [{"choices": [{"delta": {"content": ballot()}, "finish_reason": "stop"}], "usage": usage, **more}]
    return Raw("".join(f"data: {json.dumps(chunk)}\n\n" for chunk in chunks), headers=headers or {})


def test_each_cost_says_how_it_is_known(council, provider):
    replies = {
        "plain": (answer(TOKENS), "computed", 0.003),
        "cached": (answer(TOKENS | {"prompt_tokens_details": {"cached_tokens": 900}}), "computed", 0.00138),
        "deepseek": (answer(TOKENS | {"prompt_cache_hit_tokens": 900}), "computed", 0.00138),
        "hidden": (answer(TOKENS | {"total_tokens": 2100}), "computed", 0.013),
        "groq": (answer(None, x_groq={"usage": TOKENS}), "computed", 0.003),
        "openrouter": (answer(TOKENS | {"cost": 0.0123}), "reported", 0.0123),
        "own-key": (
            answer(TOKENS | {"cost": 0.001, "is_byok": True, "cost_details": {"upstream_inference_cost": 0.02}}),
            "reported",
            0.021,
        ),
        "xai": (answer(TOKENS | {"cost_in_usd_ticks": 50_000_000}), "reported", 0.005),
        "litellm": (answer(TOKENS, {"x-litellm-response-cost": "0.0456"}), "reported", 0.0456),
        "litellm-early": (answer(TOKENS, {"x-litellm-response-cost": "0.0"}), "computed", 0.003),
        "zeros": (answer({"prompt_tokens": 0, "completion_tokens": 0, "cost": 0}), "estimated", None),
        "half-counted": (answer({"prompt_tokens": 1000}), "estimated", None),
    }
    for role, (reply, _, _) in replies.items():
        provider.on(reply, role=role)
    seating = ",".join(f"{role}=kimi" for role in replies)
    record = council.debate("--mode", "panel", "--members", ",".join(replies), "--assign", seating, "--json").json
    charges = {charge["role"]: charge for charge in record["bill"]}
    for role, (_, basis, cost) in replies.items():
        assert charges[role]["basis"] == basis, role
        assert charges[role]["cost_usd"] == cost if cost else charges[role]["cost_usd"] > 0, role
        assert charges[role]["usage"]["output"] > 0, role
    assert charges["hidden"]["usage"]["reasoning"] == 1000


def test_a_local_seat_is_free_and_an_unpriced_one_is_unknown_not_zero(council, provider):
    council.provision("moonshot")
    council.env["COUNCIL_OLLAMA_BASE_URL"] = provider.url
    seating = "skeptic=ollama:smol,builder=moonshot:kimi-next"
    result = council.direct("--mode", "panel", "--members", "skeptic,builder", "--assign", seating, "--allow-unpriced")
    rows = {line.split()[1]: line for line in result.packet.split("### Cost")[1].splitlines() if line.startswith("|")}
    assert "free" in rows["skeptic"]
    assert "unknown" in rows["builder"]
    assert "$" not in rows["builder"]
    assert "unknown cost" in result.err


def test_failed_and_retried_calls_are_in_the_totals(council, provider):
    provider.on(Say(usage=(1000, 100), seconds=0.2))
    provider.on(Say("", usage=(1000, 2000)), role="skeptic", times=1)
    provider.on(Error(503), role="builder", times=1)
    result = council.debate("--json")
    record = result.json
    assert (record["calls"], len(record["bill"])) == (9, 11)
    failed = {charge["role"]: charge["cost_usd"] for charge in record["bill"] if charge["failure"]}
    assert failed == {"skeptic": 0.022, "builder": 0}
    assert record["cost_by_seat"] == pytest.approx(
        {"skeptic": 0.028, "builder": 0.006, "strategist": 0.006, "operator": 0.006, "chair": 0.006}
    )
    assert record["cost_by_phase"] == pytest.approx({"papers": 0.034, "rebuttals": 0.012, "verdict": 0.006})
    assert record["cost_usd"] == 0.052
    assert all(charge["seconds"] > 0 for charge in record["bill"] if not charge["failure"])
    packet = (council.cwd / record["packet"]).read_text()
    for words in ("$0.05", f"${record['estimate_usd']:.2f}", "By seat", "By phase"):
        assert words in packet.split("### Cost")[1]


def test_a_long_prompt_is_billed_at_its_surcharge(council, provider):
    provider.on(Say(usage=(200_000, 1000)))
    record = council.debate("--mode", "quick", "--members", "advisor", "--assign", "advisor=grok", "--json").json
    assert record["cost_usd"] == 0.812
