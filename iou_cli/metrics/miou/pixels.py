"""The work of mIoU on pixels: counting a pair of files, and later reading it again as classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array, distinct
from iou_cli.dataset.pairing import LabelImage
from iou_cli.dataset.photos import shrunk
from iou_cli.errors import InputError, concerning
from iou_cli.execute import Executor
from iou_cli.files.folders import File
from iou_cli.formats.masks.colour_runs import read_colour_runs
from iou_cli.formats.masks.ground import ground_warning
from iou_cli.formats.masks.reader import Mask, PixelRules, read_label_image
from iou_cli.geometry.masks import size_text
from iou_cli.labels.rules import Encoding
from iou_cli.labels.semantic import Labelled
from iou_cli.limits import MAX_CLASSES
from iou_cli.measure import counts, fingerprints
from iou_cli.measure.boundary import StoredImage, count_band_pairs
from iou_cli.measure.counts import CountTable, PairCounts
from iou_cli.measure.pixels import relabel, resize_nearest
from iou_cli.measure.segmentation import count_by_image

_QUICKLY_COUNTED = 2**19  # pixels, even of a photograph
Pair: TypeAlias = tuple[LabelImage, LabelImage | None]


class CountedPair(NamedTuple):
    counts: PairCounts
    truth: Encoding
    pred: Encoding | None
    fingerprint: str
    resized: bool
    warnings: list[str]


class LabelledPair(NamedTuple):
    """A pair's counts twice, row for row: with the stored values, and with the positions of their classes."""

    pair: Pair
    stored: CountTable
    positions: CountTable
    classes: int


def _load(image: Any, rules: PixelRules, other: Mask | None) -> Mask:
    if isinstance(image, File):
        return read_label_image(image.path, rules)
    return image.paint(other and other.pixels.shape, rules.max_pixels)


@dataclass(frozen=True)
class PairReader:
    """The work on one pair of files. It is sent to a cluster's workers, so it stays small."""

    truth: PixelRules
    pred: PixelRules
    resize: bool
    few_labels: bool
    tries_runs: bool = False  # for files that are likely to be RGB PNGs

    def read(self, pair: Pair) -> tuple[Mask, Mask | None, bool]:
        # A painting may need the size of the other image, so it comes second.
        pred = (
            read_label_image(pair[1].path, self.pred)
            if isinstance(pair[1], File) and not isinstance(pair[0], File)
            else None
        )
        truth = _load(pair[0], self.truth, pred)
        if pair[1] is None:
            return truth, None, False
        pred = pred or _load(pair[1], self.pred, truth)
        if pred.pixels.shape == truth.pixels.shape:
            return truth, pred, False
        if not self.resize:
            raise InputError(
                f"{pair[0].path} is {size_text(truth.pixels.shape)} but {pair[1].path} is "
                f"{size_text(pred.pixels.shape)} (width x height). --resize scales the prediction to the truth."
            )
        return truth, pred._replace(pixels=resize_nearest(pred.pixels, truth.pixels.shape)), True

    def _count_runs(self, pair: Pair) -> CountedPair | None:
        truth, pred = (
            read_colour_runs(file.path, self.truth.max_pixels) if isinstance(file, File) else None for file in pair
        )
        if not truth or not pred or truth.shape != pred.shape or truth.is_grey() or pred.is_grey():
            return None
        found, colour = PairCounts(*kernels.count_run_pairs(truth.runs, pred.runs)), Encoding("colour")
        if len(found.pixels) > MAX_CLASSES:
            return None
        return CountedPair(found, colour, colour, fingerprints.of_pixels(truth.painted()), False, [])

    def count(self, pair: Pair) -> CountedPair:
        if self.tries_runs and (quickly := self._count_runs(pair)):
            return quickly
        truth, pred, resized = self.read(pair)
        if self.few_labels:
            for file, mask in zip(pair, (truth, pred), strict=True):
                if file and mask and mask.pixels.itemsize > 1 and mask.pixels.size > _QUICKLY_COUNTED:
                    with concerning(file.path):
                        # A photograph shows itself in a sample, long before all its colours are counted.
                        counts.check_class_count(len(distinct(mask.pixels.ravel()[:: mask.pixels.size // 20011 + 1])))
        count = counts.count_pairs_with_sklearn if self.truth.pillow_only else counts.count_pairs
        found = count(truth.pixels, pred.pixels) if pred else counts.count_unpredicted(truth.pixels)
        if self.few_labels and len(found.pixels) > MAX_CLASSES:
            for file, values in zip(pair, found, strict=False):
                with concerning(file and file.path):
                    counts.check_class_count(len(distinct(values)))
        doubts = ground_warning(pair[0].name, truth.ground, pred and pred.ground)
        return CountedPair(
            found, truth.encoding, pred and pred.encoding, fingerprints.of_pixels(truth.pixels), resized, doubts
        )

    def stored_images(self, labelled: LabelledPair) -> tuple[StoredImage, StoredImage]:
        truth, pred, _ = self.read(labelled.pair)
        kind = np.min_scalar_type(labelled.classes)
        true = StoredImage(truth.pixels, labelled.stored.truth, labelled.positions.truth.astype(kind))
        if pred is None:
            return true, true._replace(classes=np.full_like(true.classes, labelled.classes))
        return true, StoredImage(pred.pixels, labelled.stored.pred, labelled.positions.pred.astype(kind))

    def count_bands(self, labelled: LabelledPair) -> PairCounts:
        return count_band_pairs(*self.stored_images(labelled), void=labelled.classes)


@dataclass(frozen=True, eq=False)
class ClassMaps:
    """Gives any image's pixels as class positions, by reading its files again. The number of classes means no class."""

    reader: PairReader
    pairs: Sequence[Pair]
    stored: CountTable
    labelled: Labelled
    photos: Mapping[int, File]

    def of_image(self, image: int) -> LabelledPair:
        positions = self.labelled.table.of_image(image)
        return LabelledPair(self.pairs[image], self.stored.of_image(image), positions, len(self.labelled.ids))

    def boundary_iou(self, executor: Executor) -> Array:
        """For each class."""
        pairs = [self.of_image(image) for image in range(len(self.pairs))]
        table = CountTable.of(executor.map(self.reader.count_bands, pairs, portable=True))
        return count_by_image(table, len(self.labelled.ids)).class_iou()

    def thumbnails(self, image: int, longest_side: int) -> tuple[Array, Array, Array | None]:
        """The truth, the prediction and the photograph, at one size."""
        truth, pred = (relabel(*each) for each in self.reader.stored_images(self.of_image(image)))
        scale = min(1.0, longest_side / max(truth.shape))
        height, width = (max(1, round(side * scale)) for side in truth.shape)
        photo = shrunk(self.photos[image], (width, height)) if image in self.photos else None
        return resize_nearest(truth, (height, width)), resize_nearest(pred, (height, width)), photo
