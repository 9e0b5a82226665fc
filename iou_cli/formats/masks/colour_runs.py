"""The quick way through an RGB PNG, whose pixels would take three times the bytes of a grey one's: as runs.

A "run" is a stretch of pixels of one colour within a row. A colour's id is R + 256 G + 65536 B.
"""

from typing import NamedTuple

import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array
from iou_cli.errors import InputError, concerning
from iou_cli.formats.masks.labelling import PixelRules
from iou_cli.formats.masks.png import PIXEL_FORMAT_BYTES, PNG_SIGNATURE, parse_png
from iou_cli.formats.masks.reader import read_head, read_label_image
from iou_cli.formats.registry import PNG_EXTENSION
from iou_cli.kernels.colour_runs import row_runs
from iou_cli.measure.label_arrays import GREY_TO_COLOUR, as_labels

_PLAIN_RGB = bytes([8, 2, 0, 0, 0])  # 8 bits, three channels, not interlaced

_MIN_PIXELS_PER_RUN = 8  # with fewer on average, runs save no time
_INT32_LIMIT = 2**31  # runs hold their ends and their ids as int32
_KERNEL_PIXEL_LIMIT = 2**29  # below it, even three bytes for each pixel can be counted in an int32


class ColourRuns(NamedTuple):
    """An image as runs."""

    shape: tuple[int, int]  # height, width
    runs: Array  # (N, 2) int32: the number of the pixel after the run, counted along the rows, and its colour's id

    def painted(self) -> Array:
        """The (height, width) pixels that `read_mask` gives for the same file."""
        ends, colours = self.runs.T
        labels, _were_fractions = as_labels(colours.view(np.uint32))
        lengths = np.diff(ends, prepend=0)
        return labels.repeat(lengths).reshape(self.shape)

    def is_grey(self) -> bool:
        """Whether red, green and blue are equal in every run."""
        _ends, colours = self.runs.T
        red_and_green = colours & 0xFFFF
        green_and_blue = (colours >> 8) & 0xFFFF
        return np.array_equal(red_and_green, green_and_blue)


def read_colour_runs(path: str, max_pixels: int) -> ColourRuns | None:
    """The runs of a plain RGB PNG. None for any other file, or a damaged or noisy one, which `read_mask` must read."""
    with concerning(path):
        data = read_head(path)
    if not data.startswith(PNG_SIGNATURE) or data[PIXEL_FORMAT_BYTES] != _PLAIN_RGB:
        return None
    try:
        png = parse_png(data, max_pixels, checks_adler=False)
    except InputError:  # the usual way makes every check, and so names the first fault
        return None

    pixel_count = png.width * png.height
    if png.transparency or pixel_count >= _KERNEL_PIXEL_LIMIT:
        return None
    runs = kernels.png_runs(png, pixel_count // _MIN_PIXELS_PER_RUN)
    if runs is None:
        return None
    return ColourRuns((png.height, png.width), runs)


def is_in_colour(path: str, max_pixels: int) -> bool:
    """Whether `read_colour_runs` can read this file, and it is not grey. Finding out reads the whole file."""
    if not path.lower().endswith(PNG_EXTENSION):
        return False
    colour_runs = read_colour_runs(path, max_pixels)
    return colour_runs is not None and not colour_runs.is_grey()


def read_id_runs(path: str, max_pixels: int) -> ColourRuns:
    """The runs of an image whose colours are the ids of segments, as in COCO panoptic, however the file stores them."""
    colour_runs = read_colour_runs(path, max_pixels)
    if colour_runs is not None:
        return colour_runs

    mask = read_label_image(path, PixelRules(expand_palette=True, max_pixels=max_pixels))
    ids = mask.pixels
    if ids.ndim != 2 or ids.size >= _INT32_LIMIT or ids.max() >= _INT32_LIMIT:
        raise InputError(f"{path}: this is no image of segment ids. Save it as an RGB PNG.")
    if mask.encoding.kind == "rgb-grey":  # the reader kept one of three equal channels, but the id is made of all
        ids = ids * np.uint32(GREY_TO_COLOUR)

    height, width = ids.shape
    return ColourRuns((height, width), row_runs(ids))
