"""Box layouts and overlap measures. Inside the package a box is four float64 corners, x1 y1 x2 y2."""

from collections.abc import Callable

import numpy as np

from iou_cli.arrays import Array, ratio
from iou_cli.errors import InputError, require_choice
from iou_cli.limits import MAX_COORDINATE

LAYOUTS = {
    "xyxy": ("x1", "y1", "x2", "y2"),
    "yxyx": ("y1", "x1", "y2", "x2"),
    "xywh": ("x", "y", "w", "h"),
    "cxcywh": ("cx", "cy", "w", "h"),
}
METRICS = ("iou", "giou", "diou", "ciou", "ioa", "dice")
AREA_METRICS = ("iou", "ioa", "dice")
BARE_REMEDY = "If its numbers are in another order, give --box-format xywh, yxyx or cxcywh."
# Dividing by max(denominator, TINY) turns 0/0 into 0 without a branch, here and in the compiled loops.
TINY = float(np.finfo(np.float64).tiny)


def to_corners(numbers: Array, layout: str) -> Array:
    require_choice("the box format", layout, LAYOUTS)
    if layout == "xyxy":
        return np.ascontiguousarray(numbers)
    if layout == "yxyx":
        return np.ascontiguousarray(numbers[:, [1, 0, 3, 2]])
    corners = numbers.copy()
    for axis in (0, 1):
        if layout == "xywh":
            corners[:, axis + 2] += numbers[:, axis]
        else:
            half = numbers[:, axis + 2] / 2
            corners[:, axis + 2] = numbers[:, axis] + half
            corners[:, axis] -= half
    return corners


def from_corners(corners: Array, layout: str) -> Array:
    require_choice("the box format", layout, LAYOUTS)
    if layout in ("xyxy", "yxyx"):
        return to_corners(corners, layout)
    low, high = corners[:, :2], corners[:, 2:]
    return np.hstack([low if layout == "xywh" else (low + high) / 2, high - low])


def checked_corners(numbers: Array, layout: str, locate: Callable[[int], str], remedy: str) -> Array:
    """Corners of (N, 4) float64 numbers in `layout`. `locate` names a row, and `remedy` ends a reversed box's error."""

    def refuse(bad: Array, fault: str) -> InputError:
        row = int(np.argmax(bad))
        shown = ",".join(f"{value:.10g}" for value in numbers[row])
        return InputError(f"{locate(row)}: the box {shown} {fault}")

    if numbers.size and not -MAX_COORDINATE <= numbers.min() <= numbers.max() <= MAX_COORDINATE:
        usable = np.asarray((np.abs(numbers) <= MAX_COORDINATE).all(axis=1))
        raise refuse(~usable, f"has a coordinate that is NaN, infinite or past {MAX_COORDINATE:g}. Fix or remove it.")
    corners = to_corners(numbers, layout)
    reversed_corners = (corners[:, 2] < corners[:, 0]) | (corners[:, 3] < corners[:, 1])
    if reversed_corners.any():
        raise refuse(reversed_corners, f"has a negative width or height when read as {layout}. {remedy}")
    return corners


def with_last_pixel(corners: Array) -> Array:
    """Half-open corners of boxes whose second corner names their last pixel, as Pascal VOC's do."""
    return corners + np.array([0.0, 0.0, 1.0, 1.0])


def areas(corners: Array) -> Array:
    return (corners[..., 2] - corners[..., 0]) * (corners[..., 3] - corners[..., 1])


def intersections(a: Array, b: Array) -> Array:
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0.0) * np.maximum(height, 0.0)


def area_overlap(shared: Array, area_a: Array, area_b: Array, metric: str) -> Array:
    """The measures that need only areas, and so serve boxes and masks alike."""
    if metric == "ioa":
        return shared / np.maximum(area_a, TINY)
    if metric == "dice":
        return 2 * shared / np.maximum(area_a + area_b, TINY)
    return shared / np.maximum(area_a + area_b - shared, TINY)


def overlap(a: Array, b: Array, metric: str) -> Array:
    """`metric` of corners that broadcast against each other."""
    shared, area_a, area_b = intersections(a, b), areas(a), areas(b)
    value = area_overlap(shared, area_a, area_b, metric)
    if metric in AREA_METRICS:
        return value
    hull_width = np.maximum(a[..., 2], b[..., 2]) - np.minimum(a[..., 0], b[..., 0])
    hull_height = np.maximum(a[..., 3], b[..., 3]) - np.minimum(a[..., 1], b[..., 1])
    if metric == "giou":
        hull = hull_width * hull_height
        return value - ratio(np.maximum(hull - (area_a + area_b - shared), 0), hull, 0)
    dx = ((a[..., 0] + a[..., 2]) - (b[..., 0] + b[..., 2])) / 2
    dy = ((a[..., 1] + a[..., 3]) - (b[..., 1] + b[..., 3])) / 2
    diou = value - (dx * dx + dy * dy) / np.maximum(hull_width * hull_width + hull_height * hull_height, TINY)
    if metric == "diou":
        return diou
    aspect_gap = (2 / np.pi * (_aspect_angle(a) - _aspect_angle(b))) ** 2
    return diou - ratio(aspect_gap * aspect_gap, 1 - value + aspect_gap, 0)


def _aspect_angle(corners: Array) -> Array:
    return np.arctan2(corners[..., 2] - corners[..., 0], corners[..., 3] - corners[..., 1])


def row_blocks(rows: int, columns: int, cells: int = 2**16) -> list[slice]:
    """Slices of a matrix's rows, each of about `cells` cells, so that temporaries stay small."""
    step = max(1, cells // max(columns, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]
