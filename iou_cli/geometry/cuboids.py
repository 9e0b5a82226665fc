"""Upright 3-D boxes."""

from typing import Any

import numpy as np

from iou_cli.arrays import Array
from iou_cli.geometry.base import Geometry
from iou_cli.geometry.boxes import Boxes, coordinate_checksums
from iou_cli.kernels.formulas import box_areas, box_intersections


class Cuboids(Geometry):
    """Each is a half-open box in x and y, with a range of z. Its area is its volume, and pictures look along z."""

    def __init__(self, corners: Array, depths: Array) -> None:
        """`depths` is (N, 2): z1 and z2."""
        self.bounds, self.depths = corners, depths
        self.areas = box_areas(corners) * (depths[:, 1] - depths[:, 0])

    def __getitem__(self, rows: Array) -> "Cuboids":
        return Cuboids(self.bounds[rows], self.depths[rows])

    def intersections(self, other: "Cuboids", rows: Array, columns: Array) -> Array:
        ours, theirs = self.depths[rows], other.depths[columns]
        shared = np.minimum(ours[:, 1], theirs[:, 1]) - np.maximum(ours[:, 0], theirs[:, 0])
        return box_intersections(self.bounds[rows], other.bounds[columns]) * np.maximum(shared, 0.0)

    def covers(self, row: int, xs: Array, ys: Array) -> Array:
        return Boxes(self.bounds).covers(row, xs, ys)

    def drawing(self, row: int) -> dict[str, Any]:
        return super().drawing(row) | {"depths": self.depths[row].tolist()}

    def checksums(self) -> list[Array]:
        return coordinate_checksums(np.hstack([self.bounds, self.depths]))
