"""The result of `council review`."""

from argparse import Namespace
from collections.abc import Iterator

from councilkit.debate.findings import failing
from councilkit.decisions.adr_record import left_out_lines
from councilkit.decisions.enforcing_change import new_waivers
from councilkit.decisions.governing import unseen_moves
from councilkit.engine.reviewing import UnderReview
from councilkit.model.debate import DiffFinding
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.support.errors import DEGRADED
from councilkit.support.jsonable import jsonable
from councilkit.support.text import count, usd
from councilkit.surfaces.terminal.formats import Level, Remark, Report, choose_format, print_report
from councilkit.surfaces.terminal.output import err

FINDINGS = 6


class ReviewReport:
    def __init__(self, subject: UnderReview, request: Request, args: Namespace) -> None:
        self._subject, self._change = subject, subject.change
        self._fail_on = request.fail_on
        self._waivers = new_waivers(subject.change)
        self._form = choose_format(args.format, as_json=args.json)

    @property
    def needs_seats(self) -> bool:
        return bool(self._subject.decisions)

    def exit_code(self, record: Record | None) -> int:
        return FINDINGS if self._failing(record) else DEGRADED if self._gaps(record) else 0

    def show(self, record: Record | None) -> None:
        findings, gaps, subject = record.findings if record else (), self._gaps(record), self._subject
        unread = left_out_lines(self._change.records_on_base.adrs)
        unread += [] if subject.gaps else [note.message for note in unseen_moves(self._change.records_on_base)]
        data = {
            "ok": not self.exit_code(record),
            "complete": not gaps,
            "findings": [{**jsonable(one), "waived": one.place in subject.waivers} for one in findings],
            "experiments": jsonable(record.experiments) if record else [],
            "waivers": [waiver._asdict() for waiver in self._waivers],
            "decisions": [source.name for source in subject.decisions],
            "reviewed": subject.diff.shown,
            "left_out": [{"file": one.file, "why": one.why} for one in subject.diff.left_out],
            "unread": unread,
            "superseded": [{"decision": old, "by": new} for old, new in self._change.superseded.items()],
            "edited": subject.edited,
            "degraded": gaps,
            "base": self._change.start,
            "run": record and record.run,
            "calls": record.calls if record else 0,
            "cost_usd": jsonable(record.cost_usd) if record else 0,
        }
        remarks = [*(self._about_findings(record) if record else ()), *self._about_files()]
        summary = " ".join([*(["The review is incomplete.", *gaps] if gaps else []), self._summary(record), *unread])
        try:
            report = Report(title="council review", remarks=remarks, summary=summary, data=data, complete=not gaps)
            print_report(report, self._form)
        finally:
            if record:
                err(f"Spent {usd(record.cost_usd)} (estimate {usd(record.estimate_usd)}); run {record.run}")

    def _failing(self, record: Record | None) -> list[DiffFinding]:
        if record is None:
            return []
        standing = [one for one in record.findings if one.place not in self._subject.waivers]
        return failing(standing, len(record.seats), self._fail_on)

    def _gaps(self, record: Record | None) -> list[str]:
        return [*self._subject.gaps, *(record.degraded if record else ())]

    def _summary(self, record: Record | None) -> str:
        diff, changed = self._subject.diff, count(len(self._change.files), "changed file")
        left_out = f" Left out: {count(len(diff.left_out), 'governed file')}." if diff.left_out else ""
        if record is None and diff.left_out:
            return f"Of {changed}, none that is governed can be shown, so no call was made.{left_out}"
        if record is None:
            return f"No standing decision governs the {changed}, so no call was made."
        verified = sum(finding.verified for finding in record.findings)
        others = f", and {len(record.findings) - verified} unverified" if len(record.findings) > verified else ""
        held = f"{count(len(diff.shown), 'file')} held against {count(len(self._subject.decisions), 'decision')}"
        return f"{held}: {count(verified, 'finding')}{others}.{left_out}"

    def _about_findings(self, record: Record) -> Iterator[Remark]:
        fails, decisions = self._failing(record), [source.name for source in self._subject.decisions]
        for one in record.findings:
            doubt = "" if one.verified else f"Unverified: {one.why_unverified}. "
            if one.reproduced:
                doubt += f"Reproduced by experiment {one.experiment}. "
            elif one.why_not_reproduced:
                doubt += f"Not reproduced: {one.why_not_reproduced}. "
            if waiver := self._subject.waivers.get(one.place):
                doubt += f"Waived: {waiver.reason.rstrip('.')}. "
            weight = f"{one.severity}; {len(one.seats)} of {len(record.seats)} seats"
            if one in fails and len(one.seats) == 1 < len(record.seats):
                weight += ", and another finds against this decision elsewhere"
            yield Remark(
                level="error" if one in fails else "warning" if one.verified and not waiver else "note",
                # Code scanning refuses a whole report in which one finding has no file.
                file=one.file or (str(one.decision) if one.decision in decisions else decisions[0]),
                line=one.line if one.file else None,
                message=f'{doubt}{one.message} Against {one.decision}: "{one.quote}" ({weight})',
                rule="against-decision" if one.verified else "unverified",
            )

    def _about_files(self) -> Iterator[Remark]:
        for waiver in self._waivers:
            yield Remark(level="note", file=waiver.file, line=waiver.line, message=waiver.said, rule="waiver")
        for old, new in self._change.superseded.items():
            message = f"This change supersedes it with {new}, so it was not held against it."
            yield Remark(level="note", file=old, line=None, message=message, rule="superseded")
        for name in self._subject.edited:
            message = "This change edits or removes an accepted decision. The review went by the base's version."
            yield Remark(level="warning", file=name, line=None, message=message, rule="edited")
        for one in self._subject.diff.left_out:
            level: Level = "warning" if one.gap else "note"
            yield Remark(level=level, file=one.file, line=None, message=f"Not reviewed: it {one.why}.", rule="left-out")
