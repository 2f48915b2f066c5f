"""What a server's callers may not do. Whoever starts the server sets this, and no request can loosen it."""

from dataclasses import dataclass, replace
from decimal import Decimal

from councilkit.engine.workspaces import Workspaces
from councilkit.model.request import Request
from councilkit.support.errors import BadInput
from councilkit.support.messages import SERVER, FieldName, Message, say
from councilkit.support.text import usd
from councilkit.support.values import positive


@dataclass(kw_only=True)
class ServerLimits:
    workspaces: Workspaces
    ceiling: Decimal  # for a run
    total: Decimal | None  # for all of them
    at_once: int
    keys: str
    backend: str | None
    allow_unpriced: bool
    allow_secrets: bool
    repo_access: bool

    def confine(self, request: Request) -> tuple[Request, list[str]]:
        """The request within these limits, and a warning for whatever that takes from it."""
        for name in ("allow_secrets", "repo_access"):
            if getattr(request, name) and not getattr(self, name):
                why = " is refused, because the server was not started with "
                raise BadInput(Message(FieldName(name), why, FieldName(SERVER + name), "."), field=name)
        if request.max_cost is not None and positive("max_cost", request.max_cost) > self.ceiling:
            cause = say(
                "{max_cost} can lower this server's ceiling of {most}, but not raise it.", most=usd(self.ceiling)
            )
            raise BadInput(cause, field="max_cost")
        request = replace(request, keys=self.keys, backend=self.backend, allow_unpriced=self.allow_unpriced)
        return self.workspaces.confine(request)
