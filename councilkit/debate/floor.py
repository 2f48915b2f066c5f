"""The floor of a debate: who is still sitting, what has been said, and the steps that protocols are made of."""

import asyncio
from collections.abc import Awaitable, Callable, Mapping, Sequence
from dataclasses import replace
from string import ascii_uppercase
from typing import Any

from councilkit.debate.findings import read_findings
from councilkit.debate.forms import Form
from councilkit.debate.needs import needs_of
from councilkit.debate.prompts import Prompter
from councilkit.debate.quotes import check_quotes
from councilkit.debate.replies import read_ballot, read_verdict, split_reply
from councilkit.debate.requests import asks_again, asks_readably, read_requests, unknown_keys
from councilkit.model.brief import Brief
from councilkit.model.call import Ask, CallResult
from councilkit.model.debate import Ballot, Option, Review, Round, Speech, Verdict
from councilkit.model.exploring import Served, Wanted
from councilkit.model.plan import Prompt
from councilkit.model.seat import CHAIR, Seat
from councilkit.support.errors import Failed
from councilkit.support.messages import Message, joined, say
from councilkit.support.text import fold

# The brief so far, and each seat's requests -> what they are given. Nothing, where nobody asked for anything new.
Fetch = Callable[[Brief, Mapping[str, Sequence[Wanted]]], Awaitable[Served]]


class Floor:
    def __init__(self, brief: Brief, seats: Sequence[Seat], ask: Ask, max_rounds: int = 1) -> None:
        self.brief = brief
        self.members = [seat for seat in seats if seat.role != CHAIR]
        self.chair = next((seat for seat in seats if seat.role == CHAIR), None)
        self.sitting = list(self.members)
        self.max_rounds = max_rounds
        self.rounds: list[Round] = []
        self.objects: dict[str, Mapping[str, Any]] = {}  # the JSON that ended each seat's latest reply
        self.models = {seat.role: seat.model.id for seat in seats}
        self.verdict: Verdict | None = None
        self.unread_verdict = ""
        self.options: tuple[Option, ...] = ()
        self.reviews: list[Review] = []
        self.calls = 0
        self.degraded: list[str] = []
        self.notes: list[str] = []
        self._ask = ask
        self._seats = seats
        self._prompter = Prompter(brief, seats)
        self._losses: list[str] = []
        self._step = 0
        self._fetch: Fetch | None = None
        self._told_of = 0  # the rounds of `brief.served` whose refusals the seats have heard

    async def hear(
        self, phase: str, template: str, form: Form = "ballot", *, after: Round | None = None, **values: Any
    ) -> Round:
        """Ask every sitting member at once, showing each the round that this comes `after`."""
        answered = await self._ask_members(self.sitting, phase, template, form, after, **values)
        self._told_of = len(self.brief.served)
        speeches = tuple(self._speech(prompt, result) for prompt, result in answered)
        self.rounds.append(Round(phase=phase, speeches=speeches, voted=form in ("ballot", "ranking", "findings")))
        return self.rounds[-1]

    async def hear_papers(self) -> Round:
        """In a run that explores, what the papers end by asking for is served before the next phase."""
        papers = await self.hear("papers", "paper", may_ask=bool(self.brief.exploring))
        if self.brief.exploring:
            await self._serve({seat.role: read_requests(self.objects[seat.role]) for seat in self.sitting}, again=False)
        return papers

    async def hear_apart(self, template: str, form: Form, given: Mapping[str, Mapping[str, Any]]) -> None:
        """Ask the first member once for each phase in `given`, all at once. A failed call leaves an empty speech."""
        self._step += 1
        seat, speeches = self.members[0], []
        prompts = [self._prompter.prompt(seat, phase, self._step, template, form, **given[phase]) for phase in given]
        results = await asyncio.gather(*(self._ask(seat, prompt) for prompt in prompts), return_exceptions=True)
        for phase, result in zip(given, results, strict=True):
            if isinstance(result, BaseException):
                raise result
            self._note(phase, result)
            if result.failure:
                self._losses.append(Message(f"{self.name(seat.role)} failed in the {phase}: ", result.failure))
            speeches.append(Speech(role=seat.role, prose=result.text, cut=result.cut))
        if len(self._losses) == len(given):
            raise Failed(self._losses[0])
        self.degraded += self._losses
        self.rounds.append(Round(phase=template, speeches=tuple(speeches), voted=False))

    async def search(self, fetch: Fetch, rounds: int, *, papers_follow: bool) -> None:
        """Each member asks for evidence until it has enough. What they get joins the brief; what they say does not."""
        self._fetch, asking = fetch, list(self.sitting)
        for number in range(1, rounds + 1):
            answered = await self._ask_members(
                asking, f"exploring {number}", "explore", "requests", number=number, rounds_in_all=rounds
            )
            asked, wants_more = {}, set()
            for _, result in answered:
                role, data = result.role, split_reply(result.text, cut=result.cut)[1]
                asked[role] = [*read_requests(data), *unknown_keys(data)]
                if asks_again(result.text, data):
                    wants_more.add(role)
                if not (asks_readably(result.text, data) or (unknown_keys(data) and number < rounds)):
                    self.degraded.append(f"What {self.name(role)} asked to see in round {number} could not be read.")
            served = await self._serve(asked, again=papers_follow or number < rounds)
            wants_more |= {role for found in served if found.is_outline for role in found.asked_by}
            asking = [seat for seat in self.sitting if seat.role in wants_more]
            if not (served and asking):
                break

    async def _serve(self, asked: Mapping[str, Sequence[Wanted]], *, again: bool) -> Served:
        assert self._fetch
        served = await self._fetch(replace(self.brief, asks_again=again), asked) if any(asked.values()) else ()
        if served:
            self.brief = replace(self.brief, served=(*self.brief.served, served))
            self._prompter = Prompter(self.brief, self._seats)
        return served

    async def _ask_members(
        self, seats: Sequence[Seat], phase: str, template: str, form: Form, after: Round | None = None, **values: Any
    ) -> list[tuple[Prompt, CallResult]]:
        """The calls that were answered. A member that fails is not asked again."""
        self._step += 1
        prompts = [
            self._prompter.prompt(seat, phase, self._step, template, form, **self._told(seat, after), **values)
            for seat in seats
        ]
        # Even if the run must stop, the calls in flight are paid for: let them finish and be saved.
        results = await asyncio.gather(*map(self._ask, seats, prompts), return_exceptions=True)
        answered = []
        for seat, prompt, result in zip(list(seats), prompts, results, strict=True):
            if isinstance(result, BaseException):
                raise result
            self._note(phase, result)
            if result.failure:
                self.sitting.remove(seat)
                self._losses.append(Message(f"{self.name(seat.role)} was lost in the {phase}: ", result.failure))
                self.degraded.append(self._losses[-1])
            else:
                answered.append((prompt, result))
        if len(self.sitting) < min(2, len(self.members)):
            heading = f"Only {len(self.sitting)} of {len(self.members)} members answered, too few to go on."
            raise Failed(joined("\n", [heading, *self._losses] if len(self.members) > 1 else self._losses))
        return answered

    def _told(self, seat: Seat, after: Round | None) -> dict[str, Any]:
        """Template values for one seat. Only the seat that made a refused request is told of it."""
        found = (each for served in self.brief.served[self._told_of :] for each in served)
        unserved = [each for each in found if seat.role in each.asked_by and not each.shown]
        return {"opening": not self.rounds, "unserved": unserved} | (_exchange(after, seat.role) if after else {})

    async def consult(self, phase: str, template: str, form: Form, **given: Any) -> CallResult:
        """Ask the chair. Raises Failed if it gives no answer."""
        result = await self._ask_chair(phase, template, form, **given)
        if result.failure:
            raise Failed(Message(f"{self.name(CHAIR)}: ", result.failure))
        return result

    async def decide(self, form: Form = "verdict", **given: Any) -> None:
        """The chair's verdict on the rounds that had a vote. One that cannot be read gets one repair call."""
        heard = [heard for heard in self.rounds if heard.voted]
        given = {"rounds": heard, "standings": (), "points": "", "needs": needs_of(heard), **given}

        def read(result: CallResult) -> Verdict | None:
            prose, data = split_reply(result.text, cut=result.cut)
            wrote_apart = self.chair and self.chair.route.transport.enforces_schema
            return read_verdict({"recommendation": prose, **data} if wrote_apart else data, self.brief, form)

        result = await self.consult("verdict", "verdict", form, **given)
        self.verdict = read(result)
        if self.verdict:
            return
        repair = await self._ask_chair("repair", "repair", form, earlier=result.text, rounds=given["rounds"])
        self.verdict = read(repair)
        if self.verdict:
            self.notes.append("The chair's first reply could not be read, so one repair call was made.")
        else:
            self.unread_verdict = result.text
            self.degraded.append(
                say(
                    "The verdict of the {chair} was unreadable, even after a repair call, so no decision is recorded."
                    " Its text is kept below. To ask the chair again and reuse the members' calls, repeat the request"
                    " without {fresh}; {assign} chair=MODEL may help.{failure}",
                    chair=self.name(CHAIR),
                    failure=repair.failure and Message(" ", repair.failure),
                )
            )

    def name(self, role: str) -> str:
        return f"{role} ({self.models[role]})"

    async def _ask_chair(self, phase: str, template: str, form: Form, **given: Any) -> CallResult:
        assert self.chair
        self._step += 1
        prompt = self._prompter.prompt(self.chair, phase, self._step, template, form, **given)
        result = await self._ask(self.chair, prompt)
        self._note(phase, result)
        return result

    def _note(self, phase: str, result: CallResult) -> None:
        self.calls += 1
        self.models[result.role] = result.model or self.models[result.role]
        if result.flaw:
            self.degraded.append(Message(f"{self.name(result.role)}, in the {phase}, ", result.flaw, "."))
        if result.note and (note := f"{result.role}: {result.note}") not in self.notes:
            self.notes.append(note)

    def _speech(self, prompt: Prompt, result: CallResult) -> Speech:
        """A reply, read as the form that was asked for. One that cannot be read keeps its whole text as prose."""
        unread, who = Speech(role=result.role, prose=result.text, cut=result.cut), self.name(result.role)
        if prompt.form == "prose":
            return unread
        prose, data = split_reply(result.text, cut=result.cut)
        self.objects[result.role] = data
        if prompt.form == "scores":
            labels = dict(zip(prompt.labels, prompt.authors, strict=True))
            return replace(unread, prose=prose if "scores" in data else result.text, labels=labels)
        findings = read_findings(data) if self.brief.is_code_review else None
        if prompt.form == "findings":
            if findings is None:
                self.degraded.append(f"{who} gave no findings that could be read.")
                return unread
            stance = Ballot(option="Goes against a decision" if findings else "Keeps to the decisions")
            return replace(unread, prose=prose, ballot=stance, findings=findings)
        if findings is None and self.brief.is_code_review and data.get("findings"):
            self.degraded.append(f"{who} gave findings that could not be read in the {prompt.phase}.")
        ballot = read_ballot(data, self.brief, ranked=prompt.form == "ranking")
        if ballot is None:
            self.degraded.append(f"{who} gave no readable ballot in the {prompt.phase}: an abstention.")
            return replace(unread, findings=findings or ())
        quotes = check_quotes(((result.role, quote) for quote in ballot.quotes), self.brief)
        unfound = tuple(quote.text for quote in quotes if not quote.found)
        return replace(unread, prose=prose, ballot=ballot, unfound=unfound, findings=findings or ())


def _exchange(heard: Round, role: str) -> dict[str, Any]:
    """A round as one seat is shown it. The others' speeches start after its own, so that none is always read first."""
    roles = [speech.role for speech in heard.speeches]
    if role not in roles:  # it was not in the debate that is being continued
        return {"others": heard.speeches}
    at = roles.index(role)
    own, others = heard.speeches[at], heard.speeches[at + 1 :] + heard.speeches[:at]
    # Each position once, so that the list is no tally.
    rivals = {fold(other.ballot.option): other.ballot for other in others if other.ballot}
    rivals.pop(fold(own.ballot.option) if own.ballot else "", None)
    return {
        "own": own,
        "others": others,
        "answers": dict(zip(ascii_uppercase, others, strict=False)),  # unnamed, for scoring
        "rivals": [f"{ballot.option}: {ballot.objection}" for ballot in rivals.values()],
    }
