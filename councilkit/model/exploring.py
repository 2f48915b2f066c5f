"""What seats ask to see of a repository, and what they are given."""

from dataclasses import dataclass
from typing import Literal

from councilkit.model.experiments import Experiment, Experimenting, Probe
from councilkit.model.source import Source

ROUNDS, MAX_EXPLORE_ROUNDS = 2, 4
TOKENS = 30_000
VERBS = ("read", "grep", "list", "symbol", "history")
THE_DIFF = "the diff"  # who asked for the code that is shown before any call


@dataclass(frozen=True)
class Exploring:
    rounds: int
    tokens: int  # the most that is added to the brief
    folder: str  # as the seats and the plan call it
    in_project: bool = True
    experiments: Experimenting | None = None


@dataclass(frozen=True)
class Wanted:
    verb: Literal["read", "grep", "list", "symbol", "history", "run", "key"]
    text: str  # for `run`, the claim; for `key`, one that is not known
    probe: Probe | None = None

    def __str__(self) -> str:
        return f"{self.verb} {self.text}"


@dataclass(kw_only=True)
class Found:
    """What came of one request. With nothing to show, `note` says why."""

    request: str
    asked_by: tuple[str, ...]
    file: Source | None = None
    listing: str = ""  # a folder's entries, or a search's hits
    excerpts: tuple[Source, ...] = ()  # those hits, so that a quote leads to its file and line
    experiment: Experiment | None = None
    about: str = ""  # the file that an outline or a history tells of
    note: str = ""
    refused: bool = False
    final: bool = False  # asking again would add nothing

    @property
    def shown(self) -> bool:
        return bool(self.file or self.listing or self.experiment)

    @property
    def files(self) -> tuple[str, ...]:
        """The files that this result shows or tells of."""
        sources = [self.file] if self.file else self.excerpts
        return (self.about,) if self.about else tuple(dict.fromkeys(one.path or one.name for one in sources))

    @property
    def is_outline(self) -> bool:
        return self.request.startswith("outline ")

    @property
    def in_words(self) -> str:
        """One line for the progress display: what was asked for, by whom, and where it was found."""
        what = f"read {self.file.label}" if self.file else self.request
        files = ", ".join(dict.fromkeys(excerpt.name for excerpt in self.excerpts if excerpt.kind != "search"))
        remarks = "; ".join(filter(None, [files and f"found in {files}", self.note]))
        line = f"{'refused to ' if self.refused else ''}{what} for {', '.join(self.asked_by)}"
        return f"{line}: {remarks}" if remarks else line


Served = tuple[Found, ...]  # one round
