"""A request's options as typed fields, for the two servers' schemas."""

from typing import Annotated, Any

from pydantic import Field

from councilkit.model.modes import MODE_CHOICES
from councilkit.model.request import OPTIONS, default_of

_TYPES: dict[str, Any] = {"text": str, "switch": bool, "count": int, "amount": float, "pairs": dict[str, str]}


def field_type(name: str, texts: Any, uploads: Any) -> Any:
    """The annotated type of a request's option. Each server gives its own types for `texts` and `uploads`."""
    option = OPTIONS[name]
    kind = (_TYPES | {"texts": texts, "paths": texts, "uploads": uploads})[option.kind]
    about = option.help[0].upper() + option.help[1:] + "."
    if name == "mode":
        about += "".join(f" {mode.name}: {mode.help}" for mode in MODE_CHOICES.values())
    # Choices are listed for readers. The check is the engine's, which takes any letter case.
    listed: dict[str, Any] = {"examples": list(option.choices)} if option.choices else {}
    return Annotated[
        kind | None if default_of(name) is None else kind, Field(description=about, json_schema_extra=listed)
    ]
