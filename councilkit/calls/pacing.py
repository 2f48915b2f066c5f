"""When a call may start: after its provider has room for it, and after the shared brief is in the cache."""

import asyncio
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager

from councilkit.model.seat import Route

CACHE_SECONDS = 300  # an entry lasts this long after its last use


class RequestLimit:
    """The requests to one address."""

    def __init__(self, limit: int | None) -> None:
        self._limit = limit
        self._active = 0
        self._entered = 0
        self._reserved = False  # for one request that must have no company
        self._freed = asyncio.Event()

    def has_room(self, *, alone: bool) -> bool:
        if alone or self._reserved:
            return self._active == 0
        return self._limit is None or self._active < self._limit

    @asynccontextmanager
    async def admit(self, *, alone: bool) -> AsyncIterator[Callable[[], bool]]:
        """Wait for room. Yields a function that says whether another request was ever out alongside this one."""
        while not self.has_room(alone=alone):
            self._freed.clear()
            await self._freed.wait()
        gone_before = self._entered - self._active
        self._active += 1
        self._entered += 1
        self._reserved = alone
        try:
            yield lambda: self._entered - gone_before > 1
        finally:
            self._active -= 1
            self._reserved = False
            self._freed.set()


class RequestLimits:
    """One for each address, shared by all the runs of a server. The seats behind a gateway share its limit."""

    def __init__(self) -> None:
        self._by_address: dict[tuple[str, str, int | None], RequestLimit] = {}

    def of(self, route: Route) -> RequestLimit:
        return self._by_address.setdefault((route.url, route.label, route.parallel), RequestLimit(route.parallel))


class CacheGate:
    """A cache entry can be read only once the first reply has begun, so one call goes ahead of the others."""

    def __init__(self) -> None:
        self._open_until = 0.0
        self._leader: asyncio.Event | None = None  # set when the others should look again

    @property
    def is_open(self) -> bool:
        return time.monotonic() < self._open_until

    @property
    def holds_back(self) -> bool:
        return self._leader is not None and not self.is_open

    @asynccontextmanager
    async def admit(self, patience: float) -> AsyncIterator[None]:
        """Let one call go first, to fill the cache. If it fails before its reply begins, the next call goes first."""
        try:
            async with asyncio.timeout(patience):
                while self._leader and self.holds_back:
                    await self._leader.wait()
        except TimeoutError:  # a leader that hangs must not hold up the rest
            self.open()
        if self.is_open:
            yield
            return
        self._leader = leader = asyncio.Event()
        try:
            yield
        finally:
            leader.set()
            if self._leader is leader:
                self._leader = None

    def open(self) -> None:
        self._open_until = time.monotonic() + CACHE_SECONDS
        if self._leader:
            self._leader.set()
            self._leader = None
