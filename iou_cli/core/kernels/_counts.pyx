# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Count pairs of 8-bit labels run against run, finding the end of each run a word at a time."""

from libc.stdint cimport int64_t, uint8_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memcpy, memset

import numpy as np

cdef enum:
    BLOCK = 4096  # pixels whose lists of positions stay in the first-level cache


cdef inline uint64_t word(const uint8_t* at) noexcept nogil:
    cdef uint64_t value
    memcpy(&value, at, 8)
    return value


cdef inline void add(int64_t* table, uint8_t* started, uint8_t truth, uint8_t pred, int64_t pixels) noexcept nogil:
    if not started[truth]:  # clearing only the rows in use matters for small images
        started[truth] = True
        memset(table + 256 * truth, 0, 256 * sizeof(int64_t))
    table[256 * truth + pred] += pixels


cdef void tally_block(const uint8_t* truth, const uint8_t* pred, int64_t* table, uint8_t* started) noexcept nogil:
    """Counts BLOCK pixels, and reads one more. Run ends are listed without branching, as no branch could predict them."""
    cdef int[BLOCK] words
    cdef int[BLOCK + 1] lasts
    cdef int changing = 0, runs = 0, previous = -1, i, k, n
    for n in range(BLOCK // 8):
        i = 8 * n
        words[changing] = i
        changing += ((word(truth + i) ^ word(truth + i + 1)) | (word(pred + i) ^ word(pred + i + 1))) != 0
    if changing > BLOCK // 16:  # noise
        for i in range(BLOCK):
            add(table, started, truth[i], pred[i], 1)
        return
    for n in range(changing):
        for k in range(8):
            i = words[n] + k
            lasts[runs] = i
            runs += ((truth[i] ^ truth[i + 1]) | (pred[i] ^ pred[i + 1])) != 0
    lasts[runs] = BLOCK - 1
    for n in range(runs + 1):
        i = lasts[n]
        add(table, started, truth[i], pred[i], i - previous)
        previous = i


cdef void tally(
    const uint8_t* truth, const uint8_t* pred, Py_ssize_t size, int64_t* table, uint8_t* started
) noexcept nogil:
    cdef Py_ssize_t start = 0, i
    while start + BLOCK < size:
        tally_block(truth + start, pred + start, table, started)
        start += BLOCK
    for i in range(start, size):
        add(table, started, truth[i], pred[i], 1)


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
