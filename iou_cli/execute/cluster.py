"""Batches on an existing Dask cluster whose workers share the file system."""

import contextlib
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import CancelledError
from dataclasses import dataclass
from typing import Any

from iou_cli.errors import InputError

_CONNECT_SECONDS = 5
_NO_WORKER_SECONDS = 30


def run_on_cluster(
    address: str, function: Callable[[Any], Any], split: Callable[[int], list[Sequence[Any]]]
) -> Iterator[list[Any]]:
    """Each batch's results, in order. `split` makes the batches for a number of threads."""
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
    with client, _while_it_lives(address):
        jobs = [_Job(function, batch) for batch in split(sum(client.nthreads().values()))]
        for future in client.map(_run_on_worker, jobs, pure=False):
            yield _wait_for(client, future, address)


@dataclass(frozen=True)
class _Job:
    """A batch wrapped up, so that Dask does not search its tuples and strings for tasks."""

    function: Callable[[Any], Any]
    batch: Sequence[Any]


def _run_on_worker(job: _Job) -> list[Any] | InputError:
    try:
        return [job.function(item) for item in job.batch]
    except InputError as error:
        if "no such file" in str(error):
            return InputError(f"on a Dask worker, {error} Every worker must see the files at the same paths.")
        return error


def _wait_for(client: Any, future: Any, address: str) -> list[Any]:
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


@contextlib.contextmanager
def _while_it_lives(address: str) -> Iterator[None]:
    """Dask has several errors for a scheduler that has gone, and some are a bare `Exception`."""
    try:
        yield
    except Exception as error:
        if type(error) is not Exception and not isinstance(
            error, OSError | RuntimeError | AttributeError | CancelledError
        ):
            raise
        raise InputError(
            f"the scheduler at {address} stopped answering. Check that it is running, and run again."
        ) from None
