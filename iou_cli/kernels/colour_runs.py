"""RGB PNGs as runs of one colour, by way of their pixels: the twin of `_colour_runs.pxi`.

Runs are an (N, 2) int32 array. Each has the number of the pixel after it, counted along the rows, and its colour's id.
"""

import numpy as np

from iou_cli.arrays import Array, distinct
from iou_cli.kernels.colours import pack_colours
from iou_cli.kernels.counts import tally
from iou_cli.kernels.png import PngPixels, png_samples


def png_runs(png: PngPixels, most: int) -> Array | None:
    """Of 8-bit RGB that is not interlaced. No run passes the end of its row. None if there are more than `most`."""
    runs = row_runs(pack_colours(png_samples(png)))
    return runs if len(runs) <= most else None


def row_runs(ids: Array) -> Array:
    is_last = np.ones(ids.shape, bool)
    is_last[:, :-1] = ids[:, 1:] != ids[:, :-1]
    lasts = np.flatnonzero(is_last)
    return np.stack([lasts + 1, ids.ravel()[lasts]], axis=1).astype(np.int32)


def count_run_pairs(truth: Array, pred: Array) -> tuple[Array, Array, Array]:
    """The distinct pairs of colours of two images of one size, rising, and the pixels of each."""
    ends = distinct(np.concatenate([truth[:, 0], pred[:, 0]]))
    true, predicted = (runs[np.searchsorted(runs[:, 0], ends), 1] for runs in (truth, pred))
    return tally(true, predicted, np.diff(ends, prepend=0).astype(np.int64))
