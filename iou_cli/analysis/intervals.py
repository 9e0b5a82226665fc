"""Bootstrap intervals from what a result keeps of each image."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

import numpy as np

from iou_cli.analysis.bootstrap import Bootstrap, Rescorer, ap_rescorer, iou_rescorer
from iou_cli.arrays import Array, defined_mean
from iou_cli.errors import InputError
from iou_cli.execute import Executor
from iou_cli.measure.curves import Ranking
from iou_cli.measure.matching import PROTOCOLS
from iou_cli.metrics.miou.result import MiouResult
from iou_cli.metrics.miou.scores import with_class_column
from iou_cli.metrics.saved import Saved, SavedAp, SavedMiou, as_saved

ONE_IMAGE = "One image cannot be resampled; an interval needs a test set."
_FEW_IMAGES = 30
_EDITED = "its per-image data does not fit its classes and images, so the result was edited. Write it again."


def few_images_warning(images: int) -> list[str]:
    few = 1 < images < _FEW_IMAGES
    return [f"With only {images} images a bootstrap interval tends to be too narrow. Read it as a guide."] * few


def canonical_order(result: Saved) -> list[int]:
    """Images by their truth, then name: two results of one truth line up, wherever their files lay."""
    keys = [(image.truth_fingerprint, image.image or "") for image in result.images]
    return sorted(range(len(keys)), key=keys.__getitem__)


def rescorer(result: Saved) -> Rescorer:
    """It takes images in canonical order, and gives classes in the result's own."""
    place = np.argsort(canonical_order(result))
    try:
        return _iou_rescorer(result, place) if isinstance(result, SavedMiou) else _ap_rescorer(result, place)
    except (OverflowError, KeyError):
        raise InputError(_EDITED) from None


def _iou_rescorer(result: SavedMiou, place: Array) -> Rescorer:
    if any(not len(each.classes) == len(each.tp) == len(each.fp) == len(each.fn) for each in result.images):
        raise InputError(_EDITED)
    position = {each.id: index for index, each in enumerate(result.classes)}

    def column(name: str) -> Any:
        return chain.from_iterable(getattr(image, name) for image in result.images)

    tp, fp, fn = (np.fromiter(column(name), np.int64) for name in ("tp", "fp", "fn"))
    positions = np.fromiter(map(position.__getitem__, column("classes")), np.int64)
    image = np.repeat(place, [len(each.classes) for each in result.images])
    return iou_rescorer(image, positions, tp, tp + fp + fn, len(place), len(result.classes))


def _ap_rescorer(result: SavedAp, place: Array) -> Rescorer:
    saved = result.matches
    assert saved

    def indices(values: list[int], limit: int, rising: bool = False) -> Array:
        array = np.array(values, np.int64)
        if len(array) and (array.min() < 0 or array.max() >= limit or (rising and (np.diff(array) < 0).any())):
            raise InputError(_EDITED)
        return array

    count, protocol = len(saved.image), result.settings.get("protocol")
    if (
        len(saved.class_bounds) != len(result.classes) + 1
        or saved.class_bounds[0] != 0
        or saved.class_bounds[-1] != count
        or not 0 < len(saved.hits) == len(saved.absorbed)
        or len(saved.truth_image) != len(saved.truth_class)
        or protocol not in PROTOCOLS
    ):
        raise InputError(_EDITED)
    hits, absorbed = ([indices(row, count, True) for row in rows] for rows in (saved.hits, saved.absorbed))
    image, truth_image = (place[indices(values, len(place))] for values in (saved.image, saved.truth_image))
    ranking = Ranking(indices(saved.class_bounds, count + 1, True), hits, absorbed)
    return ap_rescorer(protocol, ranking, image, truth_image, indices(saved.truth_class, len(result.classes)))


def resample(rescorers: Sequence[Rescorer], images: int, bootstrap: Bootstrap, executor: Executor) -> list[Array]:
    """For each rescorer, (resamples, classes) scores on the same draws."""

    def work(block: tuple[int, int]) -> list[Array]:
        draws = bootstrap.draw(block, images)
        return [rescore(draws) for rescore in rescorers]

    return [np.concatenate(parts) for parts in zip(*executor.map(work, list(bootstrap.blocks())), strict=True)]


def mean_over_classes(scores: Array, result: Saved) -> Array:
    return defined_mean(scores[:, np.array([each.in_mean for each in result.classes], bool)], axis=1)


def with_interval(result: MiouResult, bootstrap: Bootstrap, executor: Executor) -> MiouResult:
    images = len(result.images)
    if images < 2:
        result = replace(result, warnings=[*result.warnings, ONE_IMAGE])
        return with_class_column(result, "interval", [None] * len(result.classes))
    saved = as_saved(result)
    (scores,) = resample([rescorer(saved)], images, bootstrap, executor)
    return with_class_column(
        result,
        "interval",
        [bootstrap.interval(column) for column in scores.T],
        interval=bootstrap.interval(mean_over_classes(scores, saved)),
        warnings=result.warnings + few_images_warning(images),
    )
