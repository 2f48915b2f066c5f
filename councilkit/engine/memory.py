"""What a new debate is told about earlier ones."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from councilkit.debate.prompts import render
from councilkit.decisions.adr_record import Adr
from councilkit.decisions.decision import without_copies
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.evidence_diff import evidence_diff
from councilkit.decisions.relevance import nearest_decisions
from councilkit.decisions.succession import standing_successor
from councilkit.engine.history import open_packet
from councilkit.model.brief import Brief
from councilkit.model.request import Request
from councilkit.model.source import Source
from councilkit.packets.packet import Packet
from councilkit.secrets.guard import Guard
from councilkit.support.errors import BadInput, in_field
from councilkit.support.files import typed_path
from councilkit.support.messages import say
from councilkit.support.text import listed, one_line, plain, text_hash

MAX_PRIOR = 20
MAX_CONVERSATION = 5
MAX_DIFF = 12_000  # characters


@dataclass
class Memory:
    sources: list[Source]
    prior: list[str]
    goal: str
    follows: str | None
    supersedes: str | None
    warnings: list[str]
    replaces_adr: bool = False  # the decision that it supersedes is an ADR, or has one


def recall(decisions: Decisions, request: Request, guard: Guard) -> Memory:
    if request.follow is not None and request.supersedes is not None:
        raise BadInput(say("Use {follow} or {supersedes}, not both."), field="supersedes")
    superseding = request.supersedes is not None
    typed = request.supersedes if superseding else request.follow
    with in_field("supersedes" if superseding else "follow"):
        earlier = [] if typed is None else _conversation(decisions, str(typed), anywhere=request.confine_to is None)
        if superseding:
            _check_replaceable(decisions, earlier[-1])
    sources = [_briefing(decisions, packet, superseding, guard) for packet in earlier]

    decided, problems = ([], {}) if request.no_prior else decisions.library.decided()
    followed = {packet.name for packet in earlier}
    every = [] if request.no_prior else without_copies(decided, decisions.library.adrs())
    accepted = [packet for packet in every if packet.status == "accepted" and packet.name not in followed]
    warnings = [f"Not shown to the seats: {problem}" for problem in problems.values()]
    if len(accepted) > MAX_PRIOR:
        warnings.append(
            f"Of {len(accepted)} accepted decisions, the seats see the {MAX_PRIOR} nearest to the question."
        )
        question = " ".join([request.topic, request.goal, *request.options, *request.context_files])
        accepted = nearest_decisions(
            decisions.as_decisions(accepted), question, _attached(request, decisions), MAX_PRIOR
        )
    prior = [_one_liner(packet) for packet in accepted]
    sources += prior_sources(prior)
    if not earlier:
        return Memory(sources, prior, "", None, None, warnings)
    last = earlier[-1]
    goal = last.front.goal
    if superseding:
        return Memory(sources, prior, goal, None, last.name, warnings, isinstance(last, Adr) or bool(last.front.adr))
    elsewhere = last.path and not last.path.is_relative_to(decisions.library.root)  # a link to it would be broken
    return Memory(sources, prior, goal, None if elsewhere else last.name, None, warnings)


def _attached(request: Request, decisions: Decisions) -> list[str]:
    paths = (typed_path(re.sub(r":[\d-]+$", "", entry), request.cwd) for entry in listed(request.context_files))
    return sorted(map(decisions.library.name_of, paths))


def _check_replaceable(decisions: Decisions, packet: Packet) -> None:
    """Refuse, before the debate is paid for, a packet that cannot be superseded."""
    if packet.path is None or not packet.path.is_relative_to(decisions.library.root):
        cause = say("{supersedes} takes a packet in this repository.")
        raise BadInput(cause, say("to go on from a run, use {follow}"))
    if successor := standing_successor(packet, decisions.library):
        raise BadInput(f"{packet.name} is already superseded by {successor.name}. Supersede that one instead.")
    if isinstance(packet, Adr) and packet.status == "superseded":
        raise BadInput(f"{packet.name} is already superseded. Supersede the record that replaced it.")


def _conversation(decisions: Decisions, typed: str, *, anywhere: bool) -> list[Packet]:
    """The packet; for a run that went on from other runs, the last few of them, oldest first."""
    chain = [decisions.speaking_for(open_packet(decisions, typed, anywhere=anywhere))]
    while (
        chain[0].path is None
        and (earlier := chain[0].front.follows_run or chain[0].front.follows)
        and len(chain) < MAX_CONVERSATION
    ):
        try:
            chain.insert(0, open_packet(decisions, earlier, anywhere=False))
        except BadInput:  # pruned
            break
    return chain


def _briefing(decisions: Decisions, packet: Packet, superseding: bool, guard: Guard) -> Source:
    diff, files = diff_since(decisions, packet, guard) if superseding else ("", [])
    text = render(
        "earlier",
        superseding=superseding,
        status=packet.path and packet.status,  # a run in the history is only an earlier answer
        date=packet.front.date,
        option=packet.front.accepted_option,
        notes=packet.front.notes,
        changes=decisions.changes(packet) if superseding else [],
        diff=diff,
        summary=packet.without_models(packet.summary),
    )
    remark = f"with the changes since to {one_line(', '.join(files), 300)}" if files else ""
    return replace(_source(packet.name, plain(text)), remark=remark)


def diff_since(decisions: Decisions, packet: Packet, guard: Guard) -> tuple[str, list[str]]:
    """How its evidence has changed since it was recorded, cut to fit a brief, and in which files."""
    diffs = evidence_diff(packet, decisions.library.root)
    text = guard.mask(plain("".join(diffs.values())))
    return text if len(text) <= MAX_DIFF else text[:MAX_DIFF].rpartition("\n")[0] + "\n[The rest is cut.]", list(diffs)


def prior_sources(prior: Sequence[str]) -> list[Source]:
    return [_source("accepted decisions", "\n".join(prior))] if prior else []


def _one_liner(packet: Packet) -> str:
    topic, choice = (
        one_line(packet.title if isinstance(packet, Adr) else packet.front.topic or packet.name, 160),
        one_line(packet.choice or "accepted", 240 if isinstance(packet, Adr) else 80),
    )
    return f"{packet.front.date or 'undated'}: {topic} -> {choice}" + f" ({packet.name})" * isinstance(packet, Adr)


def _source(name: str, text: str) -> Source:
    return Source(name=name, kind="decisions", text=text, sha256=text_hash(text))


def left_behind(request: Request, decisions: Decisions, brief: Brief) -> Iterator[str]:
    """A warning that names the options and evidence of a followed packet which the new question lacks."""
    if request.follow is None:
        return
    packet = open_packet(decisions, str(request.follow), anywhere=request.confine_to is None)
    present = {*(source.name for source in brief.sources), *(image.name for image in brief.images), *brief.addresses}
    recorded = (str(row.get("path") if isinstance(row, dict) else row) for row in packet.rows("context"))
    lost = {
        "the options": [str(option) for option in packet.rows("options") if str(option) not in brief.options],
        "the evidence": [name for name in dict.fromkeys(recorded) if name not in present],
    }
    if named := "; ".join(f"{what} ({_some(names)})" for what, names in lost.items() if names):
        keep = (
            " To go on with the same debate, use `council continue`."
            if packet.path and packet.status == "proposed"
            else ""
        )
        yield say(
            "{follow} shows the seats only the earlier verdict. Not carried over: {named}.{keep}",
            named=named,
            keep=keep,
        )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
