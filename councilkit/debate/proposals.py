"""The part of a reply that proposes rules. Code elsewhere proves them; here they are only picked out."""

from collections.abc import Mapping
from math import isfinite
from typing import Any


def proposal_in(data: Mapping[str, Any]) -> dict[str, Any] | None:
    """None if the reply says nothing of rules, not even that there are none."""
    if not data.keys() & {"directives", "rules"} and not data.get("tripwires"):
        return None
    return {key: _frozen(data[key], 5) for key in ("scope", "directives", "rules", "tripwires") if key in data}


def _frozen(value: Any, depth: int) -> Any:
    """Lists become tuples, as everywhere in a record, and what is deeper than any rule is cut off."""
    if isinstance(value, dict):
        return {key: _frozen(item, depth - 1) for key, item in value.items() if depth}
    if isinstance(value, float) and not isfinite(value):  # JSON could not hold it
        return str(value)
    return tuple(_frozen(item, depth - 1) for item in value if depth) if isinstance(value, list) else value
