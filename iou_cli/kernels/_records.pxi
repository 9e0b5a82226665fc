# A JSON list of like records into columns, without a Python object for each value. `records.py` has the details.

from libc.stdint cimport int64_t
from libc.string cimport memcmp, strchr

from iou_cli.kernels._scanning cimport Text, blanks, comma, literal, number, whole_number

import numpy as np

from iou_cli.arrays import encode_as_met, starts_group

cdef enum:
    MOST_KEYS = 64
    DEEPEST = 16

cdef enum Kind:
    WHOLE, NUMBER, LIST, CELL, RAW, SKIP

# For each kind, its code, and the type and count of the numbers that are kept. A text is kept as its start and end.
KINDS = {
    "whole": (WHOLE, np.int64, 1), "number": (NUMBER, np.float64, 1),
    "cell": (CELL, np.int64, 2), "raw": (RAW, np.int64, 2), "skip": (SKIP, np.int64, 1),
}

ctypedef struct Column:
    Kind kind
    Text key
    Py_ssize_t key_length
    Py_ssize_t width
    void* values


cdef Text string(Text at) noexcept nogil:
    at = literal(at, b'"')
    while at and at[0] != c'"':
        if <unsigned char>at[0] < 32:
            return NULL
        if at[0] != c'\\':
            at += 1
        elif at[1] == c'u':
            if at[2] == c'd' or at[2] == c'D':  # perhaps half of a surrogate pair
                return NULL
            at += 2
            for _ in range(4):
                at = at + 1 if at and at[0] and strchr(b"0123456789abcdefABCDEF", at[0]) else NULL
        else:
            at = at + 2 if at[1] and strchr(b'"\\/bfnrt', at[1]) else NULL
    return at + 1 if at else NULL


cdef Text any_value(Text at, int depth) noexcept nogil:
    cdef double unused
    at = blanks(at)
    if not at or depth > DEEPEST:
        return NULL
    cdef char first = at[0]
    if first == c'"':
        return string(at)
    if first == c't' or first == c'f' or first == c'n':
        return literal(at, b"true") if first == c't' else literal(at, b"false") if first == c'f' else literal(at, b"null")
    if first != c'[' and first != c'{':
        return number(at, &unused)
    at = blanks(at + 1)
    cdef bint has_more = at[0] != c']' and at[0] != c'}'
    while has_more:
        at = any_value(literal(string(at), b":") if first == c'{' else at, depth + 1)
        has_more = comma(at) != NULL
        at = comma(at) if has_more else at
    return literal(at, b"]") if first == c'[' else literal(at, b"}")


cdef inline Text field(Text start, Text at, Column* column, Py_ssize_t row) noexcept nogil:
    cdef int64_t* span
    cdef int64_t* above
    cdef Py_ssize_t n
    if column.kind == WHOLE:
        return whole_number(at, <int64_t*>column.values + row)
    if column.kind == NUMBER:
        return number(at, <double*>column.values + row)
    if column.kind == LIST:
        for n in range(column.width):
            at = number(comma(at) if n else literal(at, b"["), <double*>column.values + column.width * row + n)
        return literal(at, b"]")
    cdef Text begin = blanks(at)
    at = any_value(begin, 0)
    if at and column.kind != SKIP:
        span = <int64_t*>column.values + 2 * row
        span[0], span[1] = begin - start, at - start
        above = span - 2 if row else span
        if above[1] - above[0] == at - begin and memcmp(start + above[0], begin, at - begin) == 0:
            span[0], span[1] = above[0], above[1]  # so that a repeated name is decoded once
    return at


def scan_records(bytes data, dict kinds):
    import msgspec

    cdef Text start = data, at = start, end = start + len(data)
    cdef Column[MOST_KEYS] columns
    cdef Py_ssize_t n, width = len(kinds), count = 0
    if not 0 < width <= MOST_KEYS:
        return None
    keys = [msgspec.json.encode(key) for key in kinds]
    # Pages that are never written cost no memory, so the arrays can be as long as the text allows.
    codes, types, sizes = zip(*[KINDS.get(kind, (LIST, np.float64, kind)) for kind in kinds.values()])
    cdef Py_ssize_t room = len(data) // sum([len(key) + 1 + size for key, size in zip(keys, sizes)]) + 1
    arrays = [np.empty((room, size), own) for own, size in zip(types, sizes)]
    for n in range(width):
        columns[n] = Column(codes[n], keys[n], len(keys[n]), sizes[n], <void*><size_t>arrays[n].ctypes.data)
    with nogil:
        while at and count < room and (not count or comma(at)):
            at = comma(at) if count else literal(at, b"[")
            for n in range(width):
                at = blanks(comma(at) if n else literal(at, b"{"))
                if not at or end - at < columns[n].key_length or memcmp(at, columns[n].key, columns[n].key_length):
                    at = NULL
                    break
                at = field(start, literal(at + columns[n].key_length, b":"), &columns[n], count)
            at = literal(at, b"}")
            count += 1
        at = blanks(literal(at, b"]"))
    if at != end:
        return None
    return [_finished(kind, array[:count], memoryview(data)) for kind, array in zip(kinds.values(), arrays)]


def _finished(kind, array, text):
    import msgspec

    if kind == "whole":
        values, codes = encode_as_met(array[:, 0])
        return values.tolist(), codes
    if kind == "cell":
        is_new = starts_group(array[:, 0])
        cells = b",".join([text[begin:end] for begin, end in array[is_new].tolist()])
        return msgspec.json.decode(b"[" + cells + b"]"), np.cumsum(is_new) - 1
    if kind == "raw":
        return [msgspec.Raw(text[begin:end]) for begin, end in array.tolist()]
    return None if kind == "skip" else array[:, 0] if kind == "number" else array
