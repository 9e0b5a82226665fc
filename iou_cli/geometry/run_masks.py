"""Masks as runs of pixels, and the one engine that measures their overlap."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array, distinct, expand_ranges, group_by, occurs, prefix_sums
from iou_cli.errors import InputError
from iou_cli.geometry.base import Geometry
from iou_cli.geometry.sparse_overlaps import Groups, SparseOverlaps
from iou_cli.json_types import JsonObject
from iou_cli.kernels.formulas import area_overlap, box_intersections
from iou_cli.kernels.masks import Runs, ScatteredRuns, pack_runs
from iou_cli.limits import MAX_PAIRS, MAX_RLE_PIXELS

# Pairs are measured one by one while that reads each run no more often than this, on average. Past it, a search of all
# the runs at once is quicker.
_MOST_READS_OF_A_RUN = 3


class RunMasks(Geometry):
    """Binary masks, which may overlap and may be blank.

    Pixels are numbered down the columns, as in COCO's run-length code: the pixel at (x, y) is x * height + y.
    Mask n is `sizes[n]` (height, width), and `runs` has its pixels. Its runs rise, and are not empty. So this mask has
    the size (2, 3), the starts [1, 5] and the ends [4, 6]:

        . # .
        # # #

    Masks that are picked from a list share its arrays of starts and ends, so those may also hold runs of other masks.
    """

    is_of_pixels = True

    def __init__(
        self, sizes: Array, firsts: Array, starts: Array, ends: Array, summary: tuple[Array, Array] | None = None
    ) -> None:
        """`sizes` is (N, 2) and `firsts` (N + 1,), both int64: mask n has the runs `firsts[n]:firsts[n + 1]`.

        `summary` is the areas and bounds, if they are known.
        """
        most_pixels = sizes.prod(axis=1).max(initial=0)
        pixel_type: Any = np.int32 if most_pixels < 2**31 else np.int64
        self.sizes = sizes
        starts = np.ascontiguousarray(starts, pixel_type)
        ends = np.ascontiguousarray(ends, pixel_type)
        self.runs = ScatteredRuns(firsts[:-1], firsts[1:], starts, ends)

        if summary is None:
            heights = sizes[:, 0]
            summary = kernels.summarise_runs(firsts, starts, ends, heights)
        self.areas, self.bounds = summary

    @staticmethod
    def join(parts: "Sequence[RunMasks]") -> "RunMasks":
        """The masks of all the parts, in order."""
        if not parts:
            no_runs = np.empty(0, np.int32)
            return RunMasks(np.empty((0, 2), np.int64), np.zeros(1, np.int64), no_runs, no_runs)
        if len(parts) == 1:
            return parts[0]

        packed_parts = [part._packed_runs() for part in parts]
        run_counts = np.concatenate([np.diff(runs.firsts) for runs in packed_parts])
        areas = np.concatenate([part.areas for part in parts])
        bounds = np.concatenate([part.bounds for part in parts])
        return RunMasks(
            sizes=np.concatenate([part.sizes for part in parts], dtype=np.int64),
            firsts=prefix_sums(run_counts),
            starts=np.concatenate([runs.starts for runs in packed_parts]),
            ends=np.concatenate([runs.ends for runs in packed_parts]),
            summary=(areas, bounds),
        )

    def __getitem__(self, rows: Array) -> "RunMasks":
        picked = copy.copy(self)
        picked.sizes = self.sizes.take(rows, axis=0)
        picked.runs = self._runs_at(rows)
        picked.areas = self.areas[rows]
        picked.bounds = self.bounds.take(rows, axis=0)
        return picked

    def overlaps(self, other: "RunMasks", metric: str, floor: float, groups: Groups) -> SparseOverlaps:
        """As for any geometry. Where that is quicker, only the masks that may reach `floor` have their runs read."""
        run_count = self._run_counts.sum() + other._run_counts.sum()
        pair_count = np.bincount(groups.columns, minlength=groups.total)[groups.rows].sum()
        if floor <= 0 or pair_count > min(run_count, MAX_PAIRS):
            return super().overlaps(other, metric, floor, groups)

        _require_one_size(self, other, groups)
        promising = self._promising_pairs(other, metric, floor, groups)
        rows = promising.rows
        columns = promising.columns
        reads = self._run_counts[rows].sum() + other._run_counts[columns].sum()
        if reads <= _MOST_READS_OF_A_RUN * run_count:
            pixels = kernels.shared_by_pairs(self._runs_at(rows), other._runs_at(columns))
            shared = SparseOverlaps(rows, columns, pixels)
        else:
            shared = self._touching_at(distinct(rows), other, groups)
        return self._reaching(other, shared, metric, floor)

    def _touching_at(self, rows: Array, other: "RunMasks", groups: Groups) -> SparseOverlaps:
        """As `touching`, but of these masks only those at the distinct positions `rows` are read."""
        groups_of_picked = groups._replace(rows=groups.rows[rows])
        shared = self[rows].touching(other, groups_of_picked)
        return shared.renumbered(rows, np.arange(len(other)))

    def _promising_pairs(self, other: "RunMasks", metric: str, floor: float, groups: Groups) -> SparseOverlaps:
        """The pairs whose boxes and areas let them reach `floor`."""
        meeting = self.with_meeting_bounds(other, groups)
        row_areas = self.areas[meeting.rows]
        column_areas = other.areas[meeting.columns]
        in_both_boxes = box_intersections(self.bounds.take(meeting.rows, 0), other.bounds.take(meeting.columns, 0))
        most_shared = np.minimum(in_both_boxes, np.minimum(row_areas, column_areas))
        return meeting[area_overlap(most_shared, row_areas, column_areas, metric) >= floor]

    def touching(self, other: "RunMasks", groups: Groups) -> SparseOverlaps:
        """The pairs that share any pixels. The work follows the runs that overlap, however the masks' boxes lie."""
        _require_one_size(self, other, groups)
        pixels = _largest_sizes(self, other, groups).prod(axis=1)
        row_groups = group_by(groups.rows, groups.total)
        column_groups = group_by(groups.columns, groups.total)
        rows, columns, shared = kernels.shared_pixels(
            self._packed_runs(), other._packed_runs(), row_groups, column_groups, pixels
        )
        return SparseOverlaps(rows, columns, shared)

    def intersections(self, other: "RunMasks", rows: Array, columns: Array) -> Array:
        pairs = np.arange(len(rows))
        a_group_for_each_pair = Groups(rows=pairs, columns=pairs, total=len(pairs))
        _require_one_size(self[rows], other[columns], a_group_for_each_pair)
        return kernels.shared_by_pairs(self._runs_at(rows), other._runs_at(columns))

    def edges(self, row: int) -> Array:
        """The pixels at which one mask turns on and off: start, end, start, end and so on."""
        return np.stack(self.runs_of(row), axis=1).ravel()

    def covers(self, row: int, xs: Array, ys: Array) -> Array:
        height, width = self.sizes[row]
        is_in_image = np.outer((ys >= 0) & (ys < height), (xs >= 0) & (xs < width))
        pixels = xs.astype(np.int64) * height + ys.astype(np.int64)[:, None]
        edges_passed = np.searchsorted(self.edges(row), pixels, side="right")
        return is_in_image & (edges_passed % 2 == 1)

    def painted(self, shape: Sequence[int] | Array) -> Array:
        """A label image of (height, width) in which mask n is n + 1. Where masks overlap, the smaller shows."""
        height = shape[0]
        width = shape[1]
        by_column = np.zeros(height * width, np.min_scalar_type(len(self)))
        largest_first = np.argsort(-self.areas, kind="stable")
        for row in largest_first.tolist():
            _, pixels = expand_ranges(*self.runs_of(row))
            by_column[pixels] = row + 1
        return by_column.reshape(width, height).T

    def extent(self) -> Array:
        """The whole of an image that is as large as any mask's."""
        height, width = self.sizes.max(axis=0)
        return np.array([0, 0, width, height], np.float64)

    def drawing(self, row: int) -> JsonObject:
        counts = np.diff(self.edges(row), prepend=0)  # of background and foreground by turns
        return super().drawing(row) | {"runs": counts.tolist(), "height": int(self.sizes[row, 0])}

    def as_shapely(self, rows: Array) -> Array:
        """The outline of each mask's pixels, along their edges."""
        import shapely

        outlines = np.empty(len(rows), object)
        for position, row in enumerate(rows.tolist()):
            height = int(self.sizes[row, 0])
            starts, ends = np.array(self.runs_of(row), np.int64)
            run, x = expand_ranges(starts // height, (ends - 1) // height + 1)  # a run may go on in the next column
            top = np.maximum(starts[run] - x * height, 0)
            bottom = np.minimum(ends[run] - x * height, height)
            outlines[position] = shapely.union_all(shapely.box(x, top, x + 1, bottom))
        return shapely.simplify(outlines, 0)

    def checksums(self) -> list[Array]:
        return [kernels.checksum_runs(*self.runs, self._checked_pixels())]

    def as_coco(self) -> list[JsonObject]:
        """Each mask as COCO's compressed run-length code."""
        strings = kernels.encode_runs(*self._packed_runs(), self._checked_pixels())
        return [
            {"size": size, "counts": string.decode()} for size, string in zip(self.sizes.tolist(), strings, strict=True)
        ]

    def runs_of(self, row: int) -> tuple[Array, Array]:
        """The starts and the ends of one mask's runs."""
        runs = self._runs_at(np.array([row]))
        own = slice(runs.begins[0], runs.stops[0])
        return runs.starts[own], runs.ends[own]

    def _checked_pixels(self) -> Array:
        """(N,): the size of each mask's image, which must be small enough for COCO's RLE."""
        pixels = self.sizes.prod(axis=1)
        if len(self):
            largest_size = self.sizes[pixels.argmax()]
            checked_size(largest_size.tolist())
        return pixels

    @property
    def _run_counts(self) -> Array:
        return self.runs.stops - self.runs.begins

    def _runs_at(self, rows: Array) -> ScatteredRuns:
        begins, stops, starts, ends = self.runs
        return ScatteredRuns(begins[rows], stops[rows], starts, ends)

    def _packed_runs(self) -> Runs:
        return pack_runs(self.runs)


def _require_one_size(a: RunMasks, b: RunMasks, groups: Groups) -> None:
    """Refuse a group that has masks on both sides, unless all of them have one size."""
    expected_sizes = np.zeros((groups.total, 2), np.int64)
    expected_sizes[groups.rows] = a.sizes
    has_rows = occurs(groups.rows, groups.total)
    has_columns = occurs(groups.columns, groups.total)
    is_compared = has_rows & has_columns

    for masks, group_of_mask in ((a, groups.rows), (b, groups.columns)):
        sides_differ = masks.sizes != expected_sizes.take(group_of_mask, axis=0)
        differs = (sides_differ[:, 0] | sides_differ[:, 1]) & is_compared[group_of_mask]
        if differs.any():
            row = int(differs.argmax())
            group = group_of_mask[row]
            of_image = f" of image {groups.names[group]}" if groups.names else ""
            raise InputError(
                f"the masks{of_image} differ in size: {size_text(expected_sizes[group])} and "
                f"{size_text(masks.sizes[row])} (width x height). "
                "They must be the same size to be compared pixel by pixel."
            )


def _largest_sizes(a: RunMasks, b: RunMasks, groups: Groups) -> Array:
    """(groups, 2): the greatest height and width among each group's masks, on either side."""
    sizes = np.zeros((groups.total, 2), np.int64)
    np.maximum.at(sizes, groups.rows, a.sizes)
    np.maximum.at(sizes, groups.columns, b.sizes)
    return sizes


def checked_size(size: Any) -> tuple[int, int]:
    """A mask's (height, width), from a value that may be anything. It must be small enough for COCO's RLE."""
    is_pair = isinstance(size, list | tuple) and len(size) == 2
    if not is_pair or not all(type(side) is int and side > 0 for side in size):
        raise InputError("a mask's size must be [height, width], two whole numbers above 0.")
    height, width = size
    if height * width > MAX_RLE_PIXELS:
        raise InputError(f"a {size_text(size)} mask is past the limit of {MAX_RLE_PIXELS:,} pixels for COCO's RLE.")
    return height, width


def size_text(shape: Sequence[int] | Array) -> str:
    """An array's shape as people write it, with width, height and any depth: (480, 640) gives "640x480"."""
    return "x".join(map(str, shape[::-1]))
