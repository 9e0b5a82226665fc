"""The result of `iou nms`."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from iou_cli.formats.objects import BoxTable
from iou_cli.geometry.boxes import LAYOUTS
from iou_cli.measure.nms import Suppression
from iou_cli.render.result import Result


@dataclass(frozen=True, kw_only=True, eq=False)
class NmsResult(Result):
    command = "nms"
    table: BoxTable = field(repr=False)
    outcome: Suppression = field(repr=False)

    @property
    def kept(self) -> list[int]:
        return self.outcome.kept.tolist()

    @property
    def boxes(self) -> list[dict[str, Any]]:
        """The kept rows' own fields, plus whichever of image, corners and score they do not name."""
        table, kept = self.table, self.outcome.kept
        assert table.original
        records = table.original.records(self.kept) if len(kept) else []
        adds_image = table.names_images and not {"image", "image_id"} & set(table.fields)
        adds_corners, score_key = table.bare or table.format == "voc", table.fields.get("score", "score")
        columns = (table.image[kept].tolist(), table.corners[kept].tolist(), self.outcome.scores[kept].tolist())
        rows = []
        for record, image, corners, score in zip(records, *columns, strict=True):
            row = {"image": table.images[image].shown} | record if adds_image else record
            if adds_corners:
                row |= zip(LAYOUTS["xyxy"], corners, strict=True)
            rows.append(row | ({score_key: score} if score_key in row else {}) | {"score": score})
        return rows

    @property
    def suppressed(self) -> list[dict[str, Any]]:
        rows = np.flatnonzero(self.outcome.by >= 0)
        columns = (rows.tolist(), self.outcome.by[rows].tolist(), self.outcome.overlap[rows].tolist())
        return [{"index": index, "by": by, "iou": iou} for index, by, iou in zip(*columns, strict=True)]

    def in_own_shape(self) -> bytes | dict[str, bytes]:
        """The input with only the kept rows. A score that did not change keeps its spelling."""
        assert self.table.original
        kept, scores = self.outcome.kept, self.outcome.scores
        changed = kept[scores[kept] != self.table.scores[kept]] if self.table.scores is not None else kept
        return self.table.original.rewrite(
            self.kept, dict(zip(changed.tolist(), scores[changed].tolist(), strict=True))
        )

    def _keys(self) -> dict[str, Any]:
        return {
            "kept": self.kept,
            "boxes": self.boxes,
            "suppressed": self.suppressed,
            "below_min_score": self.outcome.below_min_score.tolist(),
            "over_max_detections": self.outcome.over_max_detections.tolist(),
        }
