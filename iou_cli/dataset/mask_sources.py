"""Masks as a source of boxes, for `boxes-from-masks`, `overlaps` and `ap`."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from iou_cli.arrays import Array
from iou_cli.dataset.mask_objects import MaskObjects, Notes, ObjectRules, read_layers, read_objects, warnings_from
from iou_cli.dataset.pairing import first_suffix_present
from iou_cli.errors import InputError, concerning
from iou_cli.execute import Executor
from iou_cli.files.folders import File, list_masks
from iou_cli.files.image_names import stem_of
from iou_cli.formats.objects import BoxTable, ImageInfo, Label
from iou_cli.formats.tables.builder import boxes_only
from iou_cli.geometry import rle
from iou_cli.geometry.instances import Instances


class MaskImage(NamedTuple):
    """One image's mask file, or with `--stack` its files, one an instance."""

    name: str | None
    files: list[File]
    is_stack: bool = False

    def read(self, rules: ObjectRules) -> MaskObjects:
        return read_layers(self.files, rules) if self.is_stack else read_objects(self.files[0], rules)

    def object_names(self, instances: Instances) -> list[Any]:
        return [file.name for file in self.files] if self.is_stack else instances.ids.tolist()


def list_mask_images(path: Path, rules: ObjectRules, stack: str | None = None) -> list[MaskImage]:
    """`stack` is "folder" where the folder is one image, and "subfolders" where each of those is one."""
    files = list_masks(path)
    if stack and path.is_dir():
        if stack == "folder" or not any("/" in file.name for file in files):
            return [MaskImage(None, files, True)]
        stacks: dict[str, list[File]] = {}
        for file in files:
            stacks.setdefault(file.name.partition("/")[0], []).append(file)
        return [MaskImage(name, members, True) for name, members in stacks.items()]
    if preset := rules.preset:
        suffix = first_suffix_present(files, [each for each in (preset.instance_suffix, *preset.suffixes) if each])
        files = [file for file in files if stem_of(file.name).endswith(suffix or "")]
    return [MaskImage(file.name, [file]) for file in files]


class ImageBoxes(NamedTuple):
    size: tuple[int, int]
    ids: Array
    names: list[Any] | None
    corners: Array
    areas: Array
    classes: Array | None
    crowd: Array
    rles: list[rle.Rle] | None
    notes: Notes


@dataclass(frozen=True)
class BoxFinder:
    """The work on one image. It is sent to a cluster's workers, so it stays small."""

    rules: ObjectRules
    with_rles: bool = False

    def __call__(self, image: MaskImage) -> ImageBoxes:
        objects = image.read(self.rules)
        instances = objects.instances.or_blank()
        zeros = np.zeros(len(instances), np.int64)
        classes = objects.classes if objects.classes is None or len(objects.classes) else zeros
        crowd = zeros > 0 if objects.crowd is None or not len(objects.crowd) else objects.crowd
        with concerning(image.files[0].path):
            rles = rle.from_instances(instances) if self.with_rles else None
        names, size = image.object_names(instances) if image.is_stack else None, instances.shape[::-1]
        return ImageBoxes(
            size, instances.ids, names, instances.boxes(), instances.areas(), classes, crowd, rles, objects.notes
        )


def joined(found: list[ImageBoxes], field: str) -> Array:
    return np.concatenate([getattr(each, field) for each in found])


def image_codes(found: list[ImageBoxes]) -> Array:
    return np.repeat(np.arange(len(found)), [len(each.ids) for each in found])


def class_codes(found: list[ImageBoxes], images: list[MaskImage]) -> Array | None:
    """Each box's class id, where a preset or palette names them."""
    if all(each.classes is None for each in found):
        return None
    if nameless := next((image for image, each in zip(images, found, strict=True) if each.classes is None), None):
        raise InputError(f"{nameless.files[0].path} holds no class ids, unlike the other masks. Read it separately.")
    return joined(found, "classes")


def mask_warnings(images: list[MaskImage], found: list[Notes], rules: ObjectRules) -> list[str]:
    return warnings_from([image.files[0].name for image in images], found, rules)


def read_mask_table(path: Path, finder: BoxFinder, stack: str | None, executor: Executor) -> BoxTable:
    images = list_mask_images(path, finder.rules, stack)
    found = executor.map(finder, images, portable=True)
    image = image_codes(found)
    corners = joined(found, "corners").astype(np.float64)
    table = boxes_only(str(path), "masks", corners, "xyxy", False, lambda row: images[image[row]].files[0].path)
    table.image, table.normalised, table.named_by_file = image, False, not path.is_dir()
    table.images = [ImageInfo(each.name, size=boxes.size) for each, boxes in zip(images, found, strict=True)]
    table.object_names = [name for each in found for name in each.names or each.ids.tolist()]
    table.crowd, table.stated_areas = joined(found, "crowd"), joined(found, "areas").astype(np.float64)
    table.mask_areas = table.stated_areas
    if (classes := class_codes(found, images)) is not None and finder.rules.colours:
        names = finder.rules.colours.names
        table.label, table.declares_labels = np.searchsorted(sorted(names), classes).clip(max=len(names) - 1), True
        table.labels = [Label(each, names[each]) for each in sorted(names)]
    if finder.with_rles:
        table.segmentations = [mask for each in found for mask in each.rles or []]
    table.files = [file.path for each in images for file in each.files]
    table.warnings = mask_warnings(images, [each.notes for each in found], finder.rules)
    return table
