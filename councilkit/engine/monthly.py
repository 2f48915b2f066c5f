"""The user's monthly budget, the outermost allowance. Other processes share it, so it is read from the journals."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from decimal import Decimal
from typing import Any

from filelock import FileLock

from councilkit.calls import spend
from councilkit.calls.allowance import Allowance
from councilkit.support.errors import BadInput
from councilkit.support.files import state_dir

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


@contextmanager
def locked(budget: Decimal | None) -> Iterator[Allowance]:
    """Yield the month's allowance under a lock, so that the next run to start sees a journal opened meanwhile."""
    with ExitStack() as turn:
        if budget is not None:
            try:
                state_dir().mkdir(mode=0o700, parents=True, exist_ok=True)
                turn.enter_context(FileLock(state_dir() / "budget.lock"))
            except OSError as error:
                raise BadInput(f"The monthly budget cannot be kept in {state_dir()}: {error.strerror}.") from None
        yield allowance(budget)
