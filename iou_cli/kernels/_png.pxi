# Undoes the row filters of a PNG, in place. The twin is `png.py`.
#
# Each row of a PNG is a byte that names a filter, and then the row's bytes, each less a prediction, modulo 256. The
# prediction is made from the same byte of the pixels to the left, above and to the upper left, which are 0 outside the
# image. "Filtering" in the PNG specification has the details.
#
# It is fast because nearly all of a filtered label map is zeros. The two filters that must go byte by byte, Sub and
# Paeth, work only at the "marks", which are the bytes that are not zero, and copy in between.

from libc.stdint cimport int64_t, uint8_t, uint32_t, uint64_t
from libc.stdlib cimport abs, calloc, free, malloc
from libc.string cimport memcpy, memmove, memset

from iou_cli.kernels._differences cimport (
    CHUNK,
    MarkedChunk,
    append_if_marked,
    chunk_differences,
    chunk_has_content,
    list_marks,
)

import numpy as np

from iou_cli.errors import InputError

cdef enum:  # the filters, and what each predicts
    FILTER_NONE = 0  # zero
    FILTER_SUB = 1  # left
    FILTER_UP = 2  # above
    FILTER_AVERAGE = 3  # the mean of left and above, rounded down
    FILTER_PAETH = 4  # see `paeth`

cdef enum:
    BYTES_FOR_A_MARK = 8  # A row with more than one mark in this many bytes is noise, and is done byte by byte.
    WORTH_RELEASING = 1 << 18  # Handing the GIL over and back takes longer than decoding fewer bytes than this.
    ROW_PADDING = 128  # bytes: enough to read a whole chunk from a row's last pixel, or from the one after it

ctypedef struct MarkedRow:
    uint8_t* stored  # room to copy the filtered bytes out of the way, padded with zeros
    MarkedChunk* chunks
    uint32_t* marks  # their positions, rising, and then `size`
    Py_ssize_t size  # in bytes


cdef class RowMemory:
    """All that it takes to decode rows of `size` bytes, one after another."""

    cdef MarkedRow marked
    cdef uint8_t* above  # a decoded row, which starts as zeros; its ROW_PADDING further bytes stay so
    cdef uint8_t* current  # another

    def __cinit__(self, Py_ssize_t size):
        self.marked = MarkedRow(
            stored=<uint8_t*>calloc(size + ROW_PADDING, 1),
            chunks=<MarkedChunk*>malloc((size // (CHUNK - 1) + 3) * sizeof(MarkedChunk)),  # they may overlap by a byte
            marks=<uint32_t*>malloc((size + 1) * sizeof(uint32_t)),
            size=size,
        )
        self.above = <uint8_t*>calloc(size + ROW_PADDING, 1)
        self.current = <uint8_t*>calloc(size + ROW_PADDING, 1)
        if not (self.marked.stored and self.marked.chunks and self.marked.marks and self.above and self.current):
            raise MemoryError

    def __dealloc__(self):
        free(self.marked.stored)
        free(self.marked.chunks)
        free(self.marked.marks)
        free(self.above)
        free(self.current)


def png_samples(png):
    """Gives the stored samples: (height, width), or (height, width, channels) for more than one channel.

    `png` is a `PngPixels` (see `png.py`), whose `filtered` is overwritten, and may become the result's memory.
    Assumes a depth of 1, 2, 4, 8 or 16 bits, and one channel at any depth but 8. The data's length is checked.
    """
    if png.interlaced:
        from iou_cli.kernels.png import png_samples as pillow_samples

        return pillow_samples(png)

    cdef Py_ssize_t height = png.height
    cdef Py_ssize_t width = png.width
    cdef Py_ssize_t depth = png.depth
    cdef Py_ssize_t channels = png.channels
    cdef Py_ssize_t row_size = (width * channels * depth + 7) // 8
    cdef Py_ssize_t pixel_size = max(1, channels * depth // 8)  # how many bytes back "left" is
    cdef uint8_t[::1] image = png.filtered
    if height < 1 or not pixel_size <= row_size < (<int64_t>1 << 32) or image.shape[0] != height * (row_size + 1):
        raise ValueError("the filtered data does not fit the header")

    unfilter_image(&image[0], height, row_size, pixel_size)

    rows = np.ndarray((height, row_size), np.uint8, png.filtered)
    if depth == 16:
        return rows.view(">u2").astype(np.uint16)
    if depth < 8:
        return _unpacked_samples(rows, depth, width)
    if channels == 1:
        return rows
    return rows.reshape(height, width, channels)


def _unpacked_samples(rows, Py_ssize_t depth, Py_ssize_t width):
    """(height, width) uint8 from rows whose bytes each hold several samples of `depth` bits, the first one highest."""
    every_byte = np.arange(256, dtype=np.uint8)
    shifts = np.arange(8 - depth, -1, -depth, np.int8)
    samples_of_byte = (every_byte[:, None] >> shifts) & ((1 << depth) - 1)

    # With a byte's samples seen as one wide integer, one look-up fetches them all.
    table = samples_of_byte.astype(np.uint8).view(f"u{8 // depth}").ravel()
    padded_rows = table.take(rows).view(np.uint8)
    return np.ascontiguousarray(padded_rows[:, :width])


cdef unfilter_image(uint8_t* image, Py_ssize_t height, Py_ssize_t row_size, Py_ssize_t pixel_size):
    """Runs `unfilter_rows` with the memory that it needs, and raises if the image is damaged."""
    cdef RowMemory memory = RowMemory(row_size)
    cdef bint is_sound
    if height * row_size < WORTH_RELEASING:
        is_sound = unfilter_rows(image, memory.above, &memory.marked, height, pixel_size)
    else:
        with nogil:
            is_sound = unfilter_rows(image, memory.above, &memory.marked, height, pixel_size)

    if not is_sound:
        from iou_cli.kernels.png import UNKNOWN_FILTER

        raise InputError(UNKNOWN_FILTER)


cdef bint unfilter_rows(
    uint8_t* image, const uint8_t* blank_row, MarkedRow* row, Py_ssize_t height, Py_ssize_t pixel_size
) noexcept nogil:
    """Leaves the decoded rows end to end at the front of `image`. False if a row has an unknown filter.

    Each row loses the byte of its filter, so writing always stays behind reading.
    """
    cdef Py_ssize_t size = row.size
    cdef const uint8_t* above = blank_row
    cdef uint8_t* out
    cdef Py_ssize_t y

    for y in range(height):
        out = image + y * size
        if not unfilter_row(out, image + y * (size + 1), above, row, pixel_size):
            return False
        above = out
    return True


cdef inline bint unfilter_row(
    uint8_t* out, const uint8_t* filtered, const uint8_t* above, MarkedRow* row, Py_ssize_t pixel_size
) noexcept nogil:
    """Decodes into `out` the row at `filtered`, which starts with the byte of its filter. False if that is unknown."""
    cdef Py_ssize_t size = row.size
    cdef uint8_t row_filter = filtered[0]
    cdef const uint8_t* stored = filtered + 1
    cdef Py_ssize_t at, mark_count

    if row_filter == FILTER_NONE:
        memmove(out, stored, size)
    elif row_filter == FILTER_SUB:
        mark_count = copy_and_mark(row, stored)
        if pixel_size == 1:  # a constant lets the compiler specialise the commonest case
            undo_sub(out, row, mark_count, 1)
        else:
            undo_sub(out, row, mark_count, pixel_size)
    elif row_filter == FILTER_UP:
        for at in range(size):
            out[at] = stored[at] + above[at]
    elif row_filter == FILTER_AVERAGE:
        for at in range(pixel_size):
            out[at] = stored[at] + (above[at] >> 1)
        for at in range(pixel_size, size):
            out[at] = stored[at] + ((out[at - pixel_size] + above[at]) >> 1)
    elif row_filter == FILTER_PAETH:
        mark_count = copy_and_mark(row, stored)
        if pixel_size == 1:
            undo_paeth(out, above, row, mark_count, 1)
        else:
            undo_paeth(out, above, row, mark_count, pixel_size)
    else:
        return False
    return True


cdef inline Py_ssize_t copy_and_mark(MarkedRow* row, const uint8_t* source) noexcept nogil:
    """Fills `row` from the filtered bytes at `source`. Gives the number of marks, or -1 for a row of noise."""
    memcpy(row.stored, source, row.size)
    return mark_content(row, row.stored, 1, row.size // BYTES_FOR_A_MARK)


cdef inline Py_ssize_t mark_content(
    MarkedRow* row, const uint8_t* stored, Py_ssize_t unit, Py_ssize_t most
) noexcept nogil:
    """Sets `row.marks` to the starts of the units that are not all zeros, among the `row.size` bytes at `stored`.

    A unit is 1 byte, or the 3 of an RGB pixel. Gives the number of marks, or -1 if there are more than `most`.
    """
    cdef uint8_t[CHUNK] zeros
    memset(zeros, 0, CHUNK)

    # Chunks are read more quickly from addresses that are multiples of their size, so a short one comes first.
    cdef Py_ssize_t size = row.size
    cdef Py_ssize_t start = 0
    cdef MarkedChunk* chunks_end = row.chunks
    cdef uint64_t marks
    if unit == 1 and size >= CHUNK:
        start = (CHUNK - <size_t>stored % CHUNK) % CHUNK
        marks = chunk_differences(stored, zeros)
        marks &= (<uint64_t>1 << start) - 1  # keeps those before `start`
        chunks_end = append_if_marked(chunks_end, marks, 0)

    # Most chunks are blank, so a quick pass notes the others without a branch.
    cdef uint32_t* starts = row.marks  # borrowed until the marks are listed
    cdef Py_ssize_t start_count = 0
    while start <= size - CHUNK:
        starts[start_count] = start
        start_count += chunk_has_content(stored + start)
        start += CHUNK - CHUNK % unit

    cdef Py_ssize_t n
    for n in range(start_count):
        marks = chunk_differences(stored + starts[n], zeros)
        chunks_end = append_if_marked(chunks_end, marks_of_units(marks, unit), starts[n])

    cdef uint8_t[CHUNK] rest  # less than a chunk, padded so that nothing past the row is read
    if start < size:
        memset(rest, 0, CHUNK)
        memcpy(rest, stored + start, size - start)
        chunks_end = append_if_marked(chunks_end, marks_of_units(chunk_differences(rest, zeros), unit), start)

    cdef Py_ssize_t mark_count = list_marks(row.chunks, chunks_end, row.marks, most)
    if mark_count >= 0:
        row.marks[mark_count] = size
    return mark_count


cdef inline uint64_t marks_of_units(uint64_t marks, Py_ssize_t unit) noexcept nogil:
    """A chunk's marks, each moved to the first byte of its unit of 1 or 3 bytes. Only whole units count."""
    cdef uint64_t every_third_bit = 0x1249249249249249ULL
    if unit == 1:
        return marks
    return (marks | marks >> 1 | marks >> 2) & every_third_bit


cdef inline void undo_sub(uint8_t* out, MarkedRow* row, Py_ssize_t mark_count, Py_ssize_t pixel_size) noexcept nogil:
    """Between two marks, the last pixel repeats."""
    cdef const uint8_t* stored = row.stored
    cdef Py_ssize_t at
    memcpy(out, stored, pixel_size)  # the first pixel has nothing to its left
    if mark_count < 0:
        for at in range(pixel_size, row.size):
            out[at] = stored[at] + out[at - pixel_size]
        return

    cdef Py_ssize_t n, mark
    at = pixel_size
    for n in range(mark_count + 1):  # the last is the row's end
        mark = row.marks[n]
        if mark < pixel_size:
            continue
        repeat_pixel(out, at, mark, pixel_size)
        if n < mark_count:
            out[mark] = stored[mark] + out[mark - pixel_size]
        at = mark + 1


cdef inline void repeat_pixel(uint8_t* out, Py_ssize_t at, Py_ssize_t end, Py_ssize_t pixel_size) noexcept nogil:
    """Fills out[at:end] by repeating the `pixel_size` bytes before it."""
    if pixel_size == 1:
        memset(out + at, out[at - 1], end - at)
        return

    cdef Py_ssize_t repeated = pixel_size  # each copy doubles the stretch that there is to copy from
    while at < end:
        memcpy(out + at, out + at - repeated, min(repeated, end - at))
        at += repeated
        repeated *= 2


cdef inline void undo_paeth(
    uint8_t* out, const uint8_t* above, MarkedRow* row, Py_ssize_t mark_count, Py_ssize_t pixel_size
) noexcept nogil:
    """While left equals upper left, Paeth predicts the pixel above. So copy the row above, and mend it at the marks.

    A byte that differs from the one above upsets the prediction one pixel on, so the mending goes on until a whole
    pixel has come out as it is above.
    """
    cdef const uint8_t* stored = row.stored
    cdef Py_ssize_t size = row.size
    cdef Py_ssize_t at
    memcpy(out, above, size)
    for at in range(pixel_size):
        out[at] += stored[at]

    cdef Py_ssize_t mend_until = 2 * pixel_size if mark_count >= 0 else size
    cdef Py_ssize_t next_mark = 0
    cdef uint8_t latest = out[0]  # the byte before `at`, kept at hand because reading it back is slower
    cdef uint8_t left
    at = pixel_size
    while True:
        while at < min(mend_until, size):
            left = latest if pixel_size == 1 else out[at - pixel_size]
            latest = stored[at] + paeth(left, above[at], above[at - pixel_size])
            out[at] = latest
            mend_until = max(mend_until, (at + pixel_size + 1) * (latest != above[at]))  # a product, and no branch
            at += 1

        while next_mark < mark_count and row.marks[next_mark] < at:
            next_mark += 1
        if next_mark >= mark_count:
            return
        at = row.marks[next_mark]
        mend_until = at + 1
        latest = out[at - 1]


cdef inline int paeth(int left, int up, int upper_left) noexcept nogil:
    """Whichever of the three is nearest to left + up - upper_left; the first of equals.

    It is written as choices between values, which need no branch.
    """
    cdef int from_left = abs(up - upper_left)
    cdef int from_up = abs(left - upper_left)
    cdef int from_upper_left = abs(left + up - 2 * upper_left)
    cdef int nearer = up if from_up < from_left else left
    cdef int distance = from_up if from_up < from_left else from_left
    return upper_left if from_upper_left < distance else nearer
