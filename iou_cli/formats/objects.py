"""The one shape that every box reader produces."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple, Protocol

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import require_choice
from iou_cli.geometry.boxes import LAYOUTS

COORDINATES = ("auto", "pixels", "normalised")


@dataclass(frozen=True)
class BoxOptions:
    box_format: str | None = None
    columns: str | None = None
    names: Mapping[int, str] | None = None
    coordinates: str = "auto"
    encoding: str = "utf-8"
    with_masks: bool = False
    keep_original: bool = False

    def __post_init__(self) -> None:
        require_choice("--box-format", self.box_format or "xyxy", LAYOUTS)
        require_choice("--coordinates", self.coordinates, COORDINATES)


class ImageInfo(NamedTuple):
    name: str | None = None  # a file name
    id: str | None = None
    size: tuple[float, float] | None = None  # width, height
    alias: str | None = None  # a second file name that it may go by

    @property
    def shown(self) -> str | None:
        return self.id if self.name is None else self.name


class Label(NamedTuple):
    id: int | None
    name: str | None

    @property
    def shown(self) -> str:
        return str(self.id) if self.name is None else self.name


class Original(Protocol):
    """The input as it was, so that NMS can hand rows back untouched."""

    def records(self, rows: list[int]) -> list[dict[str, Any]]:
        """The rows' own fields, for JSON."""

    def rewrite(self, rows: list[int], new_scores: Mapping[int, float]) -> bytes | dict[str, bytes]:
        """The input with only `rows`, in that order; for a folder, its files by name."""


@dataclass(eq=False)
class BoxTable:
    source: str  # for messages
    format: str
    corners: Array
    areas: Array  # of the boxes; width times height to the bit where the file gives those
    image: Array
    images: list[ImageInfo]  # those without boxes too; a single blank one where the file names none
    label: Array
    labels: list[Label]  # empty where the file has none
    locate: Callable[[int], str]
    layout: str = "xyxy"
    bare: bool = False  # the layout comes from --box-format, not from names in the file
    label_kind: str = "text"  # or "id" (COCO's category ids) or "index" (positions in a list of names)
    scores: Array | None = None
    crowd: Array | None = None
    difficult: Array | None = None
    stated_areas: Array | None = None  # NaN where a row has none
    mask_areas: Array | None = None  # where the boxes were taken from masks
    normalised: bool | None = None  # None: the format does not say
    in_fractions: bool = False  # normalised, and not scaled to pixels for want of sizes
    has_boxes: bool = True  # false where there are only segmentations
    segmentations: list[Any] | None = None
    declares_labels: bool = False  # `labels` lists every class, used or not
    named_by_file: bool = False  # its one image has no name but the file's own
    object_names: list[Any] | None = None  # a mask's labels, layers or files; otherwise rows are numbered
    original: Original | None = None
    fields: dict[str, str] = field(default_factory=dict)  # which field played which part
    files: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)

    def __len__(self) -> int:
        return len(self.corners)

    @property
    def names_images(self) -> bool:
        return not self.images or self.images[0].shown is not None

    @property
    def blank(self) -> Array:
        """The all-zero rows."""
        corners = self.corners
        return (corners[:, 2] == 0) & (corners[:, 3] == 0) & (corners[:, 0] == 0) & (corners[:, 1] == 0)

    @property
    def placeholders(self) -> Array:
        """The blank rows that are no object. One with a score is a detection, however useless."""
        if self.segmentations is not None and self.format != "masks":
            return np.zeros(len(self), bool)
        return self.blank if self.scores is None else self.blank & ~(self.scores > 0)

    def names_of(self, rows: Array) -> list[Any]:
        return rows.tolist() if self.object_names is None else [self.object_names[row] for row in rows]

    def flags(self, which: Array | None) -> Array:
        return np.zeros(len(self), bool) if which is None else which

    def settings(self) -> dict[str, Any]:
        coordinates = "normalised" if self.normalised else "pixels"
        layout = {"box_format": self.layout, "bare": self.bare and len(self) > 0}
        return {"format": self.format} | layout | {"coordinates": coordinates, "fields": self.fields}
