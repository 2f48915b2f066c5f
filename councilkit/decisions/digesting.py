"""Reading a repository's decisions into a Digest."""

from pathlib import Path

from councilkit.decisions.decision import Decision
from councilkit.decisions.digest import Advice, Digest, HeldRules, Unreadable
from councilkit.decisions.enforcing import proved
from councilkit.decisions.library import Library
from councilkit.decisions.rules.rulebook import InForce
from councilkit.decisions.scope import anchor, regexes_of
from councilkit.repository.snapshot import Snapshot
from councilkit.repository.worktree import WorkTree
from councilkit.support.text import one_line


class NotingTree(WorkTree):
    """Notes which files and folders were looked for, since what was read from it holds only while the answers do."""

    def __init__(self, root: Path) -> None:
        super().__init__(root)
        self.asked: dict[str, bool] = {}

    def exists(self, name: str) -> bool:
        return self.asked.setdefault(name, super().exists(name))


def digest_of(library: Library, tree: WorkTree, commit: str | None) -> Digest:
    """Of the work tree and its last commit. As in `check`, what is not committed can add a rule and not lift one."""
    now = library.catalog(tree, outline=True)
    was = library.catalog(Snapshot.of_commit(library.root, commit), outline=True) if commit else now
    (standing, broken), committed = proved(now.accepted, now), proved(was.accepted, was)[0]
    rules = {one.file: _held(one) for one in standing}
    lifted = [one._replace(only_committed=True) for one in map(_held, committed) if rules.get(one.file) != one]
    scopes = {one.path: one.scope for one in now.accepted}
    declared = {one.path: one.scope for one in now.accepted if one.declared_scope}
    advice = [
        Advice(
            one.path,
            _said(one),
            one.directives,
            [one.scope, *(scopes.get(other.name, ()) for other in now.amendments.read_with(one.source))],
        )
        for one in now.accepted
    ]
    globs = [glob for one in (*standing, *committed) for glob in _globs(one)]
    return Digest(
        advice=advice,
        rules=[*rules.values(), *lifted],
        unreadable=[Unreadable(why, ["**"]) for why in now.problems.values()]
        + [Unreadable(one.message, declared.get(one.packet, ["**"])) for one in broken],
        records=sorted({*now.by_name, *now.problems, *was.by_name}),
        accepted=sorted({name for one in (*now.accepted, *was.accepted) for name in (*one.files, *one.rulebooks)}),
        regexes=regexes_of([*globs, *(glob for scope in scopes.values() for glob in scope)]),
    )


def _said(one: Decision) -> str:
    """An ADR with no directives has only its own words to tell an agent."""
    is_bare = one.kind == "adr" and not one.directives
    return f"{one.headline}: {one_line(one.decision, 200)}" if is_bare and one.decision else one.headline


def _held(one: InForce) -> HeldRules:
    """Without `together_with`, since what it asks for may be edited next."""
    rules = [
        rule._replace(bad=(), good=(), line=1)._asdict() for rule in one.book.rules if rule.kind != "together_with"
    ]
    scope = one.scope or one.book.scope
    places = [*scope, *_globs(one)] if scope else ["**"]
    starts = sorted({anchor(glob).removesuffix(".") for glob in places})
    return HeldRules(one.decision, one.file, scope, rules, starts, only_committed=False)


def _globs(one: InForce) -> list[str]:
    return [*one.scope, *(glob for rule in one.book.rules for glob in (*rule.within, *rule.globs))]
