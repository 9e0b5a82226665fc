"""`iou ap`."""

import msgspec

from iou_cli.errors import counted
from iou_cli.metrics.ap.result import ApResult, Errors
from iou_cli.render.document import CLASS_ROWS, Block, Detail, Line, Table, rest, score
from iou_cli.render.views.gates import with_gates

FIGURE_NAMES = {
    **{"ap": "AP", "ap50": "AP50", "ap75": "AP75", "ar1": "AR1", "ar10": "AR10", "ar100": "AR100"},
    **{f"{kind}_{size}": f"{kind.upper()} {size}" for kind in ("ap", "ar") for size in ("small", "medium", "large")},
}
ERROR_NAMES = {
    "localisation": ("poor localisation", "the right class, but too little overlap"),
    "wrong_class": ("wrong class", "enough overlap, with an object of another class"),
    "duplicate": ("duplicate", "on an object that a better detection found"),
    "background": ("background", "on no object"),
    "missed": ("missed", "an object with no detection near it"),
}
_PROTOCOLS = {"coco": "COCO", "voc": "Pascal VOC, all points", "voc07": "Pascal VOC, 11 points"}


def headline(result: ApResult) -> str:
    classes = counted(sum(each.truths > 0 for each in result.classes), "class")
    kind = "Mask AP" if result.settings["type"] == "mask" else "AP"
    return f"{kind} {score(result.ap)} over {classes} and {counted(len(result.images), 'image')}"


def conventions(result: ApResult) -> str:
    settings, thresholds = result.settings, result.settings["iou"]
    at = ", ".join(f"{each:g}" for each in thresholds)
    at = f"{thresholds[0]:g} to {thresholds[-1]:g} ({len(thresholds)} thresholds)" if len(thresholds) > 3 else at
    parts = [f"Protocol: {_PROTOCOLS[settings['protocol']]}", f"IoU {at}"] + ["inclusive pixels"] * settings[
        "inclusive"
    ]
    truth, pred = (
        own["format"]
        + f" as {own['box_format']}" * own["bare"]
        + (f", named by {own['fields']['names']}" if "names" in own["fields"] else "")
        for own in settings["inputs"]
    )
    labels = "one class" if settings["labels_joined_by"] == "none" else f"labels by {settings['labels_joined_by']}"
    joined = f"Images joined by {settings['images_joined_by']}, {labels}."
    return f"{'; '.join(parts)}. Truth: {truth}. Predictions: {pred}. {joined}"


def operating_title(result: ApResult) -> str:
    point = result.operating_point
    which = "all detections" if point.min_score is None else f"scores of at least {point.min_score:g}"
    return f"At IoU {point.iou:g}, with {which}"


def best_f1_advice(result: ApResult) -> str:
    point = result.operating_point
    return (
        "" if point.best_f1 is None else f"F1 is best, {score(point.best_f1)}, at --min-score {point.best_f1_score!r}."
    )


def describe(errors: Errors) -> str:
    counts = sorted(msgspec.structs.asdict(errors).items(), key=lambda item: -item[1])
    return ", ".join(f"{count:,} {ERROR_NAMES[kind][0]}" for kind, count in counts if count)


def view(result: ApResult, detail: Detail) -> list[Block]:
    point, figures = result.operating_point, list(result.figures().items())
    blocks: list[Block] = [Line(headline(result), "headline"), Line(conventions(result), "note")]
    if result.ap_reason:
        blocks.append(Line(result.ap_reason))
    elif len(figures) > 1:
        for half in (figures[:6], figures[6:]):
            blocks.append(Table([FIGURE_NAMES[key] for key, _ in half], "r" * 6, [[score(value) for _, value in half]]))
    seen = [each for each in result.classes if each.truths or each.detections]
    rows = [
        [
            *(each.name, score(each.ap), f"{each.truths:,}", f"{each.tp:,}", f"{each.fp:,}", f"{each.fn:,}"),
            *map(score, (each.precision, each.recall, each.f1, each.best_f1, each.best_f1_score)),
        ]
        for each in seen[:CLASS_ROWS]
    ]
    headers = ["class", "AP", "truths", "TP", "FP", "FN", "precision", "recall", "F1", "best F1", "at score"]
    blocks += [Table(headers, "l" + "r" * 10, rows), *rest(len(rows), len(seen), "classes")]
    totals = [f"{point.tp:,}", f"{point.fp:,}", f"{point.fn:,}"]
    totals += map(score, (point.precision, point.recall, point.f1, point.mean_iou))
    blocks += [
        Line(operating_title(result), "heading"),
        Table(["TP", "FP", "FN", "precision", "recall", "F1", "mean IoU of matches"], "r" * 7, [totals]),
        *[Line(best_f1_advice(result))] * (point.best_f1 is not None),
    ]
    errors = [[name, f"{getattr(point.errors, kind):,}", meaning] for kind, (name, meaning) in ERROR_NAMES.items()]
    blocks += [Line("Why it is not higher", "heading"), Table(["error", "count", "meaning"], "lrl", errors)]
    if worst := [result.images[n] for n in result.worst_images(detail.worst)]:
        images = [[each.image or "", score(each.f1), describe(each.errors)] for each in worst]
        blocks += [Line("Images with the most errors", "heading"), Table(["image", "F1", "errors"], "lrl", images)]
    return with_gates(blocks, result, detail)
