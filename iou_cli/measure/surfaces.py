"""The surfaces of structures in a label image or volume, and the distances between two of them."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array, row_blocks

_SLAB_VOXELS = 2**21
_ROUNDING = 1e-9  # three steps of 0.1 are within a tolerance of 0.3


class Surfaces:
    """One pass finds every voxel that differs from a face neighbour. Any structure's surface is among those."""

    def __init__(self, pixels: Array, blank: int | None = None) -> None:
        """`blank` is a value that is in no structure."""
        self._pixels, edges = pixels, _edge_voxels(pixels, blank)
        values = pixels.ravel()[edges]
        order = np.argsort(values, kind="stable")
        self._edges, self._values = edges[order], values[order]

    def of(self, values: Array) -> Array:
        """The rising flat indices of the surface of the structure that has these distinct values."""
        bounds = (np.searchsorted(self._values, values.astype(self._values.dtype), side) for side in ("left", "right"))
        parts = [self._edges[first:stop] for first, stop in zip(*bounds, strict=True)]
        if len(parts) == 1:
            return parts[0]
        candidates, flat = np.sort(np.concatenate([self._edges[:0], *parts])), self._pixels.ravel()
        is_surface, step = np.zeros(len(candidates), bool), 1
        for size in reversed(self._pixels.shape):
            position = candidates // step % size
            is_surface |= (position == 0) | (position == size - 1)
            for neighbours in (candidates - step, candidates + step):
                is_surface |= ~np.isin(flat.take(neighbours, mode="clip"), values)
            step *= size
        return candidates[is_surface]


def _edge_voxels(pixels: Array, blank: int | None) -> Array:
    parts, layer = [np.empty(0, np.int64)], math.prod(pixels.shape[1:])
    for block in row_blocks(len(pixels) if layer else 0, layer, _SLAB_VOXELS):
        first = max(block.start - 1, 0)  # with one layer more on each side
        slab, own = pixels[first : block.stop + 1], slice(block.start - first, block.stop - first)
        is_edge = np.zeros(slab.shape, bool)
        for axis in range(slab.ndim):
            values, marks = np.moveaxis(slab, axis, 0), np.moveaxis(is_edge, axis, 0)
            differs = values[1:] != values[:-1]
            marks[1:] |= differs
            marks[:-1] |= differs
            marks[0] = marks[-1] = True
        wanted = is_edge[own] if blank is None else is_edge[own] & (slab[own] != blank)
        parts.append(np.flatnonzero(wanted) + block.start * layer)
    return np.concatenate(parts)


@dataclass(frozen=True, eq=False, repr=False)
class SurfaceDistances:
    """Each figure is None where both sides are empty. Where one is, each distance is the image's diagonal."""

    from_truth: Array  # for each of its surface voxels, to the nearest one of the prediction
    from_pred: Array
    is_one_side_empty: bool = False

    @staticmethod
    def between(truth: Array, pred: Array, shape: Sequence[int], spacing: Sequence[float]) -> "SurfaceDistances":
        """`truth` and `pred` come from `Surfaces.of`."""
        if not len(truth) or not len(pred):
            diagonal = math.hypot(*(size * step for size, step in zip(shape, spacing, strict=True)))
            distances = np.full(1 if len(truth) or len(pred) else 0, diagonal)
            return SurfaceDistances(distances, distances, len(distances) > 0)
        grid = (1, 1, *shape)[-3:], (1.0, 1.0, *spacing)[-3:]
        return SurfaceDistances(
            kernels.nearest_distances(truth, pred, *grid), kernels.nearest_distances(pred, truth, *grid)
        )

    @property
    def _count(self) -> int:
        return len(self.from_truth) + len(self.from_pred)

    @property
    def hd(self) -> float | None:
        """The Hausdorff distance: the greatest of all."""
        return float(max(self.from_truth.max(), self.from_pred.max())) if self._count else None

    @property
    def hd95(self) -> float | None:
        """The larger of the two directions' 95th percentiles."""
        return max(_percentile_95(self.from_truth), _percentile_95(self.from_pred)) if self._count else None

    @property
    def hd95_pooled(self) -> float | None:
        """The 95th percentile of both directions together."""
        return _percentile_95(np.concatenate([self.from_truth, self.from_pred])) if self._count else None

    @property
    def assd(self) -> float | None:
        """The mean of both directions' distances together."""
        return float(self.from_truth.sum() + self.from_pred.sum()) / self._count if self._count else None

    def nsd(self, tolerance: float = 1.0) -> float | None:
        """The share of both directions' distances that are at most `tolerance`."""
        near = sum(np.count_nonzero(each <= tolerance + _ROUNDING) for each in (self.from_truth, self.from_pred))
        return None if not self._count else 0.0 if self.is_one_side_empty else float(near / self._count)

    def __repr__(self) -> str:
        return f"<SurfaceDistances: hd {self.hd}, hd95 {self.hd95}, assd {self.assd}>"


def _percentile_95(distances: Array) -> float:
    rising, position = np.sort(distances), 0.95 * (len(distances) - 1)  # a partition is slow where most are equal
    below, above = rising[math.floor(position)], rising[math.ceil(position)]
    return float(below + (above - below) * (position % 1))


def has_a_detached_part(distances: Array, spacing: Sequence[float]) -> bool:
    """Along one connected surface, the distances change by at most a voxel's diagonal at each step."""
    gap = max(2 * math.hypot(*spacing), 5 * min(spacing))
    return bool(distances.max(initial=0) > gap and np.diff(np.sort(distances), prepend=0).max() > gap)
