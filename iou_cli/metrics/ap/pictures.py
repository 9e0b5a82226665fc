"""What the AP report shows."""

from typing import Any

import numpy as np

from iou_cli.arrays import Array, defined_mean
from iou_cli.geometry.boxes import intersections
from iou_cli.metrics.ap import summary as view
from iou_cli.metrics.ap.result import ApResult, Match
from iou_cli.render.report.figures import IMAGE_BYTES, MOST_CLASSES, WORST_IMAGES, data_url, histogram
from iou_cli.render.views.gates import gates_verdict

_PHOTO_SIDE = 640
_VIEW_WIDTH, _LETTER_WIDTH, _LINE_HEIGHT = 600, 8, 16
_MOST_TRUTHS, _MOST_WRONG = 200, 30
_DRAWN = {"tp": "found", **{kind: name for kind, (name, _) in view.ERROR_NAMES.items()}}


def context(result: ApResult) -> dict[str, Any]:
    cards, size = [], 0
    for image in result.worst_images(WORST_IMAGES):
        card = _card(result, image)
        if (size := size + len(card["photo"] or "")) > IMAGE_BYTES:
            break
        cards.append(card)
    point, curves = result.operating_point, []
    if result.precision_curves is not None and result.ap is not None:
        curves = [("mean of all classes", _points(defined_mean(result.precision_curves, axis=0)))]
        scored = [(n, each) for n, each in enumerate(result.classes) if each.ap is not None][:MOST_CLASSES]
        curves += [(each.name, _points(result.precision_curves[n])) for n, each in scored]
    seen = [each for each in result.classes if each.truths or each.detections]
    errors = [(name, meaning, getattr(point.errors, kind)) for kind, (name, meaning) in view.ERROR_NAMES.items()]
    figures = [(view.FIGURE_NAMES[key], value) for key, value in result.figures().items() if key != "ap"]
    return {
        "title": view.headline(result),
        "conventions": view.conventions(result),
        "gates_verdict": gates_verdict(result),
        "figures": figures,
        "operating_title": view.operating_title(result),
        "advice": view.best_f1_advice(result),
        "errors": errors,
        "most_errors": max(1, *(count for _, _, count in errors)),
        "classes": seen[:MOST_CLASSES],
        "seen_classes": len(seen),
        "curves": curves,
        "spread": histogram(each.f1 for each in result.images),
        "cards": cards,
    }


def _points(precision: Array) -> str:
    """A polyline in a 100 x 100 box. Only the ends of a level stretch need a point."""
    y = np.round(100 - 100 * precision, 1)
    needed = np.r_[True, (y[1:-1] != y[:-2]) | (y[1:-1] != y[2:]), True]
    return " ".join(f"{x},{y[x]:g}" for x in np.flatnonzero(needed))


def _card(result: ApResult, index: int) -> dict[str, Any]:
    matches = [match for match in result.list_matches(index) if match.outcome in (*_DRAWN, "mismatched")]
    truths = [match for match in matches if match.outcome in ("tp", "missed", "mismatched")]
    wrong = sorted((each for each in matches if each.pred_box and each.outcome != "tp"), key=lambda m: -(m.score or 0))
    shapes = [_shape(match, is_truth=True) for match in truths[:_MOST_TRUTHS]]
    hits = [match for match in truths[:_MOST_TRUTHS] if match.outcome == "tp"]
    shapes += [_shape(match, is_truth=False) for match in (*hits, *reversed(wrong[:_MOST_WRONG]))]
    size, photo = result.backdrop(index, _PHOTO_SIDE)
    width, height = size or (max(shape["box"][axis] for shape in shapes) * 1.05 for axis in (2, 3))
    shape_of_view = (photo.shape[1], photo.shape[0]) if photo is not None else (width, height)
    view_height = _VIEW_WIDTH * min(max(shape_of_view[1] / max(shape_of_view[0], 1e-9), 0.1), 3)
    for shape in shapes:
        shape["box"] = np.round(
            np.divide(shape["box"], [width or 1, height or 1] * 2) * ([_VIEW_WIDTH, view_height] * 2), 1
        )
    return {
        "image": result.images[index],
        "reason": view.describe(result.images[index].errors),
        "height": round(view_height, 1),
        "photo": None if photo is None else data_url(photo),
        "shapes": shapes,
        "labels": _place_labels(shapes, view_height),
        "left_out": len(truths[_MOST_TRUTHS:]) + len(wrong[_MOST_WRONG:]),
    }


def _place_labels(shapes: list[dict[str, Any]], height: float) -> list[tuple[float, float, dict[str, Any]]]:
    """Above its box, or else below it. A label without room is left to the box's tooltip."""
    labels, taken = [], np.zeros((0, 4))
    for shape in sorted(shapes, key=lambda shape: shape["kind"] == "missed")[::-1]:
        width = _LETTER_WIDTH * len(shape["text"])
        x = max(2, min(shape["box"][0], _VIEW_WIDTH - width))
        for y in (shape["box"][1] - 4, shape["box"][3] + _LINE_HEIGHT - 2) if shape["labelled"] else ():
            frame = np.array([x, y - _LINE_HEIGHT, x + width, y])
            if _LINE_HEIGHT - 4 <= y <= height and not intersections(taken, frame).any():
                labels.append((round(x, 1), round(y, 1), shape))
                taken = np.vstack([taken, frame])
                break
    return labels


def _shape(match: Match, is_truth: bool) -> dict[str, Any]:
    if is_truth:
        missed = match.outcome == "missed"
        text = f"missed {match.truth_label}" if missed else f"truth: {match.truth_label}"
        return {"box": match.truth_box, "kind": "missed" if missed else "truth", "text": text, "labelled": missed}
    scored = f"{match.label}" if match.score is None else f"{match.label} {match.score:.2f}"
    hit = match.outcome == "tp"
    text = f"{scored}: {_DRAWN[match.outcome]}"
    return {"box": match.pred_box, "kind": "hit" if hit else "wrong", "text": text, "labelled": not hit}
