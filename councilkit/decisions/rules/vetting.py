"""What a model proposes is a claim. It is kept if the reader takes it and its examples hold, and then it is counted."""

import json
import re
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from typing import Any, Literal

from councilkit.decisions.rules.breaches import present
from councilkit.decisions.rules.proving import prove_entry
from councilkit.decisions.rules.reading import RULE_KEYS, TRIPWIRE_KEYS, read_rulebook
from councilkit.decisions.rules.rulebook import (
    MAX_DIRECTIVES,
    InForce,
    Rule,
    Rulebook,
    RuleOrTripwire,
    Unusable,
    terms_of,
)
from councilkit.decisions.rules.tripwires import take_reading
from councilkit.model.proposals import ProposedEntry, ProposedRules
from councilkit.support.text import one_line

MAX_PROPOSED = 20  # rules in one reply, and as many tripwires


def vet(
    proposal: Mapping[str, Any],
    scope: Sequence[str],
    there: Rulebook,
    paths: Sequence[str] | None,
    read: Callable[[str], bytes | None],
) -> ProposedRules:
    """Check the rules that a model proposed, and count each one's matches in `paths`, if those are given.

    `scope` is the decision's own, and `there` is its present rules file.
    """
    own_scope = () if scope or there.scope else _scope(proposal.get("scope"))
    entries, kept = list[ProposedEntry](), list[RuleOrTripwire]()
    for section, fields in _rows(proposal):
        entry = ProposedEntry(id=one_line(str(fields.get("id", "unnamed")), 80), section=section, fields=fields)
        entries.append(entry)
        try:
            kept.append(_checked(entry, there.entries + kept))
        except Unusable as error:
            entry.dropped = re.sub(rf"^(?:rule|tripwire) {re.escape(entry.id)}: ", "", error.cause)
    lines = [one_line(line, 300) for line in _listed(proposal.get("directives")) if isinstance(line, str)]
    directives = [line for line in dict.fromkeys(lines) if line and line not in there.directives]
    room = MAX_DIRECTIVES - len(there.directives)
    proposed = ProposedRules(scope=own_scope, directives=tuple(directives[:room]), entries=tuple(entries))
    if paths is not None:
        book = Rulebook(rules=tuple(rule for rule in kept if isinstance(rule, Rule)))
        in_force = InForce("", scope or there.scope or own_scope, book)
        breaches = Counter(breach.rule for breach in present([in_force], paths, read) if not breach.unchecked)
        for entry, checked in zip(proposed.kept, kept, strict=True):
            if not isinstance(checked, Rule):
                value = take_reading(in_force, checked, {}, paths, read).value
                entry.matches = None if value is None else int(value)
            elif checked.kind != "together_with":
                entry.matches = breaches[checked.id]
                if checked.kind != "forbid_files" and not in_force.reach(checked, paths):
                    entry.note = "no file is in its reach yet"
    return proposed


def _listed(value: Any) -> Sequence[Any]:
    return value if isinstance(value, list | tuple) else [] if value is None else [value]


def _scope(proposed: Any) -> tuple[str, ...]:
    with suppress(Unusable):
        return tuple(glob for glob in _read({"scope": proposed}).scope if not re.search(r"\s|^~", glob))
    return ()


def _rows(proposal: Mapping[str, Any]) -> Iterator[tuple[Literal["rules", "tripwires"], dict[str, Any]]]:
    for row in _listed(proposal.get("rules"))[:MAX_PROPOSED]:
        if isinstance(row, Mapping):
            yield "rules", _only(row, RULE_KEYS)
    for row in _listed(proposal.get("tripwires"))[:MAX_PROPOSED]:
        if isinstance(row, Mapping) and (row.get("count") or row.get("metric")):  # the others are prose
            yield "tripwires", _only({"id": row.get("metric"), **row}, TRIPWIRE_KEYS)


def _only(row: Mapping[str, Any], keys: Sequence[str]) -> dict[str, Any]:
    """A model's row with only these keys, less the empty ones."""
    fields = {key: row[key] for key in keys if row.get(key) not in (None, "", [], (), {})}
    if isinstance(examples := fields.get("examples"), Mapping):
        fields["examples"] = _only(examples, ("bad", "good"))
    if "forbid_code" not in fields:
        fields.pop("language", None)
    return {key: tuple(value) if isinstance(value, list) else value for key, value in fields.items() if value != {}}


def _read(data: Mapping[str, Any]) -> Rulebook:
    return read_rulebook(json.dumps(data, ensure_ascii=False).encode(errors="replace"))  # JSON is YAML


def _checked(entry: ProposedEntry, known: Sequence[RuleOrTripwire]) -> RuleOrTripwire:
    """Raises Unusable if it cannot be read or proved, or repeats one that is `known`."""
    (new,) = _read({entry.section: [entry.fields]}).entries
    for other in known:
        if type(other) is type(new) and (other.id == new.id or _effect(other) == _effect(new)):
            raise Unusable(f"{other.id} is there already, and stays as it is")
    if isinstance(new, Rule) and new.kind == "forbid" and not new.bad:
        raise Unusable("it has no bad example to prove it")
    prove_entry(new)
    return new


def _effect(entry: RuleOrTripwire) -> RuleOrTripwire:
    terms = terms_of(entry)._replace(id="")
    return terms._replace(level="error") if isinstance(terms, Rule) else terms
