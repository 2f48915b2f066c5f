"""The kinds of run, and which one a request is."""

from collections.abc import Callable

from councilkit.engine.continuing import Continuing
from councilkit.engine.deciding import Deciding
from councilkit.engine.drafting import Drafting
from councilkit.engine.reviewing import Reviewing
from councilkit.model.brief import Brief
from councilkit.model.modes import Mode
from councilkit.model.request import Request
from councilkit.model.seat import ADVISOR
from councilkit.planning.cheapest import cheapest_model
from councilkit.planning.config import Settings
from councilkit.planning.credentials import Credentials
from councilkit.planning.lineup import LineupChoices
from councilkit.support.errors import BadInput
from councilkit.support.messages import say


class Chore(Deciding):
    """The cheapest model does a piece of work, without the user's defaults and templates."""

    def complete(self) -> None:
        pass

    def choices(self, credentials: Credentials, *, gateway: bool) -> LineupChoices:
        assign = self.request.assign or {ADVISOR: cheapest_model(self.settings.registry, credentials, gateway=gateway)}
        return self.request.part(LineupChoices, assign=assign)

    def protocol(self, mode: Mode) -> str:
        return "chore" if mode.alone else mode.name

    def with_own_prompts(self, brief: Brief) -> tuple[Brief, list[str]]:
        return brief, []


_KINDS: dict[type[Deciding], Callable[[Request], bool]] = {
    Reviewing: lambda request: request.review_base is not None,
    Continuing: lambda request: request.continues is not None,
    Drafting: lambda request: bool(request.rules_for),
    Chore: lambda request: request.chore,
}


def kind_of(request: Request, settings: Settings) -> Deciding:
    if request.answers and request.continues is None:
        raise BadInput(say("{answers} needs {continues}."), field="answers")
    kind = next((kind for kind, applies in _KINDS.items() if applies(request)), Deciding)
    return kind(request, settings)
