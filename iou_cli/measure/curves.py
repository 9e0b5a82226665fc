"""Precision-recall curves of ranked, matched detections, and the average precision under them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array, prefix_sums, ratio
from iou_cli.kernels.curves import CurvePoints, precision_at_hits

# linspace, to the bit as in pycocotools and the common VOC scripts: 7 of 10 falls just short of the 71st point.
RECALL_POINTS = {"coco": np.linspace(0, 1, 101), "voc07": np.linspace(0, 1, 11)}
RECALL_POINTS |= {"lvis": RECALL_POINTS["coco"], "dota": RECALL_POINTS["voc07"]}


@dataclass(frozen=True, eq=False)
class Ranking:
    """Detections by class and then by falling score; class k's are `class_bounds[k]:class_bounds[k + 1]`.

    For each IoU threshold, `hits` lists the true positives and `absorbed` those matched to an ignored truth.
    """

    class_bounds: Array
    hits: Sequence[Array]
    absorbed: Sequence[Array]


class Curves:
    """One curve for each threshold and class, held as its points at the true positives.

    Precision only peaks there, so the work follows the matches and not the far more numerous false positives.
    Detections carry int64 weights: 0 leaves one out, and a bootstrap draws one several times.
    """

    def __init__(self, ranking: Ranking) -> None:
        self.shape = len(ranking.hits), len(ranking.class_bounds) - 1

        def end_to_end(parts: Sequence[Array]) -> tuple[Array, Array]:
            counts = [np.diff(np.searchsorted(part, ranking.class_bounds)) for part in parts]
            return np.concatenate(parts), prefix_sums(np.concatenate(counts))

        self._points = CurvePoints(ranking.class_bounds, *end_to_end(ranking.hits), *end_to_end(ranking.absorbed))

    def recall(self, weights: Array, truths: Array) -> Array:
        """(thresholds, classes); NaN for a class without truth."""
        found = prefix_sums(weights[self._points.hits])
        return ratio(np.diff(found[self._points.bounds]).reshape(self.shape), truths)

    def average_precision(self, protocol: str, weights: Array, miss_weights: Array, truths: Array) -> Array:
        """(thresholds, classes). `miss_weights` is what a detection counts for when it matches nothing."""
        if protocol in RECALL_POINTS:
            means, _ = kernels.sample_curves(
                self._points, weights, miss_weights, truths, RECALL_POINTS[protocol], False
            )
            return means.reshape(self.shape)
        precision, hit_weights = precision_at_hits(self._points, weights, miss_weights), weights[self._points.hits]
        sums = [
            (np.maximum.accumulate(precision[begin:end][::-1])[::-1] * hit_weights[begin:end]).sum()
            for begin, end in pairwise(self._points.bounds.tolist())
        ]
        return ratio(np.reshape(sums, self.shape), truths)

    def sampled(self, recall_points: Array, weights: Array, truths: Array) -> Array:
        """(thresholds, classes, points): the best precision at each recall or beyond."""
        _, samples = kernels.sample_curves(self._points, weights, weights, truths, recall_points, True)
        assert samples is not None
        return samples.reshape(*self.shape, len(recall_points))
