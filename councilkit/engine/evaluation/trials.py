"""The runs that an evaluation is made of, each planned as any run is, and what is kept of each."""

import json
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from decimal import Decimal
from math import factorial
from pathlib import Path

from councilkit.calls.journal import digest, lineup
from councilkit.engine.evaluation.cases import Case
from councilkit.engine.planned_run import PlannedRun
from councilkit.model.modes import MODES
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.model.seat import ADVISOR
from councilkit.support.errors import BadInput
from councilkit.support.files import state_dir, write_atomically
from councilkit.support.text import did_you_mean, listed

DEFAULT_ARMS = ("single", "vote", "debate")
EXPLORE = "+explore"


def read_arms(typed: Sequence[str]) -> list[str]:
    known = ["single", "vote", *MODES, *(mode + EXPLORE for mode in MODES)]
    arms = [arm.lower().replace(" ", "") for arm in listed(typed)] or list(DEFAULT_ARMS)
    if unknown := [arm for arm in arms if arm not in known]:
        raise BadInput(f"Unknown arm '{unknown[0]}'. {did_you_mean(unknown[0], known)}", field="arms")
    return list(dict.fromkeys(arms))


def orders(case: Case, seed: int, repeats: int) -> Iterator[list[str]]:
    """No order comes again until all have been used. They do not depend on the order in the file."""
    chance, used = random.Random(f"{seed}:{case.id}"), list[list[str]]()
    for _ in range(repeats):
        used = used if len(used) < factorial(len(case.options)) else []
        while (order := chance.sample(sorted(case.options), len(case.options))) in used:
            pass
        used.append(order)
        yield order


@dataclass(kw_only=True)
class Result:
    """Of one run. It holds no text of the debate, and not the right answer."""

    run: str = ""
    decision: str | None = None
    chaired: bool = False
    first: dict[str, str | None] = field(default_factory=dict)  # each role's vote
    final: dict[str, str | None] = field(default_factory=dict)
    rebutted: bool = False  # the seats voted more than once
    ready: bool = True
    cost_usd: float = 0
    papers_usd: float = 0  # of the first round of votes
    degraded: bool = False
    failure: str = ""


def result_of(record: Record) -> Result:
    voted = [heard.phase for heard in record.rounds if heard.voted]
    return Result(
        run=record.run,
        decision=record.decision,
        chaired=record.chair is not None,
        first={seat.role: seat.first for seat in record.seats},
        final={seat.role: seat.final for seat in record.seats},
        rebutted=len(voted) > 1,
        ready=record.ready,
        cost_usd=float(record.cost_usd),
        papers_usd=float(record.totals("phase").get(voted[0], 0)),
        degraded=bool(record.degraded),
    )


@dataclass
class Trial:
    case: Case
    kind: str  # a mode, a mode with +explore, or `single MODEL`
    order: list[str]
    planned: PlannedRun
    result: Result | None = None

    @property
    def spent(self) -> Decimal:
        return Decimal(str(self.result.cost_usd)) if self.result else self.planned.saved.spent_at_most

    @property
    def _file(self) -> Path:
        """Named by all that shapes the answer, apart from today's date."""
        plan = self.planned.plan
        asked = [(call.prompt.system, call.prompt.task) for call in plan.planned if call.prompt.step == 1]
        exploring = plan.brief.exploring, sorted(self.planned.repository.rank) if self.planned.repository else ()
        parts = [self.planned.saved.digest, lineup(plan.seats), self.planned.rounds, asked, exploring]
        return state_dir() / "evals" / f"{digest(parts)}.json"

    def recall(self) -> None:
        with suppress(OSError, ValueError, TypeError):
            self.result = Result(**json.loads(self._file.read_bytes()))

    def forget(self) -> None:
        self._file.unlink(missing_ok=True)

    def keep(self, record: Record) -> None:
        """Until this has returned, the run's journal stays unfinished, so a kill costs no call."""
        self.result = result_of(record)
        write_atomically(self._file, json.dumps(asdict(self.result)), replace=True)


def request_for(base: Request, case: Case, kind: str, order: list[str], repeat: int, model: str) -> Request:
    """`model` sits where one seat answers alone."""
    mode, explores = MODES["quick" if kind.startswith("single") else kind.removesuffix(EXPLORE)], kind.endswith(EXPLORE)
    request = replace(
        base,
        topic=case.topic,
        goal=case.goal,
        options=order,
        context=case.context,
        context_files=case.files,
        attachments=case.attachments,
        cwd=case.folder,
        confine_to=[case.folder],
        mode=mode.name,
        rounds=base.rounds if mode.rounds else None,
        trial=f" {case.id} {kind} {repeat}",
    )
    if explores and case.repo:
        request = replace(request, explore=True, explore_in=str(case.repo))
    else:
        request = replace(request, explore=False, explore_rounds=None, explore_tokens=None)
    return replace(request, members=[ADVISOR], preset=None, assign={ADVISOR: model}) if mode.alone else request
