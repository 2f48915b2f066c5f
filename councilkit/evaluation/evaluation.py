"""One plan and one ceiling for many runs."""

import asyncio
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import PurePath

from councilkit.calls.allowance import Allowance
from councilkit.calls.caller import CeilingReached, CeilingTooLow
from councilkit.engine import monthly
from councilkit.engine.engine import Engine
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.prepare import prepare
from councilkit.engine.relay import Waiting, WaitingSeat
from councilkit.evaluation.cases import Case
from councilkit.evaluation.trials import Trial, mode_of, orders, request_for
from councilkit.model.modes import MODES
from councilkit.model.plan import least_ceiling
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
MAX_RUNS = 20_000


@dataclass(kw_only=True)
class Design:
    cases: Sequence[Case]
    arms: Sequence[str]
    seed: int
    repeats: int


def _lineup_mode(arms: Sequence[str]) -> str:
    """The mode whose seats are the evaluation's line-up: that of the first arm which holds a council."""
    modes = (mode_of(arm) for arm in arms if arm not in ("single", "vote"))
    return next((mode for mode in modes if not MODES[mode].alone), "panel" if "vote" in arms else "debate")


class Evaluation:
    """All the trials of one `council eval`. Making it spends nothing. `base` has the line-up, keys and ceiling."""

    def __init__(self, engine: Engine, base: Request, design: Design, *, dry_run: bool) -> None:
        self.design = design
        self._engine, self._base, self._dry_run = engine, base, dry_run
        self._settings = load_settings(base.cwd)
        self._credentials = Credentials(self._settings.registry, base.keys, read=not dry_run)
        self._answer_hashes = {text_hash(unix_lines(read_text(path))) for path in base.withheld if path.is_file()}
        first = self._prepare(design.cases[0], _lineup_mode(design.arms), list(design.cases[0].options), 0, "")
        self.lineup = first.plan
        self.warnings = [warning for warning in first.plan.warnings if warning not in first.hints]  # about the seats
        self.models = list(dict.fromkeys(seat.model.full_name for seat in self.lineup.seats))
        self.alone = next((model for role, model in base.assign.items() if role_name(role) == ADVISOR), self.models[0])
        self.ceiling = self.lineup.ceiling_usd
        self.trials = list(self._plan())
        month = monthly.allowance(self._settings.monthly_budget)
        self._allowance = Allowance(self.ceiling, "the ceiling", say("raise {max_cost}"), month, self.spent, self.spent)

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
        if refusal := estimate.refusal(calls, self.spent, self.ceiling, self._base.allow_unpriced):
            if refusal.field == "max_cost":
                refusal.remedies = (self._allowance.remedy, "take fewer cases or arms")
            return refusal
        return self._allowance.refusal(least_ceiling(calls), estimate.need(calls)) if self.estimate else None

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
                settings=replace(self._settings, monthly_budget=None),
            )
        except BadInput as error:
            if not (error.field or "").startswith(("assign", "members", "tier", "preset", "max_cost", "backend")):
                error.cause = Message(f"{case.where}: ", error.cause)
            raise
        names = {path.name for path in self._base.withheld}
        for source in planned.plan.brief.sources:
            if source.sha256 in self._answer_hashes or (source.lines and PurePath(source.name).name in names):
                raise BadInput(f"{case.where}: it attaches the file of cases, which holds the answers.")
        # The whole is refused, or none of it. The month is looked at again as each run starts.
        return replace(planned.refused(None), monthly_budget=self._settings.monthly_budget)

    async def run(self, on_progress: Callable[[], None]) -> list[tuple[str, WaitingSeat]]:
        """Run the trials that are left. Returns the relay seats that are waited for, each with its run's kind."""
        if refusal := self.refusal:
            raise refusal
        if self._base.fresh:
            for trial in self.trials:
                trial.forget()
        queue, waiting, stops = self.to_do, list[tuple[str, WaitingSeat]](), list[Failed | Refused]()

        async def work() -> None:
            while queue and not stops:
                trial = queue.pop(0)
                try:
                    async with self._allowance.share(trial.planned.ample_share) as share:
                        await self._engine.execute(trial.planned, deliver=trial.keep, allowance=share)
                except Waiting as stop:
                    waiting.extend((trial.kind, seat) for seat in stop.waiting)
                except (CeilingReached, Refused) as stop:
                    stops.append(stop)
                except Failed as error:
                    trial.failed(one_line(worded(error.cause, self._engine.wording), 400))
                on_progress()

        await asyncio.gather(*(work() for _ in range(self._at_once)))
        if stops:
            cause, remedies = stops[0].cause, stops[0].remedies
            if isinstance(stops[0], CeilingReached | CeilingTooLow):
                tightest = self._allowance.tightest
                cause = f"{tightest.name.capitalize()} of {usd(tightest.limit)} leaves too little for the next call."
                remedies = (tightest.remedy,)
            raise Failed(
                Message(cause, " What is done is saved, and the same command pays only for the rest."), *remedies
            )
        return waiting

    @property
    def _at_once(self) -> int:
        """How many trials run together. More than a local engine can serve would only evict each other's cache."""
        routes = {seat.route.label: seat.route for trial in self.trials for seat in trial.planned.plan.seats}
        return min(AT_ONCE, sum(route.parallel or AT_ONCE for route in routes.values()))
