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
from councilkit.support.errors import DEGRADED
from councilkit.support.jsonable import jsonable
from councilkit.support.text import count
from councilkit.surfaces.terminal.formats import Remark, Report, choose_format, print_report
from councilkit.surfaces.terminal.output import err
from councilkit.surfaces.terminal.report import spending

FINDINGS = 6  # the exit code


class ReviewReport:
    """Prints a review and gives its exit code. `record` is None if nothing governs the change, so no seat sat."""

    def __init__(self, subject: UnderReview, fail_on: str, args: Namespace) -> None:
        self._subject, self._change = subject, subject.change
        self._fail_on = fail_on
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
            "findings": [{**jsonable(finding), "waived": finding.place in subject.waivers} for finding in findings],
            "experiments": jsonable(record.experiments) if record else [],
            "waivers": [waiver._asdict() for waiver in self._waivers],
            "decisions": [source.name for source in subject.decisions],
            "reviewed": subject.diff.shown,
            "left_out": [{"file": left.file, "why": left.why} for left in subject.diff.left_out],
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
                err(spending(record))

    def _failing(self, record: Record | None) -> list[DiffFinding]:
        if record is None:
            return []
        standing = [finding for finding in record.findings if finding.place not in self._subject.waivers]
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
        for finding in record.findings:
            doubt = "" if finding.verified else f"Unverified: {finding.why_unverified}. "
            if finding.reproduced:
                doubt += f"Reproduced by experiment {finding.experiment}. "
            elif finding.why_not_reproduced:
                doubt += f"Not reproduced: {finding.why_not_reproduced}. "
            if waiver := self._subject.waivers.get(finding.place):
                doubt += f"Waived: {waiver.reason.rstrip('.')}. "
            weight = f"{finding.severity}; {len(finding.seats)} of {len(record.seats)} seats"
            if finding in fails and len(finding.seats) == 1 < len(record.seats):
                weight += ", and another finds against this decision elsewhere"
            yield Remark(
                level="error" if finding in fails else "warning" if finding.verified and not waiver else "note",
                # Code scanning refuses a whole report in which one finding has no file.
                file=finding.file or (str(finding.decision) if finding.decision in decisions else decisions[0]),
                line=finding.line if finding.file else None,
                message=f'{doubt}{finding.message} Against {finding.decision}: "{finding.quote}" ({weight})',
                rule="against-decision" if finding.verified else "unverified",
            )

    def _about_files(self) -> Iterator[Remark]:
        for waiver in self._waivers:
            yield Remark("note", "waiver", waiver.file, waiver.said, waiver.line)
        for old, new in self._change.superseded.items():
            message = f"This change supersedes it with {new}, so it was not held against it."
            yield Remark("note", "superseded", old, message)
        for name in self._subject.edited:
            message = "This change edits or removes an accepted decision. The review went by the base's version."
            yield Remark("warning", "edited", name, message)
        for left in self._subject.diff.left_out:
            yield Remark("warning" if left.gap else "note", "left-out", left.file, f"Not reviewed: it {left.why}.")
