"""COCO truth and results. The usual records are decoded straight into arrays; any others go the general way."""

import math
from itertools import chain
from operator import attrgetter
from typing import Any

import msgspec
import numpy as np

from iou_cli import kernels
from iou_cli.arrays import Array, encode_as_met
from iou_cli.errors import InputError, concerning, counted, quoted
from iou_cli.files.text import parse_json
from iou_cli.formats.json_records import record_locator
from iou_cli.formats.objects import BoxTable, ImageInfo, Label
from iou_cli.formats.tables.builder import boxes_only, short_name
from iou_cli.formats.tables.cells import as_id, as_name
from iou_cli.geometry import rle
from iou_cli.geometry.boxes import to_corners


class _Annotation(msgspec.Struct, gc=False):
    image_id: int
    category_id: int
    bbox: tuple[float, float, float, float]
    area: float = math.nan
    iscrowd: int = 0
    segmentation: msgspec.Raw = msgspec.Raw(b"null")
    # Any of these makes it more than plain truth, and fails this decoding.
    score: None = None
    scores: None = None
    conf: None = None
    confidence: None = None
    difficult: None = None


class _Truth(msgspec.Struct):
    annotations: list[_Annotation]
    images: list[dict[str, Any]]
    categories: list[dict[str, Any]]


_TRUTH = msgspec.json.Decoder(_Truth)


def read_usual_coco(data: bytes, source: str) -> BoxTable | None:
    """None where the file is anything but plain box results or plain truth."""
    if data[:80].lstrip().startswith(b"["):
        if (columns := kernels.scan_detections(data)) is None:
            return None
        table = _table(source, *columns[:3])
        table.scores, table.fields["score"] = columns[3], "score"
        return table
    try:
        with concerning(source):
            truth = parse_json(data, _TRUTH)
        records = truth.annotations
        images, labels, areas, crowd = (
            np.fromiter(map(attrgetter(name), records), kind, len(records))
            for name, kind in (("image_id", np.int64), ("category_id", np.int64), ("area", float), ("iscrowd", bool))
        )
    except (msgspec.ValidationError, OverflowError):
        return None
    numbers = np.fromiter(chain.from_iterable(map(attrgetter("bbox"), records)), np.float64, 4 * len(records))
    table = _table(source, images, labels, numbers.reshape(-1, 4))
    table.stated_areas, table.crowd = areas, crowd
    table.segmentations = [record.segmentation for record in records]
    return with_catalogue(table, truth.images, truth.categories)


def _table(source: str, image_ids: Array, category_ids: Array, numbers: Array) -> BoxTable:
    table = boxes_only(source, "coco-results", numbers, "xywh", False, record_locator(source))
    (images, table.image), (labels, table.label) = encode_as_met(image_ids), encode_as_met(category_ids)
    table.images = [ImageInfo(id=str(each)) for each in images.tolist()]
    table.labels, table.label_kind = [Label(each, None) for each in labels.tolist()], "id"
    table.fields = {"bbox": "bbox", "image_id": "image_id", "label_id": "category_id"}
    return table


def has_catalogue(document: Any) -> bool:
    return isinstance(document, dict) and "annotations" in document and bool({"images", "categories"} & set(document))


def with_catalogue(table: BoxTable, images: Any, categories: Any) -> BoxTable:
    """Give the table the images and classes that a COCO file lists, used or not."""
    table.format = "coco"
    if images or (images == [] and not len(table)):
        infos = [_image_info(entry) for entry in _entries(images, "images", table.source)]
        table.image = _positions(table, table.image, [i.id for i in table.images], [i.id for i in infos], "images")
        table.images = infos
    if categories:
        entries = _entries(categories, "categories", table.source)
        ids = [as_name(entry["id"]) for entry in entries]
        used = [str(label.shown if label.id is None else label.id) for label in table.labels]
        if used:
            table.label = _positions(table, table.label, used, ids, "categories")
        elif len(table) and len(ids) > 1:
            raise InputError(f"{table.source}: the annotations have no category_id. Add it.")
        table.labels = [
            Label(as_id(own), as_name(entry.get("name")) or (None if as_id(own) is not None else own))
            for own, entry in zip(ids, entries, strict=True)
        ]
        table.label_kind, table.declares_labels = "id", True
    return table


def _entries(entries: Any, key: str, source: str) -> list[dict[str, Any]]:
    if not isinstance(entries, list) or not all(isinstance(entry, dict) and "id" in entry for entry in entries):
        raise InputError(f"{source}: `{key}` must be a list of objects, each with an id.")
    seen: set[str] = set()
    for own_id in (as_name(entry["id"]) for entry in entries):
        if own_id in seen:
            raise InputError(f"{source}: two entries of `{key}` have the id {quoted(own_id)}. Give each its own.")
        seen.add(own_id)
    return entries


def _image_info(entry: dict[str, Any]) -> ImageInfo:
    sides = [n if type(n) is int else as_id(as_name(n)) or 0 for n in (entry.get("width"), entry.get("height"))]
    size = (sides[0], sides[1]) if min(sides) > 0 else None
    return ImageInfo(as_name(entry.get("file_name")) or None, as_name(entry["id"]), size)


def _positions(table: BoxTable, codes: Array, used: list[Any], listed_ids: list[Any], key: str) -> Array:
    position = {own_id: index for index, own_id in enumerate(listed_ids)}
    found = np.array([position.get(own_id, -1) for own_id in used], np.int64)[codes]
    if (found < 0).any():
        row = int(found.argmin())
        raise InputError(f"{table.locate(row)}: `{key}` has no entry with the id {used[codes[row]]}. Add it.")
    return found


def read_masks(table: BoxTable, sizes: list[tuple[float, float] | None]) -> rle.Masks:
    """The table's segmentations, checked. `sizes` gives (width, height) for each of its images."""
    if len(table) and table.segmentations is None:
        raise InputError(f"{table.source} has no `segmentation`, so there are no masks to score. Use --type box.")
    shapes = [size and (int(size[1]), int(size[0])) for size in sizes]
    rles, degenerate = [], []
    for row, (segmentation, image) in enumerate(zip(table.segmentations or [], table.image.tolist(), strict=True)):
        try:
            content = parse_json(bytes(segmentation)) if isinstance(segmentation, msgspec.Raw) else segmentation
            mask, dropped = rle.from_segmentation(content, shapes[image])
        except InputError as error:
            raise InputError(f"{table.locate(row)}: {error}") from None
        rles.append(mask)
        degenerate += [row] * bool(dropped)
    masks = rle.measure(rles, table.locate)
    if degenerate and len(degenerate) == len(rles) > 1 and not masks.areas.any():
        raise InputError(f"{table.source}: every `segmentation` is empty. Use --type box.")
    if degenerate:
        table.warnings.append(
            f"{short_name(table.source)}: {counted(len(degenerate), 'segmentation')} with a polygon of fewer than "
            f"three points (first in record {degenerate[0] + 1}). Such a polygon was read as an empty mask."
        )
    return masks


def with_boxes(table: BoxTable) -> BoxTable:
    """Where the file has only segmentations, their boxes."""
    if not table.has_boxes:
        masks = read_masks(table, [info.size for info in table.images])
        numbers = rle.bounding_boxes(masks)
        table.corners, table.areas = to_corners(numbers, "xywh"), numbers[:, 2] * numbers[:, 3]
        table.mask_areas, table.has_boxes = masks.areas, True
    return table
