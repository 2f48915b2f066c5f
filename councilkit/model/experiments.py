"""What a seat asks to have run, and what came of it."""

import posixpath
import shlex
from collections.abc import Mapping
from dataclasses import dataclass, field

ROUNDS_WITH_EXPERIMENTS = 3  # one to read, one to try, and one to mend a probe
EXPERIMENT_TOKENS = 24_000
MAX_RUNS = 5  # from one seat in one round


@dataclass(frozen=True)
class SandboxLimits:
    seconds: int = 60
    memory_mb: int = 2048  # of all its processes together
    processes: int = 128  # threads count too
    output_bytes: int = 2**20
    disk_mb: int = 256  # what may be added to the copy, and as much again in each temporary folder


@dataclass(frozen=True, kw_only=True)
class Experimenting:
    """What the plan and the seats are told of the place where experiments run."""

    tokens: int = EXPERIMENT_TOKENS  # the most that they add to the brief
    before: str | None = None  # where a change starts, if there is one. This and `after` are commits, or in words
    after: str = ""
    tools: tuple[str, ...] = ()  # each in a few words
    limits: SandboxLimits = field(default_factory=SandboxLimits)


@dataclass(frozen=True)
class Probe:
    """The files that a seat wrote, and the command to run."""

    command: str
    files: tuple[tuple[str, str], ...] = ()


@dataclass(frozen=True)
class Ran:
    exit: int
    output: str


@dataclass(kw_only=True)
class Experiment:
    """`exit` and `output` are those after the change, if there is one. `exit` is None until it has run."""

    id: str
    asked_by: tuple[str, ...]
    claim: str
    command: str
    files: Mapping[str, str]
    exit: int | None = None
    output: str = ""
    before: Ran | None = None
    reproduces: bool = False  # it passes before and fails after, and code found no other cause for that
    doubt: str = ""  # why it does not count, although it passes before and fails after
    earlier: bool = False  # it comes from the packet that is being continued

    @property
    def script(self) -> str:
        """For a shell: write its files, and run its command."""
        lines = []
        for name, text in self.files.items():
            end = "END"
            while end in text:
                end += "_"
            if folder := posixpath.dirname(name):
                lines.append(f"mkdir -p {shlex.quote(folder)}")
            lines += [f"cat > {shlex.quote(name)} <<'{end}'", text.removesuffix("\n"), end]
            if text.startswith("#!"):
                lines.append(f"chmod +x {shlex.quote(name)}")
        return "\n".join([*lines, self.command])

    @property
    def result(self) -> str:
        """How the experiment ended, in a few words."""
        if self.exit is None:
            return "running"
        after = f"fails (exit {self.exit})" if self.exit else "passes"
        if not self.before:
            return after
        before = f"fails (exit {self.before.exit})" if self.before.exit else "passes"
        both = f"{before} before the change and {after} after it"
        return f"{both}, but does not count: {self.doubt}" if self.doubt else both
