"""The folders that a server's callers may read and write. Whoever starts it sets them; no client can add one."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path

from councilkit.decisions.decisions import Decisions
from councilkit.engine import history
from councilkit.model.request import Request
from councilkit.support.errors import BadInput, in_field
from councilkit.support.files import real, repository_root, typed_path, within
from councilkit.support.messages import Message, say

NO_ROOT = say(
    "This server has no workspace, because it was started in the home folder or above it."
    " A person can start it with {server.root} PATH."
)


class Workspaces:
    """With no root at all, questions are still answered: from the folder `empty`, and with no packet."""

    def __init__(self, typed_roots: Sequence[str], empty: Path, *, whole_history: bool = False) -> None:
        """With `whole_history`, a caller may go on from a run that was made in any folder."""
        self._whole_history = whole_history
        start = real(Path.cwd())
        self.roots = [_root(typed, start) for typed in typed_roots] or _default_roots(start)
        self._usual = start if within(start, self.roots) else next(iter(self.roots), empty)

    def folder(self, workspace_root: str | None) -> Path:
        """Where a call's relative paths start. Its repository's settings and roles may be read."""
        folder = self._named(workspace_root) if workspace_root else self._usual
        repository = repository_root(folder)
        if not self.holds_repository(folder):
            for name in ("council.yaml", ".council"):
                if (repository / name).exists():
                    raise BadInput(Message(f"{repository / name} governs this folder, but ", _outside(repository)))
        return folder

    def holds_repository(self, folder: Path) -> bool:
        """False where a root is only a part of a repository."""
        return within(repository_root(folder), self.roots)

    def decisions(self, workspace_root: str | None) -> Decisions:
        if not self.roots:
            raise BadInput(NO_ROOT)
        folder = self.folder(workspace_root)
        if not self.holds_repository(folder):
            raise _not_all_here(folder)
        return Decisions(folder)

    def confine(self, request: Request) -> tuple[Request, list[str]]:
        """The request held to the roots, and a warning for what that takes from it. Its `cwd` is from `folder`."""
        request, warnings = replace(request, confine_to=self.roots), list[str]()
        needs_repository = any(request.goes_on_from.values()) or request.continues or request.adr
        if not self.roots:
            exploring = request.explore or request.explore_in or request.explore_rounds or request.explore_tokens
            if (
                needs_repository
                or exploring
                or request.context_files
                or request.images
                or request.git_ref
                or request.repo_access
            ):
                raise BadInput(NO_ROOT)
            if request.write_packet:
                warnings.append(Message("No packet is written. ", NO_ROOT))
            return replace(request, write_packet=False, no_prior=True), warnings
        if not self.holds_repository(request.cwd):
            if request.repo_access:
                raise BadInput(say("{repo_access} is refused, because the workspace is only a part of the repository."))
            if needs_repository:
                raise _not_all_here(request.cwd)
            if not request.no_prior:
                warnings.append("The seats see no accepted decisions: the workspace is only a part of the repository.")
            request = replace(request, no_prior=True)
        if not self._whole_history and history.is_run_id(str(request.follow)):
            with in_field("follow"):
                if not within(Path(history.find(str(request.follow)).cwd), self.roots):
                    raise BadInput("That run was made outside the workspace.")
        if request.write_packet:
            self._check_packet_folder(request.cwd)
        return request, warnings

    def _check_packet_folder(self, folder: Path) -> None:
        packets = Decisions(folder).folder
        if not within(packets, self.roots):
            raise BadInput(f"{packets} is a link that leads outside the workspace, so no packet can be written there.")

    def _named(self, typed: str) -> Path:
        if not self.roots:
            raise BadInput(NO_ROOT)
        folder = real(typed_path(typed, self._usual))
        if not within(folder, self.roots):
            raise BadInput(f"workspace_root is outside the workspace roots: {', '.join(map(str, self.roots))}.")
        if not _is_folder(folder) or ".git" in (part.lower() for part in folder.parts):
            raise BadInput(f"workspace_root '{typed}' is not a folder that can be worked in.")
        return folder


def _root(typed: str, start: Path) -> Path:
    folder = real(typed_path(typed, start))
    if not (typed.strip() and _is_folder(folder)):  # an unset variable in a client's settings arrives as ""
        raise BadInput(say("{server.root} '{typed}' is not a folder.", typed=typed))
    return folder


def _is_folder(path: Path) -> bool:
    return os.path.isdir(path)  # noqa: PTH112  (Path.is_dir raises on a name that is too long)


def _default_roots(start: Path) -> list[Path]:
    """The repository or folder that the server starts in, unless it is / or holds the user's home."""
    for folder in (repository_root(start), start):
        if folder != folder.parent and not within(Path.home(), [folder]):
            return [folder]
    return []


def _not_all_here(folder: Path) -> BadInput:
    return BadInput(Message("Decisions belong to the whole repository, which ", _outside(repository_root(folder))))


def _outside(repository: Path) -> Message:
    return say("is outside the workspace. A person can start the server with {server.root} {path}.", path=repository)
