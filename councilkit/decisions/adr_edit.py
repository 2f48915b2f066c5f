"""Changing an ADR's status, and nothing else in it. Words that were not understood are never overwritten."""

import re

from councilkit.decisions.adr_outline import Span
from councilkit.decisions.adr_text import AdrText, Slot
from councilkit.decisions.adr_words import UNKNOWN, WAS, status_in
from councilkit.support.errors import BadInput

_ADDED = r"(?:status: |Status: |:Status: )superseded by [^\r\n]*"  # the line that `_added` writes
_GAP = r"(?:\r\n|\r|\n){2}"


def status_words(read: AdrText) -> str:
    """The words that superseding would replace, for `put_back`. Empty where it would add a status and replace none."""
    can_replace = _replaced(read, "superseded by 0", "superseded by 0", keeping=True)
    return _inner(_certain(read)[0]).text if can_replace else ""


def with_status(read: AdrText, words: str, *, linked: str | None = None, keeping: bool = False) -> str:
    """The text with a new status, which `linked` gives as Markdown. With `keeping`, words beside the old one stay."""
    marked = linked if linked and read.outline.markup == "markdown" else words
    if text := _replaced(read, words, marked, keeping=keeping):
        return text
    if AdrText(text := _added(read, words, marked), read.name).status == status_in(words):
        return text
    remedy = f"Write `Status: {words}` there by hand, and run this again."
    raise BadInput(f"Where {read.name or 'the ADR'} gives its status is not clear, so it was not changed. {remedy}")


def _replaced(read: AdrText, words: str, marked: str, *, keeping: bool) -> str | None:
    """The text with the status in each certain place; None unless it then reads so, and is otherwise as it was."""
    text, slots = read.text, _certain(read)
    for slot in reversed(slots):
        old = _inner(slot)
        new = words if slot.form == "front matter" else marked.replace("|", "\\|") if slot.form == "cell" else marked
        is_plain = old.text.isalpha() and old.text[1:] == _inner(slots[0]).text[1:] and not _goes_on(read, slot)
        if keeping and (slot.status == UNKNOWN or not is_plain):
            new += f" (was {old.text})"
        text = text[: old.start] + _in_case_of(old.text, new) + text[old.end :]
    says_it = slots and AdrText(text, read.name).status == status_in(words)
    return text if says_it and _same_blocks(read, text) else None


def put_back(read: AdrText, was: str) -> str:
    """The text as it was before it was superseded. `was` is what `status_words` gave then."""
    text = read.text
    if not was:
        if read.has_yaml and re.search(rf"(?i)[\r\n]{_ADDED}", text[: read.body_start]):
            return re.sub(rf"(?i)(?:\r\n|\r|\n){_ADDED}", "", text, count=1)
        return re.sub(rf"(?i)(?:\A|(?<=\ufeff)){_ADDED}{_GAP}|{_GAP}{_ADDED}", "", text, count=1)
    for slot in reversed(_certain(read)):
        if slot.status == "superseded":
            old = _inner(slot)
            kept = WAS.match(old.text)
            new = kept[1] if kept else _in_case_of(old.text, was) if read.slots[1:] else was
            text = text[: old.start] + new + text[old.start + kept.end() if kept else old.end :]
    return text


def with_amender(read: AdrText, reference: str) -> str:
    """With an `Amended by` line: last in the section on its status, as adr-tools puts it, or else at the end."""
    sections = read.outline.labelled("status") if read.form == "section" else []
    end = sections[0].below[1] if sections else len(read.text)
    at = len(read.text[:end].rstrip())
    return read.text[:at] + _newline(read.text) * 2 + f"Amended by {reference}" + read.text[at:]


def without_amender(read: AdrText, names: list[str]) -> str:
    """Without the `Amended by` line that leads to one of these names."""
    name = "|".join(map(re.escape, names))
    return re.sub(rf"{_GAP}Amended by (?:\[[^\]\r\n]*\]\((?:{name})\)|{name})(?![^\s])", "", read.text, count=1)


def _newline(text: str) -> str:
    return first[0] if (first := re.search(r"\r\n|\r|\n", text)) else "\n"


def _certain(read: AdrText) -> list[Slot]:
    """The places that surely hold the status: it was understood, or it is a word or two after a label."""
    certain = [
        slot
        for slot in read.slots
        if slot.status != UNKNOWN or (slot.form != "cell" and re.fullmatch(r"\W*\w+(?: \w+)?\W*", slot.words.text))
    ]
    return sorted((slot for slot in certain if slot.form != "aside"), key=lambda slot: slot.words.start)


def _inner(slot: Slot) -> Span:
    """The slot's words without the emphasis around them, which may have opened before the label."""
    bare = re.fullmatch(r"[*_]*([^*_].*?)[*_]*(?: *\\| \+)?", slot.words.text)
    return slot.words.part(*bare.span(1)) if bare and not re.search(r"\*|\b_|_\b", bare[1]) else slot.words


def _goes_on(read: AdrText, slot: Slot) -> bool:
    """Whether the status is only the first clause of a sentence."""
    return slot.form == "section" and read.text[slot.words.end : slot.words.end + 1] in (".", ",", ";")


def _in_case_of(old: str, new: str) -> str:
    first = next((letter for letter in old if letter.isalpha()), "a")
    return (new[0].upper() if first.isupper() else new[0].lower()) + new[1:]


def _same_blocks(read: AdrText, edited: str) -> bool:
    """Whether a Markdown parser finds the same blocks, with the same code, in the edited record."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt().enable("table").disable("inline")

    def blocks(body: str) -> list[tuple[str, object, str]]:
        return [(token.type, token.map, token.content if token.tag == "code" else "") for token in parser.parse(body)]

    return read.outline.markup != "markdown" or blocks(read.body) == blocks(AdrText(edited, read.name).body)


def _added(read: AdrText, words: str, marked: str) -> str:
    """With a status of its own: in the front matter if the record has no other, else under the title."""
    text, newline = read.text, _newline(read.text)
    if read.has_yaml and not read.slots and "status" not in read.keys and not re.search(r": | #", words):
        at = text.rindex(newline, 0, len(text[: read.body_start].rstrip()))
        return f"{text[:at]}{newline}status: {words}{text[at:]}"
    line = f"{':' if read.outline.markup == 'rst' else ''}Status: {marked}"
    above = read.title_heading.end if read.title_heading else read.body_start
    if not above:
        at = len(text) - len(text.removeprefix("\ufeff"))
        return text[:at] + line + newline * 2 + text[at:]
    at = len(text[:above].rstrip("\r\n"))
    return text[:at] + newline * 2 + line + text[at:]
