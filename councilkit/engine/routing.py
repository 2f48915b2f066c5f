"""Keeping what a packet holds to the route that it took, when another run goes on from it.

A packet comes with the repository, so it never supplies an address. It can only choose the gateway that the user
has set up, or stop the run until the user names a route.
"""

import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from typing import Any
from urllib.parse import urlsplit

from councilkit.calls import journal
from councilkit.model.record import Asked
from councilkit.model.request import Request
from councilkit.model.seat import Seat
from councilkit.packets.packet import Packet
from councilkit.packets.sections import sections, text_under
from councilkit.planning.endpoints import GatewayChoice, find_gateway
from councilkit.support.errors import BadInput
from councilkit.support.jsonable import read_as
from councilkit.support.messages import say
from councilkit.support.text import one_line, role_name

_Runs = dict[tuple[str, str], dict[str, Any]]  # what a run's journal says of it, by its packet and its topic


def asked_in(packets: Sequence[Packet]) -> list[Asked]:
    """Where each packet's debate was sent, and with which settings."""
    runs = {} if all(packet.front.asked for packet in packets) else _finished_runs()
    return [_recorded(packet) if packet.front.asked else _before_it_was_recorded(packet, runs) for packet in packets]


def _recorded(packet: Packet) -> Asked:
    try:
        return read_as(Asked, packet.front.asked)
    except ValueError as error:
        raise BadInput(f"{packet.name}: `asked` in its front matter cannot be read ({error}).") from None


def _before_it_was_recorded(packet: Packet, runs: _Runs) -> Asked:
    """What is certain of an older packet, from this user's history and from the plan's warnings."""
    brief = text_under(sections(packet.body), "The brief")
    about = runs.get((str(packet.path or packet.name), packet.front.topic), {})
    asked = Asked(hosts=tuple(about.get("hosts", ())), no_prior="Earlier decisions that the seats" not in brief)
    if re.search(r"(?i)(?:^| )--(?:backend[ =]gateway|gateway-)", " ".join(about.get("command", ()))):
        return replace(asked, backend="gateway")
    direct = ("which is not its default host", "is not provisioned, so", "for want of the maker's own key")
    return replace(asked, backend="api") if any(warning in brief for warning in direct) else asked


def _finished_runs() -> _Runs:
    runs: _Runs = {}
    for path in journal.every_run():
        with suppress(OSError, BadInput):
            run = journal.read(path)
            if record := run.ending and run.ending["record"]:
                for name in (record.get("packet"), f"run {run.id}"):
                    runs.setdefault((name, record.get("topic")), run.about)
    return runs


def _names_a_route(request: Request) -> bool:
    return bool(request.backend or request.gateway_url or request.gateway_token or request.gateway_agent)


def goes_by_gateway(request: Request, asked: Asked, name: str) -> bool:
    """Whether a request that names no route takes the gateway of the packet called `name`. BadInput if it cannot."""
    if _names_a_route(request) or asked.backend == "api":
        return False
    with suppress(BadInput):  # none is set up
        gateway = find_gateway(request.part(GatewayChoice, backend="gateway"))
        if gateway and urlsplit(gateway.url).netloc in asked.hosts and gateway.agent == asked.gateway_agent:
            return True
    if asked.backend is None:
        return False
    where = one_line(", ".join(asked.hosts), 100) or "an address that it does not record"
    agent = f" and its agent {one_line(asked.gateway_agent, 60)}" if asked.gateway_agent else ""
    raise BadInput(
        f"{name} went through a gateway at {where}{agent}, which is not set up here. Nothing was sent.",
        say("name a gateway with {server.backend} gateway and COUNCIL_GATEWAY_URL"),
        say("send it straight to the vendors with {server.backend} api"),
    )


def leaving(seats: Sequence[Seat], request: Request) -> list[Seat]:
    """The seats that send the brief off this machine, unless the request names its own route."""
    called = [] if _names_a_route(request) else [seat for seat in seats if not seat.route.transport.by_relay]
    here = (None, "localhost", "127.0.0.1", "::1")
    return [seat for seat in called if not (seat.route.local and urlsplit(seat.route.url).hostname in here)]


def is_chosen(seat: Seat, request: Request) -> bool:
    """Whether the request itself picks this seat's model."""
    return bool(request.tier or request.preset or seat.role in map(role_name, request.assign))


def somewhere_new(seat: Seat, why: str, *, model_is_open: bool = True) -> BadInput:
    """The refusal of a seat that would take an earlier packet's words to a new host."""
    remedies = [say("choose the seat with {assign} {role}=MODEL", role=seat.role)] if model_is_open else []
    return BadInput(
        f"{why} The {seat.role} would now send it to {seat.route.host or seat.route.label}. Nothing was sent.",
        *remedies,
        say("allow that with {server.backend} api"),
        say("use your gateway with {server.backend} gateway"),
    )
