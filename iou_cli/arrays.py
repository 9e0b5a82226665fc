"""Array idioms for grouped data: orders, bounds, ranges, and the one rule for dividing by zero."""

from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]


def ratio(numerator: Any, denominator: Any, undefined: float = np.nan) -> Array:
    """Elementwise division, with `undefined` wherever the denominator is not positive."""
    result = np.full(np.broadcast(numerator, denominator).shape, undefined, np.float64)
    return np.divide(numerator, denominator, out=result, where=np.greater(denominator, 0))


def defined_mean(values: Array, axis: int | None = None) -> Array:
    """The mean of the values that are not NaN; NaN where there are none."""
    return ratio(np.nansum(values, axis=axis), np.sum(~np.isnan(values), axis=axis))


def optional(value: Any) -> float | None:
    """A score as results hold it: None where it is undefined."""
    return None if value != value else float(value)


def stable_order(codes: Array) -> Array:
    """A stable argsort of non-negative integers."""
    bits = len(codes).bit_length()
    if len(codes) < 1000 or int(codes.max()).bit_length() + bits > 62:
        return np.argsort(codes, kind="stable")
    # With its position packed into each key, the vectorised unstable sort serves, several times faster.
    packed = (codes.astype(np.int64) << bits) | np.arange(len(codes))
    packed.sort()
    return packed & ((1 << bits) - 1)


def falling_order(scores: Array) -> Array:
    """Positions from the best score down; of equal scores, the earlier first."""
    order = np.argsort(-scores)
    ranks = np.empty(len(scores), np.int64)
    ranks[order] = np.cumsum(starts_group(scores[order]))
    return stable_order(ranks)


def starts_group(values: Array) -> Array:
    """True at the first of each stretch of equal values."""
    first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=first[1:])
    return first


def group_heads(values: Array) -> Array:
    """For each element, the position at which its stretch of equal values starts."""
    return np.maximum.accumulate(np.where(starts_group(values), np.arange(len(values)), 0))


def rank_in_group(codes: Array) -> Array:
    """For each element, how many earlier ones have its code."""
    order = stable_order(codes)
    ranks = np.empty(len(codes), np.int64)
    ranks[order] = np.arange(len(codes)) - group_heads(codes[order])
    return ranks


def prefix_sums(values: Array) -> Array:
    """`result[i]` is the sum of `values[:i]`."""
    result = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=result[1:])
    return result


def group_by(codes: Array, groups: int) -> tuple[Array, Array]:
    """`order, bounds` such that `order[bounds[g]:bounds[g + 1]]` are the positions of code g, rising."""
    return stable_order(codes), prefix_sums(np.bincount(codes, minlength=groups))


def split_by(codes: Array, groups: int) -> list[Array]:
    """The positions of each code."""
    order, bounds = group_by(codes, groups)
    return np.split(order, bounds[1:-1]) if groups else []


def expand_ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every member of every half-open range, as (which range, member)."""
    lengths = np.maximum(ends - starts, 0)
    owner = np.repeat(np.arange(len(starts)), lengths)
    return owner, np.arange(len(owner)) + (starts - prefix_sums(lengths)[:-1])[owner]


def sum_by(codes: Array, counts: Array, size: int) -> Array:
    """Exact int64 sums of `counts` for each code below `size`."""
    totals = np.zeros(size, np.int64)
    np.add.at(totals, codes, counts)
    return totals


def encode(values: Array) -> tuple[Array, Array]:
    """The distinct integers, rising, and each value's position among them. A narrow range needs no sort."""
    low = int(values.min()) if len(values) else 0
    if not len(values) or int(values.max()) - low > 4 * len(values):
        rising = distinct(values)
        if len(rising) <= 256:  # so few that searching them beats sorting positions
            return rising, np.searchsorted(rising, values)
        return np.unique(values, return_inverse=True)
    offsets = values.astype(np.int64) - low
    present = np.bincount(offsets) > 0
    return np.flatnonzero(present) + low, (np.cumsum(present) - 1)[offsets]


def encode_as_met(values: Array) -> tuple[Array, Array]:
    """As `encode`, but in order of first appearance."""
    rising, codes = encode(values)
    first = np.full(len(rising), len(values))
    np.minimum.at(first, codes, np.arange(len(values)))
    order = np.argsort(first)
    return rising[order], np.argsort(order)[codes]


def distinct(values: Array) -> Array:
    """As `np.unique`, which hashes more slowly than this sorts, and imports `numpy.ma` first."""
    rising = np.sort(values, axis=None)
    return rising[starts_group(rising)]


def merge_counts(keys: Array, counts: Array) -> tuple[Array, Array]:
    """The distinct keys, rising, and the sum of each one's counts."""
    merged, codes = encode(keys)
    return merged, sum_by(codes, counts, len(merged))


def best_in_group(codes: Array, values: Array) -> Array:
    """For each code present, rising, the position of its greatest value; of equal ones, the earliest."""
    order = stable_order(codes)
    ranked, first = values[order], starts_group(codes[order])
    best = np.maximum.reduceat(ranked, np.flatnonzero(first))
    winners = order[ranked == best[np.cumsum(first) - 1]]
    return winners[starts_group(codes[winners])]


def row_blocks(rows: int, columns: int, cells: int = 2**16) -> list[slice]:
    """Slices of a matrix's rows, each of about `cells` cells, so that temporaries stay small."""
    step = max(1, cells // max(columns, 1))
    return [slice(start, start + step) for start in range(0, rows, step)]


def unpaired(values: Array) -> Array:
    """The values that occur an odd number of times, rising."""
    rising = np.sort(values)
    firsts = np.flatnonzero(starts_group(rising))
    return rising[firsts[np.diff(firsts, append=len(rising)) % 2 == 1]]


class Codes(dict[Any, int]):
    """Numbers its keys in order of first appearance."""

    def __missing__(self, key: Hashable) -> int:
        self[key] = code = len(self)
        return code

    def of(self, keys: Any, count: int = -1) -> Array:
        return np.fromiter(map(self.__getitem__, keys), np.int64, count)


def whole_if_possible(values: Array) -> Array:
    """As integers if all are whole, so that pixel counts are written without ".0"."""
    return values if (values % 1).any() else values.astype(np.int64)
