"""Greedy and soft non-maximum suppression, by image and label."""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass

import numpy as np

from iou_cli.arrays import Array, falling_order, rank_in_group, stable_order, starts_group
from iou_cli.geometry.base import Geometry
from iou_cli.options.operations import SuppressionOptions

_GROUPS_A_BATCH = 1024
Mapper = Callable[[Callable[[Array], None], list[Array]], Iterable[None]]


@dataclass(frozen=True, eq=False)
class Suppression:
    """What became of each input row."""

    kept: Array  # rows, by image and then by falling score
    scores: Array  # final score of every row
    by: Array  # the row that removed this one, or -1
    overlap: Array  # its overlap with that row
    below_min_score: Array
    over_max_detections: Array


def suppress_duplicates(
    shapes: Geometry,
    scores: Array,
    images: Array,
    labels: Array,
    rules: SuppressionOptions,
    mapper: Mapper = map,
    floors: Array | None = None,
) -> Suppression:
    """`images` and `labels` are non-negative codes; images come out in the order of theirs.

    Groups write to rows of their own, so `mapper` may run batches of them on threads. `floors` has a least score for
    each row.
    """
    floor = -math.inf if rules.score_floor is None else rules.score_floor
    eligible = scores >= floor if floors is None else scores >= np.maximum(floors, floor)
    groups = images.astype(np.int64) * (int(labels.max(initial=0)) + 1) + labels
    order = stable_order(groups)
    order = order[eligible[order]]
    bounds = np.append(np.flatnonzero(starts_group(groups[order])), len(order))
    final, by, overlap = scores.copy(), np.full(len(scores), -1, np.int64), np.zeros(len(scores))
    how = rules.metric, rules.method, rules.threshold, rules.sigma, floor

    loop = shapes.suppression_loop(rules.metric)
    # No overlap exceeds 1, and finding that out pair by pair is quadratic where boxes coincide.
    if rules.threshold < 1 or rules.method == "soft-gaussian":
        batches = [bounds[start : start + _GROUPS_A_BATCH + 1] for start in range(0, len(bounds), _GROUPS_A_BATCH)]
        list(mapper(lambda batch: loop(shapes.bounds, order, batch, *how, final, by, overlap), batches))
    if floors is not None:  # a soft method may have lowered a score past its own
        eligible &= (final >= floors) | (by >= 0)
    kept = np.flatnonzero(eligible & (by < 0))
    kept = kept[falling_order(final[kept])]
    kept = kept[stable_order(images[kept])]
    over = kept[:0]
    if rules.max_detections is not None:
        within = rank_in_group(images[kept]) < rules.max_detections
        kept, over = kept[within], np.sort(kept[~within])
    return Suppression(kept, final, by, overlap, np.flatnonzero(~eligible), over)
