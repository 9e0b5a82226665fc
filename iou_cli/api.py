"""The functions on arrays. They take anything that `numpy.asarray` accepts, never print, and raise `InputError`."""

from collections.abc import Mapping, Sequence
from copy import copy
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike, NDArray

from iou_cli.arrays import Array, Codes, row_blocks
from iou_cli.errors import InputError, concerning, require_choice
from iou_cli.execute import Executor, available_cores
from iou_cli.geometry.boxes import Boxes, fill_matrix
from iou_cli.geometry.instances import Instances, comparable_masks, foreground, from_labels, from_stack
from iou_cli.geometry.layouts import LAYOUTS, checked_corners, from_corners
from iou_cli.labels.reading import label_rules
from iou_cli.labels.rules import Encoding
from iou_cli.labels.semantic import interpret
from iou_cli.measure.counts import CountTable, PairCounts, count_pairs
from iou_cli.measure.nms import suppress_duplicates
from iou_cli.measure.pixels import as_labels, layers_first
from iou_cli.measure.surfaces import SurfaceDistances, Surfaces
from iou_cli.metrics.dice.options import SpacingOption
from iou_cli.metrics.dice.units import for_each_axis, read_spacing
from iou_cli.metrics.miou.result import MiouResult
from iou_cli.metrics.miou.scores import score_labelled
from iou_cli.options.declare import as_list
from iou_cli.options.operations import SuppressionOptions
from iou_cli.options.reading import ClassesOption, LabelOptions, LabelsOption

BoxesLike: TypeAlias = ArrayLike | Mapping[str, float] | Sequence[Mapping[str, float]]
_ENCODINGS = {False: Encoding("grey"), True: Encoding("fractions")}  # by whether fractions were cut
_CELLS_WORTH_THREADS = 2**20


def box_iou(a: BoxesLike, b: BoxesLike, *, box_format: str = "xyxy", metric: str = "iou") -> NDArray[np.float64]:
    """The (N, M) overlaps of N boxes with M boxes.

    Edges are half-open, and a box without area has IoU 0 with everything. A box is four numbers in `box_format`
    (xyxy, yxyx, xywh or cxcywh) or a mapping with x1, y1, x2, y2. `metric` is iou, giou, diou, ciou, dice, or ioa:
    the intersection over the area of `a`'s box.
    """
    require_choice("metric", metric, Boxes.metrics)
    rows, columns = _corners(a, box_format, "a"), _corners(b, box_format, "b")
    matrix = np.empty((len(rows), len(columns)))
    workers = available_cores() if matrix.size > _CELLS_WORTH_THREADS else 1
    blocks = row_blocks(*matrix.shape, cells=matrix.size // workers + len(columns))
    Executor(workers).map(lambda block: fill_matrix(rows[block], columns, metric, matrix[block]), blocks)
    return matrix


def mask_iou(a: ArrayLike, b: ArrayLike, *, instance_axis: int = -1) -> NDArray[np.float64]:
    """The (N, M) IoU of two stacks of binary masks, [height, width, instances] unless `instance_axis` is 0.

    A 2-D array is one mask. In a float array, foreground is above 0.5. Two blank masks have IoU 0.
    """
    stacks = [_as_array(masks, name) for masks, name in ((a, "a"), (b, "b"))]
    rows, columns = (_layers(s[None], 0) if s.ndim == 2 else _layers(s, instance_axis) for s in stacks)
    ours, theirs = comparable_masks(rows, columns)
    return ours.matrix(theirs, "iou")


def boxes_from_masks(masks: ArrayLike, *, box_format: str = "xyxy", instance_axis: int = -1) -> NDArray[Any]:
    """(N, 4) tight boxes: one for each layer of a 3-D stack, or each non-zero label of a 2-D image, rising.

    A blank layer or image gives zeros. The values are integers, except in cxcywh, whose centres can be halves.
    """
    array = _as_array(masks, "masks")
    found = from_labels(as_labels(array)[0]).or_blank() if array.ndim == 2 else _layers(array, instance_axis)
    return from_corners(found.boxes(), box_format)


def nms(
    boxes: BoxesLike,
    scores: ArrayLike,
    threshold: float = 0.5,
    *,
    labels: ArrayLike | None = None,
    box_format: str = "xyxy",
) -> NDArray[np.int64]:
    """The indices that greedy NMS keeps, best first.

    A box goes when its IoU with a kept box of its label is greater than `threshold`. Of equal scores, the earlier wins.
    """
    corners = _corners(boxes, box_format, "boxes")
    rules = SuppressionOptions(threshold=_as_numbers(threshold, "threshold").squeeze().tolist())
    values = _one_each(_as_numbers(scores, "scores"), len(corners), "scores")
    if not np.isfinite(values).all():
        raise InputError(f"scores[{np.isfinite(values).argmin()}] is NaN or infinite. Fix or remove that box.")
    codes = one_image = np.zeros(len(corners), np.int64)
    if labels is not None:
        given = _one_each(_as_array(labels, "labels"), len(corners), "labels").tolist()
        try:
            codes = Codes().of(given)
        except TypeError:
            raise InputError("each of labels must be a name or a number.") from None
    return suppress_duplicates(Boxes(corners), values, one_image, codes, rules).kept


class MeanIoU:
    """mIoU for a training loop: `update` with each batch, `+` to merge workers, `result` at any time.

    `classes` is a count or names (default: the values seen). `ignore` is one or more values, or "none" (default: 255).
    `exclude` names classes to leave out of the mean.
    """

    def __init__(
        self,
        *,
        classes: ClassesOption | None = None,
        ignore: LabelsOption | None = None,
        exclude: LabelsOption = (),
    ) -> None:
        self._rules = label_rules(LabelOptions(classes=classes, ignore=ignore))
        self._exclude = [str(each) for each in as_list(exclude)]
        self._counts: list[PairCounts] = []
        self._encodings: list[tuple[Encoding, Encoding]] = []

    def update(self, truth: ArrayLike, pred: ArrayLike) -> None:
        """Add one image, a [batch, height, width] array, or a list of images of different sizes."""
        truths, preds = _images(truth, "truth"), _images(pred, "pred")
        if [each.shape for each in truths] != [each.shape for each in preds]:
            shapes = [f"{len(side)} x {side[0].shape}" if side else "empty" for side in (truths, preds)]
            raise InputError(
                f"truth is {shapes[0]} but pred is {shapes[1]}; the images must have the same shapes. "
                "For class scores, take the argmax first."
            )
        counts, encodings = [], []
        for pair in zip(truths, preds, strict=True):
            (true, true_cut), (predicted, predicted_cut) = map(as_labels, pair)
            counts.append(count_pairs(true, predicted))
            encodings.append((_ENCODINGS[true_cut], _ENCODINGS[predicted_cut]))
        self._counts += counts
        self._encodings += encodings

    def __add__(self, other: "MeanIoU") -> "MeanIoU":
        if not isinstance(other, MeanIoU):
            return NotImplemented
        if (other._rules, other._exclude) != (self._rules, self._exclude):
            raise InputError("these accumulators have different classes, ignore or exclude settings.")
        total = copy(self)
        total._counts, total._encodings = self._counts + other._counts, self._encodings + other._encodings
        return total

    def result(self) -> MiouResult:
        names = [f"image {index}" for index in range(len(self._counts))]
        truth, pred = ((names, [pair[side] for pair in self._encodings]) for side in (0, 1))
        return score_labelled(interpret(CountTable.of(self._counts), truth, pred, self._rules), self._exclude, names)


def mean_iou(
    truth: ArrayLike,
    pred: ArrayLike,
    *,
    classes: ClassesOption | None = None,
    ignore: LabelsOption | None = None,
    exclude: LabelsOption = (),
) -> MiouResult:
    """`iou miou` on label arrays; see `MeanIoU`. The result has `.miou`, `.classes`, `.confusion` and `.warnings`."""
    accumulator = MeanIoU(classes=classes, ignore=ignore, exclude=exclude)
    accumulator.update(truth, pred)
    return accumulator.result()


def surface_distances(truth: ArrayLike, pred: ArrayLike, *, spacing: SpacingOption | None = None) -> SurfaceDistances:
    """The distances between the surfaces of two binary arrays, 2-D or 3-D: `.hd`, `.hd95`, `.assd`, `.nsd(tolerance)`.

    `spacing` has a voxel's size along each axis (default: 1). In a float array, foreground is above 0.5.
    """
    arrays = _as_array(truth, "truth"), _as_array(pred, "pred")
    shape = arrays[0].shape
    if shape != arrays[1].shape or len(shape) not in (2, 3) or any(each.dtype.kind not in "biuf" for each in arrays):
        raise InputError(f"truth is {shape} and pred {arrays[1].shape}; they must be 2-D or 3-D masks of one shape.")
    with concerning("truth"):
        steps = for_each_axis(read_spacing(spacing) or (1.0,), shape)
    true, predicted = (Surfaces(np.ascontiguousarray(foreground(each, None)), 0).of(np.ones(1)) for each in arrays)
    return SurfaceDistances.between(true, predicted, shape, steps)


def _as_array(values: Any, name: str) -> Array:
    try:
        return np.asarray(values)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} is not a rectangular array: {error}") from None


def _as_numbers(values: Any, name: str) -> Array:
    array = _as_array(values, name)
    try:
        if array.dtype.kind != "c":
            return np.ascontiguousarray(array, np.float64)
    except (ValueError, TypeError, OverflowError):
        pass
    raise InputError(f"{name} must hold real numbers.")


def _one_each(values: Array, count: int, name: str) -> Array:
    if values.size != count or (count and values.ndim > 1 and values.shape != (count, 1)):
        raise InputError(f"{name} must have one entry for each of the {count} boxes, but has shape {values.shape}.")
    return values.reshape(count)


def _corners(boxes: Any, box_format: str, name: str) -> Array:
    require_choice("box_format", box_format, LAYOUTS)
    boxes = [boxes] if isinstance(boxes, Mapping) else boxes
    if isinstance(boxes, list | tuple) and boxes and isinstance(boxes[0], Mapping):
        try:
            boxes, box_format = [[box[key] for key in LAYOUTS["xyxy"]] for box in boxes], "xyxy"
        except (KeyError, TypeError):
            raise InputError(f"every box of {name} must be a mapping with x1, y1, x2 and y2.") from None
    numbers = _as_numbers(boxes, name)
    if numbers.shape not in ((0,), (4,)) and numbers.shape[1:] != (4,):
        raise InputError(f"{name} must have shape (N, 4), but has shape {numbers.shape}.")
    remedy = "If its numbers are in another order, set box_format (--box-format)."
    return checked_corners(numbers.reshape(-1, 4), box_format, lambda row: f"{name}[{row}]", remedy)


def _layers(stack: Array, instance_axis: int) -> Instances:
    if stack.ndim != 3:
        raise InputError(f"masks must be [height, width] or a 3-D stack, but have shape {stack.shape}.")
    require_choice("instance_axis", instance_axis, range(-3, 3))
    return from_stack(layers_first(stack, instance_axis))


def _images(labels: Any, name: str) -> list[Array]:
    if isinstance(labels, list | tuple) and labels and not np.isscalar(labels[0]):
        with concerning(name):
            parts = [_as_array(part, "an image") for part in labels]
        if len({part.shape for part in parts}) > 1:
            return parts
    array = _as_array(labels, name)
    return list(array) if array.ndim > 2 else [array]
