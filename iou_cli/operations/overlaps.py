"""`iou overlaps`: how much do the objects of two sources overlap?"""

from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from iou_cli.arrays import split_by
from iou_cli.dataset.diagnoses import layout_warning
from iou_cli.dataset.join import display_names, nothing_in_common
from iou_cli.dataset.mask_objects import Notes, ObjectRules
from iou_cli.dataset.mask_sources import BoxFinder, MaskImage, list_mask_images, mask_warnings
from iou_cli.dataset.pairing import match_stems
from iou_cli.dataset.photos import list_photos
from iou_cli.dataset.sources import holds_masks
from iou_cli.dataset.two_sources import ImageSet, box_options, join_sources, read_sources, to_common_units
from iou_cli.errors import InputError, concerning, counted, listed, quoted
from iou_cli.execute import Executor, Progress
from iou_cli.files.image_names import match_names, stem_of
from iou_cli.formats.masks.reader import MaskOptions
from iou_cli.formats.objects import BoxTable, ImageInfo
from iou_cli.geometry import instances
from iou_cli.geometry.boxes import AREA_METRICS
from iou_cli.geometry.pairs import Pairs, check_cells
from iou_cli.jobs.overlap_cells import OverlapRules
from iou_cli.jobs.two_inputs import PerInput, for_each_input
from iou_cli.labels.lists import LabelsOption, PathLike
from iou_cli.labels.reading import object_rules
from iou_cli.limits import MAX_MATRIX_CELLS, MAX_PIXELS
from iou_cli.results.overlaps import ImageOverlaps, OverlapsResult

# An image's position in each source, or None where that source lacks it.
Placing = tuple[int | None, int | None]


def overlaps_from_files(
    a: PathLike,
    b: PathLike,
    *,
    metric: str = "iou",
    min_iou: float | None = None,
    match: str | None = None,
    image: str | None = None,
    inclusive: bool = False,
    box_format: PerInput[str] = None,
    columns: PerInput[str] = None,
    coordinates: PerInput[str] = None,
    encoding: PerInput[str] = None,
    images: PathLike | None = None,
    stack: bool = False,
    components: bool = False,
    connectivity: int = 8,
    ignore: LabelsOption = (),
    min_area: int = 0,
    palette: PathLike | None = None,
    expand_palette: bool = False,
    binary: bool = False,
    cutoff: PerInput[float] = None,
    instance_axis: PerInput[str] = None,
    max_pixels: int = MAX_PIXELS,
    max_cells: int = MAX_MATRIX_CELLS,
    workers: int | None = None,
    progress: Progress | None = None,
) -> OverlapsResult:
    """Overlaps of two box or mask sources, image by image. The keywords are the flags of `iou overlaps`."""
    rules, executor = OverlapRules(metric, min_iou, match, max_cells), Executor(workers, progress=progress)
    rules.check()
    options = box_options(box_format, columns, coordinates, encoding)
    mask_rules = [
        object_rules(
            MaskOptions(level, expand_palette, axis, max_pixels),
            binary=binary,
            ignore=ignore,
            components=components,
            connectivity=connectivity,
            min_area=min_area,
            palette=palette,
        )
        for level, axis in zip(
            for_each_input(cutoff, "--cutoff"), for_each_input(instance_axis, "--instance-axis"), strict=True
        )
    ]
    stacking = "folder" if stack else None
    if holds_masks(a) and holds_masks(b):
        result = _of_masks((Path(a), Path(b)), mask_rules, stacking, rules, image, executor)
    else:
        tables = read_sources((a, b), options, [BoxFinder(each) for each in mask_rules], stacking, executor)
        result = _of_boxes(tables, rules, image, inclusive, images)
    settings: dict[str, Any] = {"metric": metric, "min_iou": min_iou, "match": match}
    settings |= {"inclusive": inclusive, "stack": stack}
    if any(side["format"] == "masks" for side in result.settings["inputs"]):
        settings["masks"] = [each.settings() for each in mask_rules]
    inputs = result.inputs + ([] if palette is None else [str(palette)])
    return replace(result, settings=settings | result.settings, inputs=inputs)


def _placings(counts: tuple[int, int], partner: dict[int, int], nameless: tuple[bool, bool]) -> list[Placing]:
    """A's images, then those that only B has. A source that names no image meets every image of the other."""
    if nameless[0] != nameless[1] and all(counts):
        return [(0, n) if nameless[0] else (n, 0) for n in range(counts[nameless[0]])]
    paired = set(partner.values())
    return [(n, partner.get(n)) for n in range(counts[0])] + [(None, n) for n in range(counts[1]) if n not in paired]


def _only(wanted: str | None, names: list[str | None]) -> list[int]:
    if wanted is None:
        return list(range(len(names)))
    if not (found := match_names([wanted], [name or "" for name in names])):
        raise InputError(f"--image: there is no image {quoted(wanted)}. The inputs have {listed(names)}.")
    return [found[0]]


def _of_boxes(
    tables: list[BoxTable], rules: OverlapRules, wanted: str | None, inclusive: bool, photos: PathLike | None
) -> OverlapsResult:
    first, second = tables
    join = join_sources(first, second)
    nameless = (not first.names_images, not second.names_images)
    placings = _placings((len(first.images), len(second.images)), {a: b for b, a in join.partner.items()}, nameless)
    warnings = [*first.warnings, *second.warnings, *join.warnings]
    if not join.partner and first.images and second.images and not any(nameless):
        warnings.append(nothing_in_common(first.images, second.images))
    homes = [[0] * len(table.images) for table in tables]
    infos = []
    for home, placing in enumerate(placings):
        present = [(side, tables[side], at) for side, at in enumerate(placing) if at is not None]
        for side, _, at in present:
            homes[side][at] = home
        stated = [table.images[at] for _, table, at in present if table.names_images and not table.named_by_file]
        by_file = [table.images[at] for _, table, at in present if table.named_by_file and join.by != "single image"]
        infos.append(
            max([*stated, *by_file, ImageInfo()], key=lambda info: (info.name is not None, info.id is not None))
        )
    image_set = ImageSet(infos, homes)
    image_set.attach(tables, [] if photos is None else list_photos(Path(photos)))
    if nameless[0] == nameless[1] or len(placings) == 1:
        warnings += to_common_units(tables, image_set, inclusive)
        warnings += layout_warning(
            tables, [np.array(own, np.int64)[t.image] for own, t in zip(homes, tables, strict=True)]
        )
    else:  # one set of boxes against images of many sizes has no single size
        homes[nameless[1]] = [len(infos)]
        warnings += to_common_units(tables, ImageSet([*infos, ImageInfo()], homes, image_set.photos), inclusive)
    if rules.metric in ("diou", "ciou") and any(table.in_fractions for table in tables):
        warnings.append(
            f"The coordinates are normalised, so {rules.metric} takes every image as square. Give --images."
        )
    names, none = display_names(infos), np.empty(0, np.int64)
    groups = [split_by(table.image, len(table.images)) for table in tables]
    chosen = {
        n: [none if at is None else groups[side][at] for side, at in enumerate(placings[n])]
        for n in _only(wanted, names)
    }
    if rules.min_iou is None:
        _check_total([(len(rows), len(columns)) for rows, columns in chosen.values()], rules.max_cells)
    entries = [
        rules.of_boxes(
            names[n], (first.names_of(rows), second.names_of(columns)), first.corners[rows], second.corners[columns]
        )
        for n, (rows, columns) in chosen.items()
    ]
    settings = {"compared": "boxes", "images_joined_by": join.by, "inputs": [table.settings() for table in tables]}
    inputs = [*first.files, *second.files, *(photo.path for photo in image_set.photos.values())]
    return OverlapsResult(settings=settings, warnings=warnings, inputs=inputs, images=entries)


def _check_total(shapes: list[tuple[int, int]], limit: int) -> None:
    check_cells(*max(shapes, key=lambda shape: shape[0] * shape[1], default=(0, 0)), limit)
    if sum(rows * columns for rows, columns in shapes) > limit:
        raise InputError(
            f"the matrices of {counted(len(shapes), 'image')} are past the limit of {limit:,} cells in all. "
            "Use --min-iou T, which lists only the pairs that overlap."
        )


def _of_masks(
    paths: tuple[Path, Path],
    mask_rules: list[ObjectRules],
    stack: str | None,
    rules: OverlapRules,
    wanted: str | None,
    executor: Executor,
) -> OverlapsResult:
    if rules.metric not in AREA_METRICS:
        raise InputError(
            f"--metric {rules.metric} is defined for boxes, and two masks are compared pixel by pixel. "
            "Use iou, ioa or dice, or make boxes first with `iou boxes-from-masks`."
        )
    sides = [list_mask_images(path, own, stack) for path, own in zip(paths, mask_rules, strict=True)]
    warnings: list[str] = []
    placings: list[Placing] = [(0, 0)]
    names: list[str | None] = [None]
    if not stack and any(path.is_dir() for path in paths):
        partner, warnings = match_stems(*([stem_of(each.name or "") for each in side] for side in sides))
        if not partner:
            warnings.append(nothing_in_common(*([ImageInfo(each.name) for each in side] for side in sides)))
        placings = _placings((len(sides[0]), len(sides[1])), partner, (False, False))
        names = [(sides[1][b or 0] if a is None else sides[0][a]).name for a, b in placings]

    def members(n: int) -> list[MaskImage | None]:
        return [None if at is None else side[at] for side, at in zip(sides, placings[n], strict=True)]

    def read(n: int) -> tuple[list[instances.Instances], list[Notes | None]]:
        found = [each and each.read(own) for each, own in zip(members(n), mask_rules, strict=True)]
        shape = next(each.instances.shape for each in found if each)
        nothing = instances.from_stack(np.empty((0, *shape), bool))
        return [each.with_blank() if each else nothing for each in found], [each and each.notes for each in found]

    def measure(n: int) -> tuple[tuple[Any, Any], Pairs, list[Notes | None]]:
        objects, notes = read(n)
        with concerning(" and ".join(each.files[0].path for each in members(n) if each)):
            shared = instances.mask_overlaps(objects[0], objects[1], rules.metric)
        rows, columns = (each.object_names(own) if each else [] for each, own in zip(members(n), objects, strict=True))
        return (rows, columns), shared, notes

    def entry(n: int, ids: tuple[Any, Any], shared: Pairs) -> ImageOverlaps:
        return rules.of_masks(names[n], ids, shared, lambda: tuple(read(n)[0]))

    chosen = _only(wanted, names)
    measured = dict(zip(chosen, executor.map(measure, chosen), strict=True))
    if rules.min_iou is None:
        _check_total([(len(ids[0]), len(ids[1])) for ids, _, _ in measured.values()], rules.max_cells)
    for side, own in enumerate(mask_rules):
        seen = [(each, notes) for n in chosen if (each := members(n)[side]) and (notes := measured[n][2][side])]
        warnings += mask_warnings([each for each, _ in seen], [notes for _, notes in seen], own)
    return OverlapsResult(
        settings={"compared": "pixels", "images_joined_by": "file name", "inputs": [{"format": "masks"}] * 2},
        warnings=list(dict.fromkeys(warnings)),
        inputs=[file.path for side in sides for each in side for file in each.files],
        images=[entry(n, ids, shared) for n, (ids, shared, _) in measured.items()],
    )
