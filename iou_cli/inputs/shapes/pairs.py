"""The truth and the predictions of a score as two sets of shapes, on common images and classes.

A "side" is 0 for the truth and 1 for the predictions. `pair_sources` has the steps.
"""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING, cast

import numpy as np

from iou_cli.arrays import Array
from iou_cli.execute import Executor
from iou_cli.files.folders import File
from iou_cli.findings import Finding
from iou_cli.formats.image_names import stems_of
from iou_cli.formats.tables.cells import as_ids
from iou_cli.geometry.base import Geometry
from iou_cli.inputs.classes.ignoring import IgnoredClasses, ignored_classes
from iou_cli.inputs.classes.join import ClassJoin, join_classes
from iou_cli.inputs.classes.numbering import renumbered
from iou_cli.inputs.pairing.against_truth import PairingRules, line_up
from iou_cli.inputs.pairing.image_list import ImageList
from iou_cli.inputs.pairing.lineup import NOWHERE, Lineup
from iou_cli.inputs.photos import photos_for
from iou_cli.inputs.second_look.row_signs import (
    doubled_row_findings,
    ignored_prediction_findings,
    with_label_field_found,
)
from iou_cli.inputs.shapes.comparable import (
    ShapeRules,
    box_or_rotated,
    boxes_beside_polygons_findings,
    make_comparable,
    reading_findings,
    with_maps_aligned,
)
from iou_cli.inputs.shapes.opening import OpenedShapes, ShapeRequirements, open_shapes
from iou_cli.inputs.shapes.unscored import without_unscored
from iou_cli.inputs.weak_truth import find_weak_truth
from iou_cli.json_types import JsonObject
from iou_cli.measure import fingerprints
from iou_cli.objects.images import ImageInfo, column_of, display_names
from iou_cli.objects.source import Reading, Source
from iou_cli.objects.table import Label, Objects
from iou_cli.options.scoring import ShapePairOptions
from iou_cli.options.traits import InputTraits, Trait
from iou_cli.read_only import read_only

if TYPE_CHECKING:
    from iou_cli.geometry.keypoints import Keypoints
    from iou_cli.geometry.map_places import MapPlace
    from iou_cli.labels.rules import LabelRules

_TRAITS_OF_A_PAIR = frozenset([Trait.PAIRED_BY_NAME, Trait.PAIRED_SHAPES])


@read_only()
class ShapeSet:
    """The N objects of one input that count. Their `images` and `labels` are the lists that both inputs share."""

    objects: Objects
    rows: Array  # (N,): each one's position in the input
    reading: Reading
    stored_labels: Sequence[Label]  # the input's own, before any renumbering
    stored_label: Array  # for every row of the input, whether it counts or not, its position in `stored_labels`

    def __getitem__(self, rows: Array) -> "ShapeSet":
        """The objects at these positions of the set."""
        return replace(self, objects=self.objects[rows], rows=self.rows[rows])

    @property
    def geometry(self) -> Geometry:
        """The shapes as they are compared."""
        return self.objects.shapes.geometry

    @property
    def poses(self) -> "Keypoints":
        """The same, where the type that is compared is keypoints."""
        return cast("Keypoints", self.geometry)


@read_only(kw_only=True)
class ShapePairs:
    """All that a metric on shapes needs to know of its two inputs."""

    truth: ShapeSet
    pred: ShapeSet
    type: str  # box, rotated, mask or keypoints
    images: Sequence[ImageInfo]  # in the order that breaks tied scores: by id, as in pycocotools, or else by name
    classes: Sequence[Label]
    photos: Mapping[int, File]  # by the image's position
    stored_truth: Geometry  # of all the input's rows, as the file has them
    rasters: Mapping[int, ImageInfo]  # by the image's position: what a GeoTIFF among the inputs says of it
    settings: JsonObject
    notes: list[str]  # on both inputs; `settings` has those of each
    findings: list[Finding]
    traits: InputTraits

    @cached_property
    def image_names(self) -> list[str | None]:
        return display_names(self.images)

    @property
    def is_in_pixels(self) -> bool:
        """False on a map, and where both inputs are normalised and no size is known."""
        return not (self.truth.reading.in_fractions or self.pred.reading.in_fractions or self.is_on_a_map)

    @property
    def is_on_a_map(self) -> bool:
        return self.system is not None

    @property
    def system(self) -> int | None:
        """Of the map that both inputs lie on, as in `geometry/map_systems.py`."""
        systems = [side.reading.system for side in (self.truth, self.pred) if side.reading.system is not None]
        return max(systems, default=None)  # one that is named, before one that is not

    def place_of(self, image: int) -> "MapPlace":
        """Where the shapes of one image lie on a map, if they do."""
        from iou_cli.geometry.map_places import MapPlace

        raster = self.rasters.get(image, ImageInfo())
        return MapPlace.of_image(raster.georeference, raster.size) or MapPlace(self.system)

    @property
    def is_3d(self) -> bool:
        return self.truth.objects.shapes.depths is not None

    def fingerprints(self) -> list[str]:
        """For each image, a checksum of its true classes, flags and shapes. They are part of the saved format."""
        truth = self.truth.objects
        if self.settings["labels_joined_by"] == "none":  # the single class may have its name from the predictions
            class_checksums = np.zeros(len(self.classes), np.int64)
        else:
            class_checksums = np.array([fingerprints.of_text(label.display_name) for label in self.classes], np.int64)

        is_region = truth.flags(truth.is_ignore_region)
        columns = [
            np.where(is_region, -1, class_checksums[truth.label]),
            truth.flags(truth.crowd) | is_region,
            truth.flags(truth.difficult),
            *self.stored_truth[self.truth.rows].checksums(),
        ]
        return fingerprints.of_objects(truth.image, len(self.images), columns)


def open_shape_pairs(options: ShapePairOptions, wanted: ShapeRequirements) -> ShapePairs:
    """Reads the two inputs that the options name, and pairs them."""
    return pair_opened(open_shapes(options, wanted), options, wanted)


def pair_opened(opened: OpenedShapes, options: ShapePairOptions, wanted: ShapeRequirements) -> ShapePairs:
    """Pairs what `open_shapes` has read."""
    truth, pred, pred_names, opener = opened
    pairs = pair_sources(truth, pred, options, wanted, pred_names, opener.label_rules)
    if opener.mask_rules:
        mask_settings = [of_input | {"stack": options.stack} for of_input in opener.mask_settings()]
        pairs = replace(pairs, settings=pairs.settings | {"masks": mask_settings})
    return pairs


def pair_sources(
    truth: Source,
    pred: Source,
    options: ShapePairOptions,
    wanted: ShapeRequirements,
    pred_names: Mapping[int, str] | None = None,
    label_rules: "LabelRules | None" = None,
) -> ShapePairs:
    """Gives two inputs common images, then comparable shapes, then common classes, and keeps the objects that count.

    `pred_names` is the predictions' own list of classes, and `label_rules` is for an input that was read from masks.
    """
    lineup = _line_up(truth, pred, options, wanted)
    truth, pred = with_maps_aligned((truth, pred), lineup)
    truth, is_weak_truth = find_weak_truth(truth.noted(*lineup.notes), pred, options)
    grid_findings = _placement_findings(truth, pred, lineup, options.same_grid)

    shape_type = box_or_rotated(wanted.type, (truth, pred), "iou", wanted.inclusive)
    if wanted.type is None and shape_type == "rotated":
        grid_findings += boxes_beside_polygons_findings((truth, pred))
    # Placeholders and lines are told by their shapes as they are stored, so this comes before decoding.
    has_shape = [_has_a_shape(source, shape_type) for source in (truth, pred)]
    shape_rules = ShapeRules(
        shape_type,
        inclusive=wanted.counts_last_pixel,
        sigmas=wanted.sigmas,
        has_type_option=options.declares("type"),
        may_stay_coded=wanted.may_stay_coded,
    )
    if wanted.hulls_count_last_pixel and pred.reading.holds_hulls:
        shape_rules = shape_rules._replace(inclusive=True)
    comparable = make_comparable((truth, pred), lineup, shape_rules, Executor.of(options))
    truth, pred = comparable.sources
    lineup = comparable.lineup
    image_of_rows = lineup.images_of_rows((truth, pred))

    pred = renumbered(truth, pred, image_of_rows, pred_names, options.numbering)
    if not options.class_agnostic:
        truth = with_label_field_found(truth, other=pred)
        pred = with_label_field_found(pred, other=truth)
    sources = (truth, pred)
    ignored = ignored_classes(sources, options.ignore, label_rules)
    join = join_classes(truth, pred, options.class_agnostic, ignored.labels)

    shape_sets = []
    for side, source in enumerate(sources):
        objects = source.objects
        image = image_of_rows[side]
        label = join.class_of_rows(side, source)
        is_kept = has_shape[side] & (image != NOWHERE) & ~ignored.is_ignored(side, objects)
        is_kept &= ~_is_stuff(objects, label, join, truth.reading.classes_without_instances)
        if side == 0:
            is_kept &= ~is_weak_truth
        else:  # only the truth can say where nothing is scored
            is_kept &= ~objects.flags(objects.is_ignore_region)

        on_common_lists = replace(objects, image=image, images=lineup.images, label=label, labels=join.classes)
        before_renumbering = comparable.sources[side].objects
        shape_sets.append(_shape_set(on_common_lists, is_kept, source.reading, before_renumbering))
    if not wanted.are_tracks:
        shape_sets = without_unscored(*shape_sets)

    return ShapePairs(
        truth=shape_sets[0],
        pred=shape_sets[1],
        type=shape_type,
        images=lineup.images,
        classes=join.classes,
        photos=lineup.photos,
        stored_truth=comparable.stored_first,
        rasters=_rasters(sources, lineup),
        settings=_settings(truth, pred, lineup, join, ignored),
        notes=ignored.notes,
        findings=[
            *reading_findings(sources),
            *lineup.findings,
            *join.findings,
            *grid_findings,
            *comparable.findings,
            *doubled_row_findings(truth),
            *doubled_row_findings(pred),
            *ignored_prediction_findings(pred),
            *ignored.findings,
        ],
        traits=[source.reading.traits | _TRAITS_OF_A_PAIR for source in sources],
    )


def _line_up(truth: Source, pred: Source, options: ShapePairOptions, wanted: ShapeRequirements) -> Lineup:
    """The common list of images, in the order that breaks tied scores, with their photographs."""
    photos = photos_for((truth, pred), options.images)
    rules = PairingRules(
        options.split, options.encoding_of(0), wanted.missing, options.unknown_images, frame_offset=options.frame_offset
    )
    rules = rules._replace(are_frames=wanted.are_tracks)
    lineup = line_up(ImageList.of_source(truth), ImageList.of_source(pred), rules, photos)

    order = _tie_breaking_order(lineup.images)
    if order != list(range(len(order))):
        lineup = lineup.in_order(order)
    return lineup.with_photos(photos, are_asked_for=options.images is not None)


def _tie_breaking_order(images: Sequence[ImageInfo]) -> list[int]:
    """The positions that sort images by id, or without one by stem. Numbers come first, by value, then other text."""
    texts = column_of(images, "id")
    if None in texts:
        stems = stems_of([name or "" for name in column_of(images, "name")])
        texts = [stem if image_id is None else image_id for image_id, stem in zip(texts, stems, strict=True)]

    numbers = as_ids(texts)
    if None not in numbers and len(set(numbers)) == len(numbers):  # the numbers alone decide
        return np.argsort(np.array(numbers, np.int64)).tolist()
    sort_keys = [(number is None, number or 0, text) for number, text in zip(numbers, texts, strict=True)]
    return sorted(range(len(sort_keys)), key=sort_keys.__getitem__)


def _rasters(sources: Sequence[Source], lineup: Lineup) -> dict[int, ImageInfo]:
    rasters: dict[int, ImageInfo] = {}
    for source, places in zip(sources, lineup.places, strict=True):
        if source.reading.from_pixels:
            for info, place in zip(source.objects.images, places, strict=False):
                if info.georeference and place != NOWHERE:
                    rasters.setdefault(place, info)
    return rasters


def _placement_findings(truth: Source, pred: Source, lineup: Lineup, same_grid: bool) -> list[Finding]:
    if not (truth.reading.from_pixels and pred.reading.from_pixels):
        return []
    from iou_cli.inputs.checks.grids import placement_findings

    return placement_findings(lineup.paired(truth.objects.images, pred.objects.images), same_grid)


def _has_a_shape(source: Source, shape_type: str) -> Array:
    """(N,): false for placeholders and, where masks are compared, for shapes without area, such as lines."""
    has_shape = ~source.objects.placeholders
    if shape_type == "mask":
        has_shape &= source.objects.shapes.has_an_area()
    return has_shape


def _is_stuff(objects: Objects, class_of_rows: Array, join: ClassJoin, stuff_names: Sequence[str]) -> Array:
    """(N,): whether each object is a region such as the sky, by its own label or by the class that it has joined.

    `class_of_rows` is (N,), with positions in `join.classes`.
    """
    if not stuff_names:
        return np.zeros(len(objects), bool)

    is_stuff = np.isin(objects.label, _positions_named(objects.labels, stuff_names))
    if join.joined_by != "none":
        is_stuff |= np.isin(class_of_rows, _positions_named(join.classes, stuff_names))
    return is_stuff


def _positions_named(labels: Sequence[Label], names: Sequence[str]) -> list[int]:
    return [position for position, label in enumerate(labels) if label.name in names]


def _shape_set(objects: Objects, is_kept: Array, reading: Reading, before_renumbering: Objects) -> ShapeSet:
    """The objects where the (N,) array `is_kept` is true."""
    if is_kept.all():  # nothing need be copied
        rows = np.arange(len(objects))
    else:
        rows = np.flatnonzero(is_kept)
        objects = objects[rows]
    return ShapeSet(objects, rows, reading, before_renumbering.labels, before_renumbering.label)


def _settings(truth: Source, pred: Source, lineup: Lineup, join: ClassJoin, ignored: IgnoredClasses) -> JsonObject:
    settings: JsonObject = {
        "images_joined_by": lineup.paired_by,
        "labels_joined_by": join.joined_by,
        "inputs": [truth.settings(), pred.settings()],
    }
    stuff_names = truth.reading.classes_without_instances
    if stuff_names:
        settings["classes_without_instances"] = list(stuff_names)
    return settings | ignored.settings
