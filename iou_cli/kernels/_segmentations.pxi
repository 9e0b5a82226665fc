# COCO's segmentations, from their JSON straight to the runs that `_masks.pxi` describes, or to their areas and boxes.
# The twin is `segmentations.py`, which says which of them are decoded. It uses `_polygons.pxi` and `_rle_strings.pxi`.

from libc.stdint cimport int32_t, int64_t, uint8_t
from libc.stdlib cimport free
from libc.string cimport memcpy, memset, strchr

from iou_cli.kernels._buffers cimport Buffer, reserve
from iou_cli.kernels._scanning cimport Text, read_whole_number, skip_blanks, skip_comma, skip_literal

import numpy as np

cdef enum:  # what `decode_segmentation` gives in place of a number of runs
    NOT_DECODED = -1
    NO_ROOM_FOR_RUNS = -2

ctypedef struct NewRuns:  # where the current mask's runs go
    int32_t* starts
    int32_t* ends
    Py_ssize_t room  # for so many
    Py_ssize_t count

ctypedef struct StoredCounts:  # where an RLE has its counts
    Text start  # after the bracket or the quote that opens them
    Py_ssize_t length  # of a string, without its escapes
    bint is_list


def measure_segmentations(
    const uint8_t[::1] text, const int64_t[:] text_starts, const int64_t[:] text_ends, const int64_t[:, :] sizes
):
    """Gives which masks were measured, as (N,) bool, and then the areas and boxes of all, as `summarise_runs` does.

    The arguments are those of `decode_segmentations`, and so is what it assumes. It is fast because it makes no runs.
    """
    cdef Py_ssize_t mask_count = sizes.shape[0]
    measured_array = np.zeros(mask_count, bool)
    area_array = np.zeros(mask_count, np.int64)
    corner_array = np.zeros((mask_count, 4))
    cdef uint8_t[::1] is_measured = measured_array.view(np.uint8)
    cdef int64_t[::1] areas = area_array
    cdef double[:, ::1] corners = corner_array

    cdef Py_ssize_t mask, length
    cdef int64_t height, width
    cdef Text start, at
    cdef StoredCounts counts
    cdef Buffer copy = Buffer(NULL, 0)
    with nogil:
        for mask in range(mask_count):
            height = sizes[mask, 0]
            width = sizes[mask, 1]
            length = text_ends[mask] - text_starts[mask]
            start = copy_for_scanning(&copy, &text[text_starts[mask]], length)
            if not start or height == 0:
                continue
            at = read_rle_object(start, height, width, &counts)
            if skip_blanks(at) != start + length or counts.is_list:
                continue
            is_measured[mask] = measure_rle_string(
                <const uint8_t*>counts.start, counts.length, height, width, &areas[mask], &corners[mask, 0]
            )
        free(copy.data)
    return measured_array, area_array, corner_array


def decode_segmentations(
    const uint8_t[::1] text,
    const int64_t[:] text_starts,
    const int64_t[:] text_ends,
    const int64_t[:, :] sizes,
    const int64_t[:] reach,
    double longest,
):
    """Gives which masks were decoded, as (N,) bool, and then the `firsts`, `starts` and `ends` of all.

    Mask n is the JSON in `text[text_starts[n]:text_ends[n]]`, on an image of `sizes[n]` (height, width; 0 if unknown).
    One that is not decoded is left blank, and any bytes are safe to read.

    Assumes that those ranges lie within the text, that `sizes` is (N, 2) and `reach` is (N,), and that an int32 holds
    the number of any pixel, and any coordinate of an accepted polygon on the fine grid.
    It is fast because it makes no Python object for any mask, and holds the GIL only to make room for more runs.
    """
    cdef Py_ssize_t mask_count = sizes.shape[0]
    decoded_array = np.zeros(mask_count, bool)
    first_array = np.zeros(mask_count + 1, np.int64)
    cdef uint8_t[::1] is_decoded = decoded_array.view(np.uint8)
    cdef int64_t[::1] firsts = first_array

    # This is enough for any RLE, and for most polygons. Pages that are never written cost no memory.
    text_length = np.subtract(text_ends, text_starts).sum()
    run_array = np.empty((2, text_length // 2 + 1), np.int32)
    cdef int32_t[:, ::1] runs = run_array

    cdef Py_ssize_t mask = 0
    cdef Py_ssize_t run_count = 0
    cdef Py_ssize_t outcome
    cdef NewRuns new_runs
    cdef Buffer copy = Buffer(NULL, 0)
    cdef Canvas canvas
    memset(&canvas, 0, sizeof(Canvas))
    try:
        with nogil:
            while mask < mask_count:
                canvas.height = sizes[mask, 0]
                canvas.width = sizes[mask, 1]
                new_runs = NewRuns(&runs[0, run_count], &runs[1, run_count], room=runs.shape[1] - run_count, count=0)
                outcome = decode_segmentation(
                    &text[text_starts[mask]],
                    text_ends[mask] - text_starts[mask],
                    &copy,
                    &canvas,
                    reach[mask],
                    longest,
                    &new_runs,
                )
                if outcome == NO_ROOM_FOR_RUNS:
                    with gil:
                        run_array = _with_room_for(run_array[:, :run_count], 2 * (runs.shape[1] + canvas.run_count))
                        runs = run_array
                    continue

                if outcome != NOT_DECODED:
                    is_decoded[mask] = True
                    run_count += outcome
                firsts[mask + 1] = run_count
                mask += 1
        return decoded_array, first_array, run_array[0, :run_count], run_array[1, :run_count]
    finally:
        free(copy.data)
        free_canvas(&canvas)


def _with_room_for(runs, capacity):
    """A (2, capacity) array that begins with the (2, N) starts and ends."""
    grown = np.empty((2, capacity), np.int32)
    grown[:, : runs.shape[1]] = runs
    return grown


cdef Py_ssize_t decode_segmentation(
    const uint8_t* text, Py_ssize_t length, Buffer* copy, Canvas* canvas, double reach, double longest, NewRuns* runs
) noexcept nogil:
    """Writes one mask's runs, and gives their number, NOT_DECODED or NO_ROOM_FOR_RUNS."""
    cdef Text start = copy_for_scanning(copy, text, length)
    if not start or canvas.height == 0:
        return NOT_DECODED

    cdef Text at
    cdef StoredCounts counts
    if skip_literal(start, b"{"):
        if length // 2 > runs.room:  # a run takes two characters at least
            return NO_ROOM_FOR_RUNS
        at = read_rle_object(start, canvas.height, canvas.width, &counts)
        if at and not decode_counts(counts, canvas.height * canvas.width, runs):
            return NOT_DECODED
    else:
        at = fill_mask(canvas, start, reach, longest)
        if at:
            if canvas.run_count > runs.room:
                return NO_ROOM_FOR_RUNS
            runs.count = unite_runs(canvas, runs.starts, runs.ends)

    if skip_blanks(at) != start + length:
        return NOT_DECODED
    return runs.count


cdef inline Text copy_for_scanning(Buffer* copy, const uint8_t* text, Py_ssize_t length) noexcept nogil:
    """The scanners need a NUL at the end, and replace a string's escapes where they stand. NULL without memory."""
    if not reserve(copy, length + 1):
        return NULL
    cdef char* start = <char*>copy.data
    memcpy(start, text, length)
    start[length] = 0
    return start


cdef bint decode_counts(StoredCounts counts, int64_t image_pixels, NewRuns* runs) noexcept nogil:
    """Writes their runs. False unless they are sound, and add up to the image's pixels."""
    if counts.is_list:
        return read_count_list(counts.start, image_pixels, runs) != NULL

    cdef int64_t covered = 0
    cdef const uint8_t* string = <const uint8_t*>counts.start
    runs.count = read_rle_string(string, counts.length, image_pixels, runs.starts, runs.ends, &covered)
    return runs.count != DAMAGED_STRING and covered == image_pixels


# These are scanners, as those of `_scanning.pxd` are: given NULL, or text of another form, they give NULL.

cdef Text read_rle_object(Text at, int64_t height, int64_t width, StoredCounts* counts) noexcept nogil:
    """An object of just this `size` and `counts`, in either order. The counts are found, and not yet read."""
    at = skip_literal(at, b"{")
    cdef Text after_size = skip_size_member(at, height, width)
    if after_size:
        at = read_counts_member(skip_comma(after_size), counts)
    else:
        at = read_counts_member(at, counts)
        at = skip_size_member(skip_comma(at), height, width)
    return skip_literal(at, b"}")


cdef Text skip_size_member(Text at, int64_t height, int64_t width) noexcept nogil:
    """`"size": [height, width]`, with just these numbers."""
    cdef int64_t stated_height = 0
    cdef int64_t stated_width = 0
    at = skip_literal(at, b'"size"')
    at = skip_literal(at, b":")
    at = skip_literal(at, b"[")
    at = read_whole_number(at, &stated_height)
    at = skip_comma(at)
    at = read_whole_number(at, &stated_width)
    if stated_height != height or stated_width != width:
        return NULL
    return skip_literal(at, b"]")


cdef Text read_counts_member(Text at, StoredCounts* counts) noexcept nogil:
    """`"counts": ` and a list or a string."""
    at = skip_literal(at, b'"counts"')
    at = skip_literal(at, b":")
    counts.start = skip_literal(at, b"[")
    counts.is_list = counts.start != NULL
    if counts.is_list:
        return skip_literal(strchr(counts.start, c']'), b"]")

    counts.start = skip_literal(at, b'"')
    if not counts.start:
        return NULL
    return unescape_counts(<char*>counts.start, &counts.length)


cdef Text read_count_list(Text at, int64_t image_pixels, NewRuns* runs) noexcept nogil:
    """The rest of a list that is open: the lengths of background and foreground by turns."""
    cdef int64_t pixel = 0
    cdef int64_t count = 0
    cdef bint is_foreground = False
    cdef Text after_comma
    while True:
        at = read_whole_number(at, &count)
        if not at or count > image_pixels - pixel:
            return NULL
        if is_foreground and count:
            runs.count = add_rle_run(runs.starts, runs.ends, runs.count, pixel, pixel + count)
        pixel += count
        is_foreground = not is_foreground

        after_comma = skip_comma(at)
        if not after_comma:
            break
        at = after_comma

    if pixel != image_pixels:
        return NULL
    return skip_literal(at, b"]")


cdef Text unescape_counts(char* string, Py_ssize_t* length) noexcept nogil:
    """The rest of a string that is open. Its characters are written over its start, and `length` gets their number.

    Only the escapes that can stand for a character of an RLE are read: that of a backslash, and those by a number.
    """
    cdef char* end = strchr(string, c'"')
    if not end:
        return NULL
    cdef char* out = strchr(string, c'\\')
    if not out or out > end:
        length[0] = end - string
        return end + 1

    cdef Text at = out
    while at < end:
        out[0] = at[0]
        if at[0] != c'\\':
            at += 1
        elif at[1] == c'\\':
            at += 2
        else:
            at = read_ascii_escape(at, out)
            if not at:
                return NULL
        out += 1
    length[0] = out - string
    return end + 1


cdef inline Text read_ascii_escape(Text at, char* out) noexcept nogil:
    """A character below 128, as a backslash, a "u" and four hex digits. Go and Gson write "<" and ">" so."""
    at = skip_literal(at, b"\\u00")
    if not at or not c'0' <= at[0] <= c'7':
        return NULL

    cdef char lower_case = at[1] | 32
    if c'0' <= at[1] <= c'9':
        out[0] = 16 * (at[0] - c'0') + at[1] - c'0'
    elif c'a' <= lower_case <= c'f':
        out[0] = 16 * (at[0] - c'0') + lower_case - c'a' + 10
    else:
        return NULL
    return at + 2
