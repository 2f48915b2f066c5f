"""What a new debate is told about earlier ones."""

from collections.abc import Sequence
from dataclasses import dataclass

from councilkit.debate.prompts import render
from councilkit.engine.decisions import Decisions
from councilkit.model.request import Request
from councilkit.model.source import Source
from councilkit.packets.library import Packet
from councilkit.packets.lifecycle import standing_successor
from councilkit.support.errors import BadInput, in_field
from councilkit.support.messages import say
from councilkit.support.text import one_line, plain, text_hash

MAX_PRIOR = 20
MAX_CONVERSATION = 5


@dataclass
class Memory:
    sources: list[Source]
    prior: list[str]
    goal: str
    follows: str | None
    supersedes: str | None
    warnings: list[str]


def recall(decisions: Decisions, request: Request) -> Memory:
    if request.follow is not None and request.supersedes is not None:
        raise BadInput(say("Use {follow} or {supersedes}, not both."), field="supersedes")
    superseding = request.supersedes is not None
    typed = request.supersedes if superseding else request.follow
    with in_field("supersedes" if superseding else "follow"):
        earlier = [] if typed is None else _conversation(decisions, str(typed), anywhere=request.confine_to is None)
        if superseding:
            _check_replaceable(decisions, earlier[-1])
    sources = [_briefing(decisions, packet, superseding) for packet in earlier]

    decided, problems = ([], {}) if request.no_prior else decisions.library.decided()
    followed = {packet.name for packet in earlier}
    accepted = [packet for packet in decided if packet.status == "accepted" and packet.name not in followed]
    warnings = [f"Not shown to the seats: {problem}" for problem in problems.values()]
    if len(accepted) > MAX_PRIOR:
        warnings.append(f"The seats see the newest {MAX_PRIOR} of {len(accepted)} accepted decisions.")
    prior = [_one_liner(packet) for packet in accepted[:MAX_PRIOR]]
    sources += prior_sources(prior)
    if not earlier:
        return Memory(sources, prior, "", None, None, warnings)
    last = earlier[-1]
    goal = str(last.front.get("goal") or "")
    if superseding:
        return Memory(sources, prior, goal, None, last.name, warnings)
    elsewhere = last.path and not last.path.is_relative_to(decisions.library.root)  # a link to it would be broken
    return Memory(sources, prior, goal, None if elsewhere else last.name, None, warnings)


def _check_replaceable(decisions: Decisions, packet: Packet) -> None:
    """Before the debate is paid for, not when its packet turns out to be unacceptable."""
    if packet.path is None or not packet.path.is_relative_to(decisions.library.root):
        cause = say("{supersedes} takes a packet in this repository.")
        raise BadInput(cause, say("to go on from a run, use {follow}"))
    if successor := standing_successor(packet, decisions.library):
        raise BadInput(f"{packet.name} is already superseded by {successor.name}. Supersede that one instead.")


def _conversation(decisions: Decisions, typed: str, *, anywhere: bool) -> list[Packet]:
    """The packet; for a run that went on from other runs, the last few of them, oldest first."""
    chain = [decisions.open(typed, anywhere=anywhere)]
    while chain[0].path is None and len(chain) < MAX_CONVERSATION:
        try:
            chain.insert(0, decisions.open(str(chain[0].front["follows"]).removeprefix("run "), anywhere=False))
        except (KeyError, BadInput):  # its beginning, or pruned
            break
    return chain


def _briefing(decisions: Decisions, packet: Packet, superseding: bool) -> Source:
    summary = packet.summary
    for seat in packet.rows("seats"):  # no prompt names the model behind a view
        summary = summary.replace(f" ({seat.get('model')})", "") if isinstance(seat, dict) else summary
    text = render(
        "earlier",
        superseding=superseding,
        status=packet.path and packet.status,  # a run in the history is only an earlier answer
        date=packet.front.get("date"),
        option=packet.front.get("accepted_option"),
        notes=[note.get("note") if isinstance(note, dict) else note for note in packet.rows("notes")],
        changes=decisions.changes(packet) if superseding else [],
        summary=summary,
    )
    return _source(packet.name, plain(text))


def prior_sources(prior: Sequence[str]) -> list[Source]:
    return [_source("accepted decisions", "\n".join(prior))] if prior else []


def _one_liner(packet: Packet) -> str:
    topic, choice = (
        one_line(str(packet.front.get("topic") or packet.name), 160),
        one_line(packet.choice or "accepted", 80),
    )
    return f"{packet.front.get('date') or 'undated'}: {topic} -> {choice}"


def _source(name: str, text: str) -> Source:
    return Source(name=name, kind="decisions", text=text, sha256=text_hash(text))
