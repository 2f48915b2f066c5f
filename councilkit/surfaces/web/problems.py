"""Errors as `{"detail", "field"}`. They name the field, and never repeat a key."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from councilkit.decisions.signing import Outdated
from councilkit.model.request import options_for
from councilkit.secrets.own_keys import own_guard
from councilkit.support.errors import BadInput, CouncilError, Refused, TooLarge
from councilkit.surfaces.serving import explain
from councilkit.surfaces.wording import server_wording

_PROSE = ("topic", "goal", "context", "note", "text", "base64")  # no message quotes these
WORDING = server_wording({name: name for name in (*options_for("rest"), "confirmation", "by", "option", "note")})
_NAME = re.compile(r"[a-z][a-z_-]{0,19}|base64", re.IGNORECASE)


class Error(BaseModel):
    detail: str = Field(description="What is wrong, and what to do.")
    field: str | None = Field(None, description="The field at fault, where there is one.")


DOCUMENTED: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error, "description": "Nothing was done."}}


class Problem(Exception):
    def __init__(self, status: int, detail: str, *, field: str | None = None, **more: Any) -> None:
        self.status = status
        self.body = {"detail": detail, "field": field, **more}


@contextmanager
def hiding_keys(body: BaseModel, **more: str) -> Iterator[None]:
    """If the body holds a key, replace any error with one that names only the field.

    Masking is not enough, since a message may quote a value in part or in another letter case.
    """
    try:
        yield
    except CouncilError as error:
        guard = own_guard()
        if field := next((field for field, value in _values({**dict(body), **more}) if guard.first(value)), None):
            raise Problem(_status(error), f"{field} holds what looks like a key. Take it out.", field=field) from None
        raise


def _values(given: dict[str, Any]) -> Iterator[tuple[str, str]]:
    for field, value in given.items():
        if isinstance(value, dict):
            yield from ((field, text) for pair in value.items() for text in pair)
        elif isinstance(value, list):
            yield from (
                (f"{field}[{at}]", item if isinstance(item, str) else item.name) for at, item in enumerate(value)
            )
        elif isinstance(value, str) and field not in _PROSE:
            yield field, value


def _status(error: CouncilError) -> int:
    kinds = {Outdated: 409, TooLarge: 413, BadInput: 422, Refused: 402}
    return next((status for kind, status in kinds.items() if isinstance(error, kind)), 500)


async def _problem(request: Request, problem: Problem) -> JSONResponse:
    return JSONResponse(problem.body, problem.status)


async def _council_error(request: Request, error: CouncilError) -> JSONResponse:
    return JSONResponse({"detail": explain(error, WORDING), "field": error.field}, _status(error))


async def _invalid(request: Request, invalid: RequestValidationError) -> JSONResponse:
    errors = invalid.errors()
    # A misspelt field also makes its right spelling "missing"; the misspelling is the cause.
    error = next((error for error in errors if error["type"] == "extra_forbidden"), errors[0])
    place = error["loc"][1:]
    if not place or error["type"] == "json_invalid":
        detail = "The body must be a JSON object, sent with Content-Type: application/json."
        return JSONResponse({"detail": detail, "field": "body"}, 422)
    field = "".join(map(_step, place)).removeprefix(".")
    problem = "There is no such field" if error["type"] == "extra_forbidden" else error["msg"]
    return JSONResponse({"detail": f"{field}: {problem}.", "field": field}, 422)


def _step(part: str | int) -> str:
    """One step of a field's path. The client may have put a key there, so only what looks like a name is repeated."""
    if isinstance(part, int):
        return f"[{part}]"
    return f".{part}" if _NAME.fullmatch(part) else ".(unnamed)"


async def _no_such_route(request: Request, error: HTTPException) -> JSONResponse:
    return JSONResponse({"detail": error.detail, "field": None}, error.status_code, error.headers)


async def _unexpected(request: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": f"Unexpected {type(error).__name__}.", "field": None}, 500)


HANDLERS: dict[Any, Any] = {
    Problem: _problem,
    CouncilError: _council_error,
    RequestValidationError: _invalid,
    HTTPException: _no_such_route,
    Exception: _unexpected,
}
