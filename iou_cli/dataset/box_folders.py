"""A folder with one box file for each image, as YOLO and Pascal VOC have."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from iou_cli.arrays import Array, Codes, prefix_sums
from iou_cli.errors import InputError
from iou_cli.files.folders import MASK_EXTENSIONS, File, list_files
from iou_cli.files.image_names import stem_of
from iou_cli.files.output import Content
from iou_cli.formats.objects import Label, Objects, Original, Source
from iou_cli.formats.registry import box_extensions
from iou_cli.formats.yolo import NAME_FILES
from iou_cli.geometry.boxes import Boxes

_LISTS = ("train.txt", "val.txt", "valid.txt", "test.txt", "trainval.txt", "labels.txt")


def box_files_in(folder: Path) -> list[File]:
    """The files of the folder's commonest box format; none where it is a folder of masks."""
    files = list_files(folder, (*box_extensions(), *MASK_EXTENSIONS))
    by_extension: dict[str, list[File]] = defaultdict(list)
    for file in files:
        if not _is_about_the_folder(file):
            by_extension["." + file.name.rpartition(".")[2].lower()].append(file)
    found = max((by_extension[extension] for extension in box_extensions()), key=len)
    pictures = {stem_of(file.name).rpartition("/")[2] for each in MASK_EXTENSIONS for file in by_extension[each]}
    describe_pictures = any(_own_name(file).rpartition("/")[2] in pictures for file in found)
    return found if describe_pictures or len(found) > len(pictures) else []


def _is_about_the_folder(file: File) -> bool:
    name = file.name.rpartition("/")[2].lower()
    if name in _LISTS:  # unless an image is called that
        with open(file.path, "rb") as content:
            return 0 < len(re.split(rb"[\s,;]+", content.readline().strip())) < 4
    return name in (*NAME_FILES, "notes.json") or name.startswith(("readme", "license"))


def _own_name(file: File) -> str:
    return file.name.rpartition(".")[0]


def named_after(file: File, source: Source) -> Source:
    """For a file of one image. Its own name leads, because the name stated inside such files is often stale."""
    info, own = source.objects.images[0], _own_name(file)
    stated = info.name and own[: own.rfind("/") + 1] + info.name.replace("\\", "/").rpartition("/")[2]
    agrees = stated and stem_of(stated) == stem_of(own)
    return source.with_objects(images=[info._replace(name=stated if agrees else own, alias=info.name)])


def join_files(path: str, files: list[File], parts: list[Source]) -> Source:
    filled = [part for part in parts if len(part)] or parts[:1]
    for part in filled:
        _require_alike(filled[0], part)
    tables, images, labels = [part.objects for part in filled], Codes(), Codes()
    # A file whose labels all happen to be numbers has the same kind of label as the others.
    as_text = any(label.id is None for part in parts for label in part.objects.labels)

    def label_codes(objects: Objects) -> Array:
        own = (Label(None, label.shown) if as_text else label for label in objects.labels)
        return labels.of(own)[objects.label] if objects.labels else objects.label

    def joined(name: str, default: float) -> Array | None:
        columns = [(getattr(each, name), len(each)) for each in tables]
        if all(column is None for column, _ in columns):
            return None
        return np.concatenate([np.full(rows, default) if column is None else column for column, rows in columns])

    has_shapes = all(each.segmentations for each in tables)
    objects = Objects(
        Boxes(np.concatenate([each.corners for each in tables]), np.concatenate([each.boxes.areas for each in tables])),
        image=np.concatenate([images.of(part.objects.images)[part.objects.image] for part in parts]),
        images=list(images),
        label=np.concatenate([label_codes(part.objects) for part in parts]),
        labels=list(labels),
        scores=joined("scores", np.nan),
        crowd=joined("crowd", False),
        difficult=joined("difficult", False),
        stated_areas=joined("stated_areas", np.nan),
        mask_areas=joined("mask_areas", 0) if all(each.mask_areas is not None for each in tables) else None,
        segmentations=[shape for each in tables for shape in each.segmentations or []] if has_shapes else None,
    )
    folder = _Folder(files, parts)
    reading = replace(
        filled[0].reading,
        path=path,
        locate=folder.locate,
        has_boxes=all(part.reading.has_boxes for part in filled),
        original=folder,
        files=tuple(file.path for file in files),
        warnings=next((part.reading.warnings for part in parts if part.reading.warnings), ()),
    )
    return Source(objects, reading)


def _require_alike(first: Source, other: Source) -> None:
    both = f"{first.reading.path} and {other.reading.path}"
    if (first.objects.scores is None) != (other.objects.scores is None):
        raise InputError(f"only one of {both} has scores. Make the files alike.")
    if bool(first.objects.labels) != bool(other.objects.labels):
        raise InputError(f"only one of {both} has labels. Make the files alike.")
    if (first.reading.layout, first.reading.normalised) != (other.reading.layout, other.reading.normalised):
        raise InputError(f"{both} have different layouts. Give --columns.")


class _Folder(Original):
    """File n has the rows from `starts[n]` up to `starts[n + 1]`."""

    def __init__(self, files: list[File], parts: list[Source]) -> None:
        self.files, self.locators = files, [part.reading.locate for part in parts]
        self.originals = [part.original for part in parts]
        self.starts: list[int] = prefix_sums(np.array([len(part) for part in parts])).tolist()
        self.names_corners = all(each.names_corners for each in self.originals)

    def locate(self, row: int) -> str:
        index = bisect_right(self.starts, row) - 1
        return self.locators[index](row - self.starts[index])

    def _by_file(self, rows: list[int]) -> Iterator[tuple[File, Original, int, list[int]]]:
        """Each file with its original, its first row, and which of `rows` are its own."""
        own: list[list[int]] = [[] for _ in self.files]
        for row in rows:
            own[bisect_right(self.starts, row) - 1].append(row)
        return zip(self.files, self.originals, self.starts, own, strict=False)

    def records(self, rows: list[int]) -> list[dict[str, Any]]:
        found: dict[int, dict[str, Any]] = {}
        for _, original, start, own in self._by_file(rows):
            if own:
                found |= zip(own, original.records([row - start for row in own]), strict=True)
        return [found[row] for row in rows]

    def rewrite(self, rows: list[int], new_scores: Mapping[int, float]) -> Content:
        contents = {}
        for file, original, start, own in self._by_file(rows):
            rescored = {row - start: new_scores[row] for row in own if row in new_scores}
            content = original.rewrite([row - start for row in own], rescored)
            assert isinstance(content, bytes)
            contents[file.name] = content
        return contents
