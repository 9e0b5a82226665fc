# Undo PNG row filters in place, skipping the zeros that make up nearly all of a filtered label map.

from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport abs, calloc, free, malloc
from libc.string cimport memcpy, memmove, memset

from iou_cli.kernels._differences cimport CHUNK, Marked, chunk_differences, keep_marked, list_positions

import numpy as np

from iou_cli.kernels.png import png_samples as pillow_samples
from iou_cli.errors import InputError

# Handing the GIL over and back takes longer than decoding fewer bytes than this.
cdef Py_ssize_t WORTH_RELEASING = 1 << 18


ctypedef struct Row:
    # The filtered bytes, copied out of the way and padded with zeros to whole chunks, and where they are not zero.
    uint8_t* data
    Marked* chunks
    uint32_t* marks
    Py_ssize_t size


cdef inline Py_ssize_t mark_nonzero(Row* row, const uint8_t* source) noexcept nogil:
    """How many marks there are, before a last one at the row's end; -1 for noise."""
    cdef uint8_t[CHUNK] zeros
    cdef Marked* end = row.chunks
    cdef const uint8_t* data = row.data
    cdef Py_ssize_t count, n
    memset(zeros, 0, CHUNK)
    memcpy(row.data, source, row.size)
    for n in range((row.size + CHUNK - 1) // CHUNK):
        end = keep_marked(end, chunk_differences(data + n * CHUNK, zeros), n * CHUNK)
    count = list_positions(row.chunks, end, row.marks, row.size // 8)
    if count >= 0:
        row.marks[count] = row.size
    return count


cdef inline int paeth(int left, int up, int corner) noexcept nogil:
    cdef int from_left = abs(up - corner), from_up = abs(left - corner), from_corner = abs(left + up - 2 * corner)
    cdef int nearer = up if from_up < from_left else left
    cdef int distance = from_up if from_up < from_left else from_left
    return corner if from_corner < distance else nearer


cdef inline void undo_sub(uint8_t* out, Row* row, Py_ssize_t marked, Py_ssize_t step) noexcept nogil:
    """Between two marks, the last pixel repeats."""
    cdef const uint8_t* data = row.data
    cdef Py_ssize_t i = step, n, end, filled
    memcpy(out, data, step)
    if marked < 0:
        for i in range(step, row.size):
            out[i] = data[i] + out[i - step]
    for n in range(marked + 1):
        end = row.marks[n]
        if end < step:
            continue
        if step == 1:
            memset(out + i, out[i - 1], end - i)
        filled = step
        while step > 1 and i < end:  # doubling the stretch that is copied
            memcpy(out + i, out + i - filled, min(filled, end - i))
            i += filled
            filled *= 2
        if n < marked:
            out[end] = data[end] + out[end - step]
        i = end + 1


cdef inline void undo_paeth(uint8_t* out, const uint8_t* above, Row* row, Py_ssize_t marked, Py_ssize_t step) noexcept nogil:
    """While left equals upper-left, Paeth predicts the pixel above. So copy the row above, and mend it at the marks."""
    cdef const uint8_t* data = row.data
    cdef Py_ssize_t size = row.size, i, n = 0, unsettled = 2 * step if marked >= 0 else size
    cdef uint8_t value
    memcpy(out, above, size)
    for i in range(step):
        out[i] += data[i]
    i, value = step, out[0]
    while True:
        while i < min(unsettled, size):
            value = data[i] + paeth(value if step == 1 else out[i - step], above[i], above[i - step])
            out[i] = value
            unsettled = max(unsettled, (i + step + 1) * (value != above[i]))
            i += 1
        while n < marked and row.marks[n] < i:
            n += 1
        if n >= marked:
            return
        i = row.marks[n]
        unsettled, value = i + 1, out[i - 1]


cdef bint unfilter(uint8_t* image, const uint8_t* blank, Row* row, Py_ssize_t height, Py_ssize_t step) noexcept nogil:
    """Rows are packed toward the front as they are decoded, so writing always stays behind reading."""
    cdef Py_ssize_t size = row.size, y, i
    cdef uint8_t* out
    cdef const uint8_t* data
    cdef const uint8_t* above = blank
    cdef uint8_t kind
    for y in range(height):
        out = image + y * size
        kind = out[y]
        data = out + y + 1
        if kind == 0:
            memmove(out, data, size)
        elif kind == 1:
            if step == 1:  # a constant step lets the compiler specialise the commonest case
                undo_sub(out, row, mark_nonzero(row, data), 1)
            else:
                undo_sub(out, row, mark_nonzero(row, data), step)
        elif kind == 2:
            for i in range(size):
                out[i] = data[i] + above[i]
        elif kind == 3:
            for i in range(step):
                out[i] = data[i] + (above[i] >> 1)
            for i in range(step, size):
                out[i] = data[i] + ((out[i - step] + above[i]) >> 1)
        elif kind == 4:
            if step == 1:
                undo_paeth(out, above, row, mark_nonzero(row, data), 1)
            else:
                undo_paeth(out, above, row, mark_nonzero(row, data), step)
        else:
            return False
        above = out
    return True


def png_samples(png):
    """As `png.png_samples`, but it uses up `png.filtered`."""
    if png.interlaced:
        return pillow_samples(png)
    cdef Py_ssize_t height = png.height, width = png.width, depth = png.depth, channels = png.channels
    cdef Py_ssize_t size = (width * channels * depth + 7) // 8, step = max(1, channels * depth // 8)
    cdef uint8_t[::1] image = png.filtered
    cdef bint valid
    if height < 1 or not step <= size < (<int64_t>1 << 32) or image.shape[0] != height * (size + 1):
        raise ValueError("the filtered data does not fit the header")
    cdef uint8_t* blank = <uint8_t*>calloc(size, 1)
    cdef Row row = Row(
        <uint8_t*>calloc(size + CHUNK, 1),
        <Marked*>malloc((size // CHUNK + 2) * sizeof(Marked)),
        <uint32_t*>malloc((size // 8 + 1) * sizeof(uint32_t)),
        size,
    )
    try:
        if not (blank and row.data and row.chunks and row.marks):
            raise MemoryError
        if height * size < WORTH_RELEASING:
            valid = unfilter(&image[0], blank, &row, height, step)
        else:
            with nogil:
                valid = unfilter(&image[0], blank, &row, height, step)
    finally:
        free(blank)
        free(row.data)
        free(row.chunks)
        free(row.marks)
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
