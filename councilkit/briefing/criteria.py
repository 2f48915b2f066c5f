"""The owner's criteria, as they are typed: `Latency=3`, `Latency x3`, or `Latency` for a weight of 1."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

from councilkit.support.errors import BadInput
from councilkit.support.messages import say
from councilkit.support.text import fold, one_line

MAX_CRITERIA = 10
_NUMBER = r"(?:\d{1,6}(?:[.,]\d{1,6})?|\.\d{1,6})"
_SMALL = r"(?:10|\d(?:[.,]\d{1,6})?)"  # after a letter x, a larger number may be a name: x86
_WEIGHTED = [
    re.compile(pattern, re.IGNORECASE)
    for pattern in (
        rf"(?P<name>.*?)[ (\[]+weight(?:ed| of)? ?[=:x×]? ?(?P<weight>{_NUMBER}) ?%?[)\]]?",
        rf"(?P<name>.*?)(?<![<>])[=:×✕*] ?[x×]? ?(?P<weight>{_NUMBER}) ?[%x×]?",
        rf"(?P<name>.*?)[ (\[]+[x×] ?(?P<weight>{_SMALL})[)\]]?",
        rf"(?P<name>.*?)[ (\[]+(?P<weight>{_SMALL}) ?[x×][)\]]?",
        rf"(?P<weight>{_SMALL}) ?[x×*] (?P<name>[^=]+)",
    )
]
# A last number may be a weight (`Cost 3`) or a part of the name (`SOC 2`). After < or > it is only a bound.
_DOUBTFUL = re.compile(
    r"(?P<name>.*?[^<>≤≥=\s])(?:[ (\[:]+[-–—@]?| ?(?:->|→|\^)) ?[x×]?"
    r"(?P<weight>\d[\d.,]*)(?:/\d+)? ?(?:[%x×]|points?|pts|times)?[)\]]?\.?",
    re.IGNORECASE,
)
_COMMA = re.compile(r"((?:;|,(?!\d)) ?)")


def read_criteria(typed: Sequence[str]) -> dict[str, float]:
    weights: dict[str, tuple[str, float]] = {}
    for text in (part for each in typed for part in _parts(one_line(each, 2000))):
        name, weight = _weighted(text) or (_unweighted(text), 1.0)
        if not (0 < len(name) <= 100 and weight) or re.search(r"(?<![<>])=", name):
            cause = "{criteria} takes a short name, and may add a weight above 0, as in Latency=3; not '{text}'."
            raise BadInput(say(cause, text=one_line(text, 120)), field="criteria")
        if weights.setdefault(fold(name), (name, weight))[1] != weight:
            raise BadInput(say("{criteria} gives {name} two weights.", name=name), field="criteria")
    if len(weights) > MAX_CRITERIA:
        raise BadInput(f"At most {MAX_CRITERIA} criteria can be scored.", field="criteria")
    return {name: int(weight) if weight.is_integer() else weight for name, weight in weights.values()}


def _parts(line: str) -> Iterator[str]:
    """Split a line at each comma that follows a weight. Other commas belong to a name."""
    text, *rest = _COMMA.split(line)
    for comma, following in zip(rest[::2], rest[1::2], strict=True):
        if _weighted(text) or _DOUBTFUL.fullmatch(text):
            yield text
            text = following
        else:
            text += comma + following
    if text or not rest:
        yield text


def _weighted(text: str) -> tuple[str, float] | None:
    for pattern in _WEIGHTED:
        if match := pattern.fullmatch(text):
            return match["name"].strip(" ,"), float(match["weight"].replace(",", "."))
    return None


def _unweighted(text: str) -> str:
    """The text as a name, unless its last number may be a weight."""
    if match := _DOUBTFUL.fullmatch(unicodedata.normalize("NFKC", text)):
        cause = "{criteria}: is the number in '{text}' a weight? If so, write {name}={weight}. If not, write {text}=1."
        values = {"text": one_line(text, 120), "name": one_line(match["name"], 120), "weight": match["weight"]}
        raise BadInput(say(cause, **values), field="criteria")
    return text
