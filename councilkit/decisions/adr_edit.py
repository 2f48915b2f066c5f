"""Changing an ADR's status, and nothing else in it. Words that were not understood are never overwritten."""

import re

from councilkit.decisions.adr_outline import Span
from councilkit.decisions.adr_text import AdrText, Slot
from councilkit.decisions.adr_words import UNKNOWN, WAS, label_of, status_in
from councilkit.support.errors import BadInput

_ADDED = r"(?:status: |Status: |:Status: )superseded by [^\r\n]*"


def status_words(read: AdrText) -> str:
    """What `put_back` needs. It is empty where superseding adds a status and replaces none."""
    can_replace = _replaced(read, "superseded by 0", "superseded by 0", keeping=True)
    return _inner(_certain(read)[0]).text if can_replace else ""


def with_status(read: AdrText, words: str, *, linked: str | None = None, keeping: bool = False) -> str:
    """`linked` is the same as Markdown. With `keeping`, whatever stood beside the old status stays."""
    marked = linked if linked and read.outline.markup == "markdown" else words
    if text := _replaced(read, words, marked, keeping=keeping):
        return text
    if AdrText(text := _added(read, words, marked), read.name).status == status_in(words):
        return text
    remedy = f"Write `Status: {words}` there by hand, and run this again."
    raise BadInput(f"Where {read.name or 'the ADR'} gives its status is not clear, so it was not changed. {remedy}")


def _replaced(read: AdrText, words: str, marked: str, *, keeping: bool) -> str | None:
    """With the status in each place that is certain, if the record then says it and is otherwise as it was."""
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
    """As it was before it was superseded."""
    text = read.text
    if not was:
        if read.has_yaml and re.search(rf"(?i)[\r\n]{_ADDED}", text[: read.body_start]):
            return re.sub(rf"(?i)(?:\r\n|\r|\n){_ADDED}", "", text, count=1)
        gap = r"(?:\r\n|\r|\n){2}"
        return re.sub(rf"(?i)(?:\A|(?<=\ufeff)){_ADDED}{gap}|{gap}{_ADDED}", "", text, count=1)
    for slot in reversed(_certain(read)):
        if slot.status == "superseded":
            old = _inner(slot)
            kept = WAS.match(old.text)
            new = kept[1] if kept else _in_case_of(old.text, was) if read.slots[1:] else was
            text = text[: old.start] + new + text[old.start + kept.end() if kept else old.end :]
    return text


def with_amender(read: AdrText, reference: str) -> str:
    """With an `Amended by` line: last in the section on its status, as adr-tools puts it, or else at the end."""
    outline, line = read.outline, f"Amended by {reference}"
    sections = (outline.below(at)[1] for at, one in enumerate(outline.headings) if label_of(one.name) == "status")
    end = next(sections, len(read.text)) if read.form == "section" else len(read.text)
    at = len(read.text[:end].rstrip())
    return read.text[:at] + _newline(read.text) * 2 + line + read.text[at:]


def without_amender(read: AdrText, names: list[str]) -> str:
    """Without the `Amended by` line that leads to one of these names."""
    name = "|".join(map(re.escape, names))
    return re.sub(
        rf"(?:\r\n|\r|\n){{2}}Amended by (?:\[[^\]\r\n]*\]\((?:{name})\)|{name})(?![^\s])", "", read.text, count=1
    )


def _newline(text: str) -> str:
    return found[0] if (found := re.search(r"\r\n|\r|\n", text)) else "\n"


def _certain(read: AdrText) -> list[Slot]:
    """The places that surely hold the status: it was understood, or it is a word or two after a label."""
    return sorted(
        (
            slot
            for slot in read.slots
            if slot.form != "aside"
            and (
                slot.status != UNKNOWN or (slot.form != "cell" and re.fullmatch(r"\W*\w+(?: \w+)?\W*", slot.words.text))
            )
        ),
        key=lambda slot: slot.words.start,
    )


def _inner(slot: Slot) -> Span:
    """Without the emphasis around all of it, or that of a line which opens before the label."""
    words = slot.words
    found = re.fullmatch(r"[*_]*([^*_].*?)[*_]*(?: *\\| \+)?", words.text)
    return words.part(*found.span(1)) if found and not re.search(r"\*|\b_|_\b", found[1]) else words


def _goes_on(read: AdrText, slot: Slot) -> bool:
    return slot.form == "section" and read.text[slot.words.end : slot.words.end + 1] in (".", ",", ";")


def _in_case_of(old: str, new: str) -> str:
    first = next((letter for letter in old if letter.isalpha()), "a")
    return (new[0].upper() if first.isupper() else new[0].lower()) + new[1:]


def _same_blocks(read: AdrText, edited: str) -> bool:
    """Whether a Markdown parser finds the same blocks, with the same code, in the edited record."""
    from markdown_it import MarkdownIt

    parser = MarkdownIt().enable("table").disable("inline")

    def blocks(body: str) -> list[tuple[str, object, str]]:
        return [(one.type, one.map, one.content if one.tag == "code" else "") for one in parser.parse(body)]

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
