"""The two sources of `iou ap` as objects on common images and classes, and the overlaps between them."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from iou_cli.arrays import Array, distinct
from iou_cli.dataset.diagnoses import layout_warning
from iou_cli.dataset.join import display_names, join_labels, nothing_in_common
from iou_cli.dataset.two_sources import ImageSet, join_sources, to_common_units
from iou_cli.errors import InputError, counted, listed, quoted
from iou_cli.files.folders import File
from iou_cli.files.image_names import match_names, stem_of
from iou_cli.formats.coco import read_masks
from iou_cli.formats.objects import BoxTable, ImageInfo
from iou_cli.formats.tables.cells import as_id
from iou_cli.geometry import rle
from iou_cli.geometry.boxes import to_corners
from iou_cli.geometry.pairs import Pairs, overlapping_pairs
from iou_cli.measure import fingerprints
from iou_cli.measure.matching import Objects

UNKNOWN_IMAGES = ("error", "skip", "empty")


@dataclass(frozen=True, eq=False)
class Side:
    rows: Array  # in the input
    objects: Objects
    corners: Array
    box_areas: Array
    masks: rle.Masks | None


class ApInputs:
    def __init__(
        self,
        tables: list[BoxTable],
        photos: list[File],
        *,
        with_masks: bool,
        inclusive: bool,
        class_agnostic: bool,
        unknown_images: str,
    ) -> None:
        truth, found = self.tables = tables
        real = [~table.placeholders for table in tables]
        self.warnings: list[str] = []
        self.images = self._list_images(photos, unknown_images)
        image = [np.array(homes, np.int64)[t.image] for homes, t in zip(self.images.homes, tables, strict=True)]
        labels = join_labels(truth, found, class_agnostic)
        self.labels, self.labels_joined_by = labels.labels, labels.by
        self.warnings += labels.warnings
        # Taken before scaling, which may depend on sizes that the predictions supply.
        stored_truth = truth.corners
        masks = [read_masks(t, self.images.sizes(n)) if with_masks else None for n, t in enumerate(tables)]
        if not with_masks:
            self.warnings += to_common_units(tables, self.images, inclusive) + layout_warning(tables, image)
        self.has_sizes = not any(table.in_fractions for table in tables)
        self.truth, self.found = (
            _side(tables[n], real[n] & (image[n] >= 0), image[n], codes, masks[n], is_truth=n == 0)
            for n, codes in enumerate((labels.truth, labels.found))
        )
        self._stored_truth = stored_truth[self.truth.rows]
        self.crowd, self.difficult = (truth.flags(each)[self.truth.rows] for each in (truth.crowd, truth.difficult))
        self.scores = None if found.scores is None else found.scores[self.found.rows]
        if not len(self.found.rows):
            self.scores = np.empty(0)
        self.warnings = [*truth.warnings, *found.warnings, *self.warnings]

    @cached_property
    def image_names(self) -> list[str | None]:
        return display_names(self.images.infos)

    def _list_images(self, photos: list[File], unknown_images: str) -> ImageSet:
        """The truth's images in the order that breaks tied scores: by id, as in pycocotools, or else by name."""
        truth, found = self.tables
        join = join_sources(truth, found)
        self.images_joined_by, partner, infos = join.by, dict(join.partner), list(truth.images)
        self.warnings += join.warnings
        if not partner and len(found) and (nameless := [t for t in self.tables if not t.names_images]) and truth.images:
            raise InputError(
                f"{nameless[0].source} names no image, but the other input has several. Add an `image` field."
            )
        used = distinct(found.image[~found.placeholders]).tolist() if len(partner) < len(found.images) else []
        strangers = [image for image in used if image not in partner]
        # Where an image without objects has no label file, its photograph shows that it belongs to the set.
        if truth.format in ("yolo", "columns") and photos and strangers:
            pictured = match_names([found.images[n].shown or "" for n in strangers], [photo.name for photo in photos])
        else:
            pictured = {}
        for index, image in enumerate(strangers):
            if index in pictured or unknown_images == "empty":
                partner[image] = len(infos)
                infos.append(found.images[image])
        if pictured:
            self.warnings.append(f"{counted(len(pictured), 'image')} of --images without a truth file: taken as empty.")
        if strangers := [image for image in strangers if image not in partner]:
            self._report_strangers(strangers, unknown_images, any_known=bool(partner))
        order = sorted(range(len(infos)), key=lambda n: _tie_order(infos[n]))
        place = np.argsort(order).tolist()
        homes = [
            place[: len(truth.images)],
            [place[partner[n]] if n in partner else -1 for n in range(len(found.images))],
        ]
        images = ImageSet([infos[n] for n in order], homes)
        images.attach(self.tables, photos)
        return images

    def _report_strangers(self, strangers: list[int], unknown_images: str, any_known: bool) -> None:
        truth, found = self.tables
        if not any_known and truth.images:
            raise InputError(nothing_in_common(truth.images, found.images))
        names = listed((quoted(found.images[image].shown) for image in strangers), 3)
        if unknown_images == "error":
            raise InputError(
                f"{found.locate(int(np.argmax(found.image == strangers[0])))}: the truth has no image {names}. "
                "Use --unknown-images empty if such images hold no object, or --unknown-images skip to leave them out."
            )
        self.warnings.append(f"Detections on {counted(len(strangers), 'unknown image')} ({names}) were left out.")

    def overlaps(self, floor: float, crowds_by_share: bool) -> Pairs:
        """Detections against truths of the same image and any class.

        With `crowds_by_share`, a crowd's overlap is the share of the detection that it covers, as in COCO.
        """
        found, truth, count = self.found, self.truth, len(self.images.infos)
        crowd = self.crowd & crowds_by_share
        if found.masks and truth.masks:
            groups = found.objects.image, truth.objects.image, count
            return rle.overlapping_masks(found.masks, truth.masks, groups, crowd, floor, self.image_names)
        parts = []
        for columns, metric in ((np.flatnonzero(~crowd), "iou"), (np.flatnonzero(crowd), "ioa")):
            if len(columns):
                groups = found.objects.image, truth.objects.image[columns], count
                areas = found.box_areas, truth.box_areas[columns]
                pairs, _ = overlapping_pairs(
                    found.corners, truth.corners[columns], floor, metric, groups=groups, box_areas=areas
                )
                parts.append(Pairs(pairs.rows, columns[pairs.columns], pairs.values))
        return Pairs.join(parts)

    def fingerprints(self) -> list[str]:
        """Corners are rounded, so that the same boxes written as xywh or as xyxy agree."""
        truth = self.truth
        names = np.array([fingerprints.of_text(label.shown) for label in self.labels], np.int64)
        if truth.masks:
            shapes = [np.array([fingerprints.of_text(mask["counts"].decode()) for mask in truth.masks.rles], np.int64)]
        else:
            shapes = [(np.round(column, 7) + 0.0).view(np.int64) for column in self._stored_truth.T]
        # Without labels on one side there is a single class, whose name may come from the predictions.
        label = names[truth.objects.label] * (self.labels_joined_by != "none")
        columns = [label, self.crowd, self.difficult, *shapes]
        return fingerprints.of_objects(truth.objects.image, len(self.images.infos), columns)


def _tie_order(info: ImageInfo) -> tuple[bool, int, str]:
    key = stem_of(info.name or "") if info.id is None else info.id
    number = as_id(key)
    return number is None, number or 0, key


def _side(table: BoxTable, wanted: Array, image: Array, label: Array, masks: rle.Masks | None, is_truth: bool) -> Side:
    rows = np.flatnonzero(wanted)
    corners, size = table.corners, table.areas if table.mask_areas is None else table.mask_areas
    if masks:
        # pycocotools sizes a detection by its box wherever the results have one, even when it scores masks.
        size = masks.areas if is_truth or not table.has_boxes else size
        corners = corners if table.has_boxes else to_corners(rle.bounding_boxes(masks), "xywh")
        masks = rle.Masks([masks.rles[row] for row in rows], masks.areas[rows])
    if is_truth and table.stated_areas is not None:
        size = np.where(np.isnan(table.stated_areas), size, table.stated_areas)
    chosen = slice(None) if len(rows) == len(table) else rows  # no copies where every row counts
    return Side(rows, Objects(image[chosen], label[chosen], size[chosen]), corners[chosen], table.areas[chosen], masks)
