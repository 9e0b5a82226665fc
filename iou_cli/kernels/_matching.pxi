# Greedy matching of ranked detections to truths; `matching.py` describes the arguments.

from libc.stdint cimport int64_t, uint8_t

import numpy as np


def match(
    const int64_t[::1] bounds, const int64_t[::1] truth, const double[::1] overlap, group, double threshold,
    const uint8_t[::1] ignored, const uint8_t[::1] reusable,
):
    result = np.empty(len(group), np.int64)
    cdef int64_t[::1] chosen = result
    cdef uint8_t[::1] taken = np.zeros(ignored.shape[0], np.uint8)
    cdef Py_ssize_t detection, candidate, pick
    with nogil:
        for detection in range(chosen.shape[0]):
            pick = -1
            for candidate in range(bounds[detection], bounds[detection + 1]):
                if overlap[candidate] < threshold or taken[truth[candidate]]:
                    continue
                if not ignored[truth[candidate]]:
                    pick = candidate
                    break
                if pick < 0:
                    pick = candidate
            chosen[detection] = pick
            if pick >= 0:
                taken[truth[pick]] = not reusable[truth[pick]]
    return result
