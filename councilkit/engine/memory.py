"""What a new debate is told about earlier ones."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

from councilkit.debate.prompts import render
from councilkit.decisions.adr_record import Adr
from councilkit.decisions.amendments import Amendments
from councilkit.decisions.decision import Decision, without_copies
from councilkit.decisions.decisions import Decisions
from councilkit.decisions.evidence_diff import evidence_diff
from councilkit.decisions.relevance import nearest_decisions
from councilkit.decisions.succession import standing_successor
from councilkit.engine.history import open_packet
from councilkit.model.brief import Brief
from councilkit.model.request import Request
from councilkit.model.source import Source
from councilkit.packets.packet import Packet
from councilkit.repository.sending import SendRules
from councilkit.secrets.guard import Guard
from councilkit.support.errors import BadInput, in_field
from councilkit.support.files import typed_path
from councilkit.support.messages import FieldName, Message, say
from councilkit.support.text import count, listed, one_line, plain, text_hash

MAX_PRIOR = 20
MAX_CONVERSATION = 5
MAX_DIFF = 12_000  # characters


@dataclass
class Memory:
    sources: list[Source]  # for the brief
    prior: list[str]  # a line for each accepted decision
    warnings: list[str]
    goal: str = ""  # of the debate that this one goes on from
    followed: Packet | None = None
    follows: str | None = None  # this and the next two are the links in the new packet
    supersedes: str | None = None
    amends: str | None = None
    changed: Decision | None = None  # the one that it supersedes or amends


def recall(decisions: Decisions, request: Request, guard: Guard) -> Memory:
    """The debate that the request goes on from, in full, and a line for each other accepted decision."""
    given = request.goes_on_from
    if len(given) > 1:
        raise BadInput(say("Use only one of {follow}, {supersedes} and {amends}."), field=list(given)[-1])
    how, earlier = "follow", []
    for how, typed in given.items():
        with in_field(how):
            earlier = _conversation(decisions, typed, anywhere=request.confine_to is None)
            if how != "follow":
                _check_changeable(decisions, earlier[-1], how)
    sources = [_briefing(decisions, packet, how, guard) for packet in earlier]

    decided, warnings = ([], []) if request.no_prior else _sendable_decisions(decisions)
    amendments = Amendments(decided)
    partners = amendments.read_with(earlier[-1]) if earlier else []
    sources += [_briefing(decisions, packet, "partner", guard) for packet in partners]
    shown = {packet.name for packet in (*earlier, *partners)}
    accepted = [packet for packet in decided if packet.status == "accepted" and packet.name not in shown]
    if len(accepted) > MAX_PRIOR:
        warnings.append(
            f"Of {len(accepted)} accepted decisions, the seats see the {MAX_PRIOR} nearest to the question."
        )
        nearest = _nearest(decisions, accepted, request)
        names = {related.name for packet in nearest for related in (packet, *amendments.read_with(packet))}
        accepted = [packet for packet in accepted if packet.name in names]
    by_name = {packet.name: packet for packet in decided}
    prior = [_one_liner(packet, [by_name[name] for name in amendments.amends(packet.name)]) for packet in accepted]
    memory = Memory([*sources, *prior_sources(prior)], prior, warnings)
    if not earlier:
        return memory
    last = earlier[-1]
    if how == "follow":
        elsewhere = last.path and not last.path.is_relative_to(decisions.library.root)  # a link to it would be broken
        return replace(memory, goal=last.front.goal, followed=last, follows=None if elsewhere else last.name)
    memory = replace(memory, goal=last.front.goal, changed=decisions.as_decisions([last])[0])
    return replace(memory, amends=last.name) if how == "amends" else replace(memory, supersedes=last.name)


def shown_in_full(decisions: Decisions, typed: str, request: Request) -> list[Packet]:
    """The packets whose verdicts `recall` gives a debate that goes on from the one called `typed`."""
    earlier = _conversation(decisions, typed, anywhere=request.confine_to is None)
    decided = [] if request.no_prior else _sendable_decisions(decisions)[0]
    return [*earlier, *Amendments(decided).read_with(earlier[-1])]


def _sendable_decisions(decisions: Decisions) -> tuple[list[Packet], list[str]]:
    """The decided packets and ADRs that seats may be told of, and warnings about the rest."""
    packets, problems = decisions.library.decided()
    decided, rules = without_copies(packets, decisions.library.adrs()), SendRules(decisions.library.root)
    sendable = [packet for packet in decided if not rules.why_not(packet.name, records=True)]
    warnings = [f"Not shown to the seats: {problem}" for problem in problems.values()]
    if kept_out := len(decided) - len(sendable):  # no names, since the packet repeats the warnings
        warnings.append(f"Not shown to the seats: {count(kept_out, 'decision')} that .councilignore keeps out.")
    return sendable, warnings


def _nearest(decisions: Decisions, accepted: list[Packet], request: Request) -> list[Packet]:
    question = " ".join([request.topic, request.goal, *request.options, *request.context_files])
    paths = (typed_path(re.sub(r":[\d-]+$", "", entry), request.cwd) for entry in listed(request.context_files))
    attached = sorted(map(decisions.library.name_of, paths))
    return nearest_decisions(decisions.as_decisions(accepted), question, attached, MAX_PRIOR)


def _check_changeable(decisions: Decisions, packet: Packet, how: str) -> None:
    """Refuse, before the debate is paid for, a packet that cannot be superseded or amended."""
    if packet.path is None or not packet.path.is_relative_to(decisions.library.root):
        cause = Message(FieldName(how), " takes a packet in this repository.")
        raise BadInput(cause, say("to go on from a run, use {follow}"))
    if how == "amends" and packet.status != "accepted":
        now = f" by {packet.front.superseded_by}" if packet.front.superseded_by else ""
        raise BadInput(f"{packet.name} is {packet.status}{now}, and only an accepted decision can be amended.")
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


def _briefing(decisions: Decisions, packet: Packet, how: str, guard: Guard) -> Source:
    reopening = how in ("supersedes", "amends")
    diff, files = diff_since(decisions, packet, guard) if reopening else ("", [])
    text = render(
        "earlier",
        how=how,
        amends=packet.front.amends,
        status=packet.path and packet.status,  # a run in the history is only an earlier answer
        date=packet.front.date,
        option=packet.front.accepted_option,
        notes=packet.front.notes,
        changes=decisions.changes(packet) if reopening else [],
        diff=diff,
        summary=packet.without_models(packet.summary),
    )
    remark = f"with the changes since to {one_line(', '.join(files), 300)}" if files else ""
    return replace(_source(packet.name, plain(text)), remark=remark)


def diff_since(decisions: Decisions, packet: Packet, guard: Guard) -> tuple[str, list[str]]:
    """How its evidence has changed since it was recorded, cut to fit a brief, and in which files."""
    diffs = evidence_diff(packet, decisions.library.root, guard)
    text = guard.mask(plain("".join(diffs.values())))
    return text if len(text) <= MAX_DIFF else text[:MAX_DIFF].rpartition("\n")[0] + "\n[The rest is cut.]", list(diffs)


def prior_sources(prior: Sequence[str]) -> list[Source]:
    return [_source("accepted decisions", "\n".join(prior))] if prior else []


def _one_liner(packet: Packet, amended: Sequence[Packet]) -> str:
    is_adr = isinstance(packet, Adr)
    line = f"{packet.front.date or 'undated'}: {_topic(packet)} -> "
    line += one_line(packet.choice or "accepted", 240 if is_adr else 80) + (f" ({packet.name})" if is_adr else "")
    return line + "".join(f' [amends part of "{_topic(old)}"]' for old in amended)


def _topic(packet: Packet) -> str:
    return one_line(packet.title if isinstance(packet, Adr) else packet.front.topic or packet.name, 160)


def _source(name: str, text: str) -> Source:
    return Source(name=name, kind="decisions", text=text, sha256=text_hash(text))


def left_behind(packet: Packet, brief: Brief) -> Iterator[str]:
    """A warning that names the options and evidence of a followed packet which the new question lacks."""
    present = {*(source.name for source in brief.sources), *(image.name for image in brief.images), *brief.addresses}
    recorded = (row.path for row in packet.front.context)
    lost = {
        "the options": [option for option in packet.front.options if option not in brief.options],
        "the evidence": [name for name in dict.fromkeys(recorded) if name not in present],
    }
    if named := "; ".join(f"{what} ({_some(names)})" for what, names in lost.items() if names):
        can_continue = packet.path and packet.status == "proposed"
        yield say(
            "{follow} shows the seats only the earlier verdict. Not carried over: {named}.{keep}",
            named=named,
            keep=" To go on with the same debate, use `council continue`." if can_continue else "",
        )


def _some(names: Sequence[str]) -> str:
    return ", ".join(names[:12]) + (f" and {len(names) - 12} more" if len(names) > 12 else "")
