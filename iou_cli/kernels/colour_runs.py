"""RGB PNGs as runs of one colour, by way of their pixels: the twin of `_colour_runs.pxi`.

Runs are an (N, 2) int32 array. Each has the number of the pixel after it, counted along the rows, and its colour's id.
No run passes the end of its row. So the ids [[7, 7, 9], [9, 9, 9]] are the runs [[2, 7], [3, 9], [6, 9]].
"""

import numpy as np

from iou_cli.arrays import Array, distinct
from iou_cli.errors import InputError
from iou_cli.kernels.colours import pack_colours
from iou_cli.kernels.counts import tally_pairs
from iou_cli.kernels.png import PngPixels, has_sound_adler, png_samples


def png_runs(png: PngPixels, most_runs: int) -> Array | None:
    """The runs of a PNG that is 8-bit RGB and not interlaced.

    It gives None for more than `most_runs`, an unknown filter or a wrong Adler checksum.
    """
    if not has_sound_adler(png):
        return None
    try:
        samples = png_samples(png)
    except InputError:
        return None
    runs = row_runs(pack_colours(samples))
    return runs if len(runs) <= most_runs else None


def row_runs(ids: Array) -> Array:
    """The runs of a (height, width) image of colour ids."""
    is_last = np.ones(ids.shape, bool)
    is_last[:, :-1] = ids[:, 1:] != ids[:, :-1]
    last_pixels = np.flatnonzero(is_last)
    return np.stack([last_pixels + 1, ids.ravel()[last_pixels]], axis=1).astype(np.int32)


def count_run_pairs(truth: Array, pred: Array) -> tuple[Array, Array, Array]:
    """From the runs of two images of one size, the distinct pairs of colours, rising: truth, prediction and pixels."""
    # Cut wherever either side's run ends, each piece has one colour on both sides.
    ends = distinct(np.concatenate([truth[:, 0], pred[:, 0]]))
    truth_ids = truth[np.searchsorted(truth[:, 0], ends), 1]
    pred_ids = pred[np.searchsorted(pred[:, 0], ends), 1]
    lengths = np.diff(ends, prepend=0).astype(np.int64)
    return tally_pairs(truth_ids, pred_ids, lengths)
