"""An ordered map over threads or a Dask cluster. It knows nothing of masks."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from iou_cli.errors import InputError

Item = TypeVar("Item")
Result = TypeVar("Result")
Progress = Callable[[int, int], None]  # items done, items in all

_CONNECT_SECONDS = 5
_NO_WORKER_SECONDS = 30


def available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@dataclass(frozen=True)
class Executor:
    workers: int | None = None
    scheduler: str | None = None
    progress: Progress | None = None

    def __post_init__(self) -> None:
        if self.workers is not None and self.workers < 1:
            raise InputError(f"--workers is {self.workers}; it must be at least 1.")

    def map(self, function: Callable[[Item], Result], items: Sequence[Item]) -> list[Result]:
        """The results in the order of `items`. Of several failures, the earliest item's is raised."""
        if self.scheduler is not None:
            return self._map_on_cluster(function, items, self.scheduler)
        workers = min(self.workers or available_cores(), len(items))
        batches = _batches(items, workers, 16)
        if workers <= 1:
            return self._collect((_run_batch(function, batch) for batch in batches), len(items))
        from concurrent.futures import ThreadPoolExecutor

        pool = ThreadPoolExecutor(workers)
        try:
            return self._collect(pool.map(lambda batch: _run_batch(function, batch), batches), len(items))
        finally:
            pool.shutdown(wait=False, cancel_futures=True)

    def _collect(self, batches: Any, total: int) -> list[Any]:
        results: list[Any] = []
        for batch in batches:
            results += batch
            if self.progress:
                self.progress(len(results), total)
        return results

    def _map_on_cluster(self, function: Callable[[Item], Result], items: Sequence[Item], address: str) -> list[Result]:
        try:
            from distributed import Client
        except ImportError:
            raise InputError('--scheduler needs Dask. In the clone of iou, run: pip install ".[dask]"') from None
        try:
            client = Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
        except (OSError, ValueError, TypeError):
            raise InputError(
                f"no Dask scheduler answers at {address}. Check the address (tcp://HOST:8786) and that it is running."
            ) from None
        with client:
            batches = _batches(items, max(sum(client.nthreads().values()), 1), 64)
            futures = client.map(_run_on_worker, [_Job(function, batch) for batch in batches], pure=False)
            return self._collect((_wait_for(client, future, address) for future in futures), len(items))


def _batches(items: Sequence[Item], workers: int, largest: int) -> list[Sequence[Item]]:
    size = max(1, min(largest, len(items) // (8 * max(workers, 1))))
    return [items[start : start + size] for start in range(0, len(items), size)]


def _run_batch(function: Callable[[Item], Result], batch: Sequence[Item]) -> list[Result]:
    return [function(item) for item in batch]


@dataclass(frozen=True)
class _Job:
    """A batch wrapped up, so that Dask does not search its tuples and strings for tasks."""

    function: Callable[[Any], Any]
    batch: Sequence[Any]


def _run_on_worker(job: _Job) -> list[Any] | InputError:
    try:
        return _run_batch(job.function, job.batch)
    except InputError as error:
        if "no such file" in str(error):
            return InputError(f"on a Dask worker, {error} Every worker must see the files at the same paths.")
        return error


def _wait_for(client: Any, future: Any, address: str) -> list[Any]:
    from concurrent.futures import CancelledError

    from distributed import KilledWorker

    idle = 0
    while idle < _NO_WORKER_SECONDS:
        try:
            try:
                result = future.result(timeout=1)
            except TimeoutError:
                idle = 0 if client.nthreads() else idle + 1
                continue
        except (KilledWorker, CancelledError, OSError, ImportError, RuntimeError) as error:
            raise InputError(
                f"the cluster at {address} could not finish a batch ({type(error).__name__}). Check that the scheduler "
                "is up, and that its workers have this version of iou and enough memory."
            ) from None
        if isinstance(result, InputError):
            raise result
        return result
    raise InputError(f"the cluster at {address} has had no worker for {_NO_WORKER_SECONDS} s. Start one.")
