"""A rules file: its name, its stamp, and what it holds.

These are named tuples: dataclasses would add a fifth to the time of the agents' hook.
"""

from collections.abc import Container, Sequence
from posixpath import splitext
from typing import Literal, NamedTuple

from councilkit.decisions.scope import covered
from councilkit.model.own_files import may_hold_directives
from councilkit.support.encodings import decode_any
from councilkit.support.errors import BadInput
from councilkit.support.text import text_hash, unix_lines

ENDING = ".rules.yaml"
KINDS = ("forbid", "forbid_code", "require", "forbid_files", "together_with")
WHOLE_FILE_KINDS = ("require", "forbid_files")  # broken by a file, not by a line of it

MAX_RULES_FILE_BYTES = 2**18
MAX_RULES = 200  # in one file; the same for tripwires
MAX_DIRECTIVES = 5
MAX_ITEMS = 100  # in a list of globs or of examples
MAX_PATTERN = 2000  # characters
MAX_FILE_BYTES = 5 * 2**20  # of a file that rules are held against
_STAMP = "# Proposed by the chair. Once it is edited, council leaves this file alone. {}\n"


class Unusable(BadInput):
    """Why a rules file, or one rule in it, cannot be used."""

    def __init__(self, cause: str, line: int = 1) -> None:
        super().__init__(cause)
        self.line = line

    def placed_in(self, rules_file: str) -> str:
        return f"{rules_file}:{self.line}: {self.cause}."


class Rule(NamedTuple):
    id: str
    message: str
    kind: str  # one of KINDS
    pattern: str = ""  # of forbid, forbid_code and require
    globs: tuple[str, ...] = ()  # of forbid_files and together_with
    language: str = ""
    within: tuple[str, ...] = ()  # its `in`
    level: Literal["error", "warning"] = "error"
    bad: tuple[str, ...] = ()
    good: tuple[str, ...] = ()
    line: int = 1  # in the rules file


class MeasuredTripwire(NamedTuple):
    id: str
    action: str
    count: str = ""  # type: ignore[assignment]  # a pattern, or else
    metric: str = ""  # the name of a reading
    within: tuple[str, ...] = ()
    above: float | None = None
    below: float | None = None
    line: int = 1


RuleOrTripwire = Rule | MeasuredTripwire


class Rulebook(NamedTuple):
    """One rules file."""

    scope: tuple[str, ...] = ()
    directives: tuple[str, ...] = ()
    rules: tuple[Rule, ...] = ()
    tripwires: tuple[MeasuredTripwire, ...] = ()

    @property
    def entries(self) -> list[RuleOrTripwire]:
        return [*self.rules, *self.tripwires]


class InForce(NamedTuple):
    """The rules of an accepted decision."""

    decision: str  # its path
    scope: Sequence[str]  # the decision's
    book: Rulebook
    file: str = ""  # the rules file
    records: Container[str] = ()  # packets and ADRs: they quote what they forbid

    def reach(self, entry: RuleOrTripwire, paths: Sequence[str]) -> list[str]:
        """Those of the sorted `paths` that a rule or a tripwire looks at."""
        by_name = entry.globs if isinstance(entry, Rule) and entry.kind == "forbid_files" else ()
        globs = entry.within
        if all(glob.startswith("!") for glob in globs):
            usual = () if by_name else self.scope or self.book.scope
            globs = (*(usual or ["**"]), *globs)
        reached = covered(globs, covered(by_name, paths) if by_name else paths)
        reached = [path for path in reached if not path.endswith(ENDING)]
        if isinstance(entry, Rule) and entry.kind in WHOLE_FILE_KINDS:
            return reached
        code = [path for path in reached if path not in self.records]
        return [path for path in code if path in globs or not may_hold_directives(path)]


def label(entry: RuleOrTripwire) -> str:
    return f"{'rule' if isinstance(entry, Rule) else 'tripwire'} {entry.id}"


def terms_of(entry: RuleOrTripwire) -> RuleOrTripwire:
    """What it enforces, less its wording, its examples and its place in the file."""
    if isinstance(entry, Rule):
        return entry._replace(message="", bad=(), good=(), line=1)
    return entry._replace(action="", line=1)


def rules_path(decision: str) -> str:
    """The name of the rules file beside a decision."""
    return splitext(decision)[0] + ENDING


def stamped(text: str) -> str:
    """The chair's proposal, under a first line that tells whether anybody has edited it since."""
    return _STAMP.format(text_hash(text)[:12]) + text


def is_unedited(data: bytes) -> bool:
    try:
        text = unix_lines(decode_any(data, "it")[0])
    except BadInput:
        return False
    return text == stamped(text.partition("\n")[2])
