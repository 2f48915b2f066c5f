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
from councilkit.decisions.succession import inherited_scope
from councilkit.engine import chairs_rules, relay, routing
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.debate import Round, Speech, Verdict
from councilkit.model.modes import MODES
from councilkit.model.record import Record
from councilkit.model.seat import ZERO
from councilkit.packets import render
from councilkit.packets.evidence_rows import context_rows, explored_row
from councilkit.packets.handover import as_section, handover_of
from councilkit.support.files import real, typed_path
from councilkit.support.messages import worded
from councilkit.support.programs import git_line
from councilkit.support.text import listed


def make_record(planned: PlannedRun, floor: Floor, journal: Journal, late: Sequence[Speech]) -> Record:
    """The finished debate as a record with its Markdown. `late` has relay corrections that came too late to count."""
    outcome, brief = conclude(floor, MODES[planned.plan.mode]), floor.brief
    plan, verdict, root = planned.plan, outcome.verdict, planned.decisions.library.root
    earlier, destination = brief.earlier, planned.destination
    days = verdict and verdict.revisit_in_days
    caveats = dict.fromkeys(seat.model.caveat for seat in plan.seats if seat.model.caveat)
    caveats |= dict.fromkeys(relay.notice(plan.seats, plan.members))
    degraded = tuple(worded(line, planned.wording) for line in outcome.degraded)
    totals = outcome.scorecard.totals if outcome.scorecard else {}
    web = journal.search or list(map(vars, planned.kind.carried.web))
    kept_scope = planned.kind.rewrites.front.scope if planned.kind.rewrites else ()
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
        context=context_rows(brief, outcome.quotes, journal.kept, planned.kind.browsed),
        owner_context=next((source.text for source in brief.sources if source.kind == "note"), ""),
        prior=plan.prior,
        searched=tuple({"title": row["title"], "url": row["url"]} for row in web),
        warnings=(
            *(w for w in plan.warnings if w not in caveats and w not in planned.hints),
            *(f"Left out: {why}." for why in brief.left_out),
        ),
        commit=git_line(root, "rev-parse", "--verify", "--quiet", "HEAD") if (root / ".git").exists() else None,
        revisit=date.today() + timedelta(days=days) if days else None,
        tripwires=verdict.tripwires if verdict else (),
        asked=routing.to_record(planned.request, plan, _explored_folder(planned)),
        language=brief.language,
        current=brief.current,
        scope=tuple(listed(planned.request.scope) or kept_scope or _proposed_scope(verdict)),
        criteria={"weights": brief.criteria, "totals": totals} if brief.criteria else None,
        explored=tuple(explored_row(found) for served in brief.served for found in served),
        experiments=brief.experiments,
        laboratory=brief.exploring.experiments if brief.exploring else None,
        relay=tuple(
            {"role": seat.role, "declared": seat.model.id} for seat in plan.seats if seat.route.transport.by_relay
        ),
        answers=tuple({"question": asked, "answer": answer} for asked, answer in (earlier.answers if earlier else ())),
        earlier_decision=earlier.decision if earlier else None,
        earlier_cost_usd=Decimal(str(planned.kind.rewrites.front.cost_usd or 0)) if planned.kind.rewrites else ZERO,
        follows=planned.memory.follows,
        supersedes=planned.memory.supersedes,
        amends=planned.memory.amends,
    )
    if (changed := planned.memory.changed) and not (planned.request.scope or kept_scope):
        evidence = [entry["path"] for entry in record.context if not entry.get("outside")]
        record = replace(record, scope=tuple(inherited_scope(changed, record.scope or evidence)))
    record.rules = chairs_rules.proved(planned, record)
    record = render.scrubbed(record, planned.guard.mask)
    handover = render.scrubbed(handover_of(record, brief, web, planned.kind.carried.lookups), planned.guard.mask)
    if late:
        kept = Round(phase="late corrections", speeches=tuple(late), voted=False)
        record = replace(record, rounds=(*record.rounds, render.scrubbed(kept, planned.guard.mask)))
    markdown = render.render(record, _way_to(root, destination.path if destination else None))
    return replace(record, markdown=markdown + as_section(handover))


def _explored_folder(planned: PlannedRun) -> str | None:
    """The folder that exploring was kept to. The path of one outside the repository is private."""
    request, root = planned.request, planned.decisions.library.root
    if request.explore_in is None:
        return planned.kind.earlier.explore_in if planned.kind.rewrites else None
    folder = real(typed_path(request.explore_in, request.cwd))
    return folder.relative_to(root).as_posix() if folder.is_relative_to(root) else ".."


def _way_to(root: Path, packet: Path | None) -> str | None:
    """The relative path from the packet to the repository's root. None from outside, where it would be private."""
    if packet is None or not real(packet.parent).is_relative_to(root):
        return None
    return "../" * len(real(packet.parent).relative_to(root).parts)


def _proposed_scope(verdict: Verdict | None) -> tuple[str, ...]:
    """The chair's scope, without entries that are sentences or that leave the repository."""
    globs = (glob.strip("`").removeprefix("./") for glob in (verdict.scope if verdict else ()))
    return tuple(glob for glob in globs if re.fullmatch(r"(?![/~!])\S{1,200}", glob) and ".." not in glob.split("/"))
