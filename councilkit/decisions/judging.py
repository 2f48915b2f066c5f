"""What the decisions say of an edit that an agent is about to make."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from councilkit.decisions.digest import Advice, Digest, HeldRules
from councilkit.decisions.rules.breaches import Breach, Versions, added_by_change, added_waivers, versions_of
from councilkit.decisions.rules.matching import Content
from councilkit.decisions.rules.rulebook import InForce
from councilkit.decisions.scope import covered
from councilkit.repository.snapshot import without_filters
from councilkit.support.errors import BadInput
from councilkit.support.programs import git, git_line


class Judgement:
    def __init__(self, unchecked: Sequence[str] = ()) -> None:
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.advice: list[Advice] = []
        self.loosened: list[str] = []  # waivers and edited decisions, which a person must hear of
        self.cited: list[HeldRules] = []  # those that the edit breaks
        self.unchecked = list(unchecked)  # why something could not be looked at

    def add(self, breach: Breach, note: str = "") -> None:
        kind = self.unchecked if breach.unchecked else self.errors if breach.level == "error" else self.warnings
        kind.append(f"{breach.file}:{breach.line}: {breach.rule}: {breach.message} ({breach.decision}{note})")


def judge_edit(root: Path, digest: Digest, edits: Sequence[Versions], named: Sequence[str]) -> Judgement:
    """`named` is every path that the edit touches, also one whose new content could not be worked out."""
    paths, records = sorted(named), set(digest.records)
    found = Judgement()
    found.advice = digest.advice_on(paths)
    found.unchecked = [one.why for one in digest.unreadable if covered(one.scope, paths)]
    found.loosened = [
        f"{path} is being edited, and belongs to an accepted decision" for path in paths if path in digest.accepted
    ]
    seen, whole = set[Breach](), _WholeChange(root, edits)
    for held in digest.rules:
        if not any(path.startswith(tuple(held.starts)) for path in paths):
            continue
        one = held.in_force(records)
        if not (breaches := [breach for breach in added_by_change([one], edits) if breach not in seen]):
            continue
        seen.update(breaches)
        for breach in whole.lasting(one, breaches):
            found.add(breach, ", as last committed" if held.only_committed else "")
            found.cited += [held] if breach.level == "error" else []
    if digest.accepted:
        waivers = added_waivers(edit for edit in edits if edit.new and edit.new.path not in records)
        found.loosened += [waiver_line(one.file, one.said) for one in waivers if one.reason]
    return found


def waiver_line(file: str, said: str) -> str:
    """The same before the edit and at the stop, so that it is told once."""
    return f"{file}: {said}"


class _WholeChange:
    """What `check` would see after the edit. Git is asked only once the edit seems to break a rule."""

    def __init__(self, root: Path, edits: Sequence[Versions]) -> None:
        self._root, self._edits = root, edits

    def lasting(self, one: InForce, breaches: list[Breach]) -> list[Breach]:
        """Less those in a file that git ignores, and code that the last commit had, which only moves or comes back."""
        if not (self._root / ".git").exists():
            return breaches
        if any(one.reach(rule, self._modified) for rule in one.book.rules):
            new = {(breach.rule, breach.file) for breach in added_by_change([one], self._versions)}
            breaches = [breach for breach in breaches if (breach.rule, breach.file) in new]
        files = {breach.file for breach in breaches}
        ignored = {file for file in files if git_line(self._root, "check-ignore", "--", f"./{file}")}
        return [breach for breach in breaches if breach.file not in ignored]

    @cached_property
    def _modified(self) -> list[str]:
        with suppress(BadInput):  # there is no commit yet
            words = ("diff-index", "--name-only", "-z", "--diff-filter=a", "--ignore-submodules", "HEAD", "--")
            return sorted(os.fsdecode(git(self._root, *words, settings=without_filters(self._root))).split("\0")[:-1])
        return []

    @cached_property
    def _versions(self) -> list[Versions]:
        from councilkit.repository.changes import Comparison

        change = Comparison(self._root, None)
        whole = {edit.file.path: versions_of(edit) for edit in change.edits(change.files)}
        for old, new in self._edits:
            first, *rest = (side.path for side in (old, new) if side)
            whole[(rest or [first])[0]] = Versions(whole.pop(first).old if first in whole else old, new)
        return list(whole.values())


def content(path: str | None, data: bytes | None) -> Content | None:
    return None if path is None or data is None else Content(path, data)
