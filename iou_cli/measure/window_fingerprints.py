"""The fingerprint of a label image from its windows, in any order. It equals `fingerprints.of_pixels` of the whole.

A CRC-32 is the remainder of a polynomial over the bits 0 and 1, so it is linear: that of a whole is the exclusive or of
those of its stretches, each multiplied by x^8 once for every byte that follows it. Here a stretch is a window's row.
As in zlib, a polynomial is 32 bits, of which the highest stands for x^0.
"""

from collections.abc import Iterable
from functools import lru_cache, reduce
from operator import xor
from typing import Any

import deflate
import numpy as np

from iou_cli.arrays import Array
from iou_cli.geometry.windows import Window
from iou_cli.measure.fingerprints import before_pixels, of_checksum

_DIVISOR = 0xEDB88320
_ONE = 1 << 31
_X_TO_THE_8 = _ONE >> 8


def share_of_window(pixels: Array, window: Window, image_shape: tuple[int, int]) -> int:
    """What the C-contiguous (height, width) pixels of one window add to the checksum of their image's bytes."""
    image_height, image_width = image_shape
    rows = pixels.view(np.uint8)
    if window.shape[1] == image_width:
        of_rows = deflate.crc32(rows.reshape(-1).data)
    else:
        checksums = np.array([deflate.crc32(row) for row in rows], np.int64)
        factors = _factors_of_rows(len(rows), image_width * pixels.itemsize)
        of_rows = int(np.bitwise_xor.reduce(_product(checksums, factors)))
    pixels_after = (image_height - window.bottom) * image_width + image_width - window.right
    return _followed_by(of_rows, pixels_after * pixels.itemsize)


def of_windows(shape: tuple[int, int], itemsize: int, shares: Iterable[int], inside_shares: list[int]) -> str:
    """`itemsize` is the bytes of a label. `inside_shares` are of the booleans of --within, and may be none."""
    pixel_count = shape[0] * shape[1]
    checksum = reduce(xor, shares, _followed_by(before_pixels(shape), pixel_count * itemsize))
    if inside_shares:
        checksum = reduce(xor, inside_shares, _followed_by(checksum, pixel_count))
    return of_checksum(checksum)


def _followed_by(checksum: int, byte_count: int) -> int:
    """What a stretch with this checksum adds to that of a whole, in which so many bytes follow it."""
    for bit in range(byte_count.bit_length()):
        if byte_count >> bit & 1:
            checksum = _product(checksum, _factor_of_bytes(bit))
    return checksum


@lru_cache
def _factor_of_bytes(bit: int) -> int:
    """x^8 to the power of 2^bit."""
    if not bit:
        return _X_TO_THE_8
    return _product(_factor_of_bytes(bit - 1), _factor_of_bytes(bit - 1))


@lru_cache(maxsize=16)
def _factors_of_rows(row_count: int, row_bytes: int) -> Array:
    """(rows,): for each row of a window, the factor for the bytes from its end to that of the window's last."""
    step = _followed_by(_ONE, row_bytes)
    factors = [_ONE]
    while len(factors) < row_count:
        factors.append(_product(factors[-1], step))
    return np.array(factors[::-1], np.int64)


def _product(a: Any, b: Any) -> Any:
    """Of two polynomials, or of two int64 arrays of them, modulo the divisor."""
    product = 0
    for bit in range(31, -1, -1):
        product = product ^ (a >> bit & 1) * b
        b = b >> 1 ^ (b & 1) * _DIVISOR  # times x
    return product
