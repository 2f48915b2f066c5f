"""Which decisions amend which. Both stay in force, so whoever is shown one is shown the other."""

from collections import defaultdict
from collections.abc import Sequence

from councilkit.decisions.adr_record import Adr
from councilkit.packets.packet import Packet


class Amendments:
    """Between the accepted ones of these records. A packet speaks for the ADR that was filed with it."""

    def __init__(self, records: Sequence[Packet]) -> None:
        accepted = [one for one in records if one.status == "accepted"]
        self._named = {one.name: one for one in accepted}
        self._named |= {one.front.adr: one for one in accepted if not isinstance(one, Adr) and one.front.adr}
        self._pairs: dict[str, list[tuple[Packet, Packet]]] = defaultdict(list)  # (amended, amendment), under each
        for one in (one for one in accepted if self._named[one.name] is one):
            if not isinstance(one, Adr):
                self._pair(one.front.amends, one.name)
            elif "Amend" in one.text:  # most do not, and reading an ADR's front is slow
                self._pair(one.front.amends, one.name)
                for name in one.front.amended_by:  # a team's own record may say so on this side alone
                    self._pair(one.name, name)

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
        first = self._named.get(record.name)
        if first is None and record.status == "proposed":
            first = self._named.get(record.front.amends or "")
        found = [first] if first else []
        seen = {one.name for one in found}
        for one in found:  # it grows meanwhile
            for other in (end for pair in self._pairs.get(one.name, ()) for end in pair):
                if other.name not in seen:
                    seen.add(other.name)
                    found.append(other)
        return [one for one in found if one is not self._named.get(record.name)]
