"""`iou inspect`: how one source is read, what it holds, and what was not used.

Throughout, `is_object` is (N,), one for each row of the source. It is false for a row that only marks an empty image,
for an ignore region, and for a class that --ignore names.
"""

from collections import Counter

import msgspec
import numpy as np

from iou_cli.arrays import Array, Codes, distinct, encode, sum_by
from iou_cli.errors import counted
from iou_cli.files.json import parse_json
from iou_cli.geometry.rle import FlatRuns
from iou_cli.inputs.shapes.single import open_as_stored
from iou_cli.json_types import JsonObject
from iou_cli.objects.coordinates import looks_normalised
from iou_cli.objects.images import Size
from iou_cli.objects.shapes import Features, Outlines, outlines_or_none
from iou_cli.objects.source import Source
from iou_cli.objects.table import NO_TRACK, Objects
from iou_cli.objects.to_boxes import with_boxes
from iou_cli.operations.faults import has_no_area, is_exact_duplicate, outside_of_images
from iou_cli.operations.inspection_result import InspectResult
from iou_cli.operations.leaks import find_leaks, has_splits, photos_of_images
from iou_cli.options.operations import InspectOptions

_EXAMPLES_OF_A_FAULT = 3


def inspect_source(options: InspectOptions) -> InspectResult:
    """Read one input as it is stored, count what it holds, and look for faults in its boxes."""
    stored, is_ignored = open_as_stored(options)
    objects = stored.objects
    reading = stored.reading
    is_object = objects.is_an_object() & ~is_ignored
    kinds = _shape_kinds(stored)[~objects.placeholders & ~is_ignored]

    sizes = [info.size for info in objects.images]
    can_have_boxes = _can_have_boxes(stored, sizes)
    source = with_boxes(stored, sizes) if can_have_boxes else stored
    faults = []
    if can_have_boxes and not reading.from_pixels:
        faults = _describe_faults(source, is_object, sizes)

    unused = list(reading.unused)
    if reading.has_keypoints:
        unused.append("keypoints, except by `iou ap --type keypoints`")

    return InspectResult(
        settings=_settings(source),
        warned_of=list(source.reading.warnings),
        traits=[reading.traits],
        format=reading.format,
        images=len(objects.images),
        objects=int(is_object.sum()),
        videos=len({info.video for info in objects.images if info.frame is not None}),
        tracks=_count_tracks(objects, is_object),
        shapes=dict(Counter(kinds.tolist()).most_common()),
        splits=dict(Counter(info.split for info in objects.images if info.split)),
        classes=_class_rows(source, is_object),
        unused=unused,
        findings=faults,
        leaks=_count_leaks(source, is_object & can_have_boxes, options),
    )


def _can_have_boxes(source: Source, sizes: list[Size]) -> bool:
    """Whether the source has boxes, or they can be measured from its outlines.

    Polygons and bare runs need their image's size for that. Only an RLE carries the size with it.
    """
    if source.reading.has_boxes or all(sizes):
        return True
    return not any(isinstance(outline, list | FlatRuns) for outline in outlines_or_none(source.objects.shapes))


def _settings(source: Source) -> JsonObject:
    if source.reading.format == "coco-panoptic":  # which has neither boxes nor scores to describe
        return {"fields": {}}
    coordinates = "normalised" if looks_normalised(source) else "pixels"
    if source.reading.system is not None:
        coordinates = source.settings()["coordinates"]
    return source.settings() | {"scores": source.objects.scores is not None, "coordinates": coordinates}


def _count_tracks(objects: Objects, is_object: Array) -> int:
    """How many tracks the objects are on. The same id in two videos is two tracks."""
    if objects.track is None:
        return 0
    video_of_image = Codes().of(info.video for info in objects.images)
    video_and_track = video_of_image[objects.image] * len(objects.tracks) + objects.track
    is_tracked = is_object & (objects.track != NO_TRACK)
    return len(distinct(video_and_track[is_tracked]))


def _shape_kinds(source: Source) -> Array:
    """(N,): a word for each row's shape, such as "box" or "polygon"."""
    objects = source.objects
    shapes = objects.shapes
    if isinstance(shapes, Outlines):
        kinds = _outline_kinds(shapes, is_coco=source.reading.format == "coco")
    elif source.reading.from_pixels:
        kinds = np.full(len(objects), "mask", object)
    elif shapes.depths is not None:
        kinds = np.full(len(objects), "3-D box", object)
    else:
        kinds = np.full(len(objects), "box", object)
    kinds[objects.flags(objects.is_ignore_region)] = "ignore region"
    return kinds


def _outline_kinds(shapes: Outlines, is_coco: bool) -> Array:
    """(N,): the kinds that the format states. Without any, and in COCO, a box with an outline goes by that outline."""
    if isinstance(shapes, Features):
        return np.full(len(shapes), "polygon", object)
    kinds = np.empty(len(shapes), object)
    kinds[:] = shapes.kinds or "box"
    if shapes.kinds is not None and not is_coco:
        return kinds

    for row, outline in enumerate(shapes.outlines):
        if isinstance(outline, msgspec.Raw):
            outline = parse_json(bytes(outline))
        if kinds[row] == "box" and outline:
            kinds[row] = "mask" if isinstance(outline, dict) else "polygon"
    return kinds


def _class_rows(source: Source, is_object: Array) -> list[JsonObject]:
    """The counts of each class that has objects, or that the source declares."""
    objects = source.objects
    reading = source.reading
    if reading.from_pixels and not objects.labels:
        values, class_of_row = encode(np.array(objects.names, np.int64))
        names = [str(value) for value in values.tolist()]
    else:
        class_of_row = objects.label
        names = [label.display_name for label in objects.labels] or ["object"]

    counts = np.bincount(class_of_row[is_object], minlength=len(names)).tolist()
    rows: list[JsonObject] = [{"name": name, "objects": count} for name, count in zip(names, counts, strict=True)]

    pixel_areas = objects.shapes.pixel_areas
    if reading.format == "masks" and pixel_areas is not None:
        pixel_counts = sum_by(class_of_row, pixel_areas.astype(np.int64), len(names)).tolist()
        for row, pixels in zip(rows, pixel_counts, strict=True):
            row["pixels"] = pixels

    declared = set()
    if reading.declares_labels:
        declared = {position for position, label in enumerate(objects.labels) if label != reading.placeholder_label}
    return [row for position, row in enumerate(rows) if row["objects"] or position in declared]


def _describe_faults(source: Source, is_object: Array, sizes: list[Size]) -> list[str]:
    """A sentence for each fault that any object has, with the places of the first few."""
    reading = source.reading
    outside = outside_of_images(source.objects, sizes, looks_normalised(source))
    has_fault_by_title = {
        "Duplicates, with the image, label and box of an earlier object": is_exact_duplicate(source.objects),
        "No area": has_no_area(source.objects),
        "Partly or wholly outside the image": outside.is_outside & (reading.system is None),  # a map has no edge
    }
    sentences = []
    for title, has_fault in has_fault_by_title.items():
        rows = np.flatnonzero(has_fault & is_object).tolist()
        if not rows:
            continue
        # The file's name stands for its path, so that the result does not depend on where the file lies.
        places = [reading.locate(row).replace(reading.path, reading.name, 1) for row in rows[:_EXAMPLES_OF_A_FAULT]]
        sentences.append(f"{title}: {counted(len(rows), 'object')} ({'; '.join(places)}).")
    return sentences


def _count_leaks(source: Source, is_object: Array, options: InspectOptions) -> int:
    if not has_splits(source.objects):
        return 0
    return len(find_leaks(source.objects, is_object, photos_of_images(source, options.images)))
