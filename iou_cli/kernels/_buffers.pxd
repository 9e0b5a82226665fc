# Memory that grows while the GIL is released.

from libc.stdlib cimport realloc

ctypedef struct Buffer:
    void* data
    size_t size


cdef inline bint reserve(Buffer* buffer, size_t size) noexcept nogil:
    if size <= buffer.size:
        return True
    cdef void* grown = realloc(buffer.data, 2 * size)
    if grown:
        buffer.data, buffer.size = grown, 2 * size
    return grown != NULL
