"""The tools, put together as an MCP server, and how their errors reach the client."""

import asyncio
import inspect
import json
import re
from collections.abc import Callable, Collection
from functools import wraps
from typing import Any, cast

from mcp.server.mcpserver import Context, MCPServer
from mcp.server.mcpserver.exceptions import ToolError, UnexpectedToolError
from mcp.types import CallToolResult, InputRequiredResult, Tool, ToolAnnotations

from councilkit import __version__
from councilkit.server.engine import ServerEngine
from councilkit.support.errors import CouncilError
from councilkit.support.jsonable import jsonable
from councilkit.support.messages import Wording
from councilkit.support.templates import environment
from councilkit.support.text import did_you_mean, one_line
from councilkit.surfaces.mcp.asking import Asking
from councilkit.surfaces.mcp.parameters import NAMES
from councilkit.surfaces.mcp.reading import ReadingTools
from councilkit.surfaces.mcp.settings import ServerSettings
from councilkit.surfaces.serving import explain, unicode_json
from councilkit.surfaces.wording import server_wording

_LONGEST = 56  # characters in a parameter's description
_SPENDS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=True)
_STOPS = ToolAnnotations(read_only_hint=False, destructive_hint=False, open_world_hint=False)
_CHANGES = ToolAnnotations(read_only_hint=False, destructive_hint=True, open_world_hint=False)
_READS = ToolAnnotations(read_only_hint=True, open_world_hint=False)


class Toolbox(MCPServer):
    def __init__(self, engine: ServerEngine) -> None:
        instructions = environment("mcp").get_template("instructions.j2").render()
        super().__init__("council", instructions=instructions, version=__version__, log_level=None, subscriptions=False)
        self._parameters: dict[str, list[str]] = {}
        asking, reading = Asking(engine), ReadingTools(engine)
        self._offer(_SPENDS, asking.ask_council, asking.consult, asking.offload_task, asking.read_context)
        self._offer(_SPENDS, asking.answer_seat, asking.resume_run)
        self._offer(_READS, asking.poll_run)
        self._offer(_STOPS, asking.cancel_run)
        self._offer(_READS, reading.list_decisions, reading.read_decision, reading.decisions_for)
        self._offer(_READS, reading.check_decisions, reading.council_status)
        settings = ServerSettings(engine.limits.workspaces)
        self._offer(_READS, settings.read_settings)
        self._offer(_CHANGES, settings.change_settings)

    def _offer(self, annotations: ToolAnnotations, *tools: Callable[..., Any]) -> None:
        for tool in map(_answering_in_unicode, tools):
            self.add_tool(tool, description=inspect.getdoc(tool), annotations=annotations, structured_output=True)
            self._parameters[tool.__name__] = [name for name in inspect.signature(tool).parameters if name != "ctx"]

    async def list_tools(self) -> list[Tool]:
        return list(map(_compact, await super().list_tools()))

    async def call_tool(
        self, name: str, arguments: dict[str, Any], context: Context[Any, Any] | None = None
    ) -> CallToolResult | InputRequiredResult:
        known = self._parameters.get(name)
        # The SDK would drop an unknown parameter, and a misspelt dry_run or max_cost would cost money.
        if known and (unknown := [key for key in arguments if key not in known]):
            raise ToolError(f"{name} has no parameter '{one_line(unknown[0], 40)}'. {did_you_mean(unknown[0], known)}")
        arguments = {key: value for key, value in arguments.items() if value is not None}  # null means the default
        try:
            return await super().call_tool(name, arguments, context)
        except UnexpectedToolError as crash:
            if isinstance(error := crash.__cause__, CouncilError):
                raise ToolError(explain(error, _wording(known or ()))) from None
            raise ToolError(f"Unexpected {type(error).__name__}.") from None  # its words could hold anything


def _answering_in_unicode(tool: Callable[..., Any]) -> Callable[..., Any]:
    """The tool, with a result that the SDK can always write."""

    @wraps(tool)
    async def call(**given: Any) -> Any:
        result = tool(**given) if inspect.iscoroutinefunction(tool) else asyncio.to_thread(tool, **given)
        return json.loads(unicode_json(jsonable(await result)))

    cast(Any, call).__signature__ = inspect.signature(tool)  # without `self`
    return call


def _compact(tool: Tool) -> Tool:
    """Shrink a tool's schema, moving long descriptions to the tool's own. Codex drops them all past 5,000 bytes."""
    properties, moved = {}, []
    for name, whole in tool.input_schema.get("properties", {}).items():
        schema = properties[name] = dict(whole)
        first, *rest = schema.get("anyOf", [{}])
        if "type" in first and rest == [{"type": "null"}]:
            del schema["anyOf"]
            schema |= first | {"type": [first["type"], "null"]}
        if len(about := schema.get("description", "")) > _LONGEST:
            schema["description"] = re.split(r"[.;:] | \(", about)[0]
            if schema["description"] != about:
                moved.append(f"{name}: {about}")
    description = "\n\n".join(filter(None, [tool.description, "\n".join(moved)]))
    return tool.model_copy(
        update={"input_schema": tool.input_schema | {"properties": properties}, "description": description}
    )


def _wording(parameters: Collection[str]) -> Wording:
    """How a tool's messages name fields: by its own parameters or, if it takes a `run`, by those that began it."""
    names = NAMES | ({"assign": "model"} if "model" in parameters else {})
    return server_wording({field: name for field, name in names.items() if name in parameters or "run" in parameters})
