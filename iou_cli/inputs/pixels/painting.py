"""Shapes as label images, for the commands that score pixels.

Shapes are painted in their file's order, so that a later one covers an earlier. Unpainted pixels are class 0.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import count
from typing import Any, NamedTuple

import msgspec
import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError, concerning
from iou_cli.formats.masks.labelling import Mask, PixelRules
from iou_cli.formats.masks.size_limit import check_pixels
from iou_cli.geometry.rle import Pieces, decode_masks
from iou_cli.geometry.run_masks import RunMasks
from iou_cli.inputs.classes.painted_ids import PaintedIds
from iou_cli.inputs.pairing.lineup import NOWHERE, Lineup
from iou_cli.inputs.pixels.pair_reader import LabelImage
from iou_cli.labels.rules import Encoding
from iou_cli.objects.images import Size
from iou_cli.objects.source import Source
from iou_cli.objects.to_masks import encode_outline, outlines_of


class _Stroke(NamedTuple):
    """A shape, or one piece of a shape that lies in several layers."""

    layer: int
    position: int  # of its shape
    outline: Any


@dataclass
class Painting:
    """One image's shapes. It is painted where a mask file would be read."""

    name: str  # of the image
    path: str  # of the file of shapes
    size: Size  # (width, height), if it is known
    void: int  # the value of crowds and ignore regions, which is above every class id
    in_fractions: bool = False  # its coordinates are normalised
    outlines: list[Any] = field(default_factory=list)  # each shape's polygons or run-length code, not yet decoded
    values: list[int] = field(default_factory=list)  # each shape's class id, or `void`

    def paint(self, other_shape: tuple[int, ...] | None, rules: PixelRules) -> Mask:
        """The label image. Without a size of its own, it takes `other_shape`, the (height, width) of its partner."""
        size = self.size
        if not size and other_shape:
            size = (other_shape[1], other_shape[0])

        strokes = self._strokes()
        codes = []
        for stroke in strokes:
            with concerning(self._locate(stroke.position)):
                code, _ = encode_outline(stroke.outline, size, self.in_fractions, may_be_absent=True)
                codes.append(code)
                size = codes[0].size[::-1]  # a run-length code states its own size, as (height, width)
        if not size:
            raise InputError(f"{self.path}: the size of {self.name} is unknown. Give --images DIR or --image-size WxH.")

        masks = decode_masks(codes, lambda index: self._locate(strokes[index].position))
        width, height = map(int, size)
        with concerning(self.path):
            check_pixels(width, height, rules.max_pixels)
        values = [self.values[stroke.position] for stroke in strokes]
        return Mask(self._fill(masks, values, width, height), Encoding("painted", nodata=self.void))

    def _strokes(self) -> list[_Stroke]:
        """From the lowest up. Pieces that state their layers take those, and the other shapes the rest in turn."""
        pieces = []
        whole_positions = []
        for position, outline in enumerate(self.outlines):
            if isinstance(outline, Pieces) and outline.layers:
                layers_and_parts = zip(outline.layers, outline.parts, strict=True)
                pieces += [_Stroke(layer, position, part) for layer, part in layers_and_parts]
            else:
                whole_positions.append(position)

        taken_layers = {piece.layer for piece in pieces}
        free_layers = (layer for layer in count() if layer not in taken_layers)
        wholes = [_Stroke(next(free_layers), position, self.outlines[position]) for position in whole_positions]
        return sorted(pieces + wholes, key=lambda stroke: stroke.layer)

    def _fill(self, masks: RunMasks, values: list[int], width: int, height: int) -> Array:
        """(height, width): the pixels of each mask set to its value. Runs go down the columns."""
        by_column = np.zeros(width * height, np.min_scalar_type(self.void))
        for index, value in enumerate(values):
            starts, ends = masks.runs_of(index)
            for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
                by_column[start:end] = value
        return np.ascontiguousarray(by_column.reshape(width, height).T)

    def _locate(self, position: int) -> str:
        """Names a shape for an error."""
        return f"{self.path}, shape {position + 1} of {self.name}"


def paintings_of(source: Source, side: int, lineup: Lineup, ids: PaintedIds) -> Sequence[LabelImage]:
    """One for each image of the lineup, which is blank where the source has no shapes. `side` is 0 for the truth."""
    paintings = _blank_paintings(source, side, lineup, ids.void)

    objects = source.objects
    values = np.array(ids.by_side[side])[objects.label]
    is_void = objects.flags(objects.crowd) | objects.flags(objects.is_ignore_region)
    values[is_void] = ids.void

    if source.reading.are_features:
        from iou_cli.inputs.pixels.polygon_painting import polygon_paintings

        return polygon_paintings(paintings, source, lineup.image_of_rows(side, source), values)

    images = lineup.image_of_rows(side, source).tolist()
    outlines = outlines_of(source).outlines
    for image, outline, value in zip(images, outlines, values.tolist(), strict=True):
        if image == NOWHERE:
            continue
        if isinstance(outline, msgspec.Raw):
            # A piece of a file would take the whole file with it to a cluster's worker.
            outline = outline.copy()
        paintings[image].outlines.append(outline)
        paintings[image].values.append(value)
    return paintings


def _blank_paintings(source: Source, side: int, lineup: Lineup, void: int) -> list[Painting]:
    reading = source.reading
    paintings = [
        Painting(info.display_name or "", reading.path, info.size, void, in_fractions=bool(reading.normalised))
        for info in lineup.images
    ]
    for info, position in zip(source.objects.images, lineup.places[side], strict=False):
        if info.size and position != NOWHERE:  # the size that this input states leads, so that --resize can apply
            paintings[position].size = info.size
    return paintings
