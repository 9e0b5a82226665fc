"""One image's overlaps, as a matrix or as pairs, with each row's best and the matches."""

from collections.abc import Callable
from typing import Any, NamedTuple

from iou_cli.arrays import Array
from iou_cli.errors import InputError, require_choice
from iou_cli.geometry.boxes import METRICS
from iou_cli.geometry.pairs import Pairs
from iou_cli.geometry import pairs as overlaps
from iou_cli.results.overlaps import ImageOverlaps


class OverlapRules(NamedTuple):
    metric: str
    min_iou: float | None
    match: str | None
    max_cells: int

    def check(self) -> None:
        require_choice("--metric", self.metric, METRICS)
        require_choice("--match", self.match or "greedy", ("greedy", "optimal"))
        if self.min_iou is not None and not -2 <= self.min_iou <= 1:
            raise InputError(f"--min-iou is {self.min_iou:g}; it must be a fraction of at most 1, such as 0.5.")

    def of_boxes(self, image: str | None, names: tuple[Any, Any], a: Array, b: Array) -> ImageOverlaps:
        if self.min_iou is None:
            return self._dense(image, names, overlaps.box_matrix(a, b, self.metric), lambda: (a, b))
        pairs, best = overlaps.sparse_box_overlaps(a, b, self.metric, self.min_iou)
        return ImageOverlaps(image, *names, None, pairs, best, self._matches(pairs), lambda: (a, b))

    def of_masks(
        self, image: str | None, names: tuple[Any, Any], shared: Pairs, objects: Callable[[], Any]
    ) -> ImageOverlaps:
        """`shared` has every cell above zero."""
        from iou_cli.geometry.instances import dense

        rows, columns = map(len, names)
        best = overlaps.sparse_row_maxima(shared, rows if columns else 0)
        if self.min_iou is not None and self.min_iou > 0:
            pairs = shared[shared.values >= self.min_iou]
            return ImageOverlaps(image, *names, None, pairs, best, self._matches(pairs), objects)
        overlaps.check_cells(rows, columns, self.max_cells)
        matrix = dense(shared, rows, columns)
        if self.min_iou is None:
            return self._dense(image, names, matrix, objects)
        return ImageOverlaps(
            image, *names, None, Pairs.where(matrix, matrix >= 0), best, self._matches(shared), objects
        )

    def _dense(
        self, image: str | None, names: tuple[Any, Any], matrix: Array, objects: Callable[[], Any]
    ) -> ImageOverlaps:
        matches = self._matches(Pairs.where(matrix, matrix > 0)) if self.match else None
        return ImageOverlaps(image, *names, matrix, None, overlaps.row_maxima(matrix), matches, objects)

    def _matches(self, candidates: Pairs) -> Pairs | None:
        if self.match is None:
            return None
        from iou_cli.measure.assignment import match_greedily, match_optimally

        return (match_greedily if self.match == "greedy" else match_optimally)(candidates[candidates.values > 0])
