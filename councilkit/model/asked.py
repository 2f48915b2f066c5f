"""What a run chose to send, and where it went. It stands in the front matter, so that continuing keeps to it."""

from dataclasses import dataclass
from typing import Literal


@dataclass(kw_only=True)
class Asked:
    """Read from a packet, this is untrusted: it can narrow what is sent, and never supplies an address."""

    backend: Literal["api", "gateway"] | None = None  # None: an older packet does not say
    hosts: tuple[str, ...] = ()
    gateway_agent: str = ""
    local: bool = False  # every seat was a local model
    no_prior: bool = False
    explore_in: str | None = None  # from the repository's root
    effort: str | None = None
    temperature: float | None = None
