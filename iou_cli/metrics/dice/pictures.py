"""The charts and pictures of the Dice report."""

from collections.abc import Iterator

import numpy as np

from iou_cli.dataset.class_maps import ClassMaps
from iou_cli.limits import GALLERY_IMAGES
from iou_cli.metrics.dice.result import DiceResult
from iou_cli.metrics.dice.summary import describe_reason
from iou_cli.render import colours
from iou_cli.render.charts import Histogram
from iou_cli.render.document import Section, score
from iou_cli.render.gallery import Card, Gallery, Picture, overlay_url
from iou_cli.render.view import View

_KINDS = {"neither": colours.DARK, "missed": colours.SKY, "extra": colours.VERMILLION, "both": colours.LIGHT}


def picture_sections(result: DiceResult) -> Iterator[Section]:
    chart = Histogram("their own Dice", (each.dice for each in result.images))
    yield Section("spread", "Spread over cases", [chart], is_narrow=True)
    worst = result.worst_images(GALLERY_IMAGES)
    if worst and result.class_maps:
        yield Section("worst", "Worst cases", [Gallery(_card(result, result.class_maps, n) for n in worst)])


def _card(result: DiceResult, class_maps: ClassMaps, index: int) -> Card:
    case, ids = result.images[index], class_maps.labelled.ids
    labels = next(each.labels for each in result.classes if each.id == case.worst_class)
    is_member = np.array([*(each in labels for each in ids), False])
    true_classes, predicted_classes = class_maps.of_image(index).class_images()
    truth, pred = is_member[true_classes], is_member[predicted_classes] & (true_classes != len(ids))
    photo_fits = index in class_maps.photos and truth.ndim == 2
    view = View.of(truth != pred, None if photo_fits else truth | pred)
    truth, pred = view.shown(truth).astype(np.uint8), view.shown(pred).astype(np.uint8)
    photo, palette = class_maps.photo(index, truth.shape) if photo_fits else None, np.array(list(_KINDS.values()))
    panels = {"Truth": 3 * truth, "Prediction": 3 * pred, "Errors": truth + 2 * pred}
    pictures = [Picture(name, overlay_url(each, palette, photo, 0.6 * (each > 0))) for name, each in panels.items()]
    pictures[-1] = pictures[-1]._replace(legend=list(_KINDS.items())[1:])
    return Card(case.image, f"Dice {score(case.dice)}. {describe_reason(case, result)}{view.caption}", pictures)
