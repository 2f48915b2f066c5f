"""All that is needed to judge one edit, as plain data that loads without reading a decision."""

import json
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from councilkit.decisions.rules.rulebook import InForce, Rule, Rulebook
from councilkit.decisions.scope import covered
from councilkit.support.text import text_hash

Scoped = tuple[str, Sequence[Sequence[str]]]  # what to tell whoever edits a file in one of these scopes


class HeldRules(NamedTuple):
    """One rules file. Most edits are far from it, so its rules are built only on demand."""

    decision: str
    file: str
    scope: Sequence[str]
    rules: Sequence[Sequence[Any]]  # the fields of each Rule
    starts: Sequence[str]  # each path that they reach starts with one of these
    only_committed: bool = False  # the work tree has changed or dropped them

    @property
    def version(self) -> str:
        return text_hash(json.dumps([self.scope, self.rules]))

    def in_force(self, records: set[str]) -> InForce:
        book = Rulebook(rules=tuple(map(Rule._make, self.rules)))
        return InForce(self.decision, self.scope, book, self.file, records)


class Digest(NamedTuple):
    rules: list[HeldRules]
    advice: list[Scoped]  # of each accepted decision; those that have directives come first
    unreadable: list[Scoped]  # why a record or a rules file cannot be used
    records: list[str]  # every packet and ADR
    accepted: list[str]  # the files of accepted decisions, with their rules files
    regexes: dict[str, str]  # of the globs above


def said_of(paths: Sequence[str], lines: Iterable[Scoped]) -> list[str]:
    """Those lines whose scopes cover one of the sorted `paths`."""
    return [text for text, scopes in lines if any(covered(scope, paths) for scope in scopes)]
