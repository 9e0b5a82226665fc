# RGB PNGs straight to runs of one colour, without ever holding all their pixels. The twin is `colour_runs.py`.
# It uses the filters of `_png.pxi`, which explains them, the ids and the table of pairs of `_colours.pxi`, and
# the checksum of `_adler.pxi`.
#
# To NumPy, runs are an (N, 2) int32 array, each row of which is a `ColourRun`. No run passes the end of its row.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t, uint64_t
from libc.string cimport memcpy, memset

from iou_cli.kernels._differences cimport MarkedChunk, append_if_marked, chunk_differences, list_marks

import numpy as np

cdef enum:
    RGB_BYTES = 3
    RGB_CHUNK = 63  # the bytes of the whole pixels in a chunk
    LOW_SEVEN_BITS = 0x7F7F7F  # of each channel of a colour
    TOP_BITS = 0x808080

ctypedef struct ColourRow:  # the one row of pixels that exists at a time
    uint32_t* colours  # with a spare one before the first and after the last
    uint64_t* run_starts  # bit x, of `width` + 1, is set where pixel x differs from the one to its left
    Py_ssize_t width
    bint is_read_below  # by the next row's filter. If not, only the last pixel of each run needs its colour.

ctypedef struct ColourRun:
    int32_t end  # the number of the pixel after it, counted along the rows from 0
    uint32_t colour  # R + 256 G + 65536 B


def png_runs(png, Py_ssize_t most_runs):
    """Gives the runs of a PNG, or None for more than `most_runs`, an unknown filter or a wrong Adler checksum.

    `png` is a `PngPixels` (see `png.py`). Assumes that it is 8-bit RGB and not interlaced; its length is checked.
    It is fast because a row is nearly the row above, and the filters Up and Paeth say where it is not. So it keeps
    one row and the places where its runs start, and only mends them.
    """
    cdef const uint8_t[::1] filtered = png.filtered
    cdef Py_ssize_t height = png.height
    cdef Py_ssize_t width = png.width
    cdef Py_ssize_t row_size = RGB_BYTES * width
    cdef Py_ssize_t row_pitch = row_size + 1  # each row starts with the byte that names its filter
    if not 0 < height * width < 2**29 or filtered.shape[0] != height * row_pitch:  # bytes are numbered in an int32
        raise ValueError("the filtered data does not fit the header")

    # There is room for one more whole row, because the limit is checked only between rows.
    runs = np.empty((most_runs + width, 2), np.int32)
    cdef int32_t[:, ::1] runs_view = runs
    cdef ColourRun* first_run = <ColourRun*>&runs_view[0, 0]
    cdef Py_ssize_t run_count = 0

    cdef RowMemory memory = RowMemory(row_size)
    cdef uint32_t[::1] colours = np.zeros(width + 2, np.uint32)  # with a spare pixel at each end
    cdef uint64_t[::1] run_starts = np.zeros(width // 64 + 1, np.uint64)
    cdef ColourRow row = ColourRow(colours=&colours[1], run_starts=&run_starts[0], width=width, is_read_below=False)
    cdef Adler adler = no_bytes_yet()
    cdef Py_ssize_t y = 0
    with nogil:
        while y < height and run_count <= most_runs:
            row.is_read_below = y + 1 < height and filtered[(y + 1) * row_pitch] >= FILTER_UP
            if not mend_colour_row(row, &filtered[y * row_pitch], &memory.marked, &adler):
                break
            run_count += write_row_runs(first_run + run_count, row, &memory.marked, y * width)
            y += 1

    if y < height or run_count > most_runs or not ends_with_adler(png, adler):
        return None
    return runs[:run_count]


cdef inline bint mend_colour_row(
    ColourRow row, const uint8_t* filtered, MarkedRow* marked, Adler* adler
) noexcept nogil:
    """Makes `row` the one at `filtered`, which starts with the byte of its filter. False if that is unknown."""
    cdef uint8_t row_filter = filtered[0]
    cdef const uint8_t* stored = filtered + 1
    if row_filter > FILTER_PAETH:
        return False

    # Two of the filters need no marks, and may have one at every pixel. Theirs are listed for the checksum, if few.
    cdef bint needs_marks = row_filter != FILTER_NONE and row_filter != FILTER_AVERAGE
    cdef Py_ssize_t most_marks = marked.size if needs_marks else marked.size // BYTES_FOR_A_MARK
    cdef const uint32_t* marks = NULL
    cdef Py_ssize_t mark_count
    if needs_marks or adler.is_whole:
        mark_count = mark_content(marked, stored, RGB_BYTES, most_marks)
        if mark_count >= 0:
            marks = marked.marks
    add_byte_to_adler(adler, row_filter)
    add_to_adler(adler, stored, marked.size, marks, RGB_BYTES)

    if row_filter == FILTER_NONE:
        refill_unfiltered(row, stored, marked)
    elif row_filter == FILTER_SUB:
        refill_sub(row, stored, marks)
    elif row_filter == FILTER_UP:
        mend_colours_up(row, stored, marks)
    elif row_filter == FILTER_AVERAGE:
        mend_colours_average(row, stored)
    else:
        mend_colours_paeth(row, stored, marks)
    return True


cdef inline void refill_unfiltered(ColourRow row, const uint8_t* stored, MarkedRow* marked) noexcept nogil:
    """The stored bytes are the colours, so a run ends at each pixel that differs from the next."""
    cdef uint8_t* padded = marked.stored
    memcpy(padded, stored, marked.size)
    cdef MarkedChunk* chunks_end = marked.chunks
    cdef Py_ssize_t start = 0
    cdef uint64_t marks
    while start < marked.size:
        marks = chunk_differences(padded + start, padded + start + RGB_BYTES)
        chunks_end = append_if_marked(chunks_end, marks_of_units(marks, RGB_BYTES), start)
        start += RGB_CHUNK
    cdef Py_ssize_t mark_count = list_marks(marked.chunks, chunks_end, marked.marks, marked.size)

    forget_run_starts(row)
    cdef Py_ssize_t x = 0
    cdef Py_ssize_t n, end
    for n in range(mark_count):
        end = pixel_of(marked.marks[n]) + 1
        fill_run(row, x, end, three_bytes_at(stored + RGB_BYTES * x))
        x = end
    fill_run(row, x, row.width, 0)  # a last run that no mark ends is black, like the padding


cdef inline void refill_sub(ColourRow row, const uint8_t* stored, const uint32_t* next_mark) noexcept nogil:
    """A run starts at each mark."""
    forget_run_starts(row)
    cdef Py_ssize_t x = pixel_of(next_mark[0])
    cdef Py_ssize_t end
    cdef uint32_t colour = 0
    fill_run(row, 0, x, colour)
    while x < row.width:
        colour = sum_of_colours(colour, three_bytes_at(stored + next_mark[0]))
        next_mark += 1
        end = pixel_of(next_mark[0])
        fill_run(row, x, end, colour)
        x = end


cdef inline void mend_colours_up(ColourRow row, const uint8_t* stored, const uint32_t* next_mark) noexcept nogil:
    """The pixels that change are just the marks."""
    cdef Py_ssize_t x = pixel_of(next_mark[0])
    while x < row.width:
        recolour(row, x, sum_of_colours(row.colours[x], three_bytes_at(stored + next_mark[0])))
        next_mark += 1
        x = pixel_of(next_mark[0])


cdef inline void mend_colours_average(ColourRow row, const uint8_t* stored) noexcept nogil:
    """Pixel by pixel, since encoders seldom choose this filter for a mask."""
    cdef uint32_t left = 0
    cdef uint32_t up, mean
    cdef Py_ssize_t x
    for x in range(row.width):
        up = row.colours[x]
        mean = (left & up) + (((left ^ up) >> 1) & LOW_SEVEN_BITS)  # the bits that both have, and half of the others
        left = sum_of_colours(mean, three_bytes_at(stored + RGB_BYTES * x))
        if left != up:
            recolour(row, x, left)


cdef inline void mend_colours_paeth(ColourRow row, const uint8_t* stored, const uint32_t* next_mark) noexcept nogil:
    """As in `undo_paeth`, pixels change from each mark on, until one comes out as it is above."""
    cdef Py_ssize_t x
    cdef uint32_t left, up, upper_left, stored_pixel, colour
    while pixel_of(next_mark[0]) < row.width:
        x = pixel_of(next_mark[0])
        next_mark += 1
        up = row.colours[x]
        colour = sum_of_colours(up, three_bytes_at(stored + RGB_BYTES * x))  # left is as it was, so `up` is predicted

        while colour != up:
            recolour(row, x, colour)
            x += 1
            if x == row.width:
                return
            left = colour
            upper_left = up
            up = row.colours[x]
            stored_pixel = three_bytes_at(stored + RGB_BYTES * x)
            colour = sum_of_colours(paeth_colour(left, up, upper_left), stored_pixel)
            next_mark += stored_pixel != 0


cdef inline Py_ssize_t pixel_of(uint32_t byte) noexcept nogil:
    """The column of the pixel to which a row's byte belongs."""
    return byte // <uint32_t>RGB_BYTES


cdef inline void recolour(ColourRow row, Py_ssize_t x, uint32_t colour) noexcept nogil:
    """Gives a pixel its new colour, which may start or join a run on either side of it."""
    row.colours[x] = colour
    set_run_start(row, x, colour != row.colours[x - 1])
    set_run_start(row, x + 1, colour != row.colours[x + 1])


cdef inline void fill_run(ColourRow row, Py_ssize_t start, Py_ssize_t end, uint32_t colour) noexcept nogil:
    """Writes a run, which may be empty only at either end of the row."""
    set_run_start(row, start, True)
    cdef Py_ssize_t first = start if row.is_read_below else max(start, end - 1)
    cdef Py_ssize_t x
    for x in range(first, end):
        row.colours[x] = colour


cdef inline void forget_run_starts(ColourRow row) noexcept nogil:
    memset(row.run_starts, 0, (row.width // 64 + 1) * sizeof(uint64_t))


cdef inline void set_run_start(ColourRow row, size_t x, bint starts_a_run) noexcept nogil:
    """Sets or clears bit x, without a branch. `starts_a_run` must be 0 or 1."""
    cdef uint64_t others = row.run_starts[x // 64] & ~(<uint64_t>1 << (x % 64))
    row.run_starts[x // 64] = others | (<uint64_t>starts_a_run << (x % 64))


cdef inline uint32_t paeth_colour(uint32_t left, uint32_t up, uint32_t upper_left) noexcept nogil:
    """`paeth` for each channel. Where only two colours meet, all channels make the same choice."""
    cdef uint32_t prediction = 0
    cdef int shift
    if up == upper_left or up == left:
        return left

    for shift in range(0, 24, 8):
        prediction |= paeth((left >> shift) & 255, (up >> shift) & 255, (upper_left >> shift) & 255) << shift
    return prediction


cdef inline uint32_t sum_of_colours(uint32_t first, uint32_t second) noexcept nogil:
    """Each channel's sum, modulo 256. The top bits are added apart, so that nothing carries into the next channel."""
    cdef uint32_t low_sums = (first & LOW_SEVEN_BITS) + (second & LOW_SEVEN_BITS)
    return low_sums ^ ((first ^ second) & TOP_BITS)


cdef inline Py_ssize_t write_row_runs(
    ColourRun* runs, ColourRow row, MarkedRow* marked, int32_t first_pixel
) noexcept nogil:
    """Writes the runs of a row, and gives their number. `first_pixel` is the number of the row's first pixel."""
    # Each run ends where the next starts. No run ends before the row, and one always ends with it.
    set_run_start(row, 0, False)
    set_run_start(row, row.width, True)

    cdef MarkedChunk* chunks_end = marked.chunks
    cdef Py_ssize_t n
    for n in range(row.width // 64 + 1):
        chunks_end = append_if_marked(chunks_end, row.run_starts[n], 64 * n)

    cdef uint32_t* ends = marked.marks
    cdef Py_ssize_t run_count = list_marks(marked.chunks, chunks_end, ends, row.width)
    for n in range(run_count):
        runs[n] = ColourRun(end=first_pixel + ends[n], colour=row.colours[ends[n] - 1])
    return run_count


def count_run_pairs(const int32_t[:, ::1] truth, const int32_t[:, ::1] pred):
    """Gives the distinct pairs of colours, rising, as three int64 arrays: truth id, predicted id and pixels.

    `truth` and `pred` are the (N, 2) and (M, 2) runs of two images. Assumes that the images have one size, and that no
    run is empty. It is fast because it walks both lists once, in step.
    """
    slots = np.zeros((SLOT_COUNT, 2), np.uint64)
    cdef uint64_t[:, ::1] slots_view = slots
    cdef Slot* table = <Slot*>&slots_view[0, 0]
    cdef Py_ssize_t pair_count = 0

    cdef const ColourRun* truth_runs = <const ColourRun*>&truth[0, 0]
    cdef const ColourRun* pred_runs = <const ColourRun*>&pred[0, 0]
    cdef Py_ssize_t truth_at = 0
    cdef Py_ssize_t pred_at = 0
    cdef int32_t start = 0
    cdef int32_t end

    with nogil:
        while truth_at < truth.shape[0] and pred_at < pred.shape[0] and pair_count < MOST_ID_PAIRS:
            end = min(truth_runs[truth_at].end, pred_runs[pred_at].end)
            pair_count += add_id_pair(table, truth_runs[truth_at].colour, pred_runs[pred_at].colour, end - start)

            # Without a branch: each side whose run ends here goes on to its next.
            truth_at += truth_runs[truth_at].end == end
            pred_at += pred_runs[pred_at].end == end
            start = end

    if pair_count >= MOST_ID_PAIRS:
        from iou_cli.kernels.colour_runs import count_run_pairs as count_with_numpy  # seldom needed

        return count_with_numpy(np.asarray(truth), np.asarray(pred))
    return listed_id_pairs(table)
