"""What the decisions say of an edit that an agent is about to make."""

from collections.abc import Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from councilkit.decisions.digest import Digest, HeldRules, said_of
from councilkit.decisions.rules.breaches import Breach, Versions, added_by_change, added_waivers, versions_of
from councilkit.decisions.rules.rulebook import InForce
from councilkit.repository.snapshot import without_filters
from councilkit.support.errors import BadInput
from councilkit.support.programs import git_fields, git_line


class Judgement:
    """Lines of each kind, for the hook to pass on."""

    def __init__(self, unchecked: Sequence[str] = ()) -> None:
        self.errors: list[str] = []
        self.warnings: list[str] = []
        self.advice: list[str] = []
        self.loosened: list[str] = []  # waivers and edited decisions, which a person must hear of
        self.unchecked = list(unchecked)  # why something could not be looked at

    def add(self, breach: Breach, note: str = "") -> None:
        lines = self.unchecked if breach.unchecked else self.errors if breach.level == "error" else self.warnings
        lines.append(f"{breach.file}:{breach.line}: {breach.rule}: {breach.message} ({breach.decision}{note})")


def judge_edit(
    root: Path, digest: Digest, edits: Sequence[Versions], paths: Sequence[str], judgement: Judgement
) -> list[HeldRules]:
    """Add to the `judgement`, and return the rules that refuse the edit.

    The sorted `paths` are all that it touches, also one whose new content could not be worked out.
    """
    judgement.advice += said_of(paths, digest.advice)
    judgement.unchecked += said_of(paths, digest.unreadable)
    judgement.loosened += [
        f"{path} is being edited, and belongs to an accepted decision" for path in paths if path in digest.accepted
    ]
    records, seen, whole, refusing = set(digest.records), set[Breach](), _WholeChange(root, edits), []
    for held in (held for held in digest.rules if any(path.startswith(tuple(held.starts)) for path in paths)):
        in_force = held.in_force(records)
        if breaches := [breach for breach in added_by_change([in_force], edits) if breach not in seen]:
            seen.update(breaches)
            for breach in whole.lasting(in_force, breaches):
                judgement.add(breach, ", as last committed" if held.only_committed else "")
                refusing += [held] if breach.level == "error" else []
    if digest.accepted:
        waivers = added_waivers(edit for edit in edits if edit.new and edit.new.path not in records)
        judgement.loosened += [waiver_line(waiver.file, waiver.said) for waiver in waivers if waiver.reason]
    return refusing


def waiver_line(file: str, said: str) -> str:
    """The line that reports a waiver. It is the same before the edit and at the stop, so that it is told once."""
    return f"{file}: {said}"


class _WholeChange:
    """What `check` would see after the edit. Git is asked only once the edit seems to break a rule."""

    def __init__(self, root: Path, edits: Sequence[Versions]) -> None:
        self._root, self._edits = root, edits

    def lasting(self, in_force: InForce, breaches: list[Breach]) -> list[Breach]:
        """The breaches that `check` would report too: not in a file that git ignores, nor code that is only moved."""
        if not (self._root / ".git").exists():
            return breaches
        if any(in_force.reach(rule, self._modified) for rule in in_force.book.rules):
            new = {(breach.rule, breach.file) for breach in added_by_change([in_force], self._versions)}
            breaches = [breach for breach in breaches if (breach.rule, breach.file) in new]
        files = {breach.file for breach in breaches}
        ignored = {file for file in files if git_line(self._root, "check-ignore", "--", f"./{file}")}
        return [breach for breach in breaches if breach.file not in ignored]

    @cached_property
    def _modified(self) -> list[str]:
        with suppress(BadInput):  # there is no commit yet
            words = ("diff-index", "--name-only", "-z", "--diff-filter=a", "--ignore-submodules", "HEAD", "--")
            return sorted(git_fields(self._root, *words, settings=without_filters(self._root)))
        return []

    @cached_property
    def _versions(self) -> list[Versions]:
        """All that is not committed, with the edit made."""
        from councilkit.repository.changes import Comparison

        change = Comparison(self._root, None)
        whole = {edit.file.path: versions_of(edit) for edit in change.edits(change.files)}
        for old, new in self._edits:
            paths = [side.path for side in (old, new) if side]
            whole[paths[-1]] = Versions(whole.pop(paths[0]).old if paths[0] in whole else old, new)
        return list(whole.values())
