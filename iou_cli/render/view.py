"""The part of a label image or volume that a report's card shows."""

from typing import NamedTuple

import numpy as np

from iou_cli.arrays import Array

_SIDE = 480


class View(NamedTuple):
    slice: int | None  # of a volume, along z
    rows: Array
    columns: Array
    caption: str

    @staticmethod
    def of(is_wrong: Array, subject: Array | None = None, spacing: tuple[float, ...] | None = None) -> "View":
        """Of a volume, the slice with most error. The view closes in on `subject`, and has its true proportions."""
        at, caption = None, ""
        if is_wrong.ndim == 3:
            at = int(np.argmax([np.count_nonzero(each) for each in is_wrong]))
            caption = f". Shown: z = {at} of 0 to {len(is_wrong) - 1}, the slice with most error."
            is_wrong, subject = is_wrong[at], None if subject is None else subject[at]
        spans = np.array([[0, size] for size in is_wrong.shape])
        if subject is not None and subject.any():
            spans = _around(subject)
        lengths = (spans[:, 1] - spans[:, 0]) * np.array(spacing[-2:] if spacing else (1, 1))
        scale = _SIDE / lengths.max() if subject is not None else min(1.0, _SIDE / lengths.max())
        rows, columns = (
            first + (2 * np.arange(count) + 1) * (stop - first) // (2 * count)
            for (first, stop), count in zip(spans, (max(1, round(each * scale)) for each in lengths), strict=True)
        )
        return View(at, rows, columns, caption)

    def shown(self, pixels: Array) -> Array:
        return (pixels if self.slice is None else pixels[self.slice])[np.ix_(self.rows, self.columns)]


def _around(subject: Array) -> Array:
    """The first and the stop along each axis of a square with a margin, as far as the image allows."""
    filled = [np.flatnonzero(subject.any(axis=other)) for other in (1, 0)]
    side = max(24, round(1.3 * max(each[-1] - each[0] + 1 for each in filled)))
    spans = []
    for each, size in zip(filled, subject.shape, strict=True):
        first = max(0, min((each[0] + each[-1] + 1 - side) // 2, size - side))
        spans.append([first, min(first + side, size)])
    return np.array(spans)
