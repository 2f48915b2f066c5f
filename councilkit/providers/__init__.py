"""One module for each way of reaching a model. Each makes exactly one try; `calls/` decides about another."""

from collections.abc import Sequence
from functools import partial
from importlib import import_module
from typing import Any

from councilkit.model.seat import Route, Seat
from councilkit.model.transports import Transport
from councilkit.providers.wire import Call, ReplyStream
from councilkit.support.threads import in_background, in_thread


def load(transport: Transport) -> Any:
    """A transport's module. It is imported only now, since the Anthropic SDK alone takes seconds."""
    return import_module(f".{transport.module}", __name__)


def load_in_background(transport: Transport) -> None:
    """Start importing a transport's module, for a caller that is about to wait for a person."""
    if transport.module:
        in_background(partial(load, transport))


async def warm_up(seats: Sequence[Seat]) -> None:
    """Load the models that run in this process. That is slow and can fail, so it comes before any call."""
    for transport, model in dict.fromkeys((seat.route.transport, seat.model.id) for seat in seats):
        if transport.extra:
            await in_thread(partial(load(transport).warm_up, model))


def check_connections(seats: Sequence[Seat]) -> None:
    """Raise BadInput for a proxy or a certificate file that a seat needs and cannot use. Nothing is sent."""
    for seat in seats:
        if seat.route.transport.needs_key:  # the others make no connection, or their own
            from councilkit.support.network import client_options

            client_options(seat.route.url, local=seat.route.direct)


def offered(route: Route) -> tuple[list[str], list[str]]:
    """The models that a local server runs, and those that it passes on to a cloud. Raises Fault if it is none."""
    here, remote = load(route.transport).offered(route)
    return here, remote


def describe(seat: Seat) -> dict[str, Any]:
    """What a local model's files or server say about it."""
    module = load(seat.route.transport)
    return dict(module.describe(seat.route, seat.model.id)) if hasattr(module, "describe") else {}


async def send(call: Call, reply: ReplyStream) -> None:
    """Fill in `reply` as the answer arrives, or raise Fault."""
    await load(call.seat.route.transport).send(call, reply)
