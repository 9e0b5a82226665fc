"""The truths and detections that a protocol of AP scores, and the overlaps between them."""

from functools import cached_property
from typing import NamedTuple

import numpy as np

from iou_cli.arrays import Array, falling_order, rank_in_group
from iou_cli.findings import Finding
from iou_cli.geometry.base import Geometry
from iou_cli.geometry.sparse_overlaps import Groups, SparseOverlaps
from iou_cli.inputs.shapes.pairs import ShapePairs, ShapeSet
from iou_cli.measure.detection_matching import ObjectColumns, TruthColumns
from iou_cli.metrics.ap.lvis import lvis_detections, lvis_truth_findings
from iou_cli.metrics.ap.protocols import Protocol
from iou_cli.objects.table import Label, Objects
from iou_cli.read_only import read_only

_CROWDED = 2**22  # an image with more pairs of a detection and a truth than this is crowded


class ScoredSide(NamedTuple):
    """The N objects of one input that count."""

    rows: Array  # (N,) their positions in the input
    columns: ObjectColumns  # what the matching needs to know of them
    shapes: Geometry  # what is compared
    corners: Array  # what is shown: (N, 4) as x1, y1, x2, y2, with two more columns for the depths of 3-D boxes


@read_only(kw_only=True)
class Candidates:
    """The truths and the detections that may be matched with each other."""

    pairs: ShapePairs  # the inputs that they were taken from
    truth: ScoredSide
    pred: ScoredSide
    scores: Array | None  # (detections,), or None where the predictions have no scores
    # These three are (truths,). Each marks all that the one above it does.
    is_region: Array  # an ignore region
    is_crowd: Array  # or a crowd
    is_reusable: Array  # or, under VOC's rules, marked difficult: never missed, and absorbs any number of detections
    is_unmatchable: Array  # (truths,): to be found, although no detection can match it
    notes: list[str]  # on what the protocol made of the objects, for the summary
    findings: list[Finding]

    @staticmethod
    def of(pairs: ShapePairs, protocol: Protocol, max_detections: int | None) -> "Candidates":
        truth = pairs.truth
        pred = pairs.pred
        is_never_false = None
        notes: list[str] = []
        if protocol.name == "lvis":
            lvis = lvis_detections(pairs, _detected_areas(pred.objects, pairs.type), max_detections)
            pred = pred[np.flatnonzero(lvis.is_scored)]
            is_never_false = lvis.is_never_false[lvis.is_scored]
            findings = lvis.findings
        elif protocol.is_ultralytics:
            from iou_cli.metrics.ap.ultralytics import trainer_objects

            truth, pred, notes, findings = trainer_objects(pairs, max_detections)
            findings += lvis_truth_findings(pairs)
        else:
            findings = lvis_truth_findings(pairs)

        truths = truth.objects
        is_region = truths.flags(truths.is_ignore_region)
        is_crowd = truths.flags(truths.crowd) | is_region
        is_reusable = is_crowd
        if protocol.follows_voc:
            is_reusable = is_crowd | truths.flags(truths.difficult)

        # A pose without a marked point: COCO excuses it, and Ultralytics counts it as missed.
        is_never_missed = None
        is_unmatchable = np.zeros(len(truths), bool)
        if pairs.type == "keypoints" and protocol.is_ultralytics:
            is_unmatchable = truth.poses.is_unmarked
        elif pairs.type == "keypoints":
            is_never_missed = truth.poses.is_unmarked

        return Candidates(
            pairs=pairs,
            truth=_scored_side(truth, protocol, _true_areas(truths), is_excused=is_never_missed),
            pred=_scored_side(pred, protocol, _detected_areas(pred.objects, pairs.type), is_excused=is_never_false),
            scores=pred.objects.scores if len(pred.objects) else np.empty(0),
            is_region=is_region,
            is_crowd=is_crowd,
            is_reusable=is_reusable,
            is_unmatchable=is_unmatchable,
            notes=notes,
            findings=findings,
        )

    @property
    def class_count(self) -> int:
        return len(self.pairs.classes)

    @cached_property
    def truth_columns(self) -> TruthColumns:
        return TruthColumns(**vars(self.truth.columns), is_reusable=self.is_reusable, is_region=self.is_region)

    @cached_property
    def frequencies(self) -> Array:
        """(classes,): LVIS's letter for how common each class is, or "" where the truth does not say."""
        letter_of_id = self.pairs.truth.reading.frequencies
        return np.array([letter_of_id.get(label.id or 0, "") for label in self.pairs.classes], object)

    def predicted_names(self) -> list[str | None]:
        """What the predictions' file calls each class: its number, or else its name. None for one never detected."""
        names: list[str | None] = [None] * self.class_count
        stored_labels = self.pairs.pred.stored_labels
        if not stored_labels:
            return names

        class_of_detection = self.pred.columns.label.tolist()
        stored_code_of_detection = self.pairs.pred.stored_label[self.pred.rows].tolist()
        stored_code_of_class = dict(zip(class_of_detection, stored_code_of_detection, strict=True))
        for position, code in stored_code_of_class.items():
            names[position] = _number_or_name(stored_labels[code])
        return names

    def overlaps(
        self, detections: Array, truths: Array, floor: float, *, crowds_by_share: bool, cap: float
    ) -> SparseOverlaps:
        """The overlaps, from `floor` up, of the detections and the truths of some whole images, whatever their classes.

        Its rows are positions in `detections`, and its columns in `truths`.
        An overlap is an IoU, but that with an ignore region is the share of the detection that the region covers.
        With `crowds_by_share` so is that with a crowd, as in COCO. `cap` is the most detections of an image and class
        that any figure counts.
        """
        rows = self._worth_comparing(detections, truths, cap)
        pred_shapes = self.pred.shapes[detections[rows]]
        pred_images = self.pred.columns.image[detections[rows]]

        is_by_share = (self.is_crowd if crowds_by_share else self.is_region)[truths]
        columns_by_measure = {
            "iou": np.flatnonzero(~is_by_share & ~self.is_unmatchable[truths]),
            "ioa": np.flatnonzero(is_by_share),
        }
        image_names = self.pairs.image_names
        parts = []
        for measure, columns in columns_by_measure.items():
            if not len(columns):
                continue
            by_image = Groups(pred_images, self.truth.columns.image[truths[columns]], len(image_names), image_names)
            part = pred_shapes.overlaps(self.truth.shapes[truths[columns]], measure, floor, by_image)
            parts.append(part.renumbered(rows, columns))
        return SparseOverlaps.join(parts)

    def _worth_comparing(self, detections: Array, truths: Array, cap: float) -> Array:
        """The rising positions in `detections` of all, except those of crowded images that are past the cap.

        Those change no score, and their pairs could fill the memory.
        """
        image = self.pred.columns.image[detections]
        image_count = len(self.pairs.images)
        detections_by_image = np.bincount(image, minlength=image_count)
        truths_by_image = np.bincount(self.truth.columns.image[truths], minlength=image_count)
        is_crowded = detections_by_image * truths_by_image > _CROWDED
        if self.scores is None or not is_crowded.any():
            return np.arange(len(detections))

        in_crowded_images = np.flatnonzero(is_crowded[image])
        best_first = in_crowded_images[falling_order(self.scores[detections[in_crowded_images]])]
        image_and_class = image[best_first] * self.class_count + self.pred.columns.label[detections[best_first]]
        is_wanted = np.ones(len(detections), bool)
        is_wanted[best_first] = rank_in_group(image_and_class) < cap
        return np.flatnonzero(is_wanted)


def _scored_side(shapes: ShapeSet, protocol: Protocol, areas: Array, is_excused: Array | None) -> ScoredSide:
    objects = shapes.objects
    columns = ObjectColumns(objects.image, objects.label, areas, is_excused)
    geometry = shapes.geometry
    if protocol.is_ultralytics:
        from iou_cli.metrics.ap.ultralytics import as_the_trainer_compares

        geometry = as_the_trainer_compares(geometry)
    return ScoredSide(shapes.rows, columns, geometry, objects.shapes.edges)


def _true_areas(objects: Objects) -> Array:
    """(N,) areas that make each truth small, medium or large: the one that the file states, or else its shape's."""
    shapes = objects.shapes
    areas = shapes.geometry.areas if shapes.pixel_areas is None else shapes.pixel_areas
    if objects.stated_areas is None:
        return areas
    return np.where(np.isnan(objects.stated_areas), areas, objects.stated_areas)


def _detected_areas(objects: Objects, shape_type: str) -> Array:
    """(N,) areas that make each detection small, medium or large."""
    shapes = objects.shapes
    if shapes.pixel_areas is not None:
        return shapes.pixel_areas
    # pycocotools sizes a detection by its box wherever the results have one, even when it scores masks.
    if shape_type == "mask":
        return shapes.boxes.areas
    return shapes.geometry.areas


def _number_or_name(label: Label) -> str | None:
    return label.name if label.id is None else str(label.id)
