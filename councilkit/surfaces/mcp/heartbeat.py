"""Progress for a tool call. Clients drop a call that stays silent, so something is sent even when nothing changes."""

import asyncio
import time
from itertools import count

from mcp.server.mcpserver import Context

from councilkit.server.runs import Run
from councilkit.surfaces.mcp.results import progress

LONGEST_SILENCE = 5.0
_LOOK_EVERY = 0.25


class Heartbeat:
    """Reports progress to the client while a tool works. The number must always rise, so it counts the reports."""

    def __init__(self, context: Context, doing: str) -> None:
        """`doing` is reported until there is a run to wait for."""
        self._context, self._doing = context, doing
        self._run: Run | None = None
        self._reports = count()

    async def wait_for(self, run: Run, seconds: float | None) -> None:
        self._run = run
        await run.wait(seconds)

    async def __aenter__(self) -> "Heartbeat":
        await self._report()
        self._task = asyncio.create_task(self._beat())
        return self

    async def __aexit__(self, *error: object) -> None:
        self._task.cancel()

    def _news(self) -> str:
        return progress(self._run) if self._run else self._doing

    async def _report(self) -> None:
        self._said, self._said_at = self._news(), time.monotonic()
        await self._context.report_progress(next(self._reports), message=self._said)

    async def _beat(self) -> None:
        while True:
            await asyncio.sleep(_LOOK_EVERY)
            if self._news() != self._said or time.monotonic() - self._said_at >= LONGEST_SILENCE:
                await self._report()
