"""Forms for other programs: COCO JSON, a YOLO folder, a .npy matrix, and NMS input in its own shape."""

import io
from typing import TYPE_CHECKING, Any

import numpy as np

from iou_cli.errors import InputError, counted
from iou_cli.files.image_names import without_extension
from iou_cli.geometry.boxes import from_corners
from iou_cli.render.document import printable
from iou_cli.render.json_text import json_bytes

if TYPE_CHECKING:
    from iou_cli.results.boxes import BoxesResult
    from iou_cli.results.nms import NmsResult
    from iou_cli.results.overlaps import ImageOverlaps, OverlapsResult


def coco(result: "BoxesResult") -> bytes:
    """Every id counts from 1, because pycocotools takes an annotation id of 0 for no match."""
    rows = np.flatnonzero(result.areas > 0)
    columns = (
        result.image + 1,
        result.category + 1,
        from_corners(result.corners, "xywh"),
        result.areas,
        result.crowd * 1,
    )
    annotations: list[dict[str, Any]] = [
        dict(zip(("id", "image_id", "category_id", "bbox", "area", "iscrowd"), values, strict=True))
        for values in zip(range(1, len(rows) + 1), *(column[rows].tolist() for column in columns), strict=True)
    ]
    if result.rles is not None:
        for annotation, row in zip(annotations, rows.tolist(), strict=True):
            annotation["segmentation"] = {
                "size": result.rles[row]["size"],
                "counts": result.rles[row]["counts"].decode(),
            }
    images = enumerate(zip(result.names, result.sizes, strict=True), 1)
    return json_bytes(
        {
            "info": {"description": "Boxes from masks"},
            "images": [{"id": n, "file_name": name, "width": w, "height": h} for n, (name, (w, h)) in images],
            "categories": [{"id": n, "name": name} for n, name in enumerate(result.categories, 1)],
            "annotations": annotations,
        }
    )


def yolo(result: "BoxesResult") -> dict[str, bytes]:
    rows = np.flatnonzero(result.areas > 0)
    fractions = from_corners(result.corners[rows], "cxcywh") / np.tile(result.sizes, 2)[result.image[rows]]
    lines: list[list[str]] = [[] for _ in result.names]
    for image, category, box in zip(
        result.image[rows].tolist(), result.category[rows].tolist(), fractions, strict=True
    ):
        lines[image].append(f"{category} {' '.join(np.format_float_positional(value, trim='0') for value in box)}\n")
    files = {"classes.txt": "".join(f"{printable(name)}\n" for name in result.categories).encode()}
    for name, own in zip(result.names, lines, strict=True):
        if (target := f"{without_extension(name)}.txt") in files:
            raise InputError(f"{name} would be written to {target}, which is taken. Rename it.")
        files[target] = "".join(own).encode()
    return files


def only_image(result: "OverlapsResult", form: str) -> "ImageOverlaps":
    if len(result.images) != 1:
        raise InputError(
            f"{form} holds one image, and there are {counted(len(result.images), 'image')}. Give --image NAME."
        )
    return result.images[0]


def npy(result: "OverlapsResult") -> bytes:
    if (matrix := only_image(result, "a .npy file").matrix) is None:
        raise InputError("--min-iou builds no matrix to save as .npy. Write .csv or .json, or drop --min-iou.")
    np.save(buffer := io.BytesIO(), matrix)
    return buffer.getvalue()


def own_shape(result: "NmsResult") -> bytes | dict[str, bytes]:
    return result.in_own_shape()
