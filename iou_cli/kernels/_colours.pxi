# Colour masks: the id of each pixel, and counts of pairs of ids. The twin is `colours.py`.
#
# A colour's "id" is R + 256 G + 65536 B. Pairs of ids are counted in a hash table, which `_colour_runs.pxi` uses too.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport qsort

from iou_cli.kernels._differences cimport chunk_differences, lowest_bit

import numpy as np

cdef enum:
    SLOT_BITS = 12
    SLOT_COUNT = 4096  # 2**SLOT_BITS
    MOST_ID_PAIRS = 2048  # Half of the table. Past that the counting is left to NumPy, which takes any number.
    ID_BYTES = 4
    IDS_IN_A_CHUNK = 16  # of the 64 bytes that `chunk_differences` compares

ctypedef struct Slot:  # To NumPy, the table is (SLOT_COUNT, 2) uint64.
    uint64_t pair  # the truth's id in the high 32 bits, and the prediction's in the low
    int64_t pixels  # 0 in an empty slot


def pack_colours(const uint8_t[:, ::1] samples):
    """Gives the id of each pixel, as (N,) uint32.

    `samples` is (N, channels): R, G, B and perhaps an alpha, which is ignored. Assumes at least three channels.
    It is fast because compilers make one load of four neighbouring bytes, though not of three.
    """
    cdef Py_ssize_t pixel_count = samples.shape[0]
    cdef Py_ssize_t channels = samples.shape[1]
    result = np.empty(pixel_count, np.uint32)
    cdef uint32_t[::1] result_view = result
    cdef uint32_t* ids = &result_view[0]
    cdef const uint8_t* pixel = &samples[0, 0]
    cdef Py_ssize_t n

    with nogil:
        for n in range(pixel_count - 1):
            ids[n] = four_bytes_at(pixel) & 0xFFFFFF
            pixel += channels
        if pixel_count:  # the last pixel may have no fourth byte to read
            ids[pixel_count - 1] = three_bytes_at(pixel)
    return result


cdef inline uint32_t three_bytes_at(const uint8_t* at) noexcept nogil:
    """As one number, with the first byte lowest."""
    return at[0] | (<uint32_t>at[1] << 8) | (<uint32_t>at[2] << 16)


cdef inline uint32_t four_bytes_at(const uint8_t* at) noexcept nogil:
    return at[0] | (<uint32_t>at[1] << 8) | (<uint32_t>at[2] << 16) | (<uint32_t>at[3] << 24)


def count_id_pairs(const uint32_t[::1] truth, const uint32_t[::1] pred):
    """Gives the distinct (truth, pred) pairs, rising, as three int64 arrays: truth id, predicted id and pixels.

    `truth` and `pred` are (N,) ids. It assumes nothing more, and checks that the lengths agree.
    It is fast because it touches the table once for each run of equal pairs, and finds their ends a chunk at a time.
    """
    if truth.shape[0] != pred.shape[0]:
        raise ValueError("the arrays differ in length")

    slots = np.zeros((SLOT_COUNT, 2), np.uint64)
    cdef uint64_t[:, ::1] slots_view = slots
    cdef Slot* table = <Slot*>&slots_view[0, 0]
    cdef Py_ssize_t pair_count = 0

    cdef Py_ssize_t pixel_count = truth.shape[0]
    cdef Py_ssize_t chunk_start = 0
    cdef Py_ssize_t run_start = 0
    cdef Py_ssize_t run_last, id_in_chunk
    cdef uint64_t changes  # a bit for each byte of the chunk that differs in the next pixel, on either side

    with nogil:
        while chunk_start + IDS_IN_A_CHUNK < pixel_count and pair_count < MOST_ID_PAIRS:
            changes = chunk_differences(<uint8_t*>&truth[chunk_start], <uint8_t*>&truth[chunk_start + 1])
            changes |= chunk_differences(<uint8_t*>&pred[chunk_start], <uint8_t*>&pred[chunk_start + 1])
            while changes:
                id_in_chunk = lowest_bit(changes) // ID_BYTES
                changes &= ~(<uint64_t>0b1111 << (ID_BYTES * id_in_chunk))  # clears the bits of all that id's bytes
                run_last = chunk_start + id_in_chunk
                pair_count += add_id_pair(table, truth[run_last], pred[run_last], run_last + 1 - run_start)
                run_start = run_last + 1
            chunk_start += IDS_IN_A_CHUNK

        if pair_count < MOST_ID_PAIRS:
            for run_last in range(chunk_start, pixel_count):  # too few for a chunk, so each is taken to end a run
                add_id_pair(table, truth[run_last], pred[run_last], run_last + 1 - run_start)
                run_start = run_last + 1

    if pair_count >= MOST_ID_PAIRS:
        from iou_cli.kernels.counts import count_pairs

        return count_pairs(np.asarray(truth), np.asarray(pred))
    return listed_id_pairs(table)


cdef inline bint add_id_pair(Slot* table, uint32_t truth, uint32_t pred, int64_t pixels) noexcept nogil:
    """Adds `pixels`, which must be above 0, to a pair's count. True if the pair is new. The table must not be full."""
    cdef uint64_t pair = (<uint64_t>truth << 32) | pred

    # Fibonacci hashing: the top bits of the product with 2**64 over the golden ratio.
    cdef Py_ssize_t slot = (pair * <uint64_t>0x9E3779B97F4A7C15ULL) >> (64 - SLOT_BITS)
    while table[slot].pixels and table[slot].pair != pair:  # another pair has it, so try the next
        slot = (slot + 1) % SLOT_COUNT

    table[slot].pair = pair
    table[slot].pixels += pixels
    return table[slot].pixels == pixels


cdef tuple listed_id_pairs(Slot* table):
    """A table's pairs, rising, as three int64 arrays: truth id, predicted id and pixels. It spoils the table."""
    cdef Py_ssize_t pair_count = 0
    cdef Py_ssize_t n
    for n in range(SLOT_COUNT):  # gathers the used slots at the front
        if table[n].pixels:
            table[pair_count] = table[n]
            pair_count += 1
    qsort(table, pair_count, sizeof(Slot), compare_slots)

    result = np.empty((3, pair_count), np.int64)
    cdef int64_t[:, ::1] listed = result
    for n in range(pair_count):
        listed[0, n] = table[n].pair >> 32
        listed[1, n] = <uint32_t>table[n].pair
        listed[2, n] = table[n].pixels
    return result[0], result[1], result[2]


cdef int compare_slots(const void* first, const void* second) noexcept nogil:
    """The order of two slots, for `qsort`."""
    cdef uint64_t first_pair = (<const Slot*>first).pair
    cdef uint64_t second_pair = (<const Slot*>second).pair
    return (first_pair > second_pair) - (first_pair < second_pair)
