"""Boxes in JSON and JSON Lines: records, rows of bare numbers, or parallel lists, alone or grouped by image."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

import msgspec

from iou_cli.errors import InputError, concerning, listed, quoted
from iou_cli.files.text import parse_json
from iou_cli.formats.objects import BoxOptions, BoxTable, ImageInfo
from iou_cli.formats.tables.builder import TableBuilder
from iou_cli.formats.tables.cells import NumberReader, as_name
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


def is_json_lines(data: bytes) -> bool:
    end = data.find(b"\n")
    return (
        end > 0
        and data[max(end - 80, 0) : end].rstrip()[-1:] in (b"]", b"}")
        and (data[end : end + 80].lstrip()[:1] in (b"[", b"{"))
    )


def parse_document(data: bytes, by_line: bool, decoder: msgspec.json.Decoder[Any] | None = None) -> Any:
    if not by_line:
        return parse_json(data, decoder)
    document = []
    for number, line in enumerate(data.splitlines(), 1):
        if line.strip():
            try:
                document.append(parse_json(line, decoder))
            except InputError as error:
                raise InputError(f"line {number}: {str(error).removeprefix('line 1, ')}") from None
    return document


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


def _with_corners_lifted(record: dict[str, Any], nested: str) -> dict[str, Any]:
    inner = record.get(nested)
    return {key: value for key, value in record.items() if key != nested} | inner if isinstance(inner, dict) else record


def read_records(document: Any, source: str, options: BoxOptions, format_name: str) -> BoxTable:
    with concerning(source):
        blocks = _find_blocks(document, {})
        records = _flatten(blocks)
        nested = (key for key, value in records[0].items() if isinstance(value, dict)) if records else iter(())
        if key := next((key for key in nested if (inner := find_fields(list(records[0][key]))) and inner.layout), None):
            records = [_with_corners_lifted(record, key) for record in records]
        keys = list(dict.fromkeys(key for shape in dict.fromkeys(map(tuple, records)) for key in shape))
        fields = find_fields(["box" if key == _BARE else key for key in keys], options.columns)
        if records and fields is None:
            raise InputError(
                f"no box was found in records with the keys {listed(map(quoted, keys), 8)}. Name the corners "
                "x1,y1,x2,y2 or x,y,w,h, give a `bbox`, or rename with --columns, as in x1=left_edge."
            )
    if _BARE in keys:
        options = BoxOptions(options.box_format or "xyxy")
    builder = TableBuilder(source, fields or bare_fields(4), options, record_locator(source), NumberReader())
    if fields:
        builder.add({at: [record.get(keys[at]) for record in records] for at in fields.used}, len(records))
    table = builder.finish("coco-results" if fields and fields.is_coco else format_name)
    empty = [_image_of(block.shared) for block in blocks if not block.items]
    if empty := [info for info in empty if info.shown is not None]:
        known = {info.shown for info in table.images}
        table.images = (table.images if records else []) + [info for info in empty if info.shown not in known]
    return table


def _image_of(shared: dict[str, Any]) -> ImageInfo:
    fields, values = find_fields(["bbox", *shared]), [None, *shared.values()]
    assert fields
    name, own_id = (as_name(values[fields.parts.get(part, 0)]) or None for part in ("image", "image_id"))
    return ImageInfo(name, own_id)


def record_locator(source: str) -> Any:
    return lambda row: f"{source}, record {row + 1}"


def _record_a_line(records: list[Any]) -> bytes:
    lines = [msgspec.json.format(msgspec.json.encode(record), indent=-1) for record in records]
    return b"[\n" + b",\n".join(lines) + b"\n]\n" if lines else b"[]\n"


@dataclass
class JsonOriginal:
    data: bytes
    by_line: bool
    score_key: str | None
    encoding: str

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
            every = _flatten(_find_blocks(parse_document(self.data, self.by_line), {}))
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
        document = parse_document(self.data, self.by_line, _VERBATIM)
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
