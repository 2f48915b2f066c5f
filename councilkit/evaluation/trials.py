"""The runs that an evaluation is made of, each planned as any run is, and what is kept of each."""

import json
import random
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from decimal import Decimal
from functools import cache, cached_property
from math import factorial
from pathlib import Path

from councilkit.calls import journal as journals
from councilkit.calls.journal import call_key, digest, lineup
from councilkit.debate.replies import read_ballot, split_reply
from councilkit.debate.tally import match_option
from councilkit.engine.planned_run import PlannedRun
from councilkit.evaluation.cases import Case
from councilkit.model.modes import MODES
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.model.seat import ADVISOR
from councilkit.support.errors import BadInput, Refused
from councilkit.support.files import state_dir, write_atomically
from councilkit.support.templates import PROMPTS
from councilkit.support.text import did_you_mean, listed, role_name

DEFAULT_ARMS = ("single", "vote", "debate")
EXPLORE, EXPERIMENTS = "+explore", "+experiments"


def mode_of(arm: str) -> str:
    """An arm's mode: `debate` for `debate+explore`."""
    return arm.removesuffix(EXPLORE).removesuffix(EXPERIMENTS)


def read_arms(typed: Sequence[str]) -> list[str]:
    known = ["single", "vote", *MODES, *(mode + more for more in (EXPLORE, EXPERIMENTS) for mode in MODES)]
    arms = [arm.lower().replace(" ", "") for arm in listed(typed)] or list(DEFAULT_ARMS)
    if unknown := [arm for arm in arms if arm not in known]:
        raise BadInput(f"Unknown arm '{unknown[0]}'. {did_you_mean(unknown[0], known)}", field="arms")
    return list(dict.fromkeys(arms))


def orders(case: Case, seed: int, repeats: int) -> Iterator[list[str]]:
    """A seeded order of the case's options for each repeat. None comes again until all have been used."""
    chance, used = random.Random(f"{seed}:{case.id}"), list[list[str]]()
    for _ in range(repeats):
        used = used if len(used) < factorial(len(case.options)) else []
        while (order := chance.sample(sorted(case.options), len(case.options))) in used:
            pass
        used.append(order)
        yield order


@dataclass(kw_only=True)
class Result:
    """The votes and cost of one run. It holds no text of the debate, and not the right answer."""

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
    kind: str  # a mode, a mode with +explore or +experiments, or `single MODEL`
    order: list[str]
    planned: PlannedRun
    result: Result | None = None

    @property
    def spent(self) -> Decimal:
        return Decimal(str(self.result.cost_usd)) if self.result else self.planned.saved.spent_at_most

    @cached_property
    def _file(self) -> Path:
        """Where the result is kept. The name is a hash of all that shapes the answer, apart from today's date."""
        plan, repository = self.planned.plan, self.planned.repository
        seats = [(seat.method, seat.words) for seat in plan.seats]
        prompts = _our_prompts(), [own.text for own in plan.brief.own_prompts.values()]
        exploring = plan.brief.exploring, repository and repository.fingerprint()
        parts = [self.planned.saved.digest, lineup(plan.seats), seats, prompts, exploring]
        sampling = self.planned.rounds, [seat.temperature for seat in plan.seats]
        return state_dir() / "evals" / f"{digest([*parts, sampling])}.json"

    def recall(self) -> None:
        """Take the result that an earlier evaluation kept, if there is one."""
        with suppress(OSError, ValueError, TypeError):
            self.result = Result(**json.loads(self._file.read_bytes()))

    def forget(self) -> None:
        self._file.unlink(missing_ok=True)

    def keep(self, record: Record) -> None:
        """Take the run's result and save it. That of a run which lost a seat is not saved, so it is held again.

        Until this has returned, the run's journal stays unfinished, so a kill costs no call.
        """
        self.result = result_of(record)
        last_vote = [heard for heard in record.rounds if heard.voted][-1]
        if {seat.role for seat in record.seats} <= {speech.role for speech in last_vote.speeches}:
            try:
                write_atomically(self._file, json.dumps(asdict(self.result)), replace=True)
            except OSError as error:
                raise Refused(f"Results cannot be saved in {self._file.parent}: {error.strerror}.") from None

    def failed(self, why: str) -> None:
        """Note a failure, without saving it, so that it is tried again. The first papers still count for `vote`."""
        plan, first = self.planned.plan, dict[str, str | None]()
        saved = next(journals.unfinished(self.planned.saved.digest), self.planned.saved)
        for call in (call for call in plan.planned if call.prompt.step == 1):
            if (paper := saved.results.get(call_key(call.seat, call.prompt))) and not paper.failure:
                ballot = read_ballot(split_reply(paper.text, cut=paper.cut)[1], plan.brief)
                first[call.seat.role] = match_option(ballot.option, self.order) if ballot else None
        papers = sum(charge.cost_usd for charge in saved.charges if charge.phase == plan.planned[0].prompt.phase)
        self.result = Result(failure=why, first=first, cost_usd=float(saved.spent), papers_usd=float(papers))


@cache
def _our_prompts() -> str:
    return digest(path.read_bytes() for path in sorted((PROMPTS / "phases").iterdir()))


def request_for(base: Request, case: Case, kind: str, order: list[str], repeat: int, model: str) -> Request:
    """The request for one trial of a case. `model` takes the seat where one answers alone."""
    mode, explores = MODES["quick" if kind.startswith("single") else mode_of(kind)], mode_of(kind) != kind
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
        assign={role: name for role, name in base.assign.items() if role_name(role) != ADVISOR},
        rounds=base.rounds if mode.rounds else None,
        trial=f" {case.id} {kind} {repeat}",
    )
    if explores and case.repo:
        request = replace(request, explore=True, experiments=kind.endswith(EXPERIMENTS), explore_in=str(case.repo))
    else:
        request = replace(request, explore=False, experiments=False, explore_rounds=None, explore_tokens=None)
    return replace(request, members=[ADVISOR], preset=None, assign={ADVISOR: model}) if mode.alone else request
