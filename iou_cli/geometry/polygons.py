"""Rotated boxes, quadrilaterals and simple polygons, with exact areas."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any

import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array, expand_ranges, prefix_sums, starts_group, sum_by
from iou_cli.errors import InputError
from iou_cli.geometry.base import Geometry
from iou_cli.geometry.boxes import coordinate_checksums
from iou_cli.kernels.convex import MOST_CONVEX_CORNERS, Outlines, as_shapely, shapely_intersections
from iou_cli.kernels.formulas import box_areas


class Polygons(Geometry):
    """Outline n is `vertices[firsts[n]:firsts[n + 1]]`. `general` has a shapely shape for each that is not convex."""

    def __init__(self, vertices: Array, firsts: Array, areas: Array, bounds: Array, general: Array) -> None:
        self.vertices, self.firsts, self.areas, self.bounds, self.general = vertices, firsts, areas, bounds, general

    @staticmethod
    def of_quads(quads: Array, locate: Callable[[int], str]) -> "Polygons":
        """From (N, 4, 2) corners, in either direction. `locate` names a row."""
        x, y = (np.ascontiguousarray(quads[..., axis].T) for axis in (0, 1))
        dx, dy = np.roll(x, -1, axis=0) - x, np.roll(y, -1, axis=0) - y
        turns = dx * np.roll(dy, -1, axis=0) - dy * np.roll(dx, -1, axis=0)
        doubled = (x[2] - x[0]) * (y[3] - y[1]) - (y[2] - y[0]) * (x[3] - x[1])
        if (doubled < 0).any():
            quads = np.where(doubled[:, None, None] < 0, quads[:, ::-1], quads)
        bounds = np.stack([x.min(axis=0), y.min(axis=0), x.max(axis=0), y.max(axis=0)], axis=1)
        outlines = np.ascontiguousarray(quads).reshape(-1, 2), np.arange(len(quads) + 1) * 4, abs(doubled) / 2
        return _checked(outlines, bounds, (turns.min(axis=0) >= 0) | (turns.max(axis=0) <= 0), locate)

    @staticmethod
    def of_rings(rings: Sequence[Array], locate: Callable[[int], str]) -> "Polygons":
        """Each is (points, 2), with at least three points."""
        if all(len(ring) == 4 for ring in rings):
            return Polygons.of_quads(np.reshape(rings, (-1, 4, 2)), locate)
        firsts = prefix_sums(np.array(list(map(len, rings))))
        vertices, heads, owner = np.concatenate(rings), firsts[:-1], np.repeat(np.arange(len(rings)), np.diff(firsts))
        following = np.arange(1, len(vertices) + 1)
        following[firsts[1:] - 1] = heads
        points = (vertices - vertices[heads][owner]) @ [1, 1j]
        steps = points[following] - points
        doubled = np.add.reduceat((points.conj() * points[following]).imag, heads)
        turns = np.angle(steps.conj() * steps[following]) * np.sign(doubled)[owner]
        # A star turns one way throughout too, but goes round twice.
        is_convex = (np.minimum.reduceat(np.where(steps == 0, -1, turns), heads) >= 0) & (doubled != 0)
        is_convex &= (np.add.reduceat(turns, heads) < 3 * np.pi) & (np.diff(firsts) <= MOST_CONVEX_CORNERS)
        order = np.where(
            doubled[owner] < 0, (heads + firsts[1:] - 1)[owner] - np.arange(len(owner)), np.arange(len(owner))
        )
        bounds = np.hstack([np.minimum.reduceat(vertices, heads), np.maximum.reduceat(vertices, heads)])
        return _checked((vertices[order], firsts, abs(doubled) / 2), bounds, is_convex, locate)

    def united(self, owner: Array) -> "Polygons":
        """The outlines that have one `owner` as one shape. The owners count up from 0."""
        heads = np.flatnonzero(starts_group(owner))
        whole = self[heads]
        for row in np.flatnonzero(np.bincount(owner) > 1).tolist():
            import shapely

            whole.general[row] = shape = shapely.union_all(
                self._as_shapely(np.arange(*owner.searchsorted([row, row + 1])))
            )
            whole.areas[row], whole.bounds[row] = shape.area, shape.bounds if shape.area else whole.bounds[row]
        return whole

    @property
    def _outlines(self) -> Outlines:
        return self.vertices, self.firsts, self.areas

    @cached_property
    def _is_general(self) -> Array:
        return np.not_equal(self.general, np.array(None))

    @property
    def quads(self) -> Array | None:
        """(N, 4, 2) corners, if that says all."""
        return self.vertices.reshape(-1, 4, 2) if (np.diff(self.firsts) == 4).all() else None

    def rings(self, row: int) -> list[Array]:
        if self.general[row] is None:
            return [self.vertices[self.firsts[row] : self.firsts[row + 1]]]
        import shapely

        return list(map(shapely.get_coordinates, shapely.get_rings(shapely.get_parts(self.general[row]))))

    def _as_shapely(self, rows: Array) -> Array:
        return np.where(self._is_general[rows], self.general[rows], as_shapely(self._outlines, rows))

    def __getitem__(self, rows: Array) -> "Polygons":
        starts, stops = self.firsts[rows], self.firsts[rows + 1]
        vertices = self.vertices.take(expand_ranges(starts, stops)[1], axis=0)
        return Polygons(vertices, prefix_sums(stops - starts), self.areas[rows], self.bounds[rows], self.general[rows])

    def intersections(self, other: "Polygons", rows: Array, columns: Array) -> Array:
        is_hard = self._is_general[rows] | other._is_general[columns]
        if not is_hard.any():
            return kernels.convex_intersections(self._outlines, other._outlines, rows, columns)
        shared = np.empty(len(rows))
        shared[~is_hard] = self.intersections(other, rows[~is_hard], columns[~is_hard])
        rows, columns = rows[is_hard], columns[is_hard]
        smaller = np.minimum(self.areas[rows], other.areas[columns])
        shared[is_hard] = shapely_intersections(self._as_shapely(rows), other._as_shapely(columns), smaller)
        return shared

    def suppression_loop(self, metric: str) -> Callable[..., None]:
        if self._is_general.any():
            return super().suppression_loop(metric)
        return partial(kernels.suppress, outlines=self._outlines)

    def covers(self, row: int, xs: Array, ys: Array) -> Array:
        import shapely

        return shapely.contains_xy(self._as_shapely(np.array([row]))[0], xs[None], ys[:, None])

    def drawing(self, row: int) -> dict[str, Any]:
        return super().drawing(row) | {"rings": [each.round(5).tolist() for each in self.rings(row)]}

    def checksums(self) -> list[Array]:
        """Sums over the vertices, so that neither the first corner nor the direction plays a part."""
        owner, rounded = np.repeat(np.arange(len(self)), np.diff(self.firsts)), coordinate_checksums(self.vertices)
        sums = [sum_by(owner, each, len(self)) for each in (*rounded, rounded[0] ^ (rounded[1] >> 7))]
        return [*sums, *coordinate_checksums(self.bounds)]


def _checked(outlines: Outlines, bounds: Array, is_convex: Array, locate: Callable[[int], str]) -> Polygons:
    general, rows = np.full(len(bounds), None), np.flatnonzero(~is_convex)
    if len(rows):
        import shapely

        # An outline may touch itself, or double back along an edge. Only crossing changes the area that it holds.
        general[rows] = shapely.make_valid(as_shapely(outlines, rows), method="structure", keep_collapsed=False)
        crosses = abs(shapely.area(general[rows]) - outlines[2][rows]) > 1e-6 * box_areas(bounds[rows])
        if crosses.any():
            raise InputError(
                f"{locate(int(rows[crosses.argmax()]))}: the outline crosses itself. List its corners in their order "
                "around it, or give --type box."
            )
    return Polygons(*outlines, bounds, general)
