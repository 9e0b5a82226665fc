"""Pair counts in NumPy, for labels of any width: the twin of `_counts.pxi`."""

import numpy as np

from iou_cli.arrays import Array, encode, merge_counts

_BLOCK = 2**21
_DENSE_KEYS = 2**18


def count_pairs(truth: Array, pred: Array) -> tuple[Array, Array, Array]:
    """The distinct (truth, pred) pairs of two flat arrays, rising, and the count of each."""
    parts = [_count_block(truth[at : at + _BLOCK], pred[at : at + _BLOCK]) for at in range(0, len(truth), _BLOCK)]
    if len(parts) == 1:
        return parts[0]
    none = np.empty(0, np.int64)
    return tally(*(np.concatenate(column) for column in zip(*parts, strict=True))) if parts else (none, none, none)


count_byte_pairs = count_pairs


def _count_block(truth: Array, pred: Array) -> tuple[Array, Array, Array]:
    changes = np.ones(len(truth), bool)
    np.not_equal(truth[1:], truth[:-1], out=changes[1:])
    changes[1:] |= pred[1:] != pred[:-1]
    if np.count_nonzero(changes) > len(truth) // 4:  # noise: runs would only add work
        return tally(truth, pred, None)
    starts = np.flatnonzero(changes)
    return tally(truth[starts], pred[starts], np.diff(starts, append=len(truth)))


def tally(truth: Array, pred: Array, lengths: Array | None) -> tuple[Array, Array, Array]:
    """As `count_pairs`, where entry n stands for `lengths[n]` pixels."""
    rows, columns = int(truth.max()) + 1, int(pred.max()) + 1
    if min(truth.min(), pred.min()) >= 0 and rows * columns <= _DENSE_KEYS:
        keys = truth.astype(np.int64)
        keys *= columns
        keys += pred
        # Weights are summed as float64, which is exact below 2^53 pixels.
        table = np.bincount(keys, lengths)
        keys = np.flatnonzero(table)
        return keys // columns, keys % columns, table[keys].astype(np.int64)
    (truths, row), (preds, column) = (encode(side) for side in (truth, pred))
    keys, counts = merge_counts(row * len(preds) + column, np.ones(len(row), np.int64) if lengths is None else lengths)
    return truths[keys // len(preds)].astype(np.int64), preds[keys % len(preds)].astype(np.int64), counts
