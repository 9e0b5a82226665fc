"""Plain COCO box results into arrays, by typed decoding: the twin of `_detections.pyx`."""

from itertools import chain
from operator import attrgetter

import msgspec
import numpy as np

from iou_cli.arrays import Array


class _Detection(msgspec.Struct, gc=False, forbid_unknown_fields=True):
    image_id: int
    category_id: int
    bbox: tuple[float, float, float, float]
    score: float


def scan_detections(data: bytes) -> tuple[Array, Array, Array, Array] | None:
    """Image ids, category ids, (N, 4) boxes and scores; None for anything else, which the general reader explains."""
    try:
        records = msgspec.json.decode(data, type=list[_Detection])
        images, labels, scores = (
            np.fromiter(map(attrgetter(name), records), kind, len(records))
            for name, kind in (("image_id", np.int64), ("category_id", np.int64), ("score", np.float64))
        )
    except (msgspec.DecodeError, OverflowError):
        return None
    boxes = np.fromiter(chain.from_iterable(map(attrgetter("bbox"), records)), np.float64, 4 * len(records))
    return (images, labels, boxes.reshape(-1, 4), scores) if records else None
