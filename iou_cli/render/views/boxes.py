"""`iou boxes-from-masks`."""

import numpy as np

from iou_cli.errors import counted
from iou_cli.render.document import Block, Detail, Line, Table, rest
from iou_cli.results.boxes import BoxesResult


def view(result: BoxesResult, detail: Detail) -> list[Block]:
    columns, blank = result.columns(slice(detail.rows)), int(np.count_nonzero(result.areas == 0))
    rows = [["" if cell is None else str(cell) for cell in row] for row in zip(*columns.values(), strict=True)]
    headline = f"{counted(len(result.areas) - blank, 'box')} from {counted(len(result.names), 'mask')}"
    return [
        Line(headline + (f", and {blank:,} blank (all zeros)" if blank else ""), "headline"),
        Table(list(columns), "".join("l" if name in ("image", "label") else "r" for name in columns), rows),
        *rest(len(rows), len(result.areas), "rows"),
    ]
