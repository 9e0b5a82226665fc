"""COCO's polygons and run-length codes. Nothing reaches pycocotools unchecked: bad input hangs or crashes it."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from iou_cli.arrays import Array, group_heads, prefix_sums, starts_group, sum_by
from iou_cli.errors import InputError
from iou_cli.geometry.masks import RunMasks, checked_size, size_text

# Rasterising allocates for every step along the outline, wherever it lies.
_MAX_OUTLINE = 2**22
_BLOCK = 500


class Code(NamedTuple):
    """One mask as the lengths of its runs, starting with the background's."""

    size: tuple[int, int]  # height, width
    counts: bytes | list[int]  # compressed and not yet checked, or plain and checked


def from_segmentation(segmentation: Any, size: tuple[int, int] | None) -> tuple[Code, int]:
    """A COCO `segmentation` on an image of (height, width), and how many of its polygons have under three points."""
    if isinstance(segmentation, dict):
        return _from_rle(segmentation, size), 0
    if not isinstance(segmentation, list):
        raise InputError("there is no polygon or RLE in `segmentation`. For boxes, use --type box.")
    if size is None:
        raise InputError("a polygon needs its image's width and height. Add them, or give --images DIR.")
    height, width = checked_size(size)
    if segmentation and not isinstance(segmentation[0], list):
        segmentation = [segmentation]
    polygons = [polygon for polygon in segmentation if _checked_polygon(polygon, size)]
    if not polygons:
        return Code(size, [height * width]), 1
    from pycocotools import mask

    painted = mask.merge(mask.frPyObjects(polygons, height, width))
    return Code(size, painted["counts"]), len(segmentation) - len(polygons)


def require_image_size(size: tuple[int, int], image_size: tuple[int, int] | None) -> None:
    if image_size and image_size != size:
        raise InputError(f"the mask is {size_text(size)} but its image is {size_text(image_size)} (width x height).")


def _from_rle(rle: dict[str, Any], image_size: tuple[int, int] | None) -> Code:
    size, counts = checked_size(rle.get("size")), rle.get("counts")
    require_image_size(size, image_size)
    if isinstance(counts, str):
        return Code(size, counts.encode())
    if not isinstance(counts, list) or not all(type(count) is int and count >= 0 for count in counts):
        raise InputError("an RLE's counts must be a string, or a list of whole numbers that are not negative.")
    if sum(counts) != size[0] * size[1]:
        raise InputError(_wrong_length(sum(counts), size))
    return Code(size, counts)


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


def _wrong_length(total: int, size: Sequence[int]) -> str:
    return (
        f"the RLE covers {total:,} pixels, but a {size_text(size)} mask has {size[0] * size[1]:,}. "
        "Encode the mask again."
    )


def decode_masks(codes: Sequence[Code], locate: Callable[[int], str]) -> RunMasks:
    """Every code is checked to cover its image exactly. `locate` names a code by its position, for errors."""
    return RunMasks.join([_decode_block(codes, start, locate) for start in range(0, len(codes), _BLOCK)])


def _decode_block(every: Sequence[Code], start: int, locate: Callable[[int], str]) -> RunMasks:
    codes = every[start : start + _BLOCK]
    strings = {n: code.counts for n, code in enumerate(codes) if isinstance(code.counts, bytes)}
    parts = [(np.full(len(code.counts), n), np.array(code.counts)) for n, code in enumerate(codes) if n not in strings]
    if strings:
        positions = np.array(list(strings))
        owner, counts = _decompress(list(strings.values()), lambda n: locate(start + int(positions[n])))
        parts.append((positions[owner], counts))
    owner, counts = (np.concatenate(column) for column in zip(*parts, strict=True))
    sizes, totals = np.array([code.size for code in codes]), sum_by(owner, counts, len(codes))
    wrong = totals != sizes.prod(axis=1)
    if wrong.any():
        row = int(wrong.argmax())
        raise InputError(f"{locate(start + row)}: {_wrong_length(int(totals[row]), codes[row].size)}")
    # Each count ends at an edge. Where the last one is the background's, the image's end is no edge.
    edges = _running_sums(owner, counts)
    is_edge = ~np.roll(starts_group(owner), -1) | (np.bincount(owner)[owner] % 2 == 0)
    return RunMasks.from_edges(sizes, owner[is_edge], edges[is_edge])


def _decompress(strings: list[bytes], locate: Callable[[int], str]) -> tuple[Array, Array]:
    """The counts of all the strings, end to end, and before them the string that each belongs to."""

    def require(sound: Array, owners: Array) -> None:
        if not sound.all():
            where = locate(int(owners[np.argmin(sound)]))
            raise InputError(f"{where}: the RLE's counts are damaged. Encode the mask again.")

    lengths, numbers = np.array([len(string) for string in strings]), np.arange(len(strings))
    require(lengths > 0, numbers)
    # Each character holds 5 bits of a count, low bits first. Bit 6 says that more follow; the last bit 5 is the sign.
    digits, source = np.frombuffer(b"".join(strings), np.uint8).astype(np.int64) - 48, np.repeat(numbers, lengths)
    require((digits >= 0) & (digits < 64), source)
    require(digits[np.cumsum(lengths) - 1] < 32, numbers)
    lasts = np.flatnonzero(digits < 32)
    widths, owner = np.diff(lasts, prepend=-1), source[lasts]
    require(widths <= 6, owner)
    firsts = lasts - widths + 1
    counts = np.add.reduceat((digits & 31) << 5 * (np.arange(len(digits)) - np.repeat(firsts, widths)), firsts)
    counts -= (digits[lasts] >> 4) << 5 * widths
    place = np.arange(len(counts)) - prefix_sums(np.bincount(owner))[owner]
    for parity in (0, 1):  # from the fourth on, a count is stored as its difference from the one two before
        linked = np.flatnonzero((place > 0) & (place % 2 == parity))
        counts[linked] = _running_sums(owner[linked], counts[linked])
    require(counts >= 0, owner)
    return owner, counts


def _running_sums(owner: Array, values: Array) -> Array:
    """Cumulative sums that start again with each stretch of equal owners."""
    sums = prefix_sums(values)
    return sums[1:] - sums[group_heads(owner)]
