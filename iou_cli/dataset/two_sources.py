"""The two inputs of `overlaps` and `ap` as box tables on one list of images and one scale."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from iou_cli.dataset.join import ImageJoin, join_images
from iou_cli.dataset.mask_sources import BoxFinder, read_mask_table
from iou_cli.dataset.pairing import match_stems
from iou_cli.dataset.photos import find_photos, size_of
from iou_cli.dataset.scale import Size, to_one_scale
from iou_cli.dataset.sources import holds_masks, read_boxes
from iou_cli.errors import InputError
from iou_cli.execute import Executor
from iou_cli.files.folders import File
from iou_cli.files.image_names import stem_of
from iou_cli.formats.objects import BoxOptions, BoxTable, ImageInfo
from iou_cli.formats.tables.builder import boxes_only
from iou_cli.formats.typed_box import is_typed_box, typed_corners
from iou_cli.geometry import boxes
from iou_cli.jobs.two_inputs import PerInput, for_each_input
from iou_cli.labels.lists import ClassesOption, PathLike, read_classes


def box_options(
    box_format: PerInput[str],
    columns: PerInput[str],
    coordinates: PerInput[str],
    encoding: PerInput[str],
    names: PerInput[ClassesOption] = None,
    with_masks: bool = False,
) -> list[BoxOptions]:
    name_lists: tuple[Any, Any] = for_each_input(names, "--names")
    sides = zip(
        for_each_input(box_format, "--box-format"),
        for_each_input(columns, "--columns"),
        for_each_input(coordinates, "--coordinates"),
        for_each_input(encoding, "--encoding"),
        name_lists,
        strict=True,
    )
    return [
        BoxOptions(
            layout,
            order,
            None if named in (None, "", "auto") else read_classes(named, text or "utf-8"),
            scale or "auto",
            text or "utf-8",
            with_masks,
        )
        for layout, order, scale, text, named in sides
    ]


def read_sources(
    sources: tuple[PathLike, PathLike],
    options: list[BoxOptions],
    finders: list[BoxFinder],
    stack: str | None,
    executor: Executor,
) -> list[BoxTable]:
    if str(sources[0]) == str(sources[1]) == "-":
        raise InputError("only one input can come from standard input.")

    def read(side: int) -> BoxTable:
        source = sources[side]
        if is_typed_box(source):
            corners = typed_corners(str(source), options[side].box_format)
            table = boxes_only(str(source), "typed", corners, "xyxy", True, lambda _: "as typed")
            table.layout, table.normalised = (
                options[side].box_format or "xyxy",
                options[side].coordinates == "normalised",
            )
            return table
        if holds_masks(source):
            return read_mask_table(Path(source), finders[side], stack, executor)
        return read_boxes(source, options[side])

    # Two threads that each open thousands of small files would mostly hand the GIL back and forth.
    return Executor(1 if all(map(os.path.isdir, sources)) else executor.workers).map(read, (0, 1))


def join_sources(first: BoxTable, second: BoxTable) -> ImageJoin:
    """Two sources of one image each are that image, unless both name it and the names differ."""
    if len(first.images) == len(second.images) == 1 and any(
        t.named_by_file or not t.names_images for t in (first, second)
    ):
        return ImageJoin({0: 0}, "single image")
    join = join_images(first.images, second.images)
    if not join.partner and first.images and second.images and "masks" in (first.format, second.format):
        ours, theirs = ([stem_of(info.shown or "") for info in table.images] for table in (first, second))
        partner, warnings = match_stems(ours, theirs)
        return ImageJoin({b: a for a, b in partner.items()}, "file name", warnings)
    return join


@dataclass
class ImageSet:
    """The images of both sources; `homes[side][i]` is the position here of that table's image i, or -1."""

    infos: list[ImageInfo]
    homes: list[list[int]]
    photos: dict[int, File] = field(default_factory=dict)

    def attach(self, tables: list[BoxTable], photos: list[File]) -> None:
        """Gather each image's size from whichever source has it, and find its photograph."""
        for table, homes in zip(tables, self.homes, strict=True):
            for info, home in zip(table.images, homes, strict=True):
                if home >= 0 and info.size and not self.infos[home].size:
                    self.infos[home] = self.infos[home]._replace(size=info.size)
        self.photos = find_photos([info.shown for info in self.infos], photos)

    def size(self, image: int) -> Size:
        if image < 0:
            return 1, 1  # its boxes are left out
        if self.infos[image].size is None and image in self.photos:
            self.infos[image] = self.infos[image]._replace(size=size_of(self.photos[image]))
        return self.infos[image].size

    def sizes(self, side: int) -> list[Size]:
        return [self.size(home) for home in self.homes[side]]


def to_common_units(tables: list[BoxTable], images: ImageSet, inclusive: bool) -> list[str]:
    warnings = to_one_scale(tables, images.sizes)
    if inclusive and any(table.in_fractions for table in tables):
        return [
            *warnings,
            "The coordinates are normalised and the image sizes unknown, so the inclusive last pixel was not added. "
            "Give --images DIR.",
        ]
    for table in tables:
        if inclusive and table.mask_areas is None:  # a box taken from a mask is half-open already
            table.corners = boxes.with_last_pixel(table.corners)
            table.areas = boxes.areas(table.corners)
    return warnings
