"""The half of a run that spends nothing: check all the input, read the keys, seat the council, and plan."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import suppress
from decimal import Decimal
from pathlib import Path

from councilkit.briefing.explored import Explored
from councilkit.calls import journal as journals
from councilkit.calls.budget import tight_ceiling
from councilkit.debate.auto import pick_mode
from councilkit.debate.prompts import shared_brief, word_limit
from councilkit.decisions import adr
from councilkit.decisions.decisions import Decisions
from councilkit.engine import relay
from councilkit.engine.defaults import with_first_defaults
from councilkit.engine.finding import fitted, open_repository, with_fetched
from councilkit.engine.identity import debate_digest
from councilkit.engine.kinds import kind_of
from councilkit.engine.memory import Memory, recall
from councilkit.engine.monthly import within_budget
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.resuming import find_start, passed_over
from councilkit.engine.seats import seat_council
from councilkit.model.brief import Brief
from councilkit.model.plan import Plan, PlannedCall
from councilkit.model.request import Request
from councilkit.model.seat import CHAIR, Seat
from councilkit.packets.store import Destination, check_writable
from councilkit.planning import estimate
from councilkit.planning.config import Settings, load_settings
from councilkit.planning.credentials import Credentials
from councilkit.planning.endpoints import GatewayChoice, find_gateway
from councilkit.planning.lineup import Lineup, line_up
from councilkit.planning.seating import Seating
from councilkit.secrets.guard import Guard
from councilkit.secrets.own_keys import own_guard
from councilkit.secrets.screening import Screen, screen
from councilkit.support.errors import BadInput
from councilkit.support.messages import Wording, by_field_name, say, worded
from councilkit.support.text import count, usd
from councilkit.support.values import positive


def prepare(
    request: Request,
    wording: Wording = by_field_name,
    *,
    dry_run: bool = False,
    credentials: Credentials | None = None,
    limit: Decimal | None = None,
    settings: Settings | None = None,
) -> PlannedRun:
    """A dry run reads no key and asks no server. A server's `limit` is the ceiling, unless a lower one is asked for."""
    # Everything that can be wrong with the input comes first, before 1Password can prompt.
    settings = settings or load_settings(request.cwd)
    kind = kind_of(*with_first_defaults(request, settings))
    request, settings, decisions = kind.request, kind.settings, kind.decisions
    gateway = find_gateway(request.part(GatewayChoice))
    if gateway and "gateway" in settings.registry.disabled:
        raise BadInput("Your settings disable the gateway.", field="backend")
    credentials = credentials or Credentials(settings.registry, request.keys, read=not dry_run)
    choices = kind.choices(credentials, gateway=bool(gateway))
    lineup = line_up(choices, settings, limit, lambda: pick_mode(request.topic, len(request.options)))
    protocol = kind.protocol(lineup.mode)
    if request.timeout is not None:
        positive("timeout", request.timeout)
    guard = own_guard(gateway.token if gateway else "")
    memory = recall(decisions, request, guard)
    brief = kind.brief(guard, memory)
    if request.needs_goal and not brief.goal:
        raise BadInput("The goal is empty.", say("say with {goal} what the decision is meant to achieve"), field="goal")
    repository, brief = open_repository(request, decisions.library.root, brief, guard)
    brief, unread = kind.with_own_prompts(brief)
    instructions = {str(prompt.path): prompt.text for prompt in brief.own_prompts.values()}
    instructions |= {f"The role file for {wanted.role}": wanted.method for wanted in lineup.wanted_seats}
    for name, text in () if request.allow_secrets else instructions.items():
        screen(guard, name, text)
    unfinished = [] if request.fresh else list(journals.unfinished(debate_digest(protocol, brief, memory.prior)))
    kind.destination(brief.topic, memory, unfinished)
    adr_folder = _adr_folder(request, decisions, memory)

    seating = Seating(settings.registry, credentials, gateway, decisions.library.root if request.repo_access else None)
    seats, warnings = seat_council(seating, lineup, brief, dry_run=dry_run)
    kind.check_seats(seats)
    if (read := guard.learn(seat.route.key for seat in seats)) and not request.allow_secrets:
        _screen_again(guard, read, brief, instructions)

    brief = fitted(brief, repository, seats, tokens_given=request.explore_tokens is not None)
    start = find_start(request, protocol, lineup.rounds, brief, memory.prior, seats)
    saved, seats, planned = start.saved, start.seats, start.planned
    estimate.check_windows(planned, with_fetched(start.brief, saved))
    destination = kind.destination(brief.topic, memory, [saved])
    hints = [
        *passed_over(request, start),
        *_odd_name(destination),
        *_overwritten(request, destination, decisions, by_server=limit is not None),
        *_evidence(start.brief, repository, seats, lineup),
        *kind.hints(brief),
        *lineup.hints,
        *unread,
        *estimate.stale_prices(seats),
        *estimate.reserves(planned),
        *tight_ceiling(planned, saved.spent, lineup.ceiling),
    ]
    members = [seat for seat in seats if seat.role != CHAIR]
    warnings += [
        *kind.warnings,
        *relay.notice(seats, members),
        *_brevity(seats),
        *_own_prompts(planned),
        *start.warnings,
        *memory.warnings,
        *_consents(request, planned),
        *hints,
    ]

    plan = Plan(
        brief=start.brief,
        mode=lineup.mode.name,
        reason=lineup.reason,
        tier=lineup.tier,
        members=tuple(members),
        chair=next((seat for seat in seats if seat.role == CHAIR), None),
        planned=tuple(planned),
        ceiling_usd=lineup.ceiling,
        spent_usd=saved.spent,
        prices_dated=estimate.prices_dated(seats) or settings.registry.dated,
        credentials=seating.availability(survey=dry_run and not all(seat.route.local for seat in seats)),
        prior=tuple(start.prior),
        destination=destination.likely if destination else None,
        warnings=tuple(worded(warning, wording) for warning in warnings),
        refusal=None,
        origins=(*lineup.origins, *kind.origins),
    )
    run = PlannedRun(
        request=request,
        kind=kind,
        plan=plan,
        refusal=None,
        wording=wording,
        protocol=protocol,
        rounds=lineup.rounds,
        guard=guard,
        saved=saved,
        memory=memory,
        decisions=decisions,
        destination=destination,
        repository=repository,
        adr_folder=adr_folder,
        hints=[worded(hint, wording) for hint in hints],
    ).refused(
        estimate.refusal(
            planned, saved.spent, lineup.ceiling, request.allow_unpriced, by_server=lineup.ceiling == limit
        )
    )
    return within_budget(run, settings.monthly_budget)


def _screen_again(guard: Guard, keys: Collection[str], brief: Brief, instructions: Mapping[str, str]) -> None:
    """A key from 1Password or the keyring is read after the brief was screened, and may have no shape to tell by."""
    for source in brief.sources:
        if any(key in source.text for key in keys):
            Screen(guard, allow=False).source(source)
    for name, text in {"The brief": shared_brief(brief), **instructions}.items():
        if any(key in text for key in keys):
            screen(guard, name, text)


def _adr_folder(request: Request, decisions: Decisions, memory: Memory) -> Path | None:
    """What replaces or amends an ADR is filed beside it, unless the user said not to."""
    library = decisions.library
    if memory.changed and request.adr is not False and (memory.changed.kind == "adr" or memory.changed.files[1:]):
        filed = library.inside(memory.changed.files[-1])
        if filed and library.adr_at(filed):
            check_writable(filed)
            return filed.parent.parent if filed.name.lower() in ("readme.md", "index.md") else filed.parent
    return adr.find_folder(library) if request.adr else None


def _overwritten(
    request: Request, destination: Destination | None, decisions: Decisions, *, by_server: bool
) -> Iterator[str]:
    if not (destination and destination.force):
        return
    old = None
    with suppress(BadInput):
        old = decisions.library.read(destination.path)
    decided = old if old and (old.status != "proposed" or old.front.signoffs) else None
    if not by_server:
        if decided:
            yield say(
                "{force} replaces {name}, which is {status}: its sign-offs and notes are lost{record}."
                " {supersedes} would keep them.",
                name=decided.name,
                status=decided.status,
                record=f", and {decided.front.adr} is marked as deprecated" if decided.front.adr else "",
            )
    elif decided:  # a server is resuming a terminal's run, and they may have signed since it began
        raise BadInput(
            f"It would overwrite {decided.name}, which people have signed. To finish it in a terminal,"
            f" run `council resume {request.resumes}`."
        )
    elif destination.path.exists():
        yield f"The packet overwrites {destination.path}, as was asked when the run began."


def _brevity(seats: Sequence[Seat]) -> Iterator[str]:
    limits = [seat.words for seat in seats if seat.words]
    if limits and not word_limit(seats):
        yield say(
            "The saved debate held its members to about {words} words, and goes on so. {fresh} lifts that.",
            words=min(limits),
        )
    elif limits:
        which = "every reply is" if len(limits) == len(seats) else "some replies are"
        chair = ", and the chair is not asked to answer each dissent or to group wordings"
        yield (
            f"A seat has a small window or runs in this process, so {which} held to about {min(limits)} words"
            f"{chair if seats[-1].role == CHAIR else ''}."
        )


def _own_prompts(planned: Sequence[PlannedCall]) -> Iterator[str]:
    if names := list(filter(None, dict.fromkeys(call.prompt.own_prompt for call in planned))):
        yield f"Prompts from the user's config folder take the place of council's own: {', '.join(names)}."


def _odd_name(destination: Destination | None) -> Iterator[str]:
    if destination and destination.path.suffix.lower() != ".md":
        yield say(
            "The packet will be a file called {name}, and `council list` and `check` see only .md files."
            " To name a folder, end {out} with /.",
            name=destination.path.name,
        )


def _evidence(brief: Brief, repository: Explored | None, seats: Sequence[Seat], lineup: Lineup) -> Iterator[str]:
    if repository and brief.exploring:
        places = ("whoever answers by relay" if seat.route.transport.by_relay else seat.route.host for seat in seats)
        yield (
            f"Exploring: any file in {repository.offered.label} that git tracks or would track"
            f" ({count(len(repository.offered.rank), 'file')}) may go to"
            f" {', '.join(filter(None, dict.fromkeys(places))) or 'the model on this machine'}. They get a map of the"
            f" paths, then at most {brief.exploring.tokens:,} tokens of what they ask for; .councilignore keeps files"
            f" out. The estimate assumes all of it, and the most that the run can cost is its ceiling of"
            f" {usd(lineup.ceiling)}."
        )
    elif not (lineup.mode.alone or brief.images or brief.search or brief.addresses) and all(
        source.kind == "decisions" for source in brief.sources
    ):
        yield say(
            "The seats have no evidence, only the question. {explore} lets them find it in the repository, and"
            " {context_files} attaches it."
        )


def _consents(request: Request, planned: Sequence[PlannedCall]) -> Iterator[str]:
    if request.allow_secrets:
        yield say("{allow_secrets}: the secret guard is off, and any key in the brief will be sent.")
    if request.allow_unpriced and (unknown := estimate.unpriced(planned)):
        yield f"No price is known for {', '.join(unknown)}: the estimate and the ceiling leave it out."
