"""The paired bootstrap over images: every run is summarised again on the same random redraws of the test set."""

from collections.abc import Sequence
from dataclasses import replace

import msgspec
import numpy as np

from iou_cli.analysis.saved import Saved
from iou_cli.arrays import Array, defined_mean
from iou_cli.errors import InputError
from iou_cli.execute import Executor
from iou_cli.metrics.base import EDITED, Summariser
from iou_cli.metrics.scored import Scored
from iou_cli.options.scoring import BootstrapOptions

ONE_IMAGE = "One image cannot be resampled; an interval needs a test set."
_FEW_IMAGES = 30
_DRAWS_IN_A_BLOCK = 25


def few_images_warning(images: int) -> list[str]:
    if not 1 < images < _FEW_IMAGES:
        return []
    return [f"With only {images} images a bootstrap interval tends to be too narrow. Read it as a guide."]


def canonical_order(result: Saved) -> list[int]:
    """Images by their truth, then by name, so that two results of one truth line up wherever their files lay."""
    keys = [(image.truth_fingerprint, image.image or "") for image in result.images]
    return sorted(range(len(keys)), key=keys.__getitem__)


def summariser_of(result: Saved) -> Summariser:
    """It takes weights for the images in canonical order, and gives classes in the result's own order."""
    place = np.argsort(canonical_order(result))
    try:
        summarise = result.metric.summariser(result.document)
    except (msgspec.ValidationError, OverflowError, KeyError):
        raise InputError(EDITED) from None
    return lambda weights: summarise(weights[:, place])


def resample(
    summarisers: Sequence[Summariser], images: int, options: BootstrapOptions, executor: Executor
) -> list[Array]:
    """For each summariser, (resamples, classes) scores on the same draws."""

    def work(first: int) -> list[Array]:
        # Each block seeds itself, so that any number of threads gives one result.
        random = np.random.default_rng([options.seed, first // _DRAWS_IN_A_BLOCK])
        picks = random.integers(images, size=(min(_DRAWS_IN_A_BLOCK, options.resamples - first), images))
        weights = np.stack([np.bincount(row, minlength=images) for row in picks])
        return [summarise(weights) for summarise in summarisers]

    blocks = executor.map(work, range(0, options.resamples, _DRAWS_IN_A_BLOCK))
    return [np.concatenate(parts) for parts in zip(*blocks, strict=True)]


def percentile_interval(draws: Array, confidence: float) -> list[float] | None:
    """Of the draws on which the score is defined."""
    defined = draws[~np.isnan(draws)]
    return np.quantile(defined, [(1 - confidence) / 2, (1 + confidence) / 2]).tolist() if len(defined) else None


def mean_over_classes(scores: Array, result: Saved) -> Array:
    return defined_mean(scores[:, np.array([each.in_mean for each in result.classes], bool)], axis=1)


def with_intervals(result: Scored, options: BootstrapOptions, executor: Executor) -> Scored:
    """With an interval for the headline and for each class."""
    images = len(result.images)
    result = replace(result, settings=result.settings | {"bootstrap": options.settings(BootstrapOptions)})
    if images < 2:
        result = replace(result, warnings=[*result.warnings, ONE_IMAGE])
        return result.with_class_column("interval", [None] * len(result.classes))
    saved = Saved(result.metric, result.to_dict())
    (scores,) = resample([summariser_of(saved)], images, options, executor)
    result = result.with_class_column("interval", [percentile_interval(each, options.confidence) for each in scores.T])
    overall = percentile_interval(mean_over_classes(scores, saved), options.confidence)
    return replace(result, interval=overall, warnings=result.warnings + few_images_warning(images))
