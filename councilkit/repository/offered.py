"""The files that seats may ask for, by name. Whatever a seat asks for is untrusted."""

import posixpath
import re
from collections.abc import Iterable, Sequence
from itertools import islice
from pathlib import Path

from councilkit.repository.folders import walk
from councilkit.repository.history import Commit, last_commits
from councilkit.repository.map import by_likelihood, draw
from councilkit.repository.sending import SendRules
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import real, repository_root
from councilkit.support.messages import say
from councilkit.support.programs import git_fields
from councilkit.support.text import nearest, one_line

MAX_TREE = 300_000
_STAGED = re.compile(r"(\d{6}) [0-9a-f]+ \d\t(.*)", re.DOTALL)
_SUBMODULE = "160000"


class OfferedFiles:
    """`rank` has each file that git tracks or would track and that may be sent, the likeliest first."""

    def __init__(self, folder: Path, project: Path, question: str, withheld: Sequence[Path] = ()) -> None:
        """Names start at `project` if the folder is in it, as those of attached files do."""
        folder = real(folder)
        repository = repository_root(folder)
        self.in_project = folder.is_relative_to(project) and repository in (project, folder)
        self.base, top = (project, project) if self.in_project else (folder, repository)
        self.under, self._above = _prefix(folder, self.base), _prefix(self.base, top)
        self._top, self._rules = top, SendRules(top)
        self.cleared = set[str]()  # each file that the rules have let through, also from git's history, from the top
        self.label = one_line(self.under or self.base.name)

        listed = [self.under + name for name in _list(folder, repository, self.base)]
        self._hidden = {path.relative_to(top).as_posix() for path in withheld if path.is_relative_to(self.base)}
        listed = [name for name in listed if name.isprintable() and not self._stays(self._above + name)]
        self.submodules = [name for name in listed if name.endswith("/")]
        if not (names := [name for name in listed if not name.endswith("/")]):
            raise BadInput(say("There is no file to explore in {folder}.", folder=folder), field="explore")
        self.rank = {name: at for at, name in enumerate(by_likelihood(names, question))}

    def put_first(self, names: Iterable[str]) -> None:
        ordered = dict.fromkeys([*(name for name in names if name in self.rank), *self.rank])
        self.rank = {name: at for at, name in enumerate(ordered)}

    def commits(self, name: str, lines: tuple[int, int] | None) -> list[Commit]:
        """The commits that last changed a file. A message is withheld if it may tell of a file that may not be sent."""
        commits = last_commits(self._top, self._above + name, lines)
        for commit in commits:
            if any(map(self._stays, commit.files)):
                commit.message = "(Its message is withheld: it also changed a file that may not be sent.)"
        return commits

    def _stays(self, from_top: str) -> bool:
        return from_top in self._hidden or bool(self.why_not_from_top(from_top))

    def why_not(self, name: str, data: bytes = b"") -> str | None:
        return self.why_not_from_top(self._above + name, data)

    def why_not_from_top(self, name: str, data: bytes = b"") -> str | None:
        if not (cause := self._rules.why_not(name, data)):
            self.cleared.add(name)
        return cause

    def links_out(self, name: str) -> bool:
        """Whether the name leads, through a link, to a file that is not offered."""
        target = real(self.base / name)
        return not (target.is_relative_to(self.base) and target.relative_to(self.base).as_posix() in self.rank)

    def map(self, room: int, typed: str = ".", *, folders_only: bool = False) -> str:
        """The files in that folder, within `room` tokens."""
        for folder in self._spellings(typed):
            under = self.under if folder == "." else f"{folder}/"
            if inside := [name for name in self.rank if name.startswith(under)]:
                return draw(inside, self.base, room, under, folders_only=folders_only)
        raise BadInput("it is not a folder with files that may be read")

    def find(self, typed: str) -> str:
        """The name of the offered file that was asked for. A refusal does not tell whether a hidden file exists."""
        names = self._spellings(typed)
        for name in names:
            if name in self.rank:
                return name
        if any(name.startswith(f"{folder}/") for folder in names for name in self.rank):
            raise BadInput('it is a folder; "list" shows its entries')
        if cause := next(filter(None, map(self.why_not, names)), None):
            raise BadInput(f"it {cause}")
        same = [name for name in self.rank if name.endswith("/" + posixpath.basename(names[0]))][:50]
        hint = f". {nearest(names[0], same)}".rstrip(". ")
        raise BadInput(f"there is no such file, or git ignores it{hint}")

    def _spellings(self, typed: str) -> list[str]:
        """What the path may mean: from the top of the repository, or from the folder that is explored."""
        name = posixpath.normpath(typed.strip().strip("`").replace("\\", "/") or ".")
        if name == "/":
            return ["."]
        if re.match(r"/|~|[A-Za-z]:/|\.\.(?:/|$)", name):
            raise BadInput("it is outside the repository")
        names = list(dict.fromkeys([name, posixpath.normpath(self.under + name)]))
        for submodule in self.submodules:
            if any(f"{each}/".startswith(submodule) for each in names):
                raise BadInput(f"it lies in {submodule}, a submodule or other repository, which is not explored")
        return names


def _list(folder: Path, repository: Path, project: Path) -> list[str]:
    """Names from the folder. That of a submodule, or of any repository inside this one, ends in a slash."""
    if (repository / ".git").exists():
        under = _prefix(folder, repository)
        rows = git_fields(repository, "ls-files", "-zcos", "--exclude-standard", "--", f":(literal){under or '.'}")
        names = list(dict.fromkeys(_name(row).removeprefix(under) for row in rows))
    else:
        names = [path.relative_to(folder).as_posix() for path in islice(walk(folder, (), project), MAX_TREE + 1)]
    if len(names) > MAX_TREE:
        remedy = say("name a folder with {explore_in}")
        raise TooLarge(f"There are over {MAX_TREE:,} files to explore.", remedy, field="explore")
    return names


def _name(row: str) -> str:
    if not (staged := _STAGED.fullmatch(row)):  # untracked
        return row
    return f"{staged[2]}/" if staged[1] == _SUBMODULE else staged[2]


def _prefix(folder: Path, top: Path) -> str:
    return "".join(f"{part}/" for part in folder.relative_to(top).parts)
