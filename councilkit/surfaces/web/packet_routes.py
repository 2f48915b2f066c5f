"""The history, and the repository's packets. These routes read the disk, so as plain functions they get a thread."""

import os
import threading
from collections.abc import Iterator
from contextlib import suppress
from datetime import date
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query

from councilkit.decisions.adr_record import Adr
from councilkit.decisions.checking import check_all
from councilkit.decisions.decisions import Decisions, front_matter, searched_text
from councilkit.decisions.evidence import due
from councilkit.decisions.signing import sign, version_of
from councilkit.decisions.signoffs import pending
from councilkit.engine import history
from councilkit.engine.history import open_packet
from councilkit.engine.memory import diff_since
from councilkit.packets.handover import open_questions, read_handover
from councilkit.packets.packet import STATUSES, Packet
from councilkit.secrets.own_keys import own_guard
from councilkit.server.limits import ServerLimits
from councilkit.support.errors import BadInput
from councilkit.support.files import repository_root, within
from councilkit.support.jsonable import jsonable
from councilkit.surfaces.serving import why_not_resumable
from councilkit.surfaces.web import answers, rendering
from councilkit.surfaces.web.bodies import Acceptance, Objection, Rejection, Words
from councilkit.surfaces.web.filed import filed_packets
from councilkit.surfaces.web.problems import Problem, hiding_keys
from councilkit.surfaces.web.responses import JsonAnswer
from councilkit.surfaces.web.rulebooks import rulebooks_of


def packet_routes(limits: ServerLimits, cwd: Path) -> APIRouter:
    routes = APIRouter(tags=["History and packets"])
    deciding = threading.Lock()  # each decision reads a packet and writes it again

    @routes.get("/history", summary="Your runs, finished or not", response_model=answers.History)
    def past_runs(q: Words = "") -> JsonAnswer:
        """Newest first, from every repository, whichever command made them."""
        (runs, problems), filed = history.runs(), dict[str, Packet]()
        with suppress(BadInput):  # a broken council.yaml must not hide the history
            filed = filed_packets(runs, Decisions(cwd))
        root, words, rows = repository_root(cwd), q.casefold().split(), []
        for run in runs:
            packet = filed.get(run.id)
            searched = f"{run.topic} {run.conclusion} {searched_text(packet) if packet and words else ''}".casefold()
            if all(word in searched for word in words):
                now = packet and {"path": packet.name, "status": packet.status, "decision": packet.choice}
                place = {"here": within(Path(run.cwd), [root]), "filed": now}
                rows.append(run.to_json() | place | _resumption(run, limits))
        return JsonAnswer({"runs": rows, "problems": problems})

    @routes.get("/packets", summary="The repository's packets")
    def packets(
        q: Words = "",
        status: Annotated[str, Query(description=", ".join(STATUSES))] = "",
        adrs: Annotated[
            bool, Query(description="Add the repository's own ADRs, and each one's `kind` and `pending`.")
        ] = False,
    ) -> answers.Packets:
        """The front matter of each, newest first, and a message for each that is broken."""
        decisions = Decisions(cwd)
        matching, problems = decisions.search([status], [q], adrs=adrs)
        rows = [front_matter(packet) | (_standing(packet, decisions) if adrs else {}) for packet in matching]
        return answers.Packets(packets=jsonable(rows), problems=problems)

    @routes.get("/check", summary="Decisions that need a look", response_model=answers.CheckJson)
    def check() -> JsonAnswer:
        """What `council check` reports: changed evidence, dates that have come, broken links and broken rules."""
        return JsonAnswer(check_all(Decisions(cwd)).to_json())

    @routes.get("/packets/{name:path}", summary="A packet", response_model=answers.PacketJson)
    def packet(
        name: str,
        html: Annotated[bool, Query(description="Add the packet and the debate as HTML.")] = False,
        rules: Annotated[bool, Query(description="Add its `rulebooks`, held against today's files.")] = False,
    ) -> JsonAnswer:
        """A packet or an ADR, by its path, its slug, or the id of its run in the history."""
        decisions = Decisions(cwd)
        packet, record = _with_record(decisions, name)
        is_filed, is_accepted = packet.path is not None, packet.status == "accepted"
        changes = decisions.changes(packet) if is_filed else []
        answer = {
            "front": jsonable(front_matter(packet)),
            **_standing(packet, decisions),
            "version": version_of(packet, decisions),
            "in_repository": is_filed,
            "changes": changes,
            "diff": diff_since(decisions, packet, own_guard())[0] if changes else "",
            "revisit_due": is_accepted and any(due(packet, date.today())),
            "related": decisions.relatives(packet) if is_filed else [],
            "read_with": decisions.read_with(packet) if is_filed else [],
            "scope": decisions.as_decisions([packet])[0].scope if is_filed else [],
            "evidence": list(_evidence(packet, decisions)),
            "open_questions": open_questions(packet),
            "experiments": jsonable(read_handover(packet).experiments),
            "markdown": packet.text,
            "record": record,
            "resumable": record is not None and _resumption(history.find(record["run"]), limits)["resumable"],
        }
        if rules:
            answer["rulebooks"] = [book.model_dump() for book in rulebooks_of(decisions, packet)] if is_filed else []
        return JsonAnswer(answer | {"html": rendering.packet_html(packet, record)} if html else answer)

    def decide(name: str, action: str, body: Rejection) -> answers.DecidedJson:
        decisions = Decisions(cwd)
        if (path := _open(decisions, name).path) is None:
            raise Problem(422, "name: give a packet's path or slug, not a run's id.", field="name")
        with deciding, hiding_keys(body):
            decided = sign(decisions, str(path), action, **dict(body), anywhere=False)
        return answers.DecidedJson(
            front=jsonable(front_matter(decided.packet)),
            version=version_of(decided.packet, decisions),
            changes=decisions.changes(decided.packet),
            notices=decided.notices,
            also_changed=[decisions.library.name_of(other) for other in decided.others],
        )

    @routes.post("/packets/{name:path}/accept", summary="Accept a decision")
    def accept(name: str, body: Acceptance | None = None) -> answers.DecidedJson:
        """Records a person's approval. Accepting an accepted packet takes today's files as its evidence."""
        return decide(name, "accept", body or Acceptance())

    @routes.post("/packets/{name:path}/reject", summary="Reject a decision")
    def reject(name: str, body: Rejection | None = None) -> answers.DecidedJson:
        """Records a person's decision in the packet."""
        return decide(name, "reject", body or Rejection())

    @routes.post("/packets/{name:path}/object", summary="Object to a decision")
    def object_to(name: str, body: Objection) -> answers.DecidedJson:
        """Records a person's dissent, which `note` must give. The packet's status stays as it is."""
        return decide(name, "object", body)

    return routes


def _resumption(run: history.HistoryEntry, limits: ServerLimits) -> dict[str, Any]:
    why = why_not_resumable(run, limits) if run.unfinished else None
    return {"resumable": run.unfinished and not why, "why_not": why}


def _standing(packet: Packet, decisions: Decisions) -> dict[str, Any]:
    kind = "adr" if isinstance(packet, Adr) else "packet"
    return {"kind": kind, "approvals": decisions.approvals, "pending": jsonable(pending(packet))}


def _evidence(packet: Packet, decisions: Decisions) -> Iterator[dict[str, str | None]]:
    """Each file under the name that it has today, and each range where its lines now are."""
    evidence, today = decisions.evidence(), dict[int, dict[str, Any]]()
    evidence.follow([packet])
    with suppress(BadInput):  # `changes` has the cause
        today = evidence.today(packet)["context"] if any(row.lines for row in packet.front.context) else {}
    for row in packet.front.context:
        name = row.path if row.outside else evidence.name_of(row.path)
        place = None if row.outside else decisions.library.inside(name)
        path = Path(os.path.relpath(place, decisions.library.cwd)).as_posix() if place else None
        yield {"name": name, "path": path, "lines": today.get(row.at, {}).get("lines", row.lines or None)}


def _open(decisions: Decisions, name: str) -> Packet:
    try:
        return open_packet(decisions, name, anywhere=False)
    except BadInput:
        detail = "No one readable packet or finished run has that name. The list of packets reports broken ones."
        raise Problem(404, detail, field="name") from None


def _with_record(decisions: Decisions, name: str) -> tuple[Packet, dict[str, Any] | None]:
    """The packet as it now stands in the repository, if it is there, and the record of the run that last wrote it."""
    packet = _open(decisions, name)
    filed = filed_packets(history.runs()[0], decisions)
    if packet.path is None:
        if name.strip() not in filed:
            return packet, history.find(name).record
        packet = filed[name.strip()]
    wrote_it = (run for run, its_packet in filed.items() if its_packet.path == packet.path)
    last = next((run for run in wrote_it if run == packet.front.run or not packet.front.run), None)
    return packet, history.find(last).record if last else None
