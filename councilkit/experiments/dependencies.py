"""The project's installed dependencies, as read-only mounts.

A cloned repository could commit a `.venv` or a `node_modules` that points anywhere. So none that git tracks is used,
and only the folders that hold programs and libraries are shown.
"""

import csv
import glob
import json
import os
import re
import shutil
import sys
from collections.abc import Collection, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path
from urllib.parse import unquote, urlsplit

from councilkit.repository.ignoring import NAME, CouncilIgnore
from councilkit.repository.sandbox import NOT_PROGRAMS, OURS, SYSTEM, SYSTEM_PATH, Mounts
from councilkit.secrets.key_files import is_key_file
from councilkit.support.errors import BadInput
from councilkit.support.files import real, repository_root, within
from councilkit.support.programs import git_line

_ENVIRONMENTS = (".venv", "venv", ".env", "env")
_PARTS = ("bin", "lib", "lib64", "pyvenv.cfg")
# People export their keys in an environment's activation scripts.
_PRIVATE = re.compile(
    r"(?:post|pre)?(?:de)?activate(?:\.\w*sh|\.nu|\.ps1|\.bat)?|\.npmrc|pip\.conf|\.git", re.IGNORECASE
)
# A bundler's cache holds the project's own files, with the variables that it wrote into them.
_PRIVATE_FOLDERS = ("/.git", "/node_modules/.cache", "/node_modules/.vite")
MOST_KEPT_OUT = 2000  # each is a mount, and bubblewrap takes 9,000 arguments


class Dependencies:
    def __init__(self, top: Path, names: Collection[str]) -> None:
        """`names` are the project's files, from `top`."""
        self._top, self._names = top, names
        self._root = repository_root(top)
        self._ignore = CouncilIgnore(self._root)
        self._shown: list[Path] = []
        self._links: dict[Path, Path] = {}
        self._path: list[Path] = []
        self._environment = self._find_environment()
        self.tools = (self._python(), *self._node())
        places = [*self._shown, *self._links, *filter(None, [self._environment])]
        self._inside = tuple(f"{place.relative_to(top)}/" for place in places if place.is_relative_to(top))

    def hold(self, name: str) -> bool:
        """Whether a file of the project lies in a folder of dependencies, which git was never told to ignore."""
        return f"{name}/".startswith(self._inside)

    def check(self) -> None:
        """Refuse, before anything is spent, if more is kept out than the sandbox can hide."""
        if len(self._kept_out) > MOST_KEPT_OUT:
            raise BadInput(
                f"{NAME} lists over {MOST_KEPT_OUT:,} files among the dependencies, which is too many to hide.",
                "list their folders",
                "let them in with a last line such as `!node_modules/**`",
                field="experiments",
            )

    @cached_property
    def _kept_out(self) -> set[Path]:
        """The dependencies' files that `.councilignore` lists, with a module's compiled form and a link's target."""
        found, waiting = set[Path](), [folder for folder in self._shown if folder.is_relative_to(self._root)]
        if not any((above / NAME).is_file() for folder in waiting for above in (folder, *folder.parents)):
            return found
        while waiting:
            if self._is_kept_out(path := waiting.pop()):
                found.add(real(path))
                if path.suffix == ".py":
                    found.update(path.with_name("__pycache__").glob(f"{glob.escape(path.stem)}.*.pyc"))
            elif path.is_dir() and not path.is_symlink():
                with suppress(OSError):
                    waiting += path.iterdir()
        return {path for path in found if path.exists() and any(map(path.is_relative_to, self._shown))}

    def _is_kept_out(self, path: Path) -> bool:
        if not path.is_relative_to(self._root):
            return False
        return self._ignore.keeps_out(path.relative_to(self._root).as_posix() + ("/" if path.is_dir() else ""))

    def mounts(self) -> Mounts:
        """What the sandbox is to show and to hide. This walks every folder that is shown."""
        own = list(self._installed_copy())
        every = {*own, *self._kept_out, *(path for folder in self._shown for path in _private_in(folder))}
        hidden = sorted(path for path in every if every.isdisjoint(path.parents))
        sources = [self._top]
        if "src/__init__.py" not in self._names and any(re.match(r"src/.*\.py$", name) for name in self._names):
            sources.insert(0, self._top / "src")
        variables = {
            "PATH": ":".join([*map(str, self._path), SYSTEM_PATH]),
            "PYTHONPATH": ":".join(map(str, sources)),  # the copy comes before any installed release of the project
        }
        return Mounts(self._shown, hidden, self._links, variables)

    def _find_environment(self) -> Path | None:
        inside = (self._top / name for name in _ENVIRONMENTS)
        active = (Path(os.environ[name]) for name in ("VIRTUAL_ENV", "CONDA_PREFIX") if os.environ.get(name))
        for folder in (*inside, *active):
            is_one = (folder / "pyvenv.cfg").is_file() or (folder / "conda-meta").is_dir()
            if is_one and (folder / "bin" / "python").exists() and self._is_installed(folder):
                return real(folder)
        return None

    def _is_installed(self, folder: Path) -> bool:
        """Whether it was put there on this machine, may be shown, and holds neither the project nor the home."""
        if within(self._top, [real(folder)]) or within(Path.home(), [real(folder)]):
            return False
        places = {place for place in (folder, real(folder)) if place.is_relative_to(self._top)}
        if any(map(self._is_kept_out, places)):
            return False
        return not any(git_line(self._top, "ls-files", "--", f":(literal){place}") for place in places)

    def _python(self) -> str:
        """Show the project's environment and its Python, or else ours. Returns what the seats are told of it."""
        if environment := self._environment:
            self._show(environment)
            self._path.append(environment / "bin")
            program = environment / "bin" / "python"
            for link in map(self._top.joinpath, _ENVIRONMENTS):
                if link.is_symlink() and real(link) == environment:
                    self._links[link] = environment
        else:
            program = Path(sys.base_prefix, "bin", "python{}.{}".format(*sys.version_info))
            self._links |= {Path(OURS, "bin", name): program for name in ("python", "python3")}
            self._path.append(Path(OURS, "bin"))
        self._follow(program)
        prefix = environment or Path(sys.base_prefix)
        with suppress(OSError):  # an environment of copies has no link to follow
            if home := re.search(r"(?m)^home *= *(/.*?)\s*$", (prefix / "pyvenv.cfg").read_text(errors="replace")):
                self._show_python(Path(home[1]).parent)
        if not environment:
            return "`python` {}.{}, without an environment for the project's dependencies".format(*sys.version_info)
        version = next((lib.name.removeprefix("python") for lib in sorted(prefix.glob("lib/python3.*"))), "3")
        runner = "pytest too" if any(prefix.glob("lib/*/site-packages/pytest")) else "but not pytest"
        return f"`python` {version}, which imports the project from the copy and has its dependencies, {runner}"

    def _follow(self, program: Path) -> None:
        """Make each link on the way to the interpreter work inside."""
        for _ in range(10):
            self._show_python(program.parent.parent)
            if not program.is_symlink():
                return
            if not any(program.is_relative_to(folder) for folder in (*map(Path, SYSTEM), *self._shown)):
                self._links[program] = real(program)
            program = Path(os.path.normpath(program.parent / program.readlink()))

    def _show_python(self, prefix: Path) -> None:
        if any(prefix.glob("lib*/python3*/os.py")) and self._is_installed(prefix):
            self._show(prefix)

    def _node(self) -> Iterator[str]:
        """Show each `node_modules`, and the Node that runs here. Yields what the seats are told of them."""
        packages = [Path(name) for name in self._names if f"/{name}".endswith("/package.json")]
        own = [package for package in packages if "node_modules" not in package.parts]
        if not own:
            return
        folders = sorted(self._top / package.with_name("node_modules") for package in own)
        installed = [path for path in folders if path.is_dir() and real(path) == path and self._is_installed(path)]
        self._shown += installed
        self._path.append(self._top / "node_modules" / ".bin")
        if node := shutil.which("node"):
            prefix = real(Path(node)).parent.parent
            if (prefix / "include" / "node").is_dir() and self._is_installed(prefix) and self._show(prefix):
                self._path.append(prefix / "bin")
            if within(real(Path(node)), [*map(Path, SYSTEM), *self._shown]):
                yield f"`node`, {'with' if installed else 'without'} the project's node_modules"

    def _show(self, prefix: Path) -> bool:
        """Show its programs and libraries, unless they are the system's."""
        is_the_systems = prefix == Path("/") or any(prefix.is_relative_to(folder) for folder in SYSTEM)
        if is_the_systems and not self._is_emptied(prefix):
            return False
        for part in map(prefix.joinpath, _PARTS):
            if part.is_symlink() and real(part).parent == real(prefix):
                self._links[part] = prefix / real(part).name
            elif part.exists() and not part.is_symlink() and part not in self._shown:
                self._shown.append(part)
        return True

    def _is_emptied(self, prefix: Path) -> bool:
        """Whether it lies in a folder that the sandbox leaves out of the system's, as a project in /usr/src does."""
        return within(prefix, [self._top, Path.home(), *map(Path, NOT_PROGRAMS)])

    def _installed_copy(self) -> Iterator[Path]:
        """The packages of a plain install of this very project. They hold files that the copy may have to lack."""
        for origin in self._environment.glob("lib/*/site-packages/*/direct_url.json") if self._environment else ():
            with suppress(OSError, ValueError, KeyError):
                facts = json.loads(origin.read_bytes())
                source = Path(unquote(urlsplit(facts["url"]).path))
                if facts["dir_info"].get("editable") or real(source) != self._top:
                    continue
                rows = csv.reader(origin.with_name("RECORD").read_text(errors="replace").splitlines())
                files = {Path(row[0]) for row in rows if row and not re.match(r"\.\.|/|[^/]*\.dist-info/", row[0])}
                packages = {file.parent for file in files if file.name == "__init__.py"}
                for path in sorted(files | packages):
                    if packages.isdisjoint(path.parents) and (origin.parent.parent / path).exists():
                        yield origin.parent.parent / path


def _private_in(folder: Path) -> Iterator[Path]:
    """Key files, and sockets and pipes, which would lead out of the sandbox. A link leads only to what is shown."""
    waiting = [str(folder)]
    while waiting:
        with suppress(OSError), os.scandir(waiting.pop()) as entries:
            for entry in entries:
                if entry.is_symlink() or entry.name == "__pycache__":
                    continue
                if entry.is_dir() and not entry.path.endswith(_PRIVATE_FOLDERS):
                    waiting.append(entry.path)
                elif not entry.is_file() or _PRIVATE.fullmatch(entry.name) or is_key_file(entry.name):
                    yield Path(entry.path)
