"""Whatever callers pass, as checked arrays."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError, concerning, require_choice
from iou_cli.geometry.instances import Instances, from_stack
from iou_cli.geometry.layouts import LAYOUTS, checked_corners
from iou_cli.measure.pixels import layers_first


def as_array(values: Any, name: str) -> Array:
    try:
        return np.asarray(values)
    except (ValueError, TypeError) as error:
        raise InputError(f"{name} is not a rectangular array: {error}") from None


def as_floats(values: Any, name: str) -> Array:
    array = as_array(values, name)
    try:
        if array.dtype.kind != "c":
            return np.ascontiguousarray(array, np.float64)
    except (ValueError, TypeError, OverflowError):
        pass
    raise InputError(f"{name} must hold real numbers.")


def one_each(values: Array, count: int, name: str) -> Array:
    if values.size != count or (count and values.ndim > 1 and values.shape != (count, 1)):
        raise InputError(f"{name} must have one entry for each of the {count} boxes, but has shape {values.shape}.")
    return values.reshape(count)


def as_corners(boxes: Any, box_format: str, name: str) -> Array:
    require_choice("box_format", box_format, LAYOUTS)
    boxes = [boxes] if isinstance(boxes, Mapping) else boxes
    if isinstance(boxes, list | tuple) and boxes and isinstance(boxes[0], Mapping):
        try:
            boxes, box_format = [[box[key] for key in LAYOUTS["xyxy"]] for box in boxes], "xyxy"
        except (KeyError, TypeError):
            raise InputError(f"every box of {name} must be a mapping with x1, y1, x2 and y2.") from None
    numbers = as_floats(boxes, name)
    if numbers.shape not in ((0,), (4,)) and numbers.shape[1:] != (4,):
        raise InputError(f"{name} must have shape (N, 4), but has shape {numbers.shape}.")
    remedy = "If its numbers are in another order, set box_format (--box-format)."
    return checked_corners(numbers.reshape(-1, 4), box_format, lambda row: f"{name}[{row}]", remedy)


def as_layers(stack: Array, instance_axis: int) -> Instances:
    if stack.ndim != 3:
        raise InputError(f"masks must be [height, width] or a 3-D stack, but have shape {stack.shape}.")
    require_choice("instance_axis", instance_axis, range(-3, 3))
    return from_stack(layers_first(stack, instance_axis))


def as_images(labels: Any, name: str, dimensions: int | None) -> list[Array]:
    """Axes before the last `dimensions` count the images. With None, only a list of arrays is several."""
    if isinstance(labels, list | tuple) and labels and not np.isscalar(labels[0]):
        with concerning(name):
            parts = [as_array(part, "an image") for part in labels]
        if len({part.shape for part in parts}) > 1 or (dimensions is None and parts[0].ndim > 1):
            return parts
    array = as_array(labels, name)
    return list(array) if dimensions and array.ndim > dimensions else [array]


def as_label_pairs(truth: Any, pred: Any, dimensions: int | None) -> list[tuple[Array, Array]]:
    truths, preds = as_images(truth, "truth", dimensions), as_images(pred, "pred", dimensions)
    if [each.shape for each in truths] != [each.shape for each in preds]:
        shapes = [f"{len(side)} x {side[0].shape}" if side else "empty" for side in (truths, preds)]
        raise InputError(
            f"truth is {shapes[0]} but pred is {shapes[1]}; the images must have the same shapes. "
            "For class scores, take the argmax first."
        )
    return list(zip(truths, preds, strict=True))
