# Colour masks: the id of each pixel, and counts of pairs of ids. `colours.py` describes the arguments.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t

from iou_cli.kernels._differences cimport chunk_differences, lowest_bit

import numpy as np

from iou_cli.kernels.counts import count_pairs

cdef enum:
    SLOT_BITS = 12
    SLOTS = 4096
    MOST_PAIRS = 2048  # past that, the table is left for NumPy, which takes any number
    IDS_IN_A_CHUNK = 16

ctypedef struct Slot:
    uint64_t pair
    int64_t pixels


def pack_colours(const uint8_t[:, ::1] samples):
    result = np.empty(samples.shape[0], np.uint32)
    cdef uint32_t[::1] ids = result
    cdef Py_ssize_t n, channels = samples.shape[1]
    cdef const uint8_t* at = &samples[0, 0]
    cdef uint32_t* out = &ids[0]
    with nogil:
        # Compilers make one load of four neighbouring bytes, but not of three. The last pixel may have no fourth.
        for n in range(samples.shape[0] - 1):
            out[n] = (at[0] | <uint32_t>at[1] << 8 | <uint32_t>at[2] << 16 | <uint32_t>at[3] << 24) & 0xFFFFFF
            at += channels
        if samples.shape[0]:
            out[samples.shape[0] - 1] = at[0] | <uint32_t>at[1] << 8 | <uint32_t>at[2] << 16
    return result


cdef inline bint add_ids(Slot* table, uint32_t truth, uint32_t pred, int64_t pixels) noexcept nogil:
    """Whether the pair is new."""
    cdef uint64_t pair = <uint64_t>truth << 32 | pred
    cdef Py_ssize_t slot = pair * <uint64_t>0x9E3779B97F4A7C15ULL >> (64 - SLOT_BITS)
    while table[slot].pixels and table[slot].pair != pair:
        slot = (slot + 1) % SLOTS
    table[slot].pair = pair
    table[slot].pixels += pixels
    return table[slot].pixels == pixels


def count_id_pairs(const uint32_t[::1] truth, const uint32_t[::1] pred):
    if truth.shape[0] != pred.shape[0]:
        raise ValueError("the arrays differ in length")
    slots = np.zeros((SLOTS, 2), np.uint64)
    cdef uint64_t[:, ::1] memory = slots
    cdef Slot* table = <Slot*>&memory[0, 0]
    cdef Py_ssize_t size = truth.shape[0], run_start = 0, at = 0, last, pairs = 0
    cdef uint64_t ends
    with nogil:
        while at + IDS_IN_A_CHUNK < size and pairs < MOST_PAIRS:
            ends = chunk_differences(<uint8_t*>&truth[at], <uint8_t*>&truth[at + 1])
            ends |= chunk_differences(<uint8_t*>&pred[at], <uint8_t*>&pred[at + 1])
            while ends:
                last = at + lowest_bit(ends) // 4
                ends &= ~(<uint64_t>15 << 4 * (last - at))
                pairs += add_ids(table, truth[last], pred[last], last + 1 - run_start)
                run_start = last + 1
            at += IDS_IN_A_CHUNK
        for last in range(at, size if pairs < MOST_PAIRS else 0):
            add_ids(table, truth[last], pred[last], last + 1 - run_start)
            run_start = last + 1
    if pairs >= MOST_PAIRS:
        return count_pairs(np.asarray(truth), np.asarray(pred))
    return _listed_pairs(slots)


def _listed_pairs(slots):
    slots = slots.take(np.flatnonzero(slots[:, 1] != 0), axis=0)
    keys, pixels = slots[np.argsort(slots[:, 0])].T
    return (keys >> 32).astype(np.int64), (keys & 0xFFFFFFFF).astype(np.int64), pixels.astype(np.int64)
