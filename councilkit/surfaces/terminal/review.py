"""The result of `council review`."""

from argparse import Namespace
from collections.abc import Iterator

from councilkit.engine.reviewing import Governed
from councilkit.model.choices import SEVERITIES
from councilkit.model.debate import DiffFinding
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.support.errors import DEGRADED
from councilkit.support.jsonable import jsonable
from councilkit.support.text import count, usd
from councilkit.surfaces.terminal.formats import Remark, Report, choose_format, print_report
from councilkit.surfaces.terminal.output import err

FINDINGS = 6


class Review:
    def __init__(self, governed: Governed, request: Request, args: Namespace) -> None:
        self._governed = governed
        self._failing = SEVERITIES[SEVERITIES.index(request.fail_on) :] if request.fail_on in SEVERITIES else ()
        self._form = choose_format(args.format, as_json=args.json)

    @property
    def needs_seats(self) -> bool:
        return bool(self._governed.decisions)

    def exit_code(self, record: Record | None) -> int:
        if record and any(map(self._fails, record.findings)):
            return FINDINGS
        return DEGRADED if self._gaps(record) else 0

    def show(self, record: Record | None) -> None:
        findings, gaps, governed = record.findings if record else (), self._gaps(record), self._governed
        data = {
            "ok": not self.exit_code(record),
            "complete": not gaps,
            "findings": jsonable(findings),
            "decisions": [source.name for source in governed.decisions],
            "superseded": [{"decision": old, "by": new} for old, new in governed.superseded.items()],
            "edited": governed.edited,
            "degraded": gaps,
            "base": governed.base,
            "run": record and record.run,
            "calls": record.calls if record else 0,
            "cost_usd": jsonable(record.cost_usd) if record else 0,
        }
        remarks = [*(self._remark(one, len(record.seats) if record else 0) for one in findings), *self._about_records()]
        summary = " ".join([*(["The review is incomplete.", *gaps] if gaps else []), self._summary(record)])
        try:
            report = Report(title="council review", remarks=remarks, summary=summary, data=data, complete=not gaps)
            print_report(report, self._form)
        finally:
            if record:
                err(f"Spent {usd(record.cost_usd)} (estimate {usd(record.estimate_usd)}); run {record.run}")

    def _fails(self, finding: DiffFinding) -> bool:
        return finding.verified and finding.severity in self._failing

    def _gaps(self, record: Record | None) -> list[str]:
        return [*self._governed.unreadable, *(record.degraded if record else ())]

    def _summary(self, record: Record | None) -> str:
        governed = self._governed
        if record is None:
            return f"No standing decision governs the {count(governed.changed, 'changed file')}, so no call was made."
        verified = sum(finding.verified for finding in record.findings)
        others = f", and {len(record.findings) - verified} unverified" * (len(record.findings) > verified)
        held = f"{count(len(governed.files), 'file')} held against {count(len(governed.decisions), 'decision')}"
        return f"{held}: {count(verified, 'finding')}{others}."

    def _remark(self, one: DiffFinding, seats: int) -> Remark:
        doubt = "" if one.verified else f"Unverified: {one.why_unverified}. "
        weight = f"{one.severity}; {len(one.seats)} of {seats} seats"
        message = f'{doubt}{one.message} Against {one.decision}: "{one.quote}" ({weight})'
        return Remark(
            level="error" if self._fails(one) else "warning" if one.verified else "note",
            file=one.file,
            line=one.line,
            message=message,
            rule="against-decision" if one.verified else "unverified",
        )

    def _about_records(self) -> Iterator[Remark]:
        for old, new in self._governed.superseded.items():
            message = f"This change supersedes it with {new}, so it was not held against it."
            yield Remark(level="note", file=old, line=None, message=message, rule="superseded")
        for name in self._governed.edited:
            message = "This change edits or removes an accepted decision. The review went by the base's version."
            yield Remark(level="warning", file=name, line=None, message=message, rule="edited")
