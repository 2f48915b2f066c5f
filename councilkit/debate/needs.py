"""What the seats that are not ready would find out first, with each thing listed once."""

import re
from collections.abc import Iterable, Sequence

from councilkit.model.debate import Round
from councilkit.support.text import fold

_FILLER = frozenset(re.findall(r"\w+", "a an the of on in at for to by per and our its their is are what actual real"))


def needs_of(rounds: Sequence[Round]) -> tuple[str, ...]:
    """What the seats said that they need, in the last vote."""
    last = next((heard.speeches for heard in reversed(rounds) if heard.voted), ())
    return distinct(need for said in last if said.ballot and not said.ballot.ready for need in said.ballot.needs)


def distinct(needs: Iterable[str]) -> tuple[str, ...]:
    """The needs, less any whose words are all in another. Synonyms are left to the chair."""
    by_words: dict[frozenset[str], str] = {}
    for need in needs:
        by_words.setdefault(_words(need), need)
    covered = {words for words in by_words for other in by_words if len(words) > 1 and words < other}
    return tuple(need for words, need in by_words.items() if words not in covered)


def _words(need: str) -> frozenset[str]:
    words = set(re.findall(r"\w+[+#]*", re.sub(r"['’]s\b", "", need.casefold()))) - _FILLER
    return frozenset(word.removesuffix("s") for word in words or [fold(need)])
