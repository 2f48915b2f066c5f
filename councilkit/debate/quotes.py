"""Looking quotes up in the brief."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import cache

from councilkit.model.brief import Brief
from councilkit.model.debate import Quote
from councilkit.model.places import place
from councilkit.model.source import Source
from councilkit.support.quoting import Quotable, is_evidence
from councilkit.support.text import one_line, squash

_LINE_NUMBER = re.compile(r"(?<!\S)([0-9]{1,9})\|(?: |$)")


def check_quotes(claimed: Iterable[tuple[str, str]], brief: Brief) -> tuple[Quote, ...]:
    """Each distinct quote once, with the roles that gave it. One too short to be evidence is left out."""
    readings = [(source, reading) for source in brief.evidence for reading in _readings(source)]
    question = [Quotable(text, "") for text in (brief.goal, brief.topic, *brief.options)]
    answers = [Quotable(answer, "") for _, answer in (brief.earlier.answers if brief.earlier else ())]
    others = {"the question": question, "the owner's answers": answers} | {
        f"the output of experiment {run.id}": [Quotable(side.output, "") for side in (run, run.before) if side]
        for run in brief.experiments
    }

    @cache
    def look_up(text: str) -> Quote:
        for line_of in (Quotable.line_as_written, Quotable.line_as_read):  # an exact match anywhere comes first
            for wording in filter(is_evidence, (text, *_unnumbered(text))):
                for source, reading in readings:
                    if (line := line_of(reading, wording)) is not None:
                        return Quote(text=wording, roles=(), found=place(source, line), path=source.path)
                for where, parts in others.items():
                    if any(line_of(part, wording) is not None for part in parts):
                        return Quote(text=wording, roles=(), found=where, path=None)
        return Quote(text=text, roles=(), found=None, path=None)

    checked: dict[str, Quote] = {}
    for role, text in claimed:
        if is_evidence(text):
            quote = look_up(one_line(text))
            first = checked.get(key := squash(quote.text), quote)
            checked[key] = replace(first, roles=tuple(dict.fromkeys((*first.roles, role))))
    return tuple(checked.values())


def _unnumbered(quote: str) -> Iterator[str]:
    """The quote without line numbers such as `12| `. They count up by one, unlike a table's figures."""
    numbers = list(_LINE_NUMBER.finditer(quote))
    for at, first in enumerate(numbers[:3]):
        parts, start, expected = [], 0, int(first[1])
        for number in numbers[at:]:
            if int(number[1]) == expected:
                parts.append(quote[start : number.start()])
                start, expected = number.end(), expected + 1
        yield one_line("".join([*parts, quote[start:]]))


def _readings(source: Source) -> Iterator[Quotable]:
    """The texts in which to look for a quote from this source. Their line numbers all agree."""
    if source.kind == "diff":  # also the code after the change and before it, without the patch's marks
        after, before = (re.sub(marks, "", source.text) for marks in (r"(?m)^(?:\+|-.*)", r"(?m)^(?:-|\+.*)"))
        yield from (Quotable(text, "changes.diff") for text in (source.text, after, before))
    else:
        yield Quotable(source.text, source.path or (source.name if source.kind == "text" else ""))
