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
    """Accepted decisions are not the user's input: someone who accepts a packet must not void another's paid calls."""
    accepted = prior_sources(prior)
    return replace(brief, sources=tuple(source for source in brief.sources if source not in accepted))


def debate_digest(protocol: str, brief: Brief, prior: Sequence[str]) -> str:
    """What is asked, whoever sits. It names journals, so a change to it leaves every unfinished run unusable."""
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
    """The same debate, by the same seats, filed in the same way: one run answers both."""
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
    """All that a person agrees to: the request, the decisions sent with it, the ceiling, and then the estimate."""
    plan = planned.plan
    return f"{digest([request_digest(planned), plan.prior, float(plan.ceiling_usd)])}:{plan.estimate_usd:f}"


def change_since(confirmed: str, planned: PlannedRun) -> str | None:
    """The plan that was shown read no key, and files may have changed since."""
    agreed, _, estimate = confirmed.partition(":")
    try:
        if planned.plan.estimate_usd > Decimal(estimate):
            return "It now costs more"
    except InvalidOperation:
        raise BadInput(say("{confirmation}: send it as the plan gave it."), field="confirmation") from None
    return None if agreed == confirmation(planned).partition(":")[0] else "Its seats or its brief are not the same"
