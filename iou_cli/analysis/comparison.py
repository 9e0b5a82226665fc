"""`iou compare`: is the change between two saved results more than test-set noise?"""

from dataclasses import asdict
from pathlib import Path
from typing import Any

from iou_cli.analysis import intervals
from iou_cli.analysis.bootstrap import Bootstrap
from iou_cli.arrays import Array
from iou_cli.errors import concerning
from iou_cli.execute import Executor, Progress
from iou_cli.labels.lists import PathLike
from iou_cli.metrics.saved import Saved, SavedAp, load_result, require_comparable
from iou_cli.results.compare import METRIC_NAMES, ClassChange, CompareResult, ImageChange

CAVEAT = (
    "The interval measures test-set noise, not training noise: another training seed can move the score further. "
    "It takes the images as independent, so it is too narrow for frames of one video or tiles of one scene."
)


def compare_files(
    old: PathLike,
    new: PathLike,
    *,
    seed: int = 0,
    resamples: int = 1000,
    confidence: float = 0.95,
    workers: int | None = None,
    progress: Progress | None = None,
) -> CompareResult:
    """Compare two JSON results of `iou miou` or of `iou ap`. The keywords are the flags of `iou compare`."""
    bootstrap, executor = Bootstrap(seed, resamples, confidence), Executor(workers, progress=progress)
    before, after = load_result(Path(old)), load_result(Path(new))
    require_comparable(before, after, old, new)
    reason, interval, scores = _why_no_interval(before, after), None, None
    if reason is None:
        rescorers = []
        for path, result in ((old, before), (new, after)):
            with concerning(path):
                rescorers.append(intervals.rescorer(result))
        scores = intervals.resample(rescorers, len(before.images), bootstrap, executor)
        means = [intervals.mean_over_classes(*pair) for pair in zip(scores, (before, after), strict=True)]
        interval = bootstrap.interval(means[1] - means[0])
    delta = _change(before.score, after.score)
    warnings = [] if reason else intervals.few_images_warning(len(before.images))
    if before.settings.get("min_score") != after.settings.get("min_score"):
        warnings.append("The results have different --min-score values. AP is unaffected, but each image's F1 is not.")
    outcome, verdict = _verdict(METRIC_NAMES[before.metric], delta, interval, confidence)
    return CompareResult(
        settings={"metric": before.metric, "image_metric": "f1" if before.metric == "ap" else "miou"}
        | asdict(bootstrap)
        | {"method": "paired percentile bootstrap over images"},
        warnings=warnings,
        inputs=[str(old), str(new)],
        old=before.score,
        new=after.score,
        delta=delta,
        interval=interval,
        interval_reason=reason,
        outcome=outcome,
        verdict=verdict,
        caveat=CAVEAT,
        classes=_class_changes(before, after, scores, bootstrap),
        images=_image_changes(before, after),
    )


def _change(old: float | None, new: float | None) -> float | None:
    return None if old is None or new is None else new - old


def _why_no_interval(old: Saved, new: Saved) -> str | None:
    if old.score is None or new.score is None:
        return f"The {'old' if old.score is None else 'new'} result's score is undefined."
    lacking = [name for name, each in (("old", old), ("new", new)) if isinstance(each, SavedAp) and not each.matches]
    if lacking:
        which = "Neither result holds its" if len(lacking) == 2 else f"The {lacking[0]} result does not hold its"
        return f"{which} matches. Run `iou ap` with --save-matches to get an interval."
    return intervals.ONE_IMAGE if len(old.images) < 2 else None


def _class_changes(old: Saved, new: Saved, scores: list[Array] | None, bootstrap: Bootstrap) -> list[ClassChange]:
    before, after = old.classes_by_key(), new.classes_by_key()
    columns: list[dict[Any, int]] = [{key: index for index, key in enumerate(side)} for side in (before, after)]
    changes = []
    for key, each in (before | after).items():
        then, now = (side[key].score if key in side else None for side in (before, after))
        interval = None
        if scores and then is not None and now is not None:
            interval = bootstrap.interval(scores[1][:, columns[1][key]] - scores[0][:, columns[0][key]])
        changes.append(ClassChange(each.id, each.name, then, now, _change(then, now), interval))
    return sorted(changes, key=lambda change: (change.id is None, change.id or 0))


def _image_changes(old: Saved, new: Saved) -> list[ImageChange]:
    pairs = zip(intervals.canonical_order(old), intervals.canonical_order(new), strict=True)
    changes = [
        ImageChange(now.image, then.score, now.score, _change(then.score, now.score))
        for then, now in ((old.images[a], new.images[b]) for a, b in pairs)
    ]
    return sorted(changes, key=lambda change: (change.delta is None, change.delta or 0, change.image or ""))


def _verdict(metric: str, delta: float | None, interval: list[float] | None, confidence: float) -> tuple[str, str]:
    if delta is None:
        return "unclear", f"{metric} is undefined in one of the results, so there is no change to judge."
    if delta == 0 and not any(interval or ()):
        return "unchanged", f"{metric} did not change."
    moved = f"{metric} {'rose' if delta > 0 else 'fell'} by {abs(delta):.4f}"
    if interval is None:
        return "unclear", f"{moved}, but without an interval that cannot be told from noise."
    span = f"{confidence * 100:g}% interval ({interval[0]:+.4f} to {interval[1]:+.4f})"
    if interval[1] < 0:
        return "worse", f"The new run is worse: {moved}, and the whole {span} lies below zero."
    if interval[0] > 0:
        return "better", f"The new run is better: {moved}, and the whole {span} lies above zero."
    return "unclear", f"No clear change: {moved}, but the {span} includes zero, so other images could reverse it."
