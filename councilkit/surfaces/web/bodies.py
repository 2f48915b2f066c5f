"""What a request's body may hold. A field that is not here, such as one that would lift a guard, is refused."""

from base64 import b64decode
from collections.abc import Iterable
from pathlib import Path
from typing import Annotated, Any

from fastapi import Query
from pydantic import BaseModel, ConfigDict, Field, create_model

from councilkit.model.request import Request, default_of, options_for
from councilkit.model.source import Attachment
from councilkit.setup.settings import REMOTE_DEFAULTS
from councilkit.surfaces.fields import field_type
from councilkit.surfaces.web.problems import Problem

Words = Annotated[str, Query(description="Only those that have all of these words.")]


def _text(about: str, default: str | None = None) -> Any:
    return Field(default, description=about)


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Upload(Body):
    name: str = Field(min_length=1, description="The file's name. With base64, its ending says how to read it.")
    text: str | None = _text("The content, for text.")
    base64: str | None = _text("The content, for a PDF, a Word file or an image.")

    def attachment(self, field: str) -> Attachment:
        if self.base64 is None and self.text is not None:
            return Attachment(self.name, self.text.encode(errors="replace"), is_text=True)
        if self.base64 is None or self.text is not None:
            raise Problem(422, f"{field}: give either text or base64.", field=field)
        try:  # the `base64` command wraps its lines
            return Attachment(self.name, b64decode("".join(self.base64.split()), validate=True))
        except ValueError:
            raise Problem(422, f"{field}.base64: this is not base64.", field=f"{field}.base64") from None


class SettingsFile(Upload):
    confirmation: str | None = _text("From the answer that showed the changes.")


def _fields(names: Iterable[str]) -> dict[str, Any]:
    """These options of a request, as a model's fields."""
    defaults = {name: "" if name == "topic" else default_of(name) for name in names}
    return {
        name: (field_type(name, list[str], list[Upload]), [] if default == () else default)
        for name, default in defaults.items()
    }


Lineup: Any = create_model(
    "Lineup",
    __base__=Body,
    exact=(bool, Field(False, description="Take nothing from your default line-up, whatever that becomes.")),
    **_fields(["mode", "tier", "members", "assign", "effort", "rounds", "no_chair"]),
)
Question: Any = create_model("Question", __base__=Body, **_fields(options_for("rest")))
Order: Any = create_model(
    "Order",
    __base__=Question,
    confirmation=(
        str | None,
        _text("From the plan. With it, nothing is spent if the seats or the brief have changed, or it now costs more."),
    ),
)
Files: Any = create_model("Files", __base__=Body, **_fields(["context_files", "images", "attachments"]))
Changes: Any = create_model("Changes", __base__=Body, **_fields(["assign", "max_cost", "timeout"]))
Resumption: Any = create_model(
    "Resumption",
    __base__=Changes,
    confirmation=(str | None, _text("From the plan for the rest. It is needed if the brief or a seat has changed.")),
)
_removable: dict[str, Any] = {name: (field_type(name, list[str], None) | None, None) for name in REMOTE_DEFAULTS}
Defaults: Any = create_model("Defaults", __base__=Body, **_removable)


def to_request(question: Any, cwd: Path) -> Request:
    given = {name: value for name, value in question if name in Question.model_fields}
    given["attachments"] = [upload.attachment(f"attachments[{at}]") for at, upload in enumerate(question.attachments)]
    return Request(topic=given.pop("topic", ""), **given, cwd=cwd)


class Reply(Body):
    role: str = Field(description="The waiting seat.")
    text: str = Field(description="Its whole reply.")
    phase: str | None = _text("The prompt's phase, so that a reply sent twice is not taken for the next prompt's.")
    from_person: bool = Field(False, description="The text has lines such as `Vote: Postgres`, in place of JSON.")


class Rejection(Body):
    by: str | None = _text("Who decides. The default is git's user.name.")
    note: str = _text("Why. Later debates that follow this one see it.", "")
    version: str | None = _text("The packet's, as it was read. If the file has changed since, the answer is 409.")


class Objection(Rejection):
    option: str | None = _text("The option that you would rather have.")


class Acceptance(Rejection):
    option: str | None = _text("Accept this option, not the chair's.")
    scope: list[str] | None = Field(default=None, description="The paths that it governs, as globs from the root.")
