"""Which decisions amend which. Both stay in force, so whoever is shown one is shown the other."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import chain

from councilkit.decisions.adr_record import Adr
from councilkit.packets.packet import Packet


class Amendments:
    """Which accepted records amend which. An ADR that was filed with a packet counts as that packet."""

    def __init__(self, records: Sequence[Packet]) -> None:
        accepted = [record for record in records if record.status == "accepted"]
        packets = [record for record in accepted if not isinstance(record, Adr)]
        self._named = {record.name: record for record in accepted}
        self._named |= {packet.front.adr: packet for packet in packets if packet.front.adr}
        self._pairs: dict[str, list[tuple[Packet, Packet]]] = defaultdict(list)  # (amended, amendment), under each
        for record in accepted:
            is_adr = isinstance(record, Adr)
            # Most ADRs name no amendment, and reading an ADR's front is slow.
            if self._named[record.name] is record and (not is_adr or "Amend" in record.text):
                self._pair(record.front.amends, record.name)
                for name in record.front.amended_by if is_adr else ():  # a team's own may say so on this side alone
                    self._pair(record.name, name)

    def _pair(self, amended: str | None, amendment: str) -> None:
        old, new = self._named.get(amended or ""), self._named.get(amendment)
        if old and new and old is not new and new.name not in self.amended_by(old.name):
            self._pairs[old.name].append((old, new))
            self._pairs[new.name].append((old, new))

    def amends(self, name: str) -> list[str]:
        return [old.name for old, new in self._pairs.get(name, ()) if new.name == name]

    def amended_by(self, name: str) -> list[str]:
        return [new.name for old, new in self._pairs.get(name, ()) if old.name == name]

    def links(self, name: str) -> dict[str, list[str]]:
        """`amends` and `amended_by`, where there are any."""
        links = {"amends": self.amends(name), "amended_by": self.amended_by(name)}
        return {key: names for key, names in links.items() if names}

    def read_with(self, record: Packet) -> list[Packet]:
        """The others that make one decision with it, nearest first. A proposal has those that it would amend."""
        own = first = self._named.get(record.name)
        if own is None and record.status == "proposed":
            first = self._named.get(record.front.amends or "")
        group = [first] if first else []
        seen = set(group)
        for member in group:  # it grows meanwhile
            for other in chain.from_iterable(self._pairs.get(member.name, ())):
                if other not in seen:
                    seen.add(other)
                    group.append(other)
        return [member for member in group if member is not own]
