"""The room that experiments have in the brief, and cutting their output to it."""

from collections.abc import Sequence
from dataclasses import replace

from councilkit.debate.prompts import render
from councilkit.model.brief import Brief
from councilkit.model.experiments import Experiment
from councilkit.model.seat import Seat
from councilkit.model.tokens import tokens

OUTPUT_TOKENS = 700  # the most that is shown of each side's output
LEAST_OUTPUT = 60


def within_windows(brief: Brief, seats: Sequence[Seat]) -> Brief:
    """The brief with no more room for experiments than the smallest window can spare."""
    if not (brief.exploring and (told := brief.exploring.experiments)):
        return brief
    most = min([told.tokens, *(seat.model.window // 6 for seat in seats if seat.model.window)])
    return replace(brief, exploring=replace(brief.exploring, experiments=replace(told, tokens=most)))


def room_left(brief: Brief) -> int:
    """The tokens that experiments may still add to the brief."""
    if not (brief.exploring and brief.exploring.experiments):
        return 0
    return brief.exploring.experiments.tokens - sum(size_of(each) for each in brief.experiments if not each.earlier)


def size_of(experiment: Experiment) -> int:
    return tokens(render("experiment", experiment=experiment))


def cut_to_fit(done: Experiment, room: int) -> Experiment:
    """The experiment, with its output cut to fit in `room` tokens."""
    bare = replace(done, output="", before=done.before and replace(done.before, output=" "))
    each = max(min((room - size_of(bare)) // (2 if done.before else 1), OUTPUT_TOKENS), LEAST_OUTPUT)
    before = done.before and replace(done.before, output=_ends(done.before.output, each))
    return replace(done, output=_ends(done.output, each), before=before)


def _ends(text: str, room: int) -> str:
    """The text cut to `room` tokens by dropping its middle, since a failure shows at the start or the end."""
    keep, shown = min(len(text), room * 8), text
    while keep and (len(shown) > room * 8 or tokens(shown) > room):
        keep = keep * 9 // 10
        shown = f"{text[: keep // 2]}\n[{len(text) - keep:,} characters left out]\n{text[len(text) - keep // 2 :]}"
    return shown
