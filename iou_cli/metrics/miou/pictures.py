"""What the mIoU report shows."""

from typing import Any

import numpy as np

from iou_cli.arrays import Array, ratio
from iou_cli.metrics.miou import summary as view
from iou_cli.metrics.miou.result import MiouResult
from iou_cli.render import colours
from iou_cli.render.report.figures import IMAGE_BYTES, MOST_CLASSES, WORST_IMAGES, data_url, histogram
from iou_cli.render.views.gates import gates_verdict

_HEAT_MAP_CLASSES = 160
_THUMBNAIL_SIDE = 480
# The lower edges of the heat map's shades, as shares of a true class. Small leaks matter, so they are not linear.
_SHADES = (0.001, 0.01, 0.05, 0.2, 0.5)
_ERROR_COLOURS = np.array([colours.LIGHT, colours.VERMILLION, colours.BLUE, colours.BLACK])
_ERROR_LEGEND = ("correct", "main error", "others", "ignored")


def context(result: MiouResult) -> dict[str, Any]:
    figures, cards, size = result.figures(), [], 0
    for image in result.worst_images(WORST_IMAGES) if result.thumbnails else ():
        card = _card(result, image)
        if (size := size + sum(map(len, card["pictures"]))) > IMAGE_BYTES:
            break
        cards.append(card)
    return {
        "title": view.headline(result),
        "conventions": view.conventions(result),
        "gates_verdict": gates_verdict(result),
        "figures": [(name, figures[key]) for key, name in view.FIGURE_NAMES.items() if key in figures],
        "classes": result.classes[:MOST_CLASSES],
        "confusions": [view.describe(each, result) for each in result.largest_confusions[:5]],
        "heat": _heat_map(result),
        "shades": _SHADES,
        "spread": histogram(each.miou for each in result.images),
        "cards": cards,
        "error_legend": list(zip(_ERROR_LEGEND, map(tuple, _ERROR_COLOURS.tolist()), strict=True)),
    }


def _heat_map(result: MiouResult) -> dict[str, Any]:
    matrix = result.confusion
    present = np.flatnonzero(matrix.sum(axis=0) + matrix.sum(axis=1))
    errors = (matrix.sum(axis=0) + matrix.sum(axis=1) - 2 * matrix.diagonal())[present]
    shown = np.sort(present[np.argsort(-errors, kind="stable")[:_HEAT_MAP_CLASSES]])
    totals = np.array([result.classes[n].truth_pixels for n in shown], np.int64)
    pixels = matrix[np.ix_(shown, shown)]
    shares = ratio(pixels, totals[:, None], 0)
    cells = zip(np.searchsorted(_SHADES, shares, side="right").tolist(), shares.tolist(), pixels.tolist(), strict=True)
    names = [result.classes[n].name for n in shown]
    rows = [(name, list(zip(*row, strict=True))) for name, row in zip(names, cells, strict=True)]
    return {"names": names, "rows": rows, "present": len(present)}


def _card(result: MiouResult, index: int) -> dict[str, Any]:
    assert result.thumbnails
    image, void = result.images[index], len(result.classes)
    truth, pred, photo = result.thumbnails(index, _THUMBNAIL_SIDE)
    position = {each.id: n for n, each in enumerate(result.classes)}
    present = [position[each] for each in image.classes]
    if void <= len(colours.CLASSES):
        slots = {n: n for n in present}
    else:  # too many classes to tell apart by colour, so each image colours those with the most errors
        ranked = sorted(zip(present, image.fp, image.fn, strict=True), key=lambda row: -row[1] - row[2])
        slots = {n: slot for slot, (n, _, _) in enumerate(ranked[: len(colours.CLASSES) - 1], 1)}
    palette = np.array([*colours.CLASSES, colours.GREY, colours.BLACK])
    slot_of = np.full(void + 1, len(palette) - 2, np.uint8)
    slot_of[list(slots)], slot_of[void] = list(slots.values()), len(palette) - 1
    legend = [(result.classes[n].name, colours.CLASSES[slot]) for n, slot in slots.items()]
    legend += [("other classes", colours.GREY)] * (len(slots) < len(present))
    legend += [("ignored or unlabelled", colours.BLACK)] * bool((truth == void).any() or (pred == void).any())
    assert image.main_error
    is_main = (truth == position[image.main_error.truth]) & (pred == position.get(image.main_error.predicted, void))  # type: ignore[arg-type]
    kinds = np.select([truth == void, is_main, truth != pred], [3, 1, 2], 0).astype(np.uint8)
    return {
        "image": image,
        "reason": view.describe(image.main_error, result),
        "legend": legend,
        "pictures": [
            _picture(slot_of[truth], palette, photo, np.array(0.6)),
            _picture(slot_of[pred], palette, photo, np.array(0.6)),
            _picture(kinds, _ERROR_COLOURS, photo, np.array([0.25, 0.9, 0.9, 0.7])[kinds]),
        ],
    }


def _picture(indices: Array, palette: Array, photo: Array | None, opacity: Array) -> str:
    if photo is None:
        return data_url(indices, palette)
    # A grey photograph leaves the colours their meaning.
    under, opacity = photo.mean(axis=2, keepdims=True), opacity[..., None]
    return data_url((palette[indices] * opacity + under * (1 - opacity)).astype(np.uint8))
