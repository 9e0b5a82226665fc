"""Box loops in NumPy: the twins of `_boxes.pxi`, with a sweep along x in place of its tree."""

import math
from collections.abc import Callable
from functools import partial
from itertools import pairwise

import numpy as np

from iou_cli.arrays import Array, row_blocks
from iou_cli.kernels.convex import Outlines, convex_intersections
from iou_cli.kernels.formulas import area_overlap, box_intersections, box_overlap

# Corners, areas, and the order and bounds of their groups.
Grouped = tuple[Array, Array, Array, Array]


def fill_iou(a: Array, b: Array, out: Array) -> None:
    for block in row_blocks(len(a), len(b)):
        out[block] = box_overlap(a[block, None], b, "iou")


class _Sweep:
    """Boxes sorted by left edge. The few widest stand apart, or they would stretch every window."""

    def __init__(self, corners: Array, members: Array) -> None:
        widths = corners[members, 2] - corners[members, 0]
        wide = widths > 8 * np.median(widths) if len(members) > 256 else np.zeros(len(members), bool)
        self.wide = members[wide]
        self.sorted = members[~wide][np.argsort(corners[members[~wide], 0])]
        self.lefts = corners[self.sorted, 0]
        self.reach = np.maximum.accumulate(corners[self.sorted, 2])

    def near(self, left: float, right: float) -> Array:
        return np.concatenate([self.sorted[self.reach.searchsorted(left) : self.lefts.searchsorted(right)], self.wide])


def overlapping_pairs(
    a: Grouped, b: Grouped, metric: str, floor: float, limit: int, best_column: Array, best_value: Array
) -> tuple[Array, Array, Array]:
    """Pairs within a group whose `metric` is positive and at least `floor`. It stops soon after `limit` of them."""
    (corners_a, area_a, order_a, bounds_a), (corners_b, area_b, order_b, bounds_b) = a, b
    found, total = [(np.empty(0, np.int64), np.empty(0, np.int64), np.empty(0))], 0
    for group in np.flatnonzero(np.diff(bounds_a) * np.diff(bounds_b)).tolist():
        sweep = _Sweep(corners_b, order_b[bounds_b[group] : bounds_b[group + 1]])
        members = order_a[bounds_a[group] : bounds_a[group + 1]]
        members = members[np.argsort(corners_a[members, 0])]
        for start in range(0, len(members), 64):
            rows = members[start : start + 64]
            columns = np.sort(sweep.near(corners_a[rows, 0].min(), corners_a[rows, 2].max()))
            if not len(columns) or total > limit:
                continue
            shared = box_intersections(corners_a[rows, None], corners_b[columns])
            values = area_overlap(shared, area_a[rows, None], area_b[columns], metric)
            best_value[rows] = values.max(axis=1)
            best_column[rows] = columns[values.argmax(axis=1)] * (best_value[rows] > 0)
            i, j = np.nonzero((values > 0) & (values >= floor))
            found.append((rows[i], columns[j], values[i, j]))
            total += len(i)
    rows, columns, values = (np.concatenate(part) for part in zip(*found, strict=True))
    return rows, columns, values


def suppress(
    corners: Array,
    order: Array,
    bounds: Array,
    metric: str,
    method: str,
    threshold: float,
    sigma: float,
    floor: float,
    scores: Array,
    by: Array,
    overlap_with: Array,
    outlines: Outlines | None = None,
    measure: Callable[[Array, int], Array] | None = None,
) -> None:
    """NMS within each group of `order`, whose rows rise. It updates `scores`, `by` and `overlap_with`.

    `corners` may be the bounds of convex `outlines`, or of any shapes of which `measure` compares some with one.
    """
    if outlines is not None:
        measure = partial(_outline_overlaps, outlines, metric)
    for begin, end in pairwise(bounds.tolist()):
        if end - begin < 2:
            continue
        rows = order[begin:end]
        boxes, waiting = corners[rows], scores[rows]
        sweep = _Sweep(boxes, np.arange(len(rows)))
        while waiting[best := int(waiting.argmax())] > -math.inf:
            waiting[best] = -math.inf
            near = sweep.near(boxes[best, 0], boxes[best, 2])
            near = near[waiting[near] > -math.inf]
            if not len(near):
                continue
            values = measure(rows[near], rows[best]) if measure else box_overlap(boxes[near], boxes[best], metric)
            hit = values > (0 if method == "soft-gaussian" else threshold)
            near, values = near[hit], values[hit]
            if method != "hard":
                # math.exp is the C library's, as in the compiled loop; NumPy's can differ in the last bit.
                decay = 1 - values if method == "soft-linear" else [math.exp(-(v * v) / sigma) for v in values.tolist()]
                scores[rows[near]] = waiting[near] = waiting[near] * decay
                hit = waiting[near] < floor
                near, values = near[hit], values[hit]
            waiting[near] = -math.inf
            by[rows[near]], overlap_with[rows[near]] = rows[best], values


def _outline_overlaps(outlines: Outlines, metric: str, rows: Array, best: int) -> Array:
    shared = convex_intersections(outlines, outlines, rows, np.full(len(rows), best))
    return area_overlap(shared, outlines[2][rows], outlines[2][best], metric)
