"""The hot loops. Each compiled `_name.pyx` has a twin `name.py` with the same results; the choice is made here.

IOU_KERNELS=numpy forces the twins, and IOU_KERNELS=compiled makes a missing extension an error.
"""

import os
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

_HOMES = {
    "png_samples": "png",
    "count_byte_pairs": "counts",
    "fill_iou": "boxes",
    "overlapping_pairs": "boxes",
    "suppress": "boxes",
    "match": "matching",
    "scan_detections": "detections",
}


@cache
def in_use() -> str:
    """Either "compiled" or "numpy"."""
    if (wanted := os.environ.get("IOU_KERNELS")) in ("compiled", "numpy"):
        return wanted
    return "compiled" if all(find_spec(f"{__name__}._{home}") for home in set(_HOMES.values())) else "numpy"


@cache
def _load(name: str, kind: str) -> Any:
    return getattr(import_module(f"{__name__}.{'_' if kind == 'compiled' else ''}{_HOMES[name]}"), name)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(name)
    return _load(name, in_use())
