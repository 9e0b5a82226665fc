# Counts the (truth, pred) pairs of two PNGs with a byte for each pixel, and never writes their pixels out. The twin is
# `png_counts.py`. It uses the filters and marks of `_png.pxi`, which explains them, the table of `_counts.pxi`, and
# the checksums of `_adler.pxi` and `_running_checksum.pxi`.
#
# It is fast because a row of a label image is nearly the row above, and the filters Up and Paeth say where it is not.
# So each side keeps one row, and only mends it. The table always counts as if the two rows went on unchanged to the
# bottom of the image. A pixel that changes thus moves the rest of its column from one pair to another.

cimport cython
from libc.stdint cimport int64_t, uint8_t, uint32_t
from libc.stdlib cimport free, malloc
from libc.string cimport memset

from iou_cli.kernels._differences cimport CHUNK, MarkedChunk, append_if_marked, chunk_differences, list_marks

cdef enum:
    # Marks are listed for a "stretch" of whole rows at once, since the end of a short loop is always mispredicted.
    STRETCH_BYTES = 1 << 15

ctypedef struct Mending:  # one side's row of pixels, and all that it takes to count a change to it
    uint8_t* labels
    const uint8_t* other_labels  # the other side's row
    int64_t rows_left  # with this one
    PairTable table
    RunningChecksum* checksum  # of the truth. NULL on the side of the prediction.

ctypedef struct Stretch:  # some filtered rows of one side, each after the byte of its filter
    const uint8_t* rows
    const uint32_t* next_mark  # the first that is not yet used, as a position in `rows`. NULL in a stretch of noise.


def count_png_pairs(truth, pred, uint32_t crc_so_far):
    """Gives the CRC-32 that goes on from `crc_so_far` over the truth's samples, and the pairs as `count_byte_pairs`
    does. None for an unknown filter or a wrong Adler checksum.

    `truth` and `pred` are `PngPixels` (see `png.py`). Assumes that both have one channel of 8 bits and are not
    interlaced. Their lengths are checked. It takes about 60 bytes of memory for each column.
    """
    cdef const uint8_t[::1] truth_image = truth.filtered
    cdef const uint8_t[::1] pred_image = pred.filtered
    cdef Py_ssize_t height = truth.height
    cdef Py_ssize_t width = truth.width
    if height < 1 or not 0 < width < (<int64_t>1 << 31) or truth_image.shape[0] != height * (width + 1):
        raise ValueError("the filtered data does not fit the header")
    if pred.width != width or pred_image.shape[0] != truth_image.shape[0]:
        raise ValueError("the images differ in size")

    cdef PngCounter counter = PngCounter(width)
    effects = _bit_effects(width)
    start_checksum(&counter.checksum, effects, crc_so_far)
    cdef bint is_sound
    with nogil:
        is_sound = counter.count(&truth_image[0], &pred_image[0], height)
    if not is_sound:
        return None
    if not ends_with_adler(truth, counter.true_adler) or not ends_with_adler(pred, counter.predicted_adler):
        return None
    return finished_crc(&counter.checksum), listed_byte_pairs(counter.table, count_used_cells(counter.table))


@cython.final
cdef class PngCounter:
    """The memory and the loop of `count_png_pairs`, for one pair of images."""

    cdef Py_ssize_t width
    cdef Py_ssize_t stretch_rows
    cdef RowMemory true_row, predicted_row  # the `above` of each is that side's labels
    cdef RowMemory true_stretch, predicted_stretch  # for their marks
    cdef uint8_t[BYTE_LABELS] is_row_used
    cdef PairTable table
    cdef RunningChecksum checksum
    cdef Adler true_adler, predicted_adler

    def __cinit__(self, Py_ssize_t width):
        self.width = width
        self.stretch_rows = max(1, STRETCH_BYTES // (width + 1))
        self.true_row = RowMemory(width)
        self.predicted_row = RowMemory(width)
        self.true_stretch = RowMemory(self.stretch_rows * (width + 1))
        self.predicted_stretch = RowMemory(self.stretch_rows * (width + 1))

        self.true_adler = no_bytes_yet()
        self.predicted_adler = no_bytes_yet()

        self.table.is_row_used = self.is_row_used  # Cython starts it as zeros
        self.table.pixels = <int64_t*>malloc(BYTE_LABELS * BYTE_LABELS * sizeof(int64_t))
        if not self.table.pixels:
            raise MemoryError

    def __dealloc__(self):
        free(self.table.pixels)

    cdef bint count(self, const uint8_t* truth_image, const uint8_t* pred_image, Py_ssize_t height) noexcept nogil:
        """Fills the table and the checksums from the two filtered images. False if a row has an unknown filter."""
        cdef uint8_t* true_labels = self.true_row.above
        cdef uint8_t* predicted_labels = self.predicted_row.above
        cdef Mending truth = Mending(true_labels, predicted_labels, height, self.table, &self.checksum)
        cdef Mending pred = Mending(predicted_labels, true_labels, height, self.table, NULL)
        add_byte_pair(self.table, 0, 0, height * self.width)  # both rows start as zeros

        cdef Py_ssize_t row_size = self.width + 1
        cdef Py_ssize_t y = 0
        cdef Py_ssize_t row_count, start, size, n
        cdef Stretch true_rows, predicted_rows
        while y < height:
            row_count = min(self.stretch_rows, height - y)
            start = y * row_size
            size = row_count * row_size
            true_rows = marked_stretch(truth_image + start, size, &self.true_stretch.marked)
            predicted_rows = marked_stretch(pred_image + start, size, &self.predicted_stretch.marked)
            add_to_adler(&self.true_adler, true_rows.rows, size, true_rows.next_mark, 1)
            add_to_adler(&self.predicted_adler, predicted_rows.rows, size, predicted_rows.next_mark, 1)

            for n in range(row_count):
                truth.rows_left = height - y
                pred.rows_left = height - y
                if not mend_row(truth, &true_rows, n * row_size, self.true_row):
                    return False
                if not mend_row(pred, &predicted_rows, n * row_size, self.predicted_row):
                    return False
                end_row(&self.checksum)
                y += 1
        return True


cdef inline Stretch marked_stretch(const uint8_t* rows, Py_ssize_t size, MarkedRow* marked) noexcept nogil:
    """Lists the marks of `size` bytes in `marked`, which must have been made for at least so many."""
    marked.size = size
    if mark_content(marked, rows, 1, size // BYTES_FOR_A_MARK) < 0:
        return Stretch(rows, NULL)
    return Stretch(rows, marked.marks)


cdef inline bint mend_row(Mending row, Stretch* stretch, Py_ssize_t row_start, RowMemory memory) noexcept nogil:
    """Makes `row` the stretch's next, which begins `row_start` bytes into it. False if its filter is unknown."""
    cdef Py_ssize_t width = memory.marked.size
    cdef uint8_t row_filter = stretch.rows[row_start]
    cdef Py_ssize_t first_pixel = row_start + 1
    cdef const uint8_t* stored = stretch.rows + first_pixel
    cdef const uint32_t* next_mark = stretch.next_mark

    # These three filters are not zero, so their own byte is a mark, which is passed over.
    if next_mark and row_filter == FILTER_UP:
        stretch.next_mark = mend_up(row, stored, width, next_mark + 1, first_pixel)
        return True
    if next_mark and row_filter == FILTER_PAETH:
        stretch.next_mark = mend_paeth(row, stored, width, next_mark + 1, first_pixel)
        return True

    if next_mark and row_filter == FILTER_SUB:
        next_mark = paint_sub(memory.current, stored, width, next_mark + 1, first_pixel)
    elif not unfilter_row(memory.current, stretch.rows + row_start, row.labels, &memory.marked, 1):
        return False
    mend_by_comparing(row, memory.current, &memory.marked)

    while next_mark and next_mark[0] < first_pixel + width:
        next_mark += 1
    stretch.next_mark = next_mark
    return True


# These three take a row's filtered bytes and its first mark, from which `first_pixel` is taken off to give a column.
# They give the first mark after the row.

cdef inline const uint32_t* mend_up(
    Mending row, const uint8_t* stored, Py_ssize_t width, const uint32_t* next_mark, Py_ssize_t first_pixel
) noexcept nogil:
    """The pixels that change are just the marks."""
    cdef Py_ssize_t x
    while next_mark[0] < first_pixel + width:
        x = next_mark[0] - first_pixel
        next_mark += 1
        relabel(row, x, row.labels[x] + stored[x])
    return next_mark


cdef inline const uint32_t* mend_paeth(
    Mending row, const uint8_t* stored, Py_ssize_t width, const uint32_t* next_mark, Py_ssize_t first_pixel
) noexcept nogil:
    """As in `undo_paeth`, pixels change from each mark on, until one comes out as it is above."""
    cdef Py_ssize_t x
    cdef uint8_t left, up, upper_left, label
    while next_mark[0] < first_pixel + width:
        x = next_mark[0] - first_pixel
        next_mark += 1
        up = row.labels[x]
        label = up + stored[x]  # left is as it was, so the prediction is the pixel above

        while label != up:
            relabel(row, x, label)
            x += 1
            if x == width:
                return next_mark
            left = label
            upper_left = up
            up = row.labels[x]
            label = stored[x] + (left if up == upper_left else paeth(left, up, upper_left))
            next_mark += stored[x] != 0
    return next_mark


cdef inline const uint32_t* paint_sub(
    uint8_t* out, const uint8_t* stored, Py_ssize_t width, const uint32_t* next_mark, Py_ssize_t first_pixel
) noexcept nogil:
    """Decodes the row into `out`. Between two marks the label stays the same.

    Strokes of one length are quickest. What one paints too far is painted over, or lies in the row's padding.
    """
    cdef Py_ssize_t x = 0
    cdef Py_ssize_t run_end
    cdef uint8_t label = 0
    while True:
        run_end = min(next_mark[0] - first_pixel, width)
        while x < run_end:
            memset(out + x, label, ROW_PADDING)
            x += ROW_PADDING
        if run_end == width:
            memset(out + width, 0, ROW_PADDING)
            return next_mark
        x = run_end
        label += stored[x]
        next_mark += 1


cdef inline void mend_by_comparing(Mending row, const uint8_t* decoded, MarkedRow* marked) noexcept nogil:
    """Makes `row` equal to `decoded`. Both are padded with zeros."""
    cdef MarkedChunk* chunks_end = marked.chunks
    cdef Py_ssize_t chunk, start, n
    for chunk in range((marked.size + CHUNK - 1) // CHUNK):
        start = chunk * CHUNK
        chunks_end = append_if_marked(chunks_end, chunk_differences(decoded + start, row.labels + start), start)

    cdef uint32_t* changes = marked.marks
    for n in range(list_marks(marked.chunks, chunks_end, changes, marked.size)):
        relabel(row, changes[n], decoded[changes[n]])


cdef inline void relabel(Mending row, Py_ssize_t x, uint8_t label) noexcept nogil:
    """Gives a pixel its new label, and moves the rest of its column to the pair that it now has."""
    cdef uint8_t old_label = row.labels[x]
    cdef uint8_t other_label = row.other_labels[x]
    cdef bint is_truth = row.checksum != NULL
    row.labels[x] = label

    # The old pair has been counted before, so only a new true label may need its row of the table cleared.
    if is_truth:
        row.table.pixels[BYTE_LABELS * old_label + other_label] -= row.rows_left
        add_byte_pair(row.table, label, other_label, row.rows_left)
        flip_bits(row.checksum, x, old_label ^ label)
    else:
        row.table.pixels[BYTE_LABELS * other_label + old_label] -= row.rows_left
        row.table.pixels[BYTE_LABELS * other_label + label] += row.rows_left
