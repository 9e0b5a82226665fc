"""The protocols of AP, each the rules of one benchmark: its thresholds, its caps and the figures that it gives.

A "cap" is the most detections that count. Those with the best scores are kept.
"""

import math
from collections.abc import Mapping, Sequence
from dataclasses import field

from iou_cli.measure.detection_matching import COCO_THRESHOLDS, SIZE_RANGES, MatchRules
from iou_cli.metrics.ap.options import ULTRALYTICS_PROTOCOLS, ApOptions
from iou_cli.metrics.thresholds import read_thresholds
from iou_cli.read_only import read_only

TITLES = {
    "coco": "COCO",
    "voc": "Pascal VOC, all points",
    "voc07": "Pascal VOC, 11 points",
    "dota": "DOTA",
    "lvis": "LVIS",
    "ultralytics": "Ultralytics",
    "ultralytics-legacy": "Ultralytics up to 8.4.36",
}
_COCO_MATCHING = MatchRules(has_second_choices=True, prefers_later_truth=True)
_VOC_MATCHING = MatchRules(has_second_choices=False, prefers_later_truth=False)
_MATCH_RULES = {
    "coco": _COCO_MATCHING,
    "voc": _VOC_MATCHING,
    "voc07": _VOC_MATCHING,
    "dota": _VOC_MATCHING,
    "lvis": _COCO_MATCHING,
    "ultralytics": MatchRules(has_second_choices=True, prefers_later_truth=False),  # since its release 8.4.176
    "ultralytics-legacy": MatchRules(has_second_choices=False, prefers_later_truth=True),
}
FREQUENCIES = {"r": "rare", "c": "common", "f": "frequent"}  # by LVIS's letter for a class
NAMED_THRESHOLDS = {"50": 0.5, "75": 0.75}  # those with figures of their own, by the end of the key: ap50, ar75

LVIS_CAP = 300  # of an image, over all classes
_COCO_CAP = 100  # of an image and class, as are those below
_COCO_RECALL_CAPS = {"ar1": 1, "ar10": 10, "ar100": 100}
_POSE_CAP = 20

_VOC_THRESHOLDS = (0.5,)
_DOTA_MARGIN = 1e-12  # an overlap must pass the threshold, by more than rounding
_USUAL_OPERATING_IOU = 0.5


@read_only()
class Protocol:
    """The rules of one run: those of its benchmark, with the changes that the options make."""

    name: str
    thresholds: tuple[float, ...]  # of IoU, rising
    cap: float = math.inf  # of an image and class, for AP
    recall_caps: Mapping[str, float] = field(default_factory=dict)  # the same for each recall, by its figure's key
    sizes: tuple[str, ...] = ()  # those of SIZE_RANGES that have figures of their own

    @staticmethod
    def of(options: ApOptions) -> "Protocol":
        name = options.protocol
        given_thresholds = read_thresholds(options.iou)
        given_cap = options.max_detections

        if name in ULTRALYTICS_PROTOCOLS:
            # Any cap is on each image, and `ultralytics.py` applies it before the matching.
            return Protocol(name, given_thresholds or COCO_THRESHOLDS)

        if options.type == "keypoints":
            cap = given_cap or _POSE_CAP
            thresholds = given_thresholds or COCO_THRESHOLDS
            return Protocol(name, thresholds, cap, recall_caps={"ar": cap}, sizes=("medium", "large"))

        if name == "coco":
            cap = given_cap or _COCO_CAP
            thresholds = given_thresholds or COCO_THRESHOLDS
            return Protocol(name, thresholds, cap, recall_caps=_COCO_RECALL_CAPS, sizes=tuple(SIZE_RANGES))

        if name == "lvis":
            # Its cap is on each image, and `lvis.py` applies it before the matching.
            thresholds = given_thresholds or COCO_THRESHOLDS
            return Protocol(name, thresholds, cap=math.inf, recall_caps={"ar300": math.inf}, sizes=tuple(SIZE_RANGES))

        thresholds = given_thresholds or _VOC_THRESHOLDS
        if name == "dota":
            thresholds = tuple(threshold + _DOTA_MARGIN for threshold in thresholds)
        return Protocol(name, thresholds, cap=given_cap or math.inf)

    @property
    def match_rules(self) -> MatchRules:
        return _MATCH_RULES[self.name]

    @property
    def matches_as_coco(self) -> bool:
        """Whether it follows COCO's rules of matching, with those for crowds."""
        return self.name in ("coco", "lvis")

    @property
    def is_ultralytics(self) -> bool:
        return self.name in ULTRALYTICS_PROTOCOLS

    @property
    def follows_voc(self) -> bool:
        """Whether, like Pascal VOC, it ignores the truths that are marked difficult, and has a single figure."""
        return self.name in ("voc", "voc07", "dota")

    @property
    def figure_keys(self) -> list[str]:
        """The keys of its APs and ARs, in the order of the JSON."""
        if self.follows_voc:
            return ["ap"]

        keys = ["ap", "ap50", "ap75"]
        keys += [f"ap_{size}" for size in self.sizes]
        if self.name == "lvis":
            keys += [f"ap_{frequency}" for frequency in FREQUENCIES.values()]

        keys += list(self.recall_caps)
        if "ar" in self.recall_caps:
            keys += ["ar50", "ar75"]
        keys += [f"ar_{size}" for size in self.sizes]
        return keys

    @property
    def operating_threshold(self) -> float:
        """The IoU at which TP, FP and FN are counted: 0.5 if that is a threshold, and otherwise the lowest."""
        return self.thresholds[operating_position(self.thresholds)]

    def position_of(self, threshold: float) -> int | None:
        return position_of(threshold, self.thresholds)


def operating_position(thresholds: Sequence[float]) -> int:
    """Where the operating threshold is among the rising `thresholds`."""
    return position_of(_USUAL_OPERATING_IOU, thresholds) or 0


def position_of(wanted: float, thresholds: Sequence[float]) -> int | None:
    """Where `wanted` is among `thresholds`, allowing for rounding. None where it is not one of them."""
    for position, threshold in enumerate(thresholds):
        if math.isclose(threshold, wanted):
            return position
    return None
