"""Choosing files for a run."""

from itertools import islice
from pathlib import Path

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from councilkit.server.limits import ServerLimits
from councilkit.server.previews import file_problems, repository_files
from councilkit.surfaces.serving import explain
from councilkit.surfaces.web import answers
from councilkit.surfaces.web.answers import documented
from councilkit.surfaces.web.bodies import Files, to_request
from councilkit.surfaces.web.packet_routes import Words
from councilkit.surfaces.web.problems import WORDING

MAX_LISTED = 200


def file_routes(limits: ServerLimits, cwd: Path) -> APIRouter:
    routes = APIRouter(tags=["Files"])

    @routes.get("/files", summary="The repository's files", responses=documented(answers.Paths))
    def files(q: Words = "") -> JSONResponse:
        """For `context_files` and `images`. Key files, and what .gitignore or .councilignore names, are left out."""
        found = list(islice(repository_files(cwd, q), MAX_LISTED + 1))
        return JSONResponse({"paths": found[:MAX_LISTED], "more": len(found) > MAX_LISTED})

    @routes.post("/files/check", summary="Try files", responses=documented(answers.FileProblems))
    def check(given: Files) -> JSONResponse:
        """Why each of these could not be sent. Nothing is sent or stored."""
        errors = file_problems(to_request(given, cwd), limits)
        return JSONResponse({"problems": [{"detail": explain(one, WORDING), "field": one.field} for one in errors]})

    return routes
