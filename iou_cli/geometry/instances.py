"""The objects of a mask as horizontal runs of pixels. Boxes, areas and overlaps are sums over runs."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from iou_cli.arrays import Array, encode, expand_ranges, merge_counts, prefix_sums, stable_order, sum_by
from iou_cli.errors import InputError
from iou_cli.geometry.boxes import area_overlap, row_blocks
from iou_cli.geometry.pairs import Pairs

BLOCK_PIXELS = 2**22
_BLOCK_RUN_PAIRS = 2**20


@dataclass(frozen=True, eq=False)
class Instances:
    """Objects that may overlap and may be blank. Run r covers `left[r]:right[r]` of `row[r]`."""

    shape: tuple[int, int]
    ids: Array  # one an object: its label or layer
    owner: Array  # one a run: its object's position in `ids`
    row: Array
    left: Array
    right: Array

    def __len__(self) -> int:
        return len(self.ids)

    def areas(self) -> Array:
        return sum_by(self.owner, self.right - self.left, len(self))

    def boxes(self) -> Array:
        """Tight half-open corners; zeros for a blank object."""
        x1, y1 = np.full((2, len(self)), max(self.shape), np.int64)
        x2, y2 = np.zeros((2, len(self)), np.int64)
        np.minimum.at(x1, self.owner, self.left)
        np.minimum.at(y1, self.owner, self.row)
        np.maximum.at(x2, self.owner, self.right)
        np.maximum.at(y2, self.owner, self.row + 1)
        return np.stack([x1, y1, x2, y2], axis=1) * (x2 > 0)[:, None]

    def select(self, wanted: Array) -> "Instances":
        """The objects where the boolean `wanted` is true."""
        if wanted.all():
            return self
        runs = wanted[self.owner]
        owner = (np.cumsum(wanted) - 1)[self.owner[runs]]
        return Instances(self.shape, self.ids[wanted], owner, self.row[runs], self.left[runs], self.right[runs])

    def or_blank(self) -> "Instances":
        """One blank object with id 0 in place of none, so that a blank mask is accounted for."""
        return self if len(self) else replace(self, ids=np.zeros(1, np.int64))

    def spans(self) -> tuple[Array, Array]:
        """The runs on one axis, with a gap between rows so that widened runs cannot wrap around."""
        origin = self.row * (self.shape[1] + 2)
        return origin + self.left, origin + self.right


def from_labels(pixels: Array, background: int | None = 0) -> Instances:
    """One object for each value of a 2-D label image."""
    height, width = pixels.shape
    none = np.empty(0, np.int64)
    parts = [(none, none, none)]
    for block in row_blocks(height if width else 0, width, BLOCK_PIXELS):
        flat = np.ascontiguousarray(pixels[block]).ravel()
        changes = np.empty(len(flat), bool)
        np.not_equal(flat[1:], flat[:-1], out=changes[1:])
        changes[::width] = True
        starts = np.flatnonzero(changes)
        lengths, values = np.diff(starts, append=len(flat)), flat[starts].astype(np.int64)
        runs = slice(None) if background is None else values != background
        parts.append((starts[runs] + block.start * width, lengths[runs], values[runs]))
    starts, lengths, values = (np.concatenate(column) for column in zip(*parts, strict=True))
    ids, owner = encode(values)
    row, left = np.divmod(starts, max(width, 1))
    return Instances((height, width), ids, owner, row, left, left + lengths)


def from_stack(stack: Array, cutoff: float | None = None) -> Instances:
    """One object for each layer of an [instances, height, width] array."""
    layers, height, width = stack.shape
    none = np.empty(0, np.int64)
    parts = [(none, none, none, none)]
    for block in row_blocks(height if stack.size else 0, layers * width, BLOCK_PIXELS):
        samples = stack[:, block]
        padded = np.zeros((*samples.shape[:2], width + 2), bool)
        padded[..., 1:-1] = foreground(samples, cutoff)
        edges = np.flatnonzero(padded[..., 1:] != padded[..., :-1])
        line, left = np.divmod(edges[::2], width + 1)
        owner, row = np.divmod(line, samples.shape[1])
        parts.append((owner, row + block.start, left, left + edges[1::2] - edges[::2]))
    owner, row, left, right = (np.concatenate(column) for column in zip(*parts, strict=True))
    return Instances((height, width), np.arange(layers), owner, row, left, right)


def foreground(samples: Array, cutoff: float | None) -> Array:
    is_float = samples.dtype.kind == "f"
    if is_float and np.isnan(samples).any():
        raise InputError("the array holds NaN, which is neither foreground nor background. Replace it.")
    if cutoff is not None:
        return samples >= cutoff
    return samples > 0.5 if is_float else samples != 0


def stack_instances(layers: Sequence[Instances]) -> Instances:
    """One object for each of `layers`, which have one shape and at most one object each."""
    owner = np.repeat(np.arange(len(layers)), [len(layer.row) for layer in layers])
    row, left, right = (np.concatenate([getattr(layer, n) for layer in layers]) for n in ("row", "left", "right"))
    return Instances(layers[0].shape, np.arange(len(layers)), owner, row, left, right)


def split_components(instances: Instances, connectivity: int) -> Instances:
    """Each connected region as an object with its source's id, ordered by id and then by first pixel."""
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    runs, pitch = len(instances.owner), instances.shape[1] + 2
    if not runs:
        return instances
    # Each object gets a stretch of the axis to itself, so only its own runs can touch.
    offset = instances.owner * (pitch * (instances.shape[0] + 1))
    starts, ends = (span + offset for span in instances.spans())
    order = np.argsort(starts)
    starts, ends = starts[order], ends[order]
    reach = 1 if connectivity == 8 else 0
    upper, lower = expand_ranges(
        np.searchsorted(ends, starts + pitch - reach, side="right"), np.searchsorted(starts, ends + pitch + reach)
    )
    links = coo_array((np.ones(len(upper), bool), (upper, lower)), (runs, runs))
    region = np.empty(runs, np.int64)
    first_runs = np.unique(found := connected_components(links, directed=False)[1], return_index=True)[1]
    region[order] = found
    blank = np.flatnonzero(instances.areas() == 0)
    sources = np.concatenate([instances.owner[order[first_runs]], blank])
    ranking = np.lexsort((np.concatenate([first_runs, blank]), sources))
    return replace(instances, ids=instances.ids[sources[ranking]], owner=np.argsort(ranking)[region])


def mask_overlaps(a: Instances, b: Instances, metric: str) -> Pairs:
    """`metric` of every two objects that share a pixel, in reading order."""
    if a.shape != b.shape:
        raise InputError(
            f"the masks are {size_text(a.shape)} and {size_text(b.shape)} (width x height); "
            "they must be the same size to be compared pixel by pixel."
        )
    (starts_a, ends_a), (starts_b, ends_b) = a.spans(), b.spans()
    keys = shared = np.empty(0, np.int64)

    def add(runs_a: Array, runs_b: Array) -> None:
        nonlocal keys, shared
        lengths = np.minimum(ends_a[runs_a], ends_b[runs_b]) - np.maximum(starts_a[runs_a], starts_b[runs_b])
        new_keys = a.owner[runs_a] * len(b) + b.owner[runs_b]
        keys, shared = merge_counts(np.concatenate([keys, new_keys]), np.concatenate([shared, lengths]))

    # Two runs overlap exactly when one starts inside the other.
    for runs_a, runs_b in _starting_within(starts_a, ends_a, starts_b):
        add(runs_a, runs_b)
    for runs_b, runs_a in _starting_within(starts_b + 1, ends_b, starts_a):
        add(runs_a, runs_b)
    rows, columns = np.divmod(keys, max(len(b), 1))
    return Pairs(rows, columns, area_overlap(shared, a.areas()[rows], b.areas()[columns], metric))


def _starting_within(lows: Array, highs: Array, starts: Array) -> Iterator[tuple[Array, Array]]:
    order = stable_order(starts)
    first, last = np.searchsorted(starts[order], lows), np.searchsorted(starts[order], highs)
    totals = prefix_sums(last - first)
    cuts = np.searchsorted(totals, np.arange(0, totals[-1], _BLOCK_RUN_PAIRS)).tolist()
    for begin, end in zip(cuts, [*cuts[1:], len(lows)], strict=False):
        ranges, members = expand_ranges(first[begin:end], last[begin:end])
        yield ranges + begin, order[members]


def dense(pairs: Pairs, rows: int, columns: int) -> Array:
    matrix = np.zeros((rows, columns))
    matrix[pairs.rows, pairs.columns] = pairs.values
    return matrix


def size_text(shape: Sequence[int]) -> str:
    return f"{shape[1]}x{shape[0]}"
