"""The lazy, unordered map that all back ends share."""

import time
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from itertools import chain, islice
from typing import Protocol, Self, TypeVar

from gp_strategies.parallel.tasks import pack_task, unpack_outcome

Item = TypeVar("Item")
Result = TypeVar("Result")


class Workers(Protocol):
    """Worker processes that turn packed tasks into packed outcomes."""

    workers: int

    def submit(self, task: bytes) -> Future[bytes]: ...

    def wait_for_one(self, pending: list[Future[bytes]]) -> Future[bytes]:
        """The first of `pending` that has its outcome, once one has. Raises RunError if a worker died."""

    def close(self) -> None:
        """End the workers without waiting for their tasks."""


class Executor:
    """Maps functions over items, on a pool that is started when first needed and then reused.

    Work stays in this process until it has taken `seconds_worth_a_pool`, and always if there is no pool.
    """

    def __init__(self, start_pool: Callable[[], Workers] | None, seconds_worth_a_pool: float = 0.0) -> None:
        self._start_pool = start_pool
        self._seconds_worth_a_pool = seconds_worth_a_pool
        self._seconds_worked_here = 0.0
        self._pool: Workers | None = None

    def map(
        self, function: Callable[[Item], Result], items: Iterable[Item], seconds: float | None = None
    ) -> Iterator[Result]:
        """Yield `function(item)` for each item, in order of completion.

        `items` is advanced in the caller's thread, at most workers + 1 ahead of the results.
        `seconds`, a rough estimate of all the work on one core, lets a long job start its pool at once.
        """
        remaining = iter(items)
        while self._pool is None:
            expected_seconds = self._seconds_worked_here + (seconds or 0.0)
            start_pool = self._start_pool if expected_seconds >= self._seconds_worth_a_pool else None
            # A last item has nothing to run beside, so it isn't worth an optional pool.
            items_needed = 2 if start_pool and self._seconds_worth_a_pool else 1
            upcoming = list(islice(remaining, items_needed))
            if not upcoming:
                return
            if start_pool and len(upcoming) == items_needed:
                self._pool = start_pool()
                remaining = chain(upcoming, remaining)
            else:
                yield self._run_here(function, upcoming[0])
        yield from _map_on_pool(self._pool, function, remaining)

    def _run_here(self, function: Callable[[Item], Result], item: Item) -> Result:
        started = time.perf_counter()
        result = function(item)
        self._seconds_worked_here += time.perf_counter() - started
        return result

    def close(self) -> None:
        pool, self._pool = self._pool, None
        if pool is not None:
            pool.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _map_on_pool(
    pool: Workers, function: Callable[[Item], Result], items: Iterator[Item]
) -> Iterator[Result]:
    pending: list[Future[bytes]] = []
    while True:
        # The spare task keeps a worker busy while the caller handles its last result.
        for item in islice(items, pool.workers + 1 - len(pending)):
            pending.append(pool.submit(pack_task(function, item)))
        if not pending:
            return
        finished = pool.wait_for_one(pending)
        pending.remove(finished)
        yield unpack_outcome(finished.result())
