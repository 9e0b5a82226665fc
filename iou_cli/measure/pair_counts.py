"""How many pixels have each pair of a true value and a predicted value: all that mIoU needs to know of an image.

The values are counted raw, as the files store them. What they mean is decided later, with all the counts in view.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array, encode, merge_counts
from iou_cli.errors import InputError
from iou_cli.kernels.counts import count_pairs as count_wide_pairs
from iou_cli.limits import MAX_CLASSES
from iou_cli.read_only import read_only

# No label: an ignored pixel, or a prediction that is missing. No stored value is this low.
VOID = -(2**63)


class PairCounts(NamedTuple):
    """Parallel arrays with an entry for each distinct pair, by rising true value and then predicted value."""

    truth: Array
    pred: Array
    pixels: Array  # how many have this pair


def count_pairs(truth: Array, pred: Array) -> PairCounts:
    """Count the pairs of values in two C-contiguous integer arrays of one shape."""
    if truth.dtype == pred.dtype == np.uint8:
        columns = kernels.count_byte_pairs(truth.ravel(), pred.ravel())
    elif truth.dtype == pred.dtype == np.uint32:
        columns = kernels.count_id_pairs(truth.ravel(), pred.ravel())
    else:
        columns = count_wide_pairs(truth.ravel(), pred.ravel())
    return PairCounts(*columns)


def count_unpredicted(truth: Array) -> PairCounts:
    """The counts of an image without a prediction, in which every true value is paired with VOID."""
    counts = count_pairs(truth, truth)
    return counts._replace(pred=np.full(len(counts.pred), VOID))


def count_pairs_with_sklearn(truth: Array, pred: Array) -> PairCounts:
    """What `count_pairs` gives, by scikit-learn. It is there to audit the other, and shares no counting code."""
    from sklearn.metrics import confusion_matrix  # slow to load

    true_values = np.unique(truth).astype(np.int64)
    predicted_values = np.unique(pred).astype(np.int64)
    values = np.union1d(true_values, predicted_values)
    check_class_count(len(values))

    true_codes = np.searchsorted(values, truth.ravel())
    predicted_codes = np.searchsorted(values, pred.ravel())
    # One spare label, or scikit-learn warns of images that hold a single value.
    matrix = confusion_matrix(true_codes, predicted_codes, labels=np.arange(len(values) + 1))
    rows, columns = np.nonzero(matrix)
    return PairCounts(values[rows], values[columns], matrix[rows, columns].astype(np.int64))


def check_class_count(count: int) -> None:
    """Refuse more distinct labels than there may be classes."""
    if count > MAX_CLASSES:
        raise InputError(
            f"{count:,} distinct labels are past the limit of {MAX_CLASSES:,} classes. Is this a photograph, a soft "
            "mask or an instance map? For foreground against background, use --binary or --cutoff N."
        )


@read_only()
class CountTable:
    """The pair counts of a whole data set, image after image. The arrays have a row for each pair of each image."""

    images: int  # how many there are, including any without a row
    image: Array  # the position of the row's image, rising
    truth: Array
    pred: Array
    pixels: Array

    @staticmethod
    def of(counts_by_image: Sequence[PairCounts]) -> "CountTable":
        image_count = len(counts_by_image)
        rows_by_image = [len(counts.pixels) for counts in counts_by_image]
        return CountTable(
            images=image_count,
            image=np.repeat(np.arange(image_count), rows_by_image),
            truth=_end_to_end([counts.truth for counts in counts_by_image]),
            pred=_end_to_end([counts.pred for counts in counts_by_image]),
            pixels=_end_to_end([counts.pixels for counts in counts_by_image]),
        )

    def __getitem__(self, rows: Array | slice) -> "CountTable":
        """The table of some rows, given as positions, booleans or a slice. The images keep their numbers."""
        if isinstance(rows, np.ndarray) and rows.dtype == bool:
            if rows.all():
                return self
            rows = np.flatnonzero(rows)  # searched once, not four times
        return CountTable(self.images, self.image[rows], self.truth[rows], self.pred[rows], self.pixels[rows])

    def of_image(self, image: int) -> "CountTable":
        """The rows of one image."""
        begin, end = np.searchsorted(self.image, [image, image + 1])
        return self[begin:end]

    def totals(self) -> PairCounts:
        """The counts summed over the images."""
        true_values, true_codes = encode(self.truth)
        predicted_values, predicted_codes = encode(self.pred)
        # A key is one number for a pair of codes.
        key_base = max(len(predicted_values), 1)
        keys, pixels = merge_counts(true_codes * key_base + predicted_codes, self.pixels)
        true_codes, predicted_codes = np.divmod(keys, key_base)
        return PairCounts(true_values[true_codes], predicted_values[predicted_codes], pixels)


def _end_to_end(columns: list[Array]) -> Array:
    """Join 1-D integer arrays into one of int64. There may be none."""
    return np.concatenate([np.empty(0, np.int64), *columns])
