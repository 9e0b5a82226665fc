"""`iou overlaps`."""

from itertools import islice
from typing import TYPE_CHECKING

from iou_cli.errors import counted
from iou_cli.render.document import Block, Detail, Line, Table, rest, score

if TYPE_CHECKING:
    from iou_cli.results.overlaps import ImageOverlaps, OverlapsResult

METRIC_NAMES = {"iou": "IoU", "giou": "GIoU", "diou": "DIoU", "ciou": "CIoU", "ioa": "IoA", "dice": "Dice"}
_MATRICES, _COLUMNS = 3, 10


def lone_number(value: float) -> list[Block]:
    return [Line(f"{round(value, 6) + 0.0:.6f}")]


def view(result: "OverlapsResult", detail: Detail) -> list[Block]:
    settings, images, metric = result.settings, result.images, METRIC_NAMES[result.settings["metric"]]
    if all(side["format"] == "typed" for side in settings["inputs"]):
        return lone_number(images[0].best.values[0])
    rows, columns = sum(len(each.rows) for each in images), sum(len(each.columns) for each in images)
    things = "box" if settings["compared"] == "boxes" else "mask"
    where = f" in {counted(len(images), 'image')}" if len(images) > 1 else ""
    blocks: list[Block] = [Line(f"{metric} of {counted(rows, things)} (A) against {columns:,} (B){where}", "headline")]
    if bare := [
        f"{side} as {own['box_format']}" for side, own in zip("AB", settings["inputs"], strict=True) if own.get("bare")
    ]:
        blocks.append(Line(f"The numbers were read: {', '.join(bare)}.", "note"))
    if settings["min_iou"] is not None:
        blocks += _pairs(images, "pairs", f"with {metric} of at least {settings['min_iou']:g}", metric, detail)
    elif detail.rows is None or len(images) <= _MATRICES:
        blocks += [block for image in images for block in _matrix(image, detail)]
    else:
        blocks += _by_image(images, metric, detail.rows)
    if settings["match"]:
        blocks += _pairs(images, "matches", f"({settings['match']}, one to one)", metric, detail)
    return blocks


def _matrix(image: "ImageOverlaps", detail: Detail) -> list[Block]:
    assert image.matrix is not None
    heading = [Line(image.image, "heading")] if image.image is not None else []
    if not image.matrix.size:
        return [*heading, Line(f"A has {counted(len(image.rows), 'object')} here, and B has {len(image.columns):,}.")]
    shown = image.matrix[: detail.rows, : detail.rows and _COLUMNS]
    rows = [
        [str(name), *map(score, values), score(best), str(image.columns[column]) if best else ""]
        for name, values, best, column in zip(
            image.rows, shown.tolist(), image.best.values, image.best.columns, strict=False
        )
    ]
    headers = ["A \\ B", *map(str, image.columns[: shown.shape[1]]), "best", "with"]
    return [
        *heading,
        Table(headers, "l" + "r" * (len(headers) - 1), rows),
        *rest(shown.size, image.matrix.size, "cells"),
    ]


def _by_image(images: "list[ImageOverlaps]", metric: str, most: int) -> list[Block]:
    rows = [
        [
            each.image or "",
            str(len(each.rows)),
            str(len(each.columns)),
            score(each.best.values.mean() if each.best else None),
        ]
        for each in images[:most]
    ]
    return [
        Table(["image", "A", "B", f"mean best {metric}"], "lrrr", rows),
        *rest(len(rows), len(images), "images"),
        Line("--image NAME shows one image's matrix; --json and --format csv hold every cell.", "note"),
    ]


def _pairs(images: "list[ImageOverlaps]", field: str, title: str, metric: str, detail: Detail) -> list[Block]:
    found = [(image, getattr(image, field)) for image in images]
    every = (
        [image.image or "", str(image.rows[row]), str(image.columns[column]), score(value)]
        for image, pairs in found
        for row, column, value in zip(pairs.rows, pairs.columns, pairs.values, strict=True)
    )
    first = 0 if any(image.image is not None for image in images) else 1
    rows, total = [row[first:] for row in islice(every, detail.rows)], sum(len(pairs) for _, pairs in found)
    heading = Line(f"{counted(total, 'pair' if field == 'pairs' else 'match')} {title}", "heading")
    table = Table(["image", "A", "B", metric][first:], "lrrr"[first:], rows)
    return [heading, table, *rest(len(rows), total, field)] if rows else [heading]
