"""From the line-up that was asked for to seats that can be reached, and all that the user should know of them."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from councilkit.model.seat import CHAIR, FREE, RELAY, Model, Route, Seat
from councilkit.model.source import Image
from councilkit.model.transports import TRANSPORTS
from councilkit.planning import clouds
from councilkit.planning.credentials import Credentials
from councilkit.planning.endpoints import Gateway
from councilkit.planning.lineup import Lineup, WantedSeat
from councilkit.planning.registry import Family, Registry
from councilkit.support.errors import BadInput
from councilkit.support.messages import Message, joined, say


class NothingToSeat(BadInput):
    """No family is provisioned."""


@dataclass
class Seating:
    registry: Registry
    credentials: Credentials
    gateway: Gateway | None
    repository: Path | None  # set when seats may read it

    def fill(self, lineup: Lineup) -> tuple[list[Seat], list[str]]:
        """A seat for each that is wanted. One whose model cannot be reached goes to the least used family that can."""
        reached = {wanted.role: self._way_to(wanted.model) for wanted in lineup.wanted_seats}
        used = Counter(
            wanted.model.family for wanted in lineup.wanted_seats if reached[wanted.role] and wanted.role != CHAIR
        )
        seats, warnings = [], []
        resold: dict[str, list[str]] = {}
        for wanted in lineup.wanted_seats:
            model, home = reached[wanted.role], wanted.model.family
            if model is None:
                home, model = self._stand_in(wanted, lineup.tier, used)
                used[home] += 1
                warnings.append(
                    f"{wanted.role}: {wanted.model.family} is not provisioned, so {model.id} is substituted"
                    f" for {wanted.model.id}."
                )
            if model.family != home:
                resold.setdefault(self.registry.families[model.family].label, []).append(wanted.role)
            seats.append(_at_temperature(self._seat(wanted, model, lineup), lineup.temperature))
        ways = [
            f"Seated through {label}, for want of the maker's own key: {', '.join(roles)}."
            for label, roles in resold.items()
        ]
        return seats, ways + warnings + _temperatures(seats, lineup.temperature) + self.credentials.warnings

    def _way_to(self, model: Model) -> Model | None:
        """The model from its own family, else from OpenRouter, else from a logged-in `claude`."""
        families = self.registry.families
        if self.gateway or self.credentials.access(families[model.family]).route:
            return model
        for reseller in (families["openrouter"], families["claude-cli"]):
            resold = self.registry.through(reseller, model)
            worth_asking = reseller.program or self.credentials.named(reseller)
            if resold and worth_asking and self.credentials.access(reseller).route:
                return resold
        return None

    def _stand_in(self, wanted: WantedSeat, tier: str, used: Counter[str]) -> tuple[str, Model]:
        """The least used family that can be reached in any way, and its model."""
        home = self.registry.families[wanted.model.family]
        if home.local or home.irreplaceable:
            raise BadInput(f"{wanted.role} ({home.name}:{wanted.model.id}): {self.credentials.access(home).status}")
        offered = [family for family in self.registry.families.values() if self.credentials.offered(family)]
        if self.credentials.named(self.registry.families["openrouter"]):  # between equals, a maker's own key first
            offered.sort(key=lambda family: not (family.program or self.credentials.named(family)))
        for family in sorted(offered, key=lambda family: used[family.name]):
            # From the tier, not from another seat: assigning that one must not change this, and void its calls.
            names = [*self.registry.tiers[tier]["members"], f"{family.name}:{family.default}"]
            usual = next(model for model in map(self.registry.find, names) if model.family == family.name)
            if not self.registry.disabling(usual) and (model := self._way_to(usual)):
                return family.name, model
        disabled = ", ".join(sorted(self.registry.disabled))
        lines = [
            f"No model can be reached for {wanted.role}. The shortest ways in:",
            say("  1. No key: use {tier} relay, and you or your agent's subagents answer the seats."),
            "  2. One key: set OPENROUTER_API_KEY, which gives several makers, or ANTHROPIC_API_KEY.",
            "  3. A subscription: run `claude auth login` or `codex login`.",
            *self.credentials.warnings,
            *([f"Your settings disable {disabled}."] if disabled else []),
            Message(
                "`council doctor` lists every other way, such as 1Password, ",
                say("{server.backend} gateway and {tier} local."),
            ),
        ]
        raise NothingToSeat(joined("\n", lines))

    def _seat(self, wanted: WantedSeat, model: Model, lineup: Lineup) -> Seat:
        """The model with its route, its effort and the price that this way to it has."""
        family = self.registry.families[model.family]
        if self.gateway and not family.transport.by_relay:
            # A proxy may reject a parameter that it does not know, so effort is sent only when asked for.
            route, usual = self.gateway.route(model, family), None
            # Nor is a local family's model known to be free, once the gateway chooses where it runs.
            model = replace(model, uncapped=model.maker == "xai", price=None if family.local else model.price)
        else:
            access, usual = self.credentials.access(family), self.registry.tiers[lineup.tier].get("effort", "medium")
            assert access.route
            route = replace(access.route, repository=None if family.transport.blind else self.repository)
            if access.subscription and not _beyond_subscription(model, family):
                model = replace(model, price=FREE)
            if (factor := clouds.surcharge(family, model.id)) and model.price and model.priced_on:
                model = replace(model, price=model.price.times(factor))
            route = _in_its_protocol(route, model, family)
            if family.passes_cache_marks and model.maker == "anthropic":
                route = replace(route, transport=replace(route.transport, marks_cache=True))
        model, level = self.registry.with_effort(model, lineup.effort, usual)
        fallbacks = [] if self.gateway else self.registry.fallbacks(model)
        spares = tuple(replace(spare, price=FREE) if model.price == FREE else spare for spare in fallbacks)
        seat = Seat(role=wanted.role, method=wanted.method, model=model, route=route, effort=level, fallbacks=spares)
        in_the_cloud = family.cloud and urlsplit(route.url).hostname == family.cloud
        cloud = family.cloud if in_the_cloud else self.registry.forwards_to(model)
        return self.forwarded(seat, cloud) if cloud and not self.gateway else seat

    def forwarded(self, seat: Seat, host: str) -> Seat:
        """A seat on a local server that only passes its calls on. Ollama's cloud takes no schema."""
        transport = replace(seat.route.transport, enforces_schema=False)
        route = replace(seat.route, local=False, forwards_to=host, transport=transport)
        return replace(seat, model=self.registry.as_hosted(seat.model), route=route)

    def who_can_see(self, seats: list[Seat], images: Sequence[Image], lineup: Lineup) -> tuple[list[Seat], list[str]]:
        """Skip the members that cannot take these images. A chair that we chose gives way to one that can."""
        blind = {seat.role: why for seat in seats if (why := self._cannot_see(seat, images))}
        members = [seat for seat in seats if seat.role != CHAIR]
        seeing = [seat for seat in members if seat.role not in blind]
        reasons = "; ".join(f"{role}: {why}" for role, why in blind.items())
        if len(seeing) < min(2, len(members)) or (CHAIR in blind and lineup.wanted_seats[-1].assigned):
            raise BadInput(
                f"Too few seats can see the images ({reasons}).",
                say("use {assign}"),
                "leave the images out",
                field="images",
            )
        warnings = [f"{role} is skipped: {why}." for role, why in blind.items() if role != CHAIR]
        chairs = [seat for seat in seats if seat.role == CHAIR]
        if CHAIR in blind:
            models = [seat for seat in seeing if not seat.route.transport.by_relay]
            if chairs[0].route.local or not models:
                raise BadInput(
                    f"The chair cannot see the images ({reasons}).", say("use {assign} chair=MODEL"), field="images"
                )
            chairs = [replace(models[0], role=CHAIR, method=chairs[0].method)]
            warnings.append(f"chair: {blind[CHAIR]}, so {models[0].model.id} is substituted.")
        seats = seeing + chairs
        unknown = dict.fromkeys(seat.model.id for seat in seats if images and seat.model.vision is None)
        return seats, warnings + [
            f"It is not known whether {model} can see; it is sent the images." for model in unknown
        ]

    def _cannot_see(self, seat: Seat, images: Sequence[Image]) -> str | None:
        family = self.registry.families[seat.model.family]
        for image in images:
            if seat.model.vision is False or not seat.route.transport.sees_images:
                return f"{seat.model.id} cannot see images"
            if family.image_types and image.media_type not in family.image_types:
                return f"{family.label} does not take {image.media_type} ({image.name})"
            if family.image_bytes and len(image.data) * 4 / 3 > family.image_bytes:  # the limit is on the base64
                return f"{image.name} is over {family.label}'s limit of {family.image_bytes * 0.75 / 2**20:g} MB"
        return None

    def availability(self, *, survey: bool) -> dict[str, str]:
        """Where each key comes from, for the families that were needed; with `survey`, for all the usual ones."""
        if self.gateway:
            return {"gateway": "a token is set" if self.gateway.token else "no token"}
        for family in self.registry.families.values():
            if survey and family.core:
                self.credentials.access(family)
        return {name: access.status for name, access in self.credentials.found.items()}

    def cautions(self, seats: Sequence[Seat]) -> Iterator[str]:
        """Warnings about who sits, where the brief goes and what the seats can read."""
        members = [seat for seat in seats if seat.role != CHAIR]
        if len(members) > 1 and len({seat.model.maker for seat in members}) == 1 and members[0].model.maker != RELAY:
            yield (
                f"A single family ({members[0].model.maker}) holds every member's seat."
                " Models of one family tend to err together, so their agreement says little."
            )
        yield from dict.fromkeys(seat.model.caveat for seat in seats if seat.model.caveat)
        for seat in {seat.model.id: seat for seat in seats}.values():
            model, route, family = seat.model, seat.route, self.registry.families[seat.model.family]
            if route.forwards_to:
                yield f"{model.id} does not run on this machine: the brief goes to {route.label}'s cloud, {route.host}."
            if _beyond_subscription(model, family) and self.credentials.access(family).subscription:
                yield f"{model.id} can bill usage credits on top of a subscription, unasked, so it is priced."
        for name, route in {seat.model.family: seat.route for seat in seats if not seat.route.forwards_to}.items():
            family = self.registry.families[name]
            usual = urlsplit(clouds.usual_url(family)).netloc
            if not self.gateway and not family.transport.picks_host and route.host != usual:
                yield f"{family.label} is reached at {route.host}, which is not its default host."
        if self.gateway and self.gateway.agent:
            yield f"The OpenClaw agent {self.gateway.agent} can use its tools on this brief. Choose one that has none."
        if self.repository:
            readers = [seat for seat in seats if seat.route.repository]
            if not readers:
                yield say("{repo_access} has no effect: only codex and claude-cli seats can read the repository.")
                return
            yield say(
                "{repo_access}: {roles} may read the repository and send what they read. The secret guard does not"
                " cover that, and the estimate does not count it.",
                roles=", ".join(seat.role for seat in readers),
            )
            if any(seat.route.transport.name == "codex" for seat in readers):
                yield "Codex's reads are not confined to the repository: it can read any file that you can."


def _in_its_protocol(route: Route, model: Model, family: Family) -> Route:
    """The route in the protocol that this model is served in. Zen uses each maker's own."""
    wire = next((wire for words, wire in family.wires.items() if re.match(words, model.id.lower())), None)
    if wire is None:
        return route
    if wire not in TRANSPORTS:
        cause = f"{family.label} serves {model.id} only through {wire}, which council does not speak."
        raise BadInput(cause, "seat it from its maker or OpenRouter", field="assign")
    headers = (*route.headers, ("x-api-key", route.key))
    return replace(route, transport=TRANSPORTS[wire], url=route.url.removesuffix("/v1"), headers=headers)


def _at_temperature(seat: Seat, asked: float | None) -> Seat:
    most = seat.model.most_temperature if seat.route.transport.sends_temperature else None
    return seat if asked is None or most is None else replace(seat, temperature=min(asked, most))


def _temperatures(seats: Sequence[Seat], asked: float | None) -> list[str]:
    """Who is sent what, for the plan and the packet."""
    if asked is None:
        return []
    sent: dict[float | None, dict[str, None]] = {}
    for seat in seats:
        sent.setdefault(seat.temperature, {})[seat.model.id] = None
    parts = [
        ("none is taken by " if value is None else "sent to " if value == asked else f"lowered to {value:g} for ")
        + ", ".join(models)
        for value, models in sent.items()
    ]
    return [f"Temperature {asked:g}: {'; '.join(parts)}."]


def _beyond_subscription(model: Model, family: Family) -> bool:
    return bool(family.beyond_subscription and re.search(family.beyond_subscription, model.id.lower()))
