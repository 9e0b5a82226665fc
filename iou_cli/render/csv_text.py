"""Results as CSV. A name can never start a formula."""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from itertools import repeat
from typing import TYPE_CHECKING, Any

import msgspec
import numpy as np

from iou_cli.formats.tables.cells import spreadsheet_safe
from iou_cli.geometry.boxes import LAYOUTS

if TYPE_CHECKING:
    from iou_cli.metrics.ap.result import ApResult
    from iou_cli.metrics.miou.result import MiouResult
    from iou_cli.results.boxes import BoxesResult
    from iou_cli.results.nms import NmsResult
    from iou_cli.results.overlaps import OverlapsResult


def _write(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> bytes:
    """The caller has made the rows' text safe."""
    text = io.StringIO()
    writer = csv.writer(text, lineterminator="\n")
    writer.writerow(map(_cell, header))
    writer.writerows(rows)
    return text.getvalue().encode()


def _cell(value: Any) -> Any:
    if isinstance(value, list | dict | bool):
        return msgspec.json.encode(value).decode()
    return spreadsheet_safe(value) if isinstance(value, str) else value


def _records(records: Sequence[dict[str, Any]], header: Sequence[str] = ()) -> bytes:
    header = list(dict.fromkeys(key for record in records for key in record)) or header
    return _write(header, ([_cell(record.get(key)) for key in header] for record in records))


def _flattened(row: dict[str, Any]) -> dict[str, Any]:
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if key == "interval":
            flat["interval_low"], flat["interval_high"] = value or (None, None)
        elif key == "main_error":
            flat |= {f"main_error_{part}": (value or {}).get(part) for part in ("truth", "predicted", "share")}
        elif isinstance(value, dict):
            flat |= value
        elif not isinstance(value, list):
            flat[key] = value
    return flat


def classes(result: Any) -> bytes:
    return _records([_flattened(row) for row in result.to_dict()["classes"]], ("id", "name"))


def images(result: Any) -> bytes:
    return _records([_flattened(row) for row in result.to_dict()["images"]], ("image",))


def confusion(result: "MiouResult") -> bytes:
    names = [each.name for each in result.classes]
    rows = ([_cell(name), *row] for name, row in zip(names, result.confusion.tolist(), strict=True))
    return _write(["truth \\ predicted", *names], rows)


def matches(result: "ApResult") -> bytes:
    corners, nowhere = LAYOUTS["xyxy"], ("",) * 4
    header = ["image", "outcome", "label", "score", "iou", "pred_row", *corners, "truth_row", "truth_label"]
    rows = (
        map(_cell, (*m[:6], *(m.pred_box or nowhere), m.truth_row, m.truth_label, *(m.truth_box or nowhere)))
        for m in result.list_matches(None)
    )
    return _write([*header, *(f"truth_{name}" for name in corners)], rows)


def boxes(result: "BoxesResult") -> bytes:
    columns = result.columns()
    for key in {"image", "label"} & set(columns):
        safe = {name: _cell(name) for name in set(columns[key])}
        columns[key] = [safe[name] for name in columns[key]]
    return _write(list(columns), zip(*columns.values(), strict=True))


def kept_boxes(result: "NmsResult") -> bytes:
    table = result.table
    if table.format in ("csv", "open-images") and isinstance(own := result.in_own_shape(), bytes):
        return own
    records = result.boxes
    if "bbox" in table.fields:  # a spreadsheet wants a column a number
        corners = table.corners[result.outcome.kept].tolist()
        records = [
            row | dict(zip(LAYOUTS["xyxy"], box, strict=True)) for row, box in zip(records, corners, strict=True)
        ]
    return _records(records, (*LAYOUTS["xyxy"], "score"))


def overlaps(result: "OverlapsResult") -> bytes:
    """A row a pair: the matches if there are any, else the pairs, else every cell."""

    def rows() -> Iterator[Iterable[Any]]:
        for image in result.images:
            pairs = image.pairs if image.matches is None else image.matches
            if pairs is None:
                assert image.matrix is not None
                row, column = np.indices(image.matrix.shape).reshape(2, -1).tolist()
                values = image.matrix.ravel().tolist()
            else:
                row, column, values = pairs.rows.tolist(), pairs.columns.tolist(), pairs.values.tolist()
            a, b = ([_cell(name) for name in names] for names in (image.rows, image.columns))
            yield from zip(repeat(_cell(image.image)), row, column, values, (a[n] for n in row), (b[n] for n in column))

    return _write(("image", "row", "column", "value", "a", "b"), rows())
