"""When two requests are the same. Each digest builds on the one above it."""

from collections.abc import Sequence
from dataclasses import replace
from decimal import Decimal, InvalidOperation

from councilkit.calls.journal import digest
from councilkit.debate.prompts import shared_brief
from councilkit.engine.memory import prior_sources
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.brief import Brief
from councilkit.model.request import OPTIONS
from councilkit.support.errors import BadInput
from councilkit.support.messages import say


def own_brief(brief: Brief, prior: Sequence[str]) -> Brief:
    """The brief without the accepted decisions, so that accepting a packet does not void a run's paid calls."""
    accepted = prior_sources(prior)
    return replace(brief, sources=tuple(source for source in brief.sources if source not in accepted))


def debate_digest(protocol: str, brief: Brief, prior: Sequence[str]) -> str:
    """A hash of what is asked, whoever sits. Journals are named by it, so changing it orphans unfinished runs."""
    images = (image.sha256 for image in brief.images)
    fetching = [brief.search, brief.addresses, brief.exploring and (brief.exploring.rounds, brief.exploring.folder)]
    return digest(
        [
            protocol,
            shared_brief(replace(own_brief(brief, prior), today="")),
            *fetching,
            *images,
            *filter(None, [brief.earlier]),
        ]
    )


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
