"""The result of `iou miou`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec

from iou_cli.arrays import Array
from iou_cli.metrics.base import ScoredResult

_FIGURES = (
    *("miou", "mean_dice", "pixel_accuracy", "mean_accuracy", "fw_iou"),
    *("miou_image_mean", "miou_class_mean", "miou_worst_tenth"),
)


class ClassScore(msgspec.Struct, frozen=True, omit_defaults=True):
    id: int
    name: str
    iou: float | None
    dice: float | None
    precision: float | None
    recall: float | None
    truth_pixels: int
    predicted_pixels: int
    unpredicted_pixels: int
    in_mean: bool
    boundary_iou: float | msgspec.UnsetType | None = msgspec.UNSET
    interval: list[float] | msgspec.UnsetType | None = msgspec.UNSET


class Confusion(msgspec.Struct, frozen=True):
    """`pixels` of class `truth` taken for class `predicted` (None: for no class); `share` is of all scored pixels."""

    truth: int
    predicted: int | None
    pixels: int
    share: float


class ImageScore(msgspec.Struct, frozen=True):
    """`tp`, `fp` and `fn` run parallel to `classes`, the ids that the image holds on either side."""

    image: str
    miou: float | None
    miou_truth_classes: float | None
    classes: list[int]
    tp: list[int]
    fp: list[int]
    fn: list[int]
    main_error: Confusion | None
    truth_fingerprint: str | None


class Thumbnails(NamedTuple):
    """Class positions, with the number of classes for no class, and the photograph at the same size."""

    truth: Array
    pred: Array
    photo: Array | None


@dataclass(frozen=True, kw_only=True, eq=False)
class MiouResult(ScoredResult):
    command = "miou"
    miou: float | None
    mean_dice: float | None
    pixel_accuracy: float | None
    mean_accuracy: float | None
    fw_iou: float | None
    miou_image_mean: float | None
    miou_class_mean: float | None
    miou_worst_tenth: float | None
    boundary_miou: float | None = None
    interval: list[float] | None = None
    scored_pixels: int
    ignored_pixels: int
    classes: list[ClassScore] = field(repr=False)
    confusion: Array = field(repr=False)
    largest_confusions: list[Confusion] = field(repr=False)
    images: list[ImageScore] = field(repr=False)
    thumbnails: Callable[[int, int], Thumbnails] | None = field(default=None, repr=False)  # of an image, longest side

    def figures(self) -> dict[str, float | None]:
        names = (*_FIGURES, "boundary_miou") if self.settings.get("boundary") else _FIGURES
        return {name: getattr(self, name) for name in names}

    def worst_images(self, count: int) -> list[int]:
        """Positions in `images`, of those with any error."""
        flawed = [(image.miou, n) for n, image in enumerate(self.images) if image.miou is not None and image.main_error]
        return [position for _, position in sorted(flawed)[:count]]

    def _keys(self) -> dict[str, Any]:
        return (
            self.figures()
            | ({"interval": self.interval} if self.settings.get("bootstrap") else {})
            | self._attributes("scored_pixels", "ignored_pixels", "truth_fingerprint", "gates", "classes")
            | {"confusion": self.confusion.tolist()}
            | self._attributes("largest_confusions", "images")
        )
