"""`iou ap`: average precision of detections or instance masks, from any two sources."""

import math
from collections.abc import Iterable
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from iou_cli.analysis.gates import FailUnder, Gates
from iou_cli.dataset.diagnoses import label_warning
from iou_cli.dataset.mask_sources import BoxFinder
from iou_cli.dataset.photos import list_photos
from iou_cli.dataset.two_sources import box_options, read_sources
from iou_cli.errors import InputError, counted, quoted, require_choice
from iou_cli.execute import Executor, Progress
from iou_cli.formats.masks.reader import MaskOptions
from iou_cli.jobs.two_inputs import PerInput, for_each_input
from iou_cli.labels.lists import ClassesOption, LabelsOption, PathLike
from iou_cli.labels.reading import files_among, object_rules
from iou_cli.limits import MAX_PIXELS
from iou_cli.measure import fingerprints
from iou_cli.measure import operating_point as op
from iou_cli.measure.matching import COCO_CAPS, COCO_THRESHOLDS, PROTOCOLS, Matcher, lowest_overlap
from iou_cli.metrics.ap.details import backdrop, class_titles, list_matches
from iou_cli.metrics.ap.inputs import UNKNOWN_IMAGES, ApInputs
from iou_cli.metrics.ap.result import ApResult, ClassAp, ImageAp, OperatingPoint
from iou_cli.metrics.ap.scores import AveragePrecision, Protocol, best_f1_scores, tallies

_NO_SCORES = "The predictions have no scores, so they cannot be ranked and AP is undefined. See the operating point."
_NO_TRUTH = "The truth holds no object that counts, so AP is undefined."


def ap_from_files(
    truth: PathLike,
    pred: PathLike,
    *,
    protocol: str = "coco",
    type: str = "box",
    iou: float | str | Iterable[float | str] = (),
    max_detections: int | None = None,
    min_score: float | None = None,
    class_agnostic: bool = False,
    inclusive: bool | None = None,
    unknown_images: str = "error",
    names: PerInput[ClassesOption] = None,
    images: PathLike | None = None,
    box_format: PerInput[str] = None,
    columns: PerInput[str] = None,
    coordinates: PerInput[str] = None,
    encoding: PerInput[str] = None,
    stack: bool = False,
    dataset: str | None = None,
    components: bool = False,
    connectivity: int = 8,
    ignore: LabelsOption = (),
    expand_palette: bool = False,
    binary: bool = False,
    cutoff: PerInput[float] = None,
    instance_axis: PerInput[str] = None,
    max_pixels: int = MAX_PIXELS,
    save_matches: bool = False,
    fail_under: FailUnder = (),
    baseline: PathLike | None = None,
    max_drop: float | None = None,
    max_class_drop: float | None = None,
    workers: int | None = None,
    progress: Progress | None = None,
) -> ApResult:
    """Score predictions against truth. The keywords are the flags of `iou ap`."""
    require_choice("--type", type, ("box", "mask"))
    require_choice("--unknown-images", unknown_images, UNKNOWN_IMAGES)
    if min_score is not None and not math.isfinite(min_score):
        raise InputError("--min-score must be a finite number.")
    rules, gates = _protocol(protocol, iou, max_detections), Gates.of(fail_under, baseline, max_drop, max_class_drop)
    with_masks = type == "mask"
    inclusive = not with_masks and (protocol != "coco" if inclusive is None else inclusive)
    mask_rules = [
        object_rules(
            MaskOptions(level, expand_palette, axis, max_pixels),
            binary=binary,
            ignore=ignore,
            components=components,
            connectivity=connectivity,
            dataset=dataset,
        )
        for level, axis in zip(
            for_each_input(cutoff, "--cutoff"), for_each_input(instance_axis, "--instance-axis"), strict=True
        )
    ]
    photos = [] if images is None else list_photos(Path(images))
    tables = read_sources(
        (truth, pred),
        box_options(box_format, columns, coordinates, encoding, names, with_masks),
        [BoxFinder(each, with_masks) for each in mask_rules],
        "subfolders" if stack else None,
        Executor(workers, progress=progress),
    )
    inputs = ApInputs(
        tables,
        photos,
        with_masks=with_masks,
        inclusive=inclusive,
        class_agnostic=class_agnostic,
        unknown_images=unknown_images,
    )
    settings: dict[str, Any] = {
        "protocol": protocol,
        "type": type,
        "iou": [round(each, 10) for each in rules.thresholds],
        "max_detections": None if rules.cap == math.inf else rules.cap,
        "min_score": min_score,
        "inclusive": inclusive and inputs.has_sizes,
        "difficult": "counted" if protocol == "coco" else "ignored",
        "class_agnostic": inputs.labels_joined_by == "none" and len(tables[0].labels) > 1,
        "unknown_images": unknown_images,
        "images_joined_by": inputs.images_joined_by,
        "labels_joined_by": inputs.labels_joined_by,
        "inputs": [table.settings() for table in tables],
    }
    if any(table.format == "masks" for table in tables):
        settings["masks"] = [each.settings() | {"stack": stack} for each in mask_rules]
    read = [*tables[0].files, *tables[1].files, *(photo.path for photo in photos)]
    read += files_among(*for_each_input(names, "--names"), baseline and Path(baseline))
    return gates.applied_to(_score(inputs, rules, min_score, save_matches, settings, read))


def _protocol(name: str, iou: float | str | Iterable[float | str], cap: int | None) -> Protocol:
    require_choice("--protocol", name, PROTOCOLS)
    if cap is not None and cap < 1:
        raise InputError(f"--max-detections is {cap}; it must be at least 1.")
    given = [iou] if isinstance(iou, str) or not isinstance(iou, Iterable) else iou
    thresholds = sorted({value for each in given for part in str(each).split(",") for value in _thresholds(part)})
    if name == "coco":
        return Protocol(name, tuple(thresholds) or COCO_THRESHOLDS, cap or COCO_CAPS[-1])
    return Protocol(name, tuple(thresholds) or (0.5,), cap or math.inf)


def _thresholds(text: str) -> list[float]:
    """One value, or LOW:HIGH in steps of 0.05."""
    try:
        ends = [float(part) for part in text.split(":")]
    except ValueError:
        ends = []
    if len(ends) not in (1, 2) or not 0 < ends[0] <= ends[-1] <= 1:
        raise InputError(f"--iou {quoted(text)}: write a fraction above 0 and up to 1, such as 0.5, or 0.5:0.95.")
    return np.linspace(ends[0], ends[-1], round((ends[-1] - ends[0]) / 0.05) + 1).tolist()


def _score(
    inputs: ApInputs, rules: Protocol, min_score: float | None, save: bool, settings: dict[str, Any], read: list[str]
) -> ApResult:
    truth, found, scores, classes = inputs.truth.objects, inputs.found.objects, inputs.scores, len(inputs.labels)
    coco, threshold = rules.name == "coco", rules.thresholds[rules.operating_position]
    overlaps = inputs.overlaps(min(rules.thresholds[0], op.NEAR_MISS_IOU), crowds_by_share=coco)
    optional_truths = inputs.crowd if coco else inputs.crowd | inputs.difficult
    candidates, warnings = overlaps[overlaps.values >= lowest_overlap(rules.thresholds[0])], list(inputs.warnings)
    ranked_by = scores
    if ranked_by is None:  # the best-fitting goes first, so that the order of the file plays no part
        own_class = candidates[found.label[candidates.rows] == truth.label[candidates.columns]]
        np.maximum.at(ranked_by := np.zeros(len(found)), own_class.rows, own_class.values)
        warnings.append(_NO_SCORES + (" --min-score has no effect." if min_score is not None else ""))
    matcher = Matcher(truth, found, ranked_by, candidates, optional_truths, classes, coco)
    confident = np.ones(len(found), bool) if scores is None or min_score is None else scores >= min_score
    verdicts = op.judge(
        matcher, truth, found, overlaps, threshold, math.inf if scores is None else rules.cap, confident
    )
    if over_cap := int(np.count_nonzero(verdicts.at_any_score == op.OVER_CAP)):
        warnings.append(
            f"{counted(over_cap, 'detection')} past the cap of {rules.cap} an image and class: not scored. "
            "--max-detections raises it."
        )
    warnings += label_warning(
        overlaps[~inputs.crowd[overlaps.columns]], truth.label, found.label, ranked_by, inputs.labels
    )
    truths = np.bincount(truth.label[~optional_truths], minlength=classes)
    precision = None if scores is None else AveragePrecision(matcher, truth, found, rules, inputs.has_sizes)
    if not truths.any():
        warnings.append(_NO_TRUTH)
    best, prints = best_f1_scores(verdicts, matcher, scores, truths), inputs.fingerprints()
    (overall,) = tallies(verdicts, np.zeros_like(found.label), np.zeros_like(truth.label), 1)
    by_image = zip(tallies(verdicts, found.image, truth.image, len(prints)), inputs.image_names, prints, strict=True)
    figures: dict[str, Any] = precision.figures if precision else {"ap": None}
    class_figures = precision.class_figures() if precision else [{"ap": None, "ap50": None, "ap75": None}] * classes
    class_tallies, detections = tallies(verdicts, found.label, truth.label, classes), np.diff(matcher.class_bounds)
    by_class = [
        ClassAp(
            id=own_id,
            name=name,
            truths=int(truths[n]),
            detections=int(detections[n]),
            **class_figures[n],
            **class_tallies[n],
            **best[n],
        )
        for n, (own_id, name) in enumerate(class_titles(inputs.labels))
    ]
    return ApResult(
        settings=settings,
        warnings=warnings,
        inputs=read,
        **figures,
        ap_reason=_NO_SCORES if scores is None else None if truths.any() else _NO_TRUTH,
        operating_point=OperatingPoint(iou=round(threshold, 10), min_score=min_score, **overall, **best[-1]),
        classes=by_class,
        images=[ImageAp(image=name, truth_fingerprint=own, **tally) for tally, name, own in by_image],
        matches=precision.saved_matches() if precision and save else None,
        precision_curves=precision.precision_curves if precision else None,
        list_matches=partial(list_matches, inputs, verdicts),
        backdrop=partial(backdrop, inputs),
        truth_fingerprint=fingerprints.of_data_set(prints),
    )
