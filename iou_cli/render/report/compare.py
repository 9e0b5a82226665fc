"""What the comparison report shows."""

from typing import Any

from iou_cli.render.report.figures import MOST_CLASSES, WORST_IMAGES, histogram
from iou_cli.render.views import compare as view
from iou_cli.results.compare import METRIC_NAMES, ClassChange, CompareResult


def context(result: CompareResult) -> dict[str, Any]:
    changed = sorted((each for each in result.classes if each.delta is not None), key=lambda each: each.delta or 0)
    rows = [
        ClassChange(None, "overall", result.old, result.new, result.delta, result.interval),
        *changed[:MOST_CLASSES],
    ]
    reach = max(abs(value or 0) for row in rows for value in (row.delta, *(row.interval or ()))) or 1
    image_reach = max((abs(each.delta or 0) for each in result.images), default=0) or 1
    return {
        "title": view.headline(result),
        "conventions": view.method(result),
        "rows": [(row, view.direction(row.interval)) for row in rows],
        "changed_classes": len(changed),
        "reach": reach * 1.05,
        "image_metric": METRIC_NAMES[result.settings["image_metric"]],
        "spread": histogram((each.delta for each in result.images), -image_reach, image_reach),
        "most_changed": zip(("fell", "rose"), result.most_changed(WORST_IMAGES), strict=True),
    }
