"""Apple's Create ML: a list of images, each with annotations whose x and y are the centre of the box."""

from typing import Any

from iou_cli.errors import InputError
from iou_cli.formats.base import InputFile
from iou_cli.formats.json_records import JsonRecords
from iou_cli.formats.tables.json_blocks import JsonBlock


class CreateMl(JsonRecords):
    name = "create-ml"
    renames = "cx=x,cy=y"

    def recognises(self, file: InputFile) -> bool:
        first = file.first_record
        return bool(first.keys() & {"annotations", "annotation"}) and (b'"coordinates"' in file.utf8)

    def blocks(self, document: Any) -> list[JsonBlock]:
        blocks = []
        for number, entry in enumerate(document if isinstance(document, list) else [document], 1):
            items = entry.get("annotations", entry.get("annotation")) if isinstance(entry, dict) else None
            if not isinstance(items, list):
                raise InputError(f"entry {number} has no list of `annotations`. Add one, even if it is empty.")
            name = next(
                (entry[key] for key in ("image", "imagefilename", "imageFilename", "path") if key in entry), None
            )
            blocks.append(JsonBlock(items, shared={"image": name}))
        return blocks
