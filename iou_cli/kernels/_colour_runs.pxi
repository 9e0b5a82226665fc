# RGB PNGs straight to runs of one colour, without any pixels. `colour_runs.py` describes the arguments.
# It uses `paeth` of _png.pxi, and the table of pairs of _colours.pxi.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy

from iou_cli.kernels._differences cimport CHUNK, Marked, chunk_differences, keep_marked, list_positions

import numpy as np

ctypedef struct Run:
    int32_t end
    uint32_t colour


cdef inline uint32_t unfiltered(uint8_t kind, uint32_t stored, uint32_t left, uint32_t up, uint32_t corner) noexcept nogil:
    """One pixel. Each colour has its three channels in its three low bytes."""
    cdef uint32_t guess = 0
    cdef int shift
    if kind == 1 or (kind == 4 and up == corner):
        guess = left
    elif kind == 2 or (kind == 4 and left == corner):
        guess = up
    elif kind == 3:
        guess = (left & up) + ((left ^ up) >> 1 & 0x7F7F7F)
    elif kind == 4:
        for shift in range(0, 24, 8):
            guess |= paeth(left >> shift & 255, up >> shift & 255, corner >> shift & 255) << shift
    return ((stored & 0x7F7F7F) + (guess & 0x7F7F7F)) ^ ((stored ^ guess) & 0x808080)  # no carry between channels


cdef inline Run* decode_row(
    uint8_t kind, const uint8_t* data, const uint32_t* changes, const Run* above, Run* out, int32_t first, int32_t width
) noexcept nogil:
    """Appends a row's runs after `out`, and gives the last. `changes` lists the bytes that differ in the next pixel."""
    cdef int32_t x = 0, stop
    cdef uint32_t left = 0, corner = 0, stored, colour
    while x < width:
        above += above.end + width - first <= x
        while changes[0] < 3 * <uint32_t>x:
            changes += 1
        stored = data[3 * x] | <uint32_t>data[3 * x + 1] << 8 | <uint32_t>data[3 * x + 2] << 16
        colour = unfiltered(kind, stored, left, above.colour, corner)
        # Until the stored bytes or the row above change, a colour that repeats once goes on repeating.
        stop = min(above.end + width - first, <int32_t>(changes[0] // 3 + 1))
        if unfiltered(kind, stored, colour, above.colour, above.colour) != colour:
            stop = x + 1
        out += (x == 0) | (colour != left)
        out[0] = Run(first + stop, colour)
        x, left, corner = stop, colour, above.colour
    return out


def png_runs(png, Py_ssize_t most):
    cdef const uint8_t[::1] image = png.filtered
    cdef Py_ssize_t height = png.height, width = png.width, size = 3 * width, y = 0, n
    if not 0 < height * width < 2**29 or image.shape[0] != height * (size + 1):
        raise ValueError("the filtered data does not fit the header")
    runs = np.empty((most + width + 1, 2), np.int32)
    cdef int32_t[:, ::1] memory = runs
    cdef uint8_t[::1] row = np.zeros(size + CHUNK + 3, np.uint8)
    cdef uint32_t[::1] changes = np.empty(size + CHUNK + 1, np.uint32)
    cdef uint64_t[:, ::1] chunks = np.empty((size // CHUNK + 2, 2), np.uint64)
    cdef Run* start = <Run*>&memory[0, 0]
    cdef Run* last = start
    cdef Run* above = start
    cdef Run* own
    cdef Marked* end
    start[0] = Run(0, 0)  # the blank row above the image
    with nogil:
        while y < height and last - start <= most and image[y * (size + 1)] <= 4:
            memcpy(&row[0], &image[y * (size + 1) + 1], size)
            end = <Marked*>&chunks[0, 0]
            for n in range((size + CHUNK - 1) // CHUNK):
                end = keep_marked(end, chunk_differences(&row[n * CHUNK], &row[n * CHUNK + 3]), n * CHUNK)
            changes[list_positions(<Marked*>&chunks[0, 0], end, &changes[0], size + CHUNK)] = size
            own = last + 1
            last = decode_row(image[y * (size + 1)], &row[0], &changes[0], above, last, y * width, width)
            above, y = own, y + 1
    return runs[1 : last - start + 1] if y == height and last - start <= most else None


def count_run_pairs(const int32_t[:, ::1] truth, const int32_t[:, ::1] pred):
    slots = np.zeros((SLOTS, 2), np.uint64)
    cdef uint64_t[:, ::1] memory = slots
    cdef Py_ssize_t ours = 0, theirs = 0, pairs = 0
    cdef int32_t start = 0, end
    with nogil:
        while ours < truth.shape[0] and theirs < pred.shape[0] and pairs < MOST_PAIRS:
            end = min(truth[ours, 0], pred[theirs, 0])
            pairs += add_ids(<Slot*>&memory[0, 0], truth[ours, 1], pred[theirs, 1], end - start)
            ours, theirs, start = ours + (truth[ours, 0] == end), theirs + (pred[theirs, 0] == end), end
    if pairs >= MOST_PAIRS:
        from iou_cli.kernels.colour_runs import count_run_pairs as count_any_number

        return count_any_number(np.asarray(truth), np.asarray(pred))
    return _listed_pairs(slots)
