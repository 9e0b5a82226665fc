"""The overlap measures, on corners x1 y1 x2 y2 that broadcast. `_boxes.pxi` follows them operation for operation."""

import numpy as np

from iou_cli.arrays import Array, ratio

AREA_METRICS = ("iou", "ioa", "ios", "dice")
# Dividing by max(denominator, TINY) turns 0/0 into 0 without a branch, here and in the compiled loops.
TINY = float(np.finfo(np.float64).tiny)


def box_areas(corners: Array) -> Array:
    return (corners[..., 2] - corners[..., 0]) * (corners[..., 3] - corners[..., 1])


def box_intersections(a: Array, b: Array) -> Array:
    width = np.minimum(a[..., 2], b[..., 2]) - np.maximum(a[..., 0], b[..., 0])
    height = np.minimum(a[..., 3], b[..., 3]) - np.maximum(a[..., 1], b[..., 1])
    return np.maximum(width, 0.0) * np.maximum(height, 0.0)


def area_overlap(shared: Array, area_a: Array, area_b: Array, metric: str) -> Array:
    """The measures that need only areas, and so serve boxes and masks alike."""
    if metric == "ioa":
        return shared / np.maximum(area_a, TINY)
    if metric == "ios":
        return shared / np.maximum(np.minimum(area_a, area_b), TINY)
    if metric == "dice":
        return 2 * shared / np.maximum(area_a + area_b, TINY)
    return shared / np.maximum(area_a + area_b - shared, TINY)


def box_overlap(a: Array, b: Array, metric: str) -> Array:
    """`metric` of corners that broadcast against each other."""
    shared, area_a, area_b = box_intersections(a, b), box_areas(a), box_areas(b)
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
