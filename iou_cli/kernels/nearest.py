"""Exact distances to the nearest voxel of a set, through SciPy's k-d tree: the twin of `_nearest.pxi`."""

from collections.abc import Sequence

import numpy as np

from iou_cli.arrays import Array, row_blocks


def nearest_distances(starts: Array, targets: Array, shape: Sequence[int], spacing: Sequence[float]) -> Array:
    """From each of `starts` to the nearest of `targets`. Both are rising flat indices into a 3-D `shape`."""
    from scipy.spatial import KDTree

    distances, apart = np.zeros(len(starts)), np.flatnonzero(~np.isin(starts, targets, assume_unique=True))
    ours, theirs = (np.stack(np.unravel_index(each, shape), axis=1) for each in (starts, targets))
    tree = KDTree(theirs * spacing, balanced_tree=False)
    for block in row_blocks(len(apart), 1):
        rows, count = apart[block], 2
        # Of voxels that are equally far on paper, rounding makes one the nearest, so all of them must be seen.
        while len(rows):
            count = min(count, len(targets))
            rough, found = tree.query(ours[rows] * spacing, range(1, count + 1))
            squares = ((theirs[found] - ours[rows, None]) * spacing) ** 2
            distances[rows] = np.sqrt((squares[..., 0] + squares[..., 1] + squares[..., 2]).min(axis=1))
            rows, count = rows[(rough[:, -1] <= rough[:, 0] * (1 + 1e-9)) & (count < len(targets))], 4 * count
    return distances
