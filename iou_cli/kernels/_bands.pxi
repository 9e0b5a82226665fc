# The boundary bands of two 8-bit label images, a row at a time. `bands.py` describes the arguments.

from libc.stdint cimport uint8_t, uint16_t, uint64_t
from libc.string cimport memset

from iou_cli.kernels._differences cimport CHUNK, chunk_differences, lowest_bit

import numpy as np

ctypedef struct Side:
    uint8_t* row  # of the output, which first holds every pixel's class
    uint8_t* core  # this row's class where it is the same for `reach` pixels each way, and otherwise void
    uint8_t* core_above
    uint16_t* streak  # how many rows above had the same core, up to twice the reach
    Py_ssize_t run_start
    uint8_t label


cdef inline void end_run(Side* side, Py_ssize_t end, Py_ssize_t reach) noexcept nogil:
    memset(side.row + side.run_start, side.label, end - side.run_start)
    if end - side.run_start > 2 * reach:
        memset(side.core + side.run_start + reach, side.label, end - side.run_start - 2 * reach)
    side.run_start = end


cdef inline void meet(Side* sides, Py_ssize_t x, uint8_t truth, uint8_t pred, Py_ssize_t reach, uint8_t blank) noexcept nogil:
    cdef uint8_t[2] labels = [truth, blank if truth == blank else pred]
    cdef int n
    for n in range(2):
        if labels[n] != sides[n].label:
            end_run(sides + n, x, reach)
            sides[n].label = labels[n]


cdef void clear_interior(Side* side, uint8_t* middle_row, Py_ssize_t width, uint16_t needed, uint8_t blank) noexcept nogil:
    """Written without branches, so that the compiler works on many pixels at once."""
    cdef uint8_t* core = side.core
    cdef uint8_t* above = side.core_above
    cdef uint16_t* streak = side.streak
    cdef uint16_t rows
    cdef uint8_t inside
    cdef Py_ssize_t x
    for x in range(width):
        rows = (streak[x] + (streak[x] < needed)) & -<uint16_t>((core[x] == above[x]) & (core[x] != blank))
        streak[x] = rows
        inside = -<uint8_t>(rows == needed)
        middle_row[x] = (middle_row[x] & ~inside) | (blank & inside)
    side.core, side.core_above = above, core


def byte_bands(
    const uint8_t[:, ::1] truth, const uint8_t[:, ::1] pred, const uint8_t[::1] truth_classes,
    const uint8_t[::1] pred_classes, uint16_t reach, uint8_t blank,
):
    cdef Py_ssize_t height = truth.shape[0], width = truth.shape[1], x, y, at, n
    result = np.empty((2, height, width), np.uint8)
    cdef uint8_t[:, :, ::1] bands = result, cores = np.full((2, 2, width), blank, np.uint8)
    cdef uint16_t[:, ::1] streaks = np.zeros((2, width), np.uint16)
    cdef Side[2] sides
    cdef const uint8_t* real
    cdef const uint8_t* found
    cdef uint64_t changes
    for n in range(2):
        sides[n] = Side(NULL, &cores[n, 0, 0], &cores[n, 1, 0], &streaks[n, 0], 0, blank)
    with nogil:
        for y in range(height):
            real, found, x = &truth[y, 0], &pred[y, 0], 1
            for n in range(2):
                sides[n].row, sides[n].run_start = &bands[n, y, 0], 0
                memset(sides[n].core, blank, width)
            meet(sides, 0, truth_classes[real[0]], pred_classes[found[0]], reach, blank)
            while x + CHUNK <= width:
                changes = chunk_differences(real + x, real + x - 1) | chunk_differences(found + x, found + x - 1)
                while changes:
                    at, changes = x + lowest_bit(changes), changes & (changes - 1)
                    meet(sides, at, truth_classes[real[at]], pred_classes[found[at]], reach, blank)
                x += CHUNK
            for at in range(x, width):
                meet(sides, at, truth_classes[real[at]], pred_classes[found[at]], reach, blank)
            for n in range(2):
                end_run(sides + n, width, reach)
                clear_interior(sides + n, &bands[n, max(y - reach, 0), 0], width, 2 * reach, blank)
    return result[0], result[1]
