"""The charts of a page. Each holds what its macro in templates/blocks.html draws."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from iou_cli.arrays import Array, ratio
from iou_cli.render.document import Chart, Table

_BINS = 20


class Histogram(Chart):
    def __init__(self, what: str, scores: Iterable[float | None], low: float = 0, high: float = 1) -> None:
        defined = [each for each in scores if each is not None]
        counts, edges = np.histogram(defined, _BINS, (low, high))
        self.what, self.tallest = what, max(int(counts.max()), 1)
        self.bars = list(zip(counts.tolist(), edges[:-1].tolist(), edges[1:].tolist(), strict=True))
        self.ticks = np.linspace(low, high, 5).tolist()
        self.median = np.median(defined) if defined else None


class HeatMap(Chart):
    """A confusion matrix, with each cell shaded by its share of its row's total."""

    # The lower edges of the shades. Small leaks matter, so they are not linear.
    shades = (0.001, 0.01, 0.05, 0.2, 0.5)

    def __init__(self, names: Sequence[str], counts: Array, totals: Array) -> None:
        shares = ratio(counts, totals[:, None], 0)
        rows = zip(
            np.searchsorted(self.shades, shares, side="right").tolist(), shares.tolist(), counts.tolist(), strict=True
        )
        self.names = names
        self.rows = [(name, list(zip(*row, strict=True))) for name, row in zip(names, rows, strict=True)]


class CurveGrid(Chart):
    """Small curves, each of 101 values from 0 to 1. The first is drawn larger."""

    def __init__(self, curves: Sequence[tuple[str, Array]]) -> None:
        self.curves = [(name, _polyline(values)) for name, values in curves]


def _polyline(values: Array) -> str:
    """In a 100 x 100 box. Only the ends of a level stretch need a point."""
    y = np.round(100 - 100 * values, 1)
    needed = np.r_[True, (y[1:-1] != y[:-2]) | (y[1:-1] != y[2:]), True]
    return " ".join(f"{x},{y[x]:g}" for x in np.flatnonzero(needed))


class Change(NamedTuple):
    delta: float | None
    interval: list[float] | None
    direction: str  # better, worse or nothing


class Forest(Chart):
    """A table with one more column, in which each row's change is a dot and its interval a line. Row 0 is the total."""

    def __init__(self, table: Table, changes: Sequence[Change]) -> None:
        self.table, self.changes = table, changes
        self.reach = 1.05 * (max(abs(n or 0) for each in changes for n in (each.delta, *(each.interval or ()))) or 1)
