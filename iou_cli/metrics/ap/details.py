"""What an AP result can say of single objects and images, on request: for the matches CSV and the report."""

from collections import Counter
from typing import Any

import numpy as np

from iou_cli.arrays import Array
from iou_cli.dataset.photos import shrunk, size_of
from iou_cli.formats.objects import Label
from iou_cli.measure import operating_point as op
from iou_cli.metrics.ap.inputs import ApInputs
from iou_cli.metrics.ap.result import Backdrop, Match


def class_titles(labels: list[Label]) -> list[tuple[int | None, str]]:
    """Names are unique; classes that have only names are numbered in order."""
    times, has_ids = Counter(label.shown for label in labels), any(label.id is not None for label in labels)
    return [
        (label.id if has_ids else n, f"{label.shown} (id {label.id})" if times[label.shown] > 1 else label.shown)
        for n, label in enumerate(labels)
    ]


def list_matches(inputs: ApInputs, verdicts: op.Verdicts, image: int | None) -> list[Match]:
    truth, found, images = inputs.truth, inputs.found, inputs.image_names
    labels = [name for _, name in class_titles(inputs.labels)]
    truths: list[Any] = list(
        zip(truth.rows.tolist(), (labels[n] for n in truth.objects.label), truth.corners.tolist(), strict=True)
    )
    truths.append((None, None, None))

    def wanted(codes: Array) -> Array:
        return np.ones(len(codes), bool) if image is None else codes == image

    rows = np.flatnonzero(wanted(found.objects.image))
    scores = [None] * len(rows) if inputs.scores is None else inputs.scores[rows].tolist()
    arrays = (found.objects.image, verdicts.outcome, found.objects.label, verdicts.iou, verdicts.partner, found.rows)
    columns = [array[rows].tolist() for array in (*arrays, found.corners)]
    matches = [
        (at, Match(images[at], op.OUTCOMES[outcome], labels[label], score, iou or None, row, box, *truths[partner]))
        for score, at, outcome, label, iou, partner, row, box in zip(scores, *columns, strict=True)
    ]
    for n in np.flatnonzero(verdicts.unfound & wanted(truth.objects.image)).tolist():
        at = int(truth.objects.image[n])
        outcome = "missed" if verdicts.missed[n] else "mismatched"
        matches.append((at, Match(images[at], outcome, None, None, None, None, None, *truths[n])))
    return [match for _, match in sorted(matches, key=lambda entry: entry[0])]


def backdrop(inputs: ApInputs, image: int, longest_side: int) -> Backdrop:
    size = inputs.images.size(image) if inputs.has_sizes else (1, 1)
    if (photo := inputs.images.photos.get(image)) is None:
        return Backdrop(size, None)
    width, height = size_of(photo)
    scale = min(1.0, longest_side / max(width, height))
    return Backdrop(size, shrunk(photo, (max(1, round(width * scale)), max(1, round(height * scale)))))
