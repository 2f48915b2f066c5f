"""What seats find wrong with a diff. Code checks each place and each quote, and merges twins."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping, Sequence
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
    """None unless all can be read: a finding that was dropped would make a review look clean."""
    rows = data.get("findings")
    if not isinstance(rows, list) or not all(isinstance(row, dict) for row in rows):
        return None
    findings = [_finding({str(key).lower(): value for key, value in row.items()}) for row in rows]
    if not all(one.message and one.severity in SEVERITIES for one in findings):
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
    """The reproduced first, then the verified, then the gravest, then those with most seats behind them."""
    checker = _Checker(brief)
    claimed = [checker.checked(replace(one, seats=(said.role,))) for said in speeches for one in said.findings]
    kept: list[DiffFinding] = []
    for one in sorted(claimed, key=lambda one: (one.reproduced, _weight(one)), reverse=True):
        at = next((at for at, other in enumerate(kept) if _are_twins(one, other, brief)), None)
        if at is None:
            kept.append(one)
        else:
            gravest = max(kept[at], one, key=_weight).severity
            kept[at] = replace(kept[at], severity=gravest, seats=tuple(dict.fromkeys(kept[at].seats + one.seats)))
    kept.sort(key=lambda one: (not one.reproduced, not one.verified, -_weight(one), -len(one.seats), one.file))
    return tuple(kept)


def failing(findings: Sequence[DiffFinding], seats: int, fail_on: str) -> list[DiffFinding]:
    """The verified findings that are grave enough, against a decision that two seats find broken, or the only one."""
    grave = SEVERITIES[SEVERITIES.index(fail_on) :] if fail_on in SEVERITIES else ()
    verified, finders = [one for one in findings if one.verified], defaultdict[str | None, set[str]](set)
    for one in verified:
        finders[one.decision].update(one.seats)
    return [one for one in verified if one.severity in grave and len(finders[one.decision]) >= min(seats, 2)]


def _are_twins(one: DiffFinding, other: DiffFinding, brief: Brief) -> bool:
    """Whether two findings make the same point. Without a decision, that takes the same line from another seat."""
    if (one.file, one.decision, one.verified) != (other.file, other.decision, other.verified):
        return False
    if (one.place in brief.waived) != (other.place in brief.waived):  # or the waiver would cover its neighbour too
        return False
    apart = abs((one.line or 0) - (other.line or 0))
    return apart <= NEAR if one.decision else not apart and (one.seats[0] not in other.seats or one == other)


def _meant(said: str, names: Collection[str]) -> str:
    """A seat may copy a diff's `b/` with a name, or close up its spaces."""
    for form in (said, re.sub("^[ab]/", "", said)):
        if form in names:
            return form
        if len(alike := [name for name in names if one_line(plain(name)) == one_line(form)]) == 1:
            return alike[0]
    return said


class _Checker:
    def __init__(self, brief: Brief) -> None:
        self._decisions = {source.name: Quotable(source.text, source.name) for source in brief.governing}
        self._experiments = {each.id: each for each in brief.experiments} if brief.may_reproduce else None
        self._lines: dict[str, set[int | None]] = defaultdict(set)
        for source in (source for source in brief.sources if source.kind == "diff"):
            for row in patch_rows(source.text.split("\n")):
                self._lines[row.file].update([row.line] if row.is_code else [])

    def checked(self, one: DiffFinding) -> DiffFinding:
        one = replace(
            one, file=_meant(one.file, self._lines), decision=_meant(one.decision or "", self._decisions) or None
        )
        one = one if self._decisions else replace(one, decision=None, quote="")
        return self._tested(replace(one, verified=not (why := self._doubt(one)), why_unverified=why))

    def _tested(self, one: DiffFinding) -> DiffFinding:
        if self._experiments is None:
            return replace(one, experiment=None)
        if not (cited := self._experiments.get(one.experiment or "")):
            why = f"there is no experiment {one.experiment}" if one.experiment else "it cites no experiment"
            return replace(one, experiment=None, why_not_reproduced=why)
        why = "" if cited.reproduces else f"{cited.id} {cited.result}"
        return replace(one, reproduced=cited.reproduces, why_not_reproduced=why)

    def _doubt(self, one: DiffFinding) -> str:
        if one.file not in self._lines:
            return "the file is not in the diff"
        if self._lines[one.file] and one.line not in self._lines[one.file]:  # a rename has no lines
            return "the line is not in the diff"
        if not self._decisions:
            return ""
        if one.decision not in self._decisions:
            return "no such decision governs the diff"
        holds = is_evidence(one.quote) and self._decisions[one.decision].holds(one.quote)
        return "" if holds else "the quote is not in the decision"
