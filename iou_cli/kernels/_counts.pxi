# Count pairs of 8-bit labels run against run, finding the ends of runs 64 pixels at a time.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from iou_cli.kernels._differences cimport CHUNK, Marked, chunk_differences, keep_marked, list_positions

import numpy as np

cdef enum:
    CHUNKS = 64  # of a block, whose list of run ends stays in the first-level cache
    MOST_RUNS = 512  # of a block; past that, it is noise and quicker to count pixel by pixel


cdef inline void add(int64_t* table, uint8_t* started, uint8_t truth, uint8_t pred, int64_t pixels) noexcept nogil:
    if not started[truth]:  # clearing only the rows in use matters for small images
        started[truth] = True
        memset(table + 256 * truth, 0, 256 * sizeof(int64_t))
    table[256 * truth + pred] += pixels


cdef void tally_block(
    const uint8_t* truth, const uint8_t* pred, Py_ssize_t size, int64_t* table, uint8_t* started
) noexcept nogil:
    """Counts `size` pixels, in at most CHUNKS whole chunks, and reads one more."""
    cdef Marked[CHUNKS + 1] chunks
    cdef uint32_t[MOST_RUNS + 1] lasts
    cdef Marked* end = chunks
    cdef Py_ssize_t previous = -1, runs, i, n
    cdef uint64_t ends
    for n in range(size // CHUNK):
        i = n * CHUNK
        ends = chunk_differences(truth + i, truth + i + 1) | chunk_differences(pred + i, pred + i + 1)
        end = keep_marked(end, ends, i)
    runs = list_positions(chunks, end, lasts, MOST_RUNS)
    if runs < 0:
        for i in range(size):
            add(table, started, truth[i], pred[i], 1)
        return
    lasts[runs] = size - 1
    for n in range(runs + 1):
        i = lasts[n]
        add(table, started, truth[i], pred[i], i - previous)
        previous = i


cdef void tally(
    const uint8_t* truth, const uint8_t* pred, Py_ssize_t size, int64_t* table, uint8_t* started
) noexcept nogil:
    cdef Py_ssize_t start = 0, block, i
    while start + CHUNK < size:
        block = CHUNK * min(<Py_ssize_t>CHUNKS, (size - start - 1) // CHUNK)
        tally_block(truth + start, pred + start, block, table, started)
        start += block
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
