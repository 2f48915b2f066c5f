"""Which of many decisions bear on a question."""

import re
from collections import Counter
from collections.abc import Sequence
from math import log

from councilkit.decisions.decision import Decision
from councilkit.packets.packet import Packet

_IN_THE_TITLE = 3  # times what a word counts in the text


def nearest_decisions(decisions: Sequence[Decision], question: str, paths: Sequence[str], most: int) -> list[Packet]:
    """First those that govern an attached path, then by the rare words that they share with the question.

    Ties keep their order, and so does the result.
    """
    asked = _stems(question)
    titles = [asked & _stems(f"{one.title} {one.decision or ''} {one.source.front.goal}") for one in decisions]
    texts = [title | asked & _stems(one.text) for one, title in zip(decisions, titles, strict=True)]
    holders = Counter(stem for text in texts for stem in text)

    def nearness(at: int) -> tuple[bool, float]:
        weights = (
            log(len(texts) / holders[stem]) * (_IN_THE_TITLE if stem in titles[at] else 1) for stem in sorted(texts[at])
        )
        return bool(decisions[at].governed(paths)), sum(weights)

    chosen = sorted(range(len(decisions)), key=nearness, reverse=True)[:most]
    return [decisions[at].source for at in sorted(chosen)]


def _stems(text: str) -> set[str]:
    """The starts of its words. A script with no spaces has pairs of characters instead."""
    words = re.findall(r"[^\W_]{3,}", text.casefold())
    return {word.removesuffix("s")[:6] for word in words} | set(re.findall("(?=([\u3040-\u9fff]{2}))", text))
