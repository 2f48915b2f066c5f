"""A packet or an ADR, in the terms that the two share."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from posixpath import basename, dirname
from typing import Literal

from councilkit.decisions.adr_record import Adr
from councilkit.decisions.rules.reading import read_rulebook, rules_file_in
from councilkit.decisions.rules.rulebook import Rulebook, Unusable, is_unedited, rules_path
from councilkit.decisions.scope import anchor, covered, moved, tidy
from councilkit.packets.packet import Packet
from councilkit.repository import renames
from councilkit.repository.departures import Departure, commit_before, departures
from councilkit.repository.worktree import Tree
from councilkit.support.text import one_line


class Decision:
    def __init__(self, source: Packet, tree: Tree) -> None:
        self.source = source  # an Adr, if council did not write it
        self.tree = tree  # where it was read
        self.path = source.name
        self.kind: Literal["packet", "adr"] = "adr" if isinstance(source, Adr) else "packet"
        self.moves: renames.Moves = {}  # the new names of files and folders that were renamed
        self.left: list[Departure] = []  # moves since it was committed, also if the old name is back

    @property
    def files(self) -> list[str]:
        """The decision's file, and the ADR that was filed with it."""
        return [self.path] if self.kind == "adr" or not self.source.front.adr else [self.path, self.source.front.adr]

    @property
    def status(self) -> str:
        """An ADR may also be `deprecated` or `unknown`."""
        return self.source.status

    @property
    def title(self) -> str:
        return self.source.title

    @property
    def decision(self) -> str | None:
        return self.source.choice

    @property
    def headline(self) -> str:
        """Its title, in a short line. A packet's is a question, so it gets its answer; an ADR's says the answer."""
        title = one_line(self.title, 100)
        return (
            f"{title.rstrip('.')} → {one_line(self.decision, 80)}" if self.kind == "packet" and self.decision else title
        )

    @property
    def text(self) -> str:
        """The decision's text, without the front matter and a packet's appendix."""
        return self.source.summary

    @cached_property
    def scope(self) -> list[str]:
        """The globs that it governs today: its recorded scope, with renamed files and folders under their new names."""
        scope = self.followed(self.recorded_scope)
        if self.declared_scope or self.kind == "packet":
            return scope
        # A text may name a file that is still to come, but one in no folder of ours is another project's.
        return [path for path in scope if self.tree.exists(dirname(anchor(path)) or anchor(path))]

    def followed(self, globs: Sequence[str]) -> list[str]:
        """These globs, with the renames that its scope follows. An old name that is there too is kept."""
        if not (self.moves or self.left):
            return list(globs)
        return [name for glob in globs for name in self._places_of(glob)]

    def _places_of(self, glob: str) -> list[str]:
        """This glob after renames. A `!` follows only into a new place, or it would exempt what was there."""
        old, sign = anchor(glob), "!" if glob.startswith("!") else ""
        if not (left := [move for move in self.left if move.name == old and (move.places or move.strays)]):
            return [glob] if sign else moved([glob], self.moves)
        places = [glob] if self.tree.exists(old) else []
        for move in left:
            places += [moved([glob], {old: place})[0] for place in move.places if not (sign and move.merged)]
            places += [sign + move.strays[file] for file in covered([glob.removeprefix("!")], sorted(move.strays))]
        return list(dict.fromkeys(places)) or [glob]

    @cached_property
    def recorded_scope(self) -> list[str]:
        """The scope before any rename: the declared one, else a packet's evidence, or the paths that an ADR names."""
        if self.declared_scope:
            return self.declared_scope
        return self.source.named_scope(self.tree.exists) if isinstance(self.source, Adr) else self.evidence

    @cached_property
    def declared_scope(self) -> list[str]:
        source = self.source
        own = source.declared_scope if isinstance(source, Adr) else [tidy(entry) for entry in source.front.scope]
        return own or [glob for book in self.readable.values() for glob in book.scope]

    @cached_property
    def rulebooks(self) -> dict[str, Rulebook | Unusable]:
        """By name, the rules file beside it and the one beside its ADR: each as it reads, or why it cannot be read."""
        books: dict[str, Rulebook | Unusable] = {}
        for name in filter(self.tree.exists, map(rules_path, self.files)):
            try:
                if not self.overrules(data := rules_file_in(self.tree, name)):
                    books[name] = read_rulebook(data)
            except Unusable as error:
                books[name] = error
        return books

    def overrules(self, rules_file: bytes) -> bool:
        """Whether a rules file is void: it is the chair's unedited proposal, and the team chose another option."""
        return self.kind == "packet" and bool(self.source.front.accepted_option) and is_unedited(rules_file)

    @property
    def readable(self) -> dict[str, Rulebook]:
        return {name: book for name, book in self.rulebooks.items() if isinstance(book, Rulebook)}

    @property
    def unusable(self) -> dict[str, Unusable]:
        return {name: why for name, why in self.rulebooks.items() if isinstance(why, Unusable)}

    @property
    def directives(self) -> list[str]:
        return [line for book in self.readable.values() for line in book.directives]

    @property
    def names(self) -> set[str]:
        """What a waiver may call it."""
        from councilkit.decisions.rules.waivers import decision_names  # `for` has no use for waivers

        return {name for path in self.files for name in decision_names(path)}

    @property
    def evidence(self) -> list[str]:
        """The repository's files that a packet rests on."""
        return list(dict.fromkeys(tidy(row.path) for row in self.source.front.context if row.path and not row.outside))

    def governed(self, paths: Sequence[str]) -> list[str]:
        """Those of the sorted `paths` that it governs."""
        return covered(self.scope, paths) if self.status == "accepted" else []


def as_decisions(sources: Sequence[Packet], tree: Tree) -> list[Decision]:
    """Make a Decision of each packet or ADR, and follow renames in the scopes of those that are accepted."""
    decisions = [Decision(source, tree) for source in sources]
    tree.fetch(rules_path(name) for decision in decisions for name in decision.files)
    accepted = [decision for decision in decisions if decision.status == "accepted"]
    follow_moves(decisions, (entry for decision in accepted for entry in decision.recorded_scope))
    return decisions


def follow_moves(decisions: Sequence[Decision], globs: Iterable[str]) -> None:
    """Let these decisions, all of one tree, know where the paths went that the globs name."""
    if not (anchors := set(map(anchor, globs))):
        return
    tree, folders = decisions[0].tree, {dirname(decision.path) or decision.path for decision in decisions}
    moves, left = renames.follow(tree, anchors), departures(tree, anchors, commit_before(tree, folders))
    for decision in decisions if moves or left else ():
        decision.moves |= moves
        decision.left += [move for move in left if basename(decision.path) in move.file_names]


def without_copies(packets: Sequence[Packet], adrs: Sequence[Adr], *, by_date: bool = True) -> list[Packet]:
    """The packets and ADRs in one list, less each ADR that was filed with a packet. `by_date`: newest first."""
    filed = {packet.front.adr for packet in packets}
    every = [*packets, *(adr for adr in reversed(adrs) if adr.name not in filed)]
    return sorted(every, key=date_of, reverse=True) if by_date else every


def date_of(record: Packet) -> str:
    return record.date if isinstance(record, Adr) else record.front.date
