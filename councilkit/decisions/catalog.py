"""All the packets and ADRs of one tree: the work tree, the index or a commit."""

from functools import cached_property

from councilkit.decisions.adr_record import Adr
from councilkit.decisions.amendments import Amendments
from councilkit.decisions.decision import Decision, as_decisions, without_copies
from councilkit.packets.packet import Packet
from councilkit.repository.worktree import Tree


class Catalog:
    def __init__(self, tree: Tree) -> None:
        self.tree = tree
        self.packets: list[Packet] = []  # newest first
        self.adrs: list[Adr] = []  # in the order of their paths; those that council filed are among them
        self.problems: dict[str, str] = {}  # by name, why a packet cannot be read

    @cached_property
    def by_name(self) -> dict[str, Packet]:
        return {one.name: one for one in (*self.packets, *self.adrs)}

    @cached_property
    def amendments(self) -> Amendments:
        return Amendments([*self.packets, *self.adrs])

    @cached_property
    def accepted(self) -> list[Decision]:
        """Packets, then ADRs. A packet speaks for the ADR that was filed with it."""
        sources = [one for one in without_copies(self.packets, self.adrs, by_date=False) if one.status == "accepted"]
        return as_decisions(sources, self.tree)
