"""Choosing files for a run: which there are, and whether each could be sent."""

import os
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from fastapi import APIRouter

from councilkit.briefing.collector import Collector
from councilkit.briefing.entries import split_entries
from councilkit.model.request import Request
from councilkit.repository.folders import walk
from councilkit.repository.sending import SendRules
from councilkit.secrets.own_keys import own_guard
from councilkit.secrets.screening import Screen
from councilkit.server.limits import ServerLimits
from councilkit.support.errors import BadInput
from councilkit.support.files import repository_root
from councilkit.surfaces.serving import explain
from councilkit.surfaces.web import answers
from councilkit.surfaces.web.bodies import Files, Words, to_request
from councilkit.surfaces.web.problems import WORDING, Error

MAX_LISTED = 200
MAX_SEARCHED = 100_000  # files; outside git, the folder may be a whole home


def file_routes(limits: ServerLimits, cwd: Path) -> APIRouter:
    routes = APIRouter(tags=["Files"])

    @routes.get("/files", summary="The repository's files")
    def files(q: Words = "") -> answers.Paths:
        """For `context_files` and `images`. Key files, and what .gitignore or .councilignore names, are left out."""
        paths = list(islice(_matching(cwd, q), MAX_LISTED + 1))
        return answers.Paths(paths=paths[:MAX_LISTED], more=len(paths) > MAX_LISTED)

    @routes.post("/files/check", summary="Try files")
    def check(given: Files) -> answers.FileProblems:
        """Why each of these could not be sent. Nothing is sent or stored."""
        return answers.FileProblems(problems=list(_problems(to_request(given, cwd), limits.workspaces.roots)))

    return routes


def _matching(cwd: Path, words: str) -> Iterator[str]:
    """The files with all the words in their path, each after its folders. As in a request, paths start at `cwd`."""
    root, terms, folders = repository_root(cwd), words.casefold().split(), set[str]()
    rules = SendRules(root)
    for file in islice(walk(root, (), root), MAX_SEARCHED):
        name = file.relative_to(root).as_posix()
        if not all(term in name.casefold() for term in terms) or rules.why_not(name):
            continue
        with suppress(UnicodeError):  # such a name could not be sent back
            name.encode()
            for folder in (name[: at + 1] for at, letter in enumerate(name) if letter == "/"):
                if folder not in folders and all(term in folder.casefold() for term in terms):
                    folders.add(folder)
                    yield Path(os.path.relpath(root / folder, cwd)).as_posix() + "/"
            yield Path(os.path.relpath(file, cwd)).as_posix()


def _problems(request: Request, roots: list[Path]) -> Iterator[Error]:
    """An error for each file that cannot be sent. Each is tried alone, since a plan stops at the first."""
    guard = own_guard()
    for field in ("context_files", "images", "attachments"):
        for at, given in enumerate(getattr(request, field)):
            collector = Collector(request.cwd, roots, Screen(guard, allow=False))
            try:
                if field == "attachments":
                    collector.take_attachment(given)
                else:
                    for _, entry in split_entries(field, [given], request.cwd):
                        (collector.take_image if field == "images" else collector.take)(entry)
            except BadInput as error:
                yield Error(detail=explain(error, WORDING), field=f"{field}[{at}]")
