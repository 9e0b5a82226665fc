"""The pairs of two PNGs with a byte for each pixel, by way of their samples: the twin of `_png_counts.pxi`."""

import zlib

from iou_cli.arrays import Array
from iou_cli.errors import InputError
from iou_cli.kernels.counts import count_pairs
from iou_cli.kernels.png import PngPixels, has_sound_adler, png_samples


def count_png_pairs(
    truth: PngPixels, pred: PngPixels, crc_so_far: int
) -> tuple[int, tuple[Array, Array, Array]] | None:
    """The CRC-32 that goes on from `crc_so_far` over the truth's samples, and the pairs as `count_pairs` gives them.

    Both PNGs have one size and one channel of 8 bits, and are not interlaced. It gives None for an unknown filter or
    a wrong Adler checksum.
    """
    if not has_sound_adler(truth) or not has_sound_adler(pred):
        return None
    try:
        true_samples = png_samples(truth)
        predicted_samples = png_samples(pred)
    except InputError:
        return None
    crc = zlib.crc32(true_samples.tobytes(), crc_so_far)
    return crc, count_pairs(true_samples.ravel(), predicted_samples.ravel())
