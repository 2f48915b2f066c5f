"""The history, and the repository's packets. These routes read the disk, so as plain functions they get a thread."""

import threading
from contextlib import suppress
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Query
from fastapi.responses import JSONResponse

from councilkit.engine import history
from councilkit.engine.decisions import Decisions, front_matter
from councilkit.packets.library import STATUSES, Packet
from councilkit.support.errors import BadInput
from councilkit.support.jsonable import jsonable
from councilkit.surfaces.web import rendering
from councilkit.surfaces.web.bodies import Acceptance, Rejection
from councilkit.surfaces.web.problems import Problem, hiding_keys

Words = Annotated[str, Query(description="Only those that have all of these words.")]


def packet_routes(cwd: Path) -> APIRouter:
    routes = APIRouter(tags=["History and packets"])
    deciding = threading.Lock()  # each decision reads a packet and writes it again

    @routes.get("/history", summary="Your runs, finished or not")
    def past_runs(q: Words = "") -> JSONResponse:
        """Newest first, from every repository, whichever command made them."""
        runs, problems = history.runs()
        words = q.casefold().split()
        found = [run for run in runs if all(word in f"{run.topic} {run.decision or ''}".casefold() for word in words)]
        return JSONResponse({"runs": [run.to_json() for run in found], "problems": problems})

    @routes.get("/packets", summary="The repository's packets")
    def packets(q: Words = "", status: Annotated[str, Query(description=", ".join(STATUSES))] = "") -> JSONResponse:
        """The front matter of each, newest first, and a message for each that is broken."""
        found, problems = Decisions(cwd).search([status], [q])
        return JSONResponse({"packets": [jsonable(front_matter(packet)) for packet in found], "problems": problems})

    @routes.get("/packets/{name:path}", summary="A packet")
    def packet(
        name: str, html: Annotated[bool, Query(description="Add the packet and the debate as HTML.")] = False
    ) -> JSONResponse:
        """By its path, its slug, or the id of its run in the history. `record` is null if you did not make the run."""
        decisions = Decisions(cwd)
        found, record = _with_record(decisions, name)
        answer = {
            "front": jsonable(front_matter(found)),
            "in_repository": found.path is not None,
            "changes": decisions.changes(found) if found.path else [],
            "markdown": found.text,
            "record": record,
        }
        return JSONResponse(answer | {"html": _html(found, record)} if html else answer)

    def decide(name: str, status: str, body: Rejection) -> JSONResponse:
        decisions = Decisions(cwd)
        found = _open(decisions, name)
        if found.path is None:
            raise Problem(422, "name: give a packet's path or slug, not a run's id.", field="name")
        with deciding, hiding_keys(body):
            decided = decisions.decide(str(found.path), status, **dict(body), anywhere=False)
        front, changes = jsonable(front_matter(decided.packet)), decisions.changes(decided.packet)
        return JSONResponse({"front": front, "changes": changes, "notices": decided.notices})

    @routes.post("/packets/{name:path}/accept", summary="Accept a decision")
    def accept(name: str, body: Acceptance | None = None) -> JSONResponse:
        """Records a person's decision in the packet. `changes` lists evidence that has changed since the debate, and
        `notices` what the person should be told."""
        return decide(name, "accepted", body or Acceptance())

    @routes.post("/packets/{name:path}/reject", summary="Reject a decision")
    def reject(name: str, body: Rejection | None = None) -> JSONResponse:
        """Records a person's decision in the packet. `notices` lists what the person should be told."""
        return decide(name, "rejected", body or Rejection())

    return routes


def _open(decisions: Decisions, name: str) -> Packet:
    try:
        return decisions.open(name, anywhere=False)
    except BadInput:
        detail = "No one readable packet or finished run has that name. The list of packets reports broken ones."
        raise Problem(404, detail, field="name") from None


def _with_record(decisions: Decisions, name: str) -> tuple[Packet, dict[str, Any] | None]:
    """The packet as it now stands in the repository, if it is there, and the record of the run that wrote it."""
    packet = _open(decisions, name)
    if packet.path is None:
        record = history.find(name).record
        if record and record.get("packet"):
            with suppress(BadInput):  # it is in another repository, or gone
                filed = decisions.library.find(record["packet"], anywhere=False)
                return (filed if _wrote(record, filed) else packet), record
        return packet, record
    for run in history.runs()[0]:
        if run.packet and Path(run.packet).resolve() == packet.path.resolve():
            record = history.find(run.id).record
            if record and _wrote(record, packet):
                return packet, record
    return packet, None


def _wrote(record: dict[str, Any], packet: Packet) -> bool:
    """A later run may have taken the name of a packet that was deleted."""
    return all(record.get(key) == packet.front.get(key) for key in ("date", "topic", "decision", "cost_usd"))


def _html(packet: Packet, record: dict[str, Any] | None) -> dict[str, Any]:
    html: dict[str, Any] = {"sections": rendering.sections(packet.summary), "whole": rendering.page_html(packet.body)}
    if record:
        html["tldr"] = rendering.model_html(record["tldr"])
        html["next_step"] = rendering.model_html((record["verdict"] or {}).get("next_step", ""))
        html["speeches"] = [
            [rendering.model_html(speech["prose"]) for speech in heard["speeches"]] for heard in record["rounds"]
        ]
    return html
