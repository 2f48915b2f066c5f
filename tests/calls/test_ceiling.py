"""The ceiling holds while the run goes on, against a provider that bills all that it is allowed to."""

import pytest
from harness import QUESTION
from provider import Error, Hang, Say

PRICES = {
    "claude-sonnet-5-6": (2, 10),
    "gpt-6.2-sol": (2, 10),
    "kimi-k3.1-pro": (2, 10),
    "claude-opus-5-5": (4, 20),
}
FULL_CAPS = dict.fromkeys(PRICES, 16_000) | {"kimi-k3.1-pro": 64_000}  # Kimi reasons at its hardest by default
LARGE = ("--context", "The queue holds forty jobs a second. " * 3000)


def price(seen, given, output):
    return (given * PRICES[seen.model][0] + output * PRICES[seen.model][1]) / 1e6


def billed(provider):
    return sum(price(seen, *seen.billed) for seen in provider.requests)


def greedy(seen, text=None, characters_a_token=4):
    return Say(text, usage=(int(len(seen.prompt) / characters_a_token), seen.cap))


def estimate(council, *words):
    return council.debate("--dry-run", "--json", *words).json["estimate_usd"]


def test_caps_are_not_lowered_when_money_is_plentiful(council, provider):
    provider.on(greedy)
    assert council.debate().code == 0
    assert {(seen.model, seen.cap) for seen in provider.requests} == set(FULL_CAPS.items())


def test_caps_are_lowered_and_the_chair_keeps_its_reserve(council, provider):
    provider.on(greedy)
    result = council.debate("--max-cost", "1", "--json")
    assert result.code == 0, result.err
    assert all(1000 <= seen.cap < FULL_CAPS[seen.model] for seen in provider.requests)
    assert result.json["cost_usd"] == pytest.approx(billed(provider))
    assert billed(provider) <= 1


def test_the_chair_may_spend_its_reserve_when_the_debate_ends_early(council, provider):
    words = ("--mode", "converge", "--rounds", "3")
    ceiling = round(estimate(council, *words) * 1.02, 4)
    provider.on(greedy)
    result = council.debate("--max-cost", ceiling, *words)
    assert (result.code, len(provider.requests)) == (0, 9), result.err
    assert billed(provider) <= ceiling


def test_the_seats_of_a_phase_get_an_even_share_though_one_goes_ahead_for_the_cache(council, provider):
    council.provision("anthropic")
    provider.on(greedy)
    assert council.direct("--tier", "cheap", "--max-cost", "1.4", *LARGE).code == 0
    caps = [seen.cap for seen in provider.seen(phase="paper")]
    assert max(caps) < 16_000
    assert min(caps) == pytest.approx(caps[0], rel=0.05)
    assert billed(provider) <= 1.4


def test_when_no_useful_answer_fits_the_run_stops_and_a_higher_ceiling_finishes_it(council, provider):
    provider.on(greedy)
    ceiling = estimate(council) + 0.01
    stopped = council.debate("--max-cost", f"{ceiling:.4f}")
    assert stopped.code == 1
    assert "higher --max-cost" in stopped.err
    assert "Saved: " in stopped.err
    assert billed(provider) <= ceiling
    assert council.debate().code == 0
    assert len(provider.requests) == 9


def test_each_retry_is_held_to_what_is_left(council, provider):
    provider.on(lambda seen: greedy(seen, text=""))
    result = council.debate("--mode", "quick", "--max-cost", "0.15")
    assert result.code == 1
    caps = [seen.cap for seen in provider.requests]
    assert caps[0] > caps[-1]
    assert billed(provider) <= 0.15


def test_a_try_that_was_cut_off_counts_at_its_full_cap(council, provider):
    provider.on(Hang())
    process = council.start(*QUESTION, *council.gateway, "--yes", "--max-cost", "1.2")
    provider.wait_for(4)
    process.kill()
    council.finish(process)
    unheard = sum(price(seen, len(seen.prompt) // 4, seen.cap) for seen in provider.requests)
    provider.reset()
    provider.on(greedy)
    stopped = council.debate("--max-cost", "1.2")
    assert unheard + billed(provider) <= 1.2
    assert "calls that were cut off" in stopped.err


def test_a_kill_leaves_enough_of_a_fair_ceiling_to_finish(council, provider):
    provider.on(Hang())
    process = council.start(*QUESTION, *council.gateway, "--yes", "--max-cost", "1")
    provider.wait_for(4)
    process.kill()
    council.finish(process)
    provider.reset()
    assert council.debate("--max-cost", "1").code == 0


def test_a_provider_that_counts_more_tokens_than_we_guess_stays_under_the_ceiling(council, provider):
    ceiling = round(estimate(council, *LARGE) * 1.7, 2)
    provider.on(lambda seen: greedy(seen, characters_a_token=2.1))
    assert council.debate("--max-cost", ceiling, *LARGE).code in (0, 1)
    assert ceiling / 2 < billed(provider) <= ceiling


@pytest.mark.parametrize("words", [(), LARGE, ("--mode", "quick", *LARGE)], ids=["small", "large", "quick"])
def test_a_ceiling_just_above_the_estimate_gives_a_whole_debate(council, provider, words):
    def usual(seen):
        output = 2600  # 400 words, a ballot and some reasoning
        return Say(usage=(len(seen.prompt) // 3, min(output, seen.cap)), stop="end" if output <= seen.cap else "length")

    ceiling = round(estimate(council, *words) * 1.02, 4)
    provider.on(usual)
    result = council.debate("--max-cost", ceiling, *words)
    assert result.code == 0, result.err
    assert billed(provider) <= ceiling


def test_a_lost_seats_share_goes_to_the_others(council, provider):
    provider.on(greedy)
    provider.on(Error(401), role="builder")
    ceiling = estimate(council) * 1.2
    assert council.debate("--max-cost", f"{ceiling:.4f}").code == 4
    assert billed(provider) <= ceiling


@pytest.mark.parametrize("text", ["Half a thought", ""])
def test_a_reply_that_meets_a_lowered_cap_names_the_ceiling(council, provider, text):
    provider.on(Say(text, stop="length"), role="skeptic")
    result = council.debate("--max-cost", "0.6")
    assert result.code == 4
    assert "--max-cost" in result.section("TL;DR")
