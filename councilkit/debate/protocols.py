"""One short function for each way to deliberate. Retries, cost and output are not their business."""

from collections.abc import Awaitable, Callable

from councilkit.debate import ranking, tally
from councilkit.debate.floor import Fetch, Floor
from councilkit.debate.prompts import render
from councilkit.debate.replies import read_options, read_scores, split_reply, texts
from councilkit.model.debate import Review, Round, Speech
from councilkit.model.seat import CHAIR


async def debate(floor: Floor) -> None:
    """Independent papers, one round of rebuttals, then the chair: 2N + 1 calls."""
    papers = await floor.hear_papers()
    await floor.hear("rebuttals", "rebuttal", after=papers)
    await floor.decide()


async def quick(floor: Floor) -> None:
    """One model answers. It casts a ballot only when there are options, or a change that it has looked into."""
    brief = floor.brief
    votes = brief.options or (brief.is_code_review and brief.exploring)
    await floor.hear("answer", "quick", "ballot" if votes else "prose")


async def chore(floor: Floor) -> None:
    """One model does a piece of work, with no role."""
    await floor.hear("answer", "quick", "prose", chore=True)


async def panel(floor: Floor) -> None:
    """Each member answers alone, and nobody judges."""
    await floor.hear("answers", "answer")


async def audit(floor: Floor) -> None:
    """Each member alone holds a diff against the decisions that govern it."""
    await floor.hear("findings", "audit", "findings")


async def drafting(floor: Floor) -> None:
    """One seat drafts each decision's rules, in a call that shows it no other decision."""
    drafted = [source for source in floor.brief.sources if source.kind == "drafted"]
    given = {f"draft {at} of {len(drafted)}": {"decision": text, "chore": True} for at, text in enumerate(drafted, 1)}
    await floor.hear_apart("rules", "rules", given)


async def compare(floor: Floor) -> None:
    """Answers; the chair sorts them into agreement, complement and conflict, and synthesises."""
    await floor.hear("answers", "answer")
    await floor.decide("comparison")


async def review(floor: Floor) -> None:
    """Answers, scored blind by the other members. While the scorers disagree, the answers are written again."""
    answers = await floor.hear("answers", "answer")
    scored = await _score(floor, answers, "scores")
    for number in range(2, floor.max_rounds + 1):
        if not scored.low:
            break
        answers = await floor.hear(f"answers {number}", "revision", after=answers, disputes=scored.disputes)
        scored = await _score(floor, answers, f"scores {number}")
    if floor.chair:
        await floor.decide("synthesis", rounds=[answers], standings=scored.standings, agreement=scored.agreement)


async def delphi(floor: Floor) -> None:
    """Answers, pooled by the chair without names or counts; the members reconsider; the chair reports."""
    answers = await floor.hear("answers", "answer")
    pool = (await floor.consult("pool", "pool", "prose", answers=answers.speeches)).text
    floor.rounds.append(Round(phase="pool", speeches=(Speech(role=CHAIR, prose=pool),), voted=False))
    await floor.hear("second answers", "reconsider", after=answers, pool=pool)
    await floor.decide("report")


async def converge(floor: Floor) -> None:
    """Papers, then rebuttals aimed at the open conflicts, until a round is unanimous or moves no vote."""
    latest = await floor.hear_papers()
    for number in range(1, floor.max_rounds):
        before, latest = latest, await floor.hear(f"rebuttals {number}", "conflicts", after=latest)
        if tally.is_settled(before, latest):
            break
    await floor.decide()


async def dialectic(floor: Floor) -> None:
    """Answers; each defends its pick; the chair compiles pros and cons; each ranks three; the chair decides."""
    answers = await floor.hear("answers", "answer")
    defences = await floor.hear("defences", "defence", after=answers)
    table = await _compile(floor)
    ranks = await floor.hear("rankings", "ranking", "ranking", after=defences, table=table)
    points = tally.borda(ranks, tally.Names(floor.brief.options, floor.options))
    await floor.decide(points="\n".join(f"{option}: {total}" for option, total in points.items()))


async def continued(floor: Floor) -> None:
    """The members hear the owner's answers and vote again, then the chair decides again: N + 1 calls."""
    earlier = floor.brief.earlier
    assert earlier
    floor.rounds.append(earlier.last_round)
    await floor.hear("after the answers", "continued", after=earlier.last_round)
    if floor.chair:
        await floor.decide()


async def _score(floor: Floor, answers: Round, phase: str) -> Review:
    heard = await floor.hear(phase, "scores", "scores", after=answers)
    sheets, disputes = {}, list[str]()
    for speech in heard.speeches:
        reply = floor.objects[speech.role]
        if sheet := read_scores(reply, list(speech.labels)):
            sheets[speech.role] = {speech.labels[label]: marks for label, marks in sheet.items()}
            disputes += texts(reply.get("disputes"))
        else:
            floor.degraded.append(f"{floor.name(speech.role)} gave an unreadable score sheet, left out of the ranking.")
    floor.reviews.append(ranking.rank(sheets, disputes))
    return floor.reviews[-1]


async def _compile(floor: Floor) -> str:
    """The chair's table of each option's pros and cons."""
    result = await floor.consult("pros and cons", "pros-and-cons", "options", rounds=list(floor.rounds))
    floor.options = read_options(split_reply(result.text, cut=result.cut)[1])
    if not floor.options:
        floor.degraded.append("The chair's pros and cons were unreadable, so the seats ranked from its text as it was.")
    table = render("options", options=floor.options) or result.text
    floor.rounds.append(Round(phase="pros and cons", speeches=(Speech(role=CHAIR, prose=table),), voted=False))
    return table


PROTOCOLS: dict[str, Callable[[Floor], Awaitable[None]]] = {
    "debate": debate,
    "review": review,
    "converge": converge,
    "compare": compare,
    "delphi": delphi,
    "dialectic": dialectic,
    "panel": panel,
    "quick": quick,
    "continued": continued,
    "audit": audit,
    "chore": chore,
    "drafting": drafting,
}


async def hold(protocol: str, floor: Floor, fetch: Fetch) -> None:
    """The search for evidence, if there is one, and then the protocol."""
    if floor.brief.exploring:
        await floor.search(fetch, floor.brief.exploring.rounds, papers_follow=protocol in ("debate", "converge"))
    await PROTOCOLS[protocol](floor)
