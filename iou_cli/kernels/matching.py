"""Greedy matching in NumPy: the twin of `_matching.pxi`."""

import numpy as np

from iou_cli.arrays import Array, expand_ranges, rank_in_group, split_by


def match(
    bounds: Array, truth: Array, overlap: Array, group: Array, threshold: float, ignored: Array, reusable: Array
) -> Array:
    """For each detection, best first, the candidate that it takes, or -1.

    Detection d's candidates are `bounds[d]:bounds[d + 1]`, in order of preference. It takes the first that reaches
    the threshold and is still free, turning to ignored truths only when there is no other.
    Detections of different groups never compete, so each round here settles one detection of every group.
    """
    chosen = np.full(len(group), -1, np.int64)
    taken = np.zeros(len(ignored), bool)
    rounds = rank_in_group(group)
    for detections in split_by(rounds, int(rounds.max(initial=-1)) + 1):
        owner, candidates = expand_ranges(bounds[detections], bounds[detections + 1])
        open_ = (overlap[candidates] >= threshold) & ~taken[truth[candidates]]
        owner, candidates = owner[open_], candidates[open_]
        order = np.lexsort((ignored[truth[candidates]], owner))
        winners, first = np.unique(owner[order], return_index=True)
        chosen[detections[winners]] = picks = candidates[order[first]]
        taken[truth[picks]] = reusable[truth[picks]] == 0
    return chosen
