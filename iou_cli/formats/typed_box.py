"""A box typed on the command line."""

import os
import re

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError, quoted
from iou_cli.geometry.layouts import BARE_REMEDY, checked_corners

_NUMBER = r"[-+]?(?:[\d.]+(?:e[-+]?\d+)?|nan|inf(?:inity)?)"
_TYPED = re.compile(rf"[\[(]?\s*{_NUMBER}(?:[\s,]+{_NUMBER})+[\s,]*[\])]?", re.IGNORECASE)


def is_typed_box(argument: object) -> bool:
    return isinstance(argument, str) and bool(_TYPED.fullmatch(argument.strip())) and not os.path.exists(argument)


def typed_corners(text: str, layout: str | None) -> Array:
    """Shape (1, 4). A fifth number is a score, which an overlap has no use for."""
    try:
        numbers = [float(part) for part in re.split(r"\s*,\s*|\s+", text.strip("[](), \t"))]
    except ValueError:
        numbers = []
    if len(numbers) not in (4, 5):
        raise InputError(f"{quoted(text.strip())} is not a box. Type four numbers, as in 0,0,10,10.")
    return checked_corners(np.array([numbers[:4]]), layout or "xyxy", lambda _: "as typed", BARE_REMEDY)
