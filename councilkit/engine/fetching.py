"""Evidence that comes after the plan: search results, pages, and what seats ask for.

Each is kept in the journal, so that a resumed run builds the same prompts. Until then, a stand-in of the largest
size takes its place in the estimate.
"""

import re
from collections.abc import Mapping, Sequence
from dataclasses import asdict, replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import Any

from councilkit.briefing import search
from councilkit.briefing.explored import Explored
from councilkit.briefing.exploring import cost, serve
from councilkit.briefing.first_look import with_first_look
from councilkit.calls.journal import Journal, digest
from councilkit.debate.floor import Fetch
from councilkit.decisions.relevance import bearing_on
from councilkit.engine.deciding import Deciding
from councilkit.model.brief import Brief
from councilkit.model.call import Event, OnEvent
from councilkit.model.exploring import MAX_EXPLORE_ROUNDS, ROUNDS, TOKENS, Exploring, Found, Served, Wanted
from councilkit.model.request import Request
from councilkit.model.seat import Seat
from councilkit.model.source import Source
from councilkit.model.tokens import tokens
from councilkit.repository.offered import OfferedFiles
from councilkit.secrets.guard import Guard
from councilkit.support.errors import BadInput, in_field
from councilkit.support.files import real, typed_path, within
from councilkit.support.jsonable import read_as
from councilkit.support.messages import say
from councilkit.support.text import one_line
from councilkit.support.threads import in_thread

PAGE_TOKENS = 25_000
MAX_EXPLORE_TOKENS = 1_000_000
_MAP_ROW = re.compile(r"(?m)^(.+) [\d,]+(?:k?B)?$")  # a file and its size, or a folder and its number of files


def open_repository(request: Request, root: Path, brief: Brief, guard: Guard) -> tuple[Explored | None, Brief]:
    """The repository to explore, if any, and the brief with its limits. Any `explore_` option turns it on."""
    rounds, most = request.explore_rounds, request.explore_tokens
    if request.explore is False or (request.explore, request.explore_in, rounds, most) == (None,) * 4:
        return None, brief
    if rounds is not None and not 1 <= rounds <= MAX_EXPLORE_ROUNDS:
        raise BadInput(say("{explore_rounds} is from 1 to {most}.", most=MAX_EXPLORE_ROUNDS), field="explore_rounds")
    if most is not None and not 1 <= most <= MAX_EXPLORE_TOKENS:
        raise BadInput(say("{explore_tokens} is from 1 to {most:,}.", most=MAX_EXPLORE_TOKENS), field="explore_tokens")
    with in_field("explore" if request.explore_in is None else "explore_in"):
        repository = Explored(OfferedFiles(_folder(request, root), root, brief.question, request.withheld), guard)
    exploring = Exploring(rounds or ROUNDS, most or TOKENS, repository.offered.label, repository.offered.in_project)
    return repository, replace(brief, exploring=exploring)


def _folder(request: Request, root: Path) -> Path:
    roots, typed = request.confine_to, request.explore_in
    if typed is not None:
        folder = real(typed_path(typed, request.cwd))
    elif roots is not None and not within(root, roots):  # the workspace is a part of the repository
        folder = next((each for each in roots if within(request.cwd, [each])), root)
    else:
        folder = root
    if roots is not None and not within(folder, roots):
        raise BadInput("The folder to explore is outside the workspace.")
    if typed == "" or not folder.is_dir() or ".git" in folder.parts:
        raise BadInput(say("{explore_in} '{typed}' is not a folder that can be explored.", typed=typed))
    if within(Path.home(), [folder]):
        raise BadInput("Exploring would open your whole home folder.", say("name a project with {explore_in}"))
    return folder


def fitted(brief: Brief, repository: Explored | None, seats: Sequence[Seat], kind: Deciding) -> Brief:
    """The brief with its map, and with limits for pages and exploring that fit the smallest window."""
    window = min((seat.model.window for seat in seats if seat.model.window), default=10**9)
    if brief.addresses:
        brief = replace(brief, page_tokens=min(PAGE_TOKENS, window // 4 // len(brief.addresses)))
    if not repository:
        return brief
    bearing = None if kind.request.no_prior else partial(bearing_on, kind.decisions)
    return with_first_look(brief, repository, window, bearing, tokens_given=kind.request.explore_tokens is not None)


def with_fetched(brief: Brief, journal: Journal) -> Brief:
    added = [_page(journal.kept.get(f"page {address}"), address, brief.page_tokens) for address in brief.addresses]
    if brief.search:
        added.append(search.as_source(journal.search) if journal.search else search.allowance())
    brief = replace(brief, sources=(*brief.sources, *added), map=brief.map and journal.kept.get("map", brief.map))
    around = journal.served("around") if "around" in journal.kept else brief.around
    return replace(brief, served=(*brief.served, around), around=()) if around else brief


def keep_first_look(brief: Brief, repository: Explored | None, journal: Journal) -> None:
    if repository and "map" not in journal.kept:
        journal.keep_cleared(repository.offered.cleared)
    for name, shown in {"map": brief.map, "around": list(map(asdict, brief.around))}.items():
        if brief.map and name not in journal.kept:
            journal.keep(name, shown)


def check_still_sendable(repository: Explored, saved: Journal) -> None:
    """Refuse to go on with a run that may tell of a file which has since been kept out: every prompt would."""
    offered, cleared = repository.offered, saved.cleared
    causes = {name: offered.why_not_from_top(name) for name in sorted(cleared - offered.cleared)}
    if not cleared:  # an early journal is taken over only before its first answer, when it has just its map
        causes = {name: offered.why_not(name) for name in _MAP_ROW.findall(saved.kept.get("map", ""))}
    for name, cause in causes.items():
        if cause:
            said = f"The unfinished run may go on showing the seats {one_line(name)}, which {cause}. Nothing was sent."
            raise BadInput(said, say("begin again with {fresh}"), field="explore")


async def fetch_pages(brief: Brief, saved: Journal, guard: Guard, on_event: OnEvent) -> None:
    """Fetch and mask the pages before any call, so that one which cannot be had costs nothing."""
    for at, address in enumerate(brief.addresses):
        if f"page {address}" not in saved.kept:
            from councilkit.briefing.pages import fetch_page

            with in_field(f"urls[{at}]"):
                page, note = await in_thread(partial(fetch_page, address))
            text, size = guard.mask(page.text), tokens(page.text)
            remarks = [page.remark, note, "a secret in it was masked" if text != page.text else ""]
            if size > brief.page_tokens:
                while tokens(text) > brief.page_tokens:
                    text = text[: len(text) * brief.page_tokens // tokens(text) - 1]
                remarks.append(f"cut to its first {brief.page_tokens:,} tokens of {size:,}")
            remark = ", ".join(filter(None, remarks))
            kept = asdict(replace(page, name=address, text=text, remark=remark)) | {"fetched": str(date.today())}
            saved.kept[f"page {address}"] = kept
        remark = saved.kept[f"page {address}"].get("remark")
        on_event(Event(kind="found", text=f"fetched {address} ({remark})" if remark else f"fetched {address}"))


def _page(kept: Mapping[str, Any] | None, address: str, room: int) -> Source:
    return read_as(Source, kept) if kept else Source(name=address, kind="page", text=_filler(room), sha256="")


def rehearsing(saved: Journal) -> Fetch:
    async def fetch(brief: Brief, asked: Mapping[str, Sequence[Wanted]]) -> Served:
        assert brief.exploring
        if (name := _name(brief, asked)) in saved.kept:
            return saved.served(name)
        left = brief.exploring.tokens - sum(cost(found) for served in brief.served for found in served)
        listing = _filler(left)
        stand_in = Source(name="[to be read]", kind="note", text="", sha256="")  # so that seats are asked for quotes
        return (Found(request="[to be asked for]", asked_by=(), listing=listing, excerpts=(stand_in,)),)

    return fetch


def serving(repository: Explored | None, journal: Journal, on_event: OnEvent) -> Fetch:
    async def fetch(brief: Brief, asked: Mapping[str, Sequence[Wanted]]) -> Served:
        assert repository
        if (name := _name(brief, asked)) in journal.kept:
            served = journal.served(name)
        else:
            served = await in_thread(partial(serve, repository, brief, asked))
            journal.keep_cleared(repository.offered.cleared)
            journal.keep(name, list(map(asdict, served)))
        for found in served:  # also on resuming, since the seats are given it again
            on_event(Event(kind="found", text=found.in_words, refused=found.refused, spent_usd=journal.spent))
        return served

    return fetch


def _name(brief: Brief, asked: Mapping[str, Sequence[Wanted]]) -> str:
    """A round's name in the journal. It hashes the requests, since another line-up may ask for other things."""
    earlier = [found.request for served in brief.served for found in served]
    requests = [(role, list(map(str, wanted))) for role, wanted in asked.items()]
    return f"round {len(brief.served) + 1} {digest([earlier, requests])}"


def _filler(size: int) -> str:
    return ("to be read " * size)[: size * 3]
