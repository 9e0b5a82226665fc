"""Masks as COCO's run-length code. Nothing reaches pycocotools unchecked: bad input hangs or crashes it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

from iou_cli.arrays import Array, prefix_sums, split_by, starts_group
from iou_cli.errors import InputError
from iou_cli.geometry.instances import Instances, size_text
from iou_cli.geometry.pairs import Pairs
from iou_cli.limits import MAX_RLE_PIXELS

Rle = dict[str, Any]  # {"size": [height, width], "counts": bytes}
# Rasterising allocates for every step along the outline, wherever it lies.
_MAX_OUTLINE = 2**22
_BLOCK = 2000


@dataclass(frozen=True, eq=False)
class Masks:
    rles: list[Rle]
    areas: Array


def from_instances(instances: Instances) -> list[Rle]:
    """The code runs down columns, so each object is transposed within its own box."""
    from pycocotools import mask

    height, width = checked_size(instances.shape)
    rles = []
    for box, runs in zip(instances.boxes().tolist(), split_by(instances.owner, len(instances)), strict=True):
        x1, y1, x2, y2 = box
        steps = np.zeros((x2 - x1 + 1, y2 - y1 + 2), np.int8)
        steps[instances.left[runs] - x1, instances.row[runs] - y1 + 1] += 1
        steps[instances.right[runs] - x1, instances.row[runs] - y1 + 1] -= 1
        column, row = np.nonzero(np.diff(np.cumsum(steps, axis=0, dtype=np.int8), axis=1))
        edges, times = np.unique((column + x1) * height + row + y1, return_counts=True)
        # A run that leaves one column's foot and enters the next one's head has no edge there.
        counts = np.diff(edges[(times == 1) & (edges < height * width)], prepend=0, append=height * width)
        rles.append(mask.frPyObjects({"size": [height, width], "counts": counts}, height, width))
    return rles


def checked_size(size: Any) -> tuple[int, int]:
    if not (isinstance(size, list | tuple) and len(size) == 2 and all(type(n) is int and n > 0 for n in size)):
        raise InputError("a mask's size must be [height, width], two whole numbers above 0.")
    if size[0] * size[1] > MAX_RLE_PIXELS:
        raise InputError(f"a {size_text(size)} mask is past the limit of {MAX_RLE_PIXELS:,} pixels for COCO's RLE.")
    return size[0], size[1]


def from_segmentation(segmentation: Any, size: tuple[int, int] | None) -> tuple[Rle, int]:
    """A COCO `segmentation` on an image of (height, width), and how many of its polygons have under three points.

    A compressed string is passed on as it is, for `measure` to check.
    """
    from pycocotools import mask

    if isinstance(segmentation, dict):
        height, width = own_size = checked_size(segmentation.get("size"))
        if size and size != own_size:
            raise InputError(f"the mask is {size_text(own_size)} but its image is {size_text(size)} (width x height).")
        counts = segmentation.get("counts")
        if isinstance(counts, str | bytes):
            return {"size": [height, width], "counts": counts.encode() if isinstance(counts, str) else counts}, 0
        if not isinstance(counts, list) or not all(type(count) is int and count >= 0 for count in counts):
            raise InputError("an RLE's counts must be a string, or a list of whole numbers that are not negative.")
        if sum(counts) != height * width:
            raise InputError(_wrong_length(sum(counts), own_size))
        return mask.frPyObjects({"size": [height, width], "counts": _without_gaps(counts)}, height, width), 0
    if not isinstance(segmentation, list):
        raise InputError("there is no polygon or RLE in `segmentation`. For boxes, use --type box.")
    if size is None:
        raise InputError("a polygon needs its image's width and height. Add them, or give --images DIR.")
    height, width = checked_size(size)
    if segmentation and not isinstance(segmentation[0], list):
        segmentation = [segmentation]
    polygons = [polygon for polygon in segmentation if _checked_polygon(polygon, size)]
    if not polygons:
        return mask.frPyObjects({"size": [height, width], "counts": [height * width]}, height, width), 1
    return mask.merge(mask.frPyObjects(polygons, height, width)), len(segmentation) - len(polygons)


def _without_gaps(counts: Sequence[int] | Array) -> Array:
    """The same mask without empty runs after the first, which overrun pycocotools' buffers."""
    ends = np.cumsum(counts)
    edges, times = np.unique(ends, return_counts=True)
    return np.diff(edges[(times % 2 == 1) & (edges < ends[-1])], prepend=0, append=ends[-1])


def _checked_polygon(polygon: Any, size: tuple[int, int]) -> bool:
    if not isinstance(polygon, list) or len(polygon) % 2 or not set(map(type, polygon)) <= {int, float}:
        raise InputError("a polygon must be a flat list of x, y numbers.")
    if len(polygon) < 6:
        return False
    reach = 2 * max(size) + 1000
    if not -reach <= min(polygon) <= max(polygon) <= reach or sum(polygon) != sum(polygon):
        raise InputError(f"a polygon's vertex is NaN or lies far outside its {size_text(size)} image. Fix it.")
    if len(polygon) * reach > _MAX_OUTLINE:
        points = np.reshape(polygon, (-1, 2))
        if np.abs(points - np.roll(points, 1, axis=0)).max(axis=1).sum() > _MAX_OUTLINE:
            raise InputError(f"a polygon's outline is past the limit of {_MAX_OUTLINE:,} pixels. Give it as an RLE.")
    return True


def measure(rles: list[Rle], locate: Callable[[int], str]) -> Masks:
    """Decode every code here, to check that it covers its image exactly, and take its area."""
    areas = [_measure(rles, slice(start, start + _BLOCK), locate) for start in range(0, len(rles), _BLOCK)]
    return Masks(rles, np.concatenate([np.empty(0, np.int64), *areas]))


def _measure(every: list[Rle], block: slice, locate: Callable[[int], str]) -> Array:
    from pycocotools import mask

    rles = every[block]

    def require(sound: Array, owners: Array) -> None:
        if not sound.all():
            where = locate(block.start + int(owners[np.argmin(sound)]))
            raise InputError(f"{where}: the RLE's counts are damaged. Encode the mask again.")

    lengths = np.array([len(rle["counts"]) for rle in rles])
    require(lengths > 0, np.arange(len(rles)))
    # A count is 5 bits a character, low bits first; bit 6 says that more follow, and the last bit 5 is the sign.
    codes = np.frombuffer(b"".join(rle["counts"] for rle in rles), np.uint8).astype(np.int64) - 48
    source = np.repeat(np.arange(len(rles)), lengths)
    require((codes >= 0) & (codes < 64), source)
    require(codes[np.cumsum(lengths) - 1] < 32, np.arange(len(rles)))
    lasts = np.flatnonzero(codes < 32)
    widths, owner = np.diff(lasts, prepend=-1), source[lasts]
    require(widths <= 6, owner)
    firsts = lasts - widths + 1
    counts = np.add.reduceat((codes & 31) << 5 * (np.arange(len(codes)) - np.repeat(firsts, widths)), firsts)
    counts -= (codes[lasts] >> 4) << 5 * widths
    bounds = prefix_sums(np.bincount(owner))
    place = np.arange(len(counts)) - bounds[owner]
    for parity in (0, 1):  # from the fourth on, a count is stored as its difference from the one two before
        chain = np.flatnonzero((place > 0) & (place % 2 == parity))
        sums, heads = prefix_sums(counts[chain]), starts_group(owner[chain])
        counts[chain] = sums[1:] - sums[np.maximum.accumulate(np.arange(len(chain)) * heads)]
    require(counts >= 0, owner)
    for index, (rle, total) in enumerate(zip(rles, np.add.reduceat(counts, bounds[:-1]).tolist(), strict=True)):
        if total != rle["size"][0] * rle["size"][1]:
            raise InputError(f"{locate(block.start + index)}: {_wrong_length(total, rle['size'])}")
    for index in np.unique(owner[(counts == 0) & (place > 0)]).tolist():
        rle, tidy = rles[index], _without_gaps(counts[bounds[index] : bounds[index + 1]])
        rle["counts"] = mask.frPyObjects({"size": rle["size"], "counts": tidy}, *rle["size"])["counts"]
    return np.add.reduceat(counts * (place % 2), bounds[:-1])


def _wrong_length(total: int, size: Sequence[int]) -> str:
    return (
        f"the RLE covers {total:,} pixels, but a {size_text(size)} mask has {size[0] * size[1]:,}. "
        "Encode the mask again."
    )


def bounding_boxes(masks: Masks) -> Array:
    """x, y, w, h."""
    from pycocotools import mask

    return np.asarray(mask.toBbox(masks.rles)).reshape(-1, 4) if masks.rles else np.empty((0, 4))


def overlapping_masks(
    found: Masks, truth: Masks, groups: tuple[Array, Array, int], crowd: Array, floor: float, images: Sequence[object]
) -> Pairs:
    """IoU of at least `floor` within each image; against a crowd, the share of the detection that it covers."""
    from pycocotools import mask

    parts = []
    for name, rows, columns in zip(images, split_by(groups[0], groups[2]), split_by(groups[1], groups[2]), strict=True):
        if not len(rows) or not len(columns):
            continue
        ours, theirs = [found.rles[row] for row in rows], [truth.rles[column] for column in columns]
        if len(sizes := {tuple(rle["size"]) for rle in ours + theirs}) > 1:
            shown = " and ".join(size_text(size) for size in sorted(sizes))
            raise InputError(f"the masks of image {name} differ in size: {shown}. Save them at the image's size.")
        matrix = mask.iou(ours, theirs, crowd[columns].astype(np.uint8))
        cells = Pairs.where(matrix, matrix >= floor)
        parts.append(Pairs(rows[cells.rows], columns[cells.columns], cells.values))
    return Pairs.join(parts)
