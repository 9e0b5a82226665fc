"""Settings for a process that is our own, and ends when its work does. A host program keeps its own."""

import gc
import os


def tune_process() -> None:
    # No command multiplies dense matrices, so BLAS's threads would only spin. No command makes cycles worth finding.
    os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
    gc.disable()
    # Once it has freed a block this large, glibc reuses image buffers instead of faulting in new pages for each.
    bytes(2**24)
