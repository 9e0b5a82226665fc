"""A folder with one box file an image, as YOLO and Pascal VOC have."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from iou_cli.arrays import Array, prefix_sums
from iou_cli.errors import InputError
from iou_cli.files.folders import MASK_EXTENSIONS, File, list_files
from iou_cli.files.image_names import stem_of
from iou_cli.formats.objects import BoxTable, Label
from iou_cli.formats.tables.cells import Codes

BOX_EXTENSIONS = (".xml", ".txt", ".csv", ".tsv", ".json", ".jsonl")
NAME_FILES = ("classes.txt", "obj.names", "classes.names", "data.yaml", "dataset.yaml")
_LISTS = ("train.txt", "val.txt", "valid.txt", "test.txt", "trainval.txt", "labels.txt")


def box_files_in(folder: Path) -> list[File]:
    """The files of the folder's commonest box format; none where it is a folder of masks."""
    files = list_files(folder, (*BOX_EXTENSIONS, *MASK_EXTENSIONS))
    by_extension: dict[str, list[File]] = defaultdict(list)
    for file in files:
        if not _is_about_the_folder(file):
            by_extension["." + file.name.rpartition(".")[2].lower()].append(file)
    found = max((by_extension[extension] for extension in BOX_EXTENSIONS), key=len)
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


def name_after_file(table: BoxTable, file: File, in_folder: bool) -> None:
    """In a folder the file's own name leads, because the <filename> in VOC files is often stale."""
    if len(table.images) != 1 or (table.names_images and (table.format != "voc" or not in_folder)):
        return
    info, own = table.images[0], _own_name(file)
    stated = info.name and own[: own.rfind("/") + 1] + info.name.replace("\\", "/").rpartition("/")[2]
    agrees = stated and stem_of(stated) == stem_of(own)
    table.images = [info._replace(name=stated if agrees else own, alias=info.name)]
    table.named_by_file = not in_folder


def join_tables(source: str, files: list[File], tables: list[BoxTable]) -> BoxTable:
    filled = [table for table in tables if len(table)] or tables[:1]
    first = filled[0]
    for table in filled:
        if (table.scores is None, not table.labels) != (first.scores is None, not first.labels):
            what = "labels" if (table.scores is None) == (first.scores is None) else "scores"
            raise InputError(f"only one of {first.source} and {table.source} has {what}. Make the files alike.")
        if (table.layout, table.format == "yolo") != (first.layout, first.format == "yolo"):
            raise InputError(f"{first.source} and {table.source} have different layouts. Give --columns.")
    images, labels, starts = Codes(), Codes(), prefix_sums(np.array([len(table) for table in tables])).tolist()
    # A file whose labels all happen to be numbers has the same kind of label as the others.
    as_text = any(label.id is None for table in tables for label in table.labels)

    def label_codes(table: BoxTable) -> Array:
        own = (Label(None, label.shown) if as_text else label for label in table.labels)
        return labels.of(own)[table.label] if table.labels else table.label

    def locate(row: int) -> str:
        index = bisect_right(starts, row) - 1
        return tables[index].locate(row - starts[index])

    def joined(name: str, default: Any) -> Any:
        if all(getattr(table, name) is None for table in filled):
            return None
        parts = [getattr(table, name) for table in filled]
        return np.concatenate(
            [np.full(len(t), default) if p is None else p for t, p in zip(filled, parts, strict=True)]
        )

    image = np.concatenate([images.of(table.images)[table.image] for table in tables])
    label = np.concatenate([label_codes(table) for table in tables])
    has_masks = all(table.segmentations for table in filled)
    return replace(
        first,
        source=source,
        corners=joined("corners", 0),
        areas=joined("areas", 0),
        image=image,
        images=list(images),
        label=label,
        labels=list(labels),
        locate=locate,
        scores=joined("scores", np.nan),
        crowd=joined("crowd", False),
        difficult=joined("difficult", False),
        stated_areas=joined("stated_areas", np.nan),
        has_boxes=all(table.has_boxes for table in filled),
        segmentations=[each for table in filled for each in table.segmentations or []] if has_masks else None,
        original=_Folder(files, tables, starts),
        files=[file.path for file in files],
        warnings=next((table.warnings for table in tables if table.warnings), []),
    )


@dataclass
class _Folder:
    files: list[File]
    tables: list[BoxTable]
    starts: list[int]

    def _by_file(self, rows: list[int]) -> list[list[int]]:
        own: list[list[int]] = [[] for _ in self.files]
        for row in rows:
            own[bisect_right(self.starts, row) - 1].append(row)
        return own

    def records(self, rows: list[int]) -> list[dict[str, Any]]:
        found: dict[int, dict[str, Any]] = {}
        for table, start, own in zip(self.tables, self.starts, self._by_file(rows), strict=False):
            if own and table.original:
                found |= zip(own, table.original.records([row - start for row in own]), strict=True)
        return [found[row] for row in rows]

    def rewrite(self, rows: list[int], new_scores: Mapping[int, float]) -> dict[str, bytes]:
        contents = {}
        for file, table, start, own in zip(self.files, self.tables, self.starts, self._by_file(rows), strict=False):
            assert table.original
            rescored = {row - start: new_scores[row] for row in own if row in new_scores}
            content = table.original.rewrite([row - start for row in own], rescored)
            assert isinstance(content, bytes)
            contents[file.name] = content
        return contents
