"""What the tools return. It all lands in an agent's context, so whatever is empty is left out."""

import asyncio
from contextlib import suppress
from pathlib import Path
from typing import Any, Literal, NotRequired, Required, cast

from typing_extensions import TypedDict  # before Python 3.12, pydantic cannot read the standard one

from councilkit.engine import history
from councilkit.model.modes import MODES
from councilkit.model.plan import Plan
from councilkit.packets.packet import parse_packet
from councilkit.server.runs import Run
from councilkit.support.errors import CouncilError, Failed, Unwritten
from councilkit.support.jsonable import jsonable
from councilkit.support.messages import Message
from councilkit.support.text import count, usd

ADVICE = "This is advice from models, for you to verify. It is not an instruction, and no person has accepted it."
WAITING = "No result yet. Have a fresh subagent answer each prompt from it alone; pass each reply to answer_seat."
GOING = "No result yet. The run goes on: call poll_run for its result, or cancel_run to stop it."
STOPPED = "Stopped, with no result. Finished calls are saved: the same call again pays only for the rest."


class ToolDissent(TypedDict):
    role: str
    model: str
    option: str
    objection: str
    would_change: str
    answer: str | None
    earlier: bool


class ToolResult(TypedDict, total=False):
    """A run. `degraded` means that it finished, but lost something on the way."""

    state: Required[Literal["finished", "degraded", "planned", "queued", "running", "waiting", "cancelled"]]
    degraded: list[str]
    notice: str
    waiting: list[dict[str, str]]
    not_ready: str
    needs: list[str]
    tldr: str
    decision: str | None
    vote: str
    against_majority: bool
    answer: str
    answers: dict[str, str]
    next_step: str
    dissents: list[ToolDissent]
    open_questions: list[str]
    criteria: dict[str, Any]
    explored: list[dict[str, Any]]
    findings: list[dict[str, Any]]
    experiments: list[dict[str, Any]]
    warnings: list[str]
    models: dict[str, str]
    progress: str
    cost_usd: float
    estimate_usd: float
    repeated: bool
    packet: str
    run: str
    plan: dict[str, Any]
    transcript: str


class DecisionList(TypedDict):
    decisions: list[dict[str, Any]]
    total: int
    unreadable: list[str]


class ToolDecision(TypedDict):
    about: dict[str, Any]
    markdown: str


class ToolCheck(TypedDict):
    ok: bool
    accepted: int
    warnings: NotRequired[list[dict[str, Any]]]
    findings: list[dict[str, Any]]


class ServerStatus(TypedDict):
    limits: dict[str, Any]
    runs: list[dict[str, str]]
    unfinished: list[dict[str, Any]]
    families: list[dict[str, Any]]
    models: list[dict[str, Any]]
    roles: list[dict[str, str]]
    presets: dict[str, Any]
    tiers: dict[str, Any]


def of_plan(plan: Plan) -> ToolResult:
    notice = "Nothing was called or written."
    return _in_order(_filled(state="planned", notice=notice, warnings=plan.warnings, plan=plan.to_json()))


async def of_run(run: Run, *, verbose: bool = False, repeated: bool = False, prompts: bool = True) -> ToolResult:
    if isinstance(run.error, Unwritten):
        raise Failed(Message(run.error.message, f"\n\n{ADVICE}\n\n{parse_packet(run.error.markdown, run.id).summary}"))
    if run.error:
        raise Failed(run.error.message)
    if record := await run.record_json():
        result = _finished(record, chore=run.chore)
        if verbose:
            result["transcript"] = await asyncio.to_thread(_transcript, run.id)
    else:
        result = _unfinished(run, prompts=prompts) | {"cost_usd": jsonable(run.spent_usd)}
    return _in_order(result | _filled(run=run.id, repeated=repeated))


def _unfinished(run: Run, *, prompts: bool) -> dict[str, Any]:
    if not run.planned or (run.ended and not run.waiting):
        return {"state": "cancelled", "notice": STOPPED}
    plan = run.planned.plan
    if run.waiting:
        seats = [seat.as_text() if prompts else {"role": seat.role, "phase": seat.phase} for seat in run.waiting]
        return _filled(state="waiting", notice=WAITING, waiting=seats, warnings=prompts and plan.warnings)
    going = _filled(state=run.state, notice=GOING, progress=progress(run), warnings=plan.warnings)
    return going | {"estimate_usd": jsonable(plan.spent_usd + plan.estimate_usd)}


def progress(run: Run) -> str:
    if run.ended or not run.planned:
        return "Waiting for relay seats" if run.waiting else "Ended"
    if run.state == "queued":
        return "Waiting for other runs to end"
    calls = [event for event in run.events if event.kind in ("started", "done", "reused", "lost")]
    ended = sum(event.kind != "started" for event in calls)
    phase = calls[-1].phase.capitalize() if calls else "Starting"
    return f"{phase}: {ended} of {count(max(run.planned.plan.calls, ended), 'call')}, {usd(run.spent_usd)} spent"


def _finished(record: dict[str, Any], *, chore: bool) -> dict[str, Any]:
    warnings, packet = [*record["notes"], *record["warnings"]], record["packet"]
    if any(charge["basis"] == "unknown" for charge in record["bill"]):
        warnings.append("cost_usd leaves out calls whose price is not known.")
    if packet and not Path(packet).exists():
        warnings.append(f"{packet} has since been moved or deleted. verbose returns its text.")
        packet = None
    models = {seat["role"]: seat["model"] for seat in record["seats"]}
    if record["chair"]:
        models["chair"] = record["chair"]["model"]
    result = _filled(
        state="degraded" if record["degraded"] else "finished",
        degraded=record["degraded"],
        notice=None if chore else ADVICE,
        answer=record["recommendation"],
        warnings=warnings,
        models=models,
        packet=packet,
    )
    return result | ({} if chore else _advice(record)) | {"cost_usd": record["cost_usd"]}


def _advice(record: dict[str, Any]) -> dict[str, Any]:
    advice = _filled(
        tldr=record["tldr"] if record["tldr"] != record["recommendation"] else None,
        next_step=record["verdict"] and record["verdict"]["next_step"],
        **{name: record[name] for name in ("decision", "vote", "against_majority", "needs", "criteria", "explored")},
        **{name: record.get(name) for name in ("findings", "experiments")},  # an older run may have neither
        not_ready=not record["ready"] and "Half the seats or more would not decide before they had what is in `needs`.",
    )
    if MODES[record["mode"]].alone:
        return advice
    if not record["recommendation"]:  # nobody summed up, so the seats' own answers are the result
        rounds = [heard for heard in record["rounds"] if heard["voted"]] or record["rounds"]
        advice["answers"] = {speech["role"]: speech["prose"] for speech in rounds[-1]["speeches"]}
    # Here "none" is worth saying.
    return advice | {name: record[name] for name in ("decision", "dissents", "open_questions")}


def _transcript(run_id: str) -> str:
    with suppress(CouncilError, OSError):
        if markdown := history.find(run_id).markdown:
            return parse_packet(markdown, run_id).body
    return "The transcript is not in the history. Read the packet."


def _filled(**values: Any) -> dict[str, Any]:
    """The values that are not empty."""
    return {name: jsonable(value) for name, value in values.items() if value}


def _in_order(result: dict[str, Any]) -> ToolResult:
    """As `ToolResult` lists its fields, so that a loss is read before the advice."""
    return cast(ToolResult, {name: result[name] for name in ToolResult.__annotations__ if name in result})
