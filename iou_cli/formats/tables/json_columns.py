"""The quick way through a JSON list whose records all have the same keys, as large files do."""

from typing import Any

from iou_cli import kernels
from iou_cli.errors import concerning
from iou_cli.formats.base import InputFile
from iou_cli.formats.tables.builder import NUMBER_PARTS, Repeats
from iou_cli.formats.tables.fields import Fields, find_fields
from iou_cli.formats.tables.json_blocks import holds_boxes, with_corners_lifted


def scan_columns(file: InputFile) -> tuple[Fields, dict[int, Any], int] | None:
    """The fields, the columns of those that are watched, and the number of records. None for any other kind of file."""
    first = {} if file.is_json_lines else file.first_record
    with concerning(file.path):
        is_flat = first and not holds_boxes(first) and with_corners_lifted([first]) == [first]
        fields = find_fields(list(first), file.rules.columns) if is_flat else None
    if fields is None:
        return None
    parts = {at: part for part, at in fields.parts.items()}
    kinds: dict[str, Any] = {}
    for at, (key, value) in enumerate(first.items()):
        if at in fields.coordinates or parts.get(at) in NUMBER_PARTS:
            kinds[key] = "number"
        elif at in fields.watched:
            plain_kind = "whole" if type(value) is int and value >= 0 else "cell"
            count = len(value) if isinstance(value, list) else 0
            lists = {
                "bbox": 5 if count == 5 and fields.is_coco else 4,
                "keypoints": count if count and count % 3 == 0 else "raw",
            }
            kinds[key] = {"segmentation": "raw", **lists}.get(parts.get(at, ""), plain_kind)
        else:
            kinds[key] = "skip"
    scanned = kernels.scan_records(file.utf8, kinds)
    if scanned is None:
        return None
    columns = {at: Repeats(*scanned[at]) if isinstance(scanned[at], tuple) else scanned[at] for at in fields.watched}
    return fields, columns, len(columns[fields.used[0]])
