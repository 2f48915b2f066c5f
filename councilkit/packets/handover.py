"""The last section of a packet: what `continue` and `eval` need of its debate, as data."""

import html
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from councilkit.model.brief import Brief
from councilkit.model.debate import Ballot, Speech
from councilkit.model.experiments import Experiment
from councilkit.model.exploring import Found, Served
from councilkit.model.record import Record
from councilkit.packets.markdown import inline, literal
from councilkit.packets.packet import Packet
from councilkit.packets.render import role_title
from councilkit.packets.sections import Section, sections, text_under
from councilkit.support.errors import BadInput
from councilkit.support.jsonable import read_as, without_defaults
from councilkit.support.text import one_line

TITLE = "Data for continuing"
QUESTIONS = "Open questions for the decision owner"
_BLOCK = re.compile(r"(?ms)^(?:```|~~~) ?json[ \t]*\n(.*?)^(?:```|~~~)[^\n]*")


@dataclass(kw_only=True)
class Lookup:
    """A search or a listing that seats asked of the repository, and what it showed."""

    request: str
    asked_by: tuple[str, ...]
    listing: str
    files: tuple[str, ...] = ()  # those whose lines it holds


@dataclass(kw_only=True)
class WebResult:
    title: str
    url: str
    excerpt: str


@dataclass(kw_only=True)
class Handover:
    context: str = ""  # the owner's
    web: tuple[WebResult, ...] = ()
    lookups: tuple[Lookup, ...] = ()
    experiments: tuple[Experiment, ...] = ()
    positions: tuple[Speech, ...] = ()  # each member's last
    recommendation: str = ""
    questions: tuple[str, ...] = ()
    from_text: bool = False  # the packet has no such section, so this is what its Markdown still shows

    @property
    def experiments_served(self) -> tuple[Served, ...]:
        """The earlier experiments, to show again. None counts as reproduced, since the code may have changed."""
        served = []
        for number, run in enumerate(self.experiments, 1):
            doubt = "it must be asked for again" if run.reproduces else run.doubt
            earlier = replace(run, id=f"E{number}", earlier=True, reproduces=False, doubt=doubt)
            served.append(Found(request=f"run {run.claim}", asked_by=run.asked_by, experiment=earlier))
        return (tuple(served),) if served else ()


def handover_of(record: Record, brief: Brief, web: Sequence[Mapping[str, str]], carried: Sequence[Lookup]) -> Handover:
    """The data of a finished debate. `carried` has the lookups that it took over from an earlier round."""
    positions = []
    for seat in record.seats:
        own = [speech for heard in record.rounds for speech in heard.speeches if speech.role == seat.role]
        if own:
            last = next((speech for speech in reversed(own) if speech.ballot), own[-1])
            ballot = last.ballot and replace(last.ballot, option=seat.final or last.ballot.option, quotes=(), scores={})
            positions.append(Speech(role=seat.role, prose=last.prose, ballot=ballot, cut=last.cut))
    # The packet is committed here, so it keeps no lines of a folder elsewhere.
    rounds = brief.served[1 if carried else 0 :] if brief.exploring and brief.exploring.in_project else ()
    lookups = [
        Lookup(request=found.request, asked_by=found.asked_by, listing=found.listing, files=found.files)
        for served in rounds
        for found in served
        if found.listing
    ]
    return Handover(
        context=record.owner_context,
        web=tuple(WebResult(title=row["title"], url=row["url"], excerpt=row["excerpt"]) for row in web),
        lookups=(*carried, *lookups),
        experiments=record.experiments,
        positions=tuple(positions),
        recommendation=record.recommendation if record.chair else "",
        questions=record.open_questions,
    )


def as_section(handover: Handover) -> str:
    """The handover as a section of fenced JSON. HTML and links are escaped, for renderers that ignore fences."""
    data = json.dumps(without_defaults(handover), indent=1, ensure_ascii=False)
    data = data.replace("<", "\\u003c").replace("](", "]\\u0028")
    return f"\n### {TITLE}\n\n```json\n{data}\n```\n"


def read_handover(packet: Packet) -> Handover:
    parts = sections(packet.body)
    if not (data := _BLOCK.search(text_under(parts, TITLE))):
        return _from_text(packet, parts)
    try:
        return read_as(Handover, json.loads(data[1]))
    except (ValueError, RecursionError) as error:
        cause = f"{packet.name}: the JSON under '{TITLE}' is damaged ({one_line(str(error), 100)})."
        raise BadInput(cause, "restore it", "delete that section") from None


def without_handover(parts: list[Section]) -> list[Section]:
    """The sections without the handover's data. What a person wrote beside it stays, under "Notes"."""
    kept = [
        Section(3, "Notes", _BLOCK.sub("", part.text, count=1)) if one_line(part.title) == TITLE else part
        for part in parts
    ]
    return [part for part, was in zip(kept, parts, strict=True) if part is was or part.text.strip()]


def open_questions(packet: Packet) -> list[str]:
    """The packet's open questions: the chair's, or the list in the body if a person has edited that."""
    asked, written = read_handover(packet).questions, text_under(sections(packet.body), QUESTIONS)
    items = re.split(r"(?m)^(?:[-*+]|\d+[.)]) +", written)[1:]
    listed = [one_line(_plain(item.partition("\n\n")[0])) for item in items]
    is_edited = written and listed != [one_line(_plain(inline(question))) for question in asked]
    return listed if is_edited else list(map(one_line, asked))


def _plain(markdown: str) -> str:
    return html.unescape(re.sub(r"\\([!-/:-@\[-`{-~])", r"\1", markdown)).strip()


def _from_text(packet: Packet, parts: list[Section]) -> Handover:
    """Rebuild a handover from the Markdown of an older packet that has none."""
    context = re.search(r"(?s)\*\*The owner's context:\*\* (.*?)(?:\n\n|\Z)", text_under(parts, "The brief"))
    return Handover(
        context=_plain(context[1]) if context else "",
        positions=tuple(_position(parts, seat.role, seat.final) for seat in packet.front.seats),
        recommendation=html.unescape(text_under(parts, "Recommendation").strip()),
        from_text=True,
    )


def _position(parts: list[Section], role: str, vote: str | None) -> Speech:
    """A seat's last speech with a vote, as the appendix shows it."""
    named = re.compile(rf"{re.escape(literal(role_title(role)))}(?:, .*| \(.*)?")
    own = [part for part in parts if named.fullmatch(part.title)]
    voted = [part for part in own if "> **Vote:**" in part.text] or [Section(0, "", "")]
    last = next((part for part in voted if "after the answers" in part.title), voted[-1])  # the newest comes first
    prose, _, ballot = last.text.rpartition("> **Vote:**")
    prose = prose.strip() or (own[0].text if own else text_under(parts, "Answer"))
    said = dict(re.findall(r"(?m)^> \*\*([^*]+):\*\* (.*)", ballot))
    objection, would_change = said.get("Objection") or said.get("Against the rest", ""), said.get("Would change if", "")
    cast = None if vote is None else Ballot(option=vote, objection=_plain(objection), would_change=_plain(would_change))
    return Speech(role=role, prose=html.unescape(prose).strip(), ballot=cast)
