"""One image's boxes or masks with their intersections, as a PNG."""

import io
from typing import Any

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from iou_cli.arrays import Array
from iou_cli.geometry.boxes import intersections
from iou_cli.geometry.instances import Instances
from iou_cli.geometry.pairs import Pairs
from iou_cli.render import colours
from iou_cli.render.document import printable
from iou_cli.render.exports import only_image
from iou_cli.render.views.overlaps import METRIC_NAMES
from iou_cli.results.overlaps import ImageOverlaps, OverlapsResult

_SIDE, _MARGIN, _HEADER = 900, 24, 64
_MOST_LABELS = 60
# Nothing, A, B, both, and both where they are the pair whose value is shown.
_FILLS = np.array([colours.WHITE, (190, 222, 243), (250, 222, 170), (228, 229, 232), (165, 169, 177)], np.uint8)
_EDGES = (colours.BLUE, colours.VERMILLION)


def png(result: OverlapsResult) -> bytes:
    image = only_image(result, "a picture")
    a, b = image.objects()
    boxes = [side.boxes().astype(float) if isinstance(side, Instances) else side for side in (a, b)]
    if isinstance(a, Instances):
        origin, extent = np.zeros(2), np.array(a.shape[::-1], float)
    else:
        points = np.concatenate([*boxes, np.zeros((0 if len(a) + len(b) else 1, 4))]).reshape(-1, 2)
        origin, extent = points.min(axis=0), np.ptp(points, axis=0)
    scale = _SIDE / (extent.max() or 1)
    width, height = np.maximum(np.rint(extent * scale), 1).astype(int).tolist()
    boxes = [np.rint((side - np.tile(origin, 2)) * scale).astype(int) for side in boxes]
    owners = [_owners(side, own, (height, width)) for side, own in zip((a, b), boxes, strict=True)]
    pixels = _FILLS[(owners[0] > 0) + 2 * (owners[1] > 0)]
    pairs = image.best if image.matches is None else image.matches
    if isinstance(a, Instances):
        partner = np.full(len(image.rows) + 1, -1)
        partner[pairs.rows + 1] = pairs.columns + 1
        pixels[partner[owners[0]] == owners[1]] = _FILLS[-1]
        for owner, colour in zip(owners, _EDGES, strict=True):
            pixels[_outline(owner)] = colour
    else:
        for first, second in zip(boxes[0][pairs.rows], boxes[1][pairs.columns], strict=True):
            (x1, y1), (x2, y2) = np.maximum(first[:2], second[:2]), np.minimum(first[2:], second[2:])
            pixels[y1:y2, x1:x2] = _FILLS[-1]
    canvas = Image.new("RGB", (max(width, 560) + 2 * _MARGIN, height + _HEADER + _MARGIN), colours.WHITE)
    canvas.paste(Image.fromarray(pixels), (_MARGIN, _HEADER))
    draw, font = ImageDraw.Draw(canvas), ImageFont.load_default(15)
    placed = [side + (_MARGIN, _HEADER) * 2 for side in boxes]
    if isinstance(a, Instances):
        draw.rectangle((_MARGIN - 1, _HEADER - 1, _MARGIN + width, _HEADER + height), outline=colours.GREY)
    else:
        for side, colour in zip(placed, _EDGES, strict=True):
            for box in side.tolist():
                draw.rectangle(box, outline=colour, width=2)
    _label_overlaps(draw, font, pairs, placed)
    _legend(draw, font, image, METRIC_NAMES[result.settings["metric"]])
    canvas.save(buffer := io.BytesIO(), "PNG")
    return buffer.getvalue()


def _owners(side: Array | Instances, boxes: Array, shape: tuple[int, int]) -> Array:
    """For each pixel of the picture, one more than the object that covers it, or 0."""
    owners = np.zeros(shape, np.int64)
    if not isinstance(side, Instances):
        for x1, y1, x2, y2 in boxes.tolist():
            owners[y1:y2, x1:x2] = 1
        return owners
    rows, columns = ((2 * np.arange(new) + 1) * old // (2 * new) for old, new in zip(side.shape, shape, strict=True))
    edges = np.stack(
        [*np.searchsorted(rows, [side.row, side.row + 1]), *np.searchsorted(columns, [side.left, side.right])]
    )
    visible = (edges[0] < edges[1]) & (edges[2] < edges[3])
    for (y1, y2, x1, x2), owner in zip(edges.T[visible].tolist(), side.owner[visible].tolist(), strict=True):
        owners[y1:y2, x1:x2] = owner + 1
    return owners


def _outline(owners: Array) -> Array:
    padded = np.pad(owners, 2)
    neighbours = (padded[:-4, 2:-2], padded[4:, 2:-2], padded[2:-2, :-4], padded[2:-2, 4:])
    return (owners > 0) & np.any([owners != each for each in neighbours], axis=0)


def _label_overlaps(draw: ImageDraw.ImageDraw, font: Any, pairs: Pairs, boxes: list[Array]) -> None:
    """The best overlaps get their value, as long as there is room for it."""
    taken = np.zeros((0, 4))
    for index in np.argsort(-pairs.values, kind="stable")[: _MOST_LABELS * 5].tolist():
        a, b = boxes[0][pairs.rows[index]], boxes[1][pairs.columns[index]]
        if not pairs.values[index] or not intersections(a, b) or len(taken) == _MOST_LABELS:
            continue
        centre = tuple(((np.maximum(a[:2], b[:2]) + np.minimum(a[2:], b[2:])) / 2).tolist())
        text = f"{pairs.values[index]:.2f}"
        frame = np.add(draw.textbbox(centre, text, font, anchor="mm"), (-3, -3, 3, 3))
        if not intersections(taken, frame).any():
            draw.rectangle(frame.tolist(), fill=colours.WHITE)
            draw.text(centre, text, colours.BLACK, font, anchor="mm")
            taken = np.vstack([taken, frame])


def _legend(draw: ImageDraw.ImageDraw, font: Any, image: ImageOverlaps, metric: str) -> None:
    which = "match's" if image.matches is not None else "A object's best"
    title = f"{printable(image.image)}: each" if image.image else "Each"
    draw.text((_MARGIN, 8), f"{title} {which} {metric}", colours.BLACK, font)
    entries = (f"A ({len(image.rows)})", f"B ({len(image.columns)})", "other overlap", "scored overlap")
    for index, (text, edge) in enumerate(zip(entries, (*_EDGES, colours.GREY, colours.DARK), strict=True)):
        x = _MARGIN + 140 * index
        draw.rectangle((x, 34, x + 16, 50), tuple(_FILLS[index + 1].tolist()), edge, 2)
        draw.text((x + 24, 42), text, colours.BLACK, font, anchor="lm")
