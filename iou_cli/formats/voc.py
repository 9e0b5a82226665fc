"""Pascal VOC XML: a file an image."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from xml.etree.ElementTree import Element, TreeBuilder, tostring
from xml.parsers import expat

from iou_cli.errors import InputError, concerning
from iou_cli.files.text import decode
from iou_cli.formats.objects import BoxOptions, BoxTable, ImageInfo
from iou_cli.formats.tables.builder import TableBuilder
from iou_cli.formats.tables.cells import NumberReader, as_id
from iou_cli.formats.tables.fields import find_fields

_CORNERS = ("xmin", "ymin", "xmax", "ymax")
_FIELDS = (*_CORNERS, "label", "difficult", "score")
_SCORE_TAGS = ("score", "confidence")


def _refuse_entity(name: str, *_: Any) -> None:
    raise InputError(f"the XML declares an entity ({name}). Entities are never expanded; write the text itself.")


def _parse(data: bytes, encoding: str) -> Element:
    builder, parser = TreeBuilder(), expat.ParserCreate(namespace_separator="}")
    parser.StartElementHandler = lambda tag, attributes: builder.start("{" * ("}" in tag) + tag, attributes)
    parser.EndElementHandler, parser.CharacterDataHandler = builder.end, builder.data
    parser.EntityDeclHandler, parser.buffer_text = _refuse_entity, True
    try:
        # Given bytes, expat follows the file's own declaration.
        parser.Parse(data.lstrip() if encoding == "utf-8" else decode(data, encoding).lstrip(), True)
    except InputError:
        raise
    except (expat.ExpatError, ValueError, LookupError) as error:
        raise InputError(
            f"this is not valid XML: {error}. Fix it; for text that is not UTF-8, give --encoding."
        ) from None
    root = builder.close()
    if root.tag.rpartition("}")[2].lower() != "annotation":
        raise InputError(f"the root element is <{root.tag}>, not Pascal VOC's <annotation>. Export as VOC or COCO.")
    return root


def _texts(element: Element | None) -> dict[str, str]:
    """The text of the first child of each name, in any namespace."""
    children = [] if element is None else element[::-1]
    return {child.tag.rpartition("}")[2]: (child.text or "").strip() for child in children}


def _record(item: Element) -> dict[str, Any]:
    """An object's own box: those of its <part> children are not objects."""
    own, box = _texts(item), _texts(item.find("{*}bndbox"))
    score = next((own[name] for name in _SCORE_TAGS if name in own), None)
    others = {"label": own.get("name"), "difficult": own.get("difficult"), "score": score}
    return {name: box.get(name) for name in _CORNERS} | others


def read_voc(data: bytes, source: str, options: BoxOptions) -> BoxTable:
    with concerning(source):
        root = _parse(data, options.encoding)
    records, fields = [_record(item) for item in root.findall("{*}object")], find_fields(_FIELDS)
    assert fields
    builder = TableBuilder(source, fields, options, lambda row: f"{source}, object {row + 1}", NumberReader())
    if records:
        builder.add([[record[name] for record in records] for name in _FIELDS], len(records))
    table = builder.finish("voc")
    name, sides = _texts(root).get("filename"), _texts(root.find("{*}size"))
    width, height = (as_id(sides.get(side, "")) or 0 for side in ("width", "height"))
    table.images = [ImageInfo(name or None, size=(width, height) if width > 0 < height else None)]
    table.fields, table.original = {}, _Original(data, options.encoding)
    return table


@dataclass
class _Original:
    data: bytes
    encoding: str

    def records(self, rows: list[int]) -> list[dict[str, Any]]:
        items = _parse(self.data, self.encoding).findall("{*}object")
        return [{"label": record["label"]} for record in map(_record, (items[row] for row in rows))]

    def rewrite(self, rows: list[int], new_scores: Mapping[int, float]) -> bytes:
        root = _parse(self.data, self.encoding)
        items = root.findall("{*}object")
        for row, score in new_scores.items():
            next(tag for name in _SCORE_TAGS if (tag := items[row].find("{*}" + name)) is not None).text = repr(score)
        dropped = set(items)
        root[:] = [child for child in root if child not in dropped] + [items[row] for row in rows]
        return tostring(root, "unicode").encode() + b"\n"
