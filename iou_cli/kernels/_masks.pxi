# Loops over the runs of masks. `masks.py` describes the arguments.

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memset

from iou_cli.kernels._buffers cimport Buffer, reserve

import numpy as np

ctypedef fused Pixel:
    int32_t
    int64_t

ctypedef struct Entry:
    int64_t start, end, owner


def summarise_runs(const int64_t[::1] firsts, const Pixel[::1] starts, const Pixel[::1] ends, const int64_t[:] heights):
    result = np.zeros(heights.shape[0], np.int64), np.zeros((heights.shape[0], 4))
    cdef int64_t[::1] areas = result[0]
    cdef double[:, ::1] corners = result[1]
    cdef Py_ssize_t mask, run
    cdef int64_t height, top, bottom, column_start
    with nogil:
        for mask in range(heights.shape[0]):
            if firsts[mask] == firsts[mask + 1]:
                continue
            height = top = heights[mask]
            bottom = 0
            column_start = starts[firsts[mask]] // height * height
            corners[mask, 0], corners[mask, 2] = column_start // height, (ends[firsts[mask + 1] - 1] - 1) // height + 1
            for run in range(firsts[mask], firsts[mask + 1]):
                areas[mask] += ends[run] - starts[run]
                while starts[run] >= column_start + height:
                    column_start += height
                top = 0 if ends[run] > column_start + height else min(top, starts[run] - column_start)
                bottom = min(max(bottom, ends[run] - column_start), height)
            corners[mask, 1], corners[mask, 3] = top, bottom
    return result


cdef inline uint8_t* write_count(uint8_t* out, int64_t value) noexcept nogil:
    cdef int64_t digit
    while True:
        digit, value = value & 31, value >> 5
        if value == (-1 if digit & 16 else 0):
            out[0] = 48 + digit
            return out + 1
        out[0] = 48 + 32 + digit
        out += 1


def encode_runs(const int64_t[::1] firsts, const Pixel[::1] starts, const Pixel[::1] ends, const int64_t[:] pixels):
    cdef uint8_t[::1] text = np.empty(13 * (2 * np.diff(firsts).max(initial=0) + 1), np.uint8)
    cdef uint8_t* out
    cdef Py_ssize_t mask, place, edges
    cdef int64_t edge, previous, count, two_before, one_before
    codes = []
    for mask in range(pixels.shape[0]):
        out, edges = &text[0], 2 * (firsts[mask + 1] - firsts[mask])
        previous = two_before = one_before = 0
        for place in range(edges + 1):
            if place == edges:
                edge = pixels[mask]
            else:
                edge = ends[firsts[mask] + place // 2] if place % 2 else starts[firsts[mask] + place // 2]
            count = edge - previous
            if count or place < edges:
                out = write_count(out, count - two_before if place > 2 else count)
            previous, two_before, one_before = edge, one_before, count
        codes.append((<char*>&text[0])[: out - &text[0]])
    return codes


def decode_runs(bytes text, const int64_t[::1] bounds, const int64_t[:] pixels):
    # A run takes two characters at least. Pages that are never written cost no memory.
    runs = np.zeros(pixels.shape[0] + 1, np.int64), *np.empty((2, len(text) // 2 + 1), np.int32)
    cdef int64_t[::1] firsts = runs[0]
    cdef int32_t[::1] starts = runs[1], ends = runs[2]
    cdef const uint8_t* data = text
    cdef Py_ssize_t mask, at, place, found = 0, faulty = -1
    cdef int64_t digit, count, two_before, one_before, total = 0
    cdef int shift
    with nogil:
        for mask in range(pixels.shape[0]):
            at, place, total, two_before, one_before = bounds[mask], 0, 0, 0, 0
            while at < bounds[mask + 1]:
                count, shift, digit = 0, 0, 32
                while 32 <= digit < 64 and at < bounds[mask + 1] and shift < 30:
                    digit = <int64_t>data[at] - 48
                    count |= (digit & 31) << shift
                    at, shift = at + 1, shift + 5
                count += (two_before if place > 2 else 0) - (((digit >> 4) & 1) << shift)
                if not 0 <= digit < 32 or count < 0:
                    place = 0
                    break
                if place % 2 and count and total + count <= pixels[mask]:
                    if found == firsts[mask] or ends[found - 1] != total:  # otherwise the last run goes on
                        starts[found] = total
                        found += 1
                    ends[found - 1] = total + count
                place, total, two_before, one_before = place + 1, total + count, one_before, count
            firsts[mask + 1] = found
            if not place or total != pixels[mask]:
                faulty = mask
                break
    if faulty >= 0:
        return faulty, total if place else None
    return runs[0], runs[1][:found], runs[2][:found]


def shared_pixels(a, b, rows, columns, pixels):
    kind = np.result_type(a[1], b[1])
    sides = [each for runs in (a, b) for each in (runs[0], runs[1].astype(kind, copy=False), runs[2].astype(kind, copy=False))]
    return _shared_pixels(*sides, *rows, *columns, pixels)


def _shared_pixels(
    const int64_t[::1] a_firsts, const Pixel[::1] a_starts, const Pixel[::1] a_ends,
    const int64_t[::1] b_firsts, const Pixel[::1] b_starts, const Pixel[::1] b_ends,
    const int64_t[::1] a_order, const int64_t[::1] a_bounds, const int64_t[::1] b_order, const int64_t[::1] b_bounds,
    const int64_t[::1] pixels,
):
    """Each group's image is cut into stretches of 2^shift pixels, and b's runs are filed under those that they touch."""
    cdef int64_t[::1] shared = np.zeros(b_firsts.shape[0], np.int64), touched = np.empty(b_firsts.shape[0], np.int64)
    cdef Buffer index = Buffer(NULL, 0), filed = Buffer(NULL, 0), output = Buffer(NULL, 0)
    cdef int64_t* heads
    cdef Entry* entries
    cdef Entry* entry
    cdef int64_t runs, area, stretches, stretch, low, high, length, mask, run, count, found = 0
    cdef Py_ssize_t group, n, k
    cdef int shift
    cdef bint has_memory = True
    with nogil:
        for group in range(pixels.shape[0]):
            runs = area = shift = 0
            for n in range(b_bounds[group], b_bounds[group + 1] if a_bounds[group] < a_bounds[group + 1] else 0):
                for run in range(b_firsts[b_order[n]], b_firsts[b_order[n] + 1]):
                    runs, area = runs + 1, area + b_ends[run] - b_starts[run]
            if not runs:
                continue
            while max(area, pixels[group]) >> shift > runs:  # so there are at most three entries for each run
                shift += 1
            stretches = (pixels[group] >> shift) + 1
            has_memory = reserve(&index, (stretches + 2) * 8) and reserve(&filed, (3 * runs + 1) * sizeof(Entry))
            if not has_memory:
                break
            heads, entries = <int64_t*>index.data, <Entry*>filed.data
            memset(heads, 0, (stretches + 2) * 8)
            for n in range(b_bounds[group], b_bounds[group + 1]):
                for run in range(b_firsts[b_order[n]], b_firsts[b_order[n] + 1]):
                    for stretch in range(<int64_t>b_starts[run] >> shift, ((<int64_t>b_ends[run] - 1) >> shift) + 1):
                        heads[stretch + 2] += 1
            for stretch in range(stretches):
                heads[stretch + 2] += heads[stretch + 1]
            for n in range(b_bounds[group], b_bounds[group + 1]):
                for run in range(b_firsts[b_order[n]], b_firsts[b_order[n] + 1]):
                    for stretch in range(<int64_t>b_starts[run] >> shift, ((<int64_t>b_ends[run] - 1) >> shift) + 1):
                        low, high = max(<int64_t>b_starts[run], stretch << shift), min(<int64_t>b_ends[run], (stretch + 1) << shift)
                        entries[heads[stretch + 1]] = Entry(low, high, b_order[n])
                        heads[stretch + 1] += 1
            for n in range(a_bounds[group], a_bounds[group + 1]):
                mask, count = a_order[n], 0
                for run in range(a_firsts[mask], a_firsts[mask + 1]):
                    low, high = a_starts[run], a_ends[run]
                    for k in range(heads[low >> shift], heads[((high - 1) >> shift) + 1]):
                        entry = entries + k
                        length = max(min(high, entry.end) - max(low, entry.start), 0)
                        touched[count] = entry.owner
                        count += (length > 0) & (shared[entry.owner] == 0)
                        shared[entry.owner] += length
                has_memory = reserve(&output, (found + count) * sizeof(Entry))
                if not has_memory:
                    break
                for k in range(count):
                    (<Entry*>output.data)[found] = Entry(mask, touched[k], shared[touched[k]])
                    shared[touched[k]] = 0
                    found += 1
            if not has_memory:
                break
    try:
        if not has_memory:
            raise MemoryError
        cells = np.frombuffer((<char*>output.data)[: found * sizeof(Entry)] if found else b"", np.int64).reshape(-1, 3)
        return cells[:, 0].copy(), cells[:, 1].copy(), cells[:, 2].copy()
    finally:
        free(index.data)
        free(filed.data)
        free(output.data)
