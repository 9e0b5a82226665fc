# cython: language_level=3, cdivision=True
# Pieces of JSON. Every scanner takes a position and returns the next, or NULL once anything is unexpected; given NULL
# it returns NULL. None can pass the NUL that ends a bytes object.

from libc.float cimport LDBL_MANT_DIG
from libc.math cimport isfinite
from libc.stdint cimport int64_t, uint64_t
from libc.stdlib cimport strtod

ctypedef const char* Text

cdef extern from *:
    """
    static const double POWERS_OF_TEN[] = {
        1e0, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18, 1e19};
    """
    const double* POWERS_OF_TEN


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


cdef inline Text comma(Text at) noexcept nogil:
    return literal(at, b",")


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
        out[0] = <double><int64_t>value / POWERS_OF_TEN[decimals] * (-1 if start[0] == c'-' else 1)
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
