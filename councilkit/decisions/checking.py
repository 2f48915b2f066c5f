"""`check`: what needs a look, in the whole repository or in one change."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from datetime import date
from typing import Any

from councilkit.decisions import enforcing
from councilkit.decisions.adr_record import Adr, left_out_lines
from councilkit.decisions.change import Change
from councilkit.decisions.decision import Decision
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.enforcing_change import one_change
from councilkit.decisions.evidence import Evidence, due, watched_paths
from councilkit.decisions.finding import Finding
from councilkit.decisions.governing import BlindSpot, unseen_moves, untraceable_scopes
from councilkit.decisions.instructions import outdated
from councilkit.decisions.links import broken_links, links_of, lost_amendments, twin_adrs
from councilkit.decisions.scope import covered
from councilkit.packets.packet import Packet
from councilkit.repository.snapshot import NotFetched
from councilkit.support.text import count, sentences


@dataclass
class Checked:
    findings: list[Finding]
    looked_at: str  # such as "3 changed files"
    facts: dict[str, Any]  # the same, for JSON
    whole: bool  # of every decision, not of a change

    def fails(self, *, strict: bool = False) -> bool:
        return any(one.level == "error" or (strict and one.level == "warning") for one in self.findings)

    def to_json(self, *, strict: bool = False) -> dict[str, Any]:
        """The report as JSON. For the whole repository, `findings` has the errors and `warnings` the rest."""
        lesser = [vars(one) for one in self.findings if self.whole and one.level != "error"]
        findings = [vars(one) for one in self.findings if not self.whole or one.level == "error"]
        warnings = {"warnings": lesser} if lesser else {}
        return {"ok": not self.fails(strict=strict), **self.facts, **warnings, "findings": findings}


def check_all(decisions: Decisions, metrics: enforcing.Metrics | None = None) -> Checked:
    catalog, today = decisions.library.catalog(), date.today()
    accepted, evidence = [one for one in catalog.packets if one.status == "accepted"], Evidence(catalog.tree)
    findings = [Finding(name, "broken", problem) for name, problem in catalog.problems.items()]
    evidence.follow(accepted)
    catalog.tree.fetch(evidence.name_of(path) for packet in accepted for path in watched_paths(packet))
    for packet in catalog.packets:
        if packet.status == "accepted":
            findings += [*evidence.changes(packet), *due(packet, today)]
        if packet.stands:
            findings += broken_links(packet, catalog)
    findings += [one for one in map(_shallow, untraceable_scopes(catalog)) if one not in findings]
    unsure = {one.packet for one in findings if one.kind == "shallow"}
    findings += [] if unsure else map(_shallow, unseen_moves(catalog))
    for decision in (one for one in catalog.accepted if one.path not in unsure):
        findings += [_idle(decision, entry) for entry in _idle_entries(decision)]
    findings += [*lost_amendments(catalog), *twin_adrs(catalog), *_left_out(catalog.adrs), *_overtaken(catalog.adrs)]
    findings += [*enforcing.whole_repository(catalog, metrics or {}), *outdated(catalog)]
    adrs = len(catalog.accepted) - len(accepted)
    looked_at = count(len(accepted), "accepted packet") + (f" and {count(adrs, 'accepted ADR')}" if adrs else "")
    if unscoped := sum(one.kind == "adr" and not one.scope for one in catalog.accepted):
        looked_at += f" ({unscoped} with no scope, and so governing no file)"
    return Checked(findings, looked_at, {"accepted": len(accepted)}, whole=True)


def check_change(change: Change, metrics: enforcing.Metrics | None = None) -> Checked:
    """Check one change against the decisions. Only what it broke is an error, not what was stale before it."""
    now, touched = change.records_now, change.touched
    findings = [Finding(name, "broken", why) for name, why in now.problems.items() if name in touched]
    findings += [*_links(change), *_edited(change), *_unread(change)]
    findings += [twin for twin in twin_adrs(now) if twin.packet in touched or twin.path in touched]
    findings += _overtaken(adr for adr in now.adrs if adr.name in touched or adr.successor in touched)
    if stale_files := list(outdated(now)):
        already = {one.packet for one in outdated(change.records_before)}
        findings += [one for one in stale_files if one.packet not in already]
    about = [*_stale(change), *_scopes(change)]
    about += _governed(change, {(one.packet, one.path) for one in about if one.kind != "scope"})
    findings += [*one_change(change, metrics or {}), *about]
    for name in dict.fromkeys(one.packet for one in about):
        record = now.by_name.get(name) or change.records_on_base.by_name[name]
        findings += [replace(one, level="warning") for one in due(record, date.today())]
    distinct = {repr(finding): finding for finding in findings}.values()
    findings = _with_lines(sorted(distinct, key=_gravest_first), change)
    facts = {"base": change.start, "changed": len(change.files)}
    return Checked(findings, count(len(change.files), "changed file"), facts, whole=False)


def _shallow(spot: BlindSpot) -> Finding:
    return Finding(kind="shallow", **spot._asdict())


def _left_out(adrs: list[Adr]) -> Iterator[Finding]:
    """One finding for each cause."""
    for cause in dict.fromkeys(adr.left_out for adr in adrs if adr.left_out):
        alike = [adr for adr in adrs if adr.left_out == cause]
        yield Finding(alike[0].name, "unread", " ".join(left_out_lines(alike)), level="warning")


def _overtaken(adrs: Iterable[Adr]) -> Iterator[Finding]:
    """A warning for each ADR that another says it supersedes, while its own status does not say so."""
    return (Finding(adr.name, "link", adr.remark, level="warning") for adr in adrs if adr.remark)


def _gravest_first(finding: Finding) -> int:
    return ("error", "warning", "note").index(finding.level)


def _with_lines(findings: list[Finding], change: Change) -> list[Finding]:
    """Give each finding without a line its file's first changed line, since a pull request shows only those."""
    files = {change.touched[name] for one in findings if not one.line and (name := one.file) in change.touched}
    try:
        lines = {edit.file.path: edit.first_line for edit in change.edits(files)}
    except NotFetched:  # they hold all the same
        return findings
    return [replace(one, line=one.line or lines.get(one.file)) for one in findings]


def _unread(change: Change) -> Iterator[Finding]:
    """What may govern the change, and could not be looked at."""
    if not change.files:
        return
    yield from map(_shallow, untraceable_scopes(change.records_on_base) or unseen_moves(change.records_on_base))
    yield from _left_out(change.records_now.adrs)
    for name, why in change.records_on_base.problems.items():
        if name not in change.touched:
            yield Finding(name, "unread", f"it was left out, and may govern this change. {why}", level="warning")


def _stale(change: Change) -> Iterator[Finding]:
    """Evidence that the change alters or removes, also of a decision that the base took after the branch left."""
    known = change.records_before.by_name.keys() | change.records_now.by_name.keys()
    packets = [one.source for one in change.records_now.accepted]
    packets += [one.source for one in change.standing if one.path not in known]
    now, earlier = Evidence(change.now), [Evidence(tree) for tree in (change.before, *change.merging)]
    now.follow(packets)
    for packet in packets if change.files else ():
        yield from now.untraceable(packet)
        if not any(now.name_of(path) in change.touched for path in watched_paths(packet)):
            continue
        stale = [one for one in now.changes(packet) if one.path in change.touched and one.kind != "shallow"]
        if any(one.kind in ("gone", "quote") for one in stale):
            old = {message for evidence in earlier for message in _messages(packet, evidence, now)}
            stale = [one for one in stale if one.kind not in ("gone", "quote") or one.message not in old]
        yield from (one if one.kind in ("gone", "quote") else replace(one, level="warning") for one in stale)


def _messages(packet: Packet, was: Evidence, now: Evidence) -> set[str]:
    """The messages on a packet's stale evidence in the earlier tree `was`, with the files' names of `now`."""
    renamed = {was.name_of(path): now.name_of(path) for path in watched_paths(packet)}
    return {one.message.replace(one.path, renamed[one.path], 1) for one in was.changes(packet) if one.path}


def _governed(change: Change, reported: set[tuple[str, str | None]]) -> Iterator[Finding]:
    for governed in change.governed:
        name = change.name_now(governed.decision.path)
        name = name if name in change.records_now.by_name else governed.decision.path
        directives = governed.decision.directives
        if rest := [file.path for file in governed.files if directives or (name, file.path) not in reported]:
            more = f" (this file and {len(rest) - 1} more)" if len(rest) > 1 else ""
            message = sentences([governed.decision.headline + more, *directives])
            yield Finding(name, "governed", message, rest[0], level="note")


def _scopes(change: Change) -> Iterator[Finding]:
    """Findings for each scope that the change leaves as it is written while it takes files out from under it."""
    if not any(file.old != file.new for file in change.files):
        return
    before = {change.name_now(one.path): one for one in change.records_before.accepted}
    for decision in change.records_now.accepted:
        if not (was := before.get(decision.path)) or was.declared_scope != decision.declared_scope:
            continue
        if was.scope == decision.scope and all(file.old in (None, file.new) for file in change.in_scope(was.scope)):
            continue
        idle = _idle_entries(decision)
        already = _idle_entries(was) if idle else []
        yield from (_idle(decision, entry) for entry in idle if entry not in already)
        kept = (
            change.touched[name].new if name in change.touched else name for name in was.governed(change.before.names)
        )
        names = sorted(filter(None, kept))
        if outside := sorted(set(names).difference(decision.governed(names))):
            more = f" and {len(outside) - 1} more" if len(outside) > 1 else ""
            message = f"after this change it no longer governs {outside[0]}{more}. If it should, widen its scope"
            yield Finding(decision.path, "scope", message, outside[0], level="warning")


def _idle_entries(decision: Decision) -> list[str]:
    """The entries of a decision's scope that match no file.

    A scope from evidence is skipped, as that is reported as gone. Paths from prose count only if none matches.
    """
    declared, names = bool(decision.declared_scope), decision.tree.names
    if not names or not (declared or decision.kind == "adr"):
        return []
    scope = [decision.followed([entry]) for entry in decision.recorded_scope]
    idle = [globs[0] for globs in scope if not globs[0].startswith("!") and not covered(globs, names)]
    return idle if declared or len(idle) == len(scope) else []


def _idle(decision: Decision, entry: str) -> Finding:
    return Finding(decision.path, "scope", f"no file matches {entry}, which it governs", level="warning")


def _links(change: Change) -> Iterator[Finding]:
    """The links that the change breaks, or adds broken."""
    for packet in (packet for packet in change.records_now.packets if packet.stands):
        for broken in broken_links(packet, change.records_now):
            old = change.records_before.by_name.get(packet.name)
            had_it = old and old.stands and any(broken.path == target for _, target in links_of(old))
            if broken.path in change.touched or (packet.name in change.touched and not had_it):
                yield broken


def _edited(change: Change) -> Iterator[Finding]:
    now = change.records_now
    for name, what in change.edited():
        if name in now.problems:
            continue
        if name not in now.by_name and change.now.exists(name):
            yield Finding(name, "broken", "it was accepted, and can no longer be read as a packet")
        else:
            yield Finding(name, "edited", f"this change {what}", level="warning")
