"""A run's experiments: opening the place for them, and serving each round's within the room that is left."""

import re
import threading
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import zip_longest
from pathlib import Path

from councilkit.briefing.explored import Explored
from councilkit.calls.journal import Journal, digest
from councilkit.debate.prompts import render
from councilkit.experiments.bench import Bench
from councilkit.experiments.copies import Sides, sides_of, take_copies
from councilkit.experiments.dependencies import Dependencies
from councilkit.model.brief import Brief
from councilkit.model.call import Event, OnEvent
from councilkit.model.experiments import MAX_RUNS, ROUNDS_WITH_EXPERIMENTS, Experiment, Experimenting, Probe
from councilkit.model.exploring import Found, Served, Wanted
from councilkit.model.tokens import tokens
from councilkit.repository.sandbox import NoSandbox, Sandbox, check_sandbox
from councilkit.secrets.guard import Guard
from councilkit.support.errors import BadInput
from councilkit.support.jsonable import read_as
from councilkit.support.messages import say
from councilkit.support.text import count
from councilkit.support.threads import in_thread

OUTPUT_TOKENS = 700  # the most that is shown of each side's output
_LEAST_OUTPUT = 60
_LONGEST_COMMAND = 20_000
_FILE_NAME = re.compile(r"(?!(?:.*/)?\.\.?(?:/|$))[\w.@+][\w.@+ -]{0,99}(?:/[\w.@+][\w.@+ -]{0,99}){0,9}", re.ASCII)
_FORM = 'it needs a "command", and "files" must give each name its text'


@dataclass
class LaboratoryChoices:
    experiments: bool | None
    explore_rounds: int | None
    git_ref: str | None
    review_base: str | None
    withheld: Sequence[Path]


def open_laboratory(
    choices: LaboratoryChoices, repository: Explored | None, brief: Brief, guard: Guard, first: int = 1
) -> tuple["Laboratory | None", Brief]:
    """The laboratory, if experiments are asked for, and the brief that tells of it. Their numbers start at `first`."""
    if not choices.experiments:
        return None, brief
    if not (repository and brief.exploring):
        raise BadInput(say("{experiments} needs {explore}, which is turned off."), field="experiments")
    try:
        check_sandbox()
    except NoSandbox as error:
        raise BadInput(error.cause, *error.remedies, say("or use only {explore}"), field="experiments") from None
    offered = repository.offered
    sides = sides_of(offered.base, choices.git_ref, choices.review_base) if offered.in_project else Sides()
    dependencies = Dependencies(offered.base, offered.rank)
    told = Experimenting(before=sides.before, after=sides.after, tools=dependencies.tools)
    exploring = replace(brief.exploring, rounds=choices.explore_rounds or ROUNDS_WITH_EXPERIMENTS, experiments=told)
    laboratory = Laboratory(repository, sides, dependencies, choices.withheld, guard, first)
    return laboratory, replace(brief, exploring=exploring)


def room_left(brief: Brief) -> int:
    """The tokens that experiments may still add to the brief."""
    if not (brief.exploring and brief.exploring.experiments):
        return 0
    return brief.exploring.experiments.tokens - sum(map(_cost, brief.experiments))


def without_runs(asked: Mapping[str, Sequence[Wanted]]) -> dict[str, list[Wanted]]:
    return {role: [each for each in wanted if not each.probe] for role, wanted in asked.items()}


def not_allowed(asked: Mapping[str, Sequence[Wanted]]) -> Served:
    """What seats are told when they ask for an experiment in a run that has none."""
    roles = tuple(role for role, wanted in asked.items() if any(each.probe for each in wanted))
    return (Found(request="run", asked_by=roles, note="experiments are not turned on", refused=True),) if roles else ()


@dataclass
class Laboratory:
    repository: Explored
    sides: Sides
    dependencies: Dependencies
    withheld: Sequence[Path]
    guard: Guard
    first: int
    _bench: Bench | None = None

    async def serve(
        self, brief: Brief, asked: Mapping[str, Sequence[Wanted]], journal: Journal, on_event: OnEvent
    ) -> Served:
        """Run those that are new, the seats in turn. Each is saved as it ends, so that none is ever run twice."""
        assert brief.exploring
        room = room_left(brief)
        if len(brief.served) + 1 < brief.exploring.rounds:  # keep some for mending a probe
            room = room * 2 // 3
        served, number = list(_over_limit(asked)), self.first + len(brief.experiments)
        earlier = {Probe(each.command, tuple(each.files.items())): each.id for each in brief.experiments}
        for wanted, roles in _in_turn(asked):
            assert wanted.probe
            mask = self.guard.mask
            probe = Probe(mask(wanted.probe.command), tuple((mask(n), mask(text)) for n, text in wanted.probe.files))
            experiment = Experiment(
                id=f"E{number}", asked_by=roles, claim=mask(wanted.text), command=probe.command, files=dict(probe.files)
            )
            found = Found(request=f"run {experiment.claim}", asked_by=roles)
            if (name := f"experiment {digest([self.sides, experiment, room])}") in journal.kept:
                found = read_as(Found, journal.kept[name])
            elif why := _unfit(probe, experiment, room, earlier) or await self._conflict(probe, brief, journal):
                found = replace(found, note=why, refused=True)
            else:
                on_event(found_event(replace(found, experiment=experiment), journal))
                found.experiment = _fitted(await self._carry_out(experiment, probe), room)
                journal.keep(name, asdict(found))
            served.append(found)
            if found.experiment:
                on_event(found_event(found, journal))
                number, room = number + 1, room - _cost(found.experiment)
        return tuple(served)

    async def _conflict(self, probe: Probe, brief: Brief, journal: Journal) -> str:
        self._bench = self._bench or await in_thread(partial(self._set_up, brief, journal))
        return self._bench.conflict(probe)

    def _set_up(self, brief: Brief, journal: Journal) -> Bench:
        assert brief.exploring
        assert brief.exploring.experiments

        def remember(name: str, work_out: Callable[[], list[str]]) -> list[str]:
            if name not in journal.kept:
                journal.keep(name, work_out())
            return list(journal.kept[name])

        offered = self.repository.offered
        sandbox = Sandbox(offered.base, self.dependencies.mounts(), brief.exploring.experiments.limits)
        return Bench(sandbox, *take_copies(offered, self.sides, self.withheld, self.guard, remember), self.guard)

    async def _carry_out(self, experiment: Experiment, probe: Probe) -> Experiment:
        assert self._bench
        stop = threading.Event()
        try:
            return await in_thread(partial(self._bench.carry_out, experiment, probe, stop))
        finally:
            stop.set()  # a server goes on after a run is cancelled


def found_event(found: Found, journal: Journal) -> Event:
    """Progress, for any request that was served."""
    if one := found.experiment:
        text = f"experiment {one.id} for {', '.join(one.asked_by)} ({one.claim}): {one.result}"
    else:
        what = f"read {found.file.label}" if found.file else found.request
        files = ", ".join(dict.fromkeys(excerpt.name for excerpt in found.excerpts))
        remarks = "; ".join(filter(None, [files and f"found in {files}", found.note]))
        line = f"{'refused to ' if found.refused else ''}{what} for {', '.join(found.asked_by)}"
        text = f"{line}: {remarks}" if remarks else line
    return Event(kind="found", text=text, refused=found.refused, experiment=one, spent_usd=journal.spent)


def _runs(wanted: Sequence[Wanted]) -> list[Wanted]:
    return [each for each in wanted if each.probe]


def _over_limit(asked: Mapping[str, Sequence[Wanted]]) -> Iterator[Found]:
    for role, wanted in asked.items():
        if over := len(_runs(wanted)[MAX_RUNS:]):
            note = f"a seat may ask for {MAX_RUNS} in a round"
            yield Found(request=f"run {count(over, 'more experiment')}", asked_by=(role,), note=note, refused=True)


def _in_turn(asked: Mapping[str, Sequence[Wanted]]) -> Iterator[tuple[Wanted, tuple[str, ...]]]:
    """Every seat's first, then every seat's second, each with all who asked for the same."""
    queues = {role: _runs(wanted)[:MAX_RUNS] for role, wanted in asked.items()}
    first: dict[Probe | None, Wanted] = {}
    for wanted in filter(None, (each for turn in zip_longest(*queues.values()) for each in turn)):
        first.setdefault(wanted.probe, wanted)
    for probe, wanted in first.items():
        yield wanted, tuple(role for role, queue in queues.items() if any(each.probe == probe for each in queue))


def _unfit(probe: Probe, experiment: Experiment, room: int, earlier: Mapping[Probe, str]) -> str:
    if not probe.command:
        return _FORM
    if probe in earlier:
        return f"it has been run already, as {earlier[probe]}"
    if len(probe.command) > _LONGEST_COMMAND:
        return "its command is too long; put the program in a file"
    if not all(_FILE_NAME.fullmatch(name) for name, _ in probe.files):
        return "its files need plain names inside the repository, such as probe.py"
    if (needed := _cost(experiment) + 2 * _LEAST_OUTPUT + 50) > room:
        return f"there is no room for its {needed:,} tokens in this round"
    return ""


def _cost(experiment: Experiment) -> int:
    return tokens(render("experiment", experiment=experiment))


def _fitted(done: Experiment, room: int) -> Experiment:
    """With its output cut to the room that there is."""
    bare = replace(done, output="", before=done.before and replace(done.before, output=" "))
    each = max(min((room - _cost(bare)) // (2 if done.before else 1), OUTPUT_TOKENS), _LEAST_OUTPUT)
    before = done.before and replace(done.before, output=_ends(done.before.output, each))
    return replace(done, output=_ends(done.output, each), before=before)


def _ends(text: str, room: int) -> str:
    """The start and the end, where a failure is."""
    keep, shown = min(len(text), room * 8), text
    while keep and (len(shown) > room * 8 or tokens(shown) > room):
        keep = keep * 9 // 10
        shown = f"{text[: keep // 2]}\n[{len(text) - keep:,} characters left out]\n{text[len(text) - keep // 2 :]}"
    return shown
