"""Panoptic quality on the metric interface."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

from iou_cli.errors import InputError
from iou_cli.metrics.base import EDITED, Figure, Metric, Summariser, ratio_of_sums

_Amount = Annotated[float, msgspec.Meta(ge=0, le=2**53)]


class _ImageTallies(msgspec.Struct):
    classes: list[int]
    class_tp: list[_Amount]
    class_fp: list[_Amount]
    class_fn: list[_Amount]
    class_iou_sum: list[_Amount]


class Pq(Metric):
    name = "pq"
    figures = (
        *(Figure(key, key.upper()) for key in ("pq", "sq", "rq")),
        Figure("pq_things", "PQ of things"),
        Figure("pq_stuff", "PQ of stuff"),
        *(Figure(key, key) for key in ("precision", "recall")),
        Figure("f1", "F1"),
        Figure("accuracy", "accuracy"),
        Figure("count_error", "mean count error", highest=math.inf, lower_is_better=True),
    )
    class_figure = image_figure = figures[0]
    truth_count, class_identity = "truths", "name"
    defining_settings = (
        *("protocol", "operating_iou", "label_divisor", "min_area", "drop_edge", "class_agnostic", "dataset"),
        *("components", "connectivity", "ignore", "missing"),
    )

    def options_of(self, document: Mapping[str, Any]) -> dict[str, Any]:
        return {"iou": None} if document["settings"].get("protocol") == "panoptic" else {}

    def summariser(self, document: Mapping[str, Any]) -> Summariser:
        images = msgspec.convert(document["images"], list[_ImageTallies])
        rows = list(map(msgspec.structs.astuple, images))
        if any(len(set(map(len, row))) > 1 for row in rows):
            raise InputError(EDITED)
        position = {row["id"]: index for index, row in enumerate(document["classes"])}
        positions = np.array([position[each] for image in images for each in image.classes], np.int64)
        tp, fp, fn, iou_sum = (np.array([each for row in rows for each in row[n]]) for n in range(1, 5))
        image = np.repeat(np.arange(len(images)), [len(each.classes) for each in images])
        return ratio_of_sums(image, positions, iou_sum, tp + (fp + fn) / 2, (len(images), len(position)))


PQ = Pq()
