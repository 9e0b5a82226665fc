"""Precision-recall curves of ranked, matched detections, and the average precision under them."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from iou_cli.arrays import Array, prefix_sums, ratio

# linspace, to the bit as in pycocotools and the common VOC scripts: 7 of 10 falls just short of the 71st point.
RECALL_POINTS = {"coco": np.linspace(0, 1, 101), "voc07": np.linspace(0, 1, 11)}


@dataclass(frozen=True, eq=False)
class Ranking:
    """Detections by class and then by falling score; class k's are `class_bounds[k]:class_bounds[k + 1]`.

    For each IoU threshold, `hits` lists the true positives and `absorbed` those matched to an ignored truth.
    """

    class_bounds: Array
    hits: Sequence[Array]
    absorbed: Sequence[Array]


class Curves:
    """One curve for each threshold and class, held end to end as its points at the true positives.

    Precision only peaks there, so the work follows the matches and not the far more numerous false positives.
    Detections carry weights: 0 leaves one out, and a bootstrap draws one several times.
    """

    def __init__(self, ranking: Ranking) -> None:
        self.shape = len(ranking.hits), len(ranking.class_bounds) - 1
        self.hits, self.absorbed = np.concatenate(ranking.hits), np.concatenate(ranking.absorbed)
        self.class_starts = np.tile(ranking.class_bounds[:-1], self.shape[0])

        def end_to_end(parts: Sequence[Array]) -> Array:
            return np.concatenate([part + index * ranking.class_bounds[-1] for index, part in enumerate(parts)])

        hits, absorbed = end_to_end(ranking.hits), end_to_end(ranking.absorbed)
        starts = end_to_end([ranking.class_bounds[:-1]] * self.shape[0])
        self.bounds = np.append(np.searchsorted(hits, starts), len(hits))
        self.curve = np.repeat(np.arange(len(starts)), np.diff(self.bounds))
        self.absorbed_before_hit = np.searchsorted(absorbed, hits)
        self.absorbed_before_start = np.searchsorted(absorbed, starts)

    def recall(self, weights: Array, truths: Array) -> Array:
        """(thresholds, classes); NaN for a class without truth."""
        return ratio(np.diff(prefix_sums(weights[self.hits])[self.bounds]).reshape(self.shape), truths)

    def average_precision(self, protocol: str, weights: Array, miss_weights: Array, truths: Array) -> Array:
        """(thresholds, classes). `miss_weights` is what a detection counts for when it matches nothing."""
        if protocol in RECALL_POINTS:
            return self.sampled(RECALL_POINTS[protocol], weights, miss_weights, truths).mean(axis=2)
        precision, hit_weights = self._points(weights, miss_weights)[0], weights[self.hits]
        sums = [
            (np.maximum.accumulate(precision[begin:end][::-1])[::-1] * hit_weights[begin:end]).sum()
            for begin, end in pairwise(self.bounds.tolist())
        ]
        return ratio(np.reshape(sums, self.shape), truths)

    def sampled(self, recall_points: Array, weights: Array, miss_weights: Array, truths: Array) -> Array:
        """(thresholds, classes, points): the best precision at each recall or beyond."""
        precision, found = self._points(weights, miss_weights)
        # The fewest true positives that reach each point, by the very division that defines recall.
        total = np.maximum(truths, 1)[:, None]
        needed = np.ceil(recall_points * total).astype(np.int64)
        needed -= (needed - 1) / total >= recall_points
        needed += needed / total < recall_points
        before, ends = found[self.bounds[:-1]].reshape(*self.shape, 1), self.bounds[1:].reshape(*self.shape, 1)
        reached = np.minimum(np.searchsorted(found[1:], before + np.maximum(needed, 1)), ends)
        # The best between one point and the next; a curve's end closes its last stretch.
        cuts = np.concatenate([reached, ends], axis=2)
        stretches = np.maximum.reduceat(np.append(precision, 0), cuts.ravel()).reshape(cuts.shape)[..., :-1]
        stretches[reached == ends] = 0
        envelope = np.maximum.accumulate(stretches[..., ::-1], axis=2)[..., ::-1]
        return np.where((truths > 0)[:, None], envelope, np.nan)

    def _points(self, weights: Array, miss_weights: Array) -> tuple[Array, Array]:
        """The precision at every hit, and the running count of hits across all curves."""
        found = prefix_sums(weights[self.hits])
        every, of_hits, of_absorbed = (
            prefix_sums(part) for part in (miss_weights, miss_weights[self.hits], miss_weights[self.absorbed])
        )
        firsts = self.bounds[:-1]
        misses_before = every[self.class_starts] - of_hits[firsts] - of_absorbed[self.absorbed_before_start]
        fp = every[self.hits] - of_hits[:-1] - of_absorbed[self.absorbed_before_hit] - misses_before[self.curve]
        tp = found[1:] - found[firsts][self.curve]
        return tp / np.maximum(tp + fp, 1), found
