# The Adler-32 checksum with which a PNG's zlib stream ends (RFC 1950), from the "marks" of `_png.pxi`. The twin is
# `has_sound_adler` in `png.py`.
#
# It is fast because zeros add nothing to it, and nearly all of a filtered label map is zeros. A kernel that lists the
# marks anyway thus spares the library a pass over every byte.

from libc.stdint cimport uint8_t, uint32_t, uint64_t

cdef enum:
    ADLER_MODULUS = 65521

ctypedef struct Adler:  # of the filtered bytes so far. It starts as `no_bytes_yet()`.
    uint64_t of_bytes  # the sum of 1 and all the bytes
    uint64_t of_sums  # the sum of what that was after each byte
    bint is_whole  # false once any bytes were left out


cdef inline Adler no_bytes_yet() noexcept nogil:
    return Adler(of_bytes=1, of_sums=0, is_whole=True)


cdef inline void add_to_adler(
    Adler* adler, const uint8_t* stored, Py_ssize_t size, const uint32_t* mark, Py_ssize_t unit
) noexcept nogil:
    """Adds `size` bytes. `mark` leads to their marks, as `mark_content` lists them for this `unit`, or is NULL."""
    if not mark or size >= 1 << 28:  # from which a sum could overflow
        adler.is_whole = False
        return

    cdef uint64_t of_bytes = adler.of_bytes
    cdef uint64_t of_sums = adler.of_sums + of_bytes * size
    cdef Py_ssize_t n, at
    while mark[0] < size:
        for n in range(unit):
            at = mark[0] + n
            of_bytes += stored[at]
            of_sums += stored[at] * (size - at)  # a byte is in the sum after itself, and after every later one
        mark += 1
    adler.of_bytes = of_bytes % ADLER_MODULUS
    adler.of_sums = of_sums % ADLER_MODULUS


cdef inline void add_byte_to_adler(Adler* adler, uint8_t byte) noexcept nogil:
    adler.of_bytes = (adler.of_bytes + byte) % ADLER_MODULUS
    adler.of_sums = (adler.of_sums + adler.of_bytes) % ADLER_MODULUS


cdef bint ends_with_adler(png, Adler adler):
    """Whether a PNG's zlib stream ends with the checksum of its filtered bytes, which have been given to `adler`."""
    if not adler.is_whole:
        from iou_cli.kernels.png import has_sound_adler

        return has_sound_adler(png)
    both_sums = adler.of_sums << 16 | adler.of_bytes
    return png.compressed.endswith(int(both_sums).to_bytes(4, "big"))
