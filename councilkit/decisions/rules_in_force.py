"""The rules files of a repository's decisions, as a work tree or a commit has them."""

from collections.abc import Container, Iterable, Sequence

from councilkit.decisions.decision import Decision
from councilkit.decisions.rules.rulebook import InForce, Rulebook
from councilkit.decisions.scope import anchor, moved
from councilkit.repository import renames


def in_force(decisions: Sequence[Decision], records: Container[str] = ()) -> list[InForce]:
    """Each rules file that can be read, with its globs following the folders that were renamed since.

    The decisions are all from one tree. `records` are the paths of packets and ADRs, which quote what they forbid.
    """
    standing = [
        InForce(one.path, one.scope, book, name, records)
        for one in decisions
        for name, book in one.rulebooks.items()
        if isinstance(book, Rulebook)
    ]
    if not (anchors := {anchor(glob) for one in standing for glob in _places(one.book)}):
        return standing
    moves = renames.follow(decisions[0].tree, anchors)
    return [also_moved(one, moves) for one in standing]


def _places(book: Rulebook) -> Iterable[str]:
    for rule in book.rules:
        yield from (*rule.within, *(rule.globs if rule.kind == "together_with" else ()))
    for wire in book.tripwires:
        yield from wire.within


def also_moved(one: InForce, moves: renames.Moves) -> InForce:
    """With each glob under its old name and its new one."""
    if not moves:
        return one

    def both(globs: Sequence[str]) -> tuple[str, ...]:
        return tuple(dict.fromkeys(name for glob in globs for name in (glob, *moved([glob], moves))))

    rules = tuple(rule._replace(within=both(rule.within), globs=both(rule.globs)) for rule in one.book.rules)
    wires = tuple(wire._replace(within=both(wire.within)) for wire in one.book.tripwires)
    return one._replace(scope=both(one.scope), book=one.book._replace(rules=rules, tripwires=wires))
