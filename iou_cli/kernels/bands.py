"""The boundary bands of label images of any width: the twin of `_bands.pxi`."""

import numpy as np

from iou_cli.arrays import Array


def bands(truth: Array, pred: Array, reach: int, void: int) -> tuple[Array, Array]:
    """Both images of classes with their interiors made `void`. Where the truth is `void`, the prediction is too."""
    pred = np.where(truth == void, truth, pred)
    true, found = (np.where(interior(side, reach), side.dtype.type(void), side) for side in (truth, pred))
    return true, found


def byte_bands(
    truth: Array, pred: Array, truth_classes: Array, pred_classes: Array, reach: int, void: int
) -> tuple[Array, Array]:
    """The same for stored bytes, each side with a table of the classes of all 256."""
    return bands(truth_classes[truth], pred_classes[pred], reach, void)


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
