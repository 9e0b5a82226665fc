"""`iou compare`."""

from iou_cli.render.document import CLASS_ROWS, Block, Detail, Line, Table, rest, score, span
from iou_cli.results.compare import METRIC_NAMES, CompareResult


def headline(result: CompareResult) -> str:
    change = f"{score(result.old)} to {score(result.new)} ({score(result.delta, signed=True)})"
    return f"{METRIC_NAMES[result.settings['metric']]} went from {change}"


def direction(interval: list[float] | None) -> str:
    return "" if not interval else "worse" if interval[1] < 0 else "better" if interval[0] > 0 else ""


def method(result: CompareResult) -> str:
    draws = f"{result.settings['resamples']:,} paired redraws of the {len(result.images):,} images"
    return result.interval_reason or f"From {draws}, seed {result.settings['seed']}. {result.caveat}"


def view(result: CompareResult, detail: Detail) -> list[Block]:
    changed = sorted((c for c in result.classes if c.old is not None or c.new is not None), key=lambda c: c.delta or 0)
    width = 6 if result.interval else 4
    rows = [
        [c.name, score(c.old), score(c.new), score(c.delta, True), span(c.interval, True), direction(c.interval)][
            :width
        ]
        for c in changed[:CLASS_ROWS]
    ]
    headers = ["class", "old", "new", "change", f"{result.settings['confidence'] * 100:g}% interval", "verdict"]
    blocks: list[Block] = [
        Line(headline(result), "headline"),
        Line(result.verdict),
        Table(headers[:width], "lrrrrl"[:width], rows),
        *rest(len(rows), len(changed), "classes"),
    ]
    metric = METRIC_NAMES[result.settings["image_metric"]]
    for title, images in zip(("fell", "rose"), result.most_changed(detail.worst), strict=True):
        if images:
            rows = [[each.image or "", score(each.old), score(each.new), score(each.delta, True)] for each in images]
            blocks.append(Line(f"Images that {title} most", "heading"))
            blocks.append(Table(["image", f"old {metric}", f"new {metric}", "change"], "lrrr", rows))
    return [*blocks, Line(method(result), "note")]
