"""The segments of polygons and RLE, which are read and joined as for mask AP."""

from dataclasses import replace
from functools import partial
from itertools import count
from typing import cast

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError
from iou_cli.geometry.masks import RunMasks
from iou_cli.geometry.pairs import Groups
from iou_cli.measure.segments import ANY_CLASS, Overlaid, Segments
from iou_cli.metrics.ap.details import class_titles
from iou_cli.metrics.ap.inputs import ApInputs, ScoredSide, read_sources
from iou_cli.metrics.ap.options import ApOptions
from iou_cli.metrics.pq.inputs import PqInputs, SegmentClass
from iou_cli.metrics.pq.options import PqOptions


def read_shapes(options: PqOptions) -> PqInputs:
    if options.label_divisor:
        raise InputError("--label-divisor is for two inputs of label images, and one holds shapes. Leave it out.")
    shared = {each.name for each in ApOptions.declared} - {"protocol", "iou", "min_area"}
    as_ap = ApOptions(type="mask", **{name: value for name, value in vars(options).items() if name in shared})
    sources, names = read_sources(as_ap)
    inputs = ApInputs(sources, as_ap, names)
    if inputs.is_3d:
        raise InputError("only one input holds volumes. Give two inputs of label volumes.")
    warnings = [*inputs.warnings, *(warning for each in sources for warning in each.reading.instance_warnings)]
    masks = [cast(RunMasks, side.shapes) for side in (inputs.truth, inputs.found)]
    truth, pred = map(_segments, (inputs.truth, inputs.found), masks)
    truth = replace(truth, crowd=inputs.crowd, label=np.where(inputs.regions, ANY_CLASS, truth.label))
    if inputs.scores is not None and options.min_score is not None:
        pred = replace(pred, area=np.where(inputs.scores >= options.min_score, pred.area, 0))
    elif inputs.scores is not None and len(inputs.scores):
        warnings.append(
            "All predictions count, whatever their scores. --min-score S drops the weak ones; `iou ap` ranks them."
        )
    elif options.min_score is not None and len(pred):
        warnings.append("The predictions have no scores, so --min-score has no effect.")
    groups = Groups(truth.image, pred.image, len(inputs.image_names), inputs.image_names)
    titles = class_titles(inputs.labels)
    spare_ids = count(max((own or 0 for own, _ in titles), default=0) + 1)
    return PqInputs(
        overlaid=Overlaid(truth, pred, masks[0].touching(masks[1], groups).in_reading_order()),
        classes=[SegmentClass(next(spare_ids) if own is None else own, name) for own, name in titles],
        names=inputs.image_names,
        fingerprints=inputs.fingerprints(),
        settings={"inputs": inputs.settings, "unknown_images": options.unknown_images},
        notes=[note for each in inputs.settings for note in each.get("notes", ())],
        warnings=warnings,
        files=inputs.files,
        label_images=partial(_label_images, masks, (truth.image, pred.image)),
    )


def _segments(side: ScoredSide, masks: RunMasks) -> Segments:
    on_edge = (masks.bounds[:, :2] == 0).any(axis=1) | (masks.bounds[:, 2:] == masks.sizes[:, ::-1]).any(axis=1)
    areas = masks.areas.astype(np.int64)
    return Segments(side.members.image, side.rows, side.members.label, areas, on_edge, np.zeros(len(areas), bool))


def _label_images(masks: list[RunMasks], images: tuple[Array, Array], image: int) -> tuple[Array, Array]:
    truth, pred = (side[np.flatnonzero(own == image)] for side, own in zip(masks, images, strict=True))
    shape = np.vstack([truth.sizes, pred.sizes, [1, 1]])[0]
    return truth.painted(shape), pred.painted(shape)
