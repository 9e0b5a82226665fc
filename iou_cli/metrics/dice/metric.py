"""Dice on the metric interface."""

import math
from collections.abc import Mapping
from typing import Annotated, Any

import msgspec
import numpy as np

from iou_cli.metrics.base import LABEL_SETTINGS, Figure, Metric, Summariser, ratio_of_sums


class _ClassDice(msgspec.Struct):
    id: int
    dice: Annotated[float, msgspec.Meta(ge=0, le=1)] | None


class _CaseDice(msgspec.Struct):
    classes: list[_ClassDice]


def _distance(key: str) -> Figure:
    return Figure(key, key.upper(), highest=math.inf, lower_is_better=True, needs="surface")


OVERLAP_FIGURES = (
    Figure("dice", "Dice"),
    Figure("iou", "IoU"),
    Figure("precision", "precision"),
    Figure("recall", "recall"),
)
SURFACE_FIGURES = (_distance("hd"), _distance("hd95"), _distance("assd"), Figure("nsd", "NSD", needs="surface"))


class Dice(Metric):
    name = "dice"
    figures = (*OVERLAP_FIGURES, Figure("pooled_dice", "pooled Dice"), *SURFACE_FIGURES)
    class_figure = image_figure = figures[0]
    truth_count = "truth_cases"
    defining_settings = (*LABEL_SETTINGS, "regions")

    def options_of(self, document: Mapping[str, Any]) -> dict[str, Any]:
        return {"region": document["settings"].get("regions"), "sweep": bool(document.get("sweep"))}

    def summariser(self, document: Mapping[str, Any]) -> Summariser:
        cases = msgspec.convert(document["images"], list[_CaseDice])
        position = {row["id"]: index for index, row in enumerate(document["classes"])}
        scored = [(n, each) for n, case in enumerate(cases) for each in case.classes if each.dice is not None]
        image = np.array([n for n, _ in scored], np.int64)
        positions = np.array([position[each.id] for _, each in scored], np.int64)
        scores = np.array([each.dice for _, each in scored], np.float64)
        return ratio_of_sums(image, positions, scores, np.ones(len(scores)), (len(cases), len(position)))


DICE = Dice()
