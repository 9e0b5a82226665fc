"""Applying a function to many items at once: cutting them into batches, and choosing where those run.

Threads are the usual choice. Very many very quick items go to "helpers", which are further Python processes, because
threads would mostly wait for the GIL. With --scheduler, the batches go to a Dask cluster.
"""

import contextlib
import os
import time
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, TypeVar

from iou_cli.execute.pool import run_in_pool, spare_helpers
from iou_cli.options.running import Progress, RunOptions
from iou_cli.read_only import read_only

Item = TypeVar("Item")
Outcome = TypeVar("Outcome")

# An item quicker than this spends so much of its time in Python that threads gain little on it.
_QUICK_ITEM_SECONDS = 0.003
# A helper takes as long to start as this many quick items take to do.
_ITEMS_PER_HELPER = 1000
# How many items are timed to learn whether they are quick.
_TIMED_ITEMS = 4

# With many batches for each worker, all finish at about the same time.
_BATCHES_PER_WORKER = 32
# The most items in a batch. Handing one to another process costs more than handing it to a thread.
_LARGEST_THREAD_BATCH = 16
_LARGEST_PROCESS_BATCH = 64


@read_only()
class Executor:
    """Where work is to run, and who is told of its progress."""

    workers: int | None = None  # None: one for each core
    scheduler: str | None = None  # the address of a Dask scheduler
    progress: Progress | None = None  # called after each batch, with the number of items done and the total

    @staticmethod
    def of(options: RunOptions) -> "Executor":
        return Executor(options.workers, options.scheduler, options.progress)

    def map(self, function: Callable[[Item], Outcome], items: Sequence[Item], portable: bool = False) -> list[Outcome]:
        """The result of `function` for each item, in order. Of several failures, the earliest item's is raised.

        Only a `portable` function, which can be pickled and has no side effects, ever leaves this process.
        """
        workers = min(self.workers or available_cores(), len(items))
        could_use_helpers = portable and _affordable_helpers(workers, len(items)) > 0

        results: list[Outcome] = []
        if portable and self.scheduler is not None:
            finished_batches = _run_remotely(self.scheduler, function, items)
        elif could_use_helpers:
            results, seconds = _run_timed(function, items[:_TIMED_ITEMS])
            helpers = _affordable_helpers(workers, len(items)) if seconds < _QUICK_ITEM_SECONDS else 0
            finished_batches = _run_locally(function, items[_TIMED_ITEMS:], workers, helpers)
        else:
            finished_batches = _run_locally(function, items, workers, helpers=0)

        for batch_results in finished_batches:
            results += batch_results
            if self.progress:
                self.progress(len(results), len(items))
        return results

    def expecting(self, function: Callable[..., Any], item_count: int) -> contextlib.AbstractContextManager[None]:
        """A block that will `map` a portable `function`, or a partial of it, over about `item_count` items.

        Any helpers that this would need start now, on cores that would be idle until then.
        """
        helpers = _affordable_helpers(self.workers or available_cores(), item_count)
        if helpers <= 0 or self.scheduler is not None:
            return contextlib.nullcontext()
        return spare_helpers(helpers, function)

    def both(self, first: Callable[[], Item], second: Callable[[], Outcome]) -> tuple[Item, Outcome]:
        """The results of two independent steps, which run at once if there are two workers."""
        first_result, second_result = self.each([first, second])
        return first_result, second_result

    def each(self, steps: Sequence[Callable[[], Any]]) -> list[Any]:
        """The same for any number of steps, which are started in their order."""
        without_progress = Executor(self.workers)
        return without_progress.map(lambda step: step(), steps)


def available_cores() -> int:
    """How many cores this process may use. Not every system can say, and then it is all of the machine's."""
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def _affordable_helpers(workers: int, item_count: int) -> int:
    """How many helpers would repay their start, if the items are quick."""
    processes = min(workers, item_count // _ITEMS_PER_HELPER)
    return processes - 1  # this process works too


def _run_timed(function: Callable[[Item], Outcome], items: Sequence[Item]) -> tuple[list[Outcome], float]:
    """The results, and the seconds that the quickest item took. A mean would mislead: the first pays for imports."""
    results = []
    durations = []
    for item in items:
        started = time.perf_counter()
        results.append(function(item))
        durations.append(time.perf_counter() - started)
    return results, min(durations)


def _run_remotely(
    scheduler: str, function: Callable[[Item], Outcome], items: Sequence[Item]
) -> Iterator[list[Outcome]]:
    """Each batch's results, in order, from a Dask cluster."""
    from iou_cli.execute.cluster import run_on_cluster  # few runs need it, and start-up stays short

    make_batches = partial(_into_batches, items, largest=_LARGEST_PROCESS_BATCH)
    return run_on_cluster(scheduler, function, make_batches)


def _run_locally(
    function: Callable[[Item], Outcome], items: Sequence[Item], workers: int, helpers: int
) -> Iterator[list[Outcome]]:
    """Each batch's results, in order, from this machine."""
    if helpers:
        batches = _into_batches(items, workers, _LARGEST_PROCESS_BATCH)
        return run_in_pool(function, batches, threads=1, helpers=helpers)

    batches = _into_batches(items, workers, _LARGEST_THREAD_BATCH)
    if workers > 1:
        return run_in_pool(function, batches, threads=workers, helpers=0)
    return _run_in_this_thread(function, batches)


def _run_in_this_thread(function: Callable[[Item], Outcome], batches: list[Sequence[Item]]) -> Iterator[list[Outcome]]:
    for batch in batches:
        yield [function(item) for item in batch]


def _into_batches(items: Sequence[Item], workers: int, largest: int) -> list[Sequence[Item]]:
    """The items in consecutive batches, of one item at least and `largest` at most."""
    wanted_batches = _BATCHES_PER_WORKER * max(workers, 1)
    size = min(largest, len(items) // wanted_batches)
    size = max(size, 1)
    return [items[start : start + size] for start in range(0, len(items), size)]
