"""The JSON of Roboflow's API: one image's predictions, or a list of such answers. x and y are the centre of a box."""

from typing import Any

from iou_cli.errors import InputError
from iou_cli.formats.base import InputFile
from iou_cli.formats.json_records import JsonRecords
from iou_cli.formats.tables.json_blocks import JsonBlock


class RoboflowApi(JsonRecords):
    name = "roboflow"
    renames = "cx=x,cy=y"

    def recognises(self, file: InputFile) -> bool:
        if "predictions" not in (file.first_record or file.json_keys):
            return False
        answer = _inner(file.first_record or file.json)
        first = answer["predictions"][0] if isinstance(answer["predictions"], list) and answer["predictions"] else {}
        has_its_keys = isinstance(first, dict) and {"x", "y", "width", "height", "class", "confidence"} <= first.keys()
        return has_its_keys or (isinstance(answer.get("image"), dict) and (not first or "x" in first))

    def blocks(self, document: Any) -> list[JsonBlock]:
        blocks, answers = [], document if isinstance(document, list) else [document]
        for number, outer in enumerate(answers, 1):
            answer = _inner(outer) if isinstance(outer, dict) else {}
            if not isinstance(answer.get("predictions"), list):
                raise InputError(f"answer {number} has no list of `predictions`. Add one, even if it is empty.")
            image = answer.get("image")
            size = image if isinstance(image, dict) else {}
            shared = {"image_width": size.get("width"), "image_height": size.get("height")}
            names = [
                each.get(key)
                for each in (outer, size)
                for key in ("image", "image_path", "file_name", "filename", "name")
            ]
            name = next((each for each in names if isinstance(each, str)), None)
            if name is None and len(answers) > 1 and not all("image_path" in each for each in answer["predictions"]):
                raise InputError(
                    f"answer {number} does not name its image. Add a `file_name`, or save one file for each image."
                )
            blocks.append(JsonBlock(answer["predictions"], shared=shared | ({"file_name": name} if name else {})))
        return blocks

    def prepared(self, records: list[dict[str, Any]]) -> list[dict[str, Any]]:
        return [
            record | {"segmentation": _outline(record["points"])} if record.get("points") else record
            for record in records
        ]


def _inner(answer: dict[str, Any]) -> dict[str, Any]:
    """A workflow wraps the model's answer in one of its own."""
    inner = answer.get("predictions")
    return inner if isinstance(inner, dict) and "predictions" in inner else answer


def _outline(points: Any) -> Any:
    is_sound = isinstance(points, list) and all(isinstance(point, dict) for point in points)
    return [[point.get(axis) for point in points for axis in "xy"]] if is_sound else None
