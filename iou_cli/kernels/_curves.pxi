# Precision at fixed recalls, one curve at a time. `curves.py` describes the arguments.

from libc.math cimport NAN
from libc.stdint cimport int64_t

import numpy as np


cdef inline double mean(const double* values, Py_ssize_t count) noexcept nogil:
    """Of 8 to 128 values, added in NumPy's order so that the twin gives the same bits."""
    cdef double[8] lanes
    cdef Py_ssize_t n, lane
    for lane in range(8):
        lanes[lane] = values[lane]
    for n in range(1, count // 8):
        for lane in range(8):
            lanes[lane] += values[8 * n + lane]
    cdef double total = ((lanes[0] + lanes[1]) + (lanes[2] + lanes[3])) + ((lanes[4] + lanes[5]) + (lanes[6] + lanes[7]))
    for n in range(count - count % 8, count):
        total += values[n]
    return total / count


def sample_curves(
    curves, const int64_t[::1] weights, const int64_t[::1] miss_weights, const int64_t[::1] truths,
    const double[::1] recall_points, bint keep_samples,
):
    cdef const int64_t[::1] class_bounds = curves.class_bounds, hits = curves.hits, bounds = curves.bounds
    cdef const int64_t[::1] absorbed = curves.absorbed, absorbed_bounds = curves.absorbed_bounds
    cdef Py_ssize_t total = bounds.shape[0] - 1, points = recall_points.shape[0], curve, label, n, other, point, count
    result = np.empty(total), np.empty((total if keep_samples else 1, points))
    cdef double[::1] means = result[0]
    cdef double[:, ::1] samples = result[1]
    cdef double[:, ::1] peaks = np.empty((np.diff(bounds).max(initial=0) + 1, 2))  # recall and precision at each hit
    cdef int64_t[::1] misses_before = np.empty(miss_weights.shape[0] + 1, np.int64)
    cdef int64_t found, no_misses, running = 0
    cdef double best
    cdef double* sampled
    with nogil:
        for n in range(miss_weights.shape[0]):
            misses_before[n] = running
            running += miss_weights[n]
        misses_before[miss_weights.shape[0]] = running
        for curve in range(total):
            label = curve % truths.shape[0]
            found, count, other, no_misses = 0, 0, absorbed_bounds[curve], misses_before[class_bounds[label]]
            for n in range(bounds[curve], bounds[curve + 1] if truths[label] > 0 else 0):
                while other < absorbed_bounds[curve + 1] and absorbed[other] < hits[n]:
                    no_misses += miss_weights[absorbed[other]]
                    other += 1
                found += weights[hits[n]]
                peaks[count, 0] = <double>found / truths[label]
                peaks[count, 1] = <double>found / max(found + misses_before[hits[n]] - no_misses, 1)
                count += found > 0
                no_misses += miss_weights[hits[n]]
            best = 0 if truths[label] > 0 else NAN
            if not count and not keep_samples:
                means[curve] = best
                continue
            sampled = &samples[curve if keep_samples else 0, 0]
            for point in range(points - 1, -1, -1):
                while count and peaks[count - 1, 0] >= recall_points[point]:
                    count -= 1
                    best = max(best, peaks[count, 1])
                sampled[point] = best
            means[curve] = mean(sampled, points)
    return result[0], result[1] if keep_samples else None
