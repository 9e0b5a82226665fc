# cython: language_level=3, boundscheck=False, wraparound=False, cdivision=True
"""Undo PNG row filters in place, skipping the zeros that make up nearly all of a filtered label map."""

from libc.stdint cimport uint8_t, uint64_t
from libc.stdlib cimport abs
from libc.string cimport memcpy, memmove, memset

import numpy as np

from iou_cli.core.kernels.png import png_samples as pillow_samples
from iou_cli.errors import InputError


cdef inline uint64_t word(const uint8_t* at) noexcept nogil:
    cdef uint64_t value
    memcpy(&value, at, 8)
    return value


cdef inline Py_ssize_t zeros_end(const uint8_t* data, Py_ssize_t i, Py_ssize_t size) noexcept nogil:
    while i + 32 <= size and not (word(data + i) | word(data + i + 8) | word(data + i + 16) | word(data + i + 24)):
        i += 32
    while i + 8 <= size and not word(data + i):
        i += 8
    while i < size and not data[i]:
        i += 1
    return i


cdef inline int paeth(int left, int up, int corner) noexcept nogil:
    cdef int from_left = abs(up - corner), from_up = abs(left - corner), from_corner = abs(left + up - 2 * corner)
    cdef int nearer = up if from_up < from_left else left
    cdef int distance = from_up if from_up < from_left else from_left
    return corner if from_corner < distance else nearer


cdef inline bint same_pixel(const uint8_t* a, const uint8_t* b, Py_ssize_t step) noexcept nogil:
    cdef Py_ssize_t i
    for i in range(step):
        if a[i] != b[i]:
            return False
    return True


cdef inline void undo_sub(uint8_t* row, const uint8_t* data, Py_ssize_t size, Py_ssize_t step) noexcept nogil:
    cdef Py_ssize_t i = step, end, filled
    memmove(row, data, step)
    while i < size:
        if i + 8 <= size and not word(data + i):
            end = zeros_end(data, i, size)
            if step == 1:
                memset(row + i, row[i - 1], end - i)
                i = end
            filled = step
            while i < end:  # repeat the last pixel, doubling the stretch that is copied
                memcpy(row + i, row + i - filled, min(filled, end - i))
                i = min(i + filled, end)
                filled *= 2
        else:
            end = min(i + 8, size)
            while i < end:
                row[i] = data[i] + row[i - step]
                i += 1


cdef inline void undo_paeth(
    uint8_t* row, const uint8_t* above, const uint8_t* data, Py_ssize_t size, Py_ssize_t step
) noexcept nogil:
    cdef Py_ssize_t i, end
    for i in range(step):
        row[i] = data[i] + above[i]
    i = step
    while i < size:
        # Once left equals upper-left, Paeth predicts the pixel above, so a span of zeros copies the row above.
        if i + 8 <= size and not word(data + i) and same_pixel(row + i - step, above + i - step, step):
            end = zeros_end(data, i, size)
            memcpy(row + i, above + i, end - i)
            i = end
            if i == size:
                break
        end = min(i + 2, size)
        while i < end:
            row[i] = data[i] + paeth(row[i - step], above[i], above[i - step])
            i += 1


cdef bint unfilter(
    uint8_t* image, const uint8_t* blank_row, Py_ssize_t height, Py_ssize_t size, Py_ssize_t step
) noexcept nogil:
    """Rows are packed toward the front as they are decoded, so writing always stays behind reading."""
    cdef Py_ssize_t y, i
    cdef uint8_t* row
    cdef const uint8_t* data
    cdef const uint8_t* above = blank_row
    cdef uint8_t kind
    for y in range(height):
        row = image + y * size
        kind = row[y]
        data = row + y + 1
        if kind == 0:
            memmove(row, data, size)
        elif kind == 1:
            if step == 1:  # a constant step lets the compiler specialise the commonest case
                undo_sub(row, data, size, 1)
            else:
                undo_sub(row, data, size, step)
        elif kind == 2:
            for i in range(size):
                row[i] = data[i] + above[i]
        elif kind == 3:
            for i in range(step):
                row[i] = data[i] + (above[i] >> 1)
            for i in range(step, size):
                row[i] = data[i] + ((row[i - step] + above[i]) >> 1)
        elif kind == 4:
            if step == 1:
                undo_paeth(row, above, data, size, 1)
            else:
                undo_paeth(row, above, data, size, step)
        else:
            return False
        above = row
    return True


def png_samples(png):
    """As `png.png_samples`, but it uses up `png.filtered`."""
    if png.interlaced:
        return pillow_samples(png)
    cdef Py_ssize_t height = png.height, width = png.width, depth = png.depth, channels = png.channels
    cdef Py_ssize_t size = (width * channels * depth + 7) // 8, step = max(1, channels * depth // 8)
    cdef uint8_t[::1] image = png.filtered
    cdef const uint8_t[::1] blank_row = bytes(size)
    cdef bint valid
    if height < 1 or size < step or image.shape[0] != height * (size + 1):
        raise ValueError("the filtered data does not fit the header")
    with nogil:
        valid = unfilter(&image[0], &blank_row[0], height, size, step)
    if not valid:
        raise InputError("a row of the PNG has an unknown filter, so the file is damaged. Export it again.")
    rows = np.ndarray((height, size), np.uint8, png.filtered)
    if depth == 16:
        return rows.view(">u2").astype(np.uint16)
    if depth == 8:
        return rows if channels == 1 else rows.reshape(height, width, channels)
    spread = (np.arange(256, dtype=np.uint8)[:, None] >> np.arange(8 - depth, -1, -depth, np.int8)) & ((1 << depth) - 1)
    table = spread.astype(np.uint8).view(f"u{8 // depth}").ravel()
    return np.ascontiguousarray(table.take(rows).view(np.uint8)[:, :width])
