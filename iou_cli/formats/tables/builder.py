"""From columns of cells to a `BoxTable`: what the table, JSON and XML readers share."""

import re
from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from itertools import chain, repeat
from pathlib import PurePath
from typing import Any

import numpy as np

from iou_cli.arrays import Array
from iou_cli.errors import InputError, quoted
from iou_cli.files.text import portable_text
from iou_cli.formats.objects import BoxOptions, BoxTable, ImageInfo, Label
from iou_cli.formats.tables.cells import Codes, NumberReader, Where, as_id, as_name, read_flags
from iou_cli.formats.tables.fields import Fields, plain
from iou_cli.geometry import boxes

NAMED_REMEDY = "Fix it, or check that the fields hold what their names say (--box-format applies to bare numbers only)."
_IMAGE_PARTS, _LABEL_PARTS = ("image", "image_id", "video"), ("label", "label_id", "label_name")
_NUMBER_PARTS = ("score", "area", "image_width", "image_height")


def short_name(source: str) -> str:
    """Warnings go into results, which must not depend on where the files lie."""
    return portable_text(PurePath(source).name or source)


class TableBuilder:
    """Takes a file's rows a block at a time, so that its cells need not all exist at once."""

    def __init__(
        self, source: str, fields: Fields, options: BoxOptions, locate: Callable[[int], str], numbers: NumberReader
    ) -> None:
        self.source, self.fields, self.options, self.locate, self.numbers = source, fields, options, locate, numbers
        self.rows = 0
        self.has_boxes = bool(fields.coordinates) or "bbox" in fields.parts
        self._blocks: dict[str, list[Array]] = defaultdict(list)
        self._codes: dict[tuple[str, ...], Codes] = {_IMAGE_PARTS: Codes(), _LABEL_PARTS: Codes()}
        self._segmentations: list[Any] = []

    def add(self, columns: Mapping[int, Sequence[Any]] | Sequence[Sequence[Any]], count: int) -> None:
        parts = self.fields.parts
        if self.fields.coordinates:
            numbers = [self.numbers.read(columns[each], self._where(each)) for each in self.fields.coordinates]
            self._blocks["box"].append(np.stack(numbers, axis=1))
        elif self.has_boxes:
            self._blocks["box"].append(self._read_lists(columns[parts["bbox"]], self._where(parts["bbox"])))
        for part in parts.keys() & _NUMBER_PARTS:
            self._blocks[part].append(self._read_optional(part, columns[parts[part]]))
        for part in sorted(parts.keys() & ("crowd", "difficult")):
            self._blocks[part].append(read_flags(columns[parts[part]], self._where(parts[part])))
        for group, codes in self._codes.items():
            cells = [columns[parts[part]] for part in group if part in parts]
            try:
                keys = cells[0] if len(cells) == 1 else zip(*cells, strict=True) if cells else repeat((), count)
                self._blocks[group[0]].append(codes.of(keys, count))
            except TypeError:
                raise InputError(f"{self.source}: each {group[0]} must be one name or number, not a list.") from None
        if "segmentation" in parts:
            self._segmentations += columns[parts["segmentation"]]
        self.rows += count

    def _where(self, column: int) -> Where:
        first, name = self.rows, self.fields.names[column].strip()
        return lambda index: f"{self.locate(first + index)}: column {name if name.isdigit() else quoted(name)}"

    def _read_optional(self, part: str, cells: Sequence[Any]) -> Array:
        try:
            return self.numbers.read(cells, self._where(self.fields.parts[part]), optional=True)
        except InputError:
            if part == "score":
                raise
            return np.full(len(cells), np.nan)  # an `area` such as "north" is somebody's own field

    def _read_lists(self, cells: Sequence[Any], where: Where) -> Array:
        if "segmentation" in self.fields.parts and not all(cells) and (self.options.with_masks or not any(cells)):
            self.has_boxes = False
            return np.empty((0, 4))
        lists = [
            re.split(r"\s*[,;]\s*|\s+", cell.strip("[]() \t")) if isinstance(cell, str) else cell for cell in cells
        ]
        for index, numbers in enumerate(lists):
            if not isinstance(numbers, list) or len(numbers) != 4:
                raise InputError(f"{where(index)} is {quoted(cells[index])}; a box is four numbers.")
        return self.numbers.read(list(chain.from_iterable(lists)), lambda index: where(index // 4)).reshape(-1, 4)

    def _column(self, part: str) -> Array | None:
        return np.concatenate(blocks) if (blocks := self._blocks.get(part)) else None

    def finish(self, format_name: str) -> BoxTable:
        self.numbers.finish()
        fields, numbers = self.fields, self._column("box")
        if numbers is None or not self.has_boxes:
            numbers = np.zeros((self.rows, 4))
        is_coco = fields.is_coco and not fields.coordinates
        layout = fields.layout or ("xywh" if is_coco else self.options.box_format or "xyxy")
        table = boxes_only(self.source, format_name, numbers, layout, not (fields.layout or is_coco), self.locate)
        table.has_boxes, table.segmentations = self.has_boxes, self._segmentations or None
        table.crowd, table.difficult, table.stated_areas = map(self._column, ("crowd", "difficult", "area"))
        table.fields = {part: fields.names[at].strip() for part, at in fields.parts.items() if part != "segmentation"}
        if fields.is_open_images and table.corners.max(initial=0) <= 2:
            table.format, table.normalised = "open-images", True
        self._set_scores(table)
        self._set_images(table)
        self._set_labels(table)
        name = short_name(self.source)
        if table.bare and "bbox" in table.fields and not self.options.box_format and self.rows:
            table.warnings.append(
                f"{name}: `{table.fields['bbox']}` was assumed to be xyxy (x1,y1,x2,y2). "
                "If it is x,y,w,h, give --box-format xywh."
            )
        if unused := fields.possible_label():
            table.warnings.append(
                f"{name}: no field was taken as the label. If {quoted(unused)} is, give --columns label={unused}."
            )
        return table

    def _set_scores(self, table: BoxTable) -> None:
        scores = self._column("score")
        if scores is None or np.isnan(scores).all():
            return
        if (absent := np.isnan(scores) & ~(table.blank & table.has_boxes)).any():
            raise InputError(f"{self.locate(int(absent.argmax()))}: the score is empty. Give every box one, or none.")
        table.scores = scores

    def _decoded(self, group: tuple[str, ...]) -> list[dict[str, str]]:
        parts = [part for part in group if part in self.fields.parts]
        keys = ((key,) if len(parts) == 1 else key for key in self._codes[group])
        return [dict(zip(parts, map(as_name, key), strict=True)) for key in keys]

    def _set_images(self, table: BoxTable) -> None:
        codes, decoded = self._column("image"), self._decoded(_IMAGE_PARTS)
        if codes is None:
            table.images = [] if self.fields.parts.keys() & _IMAGE_PARTS[:2] else table.images
            return
        distinct = Codes()
        table.image = distinct.of(map(_image_info, decoded))[codes]
        table.images = list(distinct)
        if len(distinct) > 1 and ImageInfo() in distinct:
            row = int(np.argmax(table.image == distinct[ImageInfo()]))
            raise InputError(f"{self.locate(row)}: the image is not named. Name it in every row.")
        width, height = self._column("image_width"), self._column("image_height")
        if width is None or height is None:
            return
        sizes = np.stack([width, height], axis=1)
        are_the_boxes = np.allclose(sizes, table.corners[:, 2:] - table.corners[:, :2], rtol=1e-3, atol=1.001)
        if not (are_the_boxes and plain(table.fields["image_width"]) == "width"):
            known = np.flatnonzero((sizes > 0).all(axis=1))
            by_image = np.zeros((len(distinct), 2))
            by_image[table.image[known]] = sizes[known]
            table.images = [
                info._replace(size=(w, h) if w else None)
                for info, (w, h) in zip(distinct, by_image.tolist(), strict=True)
            ]

    def _set_labels(self, table: BoxTable) -> None:
        codes, decoded = self._column("label"), self._decoded(_LABEL_PARTS)
        if codes is None or not any(any(parts.values()) for parts in decoded):
            return
        given = [parts for parts in decoded if any(parts.values())]
        numbered = [part for part in ("label_id", "label") if all(as_id(p.get(part, "")) is not None for p in given)]
        id_part = numbered[0] if numbered else None
        # Beside a class number, `name` is the class's name if every number has just one.
        consistent = id_part and len({parts[id_part] for parts in given}) == len(given)
        options = ("label", "label_name") if consistent else ("label", "label_id")
        name_part = next((part for part in options if part in given[0] and part != id_part), None)
        if name_part != "label_name":
            table.fields.pop("label_name", None)
        distinct = Codes()
        labels = (Label(as_id(p[id_part]) if id_part else None, p[name_part] if name_part else None) for p in decoded)
        table.label = distinct.of(label if label != (None, None) else Label(None, "") for label in labels)[codes]
        table.labels = list(distinct)
        table.label_kind = "id" if id_part == "label_id" else "text"


def _image_info(parts: dict[str, str]) -> ImageInfo:
    name, own_id, video = (parts.get(part) or None for part in _IMAGE_PARTS)
    return ImageInfo(name, f"{video}/{own_id}" if video and own_id and not name else own_id)


def boxes_only(
    source: str, format_name: str, numbers: Array, layout: str, bare: bool, locate: Callable[[int], str]
) -> BoxTable:
    """A table of checked boxes on one nameless image, without labels."""
    corners = boxes.checked_corners(numbers, layout, locate, boxes.BARE_REMEDY if bare else NAMED_REMEDY)
    areas = numbers[:, 2] * numbers[:, 3] if layout == "xywh" else boxes.areas(corners)
    zeros = np.zeros(len(corners), np.int64)
    return BoxTable(source, format_name, corners, areas, zeros, [ImageInfo()], zeros, [], locate, layout, bare)
