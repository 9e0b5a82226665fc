"""`iou nms`: which detections of a file are duplicates?"""

import numpy as np

from iou_cli.arrays import encode_as_met
from iou_cli.dataset.scale import looks_normalised
from iou_cli.dataset.sources import read_boxes
from iou_cli.errors import InputError
from iou_cli.execute import Executor
from iou_cli.formats.objects import BoxOptions
from iou_cli.geometry.boxes import with_last_pixel
from iou_cli.labels.lists import PathLike
from iou_cli.measure.nms import NmsRules, suppress
from iou_cli.results.nms import NmsResult


def nms_from_file(
    source: PathLike,
    *,
    threshold: float = 0.5,
    method: str = "hard",
    sigma: float = 0.5,
    metric: str = "iou",
    class_agnostic: bool = False,
    min_score: float | None = None,
    max_detections: int | None = None,
    inclusive: bool = False,
    box_format: str | None = None,
    columns: str | None = None,
    encoding: str = "utf-8",
    workers: int | None = None,
) -> NmsResult:
    """Suppress duplicates in a box file or folder. The keywords are the flags of `iou nms`."""
    rules = NmsRules(threshold, metric, method, sigma, min_score, max_detections)
    table = read_boxes(source, BoxOptions(box_format, columns, encoding=encoding, keep_original=True))
    if table.scores is None and len(table):
        raise InputError(
            f"{table.source} has no scores, and NMS keeps the best of each cluster. Add a `score` field or a fifth "
            "number, or name the field with --columns score=FIELD."
        )
    warnings = list(table.warnings)
    if looks_normalised(table):
        if inclusive:
            raise InputError(f"{table.source} has normalised coordinates, so --inclusive has no pixel to add.")
        if metric == "diou":
            warnings.append("The coordinates are normalised, so DIoU's distances take every image as square.")
    scores = np.empty(0) if table.scores is None else np.nan_to_num(table.scores)  # only blank rows lack a score
    labels = np.zeros(len(table), np.int64) if class_agnostic else table.label
    images = encode_as_met(table.image)[1]  # a COCO file lists its images in an order of its own
    outcome = suppress(
        with_last_pixel(table.corners) if inclusive else table.corners,
        scores,
        images,
        labels,
        rules,
        Executor(workers).map,
    )
    settings = {
        "threshold": threshold,
        "suppress_when": "overlap > threshold",
        "metric": metric,
        "method": method,
        "sigma": sigma if method == "soft-gaussian" else None,
        "class_agnostic": class_agnostic,
        "min_score": rules.score_floor,
        "max_detections": max_detections,
        "inclusive": inclusive,
    }
    return NmsResult(
        settings=settings | table.settings(), warnings=warnings, inputs=table.files, table=table, outcome=outcome
    )
