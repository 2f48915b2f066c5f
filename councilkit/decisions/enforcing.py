"""The rules that are in force, and what `check` says of them and of their tripwires in a whole repository."""

import os
import shlex
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from posixpath import dirname

from councilkit.decisions.catalog import Catalog
from councilkit.decisions.decision import Decision, follow_moves
from councilkit.decisions.finding import Finding, Kind
from councilkit.decisions.rules.breaches import Breach, present
from councilkit.decisions.rules.proving import prove
from councilkit.decisions.rules.rulebook import (
    ENDING,
    MAX_FILE_BYTES,
    InForce,
    MeasuredTripwire,
    Rulebook,
    Unusable,
    rules_path,
)
from councilkit.decisions.rules.tripwires import TripwireReading, take_reading
from councilkit.decisions.scope import anchor
from councilkit.decisions.signoffs import last_words
from councilkit.packets.packet import Packet
from councilkit.repository.worktree import Tree, WorkTree
from councilkit.support.text import fold, one_line

Metrics = Mapping[str, float]


def whole_repository(catalog: Catalog, metrics: Metrics) -> Iterator[Finding]:
    """The findings of all rules and tripwires on the whole repository. A broken rule is debt, so only a warning."""
    standing, broken = proved(catalog.accepted, catalog)
    yield from broken
    yield from stray_rules_files(catalog, catalog.tree.names)
    for breach in present(standing, files_of(catalog.tree) if standing else [], catalog.tree.read):
        if not breach.unchecked or _has_lines(catalog.tree, breach.file):
            yield replace(about_breach(breach), level="warning")
    for reading in readings(standing, catalog.tree, metrics):
        yield from about_reading(reading, catalog.by_name[reading.decision])
    yield from unused_metrics(metrics, standing)


def proved(decisions: Sequence[Decision], catalog: Catalog) -> tuple[list[InForce], list[Finding]]:
    """The rules files whose examples hold, with their globs following renames; and a finding for each of the others."""
    broken = [about_unusable(one.path, name, why) for one in decisions for name, why in one.unusable.items()]
    if not (books := [(one, name, book) for one in decisions for name, book in one.readable.items()]):
        return [], broken
    followed = {anchor(glob) for one in decisions if one.status == "accepted" for glob in one.recorded_scope}
    follow_moves(decisions, (glob for _, _, book in books for glob in places(book) if anchor(glob) not in followed))
    standing = []
    for decision, name, book in books:
        book = widened(book, decision.followed)
        try:
            prove(book)
            standing.append(InForce(decision.path, decision.scope, book, name, catalog.by_name))
        except Unusable as why:
            broken.append(about_unusable(decision.path, name, why))
    return standing, broken


def places(book: Rulebook) -> Iterator[str]:
    """The globs that name files which are meant to exist."""
    yield from (glob for entry in book.entries for glob in entry.within)
    yield from (glob for rule in book.rules if rule.kind == "together_with" for glob in rule.globs)


def widened(book: Rulebook, follow: Callable[[Sequence[str]], list[str]]) -> Rulebook:
    """With each glob under its old name and its new one."""
    return book._replace(
        rules=tuple(
            rule._replace(within=both_names(rule.within, follow), globs=both_names(rule.globs, follow))
            for rule in book.rules
        ),
        tripwires=tuple(wire._replace(within=both_names(wire.within, follow)) for wire in book.tripwires),
    )


def both_names(globs: Sequence[str], follow: Callable[[Sequence[str]], list[str]]) -> tuple[str, ...]:
    return tuple(name for glob in globs for name in dict.fromkeys((glob, *follow([glob]))))


def readings(standing: Iterable[InForce], tree: Tree, metrics: Metrics) -> list[TripwireReading]:
    return [reading_in(tree, in_force, wire, metrics) for in_force in standing for wire in in_force.book.tripwires]


def reading_in(tree: Tree, in_force: InForce, wire: MeasuredTripwire, metrics: Metrics) -> TripwireReading:
    names = files_of(tree) if wire.count else []
    tree.fetch(in_force.reach(wire, names))
    reading = take_reading(in_force, wire, metrics, names, tree.read)
    return replace(reading, uncounted=tuple(path for path in reading.uncounted if _has_lines(tree, path)))


def _has_lines(tree: Tree, path: str) -> bool:
    """Whether the path leads to a file with content, unlike a submodule or a broken link."""
    return os.path.isfile(tree.root / path) if isinstance(tree, WorkTree) else tree.is_file(path)  # noqa: PTH113


def files_of(tree: Tree) -> list[str]:
    """The tree's files, sorted. Where git cannot list them the folders are walked, so no rule passes unchecked."""
    if not isinstance(tree, WorkTree) or tree.listed is not None:
        return tree.names
    from councilkit.repository.folders import walk

    return sorted(path.relative_to(tree.root).as_posix() for path in walk(tree.root, ("**",), tree.root))


def about_breach(breach: Breach) -> Finding:
    kind: Kind = "unread" if breach.unchecked else "rule"
    message = f"{breach.rule}: {breach.message}"
    return Finding(breach.decision, kind, message, breach.file, level=breach.level, line=breach.line, rule=breach.rule)


def about_unusable(decision: str, rules_file: str, why: Unusable) -> Finding:
    return Finding(decision, "broken", why.placed_in(rules_file), rules_file, line=why.line)


def about_reading(reading: TripwireReading, record: Packet) -> Iterator[Finding]:
    wire, decision = reading.tripwire, reading.decision
    finding = Finding(decision, "tripwire", "", reading.file, line=wire.line, rule=wire.id, value=reading.value)
    if reading.value is None:
        yield replace(finding, kind="unwatched", level="note", message=f"{wire.id} is unwatched: {reading.said}")
    elif reading.crossed:
        reopen = shlex.join(["council", "--supersedes", decision, "--topic", one_line(record.title, 200)])
        dissents = "; ".join(_dissents(record)) or "none"
        fired = f"tripwire {wire.id} has fired: {reading.said}. {wire.action.rstrip('.')}."
        yield replace(finding, message=f"{fired} Dissents on record: {dissents}. To reopen it: {reopen}")
    for path in reading.uncounted:
        why = f"{path} is over the limit of {MAX_FILE_BYTES // 2**20} MB or cannot be read"
        yield Finding(
            decision, "unread", f"{why}, so tripwire {wire.id} did not count it", path, level="warning", rule=wire.id
        )


def _dissents(record: Packet) -> Iterator[str]:
    for seat in record.front.seats:
        if seat.final and fold(seat.final) != fold(record.choice or ""):
            yield f"{seat.role} voted {one_line(seat.final, 100)}"
    for row in last_words(record):
        if row.action == "object":
            yield f"{one_line(row.by, 100)} objected: {one_line(row.note, 200)}"


def unused_metrics(metrics: Metrics, standing: Sequence[InForce]) -> Iterator[Finding]:
    """A warning if no tripwire reads any of the given metrics, since a name is then probably misspelt."""
    wanted = {wire.metric for in_force in standing for wire in in_force.book.tripwires}
    if metrics and not wanted & metrics.keys():
        message = f"no tripwire in force reads {one_line(', '.join(metrics), 200)}"
        yield Finding(standing[0].decision if standing else ".", "unwatched", message, level="warning")


def stray_rules_files(catalog: Catalog, names: Iterable[str]) -> Iterator[Finding]:
    """A finding for each rules file that lies among the decisions and belongs to none of them."""
    read = {rules_path(name) for name in (*catalog.by_name, *catalog.problems)}
    folders = set(map(dirname, read))
    for name in names:
        if name.lower().endswith((ENDING, ".rules.yml")) and name not in read and dirname(name) in folders:
            why = f"{name} is not read: a rules file has its decision's name, with the ending {ENDING}."
            yield Finding(name, "broken", why)
