"""AP from files: read and join the two sources, match them, and summarise the matches."""

import math
from dataclasses import replace
from functools import partial
from typing import Any, Literal

import numpy as np

from iou_cli.dataset.diagnoses import label_warning
from iou_cli.dataset.two_sources import mask_settings, read_both, read_source
from iou_cli.errors import InputError, counted, quoted
from iou_cli.execute import Executor
from iou_cli.formats.base import BoxRules
from iou_cli.formats.objects import Source
from iou_cli.labels.class_lists import names_a_file
from iou_cli.limits import GALLERY_IMAGES
from iou_cli.measure import fingerprints
from iou_cli.measure import operating_point as op
from iou_cli.measure.matching import COCO_CAPS, COCO_THRESHOLDS, Matcher, lowest_overlap
from iou_cli.metrics.ap.details import Details, class_titles
from iou_cli.metrics.ap.inputs import ApInputs
from iou_cli.metrics.ap.options import ApOptions
from iou_cli.metrics.ap.result import ApResult, ClassAp, ImageAp, OperatingPoint
from iou_cli.metrics.ap.scores import AveragePrecision, Protocol, best_f1_scores, tallies
from iou_cli.options.declare import as_list

_NO_SCORES = "The predictions have no scores, so they cannot be ranked and AP is undefined. See the operating point."
_NO_TRUTH = "The truth holds no object that counts, so AP is undefined."


def evaluate_ap(options: ApOptions) -> ApResult:
    protocol = _protocol(options)
    rules = [
        replace(
            BoxRules.of(options, n), with_masks=options.type == "mask", may_be_renumbered=n == 1, wants_instances=True
        )
        for n in (0, 1)
    ]
    if options.numbering:  # it applies to numbers of any kind
        rules[1], names = replace(rules[1], names=None), rules[1].names
    else:
        names = rules[1].names
    executor = Executor.of(options)
    stack: Literal["subfolders"] | None = "subfolders" if options.stack else None
    read_one = partial(
        read_source, options=options, executor=executor, roles=("truth", "prediction"), stack=stack, split=options.split
    )
    sources = read_both((options.truth, options.pred), rules, read_one, executor)
    _require_labels_for_gates(sources, options)
    inputs = ApInputs(sources, options, names)
    settings = options.settings(ApOptions) | {
        "iou": [round(each, 10) for each in protocol.thresholds],
        "max_detections": None if protocol.cap == math.inf else protocol.cap,
        "inclusive": options.counts_last_pixel and inputs.has_sizes,
        "difficult": "counted" if protocol.name == "coco" else "ignored",
        "class_agnostic": inputs.labels_joined_by == "none" and len(sources[0].objects.labels) > 1,
        "images_joined_by": inputs.images_joined_by,
        "labels_joined_by": inputs.labels_joined_by,
        "inputs": inputs.settings,
    }
    read = inputs.files + [str(each) for each in (*as_list(options.names), options.split) if names_a_file(each)]
    if any(each.reading.from_pixels for each in sources):
        masks, label_files = mask_settings(options)
        settings["masks"], read = [each | {"stack": options.stack} for each in masks], read + label_files
        inputs.warnings += [warning for each in sources for warning in each.reading.instance_warnings]
    elif options.scheduler:
        inputs.warnings.append("--scheduler was not used: only mask files are read on a cluster. Leave it out.")
    if inputs.unscored_classes:
        settings["classes_without_instances"] = list(inputs.unscored_classes)
    result = _score(inputs, protocol, options, settings, read)
    for image in result.worst_images(GALLERY_IMAGES) if options.images else ():  # those that a report will show
        result.details.backdrop(image, 1)
    return replace(result, warnings=result.warnings + inputs.images.warnings)


def _require_labels_for_gates(sources: list[Source], options: ApOptions) -> None:
    """Without labels, every class counts as right, and a gate could pass on that alone."""
    for source, other in (sources, sources[::-1]):
        if options.has_gates and source.reading.unread_labels and other.objects.labels and not options.class_agnostic:
            raise InputError(
                f"{source.reading.path} has no labels ({source.reading.unread_labels}), so a gate would pass whatever "
                "the classes are. Fill them in or name their field with --columns label=FIELD, or give "
                "--class-agnostic."
            )


def _protocol(options: ApOptions) -> Protocol:
    parts = [part for each in as_list(options.iou) for part in str(each).split(",")]
    thresholds = tuple(sorted({value for part in parts for value in _thresholds(part)}))
    if options.protocol == "coco":
        return Protocol("coco", thresholds or COCO_THRESHOLDS, options.max_detections or COCO_CAPS[-1])
    return Protocol(options.protocol, thresholds or (0.5,), options.max_detections or math.inf)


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
    inputs: ApInputs, rules: Protocol, options: ApOptions, settings: dict[str, Any], read: list[str]
) -> ApResult:
    min_score = options.min_score
    truth, found, scores, classes = inputs.truth.members, inputs.found.members, inputs.scores, len(inputs.labels)
    coco, threshold = rules.name == "coco", rules.thresholds[rules.operating_position]
    executor, floor = Executor.of(options), min(rules.thresholds[0], op.NEAR_MISS_IOU)
    highest_cap = max(rules.cap, *COCO_CAPS) if coco else math.inf  # recall has caps of its own
    overlaps, prints = executor.both(lambda: inputs.overlaps(floor, coco, highest_cap), inputs.fingerprints)
    optional_truths = inputs.crowd if coco else inputs.crowd | inputs.difficult
    candidates, warnings = overlaps[overlaps.values >= lowest_overlap(rules.thresholds[0])], list(inputs.warnings)
    ranked_by = scores
    if ranked_by is None:  # the best-fitting goes first, so that the order of the file plays no part
        own_class = candidates[found.label[candidates.rows] == truth.label[candidates.columns]]
        ranked_by = np.zeros(len(found))
        np.maximum.at(ranked_by, own_class.rows, own_class.values)
        warnings.append(_NO_SCORES + (" --min-score has no effect." if min_score is not None else ""))
    matcher = Matcher(truth, found, ranked_by, candidates, optional_truths, classes, coco, inputs.regions)
    confident = np.ones(len(found), bool) if scores is None or min_score is None else scores >= min_score
    truths, cap = (
        np.bincount(truth.label[~optional_truths], minlength=classes),
        math.inf if scores is None else rules.cap,
    )

    def at_the_operating_point() -> tuple[op.Verdicts, list[dict[str, Any]]]:
        verdicts = op.judge(matcher, truth, found, overlaps, threshold, cap, confident)
        return verdicts, best_f1_scores(verdicts, matcher, scores, truths)

    precision, judged = executor.both(
        lambda: None if scores is None else AveragePrecision(matcher, truth, found, rules, inputs.has_sizes),
        at_the_operating_point,
    )
    verdicts, best = judged
    if over_cap := int(np.count_nonzero(verdicts.at_any_score == op.OVER_CAP)):
        warnings.append(
            f"{counted(over_cap, 'detection')} past the cap of {rules.cap} an image and class: not scored. "
            "--max-detections raises it."
        )
    warnings += label_warning(
        overlaps[~inputs.crowd[overlaps.columns]], truth.label, found.label, ranked_by, inputs.labels
    )
    if not truths.any():
        warnings.append(_NO_TRUTH)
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
        matches=precision.saved_matches() if precision and options.save_matches else None,
        precision_curves=precision.precision_curves if precision else None,
        details=Details(inputs, verdicts),
        truth_fingerprint=fingerprints.of_data_set(prints),
    )
