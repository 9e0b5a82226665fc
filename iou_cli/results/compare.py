"""The result of `iou compare`."""

from dataclasses import dataclass, field
from typing import Any

import msgspec

from iou_cli.render.result import Result

METRIC_NAMES = {"miou": "mIoU", "ap": "AP", "f1": "F1"}


class ClassChange(msgspec.Struct, frozen=True):
    id: int | None
    name: str
    old: float | None
    new: float | None
    delta: float | None
    interval: list[float] | None


class ImageChange(msgspec.Struct, frozen=True):
    image: str | None
    old: float | None
    new: float | None
    delta: float | None


@dataclass(frozen=True, kw_only=True, eq=False)
class CompareResult(Result):
    command = "compare"
    old: float | None
    new: float | None
    delta: float | None
    interval: list[float] | None
    interval_reason: str | None
    outcome: str  # better, worse, unchanged or unclear
    verdict: str
    caveat: str = field(repr=False)
    classes: list[ClassChange] = field(repr=False)
    images: list[ImageChange] = field(repr=False)  # from the greatest loss to the greatest gain, undefined ones last

    def most_changed(self, count: int) -> tuple[list[ImageChange], list[ImageChange]]:
        """The images that fell most, and those that rose most."""
        worse = [image for image in self.images if (image.delta or 0) < 0]
        better = [image for image in reversed(self.images) if (image.delta or 0) > 0]
        return worse[:count], better[:count]

    def _keys(self) -> dict[str, Any]:
        names = ("old", "new", "delta", "interval", "interval_reason", "outcome", "verdict", "caveat")
        return {name: msgspec.to_builtins(getattr(self, name)) for name in (*names, "classes", "images")}
