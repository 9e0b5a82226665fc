"""The bands of Boundary IoU (Cheng et al. 2021), for all classes at once."""

import math

import numpy as np

from iou_cli.arrays import Array
from iou_cli.measure.counts import PairCounts, count_pairs

DIAGONAL_SHARE = 0.02


def band_width(shape: tuple[int, ...]) -> int:
    return max(1, round(DIAGONAL_SHARE * math.hypot(*shape)))


def interior(labels: Array, reach: int) -> Array:
    """Where a pixel survives `reach` 3x3 erosions of its own class: its whole square window holds one label.

    Running counts of label changes answer that in time that does not depend on `reach`.
    """
    height, width = labels.shape
    side = 2 * reach + 1
    inside = np.zeros(labels.shape, bool)
    if side > min(height, width):
        return inside
    # The counts may wrap around, as long as the changes within one window cannot.
    counter = np.min_scalar_type(side)
    changes = np.zeros(labels.shape, counter)
    np.cumsum(labels[:, 1:] != labels[:, :-1], axis=1, dtype=counter, out=changes[:, 1:])
    even_row = changes[:, side - 1 :] == changes[:, : width - side + 1]
    centre = labels[:, reach : width - reach]
    breaks = np.zeros(centre.shape, counter)
    np.cumsum((centre[1:] != centre[:-1]) | ~even_row[1:], axis=0, dtype=counter, out=breaks[1:])
    top = slice(height - side + 1)
    inside[reach : height - reach, reach : width - reach] = even_row[top] & (breaks[side - 1 :] == breaks[top])
    return inside


def count_band_pairs(truth: Array, pred: Array, void: int) -> PairCounts:
    """Pair counts of the two bands of class positions; a pixel outside a band is `void` on that side.

    Where the truth is `void` the prediction is too, so nothing predicted there can change the score.
    """
    reach = band_width(truth.shape)
    pred = np.where(truth == void, truth, pred)
    return count_pairs(*(np.where(interior(side, reach), side.dtype.type(void), side) for side in (truth, pred)))
