"""A review of a change against the decisions that govern it.

The change is untrusted. The decisions are read from the base, and the repository's role files are not read at all.
"""

import os
import re
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Any

from councilkit.briefing.gather import Material, gather
from councilkit.briefing.reviewed_diff import LeftOut, ReviewedDiff, reviewed_diff
from councilkit.debate.prompts import render
from councilkit.decisions.amendments import Amendments
from councilkit.decisions.change import Change
from councilkit.decisions.decision import Decision
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.governing import untraceable_scopes
from councilkit.decisions.rules.matching import Content
from councilkit.decisions.rules.waivers import Waiver
from councilkit.decisions.scope import covered
from councilkit.engine.deciding import Deciding
from councilkit.model.brief import Brief
from councilkit.model.debate import FindingPlace
from councilkit.model.source import Source
from councilkit.repository.changes import ChangedFile
from councilkit.repository.sending import KEPT_OUT, SendRules
from councilkit.secrets.own_keys import own_guard
from councilkit.support.files import real
from councilkit.support.text import count, one_line, plain, text_hash

MEMBERS = ("architect", "skeptic", "operator")
_GENERATED = re.compile(r"(?m)^(\S+)[ \t].*?(?<=\s)(?:linguist-generated(?:=true)?|([-!])linguist-generated)(?=\s|$)")


@dataclass
class UnderReview:
    """What the seats are to be shown of a change, and what they are not."""

    change: Change
    diff: ReviewedDiff
    decisions: list[Source]  # those that govern a file which is shown
    edited: list[str]  # the accepted records that the change alters or removes, and does not supersede
    gaps: list[str]  # why the review cannot be complete

    @cached_property
    def waivers(self) -> dict[FindingPlace, Waiver]:
        """The waivers that name a decision and give a reason. Each covers its own line and the next."""
        return {
            (file, waiver.line + below, decision.path): waiver
            for file in self.diff.shown
            for waiver in Content(file, self.change.now.read(file) or b"").waivers
            for decision in self.change.standing
            for below in (0, 1)
            if waiver.reason and waiver.id in decision.names
        }


def under_review(cwd: Path, ref: str) -> UnderReview:
    """The change since `ref`, cut down to the files that a decision in force on `ref` governs."""
    change = Change(Decisions(cwd), ref)
    records = {*change.records_now.by_name, *change.records_before.by_name}
    rules = SendRules(change.base.root), SendRules(change.base.root, change.base)
    in_force = [governed for governed in change.governed if governed.on_base]
    names = (governed.decision.path for governed in in_force)
    hidden = {name for name in names if any(each.why_not(name, records=True) for each in rules)}
    usable = [governed for governed in in_force if governed.decision.path not in hidden]
    code = {file for governed in usable for file in governed.files if not records.issuperset(file.names)}
    diff = _diff(change, sorted(code, key=lambda file: file.path), *rules)
    others = {file: governed.decision.path for governed in change.governed for file in governed.files}
    for file, name in others.items():
        if file not in code:
            state = KEPT_OUT if name in hidden else f"is not in force on {ref}"
            why = "is a decision" if records.issuperset(file.names) else f"is governed only by {name}, which {state}"
            diff.left_out.append(LeftOut(file.path, why))
    shown = set(diff.shown)
    sources = [
        _source(governed.decision, paths, change.records_on_base.amendments)
        for governed in usable
        if (paths := [file.path for file in governed.files if file.path in shown])
    ]
    replaced = {name for decision in change.standing if decision.path in change.superseded for name in decision.files}
    gaps = list(change.records_on_base.problems.values())
    gaps += [f"{finding.packet}: {finding.message}" for finding in untraceable_scopes(change.records_on_base)]
    gaps += [f"{left.file} {left.why}, so no seat saw its change." for left in diff.left_out if left.gap]
    gaps += [f"{name} {KEPT_OUT}, so no seat could hold the change against it." for name in sorted(hidden)]
    edited = [name for name, _ in change.edited() if name not in replaced]
    return UnderReview(change, diff, sources, edited, gaps if change.files else [])


def _diff(change: Change, files: list[ChangedFile], now: SendRules, base: SendRules) -> ReviewedDiff:
    attributes = os.fsdecode(change.base.read(".gitattributes") or b"")
    # A pattern there with no slash matches in any folder.
    globs = [f"{off and '!'}{glob if '/' in glob else '**/' + glob}" for glob, off in _GENERATED.findall(attributes)]
    return reviewed_diff(change.edits(files), now, base, lambda name: bool(covered(globs, [name])), own_guard())


def _hidden_on_base(change: Change) -> list[Path]:
    """The files that the base keeps from the seats, under the names that they have now."""
    on_base, earlier = SendRules(change.base.root, change.base), {file.path: file.old for file in change.files}
    names = (name for name in change.now.names if on_base.why_not(earlier.get(name) or name, records=True))
    return [real(change.base.root) / name for name in names]


def _source(decision: Decision, files: list[str], amendments: Amendments) -> Source:
    text = decision.source.without_models(decision.text)
    links = {"amends": amendments.amends(decision.path), "amended_by": amendments.amended_by(decision.path)}
    text = plain(render("governing", option=decision.source.front.accepted_option, text=text, **links))
    shown = ", ".join(files) if len(files) <= 5 else f"{count(len(files), 'file')} of the change"
    return Source(name=decision.path, kind="governing", text=text, sha256=text_hash(text), remark=one_line(shown, 400))


class Reviewing(Deciding):
    """One round of a small, cheap line-up. A default tier that keeps the code off hosted models stands."""

    protocol = "audit"

    def complete(self) -> None:
        self.request = replace(self.request, explore=bool(self.given.explore), experiments=bool(self.given.experiments))
        super().complete()
        request, usual = self.request, self.settings.defaults
        kept: dict[str, Any] = {name: usual[name] for name in ("max_cost", "assign") if name in usual}
        kept |= {"tier": usual["tier"]} if usual.get("tier") in ("local", "relay") else {}
        self.settings = replace(self.settings, defaults=kept, repository=self.settings.repository._replace(roles=None))
        self.request = replace(
            request,
            topic=render("audit-question"),
            mode="panel",
            members=request.members or MEMBERS,
            tier=request.tier or (None if "tier" in kept else "cheap"),
            no_prior=True,
        )

    def brief(self) -> Brief:
        assert self.request.review_base is not None
        review = under_review(self.request.cwd, self.request.review_base)
        if self.request.explore is not False:
            self.request = replace(self.request, withheld=[*self.request.withheld, *_hidden_on_base(review.change)])
        # Its name has no commit in it, so that the same diff gives the same prompts after a rebase.
        diff = Source(name="the change", kind="diff", text=review.diff.text, sha256=text_hash(review.diff.text))
        brief = gather(self.request.part(Material), self.guard, [diff, *review.decisions])
        left_out = tuple(one_line(f"{left.file} {left.why}") for left in review.diff.left_out)
        return replace(brief, left_out=left_out, waived=frozenset(review.waivers))
