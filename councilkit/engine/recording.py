"""From what was said to a record."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import replace
from datetime import date, timedelta
from decimal import Decimal
from pathlib import Path
from typing import Any

from councilkit.calls.journal import Journal
from councilkit.debate.floor import Floor
from councilkit.debate.outcome import conclude
from councilkit.decisions.succession import inherited_scope
from councilkit.engine import chairs_rules, relay, routing
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.brief import Brief
from councilkit.model.debate import Quote, Round, Speech, Verdict
from councilkit.model.exploring import Found
from councilkit.model.modes import MODES
from councilkit.model.record import Record
from councilkit.model.seat import ZERO
from councilkit.model.source import Image, Source
from councilkit.packets import render
from councilkit.packets.handover import Handover, Lookup, WebResult, as_section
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
        context=_context(brief, outcome.quotes, journal),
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
        explored=tuple(_explored(found) for served in brief.served for found in served),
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
    handover = render.scrubbed(_handover(record, brief, web, planned.kind.carried.lookups), planned.guard.mask)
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


def _handover(record: Record, brief: Brief, web: Sequence[Mapping[str, str]], carried: Sequence[Lookup]) -> Handover:
    positions = []
    for seat in record.seats:
        own = [speech for heard in record.rounds for speech in heard.speeches if speech.role == seat.role]
        for last in ([speech for speech in own if speech.ballot] or own)[-1:]:
            ballot = last.ballot and replace(last.ballot, option=seat.final or last.ballot.option, quotes=(), scores={})
            positions.append(Speech(role=seat.role, prose=last.prose, ballot=ballot, cut=last.cut))
    lookups = [
        Lookup(
            request=found.request,
            asked_by=found.asked_by,
            listing=found.listing,
            files=tuple(dict.fromkeys(hit.path or hit.name for hit in found.excerpts)),
        )
        for served in brief.served[1 if carried else 0 :]
        for found in served
        if found.listing
    ]
    return Handover(
        context=record.owner_context,
        web=tuple(WebResult(title=row["title"], url=row["url"], excerpt=row["excerpt"]) for row in web),
        lookups=(*carried, *lookups),
        positions=tuple(positions),
        recommendation=record.recommendation if record.chair else "",
        questions=record.open_questions,
    )


def _way_to(root: Path, packet: Path | None) -> str | None:
    """The relative path from the packet to the repository's root. None from outside, where it would be private."""
    if packet is None or not real(packet.parent).is_relative_to(root):
        return None
    return "../" * len(real(packet.parent).relative_to(root).parts)


def _proposed_scope(verdict: Verdict | None) -> tuple[str, ...]:
    """The chair's scope, without entries that are sentences or that leave the repository."""
    globs = (glob.strip("`").removeprefix("./") for glob in (verdict.scope if verdict else ()))
    return tuple(glob for glob in globs if re.fullmatch(r"(?![/~!])\S{1,200}", glob) and ".." not in glob.split("/"))


def _explored(found: Found) -> dict[str, Any]:
    request = f"read {found.file.label}" if found.file else found.request
    return {"request": request, "asked_by": found.asked_by, "refused": found.refused, "note": found.note}


def _context(brief: Brief, quotes: Sequence[Quote], journal: Journal) -> tuple[dict[str, Any], ...]:
    """The front matter's rows of evidence. `outside` marks what is no file here, and cannot be checked later."""
    found = [each for served in brief.served for each in served]
    evidence: list[tuple[Source | Image, Sequence[str]]] = [
        (each, ()) for each in brief.sources if each.kind not in ("decisions", "governing")
    ]
    evidence += [(image, ()) for image in brief.images]
    evidence += [(each.file, each.asked_by) for each in found if each.file]
    # A search's hit is evidence once somebody quotes it.
    hits = {
        hit.path: (hit, each.asked_by)
        for each in found
        for hit in each.excerpts
        if _is_quoted(hit, quotes) and hit.kind != "search"
    }
    evidence += [hit for path, hit in hits.items() if path not in {source.path for source, _ in evidence}]
    entries = []
    for source, asked_by in evidence:
        entry: dict[str, Any] = {"path": source.path or source.name, "sha256": source.sha256}
        if isinstance(source, Source) and source.lines:
            entry |= {"lines": "{}-{}".format(*source.lines), "size": len(source.text)}
        if isinstance(source, Source) and source.remark:
            entry["remark"] = source.remark
        if asked_by:
            entry["asked_by"] = tuple(asked_by)
        if page := journal.kept.get(f"page {source.name}"):
            entry["fetched"] = page["fetched"]
        entries.append(entry if source.path else entry | {"outside": True})
    return tuple(entries)


def _is_quoted(hit: Source, quotes: Sequence[Quote]) -> bool:
    places = [f"{hit.name}:{line}" for line in range(hit.lines[0], hit.lines[1] + 1)] if hit.lines else [hit.name]
    return any(quote.found in places for quote in quotes)
