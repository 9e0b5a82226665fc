# COCO's polygons, from their JSON straight to runs of pixels. `polygons.py` describes the arguments.
#
# COCO snaps the vertices to a grid five times finer than the pixels, and steps along each edge on that grid. Where an edge
# steps over the middle of a column, the pixels below change from outside to inside or back. Only those steps are worked
# out here.

from libc.math cimport fabs
from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free, qsort
from libc.string cimport memset

from iou_cli.kernels._buffers cimport Buffer, reserve
from iou_cli.kernels._scanning cimport Text, comma, literal, number

import numpy as np

cdef enum:
    FINE = 5
    MIDDLE = 2  # a column's middle lies between this fine step and the next

ctypedef struct Couple:  # a vertex (x, y), a crossing (column, row), or a run (start, end)
    int32_t first, second

ctypedef struct Couples:
    Buffer buffer
    Py_ssize_t count

ctypedef struct Work:
    Couples vertices, crossings, runs
    Buffer columns, edges
    int64_t height, width


cdef inline Couple* items(Couples* pairs) noexcept nogil:
    return <Couple*>pairs.buffer.data


cdef inline bint room_for(Couples* pairs, Py_ssize_t more) noexcept nogil:
    return reserve(&pairs.buffer, (pairs.count + more) * sizeof(Couple))


cdef inline void append(Couples* pairs, int64_t first, int64_t second) noexcept nogil:
    items(pairs)[pairs.count] = Couple(first, second)
    pairs.count += 1


cdef int by_first_number(const void* a, const void* b) noexcept nogil:
    return ((<int32_t*>a)[0] > (<int32_t*>b)[0]) - ((<int32_t*>a)[0] < (<int32_t*>b)[0])


cdef inline int64_t along(int64_t origin, double slope, int64_t steps) noexcept nogil:
    return <int64_t>(origin + slope * steps + 0.5)


cdef bint cross_columns(Work* work, Couple a, Couple b) noexcept nogil:
    cdef int64_t across = b.first - a.first, down = b.second - a.second, column, middle, step, y
    cdef int64_t first = max(min(a.first, b.first) + FINE - 1 - MIDDLE, 0) // FINE
    cdef int64_t stop = min(max(max(a.first, b.first) + FINE - 1 - MIDDLE, 0) // FINE, work.width)
    if first >= stop:
        return True
    if not room_for(&work.crossings, stop - first):
        return False
    cdef bint is_steep = down * down > across * across
    if (down if is_steep else across) < 0:
        a, across, down = b, -across, -down
    cdef double slope = <double>across / down if is_steep else <double>down / across
    for column in range(first, stop):
        middle = FINE * column + MIDDLE
        if is_steep:  # the last step before the middle: estimated, then put right
            step = min(max(<int64_t>((middle + 0.5 - a.first) / slope), 0), down - 1)
            while step > 0 and (along(a.first, slope, step) > middle) == (across > 0):
                step -= 1
            while step < down - 1 and (along(a.first, slope, step + 1) > middle) != (across > 0):
                step += 1
            y = a.second + step
        else:
            y = along(a.second, slope, middle - a.first + (down < 0))
        append(&work.crossings, column, min(max(y + FINE - 1 - MIDDLE, 0) // FINE, work.height))
    return True


cdef bint fill(Work* work) noexcept nogil:
    """Appends the runs of the polygon in `work.vertices`. Some may be empty, or touch the next."""
    cdef Couple* vertices = items(&work.vertices)
    cdef Py_ssize_t n, at, count, left = work.width, right = 0
    work.crossings.count = 0
    for n in range(work.vertices.count):
        if not cross_columns(work, vertices[n - 1 if n else work.vertices.count - 1], vertices[n]):
            return False
    cdef Couple* crossings = items(&work.crossings)
    count = work.crossings.count
    for n in range(count):
        left, right = min(left, crossings[n].first), max(right, crossings[n].first)
    if not count:
        return True
    if not (reserve(&work.columns, 4 * (right - left + 2)) and reserve(&work.edges, 4 * count) and room_for(&work.runs, count)):
        return False
    # A counting sort by column leaves only a few rows to order in each.
    cdef int32_t* ends = <int32_t*>work.columns.data
    cdef int32_t* edges = <int32_t*>work.edges.data
    memset(ends, 0, 4 * (right - left + 2))
    for n in range(count):
        ends[crossings[n].first - left + 1] += 1
    for n in range(right - left):
        ends[n + 1] += ends[n]
    for n in range(count):
        edges[ends[crossings[n].first - left]] = crossings[n].first * work.height + crossings[n].second
        ends[crossings[n].first - left] += 1
    at = 0
    for n in range(right - left + 1):
        sort_few(edges + at, ends[n] - at)
        at = ends[n]
    for n in range(count // 2):
        append(&work.runs, edges[2 * n], edges[2 * n + 1])
    return True


cdef inline void sort_few(int32_t* values, Py_ssize_t count) noexcept nogil:
    cdef Py_ssize_t n, at
    if count > 32:
        qsort(values, count, sizeof(int32_t), by_first_number)
        return
    for n in range(1, count):
        at = n
        while at and values[at - 1] > values[at]:
            values[at - 1], values[at] = values[at], values[at - 1]
            at -= 1


cdef void unite(Couples* runs, Py_ssize_t first, bint needs_sorting) noexcept nogil:
    """Leaves the runs from `first` on rising, apart and not empty."""
    cdef Couple* run = items(runs)
    cdef Py_ssize_t n, stop = runs.count
    if needs_sorting and stop > first:
        qsort(run + first, stop - first, sizeof(Couple), by_first_number)
    runs.count = first
    for n in range(first, stop):
        if runs.count > first and run[n].first <= run[runs.count - 1].second:
            run[runs.count - 1].second = max(run[runs.count - 1].second, run[n].second)
        elif run[n].first < run[n].second:
            append(runs, run[n].first, run[n].second)


cdef Text polygon(Text at, Work* work, double reach, double longest) noexcept nogil:
    cdef double x = 0, y = 0
    work.vertices.count = 0
    while at and (not work.vertices.count or comma(at)):
        at = number(comma(number(comma(at) if work.vertices.count else literal(at, b"["), &x)), &y)
        if not at or fabs(x) > reach or fabs(y) > reach or not room_for(&work.vertices, 1):
            return NULL
        append(&work.vertices, <int64_t>(FINE * x + 0.5), <int64_t>(FINE * y + 0.5))
    if not at or work.vertices.count < 3 or 2 * work.vertices.count * reach > longest or not fill(work):
        return NULL
    return literal(at, b"]")


def fill_polygons(bytes text, const int64_t[::1] bounds, const int64_t[:, :] sizes, const int64_t[::1] reach, double longest):
    result = np.zeros(sizes.shape[0], bool), np.zeros(sizes.shape[0] + 1, np.int64)
    cdef uint8_t[::1] is_filled = result[0].view(np.uint8)
    cdef int64_t[::1] firsts = result[1]
    cdef Text start = text, at
    cdef Py_ssize_t mask, polygons
    cdef Work work
    memset(&work, 0, sizeof(Work))
    with nogil:
        for mask in range(sizes.shape[0]):
            work.height, work.width = sizes[mask, 0], sizes[mask, 1]
            at, polygons = literal(start + bounds[mask], b"[") if work.height else NULL, 0
            while at and (not polygons or comma(at)):
                at = polygon(comma(at) if polygons else at, &work, reach[mask], longest)
                polygons += 1
            is_filled[mask] = literal(at, b"]") == start + bounds[mask + 1]
            work.runs.count = work.runs.count if is_filled[mask] else firsts[mask]
            unite(&work.runs, firsts[mask], polygons > 1)
            firsts[mask + 1] = work.runs.count
    try:
        runs = np.asarray(<int32_t[:work.runs.count, :2]><int32_t*>items(&work.runs)) if work.runs.count else np.empty((0, 2), np.int32)
        return *result, runs[:, 0].copy(), runs[:, 1].copy()
    finally:
        free(work.vertices.buffer.data)
        free(work.crossings.buffer.data)
        free(work.runs.buffer.data)
        free(work.columns.data)
        free(work.edges.data)
