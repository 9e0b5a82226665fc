"""The boxes of several inputs as one table, on common images and classes, for `fuse`."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError
from iou_cli.files.folders import File
from iou_cli.findings import Finding
from iou_cli.formats.box_rules import BoxRules
from iou_cli.geometry.boxes import Boxes
from iou_cli.inputs.classes.join import ClassJoin, join_classes
from iou_cli.inputs.open.shape_files import pointing_to_inspect, read_shapes
from iou_cli.inputs.pairing.all_images import line_up_all
from iou_cli.inputs.pairing.image_list import ImageList
from iou_cli.inputs.pairing.lineup import Lineup
from iou_cli.inputs.photos import photos_for
from iou_cli.json_types import JsonObject
from iou_cli.objects.coordinates import in_common_units, looks_normalised
from iou_cli.objects.from_canvas import off_the_canvas
from iou_cli.objects.shapes import Shapes
from iou_cli.objects.source import Source
from iou_cli.objects.table import Objects
from iou_cli.objects.to_boxes import as_boxes
from iou_cli.options.declare import PathLike
from iou_cli.options.operations import FuseOptions
from iou_cli.options.traits import InputTraits


class PooledBoxes(NamedTuple):
    objects: Objects  # input after input, each with a score
    origin: Array  # for each object, the position of its input
    in_fractions: bool  # the boxes are normalised, and were not scaled to pixels for want of sizes
    settings: list[JsonObject]  # of each input
    notes: list[str]
    findings: list[Finding]
    traits: InputTraits


def open_pooled_boxes(paths: Sequence[PathLike], options: FuseOptions) -> PooledBoxes:
    """Reads every input, and adds each in turn to a pool that starts as the first."""
    rules = BoxRules.of(options, 0)
    sources = [_read_scored_boxes(path, rules, options.min_score) for path in paths]
    photos = photos_for(sources, options.images)
    if len({source.reading.system for source in sources if len(source)}) > 1:
        raise InputError("the inputs are in different coordinate systems. Save all in one.")
    pool = sources[0]
    notes: list[str] = []
    for source in sources[1:]:
        pool, frame_notes = _pool_two(pool, source, photos, options.frame_offset)
        notes += frame_notes

    # With the sizes that all inputs and photographs give, boxes that are still fractions get another chance at pixels.
    lineup = Lineup.of_one(pool).with_photos(photos, options.images is not None).with_sizes_of_photos()
    pool = off_the_canvas(pool.with_reading(in_fractions=False), lineup.sizes(0))
    (pool,) = in_common_units([pool], [lineup.sizes(0)])

    box_counts = [len(source) for source in sources]
    return PooledBoxes(
        objects=replace(pool.objects, images=lineup.images),
        origin=np.repeat(np.arange(len(sources)), box_counts),
        in_fractions=pool.reading.in_fractions,
        settings=[source.settings() for source in sources],
        notes=notes,
        findings=[*pool.reading.warnings, *lineup.findings],
        traits=[source.reading.traits for source in sources],
    )


def _read_scored_boxes(path: PathLike, rules: BoxRules, min_score: float | None) -> Source:
    """One input's upright boxes, each with a score. Placeholders, ignore regions and low scores are left out."""
    with pointing_to_inspect(path):
        source = read_shapes(path, rules)
    source = as_boxes(source, [info.size for info in source.objects.images])
    objects = source.objects
    if objects.shapes.depths is not None:
        raise InputError(f"{path} holds 3-D boxes, and only 2-D ones can be fused. `iou nms` takes them.")

    if objects.scores is not None:
        scores = np.nan_to_num(objects.scores)
    else:
        scores = np.ones(len(objects))
        if len(objects) > 0:
            message = f"{source.reading.name} has no scores, so each of its boxes was given 1."
            source = source.warned(Finding("no-scores", message))

    is_kept = objects.is_an_object()
    if min_score is not None:
        is_kept &= scores >= min_score
    is_negative = is_kept & (scores < 0)
    if is_negative.any():
        place = source.reading.locate(int(is_negative.argmax()))
        raise InputError(
            f"{place}: the score is negative, and scores weigh the boxes. Save probabilities, or give --min-score 0."
        )

    only_boxes = Objects(
        Shapes(objects.shapes.boxes),
        image=objects.image,
        images=objects.images,
        label=objects.label,
        labels=objects.labels,
        scores=scores,
        has_placeholders=False,
    )
    return Source(only_boxes[np.flatnonzero(is_kept)], source.reading)


def _pool_two(
    first: Source, second: Source, photos: Sequence[File], frame_offset: int | None
) -> tuple[Source, Sequence[str]]:
    """The second's boxes after the first's, in one unit, on the images and classes of both; and notes on frames."""
    lineup = line_up_all(ImageList.of_source(first), ImageList.of_source(second), frame_offset)
    both_have_boxes = len(first) > 0 and len(second) > 0
    only_one_names_images = first.objects.names_images != second.objects.names_images
    if both_have_boxes and only_one_names_images and lineup.paired_by != "single image":
        both = f"{first.reading.path} and {second.reading.path}"
        raise InputError(f"only one of {both} names its images. Add an `image` field.")

    if looks_normalised(first) or looks_normalised(second):
        lineup = lineup.with_photos(photos, are_asked_for=False).with_sizes_of_photos()
    first, second = in_common_units([first, second], [lineup.sizes(0), lineup.sizes(1)])
    join = join_classes(first, second, class_agnostic=None)
    objects = _concatenate(first, second, lineup, join)

    image_findings = lineup.findings
    if not both_have_boxes:
        image_findings = [finding for finding in image_findings if finding.code != "no-image-in-common"]
    reading = first.reading if len(first) > 0 else second.reading
    pool = Source(objects, reading).with_reading(
        warnings=(*first.reading.warnings, *second.reading.warnings, *image_findings, *join.findings),
        normalised=reading.in_fractions,
        named_by_file=len(lineup.images) == 1 and reading.named_by_file,
    )
    return pool, lineup.frame_notes


def _concatenate(first: Source, second: Source, lineup: Lineup, join: ClassJoin) -> Objects:
    assert first.objects.scores is not None and second.objects.scores is not None
    corners = np.vstack([first.objects.corners, second.objects.corners])
    has_labels = bool(first.objects.labels or second.objects.labels)
    return Objects(
        Shapes(Boxes(corners)),
        image=np.concatenate([lineup.image_of_rows(0, first), lineup.image_of_rows(1, second)]),
        images=lineup.images,
        label=np.concatenate([join.class_of_rows(0, first), join.class_of_rows(1, second)]),
        labels=join.classes if has_labels else (),
        scores=np.concatenate([first.objects.scores, second.objects.scores]),
        has_placeholders=False,
    )
