"""The usual kind of run: a new question. The other kinds subclass it, and say only how they differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from councilkit.briefing.gather import Material, gather
from councilkit.calls.journal import Journal
from councilkit.decisions.adr import origin_of
from councilkit.decisions.decisions import Decisions
from councilkit.engine import routing
from councilkit.engine.memory import left_behind, recall, shown_in_full
from councilkit.model.brief import Brief
from councilkit.model.record import Asked, Record
from councilkit.model.request import Request
from councilkit.model.seat import Seat
from councilkit.packets.handover import Handover
from councilkit.packets.packet import Packet
from councilkit.packets.store import Destination, Placing, choose_destination
from councilkit.planning.config import Settings
from councilkit.planning.endpoints import GatewayChoice, find_gateway
from councilkit.planning.lineup import DEFAULTS
from councilkit.secrets.own_keys import own_guard
from councilkit.support.errors import BadInput, in_field
from councilkit.support.files import real, within
from councilkit.support.messages import say


class Deciding:
    """What a request comes to, once its defaults and the earlier decisions are known."""

    protocol = ""  # a key of `debate.protocols.PROTOCOLS`, where it is not the mode's name
    rewrites: Packet | None = None  # the packet that the result is merged into

    def __init__(self, request: Request, settings: Settings) -> None:
        # A resumed run keeps the defaults that it began with, so that its paid calls still fit. Only the ceiling moves.
        pinned = dict(settings.defaults if request.defaults is None else request.defaults)
        pinned.pop("max_cost", None)
        ceiling = {name: value for name, value in settings.defaults.items() if name == "max_cost"}
        self.given = replace(request, defaults=pinned)  # what an unfinished run keeps
        self.request = self.given
        self.settings = replace(settings, defaults=pinned | ceiling)
        self.decisions = Decisions(request.cwd, settings.repository)
        self.earlier = Asked()  # of the packet that this run continues
        self._held_locally = ""  # the name of a packet that is shown, and went only to local models
        self.carried = Handover()  # what the seats are shown again of that packet
        self.browsed: dict[str, Sequence[str]] = {}  # of its files, those that only seats asked for, and who asked
        self.origins: list[dict[str, str]] = []  # what the user's defaults supplied
        self.warnings: list[str] = []  # for the plan and the packet
        self.complete()
        self.gateway = find_gateway(self.request.part(GatewayChoice))
        if self.gateway and "gateway" in settings.registry.disabled:
            raise BadInput("Your settings disable the gateway.", field="backend")
        self.guard = own_guard(self.gateway.token if self.gateway else "")
        self.memory = recall(self.decisions, self.request, self.guard)

    def complete(self) -> None:
        """Fill in what `self.request` leaves open."""
        if not self.request.chore:
            self.take_defaults()
        for name, typed in self.request.goes_on_from.items():
            with in_field(name):
                self.keep_to_routes(shown_in_full(self.decisions, typed, self.request))

    def keep_to_routes(self, shown: Sequence[Packet]) -> None:
        """The seats will be shown these, so go by their gateway, and note if one was held on local models."""
        anywhere = self.request.confine_to is None
        packets = [origin_of(record, self.decisions.library, anywhere=anywhere) for record in shown]
        for packet, asked in zip(packets, routing.asked_in(packets), strict=True):
            if routing.goes_by_gateway(self.given, asked, packet.name):
                self.request = replace(self.request, backend="gateway")
            if asked.local:
                self._held_locally = packet.name

    def take_defaults(self) -> None:
        """Take the user's defaults for what is not the line-up. One that would be refused here is skipped."""
        request, defaults, root = self.request, self.settings.defaults, self.settings.repository.root
        may_use_repository = request.confine_to is None or within(root, request.confine_to)
        applies = {
            "language": not request.language,
            "explore": request.explore is None and may_use_repository and (root / ".git").exists(),
            "adr": request.adr is None and may_use_repository and (request.write_packet or request.out is not None),
        }
        applies["experiments"] = request.experiments is None and bool(request.explore or applies["explore"])
        by_default = any(applies[name] and defaults.get(name) for name in ("explore", "experiments"))
        for name in ("explore_rounds", "explore_tokens"):  # either would turn exploring on by itself
            applies[name] = bool(request.explore or request.explore_in or by_default) and getattr(request, name) is None
        taken = {name: value for name, value in defaults.items() if applies.get(name) and value}
        self.request = replace(request, **taken)
        self.origins = [
            {"setting": name, "value": "on" if value is True else str(value), "from": DEFAULTS}
            for name, value in taken.items()
        ]

    def brief(self) -> Brief:
        material = self.request.part(Material, goal=self.request.goal or self.memory.goal)
        return gather(material, self.guard, self.memory.sources)

    def destination(self, topic: str, resumed: Sequence[Journal]) -> Destination | None:
        """Where the packet goes. It replaces one that a `resumed` run wrote without a verdict."""
        request, memory = self.request, self.memory
        if not request.write_packet and request.out is None:
            if request.adr or request.supersedes or request.amends:
                raise BadInput(say("{adr}, {supersedes} and {amends} need a packet on disk."), say("add {out} PATH"))
            return None
        drafts = dict(journal.own_packet for journal in resumed if journal.own_packet)
        earlier = self.decisions.library.inside(memory.supersedes or memory.amends or memory.follows)
        destination = choose_destination(request.part(Placing), topic, self.decisions.folder, drafts)
        if real(destination.likely) == earlier:
            cause = say("{force} would overwrite the packet that this debate goes on from.")
            raise BadInput(cause, say("choose another {slug}"))
        return destination

    def check_seats(self, seats: Sequence[Seat]) -> None:
        """Refuse seats that would send an earlier packet's words where the user did not choose to."""
        for seat in routing.leaving(seats, self.given) if self._held_locally else ():
            if not routing.is_chosen(seat, self.given):
                raise routing.somewhere_new(seat, f"The debate of {self._held_locally} was held on local models.")

    def hints(self, brief: Brief) -> Iterator[str]:
        """Warnings for the plan, which the packet leaves out."""
        if self.memory.followed:
            yield from left_behind(self.memory.followed, brief)

    def to_file(self, record: Record, destination: Destination | None) -> tuple[Record, Destination | None]:
        """After the debate: what is written, and where."""
        return record, destination
