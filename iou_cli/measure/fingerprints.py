"""Fingerprints of truth, which tell a changed data set from a changed model. They guard against accident only."""

import zlib
from collections.abc import Iterable, Sequence

import deflate
import numpy as np

from iou_cli.arrays import Array


def of_pixels(pixels: Array, inside: Array | None = None) -> str:
    """Of C-contiguous labels in their narrowest type, so the file's format and compression play no part.

    `inside` marks the pixels that count, where not all do.
    """
    checksum = zlib.crc32(repr(pixels.shape).encode())
    for each in (pixels,) if inside is None else (pixels, inside):
        checksum = deflate.crc32(each.reshape(-1).view(np.uint8).data, checksum)
    return f"{checksum:08x}"


def of_objects(image: Array, images: int, columns: Sequence[Array]) -> list[str]:
    """One for each image, from its objects' integer `columns`; the objects' order plays no part."""
    mixed = np.ones(len(image), np.uint64)
    for column in columns:
        mixed = (mixed ^ column.astype(np.uint64)) * np.uint64(0x9E3779B97F4A7C15)
        mixed ^= mixed >> np.uint64(29)
    totals = np.zeros(images, np.uint64)
    np.add.at(totals, image, mixed)
    return [f"{total >> 32:08x}" for total in totals.tolist()]


def of_text(text: str) -> int:
    return zlib.crc32(text.encode())


def of_data_set(images: Iterable[str]) -> str:
    import hashlib

    return hashlib.sha256(" ".join(sorted(images)).encode()).hexdigest()[:32]
