"""Reading the truth and the predictions of a score on shapes. `pairs.py` then pairs them."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Literal, NamedTuple

from iou_cli.inputs.open.opener import EVERYTHING, OnlyFiles, Opener, OpenRequest
from iou_cli.objects.source import Source
from iou_cli.options.scoring import ShapePairOptions


class ShapeRequirements(NamedTuple):
    """What a metric asks of its pairs."""

    type: str | None = None  # None: rotated where an input has angles, and else box
    inclusive: bool | None = None  # --inclusive, as it was given
    counts_last_pixel: bool = False  # for upright boxes
    hulls_count_last_pixel: bool = False  # the same, only where the predictions are DOTA's Task2
    sigmas: str | Iterable[float] | None = None  # of keypoints
    missing: Literal["skip", "wrong"] = "wrong"  # what a true image without predictions means
    prefers_masks: bool = False  # as for `holds_masks`
    # The images are frames, the objects' ids are read, and the metric itself applies the rules of `unscored.py`.
    are_tracks: bool = False
    # The predictions' masks may be `CodedMasks`, as the metric reads each only once or twice.
    may_stay_coded: bool = False


class OpenedShapes(NamedTuple):
    """Two inputs that are read, but not yet paired."""

    truth: Source
    pred: Source
    pred_names: Mapping[int, str] | None  # the predictions' own list of classes, which is not yet applied
    opener: Opener


def open_shapes(options: ShapePairOptions, wanted: ShapeRequirements, only: OnlyFiles = EVERYTHING) -> OpenedShapes:
    """Reads the two inputs that the options name."""
    request = OpenRequest(
        wanted.type,
        split=options.split,
        prefers_masks=wanted.prefers_masks,
        are_scored=True,
        only=only,
        with_tracks=wanted.are_tracks,
    )
    opener = Opener((options.truth, options.pred), options, request)

    # Category ids may count from 1, so `renumbered` applies the predictions' --names, with the truth in view.
    # The reader holds them back for category ids. Under --pred-ids they are held back for labels of any kind.
    truth_rules, pred_rules = opener.box_rules
    pred_names = pred_rules.names
    pred_rules = replace(pred_rules, may_be_renumbered=True)
    if options.numbering:
        pred_rules = replace(pred_rules, names=None)
    truth, pred = opener.open_all([truth_rules, pred_rules])
    return OpenedShapes(truth, pred, pred_names, opener)
