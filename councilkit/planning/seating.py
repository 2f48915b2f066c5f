"""From the line-up that was asked for to seats that can be reached, and all that the user should know of them."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from urllib.parse import urlsplit

from councilkit.model.seat import CHAIR, FREE, RELAY, Model, Seat
from councilkit.model.source import Image
from councilkit.planning.credentials import Credentials
from councilkit.planning.endpoints import Gateway
from councilkit.planning.lineup import Lineup, WantedSeat
from councilkit.planning.registry import Family, Registry
from councilkit.support.errors import BadInput
from councilkit.support.messages import Message, say
from councilkit.support.text import count


@dataclass
class Seating:
    registry: Registry
    credentials: Credentials
    gateway: Gateway | None
    repository: Path | None  # set when seats may read it

    def fill(self, lineup: Lineup) -> tuple[list[Seat], list[str]]:
        """A seat for each that is wanted. One whose family is not provisioned goes to the least used family that is."""
        missing = [wanted for wanted in lineup.wanted_seats if not self._reachable(wanted.model)]
        used = Counter(
            wanted.model.family for wanted in lineup.wanted_seats if wanted not in missing and wanted.role != CHAIR
        )
        seats, warnings = [], []
        for wanted in lineup.wanted_seats:
            model = wanted.model
            if wanted in missing:
                family = self._stand_in(wanted, used)
                used[family.name] += 1
                # From the tier, not from another seat: assigning that one must not change this, and void its calls.
                names = [*self.registry.tiers[lineup.tier]["members"], f"{family.name}:{family.default}"]
                model = next(model for model in map(self.registry.find, names) if model.family == family.name)
                warnings.append(
                    f"{wanted.role}: {wanted.model.family} is not provisioned, so {model.id} is substituted"
                    f" for {wanted.model.id}."
                )
            seats.append(self._seat(wanted, model, lineup.effort))
        return seats, warnings + self.credentials.warnings

    def _reachable(self, model: Model) -> bool:
        return bool(self.gateway or self.credentials.access(self.registry.families[model.family]).route)

    def _stand_in(self, wanted: WantedSeat, used: Counter[str]) -> Family:
        home = self.registry.families[wanted.model.family]
        if home.local or home.irreplaceable:
            raise BadInput(f"{wanted.role} ({home.name}:{wanted.model.id}): {self.credentials.access(home).status}")
        offered = [family for family in self.registry.families.values() if self.credentials.offered(family)]
        for family in sorted(offered, key=lambda family: used[family.name]):
            if self.credentials.access(family).route:
                return family
        ways = "\n".join(f"  {name}: {access.status}" for name, access in self.credentials.found.items())
        raise BadInput(
            Message(
                f"No model can be reached for {wanted.role}. Set ANTHROPIC_API_KEY, or provision any of these:",
                f"\n{ways}\n",
                say("Or use {server.backend} gateway with COUNCIL_GATEWAY_URL, or {tier} local, which needs no key."),
                " `council doctor` lists every way in.",
            )
        )

    def _seat(self, wanted: WantedSeat, model: Model, effort: str | None) -> Seat:
        family = self.registry.families[model.family]
        if self.gateway and not family.transport.by_relay:
            # A proxy may reject a parameter that it does not know, so effort is sent only when asked for.
            route, usual = self.gateway.route(model, family), None
            # Nor is a local family's model known to be free, once the gateway chooses where it runs.
            model = replace(model, uncapped=model.maker == "xai", price=None if family.local else model.price)
        else:
            access, usual = self.credentials.access(family), wanted.usual_effort
            assert access.route
            route = replace(access.route, repository=None if family.transport.blind else self.repository)
            model = replace(model, price=FREE) if access.subscription else model
        model, level = self.registry.with_effort(model, effort, usual)
        fallbacks = [] if self.gateway else self.registry.fallbacks(model)
        spares = tuple(replace(spare, price=FREE) if model.price == FREE else spare for spare in fallbacks)
        return Seat(role=wanted.role, method=wanted.method, model=model, route=route, effort=level, fallbacks=spares)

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
            if chairs[0].route.local:
                raise BadInput(
                    f"The chair cannot see the images ({reasons}).", say("use {assign} chair=MODEL"), field="images"
                )
            chairs = [replace(seeing[0], role=CHAIR, method=chairs[0].method)]
            warnings.append(f"chair: {blind[CHAIR]}, so {seeing[0].model.id} is substituted.")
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
        members = [seat for seat in seats if seat.role != CHAIR]
        if len(members) > 1 and len({seat.model.maker for seat in members}) == 1 and members[0].model.maker != RELAY:
            yield (
                f"A single family ({members[0].model.maker}) holds all {count(len(members), 'seat')}."
                " Models of one family tend to err together, so their agreement says little."
            )
        for model in {seat.model.id: seat.model for seat in seats}.values():
            if model.uncapped and model.price != FREE:
                what = "reasoning" if model.maker == "xai" else "output"
                yield f"{model.id}: its {what} cannot be capped, so a call in flight can pass the ceiling."
            if model.caveat:
                yield model.caveat
        for name, route in {seat.model.family: seat.route for seat in seats}.items():
            family = self.registry.families[name]
            if not self.gateway and not family.transport.picks_host and route.host != urlsplit(family.url).netloc:
                yield f"{family.label} is reached at {route.host}, which is not its default host."
        families = dict.fromkeys(seat.model.family for seat in seats)
        ways = [] if self.gateway else [self.credentials.found[name] for name in families]
        yield from (caution for access in ways for caution in access.cautions)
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
            yield from (caution for access in ways for caution in access.repository_cautions)
