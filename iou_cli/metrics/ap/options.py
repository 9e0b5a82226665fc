"""The options that `iou ap` adds to those of every score of shapes."""

from collections.abc import Iterable
from typing import Literal, TypeAlias

from iou_cli.errors import InputError, require_fraction
from iou_cli.options.declare import PathLike, argument, option
from iou_cli.options.least_score import least_score
from iou_cli.options.scoring import ShapePairOptions
from iou_cli.options.traits import Trait

ProtocolName: TypeAlias = Literal["coco", "voc", "voc07", "dota", "lvis", "ultralytics", "ultralytics-legacy"]
ULTRALYTICS_PROTOCOLS = ("ultralytics", "ultralytics-legacy")


class ApOptions(ShapePairOptions):
    heading = "Scoring"

    truth: PathLike = argument(
        "TRUTH", "Any box file or folder (COCO, YOLO, VOC, CVAT, CSV and more), a data.yaml, or masks."
    )
    pred: PathLike = argument("PRED", "The same kinds, in any mix; - for standard input.")
    protocol: ProtocolName = option(
        "coco",
        "coco (the default), voc (all points), voc07 (11 points), dota, lvis, ultralytics or ultralytics-legacy.",
        "NAME",
        is_setting=True,
    )
    type: Literal["box", "rotated", "mask", "keypoints"] | None = option(
        None,
        "What is compared: box, rotated, mask or keypoints. "
        "Default: rotated (exact outlines) for angles, GeoJSON and WKT, else box.",
        "KIND",
        is_setting=True,
    )
    sigmas: str | Iterable[float] | None = option(
        None, "For keypoints, the sigma of each, or one for all. Default: COCO's 17.", "LIST"
    )
    iou: float | str | Iterable[float | str] = option(
        (), "The thresholds: 0.5, 0.5,0.75 or 0.5:0.95. Default: the protocol's.", "T", repeats=True
    )
    max_detections: int | None = option(
        None,
        "The most detections of a class in an image (100 for coco, 20 poses), "
        "or of an image for lvis (300) and ultralytics (all).",
        "N",
        least=1,
        applies_to=(Trait.SCORES,),
        side=1,
    )
    min_score: float | PathLike | None = option(
        None,
        "The score at which TP, FP, FN and errors are counted, or a file of one for each class. AP ignores it.",
        "S",
        applies_to=(Trait.SCORES,),
        side=1,
    )
    at_precision: float | None = option(
        None,
        "Find each class's lowest score whose precision is at least P.",
        "P",
        is_recorded=False,
        applies_to=(Trait.SCORES,),
        side=1,
    )
    at_recall: float | None = option(
        None,
        "Find each class's highest score whose recall is at least R.",
        "R",
        is_recorded=False,
        applies_to=(Trait.SCORES,),
        side=1,
    )
    confusion: bool = option(False, "Add the class confusion matrix.", is_recorded=False)
    error_costs: bool = option(
        False,
        "Add the AP50 that mending each kind of error would gain, as TIDE does.",
        is_recorded=False,
        applies_to=(Trait.SCORES,),
        side=1,
    )
    inclusive: bool | None = option(
        None,
        "Add Pascal VOC's +1. Default: for the VOC protocols.",
        flags=("--inclusive/--no-inclusive",),
        applies_to=(Trait.UPRIGHT_BOXES,),
    )
    save_matches: bool = option(
        False,
        "Keep in the JSON what `iou compare` needs for an interval.",
        is_recorded=False,
    )

    def check(self) -> None:
        if self.sigmas is not None and self.type != "keypoints":
            raise InputError("--sigmas is for poses. Add --type keypoints.")
        if self.type == "keypoints" and self.protocol not in ("coco", *ULTRALYTICS_PROTOCOLS):
            raise InputError("--type keypoints follows COCO's rules, or Ultralytics'. Leave out --protocol.")
        if self.protocol == "lvis" and self.class_agnostic:
            raise InputError("--protocol lvis needs the classes. Leave out --class-agnostic.")

        least_score(self.min_score)  # it refuses NaN and infinity
        if self.at_precision is not None and self.at_recall is not None:
            raise InputError("--at-precision and --at-recall each choose the thresholds. Give one of them.")
        require_fraction("--at-precision", self.at_precision or 0)
        require_fraction("--at-recall", self.at_recall or 0)

    @property
    def counts_last_pixel(self) -> bool:
        """Whether a box's second corner is its last pixel, so that its width is x2 - x1 + 1, as in Pascal VOC."""
        if self.type not in (None, "box"):
            return False
        if self.inclusive is not None:
            return self.inclusive
        return self.protocol in ("voc", "voc07")

    @property
    def hulls_count_last_pixel(self) -> bool:
        """DOTA's devkit adds the last pixel in its Task2, which compares upright boxes."""
        return self.protocol == "dota" and self.inclusive is None
