"""From what was said to a record."""

from dataclasses import replace
from datetime import date, timedelta
from typing import Any

from councilkit.calls.journal import Journal
from councilkit.debate.floor import Floor
from councilkit.debate.outcome import conclude
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.brief import Brief
from councilkit.model.modes import MODES
from councilkit.model.record import Record
from councilkit.model.source import Image, Source
from councilkit.packets import render
from councilkit.support.messages import worded
from councilkit.support.programs import git_line


def make_record(planned: PlannedRun, floor: Floor, journal: Journal) -> Record:
    outcome, brief = conclude(floor, MODES[planned.plan.mode]), floor.brief
    plan, verdict, root = planned.plan, outcome.verdict, planned.decisions.library.root
    days = verdict and verdict.revisit_in_days
    caveats = dict.fromkeys(seat.model.caveat for seat in plan.seats if seat.model.caveat)
    degraded = tuple(worded(line, planned.wording) for line in outcome.degraded)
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
        context=_context(brief),
        owner_context=next((source.text for source in brief.sources if source.kind == "note"), ""),
        prior=plan.prior,
        searched=tuple({"title": row["title"], "url": row["url"]} for row in journal.search or ()),
        warnings=(
            *(w for w in plan.warnings if w not in caveats and w not in planned.hints),
            *(f"Left out: {why}." for why in brief.left_out),
        ),
        commit=git_line(root, "rev-parse", "--verify", "--quiet", "HEAD") if (root / ".git").exists() else None,
        revisit=date.today() + timedelta(days=days) if days else None,
        tripwires=verdict.tripwires if verdict else (),
        follows=planned.memory.follows,
        supersedes=planned.memory.supersedes,
    )
    record = render.scrubbed(record, planned.guard.mask)
    return replace(record, markdown=render.render(record))


def _context(brief: Brief) -> tuple[dict[str, Any], ...]:
    """`outside` marks what is not a file in the repository, and so cannot be checked later."""
    entries = []
    evidence: list[Source | Image] = [source for source in brief.sources if source.kind != "decisions"]
    for source in [*evidence, *brief.images]:
        entry: dict[str, Any] = {"path": source.path or source.name, "sha256": source.sha256}
        if isinstance(source, Source) and source.lines:
            entry |= {"lines": "{}-{}".format(*source.lines), "size": len(source.text)}
        if isinstance(source, Source) and source.remark:
            entry["remark"] = source.remark
        entries.append(entry if source.path else entry | {"outside": True})
    return tuple(entries)
