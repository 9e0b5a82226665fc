"""The quick way through a pair of 8-bit grey PNGs, which `kernels.count_png_pairs` counts while it decodes them.

That is quicker only where rows are stored as their difference from the row above, as libpng and Pillow store them.
"""

import struct

from iou_cli.errors import InputError, concerning
from iou_cli.formats.masks.png import PIXEL_FORMAT_BYTES, PNG_SIGNATURE, SIZE_BYTES, Png, parse_png
from iou_cli.formats.masks.reader import read_head
from iou_cli.formats.registry import PNG_EXTENSION

_PLAIN_GREY = bytes([8, 0, 0, 0, 0])  # 8 bits, one channel, not interlaced
_FILTER_UP = 2
_FILTER_PAETH = 4
_MIN_PIXELS_PER_BYTE = 16  # in a file that packs fewer, too many pixels differ from those above them
_MIN_HEIGHT = 32  # with fewer rows, the kernel's tables would be far larger than the images


def read_grey_pngs(truth_path: str, pred_path: str, max_pixels: int) -> tuple[Png, Png] | None:
    """Two grey PNGs of one size, unpacked for the kernel. None for any other pair, which `read_mask` must read."""
    true_data = _read_if_grey_png(truth_path)
    if not true_data:
        return None
    predicted_data = _read_if_grey_png(pred_path)
    if not predicted_data or predicted_data[SIZE_BYTES] != true_data[SIZE_BYTES]:
        return None

    try:
        truth = parse_png(true_data, max_pixels, checks_adler=False)
        pred = parse_png(predicted_data, max_pixels, checks_adler=False)
    except InputError:  # the usual way makes every check, and so names the first fault
        return None
    if truth.transparency or pred.transparency:  # the shape may lie in that alone
        return None
    return truth, pred


def suit_the_quick_way(truth_path: str, pred_path: str, max_pixels: int) -> bool:
    """Whether `read_grey_pngs` can read a pair, and most rows of each build on the row above. It reads both files."""
    pngs = read_grey_pngs(truth_path, pred_path, max_pixels)
    return pngs is not None and all(map(_builds_on_rows_above, pngs))


def _builds_on_rows_above(png: Png) -> bool:
    filters = png.filtered[:: png.width + 1]
    return filters.count(_FILTER_UP) + filters.count(_FILTER_PAETH) > png.height / 2


def _read_if_grey_png(path: str) -> bytes | None:
    """The file's bytes, if its header says that it is a plain grey PNG, and it is neither noise nor a mere strip."""
    if not path.lower().endswith(PNG_EXTENSION):
        return None
    with concerning(path):
        data = read_head(path)
    if not data.startswith(PNG_SIGNATURE) or data[PIXEL_FORMAT_BYTES] != _PLAIN_GREY:
        return None
    width, height = struct.unpack(">II", data[SIZE_BYTES])
    is_noise = width * height < _MIN_PIXELS_PER_BYTE * len(data)
    return None if is_noise or height < _MIN_HEIGHT else data
