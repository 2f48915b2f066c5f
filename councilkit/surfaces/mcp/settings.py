"""The tools for the user's settings. Each docstring is the description that an agent reads."""

from typing import Any

from councilkit.server.workspaces import Workspaces
from councilkit.setup.settings import REMOTE_DEFAULTS, change_defaults, read_settings
from councilkit.support.errors import BadInput
from councilkit.support.jsonable import jsonable
from councilkit.surfaces.mcp import parameters as p


class ServerSettings:
    def __init__(self, workspaces: Workspaces) -> None:
        self._workspaces = workspaces

    def read_settings(self, workspace_root: p.WorkspaceRoot = None) -> dict[str, Any]:
        """Report the user's defaults, disabled families, endpoints, and monthly budget with what is spent. No key.

        Use it to learn what a call gets when it names no line-up or language.
        """
        return read_settings(self._workspaces.folder(workspace_root))

    @p.taking(*REMOTE_DEFAULTS)
    def change_settings(self, unset: p.Unset = (), **given: Any) -> dict[str, Any]:
        """Change the user's default line-up or language, for every later run in any project. No key, endpoint or limit.

        Use it only when the user asks for a lasting change. For one run, pass the same parameters to ask_council.
        """
        fields = {p.NAMES[name]: name for name in REMOTE_DEFAULTS}
        changes = jsonable(p.to_fields(given))
        if not (unset or changes) or not set(unset) <= set(fields):
            raise BadInput(f"Give a new value for one of {', '.join(fields)}, or name one of them in unset.")
        return change_defaults({fields[name]: None for name in unset} | changes, self._workspaces.folder(None))
