"""A run's experiments: opening the place for them, and serving each round's within the room that is left."""

import re
import threading
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import chain, zip_longest
from pathlib import Path

from councilkit.briefing.diff import Sides, sides_of
from councilkit.briefing.explored import Explored
from councilkit.calls.journal import Journal, digest
from councilkit.debate.floor import Fetch
from councilkit.experiments.bench import Bench
from councilkit.experiments.copies import check_size, take_copies
from councilkit.experiments.dependencies import Dependencies
from councilkit.experiments.room import LEAST_OUTPUT, cut_to_fit, room_left, size_of
from councilkit.model.brief import Brief
from councilkit.model.call import Event, OnEvent
from councilkit.model.experiments import (
    MAX_RUNS,
    ROUNDS_WITH_EXPERIMENTS,
    Experiment,
    Experimenting,
    Probe,
    SandboxLimits,
)
from councilkit.model.exploring import Found, Served, Wanted
from councilkit.model.tokens import tokens
from councilkit.repository.commits import merge_base
from councilkit.repository.offered import OfferedFiles
from councilkit.repository.sandbox import NoSandbox, Sandbox, check_sandbox
from councilkit.secrets.guard import Guard
from councilkit.support.errors import BadInput, Failed
from councilkit.support.jsonable import read_as
from councilkit.support.messages import say
from councilkit.support.text import count
from councilkit.support.threads import in_thread

_LONGEST_COMMAND = 20_000
_FILE_NAME = re.compile(r"(?!(?:.*/)?\.\.?(?:/|$))[\w.@+][\w.@+ -]{0,99}(?:/[\w.@+][\w.@+ -]{0,99}){0,9}", re.ASCII)
Requests = Mapping[str, Sequence[Wanted]]  # by role


@dataclass
class LaboratoryChoices:
    """The part of a Request that experiments read."""

    experiments: bool | None
    explore_rounds: int | None
    git_ref: str | None
    review_base: str | None
    withheld: Sequence[Path]


def open_laboratory(
    choices: LaboratoryChoices, repository: Explored | None, brief: Brief, guard: Guard
) -> tuple["Laboratory | None", Brief]:
    """The laboratory, if experiments are asked for, and the brief that tells of it."""
    if not choices.experiments:
        return None, brief
    if not (repository and brief.exploring):
        raise BadInput(say("{experiments} needs {explore}, which is turned off."), field="experiments")
    try:
        check_sandbox()
    except NoSandbox as error:
        raise BadInput(error.cause, *error.remedies, say("or use only {explore}"), field="experiments") from None
    offered = repository.offered
    sides = _sides(offered.base, choices) if offered.in_project else Sides()
    dependencies = Dependencies(offered.base, offered.rank)
    dependencies.check()
    check_size(offered.base, (name for name in offered.rank if not dependencies.hold(name)))
    told = Experimenting(before=sides.before, after=sides.after, tools=dependencies.tools)
    exploring = replace(brief.exploring, rounds=choices.explore_rounds or ROUNDS_WITH_EXPERIMENTS, experiments=told)
    laboratory = Laboratory(offered, sides, dependencies, told.limits, set(choices.withheld), guard)
    return laboratory, replace(brief, exploring=exploring)


def _sides(root: Path, choices: LaboratoryChoices) -> Sides:
    base = choices.review_base
    return sides_of(root, choices.git_ref) if base is None else Sides(merge_base(root, base))


def consent(brief: Brief) -> Iterator[str]:
    """The plan's warning that experiments will run."""
    if brief.exploring and (told := brief.exploring.experiments):
        yield (
            "Experiments: commands that the seats write will run on this machine"
            f"{', before and after the change' if told.before else ''}. Each is confined by bubblewrap to a copy of the"
            " files that may be sent, with the project's dependencies and no network, for at most"
            f" {told.limits.seconds} seconds. They and their output add at most {told.tokens:,} tokens, which the"
            " estimate covers."
        )


def with_experiments(fetch: Fetch, laboratory: "Laboratory | None", journal: Journal, on_event: OnEvent) -> Fetch:
    """Wrap `fetch` so that it also runs the experiments among the requests."""

    async def both(brief: Brief, asked: Requests) -> Served:
        if not laboratory:  # a seat that asks for one is told that the key is not known
            return await fetch(brief, asked)
        served = await fetch(brief, _without_runs(asked))
        if (name := _round_name(brief, asked)) in journal.kept:
            ran = journal.served(name)
            for found in ran:
                on_event(_progress(found, journal))
        else:
            ran = await laboratory.serve(brief, asked, journal, on_event)
            journal.keep(name, list(map(asdict, ran)))
        return (*served, *ran)

    return both


def with_stand_ins(fetch: Fetch, saved: Journal) -> Fetch:
    """Wrap `fetch` for a rehearsal: it adds the saved experiments, or else a filler that takes all their room."""

    async def both(brief: Brief, asked: Requests) -> Served:
        served = await fetch(brief, _without_runs(asked) if brief.may_run else asked)
        if (name := _round_name(brief, asked)) in saved.kept:
            return (*served, *saved.served(name))
        if (room := room_left(brief)) < LEAST_OUTPUT:
            return served
        filler = "to be run " * (room * 100 // tokens("to be run " * 100))
        stand_in = Experiment(id="E0", asked_by=(), claim="", command="", files={}, exit=0, output=filler)
        return (*served, Found(request="[to be run]", asked_by=(), experiment=stand_in))

    return both


def _without_runs(asked: Requests) -> Requests:
    return {role: [each for each in wanted if not each.probe] for role, wanted in asked.items()}


def _round_name(brief: Brief, asked: Requests) -> str:
    return f"experiments {digest([len(brief.served), brief.experiments, asked])}"


@dataclass
class Laboratory:
    """Where a run's experiments are carried out. The copies are made when the first one is asked for."""

    offered: OfferedFiles
    sides: Sides
    dependencies: Dependencies
    limits: SandboxLimits
    withheld: set[Path]
    guard: Guard
    _bench: Bench | None = None

    async def serve(self, brief: Brief, asked: Requests, journal: Journal, on_event: OnEvent) -> Served:
        """Run those that are new, the seats in turn. Each is saved as it ends, so that none is ever run twice."""
        room = room_left(brief) * (3 if brief.asks_again else 5) // 5  # keep some for mending a probe
        served, number = list(_over_limit(asked)), len(brief.experiments) + 1
        earlier = {
            Probe(each.command, tuple(each.files.items())): each.id for each in brief.experiments if not each.earlier
        }
        mask = self.guard.mask
        for written, claim, roles in _in_turn(asked):
            probe = Probe(mask(written.command), tuple((mask(name), mask(text)) for name, text in written.files))
            experiment = Experiment(
                id=f"E{number}", asked_by=roles, claim=mask(claim), command=probe.command, files=dict(probe.files)
            )
            found = Found(request=f"run {experiment.claim}", asked_by=roles)
            if (name := f"experiment {digest([self.sides, experiment, room])}") in journal.kept:
                found = read_as(Found, journal.kept[name])
            elif why := _unfit(probe, experiment, room, earlier) or (await self._ready(journal)).conflict(probe):
                found = replace(found, note=why, refused=True)
            else:
                on_event(_progress(replace(found, experiment=experiment), journal))
                found.experiment = cut_to_fit(await _carry_out(await self._ready(journal), experiment, probe), room)
                journal.keep(name, asdict(found))
            served.append(found)
            on_event(_progress(found, journal))
            if found.experiment:
                number, room = number + 1, room - size_of(found.experiment)
        return tuple(served)

    async def _ready(self, journal: Journal) -> Bench:
        self._bench = self._bench or await in_thread(partial(self._set_up, journal))
        return self._bench

    def _set_up(self, journal: Journal) -> Bench:
        def is_left_out(name: str) -> bool:
            return self.offered.base / name in self.withheld or self.dependencies.hold(name)

        try:
            before, after = take_copies(self.offered, self.sides, is_left_out, self.guard, journal)
        except BadInput as error:  # calls have been made, so this is no longer a matter of input
            raise Failed(f"The copy for experiments could not be made. {error.cause}", *error.remedies) from None
        return Bench(Sandbox(self.offered.base, self.dependencies.mounts(), self.limits), before, after, self.guard)


async def _carry_out(bench: Bench, experiment: Experiment, probe: Probe) -> Experiment:
    stop = threading.Event()
    try:
        return await in_thread(partial(bench.carry_out, experiment, probe, stop))
    finally:
        stop.set()  # a server goes on after a run is cancelled


def _progress(found: Found, journal: Journal) -> Event:
    ran = found.experiment
    text = f"experiment {ran.id} for {', '.join(ran.asked_by)} ({ran.claim}): {ran.result}" if ran else found.in_words
    return Event(kind="found", text=text, refused=found.refused, experiment=ran, spent_usd=journal.spent)


def _runs(wanted: Sequence[Wanted]) -> list[Wanted]:
    return [each for each in wanted if each.probe]


def _over_limit(asked: Requests) -> Iterator[Found]:
    for role, wanted in asked.items():
        if over := len(_runs(wanted)[MAX_RUNS:]):
            note = f"a seat may ask for {MAX_RUNS} in a round"
            yield Found(request=f"run {count(over, 'more experiment')}", asked_by=(role,), note=note, refused=True)


def _in_turn(asked: Requests) -> Iterator[tuple[Probe, str, tuple[str, ...]]]:
    """Every seat's first probe, then every seat's second: each once, with its claim and all the seats that asked."""
    queues = {role: _runs(wanted)[:MAX_RUNS] for role, wanted in asked.items()}
    claims: dict[Probe, str] = {}
    for wanted in chain(*zip_longest(*queues.values())):
        if wanted and wanted.probe:
            claims.setdefault(wanted.probe, wanted.text)
    for probe, claim in claims.items():
        yield probe, claim, tuple(role for role, queue in queues.items() if any(each.probe == probe for each in queue))


def _unfit(probe: Probe, experiment: Experiment, room: int, earlier: Mapping[Probe, str]) -> str:
    """Why the probe is not run, if it is not."""
    if not probe.command:
        return 'it needs a "command", and "files" must give each name its text'
    if probe in earlier:
        return f"it has been run already, as {earlier[probe]}"
    if len(probe.command) > _LONGEST_COMMAND:
        return "its command is too long; put the program in a file"
    if not all(_FILE_NAME.fullmatch(name) for name, _ in probe.files):
        return "its files need plain names inside the repository, such as probe.py"
    if (needed := size_of(experiment) + 2 * LEAST_OUTPUT + 50) > room:
        return f"there is no room for its {needed:,} tokens in this round"
    return ""
