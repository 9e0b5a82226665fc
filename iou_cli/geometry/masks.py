"""Masks as runs of pixels, and the one engine that measures their overlap."""

import math
import zlib
from collections.abc import Iterator, Sequence
from functools import cached_property
from itertools import chain, pairwise
from typing import Any, NamedTuple

import numpy as np

from iou_cli.arrays import (
    Array,
    distinct,
    expand_ranges,
    group_by,
    merge_counts,
    prefix_sums,
    stable_order,
    sum_by,
    unpaired,
)
from iou_cli.errors import InputError
from iou_cli.geometry.base import Geometry
from iou_cli.geometry.pairs import Groups, Pairs
from iou_cli.limits import MAX_RLE_PIXELS

_BATCH_RUNS = 2**17
_BLOCK_RUN_PAIRS = 2**20


class RunMasks(Geometry):
    """Binary masks, which may overlap and may be blank.

    Pixels are numbered down the columns, as in COCO's run-length code: the pixel at (x, y) is x * height + y.
    Mask n is `sizes[n]` (height, width), and covers `starts[r]:ends[r]` for each r in `firsts[n]:firsts[n + 1]`.
    Its runs rise, are not empty, and do not touch.
    """

    def __init__(self, sizes: Array, firsts: Array, starts: Array, ends: Array) -> None:
        narrowest: Any = np.int32 if sizes.prod(axis=1).max(initial=0) < 2**31 else np.int64
        self.sizes, self.firsts = sizes, firsts
        self.starts, self.ends = starts.astype(narrowest, copy=False), ends.astype(narrowest, copy=False)
        self.areas = np.diff(prefix_sums(self.ends - self.starts)[firsts])

    @staticmethod
    def from_edges(sizes: Array, owner: Array, edges: Array) -> "RunMasks":
        """From the pixels at which a mask turns on or off, in any order. Two edges at one pixel cancel."""
        pitch = int(sizes.prod(axis=1).max(initial=0)) + 1
        owner, edges = np.divmod(unpaired(owner * pitch + edges), pitch)
        return RunMasks(sizes, prefix_sums(np.bincount(owner[::2], minlength=len(sizes))), edges[::2], edges[1::2])

    @staticmethod
    def join(parts: "Sequence[RunMasks]") -> "RunMasks":
        none = np.empty(0, np.int32)
        return RunMasks(
            np.concatenate([np.empty((0, 2), np.int64), *(part.sizes for part in parts)]),
            prefix_sums(np.concatenate([none, *(np.diff(part.firsts) for part in parts)])),
            np.concatenate([none, *(part.starts for part in parts)]),
            np.concatenate([none, *(part.ends for part in parts)]),
        )

    @cached_property
    def bounds(self) -> Array:  # type: ignore[override]
        """Zeros for a blank mask."""
        corners, filled = np.zeros((len(self), 4)), self.areas > 0
        heights, heads = (
            np.repeat(self.sizes[:, 0].astype(self.starts.dtype), np.diff(self.firsts)),
            self.firsts[:-1][filled],
        )
        (left, top), (right, bottom) = np.divmod(self.starts, heights), np.divmod(self.ends - 1, heights)
        wraps = left != right  # such a run passes the foot of one column and the head of the next
        top[wraps], bottom[wraps] = 0, heights[wraps] - 1
        corners[filled, 0], corners[filled, 2] = left[heads], np.maximum.reduceat(right, heads) + 1
        corners[filled, 1], corners[filled, 3] = np.minimum.reduceat(top, heads), np.maximum.reduceat(bottom, heads) + 1
        return corners

    def __getitem__(self, rows: Array) -> "RunMasks":
        _, runs = self._runs_of(rows)
        firsts = prefix_sums(self.firsts[rows + 1] - self.firsts[rows])
        return RunMasks(self.sizes[rows], firsts, self.starts[runs], self.ends[runs])

    def _runs_of(self, rows: Array) -> tuple[Array, Array]:
        return expand_ranges(self.firsts[rows], self.firsts[rows + 1])

    def edges(self, row: int) -> Array:
        """One mask's start, end, start, end and so on."""
        runs = slice(self.firsts[row], self.firsts[row + 1])
        return np.stack([self.starts[runs], self.ends[runs]], axis=1).ravel()

    def covers(self, row: int, xs: Array, ys: Array) -> Array:
        height, width = self.sizes[row]
        pixels = xs.astype(np.int64) * height + ys.astype(np.int64)[:, None]
        in_image = np.outer((ys >= 0) & (ys < height), (xs >= 0) & (xs < width))
        return in_image & (np.searchsorted(self.edges(row), pixels, side="right") % 2 == 1)

    def checksums(self) -> list[Array]:
        return [np.array([zlib.crc32(code["counts"].encode()) for code in self.as_coco()], np.int64)]

    def as_coco(self) -> list[dict[str, Any]]:
        """Each mask as COCO's compressed run-length code."""
        from pycocotools.mask import frPyObjects

        codes = []
        for row, size in enumerate(self.sizes.tolist()):
            pixels = math.prod(checked_size(size))
            counts = np.diff(self.edges(row), prepend=0, append=pixels).tolist()
            code = frPyObjects({"size": size, "counts": counts if counts[-1] else counts[:-1]}, *size)
            codes.append({"size": size, "counts": code["counts"].decode()})
        return codes

    def extent(self) -> Array:
        return np.array([0, 0, *self.sizes.max(axis=0)[::-1]], np.float64)

    def intersections(self, other: "RunMasks", rows: Array, columns: Array) -> Array:
        each_its_own = np.arange(len(rows))
        found = self[rows].touching(other[columns], Groups(each_its_own, each_its_own, len(rows)))
        return sum_by(found.rows, found.values, len(rows))

    def touching(self, other: "RunMasks", groups: Groups) -> Pairs:
        """A sweep over the runs of a few groups at a time, so the work follows the runs that overlap."""
        origins = prefix_sums(_group_sizes(self, other, groups).prod(axis=1))
        (rows, row_bounds), (columns, column_bounds) = (group_by(codes, groups.total) for codes in groups[:2])
        runs_by_group = sum_by(groups.rows, np.diff(self.firsts), groups.total)
        runs_by_group += sum_by(groups.columns, np.diff(other.firsts), groups.total)
        parts = []
        for begin, end in _batches(runs_by_group, _BATCH_RUNS):
            ours, theirs = rows[row_bounds[begin] : row_bounds[end]], columns[column_bounds[begin] : column_bounds[end]]
            first = self._on_one_axis(ours, origins[groups.rows[ours]] - origins[begin])
            second = other._on_one_axis(theirs, origins[groups.columns[theirs]] - origins[begin])
            keys, shared = _sweep(first, second, len(theirs))
            row, column = np.divmod(keys, max(len(theirs), 1))
            parts.append(Pairs(ours[row], theirs[column], shared))
        found = Pairs.join(parts)
        return Pairs(found.rows, found.columns, found.values.astype(np.int64))

    def _on_one_axis(self, rows: Array, origins: Array) -> "_Spans":
        owner, runs = self._runs_of(rows)
        starts, ends = self.starts[runs] + origins[owner], self.ends[runs] + origins[owner]
        order = stable_order(starts)
        return _Spans(owner[order], starts[order], ends[order])


class _Spans(NamedTuple):
    """The runs of several masks, by rising start."""

    owner: Array
    starts: Array
    ends: Array


def _group_sizes(a: RunMasks, b: RunMasks, groups: Groups) -> Array:
    """The (height, width) of each group's masks. Where both sides have masks, all must have that size."""
    sizes = np.zeros((groups.total, 2), np.int64)
    sizes[groups.columns] = b.sizes
    sizes[groups.rows] = a.sizes
    compared = (np.bincount(groups.rows, minlength=groups.total) > 0) & np.isin(np.arange(groups.total), groups.columns)
    for masks, codes in ((a, groups.rows), (b, groups.columns)):
        differs = (masks.sizes != sizes[codes]).any(axis=1) & compared[codes]
        if differs.any():
            row = int(differs.argmax())
            which = f" of image {groups.names[codes[row]]}" if groups.names else ""
            raise InputError(
                f"the masks{which} differ in size: {size_text(sizes[codes[row]])} and {size_text(masks.sizes[row])} "
                "(width x height). They must be the same size to be compared pixel by pixel."
            )
    np.maximum.at(sizes, groups.rows, a.sizes)
    np.maximum.at(sizes, groups.columns, b.sizes)
    return sizes


def _batches(weights: Array, target: int) -> Iterator[tuple[int, int]]:
    """Consecutive ranges of positions, each with a total weight of about `target`."""
    totals = prefix_sums(weights)
    cuts = np.searchsorted(totals, np.arange(0, totals[-1], target))
    return pairwise(distinct(np.append(cuts, len(weights))).tolist())


def _sweep(a: _Spans, b: _Spans, columns: int) -> tuple[Array, Array]:
    """The shared length of each two owners, by the key `owner in a * columns + owner in b`."""
    keys = shared = np.empty(0, np.int64)
    # Two runs overlap exactly when one starts inside the other. Equal starts count for the first search only.
    b_inside_a = _starting_within(a.starts, a.ends, b.starts)
    a_inside_b = (pair[::-1] for pair in _starting_within(b.starts + 1, b.ends, a.starts))
    for ours, theirs in chain(b_inside_a, a_inside_b):
        lengths = np.minimum(a.ends[ours], b.ends[theirs]) - np.maximum(a.starts[ours], b.starts[theirs])
        new_keys = a.owner[ours] * columns + b.owner[theirs]
        keys, shared = merge_counts(np.concatenate([keys, new_keys]), np.concatenate([shared, lengths]))
    return keys, shared


def _starting_within(lows: Array, highs: Array, starts: Array) -> Iterator[tuple[Array, Array]]:
    """Blocks of (range, start) positions, for each of the rising `starts` that lies in a range."""
    first, last = np.searchsorted(starts, lows), np.searchsorted(starts, highs)
    for begin, end in _batches(last - first, _BLOCK_RUN_PAIRS):
        ranges, members = expand_ranges(first[begin:end], last[begin:end])
        yield ranges + begin, members


def checked_size(size: Any) -> tuple[int, int]:
    if not (isinstance(size, list | tuple) and len(size) == 2 and all(type(n) is int and n > 0 for n in size)):
        raise InputError("a mask's size must be [height, width], two whole numbers above 0.")
    if size[0] * size[1] > MAX_RLE_PIXELS:
        raise InputError(f"a {size_text(size)} mask is past the limit of {MAX_RLE_PIXELS:,} pixels for COCO's RLE.")
    return size[0], size[1]


def size_text(shape: Sequence[int] | Array) -> str:
    return f"{shape[1]}x{shape[0]}"
