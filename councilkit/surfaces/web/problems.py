"""Errors as `{"detail", "field"}`. They name the field, and never repeat a key."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from fastapi import Request
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, Field
from starlette.exceptions import HTTPException

from councilkit.decisions.signing import Outdated
from councilkit.model.request import options_for
from councilkit.secrets.own_keys import own_guard
from councilkit.support.errors import BadInput, CouncilError, Refused, TooLarge
from councilkit.surfaces.serving import explain
from councilkit.surfaces.web.responses import JsonAnswer
from councilkit.surfaces.wording import server_wording

_PROSE = ("topic", "goal", "context", "note", "text", "base64")  # no message quotes these
WORDING = server_wording({name: name for name in (*options_for("rest"), "confirmation", "by", "option", "note")})
_NAME = re.compile(r"[a-z][a-z_-]{0,19}|base64", re.IGNORECASE)


class Error(BaseModel):
    detail: str = Field(description="What is wrong, and what to do.")
    field: str | None = Field(None, description="The field at fault, where there is one.")


DOCUMENTED: dict[int | str, dict[str, Any]] = {"4XX": {"model": Error, "description": "Nothing was done."}}


class Problem(Exception):
    """An error that only the REST API has, with the status and the body to answer it with."""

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
    """Each text in a body that a message might quote, with its field."""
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


async def _answer(request: Request, error: Exception) -> JsonAnswer:
    headers = None
    match error:
        case Problem():
            problem = error
        case CouncilError():
            problem = Problem(_status(error), explain(error, WORDING), field=error.field)
        case RequestValidationError():
            problem = _invalid(error)
        case HTTPException():  # no such route, or not with this method
            problem, headers = Problem(error.status_code, error.detail), error.headers
        case _:  # its words could hold anything
            problem = Problem(500, f"Unexpected {type(error).__name__}.")
    return JsonAnswer(problem.body, problem.status, headers)


def _invalid(invalid: RequestValidationError) -> Problem:
    errors = invalid.errors()
    # A misspelt field also makes its right spelling "missing"; the misspelling is the cause.
    error = next((error for error in errors if error["type"] == "extra_forbidden"), errors[0])
    place = error["loc"][1:]
    if not place or error["type"] == "json_invalid":
        return Problem(422, "The body must be a JSON object, sent with Content-Type: application/json.", field="body")
    field = "".join(map(_step, place)).removeprefix(".")
    problem = "There is no such field" if error["type"] == "extra_forbidden" else error["msg"]
    return Problem(422, f"{field}: {problem}.", field=field)


def _step(part: str | int) -> str:
    """One step of a field's path. The client may have put a key there, so only what looks like a name is repeated."""
    if isinstance(part, int):
        return f"[{part}]"
    return f".{part}" if _NAME.fullmatch(part) else ".(unnamed)"


HANDLERS: dict[Any, Any] = dict.fromkeys(
    [Problem, CouncilError, RequestValidationError, HTTPException, Exception], _answer
)
