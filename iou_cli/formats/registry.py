"""Every format of objects. The first one that recognises a file reads it, so the general ones come last."""

from iou_cli.errors import InputError
from iou_cli.formats.base import Format, InputFile
from iou_cli.formats.coco import Coco
from iou_cli.formats.delimited import Delimited
from iou_cli.formats.json_records import JsonRecords
from iou_cli.formats.markdown import MarkdownTable
from iou_cli.formats.voc import Voc
from iou_cli.formats.yolo import Yolo

FORMATS: list[Format] = [
    Coco(),
    Voc(),
    Yolo(),
    MarkdownTable(),
    JsonRecords(),
    Delimited(),
]


def format_of(file: InputFile) -> Format:
    if file.data.startswith((b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b", b"PAR1")):
        raise InputError(f"{file.path} is a picture, an archive or a workbook, not a box file. Save it as CSV or JSON.")
    if (not file.data or file.data.isspace()) and not (file.in_folder and file.extension == ".txt"):
        raise InputError(f"{file.path}: the file is empty. For no boxes, write a header alone, or [] in JSON.")
    for candidate in FORMATS:
        if candidate.recognises(file):
            return candidate
    raise InputError(
        f"{file.path}: the root element is <{file.xml.tag}>, not Pascal VOC's <annotation>. Export as VOC or COCO."
    )


def box_extensions() -> list[str]:
    return list(dict.fromkeys(extension for each in FORMATS for extension in each.extensions))


def writers() -> dict[str, Format]:
    return {each.name: each for each in FORMATS if each.writes}
