"""The Python API: the same job as the command. The names in `__all__` are public; docs/python.md describes them.

record = run(Request(goal="Halve on-call pages", topic="Move the job queue to Postgres?"),
             confirm=lambda plan: plan.estimate_usd < 1)
"""

import asyncio
import inspect
import logging
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor

from councilkit.engine.engine import Engine
from councilkit.engine.planned_run import PlannedRun
from councilkit.engine.relay import Waiting
from councilkit.model.call import Event
from councilkit.model.plan import Plan
from councilkit.model.record import Record
from councilkit.model.request import Request
from councilkit.model.source import Attachment
from councilkit.support.errors import BadInput, CouncilError, Failed, Refused, Unwritten
from councilkit.support.messages import by_field_name
from councilkit.support.threads import in_thread

__all__ = [
    "Attachment",
    "BadInput",
    "CouncilError",
    "Event",
    "Failed",
    "Plan",
    "Record",
    "Refused",
    "Request",
    "Unwritten",
    "Waiting",
    "plan",
    "run",
    "run_async",
]


def plan(request: Request) -> Plan:
    """A dry run: no key is read, and nothing is called or written."""
    if not _in_event_loop():
        return Engine(by_field_name).plan(request, dry_run=True).plan
    with ThreadPoolExecutor(1) as thread:  # planning runs a loop of its own
        return thread.submit(plan, request).result()


def run(
    request: Request, *, confirm: Callable[[Plan], bool], on_event: Callable[[Event], None] = lambda event: None
) -> Record:
    """Plan, ask `confirm` whether to spend, deliberate, and write the packet."""
    if _in_event_loop():
        raise BadInput("An event loop is running here, as in a notebook. Use `await run_async(...)`.")
    engine = Engine(by_field_name)
    return asyncio.run(_confirm_and_execute(engine, engine.plan(request, dry_run=False), confirm, on_event))


async def run_async(
    request: Request,
    *,
    confirm: Callable[[Plan], bool | Awaitable[bool]],
    on_event: Callable[[Event], None] = lambda event: None,
) -> Record:
    """`run` for a program that has an event loop. Cancelling it keeps every finished call."""
    engine = Engine(by_field_name)
    planned = await in_thread(lambda: engine.plan(request, dry_run=False))
    return await _confirm_and_execute(engine, planned, confirm, on_event)


async def _confirm_and_execute(
    engine: Engine,
    planned: PlannedRun,
    confirm: Callable[[Plan], bool | Awaitable[bool]],
    on_event: Callable[[Event], None],
) -> Record:
    if inspect.iscoroutinefunction(on_event):
        raise BadInput("on_event must be a plain function. To await something, have it put the event on a queue.")
    if planned.refusal:
        raise planned.refusal
    answer = confirm(planned.plan)
    if not (await answer if isinstance(answer, Awaitable) else answer):  # unawaited, a "no" would count as true
        raise Refused("Declined. No call was made.")
    return await engine.execute(planned, _contained(on_event))


def _contained(on_event: Callable[[Event], None]) -> Callable[[Event], None]:
    """`on_event` with its errors logged, so that a fault in a display cannot cut off a paid call."""
    logged = False

    def tell(event: Event) -> None:
        nonlocal logged
        try:
            on_event(event)
        except Exception:
            if not logged:
                logging.getLogger("councilkit").exception("on_event failed. The run goes on.")
            logged = True

    return tell


def _in_event_loop() -> bool:
    try:
        return bool(asyncio.get_running_loop())
    except RuntimeError:
        return False
