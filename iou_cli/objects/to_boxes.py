"""A source's shapes as upright boxes. `sizes` has the (width, height) of each image of the source."""

from collections.abc import Sequence
from dataclasses import replace

from iou_cli.errors import counted
from iou_cli.findings import Finding
from iou_cli.objects.images import Size
from iou_cli.objects.source import Source


def with_boxes(source: Source, sizes: Sequence[Size]) -> Source:
    """The source with a box for each object. Where the file has only outlines, they are measured, and also kept."""
    if source.reading.has_boxes:
        return source
    from iou_cli.objects.to_masks import with_masks

    decoded = with_masks(source, sizes, may_stay_coded=True)
    measured = decoded.objects.shapes
    shapes = replace(source.objects.shapes, boxes=measured.boxes, pixel_areas=measured.pixel_areas)
    return decoded.with_shapes(shapes).with_reading(has_boxes=True)


def as_boxes(source: Source, sizes: Sequence[Size]) -> Source:
    """The source with an upright box for each object, and nothing finer."""
    source = with_boxes(source, sizes)
    rotated_count = source.objects.shapes.count("rotated")
    if rotated_count:
        message = (
            f"{source.reading.name}: {counted(rotated_count, 'rotated box')}. Each stands for its upright hull, the "
            "smallest upright box around it, so overlaps can be higher than those of the rotated boxes."
        )
        source = source.warned(Finding("shapes-as-boxes", message))
    return source.with_shapes(source.objects.shapes.upright())
