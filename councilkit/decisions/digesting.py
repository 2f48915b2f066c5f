"""Reading a repository's decisions into a Digest."""

from councilkit.decisions.catalog import Catalog
from councilkit.decisions.digest import Advice, Digest, HeldRules, Unreadable
from councilkit.decisions.library import Library
from councilkit.decisions.rules.rulebook import Unusable
from councilkit.decisions.rules_in_force import in_force
from councilkit.repository.snapshot import Snapshot


def digest_of(library: Library, commit: str | None) -> Digest:
    """Of the work tree and its last commit. As in `check`, what is not committed can add a rule and not lift one."""
    now = library.catalog(outline=True)
    was = library.catalog(Snapshot.of_commit(library.root, commit), outline=True) if commit else now
    rules = {one.file: one for one in _rules(now)}
    lifted = [one._replace(only_committed=True) for one in _rules(was) if rules.get(one.file) != one]
    scopes = {one.path: one.scope for one in now.accepted}
    return Digest(
        advice=[
            Advice(
                one.path,
                one.headline,
                one.directives,
                [one.scope, *(scopes.get(other.name, ()) for other in now.amendments.read_with(one.source))],
            )
            for one in now.accepted
        ],
        rules=[*rules.values(), *lifted],
        unreadable=_unreadable(now),
        records=sorted({*now.by_name, *now.problems, *was.by_name}),
        accepted=sorted({name for one in (*now.accepted, *was.accepted) for name in (*one.files, *one.rulebooks)}),
    )


def _rules(catalog: Catalog) -> list[HeldRules]:
    return [
        HeldRules(one.decision, one.file, one.scope or one.book.scope, list(map(vars, one.book.rules)), False)
        for one in in_force(catalog.accepted)
    ]


def _unreadable(catalog: Catalog) -> list[Unreadable]:
    return [Unreadable(name, why, ["**"]) for name, why in catalog.problems.items()] + [
        Unreadable(name, f"{name}:{book.line}: {book.cause}.", one.declared_scope or ["**"])
        for one in catalog.accepted
        for name, book in one.rulebooks.items()
        if isinstance(book, Unusable)
    ]
