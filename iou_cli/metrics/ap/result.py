"""The result of `iou ap`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec

from iou_cli.arrays import Array
from iou_cli.files.output import Content
from iou_cli.metrics.ap.details import Details
from iou_cli.metrics.ap.metric import AP, SavedMatches
from iou_cli.metrics.scored import ScoredResult
from iou_cli.render.document import Detail, Document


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


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ApResult(ScoredResult):
    command, metric = "ap", AP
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
    ap_rare: float | None = None
    ap_common: float | None = None
    ap_frequent: float | None = None
    ar300: float | None = None
    ar: float | None = None
    ar50: float | None = None
    ar75: float | None = None
    figure_keys: list[str]  # those that its protocol has
    ap_reason: str | None
    operating_point: OperatingPoint
    classes: Sequence[ClassAp]
    images: Sequence[ImageAp]
    matches: SavedMatches | None
    precision_curves: Array | None  # (classes, 101 recalls) at the operating point's IoU
    details: Details

    def figures(self) -> dict[str, float | None]:
        return self._attributes(*self.figure_keys)

    def describe_scores(self, detail: Detail) -> Document:
        from iou_cli.metrics.ap.summary import describe_ap

        return describe_ap(self, detail)

    def export(self, form: str, detail: Detail) -> Content:
        return self.details.as_csv() if form == "matches" else super().export(form, detail)

    def worst_images(self, count: int) -> list[int]:
        """Positions in `images`, by falling number of errors."""
        errors = [(-sum(msgspec.structs.astuple(image.errors)), n) for n, image in enumerate(self.images)]
        return [position for total, position in sorted(errors)[:count] if total]

    def json_keys(self) -> dict[str, Any]:
        keys = self._attributes("ap_reason", "operating_point", "truth_fingerprint", "gates", "classes", "images")
        for name, first in (("classes", ("id", "name", "ap", "ap50", "ap75")), ("images", ("image",))):
            keys[name] = [dict.fromkeys(first) | row for row in keys[name]]
        return self.figures() | keys | (self._attributes("matches") if self.matches else {})
