"""The rules files of a repository's decisions, as a work tree or a commit has them."""

from collections.abc import Callable, Container, Iterable, Sequence
from functools import partial

from councilkit.decisions.decision import Decision, follow_moves
from councilkit.decisions.rules.rulebook import InForce, Rulebook
from councilkit.decisions.scope import anchor, moved
from councilkit.repository import renames

_Follow = Callable[[Sequence[str]], list[str]]


def in_force(decisions: Sequence[Decision], records: Container[str] = ()) -> list[InForce]:
    """Each rules file that can be read, with its globs following the folders that were renamed since.

    The decisions are all from one tree. `records` are the paths of packets and ADRs, which quote what they forbid.
    """
    books = [
        (one, name, book) for one in decisions for name, book in one.rulebooks.items() if isinstance(book, Rulebook)
    ]
    known = {anchor(glob) for one in decisions if books and one.status == "accepted" for glob in one.recorded_scope}
    follow_moves(decisions, (glob for _, _, book in books for glob in _places(book) if anchor(glob) not in known))
    return [InForce(one.path, one.scope, _widened(book, one.followed), name, records) for one, name, book in books]


def _places(book: Rulebook) -> Iterable[str]:
    for rule in book.rules:
        yield from (*rule.within, *(rule.globs if rule.kind == "together_with" else ()))
    for wire in book.tripwires:
        yield from wire.within


def also_moved(one: InForce, moves: renames.Moves) -> InForce:
    """With each glob under its old name and its new one."""
    if not moves:
        return one
    follow = partial(moved, moves=moves)
    return one._replace(scope=_both(one.scope, follow), book=_widened(one.book, follow))


def _widened(book: Rulebook, follow: _Follow) -> Rulebook:
    rules = (one._replace(within=_both(one.within, follow), globs=_both(one.globs, follow)) for one in book.rules)
    wires = (one._replace(within=_both(one.within, follow)) for one in book.tripwires)
    return book._replace(rules=tuple(rules), tripwires=tuple(wires))


def _both(globs: Sequence[str], follow: _Follow) -> tuple[str, ...]:
    return tuple(name for glob in globs for name in dict.fromkeys((glob, *follow([glob]))))
