"""Colour masks in NumPy: the twin of `_colours.pxi`."""

import numpy as np

from iou_cli.arrays import Array
from iou_cli.kernels.counts import count_pairs

count_id_pairs = count_pairs  # for two flat uint32 arrays


def pack_colours(samples: Array) -> Array:
    """R + 256 G + 65536 B along the last axis. The compiled one takes only (N, 3) or (N, 4) bytes."""
    ids = samples[..., 2].astype(np.uint32)
    for channel in (1, 0):
        ids <<= 8
        ids |= samples[..., channel]
    return ids
