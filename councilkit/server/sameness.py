"""When two requests to a server are the same, and whether a plan is still the one that was confirmed."""

from decimal import Decimal, InvalidOperation

from councilkit.calls.journal import digest
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.request import OPTIONS
from councilkit.support.errors import BadInput
from councilkit.support.messages import say


def request_digest(planned: PlannedRun) -> str:
    """A hash of the debate, its seats and how it is filed. One run answers all requests that share it."""
    request = planned.request
    seats = [(seat.to_json(), seat.method, seat.route.repository) for seat in planned.plan.seats]
    options = [getattr(request, name) for name, option in OPTIONS.items() if option.tells_apart]
    return digest(
        [
            planned.saved.digest,
            planned.rounds,
            planned.plan.brief.exploring,
            seats,
            options,
            request.cwd,
            request.write_packet,
        ]
    )


def confirmation(planned: PlannedRun) -> str:
    """A token for what a person agreed to: a hash of the request, prior decisions and ceiling, then the estimate."""
    plan = planned.plan
    return f"{digest([request_digest(planned), plan.prior, float(plan.ceiling_usd)])}:{plan.estimate_usd:f}"


def change_since(confirmed: str, planned: PlannedRun) -> str | None:
    """How the real plan differs from the dry run that was confirmed, or None if it does not."""
    agreed, _, estimate = confirmed.partition(":")
    try:
        if planned.plan.estimate_usd > Decimal(estimate):
            return "It now costs more"
    except InvalidOperation:
        raise BadInput(say("{confirmation}: send it as the plan gave it."), field="confirmation") from None
    return None if agreed == confirmation(planned).partition(":")[0] else "Its seats or its brief are not the same"
