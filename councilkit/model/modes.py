"""The ways to deliberate. Each row has its function in the table of `debate/protocols.py`."""

from dataclasses import dataclass
from typing import Literal

from councilkit.model.choices import MAX_ROUNDS


@dataclass(frozen=True)
class Mode:
    name: str
    calls: str  # for N members and R rounds; the estimate rehearses the protocol itself
    help: str
    chair: Literal["always", "optional", "never"] = "always"
    rounds: tuple[int, int, int] | None = None  # the fewest, the usual number and the most, where one may choose
    fewest_members: int = 1
    alone: bool = False  # one seat answers, and its answer is the result
    synthesis: bool = False  # the chair may name no winner, which leaves nothing to dissent from
    report: bool = False  # the chair need name no winner, and every view is then listed
    first_vote: str = "at first"  # what the vote line calls the earlier count
    points: bool = False  # the last ballots are rankings
    resolves: bool = False  # the record says what share of the disagreements ended


_ROWS = (
    Mode(
        "debate",
        "2N + 1",
        "Independent papers, a round of rebuttals, then the chair decides.",
        first_vote="before rebuttals",
    ),
    Mode(
        "review",
        "2NR + 1",
        "Members score each other's answers blind, then the chair decides.",
        chair="optional",
        rounds=(1, 1, 3),
        fewest_members=2,
        synthesis=True,
    ),
    Mode(
        "converge",
        "NR + 1",
        "Rebuttals go on until the votes stop moving.",
        rounds=(2, 3, MAX_ROUNDS),
        fewest_members=2,
        first_vote="before rebuttals",
        resolves=True,
    ),
    Mode("compare", "N + 1", "The chair sorts the answers into agreement and conflict, and decides.", synthesis=True),
    Mode(
        "delphi",
        "2N + 2",
        "Answers are pooled without names, and the members think again.",
        fewest_members=2,
        report=True,
    ),
    Mode("dialectic", "3N + 2", "Each defends its pick, then all rank the options.", fewest_members=2, points=True),
    Mode("panel", "N", "Each member answers alone, and nobody judges.", chair="never"),
    Mode("quick", "1", "One model answers, in one call.", chair="never", alone=True),
)
MODES = {mode.name: mode for mode in _ROWS}
AUTO = Mode("auto", "varies", "The mode is picked from the wording of the question.")
MODE_CHOICES = MODES | {AUTO.name: AUTO}
