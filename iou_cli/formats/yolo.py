"""YOLO: one .txt file for each image, with a row `class cx cy w h [score]` in fractions of the image's size."""

import os
from pathlib import Path

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError
from iou_cli.files.image_names import without_extension
from iou_cli.files.output import Content
from iou_cli.files.text import printable
from iou_cli.formats.base import BoxRules, Format, InputFile, with_class_names
from iou_cli.formats.objects import Objects, Source
from iou_cli.formats.tables.fields import bare_fields, positional_fields
from iou_cli.formats.tables.lines import NUMBER, TableShape
from iou_cli.formats.tables.rows import read_rows
from iou_cli.geometry.layouts import from_corners
from iou_cli.labels.class_lists import read_classes

NAME_FILES = ("classes.txt", "obj.names", "classes.names", "data.yaml", "dataset.yaml")
_COLUMNS = ("label", "cx", "cy", "w", "h", "score")


class Yolo(Format):
    name = "yolo"
    extensions = (".txt",)
    describes_one_image = True
    writes = "folder"

    def recognises(self, file: InputFile) -> bool:
        if file.syntax != "table" or not (file.extension == ".txt" or file.path == "-") or file.lines.header:
            return False
        if file.lines.first_row is None:
            return file.in_folder
        cells, named = file.lines.first_row.cells, positional_fields(file.rules.columns)
        # A list of columns that is too long for these rows was meant for the other input.
        if len(cells) not in (5, 6) or (named and len(named.names) <= len(cells)):
            return False
        if not all(map(NUMBER.fullmatch, cells)):
            return False
        label, *numbers = (float(cell.replace(",", ".")) for cell in cells)
        has_fractions = file.in_folder or any(number % 1 for number in numbers[:2])
        return label.is_integer() and has_fractions and all(-0.5 <= number <= 1.5 for number in numbers[:4])

    def read(self, file: InputFile) -> Source:
        line, delimiter, cells = file.lines.first_row or (len(file.lines.lines), " ", [])
        fields = positional_fields(",".join(_COLUMNS[: len(cells)])) or bare_fields(4)
        shape = TableShape(" " if delimiter == "\t" else delimiter, fields, line, len(fields.names))
        source = read_rows(file, shape, self.name).with_reading(normalised=True, label_kind="index", by_position=True)
        corners = source.objects.corners
        if len(source) and not -1 <= corners.min() <= corners.max() <= 2:
            where = source.reading.locate(int(abs(corners - 0.5).max(axis=1).argmax()))
            raise InputError(f"{where}: YOLO coordinates run from 0 to 1. For another layout, give --columns.")
        return source

    def complete(self, source: Source, path: Path, rules: BoxRules) -> Source:
        source, beside = source.warned(*_score_order_warning(source)), _names_beside(path)
        if beside is None or not source.objects.labels:
            return source
        source, names = (
            source.with_reading(files=(*source.reading.files, str(beside))),
            read_classes(beside, rules.encoding),
        )
        if rules.names is None:
            return with_class_names(source, names, beside.name)
        if names == rules.names:
            return source
        return source.warned(
            f"{source.reading.name} was named by --names, though {beside.name} beside it lists other names. "
            "Give --names twice to name each input separately."
        )

    def write(self, objects: Objects) -> Content:
        sizes = np.array([info.size for info in objects.images])
        fractions = from_corners(objects.corners, "cxcywh") / np.tile(sizes, 2)[objects.image]
        lines: list[list[str]] = [[] for _ in objects.images]
        for image, label, box in zip(objects.image.tolist(), objects.label.tolist(), fractions, strict=True):
            lines[image].append(f"{label} {' '.join(np.format_float_positional(value, trim='0') for value in box)}\n")
        files = {"classes.txt": "".join(f"{printable(label.shown)}\n" for label in objects.labels).encode()}
        for info, own in zip(objects.images, lines, strict=True):
            target = f"{without_extension(info.shown or '')}.txt"
            if target in files:
                raise InputError(f"{info.shown} would be written to {target}, which is taken. Rename it.")
            files[target] = "".join(own).encode()
        return files


def _names_beside(path: Path) -> Path | None:
    folders = [path, path.parent] if os.path.isdir(path) else [path.parent]
    if "labels" in (path.name, path.parent.name):
        folders.append(path.parent.parent)
    return next((folder / name for folder in folders for name in NAME_FILES if (folder / name).is_file()), None)


def _score_order_warning(source: Source) -> list[str]:
    """Some tools write the score second. Read as YOLO, many of those boxes stick out of their images."""
    if source.objects.scores is None or len(source) < 5:
        return []

    def share_outside(numbers: Array) -> float:
        return float((np.abs(numbers[:, :2] - 0.5) + numbers[:, 2:] / 2 > 0.52).any(axis=1).mean())

    numbers = np.c_[from_corners(source.objects.corners, "cxcywh"), source.objects.scores]
    as_read = share_outside(numbers[:, :4])
    if as_read <= 0.25 or share_outside(numbers[:, 1:]) >= as_read / 3:
        return []
    return [
        f"{source.reading.name}: read as YOLO (label cx cy w h score), {as_read:.0%} of the boxes leave their "
        "image. If the score comes second, give --columns label,score,cx,cy,w,h."
    ]
