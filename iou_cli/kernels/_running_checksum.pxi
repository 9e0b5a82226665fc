# The CRC-32 of an image, from the pixels in which each row differs from the row above. `_png_counts.pxi` uses it, so
# that it need not write the image out for zlib to read.
#
# Inside zlib, a CRC is a 32-bit "register". It rests on two facts:
#
# 1. Flipping one bit of a row flips a fixed set of bits in the register at the row's end: that bit's "effect". So
#    a row's effect is the XOR of the effects of its set bits, and is quickly mended when a pixel changes.
# 2. The register at a row's start acts as if its four bytes were XORed onto the row's first four.

from libc.stdint cimport uint8_t, uint32_t

from functools import lru_cache

import numpy as np

cdef enum:
    BYTE_BITS = 8
    REGISTER_BYTES = 4

ctypedef struct ForEachBit:  # of a byte, lowest first. The compiler does a loop over these in a few wide steps.
    uint32_t[BYTE_BITS] words

ctypedef struct RunningChecksum:
    const ForEachBit* effects  # (width,), from `_bit_effects`
    ForEachBit[256] set_bits  # for each value of a byte: all ones where it has that bit, and else zero
    ForEachBit row_effect  # of the current row. The XOR of its words is the whole.
    uint32_t crc_register  # at the start of the current row
    Py_ssize_t width


cdef inline uint32_t crc_step(uint32_t crc_register) noexcept nogil:
    """The register after one more bit of zero: a step of the division that defines zlib's CRC."""
    cdef uint32_t polynomial = 0xEDB88320U
    return (crc_register >> 1) ^ (polynomial * (crc_register & 1))


@lru_cache(maxsize=1)  # the images of a data set mostly have one width
def _bit_effects(Py_ssize_t width):
    """(width, 8) uint32: the effect of each bit of each pixel of a row."""
    effect_array = np.empty((width, BYTE_BITS), np.uint32)
    cdef uint32_t[:, ::1] effects = effect_array
    cdef uint32_t effect = 1
    cdef Py_ssize_t x, bit
    for x in reversed(range(width)):  # each earlier bit goes through one more step
        for bit in reversed(range(BYTE_BITS)):
            effect = crc_step(effect)
            effects[x, bit] = effect
    return effect_array


cdef void start_checksum(RunningChecksum* checksum, const uint32_t[:, ::1] effects, uint32_t crc_so_far) noexcept:
    """Starts on a row of zeros. `effects` is from `_bit_effects`, and must outlive the checksum."""
    checksum.effects = <const ForEachBit*>&effects[0, 0]
    checksum.width = effects.shape[0]
    checksum.crc_register = ~crc_so_far

    cdef Py_ssize_t bit, value
    for bit in range(BYTE_BITS):
        checksum.row_effect.words[bit] = 0
        for value in range(256):
            checksum.set_bits[value].words[bit] = 0xFFFFFFFFU if value & (1 << bit) else 0


cdef inline void flip_bits(RunningChecksum* checksum, Py_ssize_t x, uint8_t flipped) noexcept nogil:
    """Notes that these bits of pixel `x` of the current row have changed."""
    cdef ForEachBit effects = checksum.effects[x]
    cdef ForEachBit is_flipped = checksum.set_bits[flipped]
    cdef Py_ssize_t bit
    for bit in range(BYTE_BITS):
        checksum.row_effect.words[bit] ^= effects.words[bit] & is_flipped.words[bit]


cdef inline void end_row(RunningChecksum* checksum) noexcept nogil:
    """Takes the current row into the register. The next row starts as its copy."""
    cdef ForEachBit row_effect = checksum.row_effect
    cdef uint32_t crc_register = checksum.crc_register
    cdef Py_ssize_t x, bit
    for x in range(min(<Py_ssize_t>REGISTER_BYTES, checksum.width)):
        flip_bits(checksum, x, crc_register & 255)
        crc_register >>= BYTE_BITS  # after a row of fewer than four pixels, the rest stays in the register

    for bit in range(BYTE_BITS):
        crc_register ^= checksum.row_effect.words[bit]
    checksum.crc_register = crc_register
    checksum.row_effect = row_effect


cdef inline uint32_t finished_crc(RunningChecksum* checksum) noexcept nogil:
    return ~checksum.crc_register
