"""From what was said to a record."""

import re
from collections.abc import Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path

from councilkit.calls.journal import Journal
from councilkit.debate.floor import Floor
from councilkit.debate.outcome import conclude
from councilkit.decisions.rules.rulebook import Rulebook
from councilkit.decisions.succession import inherited_scope
from councilkit.engine import relay
from councilkit.engine.deciding import Deciding
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.debate import Round, Speech, Verdict
from councilkit.model.modes import MODES
from councilkit.model.plan import Plan
from councilkit.model.proposals import ProposedRules
from councilkit.model.record import Asked, Record
from councilkit.model.seat import ZERO
from councilkit.packets import render
from councilkit.packets.evidence_rows import context_rows, explored_row
from councilkit.packets.handover import as_section, handover_of
from councilkit.support.files import real, typed_path, within
from councilkit.support.messages import worded
from councilkit.support.programs import git_line
from councilkit.support.text import listed


def make_record(planned: PlannedRun, floor: Floor, journal: Journal, late: Sequence[Speech]) -> Record:
    """The finished debate as a record with its Markdown. `late` has relay corrections that came too late to count."""
    kind, plan, destination, brief = planned.kind, planned.plan, planned.destination, floor.brief
    outcome = conclude(floor, MODES[plan.mode])
    verdict, earlier, root = outcome.verdict, brief.earlier, kind.decisions.library.root
    days = verdict and verdict.revisit_in_days
    caveats = dict.fromkeys(seat.model.caveat for seat in plan.seats if seat.model.caveat)
    caveats |= dict.fromkeys(relay.notice(plan.seats))
    degraded = tuple(worded(line, planned.wording) for line in outcome.degraded)
    totals = outcome.scorecard.totals if outcome.scorecard else {}
    web = journal.search or list(map(vars, kind.carried.web))
    owners_scope = listed(kind.request.scope) or (kind.rewrites.front.scope if kind.rewrites else ())
    record = Record(
        **vars(replace(outcome, degraded=degraded, notes=(*outcome.notes, *caveats))),
        run=journal.id,
        date=date.today(),
        goal=brief.goal,
        topic=brief.topic,
        mode=plan.mode,
        tier=plan.tier,
        options=brief.options,
        cost_usd=journal.spent,
        estimate_usd=plan.spent_usd + plan.estimate_usd,
        bill=journal.charges,
        context=context_rows(brief, outcome.quotes, journal.kept, kind.browsed),
        owner_context=next((source.text for source in brief.sources if source.kind == "note"), ""),
        prior=plan.prior,
        searched=tuple({"title": row["title"], "url": row["url"]} for row in web),
        warnings=(
            *(warning for warning in plan.warnings if warning not in caveats and warning not in planned.hints),
            *(f"Left out: {why}." for why in brief.left_out),
        ),
        commit=git_line(root, "rev-parse", "--verify", "--quiet", "HEAD") if (root / ".git").exists() else None,
        revisit=date.today() + timedelta(days=days) if days else None,
        tripwires=verdict.tripwires if verdict else (),
        asked=_asked(kind, plan),
        language=brief.language,
        current=brief.current,
        scope=tuple(owners_scope or _proposed_scope(verdict)),
        criteria={"weights": brief.criteria, "totals": totals} if brief.criteria else None,
        explored=tuple(explored_row(found) for served in brief.served for found in served),
        experiments=brief.experiments,
        laboratory=brief.exploring.experiments if brief.exploring else None,
        relay=tuple(
            {"role": seat.role, "declared": seat.model.id} for seat in plan.seats if seat.route.transport.by_relay
        ),
        answers=tuple({"question": asked, "answer": answer} for asked, answer in (earlier.answers if earlier else ())),
        earlier_decision=earlier.decision if earlier else None,
        earlier_cost_usd=Decimal(str(kind.rewrites.front.cost_usd or 0)) if kind.rewrites else ZERO,
        follows=kind.memory.follows,
        supersedes=kind.memory.supersedes,
        amends=kind.memory.amends,
    )
    if kind.memory.changed and not owners_scope:
        record.scope = tuple(inherited_scope(kind.memory.changed, _scope_or_evidence(record)))
    record.rules = _proved_rules(kind, record)
    record = render.scrubbed(record, kind.guard.mask)
    handover = render.scrubbed(handover_of(record, brief, web, kind.carried.lookups), kind.guard.mask)
    if late:
        kept = Round(phase="late corrections", speeches=tuple(late), voted=False)
        record = replace(record, rounds=(*record.rounds, render.scrubbed(kept, kind.guard.mask)))
    markdown = render.render(record, _way_to(root, destination.path if destination else None))
    return replace(record, markdown=markdown + as_section(handover))


def _asked(kind: Deciding, plan: Plan) -> Asked:
    request, gateway, root = kind.request, kind.gateway, kind.decisions.library.root
    explored = kind.earlier.explore_in if kind.rewrites else None
    if request.explore_in is not None:
        folder = real(typed_path(request.explore_in, request.cwd))
        explored = folder.relative_to(root).as_posix() if folder.is_relative_to(root) else ".."  # its path is private
    return Asked(
        backend="gateway" if gateway else "api",
        hosts=tuple(plan.hosts),
        gateway_agent=gateway.agent if gateway else "",
        local=all(seat.route.local for seat in plan.seats),
        no_prior=request.no_prior,
        explore_in=explored,
        effort=next((origin["value"] for origin in plan.origins if origin["setting"] == "effort"), request.effort),
        temperature=None if request.temperature is None else float(request.temperature),
    )


def _scope_or_evidence(record: Record) -> Sequence[str]:
    return record.scope or [row["path"] for row in record.context if not row.get("outside")]


def _proved_rules(kind: Deciding, record: Record) -> tuple[ProposedRules, ...]:
    """The chair's proposed rules that pass their checks, if there are any."""
    if not (record.verdict and record.verdict.proposal and record.decision):
        return ()
    from councilkit.decisions.rules.vetting import vet  # slow to load, and many runs have no proposal
    from councilkit.decisions.surroundings import Surroundings

    root, allowed = kind.decisions.library.root, kind.request.confine_to
    around = Surroundings(kind.decisions)
    may_count = (root / ".git").exists() and (allowed is None or within(root, allowed))
    proposal = {**record.verdict.proposal, "scope": None}  # the scope goes in the packet
    proposed = vet(proposal, _scope_or_evidence(record), Rulebook(), around.checked if may_count else None, around.read)
    return (proposed,) if proposed.directives or proposed.entries else ()


def _way_to(root: Path, packet: Path | None) -> str | None:
    """The relative path from the packet to the repository's root. None from outside, where it would be private."""
    if packet is None or not real(packet.parent).is_relative_to(root):
        return None
    return "../" * len(real(packet.parent).relative_to(root).parts)


def _proposed_scope(verdict: Verdict | None) -> tuple[str, ...]:
    """The chair's scope, without entries that are sentences or that leave the repository."""
    globs = (glob.strip("`").removeprefix("./") for glob in (verdict.scope if verdict else ()))
    return tuple(glob for glob in globs if re.fullmatch(r"(?![/~!])\S{1,200}", glob) and ".." not in glob.split("/"))
