"""COCO's polygons and run-length codes (RLE). Nothing reaches pycocotools unchecked: bad input hangs or crashes it.

An object's `segmentation` is one of these:

    [[10, 10, 40, 10, 25, 30]]                   polygons, each a flat list of x, y
    {"size": [12, 7], "counts": [2, 40, 3, 39]}  height and width, and the lengths of background and foreground by turns
    {"size": [12, 7], "counts": "2X13O"}         the same, compressed as `kernels/rle_strings.py` explains

`from_segmentation` turns any one into a `RunLengthCode`, and `decode_masks` turns those into masks. `decode_plain` is a
quicker way for the usual ones, straight from their JSON.
"""

import math
from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import Any, NamedTuple, TypeAlias, TypeVar

import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array, expand_ranges, prefix_sums, starts_group
from iou_cli.errors import InputError
from iou_cli.geometry.instances import Instances
from iou_cli.geometry.run_masks import RunMasks, checked_size, size_text
from iou_cli.json_types import JsonObject
from iou_cli.kernels.json_slices import JsonSlices
from iou_cli.kernels.rle_strings import FaultyString

# Rasterising allocates for every step along the outline, wherever it lies.
_MAX_OUTLINE = 2**22
_FEWEST_COORDINATES = 6  # of a triangle
_BYTES_IN_A_BLOCK = 2**21

# Calls a function for each block, and gives the results in order: `map`, or the `map` of an executor.
MapBlocks: TypeAlias = Callable[[Callable[[slice], Any], list[slice]], Iterable[Any]]

_Lengths = TypeVar("_Lengths", int, Array)


class RunLengthCode(NamedTuple):
    """One mask as COCO's compressed string, which is not yet checked."""

    size: tuple[int, int]  # height, width
    counts: bytes


class RowRuns(NamedTuple):
    """A mask as stretches of rows: run r covers `left[r]:right[r]` of `row[r]`."""

    row: Array
    left: Array
    right: Array

    @staticmethod
    def of_flat(starts: Array, ends: Array, width: int) -> "RowRuns":
        """From (N,) runs of pixels that are numbered along rows of this width, and may go on from one to the next."""
        # Each run is given to every row that it touches, and is then cut to that row.
        run, row = expand_ranges(starts // width, (ends - 1) // width + 1)
        left = np.maximum(starts[run] - row * width, 0)
        right = np.minimum(ends[run] - row * width, width)
        return RowRuns(row, left, right)


class FlatRuns(NamedTuple):
    """A mask as stretches of numbered pixels, from 0, which cannot be placed until the image's size is known."""

    starts: Array
    ends: Array
    along_rows: bool = False  # otherwise the pixels are numbered down the columns


class Pieces(NamedTuple):
    """One mask that is the union of several segmentations."""

    parts: list[Any]
    # Where other shapes may lie between the parts: the place of each among all that its image has, from the lowest.
    layers: Sequence[int] = ()


# One segmentation to its code


def from_segmentation(segmentation: Any, size: tuple[int, int] | None) -> tuple[RunLengthCode, int]:
    """One mask on an image of (height, width), and how many of its polygons have under three points.

    `segmentation` is as COCO writes it (polygons or an RLE), or is `RowRuns`, `FlatRuns` or `Pieces`.
    """
    if isinstance(segmentation, dict):
        return _from_rle(segmentation, size), 0
    if not isinstance(segmentation, list | RowRuns | FlatRuns | Pieces):
        raise InputError("there is no polygon or RLE in `segmentation`. Give every object one, or score the boxes.")
    if size is None:
        raise InputError("this shape needs its image's width and height. Give --images DIR or --image-size WxH.")
    checked_size(size)

    if isinstance(segmentation, Pieces):
        return _from_pieces(segmentation, size), 0
    if isinstance(segmentation, FlatRuns):
        return _from_flat_runs(segmentation, size), 0
    if isinstance(segmentation, RowRuns):
        return _from_row_runs(segmentation, size), 0
    return _from_polygons(segmentation, size)


def require_image_size(size: tuple[int, int], image_size: tuple[int, int] | None) -> None:
    """Refuse a mask whose (height, width) is not its image's, if that is known."""
    if image_size and image_size != size:
        raise InputError(f"the mask is {size_text(size)} but its image is {size_text(image_size)} (width x height).")


def _from_rle(rle: JsonObject, image_size: tuple[int, int] | None) -> RunLengthCode:
    size = checked_size(rle.get("size"))
    require_image_size(size, image_size)

    counts = rle.get("counts")
    if isinstance(counts, str):
        return RunLengthCode(size, counts.encode())
    if not isinstance(counts, list) or not set(map(type, counts)) <= {int} or min(counts, default=0) < 0:
        raise InputError("an RLE's counts must be a string, or a list of whole numbers that are not negative.")
    if sum(counts) != size[0] * size[1]:
        raise InputError(_wrong_length_message(sum(counts), size))
    return _from_counts(counts, size)


def _from_counts(counts: list[int], size: tuple[int, int]) -> RunLengthCode:
    """The counts must add up to the image's pixels."""
    from pycocotools import mask

    # Its buffer is a byte short if every count takes six characters, as that of a blank 17-megapixel mask does.
    # Two counts of zero change no pixel, and leave room.
    counts = [0, 0, *counts]
    height, width = size
    compressed = mask.frPyObjects({"size": [height, width], "counts": counts}, height, width)
    return RunLengthCode(size, compressed["counts"])


def _from_polygons(polygons: list[Any], size: tuple[int, int]) -> tuple[RunLengthCode, int]:
    """Their union, and how many were left out as too short. A mask that is left without any polygon counts as one."""
    height, width = size
    is_one_bare_polygon = bool(polygons) and not isinstance(polygons[0], list)
    if is_one_bare_polygon:
        polygons = [polygons]
    for polygon in polygons:
        _check_polygon(polygon, size)

    usable = [polygon for polygon in polygons if len(polygon) >= _FEWEST_COORDINATES]
    if not usable:
        return _from_counts([height * width], size), 1
    from pycocotools import mask

    union = mask.merge(mask.frPyObjects(usable, height, width))
    return RunLengthCode(size, union["counts"]), len(polygons) - len(usable)


def _check_polygon(polygon: Any, size: tuple[int, int]) -> None:
    """Refuse what pycocotools cannot paint safely. One that is too short will not be painted, so its values pass."""
    if not isinstance(polygon, list) or len(polygon) % 2 or not set(map(type, polygon)) <= {int, float}:
        raise InputError("a polygon must be a flat list of x, y numbers.")
    if len(polygon) < _FEWEST_COORDINATES:
        return

    # `min` and `max` can pass over a NaN, but a sum cannot.
    reach = _reach(max(size))
    if not -reach <= min(polygon) <= max(polygon) <= reach or math.isnan(sum(polygon)):
        raise InputError(f"a polygon's vertex is NaN or lies far outside its {size_text(size)} image. Fix it.")

    may_be_too_long = len(polygon) * reach > _MAX_OUTLINE
    if may_be_too_long and _outline_steps(polygon) > _MAX_OUTLINE:
        raise InputError(f"a polygon's outline is past the limit of {_MAX_OUTLINE:,} pixels. Give it as an RLE.")


def _reach(longer_side: _Lengths) -> _Lengths:
    """How far from the origin a vertex may lie, in x or in y."""
    return 2 * longer_side + 1000


def _outline_steps(polygon: list[float]) -> float:
    """The length of an outline in pixels, with each edge measured along the axis on which it is longer."""
    points = np.reshape(polygon, (-1, 2))
    edges = points - np.roll(points, 1, axis=0)
    return np.abs(edges).max(axis=1).sum()


def _from_pieces(pieces: Pieces, size: tuple[int, int]) -> RunLengthCode:
    codes = [from_segmentation(part, size)[0] for part in pieces.parts]
    masks = decode_masks(codes, lambda n: f"piece {n + 1}")
    return _from_flat_runs(FlatRuns(masks.runs.starts, masks.runs.ends), size)


def _from_flat_runs(runs: FlatRuns, size: tuple[int, int]) -> RunLengthCode:
    """The runs may overlap, and be in any order."""
    height, width = size
    if runs.ends.max(initial=0) > height * width:
        raise InputError(f"a run ends past the last pixel of a {size_text(size)} image. Check the image's size.")
    starts, ends = _united(runs.starts.astype(np.int64), runs.ends.astype(np.int64))

    if runs.along_rows:
        return _from_row_runs(RowRuns.of_flat(starts, ends, width), size)

    edges = np.c_[starts, ends].ravel()
    return _from_counts(np.diff(edges, prepend=0, append=height * width).tolist(), size)


def _united(starts: Array, ends: Array) -> tuple[Array, Array]:
    """The same pixels as rising runs that neither overlap nor touch."""
    # With both sorted on their own, there is a gap wherever as many runs have ended as have started.
    starts = np.sort(starts)
    ends = np.sort(ends)
    follows_gap = np.ones(len(starts), bool)
    follows_gap[1:] = starts[1:] > ends[:-1]
    precedes_gap = np.roll(follows_gap, -1)
    return starts[follows_gap], ends[precedes_gap]


def _from_row_runs(runs: RowRuns, size: tuple[int, int]) -> RunLengthCode:
    """Whatever lies outside the image is cut off."""
    height, width = size
    left = runs.left.clip(0, width)
    right = runs.right.clip(0, width)
    is_inside = (runs.row >= 0) & (runs.row < height) & (left < right)

    one_object = Instances(
        size,
        ids=np.ones(1),
        owner=np.zeros(np.count_nonzero(is_inside), np.int64),
        row=runs.row[is_inside],
        left=left[is_inside],
        right=right[is_inside],
    )
    (rle,) = one_object.as_masks().as_coco()
    return RunLengthCode(size, rle["counts"].encode())


# Many codes to masks


def decode_masks(codes: Sequence[RunLengthCode], locate: Callable[[int], str]) -> RunMasks:
    """Every code is checked to cover its image exactly. `locate` names a code by its position, for errors."""
    sizes = np.array([code.size for code in codes], np.int64).reshape(-1, 2)
    bounds = prefix_sums(np.array([len(code.counts) for code in codes], np.int64))
    decoded = kernels.decode_runs(b"".join(code.counts for code in codes), bounds, sizes.prod(axis=1))
    if not isinstance(decoded, FaultyString):
        return RunMasks(sizes, *decoded)

    row, covered = decoded
    if covered is None:
        raise InputError(f"{locate(row)}: the RLE's counts are damaged. Encode the mask again.")
    raise InputError(f"{locate(row)}: {_wrong_length_message(covered, codes[row].size)}")


def _wrong_length_message(covered: int, size: Sequence[int]) -> str:
    return (
        f"the RLE covers {covered:,} pixels, but a {size_text(size)} mask has {size[0] * size[1]:,}. "
        "Encode the mask again."
    )


# Many segmentations to masks, straight from their JSON


def decode_plain(texts: JsonSlices, sizes: Array, map_blocks: MapBlocks = map) -> list[tuple[Array, RunMasks]]:
    """In bulk, the segmentations that are usual and sound: their positions and their masks, in blocks.

    `sizes` is (N, 2): each one's height and width, or zeros where that is unknown or past `MAX_RLE_PIXELS`.
    `from_segmentation` deals with those that are left out, and says what is wrong with any.
    """
    reach = _reach(np.maximum(sizes[:, 0], sizes[:, 1]))

    def decode_block(block: slice) -> tuple[Array, RunMasks]:
        is_decoded, firsts, starts, ends = kernels.decode_segmentations(
            texts.buffer, texts.starts[block], texts.ends[block], sizes[block], reach[block], _MAX_OUTLINE
        )
        # The others have no runs, so only their entries of `firsts` have to go.
        decoded = np.flatnonzero(is_decoded)
        decoded_firsts = np.append(firsts[decoded], len(starts))
        rows = block.start + decoded
        return rows, RunMasks(sizes.take(rows, axis=0), decoded_firsts, starts, ends)

    return list(map_blocks(decode_block, blocks_of(texts)))


def blocks_of(texts: JsonSlices) -> list[slice]:
    """All the positions, in stretches that each have about as much text as a thread should take at once."""
    lengths = texts.ends - texts.starts
    block_of_text = np.cumsum(lengths) // _BYTES_IN_A_BLOCK
    first_of_block = np.flatnonzero(starts_group(block_of_text)).tolist()
    return [slice(begin, end) for begin, end in pairwise([*first_of_block, len(lengths)])]
