"""What the accumulators for training loops share."""

from copy import copy
from typing import Any, Generic, Self, TypeVar

from iou_cli.errors import InputError

Kept = TypeVar("Kept")


class Accumulator(Generic[Kept]):
    """A subclass keeps a little of each image in `_images`. It has `update` and `result`, and must pickle."""

    def __init__(self, *settings: Any) -> None:
        self._settings = settings
        self._images: list[Kept] = []

    def __add__(self, other: Self) -> Self:
        if type(other) is not type(self):
            return NotImplemented
        if other._settings != self._settings:
            raise InputError("these accumulators have different classes, ignore, exclude or other settings.")
        total = copy(self)
        total._images = self._images + other._images
        return total

    @property
    def _names(self) -> list[str]:
        return [f"image {index}" for index in range(len(self._images))]
