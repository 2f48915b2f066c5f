"""Who sits: a model, its price, and the way to it."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from decimal import Decimal
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from councilkit.model.transports import Transport

CHAIR = "chair"
ADVISOR = "advisor"  # the one seat of a quick answer
RELAY = "relay"  # the family of the seats that the caller answers, and the maker of those who are no known model
UNDECLARED = "undeclared"  # a relay seat's model, where nobody said who answers
ZERO = Decimal(0)
LARGEST_WINDOW = 2_000_000  # of any model


@dataclass
class Usage:
    """Tokens. `input` includes both kinds of cached tokens, and `output` includes `reasoning`."""

    input: int = 0
    output: int = 0
    cached: int = 0
    cache_written: int = 0
    reasoning: int = 0


@dataclass(kw_only=True)
class Price:
    """US dollars per million tokens."""

    input: Decimal
    output: Decimal
    cached: Decimal | None = None
    cache_write_factor: Decimal = Decimal(1)
    long_from: int | None = None  # from this many input tokens, the whole request costs more
    long_factors: tuple[Decimal, Decimal] = (Decimal(1), Decimal(1))

    def times(self, factor: Decimal) -> "Price":
        cached = self.cached and self.cached * factor
        return replace(self, input=self.input * factor, output=self.output * factor, cached=cached)

    def of(self, usage: Usage) -> Decimal:
        fresh = max(usage.input - usage.cached - usage.cache_written, 0)
        read = (fresh + usage.cache_written * self.cache_write_factor) * self.input
        read += usage.cached * (self.input if self.cached is None else self.cached)
        more_in, more_out = self.long_factors if self.long_from and usage.input >= self.long_from else (1, 1)
        return (read * more_in + usage.output * self.output * more_out) / 1_000_000


FREE = Price(input=ZERO, output=ZERO)


@dataclass(kw_only=True)
class Model:
    id: str
    family: str
    maker: str
    price: Price | None = None
    window: int | None = None
    max_output: int | None = None
    vision: bool | None = None  # None: not known
    efforts: tuple[str, ...] = ()
    default_effort: str | None = None  # how hard it reasons when it is sent no level
    most_temperature: float | None = None  # None: it takes none
    priced_on: str = ""  # the day of its price, unless the user gave it
    uncapped: bool = False  # the token cap does not bound its bill

    @property
    def full_name(self) -> str:
        """As it is typed, and listed in the registry."""
        return f"{self.family}:{self.id}"

    @property
    def caveat(self) -> str | None:
        """What must be said wherever this model's words are shown."""
        small = "smollm" in self.id.lower()
        return f"{self.id} is a very small model: it shows the flow, and cannot give advice." if small else None


@dataclass(kw_only=True)
class Route:
    """The way to a model, with its provider's quirks."""

    label: str
    transport: Transport
    url: str = ""
    key: str = field(default="", repr=False)
    key_source: str = ""  # where the key came from, fit for a packet: no vault name
    command: tuple[str, ...] = ()
    withheld: tuple[str, ...] = ()  # the variables that hold keys, which a command must not get
    local: bool = False
    forwards_to: str = ""  # the host to which a local server passes this model's calls
    guessed: bool = False  # nobody named this address: it is only a local server's usual port
    parallel: int | None = None
    wire_model: str = ""  # sent in place of the model's id
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    place: tuple[tuple[str, str], ...] = ()  # a cloud's region and project
    repository: Path | None = None  # set when a command seat may read it

    @property
    def host(self) -> str:
        """Where the brief ends up."""
        return self.forwards_to or urlsplit(self.url).netloc

    @property
    def direct(self) -> bool:
        """Whether to bypass the environment's proxy, which is for the internet and not for a local server."""
        return self.local or bool(self.forwards_to)


@dataclass(kw_only=True)
class Seat:
    role: str
    method: str = field(repr=False)  # the role's prompt; empty when it is derived from the name
    model: Model
    route: Route
    effort: str | None = None
    temperature: float | None = None
    fallbacks: tuple[Model, ...] = ()  # they answer, in turn, if the provider refuses `model`
    words: int | None = None  # set where a small window calls for short replies

    @property
    def reasons_at(self) -> str | None:
        """The effort at which the model will reason, if it can. It does so even when we send it no level."""
        return self.effort or self.model.default_effort or ("medium" if self.model.efforts else None)

    @property
    def token_cap(self) -> int:
        """The token cap of a reply. It is roomy: reasoning counts against it, and a reply that runs out is lost."""
        cap = 4096 if self.route.local else 64_000 if self.reasons_at in ("xhigh", "max") else 16_000
        return min(cap, self.model.max_output or cap, self.model.window // 8 if self.model.window else cap)

    def worst_case(self, given: int, cap: int, *, cache: bool = False) -> Decimal:
        """The most that a call with so many input tokens can cost. `cap` counts only where the provider honours it."""
        model, price = self.model, self.model.price or FREE
        if model.uncapped and model.maker == "xai":  # only the window ends its reasoning
            long = price.long_from if price.long_from and given >= price.long_from else 0
            cap = (model.window or LARGEST_WINDOW) - long
        elif model.uncapped:
            cap = self.longest_reply
        return price.of(Usage(input=given, cache_written=given if cache or model.uncapped else 0, output=cap))

    @property
    def longest_reply(self) -> int:
        """The most tokens that a reply can have when no cap is sent."""
        return self.model.max_output or self.model.window or LARGEST_WINDOW

    @property
    def is_person(self) -> bool:
        """A relay seat whose declared name is not a model's."""
        return self.model.maker == RELAY and self.model.id != UNDECLARED

    def to_json(self) -> dict[str, Any]:
        model = self.model
        return {
            "role": self.role,
            "model": model.id,
            "family": model.family,
            "effort": self.effort,
            "host": self.route.host,
        } | ({} if self.temperature is None else {"temperature": self.temperature})


def makers(seats: Iterable[Seat]) -> set[str]:
    """The model families among these seats. A person, or a relay seat that names no model, adds none."""
    return {seat.model.maker for seat in seats} - {RELAY} or {RELAY}
