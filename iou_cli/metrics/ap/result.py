"""The result of `iou ap`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from iou_cli.arrays import Array
from iou_cli.metrics.base import ScoredResult

COCO_FIGURES = (
    *("ap", "ap50", "ap75", "ap_small", "ap_medium", "ap_large"),
    *("ar1", "ar10", "ar100", "ar_small", "ar_medium", "ar_large"),
)


class Errors(msgspec.Struct, frozen=True):
    """The first four add up to FP. `missed` counts the FN that none of them accounts for."""

    localisation: int
    wrong_class: int
    duplicate: int
    background: int
    missed: int


class Tally(msgspec.Struct, frozen=True):
    """Counts and rates at the operating point."""

    tp: int
    fp: int
    fn: int
    precision: float | None
    recall: float | None
    f1: float | None
    mean_iou: float | None
    errors: Errors


class OperatingPoint(Tally, frozen=True):
    iou: float
    min_score: float | None
    best_f1: float | None
    best_f1_score: float | None


class ClassAp(Tally, frozen=True):
    id: int | None
    name: str
    ap: float | None
    ap50: float | None
    ap75: float | None
    truths: int
    detections: int
    best_f1: float | None
    best_f1_score: float | None


class ImageAp(Tally, frozen=True):
    image: str | None
    truth_fingerprint: str


class SavedMatches(msgspec.Struct, frozen=True):
    """What the bootstrap needs; docs/results.md describes it."""

    class_bounds: list[int]
    image: list[int]
    hits: list[list[int]]
    absorbed: list[list[int]]
    truth_image: list[int]
    truth_class: list[int]


class Match(NamedTuple):
    """A detection and what became of it, or a truth that none found."""

    image: str | None
    outcome: str
    label: str | None
    score: float | None
    iou: float | None
    pred_row: int | None
    pred_box: list[float] | None
    truth_row: int | None
    truth_label: str | None
    truth_box: list[float] | None


class Backdrop(NamedTuple):
    size: tuple[float, float] | None  # width and height, in the boxes' units
    photo: Array | None


@dataclass(frozen=True, kw_only=True, eq=False)
class ApResult(ScoredResult):
    command = "ap"
    ap: float | None
    ap50: float | None = None
    ap75: float | None = None
    ap_small: float | None = None
    ap_medium: float | None = None
    ap_large: float | None = None
    ar1: float | None = None
    ar10: float | None = None
    ar100: float | None = None
    ar_small: float | None = None
    ar_medium: float | None = None
    ar_large: float | None = None
    ap_reason: str | None
    operating_point: OperatingPoint
    classes: list[ClassAp] = field(repr=False)
    images: list[ImageAp] = field(repr=False)
    matches: SavedMatches | None = field(repr=False)
    precision_curves: Array | None = field(repr=False)  # (classes, 101 recalls) at the operating point's IoU
    list_matches: Callable[[int | None], list[Match]] = field(repr=False)  # of one image, or of all
    backdrop: Callable[[int, int], Backdrop] = field(repr=False)  # of an image, longest side

    def figures(self) -> dict[str, float | None]:
        names = COCO_FIGURES if self.settings["protocol"] == "coco" else ("ap",)
        return {name: getattr(self, name) for name in names}

    def worst_images(self, count: int) -> list[int]:
        """Positions in `images`, by falling number of errors."""
        errors = [(-sum(msgspec.structs.astuple(image.errors)), n) for n, image in enumerate(self.images)]
        return [position for total, position in sorted(errors)[:count] if total]

    def _keys(self) -> dict[str, Any]:
        keys = self._attributes("ap_reason", "operating_point", "truth_fingerprint", "gates", "classes", "images")
        for name, first in (("classes", ("id", "name", "ap", "ap50", "ap75")), ("images", ("image",))):
            keys[name] = [dict.fromkeys(first) | row for row in keys[name]]
        return self.figures() | keys | (self._attributes("matches") if self.matches else {})
