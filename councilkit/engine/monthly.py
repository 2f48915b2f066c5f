"""The user's monthly budget, the outermost allowance. Other processes share it, so it is read from the journals."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import Any

from filelock import FileLock

from councilkit.calls import spend
from councilkit.calls.allowance import Allowance
from councilkit.engine.planned_run import PlannedRun
from councilkit.support.errors import BadInput
from councilkit.support.files import state_dir
from councilkit.support.text import usd

RAISE_IT = "a person can raise it with `council config set monthly_budget USD`"


def spending() -> list[dict[str, Any]]:
    """What was spent in each month, the newest first, pruned runs included."""
    return [
        {"month": month, "total_usd": sum(models.values()), "by_model": models}
        for month, models in spend.by_month().items()
    ]


def spent_this_month() -> Decimal:
    return spend.this_month().spent


def allowance(budget: Decimal | None) -> Allowance:
    """The month's allowance, with what has been spent and held so far."""
    if budget is None:
        return Allowance()
    return replace(spend.this_month(), limit=budget, name="the monthly budget", remedy=RAISE_IT)


def within_budget(planned: PlannedRun, budget: Decimal | None) -> PlannedRun:
    """Refuse a run that does not fit the month. Show any other with a ceiling no higher than what is left."""
    if budget is None or not planned.may_cost or planned.refusal:
        return planned
    plan, month = planned.plan, allowance(budget)
    planned = replace(planned, monthly_budget=budget)
    if refusal := planned.refusal_by(month):
        return planned.refused(refusal)
    if (ceiling := planned.saved.spent_at_most + month.left) >= plan.ceiling_usd:
        return planned
    origin = {"setting": "max_cost", "value": usd(ceiling), "from": "what is left of your monthly budget"}
    origins = (*(other for other in plan.origins if other["setting"] != "max_cost"), origin)
    return replace(planned, plan=replace(plan, ceiling_usd=ceiling, origins=origins))


@contextmanager
def locked(budget: Decimal | None) -> Iterator[Allowance]:
    """The month, while no other run can start. A journal that is opened meanwhile is seen by the next."""
    with ExitStack() as turn:
        if budget is not None:
            try:
                state_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
                turn.enter_context(FileLock(state_dir() / "budget.lock"))
            except OSError as error:
                raise BadInput(f"The monthly budget cannot be kept in {state_dir()}: {error.strerror}.") from None
        yield allowance(budget)
