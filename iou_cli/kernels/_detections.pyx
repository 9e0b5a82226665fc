# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Plain COCO box results into arrays, without a Python object for each number.

Every scanner takes a position and returns the next, or NULL once anything is unexpected; given NULL it returns NULL.
None can pass the NUL that ends a bytes object.
"""

from libc.float cimport LDBL_MANT_DIG
from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport strtod

import numpy as np

ctypedef const char* Text

cdef enum:
    IMAGE = 1
    LABEL = 2
    BOX = 4
    SCORE = 8
    EXACT_POWERS = 23
    SHORTEST_RECORD = 56

cdef double[EXACT_POWERS] POWERS_OF_TEN
for exponent in range(EXACT_POWERS):
    POWERS_OF_TEN[exponent] = float(int("1" + "0" * exponent))


cdef inline Text blanks(Text at) noexcept nogil:
    while at and (at[0] == c' ' or at[0] == c'\n' or at[0] == c'\r' or at[0] == c'\t'):
        at += 1
    return at


cdef inline Text literal(Text at, Text expected) noexcept nogil:
    at = blanks(at)
    while at and expected[0]:
        at = at + 1 if at[0] == expected[0] else NULL
        expected += 1
    return at


cdef inline Text digits(Text at, uint64_t* value) noexcept nogil:
    cdef Text first = at
    cdef uint64_t total = value[0]
    while c'0' <= at[0] <= c'9':
        total = 10 * total + (at[0] - c'0')
        at += 1
    value[0] = total
    return at if at != first else NULL


cdef inline Text whole_number(Text start, int64_t* out) noexcept nogil:
    cdef uint64_t value = 0
    start = blanks(start)
    cdef Text at = digits(start, &value) if start else NULL
    if not at or at - start > 18 or (start[0] == c'0' and at - start > 1):
        return NULL
    out[0] = value
    return at


cdef inline Text number(Text start, double* out) noexcept nogil:
    """Correctly rounded, as Python's float() is."""
    cdef uint64_t value = 0, unused = 0
    cdef Py_ssize_t decimals = 0, length
    cdef long double wide, mirrored
    cdef char* end
    start = blanks(start)
    if not start:
        return NULL
    cdef Text first = start + (start[0] == c'-')
    cdef Text at = digits(first, &value)
    if not at or (first[0] == c'0' and at - first > 1):
        return NULL
    length = at - first - (first[0] == c'0')
    if at[0] == c'.':
        first = at + 1
        at = digits(first, &value)
        if not at:
            return NULL
        decimals = at - first
    if at[0] == c'e' or at[0] == c'E':
        at = digits(at + 1 + (at[1] == c'-' or at[1] == c'+'), &unused)
    elif length + decimals <= 15:  # both operands are exact, so the one division rounds correctly
        out[0] = value / POWERS_OF_TEN[decimals] * (-1 if start[0] == c'-' else 1)
        return at
    elif length + decimals <= 19 and (LDBL_MANT_DIG == 64 or LDBL_MANT_DIG == 113):
        # Rounding twice can only go wrong where the wide quotient lies midway between two doubles.
        wide = <long double>value / <long double>POWERS_OF_TEN[decimals]
        out[0] = <double>wide
        mirrored = wide + (wide - <long double>out[0])
        if mirrored == wide or <long double><double>mirrored != mirrored:
            out[0] *= -1 if start[0] == c'-' else 1
            return at
    out[0] = strtod(start, &end)
    return at if end == at and isfinite(out[0]) else NULL


cdef inline Text record(Text at, int64_t* image, int64_t* label, double* box, double* score) noexcept nogil:
    cdef int seen = 0, field, corner
    for field in range(4):
        at = blanks(literal(at, b"," if field else b"{"))
        if not at or at[0] != c'"':
            return NULL
        if at[1] == c'i':
            at = whole_number(literal(literal(at, b'"image_id"'), b":"), image)
            seen |= IMAGE
        elif at[1] == c'c':
            at = whole_number(literal(literal(at, b'"category_id"'), b":"), label)
            seen |= LABEL
        elif at[1] == c's':
            at = number(literal(literal(at, b'"score"'), b":"), score)
            seen |= SCORE
        else:
            at = literal(literal(at, b'"bbox"'), b":")
            for corner in range(4):
                at = number(literal(at, b"," if corner else b"["), box + corner)
            at = literal(at, b"]")
            seen |= BOX
    return literal(at, b"}") if seen == IMAGE | LABEL | BOX | SCORE else NULL


def scan_detections(bytes data):
    cdef Text start = data, at = start
    # Pages that are never written cost no memory, so the arrays can be as long as the text allows.
    cdef Py_ssize_t room = len(data) // SHORTEST_RECORD + 1, count = 0
    arrays = np.empty(room, np.int64), np.empty(room, np.int64), np.empty((room, 4)), np.empty(room)
    cdef int64_t[::1] images = arrays[0], labels = arrays[1]
    cdef double[:, ::1] boxes = arrays[2]
    cdef double[::1] scores = arrays[3]
    with nogil:
        while at and count < room and (not count or blanks(at)[0] == c','):
            at = record(literal(at, b"," if count else b"["), &images[count], &labels[count], &boxes[count, 0], &scores[count])
            count += 1
        at = blanks(literal(at, b"]"))
    return tuple([array[:count] for array in arrays]) if at == start + len(data) else None
