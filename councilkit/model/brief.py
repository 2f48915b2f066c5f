"""What the seats are shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from councilkit.model.debate import FindingPlace, Round
from councilkit.model.experiments import Experiment
from councilkit.model.exploring import Exploring, Served
from councilkit.model.source import Image, Source


@dataclass
class Search:
    engine: str
    host: str
    query: str


@dataclass
class OwnPrompt:
    """The user's template for a phase's task."""

    path: Path
    text: str


@dataclass(kw_only=True)
class Earlier:
    """Where a debate that is being continued had got to."""

    decision: str | None
    verdict: str
    last_round: Round
    answers: tuple[tuple[str, str], ...]  # the owner's, each after its question


@dataclass(kw_only=True)
class Brief:
    goal: str
    topic: str
    options: tuple[str, ...] = ()
    language: str = ""
    sources: tuple[Source, ...] = ()
    images: tuple[Image, ...] = ()
    left_out: tuple[str, ...] = ()  # each with its reason
    waived: frozenset[FindingPlace] = frozenset()  # in a review
    search: Search | None = None
    addresses: tuple[str, ...] = ()  # pages to fetch once the plan is confirmed
    page_tokens: int = 0  # the most that is taken of each
    today: str = ""
    repository: str = ""  # its name
    current: str = ""  # the option that is in force
    criteria: Mapping[str, float] = field(default_factory=dict)  # each with its weight
    earlier: Earlier | None = None
    exploring: Exploring | None = None
    map: str = field(default="", repr=False)
    around: Served = field(default=(), repr=False)  # the code around a diff, until it joins `served`
    served: tuple[Served, ...] = ()
    asks_again: bool = False  # another round of requests may follow the one that is being served
    needs: tuple[str, ...] = ()  # what the debate that is being continued lacked
    own_prompts: Mapping[str, OwnPrompt] = field(default_factory=dict, repr=False)

    @property
    def question(self) -> str:
        """All that says what to look for."""
        return " ".join([self.topic, *self.options, self.goal, *self.needs])

    @property
    def evidence(self) -> tuple[Source, ...]:
        """All that can be quoted: what was attached, the files that the seats read, and their searches' hits."""
        found = [each for served in self.served for each in served]
        files = (each.file for each in found if each.file)
        return (*self.sources, *files, *(excerpt for each in found for excerpt in each.excerpts))

    @property
    def experiments(self) -> tuple[Experiment, ...]:
        return tuple(found.experiment for served in self.served for found in served if found.experiment)

    @property
    def may_run(self) -> bool:
        """Whether the seats may ask for experiments."""
        return bool(self.exploring and self.exploring.experiments)

    @property
    def may_reproduce(self) -> bool:
        """Whether experiments run before and after a change."""
        return bool(self.exploring and self.exploring.experiments and self.exploring.experiments.before)

    @property
    def is_code_review(self) -> bool:
        """Whether the brief has a diff and no options. With options to choose from, a diff is only evidence."""
        return not self.options and any(source.kind == "diff" for source in self.sources)

    @property
    def governing(self) -> tuple[Source, ...]:
        """The decisions that a diff is held against."""
        return tuple(source for source in self.sources if source.kind == "governing")

    @property
    def piped(self) -> bool:
        return any(source.name == "standard input" for source in self.sources)
