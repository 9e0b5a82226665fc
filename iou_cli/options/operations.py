"""The options of the commands that give no score: `boxes-from-masks`, `overlaps`, `nms`, `fuse` and `inspect`."""

import math
from collections.abc import Iterable
from typing import Literal, TypeAlias

from iou_cli.errors import InputError, require_fraction
from iou_cli.limits import MAX_MATRIX_CELLS
from iou_cli.options.declare import Options, PathLike, argument, option
from iou_cli.options.least_score import least_score
from iou_cli.options.reading import AnyInputOptions, BareLayout, BoxOptions, FrameOptions
from iou_cli.options.running import RunOptions
from iou_cli.options.traits import Trait

OverlapMetric: TypeAlias = Literal["iou", "giou", "diou", "ciou", "ioa", "ios", "dice"]
METRIC_TITLES = {
    "iou": "IoU",
    "giou": "GIoU",
    "diou": "DIoU",
    "ciou": "CIoU",
    "ioa": "IoA",
    "ios": "IoS",
    "dice": "Dice",
}
SOFT_MIN_SCORE = 0.001  # soft NMS only lowers scores, so without a floor it would keep every box
_LOWEST_OVERLAP = -2  # GIoU, DIoU and CIoU are negative for boxes that lie apart
_INCLUSIVE = "The second corner is the last pixel, as in Pascal VOC (+1)."


class BoxesOptions(AnyInputOptions):
    heading = "The boxes written"

    paths: PathLike | Iterable[PathLike] = argument(
        "PATH...", "Masks, or files of polygons or RLE. Folders are searched recursively.", repeats=True
    )
    box_format: BareLayout = option(
        "xyxy",
        "The columns written: xyxy (the default), yxyx, xywh, cxcywh, cxcywha or quad.",
        "ORDER",
        is_setting=True,
    )
    rotated: bool = option(
        False, "The smallest rotated box around each object, as cxcywha unless --box-format is quad."
    )
    labels_are: Literal["instances", "classes"] | None = option(
        None,
        "In an export, the labels are instances of one class (the default), or classes (with --components).",
        "KIND",
        applies_to=(Trait.MASKS,),
        shows_in=Trait.EXPORT,
    )
    rle: bool = option(False, "With --format coco, include each object's mask.", shows_in=Trait.COCO_OUTPUT)
    map_coordinates: bool = option(False, "Add each box's place on the map of its GeoTIFF: map_x1 to map_y2.")
    # Declared again, because here it applies to polygons too.
    min_area: int = option(0, "Drop objects of fewer than N pixels.", "N", least=0, is_setting=True)

    def check(self) -> None:
        if self.rotated and self.box_format in ("yxyx", "xywh"):
            raise InputError("--rotated writes cxcywha or quad. Give one of those as --box-format, or none.")

    def bare_layout_of(self, side: int) -> str | None:
        return None  # here --box-format is for the output

    @property
    def layout(self) -> str:
        """The columns that are written."""
        if self.rotated and self.box_format != "quad":
            return "cxcywha"
        return self.box_format


class OverlapOptions(AnyInputOptions, FrameOptions):
    heading = "Measuring"

    a: PathLike = argument("A", "A typed box, a box file (- for standard input), a mask, or a folder of either.")
    b: PathLike = argument("B", "The same kinds as A.")
    metric: OverlapMetric = option(
        "iou",
        "iou (the default), giou, diou, ciou, dice, ioa (over A's area) or ios (over the smaller area).",
        "NAME",
        is_setting=True,
    )
    min_iou: float | None = option(None, "List the pairs of at least T, and build no matrix.", "T", is_setting=True)
    match: Literal["greedy", "optimal"] | None = option(
        None, "Add one-to-one matches: greedy or optimal.", "HOW", is_setting=True
    )
    type: Literal["box", "rotated", "mask"] | None = option(
        None,
        "Compare upright boxes (box), exact outlines (rotated) or pixels (mask). Default: rotated where a side has "
        "angles, and mask where both are drawn as outlines.",
        "KIND",
    )
    image: str | None = option(None, "Compare only this image.", "NAME")
    inclusive: bool = option(False, _INCLUSIVE, is_setting=True, applies_to=(Trait.UPRIGHT_BOXES,))
    max_cells: int = option(MAX_MATRIX_CELLS, "The most cells that the dense matrices may have.", flags=())

    def check(self) -> None:
        if self.min_iou is not None and not _LOWEST_OVERLAP <= self.min_iou <= 1:
            raise InputError(f"--min-iou is {self.min_iou:g}; it must be a fraction of at most 1, such as 0.5.")


class SuppressionOptions(Options):
    """Those of `iou nms` that the function `nms`, on arrays, has too."""

    heading = "Suppressing"

    threshold: float = option(
        0.5,
        "A box goes when its overlap is above T. Default: 0.5.",
        "T",
        flags=("-t", "--threshold"),
        is_setting=True,
        applies_to=(Trait.THRESHOLDED,),
    )
    metric: Literal["iou", "diou", "ioa", "ios"] = option(
        "iou",
        "iou (the default), diou, ioa (over the weaker box's area) or ios (the smaller's).",
        "NAME",
        is_setting=True,
    )
    method: Literal["hard", "soft-linear", "soft-gaussian"] = option(
        "hard", "hard (the default), soft-linear or soft-gaussian.", "NAME", is_setting=True
    )
    sigma: float = option(0.5, "The sigma of soft-gaussian. Default: 0.5.", "S", applies_to=(Trait.GAUSSIAN,))
    class_agnostic: bool = option(
        False, "Let boxes suppress those of other labels.", is_setting=True, applies_to=(Trait.CLASSES,)
    )
    min_score: float | PathLike | None = option(
        None, "Drop scores below S, or below each class's in a file. Default for soft methods: 0.001.", "S"
    )
    max_detections: int | None = option(None, "Keep at most N boxes in each image.", "N", least=1, is_setting=True)
    inclusive: bool = option(False, _INCLUSIVE, is_setting=True)

    def check(self) -> None:
        require_fraction("the threshold", self.threshold)
        if not 0 < self.sigma < math.inf:
            raise InputError(f"--sigma is {self.sigma:g}; it must be above 0.")
        least = least_score(self.min_score)
        if self.method != "hard" and least is not None and least < 0:
            raise InputError("soft NMS shrinks scores toward 0, so --min-score cannot be negative.")

    def traits(self) -> set[Trait]:
        if self.method == "soft-gaussian":
            return {Trait.GAUSSIAN}
        return {Trait.THRESHOLDED}

    @property
    def score_floor(self) -> float | None:
        """The score below which a box of any class is dropped, if there is one."""
        least = least_score(self.min_score)
        if least is None and self.method != "hard":
            return SOFT_MIN_SCORE
        return least


class NmsOptions(SuppressionOptions, BoxOptions, RunOptions):
    source: PathLike = argument("FILE", "A box file with scores (- for standard input), or a folder of such files.")
    type: Literal["box", "rotated"] | None = option(
        None,
        "Compare upright boxes (box) or exact outlines (rotated). Default: rotated where there are angles.",
        "KIND",
    )


class FuseOptions(BoxOptions, RunOptions, FrameOptions):
    heading = "Fusing"

    sources: PathLike | Iterable[PathLike] = argument(
        "FILE...", "Box files or folders, in any mix of formats.", repeats=True
    )
    method: Literal["wbf", "union"] = option(
        "wbf", "wbf (the default; weighted box fusion) or union (for tiles).", "NAME", is_setting=True
    )
    threshold: float = option(
        0.55,
        "Boxes join when their overlap is above T. Default: 0.55.",
        "T",
        flags=("-t", "--threshold"),
        is_setting=True,
    )
    metric: Literal["iou", "ios"] = option(
        "iou", "iou (the default), or ios (over the smaller area).", "NAME", is_setting=True
    )
    weights: str | Iterable[float] | None = option(None, "A weight for each file, as in 2,1,1.", "LIST")
    score: Literal["avg", "max"] = option("avg", "A group's score: avg (the default) or max.", "HOW", is_setting=True)
    min_score: float | None = option(None, "Leave out the boxes that score below S.", "S", is_setting=True)
    class_agnostic: bool = option(
        False, "Fuse boxes of any labels. The best one gives the label.", is_setting=True, applies_to=(Trait.CLASSES,)
    )

    def check(self) -> None:
        require_fraction("the threshold", self.threshold)


class InspectOptions(AnyInputOptions):
    path: PathLike = argument("PATH", "Any file or folder that the other commands read.")
