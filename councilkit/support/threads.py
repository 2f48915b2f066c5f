"""Blocking work for an event loop."""

import asyncio
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

Result = TypeVar("Result")


def in_thread(work: Callable[[], Result]) -> "asyncio.Future[Result]":
    """Like `asyncio.to_thread`, except that stopping need not wait for a download or an unanswered prompt."""
    return asyncio.wrap_future(in_background(work))


def in_background(work: Callable[[], Result]) -> "Future[Result]":
    """Start it on a thread that the process does not wait for."""
    future: Future[Result] = Future()

    def call() -> None:
        if future.set_running_or_notify_cancel():
            try:
                future.set_result(work())
            except BaseException as error:  # a panic in a Rust library is no Exception
                future.set_exception(error)

    threading.Thread(target=call, daemon=True).start()
    return future
