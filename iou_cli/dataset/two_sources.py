"""The two inputs of `overlaps` and `ap` as sources on one list of images."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from iou_cli.dataset.image_join import ImageJoin, join_images
from iou_cli.dataset.mask_objects import ObjectRules, list_mask_images
from iou_cli.dataset.mask_sources import read_mask_source
from iou_cli.dataset.pairing import match_stems
from iou_cli.dataset.photos import find_photos, size_of
from iou_cli.dataset.sources import holds_masks, read_boxes
from iou_cli.errors import InputError
from iou_cli.execute import Executor
from iou_cli.files.folders import File
from iou_cli.files.image_names import stem_of
from iou_cli.formats.base import BoxRules
from iou_cli.formats.objects import ImageInfo, Objects, Reading, Size, Source, numbered
from iou_cli.formats.typed_box import is_typed_box, typed_corners
from iou_cli.options.declare import PathLike
from iou_cli.options.reading import BoxOptions


def read_sources(
    paths: tuple[PathLike, PathLike],
    options: BoxOptions,
    mask_rules: list[ObjectRules],
    executor: Executor,
    *,
    stack: Literal["folder", "subfolders"] | None,
    with_masks: bool = False,
) -> list[Source]:
    if str(paths[0]) == str(paths[1]) == "-":
        raise InputError("only one input can come from standard input.")
    box_rules = [replace(BoxRules.of(options, side), with_masks=with_masks) for side in (0, 1)]

    def read(side: int) -> Source:
        path, rules = paths[side], box_rules[side]
        if is_typed_box(path):
            return _typed_source(str(path), rules)
        if not holds_masks(path):
            return read_boxes(path, rules)
        images = list_mask_images(Path(path), mask_rules[side], stack)
        return read_mask_source(str(path), images, with_masks, executor)[0]

    # Two threads that each open thousands of small files would mostly hand the GIL back and forth.
    return Executor(1 if all(map(os.path.isdir, paths)) else executor.workers).map(read, (0, 1))


def _typed_source(text: str, rules: BoxRules) -> Source:
    layout, normalised = rules.box_format or "xyxy", rules.coordinates == "normalised"
    reading = Reading(text, "typed", numbered(text, "box"), layout, bare=True, typed=True, normalised=normalised)
    return Source(Objects.of_boxes(typed_corners(text, layout), "xyxy", reading.locate), reading)


def join_sources(first: Source, second: Source) -> ImageJoin:
    """Two sources of one image each are that image, unless both name it and the names differ."""
    ours, theirs = first.objects.images, second.objects.images
    is_unnamed = any(each.reading.named_by_file or not each.objects.names_images for each in (first, second))
    if len(ours) == len(theirs) == 1 and is_unnamed:
        return ImageJoin({0: 0}, "single image")
    join = join_images(ours, theirs)
    if not join.partner and ours and theirs and (first.reading.from_pixels or second.reading.from_pixels):
        partner, warnings = match_stems(*([stem_of(info.shown or "") for info in side] for side in (ours, theirs)))
        return ImageJoin({b: a for a, b in partner.items()}, "file name", warnings)
    return join


@dataclass
class ImageSet:
    """The images of both sources; `homes[side][i]` is the position here of that source's image i, or -1."""

    infos: list[ImageInfo]
    homes: list[list[int]]
    photos: dict[int, File] = field(default_factory=dict)

    def attach(self, sources: list[Source], photos: list[File]) -> None:
        """Gather each image's size from whichever source has it, and find its photograph."""
        for source, homes in zip(sources, self.homes, strict=True):
            for info, home in zip(source.objects.images, homes, strict=True):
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
