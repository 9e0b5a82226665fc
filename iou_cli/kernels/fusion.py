"""Weighted box fusion in NumPy: the twin of `_fusion.pxi`."""

from itertools import pairwise

import numpy as np

from iou_cli.arrays import Array
from iou_cli.kernels.formulas import box_overlap


def fuse_clusters(corners: Array, weights: Array, bounds: Array, metric: str, threshold: float) -> tuple[Array, Array]:
    """Each box's cluster, and each cluster's box: the mean of its members by their positive `weights`.

    Within each group of `bounds`, each box in turn joins the cluster that it overlaps most above `threshold`.
    """
    cluster_of, fused, sums = np.empty(len(corners), np.int64), np.empty((len(corners), 4)), np.zeros((len(corners), 5))
    clusters = 0
    for begin, end in pairwise(bounds.tolist()):
        first = clusters
        for row in range(begin, end):
            values = box_overlap(corners[row], fused[first:clusters], metric)
            cluster_of[row] = best = first + int(values.argmax()) if values.max(initial=0) > threshold else clusters
            sums[best] += weights[row] * np.append(corners[row], 1)
            fused[best] = corners[row] if best == clusters else sums[best, :4] / sums[best, 4]
            clusters += best == clusters
    return cluster_of, fused[:clusters]
