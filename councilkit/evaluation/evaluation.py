"""One plan and one ceiling for many runs."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import PurePath

from councilkit.calls.caller import CeilingReached, CeilingTooLow
from councilkit.engine import monthly
from councilkit.engine.engine import Engine
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.prepare import prepare
from councilkit.engine.relay import Waiting, WaitingSeat
from councilkit.evaluation.cases import Case
from councilkit.evaluation.trials import EXPLORE, Trial, orders, request_for
from councilkit.model.call import Event
from councilkit.model.modes import MODES
from councilkit.model.request import Request
from councilkit.model.seat import ADVISOR, ZERO
from councilkit.planning import estimate
from councilkit.planning.config import load_settings
from councilkit.planning.credentials import Credentials
from councilkit.support.errors import BadInput, Failed, Refused
from councilkit.support.files import read_text
from councilkit.support.messages import Message, say, worded
from councilkit.support.text import one_line, role_name, text_hash, unix_lines, usd

AT_ONCE = 12  # runs; each provider's own limit holds within that
ROOM = 5  # times its estimate is held for a run, so that the ceiling does not cut replies short
MAX_RUNS = 20_000


@dataclass(kw_only=True)
class Design:
    cases: Sequence[Case]
    arms: Sequence[str]
    seed: int
    repeats: int


class Evaluation:
    """Making one spends nothing. `base` has the line-up, the keys and the ceiling."""

    def __init__(self, engine: Engine, base: Request, design: Design, *, dry_run: bool) -> None:
        self.design = design
        self._engine, self._base, self._dry_run = engine, base, dry_run
        self._settings = load_settings(base.cwd)
        self._credentials = Credentials(self._settings.registry, base.keys, read=not dry_run)
        self._answers = {text_hash(unix_lines(read_text(path))) for path in base.withheld if path.is_file()}
        councils = [arm.removesuffix(EXPLORE) for arm in design.arms if arm not in ("single", "vote")]
        mode = next(
            (name for name in councils if not MODES[name].alone), "panel" if "vote" in design.arms else "debate"
        )
        first = self._prepare(design.cases[0], mode, list(design.cases[0].options), 0, "")
        self.lineup, self.lineup_hints = first.plan, first.hints
        self.models = list(dict.fromkeys(f"{seat.model.family}:{seat.model.id}" for seat in self.lineup.seats))
        self.alone = next((model for role, model in base.assign.items() if role_name(role) == ADVISOR), self.models[0])
        self.ceiling = self.lineup.ceiling_usd
        self.trials = list(self._plan())
        self._held = ZERO
        self._counted, self._limit = self.spent, self.ceiling
        if (budget := self._settings.monthly_budget) is not None:  # or our own holds would pass for another's spending
            self._limit = min(self.ceiling, self.spent + budget - monthly.spent_this_month())

    def kinds_of(self, arm: str) -> list[str]:
        """The runs that an arm is read from."""
        if arm == "vote":
            return ["debate" if "debate" in self.design.arms else "panel"]
        return [f"single {model}" for model in self.models] if arm == "single" else [arm]

    @property
    def to_do(self) -> list[Trial]:
        return [trial for trial in self.trials if trial.result is None]

    @property
    def estimate(self) -> Decimal:
        return sum((trial.planned.plan.estimate_usd for trial in self.to_do), ZERO)

    @property
    def spent(self) -> Decimal:
        return sum((trial.spent for trial in self.trials), ZERO)

    @property
    def refusal(self) -> Refused | None:
        calls = [call for trial in self.to_do for call in trial.planned.plan.planned]
        if estimate.unpriced(calls) and not self._base.allow_unpriced:
            return estimate.refusal(calls, ZERO, self.ceiling, allow_unpriced=False)
        if self.estimate and self.spent + self.estimate > self.ceiling:
            already = f", with {usd(self.spent)} already spent," if self.spent else ""
            cause = f"The estimate of {usd(self.estimate)}{already} is over the ceiling of {usd(self.ceiling)}."
            return Refused(cause, say("raise {max_cost}"), "take fewer cases or arms", field="max_cost")
        budget = self._settings.monthly_budget
        if self.estimate and budget is not None and monthly.spent_this_month() + self.estimate > budget:
            cause = f"The estimate of {usd(self.estimate)} would pass your monthly budget of {usd(budget)}."
            return Refused(cause, monthly.RAISE_IT)
        return None

    def _plan(self) -> Iterator[Trial]:
        design = self.design
        kinds = list(dict.fromkeys(kind for arm in design.arms for kind in self.kinds_of(arm)))
        if len(design.cases) * design.repeats * len(kinds) > MAX_RUNS:
            raise BadInput(f"That is more than {MAX_RUNS:,} runs.", "take fewer cases, arms or repeats")
        for case in design.cases:
            for repeat, order in enumerate(orders(case, design.seed, design.repeats)):
                for kind in kinds:
                    model = kind.partition(" ")[2] or self.alone
                    trial = Trial(case, kind, order, self._prepare(case, kind, order, repeat, model))
                    if not self._base.fresh:
                        trial.recall()
                    yield trial

    def _prepare(self, case: Case, kind: str, order: list[str], repeat: int, model: str) -> PlannedRun:
        request = request_for(self._base, case, kind, order, repeat, model)
        try:
            planned = prepare(
                request,
                self._engine.wording,
                dry_run=self._dry_run,
                credentials=self._credentials,
                settings=self._settings,
            )
        except BadInput as error:
            if not (error.field or "").startswith(("assign", "members", "tier", "preset", "max_cost", "backend")):
                error.cause = Message(f"{case.where}: ", error.cause)
            raise
        names = {path.name for path in self._base.withheld}
        sources = planned.plan.brief.sources
        if any(one.sha256 in self._answers or (one.lines and PurePath(one.name).name in names) for one in sources):
            raise BadInput(f"{case.where}: it attaches the file of cases, which holds the answers.")
        return planned.refused(None)  # the whole is refused, or none of it

    async def run(self, on_progress: Callable[[], None]) -> list[tuple[str, WaitingSeat]]:
        """Returns the relay seats that are waited for, each with its run's kind."""
        if refusal := self.refusal:
            raise refusal
        for trial in self.trials if self._base.fresh else ():
            trial.forget()
        queue, waiting, stops = self.to_do, list[tuple[str, WaitingSeat]](), list[Failed | Refused]()
        freed = asyncio.Condition()

        async def work() -> None:
            while queue and not stops:
                trial = queue.pop(0)
                wanted = ROOM * trial.planned.plan.estimate_usd
                async with freed:
                    while self._held and self._free < wanted:
                        await freed.wait()
                    self._held += (granted := max(min(wanted, self._free), ZERO))
                try:
                    await self._hold(trial, granted)
                except Waiting as stop:
                    waiting.extend((trial.kind, seat) for seat in stop.waiting)
                except (CeilingReached, Refused) as stop:
                    stops.append(stop)
                finally:
                    self._held -= granted
                async with freed:
                    freed.notify_all()
                on_progress()

        await asyncio.gather(*(work() for _ in range(self._at_once)))
        if stops:
            over = isinstance(stops[0], CeilingReached | CeilingTooLow)
            cause = (
                f"The ceiling of {usd(self.ceiling)} leaves too little for the next call." if over else stops[0].cause
            )
            saved = Message(cause, " What is done is saved, and the same command pays only for the rest.")
            raise Failed(saved, *([say("raise {max_cost}")] if over else stops[0].remedies))
        return waiting

    @property
    def _at_once(self) -> int:
        """More runs than a local engine can serve only push each other's prompts out of its cache, and all end late."""
        routes = {seat.route.label: seat.route for trial in self.trials for seat in trial.planned.plan.seats}
        return min(AT_ONCE, sum(route.parallel or AT_ONCE for route in routes.values()))

    @property
    def _free(self) -> Decimal:
        return self._limit - self._counted - self._held

    async def _hold(self, trial: Trial, granted: Decimal) -> None:
        planned = trial.planned

        def on_event(event: Event) -> None:
            if event.kind == "ended":
                self._counted += event.at_most_usd or ZERO

        ceiling = planned.saved.spent_at_most + granted if planned.plan.estimate_usd else self.ceiling
        try:
            await self._engine.execute(
                replace(planned, plan=replace(planned.plan, ceiling_usd=ceiling)), on_event, trial.keep
            )
        except CeilingReached:
            raise
        except Failed as error:
            trial.failed(one_line(worded(error.cause, self._engine.wording), 400))
