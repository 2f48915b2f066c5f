"""The estimate and the ceiling, against real tokenizers, for text of every kind."""

import asyncio
import os
import random
from contextlib import suppress
from dataclasses import replace
from decimal import Decimal
from functools import cache

import pytest
from provider import Say
from texts import KINDS, ORDINARY, tokenizer

from councilkit.calls.budget import tight_ceiling
from councilkit.calls.caller import CeilingReached, CeilingTooLow
from councilkit.engine.engine import Engine
from councilkit.model.request import Request
from councilkit.model.tokens import common_words, most_tokens, tokens
from councilkit.support.messages import by_field_name

TOKENIZERS = ("llama3", "llama4")


@pytest.mark.parametrize("name", TOKENIZERS)
def test_the_estimate_is_near_and_the_bound_is_never_passed(name):
    count, rng = tokenizer(name), random.Random(name)
    assert count("".join(f" {word.decode()}" for word in common_words())) == len(common_words())
    for kind, make in ORDINARY.items():
        text = make(rng, 20_000)
        assert 0.9 < tokens(text) / count(text) < 1.85, kind
    for _ in range(500):
        text = "".join(make(rng, rng.randint(1, 80)) for make in rng.choices(list(KINDS.values()), k=rng.randint(1, 3)))
        assert count(text) <= most_tokens(text), text


def test_the_bound_allows_for_a_tokenizer_that_normalises():
    assert most_tokens("ﷺ") == 33


class Table:
    """Runs in this process, with a provider that bills the input by a real tokenizer."""

    def __init__(self, council):
        self.council, self.engine = council, Engine(by_field_name)

    def request(self, text, mode):
        return Request(
            goal="Fewer pages",
            topic="Move the queue?",
            context=text,
            mode=mode,
            effort="low",
            backend="gateway",
            gateway_url=self.council.provider.url,
            allow_secrets=True,
            fresh=True,
            write_packet=False,
            cwd=self.council.cwd,
        )

    def plan(self, request):
        return self.engine.plan(request, dry_run=True).plan

    def hold(self, request, ceiling, name, output, *, sends_usage=True):
        """Whether the run ended, and what the provider charged."""
        count, costs = cache(tokenizer(name)), []
        planned = self.engine.plan(replace(request, max_cost=ceiling), dry_run=False)
        prices = {seat.role: seat.model.price for seat in planned.plan.seats}

        def answer(seen):
            usage = (
                count(seen.body["messages"][0]["content"]) + count(seen.shared) + count(seen.task) + 20,
                output(seen),
            )
            costs.append((usage[0] * prices[seen.role].input + usage[1] * prices[seen.role].output) / 10**6)
            return Say(usage=sends_usage and usage)

        self.council.provider.reset()
        self.council.provider.on(answer)
        with suppress(CeilingReached, CeilingTooLow):
            return not asyncio.run(self.engine.execute(planned)).degraded, sum(costs)
        return False, sum(costs)


@pytest.fixture
def table(council, monkeypatch):
    for name in list(os.environ):
        monkeypatch.delenv(name)
    for name, value in council.env.items():
        monkeypatch.setenv(name, value)
    return Table(council)


@pytest.mark.slow_after_first
@pytest.mark.parametrize("kind", KINDS)
def test_the_bill_never_passes_the_ceiling(table, kind):
    rng = random.Random(kind)
    request = table.request(KINDS[kind](rng, rng.randint(40_000, 80_000)), rng.choice(["quick", "panel", "debate"]))
    estimate = table.plan(request).estimate_usd
    for times in (rng.uniform(1, 1.3), rng.uniform(1.3, 3)):
        ceiling = estimate * Decimal(times)
        _, billed = table.hold(request, ceiling, rng.choice(TOKENIZERS), lambda seen: seen.cap)
        assert billed <= ceiling


@pytest.mark.slow_after_first
@pytest.mark.parametrize("mode", ["panel", "debate"])
@pytest.mark.parametrize("kind", ORDINARY)
def test_ordinary_text_runs_to_the_end_just_above_its_estimate(table, kind, mode):
    request = table.request(ORDINARY[kind](random.Random(kind), 60_000), mode)
    ceiling = table.plan(request).estimate_usd * Decimal("1.02" if kind == "prose" else "1.35")
    ended, billed = table.hold(request, ceiling, "llama3", lambda seen: min(seen.cap, 1200))
    assert ended and 0 < billed <= ceiling


def test_a_provider_that_sends_no_count_is_held_to_the_worst_case(table):
    request = table.request(KINDS["rare chinese"](random.Random(1), 80_000), "debate")
    ceiling = table.plan(request).estimate_usd * Decimal("1.5")
    _, billed = table.hold(request, ceiling, "llama3", lambda seen: 40, sends_usage=False)
    assert 0 < billed <= ceiling


def test_the_ceiling_that_a_tight_plan_names_is_enough(table):
    request = table.request(ORDINARY["chinese"](random.Random(1), 60_000), "quick")
    plan = table.plan(request)
    (warning,) = tight_ceiling(plan.planned, plan.spent_usd, plan.estimate_usd)
    enough = Decimal(warning.split("$")[1].split()[0])

    assert table.hold(request, plan.estimate_usd, "llama3", lambda seen: seen.cap) == (False, 0)
    assert table.hold(request, enough, "llama3", lambda seen: seen.cap)[0]
    assert tight_ceiling(plan.planned, plan.spent_usd, enough) == []
