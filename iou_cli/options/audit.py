"""The options of `iou audit`. It reads its inputs as `iou ap` does, whose options include those of label images."""

from typing import Literal

from iou_cli.errors import InputError
from iou_cli.options.declare import PathLike, argument, option, reworded
from iou_cli.options.reading import MapOption
from iou_cli.options.scoring import InstancePairOptions, Limits
from iou_cli.options.traits import Trait

_LABEL_IMAGES = (Trait.MASKS, Trait.PAINTED)


class AuditOptions(InstancePairOptions):
    heading = "Auditing"
    are_recorded = False  # no later run is compared with it

    truth: PathLike = argument("TRUTH", "The labels to check, in any format that `iou ap` or `iou miou` reads.")
    pred: PathLike = argument("[PRED]", "A model's predictions on images that it was not trained on.", default="")
    type: Literal["box", "rotated", "mask"] | None = option(
        None,
        "What is compared: box, rotated or mask. Default: as in `iou ap`, but predicted masks are images of classes.",
        "KIND",
    )
    fail_over: Limits = option(
        (), "Exit 1 if there are more than N suspects of a kind, or in all.", "[KIND=]N", repeats=True
    )

    missing: Literal["error", "skip", "wrong"] = reworded(
        InstancePairOptions.missing,
        "skip leaves out the images that have no prediction. A missing label image is an error by default.",
    )
    truth_map: MapOption | None = option(
        None, "Relabel true masks: 7=0,8=1,3=ignore, or a file.", "MAP", applies_to=_LABEL_IMAGES, side=0
    )
    pred_map: MapOption | None = option(
        None, "Relabel predicted masks in the same way.", "MAP", applies_to=_LABEL_IMAGES, side=1
    )
    reduce_zero_label: bool = option(
        False, "In true masks, ignore 0 and subtract 1 from the rest.", applies_to=_LABEL_IMAGES, side=0
    )

    def check(self) -> None:
        needs_of_pred = {
            "--class-agnostic": self.class_agnostic,
            "--truth-min-score": self.truth_min_score is not None,
            "--missing": self.missing != "error",
        }
        for flag, is_given in needs_of_pred.items():
            if is_given and not self.pred:
                raise InputError(f"{flag} says how labels are compared with predictions. Give PRED, or leave it out.")
