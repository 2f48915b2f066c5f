"""The files that seats may ask for, and the only way to them. Whatever a seat asks for is untrusted."""

import os
import posixpath
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import closing, suppress
from dataclasses import replace
from functools import lru_cache
from hashlib import sha256
from itertools import islice
from pathlib import Path

from councilkit.briefing.folders import walk
from councilkit.briefing.sources import read_file, to_source
from councilkit.model.own_files import is_record
from councilkit.model.source import Source
from councilkit.repository.ignoring import NAME, CouncilIgnore
from councilkit.repository.map import by_likelihood, draw
from councilkit.secrets.guard import Guard
from councilkit.secrets.key_files import is_key_file
from councilkit.secrets.screening import Screen, SecretFound
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import real, repository_root
from councilkit.support.messages import say
from councilkit.support.programs import git, git_lines
from councilkit.support.text import nearest, one_line

MAX_TREE = 300_000
ENOUGH_HITS = 5000  # for one search. Words as common as that are not looked for further.


class Repository:
    def __init__(self, folder: Path, project: Path, guard: Guard, question: str, withheld: Sequence[Path] = ()) -> None:
        """Names start at `project` if the folder is in it, as those of attached files do."""
        folder, self._guard = real(folder), guard
        self._inside = folder.is_relative_to(project) and repository_root(folder) in (project, folder)
        self._base = project if self._inside else folder
        self._folder, self._git = folder, repository_root(folder)
        self._pathspec = f":(literal){_prefix(folder, self._git) or '.'}"
        self._under = _prefix(folder, self._base)
        top = project if self._inside else self._git
        self._above = _prefix(self._base, top)
        self._ignore = CouncilIgnore(top)
        self._to_git = _prefix(self._git, self._base) if self._inside else ""  # a repository inside ours, or none
        offered = (name for name in self._listed() if name.isprintable() and not is_key_file(name))
        names = [name for name in offered if not self._ignore.keeps_out(self._above + name)]
        hidden = {path.relative_to(self._base).as_posix() for path in withheld if path.is_relative_to(self._base)}
        if not (names := [name for name in names if name not in hidden]):
            raise BadInput(say("There is no file to explore in {folder}.", folder=folder), field="explore")
        self._ranked = by_likelihood(names, question)
        self.rank = {name: at for at, name in enumerate(self._ranked)}
        self._whole = lru_cache(maxsize=16)(self._read)

    @property
    def label(self) -> str:
        return one_line(self._under or self._base.name)

    def fingerprint(self) -> str:
        """Of all that may be read, so that a change to any of it can be noticed."""
        whole = sha256()
        for name in sorted(self.rank):
            whole.update(os.fsencode(name))
            with suppress(BadInput):
                whole.update(sha256(read_file(self._base / name, name)).digest())
        return whole.hexdigest()

    def map(self, room: int) -> str:
        return self._guard.mask(draw(self._ranked, self._size, room, self._under))

    def entries(self, typed: str, room: int) -> str:
        for folder in self._spellings(typed):
            under = self._under if folder == "." else f"{folder}/"
            if inside := [name for name in self._ranked if name.startswith(under)]:
                return self._guard.mask(draw(inside, self._size, room, under))
        raise BadInput("it is not a folder with files that may be read")

    def find(self, typed: str) -> str:
        """The file's name, where it may be read. A refusal does not tell whether a hidden file exists."""
        names = self._spellings(typed)
        if found := next((name for name in names if name in self.rank), None):
            return found
        if any(self._ignore.keeps_out(self._above + name) for name in names):
            raise BadInput(f"{NAME} keeps it out")
        if is_key_file(names[0]):
            raise BadInput("it is a key file")
        if any(name.startswith(f"{folder}/") for folder in names for name in self._ranked):
            raise BadInput('it is a folder; "list" shows its entries')
        same = [name for name in self._ranked if name.endswith("/" + posixpath.basename(names[0]))][:50]
        hint = f". {nearest(names[0], same)}".rstrip(". ")
        raise BadInput(f"there is no such file, or git ignores it{hint}")

    def read(self, name: str) -> Source:
        """The whole file, through the guard: a key block may begin outside the lines that are shown."""
        return self._whole(name)

    def search(self, terms: Sequence[str]) -> dict[str, dict[str, list[int]]]:
        """For each term, the lines that hold it, by file. One pass over the tree serves them all."""
        found: dict[str, dict[str, list[int]]] = {}
        while wanted := [term for term in terms if term not in found]:
            hits: dict[str, dict[str, list[int]]] = {term: {} for term in wanted}
            seen, folded = Counter[str](), [(term, term.casefold()) for term in wanted]
            where = ["--untracked"] if (self._git / ".git").exists() else ["--no-index", "--exclude-standard"]
            switches = "-FIinz", "--no-color", "--no-column", "--full-name"
            patterns = [part for term in wanted for part in ("-e", term)]
            with closing(git_lines(self._git, "grep", *where, *switches, *patterns, "--", self._pathspec)) as lines:
                for line in lines:
                    path, *rest = os.fsdecode(line).split("\0")
                    if (name := self._from_git(path)) in self.rank and len(rest) == 2:
                        for term in (term for term, key in folded if key in rest[1].casefold()):
                            hits[term].setdefault(name, []).append(int(rest[0]))
                            seen[term] += 1
                        if common := [term for term in seen if seen[term] >= ENOUGH_HITS]:
                            hits = {term: hits[term] for term in common}  # the others start again without them
                            break
            found |= hits
        return found

    def _read(self, name: str) -> Source:
        path = self._base / name
        target = real(path)
        if not target.is_relative_to(self._base) or target.relative_to(self._base).as_posix() not in self.rank:
            raise BadInput("it is a link to something that may not be read")
        data = read_file(path, name)
        if is_record(name, data):
            raise BadInput("it is the council's own record of a decision")
        source, note = to_source(data, name, name if self._inside else None)
        try:
            Screen(self._guard, allow=False).source(source)
        except SecretFound as error:
            raise BadInput(error.finding) from None
        return replace(source, remark=", ".join(filter(None, [source.remark, note])))

    def _spellings(self, typed: str) -> list[str]:
        """From the top of the repository, or from the folder that is explored."""
        name = posixpath.normpath(typed.strip().strip("`").replace("\\", "/") or ".")
        if name == "/":
            return ["."]
        if re.match(r"/|~|[A-Za-z]:/|\.\.(?:/|$)", name):
            raise BadInput("it is outside the repository")
        if ".git" in name.lower().split("/"):
            raise BadInput("it is in .git")
        return list(dict.fromkeys([name, posixpath.normpath(self._under + name)]))

    def _listed(self) -> list[str]:
        if (self._git / ".git").exists():
            listing = git(self._git, "ls-files", "-z", "-co", "--exclude-standard", "--", self._pathspec)
            names = [self._from_git(name) for name in dict.fromkeys(os.fsdecode(listing).split("\0")[:-1])]
        else:
            paths = islice(walk(self._folder, (), self._base), MAX_TREE + 1)
            names = [path.relative_to(self._base).as_posix() for path in paths]
        if len(names) > MAX_TREE:
            remedy = say("name a folder with {explore_in}")
            raise TooLarge(f"There are over {MAX_TREE:,} files to explore.", remedy, field="explore")
        return names

    def _from_git(self, name: str) -> str:
        return self._to_git + name.removeprefix(self._above)

    def _size(self, name: str) -> int:
        with suppress(OSError):
            return (self._base / name).lstat().st_size
        return 0


def _prefix(folder: Path, top: Path) -> str:
    return "".join(f"{part}/" for part in folder.relative_to(top).parts)
