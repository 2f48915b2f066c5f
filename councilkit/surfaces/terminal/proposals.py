"""Proposed rules, in words."""

from collections.abc import Iterator

from councilkit.model.proposals import ProposedRules
from councilkit.support.text import count, one_line


def describe_proposal(proposed: ProposedRules) -> str:
    return "\n  ".join(one_line(line, 500) for line in _lines(proposed))


def _lines(proposed: ProposedRules) -> Iterator[str]:
    nothing = f"nothing written: {proposed.unwritten}" if proposed.unwritten else "nothing to add"
    yield proposed.file or f"{proposed.decision or 'Rules'}: {nothing}"
    if proposed.scope:
        yield f"scope: {', '.join(proposed.scope)}"
    yield from (f"directive: {line}" for line in proposed.directives)
    for entry in proposed.entries:
        name = f"{entry.section.removesuffix('s')} {entry.id}"
        if entry.dropped:
            yield f"dropped {name}: {entry.dropped}"
        else:
            today = "" if entry.matches is None else f"{count(entry.matches, 'match', 'matches')} today"
            facts = "; ".join(filter(None, [today, entry.note]))
            yield f"{name}: {entry.fields.get('message') or entry.fields['action']}" + (f" ({facts})" if facts else "")
