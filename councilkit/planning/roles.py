"""Roles are Markdown files: ours, then the user's, then the repository's. They are text, never templates."""

import re
from dataclasses import dataclass
from pathlib import Path

from councilkit.planning.config import Repository
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import config_dir, read_text, real, within
from councilkit.support.templates import PROMPTS
from councilkit.support.text import role_name, unix_lines

MAX_ROLE_BYTES = 64_000
# Front matter and a title say nothing to the seat.
_PREAMBLE = re.compile(r"\A(?:---[ \t]*\n.*?\n---[ \t]*(?:\n|\Z))?\s*(?:# [^\n]*\n)?", re.DOTALL)


@dataclass
class Role:
    name: str
    origin: str  # built-in, home or repository
    path: Path
    root: Path | None = None  # the folder that the file may not lead out of

    def method(self) -> str:
        if self.root and not within(self.path, [self.root]):
            raise BadInput(f"The role file {self.path} is a link that leaves the repository.")
        if self.root and real(self.path).suffix.lower() != ".md":  # a clone's link could point at .env or .git/config
            raise BadInput(f"The role file {self.path} is a link to something that is not Markdown.")
        if self.path.stat().st_size > MAX_ROLE_BYTES:
            raise TooLarge(f"The role file {self.path} is over the limit of {MAX_ROLE_BYTES // 1000} KB.")
        if text := _PREAMBLE.sub("", unix_lines(read_text(self.path)).strip()).strip():
            return text
        raise BadInput(f"The role file {self.path} is empty.")


def find_roles(repository: Repository) -> dict[str, Role]:
    places = (
        ("built-in", PROMPTS, None),
        ("home", config_dir() / "roles", None),
        ("repository", repository.roles, repository.root),
    )
    return {
        role_name(path.stem): Role(role_name(path.stem), origin, path, root)
        for origin, folder, root in places
        for path in sorted(folder.glob("*.[mM][dD]"))
        if path.is_file() and path.stem.lower() != "readme"
    }
