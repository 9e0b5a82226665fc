"""COCO's polygons as runs of pixels, painted by pycocotools: the twin of `_polygons.pxi`."""

from itertools import pairwise

import msgspec
import numpy as np
from pycocotools import mask

from iou_cli.arrays import Array, prefix_sums
from iou_cli.kernels.masks import decode_runs

_POLYGONS = msgspec.json.Decoder(list[list[float]])


def fill_polygons(text: bytes, bounds: Array, sizes: Array, reach: Array, longest: float) -> tuple[Array, ...]:
    """Which masks were filled, and the `firsts`, `starts` and `ends` of all, as in `RunMasks`.

    Mask n is the JSON in `text[bounds[n]:bounds[n + 1]]`, on an image of `sizes[n]` (height, width; 0 if unknown).
    It is filled if it is a list of polygons, each with three vertices or more, all within `reach[n]` of 0, and too few
    for the outline to pass `longest`. Any other is left blank.
    """
    codes = [
        _painted(text[begin:end], size, limit, longest)
        for (begin, end), size, limit in zip(pairwise(bounds.tolist()), sizes.tolist(), reach.tolist(), strict=True)
    ]
    is_filled = np.array([code is not None for code in codes], bool)
    texts = [code or b"1" for code in codes]  # one blank pixel
    lengths = np.array([len(each) for each in texts], np.int64)
    return is_filled, *decode_runs(b"".join(texts), prefix_sums(lengths), np.where(is_filled, sizes.prod(axis=1), 1))


def _painted(text: bytes, size: list[int], reach: int, longest: float) -> bytes | None:
    try:
        polygons = _POLYGONS.decode(text)
    except msgspec.DecodeError:
        return None
    for numbers in polygons:
        if len(numbers) % 2 or not 6 <= len(numbers) <= longest / reach or max(map(abs, numbers)) > reach:
            return None
    return mask.merge(mask.frPyObjects(polygons, *size))["counts"] if polygons and size[0] else None
