"""The user's defaults for what is not the line-up."""

from dataclasses import replace

from councilkit.model.request import Request
from councilkit.planning.config import Settings
from councilkit.planning.lineup import DEFAULTS
from councilkit.support.files import within


def with_first_defaults(request: Request, settings: Settings) -> tuple[Request, Settings]:
    """Pin the user's defaults in the request, so that a resumed run keeps them and its paid calls still fit.

    The ceiling is not pinned.
    """
    first = dict(settings.defaults if request.defaults is None else request.defaults)
    first.pop("max_cost", None)
    ceiling = {name: value for name, value in settings.defaults.items() if name == "max_cost"}
    return replace(request, defaults=first), replace(settings, defaults=first | ceiling)


def with_defaults(request: Request, settings: Settings) -> tuple[Request, list[dict[str, str]]]:
    """The request with the user's defaults, and which it took. One that would be refused here is skipped."""
    root = settings.repository.root
    may_use_repository = request.confine_to is None or within(root, request.confine_to)
    applies = {
        "language": not request.language,
        "explore": request.explore is None and may_use_repository and (root / ".git").exists(),
        "adr": request.adr is None and may_use_repository and (request.write_packet or request.out is not None),
    }
    applies["experiments"] = request.experiments is None and bool(request.explore or applies["explore"])
    by_default = any(applies[name] and settings.defaults.get(name) for name in ("explore", "experiments"))
    for name in ("explore_rounds", "explore_tokens"):  # either would turn exploring on by itself
        applies[name] = bool(request.explore or request.explore_in or by_default) and getattr(request, name) is None
    taken = {name: value for name, value in settings.defaults.items() if applies.get(name) and value}
    origins = [
        {"setting": name, "value": "on" if value is True else str(value), "from": DEFAULTS}
        for name, value in taken.items()
    ]
    return replace(request, **taken), origins
