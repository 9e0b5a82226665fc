"""The polygons and run-length codes of a source, as masks."""

from collections.abc import Sequence

import msgspec

from iou_cli.errors import InputError, concerning, counted
from iou_cli.files.json import parse_json
from iou_cli.formats.objects import Size, Source
from iou_cli.geometry.boxes import Boxes
from iou_cli.geometry.rle import decode_masks, from_segmentation, require_image_size


def with_masks(source: Source, sizes: Sequence[Size]) -> Source:
    """`sizes` has one for each image. Where the file has no boxes, those of the masks stand in."""
    objects, reading = source.objects, source.reading
    shapes = [size and (int(size[1]), int(size[0])) for size in sizes]
    if objects.masks is not None:
        for row, (size, image) in enumerate(zip(objects.masks.sizes.tolist(), objects.image.tolist(), strict=True)):
            if shapes[image] != tuple(size):
                with concerning(reading.locate(row)):
                    require_image_size(tuple(size), shapes[image])
        return source
    if len(source) and objects.segmentations is None:
        raise InputError(f"{reading.path} has no `segmentation`, so there are no masks to score. Use --type box.")
    codes, degenerate = [], []
    for row, (segmentation, image) in enumerate(zip(objects.segmentations or [], objects.image.tolist(), strict=True)):
        try:
            content = parse_json(bytes(segmentation)) if isinstance(segmentation, msgspec.Raw) else segmentation
            code, dropped = from_segmentation(content, shapes[image])
        except InputError as error:
            raise InputError(f"{reading.locate(row)}: {error}") from None
        codes.append(code)
        if dropped:
            degenerate.append(row)
    masks = decode_masks(codes, reading.locate)
    if len(degenerate) == len(masks) > 1 and not masks.areas.any():
        raise InputError(f"{reading.path}: every `segmentation` is empty. Use --type box.")
    if degenerate:
        source = source.warned(
            f"{reading.name}: {counted(len(degenerate), 'segmentation')} with a polygon of fewer than "
            f"three points (first in record {degenerate[0] + 1}). Such a polygon was read as an empty mask."
        )
    if not reading.has_boxes:
        source = source.with_objects(boxes=Boxes(masks.bounds), mask_areas=masks.areas)
    # What is left of the segmentations still says that an all-zero box is no placeholder.
    return source.with_objects(masks=masks, segmentations=[None] * len(masks))


def as_boxes(source: Source) -> Source:
    """Without the segmentations. Where the file has nothing else, their boxes are kept."""
    if not source.reading.has_boxes:
        source = with_masks(source, [info.size for info in source.objects.images])
    return source.with_objects(segmentations=None, masks=None).with_reading(has_boxes=True)
