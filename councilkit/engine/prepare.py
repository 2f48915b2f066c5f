"""The half of a run that spends nothing: check all the input, read the keys, seat the council, and plan."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from decimal import Decimal
from pathlib import Path

from councilkit.calls import journal as journals
from councilkit.calls.budget import tight_ceiling
from councilkit.debate.auto import pick_mode
from councilkit.debate.prompts import shared_brief
from councilkit.decisions import adr
from councilkit.engine import cautions, relay
from councilkit.engine.deciding import Deciding
from councilkit.engine.fetching import check_still_sendable, fitted, open_repository, with_fetched
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.resuming import debate_digest, find_start, passed_over
from councilkit.engine.seats import seat_council
from councilkit.experiments.laboratory import LaboratoryChoices, consent, open_laboratory
from councilkit.experiments.room import within_windows
from councilkit.model.brief import Brief
from councilkit.model.plan import Plan
from councilkit.model.request import Request
from councilkit.model.seat import ADVISOR, CHAIR
from councilkit.packets.store import check_writable
from councilkit.planning import estimate
from councilkit.planning.cheapest import cheapest_model
from councilkit.planning.config import Settings, load_settings
from councilkit.planning.credentials import Credentials
from councilkit.planning.lineup import Lineup, LineupChoices, line_up
from councilkit.planning.own_prompts import own_prompts
from councilkit.planning.seating import Seating
from councilkit.secrets.guard import Guard
from councilkit.secrets.screening import Screen, screen
from councilkit.support.errors import BadInput
from councilkit.support.messages import Wording, by_field_name, say, worded
from councilkit.support.values import positive


def prepare(
    request: Request,
    wording: Wording = by_field_name,
    *,
    dry_run: bool = False,
    credentials: Credentials | None = None,
    limit: Decimal | None = None,
    settings: Settings | None = None,
) -> PlannedRun:
    """Plan a request. A dry run reads no key and asks no server. A server's `limit` caps the ceiling."""
    # Everything that can be wrong with the input comes first, before 1Password can prompt.
    kind = _kind_of(request)(request, settings or load_settings(request.cwd))
    request, settings, memory, guard = kind.request, kind.settings, kind.memory, kind.guard
    root = kind.decisions.library.root
    credentials = credentials or Credentials(settings.registry, request.keys, read=not dry_run)
    choices = request.part(LineupChoices)
    if request.chore and not request.assign:
        cheapest = cheapest_model(settings.registry, credentials, gateway=bool(kind.gateway))
        choices = replace(choices, assign={ADVISOR: cheapest})
    lineup = line_up(choices, settings, limit, lambda: pick_mode(request.topic, len(request.options)))
    protocol = kind.protocol or ("chore" if request.chore and lineup.mode.alone else lineup.mode.name)
    if request.timeout is not None:
        positive("timeout", request.timeout)
    brief = kind.brief()
    if request.needs_goal and not brief.goal:
        raise BadInput("The goal is empty.", say("say with {goal} what the decision is meant to achieve"), field="goal")
    repository, brief = open_repository(kind.request, root, brief, guard)
    laboratory, brief = open_laboratory(kind.request.part(LaboratoryChoices), repository, brief, guard)
    templates, unread = ({}, []) if request.chore else own_prompts()
    brief = replace(brief, own_prompts=templates)
    instructions = _instructions(brief, lineup)
    for name, text in () if request.allow_secrets else instructions.items():
        screen(guard, name, text)
    unfinished = [] if request.fresh else list(journals.unfinished(debate_digest(protocol, brief, memory.prior)))
    kind.destination(brief.topic, unfinished)  # only a check: the run that is resumed is not yet known
    adr_folder = _adr_folder(kind)

    seating = Seating(settings.registry, credentials, kind.gateway, root if request.repo_access else None)
    seats, warnings = seat_council(seating, lineup, brief, dry_run=dry_run)
    kind.check_seats(seats)
    stored, unopened = credentials.stored_keys()
    if (read := guard.learn([*stored, *(seat.route.key for seat in seats)])) and not request.allow_secrets:
        _screen_again(guard, read, brief, instructions)

    brief = within_windows(fitted(brief, repository, seats, kind), seats)
    start = find_start(request, protocol, lineup.rounds, brief, memory.prior, seats)
    saved, seats, planned = start.saved, start.seats, start.planned
    if repository and start.reused < len(planned):
        check_still_sendable(repository, saved)
    estimate.check_windows(planned, with_fetched(start.brief, saved))
    destination = kind.destination(brief.topic, [saved])
    hints = [
        *passed_over(request, start),
        *(cautions.about_destination(kind, destination, by_server=limit is not None) if destination else ()),
        *cautions.about_evidence(kind, start.brief, repository, seats, lineup),
        *consent(brief),
        *kind.hints(brief),
        *settings.warnings,
        *unread,
        *estimate.stale_prices(seats),
        *estimate.reserves(planned),
        *tight_ceiling(planned, saved.spent, lineup.ceiling),
    ]
    warnings += [
        *kind.warnings,
        *unopened,
        *relay.notice(seats),
        *cautions.about_prompts(seats, planned),
        *start.warnings,
        *memory.warnings,
        *cautions.about_guards(request, planned),
        *hints,
    ]

    plan = Plan(
        brief=start.brief,
        mode=lineup.mode.name,
        reason=lineup.reason,
        tier=lineup.tier,
        members=tuple(seat for seat in seats if seat.role != CHAIR),
        chair=next((seat for seat in seats if seat.role == CHAIR), None),
        planned=tuple(planned),
        ceiling_usd=lineup.ceiling,
        spent_usd=saved.spent,
        prices_dated=estimate.prices_dated(seats) or settings.registry.dated,
        credentials=seating.availability(survey=dry_run and not all(seat.route.local for seat in seats)),
        prior=tuple(start.prior),
        destination=destination.likely if destination else None,
        warnings=tuple(worded(warning, wording) for warning in warnings),
        origins=(*lineup.origins, *kind.origins),
    )
    run = PlannedRun(
        request=request,
        kind=kind,
        plan=plan,
        wording=wording,
        protocol=protocol,
        rounds=lineup.rounds,
        guard=guard,
        saved=saved,
        destination=destination,
        repository=repository,
        laboratory=laboratory,
        adr_folder=adr_folder,
        hints=[worded(hint, wording) for hint in hints],
    )
    # A server's ceiling first: if the run is over that, raising the request's own cannot help.
    refusal = estimate.refusal(planned, saved.spent, limit, request.allow_unpriced, by_server=True) if limit else None
    refusal = refusal or estimate.refusal(planned, saved.spent, lineup.ceiling, request.allow_unpriced)
    return run.refused(refusal).within_budget(settings.monthly_budget)


def _kind_of(request: Request) -> type[Deciding]:
    """The kind of run that a request asks for. Only that one is loaded."""
    if request.answers and request.continues is None:
        raise BadInput(say("{answers} needs {continues}."), field="answers")
    if request.review_base is not None:
        from councilkit.engine.reviewing import Reviewing

        return Reviewing
    if request.continues is not None:
        from councilkit.engine.continuing import Continuing

        return Continuing
    if request.rules_for:
        from councilkit.engine.drafting import Drafting

        return Drafting
    return Deciding


def _instructions(brief: Brief, lineup: Lineup) -> dict[str, str]:
    """By name, the user's templates and the roles' prompts, which are sent as the brief is."""
    own = {str(prompt.path): prompt.text for prompt in brief.own_prompts.values()}
    return own | {f"The role file for {wanted.role}": wanted.method for wanted in lineup.wanted_seats}


def _screen_again(guard: Guard, keys: Collection[str], brief: Brief, instructions: Mapping[str, str]) -> None:
    """Look in the brief for the keys from 1Password or the keyring, which are read after it was first screened."""
    for source in brief.sources:
        if any(key in source.text for key in keys):
            Screen(guard, allow=False).source(source)
    for name, text in {"The brief": shared_brief(brief), **instructions}.items():
        if any(key in text for key in keys):
            screen(guard, name, text)


def _adr_folder(kind: Deciding) -> Path | None:
    """Where the ADR is filed, if one is. One that replaces or amends an ADR goes beside it, unless told not to."""
    library, changed = kind.decisions.library, kind.memory.changed
    if changed and kind.request.adr is not False and (changed.kind == "adr" or changed.files[1:]):
        filed = library.inside(changed.files[-1])
        if filed and library.adr_at(filed):
            check_writable(filed)
            return filed.parent.parent if filed.name.lower() in ("readme.md", "index.md") else filed.parent
    return adr.find_folder(library) if kind.request.adr else None
