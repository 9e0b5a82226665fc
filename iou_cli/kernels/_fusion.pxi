# Weighted box fusion. `fusion.py` describes the arguments. It uses the measures of _boxes.pxi.

from libc.stdint cimport int64_t

import numpy as np


def fuse_clusters(const double[:, ::1] corners, const double[::1] weights, const int64_t[::1] bounds, metric, double threshold):
    cdef Py_ssize_t count = corners.shape[0], group, row, first, cluster, best, clusters = 0, k
    results = np.empty(count, np.int64), np.empty((count, 4))
    cdef int64_t[::1] cluster_of = results[0]
    cdef double[:, ::1] fused = results[1], sums = np.zeros((count, 5))
    cdef Metric measure = METRICS[metric]
    cdef double value, highest, own
    with nogil:
        for group in range(bounds.shape[0] - 1):
            first = clusters
            for row in range(bounds[group], bounds[group + 1]):
                best, highest, own = clusters, threshold, area(&corners[row, 0])
                for cluster in range(first, clusters):
                    value = intersection(&corners[row, 0], &fused[cluster, 0])
                    if value > 0:
                        value = area_overlap(value, own, area(&fused[cluster, 0]), measure)
                        if value > highest:
                            best, highest = cluster, value
                sums[best, 4] += weights[row]
                for k in range(4):
                    sums[best, k] += weights[row] * corners[row, k]
                    fused[best, k] = corners[row, k] if best == clusters else sums[best, k] / sums[best, 4]
                cluster_of[row] = best
                clusters += best == clusters
    return results[0], results[1][:clusters]
