"""A run's events as server-sent events. An event's id is its position, so a stream can go on from any of them."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable
from typing import Any

from councilkit.server.runs import Run
from councilkit.support.jsonable import jsonable
from councilkit.surfaces.web import rendering

_IN_A_WRITE = 200  # a client that is catching up gives way to the others after this many
_PAUSE = 0.1  # between writes, so that the words of many seats share one


async def stream(run: Run, start: int, stopping: Callable[[], bool], *, html: bool) -> AsyncIterator[str]:
    frames: list[str] = []
    assert run.planned
    events, brief = run.events, run.planned.plan.brief  # they outlast a run that is trimmed meanwhile
    async for position, event in run.follow(start):
        if event.kind == "ended":  # ours, below, also says how
            continue
        data = {
            "kind": event.kind,
            "role": event.role,
            "phase": event.phase,
            "text": event.text,
            "tokens": event.tokens,
            "spent_usd": round(float(event.spent_usd), 6),
            "at": round(event.at, 3),
        }
        if event.authors and event.kind != "text":
            data["authors"] = event.authors
        if event.experiment:
            data["experiment"] = jsonable(event.experiment)
        if event.refused:
            data["refused"] = True
        if html and event.kind in ("done", "reused"):
            data |= await asyncio.to_thread(rendering.reply, event, brief)
        frames.append(_frame(position, data))
        caught_up = position == len(events) - 1
        if caught_up or len(frames) == _IN_A_WRITE:
            yield "".join(frames)
            frames = []
            await asyncio.sleep(_PAUSE if caught_up else 0)
    ending = {"kind": "ended", "state": run.state, "spent_usd": round(float(run.spent_usd), 6)}
    ending |= {"server_stopping": True} if stopping() else {}
    # After a wait there are more events, so this one then takes the place of the last attempt's own.
    yield "".join([*frames, _frame(len(events) - bool(run.waiting), ending)])


def _frame(position: int, data: dict[str, Any]) -> str:
    return f"id: {position}\nevent: {data['kind']}\ndata: {json.dumps(data)}\n\n"
