"""One input on its own, as `boxes-from-masks`, `nms`, `inspect` and `audit` need it."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError, listed
from iou_cli.files.text import read_bytes
from iou_cli.formats.box_rules import BoxRules
from iou_cli.inputs.classes.ignoring import ignored_classes
from iou_cli.inputs.open.masks_or_shapes import holds_masks
from iou_cli.inputs.open.opener import Opener, OpenRequest
from iou_cli.inputs.open.shape_files import pointing_to_inspect, read_listed_files, read_shapes
from iou_cli.inputs.pairing.lineup import lineup_with_photos
from iou_cli.inputs.shapes.comparable import box_or_rotated
from iou_cli.objects.coordinates import looks_normalised
from iou_cli.objects.from_canvas import off_the_canvas
from iou_cli.objects.images import Size
from iou_cli.objects.shapes import RotatedBoxes
from iou_cli.objects.source import Source
from iou_cli.objects.to_boxes import as_boxes, with_boxes
from iou_cli.objects.to_masks import require_masks, with_masks
from iou_cli.objects.to_polygons import with_polygons
from iou_cli.options.declare import PathLike
from iou_cli.options.operations import InspectOptions, NmsOptions
from iou_cli.options.reading import AnyInputOptions

if TYPE_CHECKING:
    from iou_cli.options.audit import AuditOptions


class SingleInput(NamedTuple):
    source: Source  # its images have the sizes of their photographs, where it states none
    is_ignored: Array  # for each object, whether --ignore leaves it out


class Detections(NamedTuple):
    source: Source  # it can be written back, and its boxes are as the file has them
    type: str  # box or rotated
    companions: dict[str, bytes]  # the files that name the classes, by their names in a copy of the folder


def open_as_stored(options: InspectOptions) -> SingleInput:
    """Any input as its reader gives it, for `inspect`."""
    request = OpenRequest(roles=("input", "input"), points_to_inspect=False)
    opener = Opener([options.path], options, request)
    (source,) = opener.open_all()
    if opener.label_rules:
        from iou_cli.inputs.open.slicer_labels import with_segment_labels

        source = _with_transform_note(with_segment_labels(source, opener.label_rules))
    return _single_input(source, options)


def open_labels(options: "AuditOptions") -> SingleInput:
    """The truth alone, for `audit`: with boxes, or with the outlines that --type or its format calls for."""
    opener = Opener([options.truth], options, OpenRequest(options.type, roles=("truth", "truth")))
    (source,) = opener.open_all()
    source, is_ignored = _single_input(source, options)
    source = with_boxes(source, _image_sizes(source))
    shape_type = box_or_rotated(options.type, [source], "iou", inclusive=False)
    if shape_type == "mask":
        require_masks(source, "For boxes, leave out --type.")
        source = with_masks(source, _image_sizes(source))
    elif shape_type == "rotated":
        source = with_polygons(_with_scale_for_turning(source))
    return SingleInput(source, is_ignored)


def are_all_masks(paths: Sequence[PathLike], options: AnyInputOptions) -> bool:
    """True where every path holds masks, and false where every one holds shapes. A mix is refused."""
    shape_paths = [path for path in paths if not holds_masks(path, options.format_of(0), prefers_masks=True)]
    if not shape_paths:
        return True
    if len(shape_paths) < len(paths):
        raise InputError(f"{shape_paths[0]} holds shapes, and other inputs are masks. Give it alone.")
    return False


def open_as_masks(paths: Sequence[PathLike], options: AnyInputOptions) -> SingleInput:
    """Files of polygons or RLE, with each shape as a mask of its own. Several paths are the files of one input."""
    rules = replace(BoxRules.of(options, 0), with_masks=True)
    with pointing_to_inspect(paths[0]):
        if len(paths) == 1:
            source = read_shapes(paths[0], rules)
        else:
            source = read_listed_files([Path(path) for path in paths], rules)
        source, is_ignored = _single_input(source, options)
        return SingleInput(with_masks(source, _image_sizes(source)), is_ignored)


def open_detections(options: NmsOptions) -> Detections:
    """The input of `nms`, as upright boxes or as polygons."""
    with pointing_to_inspect(options.source):
        rules = replace(BoxRules.of(options, 0), keep_original=True)
        source = read_shapes(options.source, rules)
    if options.images is not None:
        source = _with_sizes_of_photos(source, options.images)

    shape_type = box_or_rotated(options.type, [source], options.metric, options.inclusive)
    if shape_type == "box":
        source = as_boxes(source, _image_sizes(source))
    else:
        source = with_boxes(source, _image_sizes(source))
        source = _with_scale_for_turning(source)
        source = with_polygons(source)

    companions = {path.name: read_bytes(path) for path in source.reading.companions}
    return Detections(source, shape_type, companions)


def _single_input(source: Source, options: AnyInputOptions) -> SingleInput:
    """Applies --ignore and --images to an input that has been read."""
    ignored = ignored_classes([source], options.ignore, mask_rules=None)
    source = _with_sizes_of_photos(source, options.images)
    source = off_the_canvas(source, _image_sizes(source))
    source = source.warned(*ignored.findings)
    return SingleInput(source, ignored.is_ignored(0, source.objects))


def _with_sizes_of_photos(source: Source, folder: PathLike | None) -> Source:
    """`folder` is --images. Without it, only the photographs that lie with the input are used."""
    lineup = lineup_with_photos(source, folder).with_sizes_of_photos()
    return source.with_objects(images=lineup.images).warned(*lineup.findings)


def _with_scale_for_turning(source: Source) -> Source:
    """Gives normalised boxes with angles their images' sizes, if all are known, so that they are turned in pixels.

    Turning a box and then scaling it gives another shape than scaling it and then turning it.
    """
    shapes = source.objects.shapes
    if not isinstance(shapes, RotatedBoxes) or shapes.unturned is None:
        return source
    sizes = _image_sizes(source)
    if not looks_normalised(source) or not all(sizes):
        return source
    size_of_rows = np.array(sizes, np.float64)[source.objects.image]
    return source.with_shapes(replace(shapes, scale=size_of_rows))


def _image_sizes(source: Source) -> list[Size]:
    return [info.size for info in source.objects.images]


def _with_transform_note(source: Source) -> Source:
    """The source, with a note of the NIfTI files that place their voxels in two ways."""
    names = [info.display_name for info in source.objects.images if info.grid and info.grid.has_two_transforms]
    if not names:
        return source
    return source.noted(f"In {listed(names, 2)}, the qform and the sform disagree.")
