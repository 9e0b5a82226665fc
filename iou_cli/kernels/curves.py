"""Precision at fixed recalls, for all curves at once: the twin of `_curves.pxi`."""

from typing import NamedTuple

import numpy as np

from iou_cli.arrays import Array, prefix_sums


class CurvePoints(NamedTuple):
    """One curve for each threshold and class, in that order, held end to end.

    Class k's detections are `class_bounds[k]:class_bounds[k + 1]`, by falling score. Curve c's true positives are
    `hits[bounds[c]:bounds[c + 1]]`. `absorbed` lists those that matched an ignored truth in the same way.
    """

    class_bounds: Array
    hits: Array
    bounds: Array
    absorbed: Array
    absorbed_bounds: Array


def precision_at_hits(curves: CurvePoints, weights: Array, miss_weights: Array) -> Array:
    """A detection counts for its weight as a hit, and for its miss weight where it matches nothing."""
    class_bounds, hits, bounds, absorbed, absorbed_bounds = curves
    numbers, span = np.arange(len(bounds) - 1), class_bounds[-1] + 1
    curve, absorbed_curve = (np.repeat(numbers, np.diff(each)) for each in (bounds, absorbed_bounds))
    absorbed_before_hit = np.searchsorted(absorbed + span * absorbed_curve, hits + span * curve)
    found, every = prefix_sums(weights[hits]), prefix_sums(miss_weights)
    of_hits, of_absorbed = prefix_sums(miss_weights[hits]), prefix_sums(miss_weights[absorbed])
    class_starts = np.resize(class_bounds[:-1], len(numbers))
    misses_before = every[class_starts] - of_hits[bounds[:-1]] - of_absorbed[absorbed_bounds[:-1]]
    fp = every[hits] - of_hits[:-1] - of_absorbed[absorbed_before_hit] - misses_before[curve]
    tp = found[1:] - found[bounds[:-1]][curve]
    return tp / np.maximum(tp + fp, 1)


def sample_curves(
    curves: CurvePoints, weights: Array, miss_weights: Array, truths: Array, recall_points: Array, keep_samples: bool
) -> tuple[Array, Array | None]:
    """Each curve's mean of the best precision at each recall or beyond, and those precisions. NaN without truth."""
    precision, found = precision_at_hits(curves, weights, miss_weights), prefix_sums(weights[curves.hits])
    truths = np.resize(truths, len(curves.bounds) - 1)[:, None]
    # The fewest true positives that reach each point, by the very division that defines recall.
    total = np.maximum(truths, 1)
    needed = np.ceil(recall_points * total).astype(np.int64)
    needed -= (needed - 1) / total >= recall_points
    needed += needed / total < recall_points
    before, ends = found[curves.bounds[:-1], None], curves.bounds[1:, None]
    reached = np.minimum(np.searchsorted(found[1:], before + np.maximum(needed, 1)), ends)
    # The best between one point and the next; a curve's end closes its last stretch.
    cuts = np.concatenate([reached, ends], axis=1)
    stretches = np.maximum.reduceat(np.append(precision, 0), cuts.ravel()).reshape(cuts.shape)[:, :-1]
    stretches[reached == ends] = 0
    envelope = np.maximum.accumulate(stretches[:, ::-1], axis=1)[:, ::-1]
    samples = np.where(truths > 0, envelope, np.nan)
    return samples.mean(axis=1), samples if keep_samples else None
