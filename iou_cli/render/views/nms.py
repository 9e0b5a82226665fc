"""`iou nms`."""

import numpy as np

from iou_cli.errors import counted
from iou_cli.render.document import Block, Detail, Line, Table, number, rest
from iou_cli.results.nms import NmsResult

_METRICS = {"iou": "IoU", "diou": "DIoU", "ioa": "IoA"}


def view(result: NmsResult, detail: Detail) -> list[Block]:
    table, outcome, settings = result.table, result.outcome, result.settings
    removed = outcome.by[outcome.by >= 0]
    losses = {
        "suppressed": len(removed),
        "below the minimum score": len(outcome.below_min_score),
        "past --max-detections": len(outcome.over_max_detections),
    }
    lost = ", ".join(f"{count:,} {why}" for why, count in losses.items() if count) or "none suppressed"
    kept, suppresses = outcome.kept[: detail.rows], np.bincount(removed, minlength=len(table))
    columns = {"row": [str(row) for row in kept]}
    if table.names_images:
        columns["image"] = [table.images[image].shown or "" for image in table.image[kept]]
    if table.labels:
        columns["label"] = [table.labels[label].shown for label in table.label[kept]]
    for name, values in zip(("x1", "y1", "x2", "y2"), table.corners[kept].T.tolist(), strict=True):
        columns[name] = [number(value) for value in values]
    columns |= {"score": [f"{s:.6g}" for s in outcome.scores[kept]], "suppressed": [str(n) for n in suppresses[kept]]}
    metric = _METRICS[settings["metric"]]
    rule = {
        "hard": f"A box goes when its {metric} with a better one is above {settings['threshold']:g}",
        "soft-linear": f"A score is multiplied by 1 - {metric} where that overlap is above {settings['threshold']:g}",
        "soft-gaussian": f"A score is multiplied by exp(-{metric}^2 / {settings['sigma']}) for each better box",
    }[settings["method"]]
    scope = [what for what, used in (("image", table.names_images), ("label", table.labels)) if used]
    scope = [what for what in scope if what == "image" or not settings["class_agnostic"]]
    align = "".join("l" if name in ("image", "label") else "r" for name in columns)
    return [
        Line(f"Kept {len(outcome.kept):,} of {counted(len(table), 'box')}: {lost}", "headline"),
        Line(
            rule
            + (f", within each {' and '.join(scope)}." if scope else ".")
            + (f" The numbers were read as {table.layout}." if table.bare and len(table) else ""),
            "note",
        ),
        Table(list(columns), align, list(zip(*columns.values(), strict=True))),
        *rest(len(kept), len(outcome.kept), "kept boxes"),
    ]
