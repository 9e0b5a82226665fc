"""The value of --min-score, which `ap`, `nms` and `fuse` share."""

import math
from numbers import Real

from iou_cli.errors import InputError
from iou_cli.options.declare import PathLike


def least_score(given: float | PathLike | None) -> float | None:
    """--min-score as a number. None where it is absent, or names a file with a score for each class."""
    if not isinstance(given, str | Real):
        return None
    try:
        value = float(given)
    except ValueError:
        return None
    if not math.isfinite(value):
        raise InputError("--min-score must be a finite number.")
    return value
