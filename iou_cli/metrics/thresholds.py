"""The IoU thresholds of --iou."""

from collections.abc import Iterable

import numpy as np

from iou_cli.errors import InputError, quoted
from iou_cli.options.declare import as_list


def read_thresholds(given: float | str | Iterable[float | str]) -> tuple[float, ...]:
    parts = [part for each in as_list(given) for part in str(each).split(",")]
    return tuple(sorted({value for part in parts for value in _thresholds(part)}))


def _thresholds(text: str) -> list[float]:
    """One value, or LOW:HIGH in steps of 0.05."""
    try:
        ends = [float(part) for part in text.split(":")]
    except ValueError:
        ends = []
    if len(ends) not in (1, 2) or not 0 < ends[0] <= ends[-1] <= 1:
        raise InputError(f"--iou {quoted(text)}: write a fraction above 0 and up to 1, such as 0.5, or 0.5:0.95.")
    return np.linspace(ends[0], ends[-1], round((ends[-1] - ends[0]) / 0.05) + 1).tolist()
