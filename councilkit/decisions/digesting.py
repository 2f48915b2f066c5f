"""Reading a repository's decisions into a Digest."""

from itertools import chain
from pathlib import Path

from councilkit.decisions.decision import Decision
from councilkit.decisions.digest import Digest, HeldRules, Scoped
from councilkit.decisions.enforcing import proved
from councilkit.decisions.library import Library
from councilkit.decisions.rules.rulebook import InForce
from councilkit.decisions.scope import anchor, regexes_of
from councilkit.repository.snapshot import Snapshot
from councilkit.repository.worktree import WorkTree
from councilkit.support.text import one_line, sentences


class NotingTree(WorkTree):
    """Notes which files and folders were looked for, since what was read from it holds only while the answers do."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.asked: dict[str, bool] = {}

    def exists(self, name: str) -> bool:
        return self.asked.setdefault(name, super().exists(name))


def digest_of(library: Library, tree: WorkTree, commit: str | None) -> Digest:
    """Build the hook's digest from the work tree and its last commit.

    As in `check`, what is not committed can add a rule but not lift one.
    """
    now = library.catalog(tree, outline=True)
    was = library.catalog(Snapshot.of_commit(library.root, commit), outline=True) if commit else now
    (standing, broken), committed = proved(now.accepted, now), proved(was.accepted, was)[0]
    rules = {one.file: _held(one) for one in standing}
    lifted = [one._replace(only_committed=True) for one in map(_held, committed) if rules.get(one.file) != one]
    scopes = {one.path: one.scope for one in now.accepted}
    advice: list[Scoped] = [
        (_advice(one), [one.scope, *(scopes.get(other.name, ()) for other in now.amendments.read_with(one.source))])
        for one in sorted(now.accepted, key=lambda one: not one.directives)
    ]
    declared = {one.path: one.scope for one in now.accepted if one.declared_scope}
    unreadable: list[Scoped] = [(why, [["**"]]) for why in now.problems.values()]
    unreadable += [(finding.message, [declared.get(finding.packet, ["**"])]) for finding in broken]
    return Digest(
        rules=[*rules.values(), *lifted],
        advice=advice,
        unreadable=unreadable,
        records=sorted({*now.by_name, *now.problems, *was.by_name}),
        accepted=sorted({name for one in (*now.accepted, *was.accepted) for name in (*one.files, *one.rulebooks)}),
        regexes=regexes_of(chain(*scopes.values(), *map(_globs, standing + committed))),
    )


def _advice(decision: Decision) -> str:
    """The line that tells an agent of a decision: its headline and directives, or else what an ADR decided."""
    headline = decision.headline
    if decision.kind == "adr" and not decision.directives and decision.decision:
        headline += f": {one_line(decision.decision, 200)}"
    return f"{decision.path}: {sentences([headline, *decision.directives])}"


def _held(in_force: InForce) -> HeldRules:
    """A rules file as the hook keeps it. `together_with` is dropped, since what it asks for may be edited next."""
    rules = [rule._replace(bad=(), good=(), line=1) for rule in in_force.book.rules if rule.kind != "together_with"]
    scope = in_force.scope or in_force.book.scope
    places = [*scope, *_globs(in_force)] if scope else ["**"]
    starts = sorted({anchor(glob).removesuffix(".") for glob in places})
    return HeldRules(in_force.decision, in_force.file, scope, rules, starts)


def _globs(in_force: InForce) -> list[str]:
    return [*in_force.scope, *(glob for rule in in_force.book.rules for glob in (*rule.within, *rule.globs))]
