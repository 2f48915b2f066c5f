"""All that is needed to judge one edit, as plain data that loads without reading a decision."""

import json
from collections.abc import Sequence
from typing import Any, NamedTuple

from councilkit.decisions.rules.rulebook import InForce, Rule, Rulebook
from councilkit.decisions.scope import REGEXES, covered
from councilkit.support.text import text_hash


class Advice(NamedTuple):
    """What an accepted decision tells whoever edits a file in its scope."""

    decision: str
    headline: str
    directives: Sequence[str]
    scopes: Sequence[Sequence[str]]  # its own, and those of the decisions that are read with it


class HeldRules(NamedTuple):
    decision: str
    file: str
    scope: Sequence[str]
    rules: Sequence[dict[str, Any]]  # the fields of each Rule
    starts: Sequence[str]  # each path that they reach starts with one of these
    only_committed: bool  # the work tree has changed or dropped them

    @property
    def version(self) -> str:
        return text_hash(json.dumps([self.scope, self.rules]))

    def in_force(self, records: set[str]) -> InForce:
        book = Rulebook(rules=tuple(Rule(**fields) for fields in self.rules))
        return InForce(self.decision, self.scope, book, self.file, records)


class Unreadable(NamedTuple):
    why: str
    scope: Sequence[str]  # what it may govern


class Digest(NamedTuple):
    advice: list[Advice]
    rules: list[HeldRules]
    unreadable: list[Unreadable]
    records: list[str]  # every packet and ADR
    accepted: list[str]  # the files of accepted decisions, with their rules files
    regexes: dict[str, str]  # of the globs above

    @classmethod
    def from_json(cls, data: dict[str, Any]) -> "Digest":
        rows = {"advice": Advice, "rules": HeldRules, "unreadable": Unreadable}
        REGEXES.update(data["regexes"])
        typed: dict[str, Any] = {name: [kind(*row) for row in data[name]] for name, kind in rows.items()}
        return cls(**data | typed)

    def advice_on(self, paths: Sequence[str]) -> list[Advice]:
        """For these sorted paths. Decisions that have directives come first."""
        found = [one for one in self.advice if any(covered(scope, paths) for scope in one.scopes)]
        return sorted(found, key=lambda one: not one.directives)
