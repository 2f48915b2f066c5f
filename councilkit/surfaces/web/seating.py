"""Who would sit, for a form that has no question yet."""

from councilkit.debate.auto import pick_mode
from councilkit.model.modes import AUTO
from councilkit.model.request import Request
from councilkit.model.seat import ADVISOR, CHAIR
from councilkit.planning.config import load_settings
from councilkit.planning.credentials import Credentials
from councilkit.planning.endpoints import GatewayChoice, find_gateway
from councilkit.planning.lineup import Lineup, LineupChoices, line_up
from councilkit.planning.seating import NothingToSeat, Seating
from councilkit.server.limits import ServerLimits
from councilkit.support.errors import BadInput
from councilkit.support.messages import worded
from councilkit.surfaces.web.answers import SeatingJson, WantedSeatJson
from councilkit.surfaces.web.problems import WORDING


def seating_of(request: Request, limits: ServerLimits) -> SeatingJson:
    """The seats that a plan would give this request. A model assigned to a role that does not sit is skipped."""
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
        seated = {seat.role: seat.model.full_name for seat in seating.fill(lineup)[0]}
    except BadInput as error:
        problem = error
    return SeatingJson(
        mode=AUTO.name if lineup.reason else lineup.mode.name,
        held_as=lineup.mode.name,
        tier=lineup.tier,
        effort=lineup.effort,
        rounds=lineup.rounds,
        ceiling_usd=float(lineup.ceiling),
        members=[role for role in sitting if role not in (CHAIR, ADVISOR)],
        assign=assign,
        seats=[
            WantedSeatJson(
                role=seat.role, wanted=seat.model.full_name, assigned=seat.assigned, seated=seated.get(seat.role)
            )
            for seat in lineup.wanted_seats
        ],
        warnings=[worded(warning, WORDING) for warning in lineup.warnings],
        problem=worded(problem.message, WORDING) if problem else None,
        no_way_in=isinstance(problem, NothingToSeat),
    )
