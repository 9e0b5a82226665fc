"""The suspects among boxes, outlines and masks, by a model's detections. `measure/object_doubts.py` weighs them."""

from collections.abc import Sequence
from functools import partial
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from iou_cli.arrays import Array, best_in_group, distinct, occurs
from iou_cli.errors import counted
from iou_cli.execute import Executor
from iou_cli.findings import Finding
from iou_cli.geometry.boxes import Boxes
from iou_cli.geometry.sparse_overlaps import Groups, SparseOverlaps
from iou_cli.inputs.classes.join import class_titles
from iou_cli.inputs.second_look.class_numbers import numbering_findings
from iou_cli.inputs.shapes.opening import ShapeRequirements, open_shapes
from iou_cli.inputs.shapes.pairs import ShapePairs, pair_opened
from iou_cli.measure.nms import suppress_duplicates
from iou_cli.measure.object_doubts import NEAR_IOU, NOBODY, SAME_PLACE_IOU, Doubts, Placed, weigh_doubts
from iou_cli.objects.source import Source
from iou_cli.objects.table import Objects
from iou_cli.operations.audit.of_truth import fault_cases, leak_cases, leak_note, unique_names
from iou_cli.operations.audit.review import ShapeDrawer
from iou_cli.operations.audit.suspects import (
    KINDS_OF_A_MODEL,
    KINDS_OF_SHAPES,
    LEAST_EVIDENCE,
    Audited,
    Case,
    Suspect,
    as_box,
    strongest_by_image,
    suspicion_of,
)
from iou_cli.operations.leaks import find_leaks, has_splits, photos_of_images
from iou_cli.options.audit import AuditOptions
from iou_cli.options.operations import SuppressionOptions
from iou_cli.render.links import class_in_words


class _DoubtTable(NamedTuple):
    """The doubts of all patterns. Each array has an entry for each."""

    kind: Array  # of text
    image: Array
    truth: Array  # a position among the pairs' true objects, or NOBODY
    pred: Array  # and among the predicted
    overlap: Array
    evidence: Array


def audit_objects(options: AuditOptions) -> Audited:
    """Reads and pairs the inputs as `iou ap` does, with the same second look."""
    wanted = ShapeRequirements(
        options.type, missing="skip" if options.missing == "skip" else "wrong", may_stay_coded=True
    )
    opened = open_shapes(options, wanted)
    pairs = pair_opened(opened, options, wanted)
    names = unique_names(pairs.images)
    truth = pairs.truth.objects

    is_unpredicted = ~occurs(pairs.pred.objects.image, len(names))[truth.image]
    doubts, findings = _find_doubts(pairs, is_unpredicted, options)
    can_judge = doubts.evidence.any() or not len(doubts.evidence)
    kinds = [*KINDS_OF_A_MODEL] if can_judge else []
    if has_splits(opened.truth.objects):
        kinds.append("leak")
    cases = _cases_of(doubts, pairs, names)
    if not pairs.truth.reading.from_pixels:
        kinds += KINDS_OF_SHAPES
        are_fractions = pairs.truth.reading.in_fractions
        faults = fault_cases(truth, truth.is_an_object(), names, are_fractions, has_edges=not pairs.is_on_a_map)
        faulty_rows = {case.truth for case in faults}  # of which the model's doubts add nothing
        cases = [case for case in cases if case.truth not in faulty_rows] + faults
    leaks, note = _leaks_among(pairs, names, opened.truth, options)

    notes = [*_notes_on_inputs(pairs), note]
    if not can_judge:
        notes.append("No detection fits a label well, so the model could cast no doubt on any.")
    elif is_unpredicted.any():
        images = counted(len(distinct(truth.image[is_unpredicted])), "image")
        way_out = "They are left out." if options.missing == "skip" else "--missing skip leaves them out."
        notes.append(f"The labels of {images} have no detection at all beside them. {way_out}")
    return Audited(
        kinds=kinds,
        image_names=names,
        image_suspicions=strongest_by_image(doubts.image, suspicion_of(doubts.evidence), len(names)),
        cases=cases + leaks,
        photos=pairs.photos,
        drawer=ShapeDrawer(truth, pairs.pred.objects, pairs.truth.reading.in_fractions, pairs.is_on_a_map),
        settings=pairs.settings | {"type": pairs.type},
        notes=notes,
        findings=[*pairs.findings, *findings],
        traits=pairs.traits,
    )


def _notes_on_inputs(pairs: ShapePairs) -> list[str]:
    readings = (pairs.truth.reading, pairs.pred.reading)
    notes = [f"{reading.name}: {note}" for reading in readings for note in reading.notes]
    if pairs.pred.objects.scores is None and len(pairs.pred.objects):
        notes.append("The predictions have no scores, so all of a class are trusted alike.")
    return notes + pairs.notes


def _find_doubts(pairs: ShapePairs, is_unpredicted: Array, options: AuditOptions) -> tuple[_DoubtTable, list[Finding]]:
    """The doubts, and any warning that the two sides number their classes differently. Crowds are not judged.

    `is_unpredicted` has for each true object whether its image has no detection at all.
    """
    executor = Executor(options.workers)
    truth = pairs.truth.objects
    pred = pairs.pred.objects
    scores = np.ones(len(pred)) if pred.scores is None else pred.scores
    is_crowd = truth.flags(truth.crowd) | truth.flags(truth.is_ignore_region)
    is_left_out = is_unpredicted & (options.missing == "skip")
    judged = np.flatnonzero(~is_crowd & ~is_left_out)
    overlaps, is_leader = executor.both(partial(_overlaps, pairs, judged, "iou"), partial(_leaders, pairs, scores))
    well_placed = overlaps[overlaps.values >= SAME_PLACE_IOU]
    is_excused = _is_on_a_crowd(pairs, np.flatnonzero(is_crowd)) & ~occurs(well_placed.columns, len(pred))

    labels = Placed(truth.label[judged], pairs.truth.geometry.areas[judged], is_unpredicted[judged])
    detections = Placed(pred.label, pairs.pred.geometry.areas, ~occurs(truth.image, len(pairs.images))[pred.image])
    by_detection = SparseOverlaps(well_placed.columns, well_placed.rows, well_placed.values)
    doubts, findings = executor.both(
        partial(weigh_doubts, labels, detections, scores, is_leader & ~is_excused, overlaps, len(pairs.classes)),
        partial(numbering_findings, by_detection, labels.label, pred.label, scores, pairs.classes, pairs.pred),
    )
    return _strongest_of_each_label(_as_one_table(doubts, judged, pairs), truth), findings


def _is_on_a_crowd(pairs: ShapePairs, crowds: Array) -> Array:
    """(detections,): whether most of each lies on one of the true objects at `crowds`, of whatever class."""
    shares = _overlaps(pairs, crowds, "ioa")
    return occurs(shares.columns[shares.values > SAME_PLACE_IOU], len(pairs.pred.objects))


def _as_one_table(doubts: Sequence[Doubts], judged: Array, pairs: ShapePairs) -> _DoubtTable:
    """The doubts have positions in `judged`, which has those of the true objects."""
    positions = np.concatenate([each.truth for each in doubts])
    rows = np.where(positions == NOBODY, NOBODY, _at(judged, positions))
    columns = np.concatenate([each.pred for each in doubts])
    return _DoubtTable(
        kind=np.repeat(np.array([each.kind for each in doubts], object), [len(each.truth) for each in doubts]),
        image=np.where(rows == NOBODY, _at(pairs.pred.objects.image, columns), _at(pairs.truth.objects.image, rows)),
        truth=rows,
        pred=columns,
        overlap=np.concatenate([each.overlap for each in doubts]),
        evidence=np.concatenate([each.evidence for each in doubts]),
    )


def _strongest_of_each_label(doubts: _DoubtTable, truth: Objects) -> _DoubtTable:
    """Those of missing labels all stay. An object that is marked as difficult is expected to be overlooked."""
    of_labels = np.flatnonzero(doubts.truth != NOBODY)
    strongest = of_labels[best_in_group(doubts.truth[of_labels], doubts.evidence[of_labels])]
    is_expected = (doubts.kind[strongest] == "spurious") & truth.flags(truth.difficult)[doubts.truth[strongest]]
    kept = np.concatenate([strongest[~is_expected], np.flatnonzero(doubts.truth == NOBODY)])
    return _DoubtTable(*(column[kept] for column in doubts))


def _overlaps(pairs: ShapePairs, rows: Array, measure: str) -> SparseOverlaps:
    """Of the true objects at `rows` with all detections. Its rows are positions in `rows`.

    The measure "ioa" is the share of a detection that lies on the object.
    """
    if not len(rows) or not len(pairs.pred.objects):
        return SparseOverlaps.join([])
    by_image = Groups(pairs.pred.objects.image, pairs.truth.objects.image[rows], len(pairs.images), pairs.image_names)
    found = pairs.pred.geometry.overlaps(pairs.truth.geometry[rows], measure, NEAR_IOU, by_image)
    return SparseOverlaps(found.columns, found.rows, found.values)


def _leaders(pairs: ShapePairs, scores: Array) -> Array:
    """(detections,): whether each survives an NMS over all classes. Masks go by their boxes, which is far quicker."""
    pred = pairs.pred.objects
    shapes = Boxes(pairs.pred.geometry.bounds) if pairs.type == "mask" else pairs.pred.geometry
    rules = SuppressionOptions(threshold=SAME_PLACE_IOU)
    kept = suppress_duplicates(shapes, scores, pred.image, np.zeros_like(pred.image), rules).kept
    return occurs(kept, len(pred))


def _cases_of(doubts: _DoubtTable, pairs: ShapePairs, names: Sequence[str | None]) -> list[Case]:
    """Of the doubts that are strong enough to be suspects."""
    truth = pairs.truth.objects
    pred = pairs.pred.objects
    chosen = np.flatnonzero(doubts.evidence >= LEAST_EVIDENCE)
    rows = doubts.truth[chosen]
    columns = doubts.pred[chosen]

    classes = [name for _, name in class_titles(pairs.classes)]
    scores = [None] * len(chosen) if pred.scores is None else _at(pred.scores, columns).tolist()
    table = zip(
        doubts.kind[chosen].tolist(),
        doubts.image[chosen].tolist(),
        rows.tolist(),
        columns.tolist(),
        suspicion_of(doubts.evidence[chosen]).tolist(),
        doubts.overlap[chosen].tolist(),
        scores,
        as_box(_at(truth.corners, rows)),
        as_box(_at(pred.corners, columns)),
        strict=True,
    )
    cases = []
    for kind, image, row, column, suspicion, overlap, score, true_box, predicted_box in table:
        label = None if row == NOBODY else classes[truth.label[row]]
        found = None if column == NOBODY else classes[pred.label[column]]
        x1, y1, x2, y2 = predicted_box if row == NOBODY else true_box
        suggested = predicted_box if kind == "misplaced" else found
        reason = _reason(kind, label, found, score, overlap)
        suspect = Suspect(names[image], kind, suspicion, label, suggested, x1, y1, x2, y2, reason)
        cases.append(Case(suspect, image, row, column))
    return cases


def _at(values: Array, positions: Array) -> Array:
    """The entries at these positions, with zeros for NOBODY."""
    entries = np.zeros((len(positions), *values.shape[1:]), values.dtype)
    is_somebody = positions != NOBODY
    entries[is_somebody] = values[positions[is_somebody]]
    return entries


def _reason(kind: str, label: str | None, found: str | None, score: float | None, overlap: float) -> str:
    if found is None:
        return f"The model finds no {class_in_words(label or '')} here."
    sees = f"The model finds {class_in_words(found)}" + ("" if score is None else f" (score {score:.2f})")
    if kind == "missing":
        return f"{sees} here, and there is no label."
    if kind == "wrong_class":
        return f"{sees} here, not {class_in_words(label or '')}."
    return f"{sees} nearby, but the label fits it with an IoU of only {overlap:.2f}."


def _leaks_among(
    pairs: ShapePairs, names: Sequence[str | None], whole_truth: Source, options: AuditOptions
) -> tuple[list[Case], str]:
    """Those of the images that were predicted, into any split that was read; and a note of what was not sought."""
    objects = whole_truth.objects
    if not has_splits(objects):
        return [], leak_note(objects, {})
    photos = photos_of_images(whole_truth, options.images)
    leaks = find_leaks(objects, objects.is_an_object() & whole_truth.reading.has_boxes, photos)

    place_of = {(info.split, info.id, info.name): place for place, info in enumerate(pairs.images)}
    cases = []
    for case in leak_cases(leaks, objects.images, unique_names(objects.images) if leaks else [], photos):
        info = objects.images[case.image]
        place = place_of.get((info.split, info.id, info.name))
        if place is not None:
            cases.append(case._replace(suspect=replace(case.suspect, image=names[place]), image=place))
    return cases, leak_note(objects, photos)
