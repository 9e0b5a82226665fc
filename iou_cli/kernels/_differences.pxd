from libc.stdint cimport uint8_t, uint32_t, uint64_t

cdef extern from "_differences.h" nogil:
    enum: CHUNK
    ctypedef struct Marked:
        pass
    uint64_t chunk_differences(const uint8_t* a, const uint8_t* b)
    Marked* keep_marked(Marked* end, uint64_t bits, Py_ssize_t start)
    Py_ssize_t list_positions(Marked* first, Marked* end, uint32_t* positions, Py_ssize_t most)
    uint32_t lowest_bit(uint64_t bits)
