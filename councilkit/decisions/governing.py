"""Which decisions govern the paths that a person or an agent names."""

import os
from collections.abc import Sequence
from pathlib import Path
from posixpath import basename
from typing import Any, Literal, NamedTuple

from councilkit.decisions.adr_record import left_out_lines
from councilkit.decisions.amendments import Amendments
from councilkit.decisions.catalog import Catalog
from councilkit.decisions.decision import Decision, date_of
from councilkit.decisions.library import Library
from councilkit.decisions.scope import anchor, covered, tidy
from councilkit.repository.commits import DEEPEN, cut_off_at, is_partial, is_shallow
from councilkit.repository.renames import cannot_follow, is_plain, untraceable
from councilkit.repository.snapshot import Snapshot
from councilkit.support.errors import BadInput
from councilkit.support.files import real, typed_path
from councilkit.support.text import count, one_line


class BlindSpot(NamedTuple):
    """Why a decision may govern more than a shallow or partial clone can show."""

    packet: str
    message: str
    path: str | None = None
    level: Literal["error", "note"] = "error"


class Governing(NamedTuple):
    found: list[tuple[Decision, list[str]]]  # each decision, with the paths that it governs
    unread: list[str]  # why records were left out, each of which might govern them too
    untraceable: list[BlindSpot]
    unseen: list[BlindSpot]
    amendments: Amendments

    def to_json(self) -> list[dict[str, Any]]:
        return [
            {"path": decision.path, "kind": decision.kind, "title": decision.title, "decision": decision.decision}
            | {"date": decision.source.front.date or None, "scope": decision.scope, "governs": governed}
            | {"directives": decision.directives}
            | self.amendments.links(decision.path)
            for decision, governed in self.found
        ]


def governing(library: Library, typed: Sequence[str]) -> Governing:
    """The decisions that govern these typed paths, which need not exist yet. A folder stands for all that is in it."""
    paths, catalog = {_from_root(path, library) for path in typed}, library.catalog(outline=True)
    if folders := [path for path in paths if "*" in path or _is_folder(path, catalog)]:
        paths.update(covered(folders, catalog.tree.names))
    ordered, found, broken = sorted(paths), [], list[str]()
    in_scope = {decision.path: decision.governed(ordered) for decision in catalog.accepted}
    for decision in catalog.accepted:
        together = (decision.source, *catalog.amendments.read_with(decision.source))
        if governed := sorted({path for record in together for path in in_scope.get(record.name, ())}):
            found.append((decision, governed))
        if in_scope[decision.path] or not decision.declared_scope:  # a rules file may be what gives the scope
            broken += [why.placed_in(name) for name, why in decision.unusable.items()]
    found.sort(key=lambda pair: date_of(pair[0].source), reverse=True)
    unread = [*catalog.problems.values(), *broken, *left_out_lines(catalog.adrs)]
    lost = untraceable_scopes(catalog)
    return Governing(found, unread, lost, [] if lost else unseen_moves(catalog), catalog.amendments)


def untraceable_scopes(catalog: Catalog) -> list[BlindSpot]:
    """The scopes whose renames a shallow or partial clone cannot follow. They may govern more than they seem to."""
    if not (is_shallow(catalog.tree.root) or is_partial(catalog.tree.root)):
        return []
    scopes = {one.path: one.followed(one.recorded_scope) for one in catalog.accepted}
    named = [(name, anchor(entry)) for name, scope in scopes.items() for entry in scope if entry[:1] != "!"]
    lost = untraceable(catalog.tree, {path for _, path in named})
    unsure = (move.name for one in catalog.accepted for move in one.left if move.untraceable)
    lost |= {path: cannot_follow(path, "partial") for path in unsure}
    return [BlindSpot(name, lost[path], path) for name, path in dict.fromkeys(named) if path in lost]


def unseen_moves(catalog: Catalog) -> list[BlindSpot]:
    """One note, if decisions are older than a shallow clone's history: a path may have moved, and its name come back.

    Nothing in the clone tells that from a path that never moved, so it fails no check.
    """
    root = catalog.tree.root
    ends = cut_off_at(root, catalog.tree.commit or "HEAD") if catalog.accepted else []
    there = {basename(name) for commit in ends for name in Snapshot.of_commit(root, commit).names}
    older = [
        one.path
        for one in catalog.accepted
        if basename(one.path) in there and any(is_plain(anchor(entry)) for entry in one.recorded_scope)
    ]
    said = f"This shallow clone cannot see whether files moved out of the scope of {count(len(older), 'decision')}."
    return [BlindSpot(name, f"{said} {DEEPEN}", level="note") for name in older[:1]]


def _from_root(typed: str, library: Library) -> str:
    place = Path(os.path.normpath(typed_path(tidy(typed), library.cwd)))
    try:
        return (place if place.is_relative_to(library.root) else real(place)).relative_to(library.root).as_posix()
    except ValueError:
        raise BadInput(f"{one_line(typed)} is outside this repository.", field="paths") from None


def _is_folder(path: str, catalog: Catalog) -> bool:
    """Whether the path is a folder, even one that a sparse checkout omits."""
    return catalog.tree.exists(path) and not os.path.isfile(catalog.tree.root / path)  # noqa: PTH113
