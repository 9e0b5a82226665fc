# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Count pairs of 8-bit labels run against run, finding the end of each run a word at a time."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

import numpy as np

cdef uint64_t EVERY_BYTE = 0x0101010101010101


cdef inline uint64_t differs(const uint8_t* at, uint64_t expected) noexcept nogil:
    cdef uint64_t value
    memcpy(&value, at, 8)
    return value ^ expected


cdef inline void add(int64_t* table, uint8_t* started, uint8_t truth, uint8_t pred, int64_t pixels) noexcept nogil:
    if not started[truth]:  # clearing only the rows in use matters for small images
        started[truth] = True
        memset(table + 256 * truth, 0, 256 * sizeof(int64_t))
    table[256 * truth + pred] += pixels


cdef void tally(
    const uint8_t* truth, const uint8_t* pred, Py_ssize_t size, int64_t* table, uint8_t* started
) noexcept nogil:
    cdef Py_ssize_t i = 0, start, k
    cdef uint64_t t, p
    while i + 8 <= size:
        start = i
        t = truth[i] * EVERY_BYTE
        p = pred[i] * EVERY_BYTE
        while i + 16 <= size and not (
            differs(truth + i, t) | differs(pred + i, p) | differs(truth + i + 8, t) | differs(pred + i + 8, p)
        ):
            i += 16
        add(table, started, truth[start], pred[start], i - start)
        if i + 16 > size:
            break
        for k in range(i, i + 16):  # the run ends in here; counting each pixel is cheaper than finding where
            add(table, started, truth[k], pred[k], 1)
        i += 16
    for k in range(i, size):
        add(table, started, truth[k], pred[k], 1)


def count_byte_pairs(const uint8_t[::1] truth, const uint8_t[::1] pred):
    if truth.shape[0] != pred.shape[0]:
        raise ValueError("the arrays differ in length")
    cdef uint8_t[256] started
    cdef Py_ssize_t t, p, found = 0
    cdef int64_t[:, ::1] out
    cdef int64_t* table = <int64_t*>malloc(65536 * sizeof(int64_t))
    if not table:
        raise MemoryError
    try:
        with nogil:
            memset(started, 0, 256)
            tally(&truth[0], &pred[0], truth.shape[0], table, started)
            for t in range(256):
                if started[t]:
                    for p in range(256):
                        found += table[256 * t + p] != 0
        out = result = np.empty((3, found), np.int64)
        found = 0
        for t in range(256):
            if started[t]:
                for p in range(256):
                    if table[256 * t + p]:
                        out[0, found], out[1, found], out[2, found] = t, p, table[256 * t + p]
                        found += 1
        return result[0], result[1], result[2]
    finally:
        free(table)
