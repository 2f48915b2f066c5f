"""The owner's criteria, as they are typed: `Latency=3`, or `Latency` for a weight of 1."""

import re
from collections.abc import Sequence

from councilkit.support.errors import BadInput
from councilkit.support.messages import say
from councilkit.support.text import fold, one_line

MAX_CRITERIA = 10
_NUMBER = r"\d{1,6}(?:[.,]\d{1,6})?|\.\d{1,6}"


def read_criteria(typed: Sequence[str]) -> dict[str, float]:
    weights: dict[str, tuple[str, float]] = {}
    # A comma parts two criteria only after a weight, since a name may have commas of its own.
    for text in (part for each in typed for part in re.split(r"(?<=\d)\s*[,;](?=\D[^=]*=)", each)):
        weighted = re.fullmatch(rf"(.*?)\s*[=:]\s*({_NUMBER})\s*%?[,;]?", one_line(text))
        name, weight = (weighted[1], float(weighted[2].replace(",", "."))) if weighted else (one_line(text), 1.0)
        if not (0 < len(name) <= 100 and weight) or re.search(r"(?<![<>])=", name):
            cause = "{criteria} takes a short name, and may add a weight above 0, as in Latency=3; not '{text}'."
            raise BadInput(say(cause, text=one_line(text, 120)), field="criteria")
        if weights.setdefault(fold(name), (name, weight))[1] != weight:
            raise BadInput(say("{criteria} gives {name} two weights.", name=name), field="criteria")
    if len(weights) > MAX_CRITERIA:
        raise BadInput(f"At most {MAX_CRITERIA} criteria can be scored.", field="criteria")
    return {name: int(weight) if weight.is_integer() else weight for name, weight in weights.values()}
