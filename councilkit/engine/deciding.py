"""The usual kind of run: a new question. The other kinds subclass it, and say only how they differ."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from councilkit.briefing.gather import Material, gather
from councilkit.calls.journal import Journal
from councilkit.decisions.decisions import Decisions
from councilkit.engine import routing
from councilkit.engine.defaults import with_defaults
from councilkit.engine.history import open_packet
from councilkit.engine.memory import Memory, left_behind
from councilkit.model.asked import Asked
from councilkit.model.brief import Brief
from councilkit.model.modes import Mode
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.model.seat import Seat
from councilkit.packets.handover import Handover
from councilkit.packets.packet import Packet
from councilkit.packets.store import Destination, Placing, choose_destination
from councilkit.planning.config import Settings
from councilkit.planning.credentials import Credentials
from councilkit.planning.lineup import LineupChoices
from councilkit.planning.own_prompts import own_prompts
from councilkit.secrets.guard import Guard
from councilkit.support.errors import BadInput, in_field
from councilkit.support.files import real
from councilkit.support.messages import say


class Deciding:
    """`prepare` calls these methods in the order in which they stand."""

    rewrites: Packet | None = None  # the packet that the result is merged into

    def __init__(self, request: Request, settings: Settings) -> None:
        self.given = request  # as it came: what an unfinished run keeps
        self.request, self.settings = request, settings
        self.earlier = Asked()  # of the packet that this run goes on from
        self.carried = Handover()  # what the seats are shown again of that packet
        self.browsed: dict[str, Sequence[str]] = {}  # of its files, those that only seats asked for, and who asked
        self.decisions = Decisions(request.cwd, settings.repository)
        self.origins: list[dict[str, str]] = []  # what the user's defaults supplied
        self.warnings: list[str] = []  # for the plan and the packet
        self.complete()

    def complete(self) -> None:
        """Fill in what `self.request` leaves open."""
        self.request, self.origins = with_defaults(self.request, self.settings)
        for name, typed in self.request.goes_on_from.items():
            if typed is not None:
                with in_field(name):
                    packet = open_packet(self.decisions, str(typed), anywhere=self.request.confine_to is None)
                    self.earlier = routing.asked_in(packet) if packet.front.asked else Asked()
                    self.request = routing.by_the_same_gateway(self.request, self.earlier, packet.name)

    def choices(self, credentials: Credentials, *, gateway: bool) -> LineupChoices:
        return self.request.part(LineupChoices)

    def protocol(self, mode: Mode) -> str:
        """A key of `debate.protocols.PROTOCOLS`."""
        return mode.name

    def brief(self, guard: Guard, memory: Memory) -> Brief:
        material = self.request.part(Material, goal=self.request.goal or memory.goal)
        return gather(material, guard, memory.sources)

    def with_own_prompts(self, brief: Brief) -> tuple[Brief, list[str]]:
        """The brief with the user's templates, and a hint for each file of theirs that is not read."""
        own, unread = own_prompts()
        return replace(brief, own_prompts=own), unread

    def destination(self, topic: str, memory: Memory, resumed: Sequence[Journal]) -> Destination | None:
        """Where the packet goes. It replaces one that a `resumed` run wrote without a verdict."""
        request = self.request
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
        for seat in routing.leaving(seats, self.given) if self.earlier.local else ():
            if not routing.is_chosen(seat, self.given):
                raise routing.somewhere_new(seat, "The debate that this one goes on from was held on local models.")

    def hints(self, brief: Brief) -> Iterator[str]:
        """Warnings for the plan, which the packet leaves out."""
        return left_behind(self.request, self.decisions, brief)

    def to_file(self, record: Record, destination: Destination | None) -> tuple[Record, Destination | None]:
        """After the debate: what is written, and where."""
        return record, destination
