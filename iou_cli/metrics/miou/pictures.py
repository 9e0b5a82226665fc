"""The charts and pictures of the mIoU report."""

from collections.abc import Iterator

import numpy as np

from iou_cli.dataset.class_maps import ClassMaps
from iou_cli.limits import GALLERY_IMAGES
from iou_cli.metrics.miou.result import MiouResult
from iou_cli.metrics.miou.summary import describe_confusion
from iou_cli.render import colours
from iou_cli.render.charts import HeatMap, Histogram
from iou_cli.render.document import Section, cut_short, score
from iou_cli.render.gallery import Card, Gallery, Picture, overlay_url
from iou_cli.render.view import View

_HEAT_MAP_CLASSES = 160
_ERROR_KINDS = {
    "correct": colours.LIGHT,
    "main error": colours.VERMILLION,
    "others": colours.BLUE,
    "ignored": colours.BLACK,
}
_ERROR_OPACITIES = np.array([0.25, 0.9, 0.9, 0.7])


def heat_map_section(result: MiouResult) -> Section:
    matrix = result.confusion
    involved = matrix.sum(axis=0) + matrix.sum(axis=1)
    present = np.flatnonzero(involved)
    errors = (involved - 2 * matrix.diagonal())[present]
    shown = np.sort(present[np.argsort(-errors, kind="stable")[:_HEAT_MAP_CLASSES]])
    totals = np.array([result.classes[n].truth_pixels for n in shown], np.int64)
    chart = HeatMap([result.classes[n].name for n in shown], matrix[np.ix_(shown, shown)], totals)
    note = cut_short(len(shown), len(present), "classes, the most confused", "--confusion-csv FILE")
    return Section("confusion", "Confusion matrix", [chart, *note])


def spread_and_gallery(result: MiouResult) -> Iterator[Section]:
    chart = Histogram("their own mIoU", (each.miou for each in result.images))
    yield Section("spread", "Spread over images", [chart], is_narrow=True)
    worst = result.worst_images(GALLERY_IMAGES)
    if worst and result.class_maps:
        yield Section("worst", "Worst images", [Gallery(_card(result, result.class_maps, n) for n in worst)])


def _card(result: MiouResult, class_maps: ClassMaps, index: int) -> Card:
    image, void = result.images[index], len(result.classes)
    truth, pred = class_maps.of_image(index).class_images()
    view = View.of((truth != pred) & (truth != void))
    truth, pred = view.shown(truth), view.shown(pred)
    photo = class_maps.photo(index, truth.shape)
    position: dict[int | None, int] = {each.id: n for n, each in enumerate(result.classes)}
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
    if len(slots) < len(present):
        legend.append(("other classes", colours.GREY))
    if (truth == void).any() or (pred == void).any():
        legend.append(("ignored or unlabelled", colours.BLACK))
    assert image.main_error
    is_main = (truth == position[image.main_error.truth]) & (pred == position.get(image.main_error.predicted, void))
    kinds = np.select([truth == void, is_main, truth != pred], [3, 1, 2], 0).astype(np.uint8)
    errors = overlay_url(kinds, np.array(list(_ERROR_KINDS.values())), photo, _ERROR_OPACITIES[kinds])
    pictures = [
        Picture("Truth", overlay_url(slot_of[truth], palette, photo, np.array(0.6)), legend),
        Picture("Prediction", overlay_url(slot_of[pred], palette, photo, np.array(0.6))),
        Picture("Errors", errors, list(_ERROR_KINDS.items())),
    ]
    text = f"mIoU {score(image.miou)}: {describe_confusion(image.main_error, result)}"
    return Card(image.image, text + view.caption, pictures)
