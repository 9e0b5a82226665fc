"""Finding the lists of boxes in a JSON document, and making flat records of them.

A "holder" is an object that has such a list. These documents all give the same record:

    [{"image": "a.jpg", "box": [1, 2, 3, 4], "score": 0.9}]
    [{"image": "a.jpg", "detections": [{"box": [1, 2, 3, 4], "score": 0.9}]}]
    {"a.jpg": [{"box": [1, 2, 3, 4], "score": 0.9}]}

The boxes may also be bare numbers, with lists that run parallel to them:

    {"image": "a.jpg", "boxes": [[1, 2, 3, 4]], "scores": [0.9]}
"""

import re
from dataclasses import dataclass, field
from typing import Any

from iou_cli.errors import InputError, listed, quoted
from iou_cli.formats.tables.fields import find_fields, plain
from iou_cli.json_types import JsonObject

BARE_KEY = "box numbers"  # the key under which a row of bare numbers joins its parallel fields

# The plain names of a holder's list of boxes, in order of preference.
_LIST_NAMES = ("boxes", "bboxes", "annotations", "detections", "predictions", "results", "objects", "data")
_SIZE_PARTS = ("image_width", "image_height")
_SHARED_PARTS = ("image", "image_id", "video", "split", "annotator", *_SIZE_PARTS)
_PARALLEL_PARTS = ("score", "label", "label_id", "label_name")  # a list of these must have an entry for each box
_NEVER_PARALLEL = re.compile("size|shape", re.IGNORECASE)  # such as [640, 480] beside two boxes
_KEYS_SHOWN = 8


@dataclass(eq=False, repr=False)
class JsonBlock:
    """One list of boxes in the document. Its lists are the document's own, so changing them changes the document."""

    items: list[Any]  # each a record, or a list of bare numbers
    parallel: dict[str, list[Any]] = field(default_factory=dict)  # the holder's lists with an entry for each item
    shared: JsonObject = field(default_factory=dict)  # what is known of the image that all the items are on


def find_blocks(document: Any, shared: JsonObject) -> list[JsonBlock]:
    """The lists of boxes in a document, or in a part of one. `shared` is what is known so far of their image."""
    if isinstance(document, list):
        return _blocks_in_list(document, shared)
    if isinstance(document, dict):
        return _blocks_in_object(document, shared)
    raise InputError(f"expected a list of boxes, but found {quoted(document)}.")


def _blocks_in_list(items: list[Any], shared: JsonObject) -> list[JsonBlock]:
    if items and holds_boxes(items[0]):
        blocks = []
        for holder in items:
            blocks += find_blocks(holder, shared)
        return blocks

    is_one_bare_box = bool(items) and not isinstance(items[0], list | dict)
    if is_one_bare_box:
        return [JsonBlock([items], shared=shared)]
    return [JsonBlock(items, shared=shared)]


def _blocks_in_object(document: JsonObject, shared: JsonObject) -> list[JsonBlock]:
    list_key = _key_of_box_list(document)
    if list_key:
        items = document[list_key]
        if items and _key_of_box_list(items[0]):  # the boxes lie a level deeper
            return find_blocks(items, shared)
        return [_block_of_holder(document, list_key, shared)]

    is_one_record = find_fields(list(document)) is not None
    if is_one_record:
        return [JsonBlock([document], shared=shared)]

    keys_are_images = not shared and all(isinstance(value, list | dict) for value in document.values())
    if document and keys_are_images:
        blocks = []
        for image_name, value in document.items():
            blocks += find_blocks(value, {"image": image_name})
        return blocks

    keys = listed(map(quoted, document), _KEYS_SHOWN) or "none"
    raise InputError(f"no boxes were found; the keys are: {keys}. Expected `boxes`, `annotations` or x1, y1, x2, y2.")


def holds_boxes(item: Any) -> bool:
    """Whether a JSON value is a holder of boxes, and not the record of one."""
    return _key_of_box_list(item) is not None and find_fields(list(item)) is None


def _key_of_box_list(holder: Any) -> str | None:
    if not isinstance(holder, dict):
        return None
    keys_of_lists = {plain(key): key for key, value in holder.items() if isinstance(value, list)}
    for name in _LIST_NAMES:
        if name in keys_of_lists:
            return keys_of_lists[name]
    return None


def _block_of_holder(holder: JsonObject, list_key: str, shared: JsonObject) -> JsonBlock:
    """The boxes under `list_key`, with what the holder's other members say of them."""
    part_by_key = _parts_of_keys(holder)
    block = JsonBlock(holder[list_key], shared=dict(shared))

    # The other lists of COCO, and of our own results, are about images or classes.
    is_coco = list_key == "annotations" and ("images" in holder or "categories" in holder)
    if is_coco or "schema" in holder:
        return block

    for key, value in holder.items():
        part = part_by_key.get(key)
        if key == list_key or isinstance(value, dict):
            continue
        if not isinstance(value, list):
            if part in _SIZE_PARTS:
                block.shared[part] = value  # as `width`, it would pass for the box's
            elif part in _SHARED_PARTS:
                block.shared[key] = value
        elif len(value) == len(block.items):
            if not _NEVER_PARALLEL.search(key):
                block.parallel[key] = value
        elif part in _PARALLEL_PARTS:
            raise InputError(
                f"`{key}` has {len(value)} entries but `{list_key}` has {len(block.items)}. Give one a box."
            )
    return block


def _parts_of_keys(holder: JsonObject) -> dict[str, str]:
    """The part that each of a holder's keys would play in the record of a box."""
    names = ["bbox", *(key for key in holder if plain(key) != "bbox")]  # without a box, no fields are found
    fields = find_fields(names)
    if fields is None:
        return {}
    return {names[position]: part for part, position in fields.parts.items()}


def flat_records(blocks: list[JsonBlock], width: int = 4) -> list[JsonObject]:
    """A record for each box, which also has its block's shared and parallel values.

    `width` bare numbers are a box, and one more is its score.
    """
    records = []
    for block in blocks:
        for index, item in enumerate(block.items):
            if isinstance(item, dict):
                record = item
            elif isinstance(item, list) and len(item) == width + 1:
                record = {BARE_KEY: item[:width], "score": item[width]}
            else:
                record = {BARE_KEY: item}

            if block.shared or block.parallel:
                parallel_values = {key: values[index] for key, values in block.parallel.items()}
                record = block.shared | parallel_values | record
            records.append(record)
    return records
