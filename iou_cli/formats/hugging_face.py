"""Hugging Face's metadata.jsonl: a line for each image, whose `objects` holds lists that run side by side."""

from typing import Any

from iou_cli.errors import InputError
from iou_cli.formats.base import InputFile
from iou_cli.formats.json_records import JsonRecords
from iou_cli.formats.tables.json_blocks import JsonBlock


class HuggingFace(JsonRecords):
    name = "hugging-face"
    renames = "label=categories"
    default_layout = "xywh"  # its documentation uses COCO's boxes

    def recognises(self, file: InputFile) -> bool:
        if "objects" not in (file.first_record or file.json_keys):
            return False
        first = file.first_record or file.json
        is_its_own = "file_name" in first and isinstance(first["objects"], list) and "metadata" in (file.name or "")
        return is_its_own or (isinstance(first["objects"], dict) and _box_key(first["objects"]) is not None)

    def blocks(self, document: Any) -> list[JsonBlock]:
        blocks = []
        for number, entry in enumerate(document if isinstance(document, list) else [document], 1):
            objects = entry.get("objects") or [] if isinstance(entry, dict) else None
            if not isinstance(objects, list | dict):
                raise InputError(f"entry {number} has no `objects`. Add them, even if there are none.")
            shared = {key: entry[key] for key in ("file_name", "image_id", "split") if entry.get(key) is not None}
            shared |= {f"image_{side}": entry[side] for side in ("width", "height") if side in entry}
            if isinstance(objects, list):
                blocks.append(JsonBlock(objects, shared=shared))
                continue
            lists = {key: value for key, value in objects.items() if isinstance(value, list)}
            boxes = lists.pop(_box_key(objects) or "", [])
            if uneven := [key for key, value in lists.items() if len(value) != len(boxes)]:
                raise InputError(
                    f"entry {number}: `{uneven[0]}` does not have one entry for each of the {len(boxes)} boxes."
                )
            blocks.append(JsonBlock(boxes, lists, shared))
        return blocks


def _box_key(objects: dict[str, Any]) -> str | None:
    return next((key for key in ("bbox", "bboxes", "boxes", "box") if isinstance(objects.get(key), list)), None)
