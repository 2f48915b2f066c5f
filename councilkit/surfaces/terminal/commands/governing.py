"""`for` and `check`: decisions against files and changes. Neither needs a key or the network."""

from argparse import Namespace
from pathlib import Path

from councilkit.decisions.change import Change
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.evidence import Finding
from councilkit.support.text import count, one_line
from councilkit.surfaces.terminal.formats import Remark, Report, choose_format, print_report
from councilkit.surfaces.terminal.output import err, out, out_json

_WAYS_OUT = "If a decision still holds: council accept PACKET. If it may not: council --supersedes PACKET ..."


def decisions_for(args: Namespace) -> None:
    found, problems = Decisions(Path.cwd()).governing_typed(args.paths)
    for problem in problems:
        err(f"council: {one_line(problem)}")
    if args.json:
        return out_json(found)
    for one in found:
        lines = [
            one["title"],
            one["decision"] and f"Decision: {one['decision']}",
            "Governs: " + ", ".join(one["governs"]),
        ]
        out("\n  ".join(one_line(line, 300) for line in (one["path"], *lines) if line))
    if not found:
        err(f"No accepted decision governs {'this path' if len(args.paths) == 1 else 'these paths'}.")


def check(args: Namespace) -> int:
    form, decisions = choose_format(args.format, as_json=args.json), Decisions(Path.cwd())
    whole = args.base is None and not args.staged
    if whole:
        (accepted, findings), warnings = decisions.check(), decisions.twins()
        checked = count(accepted, "accepted packet")
        data = {"accepted": accepted, **({"warnings": [vars(warning) for warning in warnings]} if warnings else {})}
    else:
        change = Change(decisions, args.base, staged=args.staged)
        findings, warnings, checked = change.findings(), [], count(len(change.files), "changed file")
        data = {"base": change.base, "changed": len(change.files)}
    every = [*findings, *warnings]
    errors = sum(finding.level == "error" for finding in every)
    failed = bool(errors or (args.strict and every))
    verdict = f"{count(errors, 'error')}, {count(len(every) - errors, 'warning')}" if every else "nothing needs a look"
    report = Report(
        title="council check",
        remarks=list(map(_remark, every)),
        summary=f"{checked} checked; {verdict}.",
        data={"ok": not failed, **data, "findings": [vars(finding) for finding in findings]},
    )
    if whole and form == "text":
        out("\n".join([*map(_describe, every), *([] if every else [report.summary])]))
    else:
        print_report(report, form)
    if form == "text" and any(one.level == "error" and one.kind != "broken" for one in every):
        err(_WAYS_OUT)
    return int(failed)


def _remark(finding: Finding) -> Remark:
    """On the file that changed, where there is one to show it on."""
    on_file = finding.path if finding.kind in ("changed", "quote", "governed", "gone") else None
    message = f"{finding.packet}: {finding.message}" if on_file else finding.message
    return Remark(level=finding.level, file=on_file or finding.packet, line=None, message=message, rule=finding.kind)


def _describe(finding: Finding) -> str:
    level = "warning: " if finding.level == "warning" else ""
    named = finding.kind == "broken" and finding.message.startswith(finding.packet)
    lines = [one_line(finding.message if named else f"{finding.packet}: {level}{finding.message}")]
    for wire in finding.tripwires:
        parts = [wire.get(key) for key in ("signal", "threshold", "action")] if isinstance(wire, dict) else [wire]
        lines.append(
            "  tripwire: " + one_line("; ".join(str(part) for part in parts if part not in (None, "")) or str(wire))
        )
    return "\n".join(lines)
