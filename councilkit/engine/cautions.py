"""The warnings in a plan that follow from the request as a whole."""

from collections.abc import Iterator, Sequence
from contextlib import suppress

from councilkit.briefing.explored import Explored
from councilkit.debate.prompts import word_limit
from councilkit.engine.deciding import Deciding
from councilkit.model.brief import Brief
from councilkit.model.plan import PlannedCall
from councilkit.model.request import Request
from councilkit.model.seat import CHAIR, Seat
from councilkit.packets.store import Destination
from councilkit.planning import estimate
from councilkit.planning.lineup import Lineup
from councilkit.support.errors import BadInput
from councilkit.support.messages import say
from councilkit.support.text import count, usd


def about_destination(kind: Deciding, destination: Destination, *, by_server: bool) -> Iterator[str]:
    """Warn of an odd name, and of a packet that would be overwritten. A server may not overwrite a signed one."""
    if destination.path.suffix.lower() != ".md":
        yield say(
            "The packet will be a file called {name}, and `council list` and `check` see only .md files."
            " To name a folder, end {out} with /.",
            name=destination.path.name,
        )
    if not destination.force:
        return
    old = None
    with suppress(BadInput):
        old = kind.decisions.library.read(destination.path)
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
            f" run `council resume {kind.request.resumes}`."
        )
    elif destination.path.exists():
        yield f"The packet overwrites {destination.path}, as was asked when the run began."


def about_prompts(seats: Sequence[Seat], planned: Sequence[PlannedCall]) -> Iterator[str]:
    """Warn of a limit on words, and of the user's own templates."""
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
    if names := dict.fromkeys(call.prompt.own_prompt for call in planned if call.prompt.own_prompt):
        yield f"Prompts from the user's config folder take the place of council's own: {', '.join(names)}."


def about_evidence(
    kind: Deciding, brief: Brief, repository: Explored | None, seats: Sequence[Seat], lineup: Lineup
) -> Iterator[str]:
    """Say what exploring may send, or that the seats have no evidence at all."""
    could_explore = (kind.decisions.library.root / ".git").exists() and not kind.request.chore
    if repository and brief.exploring:
        places = ("whoever answers by relay" if seat.route.transport.by_relay else seat.route.host for seat in seats)
        yield (
            f"Exploring: any file in {repository.offered.label} that git tracks or would track"
            f" ({count(len(repository.offered.rank), 'file')}) may go to"
            f" {', '.join(filter(None, dict.fromkeys(places))) or 'the model on this machine'}. They get a map of the"
            f" paths, then at most {brief.exploring.tokens:,} tokens of files and commit messages;"
            f" .councilignore keeps files out. The estimate assumes all of it, and the most that the run can cost is"
            f" its ceiling of {usd(lineup.ceiling)}."
        )
    elif (
        (could_explore or not lineup.mode.alone)
        and not (brief.images or brief.search or brief.addresses)
        and all(source.kind == "decisions" for source in brief.sources)
    ):
        yield say(
            "The seats have no evidence, only the question. {explore} lets them find it in the repository, and"
            " {context_files} attaches it."
        )


def about_guards(request: Request, planned: Sequence[PlannedCall]) -> Iterator[str]:
    """Warn of each guard that the request turns off."""
    if request.allow_secrets:
        yield say("{allow_secrets}: the secret guard is off, and any key in the brief will be sent.")
    if request.allow_unpriced and (unknown := estimate.unpriced(planned)):
        yield f"No price is known for {', '.join(unknown)}: the estimate and the ceiling leave it out."
