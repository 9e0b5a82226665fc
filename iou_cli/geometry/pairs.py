"""Overlaps between two sets of objects, dense or as the pairs that reach a threshold."""

from dataclasses import dataclass

import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array, best_in_group, group_by, stable_order
from iou_cli.errors import InputError
from iou_cli.geometry.boxes import AREA_METRICS, areas, overlap, row_blocks
from iou_cli.limits import MAX_PAIRS


@dataclass(frozen=True, eq=False)
class Pairs:
    """Cells of an overlap matrix."""

    rows: Array
    columns: Array
    values: Array

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, which: Array) -> "Pairs":
        return Pairs(self.rows[which], self.columns[which], self.values[which])

    def in_reading_order(self) -> "Pairs":
        return self[stable_order(self.rows * (int(self.columns.max(initial=0)) + 1) + self.columns)]

    @staticmethod
    def join(parts: "list[Pairs]") -> "Pairs":
        none = np.empty(0, np.int64)
        return Pairs(
            np.concatenate([none, *(part.rows for part in parts)]),
            np.concatenate([none, *(part.columns for part in parts)]),
            np.concatenate([np.empty(0), *(part.values for part in parts)]),
        )

    @staticmethod
    def where(matrix: Array, wanted: Array, first_row: int = 0) -> "Pairs":
        rows, columns = np.nonzero(wanted)
        return Pairs(rows + first_row, columns, matrix[rows, columns])


def check_cells(rows: int, columns: int, limit: int) -> None:
    if rows * columns > limit:
        raise InputError(
            f"a {rows:,} x {columns:,} matrix is past the limit of {limit:,} cells. "
            "Use --min-iou T, which lists only the pairs that overlap."
        )


def check_pair_count(count: int) -> None:
    if count > MAX_PAIRS:
        raise InputError(f"more than {MAX_PAIRS:,} pairs overlap. Raise the IoU threshold, or split the input.")


def fill_matrix(a: Array, b: Array, metric: str, out: Array) -> None:
    if metric == "iou":
        kernels.fill_iou(a, b, out)
        return
    for block in row_blocks(len(a), len(b)):
        out[block] = overlap(a[block, None], b, metric)


def box_matrix(a: Array, b: Array, metric: str) -> Array:
    matrix = np.empty((len(a), len(b)))
    fill_matrix(a, b, metric, matrix)
    return matrix


def row_maxima(matrix: Array) -> Pairs:
    """Each row's greatest cell, the first of equals. Empty for a matrix without columns."""
    if not matrix.size:
        return Pairs.join([])
    rows, columns = np.arange(len(matrix)), matrix.argmax(axis=1)
    return Pairs(rows, columns, matrix[rows, columns])


def sparse_row_maxima(positive: Pairs, rows: int) -> Pairs:
    """`row_maxima` of a matrix that is zero outside `positive`, which is in reading order."""
    best = Pairs(np.arange(rows), np.zeros(rows, np.int64), np.zeros(rows))
    top = positive[best_in_group(positive.rows, positive.values)]
    best.columns[top.rows], best.values[top.rows] = top.columns, top.values
    return best


def overlapping_pairs(
    a: Array,
    b: Array,
    floor: float,
    metric: str = "iou",
    *,
    groups: tuple[Array, Array, int] | None = None,
    box_areas: tuple[Array, Array] | None = None,
) -> tuple[Pairs, Pairs]:
    """The intersecting pairs with an area metric of at least `floor`, in no order, and each row's maximum.

    `groups` is (codes of a, codes of b, number of codes); only boxes with equal codes meet.
    """
    codes_a, codes_b, count = groups or (np.zeros(len(a), np.int64), np.zeros(len(b), np.int64), 1)
    area_a, area_b = box_areas or (areas(a), areas(b))
    best = Pairs(np.arange(len(a)), np.zeros(len(a), np.int64), np.zeros(len(a)))
    found = kernels.overlapping_pairs(
        (a, area_a, *group_by(codes_a, count)),
        (b, area_b, *group_by(codes_b, count)),
        metric,
        floor,
        MAX_PAIRS,
        best.columns,
        best.values,
    )
    check_pair_count(len(found[0]))
    return Pairs(*found), best


def sparse_box_overlaps(a: Array, b: Array, metric: str, floor: float) -> tuple[Pairs, Pairs]:
    """The cells of at least `floor`, in reading order, and each row's maximum, without the full matrix."""
    if not len(a) or not len(b):
        return Pairs.join([]), Pairs.join([])
    if floor <= 0:
        return _scan(a, b, metric, floor)
    if metric in AREA_METRICS:
        pairs, best = overlapping_pairs(a, b, floor, metric)
        return pairs.in_reading_order(), best
    # The penalised metrics never exceed IoU, so a positive value needs boxes that intersect.
    touching = overlapping_pairs(a, b, 0.0)[0].in_reading_order()
    touching = Pairs(touching.rows, touching.columns, overlap(a[touching.rows], b[touching.columns], metric))
    best = sparse_row_maxima(touching[touching.values > 0], len(a))
    apart = np.flatnonzero(best.values == 0)
    nearest = _scan(a[apart], b, metric, np.inf)[1]
    best.columns[apart], best.values[apart] = nearest.columns, nearest.values
    return touching[touching.values >= floor], best


def _scan(a: Array, b: Array, metric: str, floor: float) -> tuple[Pairs, Pairs]:
    found, maxima, total = [], [], 0
    for block in row_blocks(len(a), len(b)):
        matrix = box_matrix(a[block], b, metric)
        found.append(Pairs.where(matrix, matrix >= floor, block.start))
        total += len(found[-1])
        check_pair_count(total)
        maxima.append(row_maxima(matrix))
    best = Pairs.join(maxima)
    return Pairs.join(found), Pairs(np.arange(len(a)), best.columns, best.values)
