"""mIoU on the metric interface."""

from collections.abc import Mapping
from itertools import chain
from operator import attrgetter
from typing import Annotated, Any

import msgspec
import numpy as np

from iou_cli.errors import InputError
from iou_cli.metrics.base import EDITED, LABEL_SETTINGS, Figure, Metric, Summariser, ratio_of_sums

_Count = Annotated[int, msgspec.Meta(ge=0, le=2**62)]


class _ImageCounts(msgspec.Struct):
    classes: list[int]
    tp: list[_Count]
    fp: list[_Count]
    fn: list[_Count]


class Miou(Metric):
    name = "miou"
    figures = (
        Figure("miou", "mIoU"),
        Figure("mean_dice", "mean Dice"),
        Figure("pixel_accuracy", "pixel accuracy"),
        Figure("mean_accuracy", "mean class accuracy"),
        Figure("fw_iou", "frequency-weighted IoU"),
        Figure("miou_image_mean", "image-level mIoU (classes, then images)"),
        Figure("miou_class_mean", "class-level mIoU (images, then classes)"),
        Figure("miou_worst_tenth", "image-level mIoU of the worst tenth"),
        Figure("boundary_miou", "boundary mIoU", needs="boundary"),
    )
    class_figure = Figure("iou", "IoU")
    image_figure = Figure("miou", "mIoU")
    truth_count = "truth_pixels"
    defining_settings = LABEL_SETTINGS

    def summariser(self, document: Mapping[str, Any]) -> Summariser:
        images = msgspec.convert(document["images"], list[_ImageCounts])
        if any(not len(each.classes) == len(each.tp) == len(each.fp) == len(each.fn) for each in images):
            raise InputError(EDITED)
        position = {row["id"]: index for index, row in enumerate(document["classes"])}
        tp, fp, fn = (
            np.fromiter(chain.from_iterable(map(attrgetter(name), images)), np.int64) for name in ("tp", "fp", "fn")
        )
        ids = chain.from_iterable(each.classes for each in images)
        positions = np.fromiter(map(position.__getitem__, ids), np.int64)
        image = np.repeat(np.arange(len(images)), [len(each.classes) for each in images])
        return ratio_of_sums(image, positions, tp, tp + fp + fn, (len(images), len(document["classes"])))


MIOU = Miou()
