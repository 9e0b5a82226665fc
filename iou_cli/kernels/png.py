"""PNG samples by way of Pillow: the twin of `_png.pxi`, and the only decoder of interlaced files."""

from typing import Protocol

import deflate
import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError

UNKNOWN_FILTER = "a row of the PNG has an unknown filter, so the file is damaged. Export it again."


class PngPixels(Protocol):
    """A PNG's image data, whose length and checksums have been verified, except perhaps for `has_sound_adler`."""

    width: int
    height: int
    depth: int  # bits in a sample
    channels: int
    interlaced: bool
    compressed: bytes  # the zlib stream, which the twins read
    filtered: bytearray  # what that inflates to, which the kernels read


def has_sound_adler(png: PngPixels) -> bool:
    """Whether the zlib stream ends with the Adler-32 checksum of what it inflates to."""
    return png.compressed.endswith(deflate.adler32(png.filtered).to_bytes(4, "big"))


def png_samples(png: PngPixels) -> Array:
    """The stored samples: (height, width), or (height, width, channels) for more than one channel."""
    from PIL import Image

    mode, stored_mode = _pillow_modes(png)
    try:
        image = Image.frombytes(mode, (png.width, png.height), png.compressed, "zip", stored_mode, png.interlaced)
    except ValueError:
        raise InputError(UNKNOWN_FILTER) from None
    return np.asarray(image)


def _pillow_modes(png: PngPixels) -> tuple[str, str]:
    """Pillow's names for the kind of image to make, and for the way in which its samples are stored."""
    if png.depth < 8:
        return "P", f"P;{png.depth}"  # as palette indices, because Pillow stretches narrow greys to 0..255
    if png.depth == 16:
        return "I;16", "I;16B"
    mode = ("L", "LA", "RGB", "RGBA")[png.channels - 1]
    return mode, mode
