"""Pascal VOC XML: one file for each image."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from iou_cli.errors import concerning
from iou_cli.formats.base import BoxRules, Format, InputFile
from iou_cli.formats.objects import Original, Reading, Source, numbered
from iou_cli.formats.shapes import as_numbers
from iou_cli.formats.tables.cells import image_size

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

from iou_cli.formats.objects import ImageInfo
from iou_cli.formats.tables.builder import TableBuilder
from iou_cli.formats.tables.fields import find_fields

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_FIELDS = (*_CORNERS, "label", "difficult", "score", "angle")
_SCORE_TAGS = ("score", "confidence")


def _texts(element: "Element | None") -> dict[str, str]:
    """The text of the first child of each name, in any namespace."""
    children = [] if element is None else element[::-1]
    return {child.tag.rpartition("}")[2]: (child.text or "").strip() for child in children}


def _record(item: "Element") -> dict[str, Any]:
    """An object's own box: those of its <part> children are not objects."""
    own, box = _texts(item), _texts(item.find("{*}bndbox"))
    score = next((own[name] for name in _SCORE_TAGS if name in own), None)
    others = {"label": own.get("name"), "difficult": own.get("difficult"), "score": score}
    rotations = (
        each.findtext("value") for each in item.iterfind("attributes/attribute") if each.findtext("name") == "rotation"
    )
    others["angle"] = next(rotations, None)  # CVAT's
    turned_box = _texts(item.find("{*}robndbox"))  # roLabelImg's, in radians
    if turned_box and not box:
        cx, cy, w, h, angle = as_numbers(*map(turned_box.get, ("cx", "cy", "w", "h", "angle")))
        corners = (cx - w / 2, cy - h / 2, cx + w / 2, cy + h / 2)
        return others | dict(zip(_CORNERS, corners, strict=True)) | {"angle": math.degrees(angle)}
    return {name: box.get(name) for name in _CORNERS} | others


class Voc(Format):
    name = "voc"
    extensions = (".xml",)
    describes_one_image = True

    def recognises(self, file: InputFile) -> bool:
        return file.syntax == "xml" and file.xml.tag.rpartition("}")[2].lower() == "annotation"

    def read(self, file: InputFile) -> Source:
        items, fields = file.xml.findall("{*}object"), find_fields(_FIELDS)
        with concerning(file.path):
            records = [_record(item) for item in items]
        assert fields
        builder = TableBuilder(Reading(file.path, self.name, numbered(file.path, "object"), label_kind="name"), fields)
        if records:
            builder.add([[record[name] for record in records] for name in _FIELDS], len(records))
        name, sides = _texts(file.xml).get("filename"), _texts(file.xml.find("{*}size"))
        image = ImageInfo(name or None, size=image_size(sides.get("width"), sides.get("height")))
        source = builder.finish().with_objects(images=[image])
        if any(item.find("{*}part") is not None for item in items):
            source = source.leaving("the parts of objects")
        return source.with_reading(fields={}, original=_VocOriginal(file.data, file.rules.encoding))


@dataclass
class _VocOriginal(Original):
    names_corners = False

    data: bytes
    encoding: str

    def _root(self) -> "Element":
        return InputFile("", self.data, BoxRules(encoding=self.encoding)).xml

    def records(self, rows: list[int]) -> list[dict[str, Any]]:
        items = self._root().findall("{*}object")
        return [{"label": record["label"]} for record in map(_record, (items[row] for row in rows))]

    def rewrite(self, rows: list[int], new_scores: Mapping[int, float]) -> bytes:
        from xml.etree.ElementTree import tostring

        root = self._root()
        items = root.findall("{*}object")
        for row, score in new_scores.items():
            tags = [tag for name in _SCORE_TAGS for tag in items[row].findall("{*}" + name)]
            tags[0].text = repr(score)
        dropped = set(items)
        root[:] = [child for child in root if child not in dropped] + [items[row] for row in rows]
        return tostring(root, "unicode").encode() + b"\n"
