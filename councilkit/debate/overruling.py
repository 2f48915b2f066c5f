"""A chair that goes against every seat must rest that on evidence which code can find. Otherwise the vote stands."""

from collections.abc import Mapping
from dataclasses import replace

from councilkit.debate import tally
from councilkit.debate.quotes import check_quotes
from councilkit.model.brief import Brief
from councilkit.model.debate import Round, Verdict
from councilkit.model.seat import CHAIR
from councilkit.support.text import fold


def held_to_evidence(
    verdict: Verdict, last: Round, support: Mapping[str, int], names: tally.Names, brief: Brief, *, small: bool
) -> Verdict:
    """The verdict, or one for the vote's leader if the chair overruled every seat and quoted nothing real.

    `support` is each option's votes, or its points where the seats ranked. A `small` chair gives a short verdict.
    """
    votes, leader = tally.votes(last), tally.leader(support)
    chosen = verdict.decision and names.of_decision(verdict.decision)
    if not chosen or len(votes) < 2 or chosen in votes.values() or support.get(chosen) == max(support.values()):
        return verdict
    # With no options given, other words may mean the same choice, unless the chair itself lists the two apart.
    # A small chair is asked for no such list, only to use a seat's own words.
    voted = set(votes.values())
    listed_apart = {chosen, *voted} <= {names.of(option.name) for option in verdict.options}
    if not (brief.options or listed_apart or (small and len(voted) == 1 and not _overlap(chosen, *voted))):
        return verdict
    material = replace(brief, goal="", topic="", options=())
    if any(quote.found for quote in check_quotes(((CHAIR, text) for text in verdict.quotes), material)):
        return verdict

    backer = next((speech for speech in last.speeches if leader and speech.vote == leader), None)
    cases = [f"**The {backer.role}, for {leader}:**", backer.prose] if backer else []
    cases += [f"**The chair, for {chosen}:**", f"{verdict.tldr} {verdict.next_step}", verdict.recommendation]
    return Verdict(  # its scope, rules, tripwires and consequences were for the other option
        decision=leader,
        tldr=f"{'The vote stands' if leader else 'The vote is tied, so nothing is decided'}: the chair chose {chosen},"
        " against every seat, and quoted nothing that is in the material.",
        recommendation="\n\n".join(cases),
        open_questions=verdict.open_questions,
        needs=verdict.needs,
        quotes=verdict.quotes,
        title=verdict.title,
        situation=verdict.situation,
    )


def _overlap(one: str, other: str) -> bool:
    return fold(one) in fold(other) or fold(other) in fold(one)
