"""Array idioms for grouped data: orders, bounds, ranges, and the one rule for dividing by zero.

They replace Python loops over images, classes or objects. Arrays are (N,) unless a docstring says otherwise. `codes`
are non-negative integers that say which group each element is in, such as the position of each box's image.
"""

from collections.abc import Hashable
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, np.dtype[Any]]

LARGEST_EXACT_INTEGER = 2**53  # past this, a float64 cannot hold every whole number
_FEWEST_TO_PACK = 1000  # below this, NumPy's stable sort is as quick
_BITS_IN_A_KEY = 62  # of an int64, with room to spare
_FEW_ENOUGH_TO_SEARCH = 256
_TABLE_CELLS_PER_VALUE = 4  # a table over the values' whole range may be this much longer than they are


# Scores that may be undefined


def ratio(numerator: Any, denominator: Any, undefined: float = np.nan) -> Array:
    """Division in float64, of any shapes that broadcast. It is `undefined` where the denominator is not positive."""
    shape = np.broadcast(numerator, denominator).shape
    result = np.full(shape, undefined, np.float64)
    return np.divide(numerator, denominator, out=result, where=np.greater(denominator, 0))


def defined_mean(values: Array, axis: int | None = None) -> Array:
    """The mean of the values that are not NaN, along `axis` or over all. It is NaN, with no warning, where none is."""
    total = np.nansum(values, axis=axis)
    count = np.sum(~np.isnan(values), axis=axis)
    return ratio(total, count)


def optional(value: Any) -> float | None:
    """A score as results hold it: None where it is NaN."""
    is_nan = value != value
    return None if is_nan else float(value)


def whole_if_possible(values: Array) -> Array:
    """An array of any shape as integers if all its values are whole, so that pixel counts are written without ".0"."""
    has_fractions = (values % 1).any()
    return values if has_fractions else values.astype(np.int64)


# Orders


def stable_order(codes: Array) -> Array:
    """The positions that sort `codes`, with equal ones in their original order."""
    if len(codes) >= _FEWEST_TO_PACK and (codes[1:] >= codes[:-1]).all():  # as the images of most files' rows are
        return np.arange(len(codes))
    position_bits = len(codes).bit_length()
    if len(codes) < _FEWEST_TO_PACK or int(codes.max()).bit_length() + position_bits > _BITS_IN_A_KEY:
        return np.argsort(codes, kind="stable")

    # With its position packed into each key's low bits, no two are equal. The vectorised unstable sort then serves,
    # several times faster.
    keys = (codes.astype(np.int64) << position_bits) | np.arange(len(codes))
    keys.sort()
    position_mask = (1 << position_bits) - 1
    return keys & position_mask


def falling_order(scores: Array) -> Array:
    """Positions from the best score down; of equal scores, the earlier first."""
    if len(scores) < _FEWEST_TO_PACK or scores.dtype.kind != "f":
        return np.argsort(-scores, kind="stable")

    # A float's bits, read as an integer, rise with it once those of a negative one are flipped. As in `stable_order`,
    # the low bits of each key then make way for its position.
    keys = np.subtract(0, scores, dtype=np.float64).view(np.int64)  # which also makes -0.0 and 0.0 the same
    keys ^= (keys >> 63) & np.iinfo(np.int64).max
    position_mask = (1 << len(scores).bit_length()) - 1
    keys &= ~position_mask
    keys |= np.arange(len(scores))
    keys.sort()
    keys &= position_mask

    # Scores that differ only in those low bits may be out of order. A stable sort is quick where so little is.
    nearly_falling = scores[keys]
    if (nearly_falling[1:] <= nearly_falling[:-1]).all():
        return keys
    return keys[np.argsort(-nearly_falling, kind="stable")]


# Groups


def starts_group(values: Array) -> Array:
    """True at the first of each stretch of equal values: [5, 5, 2, 5] gives [True, False, True, True]."""
    is_first = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=is_first[1:])
    return is_first


def group_heads(values: Array) -> Array:
    """For each element, the position at which its stretch of equal values starts: [5, 5, 2, 2] gives [0, 0, 2, 2]."""
    heads = np.where(starts_group(values), np.arange(len(values)), 0)
    return np.maximum.accumulate(heads)


def rank_in_group(codes: Array) -> Array:
    """For each element, how many earlier ones have its code: [5, 2, 5, 5] gives [0, 0, 1, 2]."""
    order = stable_order(codes)
    ranks = np.empty(len(codes), np.int64)
    ranks[order] = np.arange(len(codes)) - group_heads(codes[order])
    return ranks


def group_by(codes: Array, groups: int) -> tuple[Array, Array]:
    """`order` (N,) and `bounds` (groups + 1,). Code g's positions, rising, are `order[bounds[g]:bounds[g + 1]]`."""
    order = stable_order(codes)
    sizes = np.bincount(codes, minlength=groups)
    return order, prefix_sums(sizes)


def split_by(codes: Array, groups: int) -> list[Array]:
    """For each code below `groups`, its positions: [1, 0, 1] gives [[1], [0, 2]]."""
    if not groups:
        return []
    order, bounds = group_by(codes, groups)
    return np.split(order, bounds[1:-1])


def best_in_group(codes: Array, values: Array) -> Array:
    """For each code present, rising, the position of its greatest value; of equal ones, the earliest."""
    order = stable_order(codes)
    grouped_values = values[order]
    is_first = starts_group(codes[order])
    greatest = np.maximum.reduceat(grouped_values, np.flatnonzero(is_first))

    group = np.cumsum(is_first) - 1
    winners = order[grouped_values == greatest[group]]
    return winners[starts_group(codes[winners])]


def occurs(positions: Array, size: int) -> Array:
    """(size,) booleans: whether each position is among those given."""
    return np.bincount(positions, minlength=size) > 0


def sum_by(codes: Array, counts: Array, size: int) -> Array:
    """(size,): the sum of `counts` for each code. It is exact, in int64, where `np.bincount` would add floats."""
    totals = np.zeros(size, np.int64)
    np.add.at(totals, codes, counts)
    return totals


def merge_counts(keys: Array, counts: Array) -> tuple[Array, Array]:
    """The distinct keys, rising, and the sum of each one's counts."""
    distinct_keys, codes = encode(keys)
    return distinct_keys, sum_by(codes, counts, len(distinct_keys))


# Ranges


def prefix_sums(values: Array) -> Array:
    """(N + 1,) int64, in which element i is the sum of `values[:i]`. It turns lengths into bounds."""
    sums = np.zeros(len(values) + 1, np.int64)
    np.cumsum(values, out=sums[1:])
    return sums


def expand_ranges(starts: Array, ends: Array) -> tuple[Array, Array]:
    """Every member of every half-open range: which range it is in, and the member itself.

    Starts [3, 7] and ends [5, 8] give [0, 0, 1] and [3, 4, 7].
    """
    lengths = np.maximum(ends - starts, 0)
    which_range = np.repeat(np.arange(len(starts)), lengths)
    first_place = prefix_sums(lengths)[:-1]  # of each range, in the result
    members = np.arange(len(which_range)) + (starts - first_place)[which_range]
    return which_range, members


def take_rows(table: Array, rows: Array) -> Array:
    """`table[rows]`, for positions or booleans. `take` copies each row whole, which is several times as fast."""
    if isinstance(rows, np.ndarray) and rows.dtype.kind == "i":
        return table.take(rows, axis=0)
    return table[rows]


def row_blocks(rows: int, columns: int, cells: int = 2**16) -> list[slice]:
    """Slices of a matrix's rows, each of about `cells` cells, so that temporaries stay small."""
    rows_in_a_block = max(1, cells // max(columns, 1))
    return [slice(start, start + rows_in_a_block) for start in range(0, rows, rows_in_a_block)]


# Distinct values, and codes for them


def evenly_spaced(count: int, most: int) -> Array:
    """At most `most` of the positions below `count`, rising and spread over all of them."""
    kept = min(count, most)
    return np.arange(kept) * count // max(kept, 1)


def distinct(values: Array) -> Array:
    """The distinct values of an array of any shape, rising. `np.unique` is slower, and imports `numpy.ma` first."""
    rising = np.sort(values, axis=None)
    return rising[starts_group(rising)]


def unpaired(values: Array) -> Array:
    """The values that occur an odd number of times, rising."""
    rising = np.sort(values)
    firsts = np.flatnonzero(starts_group(rising))
    times = np.diff(firsts, append=len(rising))
    return rising[firsts[times % 2 == 1]]


def encode(values: Array) -> tuple[Array, Array]:
    """The distinct integers, rising, and each value's position among them: [7, 3, 7] gives [3, 7] and [1, 0, 1]."""
    if len(values):
        lowest = int(values.min())
        if int(values.max()) - lowest <= _TABLE_CELLS_PER_VALUE * len(values):
            return _encode_by_table(values, lowest)

    rising = distinct(values)
    if len(rising) <= _FEW_ENOUGH_TO_SEARCH:
        return rising, np.searchsorted(rising, values)
    return np.unique(values, return_inverse=True)


def _encode_by_table(values: Array, lowest: int) -> tuple[Array, Array]:
    """`encode` for values in a narrow range, which need no sort."""
    offsets = values.astype(np.int64, copy=False) - lowest
    is_present = np.bincount(offsets) > 0
    code_of_offset = np.cumsum(is_present) - 1
    return np.flatnonzero(is_present) + lowest, code_of_offset[offsets]


def encode_as_met(values: Array) -> tuple[Array, Array]:
    """As `encode`, but in order of first appearance: [7, 3, 7] gives [7, 3] and [0, 1, 0]."""
    rising, codes = encode(values)
    first_position = np.full(len(rising), len(values))
    np.minimum.at(first_position, codes, np.arange(len(values)))

    as_met = np.argsort(first_position)
    new_code = np.argsort(as_met)
    return rising[as_met], new_code[codes]


class Codes(dict[Any, int]):
    """A dict that numbers its keys in order of first appearance. Looking a new key up adds it."""

    def __missing__(self, key: Hashable) -> int:
        code = len(self)
        self[key] = code
        return code

    def of(self, keys: Any, count: int = -1) -> Array:
        """The code of each key, adding those that are new. `count`, their number, saves growing the array."""
        return np.fromiter(map(self.__getitem__, keys), np.int64, count)
