"""The area that two outlines share, through shapely: the twin of `_convex.pxi`. The two agree to rounding only."""

from typing import TypeAlias

import numpy as np

from iou_cli.arrays import Array, expand_ranges, row_blocks

# Vertices, where each outline's start, and areas. A convex one turns from the x axis toward the y axis.
Outlines: TypeAlias = tuple[Array, Array, Array]
MOST_CONVEX_CORNERS = 16
_ROUNDING = 1e-12


def convex_intersections(a: Outlines, b: Outlines, rows: Array, columns: Array) -> Array:
    """For each n, the area that outline `rows[n]` of `a` shares with outline `columns[n]` of `b`."""
    shared = np.zeros(len(rows))
    for block in row_blocks(len(rows), 1):
        origins = a[0][a[1][rows[block]]]  # measured from a corner, so that nothing is lost far from the origin
        ours, theirs = as_shapely(a, rows[block], origins), as_shapely(b, columns[block], origins)
        shared[block] = shapely_intersections(ours, theirs, np.minimum(a[2][rows[block]], b[2][columns[block]]))
    return shared


def as_shapely(outlines: Outlines, rows: Array, origins: Array | None = None) -> Array:
    import shapely

    vertices, firsts, _ = outlines
    owner, members = expand_ranges(firsts[rows], firsts[rows + 1])
    points = vertices[members] if origins is None else vertices[members] - origins[owner]
    return shapely.polygons(shapely.linearrings(points, indices=owner)) if len(rows) else np.empty(0, object)


def shapely_intersections(ours: Array, theirs: Array, smaller: Array) -> Array:
    """`smaller` is each pair's smaller area. What is within rounding of that, or of nothing, becomes exactly so."""
    import shapely

    shared, has_area = np.zeros(len(smaller)), smaller > 0
    shared[has_area] = shapely.area(shapely.intersection(ours[has_area], theirs[has_area]))
    return np.where(shared >= smaller * (1 - _ROUNDING), smaller, np.where(shared > smaller * _ROUNDING, shared, 0))
