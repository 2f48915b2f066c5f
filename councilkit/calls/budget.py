"""The ceiling, held while the run goes on: no call starts unless its worst case fits what is left."""

import asyncio
from collections.abc import AsyncIterator, Callable, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass
from decimal import ROUND_UP, Decimal
from functools import cached_property

from councilkit.calls.bill import FRAMING_TOKENS, most_input
from councilkit.calls.journal import Journal
from councilkit.model.plan import PlannedCall, Prompt, least_ceiling
from councilkit.model.seat import CHAIR, FREE, ZERO, Seat, Usage
from councilkit.model.tokens import most_tokens
from councilkit.support.messages import say
from councilkit.support.text import usd

USEFUL_TOKENS = 1000  # a smaller cap buys a cut or an empty answer, as does half a usual reply
INPUT_MARGIN = 1.5  # held while there is room, since not every provider's tokenizer can be tried
ROOMY = Decimal(2)  # a cap of this many usual replies seldom cuts one


class OutOfMoney(Exception):
    pass


@dataclass
class _Need:
    """What one call asks of the budget."""

    seat: Seat
    prompt: Prompt
    usual: int  # output tokens, reasoning included
    cache: bool = False

    @property
    def key(self) -> tuple[str, str]:
        return self.seat.role, self.prompt.phase

    @property
    def shared_input(self) -> tuple[object, ...]:
        """A key that is equal for two calls to one model whose prompts differ only in the task."""
        model, prompt = self.seat.model, self.prompt
        return model.family, model.id, prompt.system, prompt.shared_hash, prompt.parts

    @cached_property
    def most_input(self) -> int:
        return most_input(self.prompt)

    @cached_property
    def most_task(self) -> int:
        return most_tokens(self.prompt.task) + FRAMING_TOKENS

    def cost(self, given: int, output: int) -> Decimal:
        usage = Usage(input=given, cache_written=given if self.cache else 0, output=output)
        return (self.seat.model.price or FREE).of(usage)

    def worst(self, given: int, cap: int) -> Decimal:
        return self.seat.worst_case(given, cap, cache=self.cache)


Count = Callable[[_Need], int]  # one way to reckon a call's input tokens


class Budget:
    def __init__(self, ceiling: Decimal, journal: Journal, planned: Sequence[PlannedCall]) -> None:
        self._ceiling = ceiling
        self._journal = journal
        self._held: list[tuple[Decimal, bool]] = []  # each call in flight: its worst case, and whether it is uncapped
        self._settled = asyncio.Event()
        self._undercount = 0  # the most by which a provider's count of a prompt has passed our guess
        self._counted: dict[tuple[object, ...], int] = {}  # the provider's own count, by `shared_input`
        needs = (_Need(call.seat, call.prompt, call.usage.output) for call in planned if not call.saved)
        self._planned = {need.key: need for need in needs}
        self._started: set[tuple[str, str]] = set()

    @asynccontextmanager
    async def claim(self, seat: Seat, prompt: Prompt, *, cache: bool) -> AsyncIterator[int]:
        """The token cap for one try. Settle the try in the journal before leaving."""
        key = (seat.role, prompt.phase)
        usual = self._planned[key].usual if key in self._planned else prompt.reply_tokens
        need = _Need(seat, prompt, max(usual, 1), cache)
        while (cap := self._cap(need)) is None:
            self._settled.clear()
            await self._settled.wait()
        self._started.add(key)
        uncapped = seat.model.uncapped
        hold = need.worst(self._at_most(need) if uncapped else self._with_margin(need), cap), uncapped
        if hold[0]:
            self._held.append(hold)
        try:
            yield cap
        finally:
            if hold[0]:
                self._held.remove(hold)
            self._settled.set()

    def learn(self, seat: Seat, prompt: Prompt, counted: int) -> None:
        """Take in how many input tokens the provider counted in a prompt."""
        if seat.route.command:  # its count includes instructions of its own
            return
        self._undercount = max(self._undercount, counted - prompt.input_tokens)
        if counted and counted != prompt.input_tokens:  # where no count comes, our guess stands in for it
            self._counted[_Need(seat, prompt, 0).shared_input] = counted

    def dismiss(self, role: str) -> None:
        """Stop keeping money for the later calls of a seat that is lost."""
        self._planned = {key: need for key, need in self._planned.items() if need.seat.role != role}

    def _cap(self, need: _Need) -> int | None:
        """The token cap that fits the money. None means wait: calls in flight usually cost less than is held."""
        most = largest_cap(need.seat, need.prompt)
        if not need.cost(1, most):
            return most
        # The plan has every optional round, so its steps run ahead of a debate that ends early.
        planned = self._planned.get(need.key)
        ahead = [other for other in self._planned.values() if planned and other.prompt.step >= planned.prompt.step]
        waiting = [other for other in ahead if other.key not in self._started and other.key != need.key]
        phase = [need, *(other for other in waiting if other.prompt.phase == need.prompt.phase)]
        chair = [other for other in waiting if other.seat.role == CHAIR]
        unheld = self._ceiling - self._journal.spent_at_most - sum(worst for worst, _ in self._held)
        left = unheld - _usual_cost(chair, self._at_most)

        if need.seat.model.uncapped:  # no cap can make it fit
            if need.worst(self._at_most(need), most) <= (left if self._held else unheld):
                return most
            if self._held:
                return None
            raise OutOfMoney

        together = _replies(left, phase, self._with_margin)
        if together < ROOMY and any(uncapped for _, uncapped in self._held):  # most of that hold will come back
            return None
        if together >= 1:
            # A try that is cut off counts at its full cap, so stake no more than the debate can afford to lose.
            rest = _usual_cost(ahead, self._likely) - _usual_cost(chair, self._likely)
            spare = _replies(left - rest, phase, self._with_margin)
            return min(int(need.usual * min(together, max(spare, ROOMY))), most)
        if self._held:
            return None

        # Too little for the whole phase at once. One at a time, real costs may still fit.
        alone = min(_replies(left, [need], self._with_margin), ROOMY)
        if alone < 1:  # the estimate that was accepted had no margin either, and gave the chair only its likely cost
            alone = min(_replies(unheld - _usual_cost(chair, self._likely), [need], self._at_most), Decimal(1))
        cap = min(int(need.usual * alone), most)
        if cap < min(max(USEFUL_TOKENS, need.usual // 2), need.usual, most):
            raise OutOfMoney
        return cap

    def _likely(self, need: _Need) -> int:
        return need.prompt.input_tokens + self._undercount

    def _at_most(self, need: _Need) -> int:
        """The most input tokens of a call. Once its model has counted the brief, only the task is in doubt."""
        counted = self._counted.get(need.shared_input)
        return max(min(need.most_input, counted + need.most_task) if counted else need.most_input, self._likely(need))

    def _with_margin(self, need: _Need) -> int:
        return max(int(need.prompt.input_tokens * INPUT_MARGIN) + self._undercount, self._at_most(need))


def _replies(money: Decimal, needs: Sequence[_Need], count: Count) -> Decimal:
    """How many replies of the usual size each of these calls could have for the money."""
    inputs = sum((need.cost(count(need), 0) for need in needs), ZERO)
    outputs = _usual_cost(needs, count) - inputs
    if not outputs:
        return Decimal(10**6 if money >= inputs else 0)
    return (money - inputs) / outputs


def _usual_cost(needs: Iterable[_Need], count: Count) -> Decimal:
    return sum((need.cost(count(need), need.usual) for need in needs), ZERO)


def tight_ceiling(planned: Sequence[PlannedCall], spent: Decimal, ceiling: Decimal) -> list[str]:
    """A warning, where the estimate fits but a call may find too little left for its worst case."""
    ahead = [call for call in planned if call.cost]
    estimate = spent + sum(call.cost for call in ahead)
    firsts = {call.seat.model.id: call for call in reversed(ahead)}.values()  # later ones have the model's own count
    needs = ((_Need(call.seat, call.prompt, call.usage.output), call.cost) for call in firsts)
    margins = (need.worst(need.most_input, need.usual) - cost for need, cost in needs)
    enough = estimate + max(margins, default=ZERO)
    if not spent + least_ceiling(ahead) <= ceiling < enough:
        return []
    warning = say(
        "A call starts only if its worst case fits under the ceiling, so this run may stop early, with its work saved."
        " A {max_cost} of {enough} leaves room for that.",
        enough=usd(enough.quantize(Decimal("0.01"), ROUND_UP)),
    )
    return [warning]


def largest_cap(seat: Seat, prompt: Prompt) -> int:
    """The token cap of a call, before the ceiling lowers it."""
    if not seat.model.window:
        return seat.token_cap
    # The plan checked the window. If it is tight after all, the provider's count decides, not our guess.
    return min(seat.token_cap, max(seat.model.window - prompt.input_tokens, USEFUL_TOKENS))
