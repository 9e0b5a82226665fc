"""The result of `iou overlaps`."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from iou_cli.arrays import Array
from iou_cli.geometry.pairs import Pairs
from iou_cli.render.result import Result

if TYPE_CHECKING:
    from iou_cli.geometry.instances import Instances


class ImageOverlaps(NamedTuple):
    image: str | None
    rows: list[int] | list[str]  # what each of A's objects is called: its input row, label, layer or file
    columns: list[int] | list[str]
    matrix: Array | None
    pairs: Pairs | None
    best: Pairs  # empty where B has no object
    matches: Pairs | None
    objects: "Callable[[], tuple[Array, Array] | tuple[Instances, Instances]]"  # both sides, to be drawn

    def to_dict(self) -> dict[str, Any]:
        entry: dict[str, Any] = {"image": self.image, "rows": self.rows, "columns": self.columns}
        if self.matrix is not None:
            entry["matrix"] = self.matrix.tolist()
        if self.pairs is not None:
            entry["pairs"] = _cells(self.pairs)
        best = zip(self.best.columns.tolist(), self.best.values.tolist(), strict=True)
        entry["best"] = [{"column": column, "value": value} for column, value in best] or [None] * len(self.rows)
        return entry if self.matches is None else entry | {"matches": _cells(self.matches)}


def _cells(pairs: Pairs) -> list[dict[str, Any]]:
    cells = zip(pairs.rows.tolist(), pairs.columns.tolist(), pairs.values.tolist(), strict=True)
    return [{"row": row, "column": column, "value": value} for row, column, value in cells]


@dataclass(frozen=True, kw_only=True, eq=False)
class OverlapsResult(Result):
    command = "overlaps"
    images: list[ImageOverlaps] = field(repr=False)

    def _keys(self) -> dict[str, Any]:
        return {"images": [image.to_dict() for image in self.images]}
