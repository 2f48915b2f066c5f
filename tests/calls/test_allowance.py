"""Allowances nest: a share is held in each one around it, and what it spent is charged to each."""

import asyncio
from decimal import Decimal

from councilkit.calls.allowance import Allowance


def nested():
    month = Allowance(Decimal(10), "the month", "wait", counted=Decimal(4))
    return month, Allowance(Decimal(8), "the evaluation", "raise it", month)


def test_a_share_waits_for_another_and_then_takes_what_the_tightest_leaves():
    month, evaluation = nested()
    shares = []

    async def run():
        async with evaluation.share(Decimal(5)) as share:
            shares.append((share.limit, share.name, month.held))
            await asyncio.sleep(0)
            share.charge(Decimal(1), Decimal(2))

    async def both():
        await asyncio.gather(run(), run())

    asyncio.run(both())
    assert shares == [(5, "", 5), (4, "the month", 4)]
    assert (evaluation.spent, evaluation.left, month.left, month.held) == (2, 4, 2, 0)


def test_the_refusal_names_the_allowance_that_is_short():
    month, evaluation = nested()
    assert evaluation.refusal(Decimal(6), "it is dear") is None
    assert "of the month of $10.00" in evaluation.refusal(Decimal(7), "it is dear").cause
    assert "of the evaluation of $8.00" in evaluation.refusal(Decimal(9), "it is dear").cause
    month.held = Decimal(3)
    assert "may spend $3.00 more" in month.refusal(Decimal(6), "it is dear").cause
    assert month.refusal(Decimal(6), "it is dear", may_wait=True) is None
