"""What code makes of a finished debate: the count, the dissents and the checked quotes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import replace

from councilkit.debate import tally
from councilkit.debate.findings import merged
from councilkit.debate.floor import Floor
from councilkit.debate.needs import distinct, needs_of
from councilkit.debate.overruling import held_to_evidence
from councilkit.debate.quotes import check_quotes
from councilkit.debate.scorecard import score
from councilkit.model.debate import Dissent, Option, Outcome, Round, SeatVotes
from councilkit.model.modes import Mode
from councilkit.model.seat import CHAIR, makers
from councilkit.support.text import fold, one_line


def conclude(floor: Floor, mode: Mode) -> Outcome:
    verdict = floor.verdict
    names = tally.Names(floor.brief.options, _groups(floor))
    rounds = tuple(_counted(heard, names) for heard in floor.rounds)
    voted = [heard for heard in rounds if heard.voted]
    first, final = (tally.votes(voted[0]), tally.votes(voted[-1])) if voted else ({}, {})
    counts = Counter(final.values())
    points = tally.borda(voted[-1], names) if mode.points and not floor.brief.earlier else {}
    support = points or counts  # where the seats rank, the points are the count
    if verdict and voted:
        small = bool(floor.chair and floor.chair.words)
        verdict = held_to_evidence(verdict, voted[-1], support, names, floor.brief, small=small)

    decision = names.of_decision(verdict.decision) if verdict and verdict.decision else None
    tldr, recommendation = (verdict.tldr, verdict.recommendation) if verdict else ("", floor.unread_verdict)
    if mode.alone:
        decision, recommendation = next(iter(counts), None), rounds[-1].speeches[0].prose
        tldr = one_line(re.sub(r"(?m)^#.*", "", recommendation).strip().partition("\n\n")[0] or recommendation, 400)
    notes = list(floor.notes)
    if decision and floor.brief.options and decision not in floor.brief.options:
        notes.append("The decision is not one of the options that were given.")

    heard_last = {speech.role for speech in (voted or rounds)[-1].speeches}
    # A synthesis that names no winner leaves nothing to dissent from.
    contested = floor.chair and not (verdict and decision is None and mode.synthesis)
    claimed = [(s.role, quote) for heard in voted for s in heard.speeches if s.ballot for quote in s.ballot.quotes]
    claimed += [(CHAIR, quote) for quote in verdict.quotes] if verdict else []
    last_words = voted[-1].speeches if voted else ()
    unready = {speech.role: speech.ballot for speech in last_words if speech.ballot and not speech.ballot.ready}
    scorecard = score(last_words, floor.brief, names) if floor.brief.criteria and voted else None
    needs, merged_by_chair = needs_of(rounds), distinct(verdict.needs if verdict else ())
    return Outcome(
        decision=decision,
        tldr=tldr,
        recommendation=recommendation,
        vote=tally.vote_line(voted, "before the answers" if floor.brief.earlier else mode.first_vote),
        against_majority=decision is not None and support.get(decision, 0) < max(support.values(), default=0),
        families=len(makers(seat for seat in floor.members if seat.role in heard_last)),
        seats=tuple(
            SeatVotes(
                role=seat.role,
                model=floor.models[seat.role],
                family=seat.model.family,
                first=first.get(seat.role),
                final=final.get(seat.role),
            )
            for seat in floor.members
        ),
        chair={"model": floor.models[CHAIR], "family": floor.chair.model.family} if floor.chair else None,
        dissents=_dissents(floor, voted, decision or tally.leader(counts)) if contested else (),
        open_questions=verdict.open_questions if verdict else (),
        points=points,
        grouped={name: tuple(wordings) for name, wordings in names.grouped.items()},
        quotes=check_quotes(claimed, floor.brief),
        verdict=verdict,
        rounds=rounds,
        reviews=tuple(floor.reviews),
        resolved=tally.resolved_share(voted[0], voted[-1]) if mode.resolves and not floor.brief.earlier else None,
        ready=not unready or 2 * len(unready) < len(last_words),
        not_ready=tuple(unready),
        needs=merged_by_chair if 0 < len(merged_by_chair) < len(needs) else needs,
        scorecard=scorecard,
        findings=merged(last_words, floor.brief),
        calls=floor.calls,
        degraded=tuple(floor.degraded),
        notes=tuple(notes),
    )


def _groups(floor: Floor) -> tuple[Option, ...]:
    """The chair's groups of wordings. Options already ranked keep their names, so the count is what the chair saw."""
    groups = list(floor.options)
    for option in floor.verdict.options if floor.verdict else ():
        wordings = (option.name, *option.also_called)
        for at, known in enumerate(groups[: len(floor.options)]):
            if set(map(fold, wordings)) & set(map(fold, (known.name, *known.also_called))):
                groups[at] = replace(known, also_called=(*known.also_called, *wordings))
                break
        else:
            groups.append(option)
    return tuple(groups)


def _counted(heard: Round, names: tally.Names) -> Round:
    speeches = (replace(s, vote=names.of(s.ballot.option)) if s.ballot else s for s in heard.speeches)
    return replace(heard, speeches=tuple(speeches))


def _dissents(floor: Floor, voted: Sequence[Round], decision: str | None) -> tuple[Dissent, ...]:
    """Each seat whose last readable vote is not the decision, also one that was then lost or abstained."""
    last = {speech.role: (speech, heard) for heard in voted for speech in heard.speeches if speech.ballot}
    dissents = []
    for seat in floor.members:
        speech, heard = last.get(seat.role, (None, None))
        if speech and speech.ballot and speech.vote and speech.vote != decision:
            dissents.append(
                Dissent(
                    role=seat.role,
                    model=floor.models[seat.role],
                    option=speech.ballot.option,
                    objection=speech.ballot.objection,
                    would_change=speech.ballot.would_change,
                    answer=floor.verdict.answers.get(seat.role) if floor.verdict else None,
                    earlier=heard is not voted[-1],
                )
            )
    return tuple(dissents)
