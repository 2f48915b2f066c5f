"""What a server's callers may not do. Whoever starts the server sets this, and no request can loosen it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from decimal import Decimal
from pathlib import Path

from councilkit.engine import history
from councilkit.model.request import Request
from councilkit.planning.endpoints import GatewayChoice, find_gateway
from councilkit.server.workspaces import Workspaces
from councilkit.support.errors import BadInput
from councilkit.support.files import typed_path, within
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
    allow_urls: bool
    allow_experiments: bool = False
    allow_secrets: bool = False
    repo_access: bool = False

    def confine(self, request: Request) -> tuple[Request, list[str]]:
        """The request within these limits, and a warning for whatever that takes from it."""
        if refusal := next(self._not_allowed(request), None):
            raise refusal
        if self._is_over_ceiling(request):
            cause = say(
                "{max_cost} can lower this server's ceiling of {most}, but not raise it.", most=usd(self.ceiling)
            )
            raise BadInput(cause, field="max_cost")
        request = replace(request, keys=self.keys, backend=self.backend, allow_unpriced=self.allow_unpriced)
        if not self.allow_experiments:  # not by the user's defaults either
            request = replace(request, experiments=False)
        return self.workspaces.confine(request)

    def take_over(self, run_id: str) -> Request:
        """An unfinished run's request. It may have come from a terminal, which can do more than a server's caller."""
        try:
            request = history.saved_request(run_id)
        except history.NotKept:
            how = f"`council show {run_id}` says how to finish it in a terminal."
            raise BadInput(f"Its request was not kept; one that could hold a secret never is. {how}") from None
        if why := next(self._beyond(request), None):
            raise BadInput(Message(why, f" To finish it in a terminal, run `council resume {run_id}`."))
        return replace(request, max_cost=self.ceiling) if self._is_over_ceiling(request) else request

    def _is_over_ceiling(self, request: Request) -> bool:
        return request.max_cost is not None and positive("max_cost", request.max_cost) > self.ceiling

    def _not_allowed(self, request: Request) -> Iterator[BadInput]:
        for name, flag, allowed in (
            ("allow_secrets", "allow_secrets", self.allow_secrets),
            ("repo_access", "repo_access", self.repo_access),
            ("urls", "allow_urls", self.allow_urls),
            ("experiments", "allow_experiments", self.allow_experiments),
        ):
            if getattr(request, name) and not allowed:
                why = " is refused, because the server was not started with "
                yield BadInput(Message(FieldName(name), why, FieldName(SERVER + flag), "."), field=name)

    def _beyond(self, request: Request) -> Iterator[str]:
        """Each reason why this server may not finish a run that began elsewhere."""

        def is_outside(typed: str | Path) -> bool:
            return not within(typed_path(typed, request.cwd), self.workspaces.roots)

        if request.confine_to != [] and is_outside(request.cwd):
            yield f"It began in {request.cwd}, where this server may not work. One that is started there can resume it."
        if request.out is not None and is_outside(request.out):
            yield f"Its packet goes to {request.out}, where this server may not write."
        for name in filter(is_outside, (*request.context_files, *request.images)):
            yield f"It reads {name}, which this server may not."
        yield from (refusal.cause for refusal in self._not_allowed(request))
        if not self._has_gateway_of(request):
            yield "It goes through a gateway that this server does not use."

    def _has_gateway_of(self, request: Request) -> bool:
        """Whether the request names no gateway, or this server's. Any other would misdirect a token or the brief."""
        ours = GatewayChoice(backend=self.backend, gateway_url=None, gateway_token=None, gateway_agent=None)
        try:
            wanted = find_gateway(request.part(GatewayChoice))
            return wanted is None or wanted == find_gateway(ours)
        except BadInput:  # its address was in a variable that this process lacks
            return False
