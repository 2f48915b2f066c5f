"""Filling the seats, with what only a provider can tell us about them."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any

from councilkit import providers
from councilkit.model.brief import Brief
from councilkit.model.seat import Seat
from councilkit.planning.lineup import Lineup
from councilkit.planning.seating import NothingToSeat, Seating
from councilkit.providers.wire import Fault
from councilkit.support.errors import BadInput
from councilkit.support.messages import Message, say
from councilkit.support.text import one_line


def seat_council(seating: Seating, lineup: Lineup, brief: Brief, *, dry_run: bool) -> tuple[list[Seat], list[str]]:
    """The seats, and all that the user should know about them."""
    claude = seating.registry.families["anthropic"]
    wants_claude = not seating.gateway and any(wanted.model.family == claude.name for wanted in lineup.wanted_seats)
    if wants_claude and seating.credentials.will_ask_op(claude):
        providers.load_in_background(claude.transport)  # the SDK takes seconds to import, and 1Password to answer
    try:
        seats, substitutions = seating.fill(lineup)
    except NothingToSeat as error:
        raise BadInput(Message(error.cause, _ollama_offer(seating, lineup))) from None
    providers.check_connections(seats)
    seats, downloads = _describe_local(seating, seats, dry_run=dry_run)
    seats, skipped = seating.who_can_see(seats, brief.images, lineup)
    return seats, [*lineup.warnings, *substitutions, *skipped, *seating.cautions(seats), *downloads]


def _ollama_offer(seating: Seating, lineup: Lineup) -> str:
    """A hint that names a running Ollama's models. They are not seated unasked, since they may be unfit."""
    family, names = seating.registry.families["ollama"], []
    with suppress(Fault, BadInput):
        if route := seating.credentials.access(family).route:
            here, _ = providers.offered(route)
            models = [seating.registry.find(f"ollama:{name}") for name in here if "embed" not in name]
            names = [one_line(model.id, 80) for model in models if not seating.registry.forwards_to(model)]
    if not names:
        return ""
    roles = [wanted.role for wanted in lineup.wanted_seats]
    choice = ",".join(f"{role}=ollama:{names[at % len(names)]}" for at, role in enumerate(roles))
    return say(
        "\nOllama is running here, with {names}. To seat it, use {assign} {choice}",
        names=", ".join(names[:8]),
        choice=choice,
    )


def _describe_local(seating: Seating, seats: Sequence[Seat], *, dry_run: bool) -> tuple[list[Seat], list[str]]:
    """Fill in each local model's window and sight from its files or its server, and warn of downloads."""
    known: dict[tuple[str, str], dict[str, Any]] = {}
    described, warnings = [], []
    for seat in seats:
        model, route = seat.model, seat.route
        may_ask = route.transport.extra or (route.direct and not dry_run)
        if may_ask and (model.family, model.id) not in known:
            try:
                facts = known[model.family, model.id] = providers.describe(seat)
            except Fault as fault:
                family = seating.registry.families[model.family]
                remedy = (
                    f"set {family.variable}" if fault.kind == "auth" and family.variable else f"start {route.label}"
                )
                cause = f"{seat.role} ({model.id}): {fault.words}."
                raise BadInput(cause, remedy, f"set {family.setting('BASE_URL')}") from None
            if facts.pop("download", False):
                warnings.append(f"{model.id} is not on this machine yet, and will be downloaded from Hugging Face.")
        facts = dict(known.get((model.family, model.id), {}))
        if host := facts.pop("forwards_to", ""):
            seat = seating.forwarded(seat, host)
        unset = {name: value for name, value in facts.items() if getattr(model, name) is None}
        described.append(replace(seat, model=replace(seat.model, **unset)))
    return described, warnings
