"""COCO truth and results. A `bbox` is x, y, width, height in pixels.

Truth has annotations, and a catalogue of its images and categories:

    {"images": [{"id": 1, "file_name": "a.jpg", "width": 640, "height": 480}],
     "categories": [{"id": 1, "name": "cat"}],
     "annotations": [{"id": 1, "image_id": 1, "category_id": 1, "bbox": [10, 20, 40, 40], "iscrowd": 0}]}

Results are a list:

    [{"image_id": 1, "category_id": 1, "bbox": [10, 20, 40, 40], "score": 0.9}]

Some scripts write corners or centres into `bbox`. Nothing in such a file says so, and --input-format must.

`coco_truth.py` reads plain truth straight into arrays. Anything else is read as `json_records.py` reads any JSON.
"""

from typing import ClassVar, Literal

import numpy as np

from iou_cli.arrays import Array, encode_as_met
from iou_cli.errors import InputError, concerning, counted
from iou_cli.files.output import Content
from iou_cli.findings import Finding
from iou_cli.formats.angles_and_keypoints import with_angles, with_keypoints
from iou_cli.formats.base import Format
from iou_cli.formats.coco_catalogue import with_catalogue, with_stated_videos
from iou_cli.formats.coco_truth import PlainTruth, as_plain_truth
from iou_cli.formats.input_file import InputFile
from iou_cli.formats.json_original import with_json_original
from iou_cli.formats.json_records import JsonRecords
from iou_cli.formats.tables.cells import as_name
from iou_cli.formats.tracks import with_tracks
from iou_cli.json_types import JsonObject
from iou_cli.objects.images import ImageColumns
from iou_cli.objects.shapes import Outlines
from iou_cli.objects.source import Reading, Source
from iou_cli.objects.table import Label, Objects, numbered


class Coco(Format):
    name = "coco"
    writes: ClassVar[Literal["file"] | None] = "file"
    layout: ClassVar[str | None] = None  # of a `bbox`, where it is not COCO's own

    def recognises(self, file: InputFile) -> bool:
        if as_plain_truth(file):  # first, since it is the usual case and spares parsing the file again
            return True
        if holds_segments(file):
            return False
        return _has_catalogue(file) or {"image_id", "category_id"} <= set(file.first_record)

    def read(self, file: InputFile) -> Source:
        has_catalogue = _has_catalogue(file)
        renames_fields = "=" in (file.rules.columns or "")
        truth = as_plain_truth(file)
        if truth is not None and not renames_fields and not file.rules.with_tracks:
            source = _read_plain_truth(truth, file, self.layout or "xywh")
            return with_json_original(source, file, JsonRecords())
        if holds_segments(file):
            raise InputError(f"{file.path} is COCO panoptic JSON. Give --input-format coco-panoptic, or none.")
        source = JsonRecords(self.layout).read(file)
        if has_catalogue:
            return _with_rest_of_document(source, file)
        return source

    def write(self, objects: Objects) -> Content:
        from iou_cli.formats.coco_writer import write_coco

        return write_coco(objects)


class CocoWithCorners(Coco):
    """For --input-format, where a `bbox` is x1, y1, x2, y2."""

    name = "coco-xyxy"
    writes = None
    layout = "xyxy"


class CocoWithCentres(Coco):
    """For --input-format, where a `bbox` is cx, cy, width, height."""

    name = "coco-cxcywh"
    writes = None
    layout = "cxcywh"


def holds_segments(file: InputFile) -> bool:
    """Whether it is COCO panoptic JSON: a whole document, or just the list of its annotations."""
    if "annotations" in file.json_keys and b'"segments_info"' in file.utf8:
        return True
    return "segments_info" in file.first_record


def _has_catalogue(file: InputFile) -> bool:
    if as_plain_truth(file):
        return True
    keys = file.json_keys
    return "annotations" in keys and ("images" in keys or "categories" in keys)


def _read_plain_truth(truth: PlainTruth, file: InputFile, layout: str) -> Source:
    source = _source_of_columns(file.path, truth, layout)
    shapes = Outlines(source.objects.shapes.boxes, outlines=truth.segmentations)
    source = source.with_objects(shapes=shapes, stated_areas=truth.areas, crowd=truth.is_crowd)
    if truth.keypoints is not None:
        source = with_keypoints(source, truth.keypoints, file.rules)
    source = with_catalogue(source, truth.images, truth.categories)
    return _finish_annotations(source, truth.degrees, truth.is_ignored)


def _source_of_columns(path: str, truth: PlainTruth, layout: str) -> Source:
    """The annotations' boxes, which are in `layout`, with the ids of their images and classes."""
    distinct_image_ids, image = encode_as_met(truth.image_ids)
    distinct_category_ids, label = encode_as_met(truth.category_ids)
    fields = {"bbox": "bbox", "image_id": "image_id", "label_id": "category_id"}
    reading = Reading(path, "coco-results", numbered(path, "record"), layout=layout, label_kind="id", fields=fields)
    source = Source(Objects.of_boxes(truth.boxes, layout, reading.locate), reading)
    return source.with_objects(
        image=image,
        images=ImageColumns({"id": list(map(str, distinct_image_ids.tolist()))}),
        label=label,
        labels=[Label(category_id, None) for category_id in distinct_category_ids.tolist()],
    )


def _with_rest_of_document(source: Source, file: InputFile) -> Source:
    """Add the catalogue and the flags to annotations that were read as any JSON is, with scores, text ids and so on."""
    from iou_cli.formats.drawn_shapes import as_numbers  # which brings all the code of masks

    annotations = [each for each in file.json["annotations"] if isinstance(each, dict)]
    attributes = [each.get("attributes") for each in annotations]
    rotations = [each.get("rotation") if isinstance(each, dict) else None for each in attributes]
    with concerning(file.path):
        degrees = as_numbers(*(rotation or 0 for rotation in rotations))
    source = with_catalogue(source, file.json.get("images"), file.json.get("categories"))
    if file.rules.with_tracks and source.objects.track is None and len(annotations) == len(source):
        source = with_tracks(source, map(_other_track_id, annotations))
    if file.rules.with_tracks:
        source = with_stated_videos(source, file.json.get("images"), file.json.get("videos"))
    is_ignored = [bool(each.get("ignore")) for each in annotations]
    return _finish_annotations(source, np.array(degrees, np.float64), np.array(is_ignored, bool))


def _other_track_id(annotation: JsonObject) -> str:
    """Where there is no `track_id`: CVAT has one among the attributes, and MMTracking an `instance_id`."""
    attributes = annotation.get("attributes")
    of_cvat = attributes.get("track_id") if isinstance(attributes, dict) else None
    return as_name(annotation.get("instance_id", of_cvat))


def _finish_annotations(source: Source, degrees: Array, is_ignored: Array) -> Source:
    """Warn of annotations that may not be scored as they were meant, and turn the boxes that CVAT gave a rotation."""
    if len(degrees) != len(source):
        return source
    source = source.warned(*_ignore_flag_warning(source, is_ignored), *_empty_box_warning(source))
    source = source.with_objects(has_placeholders=False)
    return with_angles(source, degrees)


def _ignore_flag_warning(source: Source, is_ignored: Array) -> list[Finding]:
    is_crowd = source.objects.flags(source.objects.crowd)
    count = int(np.count_nonzero(is_ignored & ~is_crowd))
    if not count:
        return []
    message = (
        f"{source.reading.name}: {counted(count, 'annotation')} with `ignore` set were scored, as in pycocotools. "
        "Set `iscrowd` to leave them out."
    )
    return [Finding("ignore-flag-unused", message)]


def _empty_box_warning(source: Source) -> list[Finding]:
    if not source.reading.has_boxes or source.objects.scores is not None:
        return []
    is_blank = source.objects.blank
    if not is_blank.any():
        return []
    count = int(is_blank.sum())
    message = (
        f"{source.reading.name}: {counted(count, 'annotation')} with the bbox [0, 0, 0, 0] (first in record "
        f"{is_blank.argmax() + 1}). No box can match one, so each counts as a miss, as in pycocotools."
    )
    return [Finding("empty-truth-boxes", message)]
