"""A request's question, and everything that it points at, as a Brief."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from pathlib import Path

from councilkit.briefing.collector import Collector
from councilkit.briefing.criteria import read_criteria
from councilkit.briefing.entries import split_entries
from councilkit.briefing.limits import MAX_OPTION_CHARACTERS, MAX_OPTIONS, MAX_QUESTION_CHARACTERS
from councilkit.briefing.search import plan_search
from councilkit.model.brief import Brief
from councilkit.model.source import Attachment, Source
from councilkit.secrets.guard import Guard
from councilkit.secrets.screening import Screen
from councilkit.support.errors import BadInput, TooLarge, in_field
from councilkit.support.files import repository_root
from councilkit.support.messages import FieldName, Message, say
from councilkit.support.text import fold, one_line, plain, text_hash, unix_lines

MAX_ADDRESSES = 10


@dataclass(kw_only=True)
class Material:
    """The question, and the evidence that it points at."""

    topic: str
    goal: str
    options: Sequence[str]
    current: str
    criteria: Sequence[str]
    urls: Sequence[str]
    language: str
    context: str
    context_files: Sequence[str]
    attachments: Sequence[Attachment]
    images: Sequence[str]
    git_ref: str | None
    search: bool
    search_query: str
    allow_secrets: bool
    cwd: Path
    piped: bytes | None
    confine_to: Sequence[Path] | None


def gather(material: Material, guard: Guard, earlier: Sequence[Source]) -> Brief:
    """Check the question, read and screen its evidence, and make the brief. `earlier` is what was decided before."""
    goal, topic = plain(material.goal).strip(), plain(material.topic).strip()
    if not topic:
        raise BadInput("The topic is empty. Give the question to decide.", field="topic")
    with in_field("options"):
        options = _options(material.options)
    secrets = Screen(guard, allow=material.allow_secrets)
    typed = {
        "goal": [goal],
        "topic": [topic],
        "language": [material.language],
        "search_query": [material.search_query],
        "current": [material.current],
        "options": options,
        "criteria": material.criteria,
        "urls": material.urls,
    }
    for field, texts in typed.items():
        with in_field(field):
            _check_typed(f"the {field}" if field in ("goal", "topic") else Message(FieldName(field)), texts, secrets)
    collected = _collect(material, secrets, earlier)
    # The question is printed and stored all over. A secret that was allowed in it reaches the seats as a source.
    if unmasked := "\n".join(text for text in (goal, topic, *options) if guard.first(text)):
        collected.add(Source(name="the question as typed", kind="text", text=unmasked, sha256=text_hash(unmasked)))
    query, root = material.search_query.strip(), repository_root(material.cwd)
    return Brief(
        goal=guard.mask(goal),
        topic=guard.mask(topic),
        options=_options([guard.mask(option) for option in options]),
        current=one_line(guard.mask(material.current), MAX_OPTION_CHARACTERS),
        criteria=read_criteria([guard.mask(text) for text in material.criteria]),
        addresses=_addresses(material.urls),
        today=date.today().isoformat(),
        repository=guard.mask(one_line(root.name, 100)) if (root / ".git").exists() else "",
        language=one_line(guard.mask(material.language), 60),
        sources=tuple(collected.sources),
        images=tuple(collected.images.values()),
        left_out=tuple(dict.fromkeys(collected.left_out)),
        # Leave to send secrets is for the seats; a search engine has no use for a key.
        search=plan_search(guard.mask(query or topic)) if material.search or query else None,
    )


def _check_typed(name: str, texts: Sequence[str], secrets: Screen) -> None:
    for text in texts:
        if len(text) > MAX_QUESTION_CHARACTERS:
            cause = Message(name, f" is over {MAX_QUESTION_CHARACTERS:,} characters.")
            raise TooLarge(cause, "put the detail in the context")
        secrets.text(name, text)


def _collect(material: Material, secrets: Screen, earlier: Sequence[Source]) -> Collector:
    collector = Collector(material.cwd, material.confine_to, secrets, material.piped)
    if note := unix_lines(material.context).strip().encode(errors="replace").decode():
        with in_field("context"):
            collector.add(Source(name="the owner's context", kind="note", text=note, sha256=text_hash(note)))
    for field, entry in split_entries("context_files", material.context_files, material.cwd):
        with in_field(field):
            collector.take(entry)
    for at, attachment in enumerate(material.attachments):
        with in_field(f"attachments[{at}]"):
            collector.take_attachment(attachment)
    if material.git_ref is not None:
        with in_field("git_ref"):
            collector.take_diff(material.git_ref)
    for field, entry in split_entries("images", material.images, material.cwd):
        with in_field(field):
            collector.take_image(entry)
    for source in earlier:
        collector.add(source)
    return collector


def _options(typed: Sequence[str]) -> tuple[str, ...]:
    options: dict[str, str] = {}
    for option in map(one_line, [typed] if isinstance(typed, str) else typed):
        if not 0 < len(option) <= MAX_OPTION_CHARACTERS:
            raise BadInput(say("Each {options} is a name of 1 to {most} characters.", most=MAX_OPTION_CHARACTERS))
        options.setdefault(fold(option), option)
    if len(options) == 1:
        raise BadInput("One option leaves nothing to choose.", say("give {options} for each choice"))
    if len(options) > MAX_OPTIONS:
        raise BadInput(f"At most {MAX_OPTIONS} options can be voted on.")
    return tuple(options.values())


def _addresses(typed: Sequence[str]) -> tuple[str, ...]:
    addresses = tuple(dict.fromkeys(address.strip().strip("<>") for address in typed))
    if len(addresses) > MAX_ADDRESSES:
        raise TooLarge(f"At most {MAX_ADDRESSES} pages can be fetched.", field="urls")
    for at, address in enumerate(addresses):
        from councilkit.briefing.pages import check_address

        with in_field(f"urls[{at}]"):
            check_address(address)
    return addresses
