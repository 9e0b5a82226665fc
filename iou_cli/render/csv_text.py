"""Tables as CSV. A name can never start a formula."""

import csv
from collections.abc import Iterable, Sequence
from typing import Any

import msgspec

from iou_cli.arrays import Array
from iou_cli.files.csv import spreadsheet_safe


class _Lines(list[str]):
    write = list.append


def csv_bytes(header: Sequence[str], rows: Iterable[Iterable[Any]]) -> bytes:
    """The caller has passed the rows' text through `csv_cell`."""
    lines = _Lines()
    # Before Python 3.13, a cell is quoted for a carriage return only if that is part of the line's ending.
    writer = csv.writer(lines, lineterminator="\r\n")
    writer.writerow(map(csv_cell, header))
    writer.writerows(rows)
    return "".join([f"{line[:-2]}\n" for line in lines]).encode()


def csv_cell(value: Any) -> Any:
    if isinstance(value, list | dict | bool):
        return msgspec.json.encode(value).decode()
    return spreadsheet_safe(value) if isinstance(value, str) else value


def records_as_csv(records: Sequence[dict[str, Any]], header: Sequence[str] = ()) -> bytes:
    header = list(dict.fromkeys(key for record in records for key in record)) or header
    return csv_bytes(header, ([csv_cell(record.get(key)) for key in header] for record in records))


def flattened(row: dict[str, Any]) -> dict[str, Any]:
    """A JSON row for a spreadsheet: an interval gets two columns, an object's fields join the row, and lists go."""
    flat: dict[str, Any] = {}
    for key, value in row.items():
        if key == "interval":
            flat["interval_low"], flat["interval_high"] = value or (None, None)
        elif isinstance(value, dict):
            flat |= value
        elif not isinstance(value, list):
            flat[key] = value
    return flat


def table_of_numbers(
    header: Sequence[str], names: Sequence[tuple[Sequence[Any], Array]], numbers: Sequence[Array]
) -> bytes:
    """Columns of repeating `names`, each a list and every row's position in it, and then columns of finite `numbers`.

    It is several times quicker than `csv_bytes`, because JSON's encoder writes the numbers.
    """
    columns = []
    for texts, codes in names:
        cells = [csv_bytes([text, ""], [])[:-2] for text in texts]
        columns.append(list(map(cells.__getitem__, codes.tolist())))
    columns += [msgspec.json.encode(each.tolist())[1:-1].split(b",")[: len(each)] for each in numbers]
    return csv_bytes(header, []) + b"\n".join([*map(b",".join, zip(*columns, strict=True)), b""])


def matrix_csv(names: Sequence[str], confusion: Array) -> bytes:
    rows = ([csv_cell(name), *row] for name, row in zip(names, confusion.tolist(), strict=True))
    return csv_bytes(["truth \\ predicted", *names], rows)
