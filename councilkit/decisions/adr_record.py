"""One ADR, read into the terms of a packet."""

import re
from dataclasses import dataclass
from pathlib import Path

from councilkit.decisions.adr_folders import DATED
from councilkit.decisions.adr_text import UNKNOWN, AdrText
from councilkit.decisions.scope import split_scope
from councilkit.packets.front import Front
from councilkit.packets.packet import CONFLICT, STATUSES, Packet
from councilkit.support.text import unix_lines

ADR_STATUSES = (*STATUSES, "deprecated", UNKNOWN)
MAX_ADR_BYTES = 2**20


@dataclass
class Adr(Packet):
    """A record in an ADR folder. Its `front` is what could be read from it, wherever in the text that stood."""

    home: str = ""  # the ADR folder

    @property
    def body(self) -> str:
        return unix_lines(AdrText(self.text).body)

    @property
    def summary(self) -> str:
        return self.body.strip()


def parse_adr(data: bytes, name: str, home: str, path: Path | None = None) -> Adr:
    """It never fails: what cannot be read has the status `unknown`."""
    utf16 = data.startswith((b"\xff\xfe", b"\xfe\xff"))
    read = AdrText(data[:MAX_ADR_BYTES].decode("utf-16" if utf16 else "utf-8", errors="replace"))
    dated = DATED.match(name.rpartition("/")[2])
    front = {
        "status": UNKNOWN if CONFLICT.search(read.text) else read.status,
        "date": read.date or (dated and re.sub(r"(\d{4})\D?(\d\d)\D?", r"\1-\2-", dated[0])),
        "title": read.title or name.rpartition("/")[2].lower().removesuffix(".md"),
        "decision": read.decision or None,
        "scope": split_scope(scope) if isinstance(scope := read.front.get("scope"), str) else scope,
    }
    return Adr(name, Front(front), read.text, path, home)
