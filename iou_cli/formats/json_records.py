"""Boxes in JSON and JSON Lines: records, rows of bare numbers, or parallel lists, alone or grouped by image."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from iou_cli.errors import InputError, concerning, listed, quoted
from iou_cli.files.json import parse_json, parse_json_lines
from iou_cli.formats.base import BoxRules, Format, InputFile
from iou_cli.formats.objects import ImageInfo, Original, Reading, Source, numbered
from iou_cli.formats.tables.builder import TableBuilder
from iou_cli.formats.tables.cells import as_name
from iou_cli.formats.tables.fields import bare_fields, find_fields, plain

_LIST_KEYS = ("boxes", "bboxes", "annotations", "detections", "predictions", "results", "objects", "data")
_NOT_ONE_A_BOX = re.compile("size|shape", re.IGNORECASE)  # [640, 480] beside two boxes
_BARE = "box numbers"  # the key under which a row of bare numbers joins its parallel fields
# Floats kept as written, so that 0.50 and 1e-3 pass through as they were.
_VERBATIM = msgspec.json.Decoder(float_hook=msgspec.Raw)
_UNOPENED = msgspec.json.Decoder(list[msgspec.Raw])


@dataclass
class _Block:
    """One list of boxes in the document, the lists that run parallel to it, and what its holder says of its image."""

    items: list[Any]
    parallel: dict[str, list[Any]] = field(default_factory=dict)
    shared: dict[str, Any] = field(default_factory=dict)


def _list_key(holder: Any) -> str | None:
    if not isinstance(holder, dict):
        return None
    lists = {plain(key): key for key, value in holder.items() if isinstance(value, list)}
    return next((lists[name] for name in _LIST_KEYS if name in lists), None)


def _holds_boxes(item: Any) -> bool:
    return bool(_list_key(item)) and not find_fields(list(item))


def _find_blocks(document: Any, shared: dict[str, Any]) -> list[_Block]:
    if isinstance(document, list):
        if document and _holds_boxes(document[0]):
            return [block for holder in document for block in _find_blocks(holder, shared)]
        is_one_box = document and not isinstance(document[0], list | dict)
        return [_Block([document] if is_one_box else document, shared=shared)]
    if not isinstance(document, dict):
        raise InputError(f"expected a list of boxes, but found {quoted(document)}.")
    if key := _list_key(document):
        items = document[key]
        if items and _list_key(items[0]):
            return _find_blocks(items, shared)
        return [_block_in(document, key, shared)]
    if find_fields(list(document)):
        return [_Block([document], shared=shared)]
    if document and not shared and all(isinstance(value, list | dict) for value in document.values()):
        return [block for name, value in document.items() for block in _find_blocks(value, {"image": name})]
    keys = listed(map(quoted, document), 8) or "none"
    raise InputError(f"no boxes were found; the keys are: {keys}. Expected `boxes`, `annotations` or x1, y1, x2, y2.")


def _block_in(holder: dict[str, Any], key: str, shared: dict[str, Any]) -> _Block:
    names = ["bbox", *(name for name in holder if plain(name) != "bbox")]
    fields = find_fields(names)
    parts = {names[at]: part for part, at in fields.parts.items()} if fields else {}
    block = _Block(holder[key], shared=dict(shared))
    if key == "annotations" or "schema" in holder:  # the other lists of COCO and of our own results stand apart
        return block
    for name, value in holder.items():
        part = parts.get(name, "")
        if not isinstance(value, list):
            if part.startswith(("image", "video")) and not isinstance(value, dict):
                block.shared[part if part in ("image_width", "image_height") else name] = value
        elif name != key and len(value) != len(block.items) and part.startswith(("score", "label")):
            raise InputError(f"`{name}` has {len(value)} entries but `{key}` has {len(block.items)}. Give one a box.")
        elif name != key and len(value) == len(block.items) and not _NOT_ONE_A_BOX.search(name):
            block.parallel[name] = value
    return block


def _flatten(blocks: list[_Block]) -> list[dict[str, Any]]:
    records = []
    for block in blocks:
        for index, item in enumerate(block.items):
            if not isinstance(item, dict):
                has_score = isinstance(item, list) and len(item) == 5
                item = {_BARE: item[:4], "score": item[4]} if has_score else {_BARE: item}
            if block.shared or block.parallel:
                item = block.shared | {name: values[index] for name, values in block.parallel.items()} | item
            records.append(item)
    return records


def _with_corners_lifted(records: list[dict[str, Any]]) -> list[dict[str, Any]]:
    """Where the corners are in an object of their own, as in "box": {"xmin": ...}, its fields join the record's."""
    for key, value in records[0].items() if records else ():
        fields = find_fields(list(value)) if isinstance(value, dict) else None
        if fields and fields.layout:
            return [_lifted(record, key) for record in records]
    return records


def _lifted(record: dict[str, Any], nested: str) -> dict[str, Any]:
    inner = record.get(nested)
    return {key: value for key, value in record.items() if key != nested} | inner if isinstance(inner, dict) else record


class JsonRecords(Format):
    name = "json"
    extensions = (".json", ".jsonl")

    def recognises(self, file: InputFile) -> bool:
        return file.syntax == "json"

    def read(self, file: InputFile) -> Source:
        document = file.json
        with concerning(file.path):
            blocks = _find_blocks(document, {})
            records = _with_corners_lifted(_flatten(blocks))
            keys = list(dict.fromkeys(key for shape in dict.fromkeys(map(tuple, records)) for key in shape))
            fields = find_fields(["box" if key == _BARE else key for key in keys], file.rules.columns)
            if records and fields is None:
                raise InputError(
                    f"no box was found in records with the keys {listed(map(quoted, keys), 8)}. Name the corners "
                    "x1,y1,x2,y2 or x,y,w,h, give a `bbox`, or rename with --columns, as in x1=left_edge."
                )
        name = "json-lines" if file.is_json_lines else "json"
        reading = Reading(
            file.path, "coco-results" if fields and fields.is_coco else name, numbered(file.path, "record")
        )
        # Bare numbers need no warning that they were taken as xyxy: the summary says so.
        rules = BoxRules(file.rules.box_format or "xyxy") if _BARE in keys else file.rules
        builder = TableBuilder(reading, fields or bare_fields(4), rules)
        if fields:
            builder.add({at: [record.get(keys[at]) for record in records] for at in fields.used}, len(records))
        return with_json_original(_with_empty_images(builder.finish(), blocks), file)


def with_json_original(source: Source, file: InputFile) -> Source:
    if not file.rules.keep_original:
        return source
    score_key = source.reading.fields.get("score")
    return source.with_reading(original=_JsonOriginal(file.utf8, file.is_json_lines, score_key, file.rules.encoding))


def _with_empty_images(source: Source, blocks: list[_Block]) -> Source:
    empty = [_image_of(block.shared) for block in blocks if not block.items]
    if all(info.shown is None for info in empty):
        return source
    known = {None, *(info.shown for info in source.objects.images)}
    filled = source.objects.images if len(source) else []
    return source.with_objects(images=[*filled, *(info for info in empty if info.shown not in known)])


def _image_of(shared: dict[str, Any]) -> ImageInfo:
    fields, values = find_fields(["bbox", *shared]), [None, *shared.values()]
    assert fields
    name, own_id = (as_name(values[fields.parts.get(part, 0)]) or None for part in ("image", "image_id"))
    return ImageInfo(name, own_id)


def _record_a_line(records: list[Any]) -> bytes:
    lines = [msgspec.json.format(msgspec.json.encode(record), indent=-1) for record in records]
    return b"[\n" + b",\n".join(lines) + b"\n]\n" if lines else b"[]\n"


@dataclass
class _JsonOriginal(Original):
    data: bytes
    by_line: bool
    score_key: str | None
    encoding: str

    def _parsed(self, decoder: msgspec.json.Decoder[Any] | None = None) -> Any:
        return parse_json_lines(self.data, decoder) if self.by_line else parse_json(self.data, decoder)

    def _unopened_records(self) -> list[Any] | None:
        """If the file is one list of records, as large ones are, the text of each."""
        if self.by_line or not re.match(rb"\s*\[\s*\{", self.data):
            return None
        items: list[Any] = parse_json(self.data, _UNOPENED)
        return None if _holds_boxes(parse_json(bytes(items[0]))) else items

    def records(self, rows: list[int]) -> list[dict[str, Any]]:
        if items := self._unopened_records():
            records = _flatten([_Block([msgspec.json.decode(items[row]) for row in rows])])
        else:
            every = _flatten(_find_blocks(self._parsed(), {}))
            records = [every[row] for row in rows]
        return [{key: value for key, value in record.items() if key != _BARE} for record in records]

    def rewrite(self, rows: list[int], new_scores: Mapping[int, float]) -> bytes:
        if items := self._unopened_records():
            for row in new_scores:
                items[row] = _VERBATIM.decode(items[row])
                self._rescore(_Block(items), row, new_scores[row])
            text = _record_a_line([items[row] for row in rows])
        else:
            text = self._rewritten_document(rows, new_scores)
        return text if self.encoding == "utf-8" else text.decode().encode(self.encoding)

    def _rewritten_document(self, rows: list[int], new_scores: Mapping[int, float]) -> bytes:
        document = self._parsed(_VERBATIM)
        blocks = _find_blocks(document, {})
        homes = [(number, index) for number, block in enumerate(blocks) for index in range(len(block.items))]
        kept: list[list[int]] = [[] for _ in blocks]
        for row in rows:
            number, index = homes[row]
            kept[number].append(index)
            if row in new_scores:
                self._rescore(blocks[number], index, new_scores[row])
        for block, indices in zip(blocks, kept, strict=True):
            if not indices and block.items and block.items[0] is document:
                document = []
            for values in (block.items, *block.parallel.values()):
                values[:] = [values[index] for index in indices]
        if self.by_line:
            return b"".join(msgspec.json.encode(line) + b"\n" for line in document)
        return _record_a_line(document) if isinstance(document, list) else msgspec.json.encode(document) + b"\n"

    def _rescore(self, block: _Block, index: int, score: float) -> None:
        item = block.items[index]
        if isinstance(item, list) and len(item) == 5:
            item[4] = score
        elif isinstance(item, dict) and self.score_key in item:
            item[self.score_key] = score
        elif self.score_key in block.parallel:
            block.parallel[self.score_key][index] = score
        else:  # beside the corners, in an object of their own
            next(v for v in item.values() if isinstance(v, dict) and self.score_key in v)[self.score_key] = score
