"""Which forms each command writes, and what renders them. A renderer is imported only when it is used."""

from importlib import import_module
from typing import TYPE_CHECKING

from iou_cli.render.document import Block, Detail

if TYPE_CHECKING:
    from iou_cli.render.result import Result

_SCORED = {"csv": "csv_text:classes", "html": "html:html", "images": "csv_text:images"}
# Besides table, json and markdown, which every command has.
_RENDERERS = {
    "boxes-from-masks": {"csv": "csv_text:boxes", "coco": "exports:coco", "yolo": "exports:yolo"},
    "overlaps": {"csv": "csv_text:overlaps", "npy": "exports:npy", "png": "picture:png"},
    "nms": {"csv": "csv_text:kept_boxes", "same": "exports:own_shape"},
    "miou": _SCORED | {"junit": "junit:junit", "confusion": "csv_text:confusion"},
    "ap": _SCORED | {"junit": "junit:junit", "matches": "csv_text:matches"},
    "compare": _SCORED,
}
EXTENSIONS = {
    ".json": "json",
    ".csv": "csv",
    ".md": "markdown",
    ".markdown": "markdown",
    ".txt": "table",
    ".html": "html",
    ".htm": "html",
    ".xml": "junit",
    ".npy": "npy",
    ".png": "png",
}
FILE_ONLY = ("yolo", "npy", "png")
# These list the answer itself, so in a file or as Markdown they are never cut short.
_LISTINGS = ("boxes-from-masks", "overlaps", "nms")


def forms_of(command: str) -> list[str]:
    return ["table", "json", "markdown", *_RENDERERS[command]]


def summary(result: "Result", detail: Detail) -> list[Block]:
    if result.command in ("miou", "ap"):
        return import_module(f"iou_cli.metrics.{result.command}.summary").view(result, detail)
    return import_module(f"iou_cli.render.views.{result.command.partition('-')[0]}").view(result, detail)


def render(result: "Result", form: str, detail: Detail) -> bytes | dict[str, bytes]:
    if form == "json":
        from iou_cli.render.json_text import json_bytes

        return json_bytes(result.to_dict())
    if form in ("table", "markdown"):
        from iou_cli.render.markdown import markdown
        from iou_cli.render.terminal import plain_text

        rows = None if result.command in _LISTINGS else detail.rows
        blocks = summary(result, detail._replace(rows=rows, is_page=form == "markdown"))
        return (plain_text(blocks) if form == "table" else markdown(blocks, result.warnings)).encode()
    module, function = _RENDERERS[result.command][form].split(":")
    return getattr(import_module(f"iou_cli.render.{module}"), function)(result)
