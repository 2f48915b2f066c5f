"""The council that this machine makes, for someone who is setting it up."""

from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from councilkit.engine.prepare import prepare
from councilkit.model.choices import DEFAULT_MEMBERS
from councilkit.model.plan import Plan
from councilkit.model.request import Request
from councilkit.model.seat import CHAIR
from councilkit.planning.config import Settings, load_settings
from councilkit.setup.status import Status
from councilkit.support.errors import BadInput
from councilkit.support.messages import Wording, worded


@dataclass
class Offer:
    ways_in: dict[str, str]  # the families that are ready, and how
    plan: Plan | None  # of a debate on a short question, with no files
    defaults: dict[str, Any]  # what would seat that council
    saved: dict[str, Any]  # what the same defaults are now
    problem: str = ""  # why there is no plan


def offer(cwd: Path, tier: str | None, keys: str, wording: Wording) -> Offer:
    """Plan a debate with whatever is provisioned here. It reads no key, calls no model and writes nothing."""
    settings = load_settings(cwd)
    saved = {name: settings.defaults.get(name) for name in ("tier", "members", "assign")}
    ready = [row for row in Status(cwd, keys).families() if row["provisioned"]]
    ready = [row for row in ready if row["family"] not in settings.registry.disabled]
    ways_in = {row["family"]: row["status"] for row in ready}
    request = Request(
        goal="See what a debate costs",
        topic="Should we make this change?",
        tier=tier or saved["tier"],
        members=saved["members"],
        keys=keys,
        fresh=True,
        no_prior=True,
        write_packet=False,
        cwd=cwd,
    )
    settings = replace(settings, defaults={})
    try:
        plan = prepare(request, wording, dry_run=True, settings=settings).plan
    except BadInput as error:
        if error.field:
            raise
        served = [f"{row['family']}:{model}" for row in ready for model in row["offers"] if "embed" not in model]
        if not served:
            return Offer(ways_in, None, {}, saved, worded(error.message, wording))
        roles = (*DEFAULT_MEMBERS, CHAIR)
        assign = {role: served[at % len(served)] for at, role in enumerate(roles)}
        request = replace(request, members=None, assign=assign)
        plan = prepare(request, wording, dry_run=True, settings=settings).plan
    members = request.members or [seat.role for seat in plan.members]
    return Offer(ways_in, plan, {"tier": plan.tier, "members": members, "assign": _stand_ins(plan, settings)}, saved)


def _stand_ins(plan: Plan, settings: Settings) -> dict[str, str] | None:
    """The seats that the tier alone would not give. The rest follow the tier as its models move on."""
    tier = settings.registry.tiers[plan.tier]
    usual = [tier["members"][at % len(tier["members"])] for at in range(len(plan.members))] + [tier["chair"]]
    pairs = zip(plan.seats, map(settings.registry.find, usual), strict=True)
    assign = {seat.role: seat.model.full_name for seat, model in pairs if seat.model.full_name != model.full_name}
    return assign or None
