"""Roles are Markdown files: ours, then the user's, then the repository's. They are text, never templates."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from councilkit.planning.config_files import MARKDOWN, files_in
from councilkit.repository.settings import RepositorySettings
from councilkit.support.errors import BadInput, TooLarge
from councilkit.support.files import config_dir, read_text, real, within
from councilkit.support.templates import PROMPTS
from councilkit.support.text import nearest, role_name, unix_lines

MAX_ROLE_BYTES = 64_000
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(?:\s*[a-z_-]+:.*?\n)??---[ \t]*(?:\n|\Z)\s*", re.DOTALL)
_HEADING = re.compile(r"\A# ([^\n]*)")


@dataclass
class Role:
    name: str
    origin: str  # built-in, home or repository
    path: Path
    root: Path | None = None  # the folder that the file may not lead out of
    twin: Path | None = None  # another file in its folder that gives the same name

    def method(self) -> str:
        if self.twin:
            raise BadInput(f"{self.path} and {self.twin.name} are both the role {self.name}. Keep one of them.")
        if self.root and not within(self.path, [self.root]):
            raise BadInput(f"The role file {self.path} is a link that leaves the repository.")
        if self.root and real(self.path).suffix.lower() not in MARKDOWN:  # a clone's link could point at .env
            raise BadInput(f"The role file {self.path} is a link to something that is not Markdown.")
        if self.path.stat().st_size > MAX_ROLE_BYTES:
            raise TooLarge(f"The role file {self.path} is over the limit of {MAX_ROLE_BYTES // 1000} KB.")
        if text := self._without_preamble(unix_lines(read_text(self.path)).strip()):
            return text
        raise BadInput(f"The role file {self.path} is empty.")

    def _without_preamble(self, text: str) -> str:
        """A role's text without its front matter, or a title that only repeats its name."""
        text = _FRONT_MATTER.sub("", text)
        if (heading := _HEADING.match(text)) and _words(heading[1]) - {"the", "role"} <= _words(self.name):
            text = text[heading.end() :]
        return text.strip()


def _words(text: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", text.lower()))


def _places(repository: RepositorySettings | None) -> list[tuple[str, Path, Path | None]]:
    theirs = [("repository", repository.roles, repository.root)] if repository and repository.roles else []
    return [("built-in", PROMPTS, None), ("home", config_dir() / "roles", None), *theirs]


def find_roles(repository: RepositorySettings | None) -> dict[str, Role]:
    roles: dict[str, Role] = {}
    for origin, folder, root in _places(repository):
        for path in files_in(folder, MARKDOWN):
            name = role_name(path.stem)
            twin = roles[name].path if name in roles and roles[name].origin == origin else None
            roles[name] = Role(name, origin, path, root, twin)
    roles.pop("readme", None)
    return roles


def role_warnings(name: str, roles: Mapping[str, Role], repository: RepositorySettings) -> Iterator[str]:
    """What to say of a sitting role whose prompt may not be the one that the user expects."""
    others = (path for _, folder, _ in _places(repository) for path in files_in(folder, ("", ".txt", ".rtf", ".docx")))
    # Such as skeptic.md.txt, which Notepad makes.
    if unread := next((path for path in others if role_name(path.name.partition(".")[0]) == name), None):
        yield f"{unread.name} is not read: a role's file must be Markdown, and named {name}.md."
    if name not in roles:
        yield f"No role file for '{name}': its prompt is derived from the name. {nearest(name, roles)}".strip()
    elif roles[name].origin == "repository":
        yield f"The {name} role's prompt comes from this repository: {roles[name].path.name}."
