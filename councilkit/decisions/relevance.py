"""Which of many decisions bear on a question."""

from collections import Counter
from collections.abc import Sequence
from math import log

from councilkit.decisions.decision import Decision, without_copies
from councilkit.decisions.decisions import Decisions
from councilkit.packets.packet import Packet
from councilkit.repository.map import telling_stems, word_stems

ON_THE_MAP = 8
_IN_THE_TITLE = 3  # times what a word counts in the text


def nearest_decisions(decisions: Sequence[Decision], question: str, paths: Sequence[str], most: int) -> list[Packet]:
    """The `most` nearest: those that govern an attached path, then those that share the question's rare words.

    Ties keep their order, and so does the result.
    """
    asked = word_stems(question)
    titles = [asked & word_stems(f"{one.title} {one.decision or ''} {one.source.front.goal}") for one in decisions]
    texts = [title | asked & word_stems(one.text) for one, title in zip(decisions, titles, strict=True)]
    holders = Counter(stem for text in texts for stem in text)

    def nearness(at: int) -> tuple[bool, float]:
        weights = (
            log(len(texts) / holders[stem]) * (_IN_THE_TITLE if stem in titles[at] else 1) for stem in sorted(texts[at])
        )
        return bool(decisions[at].governed(paths)), sum(weights)

    chosen = sorted(range(len(decisions)), key=nearness, reverse=True)[:most]
    return [decisions[at].source for at in sorted(chosen)]


def bearing_on(decisions: Decisions, question: str, paths: Sequence[str]) -> dict[str, str]:
    """By path, the title and status of the nearest ADRs and accepted packets, with those that govern a path first.

    One that was rejected or replaced is among them, since it says what was tried.
    """
    accepted = [packet for packet in decisions.library.decided()[0] if packet.status == "accepted"]
    every = decisions.as_decisions(without_copies(accepted, decisions.library.adrs()))
    asked = telling_stems(question)

    def nearness(one: Decision) -> tuple[bool, int, int]:
        return bool(one.governed(paths)), len(asked & word_stems(one.title)), len(asked & word_stems(one.text))

    near = [one for one in every if nearness(one) > (False, 0, 1)]  # one word in the text is too little
    names = {packet.name for packet in nearest_decisions(near, question, paths, ON_THE_MAP)}
    chosen = sorted((one for one in near if one.path in names), key=nearness, reverse=True)
    return {one.path: f"{one.title} ({one.status})" for one in chosen}
