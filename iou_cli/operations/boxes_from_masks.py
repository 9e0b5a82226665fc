"""`iou boxes-from-masks`: where are the objects of these masks?"""

import os
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from iou_cli.arrays import Array, distinct, starts_group
from iou_cli.dataset import mask_sources as mask_boxes
from iou_cli.dataset.mask_objects import ObjectRules
from iou_cli.dataset.mask_sources import BoxFinder, MaskImage
from iou_cli.errors import InputError, require_choice
from iou_cli.execute import Executor, Progress
from iou_cli.files.text import portable_text
from iou_cli.formats.masks.reader import MaskOptions
from iou_cli.geometry.boxes import LAYOUTS
from iou_cli.labels.lists import LabelsOption, PathLike
from iou_cli.labels.reading import object_rules
from iou_cli.limits import MAX_CLASSES, MAX_PIXELS
from iou_cli.measure.pixels import colour_name
from iou_cli.results.boxes import BoxesResult


def boxes_from_files(
    paths: PathLike | Sequence[PathLike],
    *,
    components: bool = False,
    connectivity: int = 8,
    ignore: LabelsOption = (),
    min_area: int = 0,
    box_format: str = "xyxy",
    labels_are: str | None = None,
    rle: bool = False,
    dataset: str | None = None,
    palette: PathLike | None = None,
    unknown_colours: str = "error",
    expand_palette: bool = False,
    binary: bool = False,
    cutoff: float | None = None,
    instance_axis: str | None = None,
    encoding: str = "utf-8",
    max_pixels: int = MAX_PIXELS,
    workers: int | None = None,
    scheduler: str | None = None,
    progress: Progress | None = None,
) -> BoxesResult:
    """Tight boxes of the objects in mask files or folders. The keywords are the flags of `iou boxes-from-masks`."""
    require_choice("--box-format", box_format, LAYOUTS)
    labels_are = labels_are or ("classes" if components else "instances")
    require_choice("--labels-are", labels_are, ("instances", "classes"))
    rules = object_rules(
        MaskOptions(cutoff, expand_palette, instance_axis, max_pixels),
        binary=binary,
        ignore=ignore,
        components=components,
        connectivity=connectivity,
        min_area=min_area,
        dataset=dataset,
        palette=palette,
        unknown_colours=unknown_colours,
        encoding=encoding,
    )
    images, warnings = _list_images([paths] if isinstance(paths, str | os.PathLike) else paths, rules)
    found = Executor(workers, scheduler, progress).map(BoxFinder(rules, rle), images, portable=True)
    image, ids, areas = (
        mask_boxes.image_codes(found),
        mask_boxes.joined(found, "ids"),
        mask_boxes.joined(found, "areas"),
    )
    classes, component = mask_boxes.class_codes(found, images), None
    if classes is not None and rules.colours:
        background = rules.preset.background if rules.preset else rules.colours.class_of.get(0)
        known = sorted(set(rules.colours.names) - {background}) or sorted(rules.colours.names)
        category, categories = np.searchsorted(known, classes), [rules.colours.names[each] for each in known]
    else:
        kinds = {each.notes.encoding.kind for each in found}
        by_label = labels_are == "classes" and "stack" not in kinds
        category, categories = _categories(ids, areas > 0, by_label, "colour" in kinds)
    if components:
        rows = np.arange(len(ids))
        component = (rows - np.maximum.accumulate(rows * (starts_group(image) | starts_group(ids))) + 1) * (areas > 0)
    return BoxesResult(
        settings={"box_format": box_format, "edges": "half-open", "labels_are": labels_are} | rules.settings(),
        warnings=warnings + mask_boxes.mask_warnings(images, [each.notes for each in found], rules),
        inputs=[each.files[0].path for each in images] + ([] if palette is None else [str(palette)]),
        names=[each.name or "" for each in images],
        sizes=[each.size for each in found],
        image=image,
        ids=ids,
        corners=mask_boxes.joined(found, "corners"),
        areas=areas,
        component=component,
        category=category * (areas > 0),
        categories=categories,
        is_named=classes is not None,
        crowd=mask_boxes.joined(found, "crowd"),
        rles=[mask for each in found for mask in each.rles or []] if rle else None,
    )


def _list_images(paths: Sequence[PathLike], rules: ObjectRules) -> tuple[list[MaskImage], list[str]]:
    by_path = {each.files[0].path: each for path in paths for each in mask_boxes.list_mask_images(Path(path), rules)}
    if not by_path:
        raise InputError("no mask file or folder was given.")
    images, warnings = list(by_path.values()), []
    if len({each.name for each in images}) < len(images):
        parent = os.path.commonpath(list(by_path))
        images = [
            each._replace(name=portable_text(Path(at).relative_to(parent).as_posix())) for at, each in by_path.items()
        ]
        warnings.append("Several inputs have the same name, so images are named from the folder that holds them all.")
    return sorted(images, key=lambda each: each.name or ""), warnings


def _categories(ids: Array, filled: Array, by_label: bool, are_colours: bool) -> tuple[Array, list[str]]:
    """Label k is category k - 1 whichever labels occur, so that separate exports of one data set agree."""
    labels = distinct(ids[filled]).tolist()
    if not by_label or (labels == [255] and not are_colours) or not labels:
        return np.zeros(len(ids), np.int64), ["object"]
    if not are_colours and labels[0] > 0 and labels[-1] <= MAX_CLASSES:
        labels = list(range(1, labels[-1] + 1))
    return np.searchsorted(labels, ids), [colour_name(each) if are_colours else str(each) for each in labels]
