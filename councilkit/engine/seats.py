"""Filling the seats, with what only a provider can tell us about them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from councilkit import providers
from councilkit.model.brief import Brief
from councilkit.model.seat import Seat
from councilkit.planning.lineup import Lineup
from councilkit.planning.seating import Seating
from councilkit.providers.wire import Fault
from councilkit.support.errors import BadInput


def seat_council(seating: Seating, lineup: Lineup, brief: Brief, *, dry_run: bool) -> tuple[list[Seat], list[str]]:
    """The seats, and all that the user should know about them."""
    claude = seating.registry.families["anthropic"]
    wants_claude = not seating.gateway and any(wanted.model.family == claude.name for wanted in lineup.wanted_seats)
    if wants_claude and seating.credentials.will_ask_op(claude):
        providers.load_in_background(claude.transport)  # the SDK takes seconds to import, and 1Password to answer
    seats, substitutions = seating.fill(lineup)
    seats, downloads = _describe_local(seats, dry_run=dry_run)
    seats, skipped = seating.who_can_see(seats, brief.images, lineup)
    return seats, [*lineup.warnings, *substitutions, *skipped, *seating.cautions(seats), *downloads]


def _describe_local(seats: Sequence[Seat], *, dry_run: bool) -> tuple[list[Seat], list[str]]:
    """A local model's window and sight come from its files or its server, unless the config gives them."""
    known: dict[tuple[str, str], dict[str, Any]] = {}
    described, warnings = [], []
    for seat in seats:
        model, route = seat.model, seat.route
        may_ask = route.transport.extra or (route.local and not dry_run)
        if may_ask and (model.family, model.id) not in known:
            try:
                facts = known[model.family, model.id] = providers.describe(seat)
            except Fault:
                cause = f"nothing answers at {route.host}. Start {route.label}."
                raise BadInput(f"{seat.role} ({model.id}): {cause}") from None
            if facts.pop("download", False):
                warnings.append(f"{model.id} is not on this machine yet, and will be downloaded from Hugging Face.")
        facts = known.get((model.family, model.id), {})
        unset = {name: value for name, value in facts.items() if getattr(model, name) is None}
        described.append(replace(seat, model=replace(model, **unset)))
    return described, warnings
