"""The line-up that was asked for: the user's choices over the preset over the tier. Checked before any key is read."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import cycle
from typing import Any

from councilkit.model.choices import DEFAULT_CEILING, DEFAULT_MEMBERS, EFFORTS, MAX_MEMBERS, MAX_ROUNDS, TIERS
from councilkit.model.modes import AUTO, MODE_CHOICES, MODES, Mode
from councilkit.model.seat import ADVISOR, CHAIR, RELAY, Model
from councilkit.planning.config import Settings
from councilkit.planning.registry import Registry
from councilkit.planning.roles import find_roles
from councilkit.support.errors import BadInput, in_field
from councilkit.support.messages import say
from councilkit.support.text import did_you_mean, listed, nearest, role_name
from councilkit.support.values import choose, positive


@dataclass(kw_only=True)
class LineupChoices:
    """None means "as the preset or the default says"."""

    preset: str | None
    members: Sequence[str] | None
    assign: Mapping[str, str]
    tier: str | None
    mode: str | None
    default_mode: str
    rounds: int | None
    no_chair: bool
    effort: str | None
    max_cost: Decimal | float | str | None
    allow_unpriced: bool


@dataclass
class WantedSeat:
    """A seat as it was asked for, before we know which families can be reached."""

    role: str
    method: str
    model: Model
    assigned: bool
    usual_effort: str


@dataclass(kw_only=True)
class Lineup:
    mode: Mode
    reason: str
    tier: str
    rounds: int
    effort: str | None
    ceiling: Decimal
    wanted_seats: tuple[WantedSeat, ...]  # the members, then the chair if the mode has one
    warnings: tuple[str, ...]


def line_up(
    choices: LineupChoices, settings: Settings, limit: Decimal | None, pick_mode: Callable[[], tuple[str, str]]
) -> Lineup:
    preset, warnings = _preset(choices, settings)

    def setting(name: str, default: Any) -> Any:
        given = getattr(choices, name)
        return preset.get(name, default) if given is None else given

    registry, roles = settings.registry, find_roles(settings.repository)
    with in_field("assign"):
        asked = {role_name(role): _model(typed, registry, choices) for role, typed in choices.assign.items()}
    name, reason = choose("mode", setting("mode", choices.default_mode), MODE_CHOICES, "mode"), ""
    if name == AUTO.name:
        name, reason = ("quick", "the one advisor is assigned") if ADVISOR in asked else pick_mode()
    mode = MODES[name]
    if choices.no_chair and mode.chair == "always":
        cause = say("{no_chair} stops a review at its ranking; {name} needs its chair.", name=name)
        raise BadInput(cause, say("try {mode} review or panel"), field="no_chair")
    tier, effort = choose("tier", setting("tier", "standard"), TIERS, "tier"), setting("effort", None)
    with in_field("members"):
        members = _members(setting("members", DEFAULT_MEMBERS), mode, roles)
    valid = [*members, CHAIR, *([ADVISOR] if mode.alone else [])]
    for role in asked:
        if role not in valid:
            cause = say(
                "{assign} names '{role}', which is not sitting. {hint}", role=role, hint=did_you_mean(role, valid)
            )
            raise BadInput(cause, field="assign")

    saved = {role: registry.find(typed) for role, typed in preset.get("assign", {}).items()}
    if choices.tier and tier == "local":  # a preset's hosted models must not slip into a run that is to stay here
        saved = {role: model for role, model in saved.items() if registry.families[model.family].local}
    if choices.tier and tier == RELAY:  # nor into one that is to cost nothing
        saved = {role: model for role, model in saved.items() if model.family == RELAY}
    assigned, row = saved | asked, registry.tiers[tier]
    models = {role: registry.find(name) for role, name in zip(members, cycle(row["members"]))}
    if mode.alone and len(members) > 1:  # no role was singled out, so one advisor answers for them all
        models = {ADVISOR: models[members[0]]}
        if chosen := next((role for group in (asked, saved) for role in reversed(valid) if role in group), None):
            assigned[ADVISOR] = assigned[chosen]
            asked.pop(chosen, None)
    elif mode.chair != "never" and not choices.no_chair:
        models[CHAIR] = registry.find(row["chair"])

    warnings += [
        say("{assign} {role} has no effect: it does not sit in this mode.", role=role)
        for role in asked
        if role not in models
    ]
    wanted_seats = []
    for role, model in models.items():
        if role not in roles:
            hint = nearest(role, roles)
            warnings.append(f"No role file for '{role}': its prompt is derived from the name. {hint}".strip())
        elif roles[role].origin == "repository":
            warnings.append(f"The {role} role's prompt comes from this repository: {roles[role].path.name}.")
        method = roles[role].method() if role in roles else ""
        wanted_seats.append(
            WantedSeat(role, method, assigned.get(role, model), role in assigned, row.get("effort", "medium"))
        )
    ceiling = positive("max_cost", setting("max_cost", limit or DEFAULT_CEILING))
    return Lineup(
        mode=mode,
        reason=reason,
        tier=tier,
        rounds=_rounds(mode, choices.rounds, preset.get("rounds") if preset.get("mode", name) == name else None),
        effort=None if effort is None else choose("effort", effort, EFFORTS, "effort"),
        ceiling=min(ceiling, limit or ceiling),
        wanted_seats=tuple(wanted_seats),
        warnings=tuple(warnings),
    )


def _preset(choices: LineupChoices, settings: Settings) -> tuple[dict[str, Any], list[str]]:
    if choices.preset is None:
        return {}, []
    name = choose("preset", role_name(choices.preset), settings.presets, "preset")
    preset = settings.presets[name]
    # Only now: a team's preset may name an endpoint that this user has not set up, and need not.
    for role, typed in preset.get("assign", {}).items():
        try:
            settings.registry.find(typed)
        except BadInput as error:
            raise BadInput(f"{settings.preset_places[name]}assign.{role}: {error}", field="preset") from None
    from_repository = preset is settings.repository.presets.get(name)
    return preset, [f"The {name} preset comes from this repository's council.yaml."] if from_repository else []


def _model(typed: str, registry: Registry, choices: LineupChoices) -> Model:
    """An id that we do not list may be a new model. One that differs from a listed id only in punctuation is a slip."""
    model = registry.find(typed)
    if model.price is None and not choices.allow_unpriced:
        letters = re.sub(r"[^a-z0-9:]", "", f"{model.family}:{model.id}".lower())
        for name, row in registry.rows.items():
            if "price" in row and re.sub(r"[^a-z0-9:]", "", name.lower()) == letters:
                raise BadInput(f"Unknown model '{typed}'. Did you mean {name}?")
    return model


def _members(typed: Sequence[str], mode: Mode, known: Collection[str]) -> list[str]:
    names = listed([typed] if isinstance(typed, str) else typed)
    words = names[0].split() if len(names) == 1 else []
    if len(words) > 1 and role_name(names[0]) not in known and all(role_name(word) in known for word in words):
        raise BadInput(f"Is '{names[0]}' one role or several? Write {','.join(words)} or {role_name(names[0])}.")
    members = [role_name(name) for name in names]
    if not 1 <= len(members) <= MAX_MEMBERS:
        raise BadInput(
            say("{members} takes 1 to {most} roles; this names {named}.", most=MAX_MEMBERS, named=len(members))
        )
    for role, times in Counter(members).items():
        if not re.fullmatch(r"[^\W_][\w.&+/'-]{0,39}", role):
            remedy = "use up to 40 letters, digits, spaces and hyphens"
            raise BadInput(f"'{role}' cannot name a role.", remedy, field=f"members[{members.index(role)}]")
        if role == CHAIR:
            raise BadInput(
                say("{members}: the chair is not a member."), say("choose its model with {assign} chair=MODEL")
            )
        if times > 1:
            raise BadInput(
                say("{members} names {role} {times} times. Each seat needs a name of its own.", role=role, times=times)
            )
    if len(members) < mode.fewest_members:
        raise BadInput(say("{mode} {name} needs at least two members.", name=mode.name))
    return members


def _rounds(mode: Mode, asked: int | None, saved: int | None) -> int:
    if asked is not None and not 1 <= asked <= MAX_ROUNDS:
        raise BadInput(say("{rounds} takes a number from 1 to {most}.", most=MAX_ROUNDS), field="rounds")
    if mode.rounds is None:
        if asked not in (None, 1):
            others = " or ".join(sorted(other.name for other in MODES.values() if other.rounds))
            cause = say(
                "{rounds} goes with {mode} {others}; {name} has a fixed number of rounds.",
                others=others,
                name=mode.name,
            )
            raise BadInput(cause, field="rounds")
        return 1
    fewest, usual, most = mode.rounds
    rounds = asked or saved or usual
    if not fewest <= rounds <= most:
        cause = say("{mode} {name} takes {rounds} from {fewest} to {most}.", name=mode.name, fewest=fewest, most=most)
        raise BadInput(cause, field="rounds")
    return rounds
