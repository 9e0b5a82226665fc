"""Fingerprints of truth, which tell a changed data set from a changed model. They guard against accident only.

Saved results hold them, so a change to any function here makes those results look as if their truth had changed.
"""

import zlib
from collections.abc import Iterable, Sequence

import deflate
import numpy as np

from iou_cli.arrays import Array

# A multiplication and a shift spread each bit of a value over the whole 64-bit hash.
_MIXING_FACTOR = np.uint64(0x9E3779B97F4A7C15)  # 2^64 over the golden ratio
_MIXING_SHIFT = np.uint64(29)


def of_pixels(pixels: Array, inside: Array | None = None) -> str:
    """The fingerprint of one label image or volume, as 8 hex digits.

    `pixels` is C-contiguous and in its narrowest type, so the file's format and compression play no part. `inside`
    has the same shape, and marks the pixels that count, where not all do.
    """
    checksum = before_pixels(pixels.shape)
    checksum = _continue_checksum(checksum, pixels)
    if inside is not None:
        checksum = _continue_checksum(checksum, inside)
    return of_checksum(checksum)


def before_pixels(shape: tuple[int, ...]) -> int:
    """The CRC-32 from which that of an image's pixels goes on."""
    return of_text(repr(shape))


def of_checksum(checksum: int) -> str:
    """The fingerprint of an image, from the finished CRC-32 of its pixels."""
    return f"{checksum:08x}"


def _continue_checksum(checksum: int, array: Array) -> int:
    """The CRC-32 of what `checksum` covers, followed by the bytes of a C-contiguous array."""
    as_bytes = array.reshape(-1).view(np.uint8)
    return deflate.crc32(as_bytes.data, checksum)


def of_objects(image: Array, image_count: int, columns: Sequence[Array]) -> list[str]:
    """The fingerprint of each image's objects, as 8 hex digits.

    `image` is (objects,), and has each one's image. Each of `columns` is (objects,) integers that describe them.
    """
    object_hashes = np.ones(len(image), np.uint64)
    for column in columns:
        object_hashes = (object_hashes ^ column.astype(np.uint64)) * _MIXING_FACTOR
        object_hashes ^= object_hashes >> _MIXING_SHIFT

    # A sum, so that the objects' order plays no part.
    image_hashes = np.zeros(image_count, np.uint64)
    np.add.at(image_hashes, image, object_hashes)
    upper_halves = (image_hashes >> np.uint64(32)).astype(">u4")
    return upper_halves.tobytes().hex(sep=" ", bytes_per_sep=4).split()  # eight hex digits for each image


def of_text(text: str) -> int:
    """A number for a text, such as a class's name, that is the same in every run."""
    return zlib.crc32(text.encode())


def of_data_set(image_fingerprints: Iterable[str]) -> str:
    """The fingerprint of a whole data set, as 32 hex digits. The images' order plays no part."""
    import hashlib  # slow to load, and needed only here

    joined = " ".join(sorted(image_fingerprints))
    return hashlib.sha256(joined.encode()).hexdigest()[:32]
