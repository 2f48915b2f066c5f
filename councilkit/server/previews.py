"""What a form can show before there is a whole request: who would sit, and which files could be sent."""

import os
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

from councilkit.briefing.collector import Collector
from councilkit.briefing.entries import split_entries
from councilkit.debate.auto import pick_mode
from councilkit.model.modes import AUTO
from councilkit.model.request import Request
from councilkit.model.seat import ADVISOR, CHAIR, Model
from councilkit.planning.config import load_settings
from councilkit.planning.credentials import Credentials
from councilkit.planning.endpoints import GatewayChoice, find_gateway
from councilkit.planning.lineup import Lineup, LineupChoices, line_up
from councilkit.planning.seating import NothingToSeat, Seating
from councilkit.repository.folders import walk
from councilkit.repository.sending import SendRules
from councilkit.secrets.own_keys import own_guard
from councilkit.secrets.screening import Screen
from councilkit.server.limits import ServerLimits
from councilkit.support.errors import BadInput, CouncilError
from councilkit.support.files import repository_root
from councilkit.support.messages import Wording, worded

MAX_SEARCHED = 100_000  # files; outside git, the folder may be a whole home


def seating_of(request: Request, limits: ServerLimits, wording: Wording) -> dict[str, Any]:
    """As the plan would seat it. A model for a role that does not sit is passed over; `assign` has the others."""
    request, settings = limits.confine(request)[0], load_settings(request.cwd)

    def lined_up(assign: dict[str, str]) -> Lineup:
        choices = request.part(LineupChoices, assign=assign)
        return line_up(choices, settings, limits.ceiling, lambda: pick_mode(request.topic, len(request.options)))

    sitting = [wanted.role for wanted in lined_up({}).wanted_seats]
    assign = {role: model for role, model in request.assign.items() if role in sitting}
    lineup = lined_up(assign)
    credentials = Credentials(settings.registry, request.keys, read=False)
    seating = Seating(settings.registry, credentials, find_gateway(request.part(GatewayChoice)), None)
    seated: dict[str, str] = {}
    problem: BadInput | None = None
    try:
        seated = {seat.role: _name(seat.model) for seat in seating.fill(lineup)[0]}
    except BadInput as error:
        problem = error
    return {
        "mode": AUTO.name if lineup.reason else lineup.mode.name,
        "held_as": lineup.mode.name,
        "tier": lineup.tier,
        "effort": lineup.effort,
        "rounds": lineup.rounds,
        "ceiling_usd": float(lineup.ceiling),
        "members": [role for role in sitting if role not in (CHAIR, ADVISOR)],
        "assign": assign,
        "seats": [
            {"role": one.role, "wanted": _name(one.model), "assigned": one.assigned, "seated": seated.get(one.role)}
            for one in lineup.wanted_seats
        ],
        "warnings": [worded(warning, wording) for warning in lineup.warnings],
        "problem": problem and worded(problem.message, wording),
        "no_way_in": isinstance(problem, NothingToSeat),
    }


def _name(model: Model) -> str:
    return f"{model.family}:{model.id}"


def repository_files(cwd: Path, words: str) -> Iterator[str]:
    """Those with all the words in their path, each after its folders. A path starts at `cwd`, as a request's does."""
    root, terms, folders = repository_root(cwd), words.casefold().split(), set[str]()
    rules = SendRules(root)
    for file in islice(walk(root, (), root), MAX_SEARCHED):
        name = file.relative_to(root).as_posix()
        if not all(term in name.casefold() for term in terms) or rules.why_not(name):
            continue
        with suppress(UnicodeError):  # such a name could not be sent back
            name.encode()
            for folder in (name[: at + 1] for at, letter in enumerate(name) if letter == "/"):
                if folder not in folders and all(term in folder.casefold() for term in terms):
                    folders.add(folder)
                    yield Path(os.path.relpath(root / folder, cwd)).as_posix() + "/"
            yield Path(os.path.relpath(file, cwd)).as_posix()


def file_problems(request: Request, limits: ServerLimits) -> Iterator[CouncilError]:
    """A plan stops at the first file that cannot be sent. This tries each alone."""
    request = replace(request, confine_to=limits.workspaces.roots)
    guard = own_guard()
    for field in ("context_files", "images", "attachments"):
        for at, given in enumerate(getattr(request, field)):
            collector = Collector(request.cwd, request.confine_to, Screen(guard, allow=False))
            try:
                if field == "attachments":
                    collector.take_attachment(given)
                else:
                    for _, entry in split_entries(field, [given], request.cwd):
                        (collector.take_image if field == "images" else collector.take)(entry)
            except BadInput as error:
                error.field = f"{field}[{at}]"
                yield error
