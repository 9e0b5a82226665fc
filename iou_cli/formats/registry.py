"""Every format of objects. A format's file is imported only when its turn comes, and this one needs no NumPy."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING

from iou_cli.errors import InputError, require_choice

if TYPE_CHECKING:
    from iou_cli.formats.base import Format, InputFile

# By the name that --input-format takes: "module:Class" in this package, or a format itself.
# The first one that recognises a file reads it, so the general ones come last.
FORMATS: "dict[str, str | Format]" = {
    "coco": "coco:Coco",
    "voc-results": "voc_results:VocResults",
    "dota-results": "dota:DotaResults",
    "dota": "dota:Dota",
    "yolo": "yolo:Yolo",
    "yolo-seg": "yolo:YoloOutlines",
    "yolo-pose": "yolo:YoloPoses",
    "voc": "voc:Voc",
    "cvat": "cvat:Cvat",
    "labelme": "labelme:LabelMe",
    "label-studio": "label_studio:LabelStudio",
    "via": "via:Via",
    "bdd100k": "bdd100k:Bdd100k",
    "create-ml": "create_ml:CreateMl",
    "roboflow": "roboflow:RoboflowApi",
    "hugging-face": "hugging_face:HuggingFace",
    "parquet": "parquet:Parquet",
    "kaggle-rle": "kaggle:KaggleRle",
    "kaggle-rle-rows": "kaggle:KaggleRleAlongRows",
    "kitti": "kitti:Kitti",
    "visdrone": "visdrone:VisDrone",
    "mot": "mot:Mot",
    "markdown": "markdown:MarkdownTable",
    "json": "json_records:JsonRecords",
    "csv": "delimited:Delimited",
}


def format_named(name: str) -> "Format":
    require_choice("--input-format", name, ["masks", *FORMATS])
    entry = FORMATS[name]
    return _load(entry) if isinstance(entry, str) else entry


@cache
def _load(entry: str) -> "Format":
    module, _, class_name = entry.partition(":")
    return getattr(import_module(f"iou_cli.formats.{module}"), class_name)()


def format_of(file: "InputFile") -> "Format":
    if file.data.startswith((b"PK\x03\x04", b"\x89PNG", b"\xff\xd8\xff", b"\x1f\x8b")):
        raise InputError(f"{file.path} is a picture, an archive or a workbook, not a box file. Save it as CSV or JSON.")
    if file.is_empty and not (file.in_folder and file.extension == ".txt"):
        raise InputError(f"{file.path}: the file is empty. For no boxes, write a header alone, or [] in JSON.")
    if file.rules.input_format:
        return format_named(file.rules.input_format)
    for candidate in map(format_named, FORMATS):
        if candidate.recognises(file):
            return candidate
    raise InputError(
        f"{file.path}: the root element is <{file.xml.tag}>, not Pascal VOC's <annotation> or CVAT's <annotations>. "
        "Export in one of those formats, or as COCO."
    )


def box_extensions() -> list[str]:
    return list(dict.fromkeys(extension for name in FORMATS for extension in format_named(name).extensions))


def writers() -> "dict[str, Format]":
    return {name: format_named(name) for name in FORMATS if format_named(name).writes}
