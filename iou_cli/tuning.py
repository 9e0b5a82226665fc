"""Settings for a process that is our own, and ends when its work does. A host program keeps its own."""

import contextlib
import gc
import os
import sys

# From glibc's malloc.h.
_M_TRIM_THRESHOLD = -1
_M_MMAP_THRESHOLD = -3
_M_ARENA_MAX = -8

_LARGEST_BLOCK_ON_THE_HEAP = 2**25  # the most that glibc allows
_MOST_FREE_BYTES_KEPT = 2**28

_is_tuned = False


def is_own_process() -> bool:
    return _is_tuned


def tune_process() -> None:
    global _is_tuned
    _is_tuned = True
    # No command multiplies dense matrices, so BLAS's threads would only spin. No command makes cycles worth finding.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    # A thread that returns from a kernel would otherwise wait up to 5 ms for one that runs Python.
    sys.setswitchinterval(0.0005)
    if sys.platform == "linux":
        with contextlib.suppress(AttributeError, ImportError):  # musl has no mallopt, and a minimal Python no ctypes
            _keep_one_heap()


def _keep_one_heap() -> None:
    """Have glibc reuse freed arrays and image buffers.

    Left alone, it hands large blocks back to the system and has each thread fault in its own, 4 KiB at a time. Huge
    pages are not asked for: where a virtual machine gives idle memory back to its host, they cost more than they save.
    Each call is only advice, so none is checked.
    """
    import ctypes

    libc = ctypes.CDLL(None)
    libc.mallopt(_M_ARENA_MAX, 1)
    libc.mallopt(_M_MMAP_THRESHOLD, _LARGEST_BLOCK_ON_THE_HEAP)
    libc.mallopt(_M_TRIM_THRESHOLD, _MOST_FREE_BYTES_KEPT)
