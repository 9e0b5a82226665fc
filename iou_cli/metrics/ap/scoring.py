"""Matching the truth and the predictions of `iou ap`, once they are paired, and putting the result together."""

import math
from collections.abc import Iterator
from dataclasses import replace
from typing import cast

import numpy as np
from msgspec import UNSET, UnsetType

from iou_cli.arrays import Array
from iou_cli.errors import InputError, counted
from iou_cli.execute import Executor
from iou_cli.findings import Finding, OptionChange
from iou_cli.geometry.sparse_overlaps import SparseOverlaps
from iou_cli.inputs.classes.join import class_titles
from iou_cli.inputs.min_score_option import ClassMinScores
from iou_cli.inputs.photos import unreadable_photo_findings
from iou_cli.inputs.second_look.class_numbers import numbering_findings
from iou_cli.inputs.second_look.verdict import FOUND_IOU
from iou_cli.inputs.shapes.pairs import ShapePairs
from iou_cli.json_types import JsonObject
from iou_cli.limits import CLOSELY_READ_IMAGES
from iou_cli.measure import fingerprints
from iou_cli.measure.operating_point import OVER_CAP
from iou_cli.metrics.ap.average_precision import AveragePrecision, ClassFigures
from iou_cli.metrics.ap.candidates import Candidates
from iou_cli.metrics.ap.details import Details
from iou_cli.metrics.ap.matching import Matching, match_candidates
from iou_cli.metrics.ap.options import ApOptions
from iou_cli.metrics.ap.protocols import LVIS_CAP, Protocol
from iou_cli.metrics.ap.result import ApResult
from iou_cli.metrics.ap.rows import ClassAp, ImageAp, OperatingPoint, Threshold
from iou_cli.metrics.ap.settings import ApSettings
from iou_cli.metrics.ap.tallies import Tallies, choose_threshold, short_score, tally_operating_point
from iou_cli.objects.table import Label

_NO_SCORES = "The predictions have no scores, so they cannot be ranked and AP is undefined. See the operating point."
_NO_TRUTH = "The truth holds no object that counts, so AP is undefined."
_THRESHOLD_DECIMALS = 10  # in a result, which hides the rounding of a range's steps and DOTA's margin


def evaluate_pairs(pairs: ShapePairs, protocol: Protocol, min_scores: ClassMinScores, options: ApOptions) -> ApResult:
    """Score a truth and predictions that are already open and paired."""
    _require_labels_for_gates(pairs, options)
    candidates = Candidates.of(pairs, protocol, options.max_detections)
    class_names = [Label(None, name) for _, name in class_titles(pairs.classes)]
    detection_min_scores, min_score_findings = min_scores.of_rows(class_names, candidates.pred.columns.label)
    settings = _settings(candidates, protocol, min_scores, options)

    result = _score(candidates, protocol, options, detection_min_scores, settings)
    if pairs.type == "keypoints":
        from iou_cli.metrics.ap.joints import joint_rows

        result = replace(result, joints=joint_rows(candidates, result.details.verdicts))
    if options.confusion:
        result = replace(result, confusion=result.details.confusion)
    if options.error_costs:
        result = replace(result, error_costs=result.details.error_costs())

    findings = [*pairs.findings, *candidates.findings, *min_score_findings, *result.warned_of]
    if options.images:
        findings += unreadable_photo_findings(pairs.photos, result.worst_images(CLOSELY_READ_IMAGES))
    return replace(result, warned_of=findings, traits=pairs.traits)


def _require_labels_for_gates(pairs: ShapePairs, options: ApOptions) -> None:
    """Refuse a gate where only one side's labels were read. Every class then counts as right, so it could pass."""
    if not options.has_gates or options.class_agnostic:
        return
    for side, other_side in ((pairs.truth, pairs.pred), (pairs.pred, pairs.truth)):
        if side.reading.unread_labels and other_side.stored_labels:
            raise InputError(
                f"{side.reading.path} has no labels ({side.reading.unread_labels}), so a gate would pass whatever "
                "the classes are. Fill them in or name their field with --columns label=FIELD, or give "
                "--class-agnostic."
            )


def _settings(candidates: Candidates, protocol: Protocol, min_scores: ClassMinScores, options: ApOptions) -> ApSettings:
    """The result's `settings`: the rules that the run really followed, with every default filled in."""
    pairs = candidates.pairs
    cap = protocol.cap
    if protocol.name == "lvis":
        cap = options.max_detections or LVIS_CAP
    elif protocol.is_ultralytics:
        cap = options.max_detections or math.inf
    is_scored_as_one_class = pairs.settings["labels_joined_by"] == "none"
    counts_last_pixel = options.counts_last_pixel or (options.hulls_count_last_pixel and pairs.pred.reading.holds_hulls)

    settings = options.settings(ApOptions) | {
        "type": pairs.type,
        "unknown_images": options.unknown_images,
        "min_score": min_scores.setting,
        "iou": [round(threshold, _THRESHOLD_DECIMALS) for threshold in protocol.thresholds],
        "max_detections": None if cap == math.inf else cap,
        "inclusive": counts_last_pixel and pairs.is_in_pixels and pairs.type == "box",
        "difficult": "ignored" if protocol.follows_voc else "counted",
        "class_agnostic": is_scored_as_one_class and len(pairs.truth.stored_labels) > 1,
    }
    settings |= pairs.settings
    if pairs.type == "keypoints":
        settings["sigmas"] = pairs.truth.poses.sigmas.tolist()
    if candidates.notes:
        settings["protocol_notes"] = candidates.notes
    if pairs.is_3d:
        settings["dimensions"] = 3
    if options.at_precision is not None or options.at_recall is not None:
        settings["at_precision"] = options.at_precision
        settings["at_recall"] = options.at_recall
    return cast(ApSettings, settings)


def _score(
    candidates: Candidates,
    protocol: Protocol,
    options: ApOptions,
    detection_min_scores: Array | float | None,
    settings: ApSettings,
) -> ApResult:
    """The result, with only those warnings that come from the matching."""
    executor = Executor.of(options)
    matching = match_candidates(candidates, protocol, executor)
    tallies, precision, class_number_findings, truth_fingerprint = executor.each(
        [
            lambda: tally_operating_point(candidates, matching.ranked, protocol, detection_min_scores),
            lambda: _average_precision(candidates, matching, protocol),
            lambda: _numbering_findings(candidates, matching),
            lambda: fingerprints.of_data_set(matching.fingerprints),
        ]
    )

    figures: JsonObject = {"ap": None} if precision is None else precision.figures
    details = Details(candidates, protocol, matching, precision, tallies.verdicts)
    overall_threshold, *class_thresholds = _thresholds(details, options)
    matches = None
    if options.save_matches:
        from iou_cli.metrics.ap.saved_matches import saved_matches

        matches = saved_matches(details.ranked_matches)

    return ApResult(
        settings=settings,
        warned_of=list(_findings(details, class_number_findings)),
        **figures,
        figure_keys=protocol.figure_keys,
        ap_reason=_why_ap_is_undefined(candidates, matching),
        operating_point=_operating_point(tallies, protocol, settings),
        classes=_class_rows(details, tallies, class_thresholds),
        images=_image_rows(candidates, matching, tallies),
        matches=matches,
        threshold=overall_threshold,
        details=details,
        truth_fingerprint=truth_fingerprint,
    )


def _average_precision(candidates: Candidates, matching: Matching, protocol: Protocol) -> AveragePrecision | None:
    """None where the predictions have no scores to be ranked by."""
    if candidates.scores is None:
        return None
    return AveragePrecision(matching.ranked, protocol, candidates.frequencies)


def _thresholds(details: Details, options: ApOptions) -> list[Threshold | UnsetType | None]:
    """What --at-precision or --at-recall chooses for all classes together, and then for each. Or else all are UNSET."""
    if options.at_precision is None and options.at_recall is None:
        return [UNSET] * (1 + details.candidates.class_count)
    return [choose_threshold(cutoffs, options) for cutoffs in (details.cutoffs.overall, *details.cutoffs.by_class)]


def _why_ap_is_undefined(candidates: Candidates, matching: Matching) -> str | None:
    if candidates.scores is None:
        return _NO_SCORES
    if matching.ranked.truth.is_optional.all():
        return _NO_TRUTH
    return None


# The result's rows


def _operating_point(tallies: Tallies, protocol: Protocol, settings: ApSettings) -> OperatingPoint:
    best = tallies.best_overall
    return OperatingPoint(
        *tallies.overall,
        iou=round(protocol.operating_threshold, _THRESHOLD_DECIMALS),
        min_score=settings["min_score"],
        best_f1=best.f1,
        best_f1_score=best.score,
        best_f1_short_score=short_score(best.cutoff),
    )


def _class_rows(details: Details, tallies: Tallies, thresholds: list[Threshold | UnsetType | None]) -> list[ClassAp]:
    candidates = details.candidates
    ranked = details.matching.ranked
    class_figures = [ClassFigures()] * candidates.class_count
    if details.precision is not None:
        class_figures = details.precision.class_figures()
    detection_counts = np.diff(ranked.order.class_bounds).tolist()
    truth_counts = ranked.count_truths(~ranked.truth.is_optional).tolist()

    rows = []
    for position, (class_id, name) in enumerate(class_titles(candidates.pairs.classes)):
        figures = class_figures[position]
        best = tallies.best_by_class[position]
        row = ClassAp(
            *tallies.by_class[position],
            id=class_id,
            name=name,
            ap=figures.ap,
            ap50=figures.ap50,
            ap75=figures.ap75,
            truths=truth_counts[position],
            detections=detection_counts[position],
            best_f1=best.f1,
            best_f1_score=best.score,
            best_f1_short_score=short_score(best.cutoff),
            threshold=thresholds[position],
        )
        rows.append(row)
    return rows


def _image_rows(candidates: Candidates, matching: Matching, tallies: Tallies) -> list[ImageAp]:
    images = zip(tallies.by_image, candidates.pairs.image_names, matching.fingerprints, strict=True)
    return [ImageAp(*tally, name, fingerprint) for tally, name, fingerprint in images]


# Warnings


def _findings(details: Details, class_number_findings: list[Finding]) -> Iterator[Finding]:
    candidates = details.candidates
    matching = details.matching
    protocol = details.protocol
    if candidates.scores is None:
        gate_on_f1 = " A gate can hold its F1, as in --fail-under f1=0.8."
        yield Finding("no-scores", _NO_SCORES + gate_on_f1 + _advice_without_scores(candidates.pairs))

    elif _depends_on_the_order_of_rows(candidates, matching, protocol):
        message = (
            f"Every prediction has the score {candidates.scores[0]:g}, so the order of the rows ranks them, and AP "
            "would change with it. Save the model's own scores, or go by F1 at the operating point."
        )
        yield Finding("scores-all-equal", message)

    past_cap_count = int(np.count_nonzero(details.verdicts.outcome_at_any_score == OVER_CAP))
    if past_cap_count:
        message = (
            f"{counted(past_cap_count, 'detection')} past the cap of {protocol.cap} an image and class: not scored. "
            "--max-detections raises it."
        )
        cap_for_all = int(matching.ranked.order.rank_in_group.max()) + 1
        yield Finding("past-the-cap", message, (OptionChange("max_detections", str(cap_for_all)),))

    yield from class_number_findings

    if matching.ranked.truth.is_optional.all():
        yield Finding("nothing-to-score", _NO_TRUTH)


def _numbering_findings(candidates: Candidates, matching: Matching) -> list[Finding]:
    """A warning if well-placed detections are consistently of another class than their truths."""
    well_placed = []
    for overlaps in matching.overlaps_by_block:
        pairs = overlaps[overlaps.values >= FOUND_IOU]
        well_placed.append(pairs[~candidates.is_crowd[pairs.columns]])
    return numbering_findings(
        SparseOverlaps.join(well_placed),
        candidates.truth.columns.label,
        candidates.pred.columns.label,
        matching.ranked_by,
        candidates.pairs.classes,
        candidates.pairs.pred,
    )


def _depends_on_the_order_of_rows(candidates: Candidates, matching: Matching, protocol: Protocol) -> bool:
    """Whether all scores are equal, and a class has both true and false positives at some threshold."""
    scores = candidates.scores
    if scores is None or len(scores) == 0 or scores.min() < scores.max():
        return False

    pred_classes = candidates.pred.columns.label
    detection_counts = np.bincount(pred_classes, minlength=candidates.class_count)
    for position in range(len(protocol.thresholds)):
        matched_rows = matching.ranked.rows_that_match(position)
        match_counts = np.bincount(pred_classes[matched_rows], minlength=candidates.class_count)
        if ((match_counts > 0) & (match_counts < detection_counts)).any():
            return True
    return False


def _advice_without_scores(pairs: ShapePairs) -> str:
    """A sentence to add to the warning, with a space before it, or nothing."""
    if pairs.type == "mask" or pairs.pred.reading.from_pixels:
        return " `iou pq` scores masks that have no scores."
    if pairs.pred.reading.fields:
        return " If a field holds them, give --columns auto --columns score=FIELD."
    return ""
