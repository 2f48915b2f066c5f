"""What seats find wrong with a diff. Code checks each place and each quote, and merges twins."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from councilkit.debate.replies import texts
from councilkit.model.brief import Brief
from councilkit.model.choices import SEVERITIES
from councilkit.model.debate import DiffFinding, Speech
from councilkit.model.places import patch_rows
from councilkit.support.quoting import Quotable, is_evidence
from councilkit.support.text import one_line, plain

MOST_A_SEAT = 50
NEAR = 3  # lines; seats point at different lines of one statement
_ALSO_CALLED = {"critical": "high", "blocker": "high", "major": "high", "moderate": "medium", "minor": "low"}


def read_findings(data: Mapping[str, Any]) -> tuple[DiffFinding, ...] | None:
    """A reply's findings, or None unless all can be read: dropping one would make a review look clean."""
    rows = data.get("findings")
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        return None
    findings = [_finding({str(key).lower(): value for key, value in row.items()}) for row in rows]
    if not all(finding.message and finding.severity in SEVERITIES for finding in findings):
        return None
    return tuple(sorted(findings, key=_weight, reverse=True)[:MOST_A_SEAT])


def _finding(row: Mapping[str, Any]) -> DiffFinding:
    def words(key: str, most: int) -> str:
        return one_line(" ".join(texts(row.get(key))), most)

    def path(key: str) -> str:
        """The file's name with its spaces kept, since two in a row may be part of the name."""
        return re.sub(r"[^\S ]", " ", plain(" ".join(texts(row.get(key)))))[:500].strip("` ").removeprefix("./")

    line, severity = re.match(r"L?(\d{1,9})\b", str(row.get("line")).strip()), words("severity", 20).lower()
    cited = re.search(r"(?i)\bE?(\d{1,4})\b", str(row.get("experiment")))
    return DiffFinding(
        file=path("file"),
        line=int(line[1]) if line else None,
        severity=_ALSO_CALLED.get(severity, severity),
        message=words("message", 1000),
        decision=path("decision") or None,
        quote=words("quote", 2000),
        experiment=f"E{int(cited[1])}" if cited else None,
    )


def _weight(finding: DiffFinding) -> int:
    return SEVERITIES.index(finding.severity)


def merged(speeches: Iterable[Speech], brief: Brief) -> tuple[DiffFinding, ...]:
    """The seats' findings, checked and each once: the reproduced first, then the verified, then the gravest."""
    kept: list[DiffFinding] = []
    for finding in sorted(_checked(speeches, brief), key=lambda each: (each.reproduced, _weight(each)), reverse=True):
        if twin := next((other for other in kept if _are_twins(finding, other, brief)), None):
            twin.severity = max(twin, finding, key=_weight).severity
            twin.seats = tuple(dict.fromkeys(twin.seats + finding.seats))
        else:
            kept.append(finding)
    kept.sort(key=lambda each: (not each.reproduced, not each.verified, -_weight(each), -len(each.seats), each.file))
    return tuple(kept)


def failing(findings: Sequence[DiffFinding], seats: int, fail_on: str) -> list[DiffFinding]:
    """The verified findings that are grave enough, against a decision that two seats find broken, or the only one."""
    grave = SEVERITIES[SEVERITIES.index(fail_on) :] if fail_on in SEVERITIES else ()
    verified = [finding for finding in findings if finding.verified]
    finders = defaultdict[str | None, set[str]](set)
    for finding in verified:
        finders[finding.decision].update(finding.seats)
    return [each for each in verified if each.severity in grave and len(finders[each.decision]) >= min(seats, 2)]


def _are_twins(one: DiffFinding, other: DiffFinding, brief: Brief) -> bool:
    """Whether two findings make the same point. Without a decision, that takes the same line from another seat."""
    if (one.file, one.decision, one.verified) != (other.file, other.decision, other.verified):
        return False
    if (one.place in brief.waived) != (other.place in brief.waived):  # or the waiver would cover its neighbour too
        return False
    apart = abs((one.line or 0) - (other.line or 0))
    return apart <= NEAR if one.decision else not apart and (one.seats[0] not in other.seats or one == other)


def _meant(said: str, names: Collection[str]) -> str:
    """The name that a seat meant. It may have copied a diff's `b/` with it, or closed up its spaces."""
    for form in (said, re.sub("^[ab]/", "", said)):
        if form in names:
            return form
        if len(alike := [name for name in names if one_line(plain(name)) == one_line(form)]) == 1:
            return alike[0]
    return said


def _checked(speeches: Iterable[Speech], brief: Brief) -> Iterator[DiffFinding]:
    """A copy of each finding, with what the diff, the decisions and the experiments say of it."""
    decisions = {source.name: Quotable(source.text, source.name) for source in brief.governing}
    lines: dict[str, set[int | None]] = defaultdict(set)
    for source in (source for source in brief.sources if source.kind == "diff"):
        for row in patch_rows(source.text.split("\n")):
            lines[row.file].update([row.line] if row.is_code else [])
    for speech in speeches:
        for claimed in speech.findings:
            finding = replace(claimed, seats=(speech.role,), file=_meant(claimed.file, lines), experiment=None)
            if decisions:
                finding.decision = _meant(claimed.decision or "", decisions) or None
            else:
                finding.decision, finding.quote = None, ""
            finding.why_unverified = _doubt(finding, lines, decisions)
            finding.verified = not finding.why_unverified
            yield _tested(finding, claimed.experiment, brief) if brief.may_reproduce else finding


def _tested(finding: DiffFinding, cites: str | None, brief: Brief) -> DiffFinding:
    if not (cited := {experiment.id: experiment for experiment in brief.experiments}.get(cites or "")):
        why = f"there is no experiment {cites}" if cites else "it cites no experiment"
        return replace(finding, why_not_reproduced=why)
    why = "" if cited.reproduces else f"{cited.id} {cited.result}"
    return replace(finding, experiment=cites, reproduced=cited.reproduces, why_not_reproduced=why)


def _doubt(finding: DiffFinding, lines: Mapping[str, set[int | None]], decisions: Mapping[str, Quotable]) -> str:
    """Why the finding is not verified, or nothing if it is."""
    if finding.file not in lines:
        return "the file is not in the diff"
    if lines[finding.file] and finding.line not in lines[finding.file]:  # a rename has no lines
        return "the line is not in the diff"
    if not decisions:
        return ""
    if not finding.decision or finding.decision not in decisions:
        return "no such decision governs the diff"
    holds = is_evidence(finding.quote) and decisions[finding.decision].holds(finding.quote)
    return "" if holds else "the quote is not in the decision"
