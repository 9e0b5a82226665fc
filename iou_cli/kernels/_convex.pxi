# The area that two convex outlines share: one is cut by each edge of the other. `convex.py` describes the arguments.

from libc.stdint cimport int64_t

import numpy as np

cdef enum:
    CUT_CORNERS = 64  # twice what two outlines of 16 corners can give

ctypedef struct Point:
    double x
    double y

ctypedef struct Outlines:
    const Point* vertices
    const int64_t* firsts
    const double* areas


cdef Outlines outlines_of(arrays) except *:
    """The caller keeps the arrays alive."""
    cdef const double[:, ::1] vertices = arrays[0]
    cdef const int64_t[::1] firsts = arrays[1]
    cdef const double[::1] areas = arrays[2]
    return Outlines(<const Point*>&vertices[0, 0], &firsts[0], &areas[0])


cdef double shared_area(const Outlines* a, int64_t row, const Outlines* b, int64_t column) noexcept nogil:
    cdef const Point* ours = a.vertices + a.firsts[row]
    cdef const Point* theirs = b.vertices + b.firsts[column]
    cdef int count = min(a.firsts[row + 1] - a.firsts[row], CUT_CORNERS - 1), edges = b.firsts[column + 1] - b.firsts[column]
    cdef Point[2][CUT_CORNERS + 2] buffers
    cdef Point* corners = buffers[0]
    cdef Point* cut = buffers[1]
    cdef Point start, step
    cdef double side, next_side, share, total = 0, smaller = min(a.areas[row], b.areas[column])
    cdef int n, edge, kept, following
    for n in range(count):  # measured from a corner, so that nothing is lost far from the origin
        corners[n] = Point(ours[n].x - ours[0].x, ours[n].y - ours[0].y)
    for edge in range(edges):
        if count < 3:
            return 0
        following = edge + 1 if edge + 1 < edges else 0
        start = Point(theirs[edge].x - ours[0].x, theirs[edge].y - ours[0].y)
        step = Point(theirs[following].x - ours[0].x - start.x, theirs[following].y - ours[0].y - start.y)
        corners[count], kept = corners[0], 0
        side = step.x * (corners[0].y - start.y) - step.y * (corners[0].x - start.x)
        for n in range(count):
            next_side = step.x * (corners[n + 1].y - start.y) - step.y * (corners[n + 1].x - start.x)
            cut[kept] = corners[n]
            kept += side >= 0
            if (side < 0) != (next_side < 0):
                share = side / (side - next_side)
                cut[kept].x = corners[n].x + share * (corners[n + 1].x - corners[n].x)
                cut[kept].y = corners[n].y + share * (corners[n + 1].y - corners[n].y)
                kept += 1
            side, kept = next_side, min(kept, CUT_CORNERS)
        corners, cut, count = cut, corners, kept
    corners[count] = corners[0]
    for n in range(count):
        total += corners[n].x * corners[n + 1].y - corners[n].y * corners[n + 1].x
    return smaller if total / 2 >= smaller * (1 - 1e-12) else total / 2 if total / 2 > smaller * 1e-12 else 0


def convex_intersections(a, b, const int64_t[::1] rows, const int64_t[::1] columns):
    result = np.empty(rows.shape[0])
    cdef double[::1] shared = result
    cdef Outlines ours = outlines_of(a), theirs = outlines_of(b)
    cdef Py_ssize_t n
    with nogil:
        for n in range(rows.shape[0]):
            shared[n] = shared_area(&ours, rows[n], &theirs, columns[n])
    return result
