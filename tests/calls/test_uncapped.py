"""A paid call that cannot be capped reserves its worst case, and waits or is refused if that does not fit."""

import threading
from decimal import Decimal

import pytest
from provider import Say

from councilkit.calls.caller import CeilingReached
from councilkit.support.errors import Refused

GROK_WINDOW = 500_000


def billed(provider, given=2, output=6):
    return sum(seen.billed[0] * given + seen.billed[1] * output for seen in provider.requests) / 1e6


def test_an_xai_key_alone_holds_a_default_debate(council, provider):
    council.provision("xai")
    provider.on(Say(usage=(2000, 8000)))
    result = council.direct()
    assert (result.code, len(provider.requests)) == (0, 9), result.err
    assert "grok-4.7: its bill cannot be capped, so each call waits until its worst case of $3.0" in result.err


@pytest.mark.parametrize("reasoning", [100_000, 128_000, 300_000, GROK_WINDOW - 1000])
@pytest.mark.parametrize(("max_cost", "month"), [(5, 5), (5, 50), (50, 5)])
def test_however_long_grok_reasons_both_limits_hold(council, inside, provider, reasoning, max_cost, month):
    council.provision("xai")
    council.configure(f"monthly_budget: {month}")
    provider.on(Say(usage=(1000, reasoning)))
    with pytest.raises(CeilingReached, match=r"grok-4\.7, which cannot be capped") as stop:
        inside.run(max_cost=max_cost)
    assert 0 < billed(provider) <= 5
    assert ("monthly budget" in str(stop.value)) == (month == 5)


def test_its_calls_go_together_where_their_worst_cases_fit(council, inside, provider):
    council.provision("xai")
    together = threading.Barrier(4, timeout=20)

    def when_all_have_come(seen):
        together.wait()

    provider.on(when_all_have_come, phase="paper")
    assert not inside.run(max_cost=13).degraded


@pytest.mark.parametrize("model", ["grok", "openrouter:x-ai/grok-4.7", "gateway", "gpt", "claude-cli:opus"])
def test_a_ceiling_under_the_worst_case_is_refused_by_every_such_route(council, inside, provider, model):
    council.provision("xai", "openrouter")
    council.fake_codex("Logged in using an API key")
    council.fake_claude(authMethod="api_key")
    way = {"gateway_url": provider.url} if model == "gateway" else {}
    with pytest.raises(Refused, match="cannot be capped"):
        inside.ask("grok" if way else model, max_cost=1, **way)
    assert not provider.requests


def test_a_subscription_reserves_nothing(council, inside):
    council.provision("codex")
    assert not inside.ask("gpt", max_cost=Decimal("0.01")).degraded


def test_codex_on_a_key_stays_under_the_ceiling_at_its_longest_reply(council, inside, provider):
    council.fake_codex("Logged in using an API key")
    provider.on(Say(usage=(1000, 128_000)))
    with pytest.raises(CeilingReached):
        inside.run()
    assert 0 < billed(provider, 2, 10) <= 5


def test_a_month_with_less_left_than_the_worst_case_refuses(council, inside):
    council.provision("xai")
    council.configure("monthly_budget: 2")
    assert "monthly budget of $2.00" in inside.plan().refusal


def test_the_other_seats_are_not_cut_short_by_what_is_reserved(council, inside, provider):
    council.provision("anthropic", "moonshot", "xai")
    council.fake_codex("Logged in using an API key")
    plan = inside.plan(tier="gauntlet")
    usual = {call.seat.role: call.usage.output for call in plan.planned}
    assert not inside.run(tier="gauntlet").degraded
    assert all(seen.cap >= 2 * usual[seen.role] for seen in provider.requests if seen.cap)


def test_replies_that_come_with_no_count_are_taken_at_their_cap(council, inside, provider):
    council.provision("moonshot")
    council.configure("monthly_budget: 1")
    provider.on(Say(usage=False))
    with pytest.raises(Refused, match=r"Up to \$[\d.]+ of the monthly budget"):
        for _ in range(10):
            inside.ask("kimi")
    assert 0 < sum(seen.cap for seen in provider.requests) * 10 / 1e6 <= 1


@pytest.mark.parametrize("name", ["xai:next", "work:big"])
def test_an_xai_model_that_the_user_priced_reserves_its_window_too(council, inside, provider, name):
    council.provision("xai")
    facts = "{input: 1, output: 10, window: 600000" + (", maker: xai}" if name == "work:big" else "}")
    council.configure(f"endpoints: {{work: {{url: '{provider.url}'}}}}\nprices: {{'{name}': {facts}}}")
    assert "cannot be capped" in inside.failure(name)
