"""What the decisions say of all that is not committed, when an agent would stop."""

from pathlib import Path

from councilkit.decisions.change import Change
from councilkit.decisions.checking import check_change
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.enforcing import proved
from councilkit.decisions.enforcing_change import folders_moved, new_rules
from councilkit.decisions.judging import Judgement, waiver_line
from councilkit.decisions.rules.breaches import added_by_change, versions_of
from councilkit.decisions.rules.rulebook import terms_of


def judge_uncommitted(root: Path) -> Judgement:
    """As `check` judges a change, but the rules that are not committed yet hold in full."""
    change, judgement = Change(Decisions(root), None), Judgement()
    if not change.files:
        return judgement
    findings = check_change(change).findings
    for finding in findings:
        if finding.kind == "waiver":
            judgement.loosened.append(waiver_line(finding.file, finding.message))
        elif finding.kind == "edited":
            judgement.loosened.append(f"{finding.packet}: {finding.message}")
        elif finding.kind in ("broken", "shallow") or (finding.kind == "unread" and finding.rule):
            place = "" if finding.message.startswith(finding.file) else f"{finding.file}: "
            judgement.unchecked.append(place + finding.message)
        elif finding.level == "error":
            judgement.errors.append(f"{finding.file}:{finding.line or 1}: {finding.message} ({finding.packet})")
    if fresh := new_rules(change, terms_of):
        moves = folders_moved(change, proved(change.standing, change.records_on_base)[0])
        told = {(one.rule, one.file, one.line) for one in findings if one.kind == "rule" and one.level == "error"}
        for breach in added_by_change(fresh, list(map(versions_of, change.edits(change.files))), moves):
            if (where := (breach.rule, breach.file, breach.line)) not in told:
                told.add(where)
                judgement.add(breach)
    judgement.warnings.clear()  # not worth another turn
    return judgement
