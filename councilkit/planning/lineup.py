"""The line-up that was asked for: the request over its preset over the user's defaults. No key is read for it."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from decimal import Decimal
from itertools import cycle
from typing import Any

from councilkit.model.choices import DEFAULT_CEILING, DEFAULT_MEMBERS, EFFORTS, MAX_MEMBERS, MAX_ROUNDS, TIERS
from councilkit.model.modes import AUTO, MODE_CHOICES, MODES, Mode
from councilkit.model.seat import ADVISOR, CHAIR, RELAY, Model
from councilkit.model.source import Attachment
from councilkit.planning.config import Settings
from councilkit.planning.registry import Registry
from councilkit.planning.roles import find_roles, role_warnings
from councilkit.planning.suited_roles import DIFF, suited_roles
from councilkit.support.errors import BadInput, in_field
from councilkit.support.messages import say
from councilkit.support.text import did_you_mean, listed, role_name
from councilkit.support.values import choose, positive

DEFAULTS = "your defaults"


@dataclass(kw_only=True)
class LineupChoices:
    """The part of a Request that decides who sits. None means "as the preset or the default says"."""

    preset: str | None
    members: Sequence[str] | None
    assign: Mapping[str, str]
    tier: str | None
    mode: str | None
    default_mode: str
    rounds: int | None
    no_chair: bool
    effort: str | None
    temperature: float | str | None
    max_cost: Decimal | float | str | None
    allow_unpriced: bool
    chore: bool
    # What the members `auto` goes by.
    topic: str
    goal: str
    context_files: Sequence[str]
    attachments: Sequence[Attachment]
    images: Sequence[str]
    git_ref: str | None


@dataclass
class WantedSeat:
    """A seat as it was asked for, before we know which families can be reached."""

    role: str
    method: str
    model: Model
    assigned: bool


@dataclass(kw_only=True)
class Lineup:
    mode: Mode
    reason: str
    tier: str
    rounds: int
    effort: str | None
    temperature: float | None
    ceiling: Decimal
    wanted_seats: tuple[WantedSeat, ...]  # the members, then the chair if the mode has one
    warnings: tuple[str, ...]
    origins: tuple[dict[str, str], ...] = ()  # each `setting` that the request left open, its `value`, and where `from`


class _Layers:
    """The request, then its preset, then the user's defaults. It notes where each value came from."""

    def __init__(self, choices: LineupChoices, preset: dict[str, Any], defaults: dict[str, Any]) -> None:
        asked = {name: value for name, value in vars(choices).items() if value is not None and name != "assign"}
        # Small work, and a test of one family, must get the model that was picked for it.
        if choices.chore or preset.get("exact"):
            defaults = {name: value for name, value in defaults.items() if name == "max_cost"}
        self._layers = {"": asked, f"preset {role_name(choices.preset or '')}": preset, DEFAULTS: defaults}
        self.origins: list[dict[str, str]] = []

    def origin(self, name: str) -> str | None:
        return next((origin for origin, layer in self._layers.items() if name in layer), None)

    def get(self, name: str, otherwise: Any) -> Any:
        if (origin := self.origin(name)) is None:
            return otherwise
        self.note(name, self._layers[origin][name], origin)
        return self._layers[origin][name]

    def note(self, name: str, value: Any, origin: str) -> None:
        if origin:
            shown = ",".join(value) if isinstance(value, list) else str(value)
            self.origins.append({"setting": name, "value": shown, "from": origin})

    def assigned(self, registry: Registry, tier: str) -> dict[str, tuple[Model, str]]:
        """The saved models by role, with their origins; the strongest layer's come first."""
        models: dict[str, tuple[Model, str]] = {}
        overruled = False  # a run that is to stay here, or to cost nothing, takes no hosted model from a weaker layer
        for origin, layer in self._layers.items():
            for role, typed in layer.get("assign", {}).items():
                model = registry.find(typed)
                if not overruled or (model.family == RELAY if tier == RELAY else registry.families[model.family].local):
                    models.setdefault(role, (model, origin))
            overruled = overruled or ("tier" in layer and tier in ("local", RELAY))
        return models


def line_up(
    choices: LineupChoices, settings: Settings, limit: Decimal | None, pick_mode: Callable[[], tuple[str, str]]
) -> Lineup:
    """Settle the mode, the roles and their models. `limit` is a server's ceiling, and `pick_mode` decides `auto`."""
    preset, warnings = _preset(choices, settings)
    layers = _Layers(choices, preset, settings.defaults)
    registry, roles = settings.registry, find_roles(settings.repository)
    with in_field("assign"):
        asked = {role_name(role): _model(typed, registry, choices) for role, typed in choices.assign.items()}
    name, reason = choose("mode", layers.get("mode", choices.default_mode), MODE_CHOICES, "mode"), ""
    if name == AUTO.name:
        name, reason = ("quick", "the one advisor is assigned") if ADVISOR in asked else pick_mode()
    mode = MODES[name]
    if choices.no_chair and mode.chair == "always":
        cause = say("{no_chair} stops a review at its ranking; {name} needs its chair.", name=name)
        raise BadInput(cause, say("try {mode} review or panel"), field="no_chair")
    # Naming a mode or the chair's model brings back a chair that the preset leaves out.
    may_drop_chair = mode.chair == "optional" and choices.mode is None and CHAIR not in asked
    no_chair = choices.no_chair or (may_drop_chair and bool(preset.get("no_chair")))
    tier, effort = choose("tier", layers.get("tier", "standard"), TIERS, "tier"), layers.get("effort", None)
    with in_field("members"):
        members = _members(_named_members(choices, layers, mode, [*asked], roles), mode, roles)
    valid = [*members, CHAIR, *([ADVISOR] if mode.alone else [])]
    for role in asked:
        if role not in valid:
            cause = say(
                "{assign} names '{role}', which is not sitting. {hint}", role=role, hint=did_you_mean(role, valid)
            )
            raise BadInput(cause, field="assign")

    saved = layers.assigned(registry, tier)
    *usual, usual_chair = _tier_models(tier, settings)
    models = dict(zip(members, cycle(usual)))
    # No role was singled out, so one advisor answers for them all.
    if mode.alone and (len(members) > 1 or (ADVISOR in asked and layers.origin("members") == DEFAULTS)):
        models = {ADVISOR: models[members[0]]}
        # It takes the model of the last role that has one: in the request, else in the preset, else in the defaults.
        from_preset = [role for role, (_, origin) in saved.items() if origin != DEFAULTS]
        lender = next((role for group in (asked, from_preset, saved) for role in reversed(valid) if role in group), "")
        if lender in asked:
            asked[ADVISOR] = asked.pop(lender)
        elif lender:
            saved[ADVISOR] = saved[lender]
    elif mode.chair != "never" and not no_chair:
        models[CHAIR] = usual_chair
    assigned = {role: model for role, (model, _) in saved.items()} | asked

    warnings += [
        say("{assign} {role} has no effect: it does not sit in this mode.", role=role)
        for role in asked
        if role not in models
    ]
    wanted_seats = []
    for role, by_tier in models.items():
        model = assigned.get(role, by_tier)
        if role in saved and role not in asked:
            layers.note(f"assign.{role}", model.id, saved[role][1])
        if family := registry.disabling(model):
            disabled = f"{role} would be {model.id}, but your settings disable {family}."
            raise BadInput(disabled, say("choose another with {assign} {role}=MODEL", role=role), field="assign")
        warnings += role_warnings(role, roles, settings.repository)
        wanted_seats.append(WantedSeat(role, roles[role].method() if role in roles else "", model, role in assigned))
    ceiling = positive("max_cost", layers.get("max_cost", limit or DEFAULT_CEILING))
    return Lineup(
        mode=mode,
        reason=reason,
        tier=tier,
        rounds=_rounds(mode, choices.rounds, preset.get("rounds") if preset.get("mode", name) == name else None),
        effort=None if effort is None else choose("effort", effort, EFFORTS, "effort"),
        temperature=_temperature(choices.temperature),
        ceiling=min(ceiling, limit or ceiling),
        wanted_seats=tuple(wanted_seats),
        warnings=tuple(warnings),
        origins=tuple(layers.origins),
    )


def require_seatable(saved: Mapping[str, Any]) -> None:
    """Refuse defaults or a preset that would stop each run that used them."""
    mode, members = MODE_CHOICES[saved.get("mode") or "debate"], saved.get("members") or DEFAULT_MEMBERS
    if list(members) != [AUTO.name]:
        if len(members) < mode.fewest_members:
            cause = f"{mode.name.capitalize()} needs at least two members."
            raise BadInput(cause, "add one", "choose another mode", field="members")
        _members(listed(members), mode, known=())
    if saved.get("no_chair") and mode.chair == "always":
        raise BadInput(f"{mode.name.capitalize()} needs its chair.", field="no_chair")
    if mode.rounds:
        _rounds(mode, None, saved.get("rounds"))


def _named_members(
    choices: LineupChoices, layers: _Layers, mode: Mode, assigned: Sequence[str], known: Collection[str]
) -> Sequence[str]:
    """The members as they were typed, or those that `auto` picks."""
    typed = layers.get("members", DEFAULT_MEMBERS)
    names = listed([typed] if isinstance(typed, str) else typed)
    if AUTO.name in known or AUTO.name not in map(role_name, names):
        return names
    if len(names) > 1:
        raise BadInput(say("{members} auto picks all the roles, so it stands alone."))
    paths = [*map(str, [*choices.context_files, *choices.images]), *(upload.name for upload in choices.attachments)]
    paths += [DIFF] if choices.git_ref else []
    wanted = [role for role in assigned if role in known and role not in (CHAIR, ADVISOR)]
    picked = suited_roles(f"{choices.topic}\n{choices.goal}", paths, wanted)
    for role, why in () if mode.alone else picked.items():
        layers.note(f"members.{role}", why, "auto")
    return list(picked)


def _tier_models(tier: str, settings: Settings) -> list[Model]:
    """A tier's models, the chair's last. A disabled family's seats go to the family that has the fewest."""
    registry, row = settings.registry, settings.registry.tiers[tier]
    models = [registry.find(name) for name in (*row["members"], row["chair"])]
    defaults = (f"{family.name}:{family.default}" for family in registry.families.values() if family.default)
    allowed = [model for model in models if not registry.disabling(model)]
    if len(allowed) == len(models) or tier in ("local", RELAY):
        return models
    # Seating finds a stand-in for any of these that is not provisioned.
    allowed = allowed or [model for model in map(registry.find, defaults) if not registry.disabling(model)][:1]
    for at, model in enumerate(models):
        if registry.disabling(model) and allowed:
            seats = Counter(other.family for other in models[:-1])
            models[at] = min(allowed, key=lambda other: seats[other.family])
    return models


def _preset(choices: LineupChoices, settings: Settings) -> tuple[dict[str, Any], list[str]]:
    if choices.preset is None:
        return {}, []
    if problem := settings.unusable_presets.get(role_name(choices.preset)):
        raise BadInput(problem, field="preset")
    name = choose("preset", role_name(choices.preset), settings.presets, "preset")
    preset = settings.presets[name]
    # Only now: a team's preset may name an endpoint that this user has not set up, and need not.
    for role, typed in preset.get("assign", {}).items():
        try:
            settings.registry.find(typed)
        except BadInput as error:
            raise BadInput(f"{settings.preset_places[name]}assign.{role}: {error}", field="preset") from None
    from_repository = name in settings.repository_presets
    return preset, [f"The {name} preset comes from this repository's council.yaml."] if from_repository else []


def _model(typed: str, registry: Registry, choices: LineupChoices) -> Model:
    """Find a model. An unlisted id is taken as new, unless it differs from a listed one only in punctuation."""
    model = registry.find(typed)
    if model.price is None and not choices.allow_unpriced:
        letters = re.sub(r"[^a-z0-9:]", "", model.full_name.lower())
        for name, row in registry.rows.items():
            if "price" in row and re.sub(r"[^a-z0-9:]", "", name.lower()) == letters:
                raise BadInput(f"Unknown model '{typed}'. Did you mean {name}?")
    return model


def _members(names: Sequence[str], mode: Mode, known: Collection[str]) -> list[str]:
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


def _temperature(typed: float | str | None) -> float | None:
    if typed is None:
        return None
    with suppress(ValueError):
        if 0 <= float(typed) <= 2:
            return float(typed)
    raise BadInput(say("{temperature} takes a number from 0 to 2, not '{typed}'.", typed=typed), field="temperature")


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
