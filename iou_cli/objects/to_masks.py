"""A source's outlines as masks.

An "outline" is one object's polygons or run-length code, as the file has it. A polygon is "degenerate" if it has under
three points. Throughout, `sizes` has the (width, height) of each image of the source.
"""

import contextlib
import math
from collections.abc import Sequence
from dataclasses import replace
from typing import Any, NamedTuple

import msgspec
import numpy as np

from iou_cli.arrays import Array, prefix_sums
from iou_cli.errors import InputError, concerning, counted
from iou_cli.files.json import parse_json
from iou_cli.findings import Finding, OptionChange
from iou_cli.geometry.boxes import Boxes
from iou_cli.geometry.coded_masks import CodedMasks
from iou_cli.geometry.rle import (
    FlatRuns,
    MapBlocks,
    RunLengthCode,
    decode_masks,
    decode_plain,
    from_segmentation,
    require_image_size,
)
from iou_cli.geometry.run_masks import RunMasks, checked_size
from iou_cli.kernels.formulas import box_areas
from iou_cli.kernels.json_slices import JsonSlices
from iou_cli.limits import MAX_RLE_PIXELS
from iou_cli.objects.images import LEFT_OUT, Size
from iou_cli.objects.shapes import Outlines
from iou_cli.objects.source import Source

_SAMPLED_OUTLINES = 200  # enough to tell in which order a file numbers its pixels
_STRIPES_RATIO = 1.5  # boxes this much larger in one order than in the other show that the order is wrong


class _DecodedOutlines(NamedTuple):
    masks: RunMasks  # one for each row
    degenerate_rows: list[int]


def with_masks(
    source: Source, sizes: Sequence[Size], map_blocks: MapBlocks = map, may_stay_coded: bool = False
) -> Source:
    """The source with its outlines as masks. Where the file has no boxes in pixels, the masks' stand in.

    `map_blocks` may share the work among threads. With `may_stay_coded`, the masks are `CodedMasks` if they can be.
    """
    shapes = source.objects.shapes
    reading = source.reading
    if isinstance(shapes.geometry, RunMasks):
        _require_image_sizes(source, shapes.geometry, sizes)
        return source

    if reading.system is not None:
        raise InputError(
            f"{reading.path} lies on a map, so it has no pixels. Only a GeoTIFF beside it can give it any. If its "
            "coordinates are pixels, give --coordinates pixels."
        )

    masks, degenerate_rows = _decode(source, sizes, map_blocks, may_stay_coded)
    are_all_degenerate = len(masks) > 1 and len(degenerate_rows) == len(masks)
    if are_all_degenerate and not masks.areas.any():
        raise InputError(f"{reading.path}: every `segmentation` is empty. Export it with masks, or score its boxes.")
    source = source.warned(
        *_degenerate_findings(source, degenerate_rows),
        *line_findings(source),
        *run_order_findings(source, sizes),
    )

    if not reading.has_boxes or reading.normalised:
        shapes = replace(shapes, boxes=Boxes(masks.bounds), pixel_areas=masks.areas)
    return source.with_shapes(shapes.decoded_as(masks))


def require_masks(source: Source, remedy: str = "`iou ap` scores boxes.") -> None:
    """Refuses a source that has only boxes."""
    shapes = source.objects.shapes
    if not len(source) or isinstance(shapes, Outlines):
        return
    if not isinstance(shapes.geometry, RunMasks):
        raise InputError(f"{source.reading.path} has only boxes, and no polygon or `segmentation`. {remedy}")


def outlines_of(source: Source) -> Outlines:
    """The source's outlines. It is an error if it has only boxes, but not if it has no rows at all."""
    require_masks(source)
    shapes = source.objects.shapes
    if isinstance(shapes, Outlines):
        return shapes
    return Outlines(shapes.boxes, outlines=[])


def is_drawn_as_areas(source: Source) -> bool:
    """Whether a tool drew any of its objects as an area that a box does not describe."""
    shapes = source.objects.shapes
    return bool(shapes.count("polygon") or shapes.count("ellipse") or shapes.count("mask"))


# Decoding


def _decode(source: Source, sizes: Sequence[Size], map_blocks: MapBlocks, may_stay_coded: bool) -> _DecodedOutlines:
    """All the masks: the usual outlines in bulk, straight from raw JSON in pixels, and the rest one by one."""
    shapes = outlines_of(source)
    texts = None if source.reading.normalised else _as_json_slices(shapes.outlines)
    parts: list[tuple[Array, RunMasks]] = []  # each is some rows and their masks
    if texts is not None:
        size_of_row = _sizes_for_bulk(source, sizes)
        coded = _as_coded_masks(source, texts, sizes, size_of_row, map_blocks) if may_stay_coded else None
        if coded is not None:
            return _DecodedOutlines(coded, degenerate_rows=[])
        parts = decode_plain(texts, size_of_row, map_blocks)

    is_remaining = np.ones(len(shapes), bool)
    for rows, _ in parts:
        is_remaining[rows] = False
    remaining_rows = np.flatnonzero(is_remaining)
    remaining = _decode_one_by_one(source, shapes, sizes, remaining_rows)
    parts.append((remaining_rows, remaining.masks))

    masks = RunMasks.join([part_masks for _, part_masks in parts if len(part_masks)])
    row_of_mask = np.concatenate([rows for rows, _ in parts])
    return _DecodedOutlines(masks[np.argsort(row_of_mask, kind="stable")], remaining.degenerate_rows)


def _as_coded_masks(
    source: Source, texts: JsonSlices, sizes: Sequence[Size], size_of_row: Array, map_blocks: MapBlocks
) -> CodedMasks | None:
    """None unless every outline on an image that is scored is a sound, compressed RLE."""
    is_measured, masks = CodedMasks.measure(texts, size_of_row, map_blocks)
    image_is_left_out = np.array([size is LEFT_OUT for size in sizes])
    is_left_out = image_is_left_out[source.objects.image]
    return masks if (is_measured | is_left_out).all() else None


def _sizes_for_bulk(source: Source, sizes: Sequence[Size]) -> Array:
    """(N, 2): the height and width of each row's image, or zeros where no kernel is to decode its outline."""
    # Many images have the same size, so each size is looked at once.
    scored_sizes = [None if size is LEFT_OUT else size for size in sizes]
    code_of_size = {size: code for code, size in enumerate(dict.fromkeys(scored_sizes))}
    bulk_sizes = np.array([_size_for_bulk(size) for size in code_of_size], np.int64)
    code_of_image = np.array([code_of_size[size] for size in scored_sizes], np.int64)
    return bulk_sizes.take(code_of_image[source.objects.image], axis=0)


def _as_json_slices(outlines: Sequence[Any]) -> JsonSlices | None:
    """The outlines in one buffer. None unless there are some, and all are raw JSON."""
    if isinstance(outlines, JsonSlices) and len(outlines):
        return outlines
    if set(map(type, outlines)) != {msgspec.Raw}:
        return None
    bounds = prefix_sums(np.fromiter(map(len, outlines), np.int64, len(outlines)))
    return JsonSlices(b"".join(outlines), starts=bounds[:-1], ends=bounds[1:])


def _size_for_bulk(size: Size) -> tuple[int, int] | None:
    """An image's (height, width), or zeros if its masks are to be decoded one by one."""
    is_usable = size and max(size) <= MAX_RLE_PIXELS and math.prod(size) <= MAX_RLE_PIXELS
    return _height_and_width(size) if is_usable else (0, 0)


def _decode_one_by_one(source: Source, shapes: Outlines, sizes: Sequence[Size], rows: Array) -> _DecodedOutlines:
    """The masks at the positions `rows`, whatever the forms of their outlines."""
    locate = source.reading.locate
    in_fractions = bool(source.reading.normalised)
    may_be_absent = bool(shapes.kinds)  # a drawing tool's file can have shapes without an outline, such as lines

    codes = []
    degenerate_rows = []
    for row, image in zip(rows.tolist(), source.objects.image[rows].tolist(), strict=True):
        try:
            code, is_degenerate = encode_outline(shapes.outlines[row], sizes[image], in_fractions, may_be_absent)
        except InputError as error:
            raise InputError(f"{locate(row)}: {error}") from None
        codes.append(code)
        if is_degenerate:
            degenerate_rows.append(row)
    masks = decode_masks(codes, lambda position: locate(rows[position]))
    return _DecodedOutlines(masks, degenerate_rows)


def encode_outline(outline: Any, size: Size, in_fractions: bool, may_be_absent: bool) -> tuple[RunLengthCode, bool]:
    """One object's mask on an image of `size`, and whether it has a degenerate polygon.

    `in_fractions` says that its polygons are normalised. With `may_be_absent`, None gives an empty mask.
    """
    if size is LEFT_OUT:
        return RunLengthCode((1, 1), b"1"), False  # one pixel of background
    if outline is None and may_be_absent:
        empty_code, _ = from_segmentation([], _height_and_width(size))
        return empty_code, False

    if hasattr(outline, "geom_type"):  # one of `Features`
        outline = _runs_of_feature(outline, size, in_fractions)
    if isinstance(outline, msgspec.Raw):
        outline = parse_json(bytes(outline))
    if isinstance(outline, np.ndarray):
        outline = [outline.tolist()]
    if in_fractions and size and isinstance(outline, list):
        with contextlib.suppress(ValueError, TypeError):  # the check of polygons will say what is wrong
            outline = [(np.reshape(polygon, (-1, 2)) * size).ravel().tolist() for polygon in outline]

    code, degenerate_count = from_segmentation(outline, _height_and_width(size))
    return code, degenerate_count > 0


def _runs_of_feature(polygon: Any, size: Size, in_fractions: bool) -> FlatRuns:
    """The pixels whose centres a shapely polygon covers. Without a size there are none, and the caller refuses it."""
    from iou_cli.geometry.map_systems import transformed
    from iou_cli.geometry.pixel_centres import covered_runs
    from iou_cli.geometry.windows import Window

    height, width = checked_size(_height_and_width(size)) if size else (0, 0)
    polygons = np.array([polygon])
    if in_fractions:
        polygons = transformed(polygons, np.array([[width, 0, 0], [0, height, 0]]))
    runs = covered_runs(polygons, Window.whole((height, width)))
    return FlatRuns(runs.row * width + runs.left, runs.row * width + runs.right, along_rows=True)


def _height_and_width(size: Size) -> tuple[int, int] | None:
    """A (width, height) in the order in which masks have it."""
    if not size:
        return None
    width, height = size
    return int(height), int(width)


# Checks and warnings


def _require_image_sizes(source: Source, masks: RunMasks, sizes: Sequence[Size]) -> None:
    """Refuses a mask that is not of its image's size."""
    image_of_row = source.objects.image.tolist()
    for row, mask_size in enumerate(masks.sizes.tolist()):
        size = sizes[image_of_row[row]]
        if size is LEFT_OUT:
            continue
        image_size = _height_and_width(size)
        if image_size != tuple(mask_size):
            for warning in source.reading.warnings:
                if warning.code == "instance-axis":  # which names the cause
                    raise InputError(warning.message)
            with concerning(source.reading.locate(row)):
                require_image_size(tuple(mask_size), image_size)


def _degenerate_findings(source: Source, degenerate_rows: list[int]) -> list[Finding]:
    if not degenerate_rows:
        return []
    message = (
        f"{source.reading.name}: {counted(len(degenerate_rows), 'segmentation')} with a polygon of fewer than "
        f"three points (first in record {degenerate_rows[0] + 1}). Such a polygon was read as an empty mask."
    )
    return [Finding("degenerate-polygons", message)]


def line_findings(source: Source) -> list[Finding]:
    """A warning if any of the shapes are lines."""
    line_count = source.objects.shapes.count("line")
    if not line_count:
        return []
    message = f"{source.reading.name}: lines have no area, so they are no masks and were left out: {line_count:,}."
    return [Finding("shapes-left-out", message)]


def run_order_findings(source: Source, sizes: Sequence[Size]) -> list[Finding]:
    """A warning if runs that were read down the columns seem to be numbered along the rows.

    Read in the wrong order, a mask falls apart into stripes, so its box is far larger than in the right one.
    """
    sample = _sample_of_column_runs(source, sizes)
    if not sample:
        return []
    area_down_columns = _total_box_area(sample, along_rows=False)
    area_along_rows = _total_box_area(sample, along_rows=True)
    if area_down_columns <= _STRIPES_RATIO * area_along_rows:
        return []

    message = (
        f"{source.reading.name}: its runs were read down the columns, but give far more compact masks along the rows. "
        "Give --input-format kaggle-rle-rows for it (twice for two inputs, with auto for the other)."
    )
    return [Finding("runs-along-rows", message, (OptionChange("input_format", "kaggle-rle-rows"),))]


def _sample_of_column_runs(source: Source, sizes: Sequence[Size]) -> list[tuple[FlatRuns, tuple[int, int]]]:
    """Of the first outlines, the runs down columns that fit their image, each with its (height, width)."""
    first_outlines = outlines_of(source).outlines[:_SAMPLED_OUTLINES]
    sample = []
    for outline, image in zip(first_outlines, source.objects.image, strict=False):
        if not isinstance(outline, FlatRuns) or outline.along_rows:
            continue
        image_size = _height_and_width(sizes[image])
        if image_size and outline.ends.max(initial=0) <= math.prod(image_size):
            sample.append((outline, image_size))
    return sample


def _total_box_area(sample: list[tuple[FlatRuns, tuple[int, int]]], along_rows: bool) -> float:
    """The summed area of the masks' boxes, when the runs are read in this order."""
    codes = []
    for runs, image_size in sample:
        code, _ = from_segmentation(runs._replace(along_rows=along_rows), image_size)
        codes.append(code)
    masks = decode_masks(codes, str)
    return float(box_areas(masks.bounds).sum())
