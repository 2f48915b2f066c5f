"""Changing an ADR's status, and nothing else in it. Words that were not understood are never overwritten."""

import re

from councilkit.decisions.adr_outline import Span
from councilkit.decisions.adr_text import AdrText, Slot
from councilkit.decisions.adr_words import UNKNOWN, WAS, status_in
from councilkit.support.errors import BadInput

_ADDED = r"(?:status: |Status: |:Status: )superseded by [^\r\n]*"  # the line that `_added` writes
_GAP = r"(?:\r\n|\r|\n){2}"


def status_words(record: AdrText) -> str:
    """The words that superseding would replace, for `put_back`. Empty where it would add a status and replace none."""
    can_replace = _replaced(record, "superseded by 0", "superseded by 0", keeping=True)
    return _inner(_certain(record)[0]).text if can_replace else ""


def with_status(record: AdrText, words: str, *, linked: str | None = None, keeping: bool = False) -> str:
    """The text with a new status, which `linked` gives as Markdown. With `keeping`, words beside the old one stay."""
    marked = linked if linked and record.outline.markup == "markdown" else words
    if text := _replaced(record, words, marked, keeping=keeping):
        return text
    if AdrText(text := _added(record, words, marked), record.name).status == status_in(words):
        return text
    remedy = f"Write `Status: {words}` there by hand, and run this again."
    raise BadInput(f"Where {record.name or 'the ADR'} gives its status is not clear, so it was not changed. {remedy}")


def _replaced(record: AdrText, words: str, marked: str, *, keeping: bool) -> str | None:
    """The text with the status in each certain place; None unless it then reads so, and is otherwise as it was."""
    text, slots = record.text, _certain(record)
    for slot in reversed(slots):
        old = _inner(slot)
        new = words if slot.form == "front matter" else marked.replace("|", "\\|") if slot.form == "cell" else marked
        is_plain = old.text.isalpha() and old.text[1:] == _inner(slots[0]).text[1:] and not _goes_on(record, slot)
        if keeping and (slot.status == UNKNOWN or not is_plain):
            new += f" (was {old.text})"
        text = text[: old.start] + _in_case_of(old.text, new) + text[old.end :]
    says_it = slots and AdrText(text, record.name).status == status_in(words)
    return text if says_it and _same_blocks(record, text) else None


def put_back(record: AdrText, was: str) -> str:
    """The text as it was before it was superseded. `was` is what `status_words` gave then."""
    text = record.text
    if not was:
        if record.has_yaml and re.search(rf"(?i)[\r\n]{_ADDED}", text[: record.body_start]):
            return re.sub(rf"(?i)(?:\r\n|\r|\n){_ADDED}", "", text, count=1)
        return re.sub(rf"(?i)(?:\A|(?<=\ufeff)){_ADDED}{_GAP}|{_GAP}{_ADDED}", "", text, count=1)
    for slot in reversed(_certain(record)):
        if slot.status == "superseded":
            old = _inner(slot)
            kept = WAS.match(old.text)
            new = kept[1] if kept else _in_case_of(old.text, was) if record.slots[1:] else was
            text = text[: old.start] + new + text[old.start + kept.end() if kept else old.end :]
    return text


def with_amender(record: AdrText, reference: str) -> str:
    """The ADR's text plus an `Amended by` line: last in its status section, as adr-tools does, or else at the end."""
    sections = record.outline.labelled("status") if record.form == "section" else []
    end = sections[0].below[1] if sections else len(record.text)
    at = len(record.text[:end].rstrip())
    return record.text[:at] + _newline(record.text) * 2 + f"Amended by {reference}" + record.text[at:]


def without_amender(record: AdrText, names: list[str]) -> str:
    """The ADR's text without the `Amended by` line that leads to one of these names."""
    name = "|".join(map(re.escape, names))
    return re.sub(rf"{_GAP}Amended by (?:\[[^\]\r\n]*\]\((?:{name})\)|{name})(?![^\s])", "", record.text, count=1)


def _newline(text: str) -> str:
    return first[0] if (first := re.search(r"\r\n|\r|\n", text)) else "\n"


def _certain(record: AdrText) -> list[Slot]:
    """The places that surely hold the status: it was understood, or it is a word or two after a label."""
    certain = [
        slot
        for slot in record.slots
        if slot.status != UNKNOWN or (slot.form != "cell" and re.fullmatch(r"\W*\w+(?: \w+)?\W*", slot.words.text))
    ]
    return sorted((slot for slot in certain if slot.form != "aside"), key=lambda slot: slot.words.start)


def _inner(slot: Slot) -> Span:
    """The slot's words without the emphasis around them, which may have opened before the label."""
    bare = re.fullmatch(r"[*_]*([^*_].*?)[*_]*(?: *\\| \+)?", slot.words.text)
    return slot.words.part(*bare.span(1)) if bare and not re.search(r"\*|\b_|_\b", bare[1]) else slot.words


def _goes_on(record: AdrText, slot: Slot) -> bool:
    """Whether the status is only the first clause of a sentence."""
    return slot.form == "section" and record.text[slot.words.end : slot.words.end + 1] in (".", ",", ";")


def _in_case_of(old: str, new: str) -> str:
    first = next((letter for letter in old if letter.isalpha()), "a")
    return (new[0].upper() if first.isupper() else new[0].lower()) + new[1:]


def _same_blocks(record: AdrText, edited: str) -> bool:
    """Whether a Markdown parser finds the same blocks, with the same code, in the edited record."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt().enable("table").disable("inline")

    def blocks(body: str) -> list[tuple[str, object, str]]:
        return [(token.type, token.map, token.content if token.tag == "code" else "") for token in parser.parse(body)]

    return record.outline.markup != "markdown" or blocks(record.body) == blocks(AdrText(edited, record.name).body)


def _added(record: AdrText, words: str, marked: str) -> str:
    """The ADR's text with a new status added: in the front matter if it has no other, else under the title."""
    text, newline = record.text, _newline(record.text)
    if record.has_yaml and not record.slots and "status" not in record.keys and not re.search(r": | #", words):
        at = text.rindex(newline, 0, len(text[: record.body_start].rstrip()))
        return f"{text[:at]}{newline}status: {words}{text[at:]}"
    line = f"{':' if record.outline.markup == 'rst' else ''}Status: {marked}"
    above = record.title_heading.end if record.title_heading else record.body_start
    if not above:
        at = len(text) - len(text.removeprefix("\ufeff"))
        return text[:at] + line + newline * 2 + text[at:]
    at = len(text[:above].rstrip("\r\n"))
    return text[:at] + newline * 2 + line + text[at:]
