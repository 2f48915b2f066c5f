"""What a server's callers may not do. Whoever starts the server sets this, and no request can loosen it."""

from dataclasses import dataclass, replace
from decimal import Decimal

from councilkit.engine.workspaces import Workspaces
from councilkit.model.request import Request
from councilkit.support.errors import BadInput
from councilkit.support.files import within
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
    allow_urls: bool = False

    def confine(self, request: Request) -> tuple[Request, list[str]]:
        """The request within these limits, and a warning for whatever that takes from it."""
        for name in ("allow_secrets", "repo_access"):
            if getattr(request, name) and not getattr(self, name):
                why = " is refused, because the server was not started with "
                raise BadInput(Message(FieldName(name), why, FieldName(SERVER + name), "."), field=name)
        if request.urls and not self.allow_urls:
            raise BadInput(
                say("{urls} is refused, because the server was not started with {server.allow_urls}."), field="urls"
            )
        if request.max_cost is not None and positive("max_cost", request.max_cost) > self.ceiling:
            cause = say(
                "{max_cost} can lower this server's ceiling of {most}, but not raise it.", most=usd(self.ceiling)
            )
            raise BadInput(cause, field="max_cost")
        request = replace(request, keys=self.keys, backend=self.backend, allow_unpriced=self.allow_unpriced)
        return self.workspaces.confine(request)

    def take_over(self, request: Request) -> Request:
        """A saved request may have come from a terminal, which can do more than a server's caller."""
        beyond = request.out or request.force or request.gateway_url or request.gateway_agent
        if beyond or (request.confine_to != [] and not within(request.cwd, self.workspaces.roots)):
            raise BadInput(f"That run cannot be finished from here. Use `council resume {request.resumes}`.")
        return request
