"""PNG samples by way of Pillow: the twin of `_png.pxi`, and the only decoder of interlaced files."""

from typing import Protocol

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError


class PngPixels(Protocol):
    """A PNG's image data, whose checksums and length have been verified."""

    width: int
    height: int
    depth: int
    channels: int
    interlaced: bool
    compressed: bytes
    filtered: bytearray


def png_samples(png: PngPixels) -> Array:
    """The stored samples: (height, width), or (height, width, channels) for more than one channel."""
    from PIL import Image

    if png.depth < 8:
        # Read as palette indices, because Pillow stretches narrow greys to 0..255.
        mode, layout = "P", f"P;{png.depth}"
    elif png.depth == 16:
        mode, layout = "I;16", "I;16B"
    else:
        mode = layout = ("L", "LA", "RGB", "RGBA")[png.channels - 1]
    try:
        image = Image.frombytes(mode, (png.width, png.height), png.compressed, "zip", layout, png.interlaced)
    except ValueError:
        raise InputError("a row of the PNG has an unknown filter, so the file is damaged. Export it again.") from None
    return np.asarray(image)
