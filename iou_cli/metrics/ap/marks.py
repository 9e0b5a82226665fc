"""The picture of one image in the report of AP: each truth and each detection, with what became of it."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from msgspec.structs import replace

from iou_cli.arrays import Array, falling_order
from iou_cli.errors import counted
from iou_cli.measure.operating_point import ERROR_KINDS, IGNORED, LOCALISATION, NO_ROW, OUTCOMES, TP, WRONG_CLASS
from iou_cli.metrics.ap.candidates import Candidates
from iou_cli.metrics.ap.details import Details
from iou_cli.metrics.ap.summary import ERROR_WORDS
from iou_cli.metrics.scenes import photo_size, with_photo
from iou_cli.render import colours
from iou_cli.render.document import SCORE_DECIMALS
from iou_cli.render.kinds import FOUND, MATCHED, NOT_SCORED, Kind, Tag
from iou_cli.render.scene import NOTHING, Layer, Plane, Scene, SceneObject

_MOST_SHAPES = 3000  # that are drawn of one side of an image
_MARGIN = 1.05  # a picture of unknown size reaches this far past its objects

_COLOUR_OF_KIND = {
    "localisation": colours.YELLOW,
    "wrong_class": colours.PINK,
    "duplicate": colours.MINT,
    "background": colours.ORANGE,
    "missed": colours.SKY,
}
KINDS = {key: Kind(ERROR_WORDS[key].title, "error", _COLOUR_OF_KIND[key]) for key in ERROR_KINDS}
KINDS["wrong_class"] = replace(KINDS["wrong_class"], phrase="{n} {kind} ({truth} taken for {pred})")
KINDS["found_wrongly"] = Kind("found wrongly", "part", colours.ICE, plural="truths found wrongly")


class ConfusionCells(NamedTuple):
    """Where the confusion matrix counts each object."""

    cells: Array  # (pairs, 2): the true and the predicted class of each pair that it counts
    pair_of_truth: Array  # each truth's position in `cells`, or NO_ROW
    pair_of_detection: Array

    def cell_of(self, pair: int) -> tuple[int, int] | None:
        """The true and the predicted class of a pair. None for NO_ROW: an object that the matrix does not count."""
        if pair == NO_ROW:
            return None
        true_class, predicted_class = self.cells[pair].tolist()
        return true_class, predicted_class


def scene_of(details: Details, confusion: ConfusionCells, image: int) -> Scene:
    candidates = details.candidates
    truths = np.flatnonzero(candidates.truth.columns.image == image)
    detections = _judged_detections(details, image)

    predicted = _predicted_objects(details, confusion, detections, truths)
    true = _true_objects(details, confusion, truths, predicted, details.verdicts.outcome[detections].tolist())
    if candidates.pairs.is_on_a_map:
        from iou_cli.metrics.ap.places import drawings_on_a_map

        *drawings, (height, width) = drawings_on_a_map(candidates, truths[:_MOST_SHAPES], detections[:_MOST_SHAPES])
        size: tuple[int, float, float] = (1, height, width)
    else:
        sides = ((candidates.truth, truths), (candidates.pred, detections))
        drawings = [side.shapes.drawings(rows[:_MOST_SHAPES]) for side, rows in sides]
        size = _scene_size(candidates, image, truths, detections)
    for objects, of_side in zip((true, predicted), drawings, strict=True):
        for each, drawing in zip(objects, of_side, strict=False):
            each.shape = drawing
    if candidates.pairs.type == "keypoints":
        from iou_cli.metrics.ap.pose_marks import add_poses

        add_poses(details, true[:_MOST_SHAPES], truths, predicted[:_MOST_SHAPES], detections)

    scene = Scene(size, _layer_of(true), _layer_of(predicted), [Plane()])
    undrawn_count = len(true[_MOST_SHAPES:]) + len(predicted[_MOST_SHAPES:])
    if undrawn_count:
        scene = scene.noted(f"Counted but not drawn, lowest scores first: {counted(undrawn_count, 'object')}.")
    return with_photo(scene, None if candidates.pairs.is_on_a_map else candidates.pairs.photos.get(image))


def _judged_detections(details: Details, image: int) -> Array:
    """The rows of an image's detections that reach the least score and are within the cap, the best first."""
    rows = np.flatnonzero(details.candidates.pred.columns.image == image)
    rows = rows[details.verdicts.outcome[rows] <= IGNORED]
    scores = details.candidates.scores
    if scores is None:
        return rows
    return rows[falling_order(scores[rows])]


def _predicted_objects(details: Details, confusion: ConfusionCells, rows: Array, truths: Array) -> list[SceneObject]:
    """The detections in `rows`, each with its outcome. `truths` has the rising rows of the image's truths."""
    candidates = details.candidates
    verdicts = details.verdicts
    objects = []
    for row in rows.tolist():
        label = int(candidates.pred.columns.label[row])
        partner = int(verdicts.partner[row])
        partner_label = NOTHING
        if partner != NO_ROW and not candidates.is_region[partner]:
            partner_label = int(candidates.truth.columns.label[partner])

        is_scored = verdicts.outcome[row] != IGNORED  # or else its overlap is a crowd's, which is of another kind
        detection = SceneObject(
            label=label,
            tags=(_tag_of_detection(int(verdicts.outcome[row]), partner_label, label),),
            other=partner_label,
            overlap=round(float(verdicts.iou[row]), SCORE_DECIMALS) if is_scored else 0,
            partner=NOTHING if partner == NO_ROW else int(np.searchsorted(truths, partner)),
            score=None if candidates.scores is None else float(candidates.scores[row]),
            cell=confusion.cell_of(confusion.pair_of_detection[row]),
        )
        objects.append(detection)
    return objects


def _tag_of_detection(outcome: int, true_label: int, label: int) -> Tag:
    if outcome == TP:
        return MATCHED
    if outcome == IGNORED:
        return NOT_SCORED
    kind = OUTCOMES[outcome]
    return Tag(kind, (true_label, label, ERROR_KINDS.index(kind)))


def _true_objects(
    details: Details, confusion: ConfusionCells, rows: Array, predicted: Sequence[SceneObject], outcomes: Sequence[int]
) -> list[SceneObject]:
    """The truths in `rows`. `predicted` has the image's detections, the best first, and `outcomes` their codes."""
    candidates = details.candidates
    verdicts = details.verdicts
    aiming_at = defaultdict(list)  # by a truth's position, the false detections that keep it from being missed
    for detection, outcome in zip(predicted, outcomes, strict=True):
        if outcome in (LOCALISATION, WRONG_CLASS):
            aiming_at[detection.partner].append(detection)

    objects = []
    for position, row in enumerate(rows.tolist()):
        label = NOTHING if candidates.is_region[row] else int(candidates.truth.columns.label[row])
        truth = SceneObject(label, (FOUND,), cell=confusion.cell_of(confusion.pair_of_truth[row]))
        if details.matching.ranked.truth.is_optional[row]:
            truth.tags = (NOT_SCORED,)
        elif verdicts.is_missed[row]:
            truth.tags = (Tag("missed", (label, NOTHING, ERROR_KINDS.index("missed"))),)
        elif verdicts.is_unfound[row]:
            errors = dict.fromkeys(detection.tags[0].error for detection in aiming_at[position])
            truth.tags = tuple(Tag("found_wrongly", error) for error in errors)
            truth.other = aiming_at[position][0].label
        objects.append(truth)
    return objects


def _layer_of(objects: list[SceneObject]) -> Layer:
    """Those that are too many to draw are only counted, so that the legend stays true."""
    undrawn = Counter((each.label, each.tags, each.cell) for each in objects[_MOST_SHAPES:])
    stand_ins = [SceneObject(label, tags, cell=cell, count=count) for (label, tags, cell), count in undrawn.items()]
    return Layer(things=objects[:_MOST_SHAPES] + stand_ins)


def _scene_size(candidates: Candidates, image: int, truths: Array, detections: Array) -> tuple[int, float, float]:
    """The depth, height and width of an image. Where nothing tells them, they are enough to hold these objects."""
    pairs = candidates.pairs
    corners = np.vstack([candidates.truth.corners[truths], candidates.pred.corners[detections]])
    farthest = corners.max(axis=0, initial=1)  # of x1, y1, x2, y2, and in 3-D of z1 and z2
    depth = int(np.ceil(farthest[-1])) if pairs.is_3d else 1
    if not pairs.is_in_pixels:
        return depth, 1, 1

    known_size = pairs.images[image].size or photo_size(pairs.photos.get(image))
    width, height = known_size or (_MARGIN * farthest[2:4]).tolist()
    return depth, height, width
