"""Angles and rotated boxes. An angle is in degrees, from the x axis toward the y axis: clockwise on a screen."""

import math
from typing import TYPE_CHECKING

import numpy as np

from iou_cli.arrays import Array, expand_ranges

if TYPE_CHECKING:
    from iou_cli.geometry.run_masks import RunMasks

# For each value of --angle, how many of our degrees one of its units is.
DEGREES_IN = {"degrees": 1.0, "radians": 180 / math.pi, "ccw": -1.0, "ccw-radians": -180 / math.pi}

_SINE_DECIMALS = 15  # enough to make the sine and cosine of a quarter turn exactly 0 or 1
_BOX_DECIMALS = 9
_AREA_ROUNDING = 1e-12  # areas that differ by less than this share count as equal


def turned(vertices: Array, degrees: Array, pivots: Array) -> Array:
    """(..., points, 2) vertices, turned by (...) angles about (..., 2) pivots. Quarter turns are exact."""
    radians = np.radians(degrees)
    cosine = np.round(np.cos(radians), _SINE_DECIMALS)[..., None]
    sine = np.round(np.sin(radians), _SINE_DECIMALS)[..., None]
    x, y = np.moveaxis(vertices - pivots[..., None, :], -1, 0)
    return np.stack([x * cosine - y * sine, x * sine + y * cosine], axis=-1) + pivots[..., None, :]


def quads_of(corners: Array, degrees: Array | None = None) -> Array:
    """The (N, 4, 2) corners of (N, 4) x1, y1, x2, y2 boxes, each turned about its centre by any (N,) `degrees`.

    Before the turn, they go clockwise from the top left.
    """
    x1, y1, x2, y2 = range(4)
    quads = corners.take([x1, y1, x2, y1, x2, y2, x1, y2], axis=1).reshape(-1, 4, 2)
    if degrees is None:
        return quads
    centres = (corners[:, :2] + corners[:, 2:]) / 2
    return turned(quads, degrees, centres)


def hulls_of(quads: Array) -> Array:
    """The upright box around each row of (N, points, 2), as (N, 4) x1, y1, x2, y2."""
    points = np.ascontiguousarray(quads.transpose(1, 2, 0))  # with N last, so that each step works along whole rows
    return np.vstack([points.min(axis=0), points.max(axis=0)]).T.copy()


def smallest_rotated_boxes(masks: "RunMasks") -> Array:
    """(N, 5): cx, cy, w, h and an angle from -45 up to 45, around each mask's whole pixels. A blank one has zeros."""
    import shapely

    boxes = np.zeros((len(masks), 5))
    for row in np.flatnonzero(masks.areas).tolist():
        hull = shapely.convex_hull(shapely.linestrings(_corners_of_runs(masks, row)))
        boxes[row] = _smallest_box_around(shapely.get_coordinates(hull))
    return np.round(boxes, _BOX_DECIMALS) + 0.0  # adding 0.0 turns -0.0 into 0.0


def _corners_of_runs(masks: "RunMasks", row: int) -> Array:
    """(points, 2) x and y: the four corners of each upright strip, one pixel wide, that a mask is made of."""
    height = masks.sizes[row, 0]
    starts, ends = masks.edges(row).reshape(-1, 2).T

    # A run makes a strip in each column that it touches.
    run, x = expand_ranges(starts // height, (ends - 1) // height + 1)
    top = (starts[run] - x * height).clip(0, height)
    bottom = (ends[run] - x * height).clip(0, height)
    return np.vstack([np.c_[x, top], np.c_[x, bottom], np.c_[x + 1, top], np.c_[x + 1, bottom]])


def _smallest_box_around(hull: Array) -> tuple[float, float, float, float, float]:
    """The cx, cy, w, h and angle of the box of least area around a closed convex outline of (points, 2).

    That box lies along an edge of the outline, so each edge is tried. Of equal boxes, the most upright is taken.
    Points are handled as complex numbers, x + iy, so that multiplying by a direction turns them.
    """
    points = hull @ [1, 1j]
    degrees = (np.degrees(np.angle(np.diff(points))) + 45) % 90 - 45
    degrees = degrees[np.lexsort((degrees, abs(degrees)))]
    directions = np.exp(1j * np.radians(degrees))

    # For each direction, the upright box around the points once they are turned back by it.
    unturned = points / directions[:, None]
    top_left = unturned.real.min(axis=1) + 1j * unturned.imag.min(axis=1)
    bottom_right = unturned.real.max(axis=1) + 1j * unturned.imag.max(axis=1)
    sizes = bottom_right - top_left
    areas = sizes.real * sizes.imag

    best = int(np.argmax(areas <= areas.min() * (1 + _AREA_ROUNDING)))
    centre = (top_left[best] + bottom_right[best]) / 2 * directions[best]
    return centre.real, centre.imag, sizes[best].real, sizes[best].imag, degrees[best]
