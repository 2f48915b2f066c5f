"""The ceiling, held while the run goes on: no call starts unless its worst case fits what is left."""

import asyncio
from collections.abc import AsyncIterator, Iterable, Sequence
from contextlib import asynccontextmanager
from dataclasses import dataclass, replace
from decimal import Decimal

from councilkit.calls.journal import Journal
from councilkit.model.plan import PlannedCall, Prompt
from councilkit.model.seat import CHAIR, FREE, ZERO, Seat, Usage

USEFUL_TOKENS = 1000  # a smaller cap buys a cut or an empty answer, as does half a usual reply
INPUT_MARGIN = 1.5  # our token count is a guess, and the provider's is what is billed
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


class Budget:
    def __init__(self, ceiling: Decimal, journal: Journal, planned: Sequence[PlannedCall]) -> None:
        self._ceiling = ceiling
        self._journal = journal
        self._held: list[Decimal] = []  # the worst case of each call in flight
        self._settled = asyncio.Event()
        self._undercount = 0  # the most by which a provider's count of a prompt has passed our guess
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
        worst = self._cost(need, cap, INPUT_MARGIN)
        if worst:
            self._held.append(worst)
        try:
            yield cap
        finally:
            if worst:
                self._held.remove(worst)
            self._settled.set()

    def learn(self, seat: Seat, prompt: Prompt, counted: int) -> None:
        if not seat.route.command:  # a command's count includes instructions of its own
            self._undercount = max(self._undercount, counted - prompt.input_tokens)

    def dismiss(self, role: str) -> None:
        """A lost seat needs no more money."""
        self._planned = {key: need for key, need in self._planned.items() if need.seat.role != role}

    def _cap(self, need: _Need) -> int | None:
        """None: wait, since calls in flight usually cost far less than is held for them."""
        most = largest_cap(need.seat, need.prompt)
        if not self._cost(need, most):
            return most
        # The plan has every optional round, so its steps run ahead of a debate that ends early.
        planned = self._planned.get(need.key)
        ahead = [other for other in self._planned.values() if planned and other.prompt.step >= planned.prompt.step]
        waiting = [other for other in ahead if other.key not in self._started and other.key != need.key]
        phase = [need, *(other for other in waiting if other.prompt.phase == need.prompt.phase)]
        chair = [other for other in waiting if other.seat.role == CHAIR]
        left = self._ceiling - self._journal.spent_at_most - sum(self._held) - self._usual_cost(chair)

        together = self._replies(left, phase, INPUT_MARGIN)
        if together >= 1:
            # A try that is cut off counts at its full cap, so stake no more than the debate can afford to lose.
            rest = self._usual_cost(ahead) - self._usual_cost(chair)
            spare = self._replies(left - rest, phase, INPUT_MARGIN)
            return min(int(need.usual * min(together, max(spare, ROOMY))), most)
        if self._held:
            return None

        # Too little for the whole phase at once. One at a time, real costs may still fit.
        alone = min(self._replies(left, [need], INPUT_MARGIN), ROOMY)
        if alone < 1:  # the estimate that was accepted had no margin either
            alone = min(self._replies(left, [need], 1), Decimal(1))
        cap = min(int(need.usual * alone), most)
        if cap < min(max(USEFUL_TOKENS, need.usual // 2), need.usual, most):
            raise OutOfMoney
        return cap

    def _replies(self, money: Decimal, needs: Sequence[_Need], margin: float) -> Decimal:
        """How many replies of the usual size each of these calls could have for the money."""
        inputs = sum((self._cost(need, 0, margin) for need in needs), ZERO)
        outputs = sum((self._cost(need, need.usual, margin) for need in needs), ZERO) - inputs
        if not outputs:
            return Decimal(10**6 if money >= inputs else 0)
        return (money - inputs) / outputs

    def _usual_cost(self, needs: Iterable[_Need]) -> Decimal:
        return sum((self._cost(need, need.usual) for need in needs), ZERO)

    def _cost(self, need: _Need, output: int, margin: float = 1) -> Decimal:
        usage = Usage(input=int(need.prompt.input_tokens * margin) + self._undercount, output=output)
        if need.cache:
            usage = replace(usage, cache_written=usage.input)
        return (need.seat.model.price or FREE).of(usage)


def largest_cap(seat: Seat, prompt: Prompt) -> int:
    """The cap when money is no object."""
    if not seat.model.window:
        return seat.token_cap
    # The plan checked the window. If it is tight after all, the provider's count decides, not our guess.
    return min(seat.token_cap, max(seat.model.window - prompt.input_tokens, USEFUL_TOKENS))
