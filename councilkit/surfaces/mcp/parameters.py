"""The tools' parameters, as an agent is told of them. The engine checks their values."""

from collections.abc import Callable, Mapping
from inspect import Parameter, signature
from typing import Annotated, Any, TypeVar, cast

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field

from councilkit.model.request import default_of, options_for
from councilkit.model.source import Attachment
from councilkit.packets.packet import STATUSES
from councilkit.surfaces.fields import field_type


def _as_list(value: Any) -> Any:
    """The value as a list. Agents send null for an empty list, and a lone item for a list of one."""
    if value is None:
        return []
    return [value] if isinstance(value, str | dict) else value


def _about(description: str) -> Any:
    return Field(description=description)


class Document(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: Annotated[str, _about("Such as plan.md")]
    text: str

    def attachment(self) -> Attachment:
        return Attachment(self.name, self.text.encode(errors="replace"), is_text=True)


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_list)]
Documents = Annotated[tuple[Document, ...], BeforeValidator(_as_list)]
Seconds = Annotated[float, Field(ge=0, le=86_400)]

Question = Annotated[str, _about("The question, complete in itself")]
Task = Annotated[str, _about("What to do, and the form that the result should take")]
Role = Annotated[str, _about("Such as skeptic, architect, security or operator; council_status lists them")]
Model = Annotated[str | None, _about("An alias or family:model-id, in place of the default; see council_status")]
Constraints = Annotated[Texts, _about("What any answer must respect")]
PriorDecisions = Annotated[Texts, _about("What is already settled, in words; accepted packets are added for you")]
SuccessCriteria = Annotated[Texts, _about("How a good outcome would be recognised")]
WorkspaceRoot = Annotated[str | None, _about("The project's folder, inside the server's roots; paths start here")]
Verbose = Annotated[bool, _about("Add the whole transcript, which is long")]
DryRun = Annotated[bool, _about("Return the plan and its cost, and call nothing")]
Wait = Annotated[
    Seconds | None, _about("If the run takes longer, return its id for poll_run. 0 only starts it. Default: no limit")
]
PollWait = Annotated[Seconds, _about("How long to wait for the run to end")]
Run = Annotated[str, _about("The `run` of an earlier result")]
Seat = Annotated[str, _about("The `role` of a waiting seat")]
Reply = Annotated[str, _about("Its whole reply, as it was written")]
Phase = Annotated[str | None, _about("Its `phase`, so that a reply sent twice is not taken for the next prompt's")]
Statuses = Annotated[Texts, _about(f"Only these: {', '.join(STATUSES)}")]
Search = Annotated[str | None, _about("Words that must all be in the topic, goal, decision or path")]
Limit = Annotated[int, Field(ge=1), _about("The most to return, newest first")]
Adrs = Annotated[bool, _about("Add the repository's own ADRs")]
Packet = Annotated[str, _about("A packet's path or slug")]
Paths = Annotated[Texts, _about("Files or folders, which need not exist yet")]
Unset = Annotated[Texts, _about("The defaults to remove, by these parameters' names")]

_RENAMED = {"topic": "question", "effort": "reasoning_effort", "context_files": "files", "attachments": "documents"}
NAMES = {name: _RENAMED.get(name, name) for name in options_for("mcp")}  # a request's field -> its parameter
# The type and the default of each parameter that several tools have: a request's fields, and how the call is made.
_SHARED = {name: (field_type(name, Texts, Documents), default_of(name)) for name in NAMES} | {
    "model": (Model, None),
    "workspace_root": (WorkspaceRoot, None),
    "verbose": (Verbose, False),
    "dry_run": (DryRun, False),
    "wait_seconds": (Wait, None),
}
Tool = TypeVar("Tool", bound=Callable[..., Any])


def taking(*names: str) -> Callable[[Tool], Tool]:
    """Show a tool's `**given` to clients as these shared parameters."""

    def spelled_out(tool: Tool) -> Tool:
        shown = [own for own in signature(tool).parameters.values() if own.kind != own.VAR_KEYWORD]
        for name in names:
            kind, default = _SHARED[name]
            shown.append(Parameter(NAMES.get(name, name), Parameter.KEYWORD_ONLY, default=default, annotation=kind))
        cast(Any, tool).__signature__ = signature(tool).replace(parameters=shown)
        return tool

    return spelled_out


def to_fields(given: Mapping[str, Any]) -> dict[str, Any]:
    """A request's fields, from a call's parameters. Agents send an empty value for one that they do not mean to set."""
    fields = {name: given[key] for name, key in NAMES.items() if given.get(key) not in (None, "", (), {})}
    if documents := fields.get("attachments"):
        fields["attachments"] = [document.attachment() for document in documents]
    return fields
