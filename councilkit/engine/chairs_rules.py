"""The rules that a chair proposes with its verdict: proved before the packet is rendered, and filed with it."""

from dataclasses import replace
from pathlib import Path

from councilkit.decisions.library import Library
from councilkit.decisions.rules.rulebook import Rulebook, Unusable, rules_path
from councilkit.decisions.rules.stamp import is_unedited, stamped
from councilkit.decisions.surroundings import Surroundings
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.proposals import ProposedRules
from councilkit.model.record import Record
from councilkit.support.files import within


def proved(planned: PlannedRun, record: Record) -> tuple[ProposedRules, ...]:
    """The chair's proposed rules that pass their checks, if there are any."""
    if not (record.verdict and record.verdict.proposal and record.decision):
        return ()
    from councilkit.decisions.rules.vetting import vet

    root, allowed = planned.decisions.library.root, planned.request.confine_to
    around = Surroundings(planned.decisions)
    may_count = (root / ".git").exists() and (allowed is None or within(root, allowed))
    proposal = {**record.verdict.proposal, "scope": None}  # the scope goes in the packet
    scope = record.scope or [str(row["path"]) for row in record.context if not row.get("outside")]
    proposed = vet(proposal, scope, Rulebook(), around.checked if may_count else None, around.read)
    return (proposed,) if proposed.directives or proposed.entries else ()


def beside(packet: Path, record: Record, library: Library) -> tuple[Record, dict[Path, str]]:
    """The rules file to write with the packet. An earlier verdict's is replaced, unless a person has edited it."""
    path = packet.with_name(rules_path(packet.name))
    proposed = replace(record.rules[0] if record.rules else ProposedRules(), decision=library.name_of(packet))
    if proposed.is_empty and not path.exists():
        return record, {}
    from councilkit.decisions.rules.writing import on_disk, with_proposals

    name = library.name_of(path)
    try:
        if (there := on_disk(path)) is not None and not is_unedited(there):
            raise Unusable("a person has edited it, so it is left as it is. See that it still fits the decision")
        text = stamped("" if proposed.is_empty else with_proposals(None, proposed))
    except Unusable as error:
        return replace(record, rules=(replace(proposed, unwritten=f"{name}: {error.cause}"),)), {}
    return replace(record, rules=(replace(proposed, file=name),) if record.rules else ()), {path: text}
