"""The result of `iou boxes-from-masks`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from iou_cli.arrays import Array
from iou_cli.geometry.boxes import LAYOUTS, from_corners
from iou_cli.render.result import Result


@dataclass(frozen=True, kw_only=True, eq=False)
class BoxesResult(Result):
    command = "boxes-from-masks"
    names: list[str] = field(repr=False)  # one an image
    sizes: list[tuple[int, int]] = field(repr=False)  # width, height
    image: Array = field(repr=False)  # from here on, one a box
    ids: Array = field(repr=False)
    corners: Array = field(repr=False)
    areas: Array = field(repr=False)
    component: Array | None = field(repr=False)
    category: Array = field(repr=False)  # position in `categories`; meaningless for a blank box
    categories: list[str] = field(repr=False)
    is_named: bool = field(repr=False)  # whether a preset or palette named the categories
    crowd: Array = field(repr=False)
    rles: list[dict[str, Any]] | None = field(repr=False)

    def columns(self, rows: slice = slice(None), with_corners: bool = False) -> dict[str, list[Any]]:
        layout, corners = self.settings["box_format"], self.corners[rows]
        columns = {"image": np.array(self.names, object)[self.image[rows]].tolist(), "id": self.ids[rows].tolist()}
        if self.component is not None:
            columns["component"] = self.component[rows].tolist()
        if self.is_named:
            labels = np.array(self.categories, object)[self.category[rows]]
            columns["label"] = np.where(self.areas[rows] > 0, labels, np.array(None)).tolist()
        for each in dict.fromkeys([layout, "xyxy"] if with_corners else [layout]):
            columns |= zip(LAYOUTS[each], from_corners(corners, each).T.tolist(), strict=True)
        return columns | {"area": self.areas[rows].tolist()}

    @property
    def boxes(self) -> list[dict[str, Any]]:
        columns = self.columns(with_corners=True)
        return [dict(zip(columns, row, strict=True)) for row in zip(*columns.values(), strict=True)]

    def _keys(self) -> dict[str, Any]:
        return {"boxes": self.boxes}
