"""`check`: decisions against the repository, or against a change. It needs no key or network."""

from argparse import Namespace
from pathlib import Path

from councilkit.decisions.change import Change
from councilkit.decisions.checking import check_all, check_change
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.finding import Finding
from councilkit.decisions.rules.metrics import read_metrics
from councilkit.support.files import typed_path
from councilkit.support.text import count, one_line
from councilkit.surfaces.terminal.formats import Remark, Report, choose_format, print_report
from councilkit.surfaces.terminal.output import err, out

_WAYS_OUT = "If a decision still holds: council accept PACKET. If it may not: council --supersedes PACKET ..."
_NOT_BY_ACCEPTING = ("broken", "shallow", "unread", "rule", "tripwire")
_TO_WAIVE = "To waive a rule, put this in a comment on that line or the one above: council: allow ID -- reason"


def check(args: Namespace) -> int:
    form, decisions = choose_format(args.format, as_json=args.json), Decisions(Path.cwd())
    metrics = read_metrics(args.metric, args.metrics and typed_path(args.metrics, Path.cwd()))
    if args.base is None and not args.staged:
        checked = check_all(decisions, metrics)
    else:
        checked = check_change(Change(decisions, args.base, staged=args.staged), metrics)
    findings = checked.findings
    errors = [finding.kind for finding in findings if finding.level == "error"]
    warnings = sum(finding.level == "warning" for finding in findings)
    counted = f"{count(len(errors), 'error')}, {count(warnings, 'warning')}" if errors or warnings else ""
    summary = f"{checked.looked_at} checked; {counted or 'nothing needs a look'}."
    if checked.whole and form == "text":
        out("\n".join([*map(_describe, findings), *([] if counted else [summary])]))
    else:
        data = checked.to_json(strict=args.strict)
        print_report(Report("council check", list(map(_remark, findings)), summary, data), form)
    if form == "text" and any(kind not in _NOT_BY_ACCEPTING for kind in errors):
        err(_WAYS_OUT)
    if form == "text" and "rule" in errors:
        err(_TO_WAIVE)
    return int(checked.fails(strict=args.strict))


def _remark(finding: Finding) -> Remark:
    if finding.kind == "broken" and finding.line:
        message = finding.message.removeprefix(f"{finding.file}:{finding.line}: ")
    elif finding.file == finding.packet:
        message = finding.message
    else:
        message = f"{finding.message} ({finding.packet})" if finding.rule else f"{finding.packet}: {finding.message}"
    rule = f"rule/{finding.rule}" if finding.kind == "rule" else finding.kind
    return Remark(finding.level, rule, finding.file, message, finding.line)


def _describe(finding: Finding) -> str:
    """As plain `check` prints it: under its decision, unless it is a rule's."""
    level = "" if finding.level == "error" else f"{finding.level}: "
    named = finding.kind == "broken" and finding.message.startswith(finding.file)
    if finding.rule:
        return one_line(f"{finding.file}:{finding.line or 1}: {level}{_remark(finding).message}")
    lines = [one_line(finding.message if named else f"{finding.packet}: {level}{finding.message}")]
    for wire in finding.tripwires:
        parts = [wire.get(key) for key in ("signal", "threshold", "action")] if isinstance(wire, dict) else [wire]
        said = "; ".join(str(part) for part in parts if part not in (None, ""))
        lines.append(f"  tripwire: {one_line(said or str(wire))}")
    return "\n".join(lines)
