"""The user's monthly budget: a run is refused if its estimate would pass it, and is never allowed more than is left."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import Any

from filelock import FileLock

from councilkit.calls import spend
from councilkit.calls.caller import CeilingReached, CeilingTooLow
from councilkit.calls.journal import Journal
from councilkit.engine.deliberate import about
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.seat import ZERO
from councilkit.planning import estimate
from councilkit.support.errors import BadInput, Refused
from councilkit.support.files import state_dir
from councilkit.support.text import usd

RAISE_IT = "a person can raise it with `council config set monthly_budget USD`"


def spending() -> list[dict[str, Any]]:
    """Newest first, pruned runs included."""
    return [
        {"month": month, "total_usd": sum(models.values()), "by_model": models}
        for month, models in spend.by_month().items()
    ]


def spent_this_month() -> Decimal:
    month = spend.this_month()
    return sum(spend.by_month(month).get(month, {}).values(), ZERO)


def within_budget(planned: PlannedRun, budget: Decimal | None) -> PlannedRun:
    unpriced = estimate.unpriced([call for call in planned.plan.planned if not call.saved])
    if budget is None or not (planned.plan.estimate_usd or unpriced) or planned.refusal:
        return planned
    plan, spent, held = planned.plan, spent_this_month(), spend.held_by_running()
    left = budget - spent - held
    planned = replace(planned, monthly_budget=budget)
    if plan.estimate_usd > left or left <= 0:
        others = f", runs that are going on may spend {usd(held)} more," if held else ""
        cost = f"the estimate is {usd(plan.estimate_usd)}" if plan.estimate_usd else f"{unpriced[0]} may cost money"
        cause = f"{usd(spent)} of the monthly budget of {usd(budget)} is spent{others} and {cost}."
        return planned.refused(Refused(cause, *(["wait for those runs to end"] if held else []), RAISE_IT))
    if (ceiling := planned.saved.spent_at_most + left) >= plan.ceiling_usd:
        return planned
    origin = {"setting": "max_cost", "value": usd(ceiling), "from": "what is left of your monthly budget"}
    origins = (*(other for other in plan.origins if other["setting"] != "max_cost"), origin)
    return replace(planned, plan=replace(plan, ceiling_usd=ceiling, origins=origins), held_to_month=True)


@contextmanager
def opened(
    planned: PlannedRun, open_journal: Callable[[dict[str, Any]], Journal]
) -> Iterator[tuple[PlannedRun, Journal]]:
    """Others may have spent since the plan was made. Look again and open the journal in one step, so they see us."""
    with ExitStack() as turn:
        if planned.monthly_budget is not None:
            try:
                state_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
                turn.enter_context(FileLock(state_dir() / "budget.lock"))
            except OSError as error:
                raise BadInput(f"The monthly budget cannot be kept in {state_dir()}: {error.strerror}.") from None
            planned = within_budget(planned, planned.monthly_budget)
            if planned.refusal:
                raise planned.refusal
        may_spend = planned.plan.ceiling_usd if planned.plan.estimate_usd else ZERO
        journal = open_journal(about(planned) | {"may_spend_usd": may_spend})
    try:
        with closing(journal):
            yield planned, journal
    except (CeilingReached, CeilingTooLow) as error:
        if planned.held_to_month:
            error.cause += " That is what was left of the monthly budget."
            error.remedies, error.field = (RAISE_IT,), None
        raise
