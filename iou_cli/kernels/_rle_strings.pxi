# COCO's compressed run-length strings, to and from the runs that `_masks.pxi` describes.
# The twin is `rle_strings.py`, which explains the format. It uses the positions in a box of `_box_formulas.pxi`, and
# the step of `_running_checksum.pxi`.

from libc.stdint cimport int32_t, int64_t, uint8_t, uint32_t

import numpy as np

cdef enum:
    ZERO_CHARACTER = 48  # a character is this plus a "digit" of six bits
    DIGIT_LIMIT = 64
    MORE_FOLLOWS = 32  # the bit of a digit that says that the number goes on
    VALUE_MASK = 31  # the bits of a digit that are part of the number
    VALUE_BITS = 5
    SIGN_BIT = 16  # of a number's last digit
    MOST_NUMBER_BITS = 30  # six digits, the most that are read
    LONGEST_NUMBER = 13  # the digits that any int64 fits in
    PLAIN_COUNTS = 3  # after these, each count is stored as its difference from the one two before
    DAMAGED_STRING = -1
    CRC_STRIDE = 8  # the bytes that a checksum takes in one step


def encode_runs(const int64_t[::1] firsts, const Pixel[::1] starts, const Pixel[::1] ends, const int64_t[:] pixels):
    """Gives each mask's string, in a list of bytes. `pixels` is (N,): the size of each one's image.

    Assumes that `firsts` is (N + 1,). It is fast because it makes no Python object for any count.
    """
    most_counts = 2 * np.diff(firsts).max(initial=0) + 1
    cdef uint8_t[::1] text = np.empty(LONGEST_NUMBER * most_counts, np.uint8)
    cdef Py_ssize_t mask, first_run, run_count, length

    strings = []
    for mask in range(pixels.shape[0]):
        first_run = firsts[mask]
        run_count = firsts[mask + 1] - first_run
        length = write_rle_string(&text[0], &starts[first_run], &ends[first_run], run_count, pixels[mask])
        strings.append((<char*>&text[0])[:length])
    return strings


def checksum_runs(
    const int64_t[::1] begins,
    const int64_t[::1] stops,
    const Pixel[::1] starts,
    const Pixel[::1] ends,
    const int64_t[:] pixels,
):
    """Gives zlib's CRC-32 of each mask's string, as (N,) int64. Mask n has the runs `begins[n]:stops[n]`.

    Assumes that `begins`, `stops` and `pixels` are (N,). It is fast because it keeps no string, and needs no GIL.
    """
    most_counts = 2 * np.subtract(stops, begins).max(initial=0) + 1
    cdef uint8_t[::1] text = np.empty(LONGEST_NUMBER * most_counts, np.uint8)
    checksum_array = np.empty(pixels.shape[0], np.int64)
    cdef int64_t[::1] checksums = checksum_array
    cdef uint32_t tables[CRC_STRIDE][256]
    cdef Py_ssize_t mask, first_run, run_count, length

    with nogil:
        fill_crc_tables(tables)
        for mask in range(pixels.shape[0]):
            first_run = begins[mask]
            run_count = stops[mask] - first_run
            length = write_rle_string(&text[0], &starts[first_run], &ends[first_run], run_count, pixels[mask])
            checksums[mask] = crc_of_string(tables, &text[0], length)
    return checksum_array


cdef void fill_crc_tables(uint32_t[256]* tables) noexcept nogil:
    """`tables[k][byte]` becomes what that byte adds to a CRC-32 when k more bytes follow it."""
    cdef uint32_t remainder
    cdef int byte, following, _bit
    for byte in range(256):
        remainder = byte
        for following in range(CRC_STRIDE):
            for _bit in range(8):
                remainder = crc_step(remainder)
            tables[following][byte] = remainder


cdef inline uint32_t crc_of_string(uint32_t[256]* tables, const uint8_t* text, Py_ssize_t length) noexcept nogil:
    """Several bytes are looked up in one step, so that no look-up has to wait for the one before."""
    cdef uint32_t crc = 0xFFFFFFFFU
    cdef uint32_t carried
    cdef Py_ssize_t n
    while length >= CRC_STRIDE:
        carried = crc  # its four bytes go into the first four of this step
        crc = 0
        for n in range(CRC_STRIDE):
            crc ^= tables[CRC_STRIDE - 1 - n][text[n] ^ (carried & 255)]
            carried >>= 8
        text += CRC_STRIDE
        length -= CRC_STRIDE

    for n in range(length):
        crc = tables[0][text[n] ^ (crc & 255)] ^ (crc >> 8)
    return ~crc


cdef inline Py_ssize_t write_rle_string(
    uint8_t* text, const Pixel* starts, const Pixel* ends, Py_ssize_t run_count, int64_t image_pixels
) noexcept nogil:
    """Writes one mask's string, and gives its length."""
    cdef uint8_t* out = text
    cdef Py_ssize_t run
    cdef int64_t gap, length
    cdef int64_t previous_end = 0
    cdef int64_t previous_gap = 0
    cdef int64_t previous_length = 0

    for run in range(run_count):
        gap = starts[run] - previous_end
        length = ends[run] - starts[run]
        out = write_rle_number(out, gap - previous_gap)
        out = write_rle_number(out, length - previous_length)
        previous_end = ends[run]
        previous_gap = gap if run else 0  # the second gap is the third count, so it is stored as it is
        previous_length = length

    gap = image_pixels - previous_end
    if gap:  # otherwise the mask reaches the image's end, and no background follows
        out = write_rle_number(out, gap - previous_gap)
    return out - text


cdef inline uint8_t* write_rle_number(uint8_t* out, int64_t number) noexcept nogil:
    """Writes the digits of a number, which may be negative, and gives the position after them."""
    if -SIGN_BIT <= number < SIGN_BIT:  # most have one digit
        out[0] = ZERO_CHARACTER + (number & VALUE_MASK)
        return out + 1

    cdef int64_t digit, only_sign
    while True:
        digit = number & VALUE_MASK
        number >>= VALUE_BITS
        only_sign = -1 if digit & SIGN_BIT else 0  # what a reader takes the higher bits to be, if no digit follows
        if number == only_sign:
            out[0] = ZERO_CHARACTER + digit
            return out + 1
        out[0] = ZERO_CHARACTER + MORE_FOLLOWS + digit
        out += 1


def decode_runs(bytes text, const int64_t[::1] bounds, const int64_t[:] pixels):
    """Gives the `masks.Runs` of all the strings, with int32 starts and ends, or a `FaultyString` for the first bad one.

    String n is `text[bounds[n]:bounds[n + 1]]`, and must cover `pixels[n]` pixels. Any bytes are safe to read.

    Assumes that `bounds` is (N + 1,) and rises within the text, and that no image has 2**31 pixels.
    It is fast because it reads, checks and writes in one pass.
    """
    from iou_cli.kernels.masks import Runs
    from iou_cli.kernels.rle_strings import FaultyString

    # A run takes two characters at least. Pages that are never written cost no memory.
    first_array = np.zeros(pixels.shape[0] + 1, np.int64)
    start_array, end_array = np.empty((2, len(text) // 2 + 1), np.int32)
    cdef int64_t[::1] firsts = first_array
    cdef int32_t[::1] starts = start_array
    cdef int32_t[::1] ends = end_array

    cdef const uint8_t* characters = text
    cdef Py_ssize_t mask, length, new_runs
    cdef Py_ssize_t run_count = 0
    cdef Py_ssize_t faulty_mask = -1
    cdef int64_t covered = 0
    with nogil:
        for mask in range(pixels.shape[0]):
            length = bounds[mask + 1] - bounds[mask]
            new_runs = read_rle_string(
                characters + bounds[mask], length, pixels[mask], &starts[run_count], &ends[run_count], &covered
            )
            if new_runs == DAMAGED_STRING or covered != pixels[mask]:
                faulty_mask = mask
                break
            run_count += new_runs
            firsts[mask + 1] = run_count

    if faulty_mask < 0:
        return Runs(first_array, start_array[:run_count], end_array[:run_count])
    if new_runs == DAMAGED_STRING:
        return FaultyString(faulty_mask, covered=None)
    return FaultyString(faulty_mask, covered)


cdef inline Py_ssize_t read_rle_string(
    const uint8_t* text, Py_ssize_t length, int64_t image_pixels, int32_t* starts, int32_t* ends, int64_t* covered
) noexcept nogil:
    """Writes one string's runs, and gives their number or DAMAGED_STRING. `covered` gets the sum of its counts."""
    if length == 0:
        return DAMAGED_STRING

    cdef const uint8_t* text_end = text + length
    cdef Py_ssize_t run_count = 0
    cdef Py_ssize_t place = 0
    cdef int64_t pixel = 0
    cdef int64_t count = 0
    cdef int64_t one_before = 0
    cdef int64_t two_before = 0
    cdef bint is_foreground

    while text < text_end:
        text = read_rle_number(text, text_end, &count)
        if not text:
            return DAMAGED_STRING
        if place >= PLAIN_COUNTS:
            count += two_before
        if count < 0:
            return DAMAGED_STRING

        is_foreground = place % 2
        if is_foreground and count and pixel + count <= image_pixels:
            run_count = add_rle_run(starts, ends, run_count, pixel, pixel + count)

        place += 1
        pixel += count
        two_before = one_before
        one_before = count

    covered[0] = pixel
    return run_count


cdef bint measure_rle_string(
    const uint8_t* text, Py_ssize_t length, int64_t height, int64_t width, int64_t* area, double* corners
) noexcept nogil:
    """Writes a mask's area and box, unless it is blank. False unless the string is sound, and covers its image.

    It reads as `read_rle_string` does, but a gap and a run at a time, and measures as `summarise_runs` does.
    """
    if length == 0:
        return False

    cdef const uint8_t* text_end = text + length
    cdef Py_ssize_t place = 0
    cdef int64_t number = 0
    cdef int64_t gap = 0
    cdef int64_t run = 0
    cdef int64_t pixel = 0
    cdef int64_t y = 0  # of that pixel, or more by whole columns
    cdef int64_t total = 0
    cdef int64_t first_pixel = 0
    cdef int64_t end_pixel = 0
    cdef int64_t top = height
    cdef int64_t bottom = 0

    while text < text_end:
        text = read_rle_number(text, text_end, &number)
        gap = gap + number if place >= PLAIN_COUNTS else number
        if not text or not 0 <= gap <= height * width - pixel:
            return False
        pixel += gap
        y += gap
        if text == text_end:
            break

        text = read_rle_number(text, text_end, &number)
        run += number  # only the first is stored as it is, and that is added to 0
        if not text or not 0 <= run <= height * width - pixel:
            return False
        place += 2
        if run == 0:
            continue

        if y >= height:
            y = y - height if y < 2 * height else y % height  # mostly the next column, which spares a division
        if total == 0:
            first_pixel = pixel
        top = min(top, y)
        y += run
        bottom = max(bottom, y)
        total += run
        pixel += run
        end_pixel = pixel

    if pixel != height * width:
        return False
    if total:
        area[0] = total
        corners[X1] = first_pixel // height
        corners[Y1] = 0 if bottom > height else top  # a run passes the foot of one column and the head of the next
        corners[X2] = (end_pixel - 1) // height + 1
        corners[Y2] = min(bottom, height)
    return True


cdef inline Py_ssize_t add_rle_run(
    int32_t* starts, int32_t* ends, Py_ssize_t run_count, int64_t start, int64_t end
) noexcept nogil:
    """Adds a stretch of foreground to a mask's runs, and gives their new number."""
    if run_count == 0 or ends[run_count - 1] != start:  # otherwise the last run goes on
        starts[run_count] = start
        run_count += 1
    ends[run_count - 1] = end
    return run_count


cdef inline const uint8_t* read_rle_number(const uint8_t* at, const uint8_t* end, int64_t* out) noexcept nogil:
    """Reads one number, and gives the position after it. NULL if it has a foreign character, or no last digit."""
    cdef int64_t digit = <int64_t>at[0] - ZERO_CHARACTER
    if 0 <= digit < MORE_FOLLOWS:  # most have one digit
        out[0] = (digit ^ SIGN_BIT) - SIGN_BIT
        return at + 1

    cdef int64_t number = 0
    digit = MORE_FOLLOWS
    cdef int shift = 0
    while MORE_FOLLOWS <= digit < DIGIT_LIMIT and at < end and shift < MOST_NUMBER_BITS:
        digit = <int64_t>at[0] - ZERO_CHARACTER
        number |= (digit & VALUE_MASK) << shift
        shift += VALUE_BITS
        at += 1
    if not 0 <= digit < MORE_FOLLOWS:
        return NULL

    cdef int64_t is_negative = (digit & SIGN_BIT) != 0
    out[0] = number - (is_negative << shift)  # two's complement, without a branch
    return at
