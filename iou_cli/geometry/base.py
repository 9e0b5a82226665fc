"""The interface of a geometry. Overlaps, matching, NMS and pictures are written once, over it.

Where two lists of shapes are compared, those of the first are the "rows" and those of the other are the "columns", as
in their matrix of overlaps.
"""

from abc import ABC, abstractmethod
from collections.abc import Callable
from functools import partial
from typing import ClassVar, Self

import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array, group_by
from iou_cli.geometry.sparse_overlaps import (
    Groups,
    SparseOverlaps,
    check_pair_count,
    row_maxima,
    sparse_row_maxima,
    zero_row_maxima,
)
from iou_cli.json_types import JsonObject
from iou_cli.kernels.formulas import AREA_METRICS, area_overlap, box_areas
from iou_cli.limits import MAX_PAIRS

DRAWING_DECIMALS = 5


class Geometry(ABC):
    """A list of N shapes of one kind. A new kind sets `areas` and `bounds`, and writes the four abstract methods."""

    metrics: ClassVar[tuple[str, ...]] = AREA_METRICS
    is_of_pixels: ClassVar[bool] = False  # as masks are
    areas: Array  # (N,)
    bounds: Array  # (N, 4) float64: each shape's upright box, as x1, y1, x2, y2

    def __len__(self) -> int:
        return len(self.areas)

    @abstractmethod
    def __getitem__(self, rows: Array) -> Self:
        """The shapes at these positions."""

    @abstractmethod
    def intersections(self, other: Self, rows: Array, columns: Array) -> Array:
        """For each n, the area that shape `rows[n]` shares with the other list's shape `columns[n]`."""

    @abstractmethod
    def covers(self, row: int, xs: Array, ys: Array) -> Array:
        """A (len(ys), len(xs)) array that is true at the points inside one shape. Pictures are drawn with it."""

    @abstractmethod
    def checksums(self) -> list[Array]:
        """Columns of N integers that change when a shape does. They are part of the saved format."""

    def drawing(self, row: int) -> JsonObject:
        """One shape, for render/script/paths.js: its `box`, and any `rings`, `runs` or `depths`."""
        return {"box": self.bounds[row].round(DRAWING_DECIMALS).tolist()}

    def drawings(self, rows: Array) -> list[JsonObject]:
        """The `drawing` of each of `rows`."""
        return [self.drawing(row) for row in rows.tolist()]

    def as_shapely(self, rows: Array) -> Array:
        """A shapely polygon for each of `rows`. This one gives their upright boxes."""
        import shapely

        return shapely.box(*self.bounds[rows].T)

    def extent(self) -> Array:
        """The x1, y1, x2, y2 of the region that a picture of the shapes shows. There must be at least one shape."""
        top_left = self.bounds[:, :2].min(axis=0)
        bottom_right = self.bounds[:, 2:].max(axis=0)
        return np.concatenate([top_left, bottom_right])

    def with_meeting_bounds(self, other: Self, groups: Groups) -> SparseOverlaps:
        """The pairs whose upright boxes intersect, with the IoU of those, in no order. No others can share any area."""
        own_boxes = (self.bounds, box_areas(self.bounds))
        other_boxes = (other.bounds, box_areas(other.bounds))
        pairs, _ = search_boxes(own_boxes, other_boxes, groups=groups, metric="iou", floor=0.0)
        return pairs

    def touching(self, other: Self, groups: Groups) -> SparseOverlaps:
        """The pairs that share any area, with that area, in no order. Only those whose bounds overlap are measured."""
        candidates = self.with_meeting_bounds(other, groups)
        shared = self.intersections(other, candidates.rows, candidates.columns)
        return SparseOverlaps(candidates.rows, candidates.columns, shared)[shared > 0]

    def overlaps(self, other: Self, metric: str, floor: float, groups: Groups) -> SparseOverlaps:
        """The pairs whose `metric` (one of `AREA_METRICS`) is above 0 and at least `floor`, in no order."""
        return self._reaching(other, self.touching(other, groups), metric, floor)

    def _reaching(self, other: Self, shared: SparseOverlaps, metric: str, floor: float) -> SparseOverlaps:
        """Of the pairs that share these areas, those whose `metric` is at least `floor`, with that as their value."""
        values = area_overlap(shared.values, self.areas[shared.rows], other.areas[shared.columns], metric)
        return SparseOverlaps(shared.rows, shared.columns, values)[values >= floor]

    def matrix(self, other: Self, metric: str) -> Array:
        """The (N, M) overlaps of every shape with every one of `other`."""
        one_group = Groups.single(len(self), len(other))
        return self.overlaps(other, metric, 0, one_group).dense(len(self), len(other))

    def pairs_and_best(self, other: Self, metric: str, floor: float) -> tuple[SparseOverlaps, SparseOverlaps]:
        """The cells of `matrix` that reach `floor`, in reading order, and each row's greatest cell."""
        if floor <= 0:  # cells of 0 are wanted too
            check_pair_count(len(self) * len(other))
            matrix = self.matrix(other, metric)
            return SparseOverlaps.where(matrix, matrix >= floor), row_maxima(matrix)

        one_group = Groups.single(len(self), len(other))
        positive = self.overlaps(other, metric, 0, one_group).in_reading_order()
        rows_with_a_cell = len(self) if len(other) else 0
        return positive[positive.values >= floor], sparse_row_maxima(positive, rows_with_a_cell)

    def suppression_loop(self, metric: str) -> Callable[..., None]:
        """A function like `kernels.suppress`. This one measures the shapes through `intersections`."""
        from iou_cli.kernels.suppression import suppress

        def overlaps_with_kept(rows: Array, kept_row: int) -> Array:
            """The `metric` of each shape of `rows` with one other."""
            shared = self.intersections(self, rows, np.full(len(rows), kept_row))
            return area_overlap(shared, self.areas[rows], self.areas[kept_row], metric)

        return partial(suppress, measure=overlaps_with_kept)


def search_boxes(
    a: tuple[Array, Array], b: tuple[Array, Array], *, groups: Groups, metric: str, floor: float
) -> tuple[SparseOverlaps, SparseOverlaps]:
    """The intersecting pairs whose `metric` reaches `floor`, in no order, and each row's best, whatever the floor.

    A side is its (N, 4) corners and its (N,) areas.
    """
    grouped_a = (*a, *group_by(groups.rows, groups.total))
    grouped_b = (*b, *group_by(groups.columns, groups.total))
    best = zero_row_maxima(len(groups.rows))  # the kernel fills it in
    rows, columns, values = kernels.overlapping_pairs(
        grouped_a, grouped_b, metric, floor, MAX_PAIRS, best.columns, best.values
    )
    check_pair_count(len(rows))
    return SparseOverlaps(rows, columns, values), best
