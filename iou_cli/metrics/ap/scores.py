"""AP and recall under a protocol, and the tallies at the operating point."""

from typing import Any

import numpy as np

from iou_cli.arrays import Array, defined_mean, optional, ratio
from iou_cli.measure import operating_point as op
from iou_cli.measure.curves import RECALL_POINTS, Curves, Ranking
from iou_cli.measure.matching import SIZE_RANGES, Matcher, Members
from iou_cli.measure.operating_point import Verdicts
from iou_cli.metrics.ap.metric import SavedMatches
from iou_cli.metrics.ap.protocols import FREQUENCIES, Protocol
from iou_cli.metrics.ap.result import Errors, Tally


class AveragePrecision:
    def __init__(
        self, matcher: Matcher, truth: Members, found: Members, protocol: Protocol, has_sizes: bool, frequencies: Array
    ) -> None:
        """`frequencies` has LVIS's letter for each class."""
        self._matcher, self._truth, self._found, self._protocol = matcher, truth, found, protocol
        self._weights = (matcher.ranks.in_group < protocol.cap).astype(np.int64)
        self._ranking = matcher.ranking(protocol.thresholds, matcher.optional)
        curves, truths = Curves(self._ranking), self._count(matcher.optional)
        self._by_class = curves.average_precision(protocol.name, self._weights, self._weights, truths)
        sampled = curves.sampled(RECALL_POINTS["coco"], self._weights, truths)
        self.precision_curves = sampled[protocol.operating_position]
        figures = {"ap": self._by_class}
        if protocol.matches_as_coco:
            figures |= {
                key: curves.recall(matcher.ranks.in_group < cap, truths) for key, cap in protocol.recall_caps.items()
            }
            for key in figures.keys() & {"ap", "ar"}:
                figures |= {f"{key}50": self._at(0.5, figures[key]), f"{key}75": self._at(0.75, figures[key])}
            for name in protocol.sizes if has_sizes else ():
                figures |= self._of_size(name)
        if protocol.name == "lvis":
            figures |= {f"ap_{name}": self._by_class[:, frequencies == letter] for letter, name in FREQUENCIES.items()}
        self.figures = {name: optional(defined_mean(values)) for name, values in figures.items()}

    def class_figures(self) -> list[dict[str, float | None]]:
        columns = defined_mean(self._by_class, axis=0), self._at(0.5, self._by_class), self._at(0.75, self._by_class)
        return [
            dict(zip(("ap", "ap50", "ap75"), map(optional, row), strict=True)) for row in zip(*columns, strict=True)
        ]

    def _at(self, threshold: float, values: Array) -> Array:
        position = self._protocol.position_of(threshold)
        return np.full(values.shape[1], np.nan) if position is None else values[position]

    def _count(self, ignored: Array) -> Array:
        return np.bincount(self._truth.label[~ignored], minlength=len(self._matcher.ranks.class_bounds) - 1)

    def _of_size(self, name: str) -> dict[str, Array]:
        """Truths of other sizes are ignored, and so are unmatched detections of other sizes."""
        (low, high), truth_area, found_area = SIZE_RANGES[name], self._truth.area, self._found.area
        ignored = self._matcher.optional | (truth_area < low) | (truth_area > high)
        curves, truths = Curves(self._matcher.ranking(self._protocol.thresholds, ignored)), self._count(ignored)
        misses = self._weights * ((found_area >= low) & (found_area <= high))[self._matcher.ranks.order]
        return {
            f"ap_{name}": curves.average_precision("coco", self._weights, misses, truths),
            f"ar_{name}": curves.recall(self._weights, truths),
        }

    def saved_matches(self) -> SavedMatches:
        """Without the detections over the cap, which never count."""
        counts, ranking, required = self._weights > 0, self._ranking, ~self._matcher.optional
        before = np.append(0, np.cumsum(counts))
        kept = Ranking(
            before[ranking.class_bounds],
            *([before[rows[counts[rows]]] for rows in part] for part in (ranking.hits, ranking.absorbed)),
        )
        return SavedMatches(
            class_bounds=kept.class_bounds.tolist(),
            image=self._found.image[self._matcher.ranks.order[counts]].tolist(),
            hits=[rows.tolist() for rows in kept.hits],
            absorbed=[rows.tolist() for rows in kept.absorbed],
            truth_image=self._truth.image[required].tolist(),
            truth_class=self._truth.label[required].tolist(),
        )


def tallies(verdicts: Verdicts, found_codes: Array, truth_codes: Array, size: int) -> list[dict[str, Any]]:
    """The fields of a `Tally` for each code: a class, an image, or 0 for the whole data set."""
    outcomes, hit = op.count_outcomes(found_codes, verdicts.outcome, size), verdicts.outcome == op.TP
    tp, kinds = outcomes[:, op.TP], outcomes[:, op.FALSE_POSITIVES]
    fp = kinds.sum(axis=1)
    fn, missed = (np.bincount(truth_codes[rows], minlength=size) for rows in (verdicts.unfound, verdicts.missed))
    iou_sums = np.bincount(found_codes[hit], verdicts.iou[hit], size)
    rates = ratio(tp, tp + fp), ratio(tp, tp + fn), ratio(2 * tp, 2 * tp + fp + fn), ratio(iou_sums, tp)
    errors = [Errors(*row) for row in np.c_[kinds, missed].tolist()]
    counts = (column.tolist() for column in (tp, fp, fn))
    rows = zip(*counts, *(map(optional, column.tolist()) for column in rates), errors, strict=True)
    return [dict(zip(Tally.__struct_fields__, row, strict=True)) for row in rows]


def best_f1_scores(verdicts: Verdicts, matcher: Matcher, scores: Array | None, truths: Array) -> list[dict[str, Any]]:
    """The best F1 and its minimum score for each class, and last for all together."""
    if scores is None:
        return [{"best_f1": None, "best_f1_score": None}] * (len(truths) + 1)
    is_hit = verdicts.at_any_score == op.TP
    counts = is_hit | (verdicts.at_any_score == op.BACKGROUND)
    groups = [
        rows[counts[rows]]
        for rows in (*np.split(matcher.ranks.order, matcher.ranks.class_bounds[1:-1]), matcher.ranks.by_score)
    ]
    totals = [*truths.tolist(), int(truths.sum())]
    best = (op.best_f1(scores[rows], is_hit[rows], n) or (None, None) for rows, n in zip(groups, totals, strict=True))
    return [{"best_f1": f1, "best_f1_score": score} for f1, score in best]
