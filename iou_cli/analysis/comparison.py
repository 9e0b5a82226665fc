"""`iou compare`: is the change between two saved results more than test-set noise?"""

from pathlib import Path

from iou_cli.analysis.changes import ClassChange, CompareResult, ImageChange, direction_of
from iou_cli.analysis.intervals import (
    ONE_IMAGE,
    canonical_order,
    few_images_warning,
    mean_over_classes,
    percentile_interval,
    resample,
    summariser_of,
)
from iou_cli.analysis.saved import Saved, load_result, require_comparable
from iou_cli.arrays import Array
from iou_cli.errors import concerning
from iou_cli.execute import Executor
from iou_cli.metrics.base import Figure
from iou_cli.options.scoring import BootstrapOptions, CompareOptions
from iou_cli.render.document import span


def compare_results(options: CompareOptions) -> CompareResult:
    old, new = load_result(Path(options.old)), load_result(Path(options.new))
    require_comparable(old, new, options.old, options.new)
    metric, reason, interval, scores = old.metric, _why_no_interval(old, new), None, None
    if reason is None:
        summarisers = []
        for path, result in ((options.old, old), (options.new, new)):
            with concerning(path):
                summarisers.append(summariser_of(result))
        scores = resample(summarisers, len(old.images), options, Executor.of(options))
        changes = mean_over_classes(scores[1], new) - mean_over_classes(scores[0], old)
        interval = percentile_interval(changes, options.confidence)
    delta = _change(old.score, new.score)
    warnings = [] if reason else few_images_warning(len(old.images))
    outcome, verdict = _verdict(metric.headline, delta, interval, options.confidence)
    return CompareResult(
        settings={"metric": metric.name, "image_metric": metric.image_figure.key}
        | options.settings(BootstrapOptions)
        | {"method": "paired percentile bootstrap over images"},
        warnings=warnings + metric.comparison_warnings(old.settings, new.settings),
        inputs=[str(options.old), str(options.new)],
        metric=metric,
        old=old.score,
        new=new.score,
        delta=delta,
        interval=interval,
        interval_reason=reason,
        outcome=outcome,
        verdict=verdict,
        classes=_class_changes(old, new, scores, options.confidence),
        images=_image_changes(old, new),
    )


def _change(old: float | None, new: float | None) -> float | None:
    return None if old is None or new is None else new - old


def _why_no_interval(old: Saved, new: Saved) -> str | None:
    if old.score is None or new.score is None:
        return f"The {'old' if old.score is None else 'new'} result's score is undefined."
    for_old, for_new = (each.metric.why_no_statistics(each.document) for each in (old, new))
    if for_old and for_new:
        return f"Neither result holds what an interval needs. {for_old}"
    if for_old or for_new:
        return f"The {'old' if for_old else 'new'} result does not hold what an interval needs. {for_old or for_new}"
    return ONE_IMAGE if len(old.images) < 2 else None


def _class_changes(old: Saved, new: Saved, scores: list[Array] | None, confidence: float) -> list[ClassChange]:
    before, after = old.classes_by_identity(), new.classes_by_identity()
    columns: list[dict[object, int]] = [{key: index for index, key in enumerate(side)} for side in (before, after)]
    changes = []
    for key, each in (before | after).items():
        then, now = (side[key].score if key in side else None for side in (before, after))
        interval = None
        if scores and then is not None and now is not None:
            interval = percentile_interval(scores[1][:, columns[1][key]] - scores[0][:, columns[0][key]], confidence)
        changes.append(ClassChange(each.id, each.name, then, now, _change(then, now), interval))
    return sorted(changes, key=lambda change: (change.id is None, change.id or 0))


def _image_changes(old: Saved, new: Saved) -> list[ImageChange]:
    pairs = zip(canonical_order(old), canonical_order(new), strict=True)
    changes = [
        ImageChange(now.image, then.score, now.score, _change(then.score, now.score))
        for then, now in ((old.images[a], new.images[b]) for a, b in pairs)
    ]
    gain = old.metric.image_figure.gain
    return sorted(changes, key=lambda change: (change.delta is None, gain(change.delta or 0), change.image or ""))


def _verdict(figure: Figure, delta: float | None, interval: list[float] | None, confidence: float) -> tuple[str, str]:
    if delta is None:
        return "unclear", f"{figure.title} is undefined in one of the results, so there is no change to judge."
    if delta == 0 and not any(interval or ()):
        return "unchanged", f"{figure.title} did not change."
    moved = f"{figure.title} {'rose' if delta > 0 else 'fell'} by {figure.with_unit(f'{abs(delta):.4f}')}"
    if interval is None:
        return "unclear", f"{moved}, but without an interval that cannot be told from noise."
    shown = f"{confidence * 100:g}% interval ({span(interval, signed=True)})"
    outcome = direction_of(interval, figure)
    if not outcome:
        return "unclear", f"No clear change: {moved}, but the {shown} includes zero, so other images could reverse it."
    side = "above" if interval[0] > 0 else "below"
    return outcome, f"The new run is {outcome}: {moved}, and the whole {shown} lies {side} zero."
